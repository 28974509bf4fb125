// Starts the browser that TEST_BROWSER names, with its updates and background networking off.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium, firefox, expect as hasty } from "@playwright/test";

const PATIENCE_MS = 180_000;
export const expect = hasty.configure({ timeout: PATIENCE_MS });

export const browserName = process.env.TEST_BROWSER ?? "chromium";

/** Holds whatever the browser writes. */
const home = mkdtempSync(join(tmpdir(), "uat-test-browser-"));
process.on("exit", () => rmSync(home, { recursive: true, force: true }));
const downloadsPath = join(home, "saved");
mkdirSync(downloadsPath);
const COMMON = { timeout: 0, downloadsPath, env: { ...process.env, HOME: home } };

const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      ...COMMON,
      executablePath: "/usr/bin/chromium",
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
      ],
    }),
  // This channel drives a stock Firefox, over WebDriver BiDi.
  firefox: () =>
    firefox.launch({
      ...COMMON,
      channel: "moz-firefox",
      executablePath: "/usr/bin/firefox-esr",
      firefoxUserPrefs: {
        "app.update.disabledForTesting": true,
        "app.normandy.enabled": false,
        "app.shield.optoutstudies.enabled": false,
        "dom.push.connection.enabled": false,
        "extensions.update.enabled": false,
        "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false,
        "network.dns.disabled": true,
        "network.proxy.type": 0,
        "network.trr.mode": 5,
        "nimbus.rollouts.enabled": false,
        // Fewer processes to start.
        "dom.ipc.processPrelaunch.enabled": false,
        "fission.autostart": false,
      },
    }),
};

/** Calls `play` with a way to get new browser profiles, and fails if any page had a script error. */
export async function inBrowser(play) {
  const browser = await LAUNCHERS[browserName]();
  const errors = [];
  try {
    await play(async (options) => {
      const context = await browser.newContext(options);
      context.setDefaultTimeout(PATIENCE_MS);
      context.on("weberror", (it) => errors.push(it.error().stack));
      return context;
    });
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
}

/** Waits for the one JSON file that a page saved, and gives its text. Firefox tells Playwright of no download. */
export async function downloadedJson() {
  let text = "";
  await expect(() => {
    const names = readdirSync(downloadsPath);
    expect(names).toHaveLength(1);
    text = readFileSync(join(downloadsPath, names[0]), "utf8");
    JSON.parse(text);
  }).toPass({ timeout: PATIENCE_MS });
  return text;
}
