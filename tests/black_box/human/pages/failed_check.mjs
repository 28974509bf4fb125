// Plays the served page on a phone: a blocked step, a failed check, trouble saving, and a second try.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { PHONE, answer, expect, expectSaving, expectToFit, inBrowser, open, press, start } from "./tester.mjs";

const RESULTS = "_bmad-output/uat/results/notes";

const expectFocusToShow = (page) => expect(page.locator(":focus")).toHaveCSS("outline-style", "solid");

async function holdsTheStepsBackUntilTheDataIsRead(page) {
  await expect(page.getByText("appear once you have started")).toBeVisible();
  await page.route("**/save", (route) => route.abort());
  await start(page, "Ada");
  await expectSaving(page, "In this browser only");
  await expectFocusToShow(page);
  await expectToFit(page.locator(".bar-row, .bar-row > *"));
  await expect(page.getByText("Fact look a")).toBeHidden();
  await page.unroute("**/save");
  await expect(page.getByText("Fact look a")).toBeVisible();
}

async function saysInPlainWordsThatSavingFails(page) {
  await expectSaving(page, "Saved");
  const file = `${RESULTS}/${readdirSync(RESULTS)[0]}`;
  const saved = readFileSync(file);
  writeFileSync(file, "torn");
  await answer(page, "look a", "Seen").check();
  await expect(page.getByRole("alert")).toHaveText(/^Your answers cannot be saved.*at the end of the page\.$/);
  writeFileSync(file, saved);
  await expect(page.getByRole("alert", { includeHidden: true })).toBeEmpty();
}

async function showsAFailedCheckAtTheEnd(page, check) {
  await answer(page, "save a", "Blocked").check();
  await expect(check).toHaveText("This step was blocked, so the stored data is not checked.");
  for (const line of ["look a", "look b", "save a", "extra a"]) await answer(page, line, "Seen").check();
  await expect(check).toContainText("not as it should be");
  await press(page, "Check again");
  await expect(check.getByRole("status")).toBeFocused();
  await expectFocusToShow(page);
  await expect(check).toContainText("not as it should be");
  await press(page, "Finish the run");
  await expectFocusToShow(page);
  await expect(page.locator(".finish")).toContainText(/stored data failed in:Step 2/);
  await expect(page.locator(".meter .failed")).toHaveCount(1);
}

async function letsTheStepBeDoneAgain(page, check) {
  await press(page, "Clear my answers and do this step again");
  await expect(answer(page, "save a", "Seen")).not.toBeChecked();
  await expect(check).toContainText("Once you have answered");
  writeFileSync("count", "1");
  await answer(page, "save a", "Seen").check();
  await expect(check).toContainText("The stored data is right");
  await expect(page.locator(".finish")).not.toContainText("failed");
}

await inBrowser(async (profile) => {
  const page = await open(await profile(PHONE), process.argv[2]);
  const check = page.locator(".check:visible");
  await holdsTheStepsBackUntilTheDataIsRead(page);
  await saysInPlainWordsThatSavingFails(page);
  await showsAFailedCheckAtTheEnd(page, check);
  await letsTheStepBeDoneAgain(page, check);
});
