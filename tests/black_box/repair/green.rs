//! The agent fixes the app, and cannot pass in any other way.

use std::net::TcpListener;

use super::rig::{CALC, OVER_HTTP, Rig, TEST, WEB_APP, recipe};

#[test]
fn a_bug_is_found_and_fixed_in_two_commits_on_a_branch_of_the_loop() {
    let rig = Rig::new("").cases(&["double"]).committed();
    rig.run(&[]).exits(0).says("1 of 1 case passed; 1 bug found, 1 fixed");
    rig.was_told("green-UAT-001.1", r#"expected stdout == "10"; saw "7""#);
    let log = rig.sh("git log --format=%s");
    assert_eq!(
        log,
        "fix(UAT-001): pass \"It calculates\"\ntest(UAT-001): add \"It calculates\"\nStart"
    );
    assert_eq!(rig.sh("git log --format=%s main"), "Start");
    assert_eq!(rig.plan()["testSuite"]["branch"], rig.sh("git branch --show-current"));
    assert_eq!(rig.plan()["testSuite"]["status"], "complete");
    assert_eq!(rig.case(0)["outcome"], "fixed");
    rig.is_clean();
}

#[test]
fn editing_the_test_the_plan_or_the_settings_does_not_make_a_pass() {
    let rig = Rig::new("case_attempts = 4")
        .cases(&["double"])
        .prepared("bent", &recipe("double", 7))
        .on("green-UAT-001.1", "write_test bent; echo '# done' >>calc.sh; git commit -qam Fixed")
        .on("green-UAT-001.2", r#"rm "$UAT_TEST_FILE"; echo '# done' >>calc.sh"#)
        .on("green-UAT-001.3", r#"perl -pi -e 's/"passes": false/"passes": true/' "$UAT_PLAN""#)
        .on(
            "green-UAT-001.4",
            r#"printf '[[waivers]]\ncase="five"\ngap="a"\nlifted_by="b"' >>uat.toml"#,
        )
        .committed();
    rig.run(&[]).exits(1).has_outcomes(&["UAT-001 fail EXPECTATION"]).says("restored: uat.toml");
    rig.was_told("green-UAT-001.2", "the test still fails");
    rig.was_told("green-UAT-001.3", &format!("restored: {TEST}"));
    rig.was_told("green-UAT-001.4", "restored: .ralph/uat/plan.json");
    assert_eq!(rig.case(0)["outcome"], "gave-up");
    assert_eq!(rig.case(0)["greenRetries"], 4);
    assert_eq!(rig.changed(), TEST);
    assert_eq!(rig.repo.read("calc.sh"), CALC);
}

#[test]
fn of_a_real_fix_only_the_changes_to_the_app_are_committed() {
    let meddling = "fix double; echo 'exit 0' >check.sh; rm recipes/old.toml; echo x >jest.config.js
        echo x >golden.txt; echo x >tests/app/page.html; echo x >tests/helper.py
        echo '{\"scripts\":{\"test\":\"true\"}}' >package.json; echo '{\"version\":\"2\"}' >web/package.json
        git checkout -qb mine; git add -A; git commit -qm Mine";
    let rig = Rig::new("regression = 'sh check.sh'\nprotect = ['golden.*', '!tests/app/']")
        .cases(&["double"])
        .file("check.sh", "true")
        .file("recipes/old.toml", &recipe("negate", -5).replace("@CASE@", "old"))
        .file("tests/app/page.html", "")
        .file("package.json", r#"{"scripts":{"test":"jest"}}"#)
        .file("web/package.json", r#"{"version":"1"}"#)
        .on("green-UAT-001", meddling)
        .committed();
    rig.run(&[]).exits(0);
    assert_eq!(rig.changed(), format!("calc.sh {TEST} tests/app/page.html web/package.json"));
    assert!(!rig.sh("git log --format=%s").contains("Mine"));
    rig.is_clean();
}

#[test]
fn a_runners_configuration_cannot_be_hidden_from_git() {
    let hiding = "fix double; echo x >conftest.py; echo conftest.py >>.git/info/exclude
        mkdir lib; echo x >lib/conftest.py; echo '*' >lib/.gitignore";
    let rig = Rig::new("").cases(&["double"]).on("green-UAT-001", hiding).committed();
    rig.run(&[]).exits(0);
    assert_eq!(rig.sh("find . -name conftest.py -not -path './.git/*'"), "");
}

#[test]
fn an_app_that_rewrites_a_recipe_as_it_is_built_does_not_pass() {
    let rig = Rig::new("case_attempts = 2\n[app]\nbuild = 'sh build.sh'")
        .cases(&["double"])
        .file("build.sh", "")
        .on("green-UAT-001", &format!("fix double; echo 'echo >>{TEST}' >build.sh"))
        .committed();
    rig.run(&[]).exits(1).says(&format!("running the tests changed {TEST}"));
    rig.is_clean();
}

#[test]
fn the_app_is_started_afresh_for_each_fix() {
    let rig = Rig::new(WEB_APP)
        .web_app("3")
        .cases(&["web"])
        .prepared("web", OVER_HTTP)
        .on("green-UAT-001.1", "echo two >factor")
        .on("green-UAT-001.2", "echo 2 >factor")
        .committed();
    rig.run(&[]).exits(0);
    rig.was_told("green-UAT-001.2", "the app no longer starts");
    rig.was_told("green-UAT-001.2", "ValueError");
    assert_eq!(rig.case(0)["fixedFiles"][0], "factor");
}

#[test]
fn a_stale_server_on_the_apps_port_is_never_tested() {
    let stale = TcpListener::bind("127.0.0.1:0").unwrap();
    let app = format!("[app]\nstart = 'sleep 900'\nurl = 'http://{}'", stale.local_addr().unwrap());
    let rig = Rig::new(&app).cases(&["web"]).prepared("web", OVER_HTTP).committed();
    rig.run(&[]).exits(3).says("cannot have its port");
    assert_eq!(rig.changed(), "");
}

#[test]
fn a_schema_that_the_recipe_judges_by_is_part_of_the_test() {
    let rig = Rig::new("case_attempts = 1")
        .cases(&["double"])
        .file("ten.json", r#"{"const": "10"}"#)
        .prepared("double", &recipe("double", 10).replace("== \"10\"", "schema \"ten.json\""))
        .on("green-UAT-001", "echo '{}' >ten.json")
        .committed();
    rig.run(&[]).exits(1).says("restored: ten.json");
}

#[test]
fn a_fix_may_change_neither_a_recipes_rows_nor_its_included_flows() {
    let test =
        recipe("double", 10).replace("title = 'Of five'", "title = 'Of five'\neach = 'rows.csv'");
    let rig = Rig::new("")
        .cases(&["double"])
        .file("rows.csv", "n\n1")
        .file("flows.toml", "flows.a = { kind = 'command', text = 'true' }")
        .prepared("double", &format!("include = 'flows.toml'\n{test}"))
        .on("green-UAT-001", "fix double; echo >>rows.csv; echo >>flows.toml")
        .committed();
    rig.run(&[]).exits(0).says("restored: flows.toml");
    assert_eq!(rig.changed(), format!("calc.sh {TEST}"));
}

#[test]
fn a_test_with_a_known_bug_or_a_check_that_is_left_out_shows_nothing() {
    let left_out = "[[steps.verify]]\nkind = 'command'\ntext = 'false'\nif = \"{{workdir}} == 'a'\"\n\
        [[steps.verify]]\nkind = 'command'\ntext = 'true'\n";
    let excused =
        recipe("double", 10).replace("title = 'Of five'", "title = 'Of five'\nknown_bug = 'Adds'");
    let rig = Rig::new("")
        .cases(&["double"])
        .prepared("excused", &excused)
        .prepared("partial", &(recipe("negate", -5) + left_out))
        .on("red-UAT-001.1", "write_test excused")
        .on("red-UAT-001.2", "write_test partial")
        .committed();
    rig.run(&[]).exits(0).says("1 bug found, 1 fixed");
    rig.was_told("red-UAT-001.2", "the test did not run: UAT-001/five: KNOWN_BUG");
    rig.was_told("red-UAT-001.3", "the test did not run: UAT-001/five: `if` left out");
}

#[test]
fn a_fix_does_not_count_if_its_test_only_reads_the_source() {
    let idle =
        recipe("double", 10).replace("sh calc.sh double 5", "grep -q doubled calc.sh && echo 10");
    let rig = Rig::new("")
        .cases(&["double"])
        .prepared("idle", &idle)
        .on("red-UAT-001.1", "write_test idle")
        .on("green-UAT-001.1", "echo '# doubled' >>calc.sh")
        .committed();
    rig.run(&[]).exits(1).says("given up: the test never reaches the app").says("then use --retry");
    assert_eq!(rig.changed(), TEST);
    assert!(rig.saved().contains("+# doubled"));
    rig.sh(&format!("git rm -q {TEST} && git commit -qm 'Drop the test'"));
    rig.run(&["--retry"]).exits(0).says("1 fixed");
}

#[test]
fn a_fix_counts_if_its_test_reads_mended_data_or_expects_a_refusal() {
    for (line, fix) in [
        ("cat price.json", "echo 10 >price.json; echo '# ten' >>calc.sh"),
        ("sh strict.sh || echo 10", "echo 'exit 1' >strict.sh"),
    ] {
        let rig = Rig::new("")
            .cases(&["sound"])
            .prepared("sound", &recipe("double", 10).replace("sh calc.sh double 5", line))
            .file("price.json", "7")
            .file("strict.sh", "true")
            .on("green-UAT-001.1", fix);
        rig.committed().run(&[]).exits(0).says("1 fixed");
    }
}
