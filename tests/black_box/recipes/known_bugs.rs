//! `known_bug`.

use super::{does, recipe, shell, step, story};

const BUG: &str = "known_bug = 'Totals are rounded down'";

fn buggy(keys: &str) -> String {
    story("BUG", &format!("{BUG}\n{keys}"))
}

#[test]
fn a_known_bug_is_skipped_while_it_fails_and_fails_once_it_passes() {
    let sandbox = recipe(&[buggy(&does("test -e fixed")), story("OK", &does("true"))].concat());
    let ran = sandbox.uat(&["run"]).exits(0).has_outcomes(&["BUG skip KNOWN_BUG", "OK pass"]);
    let ran = ran.says("known bug: BUG: Totals are rounded down (exit_code == 0; saw 1");
    assert!(ran.read("junit.xml").contains("<skipped type=\"KNOWN_BUG\""));
    sandbox.uat(&["run", "--failed"]).exits(2).says("nothing failed");
    sandbox.uat(&["list"]).says("(known bug: Totals are rounded down)");

    sandbox.write("fixed", "");
    let ran = sandbox.uat(&["run"]).exits(1).has_outcomes(&["BUG fail FIXED", "OK pass"]);
    assert!(ran.says("take `known_bug` out").read("junit.xml").contains("<failure type=\"FIXED\""));
    sandbox.uat(&["run", "--failed"]).has_outcomes(&["BUG fail FIXED"]);
}

#[test]
fn a_run_of_known_bugs_alone_fails() {
    recipe(&buggy(&does("false"))).uat(&["run"]).exits(1).says("no case passed");
}

#[test]
fn an_error_is_not_hidden_even_behind_the_expectation_that_fails() {
    let slow = shell("sleep 60", "timeout = '50ms'");
    for verify in [slow.clone(), format!("[{}, {slow}]", shell("false", ""))] {
        recipe(&buggy(&format!("verify = {verify}")))
            .uat(&["run"])
            .has_outcomes(&["BUG fail TIMEOUT"]);
    }
}

#[test]
fn a_mistake_in_the_recipe_is_not_taken_for_the_bug() {
    for expect in ["stdot == 'a'", "stdout length >= 0"] {
        let verify = format!("verify = {}", shell("true", &format!("expect = \"{expect}\"")));
        recipe(&[buggy(&verify), story("OK", &does("true"))].concat()).uat(&["run"]).exits(2);
    }
    recipe(&story("S", &format!("known_bug = ' '\n{}", does("false"))))
        .uat(&["lint"])
        .exits(2)
        .says("say what the bug is");
}

#[test]
fn a_known_bug_excuses_neither_a_person_nor_a_vacuous_verify() {
    let manual = "verify = { kind = 'manual', text = 'It shows' }";
    let sandbox = recipe(&buggy(&format!("{}\n{manual}", does("true"))));
    sandbox.uat(&["run"]).has_outcomes(&["BUG fail UNVERIFIABLE"]);
    sandbox.uat(&["run", "--skip-manual"]).has_outcomes(&["BUG skip MANUAL"]);
    recipe(&buggy(&format!("{}\nverify = {}", does("true"), shell("true", ""))))
        .uat(&["run", "--prove"])
        .has_outcomes(&["BUG fail VACUOUS"]);
}

#[test]
fn the_steps_after_a_scenario_with_a_known_bug_are_blocked() {
    recipe(
        &[step("one", &format!("{BUG}\n{}", does("false"))), step("two", &does("true"))].concat(),
    )
    .uat(&["run"])
    .has_outcomes(&["r/one skip KNOWN_BUG", "r/two skip BLOCKED"]);
}

#[test]
fn a_bug_that_shows_only_in_some_rounds_is_flaky() {
    recipe(&buggy(&does("test -e seen || { touch seen; false; }")))
        .uat(&["run", "--repeat", "2"])
        .has_outcomes(&["BUG fail FLAKY"]);
}

#[test]
fn an_app_that_dies_of_a_known_bug_fails_the_run() {
    let kills = does("kill $(cat pid); false");
    let cases = [story("OK", &does("true")), buggy(&kills)].concat();
    let sandbox = crate::lifecycle::rig::app("echo $$ >pid; exec unruly listen hang", "");
    let sandbox = sandbox.file("recipes/r.toml", format!("id = 'r'\ntitle = 'R'\n{cases}"));
    sandbox.uat(&["run"]).exits(3).says("APP_EXITED");
}

#[test]
fn a_value_that_cannot_be_worked_out_and_a_missing_snapshot_are_no_bug() {
    for (expect, why) in [("exit_code == 1 / 0", "by zero"), ("stdout snapshot a.txt", "no a.txt")]
    {
        let check = shell("true", &format!("expect = {expect:?}"));
        recipe(&buggy(&format!("verify = {check}"))).uat(&["run"]).exits(2).says(why);
    }
}
