// Runs a Playwright Test file with Playwright's own runner, and observes its results.
const fs = require("node:fs");
const path = require("node:path");
const { Clock, OVERTIME_MS } = require("./clock.cjs");
const { Failure, messageOf } = require("./failure.cjs");
const { fit } = require("./json.cjs");
const { runWhole, testsOf } = require("./runner.cjs");
const { Stage } = require("./stage.cjs");
const { ancestors } = require("./tools.cjs");

/** @import { JSONReportTest } from "@playwright/test/reporter" */

const CONFIG_NAMES = ["ts", "js", "mts", "mjs", "cts", "cjs"].map(
  (extension) => `playwright.config.${extension}`,
);

/**
 * @param {Stage} stage
 * @param {import("./types").Check} check
 */
async function observeSpec(stage, check) {
  const clock = new Clock(check.timeout_ms);
  const root = fs.realpathSync(stage.run.root);
  const given = path.resolve(root, `${check.spec}`);
  if (!fs.statSync(given, { throwIfNoEntry: false })?.isFile()) {
    throw new Failure("invalid", `\`spec\` names ${given}, which is not a file`);
  }
  const spec = fs.realpathSync(given);
  const config = ancestors(path.dirname(spec))
    .filter((dir) => !ancestors(root).slice(1).includes(dir))
    .flatMap((dir) => CONFIG_NAMES.map((name) => path.join(dir, name)))
    .find((file) => fs.existsSync(file));

  stage.beginCheck();
  const url = stage.baseUrl ? ["env", `PLAYWRIGHT_TEST_BASE_URL=${stage.baseUrl}`] : [];
  const configFlag = config ? ["--config", path.relative(root, config)] : [];
  stage.tell({
    command: [...url, "npx", "playwright", "test", ...configFlag, path.relative(root, spec)],
  });
  await stage.noteCookies();
  /** @type {import("./runner.cjs").Plan} */
  const plan = {
    spec,
    pattern: `^${spec.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}$`,
    config,
    configIsModule: config !== undefined && isModule(config),
    outputDir: stage.artifact(""),
    storageState: (await stage.session()).state,
    globalTimeout: clock.forWaiting(),
    expectTimeout: stage.settings.expect_timeout_ms,
    launch: Stage.launchOptions(stage.settings, stage.tools),
    use: { ...stage.contextOptions, screenshot: "on", ...(check.trace && { trace: "on" }) },
  };
  const tooLate = `${check.spec} was still running`;
  const running = runWhole(plan, stage.tools, root, (note) => stage.tell({ note }));
  const { succeeded, report } = await clock.limit(running, tooLate, OVERTIME_MS);

  const found = testsOf(report);
  for (const attachment of found
    .flatMap(({ test }) => test.results)
    .flatMap((result) => result.attachments)) {
    if (attachment.path?.startsWith(plan.outputDir)) stage.tell({ attachment: attachment.path });
  }
  const problems = (report?.errors ?? []).map((error) => messageOf(error.message ?? error.value));
  if (problems.some((problem) => /^Timed out waiting .* to run/.test(problem)))
    throw new Failure("timeout", tooLate);

  const tests = found.map(({ title, file, test }) => ({
    title,
    file: path.relative(root, path.resolve(`${report?.config.rootDir}`, file)),
    project: test.projectName,
    status: statusOf(test),
    duration_ms: test.results.reduce((sum, result) => sum + result.duration, 0),
    error: test.status === "unexpected" ? reasonOf(test) : undefined,
    isOwn: path.resolve(`${report?.config.rootDir}`, file) === spec,
  }));
  // The tests of a setup project can fail the check, but cannot pass it.
  const listed = tests.filter((test) => test.isOwn || test.status === "failed");
  /** @param {string} status */
  const count = (status) => listed.filter((test) => test.status === status).length;
  const counts = {
    passed: count("passed"),
    failed: count("failed"),
    flaky: count("flaky"),
    skipped: count("skipped"),
  };

  let error;
  if (counts.failed) {
    const failures = listed
      .filter((test) => test.error)
      .map((test) => `${test.title}: ${test.error}`);
    error = { code: "tests_failed", message: failures.join("\n\n") };
  } else if (!succeeded || !report) {
    const message =
      problems.join("\n\n") || "Playwright Test could not run the file; its output says why";
    error = {
      code:
        problems.length && problems.every((p) => p.includes("No tests found"))
          ? "no_tests"
          : "spec_error",
      message,
    };
  } else if (!counts.passed && !counts.flaky) {
    error = {
      code: "no_tests",
      message: `no test in ${check.spec} passed; ${counts.skipped} skipped`,
    };
  }
  return fit(
    { ...counts, tests: listed.map((test) => ({ ...test, isOwn: undefined })), error },
    stage.run.observation_limit,
  );
}

/** @param {string} file */
function isModule(file) {
  if (/\.[cm][jt]s$/.test(file)) return /\.m[jt]s$/.test(file);
  const manifest = ancestors(path.dirname(file))
    .map((dir) => path.join(dir, "package.json"))
    .find((candidate) => fs.existsSync(candidate));
  return manifest !== undefined && require(manifest).type === "module";
}

/** @param {JSONReportTest} test */
function statusOf({ status, expectedStatus }) {
  if (status === "unexpected") return "failed";
  // A `test.fail()` that failed shows nothing working.
  if (status === "skipped" || expectedStatus !== "passed") return "skipped";
  return status === "flaky" ? "flaky" : "passed";
}

/** @param {JSONReportTest} test */
function reasonOf({ results }) {
  const errors = results.at(-1)?.errors ?? [];
  return (
    errors.map((error) => messageOf(error.message)).join("\n") || "passed, but was expected to fail"
  );
}

module.exports = { observeSpec };
