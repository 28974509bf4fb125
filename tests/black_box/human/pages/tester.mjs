// What the scripts beside this one share: a browser, and a tester's gestures.
import { expect } from "../../reports/launch.mjs";

export { expect, inBrowser } from "../../reports/launch.mjs";

export async function open(context, address) {
  const page = await context.newPage();
  await page.goto(address);
  return page;
}

export async function start(page, name) {
  await page.getByLabel("Your name").fill(name);
  await page.keyboard.press("Enter");
}

/** The radio button for an answer to the line that holds `text`. */
export const answer = (page, text, name) =>
  page.getByRole("radiogroup", { name: text }).getByRole("radio", { name, exact: true });

export async function press(page, name) {
  // In Firefox only the tab in front has the focus.
  await page.bringToFront();
  await page.getByRole("button", { name, exact: true }).click();
}

export const expectSaving = (page, text) => expect(page.locator(".saving")).toHaveText(text);

export const PHONE = { viewport: { width: 360, height: 740 } };

/** Fails if one of the elements reaches past the window's edge, or is cut short. */
export async function expectToFit(elements) {
  const misfits = await elements.evaluateAll((all) =>
    all
      .filter((it) => it.getBoundingClientRect().right > it.ownerDocument.documentElement.clientWidth || it.scrollWidth > it.clientWidth)
      .map((it) => it.outerHTML),
  );
  expect(await elements.count()).toBeGreaterThan(0);
  expect(misfits).toEqual([]);
}
