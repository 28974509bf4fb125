//! What `uat run` and `uat accept` make of a person's word.

use serde_json::json;
use uat_tests::Sandbox;

use super::{COUNT, RESULTS, TRIAGE, blank_run, confirm_save, line, put, uat};

const HEAD: &str = "id = 'notes'\ntitle = 'T'\n";
const HOLDS: &str = "{ kind = 'command', text = 'true' }";

fn asking(id: &str, more: &str) -> String {
    format!("[[steps]]\nid = '{id}'\ntitle = 'T'\ndo = 'Look'\nexpect = 'It is so'\n{more}\n")
}

/// A project whose recipe has `steps`, and a run with these answers.
fn answered(steps: &str, answers: &[(&str, &str)]) -> Sandbox {
    let project = Sandbox::new().file("uat.toml", "").file(COUNT, "0");
    project.write("recipes/notes.toml", format!("{HEAD}{steps}"));
    let mut run = blank_run(&project);
    for (name, state) in answers {
        line(&mut run, name)["state"] = (*state).into();
    }
    put(&project, &run);
    project
}

#[test]
fn a_failed_line_fails_by_the_tester_s_name_whatever_else_the_step_has() {
    for more in ["optional = true", &format!("scenario = {HOLDS}"), &format!("verify = {HOLDS}")] {
        let project = answered(&asking("look", more), &[("look/a", "failed")]);
        for command in ["run", "run --skip-manual"] {
            let ran = uat(&project, command).exits(1).says("Ada failed it in the run");
            assert_eq!(ran.case("notes/look")["verdict"], "fail");
        }
    }
}

#[test]
fn a_criterion_s_waiver_covers_an_unanswered_line_and_not_a_failed_one() {
    let covering = |number| format!("stories = [{{ ref = 'pbi-001', criteria = ['{number}'] }}]");
    let steps = asking("seen", &covering(1)) + &asking("look", &covering(2));
    let item = json!({
        "id": "pbi-001", "title": "T", "status": "done", "sprint_id": "sprint-001",
        "acceptance_criteria": ["one", "two"],
    });
    for (answers, exit) in
        [(&[("seen/a", "passed")][..], 0), (&[("seen/a", "passed"), ("look/a", "failed")], 1)]
    {
        let project = answered(&steps, answers)
            .file(".scrum/config.json", r#"{ "po_mode": "agent" }"#)
            .file(".scrum/sprint.json", r#"{ "id": "sprint-001" }"#)
            .file(".scrum/backlog.json", json!({ "items": [item] }).to_string())
            .file("uat.toml", "waivers = [{ case = 'pbi-001/ac-2', gap = 'g', lifted_by = 'l' }]");
        let ran = uat(&project, "accept --mode demo").exits(exit);
        assert_eq!(ran.stdout.contains("Ada failed it"), exit == 1, "{ran}");
    }
}

#[test]
fn a_refuted_write_check_is_neither_waived_nor_skipped() {
    let verify = "writes = true\nverify = { kind = 'command', text = 'cat count', expect = 'stdout number == 1' }";
    let project = answered(&asking("save", verify), &[("save/a", "passed")])
        .file("uat.toml", "waivers = [{ case = 'notes/save', gap = 'g', lifted_by = 'l' }]");
    uat(&project, "triage notes --verify").exits(1);
    project.write(COUNT, "1");
    uat(&project, "run --skip-manual").exits(1).says("Ada ticked it").says("write check failed");
}

#[test]
fn a_run_rests_on_the_verified_checks_of_what_the_person_stored() {
    let stored = "verify = { kind = 'command', text = 'cat count', expect = 'stdout number == 1' }";
    let steps = asking("first", stored)
        + &asking("save", &format!("writes = true\n{stored}"))
        + &asking("after", stored);
    let ticks = [("first/a", "passed"), ("save/a", "passed"), ("after/a", "passed")];
    let project = answered(&steps, &ticks).file(COUNT, "1");
    uat(&project, "triage notes --verify").exits(0);
    uat(&project, "gate notes").exits(0);
    project.write(COUNT, "0");
    // What was there before the person wrote anything is still a run's to check.
    uat(&project, "run").has_outcomes(&[
        "notes/first fail EXPECTATION",
        "notes/save pass",
        "notes/after pass",
    ]);
}

#[test]
fn a_verify_that_a_run_rests_on_still_captures_for_later_steps() {
    let verify =
        "writes = true\nverify = { kind = 'command', text = 'cat count', capture.n = 'stdout' }";
    let later = "[[steps]]\nid = 'auto'\ntitle = 'T'\nverify = { kind = 'command', text = 'test {{n}} = 0' }";
    let project = answered(&(asking("save", verify) + later), &[("save/a", "passed")]);
    confirm_save(&project);
    uat(&project, "run").exits(0).has_outcomes(&["notes/save pass", "notes/auto pass"]);
}

#[test]
fn a_failed_line_fails_a_sign_off_even_if_its_step_covers_no_criterion() {
    let covering = "stories = [{ ref = 'pbi-001', criteria = ['1'] }]";
    let item = json!({
        "id": "pbi-001", "title": "T", "status": "done", "sprint_id": "sprint-001",
        "acceptance_criteria": ["one"],
    });
    let steps = asking("look", "") + &asking("seen", covering);
    let project = answered(&steps, &[("look/a", "failed"), ("seen/a", "passed")])
        .file(".scrum/config.json", r#"{ "po_mode": "agent" }"#)
        .file(".scrum/sprint.json", r#"{ "id": "sprint-001" }"#)
        .file(".scrum/backlog.json", json!({ "items": [item] }).to_string());
    let ran = uat(&project, "accept --mode demo").exits(1).says("Ada failed it");
    assert!(!ran.stdout.contains("[[waivers]]"), "{ran}");
}

#[test]
fn a_file_that_cannot_be_read_is_refused_since_it_may_hide_a_failure() {
    let more = format!("scenario = {HOLDS}\nstories = [{{ ref = 'pbi-001', criteria = ['1'] }}]");
    let item = json!({
        "id": "pbi-001", "title": "T", "status": "done", "sprint_id": "sprint-001",
        "acceptance_criteria": ["one"],
    });
    for (file, text) in [(TRIAGE, "<<<<<<< HEAD"), (&format!("{RESULTS}/stray.json"), "{}")] {
        let project = answered(&asking("look", &more), &[("look/a", "failed")])
            .file(".scrum/config.json", r#"{ "po_mode": "agent" }"#)
            .file(".scrum/sprint.json", r#"{ "id": "sprint-001" }"#)
            .file(".scrum/backlog.json", json!({ "items": [item] }).to_string())
            .file(file, text);
        for command in ["run", "run --skip-manual", "accept --mode demo"] {
            uat(&project, command).exits(2).says(file);
        }
        assert!(!project.path(".scrum/po").exists());
    }
}

#[test]
fn a_failure_stands_in_a_new_revision_for_as_long_as_its_line_does() {
    let steps = asking("look", &format!("scenario = {HOLDS}"));
    let project = answered(&steps, &[]);
    let mut run = blank_run(&project);
    *line(&mut run, "look/a") = json!({ "state": "failed", "text": "It is so" });
    put(&project, &run);
    let revisions = [
        ("title = 'T'", "title = 'New'", 1),
        ("'It is so'", "['First this', 'It is <b>so</b>']", 1),
        ("id = 'look'", "id = 'see'", 1),
        ("It is so", "It is otherwise", 0),
    ];
    for (old, new, exit) in revisions {
        project.write("recipes/notes.toml", format!("{HEAD}{steps}").replace(old, new));
        let ran = uat(&project, "run").exits(exit).says("did not answer this revision");
        assert_eq!(ran.stdout.contains("Ada failed it"), exit == 1, "{ran}");
    }
}

#[test]
fn a_refuted_write_and_a_failed_line_without_its_text_stand_in_a_new_revision() {
    let verify = "writes = true\nverify = { kind = 'command', text = 'cat count', expect = 'stdout number == 1' }";
    let steps = asking("look", "") + &asking("save", verify);
    let project = answered(&steps, &[("look/a", "failed"), ("save/a", "passed")]);
    uat(&project, "triage notes --verify").exits(1);
    project.write(COUNT, "1");
    project.write("recipes/notes.toml", format!("{HEAD}estimate = '1 min'\n{steps}"));
    uat(&project, "run --skip-manual").exits(1).says("Ada failed it").says("write check failed");
}
