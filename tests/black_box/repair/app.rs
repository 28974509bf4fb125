//! The app beside the agent, the tests and the regression command.

use super::rig::{OVER_HTTP, Rig, TEST, WEB_APP};
use super::runners::with_pytest;
use crate::stand_ins::late;

const CURL: &str = "curl -fsS --noproxy \"*\" $UAT_URL";

fn web(settings: &str, factor: &str) -> Rig {
    Rig::new(settings).web_app(factor).cases(&["web"]).prepared("web", OVER_HTTP)
}

#[test]
fn the_app_is_up_while_a_test_is_written_and_what_it_writes_is_not_held_against_the_agent() {
    let rig = web(&format!("{WEB_APP}\nbuild = 'echo >>built'"), "2")
        .file("built", "")
        .on("red-UAT-001", &format!("{CURL}/444 >upload; cat upload; write_test web"))
        .committed();
    rig.run(&[]).exits(0).says("    888\n");
    rig.was_told("red-UAT-001.1", "The app is running at http://");
    assert_eq!((rig.turns(), rig.changed()), ("red-UAT-001".to_owned(), TEST.to_owned()));
    rig.is_clean();
}

#[test]
fn a_tracked_file_that_changes_meanwhile_fails_the_attempt_and_the_next_has_the_app_down() {
    let rig = web(WEB_APP, "3").on("red-UAT-001.1", "echo 2 >factor; write_test web").committed();
    rig.run(&["--no-fix"]).exits(1).says("but so did factor").says("documented bug");
    rig.was_told("red-UAT-001.2", "No app is running now");
}

#[test]
fn a_recipe_whose_last_request_kills_the_app_has_found_a_bug() {
    let last = OVER_HTTP.replace("/21", "/last").replace("42", "hello");
    let rig = web(WEB_APP, "3").prepared("web", &last).committed();
    rig.run(&["--no-fix"]).exits(1).says("found a bug").says("status 70");
}

#[test]
fn a_fix_after_which_the_regression_command_or_a_recipe_kills_the_app_is_undone() {
    let last = OVER_HTTP.replace("/21", "/last").replace("42", "hello");
    let command = format!("regression = '{CURL}/last'");
    for (settings, file) in [(&*command, "unused.txt"), ("", "recipes/last.toml")] {
        let rig = Rig::new(&format!("{settings}\n{WEB_APP}"))
            .web_app("2")
            .cases(&["double"])
            .file(file, &last)
            .on("green-UAT-001.1", "fix double; echo 3 >factor")
            .committed();
        rig.run(&[]).exits(0).says("attempt failed: regression: ");
        rig.was_told("green-UAT-001.2", "status 70");
    }
}

#[test]
fn the_projects_setup_and_teardown_are_played_around_the_agent_and_the_regression_command() {
    let settings = format!(
        "regression = 'echo command >>.git/played'\n{WEB_APP}\n\
                    [[setup]]\nkind = 'command'\ntext = 'echo setup >>.git/played'\n\
                    [[teardown]]\nkind = 'command'\ntext = 'echo teardown >>.git/played'"
    );
    let rig = Rig::new(&settings)
        .web_app("2")
        .cases(&["double"])
        .on("red-UAT-001", "echo agent >>.git/played; write_test double")
        .committed();
    rig.run(&[]).exits(0);
    let played = rig.repo.read(".git/played").replace('\n', " ");
    assert!(played.starts_with("setup agent teardown "), "{played}");
    assert_eq!(played.matches("setup command teardown").count(), 2, "{played}");

    let failing = format!("{WEB_APP}\n[[setup]]\nkind = 'command'\ntext = 'false'");
    let rig = web(&failing, "2").committed();
    rig.run(&[]).exits(3).says("`uat/setup` did not pass");
    assert_eq!(rig.turns(), "");
}

/// The app makes a request that the mock has no route for as it stops, while the file `parting` is there.
fn with_mock(settings: &str) -> Rig {
    Rig::new(&format!("{settings}\n{WEB_APP}\n{}", late::services())).web_app("2")
}

#[test]
fn a_fix_after_which_a_mock_gets_a_stray_request_beside_the_regression_command_is_undone() {
    let rig = with_mock("regression = 'if test -e calls; then touch stray; while test -e stray; do sleep 0.02; done; fi'")
        .cases(&["double"])
        .on("green-UAT-001.1", "fix double; touch calls")
        .committed();
    rig.run(&[]).exits(0).says("attempt failed: regression: ");
    rig.was_told("green-UAT-001.2", late::TOLD);
}

#[test]
fn a_test_after_which_a_mock_gets_a_stray_request_has_found_a_bug() {
    let recipe = with_mock("").file("parting", "").cases(&["web"]).prepared("web", OVER_HTTP);
    let test = "import os, urllib.request as r\n\
        def test_it():\n    got = r.build_opener(r.ProxyHandler({})).open(os.environ['UAT_URL'] + '/21')\n    \
        assert got.status == 200\n    assert got.read() == b'42'\n";
    let pytest = with_mock("").file("parting", "").planned(&["tests/test_web.py"]);
    let pytest = pytest.prepared("web", test).on("red-UAT-001", "write_test web");
    for rig in [recipe.committed(), with_pytest(pytest)] {
        rig.run(&["--no-fix"]).exits(1).says("found a bug").says(late::TOLD);
    }
}
