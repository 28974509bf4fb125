// Before a run: asks for a name, and offers what was answered earlier.
import { element } from "../../../../report/src/html/dom.js";
import { sheet } from "./data.js";
import { button, goTo } from "./parts.js";
import { allLines, answersToCarry, carryOver, linesLeft, newRun, touchedAt } from "./run.js";
import { openRun } from "./session.js";
import { storedRun, storedRuns } from "./storage.js";
import { words } from "./words.js";

/** @import { Run } from "./data.js" */

const RUNS_OFFERED = 8;

/** @type {(run: Run) => string} */
export const startOf = (run) =>
  new Date(run.startedAt).toLocaleString(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });

/** @type {() => HTMLElement} */
export function startCard() {
  const runs = [...storedRuns(), ...sheet.runs]
    .sort((one, other) => touchedAt(other).localeCompare(touchedAt(one)))
    .filter((run, at, all) => all.findIndex((it) => it.runId === run.runId) === at);
  const current = runs.filter((run) => run.specSha256 === sheet.fingerprint);
  const earlier = runs.find((run) => !current.includes(run) && answersToCarry(run).length > 0);

  const name = Object.assign(element("input", ""), { required: true, maxLength: 100, autocomplete: "name" });
  const carry = Object.assign(element("input", ""), { type: "checkbox" });
  // A draft in this browser is the tester's own; one from the results folder may be a colleague's.
  if (earlier && current.length === 0 && storedRun(earlier.runId)) {
    [name.value, carry.checked] = [earlier.tester, true];
  }
  const form = element(
    "form",
    "",
    earlier && element("label", "carry", carry, words.carry(answersToCarry(earlier).length, earlier.tester)),
    element(
      "div",
      "name",
      element("label", "", element("span", "caption", words.name), name),
      element("button", "primary", words.start),
    ),
  );
  name.addEventListener("input", () => name.setCustomValidity(name.value.trim() ? "" : words.nameNeeded));
  name.setCustomValidity(name.value ? "" : words.nameNeeded);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const run = newRun(name.value.trim());
    if (earlier && carry.checked) carryOver(run, earlier);
    begin(run);
  });
  return element(
    "section",
    "card start",
    element("h2", "", words.ready),
    element("p", "", words.how),
    form,
    current.length > 0 && element("h3", "caption", words.earlierRuns),
    ...current.slice(0, RUNS_OFFERED).map(earlierRun),
  );
}

/** @type {(run: Run) => HTMLElement} */
function earlierRun(run) {
  const progress = words.answered(allLines.length - linesLeft(run).length, allLines.length);
  const about = element("p", "", element("b", "", run.tester), ` · ${startOf(run)} · ${progress}`);
  about.id = `run-${run.runId}`;
  const open = button("", run.finishedAt ? words.review : words.resume, () => begin(run));
  open.setAttribute("aria-describedby", about.id);
  return element("div", "earlier", about, open);
}

/** @type {(run: Run) => void} */
function begin(run) {
  openRun(run);
  goTo(document.querySelector(".tester"));
}
