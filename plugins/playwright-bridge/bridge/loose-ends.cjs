// Follows what a check's code starts, so that a failure counts even if nobody awaited it.
const { setImmediate: nextTurn } = require("node:timers/promises");

const NO_MATCHER =
  "`expect(…)` has no matcher, so it checks nothing; add one, such as `.toBe(true)`";

/** @type {Set<{ settled: Promise<unknown>, matters: () => boolean }>} */
const pending = new Set();
/** Failures that no code has handled, by the promise or the error itself. @type {Map<unknown, unknown>} */
const unhandled = new Map();
/**
 * Each place in the code that began an assertion, with an error unless it ever finished one.
 * @type {Map<string | undefined, Error | undefined>}
 */
const begun = new Map();

process.on("unhandledRejection", (error, promise) => unhandled.set(promise, error));
process.on("rejectionHandled", (promise) => unhandled.delete(promise));
process.on("uncaughtException", (error) => unhandled.set(error, error));

/** A promise that knows whether anything has awaited it. @extends {Promise<any>} */
class Watched extends Promise {
  awaited = false;

  /** @type {Promise<any>["then"]} */
  then(onValue, onError) {
    this.awaited ||= Boolean(onError);
    return super.then(onValue, onError);
  }
}

/**
 * Remembers a call until it ends. The caller gets a promise of its own, which Node reports if it
 * is rejected and not handled.
 * @param {unknown} result
 * @param {boolean} mayLoseRace whether the code may have stopped caring, once it has awaited it
 */
function follow(result, mayLoseRace = false) {
  if (!(result instanceof Promise)) return result;
  const given = new Watched((resolve, reject) => void result.then(resolve, reject));
  /** @type {() => void} */
  const forget = () => void pending.delete(call);
  const call = {
    settled: result.then(forget, forget),
    matters: () => !(mayLoseRace && given.awaited),
  };
  pending.add(call);
  return given;
}

/**
 * Follows every call of a public method of the object's class.
 * @param {object} sample
 */
function followCalls(sample) {
  const prototype = Object.getPrototypeOf(sample);
  for (const [name, { value: method }] of Object.entries(
    Object.getOwnPropertyDescriptors(prototype),
  )) {
    if (typeof method !== "function" || name === "constructor" || name.startsWith("_")) continue;
    const mayLoseRace = name.startsWith("waitFor") && name !== "waitForTimeout";
    prototype[name] = function (/** @type {unknown[]} */ ...args) {
      return follow(method.apply(this, args), mayLoseRace);
    };
  }
}

/**
 * Remembers that the caller's code has begun an assertion. It counts by place, since a retry may
 * abandon one halfway.
 * @param {string} complaint for when it is never finished
 * @returns {() => void} says that it was finished
 */
function begin(complaint) {
  const error = new Error(complaint);
  const place = error.stack
    ?.split("\n")
    .slice(1)
    .find((frame) => !frame.includes(__filename));
  if (!begun.has(place)) begun.set(place, error);
  return () => void begun.set(place, undefined);
}

/** The matchers that ask only whether there is a value. */
const ON_PRESENCE = new Set(["toBeTruthy", "toBeFalsy", "toBeDefined", "toBeUndefined", "toBeNull"]);

/** @param {any} subject of an `expect` */
function alwaysThere(subject) {
  if (subject instanceof Promise) return "a promise; `await` it first";
  const isLocator = typeof subject?.waitFor === "function" && typeof subject.locator === "function";
  return isLocator ? "a locator, which exists without its element; write `toBeVisible()`" : undefined;
}

/**
 * @param {any} matchers what `expect(value)` returns
 * @param {boolean} soft
 * @param {string} [subject] what the subject is, if that is an object whatever the page holds
 * @param {() => void} matched
 * @returns {any}
 */
function followMatchers(matchers, soft, subject, matched = begin(NO_MATCHER)) {
  /** @param {unknown} error */
  const failed = (error) => {
    if (!soft) throw error;
    unhandled.set(error, error);
  };
  return new Proxy(matchers, {
    get(target, name) {
      const member = target[name];
      // `resolves` and `rejects` go on to the promise's value.
      const still = name === "not" ? subject : undefined;
      if (typeof member !== "function") return member && followMatchers(member, soft, still, matched);
      // `console.log`, say, looks at what every object has.
      if (typeof name === "symbol" || name in Object.prototype) return member;
      matched();
      if (subject && ON_PRESENCE.has(name))
        throw new Error(`\`${name}\` checks nothing on ${subject}`);
      const called = begin(
        `\`${name}\` is never called, so it checks nothing; write \`${name}(…)\``,
      );
      return (/** @type {unknown[]} */ ...args) => {
        called();
        try {
          const result = member.apply(target, args);
          return result instanceof Promise ? follow(result.catch(failed)) : result;
        } catch (error) {
          return failed(error);
        }
      };
    },
  });
}

/**
 * Playwright's `expect`, followed, and with the `soft` that otherwise needs its test runner.
 * @param {any} expect
 * @param {(wanted?: number) => number} timeout how long an assertion may wait from now
 * @param {{ soft?: boolean, timeout?: number }} options
 * @returns {any}
 */
function followExpect(expect, timeout, options = {}) {
  const timed = () =>
    expect.configure({ ...options, soft: false, timeout: timeout(options.timeout) });
  const soft = Boolean(options.soft);
  return new Proxy(() => {}, {
    apply: (_target, _this, args) => followMatchers(timed()(...args), soft, alwaysThere(args[0])),
    get(_target, name) {
      switch (name) {
        case "soft":
          return followExpect(expect, timeout, { ...options, soft: true });
        case "poll":
          return (/** @type {unknown[]} */ ...args) => followMatchers(timed().poll(...args), soft);
        case "configure":
          return (/** @type {object} */ more) =>
            followExpect(expect, timeout, { ...options, ...more });
        case "extend":
          return (/** @type {object} */ more) =>
            followExpect(expect.extend(more), timeout, options);
        default:
          return expect[name];
      }
    },
  });
}

/** Waits until the calls that were started, and those that they lead to, have ended. */
async function settle() {
  for (;;) {
    await nextTurn();
    const open = [...pending].filter((call) => call.matters());
    if (!open.length) return;
    await Promise.all(open.map((call) => call.settled));
  }
}

/** The failures that nothing has handled since the last call. */
function takeUnhandled() {
  const errors = [...unhandled.values()];
  unhandled.clear();
  return errors;
}

/** The assertions that were begun since the last call, and never made. */
function takeUnfinished() {
  const errors = [...begun.values()].filter(Boolean);
  begun.clear();
  return errors;
}

module.exports = { followCalls, followExpect, settle, takeUnfinished, takeUnhandled };
