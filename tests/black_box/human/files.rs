//! `uat page import` and `uat triage`.

use serde_json::{Value, json};
use uat_tests::{Ran, Sandbox};

use super::{
    COUNT, INCREASED, RESULTS, RUN, TRIAGE, confirm_save, good_run, json_of, line, project, put,
    read_json, recipe, run_path, uat,
};

fn import(project: &Sandbox, run: &Value) -> Ran {
    project.write("export (1).txt", format!("\u{feff}{run:#}"));
    project.uat(&["page", "import", "notes", "export (1).txt"])
}

#[test]
fn an_import_masks_notes_recounts_and_keeps_unknown_keys() {
    let project = project(&recipe(INCREASED));
    let mut run = good_run(&project);
    run["device"] = json!({ "zoom": 1.25 });
    run["overallNote"] = "tried postgres://app:hunter2@db/app".into();
    *line(&mut run, "look/a") = json!({ "state": "failed", "note": "open-sesame-42", "photo": 1 });
    import(&project, &run).exits(0).says(RUN);
    let mut stored = read_json(&project, &run_path(RUN));
    assert_eq!(
        *line(&mut stored, "look/a"),
        json!({ "state": "failed", "note": "[REDACTED]", "photo": 1 })
    );
    assert_eq!(stored["overallNote"], "tried postgres://app:[REDACTED]@db/app");
    assert_eq!((&stored["redactions"], &stored["device"]), (&json!(2), &run["device"]));
    assert_eq!(stored["steps"]["look"]["state"], "failed");
    assert_eq!(
        stored["summary"],
        json!({ "passed": 2, "failed": 1, "blocked": 0, "skipped": 1, "unanswered": 0 })
    );
    import(&project, &run).exits(0).says("already");
}

#[test]
fn an_import_does_not_replace_a_run_with_one_of_another_revision() {
    let project = project(&recipe(INCREASED));
    let mut run = good_run(&project);
    put(&project, &run);
    let stored = project.read(&run_path(RUN));
    run["specSha256"] = "0".repeat(64).into();
    import(&project, &run).exits(2).says("it is stored for another revision");
    assert_eq!(project.read(&run_path(RUN)), stored);
}

#[test]
fn an_import_that_is_not_a_run_of_the_recipe_writes_nothing() {
    let project = project(&recipe(INCREASED));
    let good = good_run(&project);
    for (place, value, error) in [
        ("/schema", json!("bmad-plus/uat-spec/2"), "this is not a run"),
        ("/specId", json!("other"), "a run of `other`"),
        ("/runId", json!("../../escape"), "`runId` must be"),
        ("/finishedAt", json!("16/09/2026"), "`finishedAt` must be a time"),
        ("/finishedAt", json!("2999-01-01T00:00:00.000Z"), "in the future"),
        ("/steps/look/expect/a/state", json!("ok"), "`state` must be passed"),
        ("/steps/look/expect", json!({ "z": {} }), "look/z, which the recipe lacks"),
        ("/steps/look", json!([]), "expected an object"),
    ] {
        let mut run = good.clone();
        *run.pointer_mut(place).unwrap() = value;
        import(&project, &run).exits(2).says(error).says("export (1).txt");
    }
    assert!(!project.path(RESULTS).exists());
}

#[test]
fn an_import_replaces_neither_a_newer_run_nor_an_unreadable_one() {
    let project = project(&recipe(INCREASED));
    let older = good_run(&project);
    let mut newer = older.clone();
    newer["updatedAt"] = "2026-09-16T09:00:00.000Z".into();
    import(&project, &older).exits(0);
    import(&project, &newer).exits(0);
    import(&project, &older).exits(1).says("holds a newer state");
    assert_eq!(read_json(&project, &run_path(RUN))["updatedAt"], newer["updatedAt"]);
    project.write(&run_path(RUN), "torn");
    import(&project, &newer).exits(2).says("invalid JSON");
    assert_eq!(project.read(&run_path(RUN)), "torn");
}

#[test]
fn an_import_that_changes_an_answer_drops_what_was_said_about_it() {
    let project = project(&recipe(INCREASED));
    let mut run = good_run(&project);
    line(&mut run, "look/a")["state"] = "blocked".into();
    import(&project, &run).exits(0);
    confirm_save(&project);
    uat(&project, "triage notes --line look/a --class data --decision accept-risk --by Bo")
        .exits(0);
    run["overallNote"] = "a remark changes no answer".into();
    import(&project, &run).exits(0);
    uat(&project, "gate notes").exits(0);

    line(&mut run, "look/a")["state"] = "failed".into();
    run["editedAt"] = json!({ "steps/save/expect/a/state": "2026-09-16T08:19:00.000Z" });
    import(&project, &run).exits(0);
    uat(&project, "gate notes").exits(1).says("not triaged").says("it has no write check");
}

#[test]
fn triage_lists_each_trouble_with_its_note_and_replaces_a_decision() {
    let project = project(&recipe(INCREASED));
    let mut run = good_run(&project);
    *line(&mut run, "look/b") =
        json!({ "state": "failed", "note": "<b>no</b>\u{1b}[2J\nopen-sesame-42" });
    put(&project, &run);
    uat(&project, "triage notes").exits(0).says(
        "look/b failed: Fact look b\n    note: <b>no</b>\n      | [REDACTED]\n    triage: none yet",
    );
    let decide = |flags: &str| uat(&project, &format!("triage notes --json --line {flags}"));
    decide("look/a --class data --decision fix").exits(2).says("did you mean `look/b`?");
    decide("look/b --class undecided --decision ask-tester").exits(0);
    let listed = decide(
        "look/b --class recipe --decision amend-spec --evidence open-sesame-42 --fix-ref T-1",
    );
    let entry = json!({
        "step": "look", "expect": "b", "class": "recipe", "decision": "amend-spec",
        "evidence": "[REDACTED]", "fixRef": "T-1",
    });
    assert_eq!(json_of(&listed)["lines"][0]["triage"], entry);
    let runs = [
        json!({ "runId": RUN, "specSha256": run["specSha256"], "failures": [entry], "writeChecks": [] }),
    ];
    assert_eq!(
        read_json(&project, TRIAGE),
        json!({ "schema": "bmad-plus/uat-triage/1", "specId": "notes", "runs": runs })
    );
}

#[test]
fn a_triage_file_that_cannot_be_read_is_not_overwritten() {
    let project = project(&recipe(INCREASED));
    put(&project, &good_run(&project));
    let foreign =
        r#"{"schema": "bmad-plus/uat-triage/1", "specId": "notes", "runs": [], "mine": 1}"#;
    project.write(TRIAGE, foreign);
    uat(&project, "triage notes --confirm save --by Bo --evidence row").exits(2).says("`mine`");
    uat(&project, "gate notes").exits(4);
    assert_eq!(project.read(TRIAGE), foreign);
}

#[test]
fn verify_records_the_write_checks_of_an_imported_run() {
    let project = project(&recipe("cat count\nexpect stdout == '1'"));
    import(&project, &good_run(&project)).exits(0);
    uat(&project, "triage notes --verify").exits(1).says("stdout == \"1\"; saw \"0\"");
    uat(&project, "gate notes").exits(1);
    project.write(COUNT, "1");
    uat(&project, "triage notes --verify").exits(0).says("its write is verified");
    uat(&project, "gate notes").exits(0);
}

#[test]
fn verify_leaves_to_a_person_what_it_cannot_see() {
    for (verify, why) in [
        (INCREASED, "the state before the step was not observed"),
        ("cat count", "only a person can judge"),
        ("cat count — it is higher than before\nexpect exit_code == 0", "only a person can judge"),
    ] {
        let project = project(&recipe(verify));
        put(&project, &good_run(&project));
        uat(&project, "triage notes --verify").exits(1).says(why).says("--confirm STEP");
        uat(&project, "gate notes").exits(1);
        confirm_save(&project);
        uat(&project, "gate notes").exits(0);
        assert!(project.read(TRIAGE).contains(why));
    }
}

#[test]
fn verify_on_an_app_started_with_new_data_proves_nothing() {
    let project = Sandbox::demo();
    let mut recipe = recipe("");
    recipe["steps"][1]["verify"] =
        json!({ "kind": "http", "text": "GET /healthz\nexpect status == 200" });
    project.write(super::RECIPE, recipe.to_string());
    put(&project, &good_run(&project));
    uat(&project, "triage notes --verify").exits(1).says("the app was started on new data");
}

#[test]
fn triage_shows_the_version_seen_and_the_notes_on_what_passed() {
    let project = project(&recipe(INCREASED));
    let mut run = good_run(&project);
    run["observedVersion"] = "0.9-rc1".into();
    line(&mut run, "look/a")["note"] = "slow, with open-sesame-42".into();
    run["steps"]["extra"]["note"] = "no printer".into();
    put(&project, &run);
    uat(&project, "triage notes")
        .exits(0)
        .says("version seen: 0.9-rc1")
        .says("look/a passed: Fact look a\n    note: slow, with [REDACTED]")
        .says("extra skipped: Title of extra\n    note: no printer");
    let listed = json_of(&uat(&project, "triage notes --json"));
    assert_eq!(listed["observed_version"], "0.9-rc1");
    assert_eq!(listed["other_notes"].as_array().unwrap().len(), 2);
}
