//! However `uat` is ended, the app is gone and the evidence is on disk.

use rustix::process::{Signal, kill_process_group};
use uat_tests::{Sandbox, wait_until};

use super::rig::{GATE, Rig, app, app_was_killed, under_env};

const CUT_SHORT: [&str; 3] = ["r/s1 pass", "r/s2 skip INTERRUPTED", "r/s3 skip INTERRUPTED"];

/// A daemonised app and service, and a run that gets stuck in a command check with a daemon.
fn busy_project() -> Sandbox {
    let service = "\n[services.side]\nstart = 'unruly fork setsid fork hang'";
    let stuck = "$ unruly fork setsid fork touch=stuck hang; unruly hang";
    app("unruly fork setsid fork listen hang", service).steps(&["GET /page", stuck, "GET /page"])
}

#[test]
fn an_interrupted_run_leaves_no_process_and_writes_complete_reports() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::HUP, 129)] {
        let project = busy_project();
        let live = under_env(&project, &["--default-signal"]);
        project.await_line("stuck");
        live.signal(signal);
        let ran = live.finish().exits(code).has_outcomes(&CUT_SHORT);
        assert_eq!(ran.record()["finished"], true);
        assert_eq!(ran.read("junit.xml").matches("<skipped").count(), 2);
        assert!(ran.read("transcript.md").contains("Step 3"));
    }
}

#[test]
fn a_signal_cuts_short_a_request_that_the_app_never_answers() {
    let project = app("unruly listen hang", "").steps(&["GET /page", GATE, "GET /page"]);
    let live = project.begin();
    project.await_line("at-gate");
    live.signal(Signal::INT);
    live.finish().exits(130).has_outcomes(&CUT_SHORT);
}

#[test]
fn ctrl_c_reaches_only_uat_which_then_stops_the_app_in_good_order() {
    let project = app("unruly on-term=touch=terminated,exit=0 listen hang", "");
    let project = project.steps(&["$ unruly touch=stuck hang"]);
    let live = project.begin();
    project.await_line("stuck");
    kill_process_group(live.pid(), Signal::INT).unwrap();
    live.finish().exits(130).has_outcomes(&["r/s1 skip INTERRUPTED"]);
    assert!(project.path("terminated").exists());
}

#[test]
fn a_signal_ends_a_build_or_the_wait_for_readiness() {
    let stuck = "unruly touch=stuck hang";
    for project in [app(stuck, ""), app("unruly listen hang", &format!("build = '{stuck}'"))] {
        let live = project.begin();
        project.await_line("stuck");
        live.signal(Signal::TERM);
        live.finish().exits(143).has_outcomes(&["r/s1 skip INTERRUPTED"]);
    }
}

#[test]
fn the_reports_are_written_before_the_grace_and_a_second_signal_skips_it() {
    let project = app("unruly on-term=touch=terminated listen hang", "");
    let project = project.steps(&["GET /page", "$ unruly touch=stuck hang"]);
    let live = project.begin();
    project.await_line("stuck");
    live.signal(Signal::INT);
    project.await_line("terminated");
    for report in ["junit.xml", "run.json", "transcript.md", "app.log"] {
        assert!(project.path(".uat/latest").join(report).exists(), "{report}");
    }
    live.signal(Signal::TERM);
    assert!(app_was_killed(&live.finish().exits(130)));
}

#[test]
fn a_signal_that_the_parent_passes_on_as_well_counts_once() {
    let start = "unruly on-term=touch=terminated,await=open,exit=0 listen hang";
    let project = app(start, "").steps(&["$ unruly touch=stuck hang"]);
    let live = project.begin();
    project.await_line("stuck");
    let kill = format!("kill -INT {}", live.child.id());
    assert!(project.command_for("sh".as_ref(), &["-c", &kill]).status().unwrap().success());
    live.signal(Signal::INT);
    project.await_line("terminated");
    project.write("open", "");
    assert!(!app_was_killed(&live.finish().exits(130)));
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let project = app("unruly listen hang", "").steps(&[GATE]);
    let live = under_env(&project, &["--ignore-signal=HUP"]);
    project.await_line("at-gate");
    live.signal(Signal::HUP);
    project.write("open", "");
    live.finish().exits(0);
}

#[test]
fn after_sigkill_nothing_survives_and_the_reports_can_be_rebuilt() {
    let project = busy_project();
    let live = project.begin();
    project.await_line("stuck");
    let journal = || project.read(".uat/latest/events.jsonl");
    wait_until("the first case is in the journal", || journal().contains("\"verdict\""));
    live.kill();
    let ran = project.uat(&["report", ".uat/latest"]);
    assert_eq!(ran.outcomes()[0], "r/s1 pass");
    assert_eq!(ran.record()["finished"], false);
    assert!(ran.read("junit.xml").contains("<error"), "it must not read as green");
}

#[test]
fn after_sigkill_an_app_that_ignores_sigterm_is_still_ended() {
    let start = "unruly fork setsid on-term listen hang";
    let project = app(start, "stop_grace = '200ms'").steps(&[GATE]);
    let live = project.begin();
    project.await_line("at-gate");
    live.kill();
}
