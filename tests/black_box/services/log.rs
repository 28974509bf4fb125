//! The kind `log` observes what the app or a service has written.

use super::{OneStep, SQLITE_URL, app_on, check, project, recipe};

#[test]
fn each_story_sees_only_its_own_lines_without_colours_or_the_harnesss_notes() {
    let story = |path: &str| {
        [
            check("http", &format!("GET {path}"), &[]),
            check("log", "app", &[&format!("lines == ['got {path}']")]),
        ]
    };
    let restarted = [
        check("service", "restart app", &[]),
        check("log", "app", &["lines[0] == 'listening'", "text not contains 'app.py'"]),
    ];
    let noise = [check("http", "GET /noise", &["status == 200"])];
    let recipe =
        recipe("r", "", &[], &[&noise, &story("/a"), &noise, &restarted, &story("/b"), &noise]);
    app_on(SQLITE_URL, "").file("recipes/r.toml", recipe).uat(&["run", "--jobs", "4"]).exits(0);
}

#[test]
fn a_service_is_ready_once_this_start_has_logged_the_words() {
    let config = "[services.worker]\nstart = 'rm -f up; sleep 0.2; touch up; echo waiting for jobs; exec sleep 600'
ready = { kind = 'log', text = 'worker', expect = [\"text contains 'waiting for jobs'\"] }\nstop = 'rm up'";
    let is_up = check("command", "test -e up", &["exit_code == 0"]);
    let restart = check("service", "restart worker", &[]);
    let checks = [is_up.clone(), restart.clone(), restart, is_up];
    project(config).step(&checks).uat(&["run", "--repeat", "2"]).exits(0);
}

#[test]
fn a_log_that_is_too_long_to_observe_shows_nothing_absent() {
    let config = "limits.observation_mib = 1\n[services.s]
start = 'until test -e go; do sleep 0.01; done; echo ERROR; yes | head -c 400000; touch done; exec sleep 600'";
    let checks = [
        check("command", "touch go; until test -e done; do sleep 0.01; done", &[]),
        check("log", "s", &["text not contains 'ERROR'"]),
    ];
    project(config).step(&checks).uat(&["run"]).exits(1);
}

#[test]
fn the_log_of_an_app_that_uat_does_not_start_is_refused() {
    let project = project("").step(&[check("log", "app", &["text not contains 'ERROR'"])]);
    project.uat(&["run"]).exits(2).says("uat does not start `app` in this run");
}

#[test]
fn a_projects_own_kind_of_that_name_wins() {
    let project = project("[verifiers.log]\nplugin = 'command'");
    project.step(&[check("log", "echo own", &["stdout contains 'own'"])]).uat(&["run"]).exits(0);
}
