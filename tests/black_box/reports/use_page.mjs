// Looks into the failures of the run that html.rs makes, and asserts on the way.
import { pathToFileURL } from "node:url";
import { contrasts } from "./contrast.mjs";
import { browserName, expect, inBrowser } from "./launch.mjs";

const REPORT = pathToFileURL(process.argv[2]).href;

const row = (page, id) => page.locator(`.case[data-id="${id}"]`);
const summary = (page, id) => row(page, id).locator("> summary");
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const expectAddress = (page, hash) => expect.poll(() => page.evaluate("location.hash")).toBe(hash);
const travel = (page, steps) => page.evaluate(`history.go(${steps})`);

let loads = 0;
async function load(page, hash = "") {
  // Going to another fragment of the same address would not load the page anew.
  await page.goto(`${REPORT}?${++loads}${hash}`);
}

async function filtersByWholeIds(page) {
  await load(page);
  const expected = {
    "FR-003": ["US-001"],
    "nfr-003": ["US-002"],
    "FR-1": ["US-003"],
    "FR-10": ["US-004"],
    "fr- rare": ["US-001", "US-003", "US-004"],
    "rare ( *": [],
    XPECTAT: ["shop/crashes", "shop/greets"],
  };
  for (const [query, ids] of Object.entries(expected)) {
    await page.getByRole("searchbox").fill(query);
    expect(await page.locator(".case > summary .id").allTextContents(), query).toEqual(ids);
  }
}

async function showsTheFirstMatch(page) {
  await load(page);
  const first = page.locator(".case > summary").first();
  const filters = [() => page.keyboard.type("/common"), () => page.getByRole("button", { name: /^Passed/ }).click()];
  for (const filter of filters) {
    await page.locator("footer").scrollIntoViewIfNeeded();
    await expect(first).not.toBeInViewport();
    await filter();
    await expect(first).toBeInViewport();
    const [toolbar, match] = [await page.locator(".toolbar").boundingBox(), await first.boundingBox()];
    expect(match.y).toBeGreaterThanOrEqual(toolbar.y + toolbar.height);
  }
}

async function namesEveryStory(page) {
  await load(page, "#requirements");
  const links = page.locator(".requirement", { hasText: "FR-020" }).getByRole("link");
  await expect(links).toHaveCount(12);
  await press(page, "and 48 more");
  await expect(links).toHaveCount(60);
  await expect(links.nth(12)).toBeFocused();
}

async function keepsTheAddressInStep(page) {
  await load(page);
  await summary(page, "US-001").click();
  await expectAddress(page, "#US-001");
  await press(page, "Requirements");
  await expectAddress(page, "#requirements");
  await page.getByRole("link", { name: "US-004" }).click();
  await expectAddress(page, "#US-004");
  await expect(row(page, "US-004").locator(".evidence")).toBeInViewport();

  await travel(page, -1);
  await expect(page.getByRole("link", { name: "US-004" })).toBeInViewport();
  await travel(page, -1);
  await expect(row(page, "US-001").locator(".evidence")).toBeInViewport();
  await expect(row(page, "US-004").locator(".evidence")).toBeHidden();
  await travel(page, -1);
  await expectAddress(page, "");
  await expect(row(page, "US-001").locator(".evidence")).toBeHidden();
  await travel(page, 1);
  await expect(row(page, "US-001").locator(".evidence")).toBeVisible();
  await summary(page, "US-001").click();
  await expectAddress(page, "");

  await summary(page, "US-002").press("Enter");
  await expectAddress(page, "#US-002");
  await page.getByRole("searchbox").fill("common");
  await expectAddress(page, "");

  // A link to a case that the filter hides changes the filter, and Back restores it.
  await press(page, "Requirements");
  await page.getByRole("link", { name: "US-004" }).click();
  await expect(page.getByRole("searchbox")).toHaveValue("US-004");
  await travel(page, -2);
  await expect(page.getByRole("searchbox")).toHaveValue("common");
}

async function followsTheAnchorsOfTheTranscript(page) {
  const anchors = { "us-008": "US-008", "shop-a-b": "shop/a-b", "shop-a-b--6": "shop-a/b", "shop/a-b": "shop/a-b" };
  for (const [anchor, id] of Object.entries(anchors)) {
    await load(page, `#${anchor}`);
    await expect(row(page, id).locator(".evidence")).toBeInViewport();
  }
  await load(page, "#us-999%");
  await expect(page.getByText("No case matches.")).toBeInViewport();
}

async function showsBothEndsOfTheLog(page) {
  await load(page);
  const log = row(page, "shop/crashes").locator(".log");
  await expect(log).toContainText(/TypeError: no basket.*\[uat\] 41 lines left out.*at frame100/s);
  expect(await log.getByRole("link").evaluate((link) => link.href)).toBe(new URL("app.log", REPORT).href);
}

async function showsWhatTheBrowserSaw(page) {
  await load(page);
  const greets = row(page, "shop/greets");
  const saw = await greets.locator(".versus .fail pre").allInnerTexts();
  expect(saw[0]).toContain('\nExpected: "Bye"\nReceived: "Hello"\n');
  expect(saw[1], "a message that was cut short").toMatch(/message: first\n"+…?$/);
  // Where a value was compared, its exact form matters.
  await expect(row(page, "shop/crashes").locator(".versus .fail pre")).toHaveText('{"error":"a\\nb"} (object)');

  await expect(greets.locator(".check").first()).not.toHaveAttribute("open");
  await expect(greets.getByRole("img", { name: "Screenshot" })).toHaveCount(3);
  await greets.getByRole("button", { name: "Screenshot" }).first().click();
  const large = page.getByRole("dialog").getByRole("img");
  await expect.poll(async () => (await large.boundingBox()).width).toBe(1280);
  await press(page, "Close");
  await expect(large).toBeHidden();
  expect(await page.locator("html").evaluate((html) => html.scrollWidth <= html.clientWidth)).toBe(true);
}

async function hasReadableText(page, colorScheme) {
  await load(page);
  expect(await page.evaluate(`matchMedia("(prefers-color-scheme: ${colorScheme})").matches`)).toBe(true);
  const measured = [];
  await summary(page, "shop/a-b").click();
  // A row under the pointer, and a pressed button, have backgrounds of their own.
  for (const verdict of [/^All/, /^Failed/, /^Skipped/, /^Waived/, /^Passed/]) {
    measured.push(...(await contrasts(page)));
    await page.getByRole("button", { name: verdict }).click();
    await page.locator(".case > summary").first().hover();
  }
  measured.push(...(await contrasts(page)));
  await press(page, "Requirements");
  measured.push(...(await contrasts(page)));
  expect(measured.map(({ text }) => text)).toEqual(expect.arrayContaining(["EXPECTATION", "WAIVED", "VERIFIED"]));
  expect(measured.filter(({ ratio }) => !(ratio >= 4.5))).toEqual([]);
}

await inBrowser(async (profile) => {
  const desktop = await (await profile({ viewport: { width: 1100, height: 700 } })).newPage();
  await filtersByWholeIds(desktop);
  await showsTheFirstMatch(desktop);
  await namesEveryStory(desktop);
  await keepsTheAddressInStep(desktop);
  await followsTheAnchorsOfTheTranscript(desktop);
  await showsBothEndsOfTheLog(desktop);
  // Playwright cannot choose the colour scheme of a stock Firefox.
  for (const colorScheme of browserName === "chromium" ? ["light", "dark"] : []) {
    await desktop.emulateMedia({ colorScheme });
    await hasReadableText(desktop, colorScheme);
  }
  await showsWhatTheBrowserSaw(await (await profile({ viewport: { width: 360, height: 740 } })).newPage());
});
