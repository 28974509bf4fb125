// A check's attachments: a link to each, and a screenshot that opens at its full size.
import { data } from "./data.js";
import { byId, element, fileLink } from "./dom.js";

export const viewer = /** @type {HTMLDialogElement} */ (byId("viewer"));
byId("viewer-close").addEventListener("click", () => viewer.close());

/**
 * @param {string} path
 * @returns {HTMLElement}
 */
export function attachment(path) {
  const caption = element("span", "label", fileLink(path));
  if (!Object.hasOwn(data.screenshots, path)) return caption;
  const enlarge = element("button", "shot", screenshot(path));
  enlarge.title = "Enlarge";
  enlarge.addEventListener("click", () => {
    byId("viewer-image").replaceChildren(screenshot(path));
    viewer.showModal();
    byId("viewer-image").scrollTo(0, 0);
  });
  return element("figure", "", caption, enlarge);
}

/**
 * @param {string} path
 * @returns {HTMLImageElement}
 */
function screenshot(path) {
  const image = element("img", "");
  image.src = data.screenshots[path];
  image.alt = `Screenshot ${path}`;
  return image;
}
