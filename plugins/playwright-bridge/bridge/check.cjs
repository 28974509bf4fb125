// Runs a check's code against the page, and observes the page afterwards.
const { Clock, OVERTIME_MS } = require("./clock.cjs");
const { Failure, messageOf } = require("./failure.cjs");
const { fit, toJson } = require("./json.cjs");
const { followExpect, settle, takeUnfinished, takeUnhandled } = require("./loose-ends.cjs");
const { compile, lineOf, refuseUncalled, sourceOf } = require("./source.cjs");

/** @import { Page } from "@playwright/test" */
/** @import { Stage } from "./stage.cjs" */

/** A screenshot waits for fonts, which may never come. */
const SCREENSHOT_MS = 20_000;
const NO_CONNECTION =
  /^[\w.]+: .*(net::ERR_(CONNECTION_(REFUSED|TIMED_OUT)|NAME_NOT_RESOLVED|ADDRESS_UNREACHABLE)|ECONNREFUSED|ENOTFOUND)/;

/**
 * @param {Stage} stage
 * @param {import("./types").Check} check
 */
async function observeCode(stage, check) {
  const clock = new Clock(check.timeout_ms);
  const code = sourceOf(check.parts);
  const main = compile(code);
  refuseUncalled(code);
  stage.beginCheck();
  stage.tell({ command: standalone(stage, code) });
  for (const write of stage.traffic.takeBlocked()) {
    stage.tell({ note: `blocked after the last read-only check had ended: ${write}` });
  }
  stage.traffic.readOnly = check.read_only;

  /** @type {unknown[]} */
  const errors = [];
  /** @param {unknown} error */
  const failed = (error) => void errors.push(error);
  if (check.trace) await stage.context.tracing.start({ screenshots: true, snapshots: true });
  const value = await clock
    .limit(play(stage, main, clock, failed), "the code was still running")
    .catch(failed);
  const view = await gather(stage, clock, check.trace).catch(failed);
  errors.push(...takeUnhandled());
  // Code that failed may not have got as far as its matcher.
  const unfinished = takeUnfinished();
  if (!errors.length) errors.push(...unfinished.map((it) => new Failure("invalid", located(it))));

  const { lists, overflowed } = stage.takeEvents();
  const error = errors.length
    ? { code: codeOf(errors[0]), message: errors.map(located).join("\n\n") }
    : undefined;
  const fields = { ...view, value, ...lists, error };
  stage.tell({ output: readable(fields) });

  const blocked = stage.traffic.takeBlocked();
  const failure = errors.map(asFailure).find(Boolean);
  // A timeout goes first: it makes the Rust side end the code, which may still be running.
  if (errors.some((each) => asFailure(each)?.kind === "timeout"))
    throw new Failure("timeout", `${error?.message}`);
  if (blocked.length) {
    throw new Failure(
      "read_only",
      `a read-only check tried to write, and was blocked: ${blocked.join(", ")}. Move it to a scenario; if it writes nothing, list its URL in the \`safe_urls\` setting`,
    );
  }
  if (failure) throw failure;
  const { observation, truncated } = fit(fields, stage.run.observation_limit);
  return { observation, truncated: [...new Set([...truncated, ...overflowed])] };
}

/**
 * Runs the code and all that it starts, and gives what it returns.
 * @param {Stage} stage
 * @param {ReturnType<typeof compile>} main
 * @param {Clock} clock
 * @param {(error: unknown) => undefined} failed
 */
async function play(stage, main, clock, failed) {
  const { context, settings, tools } = stage;
  await stage.sockets.update();
  const page = await stage.currentPage();
  // A timeout of 0 means none to Playwright.
  const expect = followExpect(tools.playwright.expect, (wanted = settings.expect_timeout_ms) =>
    Math.min(wanted || Infinity, clock.forWaiting()),
  );
  const shorten = () => context.setDefaultTimeout(clock.forWaiting());
  shorten();
  const timer = setInterval(shorten, 50);
  try {
    const value = await main(page, expect, context, page.request)().catch(failed);
    await settle();
    if (typeof value === "function") {
      throw new Failure("invalid", "the code returned a function, which nothing calls");
    }
    try {
      toJson(value);
    } catch (error) {
      throw new Failure("invalid", `what the code returned is not JSON: ${messageOf(error)}`);
    }
    return value;
  } finally {
    clearInterval(timer);
  }
}

/**
 * Reads the page, and saves a screenshot and the trace. Only the reading has to succeed.
 * @param {Stage} stage
 * @param {Clock} clock
 * @param {boolean} trace
 */
async function gather(stage, clock, trace) {
  /** @type {<T>(work: Promise<T>) => Promise<T>} */
  const inTime = (work) => clock.limit(work, "the page did not answer", OVERTIME_MS);
  /**
   * @param {string} what
   * @param {string} suffix
   * @param {(path: string) => Promise<unknown>} save
   */
  const attach = async (what, suffix, save) => {
    try {
      const attachment = stage.artifact(suffix);
      await inTime(save(attachment));
      stage.tell({ attachment });
    } catch (error) {
      stage.tell({ note: `no ${what}: ${messageOf(error)}` });
    }
  };
  const page = await inTime(stage.currentPage());
  const [view] = await Promise.allSettled([inTime(Promise.all([read(page), stage.noteCookies()]))]);
  await attach("screenshot", ".png", (path) =>
    page.screenshot({ path, timeout: SCREENSHOT_MS, caret: "initial" }),
  );
  if (trace) await attach("trace", "-trace.zip", (path) => stage.context.tracing.stop({ path }));
  if (view.status === "fulfilled") return view.value[0];
  if (view.reason instanceof Failure) throw view.reason;
  // The page has crashed. The next check gets a new one.
  await inTime(page.close());
  throw new Failure("unavailable", `the page could not be read: ${messageOf(view.reason)}`);
}

/**
 * Reads the page once its document has loaded, and again if a navigation got in the way.
 * @param {Page} page
 */
async function read(page) {
  for (let tries = 1; ; tries++) {
    try {
      // A document that never finishes is observed as far as it got.
      await page.waitForLoadState("domcontentloaded").catch(() => {});
      return await page.evaluate(() => {
        const { document, location } = globalThis;
        const text = document.body?.innerText ?? document.documentElement?.textContent ?? "";
        return { url: location.href, title: document.title, text };
      });
    } catch (error) {
      if (tries === 5) throw error;
    }
  }
}

/**
 * The errors that are no refusal by the page, so that no recipe can expect them.
 * @param {unknown} error
 */
function asFailure(error) {
  if (error instanceof Failure) return error;
  const message = messageOf(error);
  if (NO_CONNECTION.test(message)) return new Failure("unavailable", located(error));
  const isTypo =
    error instanceof ReferenceError ||
    (error instanceof TypeError && message.endsWith("is not a function"));
  return isTypo ? new Failure("invalid", located(error)) : undefined;
}

/** @param {unknown} error */
function codeOf(error) {
  if (!(error instanceof Error)) return "exception";
  if ("matcherResult" in error) return "assertion";
  return error.name === "TimeoutError" ? "action_timeout" : "exception";
}

/** @param {unknown} error */
function located(error) {
  const line = lineOf(error);
  return line ? `${messageOf(error)}\n(line ${line} of the text)` : messageOf(error);
}

/**
 * @param {{ url?: string, title?: string, text?: string, value: unknown, console_errors: string[],
 *   failed_requests: object[], error?: { message: string } }} fields
 */
function readable({ url, title, text, value, console_errors, failed_requests, error }) {
  const lines = [
    error && `error: ${error.message}\n`,
    url && `url: ${url}`,
    title && `title: ${title}`,
    value !== undefined && `value: ${toJson(value)}`,
    ...console_errors.map((message) => `console error: ${message}`),
    ...failed_requests.map(
      (request) => `failed request: ${Object.values(request).filter(Boolean).join(" ")}`,
    ),
    text && `\n${text}`,
  ];
  return lines.filter(Boolean).join("\n");
}

/**
 * A command that runs the code in a fresh browser, from the address that the page is at.
 * @param {Stage} stage
 * @param {string} code
 */
function standalone({ tools, contextOptions, page }, code) {
  const script = [
    `const { chromium, expect } = require(${toJson(tools.entry)});`,
    `chromium.launch(${toJson({ executablePath: tools.browser })}).then(async (browser) => {`,
    `const page = await browser.newPage(${toJson(contextOptions)}), context = page.context(), { request } = page;`,
    page.url().startsWith("http") && `await page.goto(${toJson(page.url())});`,
    `console.log(await (async () => { ${code.trim()}${code.includes("//") ? "\n" : " "}})() ?? await page.innerText("body"));`,
    "await browser.close(); })",
  ];
  return ["node", "-e", script.filter(Boolean).join(" ")];
}

module.exports = { observeCode };
