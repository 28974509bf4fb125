//! Stopping, being killed, and going on from there.

use serde_json::json;

use super::rig::{CALC, PLAN, Rig, TEST, plan, recipe};

fn held_in_green(script: &str) -> Rig {
    Rig::new("").cases(&["double"]).on("green-UAT-001.1", &format!("{script}; hold")).committed()
}

fn kill(rig: &Rig) {
    let mut child = rig.start_until_held();
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn one_loop_runs_at_a_time_and_stop_ends_it_after_the_current_attempt() {
    let rig = Rig::new("")
        .cases(&["negate", "negate"])
        .on("red-UAT-001", "hold; write_test negate")
        .committed();
    rig.repo.uat(&["stop"]).exits(0).says("No loop is running");
    let child = rig.start_until_held();
    assert_eq!(rig.repo.read(".ralph/.lock").trim(), child.id().to_string());
    rig.run(&[]).exits(2).says("another loop is running");
    rig.repo.uat(&["stop"]).exits(0).says("will end after its current attempt");
    rig.scripts.write("go", "");
    rig.finish(child).exits(1).has_outcomes(&[
        "UAT-001 pass",
        "UAT-002 skip INTERRUPTED",
        "uat-plan/unfinished fail UNVERIFIABLE",
    ]);
    assert_eq!(rig.sh("ls -A .ralph"), "uat");
    rig.run(&[]).exits(0);
    assert_eq!(rig.turns(), "red-UAT-001 red-UAT-002");
}

#[test]
fn the_lock_of_another_tool_counts_only_while_its_process_lives() {
    let rig = Rig::new("")
        .cases(&["negate"])
        .file(".ralph/.lock", &std::process::id().to_string())
        .committed();
    rig.run(&[]).exits(2).says("another loop is running");
    rig.sh("echo $$ >.ralph/.lock; touch .ralph/.stop");
    rig.run(&[]).exits(0).says("took over the lock");
}

#[test]
fn after_a_kill_the_half_done_attempt_is_saved_and_started_again() {
    let rig = held_in_green(
        r#"echo '# half' >>calc.sh; git commit -qam Half; echo '[' >uat.toml; rm "$UAT_PLAN""#,
    );
    kill(&rig);
    rig.run(&[]).exits(0).says("an attempt was cut short");
    assert_eq!(rig.turns(), "red-UAT-001 green-UAT-001 green-UAT-001");
    assert!(rig.saved().contains("+# half"));
    assert!(!rig.repo.read("calc.sh").contains("half"));
    assert!(rig.case(0)["greenRetries"].is_null());
    assert_eq!(rig.changed(), format!("calc.sh {TEST}"));
}

#[test]
fn what_the_user_does_on_their_own_branch_after_a_kill_is_left_alone() {
    let rig = held_in_green("true");
    kill(&rig);
    rig.sh("git switch -q main; echo a >mine; git add mine; git commit -qm Mine; echo b >>mine");
    rig.run(&[]).exits(2).says("uncommitted changes: mine");
    rig.sh("git commit -qam More");
    rig.run(&[]).exits(0);
    assert_eq!(rig.sh("git log --format=%s main"), "More\nMine\nStart");
}

#[test]
fn a_kill_during_the_commit_leaves_a_plan_that_resumes() {
    let hook =
        "#!/bin/sh\n[ -e .git/killed ] && exit\ntouch .git/killed; kill -9 $(cat .ralph/.lock)";
    let rig = Rig::new("").cases(&["double"]).file(".git/hooks/post-commit", hook).committed();
    rig.sh("chmod +x .git/hooks/post-commit");
    assert_eq!(rig.run(&[]).code, None);
    rig.run(&[]).exits(0);
    assert_eq!(rig.sh("git rev-list --count main.."), "2");
}

#[test]
fn a_signal_undoes_the_attempt_and_still_reports() {
    let rig = held_in_green("fix double");
    let child = rig.start_until_held();
    rig.sh(&format!("kill -TERM {}", child.id()));
    rig.finish(child).exits(143).has_outcomes(&["UAT-001 fail UNVERIFIABLE"]);
    assert_eq!(rig.repo.read("calc.sh"), CALC);
    assert_eq!(rig.case(0)["phase"], "red");
    rig.is_clean();
}

#[test]
fn max_limits_the_attempts_and_the_next_loop_returns_to_the_branch_and_the_phase() {
    let rig = Rig::new("").cases(&["double"]).committed();
    rig.run(&["--max", "1"]).exits(1).says("needs a fix");
    rig.sh("git switch -q main");
    rig.run(&[]).exits(0);
    assert_eq!(rig.turns(), "red-UAT-001 green-UAT-001");
}

#[test]
fn a_case_that_the_plan_calls_finished_passes_only_if_its_test_does() {
    let mut begun = plan(&["a.toml", "b.toml", "c.toml"]);
    for case in begun["testCases"].as_array_mut().unwrap() {
        case["passes"] = true.into();
    }
    let rig = Rig::new("")
        .file(PLAN, &begun.to_string())
        .file("a.toml", &recipe("negate", -5).replace("@CASE@", "a"))
        .file("b.toml", &recipe("double", 10).replace("@CASE@", "b"))
        .committed();
    let outcomes = ["UAT-001 pass", "UAT-002 fail EXPECTATION", "UAT-003 fail UNVERIFIABLE"];
    rig.run(&[]).exits(1).has_outcomes(&outcomes);
    assert_eq!(rig.turns(), "");
}

#[test]
fn unknown_keys_and_the_order_of_keys_survive() {
    let case = json!({"zebra": 12_345_678_901_234_567_890_u64, "testFile": TEST, "passes": false, "title": "T", "id": "UAT-001"});
    let begun = json!({"testCases": [case], "extra": {"b": 1, "a": 2}});
    let rig = Rig::new("").cases(&["negate"]).file(PLAN, &begun.to_string()).committed();
    rig.run(&["--yes"]).exits(0).says("UAT-001 has no assertions");
    let plan = rig.plan().to_string();
    assert!(plan.starts_with(r#"{"testCases":[{"zebra":12345678901234567890,"testFile":"recipes/UAT-001.toml","passes":true,"title""#), "{plan}");
    assert!(plan.contains(r#""extra":{"b":1,"a":2}"#), "{plan}");
}

#[test]
fn a_case_that_was_not_reached_is_no_failure_and_the_hint_names_the_plan() {
    let rig = Rig::new("").cases(&["negate", "negate"]);
    rig.sh("mv .ralph/uat .ralph/chaos");
    let rig = rig.committed();
    let ran = rig.run(&["--chaos", "--max", "1"]).exits(1).says("`uat loop --chaos` resumes");
    let ran = ran.says("0 fixed; 1 not reached").says("- not reached UAT-002: It calculates");
    assert!(!ran.stdout.contains("FAIL"), "{ran}");
    rig.repo.uat(&["report", ".uat/latest"]).exits(1);
}

#[test]
fn retry_takes_up_what_was_documented_or_given_up_where_it_was_left() {
    let rig = Rig::new("case_attempts = 1")
        .cases(&["double", "negate", "negate"])
        .on("red-UAT-002.1", "look")
        .committed();
    rig.run(&["--no-fix"]).exits(1).says("`uat loop --retry` takes up");
    rig.run(&["--retry", "--focus", "UAT-002"]).exits(0);
    assert_eq!(rig.case(0)["outcome"], "documented-bug");
    let ran = rig.run(&["--retry"]).exits(0).says("3 of 3 cases passed; 1 bug found, 1 fixed");
    assert!(!ran.stdout.contains("Needs attention"), "{ran}");
    assert_eq!(rig.turns(), "red-UAT-001 red-UAT-002 red-UAT-003 red-UAT-002 green-UAT-001");
}
