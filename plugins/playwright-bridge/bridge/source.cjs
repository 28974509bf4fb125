// Turns a check's parts into a function in which every value is data.
//
// How a value must be written depends on where it stands. JavaScript cannot be tokenized without
// parsing it (`/` divides or opens a regex), so the engine's own parser is asked.
const vm = require("node:vm");
const { Failure, messageOf } = require("./failure.cjs");

/** The file name that stack traces give a check's code. */
const FILE = "uat-check";
/** Valid wherever a value may stand. */
const STAND_IN = "_";

/** @param {string} code */
function parse(code) {
  const wrapped = `"use strict"; (page, expect, context, request) => async () => {\n${code}\n}`;
  return new vm.Script(wrapped, { filename: FILE, lineOffset: -1 });
}

/**
 * @param {string} code
 * @returns {(...scope: unknown[]) => () => Promise<unknown>}
 */
function compile(code) {
  try {
    return parse(code).runInThisContext();
  } catch (error) {
    const line = Math.min(lineOf(error) ?? 1, code.trimEnd().split("\n").length);
    throw new Failure("invalid", `syntax error in line ${line} of the text: ${messageOf(error)}`);
  }
}

/**
 * The line of the check's text that threw, if the stack reaches it.
 * @param {unknown} error
 */
function lineOf(error) {
  const match = error instanceof Error && error.stack?.match(new RegExp(`${FILE}:(\\d+)`));
  return match ? Number(match[1]) : undefined;
}

/** @param {string} json */
const asText = (json) => (json.startsWith('"') ? String(JSON.parse(json)) : json);

/** @param {string} json */
const escaped = (json) => JSON.stringify(asText(json)).slice(1, -1);

/** @param {string} json */
function inCode(json) {
  const token = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*/g;
  const literal = json.replace(token, (text, string, colon) => {
    // As a plain key, it would set the object's prototype.
    if (string) return colon && JSON.parse(string) === "__proto__" ? `[${string}]:` : text;
    return /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text)) ? `${text}n` : text;
  });
  // The space keeps a following dot from being read as a decimal point.
  return /^[-{]/.test(literal) ? `(${literal})` : literal.replace(/\d$/, "$& ");
}

/**
 * @param {string} json
 * @param {string} before
 */
function inRegex(json, before) {
  const text = asText(json);
  if (!text && before.endsWith("/")) return "(?:)";
  return text
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replace(
      /[-\n\r\u2028\u2029]/g,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
}

/**
 * Where a value can stand, in the order to ask. A probe is a syntax error in its own place and in
 * none further down; `¤` is never a token. What is left is a comment.
 * @type {{ probe: string, write: (json: string, before: string) => string }[]}
 */
const PLACES = [
  { probe: "¤", write: inCode },
  { probe: "'¤", write: (json) => escaped(json).replaceAll("'", "\\'") },
  { probe: '"¤', write: escaped },
  { probe: "`¤", write: (json) => `\${"${escaped(json)}"}` },
  { probe: "](", write: inRegex },
];

/** @param {string} code */
function isValid(code) {
  try {
    parse(code);
    return true;
  } catch {
    return false;
  }
}

/**
 * Refuses code that is one function, such as `async ({ page }) => { … }`: none of it would run.
 * @param {string} code
 */
function refuseUncalled(code) {
  const bare = code
    .replace(/^(\s|\/\/.*|\/\*[^]*?\*\/)*/, "")
    .replace(/^(const|let|var)\s+[\w$]+\s*=\s*/, "")
    .replace(/(?<=\})[;\s]*(\/\/.*\s*)*$|;\s*$/, "")
    .trimEnd();
  const isArrow = /^(async\s*)?(\([^()]*\)|\w+)\s*=>/.test(bare);
  const isDeclaration = /^(async\s+)?function\b/.test(bare) && bare.endsWith("}");
  // With another statement after it, it would not be an expression.
  if ((isArrow || isDeclaration) && isValid(`(${bare}\n)`)) {
    throw new Failure("invalid", "the code is a function that nothing calls; give only its body");
  }
}

/** @param {import("./types").Part[]} parts */
function sourceOf(parts) {
  const outline = parts.map((part) => ("text" in part ? part.text : STAND_IN));
  compile(outline.join(""));
  const written = parts.map((part, index) => {
    if ("text" in part) return part.text;
    const before = outline.slice(0, index).join("");
    const after = outline.slice(index + 1).join("");
    if (/(?<!\\)(\\\\)*\\$/.test(before)) {
      throw new Failure("invalid", "a lone backslash stands before a placeholder; double it");
    }
    const place = PLACES.find(({ probe }) => !isValid(before + probe + after));
    return place ? place.write(part.json, before) : STAND_IN;
  });
  return written.join("");
}

module.exports = { compile, lineOf, refuseUncalled, sourceOf };
