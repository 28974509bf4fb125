//! A write check that failed stands until its step is done again and verified.

use serde_json::{Value, json};
use uat_tests::Sandbox;

use super::server::{Server, Tab};
use super::{
    COUNT, INCREASED, RECIPE, RUN, TRIAGE, blank_run, good_run, line, project, read_json, recipe,
    uat,
};

const FAILURE: &str = "its write is not verified: stdout number increased";

/// A project in which every line was ticked, and nothing was stored.
fn with_a_lost_write() -> Sandbox {
    let project = project(&recipe(INCREASED));
    let server = Server::start(&project, "notes");
    Tab::open(&project, &server).pass(&["look/a", "look/b", "save/a"]);
    server.stop();
    project
}

fn with_an_optional_write() -> Sandbox {
    let mut recipe = recipe(INCREASED);
    recipe["steps"][1]["optional"] = true.into();
    project(&recipe)
}

fn assert_it_stands(project: &Sandbox, tab: &mut Tab, failure: &str) {
    assert!(tab.view["checks"]["save"]["found"]["standing"].is_string(), "{}", tab.view);
    assert_eq!(tab.press("confirm", "save", true), 409);
    uat(project, "gate notes").exits(1).says(failure);
}

fn do_it_again(project: &Sandbox, tab: &mut Tab) {
    tab.set("save/a", "state", Value::Null);
    project.write(COUNT, "5");
    tab.pass(&["save/a"]);
    assert_eq!(tab.outcome("save"), ["verified"]);
    uat(project, "gate notes").exits(0);
}

fn assert_a_no_stands_until_a_write(project: &Sandbox, tab: &mut Tab) {
    assert_it_stands(project, tab, "Ada said that what was shown is wrong");
    project.write(COUNT, "1");
    tab.press("check", "save", false);
    assert_eq!(tab.press("confirm", "save", true), 200);
    uat(project, "gate notes").exits(0);
}

fn later_run<'a>(project: &Sandbox, server: &'a Server<'a>) -> Tab<'a> {
    let mut run = blank_run(project);
    run["runId"] = "20260916-ada-0002".into();
    run["finishedAt"] = "2026-09-16T09:20:00Z".into();
    Tab::of(server, run).an_hour_later()
}

/// Opens the stored run, with the clock past its edits.
fn reopen<'a>(project: &Sandbox, server: &'a Server<'a>) -> Tab<'a> {
    let mut tab = Tab::open(project, server);
    tab.pass(&["look/a", "look/b", "look/a"]);
    tab
}

#[test]
fn it_survives_a_restart_a_new_look_and_new_ticks() {
    let project = with_a_lost_write();
    let server = Server::start(&project, "notes");
    let mut tab = reopen(&project, &server);
    assert_it_stands(&project, &mut tab, FAILURE);
    project.write(COUNT, "1");
    tab.press("check", "save", false);
    assert_it_stands(&project, &mut tab, FAILURE);
    tab.set("save/a", "state", "failed");
    tab.pass(&["save/a"]);
    assert_it_stands(&project, &mut tab, FAILURE);
    do_it_again(&project, &mut tab);
    server.stop();
}

#[test]
fn it_stands_when_an_optional_step_is_then_cleared_skipped_or_blocked() {
    let project = with_an_optional_write();
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    tab.pass(&["look/a", "look/b", "save/a"]);
    let stands = "its write check failed: stdout number increased";
    for state in [Value::Null, "skipped".into(), "blocked".into()] {
        tab.set("save/a", "state", state);
        assert_eq!(tab.view["failedEarlier"], json!(["save"]));
        uat(&project, "gate notes").exits(1).says(stands);
        uat(&project, "run --skip-manual").exits(1).says(stands);
        uat(&project, "triage notes").says(FAILURE);
    }
    uat(&project, "triage notes --line save/a --class data --decision accept-risk --by Bo")
        .exits(0);
    uat(&project, "gate notes").exits(0);
    tab.set("save/a", "state", "skipped");
    uat(&project, "gate notes").exits(1).says(stands);
    uat(&project, "gate notes --lenient").exits(0);
    uat(&project, "triage notes --confirm save --by Bo --evidence seen").exits(0);
    uat(&project, "gate notes").exits(0);
    server.stop();
}

#[test]
fn one_that_could_not_be_made_is_not_skipped_away() {
    let project = with_an_optional_write();
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    tab.pass(&["look/a", "look/b", "save/a"]);
    tab.set("save/a", "state", "skipped");
    server.stop();
    project.write(TRIAGE, project.read(TRIAGE).replace("outcome: refuted", "outcome: broken"));
    uat(&project, "gate notes").exits(1).says("its write check failed");
}

#[test]
fn it_is_carried_over_with_the_answers_when_another_line_is_reworded() {
    let project = with_a_lost_write();
    project.write(RECIPE, recipe(INCREASED).to_string().replace("Fact look b", "Other words"));
    let server = Server::start(&project, "notes");
    let mut run = blank_run(&project);
    run["runId"] = "20260916-ada-0002".into();
    run["carriedFrom"] = json!({ "runId": RUN, "kept": 1, "toAnswer": 3 });
    line(&mut run, "save/a")["state"] = "passed".into();
    run["editedAt"]["steps/save/expect/a/state"] = run["startedAt"].clone();
    let mut tab = Tab::of(&server, run);
    tab.pass(&["look/a", "look/b"]);
    assert_it_stands(&project, &mut tab, FAILURE);
    do_it_again(&project, &mut tab);
    server.stop();
}

#[test]
fn a_tester_s_no_stands_too() {
    let project = project(&recipe("cat count"));
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    tab.pass(&["look/a", "look/b", "save/a"]);
    tab.press("confirm", "save", false);
    tab.press("check", "save", false);
    assert_a_no_stands_until_a_write(&project, &mut tab);
    server.stop();
}

#[test]
fn a_new_run_cannot_confirm_it_away_while_nothing_changes() {
    for first_answer in ["passed", "failed"] {
        let project = project(&recipe("cat count"));
        let server = Server::start(&project, "notes");
        let mut tab = Tab::open(&project, &server);
        tab.pass(&["look/a", "look/b"]);
        tab.set("save/a", "state", first_answer);
        tab.press("confirm", "save", false);
        server.stop();

        let server = Server::start(&project, "notes");
        let mut tab = later_run(&project, &server);
        tab.pass(&["look/a", "look/b", "save/a"]);
        assert_a_no_stands_until_a_write(&project, &mut tab);
        server.stop();
    }
}

#[test]
fn nor_can_one_that_was_asked_before_the_failure() {
    let project = project(&recipe("cat count"));
    let server = Server::start(&project, "notes");
    let mut first = Tab::open(&project, &server);
    let mut second = later_run(&project, &server);
    for tab in [&mut first, &mut second] {
        tab.pass(&["look/a", "look/b", "save/a"]);
    }
    first.press("confirm", "save", false);
    second.press("confirm", "save", true);
    uat(&project, "gate notes").exits(1).says("Ada said that what was shown is wrong");
    uat(&project, "gate notes --lenient").exits(0);
    uat(&project, &format!("triage notes --run {RUN} --confirm save --by Bo --evidence seen"))
        .exits(0);
    uat(&project, "gate notes").exits(0);
    server.stop();
}

#[test]
fn one_that_states_no_outcome_stands_by_its_evidence() {
    let project = with_a_lost_write();
    let mut triage = read_json(&project, TRIAGE);
    let evidence = &mut triage["runs"][0]["writeChecks"][0]["evidence"];
    let (older, _) = evidence.as_str().unwrap().split_once("\noutcome: refuted").unwrap();
    *evidence = older.to_owned().into();
    project.write(TRIAGE, triage.to_string());
    let server = Server::start(&project, "notes");
    assert_it_stands(&project, &mut reopen(&project, &server), FAILURE);
    server.stop();
}

#[test]
fn an_import_with_new_ticks_does_not_open_it_to_a_check_with_no_before() {
    let project = with_a_lost_write();
    let mut run = good_run(&project);
    run["updatedAt"] = "2026-09-16T09:00:00.000Z".into();
    project.write("export.json", run.to_string());
    uat(&project, "page import notes export.json").exits(0);
    uat(&project, "triage notes --verify").exits(1).says(FAILURE);
}

#[test]
fn a_comparison_whose_before_was_lost_cannot_be_confirmed_and_has_to_be_done_again() {
    let mut recipe = recipe(INCREASED);
    recipe["steps"][1]["expect"] = super::step("save", "ab")["expect"].clone();
    let project = project(&recipe);
    let server = Server::start(&project, "notes");
    Tab::open(&project, &server).pass(&["save/a"]);
    server.stop();

    let server = Server::start(&project, "notes");
    let mut tab = reopen(&project, &server);
    tab.pass(&["save/b"]);
    assert_eq!(tab.outcome("save"), ["broken", "uncompared"]);
    assert_eq!(tab.press("confirm", "save", true), 409);
    uat(&project, "gate notes").exits(1).says("do the step again");
    uat(&project, "run").exits(1);

    tab.set("save/a", "state", Value::Null);
    tab.set("save/b", "state", Value::Null);
    project.write(COUNT, "1");
    tab.pass(&["save/a", "save/b"]);
    uat(&project, "gate notes").exits(0);
    server.stop();
}
