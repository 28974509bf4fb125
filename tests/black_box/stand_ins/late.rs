//! A request that no route answers, when no case is under way to fail for it.

use rustix::process::Signal;
use uat_tests::{Sandbox, wait_until};

use super::project;
use crate::lifecycle::rig::Live;
use crate::recipes::{shell, story};

/// Asks the mock for something that it has no route for.
pub const STRAY: &str = "curl -s --noproxy \"*\" {{services.pay.url}}/bye";
pub const TOLD: &str = "no route of the mock `pay` answers GET /bye";

/// The mock `pay`, and a worker that makes the request whenever the file `stray` appears, and as it
/// stops if the file `parting` is there.
pub fn services() -> String {
    format!(
        "[services.pay]\nuse = 'mock'\n[services.worker]\nstop_grace = '100ms'\n\
         start = 'while sleep 0.02; do if test -e stray; then {STRAY}; rm stray; fi; done'\n\
         stop = 'if test -e parting; then {STRAY}; fi'\n"
    )
}

fn with_worker() -> Sandbox {
    let verify = format!("verify = {}", shell("true", "expect = 'exit_code == 0'"));
    project(&[story("A", &verify)]).file("uat.toml", services())
}

#[test]
fn it_fails_a_try() {
    let project = with_worker();
    project.uat(&["try", "command", "true"]).exits(0);
    project.write("parting", "");
    project.uat(&["try", "command", "true", "--json"]).exits(1).says(TOLD).says("\"ok\": false");
}

#[test]
fn up_and_the_watch_tell_of_it_when_they_are_stopped() {
    for (args, ready) in [(&["up"][..], "Ready for"), (&["run", "--watch"], "Watching for")] {
        let project = with_worker().file("parting", "");
        let live = Live::start(&project, project.command(args));
        wait_until("it is ready", || project.read("uat.err").contains(ready));
        live.signal(Signal::INT);
        live.finish().exits(130).says(TOLD);
    }
}

#[test]
fn the_watch_tells_of_it_while_it_waits() {
    let project = with_worker();
    let live = Live::start(&project, project.command(&["run", "--watch"]));
    wait_until("it waits", || project.read("uat.err").contains("Watching for"));
    project.write("stray", "");
    wait_until("it tells", || project.read("uat.err").contains(TOLD));
    live.signal(Signal::INT);
    live.finish().exits(130).says("AFTER_LAST_CASE");
}
