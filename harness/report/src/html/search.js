// Finds cases: by the words of the filter, and by a name in the address.
/** @import { Case } from "./data.js" */
import { data } from "./data.js";

/**
 * What the filter searches in a case.
 * @param {Case} result
 * @returns {string}
 */
export function haystack({ id, title, reason, rationale, requirements = [] }) {
  return [id, title, reason, rationale, ...requirements].join("\n").toLowerCase();
}

/**
 * A pattern for each word. An id matches no other id: `FR-1` is not in `NFR-1` or `FR-10`.
 * @param {string} query
 * @returns {RegExp[]}
 */
export function wordPatterns(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return words.map((word) => {
    const start = /^[a-z]+(-$|[-_.]?\d)/.test(word) ? "(?:^|[^a-z\\d])" : "";
    const end = /[a-z].*\d$/.test(word) ? "(?!\\d)" : "";
    return new RegExp(start + word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + end);
  });
}

/**
 * The case with this id, or with this anchor in transcript.md.
 * @param {string} name
 * @returns {Case | undefined}
 */
export function caseNamed(name) {
  // Where two ids have one slug, the transcript adds the later case's number: `a-b-c--2`.
  const [, stem, number] = /^(.*)--(\d+)$/.exec(name) ?? ["", name, ""];
  const candidates = number ? data.cases.slice(Number(number) - 1, Number(number)) : data.cases;
  const wanted = slug(stem);
  return data.cases.find(({ id }) => id === name) ?? candidates.find(({ id }) => slug(id) === wanted);
}

/**
 * @param {string} id
 * @returns {string}
 */
function slug(id) {
  return (id.match(/[\p{Alphabetic}\p{N}_]+/gu) ?? []).join("-").toLowerCase();
}
