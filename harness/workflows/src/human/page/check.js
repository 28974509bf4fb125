// Shows what the verifiers saw before and after a step, and asks the tester where they cannot tell.
import { element } from "../../../../report/src/html/dom.js";
import { button, follow, goTo, setText } from "./parts.js";
import { isAnswered, stateOf } from "./run.js";
import { askAboutCheck, session } from "./session.js";
import { words } from "./words.js";

/** @import { Check, Reading, Run, Step } from "./data.js" */

/** @type {(run: Run, step: Step) => Check | "ahead" | "running" | "none"} */
export function checkOf(run, step) {
  if (!step.checked || stateOf(run, step) === "skipped") return "none";
  return isAnswered(run, step) ? (session.checks[step.id] ?? "running") : "ahead";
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
    if (typeof check === "string") {
      panel.dataset.outcome = check;
      setText(title, check === "running" ? words.checking : words.checkAhead);
      content.replaceChildren();
    } else {
      panel.dataset.outcome = check.unrecorded ? "broken" : check.found.outcome;
      setText(title, check.unrecorded ? words.unrecorded : words.outcomes[check.found.outcome]);
      content.replaceChildren(findings(step, check));
    }
    if (hadFocus) goTo(title);
  });
  return panel;
}

/** @type {(step: Step, check: Check) => HTMLElement} */
function findings(step, { found: { outcome, doubts, readings, by }, unrecorded }) {
  const warnings = doubts.map((doubt) => words.doubts[doubt]).filter(Boolean);
  const asks = outcome === "doubtful" || by !== null;
  /** @type {(label: string, right: boolean) => HTMLElement} */
  const reply = (label, right) => {
    const made = button("", label, () => askAboutCheck("confirm", step, right));
    made.setAttribute("aria-pressed", String(outcome === (right ? "verified" : "refuted")));
    return made;
  };
  const again = button("link", words.checkAgain, () => askAboutCheck("check", step));
  return element(
    "div",
    "",
    unrecorded && element("pre", "", unrecorded),
    outcome === "refuted" && !unrecorded && element("p", "", words.refutedHelp),
    ...warnings.map((text) => element("p", "warning", text)),
    ...readings.map((reading) => comparison(reading)),
    technical(readings),
    asks && element("p", "question", words.question),
    element(
      "div",
      "actions",
      asks && reply(words.yes, true),
      asks && reply(words.no, false),
      (outcome !== "verified" || unrecorded !== null) && again,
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
    error && element("pre", "", error),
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

/** @type {(readings: Reading[]) => HTMLElement | false} */
function technical(readings) {
  const lines = readings.flatMap(({ command, held, missed }) =>
    command ? [`$ ${command}`, ...held.map((it) => `✓ ${it}`), ...missed.map((it) => `✕ ${it}`)] : [],
  );
  const summary = element("summary", "", words.details);
  return lines.length > 0 && element("details", "", summary, element("pre", "wrapped", lines.join("\n")));
}

/** @type {() => HTMLElement} */
export function witnessPanel() {
  const panel = element("details", "witnesses", element("summary", "", words.witnesses));
  follow(() => {
    panel.hidden = !session.witnesses?.length;
    if (panel.children.length > 1) return;
    for (const { witness, after, error } of session.witnesses ?? []) {
      panel.append(element("p", "caption", `${words.record} ${witness}`), output(error ?? after ?? ""));
    }
  });
  return panel;
}
