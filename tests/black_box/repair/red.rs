//! The agent writes a case's test, and only that.

use super::rig::{CALC, Rig, TEST, recipe};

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
