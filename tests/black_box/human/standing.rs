//! A failure stands in every command, whichever run holds it.

use std::fs::File;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde_json::{Value, json};
use uat_tests::Sandbox;

use super::{COUNT, RUN, blank_run, line, put, run_path, uat};

const LATER: &str = "20260916-bo-0002";
const STEP: &str = "[[steps]]\nid = 'look'\ntitle = 'T'\ndo = 'Look'\nexpect = 'It is so'\n\
    optional = true\nscenario = { kind = 'command', text = 'true' }\n";
const OTHER: &str = "[[steps]]\nid = 'other'\ntitle = 'T'\ndo = 'Look'\nexpect = 'It is there'\n\
    scenario = { kind = 'command', text = 'true' }\nstories = [{ ref = 'pbi-001', criteria = ['1'] }]\n";

fn project(more: &str) -> Sandbox {
    let item = json!({
        "id": "pbi-001", "title": "T", "status": "done", "sprint_id": "sprint-001",
        "acceptance_criteria": ["one"],
    });
    Sandbox::new()
        .file("uat.toml", "")
        .file("recipes/notes.toml", format!("id = 'notes'\ntitle = 'T'\n{STEP}{more}\n{OTHER}"))
        .file(".scrum/config.json", r#"{ "po_mode": "agent" }"#)
        .file(".scrum/sprint.json", r#"{ "id": "sprint-001" }"#)
        .file(".scrum/backlog.json", json!({ "items": [item] }).to_string())
}

/// Ada's run, which was finished at 08:20.
fn first(project: &Sandbox, state: impl Into<Value>) -> Value {
    let mut run = blank_run(project);
    line(&mut run, "other/a")["state"] = "passed".into();
    line(&mut run, "look/a")["state"] = state.into();
    run
}

/// Bo's run, which was finished at 09:00.
fn later(project: &Sandbox, state: impl Into<Value>) -> Value {
    let mut run = first(project, state);
    (run["runId"], run["tester"]) = (LATER.into(), "Bo".into());
    run["finishedAt"] = "2026-09-16T09:00:00Z".into();
    run
}

fn dated(mut run: Value, time: SystemTime) -> Value {
    run["finishedAt"] = Timestamp::try_from(time).unwrap().to_string().into();
    run
}

#[track_caller]
fn everywhere(project: &Sandbox, exit: i32) {
    for command in ["gate notes", "run --skip-manual", "accept --mode demo"] {
        let ran = uat(project, command).exits(exit);
        if exit == 1 {
            ran.says("Ada");
        }
    }
}

#[test]
fn a_pass_dated_a_few_minutes_ahead_hides_no_failure() {
    let (project, now) = (project(""), SystemTime::now());
    put(&project, &dated(first(&project, "failed"), now));
    put(&project, &dated(later(&project, "passed"), now + Duration::from_mins(9)));
    everywhere(&project, 1);
    uat(&project, "gate notes --lenient").exits(0);
    std::fs::remove_file(project.path(&run_path(RUN))).unwrap();
    everywhere(&project, 0);
}

#[test]
fn nor_does_it_once_that_date_has_come() {
    let project = project("");
    let ago = |minutes: u64| SystemTime::now() - Duration::from_mins(minutes);
    put(&project, &dated(first(&project, "failed"), ago(8)));
    put(&project, &dated(later(&project, "passed"), ago(1)));
    everywhere(&project, 0);
    File::open(project.path(&run_path(LATER))).unwrap().set_modified(ago(10)).unwrap();
    everywhere(&project, 1);
}

#[test]
fn a_failure_in_an_unfinished_run_stands_until_a_later_pass() {
    let project = project("");
    let mut run = first(&project, "failed");
    run["finishedAt"] = Value::Null;
    put(&project, &run);
    everywhere(&project, 1);
    uat(&project, "gate notes --lenient").exits(2);
    put(&project, &later(&project, "passed"));
    everywhere(&project, 0);
    run["updatedAt"] = "2026-09-16T10:00:00Z".into();
    put(&project, &run);
    everywhere(&project, 1);
    uat(&project, "gate notes --lenient").exits(0);
}

#[test]
fn a_later_run_that_did_not_see_the_line_leaves_its_failure_standing() {
    let project = project("");
    put(&project, &first(&project, "failed"));
    for state in [Value::Null, "skipped".into(), "blocked".into()] {
        put(&project, &later(&project, state));
        everywhere(&project, 1);
    }
    uat(&project, "triage notes --line look/a --class data --decision accept-risk --by Cy")
        .exits(0);
    everywhere(&project, 1);
    uat(&project, "gate notes --lenient").exits(0);
}

#[test]
fn a_pass_that_is_unfinished_or_older_than_its_run_clears_nothing() {
    let project = project("");
    put(&project, &first(&project, "failed"));
    let ticked = |time: &str| json!({ "steps/look/expect/a/state": time });
    let start = "2026-09-16T08:30:00Z";
    for (changes, exit) in [
        (json!({ "finishedAt": null, "updatedAt": start }), 1),
        (json!({ "editedAt": ticked("2026-09-16T08:01:00Z") }), 1),
        (json!({ "editedAt": ticked(start) }), 0),
        (
            json!({
                "startedAt": start, "editedAt": ticked(start),
                "carriedFrom": { "runId": "old", "kept": 1, "toAnswer": 1 },
            }),
            1,
        ),
    ] {
        let mut run = later(&project, "passed");
        run.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        put(&project, &run);
        everywhere(&project, exit);
    }
}

#[test]
fn the_same_decisions_close_a_failure_in_the_last_run_and_in_an_earlier_one() {
    let project = project("");
    put(&project, &first(&project, "failed"));
    for has_later in [false, true] {
        if has_later {
            put(&project, &later(&project, "skipped"));
        }
        for (flags, exit) in [
            ("undecided --decision accept-risk --by Cy", 1),
            ("product --decision amend-spec", 1),
            ("data --decision remeasure", 1),
            ("recipe --decision amend-spec", 0),
            ("product --decision accept-risk --by Cy", 0),
        ] {
            uat(&project, &format!("triage notes --run {RUN} --line look/a --class {flags}"))
                .exits(0);
            everywhere(&project, exit);
        }
        uat(&project, "run").says("Ada failed it").says("closed as product, accept-risk by Cy");
    }
}

#[test]
fn a_line_that_failed_twice_takes_one_decision() {
    let project = project("");
    put(&project, &first(&project, "failed"));
    put(&project, &later(&project, "failed"));
    uat(&project, "run").exits(1).says("Bo failed it");
    uat(&project, "triage notes --line look/a --class recipe --decision amend-spec").exits(0);
    everywhere(&project, 0);
}

#[test]
fn amending_a_line_does_not_close_its_step_s_failed_check_and_an_accepted_risk_does() {
    let verify = "verify = { kind = 'command', text = 'cat count', expect = 'stdout number == 1' }";
    let project = project(verify).file(COUNT, "0");
    put(&project, &first(&project, "passed"));
    uat(&project, "triage notes --verify").exits(1);
    project.write(COUNT, "1");
    put(&project, &first(&project, "failed"));
    let decide = |run: &str, flags: &str| {
        uat(&project, &format!("triage notes --run {run} --line look/a --class {flags}")).exits(0);
    };
    decide(RUN, "recipe --decision amend-spec");
    everywhere(&project, 1);
    uat(&project, "gate notes").says("Ada played it").says("its write check failed");
    uat(&project, "gate notes --lenient").exits(0);
    put(&project, &later(&project, "skipped"));
    everywhere(&project, 1);
    put(&project, &later(&project, "failed"));
    decide(LATER, "recipe --decision amend-spec");
    everywhere(&project, 1);
    decide(LATER, "product --decision accept-risk --by Cy");
    everywhere(&project, 0);
}

#[test]
fn a_check_that_settles_nothing_leaves_a_refuted_write_standing() {
    let verify =
        |text: &str| format!("verify = {{ kind = 'sql', text = 'select 0', expect = '{text}' }}");
    let project = project(&verify("value == 1"))
        .file("uat.toml", "verifiers.sql.url = 'sqlite:a.db'")
        .file("a.db", "");
    put(&project, &first(&project, "passed"));
    uat(&project, "triage notes --verify").exits(1);
    put(&project, &later(&project, "skipped"));
    std::fs::remove_file(project.path("a.db")).unwrap();
    uat(&project, &format!("triage notes --run {RUN} --verify")).exits(1).says("value == 1");
    everywhere(&project, 1);
}

#[test]
fn a_refuted_write_of_an_earlier_revision_is_overruled_or_ends_with_its_verify() {
    let verify = "verify = { kind = 'command', text = 'echo 0', expect = 'stdout number == 1' }";
    for (amended, state) in [(verify.replace('0', "1"), "skipped"), (String::new(), "passed")] {
        let project = project(verify);
        put(&project, &first(&project, "passed"));
        uat(&project, "triage notes --verify").exits(1);
        project.write(
            "recipes/notes.toml",
            project.read("recipes/notes.toml").replace(verify, &amended),
        );
        put(&project, &later(&project, state));
        if state == "skipped" {
            everywhere(&project, 1);
            let confirm =
                |step| format!("triage notes --run {RUN} --confirm {step} --by Cy --evidence Seen");
            uat(&project, &confirm("other")).exits(2).says("it has to be played again");
            uat(&project, &confirm("look")).exits(0);
        }
        everywhere(&project, 0);
        project.write(
            "recipes/notes.toml",
            project.read("recipes/notes.toml").replace("is there", "is here"),
        );
        uat(&project, "run --skip-manual").exits(0);
    }
}

#[test]
fn a_refuted_write_stands_until_a_later_run_has_it_verified() {
    let verify = "verify = { kind = 'command', text = 'cat count', expect = 'stdout number == 1' }";
    let project = project(verify).file(COUNT, "0");
    put(&project, &first(&project, "passed"));
    uat(&project, "triage notes --verify").exits(1);
    project.write(COUNT, "1");
    for state in ["skipped", "passed"] {
        put(&project, &later(&project, state));
        everywhere(&project, 1);
    }
    uat(&project, "triage notes --verify").exits(0);
    everywhere(&project, 0);
}
