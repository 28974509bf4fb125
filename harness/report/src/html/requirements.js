// The Requirements view: a row for each, with its stories and its status.
/** @import { Coverage } from "./coverage.js" */
/** @import { AbsentStory, Case } from "./data.js" */
import { STATUSES, coverage, reservation, statusOf, wasTried } from "./coverage.js";
import { VERDICTS, data } from "./data.js";
import { byId, caseLink, element, numeral } from "./dom.js";

/** How many of a requirement's stories are named at first; those that passed come last. */
const NAMED_STORIES = 12;
const ABSENCES = { excluded: "excluded", not_selected: "not selected", other_shard: "in another shard" };

/**
 * Fills the view, and says whether the run knows of any requirement.
 * @returns {boolean}
 */
export function setUpRequirements() {
  const all = coverage();
  const statuses = all.map(statusOf);
  const total = numeral(all.filter(({ unknown }) => !unknown).length);
  const counts = Object.values(STATUSES).flatMap((status) => {
    const count = statuses.filter((other) => other === status).length;
    if (status === STATUSES.verified) return `${numeral(count)} of ${total} verified`;
    return count > 0 ? `${numeral(count)} ${status.word}` : [];
  });
  const caveats = [
    data.run.requirements.length === 0 && "No requirements document was read, so these ids are not checked.",
    !data.run.all_stories_known && "This run does not know all of the project's stories, so others may cover these.",
  ];
  const view = byId("requirements");
  const remarks = caveats.map((text) => text && element("p", "aside", text));
  view.append(element("header", "", element("h2", "", counts.join(" · ")), ...remarks));
  for (const requirement of all) view.append(requirementRow(requirement));
  return all.length > 0;
}

/**
 * @param {Coverage} requirement
 * @returns {HTMLElement}
 */
function requirementRow(requirement) {
  const { id, text, excluded, unknown, cases, absent } = requirement;
  const { tone, word } = statusOf(requirement);
  const covered = cases.length + absent.length > 0;
  const about = element(
    "div",
    "",
    unknown ? "The requirements document has no requirement with this id." : text,
    excluded && element("p", "aside", excluded),
    !covered && !excluded && data.run.all_stories_known && element("p", "aside", "No story covers it."),
    covered && storyList(requirement),
  );
  const status = element("span", `tag ${tone}`, word.toUpperCase());
  return element("div", "requirement", element("span", "id", id), about, status);
}

/**
 * @param {Coverage} requirement
 * @returns {HTMLElement}
 */
function storyList({ cases, absent }) {
  /** @param {Case} result */
  const isClean = (result) => result.verdict === "pass" && !reservation(result);
  const others = cases.filter((result) => !isClean(result));
  others.sort((a, b) => VERDICTS[a.verdict].rank - VERDICTS[b.verdict].rank);
  const stories = [...others, ...absent, ...cases.filter(isClean)];
  const shown = element("p", "covering", ...stories.slice(0, NAMED_STORIES).map(storyTag));
  if (stories.length > NAMED_STORIES) {
    const more = element("button", "tag", `and ${numeral(stories.length - NAMED_STORIES)} more`);
    more.addEventListener("click", () => {
      const rest = stories.slice(NAMED_STORIES).map(storyTag);
      more.remove();
      for (const tag of rest) shown.append(tag);
      rest[0].focus();
    });
    shown.append(more);
  }
  return shown;
}

/**
 * @param {Case | AbsentStory} story
 * @returns {HTMLElement}
 */
function storyTag(story) {
  if ("why" in story) {
    const tag = element("span", "tag neutral", `${story.id}: ${ABSENCES[story.why]}`);
    tag.tabIndex = -1;
    return tag;
  }
  const { id, verdict } = story;
  if (!wasTried(story)) return caseLink(id, "tag skip", `${id}: not tried`);
  const reserved = reservation(story);
  if (reserved) return caseLink(id, "tag skip", `${id}: ${reserved}`);
  return caseLink(id, `tag ${verdict}`, `${VERDICTS[verdict].sign} ${id}`);
}
