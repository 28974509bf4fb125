// Prints the coverage card of a report.html, opened, as lines of text.
import { pathToFileURL } from "node:url";
import { inBrowser } from "./launch.mjs";

await inBrowser(async (profile) => {
  const page = await (await profile()).newPage();
  await page.goto(pathToFileURL(process.argv[2]).href);
  await page.locator(".declared > summary").click();
  const lines = await page.locator(".declared > *").allInnerTexts();
  console.log(JSON.stringify(lines.map((line) => line.replaceAll("\n", " "))));
});
