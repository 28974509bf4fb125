// Which stories cover each requirement, and how far they verified it.
/** @import { AbsentStory, Case, Requirement } from "./data.js" */
import { data, lacksAPart } from "./data.js";

/** @typedef {Requirement & { unknown: boolean, cases: Case[], absent: AbsentStory[] }} Coverage */
/** @typedef {{ tone: string, word: string }} Status */

/** In the order that they are counted. */
export const STATUSES = {
  verified: { tone: "pass", word: "verified" },
  failed: { tone: "fail", word: "failed" },
  partly: { tone: "skip", word: "partly verified" },
  unconfirmed: { tone: "skip", word: "passed in this run" },
  unverified: { tone: "skip", word: "not verified" },
  untried: { tone: "skip", word: "not tried" },
  excluded: { tone: "neutral", word: "excluded" },
  unknown: { tone: "fail", word: "unknown" },
};

/** A case with one of these reasons says nothing of its requirements, whatever its verdict. */
const REASONS_OF_UNTRIED = ["APP_STARTUP_FAILED", "EXCLUDED", "BLOCKED", "INTERRUPTED", "FAIL_FAST", "CONDITION"];

/** The recipe of uat.toml's setup and teardown, and of trouble in the harness. */
const OWN_RECIPE = "uat";
/** Those with a failure outside their steps and stories. Sign-off fails their stories. */
const troubledRecipes = new Set(
  data.cases.filter(({ kind, verdict }) => verdict === "fail" && kind !== "step" && kind !== "story").map(({ recipe }) => recipe),
);

/**
 * The document's requirements, then those that only stories name.
 * @returns {Coverage[]}
 */
export function coverage() {
  const { requirements, absent_stories = [] } = data.run;
  /** @type {Map<string, Coverage>} */
  const all = new Map();
  /**
   * Ids are compared as sign-off compares them.
   * @param {string} id
   * @returns {Coverage}
   */
  const entry = (id) => {
    const key = id.trim().toUpperCase();
    const unknown = requirements.length > 0;
    const found = all.get(key) ?? { id, text: "", excluded: null, unknown, cases: [], absent: [] };
    all.set(key, found);
    return found;
  };
  for (const known of requirements) Object.assign(entry(known.id), known, { unknown: false });
  for (const result of data.cases) {
    for (const covered of new Set(result.requirements?.map(entry))) covered.cases.push(result);
  }
  // Sign-off gives an excluded story a verdict, so it may be a case as well.
  const present = new Set(data.cases.filter(({ reason }) => reason === "EXCLUDED").map(({ id }) => id));
  for (const story of absent_stories.filter(({ id }) => !present.has(id))) {
    for (const covered of new Set(story.requirements.map(entry))) covered.absent.push(story);
  }
  return [...all.values()];
}

/**
 * A requirement is verified only when each of its stories was played whole, and passed.
 * @param {Coverage} requirement
 * @returns {Status}
 */
export function statusOf({ unknown, excluded, cases, absent }) {
  const tried = cases.filter(wasTried);
  const passed = tried.filter(({ verdict }) => verdict === "pass");
  if (unknown) return STATUSES.unknown;
  if (tried.length === 0) return excluded ? STATUSES.excluded : STATUSES.untried;
  if (tried.some(({ verdict, reason }) => verdict === "fail" || reason === "KNOWN_BUG")) return STATUSES.failed;
  if (passed.length === 0) return STATUSES.unverified;
  if (passed.length < cases.length + absent.length || passed.some(reservation)) return STATUSES.partly;
  return data.run.all_stories_known ? STATUSES.verified : STATUSES.unconfirmed;
}

/**
 * @param {Case} result
 * @returns {boolean}
 */
export function wasTried({ reason }) {
  return !REASONS_OF_UNTRIED.includes(reason ?? "");
}

/**
 * Why a story's pass verifies less than all of it.
 * @param {Case} result
 * @returns {string | null}
 */
export function reservation(result) {
  if (lacksAPart(result)) return "part left out";
  const isTroubled = troubledRecipes.has(result.recipe) || troubledRecipes.has(OWN_RECIPE);
  return result.verdict === "pass" && isTroubled ? "passed, but the run around it failed" : null;
}
