// Keeps the address and the page in step: `#US-001` is an open case, and `#requirements` that view.
import { viewer } from "./attachment.js";
import { byId } from "./dom.js";
import { closeCase, currentFilter, revealCase, setFilter } from "./list.js";
import { caseNamed } from "./search.js";

const REQUIREMENTS = "requirements";

/** The id of the case that was opened last, while it is open. */
let openCase = "";

/** @returns {void} */
export function setUpAddress() {
  // The browser would scroll before the view that it remembers is shown.
  history.scrollRestoration = "manual";
  byId("show-cases").addEventListener("click", () => {
    pushAddress(openCase);
    showView(false);
  });
  byId("show-requirements").addEventListener("click", () => goTo(REQUIREMENTS));
  addEventListener("click", onClick);
  addEventListener("hashchange", onAddressChanged);
  show(nameIn(location.hash));
}

/**
 * Shows a case or the requirements, as a step that Back undoes.
 * @param {string} name
 * @returns {void}
 */
export function goTo(name) {
  pushAddress(name);
  show(name);
}

/**
 * Takes the case out of the address, once it is no longer open.
 * @returns {void}
 */
export function forgetCase() {
  openCase = "";
  if (location.hash) history.replaceState(null, "", addressOf(""));
}

/**
 * @param {MouseEvent} event
 * @returns {void}
 */
function onClick(event) {
  if (!(event.target instanceof Element)) return;
  const link = event.target.closest('a[href^="#"]');
  const row = event.target.closest(".case > summary")?.parentElement;
  if (link instanceof HTMLAnchorElement && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    goTo(nameIn(link.hash));
  } else if (row instanceof HTMLDetailsElement && !row.open) {
    // The click comes before the row opens.
    openCase = row.dataset.id ?? "";
    pushAddress(openCase);
  } else if (row?.dataset.id === openCase) {
    forgetCase();
  }
}

/**
 * After Back, Forward or an edit of the address.
 * @returns {void}
 */
function onAddressChanged() {
  const left = history.state;
  viewer.close();
  closeCase(openCase);
  openCase = "";
  if (left) setFilter(left.filter);
  show(nameIn(location.hash));
  if (left && !openCase) scrollTo(0, left.scrollY);
}

/**
 * @param {string} name
 * @returns {void}
 */
function show(name) {
  const wantsRequirements = name === REQUIREMENTS && !byId("views").hidden;
  showView(wantsRequirements);
  if (name && name !== REQUIREMENTS) {
    openCase = caseNamed(name)?.id ?? "";
    revealCase(openCase || name);
  }
}

/**
 * @param {boolean} requirements
 * @returns {void}
 */
function showView(requirements) {
  byId("cases").hidden = requirements;
  byId("requirements").hidden = !requirements;
  byId("show-cases").ariaPressed = String(!requirements);
  byId("show-requirements").ariaPressed = String(requirements);
}

/**
 * @param {string} name
 * @returns {void}
 */
function pushAddress(name) {
  if (name === nameIn(location.hash)) return;
  history.replaceState({ filter: currentFilter(), scrollY }, "");
  history.pushState(null, "", addressOf(name));
}

/**
 * @param {string} name
 * @returns {string}
 */
function addressOf(name) {
  return location.href.split("#")[0] + (name && `#${encodeURIComponent(name)}`);
}

/**
 * @param {string} hash
 * @returns {string}
 */
function nameIn(hash) {
  try {
    return decodeURIComponent(hash.slice(1));
  } catch {
    return hash.slice(1);
  }
}
