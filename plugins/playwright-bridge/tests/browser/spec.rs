//! Checks that run a Playwright Test file.

use std::time::Duration;

use serde_json::json;
use uat_plugin_api::{Error, ErrorKind, Observation};

use crate::{Visit, assert_declared};

const IMPORT: &str = "import { test, expect } from '@playwright/test';\n";

impl Visit {
    fn write(&self, name: &str, text: &str) {
        let path = self.project.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn run_spec(&mut self, name: &str, tests: &str) -> Result<Observation, Error> {
        self.write(name, &format!("{IMPORT}{tests}"));
        self.browser.scenario("", &json!({ "spec": name })).inspect(assert_declared)
    }
}

#[test]
fn a_spec_without_a_config_runs_alone_against_the_app_with_the_session() {
    let mut visit = Visit::new();
    visit.see("await request.get('/login')");
    visit.write("e2e/other.spec.ts", "throw new Error('not this one')");
    let tests = "test.describe('account', () => {
        test('is known', async ({ page }) => {
            await page.goto('/me' as string);
            await expect(page.locator('body')).toContainText('sid=');
        });
        test.skip('later', () => {});
    });";
    let ran = visit.run_spec("e2e/[my] (shop).spec.ts", tests).unwrap();
    let seen = ran.json();
    assert_eq!(seen.get("error"), None);
    assert_eq!(
        (&seen["passed"], &seen["failed"], &seen["skipped"]),
        (&json!(1), &json!(0), &json!(1))
    );
    assert_eq!(seen["tests"][0]["title"], "account › is known");
    assert!(ran.evidence.attachments[0].starts_with(&visit.browser.context.artifacts));
    assert!(ran.evidence.output.unwrap().contains("1 passed"));
}

#[test]
fn a_project_config_applies_but_for_its_server_url_and_browsers() {
    let mut visit = Visit::new();
    visit.write("prepare.ts", "export default () => { process.env.PREPARED = 'yes' }");
    visit.write("e2e/a.setup.ts", &format!("{IMPORT}test('sets up', () => {{}})"));
    visit.write(
        "playwright.config.ts",
        "import { defineConfig, devices } from '@playwright/test';
        export default defineConfig({
            testDir: './e2e', globalSetup: './prepare',
            webServer: { command: 'exit 1', port: 1 },
            use: { baseURL: 'http://127.0.0.1:1', locale: 'fr-FR' as string },
            projects: [
                { name: 'setup', testMatch: /setup/ },
                { name: 'chrome', use: { channel: 'chrome' }, dependencies: ['setup'] },
                { name: 'firefox', use: devices['Desktop Firefox'] },
            ],
        });",
    );
    let tests = "test('opens', async ({ page }) => {
        await page.goto('/');
        expect([await page.title(), await page.evaluate('navigator.language'), process.env.PREPARED])
            .toEqual(['Shop', 'fr-FR', 'yes']);
    });";
    let seen = visit.run_spec("e2e/shop.spec.ts", tests).unwrap().json();
    assert_eq!((seen.get("error"), &seen["passed"]), (None, &json!(1)));

    let seen = visit.run_spec("e2e/shop.spec.ts", "test.skip('a', () => {})").unwrap().json();
    assert_eq!(seen["error"]["code"], "no_tests", "a setup project cannot pass the check");

    visit.write("package.json", r#"{ "type": "module" }"#);
    let installed = uat_tests::workspace().join("node_modules");
    std::os::unix::fs::symlink(installed, visit.project.path().join("node_modules")).unwrap();
    let seen = visit.run_spec("e2e/shop.spec.ts", tests).unwrap().json();
    assert_eq!((seen.get("error"), &seen["passed"]), (None, &json!(1)), "as ES modules");
}

#[test]
fn a_spec_holds_only_if_a_test_passed_and_none_failed() {
    let mut visit = Visit::new();
    for (tests, code, message) in [
        ("test('a', () => {}); test('b', () => expect(1).toBe(2))", "tests_failed", "Expected: 2"),
        (
            "test.skip('a', () => {}); test.fail('b', () => expect(1).toBe(2))",
            "no_tests",
            "2 skipped",
        ),
        ("", "no_tests", "No tests found"),
        ("test('a', () => {", "spec_error", "SyntaxError"),
        ("test.only('a', () => {}); test('b', () => expect(1).toBe(2))", "spec_error", ".only"),
    ] {
        let seen = visit.run_spec("a.spec.ts", tests).unwrap().json();
        assert_eq!(seen["error"]["code"], code, "{seen}");
        assert!(seen["error"]["message"].as_str().unwrap().contains(message), "{seen}");
    }
}

#[test]
fn a_spec_that_outlasts_the_check_is_a_timeout() {
    let mut visit = Visit::new();
    visit.browser.timeout = Duration::from_secs(4);
    let error = visit.run_spec("a.spec.ts", "test('a', () => new Promise(() => {}))").unwrap_err();
    assert_eq!(error.kind, ErrorKind::Timeout);
}

#[test]
fn a_spec_is_refused_in_a_verify_beside_text_or_when_missing() {
    let (mut visit, spec) = (Visit::new(), json!({ "spec": "a.spec.ts" }));
    assert_eq!(visit.browser.verify("", &spec).unwrap_err().kind, ErrorKind::ReadOnly);
    assert_eq!(visit.browser.scenario("1", &spec).unwrap_err().kind, ErrorKind::Invalid);
    assert!(visit.browser.scenario("", &spec).unwrap_err().message.contains("is not a file"));
}

#[test]
fn no_filter_of_a_config_lets_a_part_of_the_file_pass_for_the_whole() {
    let mut visit = Visit::new();
    let tests = "test('a @quick', () => {}); test('b', { tag: '@slow' }, () => expect(1).toBe(2))";
    for config in [
        "grepInvert: /@slow/",
        "grep: [/@quick/], name: 'named'",
        "grepInvert: /@slow/, projects: [{ name: 'one' }]",
        "projects: [{ grep: /@quick/ }]",
        "projects: [{ name: 'x', grep: /@quick/ }, { name: 'y', use: { browserName: 'firefox' } }]",
        "testIgnore: '**/a.spec.ts'",
        "shard: { current: 1, total: 2 }, fullyParallel: true",
    ] {
        visit.write("playwright.config.js", &format!("module.exports = {{ {config} }}"));
        let seen = visit.run_spec("a.spec.ts", tests).unwrap().json();
        assert_eq!([&seen["passed"], &seen["failed"]], [1, 1], "{config}: {seen}");
    }
    visit.write("playwright.config.js", "module.exports = { ignoreSnapshots: true }");
    let seen = visit.run_spec("a.spec.ts", "test('a', () => expect('a').toMatchSnapshot())");
    assert_eq!(seen.unwrap().json()["error"]["code"], "tests_failed");
}

#[test]
fn filters_still_share_tests_out_among_projects_and_keep_other_files_out() {
    let mut visit = Visit::new();
    let other = "test('signs in @setup', () => {}); test('wipes', () => expect(1).toBe(2))";
    visit.write("other.spec.ts", &format!("{IMPORT}{other}"));
    visit.write(
        "playwright.config.js",
        "module.exports = { projects: [
            { name: 'setup', grep: /@setup/ },
            { name: 'admin', grep: /@admin/, dependencies: ['setup'] },
            { name: 'user', grep: /@user/, dependencies: ['setup'] },
        ] }",
    );
    for (tests, projects, notes) in [
        ("test('a @admin', () => {}); test('b @user', () => {})", ["admin", "user"], 0),
        ("test('a', () => {}); test('b @user', () => {})", ["user", "user"], 1),
    ] {
        let ran = visit.run_spec("a.spec.ts", tests).unwrap();
        let seen = ran.json();
        assert_eq!((seen.get("error"), &seen["passed"]), (None, &json!(2)));
        assert_eq!([&seen["tests"][0]["project"], &seen["tests"][1]["project"]], projects);
        assert_eq!(ran.evidence.notes.len(), notes);
    }
}
