// On a phone: reads the demo's built.html, then crashes the shop and reports that on the served page.
import { pathToFileURL } from "node:url";
import { PHONE, answer, expect, expectSaving, expectToFit, inBrowser, open, press, start } from "./tester.mjs";

await inBrowser(async (profile) => {
  const context = await profile(PHONE);
  const app = (page) => page.getByRole("link", { name: "Open the app" });
  const built = await open(context, pathToFileURL("built.html").href);
  await expect(app(built)).toHaveAttribute("href", "http://127.0.0.1:8080/");
  const password = await built.locator("li", { hasText: "Password" }).locator("code").innerText();

  const page = await open(context, process.argv[2]);
  await expect(page.getByLabel("Your name")).toBeVisible();
  await expect(app(page)).toBeHidden();
  await start(page, "Ada");
  const shop = await open(context, await app(page).getAttribute("href"));
  await shop.getByRole("link", { name: "Sign in" }).click();
  await shop.getByLabel("Account").fill("customer");
  await shop.getByLabel("Password").fill(password);
  await press(shop, "Sign in");
  await shop.getByRole("link", { name: "Jane Eyre" }).click();
  await expect(shop.getByLabel("Gift note")).toBeVisible();
  await expectToFit(shop.locator("html, #order, #order label, #order button"));

  await shop.getByLabel("Gift note").evaluate((note) => (note.value = "x".repeat(201)));
  await press(shop, "Place order");
  await expect(page.getByRole("alert")).toContainText("The app has stopped");
  await answer(page, "The heading reads", "Not seen").check();
  await page.getByRole("textbox", { name: "What did you see instead?" }).fill("The shop went away");
  await press(page, "Finish the run");
  await press(page, "Finish anyway");
  await expect(page.getByText("The team has your answers")).toBeVisible();
  await expectSaving(page, "Saved");
});
