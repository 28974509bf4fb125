// Speaks uat's plugin protocol for a verifier. `uat guide plugin-protocol` describes it.
import { Console } from "node:console";
import { randomUUID } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** @typedef {Record<string, any>} Json */

/** Nothing was observed. */
export class PluginError extends Error {
  /**
   * @param {"invalid" | "unavailable" | "timeout" | "read_only" | "unsupported"} kind
   * @param {string} message
   */
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

/**
 * Whether Node was started with the module at `url`, as against a test that imports it.
 * @param {string} url
 */
export function isMain(url) {
  const main = process.argv[1] ?? "";
  return existsSync(main) && realpathSync(main) === realpathSync(fileURLToPath(url));
}

// Node 18's JSON cannot read or write a number's own digits, so they travel as a string behind this.
const MARK = randomUUID();

/**
 * As `JSON.parse`, but a whole number that a Number would round is a BigInt.
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  let inString = false;
  const marked = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    const isLarge = !inString && /^-?[1-9]\d*$/.test(token) && !Number.isSafeInteger(Number(token));
    return isLarge ? `"${MARK}${token}"` : token;
  });
  return JSON.parse(marked, (_, it) => (typeof it === "string" && it.startsWith(MARK) ? BigInt(it.slice(MARK.length)) : it));
}

/**
 * As `JSON.stringify`, but a BigInt is written with every digit.
 * @param {unknown} value
 */
export function stringify(value) {
  const marked = JSON.stringify(value, (_, it) => (typeof it === "bigint" ? `${MARK}${it}` : it));
  return marked.replace(new RegExp(`"${MARK}(-?\\d+)"`, "g"), "$1");
}

/**
 * Answers uat until it hangs up.
 * @param {Json} description
 * @param {(check: Json, settings: Json) => Json | Promise<Json>} observe Returns the `observation`, and any evidence.
 * @param {Record<string, (request: Json) => Json | Promise<Json>>} ops Each, such as `reset` or `serve`, returns its `ok`.
 */
export async function run(description, observe, ops = {}) {
  /** @type {Json} */
  let settings = {};

  /** @param {Json} request */
  async function answer(request) {
    const { op } = request;
    if (op === "describe") return { protocol: 1, ...description };
    if (op === "observe") return observe(request, settings);
    if (op === "open") settings = request.settings;
    if (Object.hasOwn(ops, op)) return ops[op](request);
    if (op === "open") return {};
    throw new PluginError("unsupported", `unknown op ${op}`);
  }

  // A stray console.log must not look like a reply.
  globalThis.console = new Console(process.stderr);
  for await (const line of lines(process.stdin.setEncoding("utf8"))) {
    const request = parse(line);
    let reply;
    try {
      reply = stringify({ id: request.id, ok: (await answer(request)) ?? {} });
    } catch (error) {
      const failure = error instanceof PluginError ? { kind: error.kind, message: error.message } : { message: String(error) };
      reply = JSON.stringify({ id: request.id, error: failure });
    }
    await new Promise((done) => process.stdout.write(`${reply}\n`, done));
  }
  // An open connection would keep Node running.
  process.exit(0);
}

/**
 * `readline` may also split at U+2028, which a JSON string can hold.
 * @param {AsyncIterable<string>} chunks
 */
async function* lines(chunks) {
  let line = "";
  for await (const chunk of chunks) {
    const [first, ...others] = chunk.split("\n");
    line += first;
    for (const next of others) {
      yield line;
      line = next;
    }
  }
}
