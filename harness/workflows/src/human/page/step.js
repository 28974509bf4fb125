// One step: where to go, what to do, and the lines to answer.
import { element } from "../../../../report/src/html/dom.js";
import { checkPanel } from "./check.js";
import { sheet } from "./data.js";
import { button, follow, marked, noteField, paragraphs, setText, spoken } from "./parts.js";
import { answerTo, isAnswered, linePath, stateOf, stepNotePath } from "./run.js";
import { edit, isLocked, session } from "./session.js";
import { words } from "./words.js";

/** @import { Line, Step } from "./data.js" */

const CHOICES = /** @type {const} */ (["passed", "failed", "blocked"]);

/** @type {(step: Step, line: Line) => string} */
export const lineId = (step, line) => `line-${sheet.steps.indexOf(step)}-${line.letter}`;

/** An author who numbers the ids, as in `0-setup`, refers to the steps by those numbers. */
const OWN_NUMBERS = sheet.steps.map((step) => /^\d{1,3}(?=-|$)/.exec(step.id)?.[0]);
const IS_NUMBERED = new Set(OWN_NUMBERS.filter(Boolean)).size === sheet.steps.length;

/** @type {(index: number) => number} */
const numberOf = (index) => (IS_NUMBERED ? Number(OWN_NUMBERS[index]) : index + 1);

/** @type {(step: Step) => string} */
export const stepName = (step) => `${words.step(numberOf(sheet.steps.indexOf(step)))} · ${step.title}`;

/** @type {(step: Step, index: number) => HTMLElement} has no field until a run is open */
export function stepCard(step, index) {
  const playing = session.run !== null;
  const number = element("span", "number", String(numberOf(index)));
  number.setAttribute("aria-hidden", "true");
  const title = element("h2", "", spoken(`${words.step(numberOf(index))}, `), step.title);
  title.id = `title-${index}`;
  const tags = element(
    "p",
    "tags",
    step.duration && element("span", "", step.duration),
    step.optional && element("span", "tag", words.optional),
    step.writes && element("span", "tag orange", words.writes),
  );
  const warning = step.warning
    ? marked("p", step.warning)
    : step.writes && element("p", "", words.writesWarning);
  const card = element(
    "section",
    `card step${warning ? " careful" : ""}`,
    element("div", "step-head", number, element("div", "", title, tags)),
    warning && element("div", "warning", warning),
    part(words.where, paragraphs(step.places)),
    part(words.do, step.actions.length ? [element("ol", "", ...step.actions.map((it) => marked("li", it)))] : []),
    part(words.expect, step.lines.map((line) => lineRow(step, line))),
    playing && sheet.served && checkPanel(step),
    playing && stepFoot(step),
  );
  card.id = `step-${index}`;
  card.setAttribute("aria-labelledby", title.id);
  follow((run) => (card.dataset.state = (isAnswered(run, step) && stateOf(run, step)) || ""));
  return card;
}

/** @type {(title: string, content: HTMLElement[]) => HTMLElement | false} */
const part = (title, content) =>
  content.length > 0 && element("div", "part", element("h3", "caption", title), ...content);

/** @type {(step: Step, line: Line) => HTMLElement} */
function lineRow(step, line) {
  const text = marked("p", line.html);
  const row = element("div", "line", element("span", "letter", line.letter), text);
  row.id = lineId(step, line);
  text.id = `${row.id}-text`;
  if (!session.run) return row;

  const choices = element("div", "choices", ...CHOICES.map((state) => choice(step, line, state)));
  choices.setAttribute("role", "radiogroup");
  choices.setAttribute("aria-labelledby", text.id);
  const note = noteField(linePath(step, line, "note"), {
    title: words.note,
    invitation: words.addNote,
    wanted: (run) => ["failed", "blocked"].includes(answerTo(run, step, line) ?? ""),
  });
  for (const control of [note.input, note.opener]) control.setAttribute("aria-describedby", text.id);
  const skipped = element("span", "tag", words.skipped);
  row.append(element("div", "answer", element("div", "actions", choices, skipped, note.opener), note.box));
  follow((run) => {
    const state = answerTo(run, step, line);
    skipped.hidden = state !== "skipped";
    setText(note.caption, state === "failed" ? words.noteFailed : state === "blocked" ? words.noteBlocked : words.note);
  });
  return row;
}

/** @type {(step: Step, line: Line, state: (typeof CHOICES)[number]) => HTMLElement} */
function choice(step, line, state) {
  const radio = Object.assign(element("input", ""), { type: "radio", name: lineId(step, line), value: state });
  radio.addEventListener("change", () => edit([[linePath(step, line, "state"), state]], step));
  follow((run) => {
    radio.checked = answerTo(run, step, line) === state;
    radio.disabled = isLocked();
  });
  const label = element("label", `choice ${state}`, radio, element("span", "", words[state]));
  if (state === "blocked") label.title = words.blockedHint;
  return label;
}

/** @type {(step: Step) => HTMLElement} */
function stepFoot(step) {
  const note = noteField(stepNotePath(step), { title: words.stepNote, invitation: words.addStepNote });
  // With one line, that line's note is the step's.
  const actions = element("div", "actions", step.optional && skipButton(step), step.lines.length > 1 && note.opener);
  return element("div", "step-foot", note.box, actions);
}

/** @type {(step: Step) => HTMLElement} skips what is unanswered, so that it erases no answer */
function skipButton(step) {
  /** @type {Line[]} */
  let lines = [];
  let undoes = false;
  const made = button("", words.skip, () => {
    edit(lines.map((line) => [linePath(step, line, "state"), undoes ? "" : "skipped"]), step);
  });
  follow((run) => {
    undoes = step.lines.some((line) => answerTo(run, step, line) === "skipped");
    lines = step.lines.filter((line) => answerTo(run, step, line) === (undoes ? "skipped" : null));
    setText(made, undoes ? words.unskip : words.skip);
    made.hidden = lines.length === 0 || isLocked();
  });
  return made;
}
