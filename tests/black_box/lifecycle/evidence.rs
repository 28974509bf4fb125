//! However a run ends, its verdict and its logs are true, and its work folder goes.

use std::fs;

use rustix::process::Signal;
use uat_tests::{Sandbox, wait_until};

use super::rig::{Rig, app, project};

/// A Node server that answers as `handler` says.
fn node(handler: &str) -> Sandbox {
    let server = format!(
        "require('http').createServer((request, response) => {{ {handler} }})\
         .listen(process.env.PORT, '127.0.0.1')"
    );
    let config = "[app]\nstart = 'exec node app.js'\nurl = 'http://127.0.0.1:{{port}}'\n\
        env = { PORT = '{{port}}' }\nready_timeout = '1m'\n";
    project(config).file("app.js", server)
}

fn with_own_temp(sandbox: Sandbox) -> Sandbox {
    let temp = sandbox.path("tmp");
    fs::create_dir(&temp).unwrap();
    sandbox.env("TMPDIR", temp.to_str().unwrap())
}

fn left_in_temp(sandbox: &Sandbox) -> Vec<std::ffi::OsString> {
    fs::read_dir(sandbox.path("tmp")).unwrap().map(|it| it.unwrap().file_name()).collect()
}

#[test]
fn an_app_that_answers_the_last_request_and_then_crashes_is_no_green_run() {
    let handler = "response.end('ok'); if (request.url == '/order') throw Error('not stored')";
    let project = node(handler).steps(&["POST /order"]);
    for _ in 0..5 {
        project.run().exits(3).says("APP_EXITED").says("not stored");
    }
}

#[test]
fn an_app_that_answers_only_a_request_for_html_becomes_ready() {
    let handler = "response.statusCode = request.headers.accept.includes('text/html') ? 200 : 500; \
        response.end()";
    node(handler).steps(&["$ true"]).run().exits(0);
}

#[test]
fn a_failed_start_tells_its_cause_and_not_each_case() {
    let ran = app("echo no database; exit 7", "").steps(&["GET /"; 25]).run().exits(3);
    assert_eq!(ran.outcomes().len(), 25);
    assert!(ran.stdout.trim_start().starts_with("ERROR[APP_STARTUP_FAILED]"), "{ran}");
    assert_eq!(ran.stdout.matches("APP_STARTUP_FAILED").count(), 1, "{ran}");
}

#[test]
fn a_signal_during_a_check_that_hangs_leaves_no_work_folder() {
    let project = with_own_temp(app("unruly listen hang", ""));
    let project = project.steps(&["$ echo data > {{workdir}}/shop.db", "GET /do/touch=stuck/hang"]);
    let live = project.begin();
    project.await_line("stuck");
    live.signal(Signal::TERM);
    live.finish().exits(143);
    assert_eq!(left_in_temp(&project), [""; 0]);
}

#[test]
fn after_sigkill_the_log_is_there_masked_and_the_next_run_removes_the_work_folder() {
    let project = with_own_temp(app("echo key $DSN; unruly listen hang", ""));
    let project = project.env("DSN", "redis://:Zq7kWx9v@127.0.0.1");
    let project = project.steps(&["GET /do/say=hanging/touch=stuck/hang"]);
    let live = project.begin();
    project.await_line("stuck");
    let log = || fs::read_to_string(project.path(".uat/latest/app.log")).unwrap_or_default();
    wait_until("the log is on disk", || log().contains("hanging"));

    project.uat(&["list"]).exits(0);
    assert_eq!(left_in_temp(&project).len(), 1, "the folder of a live run must stay");
    live.kill();
    assert!(log().contains("key redis://:[REDACTED]@"), "{}", log());

    let project = project.steps(&["GET /"]);
    project.run().exits(0);
    assert_eq!(left_in_temp(&project), [""; 0]);
}

#[test]
fn after_sigkill_a_secret_that_a_later_case_captured_is_not_in_the_journal() {
    let step = |id: &str, keys: &str| {
        format!("[[steps]]\nid = '{id}'\ntitle = 'T'\nscenario = {{ kind = 'command', {keys} }}\n")
    };
    let steps = [
        step("shows", "text = 'cat token'"),
        step("captures", "text = 'cat token', secret = { token = 'stdout' }"),
        step("hangs", "text = 'unruly touch=stuck hang'"),
    ];
    let recipe = format!("id = 'r'\ntitle = 'R'\n{}", steps.concat());
    let project = project("").file("token", "Zq7kWx9v").file("recipes/r.toml", recipe);
    let live = project.begin();
    project.await_line("stuck");
    let journal = || project.read(".uat/latest/events.jsonl");
    wait_until("the journal is masked again", || !journal().contains("Zq7kWx9v"));
    live.kill();
    assert!(journal().contains("r/shows") && journal().contains("r/captures"), "{}", journal());
}

#[test]
fn each_of_many_quick_cases_that_was_shown_as_ended_survives_sigkill() {
    let steps = [&["GET /"; 300][..], &["GET /hang"]].concat();
    let project = node("if (request.url != '/hang') response.end()").steps(&steps);
    let live = project.begin();
    wait_until("the last quick case is shown", || project.read("uat.out").contains("r/s300:"));
    live.kill();
    let journal = project.read(".uat/latest/events.jsonl");
    assert_eq!(journal.matches(r#""verdict":"pass""#).count(), 300);
}
