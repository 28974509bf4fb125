// Plays recipes/gift-order.json in the shop, ticks every line, and prints the page's write check.
import { answer, expect, expectSaving, inBrowser, open, press, start } from "./tester.mjs";

await inBrowser(async (profile) => {
  const context = await profile();
  const page = await open(context, process.argv[2]);
  await start(page, "Ada");
  const shop = await open(context, await page.getByRole("link", { name: "Open the app" }).getAttribute("href"));
  const seen = (text) => answer(page, text, "Seen");

  await shop.getByRole("link", { name: "Sign in" }).click();
  await shop.getByLabel("Account").fill("customer");
  await shop.getByLabel("Password").fill("paperback-demo-1");
  await press(shop, "Sign in");
  await expect(shop.getByText("Signed in as customer")).toBeVisible();
  await seen("Signed in as").check();

  await shop.getByRole("link", { name: "Jane Eyre" }).click();
  await seen("The price is").check();
  await page.locator(".line", { hasText: "The price is" }).getByRole("button", { name: "Add a note" }).click();
  await page.keyboard.type("Signed in with paperback-demo-1");
  await page.reload();
  await expect(seen("The price is")).toBeChecked();
  await expect(page.getByRole("textbox", { name: "Note", exact: true })).toHaveValue("Signed in with paperback-demo-1");
  await seen("There is a").check();

  await shop.getByLabel("Gift note").fill("With love");
  await press(shop, "Place order");
  await expect(shop.getByRole("heading", { name: "Order placed" })).toBeVisible();
  // The "before" is not taken again.
  await page.reload();
  await seen("The heading reads").check();
  await seen("Total").check();
  await page.reload();
  const check = page.locator(".check:visible");
  await expect(check.locator(".sides").first()).toContainText(/Before[^]*Jane Eyre \| 0[^]*After/);
  await press(page, "Finish the run");
  await expect(page.getByText("The team has your answers")).toBeVisible();
  await expectSaving(page, "Saved");
  console.log(await check.innerText());
});
