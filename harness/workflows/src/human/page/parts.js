// Small pieces of the page, and how they keep up with the run.
import { element } from "../../../../report/src/html/dom.js";
import { fieldOf } from "./run.js";
import { edit, isLocked, session } from "./session.js";

/** @import { Run } from "./data.js" */

/** @type {((run: Run) => void)[]} */
export const followers = [];

/** @type {(update: (run: Run) => void) => void} calls `update` after each change, until the page is built anew */
export function follow(update) {
  followers.push(update);
}

/**
 * An element with the recipe's markup in it. This is the one place where HTML enters the page,
 * and uat has written that HTML from its allowlist.
 * @type {(tag: "p" | "li", html: string) => HTMLElement}
 */
export function marked(tag, html) {
  const made = element(tag, "");
  made.innerHTML = html;
  return made;
}

/** @type {(htmls: string[]) => HTMLElement[]} */
export const paragraphs = (htmls) => htmls.map((html) => marked("p", html));

/** @type {(className: string, label: string, onClick: () => void) => HTMLButtonElement} */
export function button(className, label, onClick) {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

/** @type {(text: string) => HTMLElement} text for a screen reader alone */
export const spoken = (text) => element("span", "spoken", text);

/** @type {(node: HTMLElement, text: string) => void} a live region would repeat a text that is set again */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @type {(target: Element | null | undefined) => void} */
export function goTo(target) {
  if (!(target instanceof HTMLElement)) return;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "center" });
}

/**
 * A labelled field that saves each keystroke.
 * @param {"input" | "textarea"} tag
 * @param {string} path
 * @param {string} title
 */
export function textField(tag, path, title) {
  const [input, caption] = [element(tag, ""), element("span", "caption", title)];
  // A field would cut a long note short on paper.
  const onPaper = element("div", "on-paper");
  const box = element("div", "field", element("label", "", caption, input), onPaper);
  input.addEventListener("input", () => edit([[path, input.value]]));
  follow((run) => {
    const text = fieldOf(run, path);
    if (input.value !== text) input.value = text;
    input.readOnly = isLocked();
    setText(onPaper, text);
    box.classList.toggle("empty", !text);
  });
  return { box, input, caption };
}

/**
 * A note that stays behind a button until it is asked for, is `wanted`, or has text.
 * @param {string} path
 * @param {{ title: string, invitation: string, wanted?: (run: Run) => boolean }} options
 */
export function noteField(path, { title, invitation, wanted = () => false }) {
  const field = textField("textarea", path, title);
  let opened = false;
  /** @param {Run} run */
  const update = (run) => {
    const shown = Boolean(fieldOf(run, path)) || (!isLocked() && (opened || wanted(run)));
    field.box.hidden = !shown;
    opener.hidden = shown || isLocked();
  };
  const opener = button("link", invitation, () => {
    opened = true;
    if (session.run) update(session.run);
    field.input.focus();
  });
  // Emptying the note must not take the field from under the cursor.
  field.input.addEventListener("focus", () => (opened = true));
  follow(update);
  return { ...field, opener };
}
