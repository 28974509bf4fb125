//! What did not run, or ran among failures, is never decided as a pass.

use rustix::process::Signal;
use uat_tests::Sandbox;

use super::{
    DEMO, FAILS, HOLDS, UAT, assert_holds, assert_report, project, recipe, rulings, step, story,
};
use crate::lifecycle::rig::{GATE, Live, Rig};

fn with_stories(parts: &[String]) -> Sandbox {
    project("").file("recipes/stories.toml", recipe("stories", parts))
}

/// Asserts that the only decision is a fail, for this reason.
#[track_caller]
fn assert_fails(sandbox: &Sandbox, mode: &[&str], reason: &str) {
    sandbox.uat(mode).exits(1);
    let rulings = rulings(sandbox);
    assert_eq!(rulings.len(), 1);
    assert!(rulings[0].starts_with("fail: "), "{rulings:?}");
    assert_holds(&rulings[0], &[reason]);
}

#[test]
fn failed_setup_or_teardown_of_a_recipe_fails_its_cases() {
    for fixture in ["setup", "teardown"] {
        let failing = format!("{fixture} = [{FAILS}]\n");
        let stories = with_stories(&[failing.clone(), story(1, HOLDS)]);
        assert_fails(&stories, &UAT, &format!("(stories/{fixture}"));
        let steps = recipe("r", &[failing, step("s", 1, "'1'", HOLDS)]);
        assert_fails(&project("").file("recipes/r.toml", steps), &DEMO, &format!("(r/{fixture}"));
    }
}

#[test]
fn failed_teardown_of_another_recipe_leaves_a_story_alone() {
    let other = recipe("other", &[format!("teardown = [{FAILS}]\n"), story(2, HOLDS)]);
    let ran = project("").file("recipes/other.toml", other).uat(&UAT).exits(1);
    assert_report(&ran, "uat", "US-001:pass:dec-0001,US-002:fail:dec-0002");
}

#[test]
fn failed_setup_or_teardown_of_the_project_fails_everything() {
    for fixture in ["setup", "teardown"] {
        let config = format!("[[{fixture}]]\nkind = 'command'\ntext = 'false'");
        assert_fails(&project(&config), &UAT, &format!("(uat/{fixture}"));
    }
}

#[test]
fn one_failed_row_fails_its_story_or_criterion() {
    let (check, rows) = (
        "{ kind = 'command', text = '{{it}}' }",
        "each = [{ it = 'true' }, { it = 'false' }, { it = 'true' }]",
    );
    assert_fails(&with_stories(&[story(1, check) + rows]), &UAT, "(US-001[2])");
    let steps = recipe("r", &[step("s", 1, "'1'", check) + rows]);
    assert_fails(&project("").file("recipes/r.toml", steps), &DEMO, "(r/s[2])");
}

#[test]
fn skipped_optional_story_fails() {
    assert_fails(&with_stories(&[story(1, "") + "optional = true"]), &UAT, "OPTIONAL");
}

#[test]
fn blocked_step_fails_its_criterion_although_another_passed() {
    let steps = [step("a", 1, "'1'", HOLDS), step("b", 1, "", FAILS), step("c", 1, "'1'", HOLDS)];
    assert_fails(&project("").file("recipes/r.toml", recipe("r", &steps)), &DEMO, "BLOCKED");
}

#[test]
fn excluded_story_is_not_played_and_fails_in_junit_too() {
    let check = "{ kind = 'command', text = 'touch played' }";
    let sandbox = with_stories(&[story(1, check) + "tags = ['slow']"]);
    sandbox.write("uat.toml", format!("exclude = ['slow']\n{}", sandbox.read("uat.toml")));
    assert_fails(
        &sandbox,
        &UAT,
        "EXCLUDED: it did not run: `exclude` in uat.toml leaves out `slow`",
    );
    assert!(!sandbox.path("played").exists());
    assert_holds(&sandbox.read(".uat/latest/junit.xml"), &["<failure"]);
}

#[test]
fn stories_after_the_apps_death_fail() {
    let kills = "{ kind = 'http', text = 'GET /do/exit=1', expect = 'status == 200' }";
    let ran = with_stories(&[story(1, kills), story(2, HOLDS)]).uat(&UAT).exits(3);
    assert_report(&ran, "uat", "US-001:fail:dec-0001,US-002:fail:dec-0002");
}

#[test]
fn interrupted_sign_off_records_only_failures() {
    let waits = format!("{{ kind = 'http', text = '{GATE}', timeout = '60m' }}");
    let sandbox = with_stories(&[story(1, HOLDS), story(2, &waits), story(3, HOLDS)]);
    let live = Live::start(&sandbox, sandbox.command(&UAT));
    sandbox.await_line("at-gate");
    live.signal(Signal::TERM);
    let ran = live.finish().exits(143);
    assert_report(&ran, "uat", "US-001:fail:dec-0001,US-002:fail:dec-0002,US-003:fail:dec-0003");
    assert!(rulings(&sandbox).iter().all(|it| it.starts_with("fail: INTERRUPTED")));
}

#[test]
fn a_story_that_a_condition_or_a_known_bug_skips_is_failed() {
    let skipped = story(1, HOLDS) + "if = \"{{url}} == 'elsewhere'\"\n";
    assert_fails(&with_stories(&[skipped]), &UAT, "CONDITION");
    let buggy = story(1, FAILS) + "known_bug = 'It is no teapot'\n";
    assert_fails(&with_stories(&[buggy]), &UAT, "KNOWN_BUG: It is no teapot");
}
