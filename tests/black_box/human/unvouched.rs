//! A run whose app's mock belongs to a process that is frozen or killed.

use rustix::process::Signal;
use uat_tests::{Sandbox, wait_until};

use super::guests::guest;
use super::server::{Server, Tab, Up};
use super::strays::{begin, finish, overrule, play, stray, with_mock};
use super::{INCREASED, RUN, TRIAGE, good_run, project, recipe, run_path, uat};
use crate::stand_ins::late::TOLD;

pub const UNVOUCHED: &str = "so a stray request may have gone unrecorded";

fn owner_and_project() -> (Sandbox, Sandbox) {
    (with_mock(Up::APP), project(&recipe(INCREASED)))
}

fn await_gate(project: &Sandbox, words: &str) {
    wait_until(words, || uat(project, "gate notes").stdout.contains(words));
}

#[test]
fn it_does_not_pass_while_the_owner_is_frozen_and_the_owner_s_waking_settles_it() {
    for has_strayed in [false, true] {
        let (owner, project) = owner_and_project();
        let up = Up::start(&owner, &owner);
        let guest = guest(&project, &project, &up.url);
        up.live.signal(Signal::STOP);
        if has_strayed {
            owner.write("stray", "");
        }
        play(&project, &mut Tab::open(&project, &guest), "1");
        guest.kill();
        let [gate, run] = ["gate notes", "run"].map(|it| uat(&project, it));
        up.live.signal(Signal::CONT);
        gate.exits(1).says(UNVOUCHED);
        run.exits(1).says(UNVOUCHED);

        await_gate(&project, if has_strayed { TOLD } else { "notes: passed" });
        up.stop();
        uat(&project, "gate notes").exits(has_strayed.into());
    }
}

#[test]
fn an_owner_that_is_frozen_after_the_last_answer_is_noticed_and_a_person_can_overrule_that() {
    let (owner, project) = owner_and_project();
    let up = Up::start(&owner, &owner);
    let guest = guest(&project, &project, &up.url);
    play(&project, &mut Tab::open(&project, &guest), "1");
    uat(&project, "gate notes").exits(0);
    up.live.signal(Signal::STOP);
    await_gate(&project, UNVOUCHED);
    uat(&project, "gate notes --lenient").exits(0).says(UNVOUCHED);
    uat(&project, "triage notes").says("uat/services: the `uat` that had");
    overrule(&project, RUN);
    up.live.kill();
    guest.stop();
    uat(&project, "gate notes").exits(0);
}

#[test]
fn an_owner_that_is_killed_just_after_its_stray_request_was_overruled_fails_the_run_again() {
    let (owner, project) = owner_and_project();
    let up = Up::start(&owner, &owner);
    let guest = guest(&project, &project, &up.url);
    let mut tab = Tab::open(&project, &guest);
    play(&project, &mut tab, "1");
    stray(&owner, &mut tab);
    guest.stop();
    overrule(&project, RUN);
    up.live.kill();
    uat(&project, "gate notes").exits(1).says(UNVOUCHED);
}

#[test]
fn a_killed_owner_s_runs_stand_until_they_are_played_again() {
    let (owner, project) = owner_and_project();
    let up = Up::start(&owner, &owner);
    let first = guest(&project, &project, &up.url);
    play(&project, &mut Tab::open(&project, &first), "1");
    uat(&project, "gate notes").exits(0);
    up.live.kill();
    first.stop().says("these runs cannot pass").says(RUN);
    uat(&project, "gate notes").exits(1).says(UNVOUCHED);

    let terminal = Sandbox::new();
    let up = Up::start(&terminal, &owner);
    let second = guest(&project, &project, &up.url);
    let mut tab = begin(&project, &second, "20260916-bo-0002");
    play(&project, &mut tab, "2");
    finish(&mut tab);
    second.stop();
    uat(&project, "gate notes").exits(0);
    up.stop();
}

#[test]
fn an_owner_that_ends_with_a_stray_request_unrecorded_counts_as_killed() {
    let (owner, project) = owner_and_project();
    let up = Up::start(&owner, &owner);
    let guest = guest(&project, &project, &up.url);
    play(&project, &mut Tab::open(&project, &guest), "1");
    uat(&project, "gate notes").exits(0);
    let run = project.read(&run_path(RUN));
    project.write(&run_path(RUN), "unreadable");
    owner.write("parting", "");
    let ran = up.stop();
    project.write(&run_path(RUN), run);
    ran.says("cannot be stored in a tester's run");
    guest.stop();
    uat(&project, "gate notes").exits(1).says(UNVOUCHED);
}

#[test]
fn an_owner_that_is_stopped_before_the_page_leaves_nothing_against_the_run() {
    let (owner, project) = owner_and_project();
    let up = Up::start(&owner, &owner);
    let guest = guest(&project, &project, &up.url);
    let mut tab = Tab::open(&project, &guest);
    play(&project, &mut tab, "1");
    up.stop();
    tab.pass(&["look/a"]);
    let ran = guest.stop();
    assert!(!ran.stderr.contains("does not answer"), "{ran}");
    uat(&project, "gate notes").exits(0);
}

#[test]
fn an_owner_that_is_frozen_or_killed_after_serve_has_ended_does_not_vouch() {
    for is_killed in [false, true] {
        let (owner, project) = owner_and_project();
        let up = Up::start(&owner, &owner);
        let guest = guest(&project, &project, &up.url);
        play(&project, &mut Tab::open(&project, &guest), "1");
        guest.stop();
        uat(&project, "gate notes").exits(0).says("the app is still up");
        up.live.signal(Signal::STOP);
        owner.write("stray", "");
        if is_killed {
            up.live.kill();
            uat(&project, "gate notes").exits(1).says(UNVOUCHED);
        } else {
            let gate = uat(&project, "gate notes");
            up.live.signal(Signal::CONT);
            gate.exits(1).says(UNVOUCHED);
            await_gate(&project, TOLD);
            up.stop();
        }
    }
}

#[test]
fn a_serve_with_mocks_of_its_own_has_to_vouch_too() {
    let project = with_mock("");
    let server = Server::start(&project, "notes");
    play(&project, &mut Tab::open(&project, &server), "1");
    uat(&project, "gate notes").exits(0);
    server.kill();
    uat(&project, "gate notes").exits(1).says(UNVOUCHED);
    overrule(&project, RUN);
    uat(&project, "gate notes").exits(0);
}

#[test]
fn an_owner_leaves_nothing_behind_even_after_a_second_ctrl_c_and_a_copy_made_before_fails() {
    let teardown = "[[teardown]]\nkind = 'command'\ntext = 'touch tearing-down; sleep 600'";
    let project = with_mock(teardown);
    let server = Server::start(&project, "notes");
    play(&project, &mut Tab::open(&project, &server), "1");
    let copy = project.read(TRIAGE);
    server.live.signal(Signal::INT);
    wait_until("the teardown has begun", || project.path("tearing-down").exists());
    server.live.signal(Signal::TERM);
    server.live.finish().exits(130);

    let gate = uat(&project, "gate notes").exits(0);
    assert_eq!(gate.stderr, "");
    assert!(!project.read(TRIAGE).contains("uat/services"));
    assert_eq!(project.path(TRIAGE).parent().unwrap().read_dir().unwrap().count(), 1);
    project.write(TRIAGE, copy);
    uat(&project, "gate notes").exits(1).says(UNVOUCHED);
}

#[test]
fn a_run_that_was_overruled_is_marked_again_while_its_owner_lives() {
    let (owner, project) = owner_and_project();
    let up = Up::start(&owner, &owner);
    let guest = guest(&project, &project, &up.url);
    let mut tab = Tab::open(&project, &guest);
    stray(&owner, &mut tab);
    play(&project, &mut tab, "1");
    guest.stop();
    overrule(&project, RUN);
    wait_until("it is marked", || project.read(TRIAGE).contains("\"uat/services/"));
    uat(&project, "gate notes").exits(0);
    up.live.kill();
    uat(&project, "gate notes").exits(1).says(UNVOUCHED);
}

#[test]
fn no_answer_is_stored_that_cannot_be_marked() {
    let project = with_mock("");
    let server = Server::start(&project, "notes");
    let run = good_run(&project);
    project.write(TRIAGE, "unreadable");
    assert_eq!(server.post("save", &run).0, 500);
    assert!(!project.path(&run_path(RUN)).exists());
    std::fs::remove_file(project.path(TRIAGE)).unwrap();
    assert_eq!(server.post("save", &run).0, 200);
    server.stop().says("answers cannot be saved");
}
