//! uat mode: the transcript, the inventory, and later attempts.

use serde_json::Value;

use super::{
    FAILS, HOLDS, INVENTORY, TRANSCRIPT, UAT, assert_holds, assert_refused, assert_report,
    decisions, project, recipe, rulings, story, tree, waiver, with_sprint,
};
use crate::lifecycle::rig::{self, Live};

#[test]
fn each_story_gets_a_section_a_decision_and_a_place_in_the_report() {
    let config = waiver("US-003") + "[requirements.excluded]\nNFR-001 = 'Load | tested'";
    let sandbox =
        project(&config).file("docs/requirements.md", "- FR-001: A page\n- NFR-001: Quick\n").file(
            "recipes/stories.toml",
            recipe("s", &[story(2, FAILS), story(1, HOLDS), story(3, "")]),
        );
    let ran = Live::start(&sandbox, sandbox.command(&UAT)).finish().exits(1);

    assert_report(&ran, "uat", "US-001:pass:dec-0001,US-002:fail:dec-0002,US-003:waive:dec-0003");
    let expected = [
        "pass: every check held",
        "fail: EXPECTATION: status == 418; saw 200 (number)",
        "waive: waived: No mailbox; lifted by: A mailbox",
    ];
    assert_eq!(rulings(&sandbox), expected);
    assert_eq!(decisions(&sandbox)[1]["evidence"][0], format!("{TRANSCRIPT}#us-002"));
    assert_holds(
        &sandbox.read(TRANSCRIPT),
        &[
            "- result: fail\n",
            "## US-002: As a user, I want a page, so that I can read\n\n- verdict: fail\n- command: `curl",
            "[app log](uat-sprint-001.app.log)",
        ],
    );
    assert_holds(
        &sandbox.read(INVENTORY),
        &[
            "- source requirements: FR-001\n- scenario:\n  1. http: `GET /page`\n- verdict: fail\n- feedback: EXP",
            "| FR-001 | US-001 (pass), US-002 (fail), US-003 (waive) | A page |",
            "| US-002 | FR-001 | fail |",
            "### Uncovered requirements\n\nNone.",
            "| FR-001 | US-003 | waived: No mailbox",
            "| NFR-001 | Load \\| tested |",
        ],
    );
    assert_holds(&sandbox.read(".scrum/po/uat-sprint-001.app.log"), &["hello"]);
    assert_holds(&ran.read("junit.xml"), &["US-002: As a user", "<failure"]);
}

#[test]
fn nothing_is_written_outside_the_product_owners_folder_the_locks_and_the_run() {
    let sandbox = project("");
    let before = tree(&sandbox);
    sandbox.uat(&[&UAT[..], &["--out", "out"]].concat()).exits(0);
    let mut new = tree(&sandbox);
    new.retain(|it| !before.contains(it) && !it.starts_with("out") && !it.starts_with(".scrum/po"));
    // The last two are the app's.
    assert_eq!(new, [".scrum/locks", "requests", "started"]);
}

#[test]
fn second_attempt_leaves_the_first_as_it_was_but_for_a_link() {
    let sandbox = project("").file("recipes/stories.toml", recipe("s", &[story(1, FAILS)]));
    sandbox.uat(&UAT).exits(1);
    let files = || [TRANSCRIPT, ".scrum/po/uat-sprint-001.app.log"].map(|it| sandbox.read(it));
    let first = files();
    sandbox.write("recipes/stories.toml", recipe("s", &[story(1, HOLDS)]));
    assert_report(&sandbox.uat(&UAT).exits(0), "uat", "US-001:pass:dec-0002");
    let [transcript, log] = files();
    let (notice, rest) = transcript.split_once("\n\n").unwrap();
    assert_holds(notice, &["Superseded", "(uat-sprint-001-r2.md)", "**pass**"]);
    assert_eq!([rest, &log], first);
    assert_eq!(decisions(&sandbox)[1]["evidence"][0], ".scrum/po/uat-sprint-001-r2.md#us-001");
    assert_holds(&sandbox.read(".scrum/po/uat-sprint-001-r2.md"), &["(uat-sprint-001-r2.app.log)"]);
    let inventory = sandbox.read(".scrum/po/uat-stories-sprint-001-r2.md");
    assert_holds(&inventory, &["- verdict: pass", "(uat-sprint-001-r2.md#us-001)"]);
}

#[test]
fn every_earlier_inventory_leads_to_the_latest_and_keeps_its_text() {
    let sandbox = project("");
    sandbox.uat(&UAT).exits(0);
    let first = sandbox.read(INVENTORY);
    sandbox.write("recipes/stories.toml", recipe("s", &[story(1, FAILS)]));
    for attempt in ["r2", "r3"] {
        sandbox.uat(&UAT).exits(1);
        let latest = format!("uat-stories-sprint-001-{attempt}.md");
        let now = sandbox.read(INVENTORY);
        let (notice, rest) = now.split_once("\n\n").unwrap();
        assert_holds(notice, &["Superseded", &format!("({latest})"), "**fail**"]);
        assert_eq!(rest, first);
        assert!(sandbox.read(&format!(".scrum/po/{latest}")).starts_with("# The stories"));
    }
    assert_holds(&sandbox.read(".scrum/po/uat-stories-sprint-001-r2.md"), &["-r3.md)"]);
}

#[test]
fn story_that_is_gone_is_refused_until_it_is_retired() {
    let sandbox = project("");
    sandbox.uat(&UAT).exits(0);
    sandbox.write("recipes/more.toml", recipe("more", &[story(2, FAILS)]));
    sandbox.uat(&UAT).exits(1);
    std::fs::remove_file(sandbox.path("recipes/more.toml")).unwrap();
    assert_refused(&sandbox, &UAT, "US-002 was in an earlier inventory of sprint-001, and is gone");
    sandbox.uat(&[&UAT[..], &["--sprint", "sprint-00"]].concat()).exits(0);

    let retired = "[requirements.retired]\nUS-002 = 'Folded into US-001'";
    sandbox.write("uat.toml", sandbox.read("uat.toml") + retired);
    sandbox.uat(&UAT).exits(0);
    let inventory = sandbox.read(".scrum/po/uat-stories-sprint-001-r3.md");
    assert_holds(&inventory, &["| US-002 | Folded into US-001 |"]);
}

#[test]
fn inventory_written_by_hand_binds_too() {
    let sandbox = project("").file(INVENTORY, "| Id | Story |\n|---|---|\n| **US-009** | Old |\n");
    assert_refused(&sandbox, &UAT, "US-009 was in an earlier inventory");
}

#[test]
fn app_that_does_not_start_fails_every_story_and_names_its_log() {
    let sandbox = with_sprint(rig::app("unruly say=boom exit=1", &waiver("US-002")))
        .file("recipes/stories.toml", recipe("s", &[story(1, HOLDS), story(2, "")]));
    assert_report(&sandbox.uat(&UAT).exits(3), "uat", "*:fail");
    assert_eq!(rulings(&sandbox), ["fail: APP_STARTUP_FAILED — see uat-sprint-001.app.log"; 2]);
    let transcript = sandbox.read(TRANSCRIPT);
    assert_eq!(transcript.matches("- startup_failed: true\n- verdict: fail\n").count(), 2);
    assert_holds(&sandbox.read(".scrum/po/uat-sprint-001.app.log"), &["boom"]);
}

#[test]
fn json_holds_the_decisions_and_the_report_line() {
    let ran = project("").uat(&[&UAT[..], &["--json"]].concat()).exits(0);
    let json: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(json["results"][0]["decisions"][0]["id"], "dec-0001");
    assert_holds(json["report"].as_str().unwrap(), &["results=[US-001:pass:dec-0001]"]);
}

#[test]
fn no_secret_reaches_the_product_owners_files() {
    let check = "{ kind = 'command', text = 'echo sesame-4711', expect = 'stdout == \"no\"' }";
    let sandbox = project("[vars]\nkey = 'sesame-4711'")
        .file("docs/requirements.md", "- FR-001: Opens to sesame-4711\n")
        .file(
            "recipes/stories.toml",
            recipe("s", &[story(1, check).replace("a page", "sesame-4711")]),
        );
    sandbox.write("uat.toml", format!("secrets = ['key']\n{}", sandbox.read("uat.toml")));
    sandbox.uat(&UAT).exits(1);
    let files: Vec<_> =
        tree(&sandbox).into_iter().filter(|it| it.starts_with(".scrum/po/")).collect();
    assert_eq!(files.len(), 4);
    for file in files {
        assert!(!sandbox.read(&file).contains("sesame"), "{}", sandbox.read(&file));
    }
}
