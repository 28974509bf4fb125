//! A fix must not break what passed before it.

use super::rig::{Rig, TEST, recipe};

const BREAK_NEGATE: &str = "fix double; perl -pi -e 's/0 -/0 +/' calc.sh";

#[test]
fn a_fix_that_breaks_an_earlier_case_is_undone_and_flagged() {
    let rig =
        Rig::new("").cases(&["negate", "double"]).on("green-UAT-002.1", BREAK_NEGATE).committed();
    let ran = rig.run(&[]).exits(0);
    assert!(
        ran.stdout.contains("Needs attention:\n- UAT-002: regression: UAT-001 no longer passes"),
        "{ran}"
    );
    rig.was_told("green-UAT-002.2", "UAT-001 no longer passes");
    assert!(rig.saved().contains("+negate) echo $((0 + $2))"));
}

#[test]
fn a_fix_that_fails_the_regression_command_is_not_committed() {
    let rig = Rig::new("case_attempts = 1\nprotect = '!calc.sh'")
        .cases(&["double"])
        .file(
            ".ralph/config.json",
            r#"{"checks":{"testCommand":"test $(sh calc.sh negate 1) = -1"}}"#,
        )
        .on("green-UAT-001", BREAK_NEGATE)
        .committed();
    rig.run(&[])
        .exits(1)
        .says("regression: `test $(sh calc.sh negate 1) = -1` ended with exit status 1");
    assert_eq!(rig.changed(), TEST);
}

#[test]
fn whatever_the_command_the_projects_recipes_that_passed_have_to_pass() {
    for settings in ["", "regression = 'true'", "regression = false"] {
        let rig = Rig::new(settings)
            .cases(&["double"])
            .file("recipes/old.toml", &recipe("negate", -5).replace("@CASE@", "old"))
            .file("recipes/red.toml", &recipe("square", 25).replace("@CASE@", "red"))
            .on("green-UAT-001.1", BREAK_NEGATE)
            .committed();
        rig.run(&[]).exits(0).says("regression: old/five no longer passes");
    }
}

#[test]
fn go_is_kept_from_replaying_a_cached_pass() {
    let rig = Rig::new("case_attempts = 1").cases(&["double"]).file("go.mod", "module calc");
    let rig = rig.on("green-UAT-001", "look").committed();
    rig.run(&[]).exits(1);
    rig.was_told("green-UAT-001.1", "`go test -count=1 ./...`");

    let rig = Rig::new("regression = 'echo $GOFLAGS >.git/flags'").cases(&["double"]).committed();
    assert!(rig.repo.command(&["loop"]).env("GOFLAGS", "-race").output().unwrap().status.success());
    assert_eq!(rig.repo.read(".git/flags"), "-race -count=1\n");
}

#[test]
fn a_test_known_to_be_red_does_not_make_a_later_fix_a_regression() {
    let uat = uat_tests::binary("uat");
    let rig = Rig::new(&format!("regression = '{} run'\ncase_attempts = 1", uat.display()))
        .cases(&["negate", "square", "double"])
        .on("green-UAT-002", "look")
        .committed();
    rig.run(&[]).exits(1).says("2 of 3 cases passed; 2 bugs found, 1 fixed");
    assert_eq!(rig.case(2)["outcome"], "fixed");
    assert!(rig.repo.path("recipes/UAT-002.toml").exists());
    rig.is_clean();
}

#[test]
fn a_command_that_fails_without_the_fix_too_halts_the_loop() {
    let rig = Rig::new("regression = 'echo Rotten; false'").cases(&["double"]).committed();
    rig.run(&[]).exits(1).says("fails without the fix too").says("Rotten");
    assert_eq!(rig.turns(), "red-UAT-001 green-UAT-001");
    assert_eq!(rig.case(0)["passes"], false);
    assert!(rig.saved().contains("+double) echo $(($2 * 2))"));
}

#[test]
fn a_command_that_succeeds_with_fewer_tests_is_a_regression() {
    let rig = Rig::new("regression = 'echo $(ls units | wc -l) passed'\ncase_attempts = 1")
        .cases(&["double"])
        .file("units/a", "a")
        .file("units/b", "b")
        .on("green-UAT-001", "fix double; rm units/b")
        .committed();
    rig.run(&[]).exits(1).says("passes fewer tests than before");
}

#[test]
fn recipes_that_cannot_be_played_stop_the_loop_before_a_fix() {
    let other = "id = 'far'\ntitle = 'Far'\n[[steps]]\nid = 's'\ntitle = 'S'\n\
                 verify = { kind = 'command', text = 'echo {{env.UAT_TEST_UNSET}}' }";
    let rig = Rig::new("").cases(&["double"]).file("recipes/far.toml", other).committed();
    rig.run(&[]).exits(2).says("a regression would go unseen").says("UAT_TEST_UNSET");
    assert_eq!(rig.turns(), "red-UAT-001");
}

#[test]
fn a_recipe_is_played_whatever_it_shares_with_a_test_of_the_plan() {
    let old = recipe("negate", -5).replace("@CASE@", "old");
    let shared = [
        ("recipes/old.toml", old.replace("'five'", "'UAT-001'")),
        ("recipes/old.toml", format!("tags = ['UAT-001']\n{old}")),
        ("recipes/old.toml", format!("after = ['UAT-001']\n{old}")),
        ("recipes/UAT-002.toml", old),
    ];
    for (file, text) in shared {
        let rig = Rig::new("regression = false")
            .cases(&["double", "negate"])
            .file(file, &text)
            .on("green-UAT-001.1", BREAK_NEGATE)
            .committed();
        rig.run(&["--focus", "UAT-001"]).exits(0).says("regression: old/");
    }
}
