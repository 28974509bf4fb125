//! Drafts close the gaps in a trace, and pass nothing.

use serde_json::{Value, json};

use super::{DEMO, UAT, assert_holds, assert_report, backlog, each, item, project, traced};

#[test]
fn drafted_stories_cover_their_requirements_and_stay_unverifiable() {
    for file in ["recipes/new/stories.toml", "recipes/new.json"] {
        let sandbox = project("[requirements.retired]\nUS-004 = 'Merged'").file(
            "docs/requirements.md",
            "- FR-001: A\n- FR-002: Takes \"{{x}}\" \\\\ \u{7f}\n- FR-003: As a clerk, I want tea, so that I work\n",
        );
        sandbox.uat(&["trace", "--draft", file]).exits(0).says("Drafted 2");
        assert_eq!(sandbox.uat(&["trace"]).exits(0).stderr, "");
        let trace = traced(&sandbox, &[]);
        assert_eq!(each(&trace["stories"], "text")[2], "As a clerk, I want tea, so that I work");
        let ran = sandbox.uat(&UAT).exits(1);
        assert_report(
            &ran,
            "uat",
            "US-001:pass:dec-0001,US-005:fail:dec-0002,US-006:fail:dec-0003",
        );
        assert_eq!(ran.case("US-005")["reason"], "UNVERIFIABLE");
    }
}

#[test]
fn draft_never_replaces_a_file_and_is_not_written_empty() {
    let sandbox = project("").file("mine.toml", "# mine");
    sandbox.uat(&["trace", "--draft", "new.toml"]).exits(0).says("nothing to draft");
    assert!(!sandbox.path("new.toml").exists());
    sandbox.write("docs/requirements.md", "- FR-001: A\n- FR-002: B\n");
    sandbox.uat(&["trace", "--draft", "mine.toml"]).exits(2).says("mine.toml exists already");
    assert_eq!(sandbox.read("mine.toml"), "# mine");
}

#[test]
fn drafted_step_starts_from_the_demo_plan_and_is_manual() {
    let mut planned = item(1, "done", &["It shows", "It greets {{name}}"]);
    planned["demo_plan"] =
        "npm start; open http://localhost:3000/page; sqlite3 :memory: 'select 1; select 2'; touch the screen"
            .into();
    let sandbox = project("").file(".scrum/backlog.json", backlog(&[planned]));
    sandbox.uat(&["trace", "--mode", "demo", "--draft", "recipes/draft.toml"]).exits(0);
    let draft = sandbox.read("recipes/draft.toml");
    assert_eq!(draft.matches("[[steps]]").count(), 1, "{draft}");
    assert_holds(&draft, &["GET {{url}}/page", "kind = \"manual\"", "(touch the screen)"]);
    assert!(!draft.contains("npm start"), "{draft}");

    sandbox.uat(&["trace", "--mode", "demo"]).exits(0);
    let ran = sandbox.uat(&DEMO).exits(1);
    assert_report(&ran, "demo", "pbi-001:fail:dec-0001:dec-0002");
    let step = ran.case("draft/pbi-001-ac-2");
    assert_eq!(step["reason"], "UNVERIFIABLE");
    assert_eq!(each(&step["checks"], "kind"), ["http", "command"]);
    assert!(!sandbox.path("screen").exists());
}

#[test]
fn drafted_step_covers_nothing_once_it_has_only_lost_its_manual_check() {
    let mut planned = item(1, "done", &["It shows", "It greets"]);
    planned["demo_plan"] = "GET /page".into();
    let sandbox = project("").file(".scrum/backlog.json", backlog(&[planned]));
    sandbox.uat(&["trace", "--mode", "demo", "--draft", "recipes/d.json"]).exits(0);
    let skipping = sandbox.uat(&["run", "--skip-manual"]);
    assert_ne!(skipping.case("d/pbi-001-ac-2")["verdict"], "pass", "{skipping}");
    let mut draft: Value = serde_json::from_str(&sandbox.read("recipes/d.json")).unwrap();
    let manual = draft["steps"][0]["scenario"].as_array_mut().unwrap().pop().unwrap();
    assert_eq!(manual["kind"], "manual");

    let (mut renamed, mut untagged) = (draft.clone(), draft.clone());
    renamed["steps"][0]["id"] = "greets".into();
    untagged["steps"][0]["tags"] = json!([]);
    let mut emptied = draft.clone();
    emptied["steps"][0]["scenario"] = json!([]);
    for bare in [&draft, &renamed, &untagged, &emptied] {
        sandbox.write("recipes/d.json", bare.to_string());
        sandbox.uat(&["trace", "--mode", "demo"]).exits(1).says("is a draft with no expectation");
        sandbox.uat(&DEMO).exits(1).says("pbi-001:fail");
    }
    sandbox.write("recipes/d.json", draft.to_string());
    sandbox.uat(&["run"]).exits(1).says("UNVERIFIABLE");
    draft["steps"][0]["scenario"][0]["expect"] = "status == 200".into();
    sandbox.write("recipes/d.json", draft.to_string());
    sandbox.uat(&DEMO).exits(0).says("pbi-001:pass");
}
