//! demo mode: a decision for each acceptance criterion.

use serde_json::json;

use super::{
    DEMO, FAILS, HOLDS, assert_holds, assert_report, backlog, decisions, item, project, recipe,
    rulings, step, waiver, with_sprint,
};
use crate::lifecycle::rig;

const FOLDER: &str = ".scrum/po/acceptance/sprint-001";
const MANUAL: &str = "{ kind = 'manual', text = 'A mail arrives' }";

#[test]
fn each_item_gets_a_transcript_and_each_criterion_a_decision() {
    let items =
        [item(1, "done", &["A", "B <b>"]), item(2, "done", &["C", "D"]), item(3, "done", &["E"])];
    let steps =
        [step("a", 1, "'1'", HOLDS), step("c", 2, "'1'", HOLDS), step("e", 3, "'1'", HOLDS)];
    let sandbox = project(&waiver("pbi-002/ac-2"))
        .file(".scrum/backlog.json", backlog(&items))
        .file("recipes/r.toml", recipe("r", &steps));
    let ran = sandbox.uat(&DEMO).exits(1);

    let results =
        "pbi-001:fail:dec-0001:dec-0002,pbi-002:waive:dec-0003:dec-0004,pbi-003:pass:dec-0005";
    assert_report(&ran, "demo", results);
    let rulings = rulings(&sandbox);
    assert_eq!(rulings[0], "pass: every check held (r/a)");
    assert_eq!(rulings[1], "fail: UNVERIFIABLE: no step covers this criterion (pbi-001/ac-2)");
    let record = &decisions(&sandbox)[3];
    assert_eq!([&record["kind"], &record["pbi_id"]], ["demo_acceptance", "pbi-002"]);
    assert_eq!(record["evidence"], json!([format!("{FOLDER}/pbi-002.md#ac-2")]));
    assert_holds(
        &sandbox.read(&format!("{FOLDER}/pbi-001.md")),
        &["## AC #1: A\n\n- verdict: pass", "## AC #2: B \\<b>\n\n- verdict: fail", "(_app.log)"],
    );
    assert_holds(&sandbox.read(&format!("{FOLDER}/_app.log")), &["hello"]);
    assert_holds(&ran.read("junit.xml"), &["ac-2: B", "<failure"]);
}

#[test]
fn criterion_may_be_spelled_in_several_ways() {
    let sandbox = project("")
        .file(".scrum/backlog.json", backlog(&[item(1, "done", &["A", "B", "C", "D", "E"])]))
        .file(
            "recipes/r.toml",
            recipe("r", &[step("s", 1, "'1', 'AC-2', 'AC #3', 'ac4', 'Ac 05'", HOLDS)]),
        );
    sandbox.uat(&DEMO).exits(0);
    assert_eq!(rulings(&sandbox), ["pass: every check held (r/s)"; 5]);
}

#[test]
fn step_is_played_within_its_recipe_and_other_cases_are_not() {
    let first = "{ kind = 'command', text = 'echo 7', capture = { n = 'stdout' } }";
    let second = "{ kind = 'command', text = 'test {{n}} = 7' }";
    let sandbox = project("")
        .file(
            "recipes/r.toml",
            recipe("r", &[step("a", 1, "", first), step("b", 1, "'1'", second)]),
        )
        .file("recipes/other.toml", recipe("other", &[step("x", 9, "'1'", FAILS)]));
    sandbox.uat(&DEMO).exits(0).has_outcomes(&["r/a pass", "r/b pass"]);
}

#[test]
fn demo_covers_current_items_and_the_sprints_finished_ones() {
    let mut items = ["done", "in_progress_impl", "refined", "done"]
        .into_iter()
        .zip(1..)
        .map(|(status, number)| item(number, status, &["A"]))
        .collect::<Vec<_>>();
    items[3]["sprint_id"] = "sprint-000".into();
    let developers = json!([{ "current_pbi": "pbi-002" }, { "current_pbi": null }]);
    let sandbox = project("").file(".scrum/backlog.json", backlog(&items)).file(
        ".scrum/sprint.json",
        json!({ "id": "sprint-001", "developers": developers }).to_string(),
    );
    assert_report(&sandbox.uat(&DEMO), "demo", "pbi-001:pass:dec-0001,pbi-002:fail:dec-0002");
    let earlier = sandbox.uat(&[&DEMO[..], &["--sprint", "sprint-000"]].concat());
    earlier.says("[sprint-000] PO_ACCEPTANCE_REPORT mode=demo results=[pbi-004:fail:dec-0003]");
}

#[test]
fn waiver_of_a_criterion_covers_a_manual_step_but_never_a_failed_one() {
    let steps = [step("a", 1, "'1'", HOLDS), step("b", 1, "'2'", MANUAL)];
    let sandbox = project(&waiver("pbi-001/ac-2"))
        .file(".scrum/backlog.json", backlog(&[item(1, "done", &["A", "B"])]))
        .file("recipes/r.toml", recipe("r", &steps));
    assert_report(&sandbox.uat(&DEMO).exits(0), "demo", "pbi-001:waive:dec-0001:dec-0002");
    sandbox.write("recipes/more.toml", recipe("more", &[step("c", 1, "'2'", FAILS)]));
    assert_report(&sandbox.uat(&DEMO).exits(1), "demo", "pbi-001:fail:dec-0003:dec-0004");
    assert_eq!(decisions(&sandbox)[3]["evidence"][0], format!("{FOLDER}/pbi-001-r2.md#ac-2"));
}

#[test]
fn every_earlier_transcript_of_an_item_leads_to_the_latest() {
    let sandbox = project("").file(&format!("{FOLDER}/pbi-001-review.md"), "Notes");
    sandbox.uat(&DEMO).exits(0);
    sandbox.uat(&DEMO).exits(0);
    sandbox.write("recipes/r.toml", recipe("r", &[step("a", 1, "'1'", FAILS)]));
    sandbox.uat(&DEMO).exits(1);
    let read = |name: &str| sandbox.read(&format!("{FOLDER}/pbi-001{name}.md"));
    for earlier in ["", "-r2"].map(read) {
        let (notice, rest) = earlier.split_once("\n\n").unwrap();
        assert_holds(notice, &["Superseded", "(pbi-001-r3.md)", "**fail**"]);
        assert!(rest.starts_with("# Demo"), "{rest}");
    }
    assert!(read("-r3").starts_with("# Demo"));
    assert_eq!(read("-review"), "Notes");
}

#[test]
fn expired_waiver_waives_nothing() {
    let sandbox = project(&(waiver("pbi-001/ac-2") + "expires = 2001-01-01"))
        .file(".scrum/backlog.json", backlog(&[item(1, "done", &["A", "B"])]));
    sandbox.uat(&DEMO).exits(1);
    assert_holds(&rulings(&sandbox)[1], &["fail: UNVERIFIABLE", "expired on 2001-01-01"]);
}

#[test]
fn item_without_criteria_fails() {
    let items = [item(1, "done", &["A"]), item(2, "done", &[])];
    let sandbox = project("").file(".scrum/backlog.json", backlog(&items));
    assert_report(&sandbox.uat(&DEMO).exits(1), "demo", "pbi-001:pass:dec-0001,pbi-002:fail");
    assert_holds(&sandbox.read(&format!("{FOLDER}/pbi-002.md")), &["no acceptance criteria"]);
}

#[test]
fn app_that_does_not_start_fails_every_criterion_even_with_no_recipe() {
    let sandbox = with_sprint(rig::app("unruly exit=1", ""));
    std::fs::remove_dir_all(sandbox.path("recipes")).unwrap();
    assert_report(&sandbox.uat(&DEMO).exits(3), "demo", "*:fail");
    assert_holds(
        &sandbox.read(&format!("{FOLDER}/pbi-001.md")),
        &[
            "- startup_failed: true\n- verdict: fail\n- rationale: APP_STARTUP_FAILED — see _app.log\n",
        ],
    );
    sandbox.uat(&DEMO).exits(3);
    let logs = ["_app.log", "_app-r2.log"];
    assert_eq!(rulings(&sandbox), logs.map(|log| format!("fail: APP_STARTUP_FAILED — see {log}")));
}
