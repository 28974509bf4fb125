// A card for each list of items that a verifier declared, with those that the run met.
/** @import { DeclaredItem } from "./data.js" */
import { data } from "./data.js";
import { byId, element } from "./dom.js";

/** @returns {void} */
export function showDeclared() {
  for (const { headline, items } of data.coverage) {
    const title = element("summary", "", element("b", "", "Coverage"), " ", headline);
    const card = element("details", "card declared", title);
    for (const met of [false, true]) {
      for (const item of items) if (item.met === met) card.append(declaredRow(item));
    }
    byId("remarks").append(card);
  }
}

/**
 * @param {DeclaredItem} item
 * @returns {HTMLElement}
 */
function declaredRow({ name, met, outcomes = [] }) {
  const tags = outcomes.map((it) => element("span", `tag ${it.met ? "pass" : "neutral"}`, `${it.met ? "✓ " : ""}${it.name}`));
  const status = element("span", `tag ${met ? "pass" : "skip"}`, met ? "MET" : "NOT MET");
  return element("div", "", element("code", "", name), ...tags, status);
}
