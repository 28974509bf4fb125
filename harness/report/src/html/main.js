// Fills in the verdict and the remarks, and ties the views together.
import { forgetCase, goTo, setUpAddress } from "./address.js";
import { VERDICTS, data, tally } from "./data.js";
import { showDeclared } from "./declared.js";
import { byId, duration, element, fileLink, labelled, numeral } from "./dom.js";
import { onListKey, setUpList } from "./list.js";
import { setUpRequirements } from "./requirements.js";
import { setUpTimeline } from "./timeline.js";

/** @returns {void} */
function showVerdict() {
  const { run } = data;
  const overall = data.exit_code === 0 ? "pass" : "fail";
  byId("verdict").className = overall;
  byId("mark").textContent = VERDICTS[overall].sign;
  byId("outcome").textContent = data.outcome;
  const totals = tally.map(({ verdict, word, count }) => element("b", verdict, `${numeral(count)} ${word}`));
  if (data.caveat) totals.push(element("span", "", data.caveat));
  byId("totals").append(...totals.flatMap((total) => [" · ", total]).slice(1));
  for (const { verdict, count } of tally) {
    const share = element("span", verdict);
    share.style.flexGrow = String(count);
    byId("shares").append(share);
  }
  byId("files").append(...["transcript.md", "junit.xml", "run.json", ...run.logs].map(fileLink));

  const started = new Date(run.started_at);
  const facts = {
    Started: started.getTime() && started.toLocaleString([], { dateStyle: "medium", timeStyle: "medium" }),
    Duration: duration(data.duration_ms),
    App: data.url,
    Profile: run.profile,
    Shard: run.shard && `${run.shard.index} of ${run.shard.count}`,
    Options: [run.skip_manual && "--skip-manual", run.prove && "--prove"].filter(Boolean).join(" "),
    "Exit code": String(data.exit_code),
    Run: run.id,
  };
  for (const [name, value] of Object.entries(facts)) {
    if (value) byId("facts").append(element("div", "", element("dt", "", name), element("dd", "", value)));
  }
  byId("version").textContent = `uat ${run.uat_version}`;
}

/**
 * @param {string} tone
 * @param {string} title
 * @param {string} text
 * @param {string} [log]
 * @returns {void}
 */
function addRemark(tone, title, text, log) {
  const line = element("p", "", element("b", "", title), " ", text);
  const tail = log && labelled("The end of the log", log, { atEnd: true });
  byId("remarks").append(element("div", `remark ${tone}`, line, tail));
}

showVerdict();
for (const { reason, message, log_tail } of data.problems) addRemark("fail", reason, message, log_tail);
for (const warning of data.warnings) addRemark("skip", "Warning", warning);
if (data.exclusions.length > 0) addRemark("neutral", "Excluded", data.exclusions.join("; "));
showDeclared();
setUpTimeline(goTo);
setUpList(forgetCase);
byId("views").hidden = !setUpRequirements();
byId("fallback").remove();
byId("report").hidden = false;

addEventListener("keydown", onListKey);
setUpAddress();
