//! The agent writes a case's test, and only that.

use super::rig::{CALC, OVER_HTTP, Rig, TEST, WEB_APP, recipe};

#[test]
fn a_test_that_passes_is_committed_as_already_working() {
    let rig = Rig::new("").cases(&["negate"]).committed();
    rig.run(&[]).exits(0).has_outcomes(&["UAT-001 pass"]);
    assert_eq!(rig.case(0)["outcome"], "already-working");
    assert_eq!(rig.sh("git log --format=%s main.."), "test(UAT-001): add \"It calculates\"");
    assert_eq!(rig.changed(), TEST);
    rig.is_clean();
}

#[test]
fn under_no_fix_a_failing_test_is_committed_and_is_not_a_pass() {
    let rig = Rig::new("").cases(&["double"]).committed();
    rig.run(&["--no-fix"])
        .exits(1)
        .has_outcomes(&["UAT-001 fail EXPECTATION"])
        .says("documented bug");
    assert_eq!(rig.case(0)["passes"], true);
    assert_eq!(rig.case(0)["outcome"], "documented-bug");
    assert_eq!(rig.changed(), TEST);
    rig.run(&[]).exits(1);
    assert_eq!(rig.turns(), "red-UAT-001");
}

#[test]
fn any_other_change_is_undone_and_counts_as_a_failed_attempt() {
    let rig = Rig::new("")
        .cases(&["double"])
        .on("red-UAT-001.1", "write_test double; fix double")
        .on(
            "red-UAT-001.2",
            "write_test double; echo mine >helper.txt; git add -A; git commit -qm Mine",
        )
        .on("red-UAT-001.3", r#"write_test double; echo '{}' >"$UAT_PLAN""#)
        .on(
            "red-UAT-001.4",
            "write_test double; git update-index --assume-unchanged calc.sh; fix double",
        )
        .committed();
    rig.run(&["--no-fix"]).exits(1);
    for (attempt, file) in
        [(2, "calc.sh"), (3, "helper.txt"), (4, ".ralph/uat/plan.json"), (5, "calc.sh")]
    {
        rig.was_told(&format!("red-UAT-001.{attempt}"), &format!("but so did {file}"));
    }
    assert_eq!(rig.case(0)["redRetries"], 4);
    assert_eq!(rig.repo.read("calc.sh"), CALC);
    assert_eq!(rig.changed(), TEST);
    assert!(rig.saved().contains("+mine"));
    rig.is_clean();
}

#[test]
fn a_shallow_test_is_sent_back_with_the_reason() {
    let deep = recipe("negate", -5);
    let in_browser = deep.replace("'command'", "'browser'").replace("stdout", "text");
    let rig = Rig::new("")
        .cases(&["negate"])
        .prepared("one", &deep.replace("'exit_code == 0', ", ""))
        .prepared("surface", &deep.replace("stdout == \"-5\"", "duration_ms >= 0"))
        .prepared("idle", &in_browser)
        .on("red-UAT-001.1", "write_test one")
        .on("red-UAT-001.2", "write_test surface")
        .on("red-UAT-001.3", "write_test idle")
        .committed();
    rig.run(&[]).exits(0);
    rig.was_told("red-UAT-001.2", "at least two assertions, and has 1");
    rig.was_told("red-UAT-001.3", "no assertion is on content");
    rig.was_told("red-UAT-001.4", "has to give input");
}

#[test]
fn a_broken_or_partly_skipped_recipe_is_neither_a_bug_nor_a_pass() {
    let sound = recipe("negate", -5);
    let rig = Rig::new("")
        .cases(&["negate"])
        .file("recipes/old.toml", &sound.replace("@CASE@", "old"))
        .prepared("invalid", &sound.replace("expect", "expcet"))
        .prepared("clashing", &sound.replace("@CASE@", "old"))
        .prepared("optional", &format!("{sound}[[steps]]\nid = 'b'\ntitle = 'B'\noptional = true"))
        .on("red-UAT-001.1", "write_test invalid")
        .on("red-UAT-001.2", "write_test clashing")
        .on("red-UAT-001.3", "write_test optional")
        .committed();
    rig.run(&[]).exits(0).says("0 bugs found");
    rig.was_told("red-UAT-001.2", "expcet");
    rig.was_told("red-UAT-001.3", "duplicate id `old`");
    rig.was_told("red-UAT-001.4", "the test did not run");
}

#[test]
fn five_failed_attempts_give_a_case_up_and_the_next_one_goes_on() {
    let rig = Rig::new("")
        .cases(&["negate", "negate"])
        .on("red-UAT-001", "write_test negate; echo No quota; exit 7")
        .committed();
    rig.run(&[]).exits(1).has_outcomes(&["UAT-001 fail UNVERIFIABLE", "UAT-002 pass"]);
    rig.was_told("red-UAT-001.5", "exit status 7\nNo quota");
    assert!(!rig.scripts.read("red-UAT-002.1.prompt").contains("No quota"));
    let case = rig.case(0);
    assert!(
        case["skipped"] == true && case["outcome"] == "gave-up" && case["retryCount"] == 5,
        "{case}"
    );
    assert_eq!(rig.plan()["testSuite"]["status"], "partial");
}

#[test]
fn a_timeout_ends_the_agent_with_all_that_it_started() {
    let rig = Rig::new("timeout = '5s'\ncase_attempts = 1")
        .cases(&["negate"])
        .on("red-UAT-001", r#"write_test negate; sleep 900 & echo $! >"$SCRIPTS/child"; wait"#)
        .committed();
    rig.run(&[]).exits(1).says("the agent was stopped after 5 s");
    let child = rig.scripts.read("child");
    assert_eq!(rig.sh(&format!("ps -o args= -p {} || true", child.trim())), "");
    rig.is_clean();
}

#[test]
fn an_app_that_does_not_start_halts_the_loop_and_costs_no_attempt() {
    let rig = Rig::new("[app]\nstart = 'echo No database; exit 1'").cases(&["negate"]).committed();
    rig.run(&[]).exits(3).says("No database");
    assert!(rig.case(0)["retryCount"].is_null());
    rig.is_clean();
}

#[test]
fn a_test_that_was_there_cannot_be_replaced_by_one_that_passes() {
    let mine = recipe("double", 99);
    let rig = Rig::new("").cases(&["negate"]).file(TEST, &mine).committed();
    rig.run(&[]).exits(1).says("lines may only be added");
    assert_eq!(rig.repo.read(TEST), mine);
}

#[test]
fn a_browser_under_another_name_is_held_to_the_browser_rule() {
    let idle = recipe("negate", -5).replace("'command'", "'phone'").replace("stdout", "text");
    let idle = idle.replace("exit_code == 0", "value == 0");
    let rig = Rig::new("[verifiers.phone]\nplugin = 'browser'")
        .cases(&["negate"])
        .prepared("idle", &idle)
        .on("red-UAT-001.1", "write_test idle")
        .committed();
    rig.run(&[]).exits(0);
    rig.was_told("red-UAT-001.2", "a browser test has to give input");
}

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
        rig.was_told("red-UAT-001.2", "the test never reaches the app");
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
        rig.was_told("red-UAT-001.2", "the test never reaches the app");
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
        rig.was_told(turn, "the test never reaches the app");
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
    let sound = recipe("negate", -5).replace("sh calc.sh", "sh node_modules/.bin/calc");
    let rig = Rig::new("").cases(&["sound"]).prepared("sound", &sound);
    let rig = rig.file(".gitignore", "node_modules");
    rig.sh("mkdir -p node_modules/.bin && ln -s ../../calc.sh node_modules/.bin/calc");
    rig.committed().run(&[]).exits(0).says("already working");
}

#[test]
fn a_trial_keeps_python_s_installers_away_from_the_real_environment() {
    let rig = Rig::new("").cases(&["sound"]);
    let seen = rig.scripts.path("seen");
    let line = format!("echo $PIP_DRY_RUN $UV_PROJECT_ENVIRONMENT >{}; sh calc.sh", seen.display());
    let rig = rig.prepared("sound", &recipe("negate", -5).replace("sh calc.sh", &line)).committed();
    rig.run(&[]).exits(0).says("already working");
    let (seen, real) = (rig.scripts.read("seen"), rig.repo.root().display().to_string());
    assert!(seen.starts_with("1 /") && !seen.contains(&real), "{seen}");
}

#[test]
fn an_ignored_file_counts_only_if_the_app_wrote_it() {
    let reading =
        |file| recipe("negate", -5).replace("sh calc.sh negate 5", &format!("cat {file}"));
    let rig = Rig::new("[app]\nbuild = 'sh calc.sh negate 5 >built'")
        .cases(&["sound"])
        .file(".gitignore", "built\nstale")
        .file("stale", "-5\n")
        .prepared("sound", &reading("built"))
        .prepared("idle", &reading("stale"))
        .on("red-UAT-001.1", "write_test idle")
        .committed();
    rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", "the test never reaches the app");
}
