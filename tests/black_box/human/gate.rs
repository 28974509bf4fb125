//! `uat gate`, and what `uat run` makes of a person's run.

use serde_json::{Value, json};
use uat_tests::Sandbox;

use super::{
    INCREASED, RECIPE, RESULTS, RUN, TRIAGE, confirm_save, good_run, json_of, line, project, put,
    read_json, recipe, uat,
};

/// A project whose run passes the gate, but for `change`.
fn played(change: impl FnOnce(&mut Value)) -> Sandbox {
    let project = project(&recipe(INCREASED));
    let mut run = good_run(&project);
    change(&mut run);
    put(&project, &run);
    confirm_save(&project);
    project
}

fn with_answer(name: &str, state: impl Into<Value>) -> Sandbox {
    played(|run| line(run, name)["state"] = state.into())
}

#[test]
fn the_gate_awaits_a_finished_run() {
    let project = project(&recipe(INCREASED));
    uat(&project, "gate notes").exits(2).says("notes: awaiting");
    let mut run = good_run(&project);
    run["finishedAt"] = Value::Null;
    put(&project, &run);
    uat(&project, "gate notes").exits(2);
}

#[test]
fn a_ticked_write_needs_a_verified_check_with_evidence_of_this_run_and_revision() {
    let project = project(&recipe(INCREASED));
    put(&project, &good_run(&project));
    uat(&project, "gate notes --lenient").exits(1).says("save: ticked, but it has no write check");
    let with = |run: &str, revision: Value, verified: bool, evidence: &str| {
        let checks = [json!({ "step": "save", "verified": verified, "evidence": evidence })];
        let runs = [json!({ "runId": run, "specSha256": revision, "writeChecks": checks })];
        let triage = json!({ "schema": "bmad-plus/uat-triage/1", "specId": "notes", "runs": runs });
        project.write(TRIAGE, triage.to_string());
        uat(&project, "gate notes")
    };
    let revision = || good_run(&project)["specSha256"].clone();
    with(RUN, revision(), true, "row 7").exits(0).says("notes: passed");
    with(RUN, revision(), false, "no row").exits(1).says("not verified: no row");
    with(RUN, revision(), true, " ").exits(1).says("it gives no evidence");
    with("20260915-ada-0000", revision(), true, "row 7").exits(1);
    with(RUN, "0".repeat(64).into(), true, "row 7").exits(1);
}

#[test]
fn a_write_check_does_not_outlive_its_ticks() {
    let project = played(|_| {});
    let mut run = good_run(&project);
    run["editedAt"] = json!({ "steps/save/expect/a/state": "2026-09-16T08:19:00.000Z" });
    put(&project, &run);
    uat(&project, "gate notes --lenient").exits(1).says("made for other ticks");
}

#[test]
fn a_changed_recipe_makes_the_run_stale_and_a_reformatted_one_does_not() {
    let project = played(|_| {});
    project.write(RECIPE, recipe(INCREASED).to_string().replace("Here", "\\u0048ere"));
    uat(&project, "gate notes").exits(0);
    project.write(RECIPE, recipe(INCREASED).to_string().replace("Here", "There"));
    uat(&project, "gate notes --lenient").exits(3).says("notes: stale");
    uat(&project, "run").exits(1).says("did not answer this revision");
}

#[test]
fn the_run_finished_last_is_judged_on_its_lines_and_not_on_its_summary() {
    let project = played(|_| {});
    let mut later = good_run(&project);
    later["runId"] = "20260916-aa-0000".into();
    later["finishedAt"] = "2026-09-16T07:30:00-01:00".into();
    later["steps"]["look"]["state"] = "passed".into();
    line(&mut later, "look/b")["state"] = "failed".into();
    put(&project, &later);
    let ruling = json_of(&uat(&project, "gate notes --json").exits(1));
    assert_eq!((&ruling["status"], &ruling["run"]["id"]), (&json!("failed"), &later["runId"]));
    assert_eq!(ruling["run"]["summary"]["failed"], 1);
    assert_eq!(
        ruling["reasons"][1],
        json!({ "step": "look", "expect": "b", "message": "failed, and not triaged" })
    );
}

#[test]
fn only_a_required_line_must_be_answered() {
    uat(&with_answer("look/b", Value::Null), "gate notes --lenient")
        .exits(1)
        .says("look/b: unanswered");
    uat(&with_answer("extra/a", Value::Null), "gate notes").exits(0);
    uat(&with_answer("extra/a", "failed"), "gate notes").exits(1);
}

#[test]
fn a_failed_or_blocked_line_passes_according_to_its_triage() {
    for (state, flags, strict, lenient) in [
        ("failed", "undecided --decision accept-risk --by Bo", 1, 1),
        ("failed", "product --decision fix", 1, 0),
        ("failed", "product --decision accept-risk --by Bo", 0, 0),
        ("failed", "recipe --decision amend-spec", 0, 0),
        ("failed", "data --decision ask-tester", 1, 0),
        ("failed", "data --decision remeasure", 1, 0),
        ("failed", "recipe --decision fix", 1, 0),
        ("blocked", "data --decision remeasure", 1, 1),
        ("blocked", "data --decision accept-risk --by Bo", 0, 0),
    ] {
        let project = with_answer("look/a", state);
        uat(&project, &format!("triage notes --line look/a --class {flags}")).exits(0);
        uat(&project, "gate notes").exits(strict);
        uat(&project, "gate notes --lenient").exits(lenient);
    }
}

#[test]
fn a_risk_that_nobody_signed_is_not_accepted() {
    let project = with_answer("look/a", "failed");
    let accept = "triage notes --line look/a --class product --decision accept-risk";
    uat(&project, accept).exits(2).says("--by");
    uat(&project, &format!("{accept} --by Bo")).exits(0);
    let mut triage = read_json(&project, TRIAGE);
    triage["runs"][0]["failures"][0]["decidedBy"] = " ".into();
    project.write(TRIAGE, triage.to_string());
    uat(&project, "gate notes --lenient").exits(1).says("nobody is named");
}

#[test]
fn gaps_that_bmad_lets_through_fail_unless_lenient() {
    let without = |parent: &'static str, key: &'static str| {
        played(|run| drop(run.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(key)))
    };
    for (project, reason) in [
        (without("/steps", "look"), "look: the step is missing from the run"),
        (without("/steps/look/expect", "b"), "look/b: missing from the run"),
        (without("", "specSha256"), "the run has no fingerprint"),
        (with_answer("look/a", "skipped"), "look/a: skipped, but the step is required"),
    ] {
        uat(&project, "gate notes").exits(1).says(reason);
        uat(&project, "gate notes --lenient").exits(0).says(reason);
        assert_eq!(uat(&project, "run").case("notes/look")["verdict"], "fail");
    }
}

#[test]
fn a_file_that_cannot_be_read_stops_the_gate_and_is_kept() {
    let project = played(|_| {});
    uat(&project, "gate notes --junit out/gate.xml").exits(0);
    assert!(project.read("out/gate.xml").contains(r#"tests="4" failures="0" errors="0""#));
    let torn = format!("{RESULTS}/torn.json");
    project.write(&torn, "{\"schema\": ");
    uat(&project, "gate notes --junit out/gate.xml").exits(4).says("torn.json:1");
    assert!(project.read("out/gate.xml").contains(r#"tests="1" failures="0" errors="1""#));
    uat(&project, "triage notes").exits(2).says("torn.json:1");
    uat(&project, "page serve notes").exits(2).says("torn.json:1");
    uat(&project, "run").exits(2).says("torn.json:1");
    assert_eq!(project.read(&torn), "{\"schema\": ");
    assert_eq!(json_of(&uat(&project, "gate unknown --json").exits(4))["status"], "error");
}

#[test]
fn junit_has_a_case_a_step_with_the_notes_as_masked_text() {
    let project = played(|run| {
        *line(run, "look/b") = json!({ "state": "failed", "note": "]]><b>open-sesame-42\u{0}" });
    });
    uat(&project, "gate notes --junit gate.xml").exits(1);
    let xml = project.read("gate.xml");
    for part in [
        r#"tests="4" failures="2" errors="0" skipped="1""#,
        r#"name="look: Title of look""#,
        "look/b: failed, and not triaged",
        "Ada, on b: ]]]]><![CDATA[><b>[REDACTED]␀",
    ] {
        assert!(xml.contains(part), "no {part} in {xml}");
    }
}

#[test]
fn a_run_counts_the_steps_that_the_person_passed_and_a_write_once_it_is_verified() {
    let project = project(&recipe(INCREASED));
    put(&project, &good_run(&project));
    let skipped = "notes/extra skip OPTIONAL";
    uat(&project, "run").has_outcomes(&[
        "notes/look pass",
        "notes/save fail UNVERIFIABLE",
        skipped,
    ]);
    confirm_save(&project);
    let ran = uat(&project, "run").exits(0).has_outcomes(&[
        "notes/look pass",
        "notes/save pass",
        skipped,
    ]);
    assert_eq!(ran.case("notes/save")["human_observed"], true);
    assert!(ran.read("transcript.md").contains("human-observed: Ada passed it"));

    std::fs::remove_file(project.path("count")).unwrap();
    let ran = uat(&project, "run").exits(0);
    assert!(ran.read("transcript.md").contains("its verify rests on the write check"));
}

#[test]
fn a_native_recipe_s_manual_check_is_a_line_to_answer() {
    let recipe = "id = 'notes'\ntitle = 'T'\n\
        [[steps]]\nid = 'auto'\ntitle = 'A'\nverify = { kind = 'command', text = 'true' }\n\
        [[steps]]\nid = 'tidy'\ntitle = 'B'\nverify = { kind = 'manual', text = 'It looks tidy' }";
    let project = Sandbox::new().file("recipes/notes.toml", recipe);
    let mut run = super::blank_run(&project);
    line(&mut run, "tidy/a")["state"] = "passed".into();
    put(&project, &run);
    uat(&project, "gate notes").exits(0);
    uat(&project, "run").exits(0).has_outcomes(&["notes/auto pass", "notes/tidy pass"]);
}

#[test]
fn a_triaged_line_does_not_excuse_a_write_that_is_unchecked_or_refuted() {
    let mut recipe = super::recipe("false\nexpect exit_code == 0");
    recipe["steps"][1]["expect"] = super::step("save", "ab")["expect"].clone();
    let project = super::project(&recipe);
    let mut run = good_run(&project);
    line(&mut run, "save/b")["state"] = "failed".into();
    put(&project, &run);
    uat(&project, "triage notes --line save/b --class recipe --decision amend-spec").exits(0);
    uat(&project, "gate notes").exits(1).says("save: ticked, but it has no write check");
    uat(&project, "gate notes --lenient").exits(0);
    uat(&project, "triage notes --verify").exits(1);
    uat(&project, "gate notes").exits(1).says("did not confirm it");
}

#[test]
fn a_required_write_is_not_seen_by_amending_all_of_its_lines() {
    let project = project(&recipe(INCREASED));
    let mut run = good_run(&project);
    line(&mut run, "save/a")["state"] = "failed".into();
    put(&project, &run);
    uat(&project, "triage notes --line save/a --class recipe --decision amend-spec").exits(0);
    uat(&project, "gate notes").exits(1).says("save: nobody has seen its write");
    uat(&project, "gate notes --lenient").exits(0);
    uat(&project, "triage notes --line save/a --class data --decision accept-risk --by Bo")
        .exits(0);
    uat(&project, "gate notes").exits(0);
}

#[test]
fn a_run_whose_every_line_is_to_be_amended_has_shown_nothing() {
    let recipe = "id = 'notes'\ntitle = 'T'\n[[steps]]\nid = 'look'\ntitle = 'T'\ndo = 'Look'\nexpect = 'It is so'";
    let project = Sandbox::new().file("recipes/notes.toml", recipe);
    let mut run = super::blank_run(&project);
    line(&mut run, "look/a")["state"] = "failed".into();
    put(&project, &run);
    uat(&project, "triage notes --line look/a --class recipe --decision amend-spec").exits(0);
    uat(&project, "gate notes").exits(1).says("no line was passed");
    uat(&project, "gate notes --lenient").exits(0);
    uat(&project, "triage notes --line look/a --class data --decision accept-risk --by Bo")
        .exits(0);
    uat(&project, "gate notes").exits(0);
}

#[test]
fn rewording_a_manual_check_of_a_shared_flow_makes_the_run_stale() {
    let flow = |text| format!("flows.ask = {{ kind = 'manual', text = '{text}' }}");
    let steps = r#"[{ "id": "look", "title": "Look", "verify": { "use": "ask" } }]"#;
    let project = uat_tests::Sandbox::new()
        .file("uat.toml", flow("It is red"))
        .file(super::RECIPE, format!(r#"{{ "id": "notes", "title": "Notes", "steps": {steps} }}"#));
    let mut run = super::blank_run(&project);
    *line(&mut run, "look/a") = serde_json::json!({ "state": "passed", "text": "It is red" });
    put(&project, &run);
    uat(&project, "gate notes").exits(0);
    uat(&project, "run").exits(0).says("(human-observed)");
    project.write("uat.toml", flow("It is blue"));
    uat(&project, "gate notes").exits(3).says("reworded");
    uat(&project, "run").exits(1);
}

#[test]
fn no_waiver_covers_a_line_that_a_person_failed() {
    let project = super::project(&super::recipe(super::INCREASED));
    project.write("uat.toml", "waivers = [{ case = 'notes/look', gap = 'g', lifted_by = 'l' }]");
    let mut run = good_run(&project);
    line(&mut run, "look/b")["state"] = "failed".into();
    put(&project, &run);
    let ran = uat(&project, "run --focus look").exits(1).says("failed it in the run");
    ran.has_outcomes(&["notes/look fail UNVERIFIABLE"]);
}

#[test]
fn a_mistyped_flag_is_not_taken_for_awaiting() {
    uat(&uat_tests::Sandbox::new(), "gate notes --bogus").exits(4).says("--bogus");
}

#[test]
fn a_run_in_which_nothing_was_answered_fails_unless_lenient() {
    let mut recipe = recipe(INCREASED);
    recipe["steps"] = json!([recipe["steps"][2]]);
    let project = project(&recipe);
    for (state, strict) in [(Value::Null, 1), ("skipped".into(), 1), ("passed".into(), 0)] {
        let mut run = super::blank_run(&project);
        line(&mut run, "extra/a")["state"] = state;
        put(&project, &run);
        let ran = uat(&project, "gate notes").exits(strict);
        assert_eq!(ran.stdout.contains("no line was answered"), strict == 1);
        uat(&project, "gate notes --lenient").exits(0);
    }
}

#[test]
fn a_run_from_the_future_hides_no_other_and_passes_nothing() {
    let project = played(|run| run["finishedAt"] = "2936-01-01T00:00:00.000Z".into());
    uat(&project, "gate notes").exits(1).says("is dated 2936-01-01T00:00:00Z, in the future");
    uat(&project, "run --focus look").exits(1).says("in the future");

    let mut today = good_run(&project);
    today["runId"] = "20260916-bo-0002".into();
    line(&mut today, "look/b")["state"] = "failed".into();
    put(&project, &today);
    uat(&project, "gate notes").exits(1).says("look/b: failed, and not triaged");
    uat(&project, "triage notes").exits(0).says("look/b failed");
    uat(&project, "run --focus look --skip-manual").exits(1).says("failed it in the run");
    uat(&project, "gate notes --lenient").exits(0).says(RUN).says("in the future");
}
