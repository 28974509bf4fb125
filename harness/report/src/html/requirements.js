// Which cases cover each requirement, and how they came out.
/** @import { Case, Requirement } from "./data.js" */
import { VERDICTS, data } from "./data.js";
import { byId, caseLink, element } from "./dom.js";

/** How many of a requirement's cases are named, failures first. */
const NAMED_CASES = 12;

/** @typedef {Requirement & { cases: Case[] }} Coverage */

/**
 * Fills the view, and says whether the run knows of any requirement.
 * @returns {boolean}
 */
export function setUpRequirements() {
  /** @type {Map<string, Coverage>} */
  const coverage = new Map(data.run.requirements.map((known) => [known.id, { ...known, cases: [] }]));
  for (const result of data.cases) {
    for (const id of result.requirements ?? []) {
      if (!coverage.has(id)) coverage.set(id, { id, text: "", excluded: null, cases: [] });
      coverage.get(id)?.cases.push(result);
    }
  }
  const all = [...coverage.values()];
  const verified = all.filter((requirement) => standing(requirement).tone === "pass").length;
  const view = byId("requirements");
  view.append(element("p", "", `${verified} of ${all.length} verified in this run`));
  for (const requirement of all) view.append(requirementRow(requirement));
  return all.length > 0;
}

/**
 * A requirement is verified only when it has a case, and all its cases passed.
 * @param {Coverage} requirement
 * @returns {{ tone: string, word: string }}
 */
function standing({ cases, excluded }) {
  const passed = cases.filter(({ verdict }) => verdict === "pass").length;
  if (cases.some(({ verdict }) => verdict === "fail")) return { tone: "fail", word: "FAILED" };
  if (cases.length === 0 && excluded) return { tone: "neutral", word: "EXCLUDED" };
  if (cases.length === 0) return { tone: "skip", word: "NO CASE IN THIS RUN" };
  if (passed === cases.length) return { tone: "pass", word: "VERIFIED" };
  return { tone: "skip", word: passed > 0 ? "PARTLY VERIFIED" : "NOT VERIFIED" };
}

/**
 * @param {Coverage} requirement
 * @returns {HTMLElement}
 */
function requirementRow(requirement) {
  const { id, text, excluded, cases } = requirement;
  const { tone, word } = standing(requirement);
  const links = cases
    .sort((a, b) => VERDICTS[a.verdict].rank - VERDICTS[b.verdict].rank)
    .slice(0, NAMED_CASES)
    .map((result) => caseLink(result.id, `tag ${result.verdict}`, `${VERDICTS[result.verdict].sign} ${result.id}`));
  const more = cases.length > NAMED_CASES && element("span", "aside", `and ${cases.length - NAMED_CASES} more`);
  const about = element(
    "div",
    "",
    text,
    excluded && element("p", "aside", excluded),
    cases.length > 0 && element("p", "covering", ...links, more),
  );
  return element("div", "requirement", element("span", "id", id), about, element("span", `tag ${tone}`, word));
}
