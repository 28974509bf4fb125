// A verifier for uat. It finds the lines of a file that hold a check's text.
import { readFile } from "node:fs/promises";

import { PluginError, isMain, run } from "./uat-plugin.mjs";

const description = {
  name: "PLUGIN_NAME",
  version: "0.1.0",
  default: ["count > 0"],
  // The keys of the verifier's table in uat.toml, and the keys that a check may add.
  settings_schema: { properties: { file: { type: "string" } }, required: ["file"] },
  params_schema: { properties: { ignore_case: { type: "boolean" } } },
};

/**
 * Say what you see, and uat judges it. An exception means that you could not look.
 * @param {Record<string, any>} check
 * @param {Record<string, any>} settings
 */
export async function observe({ text, params }, settings) {
  if (!text.trim()) throw new PluginError("invalid", "give the `text` to look for");
  const fold = (/** @type {string} */ it) => (params.ignore_case ? it.toLowerCase() : it);
  const content = await readFile(settings.file, "utf8");
  const lines = content.split(/\r?\n/).filter((line) => fold(line).includes(fold(text)));
  return { observation: { count: lines.length, lines } };
}

if (isMain(import.meta.url)) await run(description, observe);
