// Uses report.html in a browser as a reader would, and prints what it saw as JSON.
import { pathToFileURL } from "node:url";
import { inBrowser } from "./launch.mjs";

const address = pathToFileURL(process.argv[2]).href;
await inBrowser(async (profile) => {
  const page = await (await profile({ viewport: { width: 390, height: 800 } })).newPage();
  const seen = { errors: [], requests: [] };
  page.on("console", (message) => message.type() === "error" && seen.errors.push(message.text()));
  page.on("request", (request) => request.url() !== address && seen.requests.push(request.url()));
  const ids = () => page.locator(".case > summary .id").allTextContents();

  await page.goto(address);
  seen.outcome = await page.locator("h1").innerText();
  seen.text = await page.locator("main").innerText();
  seen.injected = await page.locator("main img, main script, .name b").count();
  seen.overflows = await page.locator("html").evaluate((html) => html.scrollWidth > html.clientWidth);
  seen.listed = await ids();

  const more = page.getByRole("button", { name: "Show more" });
  if (await more.isVisible()) await more.click();
  seen.afterMore = (await ids()).length;

  await page.getByRole("button", { name: /^Passed/ }).click();
  seen.passed = await ids();
  await page.getByRole("button", { name: /^All/ }).click();

  await page.keyboard.press("/");
  await page.keyboard.type("IT clean");
  seen.filtered = await ids();
  await page.getByRole("searchbox").fill("");
  for (const key of ["Enter", "j", "j", "k"]) await page.keyboard.press(key);
  seen.focused = await page.locator("summary:focus .id").textContent();

  await page.goto(`${address}#${encodeURIComponent("shop/opens")}`);
  seen.linked = await page.locator('.case[data-id="shop/opens"] .evidence').innerText();

  await page.getByRole("button", { name: "Requirements" }).click();
  seen.requirements = await page.locator(".requirement > span").allTextContents();
  console.log(JSON.stringify(seen));
});
