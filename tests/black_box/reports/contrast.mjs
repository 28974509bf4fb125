// Measures the contrast of a page's text, as WCAG 2 defines it.

/** The contrast of each text that is shown, with the text. */
export const contrasts = (page) => page.locator("body").evaluate(measure);

/** Runs in the page. */
function measure(body) {
  const window = body.ownerDocument.defaultView;
  const pen = body.ownerDocument.createElement("canvas").getContext("2d", { willReadFrequently: true });
  // A canvas reads any CSS colour, and lays translucent ones over each other.
  const luminance = (colours) => {
    for (const colour of ["white", ...colours]) {
      pen.fillStyle = colour;
      pen.fillRect(0, 0, 1, 1);
    }
    const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => linear(byte / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const backgrounds = (element) =>
    element ? [...backgrounds(element.parentElement), window.getComputedStyle(element).backgroundColor] : [];
  const contrast = (element, pseudo, text) => {
    const behind = backgrounds(element);
    const pair = [luminance(behind), luminance([...behind, window.getComputedStyle(element, pseudo).color])];
    return { text, ratio: (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05) };
  };

  const found = [];
  for (const element of [...body.querySelectorAll("*")].filter((it) => it.checkVisibility())) {
    const texts = [...element.childNodes].filter((node) => node.nodeType === node.TEXT_NODE);
    const own = texts.map((node) => node.data.trim()).join("");
    const { content } = window.getComputedStyle(element, "::before");
    if (own) found.push(contrast(element, null, own));
    if (element.placeholder) found.push(contrast(element, "::placeholder", element.placeholder));
    if (/^".+"$/.test(content)) found.push(contrast(element, "::before", content));
  }
  return found;
}
