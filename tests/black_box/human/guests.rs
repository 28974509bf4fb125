//! A stray request to a mock that another process has, and the runs that no mock watched.

use rustix::process::Signal;
use serde_json::Value;
use uat_tests::{Sandbox, wait_until};

use super::server::{Server, Tab, Up};
use super::strays::{begin, finish, now, play, play_anew, stray, with_mock};
use super::unvouched::UNVOUCHED;
use super::{
    INCREASED, RUN, confirm_save, good_run, project, put, read_json, recipe, run_path, uat,
};
use crate::lifecycle::rig::{Live, Rig};
use crate::stand_ins::late::TOLD;

const BO: &str = "20260916-bo-0002";

pub fn guest<'a>(terminal: &'a Sandbox, project: &Sandbox, url: &str) -> Server<'a> {
    Server::start_in(terminal, project, &["notes", "--url", url])
}

#[test]
fn one_to_the_mock_of_uat_up_fails_the_run_in_this_checkout_or_another() {
    let (owner, other) = (with_mock(Up::APP), project(&recipe(INCREASED)));
    for project in [&owner, &other] {
        let terminals = [Sandbox::new(), Sandbox::new()];
        let up = Up::start(&terminals[0], &owner);
        let guest = guest(&terminals[1], project, &up.url);
        let mut tab = Tab::open(project, &guest);
        stray(&owner, &mut tab);
        play(project, &mut tab, "1");
        uat(project, "gate notes").exits(1).says(TOLD);
        guest.stop();
        up.stop().says("AFTER_LAST_CASE").says("That fails every run that a tester plays");
    }
}

#[test]
fn one_as_uat_up_stops_fails_the_run_of_a_guest_that_has_gone() {
    let (owner, project) = (with_mock(Up::APP).file("parting", ""), project(&recipe(INCREASED)));
    let up = Up::start(&owner, &owner);
    let guest = guest(&project, &project, &up.url);
    play(&project, &mut Tab::open(&project, &guest), "1");
    guest.stop();
    uat(&project, "gate notes").exits(0);
    up.stop();
    uat(&project, "gate notes").exits(1).says(TOLD);
}

#[test]
fn one_during_a_uat_run_fails_both_its_case_and_the_guest_s_run() {
    let waits = "$ echo {{url}} >url; until test -e go; do sleep 0.02; done";
    let (owner, project) = (with_mock(Up::APP).steps(&[waits]), project(&recipe(INCREASED)));
    let run = Live::start(&owner, owner.command(&["run", "recipes/r.toml"]));
    let guest = guest(&project, &project, &owner.await_line("url"));
    stray(&owner, &mut Tab::open(&project, &guest));
    owner.write("go", "");
    run.finish().exits(1).says(TOLD).says("EXPECTATION");
    guest.stop();
}

#[test]
fn it_spares_a_run_whose_address_is_that_of_another_app_with_mocks_of_its_own() {
    let (project, unrelated) = (with_mock(Up::APP), with_mock(Up::APP).file("parting", ""));
    let terminals = [Sandbox::new(), Sandbox::new(), Sandbox::new()];
    let [up, far] = [Up::start(&terminals[0], &project), Up::start(&unrelated, &unrelated)];
    let near = Server::start_in(&terminals[1], &project, &["notes"]);
    let guest = guest(&terminals[2], &project, &up.url);
    play(&project, &mut Tab::open(&project, &guest), "1");
    guest.stop();
    far.stop().says(TOLD);
    project.write("parting", "");
    near.stop().says(TOLD);
    std::fs::remove_file(project.path("parting")).unwrap();
    up.stop();
    uat(&project, "gate notes").exits(0);
}

#[test]
fn one_that_triage_causes_is_recorded_before_it_ends() {
    let causes = "touch stray; while test -e stray; do sleep 0.01; done\nexpect exit_code == 0";
    let config = with_mock(Up::APP).read("uat.toml");
    let (project, terminal) = (project(&recipe(causes)).file("uat.toml", config), Sandbox::new());
    put(&project, &good_run(&project));
    let up = Up::start(&terminal, &project);
    project.uat(&["triage", "notes", "--verify", "--url", &up.url]).exits(1).says(TOLD);
    uat(&project, "gate notes").exits(1).says(TOLD);
    up.stop();
}

#[test]
fn triage_verifies_nothing_until_the_process_with_the_mock_has_answered() {
    let waits = "touch begun; until test -e go; do sleep 0.01; done\nexpect exit_code == 0";
    let (owner, project) = (with_mock(Up::APP), project(&recipe(waits)));
    put(&project, &good_run(&project));
    let up = Up::start(&owner, &owner);
    let call = ["triage", "notes", "--verify", "--url", &up.url];
    let triage = Live::start(&project, project.command(&call));
    wait_until("the verify has begun", || project.path("begun").exists());
    up.live.signal(Signal::STOP);
    project.write("go", "");
    let ran = triage.finish();
    let gate = uat(&project, "gate notes");
    up.live.signal(Signal::CONT);
    ran.exits(3).says("does not answer").says(RUN);
    gate.exits(1).says("it has no write check").says(UNVOUCHED);
    up.stop();
}

/// A project in which a stray request stands against Ada's run.
fn with_standing_stray() -> Sandbox {
    let project = with_mock("");
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    stray(&project, &mut tab);
    play(&project, &mut tab, "1");
    server.stop();
    project
}

#[test]
fn an_imported_run_does_not_answer_it_whatever_it_says_of_itself() {
    let (project, elsewhere) = (with_standing_stray(), with_mock(""));
    play_anew(&elsewhere, BO, &["extra/a"]);
    let mut run: Value = read_json(&elsewhere, &run_path(BO));
    run["updatedAt"] = now();
    project.write("download.json", run.to_string());
    uat(&project, "page import notes download.json").exits(0);
    confirm_save(&project);
    uat(&project, "gate notes").exits(1).says(TOLD).says(&format!("--run {RUN}"));
    uat(&project, "run").exits(1).says(TOLD);

    let cy = "20260916-cy-0003";
    play_anew(&project, cy, &["extra/a"]);
    let mut download = read_json(&project, &run_path(cy));
    download.as_object_mut().unwrap().remove("watchedAt");
    project.write("download.json", download.to_string());
    uat(&project, "page import notes download.json").exits(0);
    uat(&project, "gate notes").exits(0);
}

#[test]
fn a_served_run_answers_it_only_on_an_app_whose_mock_is_watched() {
    let project = with_standing_stray();
    for (id, owner, exit) in [
        (BO, Sandbox::new().file("uat.toml", Up::APP), 1),
        ("20260916-cy-0003", with_mock(Up::APP), 0),
    ] {
        let up = Up::start(&owner, &owner);
        let guest = guest(&project, &project, &up.url);
        let mut tab = begin(&project, &guest, id);
        play(&project, &mut tab, if exit == 1 { "2" } else { "3" });
        finish(&mut tab);
        guest.stop();
        up.stop();
        uat(&project, "gate notes").exits(exit);
    }
}
