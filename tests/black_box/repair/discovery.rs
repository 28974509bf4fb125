//! Writing the plan, validating it and approving it.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use serde_json::json;
use uat_tests::{Ran, binary};

use super::rig::{CALC, PLAN, Rig, TEST, WEB_APP, plan};

const WRITE_PLAN: &str =
    r#"cp "$SCRIPTS/plan" "$UAT_PLAN"; echo 'Use calc.sh' >"${UAT_PLAN%/*}/UAT-PROMPT.md""#;

fn explorer(settings: &str) -> Rig {
    Rig::new(settings)
        .prepared("plan", &plan(&[TEST]).to_string())
        .on("discover", WRITE_PLAN)
        .on("red-UAT-001", "write_test negate")
}

/// Runs the loop on a terminal, and types `keys`.
fn answering(rig: &Rig, flags: &[&str], keys: &str) -> Ran {
    let uat = binary("uat");
    let on_terminal =
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let args = [&["-c", on_terminal, uat.to_str().unwrap(), "loop"], flags].concat();
    let mut command = rig.repo.command_for(Path::new("python3"), &args);
    command.env("VISUAL", "perl -pi -e s/calculates/negates/").stdin(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    keyboard.write_all(keys.as_bytes()).unwrap();
    rig.finish(child)
}

#[test]
fn the_agent_explores_the_running_app_and_plan_only_stops_at_the_table() {
    let rig = explorer(WEB_APP)
        .web_app("2")
        .file(
            ".ralph/prd.json",
            r#"{"stories":[{"title":"Built","passes":true},{"title":"Unbuilt"}]}"#,
        )
        .on("discover", &format!("curl -fsS --noproxy '*' $UAT_URL/21; {WRITE_PLAN}"))
        .committed();
    rig.run(&["--plan-only"]).exits(0).says("    42").says("UAT-001  data      It calculates");
    rig.was_told("discover.1", "running at http://");
    rig.was_told("discover.1", "- Built\n\n");
    assert_eq!(rig.turns(), "discover");
    assert_eq!(rig.plan()["testSuite"]["status"], "planned");
    assert_eq!(rig.sh("git branch"), "* main");
}

#[test]
fn without_a_terminal_a_new_plan_runs_only_with_yes() {
    let rig = explorer("").committed();
    rig.run(&[]).exits(2).says("--yes");
    rig.run(&["--yes"]).exits(0);
    assert_eq!(rig.turns(), "discover red-UAT-001");
    rig.was_told("red-UAT-001.1", "Use calc.sh");
    rig.run(&[]).exits(0);
    rig.run(&["--review"]).exits(2).says("no terminal");
}

#[test]
fn on_a_terminal_the_plan_can_be_cancelled_or_edited_and_run() {
    let rig = explorer("").committed();
    answering(&rig, &[], "c\n").exits(1).says("Cancelled");
    assert_eq!(rig.turns(), "discover");
    answering(&rig, &[], "e\nr\n").exits(0).says("pass UAT-001: It negates");
}

#[test]
fn an_invalid_plan_goes_back_to_the_agent_with_its_mistakes() {
    let rig = explorer("").on("discover.1", r#"echo '{"testCases":[{"id":"A"}]}' >"$UAT_PLAN""#);
    let rig = rig.committed();
    rig.run(&["--plan-only"]).exits(0);
    rig.was_told("discover.2", "this case has no `testFile`");
}

#[test]
fn a_discovery_that_fails_leaves_the_earlier_plan() {
    let rig = explorer("case_attempts = 2").cases(&["negate"]).on("discover", "look").committed();
    rig.run(&["--plan-only"]).exits(1).says("the agent wrote no plan");
    assert_eq!(rig.plan(), plan(&[TEST]));
}

#[test]
fn discovery_can_neither_change_the_app_nor_claim_results() {
    let mut forged = plan(&[TEST]);
    forged["testCases"][0]["passes"] = true.into();
    forged["testCases"][0]["outcome"] = "fixed".into();
    let rig = explorer("")
        .prepared("plan", &forged.to_string())
        .on("discover", &format!("{WRITE_PLAN}; fix double; git add -A; git commit -qm Mine"))
        .committed();
    rig.run(&[]).exits(2).says("undid the changes to calc.sh").says("needs your approval");
    assert_eq!((&rig.case(0)["passes"], &rig.case(0)["outcome"]), (&json!(false), &json!(null)));
    assert_eq!(rig.repo.read("calc.sh"), CALC);
    assert_eq!(rig.sh("git log --format=%s"), "Start");
}

#[test]
fn chaos_has_a_plan_and_a_brief_of_its_own() {
    let rig = explorer("").committed();
    rig.run(&["--chaos", "--yes"]).exits(0);
    rig.was_told("discover.1", "bad input that this app mishandles");
    for subject in ["ids of another user", "CSRF", "SQL injection", "localStorage"] {
        rig.was_told("discover.1", subject);
    }
    assert!(rig.repo.read(".ralph/chaos/plan.json").contains("already-working"));
    assert!(!rig.repo.path(PLAN).exists());
}

#[test]
fn every_mistake_in_a_plan_is_told_with_its_place() {
    let mut wrong = plan(&["../outside.toml", "src/app.py", "a.toml", "./a.toml"]);
    wrong["testCases"][1]["id"] = "UAT-001".into();
    wrong["testCases"][2]["passes"] = "yes".into();
    let rig = Rig::new("").file(PLAN, &format!("{wrong:#}")).committed();
    rig.run(&[])
        .exits(2)
        .says(".ralph/uat/plan.json:11:")
        .says("within the project")
        .says("could be the app's code")
        .says("duplicate id `UAT-001`")
        .says("`passes` must be true or false")
        .says("two cases share");
}

#[test]
fn there_is_no_default_agent_and_a_missing_one_costs_no_attempt() {
    let rig = Rig::new("").cases(&["negate"]).file("uat.toml", "").committed();
    rig.run(&[]).exits(2).says("no coding agent is set");
    let rig = rig.file("uat.toml", "loop.agent = ['./absent']").committed();
    rig.run(&[]).exits(2).says("cannot start the agent `./absent`");
    assert!(rig.case(0)["retryCount"].is_null());
}

#[test]
fn a_prompt_can_be_replaced_and_a_mistake_in_it_is_refused() {
    let rig = Rig::new("prompts = 'prompts'").cases(&["negate"]);
    let rig = rig.file("prompts/red.md", "{{ titel }}").committed();
    rig.run(&[]).exits(2).says("red.md:1");
    let rig = rig.file("prompts/red.md", "Please test {{ id }}").committed();
    rig.run(&[]).exits(0);
    assert_eq!(rig.scripts.read("red-UAT-001.1.prompt"), "Please test UAT-001");
}

#[test]
fn config_json_describes_the_app_and_the_limits_where_uat_toml_does_not() {
    let port = uat_tests::free_port();
    let config = json!({
        "commands": {"dev": format!("PORT={port} python3 server.py")},
        "api": {"baseUrl": format!("http://127.0.0.1:{port}"), "healthEndpoint": "/1"},
        "uat": {"maxCaseRetries": 1, "maxIterations": 9},
    });
    let rig = explorer("max_attempts = 1")
        .web_app("2")
        .file(".ralph/config.json", &config.to_string())
        .prepared("plan", &plan(&[TEST, "second.toml"]).to_string())
        .on("red-UAT-001", "look")
        .committed();
    rig.run(&["--yes"]).exits(1).says("given up after attempt 1").says("limit of attempts (1)");
    rig.was_told("discover.1", &format!("http://127.0.0.1:{port}"));
}
