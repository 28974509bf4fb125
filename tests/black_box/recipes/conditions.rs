//! `if`, on a case and on a check.

use uat_tests::Sandbox;

use super::{does, recipe, shell, step, story};

const IN_PROD: &str = "if = \"{{stage}} == 'prod'\"";

fn staged(cases: &[String]) -> Sandbox {
    recipe(&cases.concat()).file("uat.toml", "vars = { stage = 'test' }")
}

fn in_prod(line: &str) -> String {
    shell(line, IN_PROD)
}

#[test]
fn a_case_whose_condition_is_false_is_skipped_and_blocks_nothing() {
    let sandbox = staged(&[
        step("one", &format!("{IN_PROD}\n{}", does("touch played"))),
        step("two", &does("true")),
    ]);
    let ran = sandbox.uat(&["run"]).exits(0).has_outcomes(&["r/one skip CONDITION", "r/two pass"]);
    assert!(ran.read("junit.xml").contains("<skipped type=\"CONDITION\""));
    assert!(!sandbox.path("played").exists());
    sandbox.uat(&["list"]).says("Step one  (if {{stage}} == 'prod')");
    sandbox.uat(&["run", "--var", "stage=prod"]).has_outcomes(&["r/one pass", "r/two pass"]);
}

#[test]
fn a_run_in_which_every_case_is_skipped_fails() {
    staged(&[story("S", &format!("{IN_PROD}\n{}", does("true")))])
        .uat(&["run"])
        .exits(1)
        .says("no case passed");
}

#[test]
fn a_condition_sees_the_row_and_the_cases_vars() {
    let keys = "each = [{ n = 1 }, { n = 2 }]\nvars = { wanted = 2 }\nif = '{{n}} == {{wanted}}'\n";
    staged(&[story("S", &format!("{keys}{}", does("true")))])
        .uat(&["run"])
        .has_outcomes(&["S[1] skip CONDITION", "S[2] pass"]);
}

#[test]
fn a_check_that_is_left_out_is_noted() {
    let keys = format!("verify = [{}, {}]", in_prod("false"), shell("true", ""));
    let sandbox = staged(&[story("S", &keys)]);
    let ran = sandbox.uat(&["run"]).exits(0).says("(1 check left out)");
    assert!(
        ran.case("S")["notes"][0]
            .as_str()
            .unwrap()
            .starts_with("1 check left out: `{{stage}} == 'prod'` at recipes/r.toml:6:")
    );
    sandbox.uat(&["run", "--var", "stage=prod"]).exits(1);
}

#[test]
fn a_case_does_not_pass_with_its_whole_verify_or_all_its_checks_left_out() {
    let sandbox = staged(&[
        format!("flows.look = {}\n", shell("true", "")),
        story("A", &format!("{}\nverify = {}", does("true"), in_prod("true"))),
        story("B", &format!("{}\nverify = {{ use = 'look', {IN_PROD} }}", does("true"))),
        story("C", &format!("scenario = {}", in_prod("true"))),
    ]);
    for flags in [&["run"][..], &["run", "--skip-manual"], &["run", "--prove"]] {
        let ran = sandbox.uat(flags).exits(1);
        ran.has_outcomes(&["A fail UNVERIFIABLE", "B fail UNVERIFIABLE", "C fail UNVERIFIABLE"])
            .says("`if` left out its whole verify");
    }
}

#[test]
fn skip_manual_does_not_pass_a_verify_of_which_only_a_persons_part_is_left() {
    let verify =
        format!("verify = [{}, {{ kind = 'manual', text = 'It shows' }}]", in_prod("true"));
    staged(&[story("S", &format!("{}\n{verify}", does("true")))])
        .uat(&["run", "--skip-manual"])
        .has_outcomes(&["S skip MANUAL"]);
}

#[test]
fn a_misspelt_condition_is_refused() {
    for (condition, message) in [
        ("{{stgae}} == 'prod'", "did you mean `stage`?"),
        ("{{stage}} == prod", "unknown variable `prod`"),
        ("'stage' == 'prod'", "names no variable"),
        ("{{stage}} = 'prod'", "=="),
        ("{{stage}}", "recipes/r.toml:6:"),
    ] {
        let key = format!("if = \"{condition}\"");
        for keys in
            [format!("{key}\n{}", does("true")), format!("verify = {}", shell("true", &key))]
        {
            staged(&[story("S", &keys)]).uat(&["run"]).exits(2).says(message);
        }
    }
}

#[test]
fn a_condition_that_cannot_be_judged_is_never_false() {
    let key = "if = '{{stage}} > 3'";
    staged(&[
        story("A", &format!("{key}\n{}", does("true"))),
        story("B", &format!("verify = [{}, {}]", shell("true", key), shell("true", ""))),
    ])
    .uat(&["run"])
    .has_outcomes(&["A fail VERIFIER_ERROR", "B fail VERIFIER_ERROR"]);
}

#[test]
fn a_capture_that_was_left_out_fails_what_needs_it_unless_it_had_a_value() {
    let capture = shell("echo new", &format!("capture = {{ id = 'stdout' }}, {IN_PROD}"));
    let scenario = format!("scenario = [{capture}, {}]", shell("test {{id}} = old", ""));
    staged(&[story("A", &scenario), story("B", &format!("vars = {{ id = 'old' }}\n{scenario}"))])
        .uat(&["run"])
        .has_outcomes(&["A fail VERIFIER_ERROR", "B pass"])
        .says("`if` left out the check that captures it");
}

#[test]
fn a_step_that_needs_the_capture_of_a_skipped_one_is_blocked() {
    let capture = shell("echo 1", "capture = { id = 'stdout' }");
    staged(&[
        step("one", &format!("{IN_PROD}\nvars.id = 0\nscenario = {capture}")),
        step("two", &does("echo {{id}}")),
    ])
    .uat(&["run"])
    .exits(1)
    .has_outcomes(&["r/one skip CONDITION", "r/two skip BLOCKED"]);
}

#[test]
fn an_environment_variable_is_needed_only_where_the_condition_holds() {
    let needy = format!("{IN_PROD}\n{}", does("echo {{env.UAT_TEST_UNSET}}"));
    let sandbox = staged(&[story("A", &needy), story("B", &does("true"))]);
    sandbox.uat(&["run"]).exits(0);
    sandbox.uat(&["run", "--var", "stage=prod"]).exits(1).says("UAT_TEST_UNSET is not set");
}

#[test]
fn a_flows_condition_is_judged_once_and_a_comparison_may_hang_on_the_scenario() {
    let flow = format!(
        "flows.two = [{}, {}]\n",
        shell("echo x", "capture = { stage = 'stdout' }"),
        shell("echo 2 >n", "")
    );
    let compare = shell("cat n", "expect = 'stdout number increased', if = \"{{stage}} == 'x'\"");
    let keys = format!(
        "scenario = {{ use = 'two', if = \"{{{{stage}}}} == 'test'\" }}\nverify = {compare}"
    );
    staged(&[flow, story("S", &keys)]).file("n", "1").uat(&["run"]).exits(0);
}

#[test]
fn a_comparison_shows_nothing_if_the_whole_scenario_was_left_out() {
    let verify = shell("echo 1", r#"expect = "stdout unchanged""#);
    let keys = format!("scenario = {}\nverify = {verify}", in_prod("true"));
    let ran = staged(&[step("s", &keys)]).uat(&["run"]).says("its whole scenario");
    ran.has_outcomes(&["r/s fail UNVERIFIABLE"]);
}

#[test]
fn until_is_not_met_by_a_value_from_before_the_flow() {
    let capture = r#"capture = { next = "json" }"#;
    let page = shell("echo null", &format!("{capture}, {IN_PROD}"));
    let flow = format!("flows.page = [{}, {page}]\n", shell("true", ""));
    let keys = format!(
        "scenario = {}\nverify = {{ use = 'page', until = '{{{{next}}}} == null', max = 2 }}",
        shell("echo null", capture)
    );
    let sandbox = staged(&[flow, step("s", &keys)]);
    sandbox.uat(&["run"]).exits(1).says("did not hold after 2 rounds");
    sandbox.uat(&["run", "--var", "stage=prod"]).exits(0);
}
