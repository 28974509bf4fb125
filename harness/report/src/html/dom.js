// Builds elements. Text enters the page only through `element`, and only as text.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) {
    if (child) made.append(typeof child === "string" ? clean(child) : child);
  }
  return made;
}

/**
 * Drops colour sequences, and gives every other control code a visible sign.
 * @param {string} text
 * @returns {string}
 */
export function clean(text) {
  /** @param {string} code */
  const sign = (code) => (code < " " ? String.fromCharCode(0x2400 + code.charCodeAt(0)) : "\ufffd");
  return text
    .replaceAll("\r\n", "\n")
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, sign)
    .replace(/␛\[[0-?]*[@-~]/g, "");
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * A link to a file in the run's folder.
 * @param {string} path
 * @returns {HTMLAnchorElement}
 */
export function fileLink(path) {
  const link = element("a", "", path);
  link.href = `./${path.split("/").map(encodeURIComponent).join("/")}`;
  return link;
}

/**
 * A link that opens a case.
 * @param {string} id
 * @param {string} className
 * @param {string} label
 * @returns {HTMLAnchorElement}
 */
export function caseLink(id, className, label) {
  const link = element("a", className, label);
  link.href = `#${encodeURIComponent(id)}`;
  return link;
}

/**
 * Text as a program wrote it, under a label. With `atEnd` a long one starts scrolled to its end.
 * @param {string} label
 * @param {string} text
 * @param {{ className?: string, atEnd?: boolean }} [options]
 * @returns {HTMLElement}
 */
export function labelled(label, text, { className = "", atEnd = false } = {}) {
  const block = element("pre", "", text.trimEnd());
  if (atEnd) requestAnimationFrame(() => (block.scrollTop = block.scrollHeight));
  return element("div", className, element("span", "label", label), block);
}

/**
 * @param {number} ms
 * @returns {string}
 */
export function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60_000) return `${Math.floor(ms / 10) / 100} s`;
  return `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`;
}

/**
 * @param {number} count
 * @returns {string}
 */
export function numeral(count) {
  return count.toLocaleString("en");
}
