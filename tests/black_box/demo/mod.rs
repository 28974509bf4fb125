//! The demo: the bookshop under the checkout's own uat.toml and recipes.

mod bugs;
mod leftovers;
mod libraries;
mod runs;
mod shop;

use uat_tests::{Ran, Sandbox};

const RUN: [&str; 2] = ["run", "--skip-manual"];
const RUN_FULL: [&str; 4] = ["run", "--skip-manual", "--profile", "full"];

/// The cases that do not pass on a sound shop: three that only a person can judge, and the waiver.
const NOT_JUDGED: [&str; 4] = [
    "gift-order/sign-in skip MANUAL",
    "gift-order/find-book skip MANUAL",
    "gift-order/place-order skip MANUAL",
    "US-015 waive",
];

/// The cases that need Redis or Chromium.
const FULL_ONLY: [&str; 4] = ["cache/session", "cache/views", "US-016", "US-017"];

/// The demo, able to find Playwright.
pub fn full_demo() -> Sandbox {
    let sandbox = Sandbox::demo();
    let mut folders = uat_tests::workspace().ancestors().map(|folder| folder.join("node_modules"));
    let modules = folders.find(|modules| modules.join("@playwright/test").is_dir());
    let modules = modules.expect("Playwright is missing: tests/run installs it");
    std::os::unix::fs::symlink(modules, sandbox.path("node_modules")).expect("the link is made");
    sandbox
}

/// The outcomes that a sound shop would not give, sorted.
fn surprises(ran: &Ran) -> Vec<String> {
    let mut outcomes = ran.outcomes();
    outcomes.retain(|outcome| {
        !outcome.ends_with(" pass") && !NOT_JUDGED.iter().any(|known| outcome.starts_with(known))
    });
    outcomes.sort();
    outcomes
}

#[track_caller]
fn assert_passed(ran: &Ran, full: bool) {
    assert_eq!(ran.code, Some(0), "{ran}");
    assert_eq!(surprises(ran), [""; 0], "{ran}");
    let outcomes = ran.outcomes();
    let passed = |id: &str| outcomes.contains(&format!("{id} pass"));
    for id in ["checkout/place-order", "stockroom/restock", "US-014", "US-018", "US-019"] {
        assert!(passed(id), "{id} did not run: {ran}");
    }
    for id in FULL_ONLY {
        assert_eq!(passed(id), full, "{id}: {ran}");
    }
    let database = if full { "with postgres" } else { "with sqlite" };
    assert!(ran.read("app.log").contains(database), "{}", ran.read("app.log"));
}
