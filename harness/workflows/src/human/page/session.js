// The run that is open, and its saving: to the browser at once, and to uat if the page is served.
import { sheet } from "./data.js";
import { allLines, linePath, linesLeft, mergeRun, setField, settle, touch } from "./run.js";
import { storeAsOpen, storeRun, storedOpenRun, watchStorage } from "./storage.js";

/** @import { Run, Step, Trouble, View } from "./data.js" */

const BUSY_POLL_MS = 250;
const IDLE_POLL_MS = 2000;
const PATIENCE_MS = 20_000;
/** A browser lets a request of at most 64 KiB outlive its page. */
const KEEPALIVE_CHARS = 8000;
/** @type {Record<number, Trouble>} by the status of uat's reply */
const TROUBLES = { 403: "oldLink", 409: "otherRevision", 413: "tooLarge" };

export const session = {
  /** @type {Run | null} */
  run: null,
  /** Whether the browser holds the run as it is now. */
  stored: false,
  /** Whether the results folder does. */
  delivered: false,
  /** @type {Trouble | null} why uat did not take it */
  trouble: null,
  appDied: false,
  /** A service of the app has seen something go wrong, which fails the run. */
  serviceFailed: false,
  /** @type {string[]} the steps whose answers were taken back after a check that failed */
  failedEarlier: [],
  /** @type {View["witnesses"]} */
  witnesses: null,
  /** @type {View["checks"]} */
  checks: {},
  /** The tester has asked to change a finished run. */
  amending: false,
};

/** Counts changes, so that a reply to an older state is known for one. */
let changes = 0;
let sending = false;
let pollTimer = 0;
let announce = () => {};

/** @type {() => boolean} */
export const isLocked = () => Boolean(session.run?.finishedAt) && !session.amending;

/**
 * Whether the steps must stay out of sight. What the tester did before the data had been read
 * would go unnoticed, and fail its check. A run that is under way can go on without uat.
 * @returns {boolean}
 */
export function isHeldBack() {
  const { run, witnesses, trouble } = session;
  if (!sheet.served || witnesses !== null) return false;
  return !run || trouble === null || linesLeft(run).length === allLines.length;
}

/** @type {(listener: () => void) => void} opens the run that was open, and tells of each change */
export function beginSession(listener) {
  announce = listener;
  watchStorage(changed, () => {
    const open = storedOpenRun();
    // A run that could not be stored exists only here.
    if (open && open.runId !== session.run?.runId && (!session.run || session.stored)) adopt(open);
  });
  addEventListener("pagehide", () => {
    if (sheet.served && session.run && !session.delivered) post("save", session.run).catch(() => {});
  });
  addEventListener("beforeunload", (event) => {
    if (session.run && !session.stored && !session.delivered) event.preventDefault();
  });
  adopt(storedOpenRun() ?? null);
}

/** @type {(run: Run | null) => void} null goes back to the start */
export function openRun(run) {
  adopt(run);
  storeAsOpen(run);
}

/** @type {(run: Run | null) => void} */
function adopt(run) {
  Object.assign(session, { run: run && settle(run), witnesses: null, checks: {}, failedEarlier: [], amending: false });
  changed();
}

/** @type {(fields: [path: string, value: string][], ticked?: Step) => void} */
export function edit(fields, ticked) {
  if (!session.run) return;
  const time = touch(session.run);
  for (const [path, value] of fields) setField(session.run, path, value, time);
  if (ticked) delete session.checks[ticked.id];
  settle(session.run);
  changed();
}

export function finishRun() {
  if (!session.run) return;
  // A run that is changed afterwards keeps its place among the finished ones.
  session.run.finishedAt ??= touch(session.run);
  session.amending = false;
  changed();
}

/** @type {(step: Step) => void} takes a step's answers back, so that uat reads its "before" anew */
export function redoStep(step) {
  session.amending = true;
  session.checks[step.id] = null;
  edit(step.lines.map((line) => [linePath(step, line, "state"), ""]));
}

export function amendRun() {
  session.amending = true;
  announce();
}

/** @type {(action: "check" | "confirm", step: Step, right?: boolean) => Promise<void>} */
export async function askAboutCheck(action, step, right) {
  const about = { runId: session.run?.runId, step: step.id, serial: session.checks[step.id]?.serial, right };
  // If it is refused, the next look shows how the check stands.
  await post(action, about).catch(() => {});
  changed();
}

function changed() {
  changes += 1;
  session.stored = session.run !== null && storeRun(session.run);
  session.delivered = false;
  announce();
  deliver();
}

/** @type {(action: string, content: object) => Promise<Response>} */
function post(action, content) {
  const body = JSON.stringify(content);
  const keepalive = body.length < KEEPALIVE_CHARS;
  return fetch(action, { method: "POST", body, keepalive, signal: AbortSignal.timeout(PATIENCE_MS) });
}

/** @type {(run: Run) => Promise<View | Trouble>} */
async function save(run) {
  try {
    const reply = await post("save", run);
    return reply.ok ? await reply.json() : (TROUBLES[reply.status] ?? "refused");
  } catch {
    return "unreachable";
  }
}

/** Sends the run, one request at a time, and goes on doing so to hear of checks and other browsers. */
async function deliver() {
  const { run } = session;
  if (!sheet.served || !run || sending) return;
  clearTimeout(pollTimer);
  const sent = changes;
  sending = true;
  const view = await save(run);
  session.trouble = typeof view === "string" ? view : null;
  if (typeof view !== "string" && session.run === run) {
    if (mergeRun(run, view.run, true)) session.stored = storeRun(run);
    const { witnesses, appDied, serviceFailed, failedEarlier } = view;
    Object.assign(session, { witnesses, appDied, serviceFailed, failedEarlier });
    if (sent === changes) Object.assign(session, { checks: view.checks, delivered: true });
  }
  sending = false;
  announce();
  const waiting = !session.witnesses || Object.values(session.checks).includes(null);
  const pause = waiting && session.trouble === null ? BUSY_POLL_MS : IDLE_POLL_MS;
  pollTimer = setTimeout(deliver, sent === changes ? pause : 0);
}
