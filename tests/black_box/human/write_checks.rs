//! What the served page makes of a verify, before and after the tester's step.

use serde_json::{Value, json};
use uat_tests::Sandbox;

use super::server::{Server, Tab};
use super::{COUNT, INCREASED, RUN, TRIAGE, project, read_json, recipe, uat, writing_step};

/// Starts a run of `recipe`, and passes its first step.
fn playing(recipe: &Value, play: impl FnOnce(&Sandbox, &mut Tab)) -> Sandbox {
    let project = project(recipe);
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    tab.pass(&["look/a", "look/b"]);
    play(&project, &mut tab);
    server.stop();
    project
}

/// Two steps, `save` and `again`, that each add to the count.
fn two_writes() -> Value {
    let mut recipe = recipe(INCREASED);
    recipe["steps"][2] = writing_step("again", INCREASED);
    recipe
}

#[test]
fn a_verify_with_expectations_records_its_own_check() {
    let project = playing(&recipe(INCREASED), |project, tab| {
        project.write(COUNT, "1");
        tab.pass(&["save/a"]);
        assert_eq!(tab.outcome("save"), ["verified"]);
    });
    uat(&project, "gate notes").exits(0);
    let entry = &read_json(&project, TRIAGE)["runs"][0];
    assert_eq!(
        (&entry["runId"], &entry["writeChecks"][0]["verified"]),
        (&json!(RUN), &json!(true))
    );
    let evidence = entry["writeChecks"][0]["evidence"].as_str().unwrap();
    assert!(evidence.contains("before:\n0\nafter:\n1\n"), "{evidence}");
}

#[test]
fn a_failed_expectation_cannot_be_confirmed_but_can_be_checked_again() {
    playing(&recipe(INCREASED), |project, tab| {
        tab.pass(&["save/a"]);
        assert_eq!(tab.outcome("save"), ["refuted", "unchanged"]);
        assert_eq!(tab.press("confirm", "save", true), 409);
        uat(project, "gate notes").exits(1).says("its write is not verified");
        project.write(COUNT, "1");
        tab.press("check", "save", false);
        uat(project, "gate notes").exits(0);
    });
}

#[test]
fn a_verify_without_expectations_or_with_a_claim_is_the_tester_s_to_confirm() {
    for verify in ["cat count", "cat count — it went up\nexpect exit_code == 0"] {
        playing(&recipe(verify), |project, tab| {
            tab.pass(&["save/a"]);
            assert_eq!(tab.outcome("save"), ["doubtful", "unchanged", "unjudged"]);
            project.write(COUNT, "1");
            tab.press("check", "save", false);
            assert_eq!(tab.outcome("save"), ["doubtful", "unjudged"]);
            uat(project, "gate notes").exits(1).says("nobody has confirmed it");
            tab.press("confirm", "save", true);
            uat(project, "gate notes").exits(0);
            tab.press("confirm", "save", false);
            uat(project, "gate notes").exits(1).says("Ada said that what was shown is wrong");
        });
    }
}

#[test]
fn a_verify_that_held_before_the_step_does_not_show_the_write() {
    let project = playing(&recipe("cat count\nexpect stdout number >= 0"), |_, tab| {
        tab.pass(&["save/a"]);
        assert_eq!(tab.outcome("save"), ["doubtful", "unchanged", "heldBefore"]);
    });
    uat(&project, "triage notes --verify").exits(1);
    uat(&project, "gate notes").exits(1).says("held before the step too");
}

#[test]
fn a_write_that_must_be_refused_is_shown_by_unchanged() {
    playing(&recipe("cat count\nexpect stdout unchanged"), |_, tab| {
        tab.pass(&["save/a"]);
        assert_eq!(tab.outcome("save"), ["verified"]);
    });
}

#[test]
fn a_verify_that_cannot_be_made_cannot_be_confirmed() {
    let mut recipe = recipe("");
    recipe["steps"][1]["verify"] = json!({ "kind": "sql", "text": "delete from notes" });
    recipe["witnesses"] = json!([{ "id": "w", "proof": "select count(*) as n from notes — one" }]);
    let project = project(&recipe).file("uat.toml", "verifiers.sql.url = 'sqlite://notes.db'");
    let database = rusqlite::Connection::open(project.path("notes.db")).unwrap();
    database.execute_batch("create table notes as select 1 as id").unwrap();
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    assert_eq!(tab.view["witnesses"][0]["after"], "n\n-\n1\n(1 row)");
    tab.pass(&["save/a"]);
    assert_eq!(tab.outcome("save")[0], "broken");
    assert_eq!(tab.press("confirm", "save", true), 409);
    server.stop();
    assert_eq!(database.query_row("select id from notes", [], |row| row.get(0)), Ok(1));
}

#[test]
fn ticking_again_takes_a_confirmation_back() {
    playing(&recipe("cat count"), |project, tab| {
        tab.pass(&["save/a"]);
        tab.press("confirm", "save", true);
        tab.set("save/a", "note", "a note is no tick");
        uat(project, "gate notes").exits(0);
        tab.set("save/a", "state", "failed");
        tab.pass(&["save/a"]);
        uat(project, "gate notes").exits(1);
    });
}

#[test]
fn one_step_s_write_does_not_count_for_the_next() {
    playing(&two_writes(), |project, tab| {
        project.write(COUNT, "1");
        tab.pass(&["save/a", "again/a"]);
        assert_eq!(tab.outcome("save"), ["verified"]);
        assert_eq!(tab.outcome("again"), ["refuted", "unchanged"]);
    });
}

#[test]
fn one_step_s_write_does_not_count_for_an_earlier_one() {
    playing(&two_writes(), |project, tab| {
        tab.pass(&["save/a"]);
        project.write(COUNT, "1");
        tab.pass(&["again/a"]);
        tab.press("check", "save", false);
        assert_eq!(tab.outcome("again"), ["verified"]);
        assert_eq!(tab.outcome("save"), ["doubtful", "otherWrites"]);
    });
}

#[test]
fn writes_answered_out_of_order_are_in_doubt() {
    playing(&two_writes(), |project, tab| {
        project.write(COUNT, "1");
        tab.pass(&["again/a", "save/a"]);
        assert_eq!(tab.outcome("again"), ["doubtful", "otherWrites"]);
        assert_eq!(tab.outcome("save"), ["doubtful", "otherWrites"]);
    });
}

#[test]
fn a_verified_write_survives_a_restart_and_is_not_lent_to_another_run() {
    let project = playing(&recipe(INCREASED), |project, tab| {
        project.write(COUNT, "1");
        tab.pass(&["save/a"]);
    });
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    assert_eq!(tab.outcome("save"), ["verified"]);
    uat(&project, "gate notes").exits(0);

    tab.run["runId"] = "20260916-bo-0002".into();
    tab.run["finishedAt"] = "2026-09-16T09:00:00.000Z".into();
    tab.pass(&["look/a", "look/b", "save/a"]);
    uat(&project, "gate notes").exits(1).says("20260916-bo-0002");
    server.stop();
}

#[test]
fn a_restart_does_not_take_the_state_after_a_step_for_its_before() {
    let project = playing(&recipe("cat count\nexpect stdout unchanged"), |project, tab| {
        project.write(COUNT, "1");
        tab.pass(&["save/a"]);
    });
    let server = Server::start(&project, "notes");
    assert_eq!(Tab::open(&project, &server).outcome("save"), ["broken", "uncompared"]);
    uat(&project, "gate notes").exits(1);
    server.stop();
}
