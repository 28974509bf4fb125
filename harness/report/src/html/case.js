// One case: its row, and the evidence that the row opens to.
/** @import { Case, Check, Place, Quote } from "./data.js" */
import { attachment } from "./attachment.js";
import { VERDICTS, data, lacksAPart } from "./data.js";
import { caseLink, duration, element, fileLink, labelled } from "./dom.js";

/** How many characters of a quoted line are shown on each side of the marked part. */
const CONTEXT = 100;
/** With these reasons, the rationale only repeats what the faulty check shows. */
const REASONS_OF_CHECKS = ["EXPECTATION", "VERIFIER_ERROR", "TIMEOUT"];

/**
 * @param {Case} result
 * @param {boolean} open
 * @returns {HTMLDetailsElement}
 */
export function caseRow(result, open) {
  const tag = result.verdict === "waive" ? "WAIVED" : result.reason;
  const summary = element(
    "summary",
    "",
    mark(result.verdict),
    element("span", "name", element("span", "id", result.id), " ", result.title),
    result.human_observed && element("span", "tag", "HUMAN-OBSERVED"),
    lacksAPart(result) && element("span", "tag skip", "PART LEFT OUT"),
    tag && element("span", "tag", tag),
    element("span", "time", duration(result.duration_ms)),
  );
  const row = element("details", `case ${result.verdict}`, summary);
  row.dataset.id = result.id;
  // Evidence is built only when it is wanted, which keeps a long list quick.
  const fill = () => row.childElementCount === 1 && row.append(evidence(result));
  row.addEventListener("toggle", fill);
  row.open = open;
  if (open) fill();
  return row;
}

/**
 * @param {Case["verdict"]} verdict
 * @returns {HTMLElement}
 */
function mark(verdict) {
  const sign = element("span", "mark", VERDICTS[verdict].sign);
  sign.setAttribute("role", "img");
  sign.setAttribute("aria-label", VERDICTS[verdict].word);
  return sign;
}

/**
 * @param {Check} check
 * @returns {boolean}
 */
export function isFaulty(check) {
  return Boolean(check.error || check.failures?.length);
}

/**
 * @param {Case} result
 * @returns {HTMLElement}
 */
function evidence(result) {
  const checks = result.checks ?? [];
  const toldByCheck = checks.some(isFaulty) && REASONS_OF_CHECKS.includes(result.reason ?? "");
  const about = [result.place && address(result.place), ...(result.requirements ?? [])];
  return element(
    "div",
    "evidence",
    !toldByCheck && element("p", "", result.rationale),
    ...notes(result.notes),
    ...checks.flatMap((check) => [
      checkBlock(check, isFaulty(check) || checks.length === 1),
      ...(check.attachments ?? []).map(attachment),
    ]),
    appLog(result),
    element(
      "p",
      "aside",
      ...about.map((text) => text && `${text} · `),
      caseLink(result.id, "", "Link to this case"),
    ),
  );
}

/**
 * @param {Check} check
 * @param {boolean} open
 * @returns {HTMLElement}
 */
function checkBlock(check, open) {
  const verdict = isFaulty(check) ? "fail" : check.held?.length ? "pass" : "skip";
  const facts = [
    check.read_only === "enforced" && "read-only",
    check.read_only === "trusted" && "trusted to be read-only",
    check.attempts > 1 && `${check.attempts} attempts`,
    check.exit_code !== 0 && `exit code ${check.exit_code}`,
    duration(check.duration_ms),
  ];
  const sign = mark(verdict);
  if (verdict === "skip") sign.setAttribute("aria-label", "not judged");
  const summary = element(
    "summary",
    "",
    sign,
    element("b", "", `${check.phase} · ${check.kind}`),
    element("code", "", check.command.slice(0, 300)),
    element("span", "aside", facts.filter(Boolean).join(" · ")),
  );
  const failures = (check.failures ?? []).flatMap(({ expected, seen, diff, quote }) => [
    quoted(quote),
    element(
      "div",
      "versus",
      labelled("Expected", expected, { className: "pass" }),
      labelled("Saw", expected.endsWith(" not exists") ? unescaped(seen) : seen, { className: "fail" }),
    ),
    diff && labelled("Where they differ", diff),
  ]);
  const held = check.held?.map((text) => element("li", "", element("code", "", text)));
  const body = element(
    "div",
    "check-body",
    ...failures,
    check.error && quoted(check.error.quote),
    check.error && labelled("Could not observe", check.error.message, { className: "error" }),
    held && element("ul", "held", ...held),
    check.command && labelled("Command", check.command),
    check.output && labelled(check.output_truncated ? "Output, in part" : "Output", check.output),
    ...notes(check.notes),
  );
  const block = element("details", `check ${verdict === "skip" ? "neutral" : verdict}`, summary, body);
  block.open = open;
  return block;
}

/**
 * A line of a recipe, with the part that failed marked.
 * @param {Quote} quote
 * @returns {HTMLElement}
 */
function quoted({ place, line, offset, width }) {
  const chars = [...line];
  const start = offset ?? Math.max(0, place.column - 1);
  const end = start + width;
  const before = (start > CONTEXT ? "…" : "") + chars.slice(Math.max(0, start - CONTEXT), start).join("");
  const after = chars.slice(end, end + CONTEXT).join("") + (end + CONTEXT < chars.length ? "…" : "");
  const marked = element("mark", "", chars.slice(start, end).join(""));
  const label = element("span", "label", address(place));
  return element("div", "", label, element("pre", "", before.trimStart(), marked, after));
}

/**
 * An object of texts, such as an error with its message, as a line for each name. Anything else stays JSON.
 * @param {string} seen As it is stored, where it may be cut short.
 * @returns {string}
 */
function unescaped(seen) {
  const text = String.raw`(?:[^"\\]|\\["\\/bfnrt]|\\u[\da-f]{4})*`;
  const field = new RegExp(String.raw`[{,]"(${text})":"(${text})(?:"(?:\}.*|,?…$)?|(?:\\\w*…)?$)`, "gy");
  const fields = [...seen.matchAll(field)];
  if (fields.map(([whole]) => whole).join("") !== seen) return seen;
  try {
    return fields.map(([, name, value]) => JSON.parse(`"${name}: ${value}"`)).join("\n");
  } catch {
    return seen;
  }
}

/**
 * @param {Case} result
 * @returns {HTMLElement | undefined}
 */
function appLog({ app_log, job }) {
  if (!app_log) return undefined;
  const [file] = data.run.job_logs?.[job] ?? data.run.logs;
  const block = labelled("The app's log during this case", app_log, { className: "log" });
  if (file) block.querySelector(".label")?.append(" · all of it is in ", fileLink(file));
  return block;
}

/**
 * @param {string[]} [texts]
 * @returns {HTMLElement[]}
 */
function notes(texts = []) {
  return texts.map((text) => element("p", "aside", `Note: ${text}`));
}

/**
 * @param {Place} place
 * @returns {string}
 */
function address({ file, line, column }) {
  return `${file}:${line}:${column}`;
}
