//! `uat try`, with no `uat up`.

use serde_json::json;
use uat_tests::{Echo, Sandbox};

use super::printed;
use crate::lifecycle::rig::{Rig, app};

#[test]
fn a_fresh_app_gets_the_setup_the_check_and_the_teardown_and_is_then_gone() {
    let fixtures = "[[setup]]\nkind = 'command'\ntext = 'printf page'\ncapture = { to = 'stdout' }
[[teardown]]\nkind = 'command'\ntext = 'touch torn-down'";
    let project = app("unruly listen hang", &format!("\n{fixtures}"));
    let ran = project.uat(&["try", "http", "GET /{{to}}"]).exits(0).says("command: curl");
    assert_eq!(printed(&ran)["status"], 200);
    assert!(project.path("torn-down").exists());
    assert!(!project.path(".uat/latest").exists());
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn an_expectation_that_does_not_hold_gives_1_with_the_observation() {
    let args = ["try", "command", "echo hi", "--expect", "exit_code == 1"];
    let ran = Sandbox::new().uat(&args).exits(1).says("expected: exit_code == 1");
    assert_eq!(printed(&ran)["exit_code"], 0);
    let json = printed(&Sandbox::new().uat(&[&args[..], &["--json"]].concat()).exits(1));
    assert_eq!((&json["ok"], &json["observation"]["exit_code"]), (&json!(false), &json!(0)));
    assert_eq!(json["check"]["failures"][0]["seen"], "0 (number)");
}

#[test]
fn other_keys_are_json_toml_or_text_and_a_verify_cannot_write() {
    let (echo, sandbox) = (Echo::start(), Sandbox::new());
    let post = |more: &[&str]| {
        sandbox.uat(&[&["try", "http", "POST /echo", "--url", &echo.url], more].concat())
    };
    for json in [r#"json={"book": 4711}"#, "json={ book = 4711 }"] {
        post(&["--set", json, "--set", "timeout=1m", "--expect", "body contains '4711'"]).exits(0);
    }
    post(&["--set", "json={book"]).exits(2).says("neither JSON nor TOML");
    post(&["--set", "jsn={}"]).exits(2).says("did you mean `json`?");
    post(&["--set", "kind=sql"]).exits(2).says("`kind` is given twice");
    post(&["--verify"]).exits(1).says("error:");
}

#[test]
fn a_bad_check_is_refused_before_the_app_starts() {
    let project = app("touch started", "");
    project.uat(&["try", "htp", "GET /"]).exits(2).says("did you mean `http`?");
    project.uat(&["try", "http", "GET /", "--expect", "status = 1"]).exits(2);
    assert!(!project.path("started").exists());
}

#[test]
fn an_app_that_does_not_start_or_a_setup_that_fails_is_told_in_json() {
    let args = ["try", "command", "touch made", "--json"];
    let failing_setup = "\n[[setup]]\nkind = 'command'\ntext = 'false'";
    for (project, code, words) in [
        (app("echo no database; exit 7", ""), 3, "no database"),
        (app("unruly listen hang", failing_setup), 1, "`uat/setup` did not pass"),
    ] {
        let json = printed(&project.uat(&args).exits(code));
        assert!(json["diagnostics"][0]["message"].as_str().unwrap().contains(words), "{json}");
        assert!(!project.path("made").exists());
    }
}

#[test]
fn a_secret_is_masked_as_a_string_a_number_or_a_key_and_withheld_if_it_was_not_captured() {
    let sandbox = Sandbox::new().file("in", r#"{"pin": 47114711, "47114711": "is 47114711"}"#);
    for (path, code) in [("json.pin", 0), ("json.pni", 1)] {
        let secret = format!("secret={{ pin = '{path}' }}");
        let ran = sandbox.uat(&["try", "command", "cat in", "--set", &secret, "--json"]);
        assert!(!ran.to_string().contains("47114711"), "{ran}");
        assert_eq!(printed(&ran.exits(code))["observation"].is_null(), code == 1);
    }
}

#[test]
fn what_only_the_teardown_makes_a_secret_is_masked() {
    let teardown = "teardown = { kind = 'command', text = 'cat in', secret.token = 'stdout' }";
    let sandbox = Sandbox::new().file("uat.toml", teardown).file("in", "hush-hush-hush");
    for flags in [&[][..], &["--json"]] {
        let words = ["try", "command", "cat in", "--set", "capture={ seen = 'stdout' }"];
        let ran = sandbox.uat(&[&words, flags].concat()).exits(0).says("[REDACTED]");
        assert!(!ran.to_string().contains("hush"), "{ran}");
    }
}
