// The recipe, as uat put it in the page, and the shapes of what uat and the page exchange.
import { byId } from "../../../../report/src/html/dom.js";

/**
 * Lists of paragraphs, `warning` and `html` are HTML that uat wrote. All else is plain text.
 * @typedef {object} Sheet
 * @property {string} id
 * @property {string} fingerprint
 * @property {string} title
 * @property {string | null} subtitle
 * @property {string | null} product
 * @property {string[]} versions
 * @property {string | null} environment
 * @property {string | null} url
 * @property {string | null} estimate
 * @property {string[]} after
 * @property {string[]} intro
 * @property {string[]} warnings
 * @property {string[]} notes
 * @property {string[]} closing
 * @property {Step[]} steps
 * @property {boolean} served
 * @property {Run[]} runs those in the results folder
 */

/**
 * @typedef {object} Step
 * @property {string} id
 * @property {string} title
 * @property {string | null} duration
 * @property {boolean} writes
 * @property {boolean} optional
 * @property {boolean} checked whether it has a verify
 * @property {string | null} warning
 * @property {string[]} places
 * @property {string[]} actions
 * @property {Line[]} lines
 */

/** @typedef {{ letter: string, text: string, html: string }} Line */
/** @typedef {"passed" | "failed" | "blocked" | "skipped" | null} State */
/** @typedef {{ text?: string, state?: State, note?: string }} Answer */

/**
 * A bmad-plus/uat-results/2 document.
 * @typedef {object} Run
 * @property {string} schema
 * @property {string} specId
 * @property {string} [specSha256]
 * @property {string} runId
 * @property {string} tester
 * @property {string} startedAt
 * @property {string} [updatedAt]
 * @property {string | null} [finishedAt]
 * @property {string} [observedVersion]
 * @property {string} [overallNote]
 * @property {{ runId: string, specSha256?: string | null, kept: number, toAnswer: number }} [carriedFrom]
 * @property {Record<string, number>} summary
 * @property {Record<string, { title?: string, state?: State, note?: string, expect: Record<string, Answer> }>} steps
 * @property {Record<string, string>} [editedAt] when each field was last edited, by its path
 */

/**
 * @typedef {object} Reading
 * @property {string | null} witness
 * @property {string} command
 * @property {string | null} before
 * @property {string | null} after
 * @property {string | null} claim
 * @property {string[]} held
 * @property {string[]} missed
 * @property {string | null} error
 */

/** @typedef {"verified" | "refuted" | "doubtful" | "broken"} Outcome */
/**
 * @typedef {"unchanged" | "heldBefore" | "otherWrites" | "otherRun" | "elsewhere" | "unknownSource"
 *   | "noBefore" | "uncompared" | "freshData" | "unjudged"} Doubt
 */

/**
 * @typedef {object} Inspection
 * @property {Outcome} outcome
 * @property {Doubt[]} doubts
 * @property {Reading[]} readings
 * @property {string | null} by
 * @property {string | null} standing an earlier failure, which this check does not replace
 */

/** @typedef {{ serial: number, unrecorded: string | null, found: Inspection }} Check */

/**
 * What `uat page serve` says of a run. What is null is still being looked at.
 * @typedef {{ run: Run, witnesses: Reading[] | null, checks: Record<string, Check | null>, appDied: boolean,
 *   serviceFailed: boolean, failedEarlier: string[] }} View
 */

/** @typedef {"unreachable" | "oldLink" | "otherRevision" | "tooLarge" | "refused"} Trouble */

/** @type {Sheet} */
export const sheet = JSON.parse(byId("data").textContent ?? "");
