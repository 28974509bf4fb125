// The bar that stays in view: how far the run is, and whether it is saved.
import { element } from "../../../../report/src/html/dom.js";
import { hasFailedCheck } from "./check.js";
import { sheet } from "./data.js";
import { nextToDo } from "./finish.js";
import { button, follow, goTo, setText } from "./parts.js";
import { allLines, answerTo, linesLeft } from "./run.js";
import { isLocked, session } from "./session.js";
import { words } from "./words.js";

/** @type {() => "saved" | "saving" | "browserOnly" | "notSaved"} */
function saving() {
  if (!sheet.served) return session.stored ? "saved" : "notSaved";
  if (session.delivered) return "saved";
  if (session.trouble === null) return "saving";
  return session.stored ? "browserOnly" : "notSaved";
}

/** @type {() => HTMLElement} */
export function progressBar() {
  const [count, status, alarm] = [element("b", ""), element("span", "saving"), element("p", "alarm")];
  alarm.setAttribute("role", "alert");
  const cells = allLines.map(() => element("span", ""));
  const meter = element("div", "meter", ...cells);
  const attributes = { role: "progressbar", "aria-label": words.progress, "aria-valuemax": `${allLines.length}` };
  for (const [name, value] of Object.entries(attributes)) meter.setAttribute(name, value);
  const next = button("link", words.next, () => {
    goTo((session.run && !isLocked() && nextToDo(session.run)) || document.querySelector(".finish h2"));
  });
  follow((run) => {
    const done = allLines.length - linesLeft(run).length;
    setText(count, words.answered(done, allLines.length));
    meter.setAttribute("aria-valuenow", `${done}`);
    meter.setAttribute("aria-valuetext", words.answered(done, allLines.length));
    allLines.forEach(({ step, line }, at) => {
      cells[at].className = hasFailedCheck(run, step) ? "failed" : (answerTo(run, step, line) ?? "");
    });
    setText(next, done < allLines.length && !isLocked() ? words.next : words.toFinish);

    const state = saving();
    status.dataset.state = state;
    setText(status, words[state]);
    const why = session.trouble ? words.troubles[session.trouble] : words.storageRefused;
    const isSafe = state === "saved" || state === "saving";
    const aboutApp = session.appDied ? words.appDied : session.serviceFailed ? words.serviceFailed : "";
    setText(alarm, isSafe ? aboutApp : why);
  });
  return element("div", "", element("div", "bar-row", count, next, status), meter, alarm);
}
