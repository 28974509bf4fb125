//! What `report.html` says of each requirement.

use std::fmt::Write;

use uat_tests::Sandbox;

use super::browsers::test_in_each_browser;
use super::in_browser;

test_in_each_browser!(a_requirement_is_verified_only_if_all_its_stories_were_played_whole);
test_in_each_browser!(a_known_bug_or_a_false_condition_verifies_no_requirement);
test_in_each_browser!(a_failed_teardown_leaves_its_stories_partly_verified);

const REQUIREMENTS: &str = "# Requirements
- FR-001: One story passes
- FR-002: A person must look
- FR-003: One story is slow
- FR-004: Two files cover it
- FR-005: Nothing covers it
- NFR-001: It is fast
";

const HOLDS: &str = "verify = { kind = 'command', text = 'true' }";
const NEEDS_A_PERSON: &str = "scenario = [{ kind = 'command', text = 'true' }]
verify = { kind = 'manual', text = 'it looks right' }";
const CONFIG: &str =
    "exclude = ['slow']\nrequirements.excluded.NFR-001 = 'A load test covers it'\n";

fn recipe(id: &str, stories: &[(u32, &str, &str)]) -> String {
    let mut recipe = format!("id = '{id}'\ntitle = 'Stories'\n");
    for (number, requirement, rest) in stories {
        let _ = writeln!(
            recipe,
            "[[stories]]\nid = 'US-00{number}'\nrequirements = ['{requirement}']\n\
             text = 'As a reader, I want the truth, so that I sign'\n{rest}"
        );
    }
    recipe
}

fn project() -> Sandbox {
    let slow = format!("tags = ['slow']\n{HOLDS}");
    let stories = [
        (1, "fr-001", HOLDS),
        (2, "FR-002", NEEDS_A_PERSON),
        (3, "FR-003", HOLDS),
        (4, "FR-003", &slow),
        (6, "FR-040", HOLDS),
        (5, "FR-004", HOLDS),
    ];
    Sandbox::new()
        .file("uat.toml", CONFIG)
        .file("docs/requirements.md", REQUIREMENTS)
        .file("recipes/a.toml", recipe("a", &stories))
        .file("recipes/b.toml", recipe("b", &[(7, "FR-004", HOLDS)]))
}

fn a_requirement_is_verified_only_if_all_its_stories_were_played_whole(browser: &str) {
    let project = project();
    let uat = |line: &str| project.uat(&line.split(' ').collect::<Vec<_>>());
    let run = |rest: &str| uat(&format!("run --skip-manual --out {rest}"));
    run("whole").exits(0);
    run("focused --focus US-005").exits(0);
    run("by-path recipes/a.toml").exits(0);
    run("first --shard 1/2").exits(0);
    run("second --shard 2/2").exits(0);
    uat("report merge first second --out merged").exits(0);
    project.write("recipes/b.toml", "not a recipe");
    run("unread recipes/a.toml").exits(0);
    let app = "[app]\nstart = 'exit 7'\nurl = 'http://127.0.0.1:{{port}}'\n";
    project.write("uat.toml", format!("{CONFIG}{app}"));
    run("no-app recipes/a.toml").exits(3);

    let pages = ["whole", "focused", "by-path", "second", "merged", "unread", "no-app"];
    let pages = pages.map(|out| project.path(out).join("report.html"));
    let views = in_browser(browser, "read_requirements.mjs", &pages);
    let [whole, focused, by_path, shard, merged, unread, no_app]: [Vec<String>; 7] =
        serde_json::from_str(&views).unwrap();

    assert_eq!(
        whole,
        [
            "2 of 6 verified · 2 partly verified · 1 not tried · 1 excluded · 1 unknown",
            "FR-001 VERIFIED (✓ US-001)",
            "FR-002 PARTLY VERIFIED (US-002: part left out)",
            "FR-003 PARTLY VERIFIED (US-004: excluded, ✓ US-003)",
            "FR-004 VERIFIED (✓ US-005, ✓ US-007)",
            "FR-005 NOT TRIED (No story covers it.)",
            "NFR-001 EXCLUDED (A load test covers it)",
            "FR-040 UNKNOWN (✓ US-006)",
        ]
    );
    assert_eq!(merged, whole);
    assert_eq!(focused[1], "FR-001 NOT TRIED (US-001: not selected)");
    for view in [focused, by_path] {
        assert_eq!(view[4], "FR-004 PARTLY VERIFIED (US-007: not selected, ✓ US-005)");
    }
    assert_eq!(shard[4], "FR-004 PARTLY VERIFIED (US-005: in another shard, ✓ US-007)");
    assert!(unread[1].contains("does not know all of the project's stories"), "{unread:?}");
    assert_eq!(unread[5], "FR-004 PASSED IN THIS RUN (✓ US-005)");
    assert_eq!(no_app[0], "0 of 6 verified · 5 not tried · 1 excluded · 1 unknown");
}

fn a_known_bug_or_a_false_condition_verifies_no_requirement(browser: &str) {
    let buggy = "known_bug = 'It fails'\nverify = { kind = 'command', text = 'false' }";
    let elsewhere = format!("if = \"{{{{workdir}}}} == 'elsewhere'\"\n{HOLDS}");
    let stories = [
        (1, "FR-001", HOLDS),
        (2, "FR-001", buggy),
        (3, "FR-002", &elsewhere),
        (4, "FR-003", HOLDS),
        (5, "FR-003", &elsewhere),
    ];
    let project = Sandbox::new()
        .file("docs/requirements.md", REQUIREMENTS)
        .file("recipes/a.toml", recipe("a", &stories));
    let page = project.uat(&["run"]).exits(0).out.join("report.html");
    let views = in_browser(browser, "read_requirements.mjs", &[page]);
    let [view]: [Vec<String>; 1] = serde_json::from_str(&views).unwrap();
    for (line, status) in
        view[1..].iter().zip(["FR-001 FAILED", "FR-002 NOT TRIED", "FR-003 PARTLY"])
    {
        assert!(line.starts_with(status), "{view:?}");
    }
    assert!(view[0].starts_with("0 of 6 verified"), "{view:?}");
}

fn a_failed_teardown_leaves_its_stories_partly_verified(browser: &str) {
    let teardown = "teardown = [{ kind = 'command', text = 'false' }]\n";
    let project = Sandbox::new()
        .file("docs/requirements.md", REQUIREMENTS)
        .file("recipes/a.toml", format!("{teardown}{}", recipe("a", &[(1, "FR-001", HOLDS)])))
        .file("recipes/b.toml", recipe("b", &[(2, "FR-002", HOLDS)]));
    let page = |out| {
        project.uat(&["run", "--out", out]).exits(1);
        project.path(out).join("report.html")
    };
    let of_recipe = page("recipe");
    project.write("uat.toml", teardown);
    let views = in_browser(browser, "read_requirements.mjs", &[of_recipe, page("project")]);
    let [of_recipe, of_project]: [Vec<String>; 2] = serde_json::from_str(&views).unwrap();
    let partly = "FR-001 PARTLY VERIFIED (US-001: passed, but the run around it failed)";
    assert_eq!(of_recipe[1..3], [partly, "FR-002 VERIFIED (✓ US-002)"]);
    assert!(of_project[0].starts_with("0 of 6 verified · 2 partly verified"), "{of_project:?}");
}
