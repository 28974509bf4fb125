//! `each` and `until` on a flow.

use uat_tests::Sandbox;

use super::{does, recipe, shell, step, story};

/// The flow `note` adds its `what` to the file `played`, and fails for `bad`. The flow `page` reads
/// the file that `next` names, and captures its `next`.
fn with_flows(cases: &str) -> Sandbox {
    let note = shell("echo {{what}} >>played; test {{what}} != bad", "");
    let page = shell("echo {{next}} >>played; cat {{next}}", "capture = { next = 'json.next' }");
    recipe(&format!("flows.note = {note}\nflows.page = {page}\n{cases}"))
}

fn for_each(phase: &str, list: &str) -> Sandbox {
    let capture = shell("cat list", "capture = { ids = 'json.ids' }");
    let used = "{ use = 'note', each = '{{ids}}', with = { what = '{{item}}' } }";
    let steps =
        [step("get", &format!("scenario = {capture}")), step("s", &format!("{phase} = {used}"))];
    with_flows(&steps.concat()).file("list", format!(r#"{{"ids": {list}}}"#))
}

#[test]
fn a_flow_is_played_for_each_item_of_a_captured_list() {
    let sandbox = for_each("scenario", r#"[1, "{{two}}", 3]"#);
    let ran = sandbox.uat(&["run"]).exits(0);
    assert_eq!(sandbox.read("played"), "1\n{{two}}\n3\n");
    assert_eq!(ran.case("r/s")["checks"][1]["notes"][0], "item 2 of 3");
}

#[test]
fn a_scenario_stops_at_the_item_that_fails_and_a_verify_goes_on() {
    for (phase, played) in [("scenario", "1\nbad\n"), ("verify", "1\nbad\n3\n")] {
        let sandbox = for_each(phase, r#"[1, "bad", 3]"#);
        let ran =
            sandbox.uat(&["run"]).exits(1).has_outcomes(&["r/get pass", "r/s fail EXPECTATION"]);
        assert!(ran.case("r/s")["rationale"].as_str().unwrap().ends_with("(item 2 of 3)"));
        assert_eq!(sandbox.read("played"), played);
    }
}

#[test]
fn a_flow_that_was_played_for_no_item_fails() {
    for (list, outcome, message) in [
        ("[]", "r/s fail EXPECTATION", "has an empty list"),
        ("null", "r/s fail VERIFIER_ERROR", "needs a list, and has null"),
        ("\"1,2\"", "r/s fail VERIFIER_ERROR", "needs a list, and has a string"),
    ] {
        for phase in ["scenario", "verify"] {
            for_each(phase, list)
                .uat(&["run"])
                .exits(1)
                .has_outcomes(&["r/get pass", outcome])
                .says(message);
        }
    }
}

#[test]
fn an_inner_flow_has_its_own_item_and_can_be_given_the_outer_one() {
    let inner = "flows.inner = { use = 'note', each = '{{item.lines}}', with = { what = '{{order}}.{{item}}' } }\n";
    let vars = "vars = { orders = [{ id = 'a', lines = [1, 2] }, { id = 'b', lines = [3] }] }\n";
    let used = "scenario = [
        { use = 'inner', each = '{{orders}}', with = { order = '{{item.id}}' } },
        { use = 'note', each = ['x', 'y'], with = { what = '{{item}}' } },
    ]";
    let sandbox = with_flows(&format!("{inner}{vars}{}", step("s", used)));
    sandbox.uat(&["run"]).exits(0);
    assert_eq!(sandbox.read("played"), "a.1\na.2\nb.3\nx\ny\n");
}

fn pages(keys: &str, last: &str) -> Sandbox {
    let used = format!("verify = {{ use = 'page', vars = {{ next = 'one' }}, {keys} }}");
    with_flows(&story("S", &used)).file("one", r#"{"next": "two"}"#).file("two", last)
}

const TO_THE_END: &str = "until = '{{next}} == null'";

#[test]
fn a_flow_is_played_again_until_the_condition_holds() {
    let sandbox = pages(TO_THE_END, r#"{"next": null}"#);
    sandbox.uat(&["run"]).exits(0);
    assert_eq!(sandbox.read("played"), "one\ntwo\n");
    pages(&format!("{TO_THE_END}, max = 2"), r#"{"next": null}"#).uat(&["run"]).exits(0);
}

#[test]
fn an_endless_until_fails_after_its_rounds() {
    for (max, rounds) in [("", 100), (", max = 3", 3)] {
        let sandbox = pages(&format!("{TO_THE_END}{max}"), r#"{"next": "one"}"#);
        let ran = sandbox.uat(&["run"]).exits(1).has_outcomes(&["S fail EXPECTATION"]);
        ran.says(&format!("did not hold after {rounds} rounds"));
        assert_eq!(sandbox.read("played").lines().count(), rounds);
    }
}

#[test]
fn a_round_that_fails_or_a_condition_that_cannot_be_judged_ends_the_rounds_in_failure() {
    pages(TO_THE_END, "{}").uat(&["run"]).exits(1).says("round 2");
    pages("until = '{{next}} > 3'", "{}").uat(&["run"]).has_outcomes(&["S fail VERIFIER_ERROR"]);
}

#[test]
fn rounds_that_cannot_work_are_refused() {
    for (keys, message) in [
        ("until = '{{nxt}} == null'", "did you mean `next`?"),
        ("until = '{{url}} == null'", "no round can change this"),
        ("untill = '{{next}} == null'", "did you mean `until`?"),
        ("until = '{{next}} == null', max = 0", "`max` is a whole number from 1"),
        ("max = 3", "`max` goes with `until`"),
        ("each = [1], until = '{{next}} == null'", "not both"),
        ("each = []", "`each` has no items"),
        ("each = 'rows.csv'", "a list, or a placeholder for one"),
        ("each = '{{idz}}'", "unknown variable `idz`"),
    ] {
        pages(keys, "").uat(&["lint"]).exits(2).says(message).says("recipes/r.toml:8:");
    }
    let misplaced = format!("verify = {}", shell("true", "each = [1]"));
    recipe(&step("s", &misplaced)).uat(&["lint"]).exits(2).says("beside `use`");
    with_flows(&step("s", &does("echo {{item}}")))
        .uat(&["lint"])
        .exits(2)
        .says("unknown variable `item`");
}

#[test]
fn a_comparison_needs_rounds_that_are_known_beforehand() {
    let with = |each: &str| {
        let flow = shell("cat {{item}}", "expect = 'stdout number increased'");
        let keys =
            format!("{}\nverify = {{ use = 'up', each = {each} }}", does("echo 2 >a; echo 4 >b"));
        recipe(&format!("vars.all = ['a']\nflows.up = {flow}\n{}", step("s", &keys)))
            .file("a", "1")
            .file("b", "3")
    };
    with("['a', 'b']").uat(&["run"]).exits(0);
    with("'{{all}}'").uat(&["run"]).exits(2).says("its rounds must be known before the run");
}

#[test]
fn proving_tries_every_round_of_a_verify() {
    let flow = shell("test -e {{item}}", "");
    let keys = format!("{}\nverify = {{ use = 'there', each = '{{{{all}}}}' }}", does("touch b"));
    let sandbox =
        recipe(&format!("vars.all = ['a', 'b']\nflows.there = {flow}\n{}", step("s", &keys)))
            .file("a", "");
    sandbox.uat(&["run", "--prove"]).exits(0);
    sandbox.uat(&["run", "--prove"]).has_outcomes(&["r/s fail VACUOUS"]);
}
