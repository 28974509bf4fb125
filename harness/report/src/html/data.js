// The run that the page holds, and its shape.

/**
 * @typedef {"pass" | "fail" | "waive" | "skip"} Verdict
 * @typedef {{ file: string, line: number, column: number }} Place
 * @typedef {{ place: Place, line: string, offset?: number, width: number }} Quote
 * @typedef {{ id: string, text: string, excluded: string | null }} Requirement
 * @typedef {{ id: string, requirements: string[], why: "excluded" | "not_selected" | "other_shard" }} AbsentStory
 * @typedef {{ name: string, met: boolean, outcomes?: { name: string, met: boolean }[] }} DeclaredItem
 */

/**
 * @typedef {object} Check
 * @property {"before" | "scenario" | "verify"} phase
 * @property {string} kind
 * @property {string} command
 * @property {number} exit_code
 * @property {string} output
 * @property {boolean} [output_truncated]
 * @property {"enforced" | "trusted"} [read_only]
 * @property {number} attempts
 * @property {number} duration_ms
 * @property {string[]} [held]
 * @property {{ expected: string, seen: string, diff?: string, quote: Quote }[]} [failures]
 * @property {{ message: string, quote: Quote }} [error]
 * @property {string[]} [attachments]
 * @property {string[]} [notes]
 */

/**
 * @typedef {object} Case
 * @property {string} id
 * @property {"step" | "story" | "setup" | "teardown" | "harness"} kind
 * @property {string} recipe
 * @property {string} title
 * @property {Place} [place]
 * @property {string[]} [requirements]
 * @property {Verdict} verdict
 * @property {string | null} reason
 * @property {string} rationale
 * @property {number} started_ms
 * @property {number} duration_ms
 * @property {number} job
 * @property {boolean} [human_observed]
 * @property {boolean} [part_left_out]
 * @property {Check[]} [checks]
 * @property {string[]} [notes]
 * @property {string} [app_log]
 */

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} uat_version
 * @property {string} started_at
 * @property {string | null} profile
 * @property {{ index: number, count: number } | null} shard
 * @property {boolean} skip_manual
 * @property {boolean} prove
 * @property {string[]} logs
 * @property {string[][]} [job_logs]
 * @property {Requirement[]} requirements
 * @property {AbsentStory[]} [absent_stories]
 * @property {boolean} [all_stories_known]
 */

/**
 * @typedef {object} Data
 * @property {Run} run
 * @property {string} outcome
 * @property {string | null} caveat
 * @property {number} exit_code
 * @property {string | null} url
 * @property {number} duration_ms
 * @property {{ passed: number, failed: number, waived: number, skipped: number }} summary
 * @property {{ reason: string, message: string, log_tail: string }[]} problems
 * @property {string[]} warnings
 * @property {string[]} exclusions
 * @property {{ headline: string, items: DeclaredItem[] }[]} coverage
 * @property {Record<string, string>} screenshots
 * @property {Case[]} cases
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/**
 * The verdicts, in the order that cases are listed.
 * @type {Record<Verdict, { sign: string, word: keyof Data["summary"], rank: number }>}
 */
export const VERDICTS = {
  fail: { sign: "✕", word: "failed", rank: 0 },
  skip: { sign: "–", word: "skipped", rank: 1 },
  waive: { sign: "~", word: "waived", rank: 2 },
  pass: { sign: "✓", word: "passed", rank: 3 },
};

/** The verdicts that occur in this run, each with its count. */
export const tally = /** @type {Verdict[]} */ (Object.keys(VERDICTS))
  .map((verdict) => ({ verdict, ...VERDICTS[verdict], count: data.summary[VERDICTS[verdict].word] }))
  .filter(({ count }) => count > 0);

/**
 * Whether a case passed with a part left out. A run that an earlier release stored says so only in a note.
 * @param {Case} result
 * @returns {boolean}
 */
export function lacksAPart({ verdict, part_left_out, notes = [] }) {
  return verdict === "pass" && (part_left_out || notes.some((note) => note.startsWith("left out by --skip-manual")));
}
