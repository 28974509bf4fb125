//! A recipe that passes has to reach the app.

use std::os::unix::fs::symlink;

use uat_tests::workspace;

use super::rig::{OVER_HTTP, Rig, WEB_APP, recipe};

pub(super) const NEVER: &str = "the test never reaches the app";
pub(super) const NOT_MET: &str = "neither calls the app nor runs its code";
pub(super) const STOPS_EARLY: &str =
    "not seen to reach the app: without the app, its steps cannot be tried";

#[test]
fn a_test_that_passes_without_the_app_is_sent_back() {
    let echo = recipe("negate", -5).replace("sh calc.sh negate 5", "echo -5");
    let setup = format!("{WEB_APP}\n[[setup]]\nkind = 'http'\ntext = 'GET /1'");
    for (settings, sound) in [("", recipe("negate", -5)), (&*setup, OVER_HTTP.to_owned())] {
        let rig = Rig::new(settings)
            .web_app("2")
            .cases(&["sound"])
            .prepared("sound", &sound)
            .prepared("echo", &echo)
            .on("red-UAT-001.1", "write_test echo")
            .committed();
        rig.run(&[]).exits(0);
        rig.was_told("red-UAT-001.2", NEVER);
        assert_eq!(rig.case(0)["redRetries"], 1);
        rig.is_clean();
    }
}

#[test]
fn a_test_that_only_reads_the_app_s_files_is_sent_back() {
    let running = |line: &str| recipe("negate", -5).replace("sh calc.sh negate 5", line);
    let after = |check: &str, line: &str| {
        running(line).replace(
            "[[steps.scenario]]",
            &format!("[[steps.scenario]]\n{check}\n[[steps.scenario]]"),
        )
    };
    let sound = after("kind = 'command'\ntext = 'sh calc.sh negate 5 >out'", "cat out");
    for idle in [
        running("grep -q negate calc.sh && echo -5"),
        running("git grep -q negate && git show HEAD:calc.sh >/dev/null && echo -5"),
        running("").replace("text = ''", "argv = ['sed', '-n', '1s/.*/-5/p', 'calc.sh']"),
        after("kind = 'http'\ntext = 'GET /1'", "echo -5"),
        running("ls *.sh | xargs grep -q negate && echo -5"),
        after(
            "kind = 'http'\ntext = 'GET /1'",
            r#"python3 -c "import ast; ast.parse(open(\"server.py\").read()); print(-5)""#,
        ),
    ] {
        let rig = Rig::new(WEB_APP)
            .web_app("2")
            .cases(&["sound"])
            .prepared("sound", &sound)
            .file("out", "-5\n")
            .prepared("idle", &idle)
            .on("red-UAT-001.1", "write_test idle")
            .committed();
        rig.run(&[]).exits(0).says("already working");
        let is_left_out = idle.contains("python3");
        let told = if is_left_out { STOPS_EARLY } else { NEVER };
        rig.was_told("red-UAT-001.2", told);
        assert_eq!(rig.case(0)["redRetries"], 1);
    }
}

#[test]
fn neither_the_setup_s_capture_nor_an_earlier_recipe_makes_a_test_reach_the_app() {
    let setup =
        format!("{WEB_APP}\n[[setup]]\nkind = 'http'\ntext = 'GET /5'\nsecret.ten = 'body'");
    let echo = recipe("negate", 10).replace("sh calc.sh negate 5", "echo {{ten}}");
    let rig = Rig::new(&setup)
        .web_app("2")
        .cases(&["sound"])
        .file("recipes/web.toml", OVER_HTTP)
        .prepared("sound", &recipe("negate", -10).replace("negate 5", "negate {{ten}}"))
        .prepared("echo", &echo)
        .prepared("after", &format!("after = ['web']\n{echo}"))
        .on("red-UAT-001.1", "write_test echo")
        .on("red-UAT-001.2", "write_test after")
        .committed();
    rig.run(&[]).exits(0).says("already working");
    for turn in ["red-UAT-001.2", "red-UAT-001.3"] {
        rig.was_told(turn, NEVER);
    }
}

#[test]
fn an_app_that_is_installed_elsewhere_can_do_without_that_check() {
    let installed = recipe("negate", -5).replace("sh calc.sh negate 5", "expr 0 - 5");
    let rig = Rig::new("check_reach = false").cases(&["expr"]).prepared("expr", &installed);
    rig.committed().run(&[]).exits(0).says("already working");
}

#[test]
fn a_program_of_the_app_counts_in_whatever_language_it_is() {
    for (file, text, line) in [
        ("calc.awk", "{ print -$1 }", "echo 5 | awk -f calc.awk"),
        ("bin/calc", "#!/bin/sh\necho -$1", "sh bin/calc 5 | cat"),
        ("calc.mjs", "console.log(-process.argv[2]);", "node calc.mjs 5"),
    ] {
        let sound = recipe("negate", -5).replace("sh calc.sh negate 5", line);
        let rig = Rig::new("").cases(&["sound"]).prepared("sound", &sound).file(file, text);
        rig.committed().run(&[]).exits(0).says("already working");
    }
}

#[test]
fn a_test_of_an_error_is_not_taken_for_one_that_passes_without_the_app() {
    let sound = recipe("negate", -5)
        .replace("sh calc.sh negate 5", "sh strict.sh")
        .replace("exit_code == 0", "exit_code == 1")
        .replace("\"-5\"", "\"\"");
    let rig = Rig::new("").cases(&["sound"]).prepared("sound", &sound).file("strict.sh", "exit 1");
    rig.committed().run(&[]).exits(0).says("already working");
}

#[test]
fn a_workspace_s_program_counts_though_it_is_run_through_a_link() {
    let with = |program| recipe("negate", -5).replace("sh calc.sh", program);
    let rig = Rig::new("").file(".gitignore", "node_modules");
    let rig = rig.file("node_modules/.bin/other", "echo -5");
    rig.sh("ln -s ../../calc.sh node_modules/.bin/calc");
    tells_apart(rig, &[with("sh node_modules/.bin/other")], &with("sh node_modules/.bin/calc"));
}

#[test]
fn a_trial_keeps_python_s_installers_away_from_the_real_environment() {
    let rig = Rig::new("").cases(&["sound"]);
    let seen = rig.scripts.path("seen");
    let line =
        format!("echo $PIP_DRY_RUN $UV_PROJECT_ENVIRONMENT >>{}; sh calc.sh", seen.display());
    let rig = rig.prepared("sound", &recipe("negate", -5).replace("sh calc.sh", &line)).committed();
    rig.run(&[]).exits(0).says("already working");
    let (seen, real) = (rig.scripts.read("seen"), rig.repo.root().display().to_string());
    assert!(seen.contains("\n1 /") && !seen.contains(&real), "{seen}");
}

#[test]
fn what_the_app_s_build_wrote_counts_if_it_is_run_and_not_if_it_is_read() {
    let with = |line: &str| with_checks("", &[&ECHO.replace("echo Bread", line)]);
    let build = "[app]\nbuild = 'sh bread.sh >built; cp bread.sh out.sh'";
    let rig = || Rig::new(build).file(".gitignore", "built\nout.sh").file("bread.sh", "echo Bread");
    let idle = ["cat built", "head -1 out.sh | cut -c6-"].map(with);
    sends_back(rig(), &idle, NOT_MET, &with("echo out.sh | xargs sh"));
}

/// A recipe of one step with these checks, after `top`.
pub(super) fn with_checks(top: &str, checks: &[&str]) -> String {
    let step = "[[steps]]\nid = 'a'\ntitle = 'A'";
    format!("id = 'web'\ntitle = 'Web'\n{top}\n{step}\nscenario = [{}]", checks.join(", "))
}

pub(super) fn check(kind: &str, text: &str, expect: [&str; 2]) -> String {
    format!("{{ kind = '{kind}', text = \'\'\'{text} \'\'\', expect = {expect:?} }}")
}

/// Each `idle` recipe is sent back, and then the `sound` one counts.
fn tells_apart(rig: Rig, idle: &[String], sound: &str) {
    sends_back(rig, idle, NEVER, sound);
}

pub(super) fn sends_back(rig: Rig, idle: &[String], told: &str, sound: &str) -> Rig {
    let rig = idle.iter().zip(1..).fold(rig, |rig, (test, number)| {
        rig.prepared(&format!("idle-{number}"), test)
            .on(&format!("red-UAT-001.{number}"), &format!("write_test idle-{number}"))
    });
    let rig = rig.web_app("2").cases(&["sound"]).prepared("sound", sound).committed();
    rig.run(&[]).exits(0).says("already working");
    assert_eq!(rig.case(0)["redRetries"].as_u64().unwrap_or(0), idle.len() as u64);
    for number in 2..=idle.len() + 1 {
        rig.was_told(&format!("red-UAT-001.{number}"), told);
    }
    rig
}

pub(super) const BREAD: [&str; 2] = ["value == 'Bread'", "value != 'Milk'"];
pub(super) const ECHO: &str =
    "{ kind = 'command', text = 'echo Bread', expect = [\"stdout == 'Bread'\", 'exit_code == 0'] }";
pub(super) const IDLE: &str = "{ kind = 'http', text = 'GET /1' }";
pub(super) const DOUBLES: &str =
    "{ kind = 'http', text = 'GET /21', expect = ['status == 200', 'body == \"42\"'] }";

#[test]
fn a_service_is_not_the_app() {
    let services = "[services.db]\nuse = 'postgres'\n[services.cache]\nuse = 'redis'\n\
                    [services.mail]\nuse = 'mail'";
    let migrates =
        "prepare = \"psql {{services.db.url}} -c \\\"create table foods as select 'Bread'\\\"\"";
    let idle = [
        check("sql", "with foods as (select 'Bread') select * from foods", BREAD),
        check("redis", "ECHO Bread", BREAD),
        check("mail", "ann@example.test", ["count == 0", "messages == []"]),
    ];
    tells_apart(
        Rig::new(&format!("{WEB_APP}\n{migrates}\n{services}")),
        &idle.map(|it| with_checks("", &[&it])),
        &with_checks("", &[IDLE, &check("sql", "select * from foods", BREAD)]),
    );
}

#[test]
fn a_store_that_is_written_by_hand_is_not_the_app_and_any_other_server_is() {
    let services = "[services.cache]\nstart = 'sh cache.sh {{services.cache.port}}'\n\
                    ready = { kind = 'redis', text = 'PING' }\n\
                    [verifiers.redis]\nurl = 'redis://127.0.0.1:{{services.cache.port}}'\n\
                    [services.api]\nstart = 'python3 server.py'\nenv = { PORT = '{{services.api.port}}' }\n\
                    url = 'http://127.0.0.1:{{services.api.port}}'";
    tells_apart(
        Rig::new(&format!("{WEB_APP}\n{services}"))
            .file("cache.sh", "exec redis-server --bind 127.0.0.1 --port $1 --save ''"),
        &[with_checks("", &[&check("redis", "ECHO Bread", BREAD)]).replace("scenario", "verify")],
        &with_checks("", &[&DOUBLES.replace("/21", "http://127.0.0.1:{{services.api.port}}/21")]),
    );
}

#[test]
fn a_stub_of_another_s_server_is_not_the_app() {
    let stub = "[services.pay]\nstart = 'python3 tests/stub.py'\nenv = { PORT = '{{services.pay.port}}' }\n\
                url = 'http://127.0.0.1:{{services.pay.port}}'";
    let rig =
        Rig::new(&format!("{WEB_APP}\n{stub}")).file("tests/stub.py", include_str!("server.py"));
    let idle =
        with_checks("", &[&DOUBLES.replace("/21", "http://127.0.0.1:{{services.pay.port}}/21")]);
    tells_apart(rig, &[idle], OVER_HTTP);
}

#[test]
fn a_store_with_no_url_is_known_by_its_program() {
    let store = "[services.cache]\nstart = 'redis-server --bind 127.0.0.1 --port {{services.cache.port}} --dir {{workdir}}'\n\
                 ready = { kind = 'command', text = 'redis-cli -p {{services.cache.port}} PING' }";
    let idle = ECHO.replace("echo", "redis-cli -p {{services.cache.port}} ECHO");
    tells_apart(Rig::new(&format!("{WEB_APP}\n{store}")), &[with_checks("", &[&idle])], OVER_HTTP);
}

#[test]
fn a_query_that_any_database_passes_does_not_reach_the_app_whose_file_it_opens() {
    let makes = r#"prepare = "python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute(\"create table foods as select char(66, 114, 101, 97, 100)\")' {{workdir}}/a.db""#;
    tells_apart(
        Rig::new(&format!(
            "{WEB_APP}\n{makes}\n[verifiers.sql]\nurl = 'sqlite:{{{{workdir}}}}/a.db'"
        )),
        &[with_checks("", &[&check("sql", "with a as (select 'Bread') select * from a", BREAD)])],
        &with_checks("", &[IDLE, &check("sql", "select * from foods", BREAD)]),
    );
}

#[test]
fn neither_a_recipe_s_setup_nor_its_teardown_reaches_the_app_for_its_steps() {
    let captures = "{ kind = 'http', text = 'GET /5', capture = { ten = 'body' } }";
    let writes = "{ kind = 'command', text = 'echo Bread >{{workdir}}/food' }";
    let log = check("log", "app", ["text not contains 'Traceback'", "text not contains 'ERROR'"]);
    let reads = ECHO.replace("echo Bread", "cat {{workdir}}/food");
    let idle = [
        with_checks(&format!("setup = [{captures}]"), &[&ECHO.replace("echo", "T={{ten}} echo")]),
        with_checks(&format!("setup = [{captures}, {writes}]"), &[&reads]),
        with_checks(&format!("teardown = [{DOUBLES}, {log}]"), &[ECHO]),
        with_checks("", &["{ kind = 'service', text = 'restart app' }", captures, ECHO, &log]),
    ];
    let uses = DOUBLES.replace("21", "{{ten}}").replace("42", "20");
    let sound = with_checks(&format!("setup = [{captures}]\nteardown = [{log}]"), &[&uses]);
    tells_apart(Rig::new(WEB_APP), &idle, &sound);
}

#[test]
fn a_browser_s_script_counts_only_if_its_page_is_the_app_s() {
    let script = |open: &str| {
        let text = format!(
            "{open}; await page.mouse.click(1, 1); await expect(page.locator('body')).toHaveText('42'); \
             await expect(page.locator('body')).not.toHaveText('0');"
        );
        with_checks("", &[&format!("{{ kind = 'browser', text = \"{text}\" }}")])
    };
    let idle = [script("await page.setContent('42')")];
    let rig = Rig::new(WEB_APP).file(".gitignore", "node_modules");
    symlink(workspace().join("node_modules"), rig.repo.path("node_modules")).unwrap();
    tells_apart(rig, &idle, &script("await page.goto('/21')"));
}

#[test]
fn an_ignored_file_from_before_the_loop_is_in_the_trial_whatever_reads_it() {
    let reading = |file: &str| {
        let line = format!(r#"python3 -c "print(open(\"{file}\").read()[-5:])""#);
        with_checks("", &[&ECHO.replace("echo Bread", &line)])
    };
    let rig = Rig::new(WEB_APP).file(".gitignore", ".env\nold/");
    let rig = rig.file(".env", "Bread").file("old/food.js", "Bread");
    tells_apart(rig, &[".env", "old/food.js"].map(reading), OVER_HTTP);
}

#[test]
fn a_store_that_cannot_start_in_the_trial_is_left_out_of_it() {
    let store = "[services.cache]\nbuild = 'touch {{workdir}}/built'\n\
        url = 'redis://127.0.0.1:{{services.cache.port}}'\n\
        start = 'cat {{workdir}}/built && exec redis-server --bind 127.0.0.1 --port {{services.cache.port}} --dir {{workdir}}'";
    tells_apart(Rig::new(&format!("{WEB_APP}\n{store}")), &[with_checks("", &[ECHO])], OVER_HTTP);
}

#[test]
fn what_a_test_does_to_ignored_data_in_the_trial_leaves_the_real_file_alone() {
    let line =
        "cp -p dev.db kept.db; echo 5 >dev.db; sh calc.sh negate $(cat dev.db); mv kept.db dev.db";
    let sound = recipe("negate", -5).replace("sh calc.sh negate 5", line);
    let rig = Rig::new("").cases(&["sound"]).prepared("sound", &sound);
    let rig = rig.file(".gitignore", "*.db").file("dev.db", "mine").committed();
    rig.run(&[]).exits(0).says("already working");
    assert_eq!(rig.repo.read("dev.db"), "mine");
}

#[test]
fn a_log_check_counts_if_an_empty_log_would_fail_it() {
    let with_log = |first: &str| {
        let log = check("log", "app", [first, "text not contains 'Traceback'"]);
        with_checks("", &["{ kind = 'http', text = 'GET /21' }", &log])
    };
    tells_apart(
        Rig::new(WEB_APP),
        &[with_log("text not contains 'ERROR'")],
        &with_log("text contains 'GET /21'"),
    );
}

#[test]
fn a_test_of_a_file_s_exact_text_fails_on_the_stop_and_does_not_count_for_that() {
    let with = |line: &str| with_checks("", &[&ECHO.replace("echo Bread", line)]);
    let exact = r#"python3 -c "print(open(\"bread.sh\").read().removeprefix(\"echo \"))""#;
    let rig = Rig::new("").file("bread.sh", "echo Bread");
    sends_back(rig, &[with(exact)], NOT_MET, &with("cat bread.sh | sh"));
}

#[test]
fn the_copy_has_the_project_s_ignored_folders_and_its_links() {
    let with = |line: &str| with_checks("", &[&ECHO.replace("echo Bread", line)]);
    let rig = Rig::new(WEB_APP).file(".gitignore", "logs/").file("shared/a.txt", "Bread");
    rig.sh("mkdir logs && ln -s shared static");
    tells_apart(rig, &["echo Bread | tee logs/a.log", "cat static/a.txt"].map(with), OVER_HTTP);
}

#[test]
fn a_program_whose_output_is_compared_with_a_file_counts() {
    let line = "sh page.sh | diff - tests/page.txt && echo Bread";
    let rig = Rig::new("").file("page.sh", "cat page.html").file("page.html", "<b>a</b>");
    tells_apart(
        rig.file("tests/page.txt", "<b>a</b>"),
        &[with_checks("", &[ECHO])],
        &with_checks("", &[&ECHO.replace("echo Bread", line)]),
    );
}
