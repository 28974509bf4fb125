// What the Rust side sends. src/settings.rs says what the settings mean.

export interface Settings {
  url: string | null;
  playwright: string | null;
  browser: string | null;
  args: string[];
  headless: boolean;
  viewport: { width: number; height: number } | null;
  locale: string | null;
  timezone: string | null;
  insecure: boolean;
  expect_timeout_ms: number;
  safe_urls: string[];
}

export interface RunContext {
  url: string | null;
  root: string;
  artifacts: string;
  observation_limit: number;
}

/** Storage state, with the URL that the app had when it was taken. */
export interface Session {
  url?: string;
  state: Awaited<ReturnType<import("@playwright/test").BrowserContext["storageState"]>>;
}

/** What the author wrote, or a placeholder's value as JSON text. */
export type Part = { text: string } | { json: string };

export interface Check {
  parts: Part[];
  spec: string | null;
  read_only: boolean;
  trace: boolean;
  timeout_ms: number;
}

export interface Tools {
  playwright: typeof import("@playwright/test");
  /** The folder of the `@playwright/test` or `playwright` package. */
  packageDir: string;
  /** The file in it that exports `expect`. */
  entry: string;
  copiesIndexedDb: boolean;
  browser: string;
}
