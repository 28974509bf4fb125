// Speaks uat's plugin protocol for a verifier. `uat guide plugin-protocol` describes it.
import { Console } from "node:console";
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
    const request = JSON.parse(line);
    let reply;
    try {
      reply = JSON.stringify({ id: request.id, ok: (await answer(request)) ?? {} });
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
