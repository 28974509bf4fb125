//! A request that a mock has no route for, while a page is served.

use uat_tests::{Sandbox, wait_until};

use super::server::{Server, Tab};
use super::testers::second_tester;
use super::{COUNT, INCREASED, project, recipe, uat};
use crate::stand_ins::late::{STRAY, TOLD, services};

fn with_mock(more: &str) -> Sandbox {
    project(&recipe(INCREASED)).file("uat.toml", services() + more)
}

fn play(project: &Sandbox, tab: &mut Tab, count: &str) {
    project.write(COUNT, count);
    tab.pass(&["look/a", "look/b", "save/a", "extra/a"]);
    assert_eq!(tab.outcome("save"), ["verified"]);
}

#[test]
fn it_is_shown_and_fails_the_run_until_somebody_overrules_it() {
    let project = with_mock("");
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    assert_eq!(tab.view["serviceFailed"], false);
    project.write("stray", "");
    wait_until("the page is told", || {
        tab.settle();
        tab.view["serviceFailed"] == true
    });
    play(&project, &mut tab, "1");
    uat(&project, "gate notes").exits(1).says(TOLD);
    server.stop().says(TOLD);
    uat(&project, "run").exits(1).says(TOLD);
    uat(&project, "gate notes --lenient").exits(0).says(TOLD);
    uat(&project, "triage notes").says(&format!("uat/services: pay: {TOLD}"));
    uat(&project, "triage notes --confirm uat/services --by Bo --evidence my-own-curl").exits(0);
    uat(&project, "gate notes").exits(0);
    uat(&project, "run").exits(0);
}

#[test]
fn one_from_a_teardown_or_the_stop_fails_the_run_and_not_the_next_on_a_fresh_app() {
    let teardown =
        format!("[[teardown]]\nkind = 'command'\ntext = 'if test -e tearing; then {STRAY}; fi'");
    for cause in ["parting", "tearing"] {
        let project = with_mock(&teardown).file(cause, "");
        let server = Server::start(&project, "notes");
        play(&project, &mut Tab::open(&project, &server), "1");
        uat(&project, "gate notes").exits(0);
        server.stop().says(TOLD);
        uat(&project, "gate notes").exits(1).says(TOLD);

        std::fs::remove_file(project.path(cause)).unwrap();
        let server = Server::start(&project, "notes");
        let mut bo = second_tester(&project, &server);
        bo.run["finishedAt"] = "2026-09-16T08:30:00.000Z".into();
        bo.run["editedAt"]["finishedAt"] = "2026-09-16T08:30:00.000Z".into();
        play(&project, &mut bo, "2");
        server.stop();
        uat(&project, "gate notes").exits(0);
    }
}
