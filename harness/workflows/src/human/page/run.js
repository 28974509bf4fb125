// A run: made, edited field by field, and merged with another copy of itself.
import { sheet } from "./data.js";

/** @import { Run, State, Step, Line } from "./data.js" */

export const allLines = sheet.steps.flatMap((step) => step.lines.map((line) => ({ step, line })));

/** @type {(step: Step, line: Line, field: "state" | "note") => string} */
export const linePath = (step, line, field) => `steps/${step.id}/expect/${line.letter}/${field}`;

/** @type {(step: Step) => string} */
export const stepNotePath = (step) => `steps/${step.id}/note`;

/** Every field that a tester can edit. */
const PATHS = [
  "observedVersion",
  "overallNote",
  ...sheet.steps.map(stepNotePath),
  ...allLines.flatMap(({ step, line }) => [linePath(step, line, "state"), linePath(step, line, "note")]),
];

/** @type {(run: Run, path: string) => string} the field's value, or "" */
export function fieldOf(run, path) {
  const value = path.split("/").reduce((/** @type {any} */ node, key) => node?.[key], run);
  return typeof value === "string" ? value : "";
}

/** @type {(run: Run, path: string, value: string, time: string) => void} */
export function setField(run, path, value, time) {
  const keys = path.split("/");
  const last = keys.pop() ?? "";
  const parent = keys.reduce((/** @type {any} */ node, key) => node[key], run);
  // Half of a surrogate pair has no form in UTF-8.
  parent[last] = last === "state" ? value || null : value.replace(/\p{Cs}/gu, "\ufffd");
  (run.editedAt ??= {})[path] = time;
}

/** @type {(run: Run, step: Step, line: Line) => State} */
export const answerTo = (run, step, line) => run.steps[step.id]?.expect?.[line.letter]?.state ?? null;

/** @type {(run: Run) => string} */
export const touchedAt = (run) => run.updatedAt ?? run.startedAt;

/** @type {(run: Run) => string} the time of a new edit: after all the others, whatever the clock says */
export function touch(run) {
  const time = Math.max(Date.now(), Date.parse(touchedAt(run)) + 1 || 0);
  return (run.updatedAt = new Date(time).toISOString());
}

/** @type {(run: Run, step: Step) => State} */
export function stateOf(run, step) {
  const states = step.lines.map((line) => answerTo(run, step, line));
  if (states.includes("failed")) return "failed";
  if (states.includes("blocked")) return "blocked";
  if (states.includes(null)) return null;
  return states.includes("passed") ? "passed" : "skipped";
}

/** @type {(run: Run, step: Step) => boolean} */
export const isAnswered = (run, step) => step.lines.every((line) => answerTo(run, step, line));

/** @type {(run: Run) => typeof allLines} */
export const linesLeft = (run) => allLines.filter(({ step, line }) => !answerTo(run, step, line));

/** @type {(run: Run) => Run} gives the run every step and line, and works out what follows from them */
export function settle(run) {
  run.summary = { passed: 0, failed: 0, blocked: 0, skipped: 0, unanswered: 0 };
  for (const step of sheet.steps) {
    const entry = { expect: {}, ...(Object.hasOwn(run.steps, step.id) && run.steps[step.id]) };
    run.steps[step.id] = { title: step.title, ...entry, state: stateOf(run, step) };
    for (const line of step.lines) {
      const { expect } = run.steps[step.id];
      const state = answerTo(run, step, line);
      expect[line.letter] = { ...expect[line.letter], text: line.text, state };
      run.summary[state ?? "unanswered"] += 1;
    }
  }
  return run;
}

/** @type {(tester: string) => Run} */
export function newRun(tester) {
  const now = new Date().toISOString();
  const letters = tester.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const slug = letters.match(/[a-z0-9]+/g)?.join("-").slice(0, 40).replace(/-$/, "") ?? "tester";
  const random = Array.from(crypto.getRandomValues(new Uint32Array(4)), (n) => (n % 36).toString(36));
  return settle({
    schema: "bmad-plus/uat-results/2",
    specId: sheet.id,
    specSha256: sheet.fingerprint,
    runId: `${now.slice(0, 10).replaceAll("-", "")}-${slug}-${random.join("")}`,
    tester: tester.replace(/\p{Cs}/gu, "\ufffd"),
    startedAt: now,
    updatedAt: now,
    finishedAt: null,
    summary: {},
    steps: {},
    editedAt: {},
  });
}

/** @type {(earlier: Run) => typeof allLines} the lines that an earlier revision had too, word for word */
const unchangedLines = (earlier) =>
  allLines.filter(({ step, line }) => earlier.steps[step.id]?.expect?.[line.letter]?.text === line.text);

/** @type {(earlier: Run) => typeof allLines} */
export const answersToCarry = (earlier) =>
  unchangedLines(earlier).filter(({ step, line }) => {
    const state = answerTo(earlier, step, line);
    return state && (state !== "skipped" || step.optional);
  });

/** @type {(run: Run, earlier: Run) => void} */
export function carryOver(run, earlier) {
  const [same, kept] = [unchangedLines(earlier), answersToCarry(earlier)];
  const paths = [
    "overallNote",
    ...same.flatMap(({ step, line }) => [stepNotePath(step), linePath(step, line, "note")]),
    ...kept.map(({ step, line }) => linePath(step, line, "state")),
  ];
  for (const path of paths.filter((path) => fieldOf(earlier, path))) {
    setField(run, path, fieldOf(earlier, path), run.startedAt);
  }
  run.carriedFrom = {
    runId: earlier.runId,
    specSha256: earlier.specSha256 ?? null,
    kept: kept.length,
    toAnswer: allLines.length - kept.length,
  };
  settle(run);
}

/**
 * Takes each field that `other` edited later, and says whether anything came of it.
 * @param {Run} run
 * @param {Run} other
 * @param {boolean} masked uat masks its copy's notes, so there a tie is no disagreement
 * @returns {boolean}
 */
export function mergeRun(run, other, masked) {
  const before = JSON.stringify(run);
  for (const path of PATHS) {
    const [ours, theirs] = [run, other].map((copy) => copy.editedAt?.[path] ?? "");
    const winsTie = !masked && theirs === ours && fieldOf(other, path) > fieldOf(run, path);
    if (theirs > ours || winsTie) setField(run, path, fieldOf(other, path), theirs);
  }
  if (touchedAt(other) > touchedAt(run)) run.updatedAt = touchedAt(other);
  if ((other.finishedAt ?? "") > (run.finishedAt ?? "")) run.finishedAt = other.finishedAt;
  return JSON.stringify(settle(run)) !== before;
}
