// Starts Playwright's own runner on a test file, so that every test in the file is run.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { ancestors } = require("./tools.cjs");

/** @import { JSONReport, JSONReportSuite, JSONReportTest } from "@playwright/test/reporter" */
/** @import { Tools } from "./types" */

const PLAN = path.join(__dirname, "plan.json");
const REPORT = path.join(__dirname, "report.json");
/** spec.config.mjs writes this file and exits, if the config has filters and the plan no answer. */
const HAS_FILTERS = path.join(__dirname, "has-filters");

/**
 * What spec.config.mjs reads.
 * @typedef {object} Plan
 * @property {string} spec
 * @property {string} pattern a regex that matches the spec's path alone
 * @property {string | undefined} config the project's own
 * @property {boolean} configIsModule
 * @property {string} outputDir
 * @property {number} globalTimeout
 * @property {number} expectTimeout
 * @property {import("@playwright/test").LaunchOptions} launch
 * @property {object} use
 * @property {import("./types").Session["state"]} storageState
 * @property {boolean} [listsOnly]
 * @property {"all" | string[]} [unfiltered] whose filters to drop: those of all projects, or those
 *   of the first of these that is no other's setup
 */

/**
 * Runs the whole file. A config's filters stay as long as they only share the file's tests out
 * among its projects. If they leave a test out, one project runs without them.
 * @param {Plan} plan
 * @param {Tools} tools
 * @param {string} root
 * @param {(note: string) => void} note
 */
async function runWhole(plan, tools, root, note) {
  const ran = await run(plan, tools, root);
  if (!fs.existsSync(HAS_FILTERS)) return ran;

  /** @param {Plan["unfiltered"]} unfiltered */
  const list = async (unfiltered) => {
    const { report } = await run({ ...plan, listsOnly: true, unfiltered }, tools, root);
    return testsOf(report);
  };
  const all = await list("all");
  const selected = await list([]);
  const titles = new Set(selected.map(({ title }) => title));
  // Nothing is listed if the file needs the global setup to load, say.
  if (!all.length) return run({ ...plan, unfiltered: "all" }, tools, root);
  if (all.every(({ title }) => titles.has(title))) {
    return run({ ...plan, unfiltered: [] }, tools, root);
  }
  note("the config's `grep`, `grepInvert` or `testIgnore` leaves out tests; they were run too");
  /** @param {string} name */
  const share = (name) => selected.filter(({ test }) => test.projectName === name).length;
  const projects = [...new Set(all.map(({ test }) => test.projectName))];
  return run({ ...plan, unfiltered: projects.sort((a, b) => share(b) - share(a)) }, tools, root);
}

/**
 * Runs the runner once. It prints to this process's log.
 * @param {Plan} plan
 * @param {Tools} tools
 * @param {string} root
 * @returns {Promise<{ succeeded: boolean, report: JSONReport | undefined }>}
 */
async function run(plan, { packageDir }, root) {
  for (const file of [REPORT, HAS_FILTERS]) fs.rmSync(file, { force: true });
  fs.writeFileSync(PLAN, JSON.stringify(plan));
  const modules = ancestors(packageDir).find((dir) => path.basename(dir) === "node_modules");
  const inherited = Object.entries(process.env).filter(
    ([name]) => !name.startsWith("PLAYWRIGHT_JSON_OUTPUT"),
  );
  const runner = spawn(
    process.execPath,
    [
      path.join(packageDir, "cli.js"),
      "test",
      "--config",
      path.join(__dirname, "spec.config.mjs"),
      ...(plan.listsOnly ? ["--list"] : []),
      `/${plan.pattern}/`,
    ],
    {
      cwd: plan.config ? path.dirname(plan.config) : root,
      stdio: plan.listsOnly ? "ignore" : ["ignore", "inherit", "inherit"],
      env: {
        ...Object.fromEntries(inherited),
        FORCE_COLOR: "0",
        // Lets the spec import a Playwright that is not the project's own.
        NODE_PATH: [modules, process.env.NODE_PATH].filter(Boolean).join(path.delimiter),
      },
    },
  );
  const kill = () => runner.kill("SIGKILL");
  process.on("exit", kill);
  const [status] = await once(runner, "exit").finally(() => process.off("exit", kill));
  const report = fs.existsSync(REPORT) ? JSON.parse(fs.readFileSync(REPORT, "utf8")) : undefined;
  // These hold the session's cookies, and what the tests printed.
  for (const file of [PLAN, REPORT]) fs.rmSync(file, { force: true });
  return { succeeded: status === 0, report };
}

/** @param {JSONReport | undefined} report */
const testsOf = (report) => report?.suites.flatMap((suite) => testsIn(suite, [])) ?? [];

/**
 * @param {JSONReportSuite} suite a file, or a `describe` in it
 * @param {string[]} titles of the `describe`s so far
 * @param {string} file that the runner loaded; it may have imported its tests
 * @returns {{ title: string, file: string, test: JSONReportTest }[]}
 */
function testsIn(suite, titles, file = suite.file) {
  return [
    ...suite.specs.flatMap((spec) =>
      spec.tests.map((test) => ({ title: [...titles, spec.title].join(" › "), file, test })),
    ),
    ...(suite.suites ?? []).flatMap((inner) => testsIn(inner, [...titles, inner.title], file)),
  ];
}

module.exports = { runWhole, testsOf };
