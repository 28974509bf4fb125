// Plays first.html from disk, then its next revision second.html, and saves that run as
// export.json. Prints the fingerprint of the recipe that it is given.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { browserName, downloadedJson } from "../../reports/launch.mjs";
import { answer, expect, expectSaving, inBrowser, open, press, start } from "./tester.mjs";

const [FIRST, SECOND] = ["first.html", "second.html"].map((name) => pathToFileURL(name).href);
const NOTE = "<img src=x> </textarea> é";
const recipe = JSON.parse(readFileSync(process.argv[2], "utf8"));

async function showsTheRecipeAndNoFieldBeforeAName(page) {
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(recipe.title);
  await expect(page).toHaveTitle(recipe.title);
  await expect(page.locator("main")).toContainText(
    /TEST.*3 min.*An intro with <img src=x>.*A side note.*Here.*This.*Fact look a.*Last words/s,
  );
  await expect(page.locator(".warning")).toHaveText([/Mind the data/, /saves data for real/, "This must be refused"]);
  await start(page, "  ");
  await expect(page.locator("input, textarea")).toHaveCount(1);
}

async function keepsKeystrokesAcrossReloadsAndTabs(page, other) {
  await start(page, "Zoé O'Neil");
  await answer(page, "look a", "Seen").focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Tab");
  await page.keyboard.type(NOTE);
  await page.reload();
  await expect(answer(page, "look a", "Not seen")).toBeChecked();
  await expect(page.getByLabel("What did you see instead?")).toHaveValue(NOTE);
  await expectSaving(page, "Saved");

  await Promise.all([answer(other, "look b", "Blocked").check(), answer(page, "save a", "Seen").check()]);
  for (const tab of [page, other]) {
    await expect(tab.getByRole("progressbar")).toHaveAttribute("aria-valuetext", "3 of 4 answered");
  }
  await expect(page.locator("img")).toHaveCount(0);
  expect(await page.locator("html").evaluate((html) => html.scrollWidth <= html.clientWidth)).toBe(true);
}

async function warnsBeforeFinishingWithLinesLeft(page, other) {
  await press(page, "Finish the run");
  await expect(page.getByRole("dialog")).toContainText("1 line is unanswered");
  await press(page, "Go back");
  await expect(answer(page, "extra a", "Seen")).toBeFocused();
  await press(page, "Skip this step");
  await press(page, "Finish the run");
  await expect(other.getByText("The run is finished")).toBeVisible();
  await expect(answer(other, "look a", "Seen")).toBeDisabled();
}

async function carriesOverOnlyUnchangedLines(page) {
  await page.goto(SECOND);
  await press(page, "Commencer");
  await expect(answer(page, "look a", "Pas vu")).toBeChecked();
  await expect(answer(page, "Another fact", "Bloqué")).not.toBeChecked();
  await press(page, "Terminer la recette");
  await press(page, "Terminer quand même");
  await press(page, "Télécharger mes réponses");
  writeFileSync("export.json", await downloadedJson());
  const run = JSON.parse(readFileSync("export.json", "utf8"));
  expect(run).toMatchObject({
    schema: "bmad-plus/uat-results/2",
    runId: expect.stringMatching(/^\d{8}-zoe-o-neil-[0-9a-z]{4}$/),
    finishedAt: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/),
    carriedFrom: { kept: 3, toAnswer: 1 },
    summary: { passed: 1, failed: 1, blocked: 0, skipped: 1, unanswered: 1 },
    steps: { look: { state: "failed", expect: { a: { note: NOTE }, b: { state: null } } } },
  });
}

async function saysSoWhenStorageIsFull(page) {
  await page.goto(FIRST);
  await press(page, "Change an answer");
  await page.evaluate(() => {
    for (let size = 1 << 23, key = 0; size >= 1; key += 1) {
      try {
        localStorage.setItem(`filler${key}`, "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
  await page.getByLabel("Anything else").fill("One remark too many");
  await expectSaving(page, "Not saved");
  await expect(page.getByRole("alert")).toContainText("refuses to store");
}

await inBrowser(async (profile) => {
  const context = await profile({ viewport: { width: 360, height: 740 } });
  const requests = new Set();
  context.on("request", (request) => requests.add(request.url()));
  const [page, other] = [await open(context, FIRST), await open(context, FIRST)];
  await showsTheRecipeAndNoFieldBeforeAName(page);
  await keepsKeystrokesAcrossReloadsAndTabs(page, other);
  await warnsBeforeFinishingWithLinesLeft(page, other);
  await carriesOverOnlyUnchangedLines(page);
  await saysSoWhenStorageIsFull(page);
  // Firefox does not count reading a file as a request.
  expect([...requests]).toEqual(browserName === "firefox" ? [] : [FIRST, SECOND]);
});
console.log(createHash("sha256").update(JSON.stringify(recipe)).digest("hex"));
