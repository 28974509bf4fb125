// Plays the served page through a lost connection, a change of browser and a confirmation.
import { writeFileSync } from "node:fs";
import { answer, expect, expectSaving, inBrowser, open, press, start } from "./tester.mjs";

await inBrowser(async (profile) => {
  const first = await open(await profile(), process.argv[2]);
  await start(first, "Ada");
  await answer(first, "look a", "Seen").check();
  await expectSaving(first, "Saved");
  await first.route("**/save", (route) => route.abort());
  await answer(first, "look b", "Seen").check();
  await expectSaving(first, "In this browser only");
  await expect(first.getByRole("alert")).toContainText("not reaching");
  await first.unroute("**/save");
  await expectSaving(first, "Saved");

  const page = await open(await profile(), process.argv[2]);
  await press(page, "Continue");
  await expect(answer(page, "look b", "Seen")).toBeChecked();
  await press(page, "Skip this step");
  await answer(page, "save a", "Seen").check();
  await expect(answer(first, "save a", "Seen")).toBeChecked();
  const check = page.locator(".check:visible");
  await expect(check).toContainText(/Please confirm[^]*Nothing changed[^]*it is <b>1<\/b>/);

  await press(page, "Finish the run");
  await expect(page.getByRole("dialog")).toContainText("still open in:Step 2");
  await press(page, "Go back");
  writeFileSync("count", "1");
  await press(page, "Check again");
  await expect(check.locator("mark")).toHaveText(["0", "1"]);
  await expect(check).not.toContainText("Nothing changed");
  await press(page, "Yes, it is right");
  await expect(check).toContainText("The stored data is right");
  await press(page, "Finish the run");
  await expect(page.getByText("The team has your answers")).toBeVisible();
});
