// Shows what the verifiers saw before and after a step, and asks the tester where they cannot tell.
import { element } from "../../../../report/src/html/dom.js";
import { sheet } from "./data.js";
import { button, follow, goTo, setText } from "./parts.js";
import { isAnswered, stateOf } from "./run.js";
import { askAboutCheck, redoStep, session } from "./session.js";
import { words } from "./words.js";

/** @import { Check, Outcome, Reading, Run, Step } from "./data.js" */

/** @typedef {"rereading" | "ahead" | "running" | "blocked" | "none"} NoCheck why there is no check to show */

/** @type {(run: Run, step: Step) => Check | NoCheck} */
function checkOf(run, step) {
  const state = stateOf(run, step);
  if (!sheet.served || !step.checked || state === "skipped") return "none";
  if (!isAnswered(run, step)) return session.checks[step.id] === null && !session.trouble ? "rereading" : "ahead";
  return state === "blocked" ? "blocked" : (session.checks[step.id] ?? "running");
}

/** @type {(run: Run, step: Step) => Outcome | NoCheck} */
export function outcomeOf(run, step) {
  const check = checkOf(run, step);
  if (typeof check === "string") return check;
  if (check.unrecorded) return "broken";
  return check.found.standing ? "refuted" : check.found.outcome;
}

/** @type {(run: Run, step: Step) => boolean} */
export const hasFailedCheck = (run, step) =>
  ["refuted", "broken"].includes(outcomeOf(run, step)) || session.failedEarlier.includes(step.id);

/** @type {(check: Check) => string} */
function titleOf({ unrecorded, found }) {
  if (unrecorded) return words.unrecorded;
  return found.standing ? words.stillFailed : words.outcomes[found.outcome];
}

/** @type {(step: Step) => HTMLElement} */
export function checkPanel(step) {
  const [title, content] = [element("p", "check-title"), element("div", "")];
  title.setAttribute("role", "status");
  const panel = element("div", "check", title, content);
  let shown = "";
  follow((run) => {
    const check = checkOf(run, step);
    if (shown === JSON.stringify(check)) return;
    shown = JSON.stringify(check);
    const hadFocus = content.contains(document.activeElement);
    panel.hidden = check === "none";
    panel.dataset.outcome = outcomeOf(run, step);
    setText(title, typeof check === "string" ? words.noCheck[check] : titleOf(check));
    content.replaceChildren(typeof check === "string" ? "" : findings(step, check));
    if (hadFocus) goTo(title);
  });
  return panel;
}

/** @type {(step: Step, check: Check) => HTMLElement} */
function findings(step, check) {
  const { found: { outcome, doubts, readings, by, standing }, unrecorded } = check;
  const warnings = doubts.map((doubt) => words.doubts[doubt]).filter(Boolean);
  const asks = !standing && (outcome === "doubtful" || by !== null);
  const failed = standing !== null || outcome === "refuted" || outcome === "broken";
  const mustRedo = outcome === "broken" && doubts.includes("uncompared");
  /** @type {(label: string, right: boolean) => HTMLElement} */
  const reply = (label, right) => {
    const made = button("", label, () => askAboutCheck("confirm", step, right));
    made.setAttribute("aria-pressed", String(outcome === (right ? "verified" : "refuted")));
    return made;
  };
  const again = button("link", words.checkAgain, () => askAboutCheck("check", step));
  const redo = button("link", words.redo, () => {
    redoStep(step);
    goTo(document.querySelector(`#step-${sheet.steps.indexOf(step)} h2`));
  });
  return element(
    "div",
    "",
    failed && !unrecorded && !mustRedo && element("p", "", standing ? words.stillFailedHelp : words.refutedHelp),
    ...warnings.map((text) => element("p", "warning", text)),
    ...readings.map((reading) => comparison(reading)),
    technical(check),
    asks && element("p", "question", words.question),
    element(
      "div",
      "actions",
      asks && reply(words.yes, true),
      asks && reply(words.no, false),
      (outcome !== "verified" || unrecorded !== null) && !mustRedo && again,
      failed && redo,
    ),
  );
}

/** @type {(reading: Reading) => HTMLElement} */
function comparison({ witness, command, before, after, claim, error }) {
  /** @type {(caption: string, text: string | null, other: string | null) => HTMLElement} */
  const side = (caption, text, other) =>
    element("div", "", element("span", "caption", caption), output(text ?? words.notRead, text && other));
  return element(
    "div",
    "reading",
    witness && element("p", "caption", `${words.record} ${witness}`),
    claim && element("p", "claim", element("span", "caption", words.toConfirm), claim),
    command && !error && element("div", "sides", side(words.before, before, after), side(words.after, after, before)),
  );
}

/** @type {(text: string, other?: string | null) => HTMLElement} marks the lines that `other` lacks */
function output(text, other) {
  const others = new Set((other ?? text).split("\n"));
  const lines = text.split("\n").map((line) => element(others.has(line) ? "span" : "mark", "", `${line}\n`));
  const block = element("pre", "", ...lines);
  block.tabIndex = 0;
  return block;
}

/** @type {(check: Check) => HTMLElement | false} uat's and the verifiers' own words, for the team */
function technical({ found: { readings, standing }, unrecorded }) {
  const made = readings.flatMap(({ command, held, missed, error }) =>
    command ? [`$ ${command}`, ...held.map((it) => `✓ ${it}`), ...missed.map((it) => `✕ ${it}`), error] : [error],
  );
  const lines = [unrecorded, standing && `✕ ${standing}`, ...made].filter(Boolean);
  const summary = element("summary", "", words.details);
  return lines.length > 0 && element("details", "", summary, element("pre", "wrapped", lines.join("\n")));
}

/** @type {() => HTMLElement} */
export function witnessPanel() {
  const panel = element("details", "witnesses", element("summary", "", words.witnesses));
  follow(() => {
    panel.hidden = !session.witnesses?.length;
    if (panel.children.length > 1) return;
    for (const { witness, after } of session.witnesses ?? []) {
      panel.append(element("p", "caption", `${words.record} ${witness}`), output(after ?? words.notRead));
    }
  });
  return panel;
}
