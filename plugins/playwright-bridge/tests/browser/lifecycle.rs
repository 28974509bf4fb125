//! Finding the tools, running out of time, and leaving nothing behind.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::json;
use tempfile::TempDir;
use uat_playwright_bridge::Browser;
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{Context, ErrorKind, Verifier};
use uat_tests::wait_until;

use crate::{AMPLE, Visit, context_in};

/// The bridge's temporary folder, which the command lines of Node and the browser both name.
const SCRATCH: &str = "return process.env.TMPDIR";

fn is_in_use(folder: &str) -> bool {
    let processes = Command::new("ps").args(["-Aww", "-o", "args"]).output().unwrap();
    String::from_utf8_lossy(&processes.stdout).contains(folder)
}

#[test]
fn what_is_missing_is_named_with_the_command_that_fixes_it() {
    let project = TempDir::new().unwrap();
    for (settings, context, fix) in [
        (json!({ "node": "no-such-node" }), Context::default(), "apt-get install nodejs"),
        (json!({ "playwright": "nowhere" }), context_in(&project), "npm install --save-dev"),
        (json!({ "browser": "no-such-browser" }), Context::default(), "npx playwright install"),
    ] {
        let error = Browser::validate(&serde_json::from_value(settings).unwrap(), &context);
        let error = error.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unavailable);
        assert!(error.message.contains(fix), "{error}");
    }
}

#[test]
fn a_setting_that_can_never_work_is_invalid_even_without_node() {
    for (mut settings, cause) in [
        (json!({ "url": "localhost:3000" }), "http://"),
        (json!({ "url": "/shop" }), "http://"),
        (json!({ "url": "http://localhost:99999" }), "port"),
        (json!({ "args": ["--lang", "de"] }), "`args[1]`"),
        (json!({ "args": ["--user-data-dir=a"] }), "--user-data-dir"),
    ] {
        settings["node"] = "no-such-node".into();
        let error = Tester::<Browser>::open(&settings).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Invalid);
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn an_old_node_or_a_broken_playwright_is_unavailable() {
    let project = TempDir::new().unwrap();
    let node = project.path().join("old-node");
    let script = "#!/bin/sh
        exec node -e \"Object.defineProperty(process.versions, 'node', { value: '16.20.2' });
            require(process.argv[1])\" \"$1\"";
    fs::write(&node, script).unwrap();
    fs::set_permissions(&node, fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(project.path().join("broken")).unwrap();
    fs::write(project.path().join("broken/package.json"), "{").unwrap();
    for (settings, cause) in
        [(json!({ "node": node }), "Node.js 16.20.2"), (json!({ "playwright": "broken" }), "JSON")]
    {
        let error = Tester::<Browser>::open_in(&settings, context_in(&project)).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unavailable);
        assert!(error.message.contains(cause), "{error}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn every_temporary_file_is_in_the_work_folder_however_long_its_path() {
    let project = TempDir::new().unwrap();
    let mut context = context_in(&project);
    context.workdir = project.path().join("long".repeat(30));
    fs::create_dir(&context.workdir).unwrap();
    let settings = json!({ "playwright": uat_tests::workspace().join("node_modules") });
    let mut browser = Tester::<Browser>::open_in(&settings, context.clone()).unwrap();
    browser.timeout = AMPLE;
    let found = Command::new("find").arg(&context.workdir).args(["-type", "s"]).output().unwrap();
    let sockets = String::from_utf8_lossy(&found.stdout);
    assert!(sockets.contains("SingletonSocket"), "the browser's own folder is there: {sockets}");

    // As between the hunts of a chaos run.
    wait_until("the work folder is removed", || fs::remove_dir_all(&context.workdir).is_ok());
    fs::create_dir(&context.workdir).unwrap();
    browser.reset(None).unwrap();
    let seen = browser.scenario(SCRATCH, &json!({})).unwrap().json();
    let scratch = Path::new(seen["value"].as_str().unwrap());
    assert!(scratch.starts_with(&context.workdir) && scratch.exists());
}

#[test]
fn a_session_holds_indexed_db() {
    const OPEN: &str = "await page.goto('/'); return page.evaluate(() => new Promise((done) => {
        const opening = indexedDB.open('shop');
        let isNew = false;
        opening.onupgradeneeded = () => { isNew = true; opening.result.createObjectStore('basket') };
        opening.onsuccess = () => { opening.result.close(); done(isNew) };
    }))";
    let mut visit = Visit::new();
    assert_eq!(visit.see(OPEN)["value"], true);
    let session = visit.browser.verifier.session().unwrap();
    visit.browser.reset(session).unwrap();
    let seen = visit.scenario(OPEN).unwrap();
    assert_eq!((&seen.json()["value"], &seen.evidence.notes[..]), (&json!(false), &[][..]));
}

#[test]
fn the_projects_playwright_comes_before_the_setting() {
    let project = TempDir::new().unwrap();
    let installed = uat_tests::workspace().join("node_modules");
    let settings = serde_json::from_value(json!({ "playwright": installed })).unwrap();
    Browser::validate(&settings, &context_in(&project)).unwrap();

    let own = project.path().join("node_modules/@playwright/test");
    fs::create_dir_all(&own).unwrap();
    let manifest = json!({ "name": "@playwright/test", "version": "1.20.0" });
    fs::write(own.join("package.json"), manifest.to_string()).unwrap();
    let error = Browser::validate(&settings, &context_in(&project)).unwrap_err();
    assert!(error.message.contains("Playwright 1.20.0"), "{error}");
}

#[test]
fn a_browser_is_launched_by_open_and_not_by_validate() {
    let settings = json!({ "browser": "false" });
    Browser::validate(&serde_json::from_value(settings.clone()).unwrap(), &Context::default())
        .unwrap();
    let error = Tester::<Browser>::open(&settings).unwrap_err();
    assert!(error.message.contains("did not start"), "{error}");
}

#[test]
fn an_action_or_assertion_gives_up_before_the_check_does() {
    let mut visit = Visit::new();
    visit.browser.timeout = Duration::from_secs(12);
    let code =
        "expect.soft(page.locator('#no-total')).toBeVisible(); await page.click('#no-button')";
    let seen = visit.scenario(code).unwrap().json();
    let message = seen["error"]["message"].as_str().unwrap();
    assert!(message.contains("#no-total") && message.contains("#no-button"), "{message}");
}

#[test]
fn after_a_hang_or_a_crash_the_next_check_works_and_is_still_signed_in() {
    let mut visit = Visit::new();
    let mut scratch = visit.see(&format!("await request.get('/login'); {SCRATCH}"))["value"].take();
    for (code, timeout, kind) in [
        ("for (;;);", Duration::from_secs(1), ErrorKind::Timeout),
        ("await page.evaluate(() => { for (;;); })", Duration::from_secs(1), ErrorKind::Timeout),
        ("await context.browser().close()", AMPLE, ErrorKind::Unavailable),
    ] {
        visit.browser.timeout = timeout;
        assert_eq!(visit.scenario(code).unwrap_err().kind, kind, "{code}");
        wait_until("the old processes end", || !is_in_use(scratch.as_str().unwrap()));
        visit.browser.timeout = AMPLE;
        let mut seen = visit.see(&format!("await page.goto('/me'); {SCRATCH}"));
        assert_eq!(seen["text"], "cookies: sid=cookie-123456");
        scratch = seen["value"].take();
    }
}

#[test]
fn the_settings_shape_the_page_and_closing_leaves_nothing() {
    let project = TempDir::new().unwrap();
    let settings = json!({
        "playwright": uat_tests::workspace().join("node_modules/@playwright/test"),
        "viewport": { "width": 400, "height": 700 },
        "locale": "de-DE",
        "timezone": "Asia/Tokyo",
    });
    let mut browser = Tester::<Browser>::open_in(&settings, context_in(&project)).unwrap();
    browser.timeout = AMPLE;
    let code = "return [process.env.TMPDIR,
        await page.evaluate(() => [innerWidth, navigator.language, new Date(0).getHours()])]";
    let seen = browser.scenario(code, &json!({})).unwrap().json();
    assert_eq!(seen["value"][1], json!([400, "de-DE", 9]));
    let scratch = seen["value"][0].as_str().unwrap();
    assert!(is_in_use(scratch));

    browser.verifier.close();
    wait_until("Node and the browser end", || !is_in_use(scratch));
    assert!(!Path::new(scratch).exists());
}
