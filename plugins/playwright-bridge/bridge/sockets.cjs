// Stops a page's WebSocket messages in a read-only check, and leaves them alone in any other.
//
// Playwright's `routeWebSocket` would put a mock in place of every WebSocket. Here they stay the
// browser's own, with a gate in front of `send`, since a verify may use one that a scenario opened.
const { isUnder } = require("./traffic.cjs");

/** @import { BrowserContext } from "@playwright/test" */
/** @import { Traffic } from "./traffic.cjs" */

/**
 * @typedef {object} Rule
 * @property {number} serial the highest holds, since scripts run in no set order
 * @property {string[] | null} only the URLs that may be sent to, or null for all
 */

const NAMES = { rule: "__uatSocketRule", report: "__uatSocketBlocked" };

/**
 * Runs in every document.
 * @param {typeof NAMES} names
 * @param {typeof isUnder} under
 */
function installGate(names, under) {
  const { prototype } = globalThis.WebSocket;
  prototype.send = new Proxy(prototype.send, {
    apply(send, socket, args) {
      /** @type {Rule | undefined} */
      const rule = Reflect.get(globalThis, names.rule);
      if (!rule?.only || rule.only.some((safe) => under(socket.url.replace(/^ws/, "http"), safe))) {
        return Reflect.apply(send, socket, args);
      }
      Reflect.get(globalThis, names.report)(socket.url);
    },
  });
}

/**
 * Runs in every document.
 * @param {{ name: string, rule: Rule }} news
 */
function setRule({ name, rule }) {
  if (Reflect.get(globalThis, name)?.serial > rule.serial) return;
  Object.defineProperty(globalThis, name, { value: rule, configurable: true });
}

/** The gate of one context. */
class SocketGate {
  #serial = 0;
  #isClosed = false;

  /**
   * @param {BrowserContext} context
   * @param {Traffic} traffic
   */
  constructor(context, traffic) {
    this.context = context;
    this.traffic = traffic;
  }

  async install() {
    await this.context.exposeFunction(NAMES.report, (/** @type {unknown} */ url) =>
      this.traffic.noteBlocked("a WebSocket message to", String(url)),
    );
    await this.context.addInitScript(`(${installGate})(${JSON.stringify(NAMES)}, ${isUnder})`);
  }

  /** Closes or opens the gate as the traffic now demands, in all documents and those to come. */
  async update() {
    const { readOnly } = this.traffic;
    if (this.#isClosed === readOnly) return;
    const only = readOnly ? this.traffic.safePrefixes() : null;
    const news = { name: NAMES.rule, rule: { serial: ++this.#serial, only } };
    await this.context.addInitScript(setRule, news);
    // A frame with no URL has yet to load, and a lazy one would never answer.
    const frames = this.context.pages().flatMap((page) => page.frames());
    const loaded = frames.filter((frame) => frame.url());
    // This fails where the document has gone, and the one that follows it runs the script.
    await Promise.allSettled(loaded.map((frame) => frame.evaluate(setRule, news)));
    this.#isClosed = readOnly;
  }
}

module.exports = { SocketGate };
