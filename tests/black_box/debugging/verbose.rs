//! `uat run -v`.

use uat_tests::{Sandbox, wait_until};

use crate::lifecycle::rig::{GATE, Live, Rig, app};
use crate::recipes::{shell, step};

#[test]
fn a_check_is_shown_while_its_case_is_still_under_way() {
    let first = shell("echo $((6 * 7))", "expect = [\"stdout contains '42'\"]");
    let checks = format!("scenario = [{first}, {{ kind = 'http', text = '{GATE}' }}]");
    let recipe = format!("id = 'r'\ntitle = 'R'\n{}", step("s", &checks));
    let project = app("unruly listen hang", "").file("recipes/r.toml", recipe);
    let live = Live::start(&project, project.command(&["run", "-v"]));
    wait_until("the first check is shown", || project.read("uat.out").contains("held: stdout"));
    let shown = project.read("uat.out");
    for part in ["r/s: scenario, command", "command: echo $((6 * 7))", "│ 42"] {
        assert!(shown.contains(part), "no {part} in {shown}");
    }
    assert!(!shown.contains("PASS"), "{shown}");
    project.write("open", "");
    let ran = live.finish().exits(0).says("r/s: scenario, http");
    assert!(!ran.read("events.jsonl").contains("check_made"));
    assert!(!project.run().stdout.contains("CHECK"));
}

#[test]
fn a_token_is_hidden_even_before_a_later_check_makes_it_a_secret() {
    let checks = [shell("cat in", ""), shell("cat in", "secret = { t = 'json.access_token' }")];
    let steps = step("s", &format!("scenario = [{}]", checks.join(", ")));
    let ran = Sandbox::new()
        .file("recipes/r.toml", format!("id = 'r'\ntitle = 'R'\n{steps}"))
        .file(
            "in",
            r#"{"access_token": "tok-4711-abc", "a": "eyJh.eyJ4711.c2ln", "user": "ann-7"}"#,
        )
        .uat(&["run", "--verbose"])
        .exits(0)
        .says("ann-7");
    assert!(!ran.stdout.contains("4711"), "{ran}");
}
