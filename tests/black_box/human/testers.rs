//! What else may befall a served run: a second tester, a blocked step, an app that dies.

use serde_json::json;
use uat_tests::{Sandbox, wait_until};

use super::guests::guest;
use super::server::{Server, Tab, Up};
use super::strays::{begin, finish, play, play_anew};
use super::{
    COUNT, INCREASED, RUN, TRIAGE, blank_run, line, project, read_json, recipe, run_path, uat,
};

pub fn second_tester<'a>(project: &Sandbox, server: &'a Server<'a>) -> Tab<'a> {
    let mut run = blank_run(project);
    (run["runId"], run["tester"]) = ("20260916-bo-0002".into(), "Bo".into());
    Tab::of(server, run)
}

#[test]
fn a_change_that_either_of_two_testers_may_have_made_is_in_doubt_for_both() {
    let project = project(&recipe(INCREASED));
    let server = Server::start(&project, "notes");
    let mut tabs = [Tab::open(&project, &server), second_tester(&project, &server)];
    project.write(COUNT, "1");
    for tab in &mut tabs {
        tab.pass(&["look/a", "look/b", "save/a"]);
        assert_eq!(tab.outcome("save"), ["doubtful", "otherRun"]);
    }
    uat(&project, "gate notes").exits(1).says("another run may have made the change");
    server.stop();
}

#[test]
fn testers_who_take_turns_are_not_in_doubt() {
    let project = project(&recipe(INCREASED));
    let server = Server::start(&project, "notes");
    let mut ada = Tab::open(&project, &server);
    project.write(COUNT, "1");
    ada.pass(&["save/a"]);
    let mut bo = second_tester(&project, &server);
    ada.pass(&["look/a"]);
    project.write(COUNT, "2");
    bo.pass(&["save/a"]);
    assert_eq!([ada.outcome("save"), bo.outcome("save")], [["verified"]; 2]);
    server.stop();
}

#[test]
fn a_tester_who_may_try_a_write_again_puts_another_s_in_doubt() {
    // The last is refuted, since nothing is stored by then.
    for state in ["blocked", "failed", "passed"] {
        let project = project(&recipe(INCREASED));
        let server = Server::start(&project, "notes");
        let mut run = blank_run(&project);
        run["finishedAt"] = json!(null);
        let mut ada = Tab::of(&server, run);
        ada.set("save/a", "state", state);
        let mut bo = second_tester(&project, &server);
        project.write(COUNT, "1");
        if state == "passed" {
            ada.press("check", "save", false);
        }
        bo.pass(&["look/a", "look/b", "save/a"]);
        assert_eq!(bo.outcome("save"), ["doubtful", "otherRun"], "{state}");
        uat(&project, "gate notes").exits(1);
        server.stop();
    }
}

#[test]
fn a_run_that_was_finished_with_its_write_blocked_puts_no_later_one_in_doubt() {
    let project = project(&recipe(INCREASED));
    let server = Server::start(&project, "notes");
    let mut ada = Tab::open(&project, &server);
    ada.set("save/a", "state", "blocked");
    let mut bo = second_tester(&project, &server);
    project.write(COUNT, "1");
    bo.pass(&["save/a"]);
    assert_eq!(bo.outcome("save"), ["verified"]);
    server.stop();
}

#[test]
fn a_blocked_step_is_not_checked_until_it_is_done() {
    let project = project(&recipe(INCREASED));
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    tab.set("save/a", "state", "blocked");
    assert_eq!(tab.view["checks"], json!({}));
    assert!(!project.path(TRIAGE).exists());
    project.write(COUNT, "1");
    tab.pass(&["save/a"]);
    assert_eq!(tab.outcome("save"), ["verified"]);
    server.stop();
}

#[test]
fn the_page_outlives_the_app_and_keeps_saving() {
    let app = "secrets = ['password']\nvars.password = 'open-sesame-42'\n[app]\n\
        start = 'until test -e crash; do sleep 0.05; done; echo lost open-sesame-42; exit 7'\n\
        ready = { kind = 'command', text = 'true' }";
    let project = project(&recipe(INCREASED)).file("uat.toml", app);
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    assert_eq!(tab.view["appDied"], false);
    project.write("crash", "");
    wait_until("the page is told", || {
        tab.settle();
        tab.view["appDied"] == true
    });
    tab.set("look/a", "note", "It crashed");
    assert_eq!(line(&mut read_json(&project, &run_path(RUN)), "look/a")["note"], "It crashed");
    assert!(project.read(".uat/human/notes/app.log").contains("lost [REDACTED]"));
    project.write(COUNT, "1");
    tab.pass(&["look/a", "look/b", "save/a"]);
    let ran = server.stop().says("lost [REDACTED]");
    assert_eq!(ran.stderr.matches("The page stays up").count(), 1, "{ran}");

    uat(&project, "gate notes").exits(1).says("was played, app ended with exit status 7");
    uat(&project, "gate notes --lenient").exits(0);
    uat(&project, "triage notes").says("uat/app: app ended");
    uat(&project, "triage notes --confirm uat/app --by Bo --evidence unplugged").exits(0);
    uat(&project, "gate notes").exits(0);
}

#[test]
fn a_death_stands_until_a_later_run_has_done_each_step() {
    let app = "[app]\nstart = 'until rm crash; do sleep 0.05; done; exit 7'\nready = { kind = 'command', text = 'true' }";
    let project = project(&recipe(INCREASED)).file("uat.toml", app);
    play_anew(&project, "20260916-ada-0001", &["extra/a"]);
    uat(&project, "gate notes").exits(0);

    let server = Server::start(&project, "notes");
    let mut tab = begin(&project, &server, "20260916-ada-0002");
    project.write("crash", "");
    wait_until("the page is told", || {
        tab.settle();
        tab.view["serviceFailed"] == true
    });
    server.stop();
    let stands = "while the run 20260916-ada-0002 was played, app ended";
    uat(&project, "gate notes").exits(1).says(stands);
    play_anew(&project, "20260916-ada-0003", &[]);
    uat(&project, "gate notes").exits(1).says(stands);
    play_anew(&project, "20260916-ada-0004", &["extra/a"]);
    uat(&project, "gate notes").exits(0);
}

#[test]
fn the_death_of_the_app_of_uat_up_fails_the_run_and_none_that_is_played_once_it_is_back() {
    let port = uat_tests::free_port();
    let app = format!(
        "[app]\nurl = 'http://127.0.0.1:{port}'\n\
         start = 'python3 -m http.server --bind 127.0.0.1 {port} & until rm crash; do sleep 0.05; done; exit 7'"
    );
    let (owner, project) = (Sandbox::new().file("uat.toml", app), project(&recipe(INCREASED)));
    let up = Up::start(&owner, &owner);
    let server = guest(&project, &project, &up.url);
    let mut tab = begin(&project, &server, RUN);
    play(&project, &mut tab, "1");
    owner.write("crash", "");
    up.live.finish().exits(3);
    finish(&mut tab);
    let mut await_death = |has_died: bool| {
        wait_until("the page is told", || {
            tab.settle();
            tab.view["appDied"] == has_died && tab.view["serviceFailed"] == true
        });
    };
    await_death(true);
    uat(&project, "gate notes").exits(1).says("the app or a service died");

    let terminal = Sandbox::new();
    let up = Up::start(&terminal, &owner);
    await_death(false);
    let mut tab = begin(&project, &server, "20260916-ada-0002");
    play(&project, &mut tab, "2");
    finish(&mut tab);
    up.stop();
    server.stop();
    uat(&project, "gate notes").exits(0);
}
