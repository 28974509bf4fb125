//! What the agent is told, what is shown of its turn, and an agent that cannot work.

use super::rig::{PLAN, Rig, TEST, plan};

const BAD_KEY: &str =
    r#"echo '{"type":"result","status":"error","error":{"message":"API key not valid"}}'"#;

#[test]
fn an_agent_that_cannot_work_stops_the_loop_and_costs_no_attempt() {
    for script in [BAD_KEY, "echo API key not valid; exit 41"] {
        let rig = Rig::new("").cases(&["negate", "negate"]);
        let rig = rig.on("red-UAT-001.1", script).on("red-UAT-001.2", script).committed();
        let ran = rig.run(&[]).exits(2).says("the agent cannot work").says("API key not valid");
        assert!(!ran.stdout.contains("FAIL"), "{ran}");
        assert_eq!(rig.turns(), "red-UAT-001 red-UAT-001");
        assert!(rig.case(0)["retryCount"].is_null());
        rig.run(&[]).exits(0);
    }
}

#[test]
fn so_it_does_in_discovery() {
    let rig = Rig::new("").on("discover", BAD_KEY).committed();
    rig.run(&["--chaos", "--plan-only"]).exits(2).says("`uat loop --chaos --plan-only` resumes");
    assert_eq!(rig.turns(), "discover discover");
}

#[test]
fn so_it_does_if_it_writes_files_of_its_own_as_it_starts() {
    let script = "echo session | tee -a .history >>agent.log; echo API key not valid; exit 1";
    for turn in ["red-UAT-001", "green-UAT-001"] {
        let rig = Rig::new("").cases(&["double"]).file(".history", "").on(turn, script).committed();
        rig.run(&[]).exits(2).says("the agent cannot work");
        assert_eq!(rig.turns().matches(turn).count(), 2);
        assert!(rig.case(0)["retryCount"].is_null());
        rig.is_clean();
    }
}

#[test]
fn an_agent_that_fails_after_changing_the_app_has_made_an_attempt() {
    let rig = Rig::new("case_attempts = 1").cases(&["double"]);
    let rig = rig.on("green-UAT-001", "fix double; exit 1").committed();
    rig.run(&[]).exits(1).says("given up after attempt 1");
}

#[test]
fn an_agent_that_fails_after_using_a_tool_has_made_an_attempt() {
    let script = format!(r#"echo '{{"type":"tool_use","tool_name":"read_file"}}'; {BAD_KEY}"#);
    let rig = Rig::new("case_attempts = 3").cases(&["negate"]).on("red-UAT-001", &script);
    rig.committed().run(&[]).exits(1).says("given up after attempt 3");
}

#[test]
fn a_turn_is_shown_with_its_cost_and_without_a_secret_that_two_events_split() {
    let talk = r#"write_test negate
        for part in 'It is hunt' 'er2-key.'; do
            echo '{"type":"message","role":"assistant","delta":true,"content":"'$part'"}'
        done
        echo '{"type":"result","total_cost_usd":0.25}'"#;
    let rig = Rig::new("")
        .cases(&["negate"])
        .file(".ralph/config.json", r#"{"auth":{"testPassword":"hunter2-key"}}"#)
        .on("red-UAT-001", talk)
        .committed();
    let ran = rig.run(&[]).exits(0).says("    It is [REDACTED].\n    Done\n");
    ran.says("UAT-001 the agent's turn took ").says("s and $0.25\n");
    assert!(rig.repo.read(".ralph/uat/progress.txt").contains("s and $0.25\n"));
}

#[test]
fn the_teams_signs_are_in_every_prompt_and_a_broken_one_is_told_with_its_place() {
    let rig = Rig::new("")
        .cases(&["double"])
        .prepared("plan", &plan(&[TEST]).to_string())
        .on("discover", r#"cp "$SCRIPTS/plan" "$UAT_PLAN""#)
        .file(".ralph/signs.json", r#"{"signs":[{"id":"sign-001"}]}"#)
        .committed();
    rig.run(&[]).exits(2).says("a sign needs `pattern`").says(".ralph/signs.json:1:");
    let signs = r#"{"signs":[{"id":"sign-001","pattern":"Count in cents","category":"api"}]}"#;
    let rig = rig.file(".ralph/signs.json", signs);
    rig.sh(&format!("rm {PLAN}"));
    rig.run(&["--yes"]).exits(0);
    for turn in ["discover.1", "red-UAT-001.1", "green-UAT-001.1"] {
        rig.was_told(turn, "\n- Count in cents (api)\n");
    }
}

#[test]
fn an_agent_that_exits_well_with_nothing_done_stops_the_loop_too() {
    for turn in ["red-UAT-001", "green-UAT-001"] {
        let rig = Rig::new("").cases(&["double", "negate"]);
        let rig = rig.on(turn, "echo API key not valid").committed();
        rig.run(&[]).exits(2).says("the agent cannot work").says("API key not valid");
        assert_eq!(rig.turns().matches(turn).count(), 2);
        assert!(rig.case(0)["retryCount"].is_null());
        rig.is_clean();
    }
}

#[test]
fn a_fix_that_only_adds_a_file_is_work() {
    let rig = Rig::new("").cases(&["double"]).on("green-UAT-001", "echo 10 >.answer");
    let rig = rig.file("calc.sh", "cat .answer || echo 7").committed();
    rig.run(&[]).exits(0).says("1 bug found, 1 fixed");
    assert_eq!(rig.turns(), "red-UAT-001 green-UAT-001");
}
