// Keeps runs in the browser. It may refuse at any time, and then nothing here throws.
import { sheet } from "./data.js";
import { mergeRun, settle } from "./run.js";

/** @import { Run } from "./data.js" */

const RUN_PREFIX = `uat/${sheet.id}/run/`;
/** Names the run that is open, in every tab that shows this revision. */
const OPEN_KEY = `uat/${sheet.id}/open/${sheet.fingerprint}`;

/** @type {<T>(use: (storage: Storage) => T) => T | undefined} */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** @type {(id: string) => Run | undefined} */
export function storedRun(id) {
  const run = withStorage((storage) => JSON.parse(storage.getItem(RUN_PREFIX + id) ?? ""));
  return run?.runId === id && run.steps ? run : undefined;
}

/** @type {() => Run[]} of any revision */
export function storedRuns() {
  const keys = withStorage(Object.keys)?.filter((key) => key.startsWith(RUN_PREFIX)) ?? [];
  return keys.flatMap((key) => storedRun(key.slice(RUN_PREFIX.length)) ?? []);
}

/** @type {() => Run | undefined} */
export const storedOpenRun = () => storedRun(withStorage((storage) => storage.getItem(OPEN_KEY)) ?? "");

/** @type {(run: Run | null) => void} */
export function storeAsOpen(run) {
  withStorage((storage) => (run ? storage.setItem(OPEN_KEY, run.runId) : storage.removeItem(OPEN_KEY)));
}

/** @type {(run: Run) => boolean} merges the run and its stored copy both ways; true if it is stored */
export function storeRun(run) {
  const copy = storedRun(run.runId);
  if (copy) mergeRun(run, settle(copy), false);
  // Writing what is there already would set the tabs answering each other for ever.
  if (copy && !mergeRun(copy, run, false)) return true;
  const written = withStorage((storage) => {
    storage.setItem(RUN_PREFIX + run.runId, JSON.stringify(run));
    return true;
  });
  return written ?? false;
}

/** @type {(onRun: () => void, onOpen: () => void) => void} tells of what other tabs store */
export function watchStorage(onRun, onOpen) {
  addEventListener("storage", ({ key }) => (key === OPEN_KEY ? onOpen() : onRun()));
}
