// Builds the page, and builds it anew when another run is opened.
import { byId, element } from "../../../../report/src/html/dom.js";
import { witnessPanel } from "./check.js";
import { sheet } from "./data.js";
import { finishCard } from "./finish.js";
import { follow, followers, paragraphs, spoken } from "./parts.js";
import { progressBar } from "./progress.js";
import { beginSession, isHeldBack, session } from "./session.js";
import { startCard, startOf } from "./start.js";
import { stepCard } from "./step.js";
import { words } from "./words.js";

/** @import { Run } from "./data.js" */

/** @type {(className: string, title: string, htmls: string[]) => HTMLElement | false} */
const remarks = (className, title, htmls) =>
  htmls.length > 0 && element("section", className, element("h2", "", title), ...paragraphs(htmls));

/** @type {() => HTMLElement | false} */
function appLink() {
  if (!sheet.url) return false;
  const link = element("a", "app", words.openApp, spoken(` ${words.newTab}`));
  return Object.assign(link, { href: sheet.url, target: "_blank", rel: "noopener noreferrer" });
}

/** @type {() => HTMLElement} */
function heading() {
  /** @type {(term: string, value: string | null) => HTMLElement | false} */
  const fact = (term, value) =>
    Boolean(value) && element("div", "", element("dt", "caption", term), element("dd", "", value));
  return element(
    "div",
    "",
    sheet.product && element("p", "product", sheet.product),
    element("h1", "", sheet.title),
    sheet.subtitle && element("p", "subtitle", sheet.subtitle),
    element(
      "div",
      "facts",
      element(
        "dl",
        "",
        fact(words.environment, sheet.environment),
        fact(words.version, sheet.versions.join(", ")),
        fact(words.estimate, sheet.estimate),
        fact(words.playAfter, sheet.after.join(", ")),
      ),
      !sheet.served && appLink(),
    ),
    ...paragraphs(sheet.intro),
    remarks("warning", words.beforeYouStart, sheet.warnings),
    remarks("aside", words.notes, sheet.notes),
  );
}

/** @type {() => HTMLElement} */
const stepList = () => element("div", "", ...sheet.steps.map(stepCard), remarks("aside", words.closing, sheet.closing));

/** @type {(run: Run) => HTMLElement} */
function playing(run) {
  const waiting = element("p", "card waiting", words.preparing);
  const content = element("div", "", sheet.served && appLink(), witnessPanel(), stepList(), finishCard());
  follow(() => {
    content.hidden = isHeldBack();
    waiting.hidden = !content.hidden;
  });
  return element(
    "div",
    "",
    element("p", "tester", `${words.testedBy(run.tester)} · ${startOf(run)}`),
    run.carriedFrom && element("p", "aside", words.carried(run.carriedFrom.kept, run.carriedFrom.toAnswer)),
    waiting,
    content,
  );
}

/** @type {() => HTMLElement[]} */
const beforeTheRun = () => [startCard(), sheet.served ? element("p", "held-back", words.heldBack) : stepList()];

/** @type {Run | null | undefined} */
let builtFor;

byId("head").append(heading());
beginSession(() => {
  const { run } = session;
  if (builtFor !== run) {
    builtFor = run;
    followers.length = 0;
    byId("body").replaceChildren(...(run ? [playing(run)] : beforeTheRun()));
    byId("bar").replaceChildren(run ? progressBar() : "");
    byId("bar").hidden = !run;
  }
  if (run) for (const update of followers) update(run);
});
