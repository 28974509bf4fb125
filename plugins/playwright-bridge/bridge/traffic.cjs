// Sees every request on its way out: blocks writes in a read-only check, and notes credentials.

const SAFE_METHODS = ["GET", "HEAD", "OPTIONS"];

class Traffic {
  /** Stays on after a read-only check until one that may write, to stop a write that comes late. */
  readOnly = false;
  /** The writes that were blocked. @type {Set<string>} */
  #blocked = new Set();
  /** @type {string | undefined} */
  baseUrl;

  /**
   * @param {string[]} safeUrls
   * @param {(secret: string) => void} onSecret
   */
  constructor(safeUrls, onSecret) {
    this.safeUrls = safeUrls;
    this.onSecret = onSecret;
  }

  takeBlocked() {
    const blocked = [...this.#blocked];
    this.#blocked.clear();
    return blocked;
  }

  /**
   * Whether a request may go out. One that may not is remembered.
   * @param {string} method
   * @param {string} url
   * @param {Record<string, unknown>} headers
   */
  admit(method, url, headers = {}) {
    for (const [name, value] of Object.entries(headers)) this.#noteHeader(name, String(value));
    if (!this.readOnly || SAFE_METHODS.includes(method.toUpperCase())) return true;
    const target = this.#absolute(url);
    if (this.safePrefixes().some((safe) => isUnder(target, safe))) return true;
    this.noteBlocked(method, url);
    return false;
  }

  /** The URLs that a read-only check may send anything to, with `http` for `ws`. */
  safePrefixes() {
    return this.safeUrls.map((safe) => this.#absolute(safe));
  }

  /**
   * @param {string} what
   * @param {string} url
   */
  noteBlocked(what, url) {
    this.#blocked.add(`${what} ${url}`);
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  #noteHeader(name, value) {
    if (/^(proxy-)?authorization$/i.test(name)) {
      this.onSecret(value);
      this.onSecret(value.replace(/^\S+\s+/, ""));
    } else if (/^cookie$/i.test(name)) {
      for (const pair of value.split(";")) this.onSecret(pair.slice(pair.indexOf("=") + 1));
    }
  }

  /** @param {string} url */
  #absolute(url) {
    try {
      return new URL(url, this.baseUrl).href.replace(/^ws/, "http");
    } catch {
      return url;
    }
  }

  /**
   * Intercepts for the whole browser, below Playwright's routes. That covers workers, popups and
   * other contexts, and a check's own `route.continue()` cannot step around it.
   * @param {import("@playwright/test").CDPSession} browser
   */
  async guardBrowser(browser) {
    browser.on("Fetch.requestPaused", ({ requestId, request }) => {
      const answer = this.admit(request.method, request.url, request.headers)
        ? browser.send("Fetch.continueRequest", { requestId })
        : browser.send("Fetch.failRequest", { requestId, errorReason: "BlockedByClient" });
      // The page may have dropped the request meanwhile.
      answer.catch(() => {});
    });
    await browser.send("Fetch.enable");
  }

  /**
   * Guards the requests that Node sends itself: `page.request`, `route.fetch` and `fetch`.
   * @param {import("@playwright/test").APIRequestContext} sample
   */
  guardNode(sample) {
    /**
     * @param {any} owner
     * @param {string} name
     * @param {(...args: any[]) => Parameters<Traffic["admit"]>} describe
     */
    const guard = (owner, name, describe) => {
      const send = owner[name];
      const admit = (/** @type {unknown[]} */ args) => this.admit(...describe(...args));
      owner[name] = async function (/** @type {unknown[]} */ ...args) {
        if (!admit(args)) throw new Error("the request was blocked, since the check is read-only");
        return send.apply(this, args);
      };
    };
    // All of Playwright's ways end in this private method. Without it, read-only cannot be promised.
    const prototype = Object.getPrototypeOf(sample);
    if (!prototype._innerFetch) throw new Error("this version of Playwright is not supported");
    guard(prototype, "_innerFetch", ({ method, url, headers, request }) => [
      method ?? request?.method() ?? "GET",
      url ?? request?.url(),
      headers,
    ]);
    guard(globalThis, "fetch", (target, options) => [
      options?.method ?? target?.method ?? "GET",
      String(target?.url ?? target),
      Object.fromEntries(new Headers(options?.headers ?? target?.headers)),
    ]);
  }
}

/**
 * Whether `url` is `prefix`, or goes on from it with a further path segment or a query.
 * @param {string} url
 * @param {string} prefix
 */
function isUnder(url, prefix) {
  return (
    url.startsWith(prefix) && (prefix.endsWith("/") || /^($|[/?#])/.test(url.slice(prefix.length)))
  );
}

module.exports = { Traffic, isUnder };
