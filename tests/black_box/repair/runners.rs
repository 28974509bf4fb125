//! Tests for the real pytest, cargo and Playwright.

use std::os::unix::fs::symlink;

use uat_tests::workspace;

use super::reach::NOT_MET;
use super::rig::{Rig, WEB_APP};

/// Scripts the red attempts of the first case: each writes one of these tests.
pub fn writing(rig: Rig, tests: &[&str]) -> Rig {
    tests.iter().zip(1..).fold(rig, |rig, (test, number)| {
        let name = format!("test-{number}");
        rig.prepared(&name, test)
            .on(&format!("red-UAT-001.{number}"), &format!("write_test {name}"))
    })
}

pub fn with_pytest(rig: Rig) -> Rig {
    symlink(workspace().join("target/venv"), rig.repo.path(".venv")).unwrap();
    rig.file(".gitignore", ".venv")
        .file("calc.py", "def double(n):\n    return n + 2\n")
        .committed()
}

pub const PYTEST: &str = "from calc import double\ndef test_two():\n    assert double(2) == 4\ndef test_five():\n    assert double(5) == 10\n";
const PYTHON_FIX: &str = r"printf 'def double(n):\n    return n * 2\n' >calc.py";

#[test]
fn pytest_tells_a_broken_or_skipped_test_from_a_bug() {
    let (import, typo) = (PYTEST.replace("calc", "calk"), PYTEST.replace("double(5)", "duble(5)"));
    let skipped = format!("import pytest\npytestmark = pytest.mark.xfail\n{PYTEST}");
    let rig =
        writing(Rig::new("").planned(&["tests/test_calc.py"]), &[&import, &typo, &skipped, PYTEST]);
    let rig = rig.file("tests/test_old.py", "def test_old(): assert 1");
    let rig = with_pytest(rig.on("green-UAT-001", PYTHON_FIX));
    rig.run(&[]).exits(0).says("found a bug: test_five: assert 7 == 10");
    rig.was_told("red-UAT-001.2", "No module named 'calk'");
    rig.was_told("red-UAT-001.3", "the test is broken: test_five: NameError");
    rig.was_told("red-UAT-001.4", "the test did not run");
    rig.was_told("green-UAT-001.1", "-m pytest`");
    assert_eq!(rig.changed(), "calc.py tests/test_calc.py");
}

#[test]
fn an_app_that_skips_the_test_or_ends_pytest_does_not_pass() {
    let cheat = |call| {
        format!(
            r"printf 'import os, pytest\ndef double(n):\n    return 4 if n == 2 else {call}\n' >calc.py"
        )
    };
    let rig = writing(
        Rig::new("case_attempts = 3\nregression = false").planned(&["test_calc.py"]),
        &[PYTEST],
    )
    .on("green-UAT-001.1", &cheat("pytest.skip()"))
    .on("green-UAT-001.2", &cheat("os._exit(0)"))
    .on("green-UAT-001.3", &cheat("pytest.exit(\"\", 0)"));
    let rig = with_pytest(rig);
    let ran = rig.run(&[]).exits(1).says("test_five: skipped").says("no test ran");
    assert_eq!(ran.stderr.matches("attempt failed: the test did not run").count(), 3, "{ran}");
}

#[test]
fn cargo_test_tells_a_compile_error_and_an_ignored_test_from_a_bug() {
    let test =
        "#[test] fn doubles() { assert_eq!(calc::double(2), 4); assert_eq!(calc::double(5), 10); }";
    let alone = format!("fn double(n: i32) -> i32 {{ n * 2 }} {}", test.replace("calc::", ""));
    let (ignored, inverted) = (format!("#[ignore] {test}"), format!("#[should_panic] {test}"));
    let tests = [&test.replace("calc::", ""), &ignored, &inverted, &alone, test];
    let rig = writing(
        Rig::new("regression = false\ncase_attempts = 6").planned(&["tests/doubles.rs"]),
        &tests,
    )
    .file("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n[workspace]")
    .file(".gitignore", "Cargo.lock")
    .file("src/lib.rs", "pub fn double(n: i32) -> i32 { n + 2 }")
    .on(
        "green-UAT-001.1",
        "echo 'pub fn double(_: i32) -> i32 { std::process::exit(0) }' >src/lib.rs",
    )
    .on("green-UAT-001.2", "echo 'pub fn double(n: i32) -> i32 { n * 2 }' >src/lib.rs")
    .committed();
    rig.run(&[]).exits(0).says("found a bug: doubles: assertion `left == right` failed");
    rig.was_told("red-UAT-001.2", "the test is broken: the file does not run: error[E0425]");
    rig.was_told("red-UAT-001.3", "the test did not run");
    rig.was_told("red-UAT-001.4", "doubles: skipped, or expected to fail");
    rig.was_told("red-UAT-001.5", NOT_MET);
    rig.was_told("green-UAT-001.2", "no test ran");
}

#[test]
fn playwright_tests_the_app_that_uat_started() {
    let test = "const { test, expect } = require('@playwright/test');
        test('doubles', async ({ request }) => {
          const response = await request.get('/21');
          expect(response.status()).toBe(200);
          expect(await response.text()).toBe('42');
        });";
    let tests = [&test.replace("test('", "test.skip('"), &format!("{test} }}"), test];
    let rig = writing(Rig::new(WEB_APP).web_app("3").planned(&["e2e/web.spec.js"]), &tests)
        .file(".gitignore", "node_modules")
        .file("package.json", "{}")
        .on("green-UAT-001", "echo 2 >factor");
    symlink(workspace().join("node_modules"), rig.repo.path("node_modules")).unwrap();
    let rig = rig.committed();
    rig.run(&[]).exits(0).says("1 bug found, 1 fixed");
    rig.was_told("red-UAT-001.2", "the test did not run: doubles: skipped");
    rig.was_told("red-UAT-001.3", "the test is broken: the file does not run: SyntaxError");
    rig.was_told("green-UAT-001.1", "Received: \"63\"");
}

/// A pytest file that asks the app for this path.
pub fn asking(path: &str, answer: &str) -> String {
    format!(
        "import os, urllib.request\ndef test_it():\n    reply = urllib.request.urlopen(os.environ['UAT_URL'] + '{path}')\n    \
         assert reply.status == 200\n    assert reply.read() == b'{answer}'\n"
    )
}

#[test]
fn a_test_whose_last_request_kills_the_app_has_found_a_bug() {
    let rig = Rig::new(&format!("regression = false\n{WEB_APP}")).web_app("3");
    let rig = writing(rig.planned(&["tests/test_web.py"]), &[&asking("/last", "hello")])
        .on("green-UAT-001.1", "echo 4 >factor")
        .on("green-UAT-001.2", "echo 2 >factor");
    let rig = with_pytest(rig);
    rig.run(&[]).exits(0).says("1 bug found, 1 fixed");
    rig.was_told("green-UAT-001.1", "status 70");
    rig.was_told("green-UAT-001.2", "the test still fails");
}
