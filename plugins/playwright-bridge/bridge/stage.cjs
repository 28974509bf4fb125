// The browser, the context that checks share between resets, and what happens in it.
const { randomUUID } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { Failure, messageOf } = require("./failure.cjs");
const { followCalls, takeUnhandled } = require("./loose-ends.cjs");
const { SocketGate } = require("./sockets.cjs");
const { Traffic } = require("./traffic.cjs");

/** @import { Browser, BrowserContext, Page, Request } from "@playwright/test" */
/** @import { RunContext, Session, Settings, Tools } from "./types" */

/** Playwright itself turns off Chromium's background networking, updates and first-run dialogs. */
const FLAGS = ["--disable-quic"];
/** Chromium puts a socket under TMPDIR, and a socket's path has at most 107 bytes. */
const LONGEST_TMPDIR = 60;
/** How many console errors, and how many failed requests, one check keeps. */
const MOST_EVENTS = 10_000;
const PASSWORD_BINDING = "__uatPassword";

/** A short name for this folder, if TMPDIR is too long for the browser and the system has one. */
const SHORT_TMPDIR = (() => {
  if (Buffer.byteLength(__dirname) <= LONGEST_TMPDIR) return undefined;
  const alias = `/proc/${process.pid}/fd/${fs.openSync(__dirname, "r")}`;
  return fs.existsSync(alias) ? alias : "/tmp";
})();

/**
 * Runs in every document: reports what is entered in a password field.
 * @param {string} binding
 */
function reportPasswords(binding) {
  /** @param {Event} event */
  const report = (event) => {
    const field = /** @type {HTMLInputElement} */ (event.composedPath()[0]);
    if (field.type === "password" || /password/.test(field.autocomplete)) {
      Reflect.get(globalThis, binding)(field.value);
    }
  };
  const listen = () => globalThis.addEventListener("input", report, true);
  listen();
  // `document.open`, which `setContent` calls too, removes every listener and replaces the root.
  new globalThis.MutationObserver(listen).observe(globalThis.document, { childList: true });
}

/** What went wrong in the pages since the last check ended. */
class Events {
  /** @type {{ console_errors: string[], failed_requests: object[] }} */
  lists = { console_errors: [], failed_requests: [] };
  /** @type {Set<string>} */
  overflowed = new Set();

  /**
   * @param {keyof Events["lists"]} name
   * @param {string | object} event
   */
  add(name, event) {
    /** @type {unknown[]} */
    const list = this.lists[name];
    if (list.length < MOST_EVENTS) list.push(event);
    else this.overflowed.add(name);
  }
}

class Stage {
  events = new Events();
  /** @type {Set<string>} */
  #secrets = new Set();
  // These four are set by `reset`.
  run = /** @type {RunContext} */ ({});
  context = /** @type {BrowserContext} */ ({});
  page = /** @type {Page} */ ({});
  sockets = /** @type {SocketGate} */ ({});
  /** Whether the context started from a session that could not hold IndexedDB. */
  #lostIndexedDb = false;
  /** The local storage that the context started with. @type {Session["state"]["origins"]} */
  #origins = [];

  /**
   * @param {Settings} settings
   * @param {Tools} tools
   * @param {Browser} browser
   * @param {(news: object) => void} tell sends evidence at once, in case the check never ends
   */
  constructor(settings, tools, browser, tell) {
    this.settings = settings;
    this.tools = tools;
    this.browser = browser;
    this.tell = tell;
    this.traffic = new Traffic(settings.safe_urls, (secret) => this.noteSecret(secret));
  }

  /**
   * @param {Settings} settings
   * @param {Tools} tools
   * @param {(news: object) => void} tell
   */
  static async launch(settings, tools, tell) {
    const browser = await tools.playwright.chromium
      .launch({
        ...Stage.launchOptions(settings, tools),
        handleSIGINT: false,
        handleSIGTERM: false,
        handleSIGHUP: false,
      })
      .catch((error) => {
        throw new Failure("unavailable", `${tools.browser} did not start: ${messageOf(error)}`);
      });
    const stage = new Stage(settings, tools, browser, tell);
    const devtools = await browser.newBrowserCDPSession();
    const { processInfo } = await devtools.send("SystemInfo.getProcessInfo");
    tell({ browser_pid: processInfo.find(({ type }) => type === "browser")?.id ?? 0 });
    await stage.traffic.guardBrowser(devtools);
    return stage;
  }

  /**
   * @param {Settings} settings
   * @param {Tools} tools
   */
  static launchOptions(settings, tools) {
    return {
      executablePath: tools.browser,
      headless: settings.headless,
      args: [...FLAGS, ...settings.args],
      ...(SHORT_TMPDIR && { env: { ...process.env, TMPDIR: SHORT_TMPDIR } }),
    };
  }

  get baseUrl() {
    return this.settings.url ?? this.run.url ?? undefined;
  }

  /** The context options that the settings give, without those left to Playwright. */
  get contextOptions() {
    const { viewport, locale, timezone, insecure } = this.settings;
    const options = {
      baseURL: this.baseUrl,
      viewport,
      locale,
      timezoneId: timezone,
      ignoreHTTPSErrors: insecure,
    };
    return Object.fromEntries(Object.entries(options).filter(([, value]) => value));
  }

  /**
   * @param {RunContext} run
   * @param {Session | null} session
   */
  async reset(run, session) {
    const isFirst = !this.run.root;
    await Promise.all(this.browser.contexts().map((context) => context.close()));
    this.run = run;
    this.traffic.baseUrl = this.baseUrl;
    // Local storage belongs to an origin, and a restarted app may have another port.
    const [from, to] = [session?.url, this.baseUrl].map((url) => url && new URL(url).origin);
    this.#origins = (session?.state.origins ?? []).map((stored) =>
      to && stored.origin === from ? { ...stored, origin: to } : stored,
    );
    const storageState = { cookies: session?.state.cookies ?? [], origins: this.#origins };
    this.context = await this.browser.newContext({ ...this.contextOptions, storageState });
    this.#lostIndexedDb = Boolean(session) && !this.tools.copiesIndexedDb;
    await this.#watch(this.context);
    this.page = await this.context.newPage();
    if (isFirst) this.#instrument(this.page);
    this.events = new Events();
    this.traffic.takeBlocked();
    takeUnhandled();
  }

  /** @param {Page} page */
  #instrument(page) {
    const locator = page.locator("body");
    this.traffic.guardNode(page.request);
    [page, locator, page.keyboard, page.mouse, page.request].forEach(followCalls);
    // A fill that fails never reaches the field, yet its message quotes the text.
    const prototype = Object.getPrototypeOf(locator);
    const fill = prototype.fill;
    const notePassword = this.notePassword.bind(this);
    prototype.fill = function (/** @type {unknown} */ text, /** @type {unknown} */ options) {
      if (/password/i.test(String(this))) notePassword(String(text));
      return fill.call(this, text, options);
    };
  }

  /** @param {BrowserContext} context */
  async #watch(context) {
    /** @param {Request} request */
    const named = (request) => ({ method: request.method(), url: request.url() });
    context.on("console", (message) => {
      // The browser asks for the icon by itself, so a missing one is no fault of the page's.
      if (message.type() !== "error" || message.location().url.endsWith("/favicon.ico")) return;
      this.events.add("console_errors", message.text());
    });
    context.on("weberror", (thrown) =>
      this.events.add("console_errors", `Uncaught ${thrown.error()}`),
    );
    context.on("response", (response) => {
      const status = response.status();
      if (status >= 400)
        this.events.add("failed_requests", { ...named(response.request()), status, error: null });
    });
    context.on("requestfailed", (request) => {
      const error = request.failure()?.errorText;
      // Leaving a page aborts its requests.
      if (error !== "net::ERR_ABORTED")
        this.events.add("failed_requests", { ...named(request), status: null, error });
    });
    await context.exposeFunction(PASSWORD_BINDING, (/** @type {unknown} */ text) =>
      this.notePassword(String(text)),
    );
    await context.addInitScript(reportPasswords, PASSWORD_BINDING);
    this.sockets = new SocketGate(context, this.traffic);
    await this.sockets.install();
  }

  /** The page to act on and to observe: the first, or once that is closed, the newest. */
  async currentPage() {
    if (this.page.isClosed())
      this.page = this.context.pages().at(-1) ?? (await this.context.newPage());
    return this.page;
  }

  /**
   * uat masks an ordinary word only where a password stands, and in code that is between quotes.
   * @param {string} password
   */
  notePassword(password) {
    this.noteSecret(password);
    if (/^[a-z]{6,}$/i.test(password))
      for (const quote of "'\"`") this.noteSecret(quote + password + quote);
  }

  /** @param {string} secret */
  noteSecret(secret) {
    if (!secret || this.#secrets.has(secret)) return;
    this.#secrets.add(secret);
    this.tell({ secret });
  }

  /** Reports the cookies: as secrets, and for a new browser to go on from if this one must end. */
  async noteCookies() {
    const cookies = await this.context.cookies();
    for (const { value } of cookies) this.noteSecret(value);
    this.tell({ resume: { url: this.baseUrl, state: { cookies, origins: this.#origins } } });
  }

  /** Starts a check's evidence, which names again the secrets that the check meets. */
  beginCheck() {
    this.#secrets.clear();
    if (this.#lostIndexedDb) {
      this.tell({
        note: "the session came without IndexedDB, which needs Playwright 1.51 or later",
      });
    }
  }

  takeEvents() {
    const events = this.events;
    this.events = new Events();
    return events;
  }

  /** @returns {Promise<Session>} */
  async session() {
    return { url: this.baseUrl, state: await this.context.storageState({ indexedDB: true }) };
  }

  /**
   * A path for an attachment that no other check or instance uses.
   * @param {string} suffix
   */
  artifact(suffix) {
    fs.mkdirSync(this.run.artifacts, { recursive: true });
    return path.join(this.run.artifacts, `browser-${randomUUID().slice(0, 13)}${suffix}`);
  }
}

module.exports = { Stage };
