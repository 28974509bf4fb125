// Prints the Requirements view of each report.html that it is given, as lines of text.
import { pathToFileURL } from "node:url";
import { inBrowser } from "./launch.mjs";

await inBrowser(async (profile) => {
  const page = await (await profile()).newPage();
  const views = [];
  for (const file of process.argv.slice(2)) {
    await page.goto(`${pathToFileURL(file).href}#requirements`);
    const head = await page.locator("#requirements > header > *").allInnerTexts();
    const rows = await page.locator(".requirement").evaluateAll((all) =>
      all.map((row) => {
        const texts = (selector) => [...row.querySelectorAll(selector)].map((part) => part.innerText);
        return `${texts(":scope > span").join(" ")} (${texts(".covering > *, .aside").join(", ")})`;
      }),
    );
    views.push([...head, ...rows]);
  }
  console.log(JSON.stringify(views));
});
