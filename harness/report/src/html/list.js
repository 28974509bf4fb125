// The list of cases: failures first, filtered, and built a page at a time.
/** @import { Case, Verdict } from "./data.js" */
import { caseRow, isFaulty } from "./case.js";
import { VERDICTS, data, tally } from "./data.js";
import { byId, element, numeral } from "./dom.js";
import { haystack, wordPatterns } from "./search.js";

/** @typedef {{ text: string, verdict: Verdict | "" }} Filter */

const PAGE_ROWS = 200;
/** How many failures at the top of the list start open. */
const OPEN_ROWS = 5;

const list = byId("list");
const filter = /** @type {HTMLInputElement} */ (byId("filter"));
const ordered = [...data.cases].sort((a, b) => VERDICTS[a.verdict].rank - VERDICTS[b.verdict].rank);

/** What the filter searches in each case of `ordered`; made at the first search. @type {string[]} */
let haystacks = [];
/** @type {Verdict | ""} */
let onlyVerdict = "";
let matching = ordered;

/**
 * @param {() => void} onFilter Called when the reader has changed the filter.
 * @returns {void}
 */
export function setUpList(onFilter) {
  const refilter = () => {
    applyFilter();
    // The toolbar stays in view, so the page may be scrolled far past the first match.
    if (list.getBoundingClientRect().top < byId("toolbar").getBoundingClientRect().bottom) {
      byId("cases").scrollIntoView();
    }
    onFilter();
  };
  const all = { verdict: /** @type {const} */ (""), word: "all", count: ordered.length };
  for (const { verdict, word, count } of [all, ...tally]) {
    const label = word[0].toUpperCase() + word.slice(1);
    const button = element("button", verdict || "neutral", label, element("b", "", numeral(count)));
    button.value = verdict;
    button.addEventListener("click", () => {
      onlyVerdict = verdict;
      refilter();
    });
    byId("verdicts").append(button);
  }
  filter.addEventListener("input", refilter);
  byId("more").addEventListener("click", () => {
    const first = list.childElementCount;
    addPage();
    list.children[first]?.querySelector("summary")?.focus();
  });
  applyFilter();
}

/** @returns {Filter} */
export function currentFilter() {
  return { text: filter.value, verdict: onlyVerdict };
}

/**
 * @param {Filter} wanted
 * @returns {void}
 */
export function setFilter({ text, verdict }) {
  if (text === filter.value && verdict === onlyVerdict) return;
  [filter.value, onlyVerdict] = [text, verdict];
  applyFilter();
}

/** @returns {void} */
function applyFilter() {
  const words = wordPatterns(filter.value);
  if (words.length > 0 && haystacks.length === 0) haystacks = ordered.map(haystack);
  matching = ordered.filter(
    ({ verdict }, index) =>
      (!onlyVerdict || verdict === onlyVerdict) && words.every((word) => word.test(haystacks[index])),
  );
  // A case that is asked for by its id comes first.
  const exact = matching.findIndex(({ id }) => id === filter.value);
  if (exact > 0) matching.unshift(...matching.splice(exact, 1));

  for (const button of byId("verdicts").querySelectorAll("button")) {
    button.ariaPressed = String(button.value === onlyVerdict);
  }
  list.replaceChildren();
  addPage();
}

/** @returns {void} */
function addPage() {
  const first = list.childElementCount;
  const rows = matching.slice(first, first + PAGE_ROWS).map((result, index) => {
    const telling = first + index < OPEN_ROWS && Boolean(result.checks?.some(isFaulty));
    return caseRow(result, telling || matching.length === 1);
  });
  list.append(...rows);
  const shown = list.childElementCount;
  byId("more").hidden = shown === matching.length;
  byId("shown").textContent =
    shown === 0 ? "No case matches." : `${numeral(shown)} of ${numeral(matching.length)} shown`;
}

/**
 * Opens a case and brings it into view, changing the filter if that hides it.
 * @param {string} id
 * @returns {void}
 */
export function revealCase(id) {
  if (!rowOf(id)) setFilter({ text: id, verdict: "" });
  const row = rowOf(id);
  if (!row) return byId("cases").scrollIntoView();
  row.open = true;
  row.querySelector("summary")?.focus({ preventScroll: true });
  row.scrollIntoView();
}

/**
 * @param {string} id
 * @returns {void}
 */
export function closeCase(id) {
  rowOf(id)?.removeAttribute("open");
}

/**
 * @param {string} id
 * @returns {HTMLDetailsElement | undefined}
 */
function rowOf(id) {
  return [...list.querySelectorAll("details")].find((row) => row.dataset.id === id);
}

/**
 * `/` goes to the filter, and `j` and `k` from case to case.
 * @param {KeyboardEvent} event
 * @returns {void}
 */
export function onListKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const current = document.activeElement?.closest(".case");
  /** @type {Element | null | undefined} */
  let next;
  if (event.target === filter) {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    next = list.firstElementChild;
  } else if (event.key === "/") {
    filter.focus();
    filter.select();
  } else if (event.key === "j") {
    if (current && current === list.lastElementChild) addPage();
    next = current ? current.nextElementSibling : list.firstElementChild;
  } else if (event.key === "k") {
    next = current?.previousElementSibling;
  } else {
    return;
  }
  event.preventDefault();
  next?.querySelector("summary")?.focus();
}
