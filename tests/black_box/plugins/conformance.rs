//! `uat plugin check`.

use serde_json::Value;
use uat_tests::{Ran, Sandbox};

use super::rig::{faulty_library, faulty_program, first_party_libraries};

fn check(variable: &str, value: &str, more: &[&str]) -> Ran {
    let program = faulty_program();
    let args = [&["plugin", "check", "--json", "python3", &program], more].concat();
    Sandbox::new().env(variable, value).uat(&args)
}

fn rules(ran: &Ran, verdict: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran}"));
    let rules = report["plugins"][0]["rules"].as_array().unwrap().iter();
    rules
        .filter(|it| it["verdict"] == verdict)
        .map(|it| it["rule"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_library_and_a_program_that_behave_pass_every_rule() {
    for plugin in [faulty_library(), &faulty_program()] {
        Sandbox::new().uat(&["plugin", "check", plugin]).exits(0).says("10 passed, 0 failed");
    }
}

#[test]
fn each_breach_fails_its_rule() {
    for (fault, rule) in [
        ("validate:count", "a reply echoes its request's id"),
        ("unknown:ok", "an unknown op is unsupported"),
        ("open:exit", "validate and open"),
        ("observe:empty", "observe"),
        ("validate:strict", "unknown fields are ignored"),
        ("any:small", "a message of 8 MiB"),
        ("reset:panic", "session and reset"),
        ("close:garbage", "close, and exit at the end of input"),
    ] {
        let ran = check("FAULTY_AT", fault, &[]).exits(1);
        assert!(rules(&ran, "fail").iter().any(|it| it == rule), "{fault}: {ran}");
    }
}

#[test]
fn a_program_that_outlives_its_input_fails() {
    check("FAULTY_AT", "close:linger", &["--timeout", "10s"]).exits(1).says("still runs");
}

#[test]
fn a_flaw_in_the_description_fails_before_any_recipe_meets_it() {
    for (description, cause) in [
        (r#"{"params_schema": {"type": "whole"}}"#, "is broken"),
        (r#"{"params_schema": {"properties": {"timeout": {}}}}"#, "one of uat's own keys"),
        (r#"{"default": ["count is big"]}"#, "bad expectation"),
    ] {
        let ran = check("FAULTY_DESCRIPTION", description, &[]).exits(1).says(cause);
        assert_eq!(rules(&ran, "fail"), ["its schemas and expectations can be used"]);
    }
}

#[test]
fn what_fails_the_handshake_is_no_plugin() {
    check("FAULTY_PROTOCOL", "2", &[]).exits(2).says("protocol 2");
    check("FAULTY_AT", "describe:hang", &["--timeout", "1s"]).exits(2).says("flush its output");
    let sandbox = Sandbox::new().file("empty/notes.txt", "words");
    for (path, cause) in [
        ("empty", "no .so"),
        ("empty/notes.txt", "not a library"),
        ("empty/notes.txt", "`uat plugin check --`"),
        ("a.so", "cannot read"),
    ] {
        sandbox.uat(&["plugin", "check", path]).exits(2).says(cause);
    }
}

#[test]
fn a_rule_that_could_not_be_tried_is_not_called_passed() {
    let [_, sql, ..] = first_party_libraries();
    let ran = Sandbox::new().uat(&["plugin", "check", "--json", sql.to_str().unwrap()]).exits(1);
    assert_eq!(
        rules(&ran.says("--settings"), "skip"),
        ["validate and open", "observe", "session and reset"]
    );
}

#[test]
fn a_plugin_that_never_observes_does_not_pass() {
    let sandbox = Sandbox::new();
    sandbox.uat(&["plugin", "new", "queue", "--lang", "python", "--dir", "."]).exits(0);
    sandbox
        .write("verifier.py", sandbox.read("verifier.py").replace("len(lines)", "length(lines)"));
    let args = [
        "plugin",
        "check",
        "verifier.py",
        "--text",
        "a",
        "--settings",
        r#"{"file": "sample.txt"}"#,
    ];
    sandbox.uat(&args).exits(1).says("NameError").says("FAIL: it never gave an observation");
    sandbox.uat(&[&args[..], &["--json"]].concat()).exits(1).says(r#""ok": false"#);
}

#[test]
fn the_command_verifier_conforms_as_a_library() {
    let [_, _, command, ..] = first_party_libraries();
    let args = ["plugin", "check", command.to_str().unwrap(), "--text", "echo hello"];
    Sandbox::new().uat(&args).exits(0).says("10 passed");
}
