//! What uat.toml and a check can say to the verifier.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use uat_plugin_api::Error;
use uat_plugin_api::schemars::{self, JsonSchema};
use url::Url;

/// The browser's options that Playwright gives, and refuses to be given.
const RESERVED_ARGS: [&str; 2] = ["--user-data-dir", "--remote-debugging-pipe"];

/// The keys of `[verifiers.browser]`.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Where relative URLs go, instead of the app.
    url: Option<String>,
    /// The Node program: a name on PATH, or a path.
    pub(crate) node: PathBuf,
    /// The folder of `@playwright/test`, or one that it is installed in, for a project that has none.
    playwright: Option<PathBuf>,
    /// Chromium or Chrome: a name on PATH, or a path.
    browser: Option<PathBuf>,
    /// More command-line arguments for the browser.
    args: Vec<String>,
    /// Whether the browser runs without a window.
    headless: bool,
    /// The size of the page, in CSS pixels.
    viewport: Option<Viewport>,
    /// The browser's language, such as `de-DE`.
    locale: Option<String>,
    /// The browser's time zone, such as `Europe/Berlin`.
    timezone: Option<String>,
    /// Whether to accept any TLS certificate.
    insecure: bool,
    /// How long an assertion waits to become true, in milliseconds.
    expect_timeout_ms: u32,
    /// Whether to record a Playwright trace of each check.
    pub(crate) trace: bool,
    /// URLs that a read-only check may send anything to, with all below them.
    safe_urls: Vec<String>,
}

impl Settings {
    /// Refuses what can work on no machine.
    pub(crate) fn refuse_nonsense(&self) -> Result<(), Error> {
        if let Some(url) = &self.url {
            let cause = match Url::parse(url) {
                Ok(parsed) if ["http", "https"].contains(&parsed.scheme()) => None,
                Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
                    Some("it must start with http:// or https://".to_owned())
                }
                Err(error) => Some(error.to_string()),
            };
            if let Some(cause) = cause {
                return Err(Error::invalid(format!(
                    "the `url` setting is not an http(s) URL: {url}; {cause}"
                )));
            }
        }
        if self.node.as_os_str().is_empty() {
            return Err(Error::invalid(
                "the `node` setting is empty; name a program, or remove it",
            ));
        }
        for (index, arg) in self.args.iter().enumerate() {
            if !arg.starts_with('-') {
                return Err(Error::invalid(format!(
                    "`args[{index}]` is not an option; write each as `--name` or `--name=value`"
                )));
            }
            if let Some(name) = RESERVED_ARGS.iter().find(|name| arg.starts_with(**name)) {
                return Err(Error::invalid(format!("`args` has `{name}`, which Playwright sets")));
            }
        }
        Ok(())
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            url: None,
            node: "node".into(),
            playwright: None,
            browser: None,
            args: Vec::new(),
            headless: true,
            viewport: None,
            locale: None,
            timezone: None,
            insecure: false,
            expect_timeout_ms: 5000,
            trace: false,
            safe_urls: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Viewport {
    width: std::num::NonZeroU16,
    height: std::num::NonZeroU16,
}

/// The keys that a browser check may add.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Params {
    /// A Playwright Test file to run, instead of `text`.
    pub(crate) spec: Option<String>,
    /// Whether to record a Playwright trace of this check, whatever the settings say.
    pub(crate) trace: Option<bool>,
    /// The author's word that the check writes nothing. In a verify, nothing is blocked.
    pub(crate) safe: bool,
}
