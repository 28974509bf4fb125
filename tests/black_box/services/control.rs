//! The kind `service` stops and starts the app and its services.

use super::{
    OneStep, POSTGRES, POSTGRES_URL, SQLITE_URL, app_on, app_sees, check, fixture, project, recipe,
};

fn order(text: &str) -> String {
    check("service", text, &[])
}

fn app_is_up() -> String {
    check("http", "GET /", &["status == 200"])
}

#[test]
fn data_survives_a_restart_and_a_kill_and_prepare_is_not_run_again() {
    let checks = [
        "{ kind = 'http', text = 'GET /', capture = { pid = 'body' } }".to_owned(),
        app_sees("create table t as select 7 as n", ""),
        order("restart app"),
        check("http", "GET /", &["body != '{{pid}}'"]),
        order("kill app"),
        order("start app"),
        app_sees("select n from t", "7"),
    ];
    app_on(SQLITE_URL, "prepare = 'rm -f {{workdir}}/app.db'").step(&checks).uat(&["run"]).exits(0);
}

#[test]
fn an_app_that_chooses_its_own_port_is_found_again() {
    let project =
        project("[app]\nstart = 'exec python3 app.py'").file("app.py", include_str!("app.py"));
    project.step(&[app_is_up(), order("restart app"), app_is_up()]).uat(&["run"]).exits(0);
}

#[test]
fn the_app_answers_503_while_its_database_is_down_and_the_next_story_finds_it_up() {
    let down = [
        app_sees("create table t as select 7 as n", ""),
        order("stop db"),
        "{ kind = 'http', text = 'POST /sql', body = 'select 1', expect = ['status == 503'] }"
            .to_owned(),
    ];
    let killed =
        [check("cache", "SET a 1", &[]), order("kill db"), order("kill cache"), app_is_up()];
    let up = [app_sees("select n from t", "7"), check("cache", "GET a", &["value == '1'"])];
    let project = app_on(POSTGRES_URL, &format!("{POSTGRES}[services.cache]\nuse = 'redis'"));
    project
        .file("recipes/r.toml", recipe("r", "", &[], &[&down, &killed, &up]))
        .uat(&["run", "--jobs", "1"])
        .exits(0);
}

#[test]
fn what_a_recipes_setup_stops_is_stopped_for_each_of_its_stories_and_for_no_other() {
    let config = "[services.s]\nstart = 'touch up; exec sleep 600'\nstop = 'rm up'\nready = { kind = 'command', text = 'test -e up' }";
    let is_up = |code: u8| [check("command", "test -e up", &[&format!("exit_code == {code}")])];
    let keys = fixture("setup", &[order("stop s")]) + &fixture("teardown", &is_up(0));
    let project = project(config)
        .file("recipes/a.toml", recipe("a", &keys, &[&is_up(1)], &[&is_up(1), &is_up(1)]))
        .file("recipes/b.toml", recipe("b", "", &[&is_up(0)], &[&is_up(0), &is_up(0)]));
    project.uat(&["run", "--jobs", "3"]).exits(0);
}

#[test]
fn a_restart_does_not_hide_a_crash() {
    let checks = [
        "{ kind = 'http', text = 'GET /', capture = { pid = 'body' } }".to_owned(),
        check("command", "kill -9 {{pid}}; while kill -0 {{pid}}; do sleep 0.01; done", &[]),
        order("restart app"),
        app_is_up(),
    ];
    app_on(SQLITE_URL, "")
        .step(&checks)
        .uat(&["run"])
        .exits(3)
        .has_outcomes(&["r/s0 fail APP_EXITED"]);
}

#[test]
fn an_app_that_does_not_come_back_fails_the_run() {
    let project = project("[app]\nstart = 'mkdir once && exec python3 app.py'")
        .file("app.py", include_str!("app.py"));
    project
        .step(&[order("stop app"), check("command", "true", &["exit_code == 0"])])
        .uat(&["run"])
        .exits(3)
        .says("before it was ready");
}

#[test]
fn a_wrong_order_is_refused_and_a_verify_gives_none() {
    let refuses = |text: &str, words: &str| {
        app_on(SQLITE_URL, "").step(&[order(text)]).uat(&["run"]).exits(2).says(words);
    };
    refuses("bounce app", "is not start, stop, restart or kill");
    refuses("stop db", "`db` is not the app or a service");
    let recipe = recipe("r", "", &[&[app_is_up()]], &[]) + &fixture("verify", &[order("stop app")]);
    let project = app_on(SQLITE_URL, "").file("recipes/r.toml", recipe);
    project.uat(&["lint"]).exits(2).says("move it to the scenario");
    project.uat(&["run"]).exits(1).has_outcomes(&["r/s0 fail VERIFIER_ERROR"]);
}
