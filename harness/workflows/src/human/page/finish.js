// The end of a run: last remarks, a warning about what is left, and the file of answers.
import { element } from "../../../../report/src/html/dom.js";
import { hasFailedCheck, outcomeOf } from "./check.js";
import { sheet } from "./data.js";
import { button, follow, goTo, setText, textField } from "./parts.js";
import { linesLeft } from "./run.js";
import { amendRun, finishRun, isLocked, openRun, session } from "./session.js";
import { lineId, stepName } from "./step.js";
import { words } from "./words.js";

/** @import { Run, Step } from "./data.js" */

const TALLIED = /** @type {const} */ (["passed", "failed", "blocked", "skipped", "unanswered"]);

/** @type {() => HTMLElement} */
export function finishCard() {
  const [title, next, tally] = [element("h2", ""), element("p", "next"), element("ul", "tally")];
  const checks = element("div", "finish-checks");
  const finish = button("primary", words.finish, () => {
    if (session.run) confirmFinish(session.run, () => (finishRun(), goTo(title)));
  });
  const download = button("", words.download, downloadRun);
  const amend = button("link", words.amend, () => (amendRun(), goTo(finish)));
  const another = button("link", words.another, () => (openRun(null), goTo(document.querySelector(".name input"))));
  const card = element(
    "section",
    "card finish",
    title,
    next,
    tally,
    checks,
    textField("input", "observedVersion", words.observedVersion).box,
    textField("textarea", "overallNote", words.overallNote).box,
    element("div", "actions", finish, download, button("", words.print, () => print())),
    element("div", "actions", amend, another),
  );
  follow((run) => {
    const done = isLocked();
    const needsFile = !sheet.served || (!session.delivered && session.trouble !== null);
    const closable = session.delivered && openChecks(run).length === 0;
    setText(title, done ? words.thanks(run.tester) : words.finishTitle);
    setText(next, !done ? "" : needsFile ? words.sendFile : closable ? words.delivered : "");
    const counted = TALLIED.filter((state) => run.summary[state] > 0);
    tally.replaceChildren(
      ...counted.map((state) => element("li", state, element("b", "", `${run.summary[state]}`), ` ${words[state]}`)),
    );
    const failed = sheet.steps.filter((step) => hasFailedCheck(run, step));
    const lists = [namedSteps(words.checksFailed, failed), done && namedSteps(words.checksLeft, openChecks(run))];
    checks.replaceChildren(...lists.filter((list) => list !== false));
    card.classList.toggle("check-failed", failed.length > 0 || session.serviceFailed);
    card.classList.toggle("done", done);
    download.classList.toggle("primary", done && needsFile);
    finish.hidden = done;
    amend.hidden = !done;
    // Leaving a run that is saved nowhere would lose it.
    another.hidden = !session.stored && !session.delivered;
  });
  return card;
}

/** @type {(run: Run) => Step[]} the steps whose check is running, or waits for the tester's word */
const openChecks = (run) => sheet.steps.filter((step) => ["running", "doubtful"].includes(outcomeOf(run, step)));

/** @type {(lead: string, steps: Step[]) => HTMLElement | false} */
const namedSteps = (lead, steps) =>
  steps.length > 0 &&
  element("div", "", element("p", "", lead), element("ul", "", ...steps.map((it) => element("li", "", stepName(it)))));

/** @type {(run: Run) => Element | null} what the tester has to do next, if anything */
export function nextToDo(run) {
  const [[left], [open]] = [linesLeft(run), openChecks(run)];
  if (left) return document.querySelector(`#${lineId(left.step, left.line)} input`);
  return open ? document.querySelector(`#step-${sheet.steps.indexOf(open)} .check-title`) : null;
}

/** @type {(run: Run, finish: () => void) => void} */
function confirmFinish(run, finish) {
  const [left, open] = [linesLeft(run), openChecks(run)];
  if (left.length + open.length === 0) return finish();
  /** @type {(then: () => void) => () => void} */
  const closing = (then) => () => (dialog.close(), then());
  const dialog = element(
    "dialog",
    "card",
    element("h2", "", words.notDone),
    namedSteps(words.linesLeft(left.length), [...new Set(left.map(({ step }) => step))]),
    namedSteps(words.checksLeft, open),
    element(
      "div",
      "actions",
      button("primary", words.goBack, closing(() => goTo(nextToDo(run)))),
      button("", words.finishAnyway, closing(finish)),
    ),
  );
  dialog.setAttribute("aria-label", words.notDone);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

function downloadRun() {
  if (!session.run) return;
  const file = new Blob([`${JSON.stringify(session.run, null, 2)}\n`], { type: "application/json" });
  const link = { href: URL.createObjectURL(file), download: `${session.run.runId}.json` };
  Object.assign(element("a", ""), link).click();
}
