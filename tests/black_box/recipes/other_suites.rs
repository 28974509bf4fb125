//! `junit` on a command, with the real reports of pytest and Playwright Test.

use uat_tests::{Sandbox, workspace};

use super::{recipe, shell, step, story};

const PASSING: &str = "<testsuite><testcase name='a'/></testsuite>";

fn playing(line: &str, keys: &str) -> Sandbox {
    let keys = format!("junit = 'report.xml', timeout = '5m'{keys}");
    recipe(&step("s", &format!("scenario = {}", shell(line, &keys))))
}

/// The exit code is dropped, so that only the report can fail the check.
fn pytest(tests: &str, keys: &str) -> Sandbox {
    let python = workspace().join("target/venv/bin/python");
    let line = format!("'{}' -m pytest -q --junitxml=report.xml || true", python.display());
    playing(&line, keys).file("test_shop.py", format!("import pytest\n{tests}"))
}

#[test]
fn a_suite_that_passes_is_counted() {
    let tests = "def test_a(): pass\ndef test_b(): pytest.skip('later')";
    let keys = r#", expect = ["passed == 1", "failed == 0", "skipped == 1", "tests[1].message == 'later'"]"#;
    pytest(tests, keys).uat(&["run"]).exits(0);
}

#[test]
fn failed_tests_show_by_name_in_every_report() {
    let tests =
        "def test_a(): pass\ndef test_total(): assert 1 == 2\ndef test_set_up(missing): pass";
    let ran =
        pytest(tests, "").uat(&["run"]).exits(1).says("test_shop > test_total: assert 1 == 2");
    let seen = ran.case("r/s")["checks"][0]["failures"][0]["seen"].to_string();
    assert!(seen.contains("test_total") && seen.contains("test_set_up"), "{seen}");
    for report in ["junit.xml", "transcript.md", "report.html"] {
        assert!(ran.read(report).contains("test_set_up"), "{report}");
    }
}

#[test]
fn a_suite_in_which_nothing_passed_fails() {
    pytest("def test_a(): pytest.skip()", "").uat(&["run"]).exits(1).says("passed > 0");
    pytest("def test_a(): pass\ndef test_b(): pytest.exit('', 0)", "").uat(&["run"]).exits(1);
}

#[test]
fn playwrights_report_is_read() {
    let spec = "const { test, expect } = require('@playwright/test');
        test('adds', () => expect(1).toBe(1));
        test('rounds <up>', () => expect(1).toBe(2));";
    let line = "PLAYWRIGHT_JUNIT_OUTPUT_NAME=report.xml node_modules/.bin/playwright test --reporter=junit";
    let sandbox = playing(line, ", expect = 'passed == 1'").file("sum.spec.js", spec);
    std::os::unix::fs::symlink(workspace().join("node_modules"), sandbox.path("node_modules"))
        .unwrap();
    let failures = sandbox.uat(&["run"]).exits(1).case("r/s")["checks"][0]["failures"].clone();
    assert_eq!(failures.as_array().unwrap().len(), 2, "{failures}");
    assert!(
        failures[1]["seen"].as_str().unwrap().contains("sum.spec.js > rounds <up>"),
        "{failures}"
    );
}

#[test]
fn only_a_whole_report_from_this_command_counts() {
    for (line, why) in [
        ("true", "is not from this command"),
        ("rm report.xml", "wrote no report"),
        (
            "cp report.xml old && touch -t 202001010000 old && mv old report.xml",
            "is not from this command",
        ),
        ("echo '<testsuite><testcase name=\"a\"/>' >report.xml", "breaks off"),
    ] {
        playing(line, "").file("report.xml", PASSING).uat(&["run"]).exits(1).says(why);
    }
}

#[test]
fn of_a_folder_only_the_new_reports_are_read() {
    let check = shell(
        "cp one out-x/a.xml && mkdir out-x/in && cp one out-x/in/b.xml",
        "junit = 'out-x', expect = 'passed == 2'",
    );
    let sandbox = recipe(&step("s", &format!("scenario = {check}"))).file("one", PASSING);
    sandbox.file("out-x/old.xml", PASSING).uat(&["run"]).exits(0);
}

#[test]
fn a_check_never_takes_the_report_of_one_that_runs_beside_it() {
    let check = |line| format!("scenario = {}", shell(line, "junit = 'report.xml'"));
    let stories =
        story("idle", &check("sleep 1")) + &story("busy", &check("sleep 0.3 && cp one report.xml"));
    let ran = recipe(&stories).file("one", PASSING).uat(&["run", "--jobs", "2"]).exits(1);
    assert_eq!(
        [&ran.case("idle")["reason"], &ran.case("busy")["verdict"]],
        ["VERIFIER_ERROR", "pass"]
    );
}
