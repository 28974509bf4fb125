//! Two `uat page serve` of one project.

use serde_json::json;
use uat_tests::{Sandbox, wait_until};

use super::server::{Server, Tab};
use super::testers::second_tester;
use super::{COUNT, INCREASED, blank_run, json_of, project, recipe, uat};

pub const IN_DOUBT: [&str; 2] = ["doubtful", "otherRun"];

/// Each is started in a terminal of its own.
fn serve_twice<'a>(project: &Sandbox, terminals: &'a [Sandbox; 2]) -> [Server<'a>; 2] {
    terminals.each_ref().map(|it| Server::start_in(it, project, &["notes"]))
}

fn terminals() -> [Sandbox; 2] {
    [Sandbox::new(), Sandbox::new()]
}

#[test]
fn a_change_that_a_tester_on_either_may_have_made_is_in_doubt_for_both() {
    let (project, terminals) = (project(&recipe(INCREASED)), terminals());
    let [one, other] = serve_twice(&project, &terminals);
    let mut tabs = [Tab::open(&project, &one), second_tester(&project, &other)];
    project.write(COUNT, "1");
    for tab in &mut tabs {
        tab.pass(&["look/a", "look/b", "save/a"]);
        assert_eq!(tab.outcome("save"), IN_DOUBT);
    }
    uat(&project, "gate notes").exits(1).says("another run may have made the change");
    one.stop();
    other.stop();
}

#[test]
fn testers_who_take_turns_on_them_are_not_in_doubt() {
    let (project, terminals) = (project(&recipe(INCREASED)), terminals());
    let [one, other] = serve_twice(&project, &terminals);
    let mut ada = Tab::open(&project, &one);
    project.write(COUNT, "1");
    ada.pass(&["save/a"]);
    let mut bo = second_tester(&project, &other);
    project.write(COUNT, "2");
    bo.pass(&["save/a"]);
    assert_eq!([ada.outcome("save"), bo.outcome("save")], [["verified"]; 2]);
    one.stop();
    other.stop();
}

#[test]
fn a_killed_one_of_another_recipe_leaves_its_doubt_and_blocks_nobody() {
    let mut other = recipe(INCREASED);
    other["id"] = "other".into();
    let project = project(&recipe(INCREASED)).file("recipes/other.json", other.to_string());
    let server = Server::start(&project, "notes");
    let mut ada = Tab::open(&project, &server);

    let terminal = Sandbox::new();
    let doomed = Server::start_in(&terminal, &project, &["other"]);
    let mut run = blank_run(&project);
    run["specId"] = "other".into();
    run["specSha256"] = json_of(&uat(&project, "gate other --json"))["fingerprint"].take();
    Tab::of(&doomed, run);
    project.write(COUNT, "1");
    doomed.kill();
    ada.pass(&["save/a"]);
    assert_eq!(ada.outcome("save"), IN_DOUBT);

    let next = Server::start_in(&terminal, &project, &["notes"]);
    let mut bo = second_tester(&project, &next);
    project.write(COUNT, "2");
    bo.pass(&["save/a"]);
    assert_eq!(bo.outcome("save"), ["verified"]);
    next.stop();
    server.stop();
}

#[test]
fn what_the_setup_of_the_second_writes_verifies_nobody_s_step() {
    let setup = "[[setup]]\nkind = 'command'\ntext = 'echo $(($(cat count) + 1)) >count'";
    let (project, terminal) = (project(&recipe(INCREASED)).file("uat.toml", setup), Sandbox::new());
    let server = Server::start(&project, "notes");
    let mut ada = Tab::open(&project, &server);
    Server::start_in(&terminal, &project, &["notes"]).stop();
    ada.pass(&["save/a"]);
    assert_eq!(ada.outcome("save"), IN_DOUBT);
    server.stop();
}

#[test]
fn a_tester_who_begins_elsewhere_while_a_verify_is_made_puts_it_in_doubt() {
    let waits = "if test -e slow; then rm slow; until test -e go; do sleep 0.02; done; fi";
    let (project, terminals) = (project(&recipe(&format!("{waits}; {INCREASED}"))), terminals());
    let [one, other] = serve_twice(&project, &terminals);
    let mut ada = Tab::open(&project, &one);
    project.write("slow", "");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until("the verify has begun", || !project.path("slow").exists());
            second_tester(&project, &other);
            project.write(COUNT, "1");
            project.write("go", "");
        });
        ada.pass(&["save/a"]);
    });
    assert_eq!(ada.outcome("save"), IN_DOUBT);
    one.stop();
    other.stop();
}

#[test]
fn apps_of_their_own_are_told_apart_only_by_a_verify_that_reads_their_own_data() {
    let config = "[app]\nstart = 'sh app.sh {{workdir}}'\nready = { kind = 'command', text = 'test -e {{workdir}}/up' }\n\
                  [verifiers.sql]\nurl = 'sqlite://{{workdir}}/db'";
    let app = "sql() { python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])' \"$@\"; }
        sql $1/db 'create table notes (n)'; touch $1/up
        until test -e save; do sleep 0.02; done
        sql $1/db 'insert into notes values (1)'; echo >>saved; exec sleep 600";
    let own = json!({ "kind": "sql", "text": "select * from notes\nexpect row_count increased" });
    let shared = json!({ "kind": "command", "text": INCREASED });
    for (verify, outcome) in [(own, &["verified"][..]), (shared, &IN_DOUBT)] {
        let mut recipe = recipe("");
        recipe["steps"][1]["verify"] = verify;
        let project =
            project(&recipe).file("uat.toml", config).file("app.sh", app).file("saved", "");
        let terminals = terminals();
        let [one, other] = serve_twice(&project, &terminals);
        let mut tabs = [Tab::open(&project, &one), second_tester(&project, &other)];
        project.write(COUNT, "1");
        project.write("save", "");
        wait_until("both apps have saved", || project.read("saved").lines().count() == 2);
        for tab in &mut tabs {
            tab.pass(&["save/a"]);
            assert_eq!(tab.outcome("save"), outcome);
        }
        one.stop();
        other.stop();
    }
}
