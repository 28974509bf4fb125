//! A request that a mock has no route for, while a page is served.

use serde_json::Value;
use uat_tests::{Sandbox, wait_until};

use super::server::{Server, Tab};
use super::{COUNT, INCREASED, RUN, blank_run, json_of, project, recipe, uat};
use crate::stand_ins::late::{STRAY, TOLD, services};

pub fn with_mock(more: &str) -> Sandbox {
    project(&recipe(INCREASED)).file("uat.toml", services() + more)
}

pub fn play(project: &Sandbox, tab: &mut Tab, count: &str) {
    project.write(COUNT, count);
    tab.pass(&["look/a", "look/b", "save/a", "extra/a"]);
    assert_eq!(tab.outcome("save"), ["verified"]);
}

/// A run that begins now, and has no end yet.
pub fn begin<'a>(project: &Sandbox, server: &'a Server<'a>, id: &str) -> Tab<'a> {
    let mut run = blank_run(project);
    (run["runId"], run["startedAt"], run["finishedAt"]) = (id.into(), now(), Value::Null);
    Tab::of(server, run)
}

/// Dates the answers and the end of the run now.
pub fn finish(tab: &mut Tab) {
    let edits = tab.run["editedAt"].as_object_mut().unwrap();
    edits.values_mut().for_each(|time| *time = now());
    (tab.run["finishedAt"], tab.run["editedAt"]["finishedAt"]) = (now(), now());
    tab.settle();
}

pub fn now() -> Value {
    format!("{:.3}", jiff::Timestamp::now()).into()
}

/// Plays these lines and the required ones, on a fresh app.
pub fn play_anew(project: &Sandbox, id: &str, more: &[&str]) {
    project.write(COUNT, "0");
    let server = Server::start(project, "notes");
    let mut tab = begin(project, &server, id);
    project.write(COUNT, "1");
    tab.pass(&[&["look/a", "look/b", "save/a"], more].concat());
    finish(&mut tab);
    server.stop();
}

pub fn stray(project: &Sandbox, tab: &mut Tab) {
    assert_eq!(tab.view["serviceFailed"], false);
    project.write("stray", "");
    wait_until("the page is told", || {
        tab.settle();
        tab.view["serviceFailed"] == true
    });
    wait_until("the worker is ready for another", || !project.path("stray").exists());
}

pub fn overrule(project: &Sandbox, run: &str) {
    let call = format!("triage notes --run {run} --confirm uat/services --by QA --evidence mine");
    uat(project, &call).exits(0);
}

/// A project with an app for the first `serve` to start, which no test asks anything of.
fn with_app() -> Sandbox {
    with_mock("[app]\nstart = 'exec sleep 600'\nready = { kind = 'command', text = 'true' }")
}

fn guest<'a>(terminal: &'a Sandbox, project: &Sandbox, host: &Server, id: &str) -> Server<'a> {
    Server::start_in(terminal, project, &[id, "--url", &format!("http://{}", host.host)])
}

#[test]
fn it_is_shown_and_fails_the_run_until_somebody_overrules_it() {
    let project = with_mock("");
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    stray(&project, &mut tab);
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
        play_anew(&project, "20260916-bo-0002", &["extra/a"]);
        uat(&project, "gate notes").exits(0);
    }
}

#[test]
fn the_same_request_after_an_overruling_fails_the_run_again() {
    let project = with_mock("");
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    stray(&project, &mut tab);
    overrule(&project, RUN);
    play(&project, &mut tab, "1");
    uat(&project, "gate notes").exits(0);
    stray(&project, &mut tab);
    server.stop().says(&format!("That fails the run {RUN} again"));
    uat(&project, "gate notes").exits(1).says(TOLD);
    uat(&project, "triage notes").says("before that, QA confirmed it: mine");
}

#[test]
fn one_in_an_unfinished_run_stands_until_its_steps_are_done_again_or_it_is_overruled() {
    const BO: &str = "20260916-bo-0002";
    for is_overruled in [false, true] {
        let project = with_mock("");
        play_anew(&project, RUN, &["extra/a"]);
        let server = Server::start(&project, "notes");
        let mut bo = begin(&project, &server, BO);
        bo.pass(&["extra/a"]);
        stray(&project, &mut bo);
        server.stop();
        uat(&project, "gate notes").exits(1).says(TOLD).says(&format!("--run {BO}"));
        uat(&project, "gate notes --lenient").exits(0).says(TOLD);
        uat(&project, "run").exits(1).says(TOLD);

        if is_overruled {
            overrule(&project, BO);
        } else {
            play_anew(&project, "20260916-cy-0003", &[]);
            uat(&project, "gate notes").exits(1).says(TOLD);
            play_anew(&project, "20260916-di-0004", &["extra/a"]);
        }
        uat(&project, "gate notes").exits(0);
        uat(&project, "run").exits(0);
    }
}

#[test]
fn it_fails_a_run_on_a_serve_that_started_no_app() {
    let (project, terminal) = (with_app(), Sandbox::new());
    let host = Server::start(&project, "notes");
    let guest = guest(&terminal, &project, &host, "notes");
    let mut tab = Tab::open(&project, &guest);
    stray(&project, &mut tab);
    play(&project, &mut tab, "1");
    guest.stop();
    host.stop().says(TOLD);
    uat(&project, "gate notes").exits(1).says(TOLD);
}

#[test]
fn one_at_the_stop_fails_the_run_of_a_guest_that_has_gone_whatever_its_recipe() {
    let mut other = recipe(INCREASED);
    other["id"] = "other".into();
    let project = with_app().file("recipes/other.json", other.to_string()).file("parting", "");
    let (host, terminal) = (Server::start(&project, "other"), Sandbox::new());
    let guest = guest(&terminal, &project, &host, "notes");
    play(&project, &mut Tab::open(&project, &guest), "1");
    guest.kill();
    uat(&project, "gate notes").exits(0);
    host.stop().says(TOLD);
    uat(&project, "gate notes").exits(1).says(TOLD);
    assert_eq!(json_of(&uat(&project, "gate other --json"))["status"], "awaiting");
}

#[test]
fn it_spares_a_guest_s_run_from_before_the_app_and_a_run_on_another_app() {
    let (project, terminals) = (with_app(), [Sandbox::new(), Sandbox::new()]);
    let first = Server::start(&project, "notes");
    let guest = guest(&terminals[0], &project, &first, "notes");
    play(&project, &mut Tab::open(&project, &guest), "1");
    let second = Server::start_in(&terminals[1], &project, &["notes"]);
    begin(&project, &first, "20260916-bo-0002");
    project.write("parting", "");
    second.stop().says(TOLD);
    std::fs::remove_file(project.path("parting")).unwrap();
    guest.stop();
    first.stop();
    uat(&project, "gate notes").exits(0);
}
