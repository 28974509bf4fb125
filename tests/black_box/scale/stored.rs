//! What a released `uat` stored keeps opening. Never edit tests/fixtures/stored-runs or stored-answers:
//! when a format grows, add a folder that the new release wrote.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use uat_tests::{Sandbox, workspace};

use super::{Recipes, project, runs};

/// A sandbox for each release, holding the folders that it wrote.
fn releases(fixture: &str) -> Vec<Sandbox> {
    let copy = |release: PathBuf| {
        let sandbox = project("");
        let copied =
            Command::new("cp").arg("-R").arg(release.join(".")).arg(sandbox.root()).status();
        assert!(copied.unwrap().success());
        sandbox
    };
    let stored = workspace().join("tests/fixtures").join(fixture).read_dir().unwrap();
    let all: Vec<_> = stored.map(|it| copy(it.unwrap().path())).collect();
    assert!(!all.is_empty());
    all
}

/// Asserts that `now` has all that `then` had. It may have gained fields.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, then) in fields {
                assert_keeps(&now[key], then, &format!("{path}.{key}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter()
                .zip(then)
                .for_each(|(now, then)| assert_keeps(now, then, &format!("{path}[]")));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn a_stored_run_is_rebuilt_with_the_same_outcomes_and_evidence() {
    for sandbox in releases("stored-runs") {
        let record = || serde_json::from_str::<Value>(&sandbox.read("whole/run.json")).unwrap();
        let then = record();
        std::fs::remove_file(sandbox.path("whole/run.json")).unwrap();
        let code = then["exit_code"].as_i64().unwrap().try_into().unwrap();
        sandbox.call("report whole").exits(code);
        assert_keeps(&record(), &then, "run");
        let cases = then["cases"].as_array().unwrap().len();
        assert_eq!(sandbox.read("whole/junit.xml").matches("<testcase ").count(), cases);
    }
}

#[test]
fn stored_shards_still_merge() {
    for sandbox in releases("stored-runs") {
        sandbox.call("report merge shard-1 shard-2 --out all").exits(0).has_outcomes(&[
            "uat/setup pass",
            "US-1 pass",
            "US-2 pass",
            "uat/teardown pass",
        ]);
    }
}

#[test]
fn a_stored_record_still_serves_as_timings() {
    for sandbox in releases("stored-runs") {
        let sandbox = sandbox.recipe("a", &[&runs("US-1", "true")]);
        sandbox.call("run --shard 1/1 --timings whole/run.json").exits(0);
    }
}

#[test]
fn stored_answers_are_judged_as_they_were() {
    for sandbox in releases("stored-answers") {
        sandbox.call("gate verified").exits(0);
        for (recipe, step, why) in [
            ("lost-write", "save", "stdout number increased; saw 0"),
            ("stray-request", "uat/services", "answers GET /refunds"),
            ("killed", "uat/services", "has not said that all was well"),
            ("crashed", "uat/app", "ended with exit status 7"),
        ] {
            sandbox.call(&format!("gate {recipe}")).exits(1).says(why);
            sandbox
                .call(&format!("triage {recipe} --confirm {step} --by QA --evidence seen"))
                .exits(0);
            sandbox.call(&format!("gate {recipe}")).exits(0);
        }
    }
}
