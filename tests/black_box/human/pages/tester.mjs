// What the scripts beside this one share: a browser, and a tester's gestures.
import { chromium, expect as hasty } from "@playwright/test";

const PATIENCE_MS = 180_000;
export const expect = hasty.configure({ timeout: PATIENCE_MS });

/** Calls `play` with a way to get new browser profiles, and fails if any page had a script error. */
export async function inChromium(play) {
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", timeout: 0 });
  const errors = [];
  try {
    await play(async (options) => {
      const context = await browser.newContext(options);
      context.setDefaultTimeout(PATIENCE_MS);
      context.on("weberror", (it) => errors.push(it.error().stack));
      return context;
    });
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
}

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

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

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
