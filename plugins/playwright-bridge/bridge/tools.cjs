// Finds Playwright and a browser, without launching it.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { Failure } = require("./failure.cjs");

/** The packages that export `expect`, each with the file that does. */
const ENTRIES = new Map([
  ["@playwright/test", "index.js"],
  ["playwright", "test.js"],
]);
/** The oldest Playwright that the bridge is known to work with. */
const OLDEST_MINOR = 48;
/** The first whose storage state can hold IndexedDB. */
const INDEXED_DB_MINOR = 51;
const BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const GET_PLAYWRIGHT = "`npm install --save-dev @playwright/test@latest`";
const GET_BROWSER = "`npx playwright install chromium` or `sudo apt-get install chromium`";

/** @param {string} dir */
function ancestors(dir) {
  const dirs = [dir];
  while (dir !== path.dirname(dir)) dirs.push((dir = path.dirname(dir)));
  return dirs;
}

/** @param {string} variable */
const foldersIn = (variable) => (process.env[variable] ?? "").split(path.delimiter).filter(Boolean);

/** @param {string} packageDir */
function readPackage(packageDir) {
  const manifest = path.join(packageDir, "package.json");
  if (!fs.existsSync(manifest)) return undefined;
  const { name, version } = JSON.parse(fs.readFileSync(manifest, "utf8"));
  const entry = ENTRIES.get(name);
  return entry
    ? { packageDir, entry: path.join(packageDir, entry), version: `${version}` }
    : undefined;
}

/** @param {string[]} moduleDirs folders like node_modules */
function packageIn(moduleDirs) {
  for (const dir of moduleDirs) {
    for (const name of ENTRIES.keys()) {
      const found = readPackage(path.resolve(dir, name));
      if (found) return found;
    }
  }
  return undefined;
}

/**
 * @param {string | null} setting
 * @param {string} root
 */
function findPlaywright(setting, root) {
  const own = packageIn(ancestors(root).map((dir) => path.join(dir, "node_modules")));
  if (own) return own;
  if (setting) {
    const dir = path.resolve(root, setting);
    const named = readPackage(dir) ?? packageIn([dir, path.join(dir, "node_modules")]);
    if (named) return named;
    throw new Failure(
      "unavailable",
      `the \`playwright\` setting names ${dir}, which holds no @playwright/test; correct it, or run ${GET_PLAYWRIGHT} in ${root}`,
    );
  }
  const globalDir = () =>
    spawnSync("npm", ["root", "--global"], { encoding: "utf8" }).stdout?.trim();
  const shared = packageIn(foldersIn("NODE_PATH")) ?? packageIn([globalDir()].filter(Boolean));
  if (shared) return shared;
  throw new Failure("unavailable", `Playwright is not installed; run ${GET_PLAYWRIGHT} in ${root}`);
}

/** @param {string} file */
function isProgram(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** @param {string} name */
const onPath = (name) => foldersIn("PATH").map((dir) => path.resolve(dir, name));

/**
 * @param {string | null} setting
 * @param {string} root
 * @param {import("@playwright/test").BrowserType} chromium
 */
function findBrowser(setting, root, chromium) {
  let candidates;
  if (setting) candidates = setting.includes("/") ? [path.resolve(root, setting)] : onPath(setting);
  else candidates = [chromium.executablePath(), ...BROWSERS.flatMap(onPath)];
  const found = candidates.find(isProgram);
  if (found) return found;
  throw new Failure(
    "unavailable",
    setting
      ? `the \`browser\` setting names ${setting}, which is not a program; correct it, or remove it and run ${GET_BROWSER}`
      : `no browser is installed; run ${GET_BROWSER}, or name one in the \`browser\` setting`,
  );
}

/**
 * @param {import("./types").Settings} settings
 * @param {string} root
 * @returns {import("./types").Tools}
 */
function findTools(settings, root) {
  const { packageDir, entry, version } = findPlaywright(settings.playwright, root);
  const [major, minor] = version.split(".").map(Number);
  if (major <= 1 && minor < OLDEST_MINOR) {
    throw new Failure(
      "unavailable",
      `Playwright ${version} in ${packageDir} is older than 1.${OLDEST_MINOR}; run ${GET_PLAYWRIGHT} in ${root}`,
    );
  }
  const playwright = require(entry);
  return {
    playwright,
    packageDir,
    entry,
    copiesIndexedDb: major > 1 || minor >= INDEXED_DB_MINOR,
    browser: findBrowser(settings.browser, root, playwright.chromium),
  };
}

module.exports = { ancestors, findTools };
