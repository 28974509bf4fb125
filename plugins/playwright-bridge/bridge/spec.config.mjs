// The configuration that a spec runs with: the project's own, if any, aimed at the app and the
// browser that uat has.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { URL, fileURLToPath, pathToFileURL } from "node:url";

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/** @type {import("./runner.cjs").Plan} */
const plan = JSON.parse(fs.readFileSync(beside("plan.json"), "utf8"));
const home = plan.config ?? plan.spec;

/** @returns {Promise<any>} */
async function load() {
  if (!plan.config) return { testMatch: new RegExp(plan.pattern) };
  // Playwright compiles CommonJS only when it is required.
  return plan.configIsModule ? import(pathToFileURL(home).href) : createRequire(home)(home);
}

let own = await load();
while (own.default) own = own.default;

// Playwright resolves paths from this file's folder, and the project wrote them for its own.
/** @param {string | undefined} file */
const moved = (file) => file && path.resolve(path.dirname(home), file);
/** @param {string | string[] | undefined} files */
const scripts = (files) =>
  [files ?? []]
    .flat()
    .map((file) =>
      fs.existsSync(`${moved(file)}`) ? moved(file) : createRequire(home).resolve(file),
    );
/** @param {string | undefined} template */
const movedTemplate = (template) =>
  /^\{(testDir|snapshotDir)\}/.test(template ?? "") ? template : moved(template);

/**
 * @param {any} project a project, or the whole configuration if it has none
 */
function aimed(project) {
  const use = { ...own.use, ...project.use };
  const args = [...(use.launchOptions?.args ?? []), ...(plan.launch.args ?? [])];
  return {
    testDir: moved(project.testDir ?? own.testDir ?? "."),
    snapshotDir: moved(project.snapshotDir),
    snapshotPathTemplate: movedTemplate(project.snapshotPathTemplate),
    outputDir: plan.outputDir,
    // It would make every assertion on a snapshot hold.
    ignoreSnapshots: false,
    use: {
      storageState: plan.storageState,
      ...use,
      ...plan.use,
      browserName: "chromium",
      channel: undefined,
      headless: plan.launch.headless,
      launchOptions: { ...use.launchOptions, ...plan.launch, channel: undefined, args },
    },
  };
}

/** @param {any} project */
const isChromium = ({ use }) =>
  (use?.browserName ?? use?.defaultBrowserType ?? "chromium") === "chromium";
/** @param {string | string[] | undefined} files */
const oneOrMore = (files) => (Array.isArray(files) ? scripts(files) : scripts(files)[0]);

/** The keys that leave tests out, each with a value that leaves none out. */
const NO_FILTERS = { grep: /.*/, grepInvert: [], testIgnore: [] };
/** @type {any[] | undefined} */
const projects = own.projects?.filter(isChromium);
const { unfiltered } = plan;
if (!unfiltered) {
  const filters = [own, ...(projects ?? [])].flatMap((it) => [
    it.grep,
    it.grepInvert,
    it.testIgnore,
  ]);
  if (filters.some(Boolean)) {
    fs.writeFileSync(beside("has-filters"), "");
    process.exit(1);
  }
}

// A setup project runs all the files that it selects, so it keeps its filters if it can.
const setups = projects?.flatMap((project) =>
  [project.dependencies ?? [], project.teardown].flat(),
);
/** @param {string} name */
const isSetup = (name) => Boolean(setups?.includes(name));

/** @param {any} project */
function isUnfiltered({ name = own.name ?? "" }) {
  if (unfiltered === "all") return plan.listsOnly || !isSetup(name);
  return name === (unfiltered?.find((other) => !isSetup(other)) ?? unfiltered?.[0]);
}

export default {
  ...own,
  ...aimed(own),
  ...(!projects && isUnfiltered(own) && NO_FILTERS),
  projects: projects?.map((project) => ({
    ...project,
    ...aimed(project),
    ...(isUnfiltered(project) && NO_FILTERS),
    ...(plan.listsOnly && { dependencies: [], teardown: undefined }),
  })),
  globalSetup: oneOrMore(own.globalSetup),
  globalTeardown: oneOrMore(own.globalTeardown),
  tsconfig: moved(own.tsconfig),
  expect: { timeout: plan.expectTimeout, ...own.expect },
  // uat has started the app.
  webServer: undefined,
  // Each of these would let a part of the file stand for the whole, or write into the project.
  forbidOnly: true,
  shard: undefined,
  updateSnapshots: "none",
  globalTimeout: plan.globalTimeout,
  reporter: [["list"], ["json", { outputFile: beside("report.json") }]],
};
