//! The verifier against real Chromium and a small site.

mod code;
mod lifecycle;
mod read_only;
mod site;
mod spec;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use uat_playwright_bridge::Browser;
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{Context, Error, Observation, Verifier};

use site::Site;

/// Long enough for anything that is meant to succeed, on any machine.
const AMPLE: Duration = Duration::from_mins(3);

/// The browser that the tests take turns with, a fresh site and a fresh project folder.
struct Visit {
    browser: MutexGuard<'static, Tester<Browser>>,
    site: Site,
    project: TempDir,
}

impl Visit {
    fn new() -> Self {
        static SHARED: LazyLock<Mutex<Tester<Browser>>> = LazyLock::new(|| {
            let settings = json!({
                "playwright": uat_tests::workspace().join("node_modules"),
                "safe_urls": ["/search", "/socket/safe"],
                "expect_timeout_ms": 120_000,
            });
            Mutex::new(Tester::open(&settings).expect("tests/setup has been run"))
        });
        let mut browser = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let (site, project) = (Site::start(), TempDir::new().unwrap());
        browser.context = context_in(&project);
        browser.context.url = Some(site.url.clone());
        browser.timeout = AMPLE;
        browser.reset(None).unwrap();
        Self { browser, site, project }
    }

    fn scenario(&mut self, code: &str) -> Result<Observation, Error> {
        self.browser.scenario(code, &json!({})).inspect(assert_declared)
    }

    fn verify(&mut self, code: &str) -> Result<Observation, Error> {
        self.browser.verify(code, &json!({})).inspect(assert_declared)
    }

    /// What a scenario that must succeed observes.
    #[track_caller]
    fn see(&mut self, code: &str) -> Value {
        let seen = self.scenario(code).unwrap().json();
        assert_eq!(seen.get("error"), None);
        seen
    }
}

fn assert_declared(seen: &Observation) {
    let declared = Browser::describe().fields;
    for name in seen.json().as_object().unwrap().keys() {
        assert!(declared.contains(name), "`{name}` is observed, and not declared");
    }
}

fn context_in(project: &TempDir) -> Context {
    let mut context = Context::default();
    context.root = project.path().into();
    context.artifacts = project.path().join("out/artifacts");
    context
}
