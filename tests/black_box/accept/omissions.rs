//! What a sign-off does not cover, its files name.

use uat_tests::Sandbox;

use super::{DEMO, INVENTORY, TRANSCRIPT, UAT, assert_holds, backlog, each, item, project, traced};

#[track_caller]
fn assert_both_files_hold(sandbox: &Sandbox, pieces: &[&str]) {
    for file in [TRANSCRIPT, INVENTORY] {
        assert_holds(&sandbox.read(file), pieces);
    }
}

#[track_caller]
fn assert_warnings(markdown: &str, beginnings: &[&str]) {
    let trace = traced(&Sandbox::new().file("docs/requirements.md", markdown), &[]);
    let warnings = each(&trace["warnings"], "message");
    assert_eq!(warnings.len(), beginnings.len(), "{warnings:?}");
    assert!(
        warnings.iter().zip(beginnings).all(|(it, start)| it.starts_with(start)),
        "{warnings:?}"
    );
}

#[test]
fn documents_warnings_and_the_lack_of_release_criteria_are_in_the_files() {
    let sandbox = project("").file(
        "docs/requirements.md",
        "- FR-001: A page, as FR-007 says\n\n## Non-functional requirements\n\n- It is quick\n",
    );
    sandbox.uat(&UAT).exits(0).says("warning: FR-007 is mentioned and never defined");
    assert_both_files_hold(
        &sandbox,
        &[
            "- warning: docs/requirements.md:1:1: FR-007 is mentioned and never defined",
            "- warning: docs/requirements.md:3:1: nothing under \"Non-functional requirements\" has an id",
            "- release criteria: none were found",
        ],
    );
}

#[test]
fn goals_in_a_table_are_named_as_untraced() {
    let brief = "## Goals & Success Metrics\n\n| Goal | Target |\n|---|---|\n| Fast | 1 s |\n";
    let sandbox = project("").file("docs/product/brief.md", brief);
    sandbox.uat(&UAT).exits(0);
    assert_both_files_hold(&sandbox, &["brief.md:3:1: the release criteria are in a table"]);
}

#[test]
fn undefined_id_is_told_once_wherever_it_is_mentioned() {
    assert_warnings(
        "- FR-1.1: Like FR-1, FR-2a and FR-2.b\n- FR-2: Unlike FR-1.9\n\n### Tests of NFR-3\n\n\
         | Story | Covers |\n|---|---|\n| Login | SC-004, NFR-3 |\n\n```\nFR-5\n```\n",
        &["FR-1.9 is mentioned", "NFR-3 is mentioned", "SC-004 is mentioned"],
    );
}

#[test]
fn section_without_ids_is_told_at_its_outermost_heading() {
    let under = |title: &str| format!("nothing under \"{title}\"");
    let first = "- FR-1: Sells\n\n";
    let whole = "## 4. Nonfunctional\n\n### Speed\n\n- Quick\n\n### Safety\n\nSafe.\n";
    assert_warnings(&format!("{first}{whole}"), &[&under("4. Nonfunctional")]);
    let part =
        "## Non-functional\n\n### NFR-1: Speed\n\n#### Why\n\nWaiting.\n\n### Safety\n\n- Safe\n";
    assert_warnings(&format!("{first}{part}"), &[&under("Safety")]);
    assert_warnings(&format!("{first}**NFRs**\n\n- Quick\n"), &[&under("NFRs")]);
    assert_warnings(&format!("{first}## Non-functional\n\nNone.\n\n## Risks\n\n- Rain\n"), &[]);
    let functional = "## Functional Requirements\n\n- Sells\n\n## Others\n\n- NFR-1: Quick\n";
    assert_warnings(functional, &[&under("Functional Requirements")]);
}

#[test]
fn part_of_the_functional_section_without_ids_is_told_unless_it_only_explains() {
    let search = "## Functional requirements\n\n### Search\n\n- FR-1: Finds\n\n";
    let refunds = ["nothing under \"Refunds\""];
    assert_warnings(&format!("{search}### Refunds\n\n- They work\n"), &refunds);
    let nested = "### Orders\n\n#### Paying\n\n- FR-2: Pays\n\n#### Refunds\n\nThey work.\n";
    assert_warnings(&format!("{search}{nested}"), &refunds);
    for other in ["#### Examples", "### Key entities", "## Risks"] {
        assert_warnings(&format!("{search}{other}\n\n- A book\n"), &[]);
    }
    assert_warnings(&format!("{search}#### NFRs\n\n- Quick\n"), &["nothing under \"NFRs\""]);
    assert_warnings(&format!("{search}### Note editing\n\n- It works\n"), &["nothing under"]);
    let kiro = "### Requirement 1\n\n1. Pays\n\n### Requirement: Refunds\n\n1. They work\n";
    assert_warnings(kiro, &["nothing under \"Requirement: Refunds\""]);
}

#[test]
fn id_of_another_kind_is_told_once_where_a_requirement_would_stand() {
    let told = ["PAY-001 is not traced"];
    assert_warnings("- FR-1: Finds\n- **PAY-001**: Refunds\n- PAY-002: Pays\n", &told);
    assert_warnings("| Id | Text |\n|-|-|\n| PAY-001 | Refunds |\n| FR-1 | Finds |\n", &told);
    assert_warnings("## Functional requirements\n\nFR-1: Finds\n\nPAY-001: Refunds\n", &told);
    assert_warnings(
        "- FR-1: Finds\n  - BR-1: By title\n- AC-1: Quickly\n\n## Risks\n\n- RK-1: Rain\n",
        &[],
    );
}

#[test]
fn what_the_list_of_release_criteria_leaves_out_is_named() {
    for (rest, warning) in [
        (
            "| Criterion | Target |\n|-|-|\n| Refunds | 1 day |\n",
            "the release criteria are in a table",
        ),
        ("<!-- note\n- Refunds\n", "this comment is never closed"),
    ] {
        let sandbox = Sandbox::new()
            .file("docs/requirements.md", "- FR-1: Finds\n")
            .file("docs/product/vision.md", format!("## Release criteria\n\n- Search\n\n{rest}"));
        let trace = traced(&sandbox, &[]);
        assert_eq!(each(&trace["release_criteria"], "text"), ["Search"]);
        assert!(each(&trace["warnings"], "message")[0].starts_with(warning), "{trace}");
    }
}

#[test]
fn unclosed_comment_or_fence_is_told_though_it_hides_no_id() {
    for (opening, told) in [("<!--", "this comment is never"), ("```", "this code fence is never")]
    {
        assert_warnings(&format!("### Requirement 1\n\n{opening}\n### Requirement 2\n"), &[told]);
    }
}

#[test]
fn a_flood_of_errors_hides_no_warning() {
    let lines: Vec<_> = (1..=150).map(|it| format!("- FR-{it}: Unlike FR-999\n")).collect();
    let sandbox = Sandbox::new().file("docs/requirements.md", lines.concat());
    sandbox.uat(&["trace"]).exits(1).says("FR-999 is mentioned").says("… and 50 more");
}

#[test]
fn section_without_ids_is_known_by_a_quality_and_in_other_languages() {
    for title in [
        "Security & Performance Requirements",
        "Functional & Non-functional Requirements",
        "Exigences fonctionnelles",
        "Exigences non fonctionnelles",
        "Exigences fonctionnelles et non fonctionnelles",
        "Requisitos no funcionales",
        "Requisitos não funcionais",
        "Nichtfunktionale Anforderungen",
        "非功能需求",
    ] {
        assert_warnings(&format!("- FR-1: Sells\n\n## {title}\n\n- Quick\n"), &["nothing under"]);
    }
    for title in ["System requirements", "Plano funcional", "장비 기능 요구사항"] {
        assert_warnings(&format!("- FR-1: Sells\n\n## {title}\n\n- Linux\n"), &[]);
    }
    let html = "- FR-1: Sells\n\n<h2>Non-functional\nrequirements</h2><ul><li>Quick</li></ul>\n";
    assert_warnings(html, &["nothing under"]);
}

#[test]
fn html_tables_and_lists_define_requirements() {
    let html = "## Functional & Non-functional\n\n<table><tr><th>#</th><th>ID</th><th>Text</th></tr><tr><td>1</td><td>&nbsp;FR&#8209;1<td>Sells\n\
                <TR>\n<td>2</td>\n<td><p><b>REQ-2</b></p></td>\n<td>Refunds<br>&amp;&nbsp;returns</td>\n</TR></table>\n\n\
                <ul><li>FR-3: Ships</li><li>FR-4: Mails</li></ul>\n<!-- <tr><td>FR-5</td></tr> -->\n";
    let trace = traced(&Sandbox::new().file("docs/requirements.md", html), &[]);
    assert_eq!(each(&trace["requirements"], "id"), ["FR-1", "REQ-2", "FR-3", "FR-4"]);
    assert_eq!(
        each(&trace["requirements"], "text"),
        ["Sells", "Refunds & returns", "Ships", "Mails"]
    );
    assert_eq!(trace["requirements"][1]["functional"], true, "{trace}");
}

#[test]
fn a_tag_or_a_comparison_in_a_requirement_hides_none_of_the_next() {
    for first in [
        "The title is in an <h1> tag",
        "Each <tr> is striped",
        "It ends a <tr>",
        "Refuse when qty<min",
    ] {
        let lines = [&format!("FR-1: {first}"), "FR-2: Second", "FR-3: Warn when qty > max"];
        for text in [
            format!("    {}\n", lines.join("\n    ")),
            format!("<div>\n{}\n</div>\n", lines.join("\n")),
        ] {
            let trace = traced(&Sandbox::new().file("docs/requirements.md", &text), &[]);
            assert_eq!(each(&trace["requirements"], "id"), ["FR-1", "FR-2", "FR-3"], "{text}");
        }
    }
    let sample =
        "## Non-functional (for all functional areas)\n\n    <h1>Hello</h1>\n\n- REQ-1: Quick\n";
    let trace = traced(&Sandbox::new().file("docs/requirements.md", sample), &[]);
    assert_eq!(trace["requirements"][0]["functional"], false, "{trace}");
}

#[test]
fn non_functional_section_of_headings_or_of_pointers_has_no_ids() {
    let (first, title) = ("- FR-1: Sells\n\n", "## Non-functional\n\n");
    let whole = ["nothing under \"Non-functional\""];
    let pointer = "FR-1 and the rest must be fast.\n\n";
    for body in ["### Pages load in 2 s\n### Passwords are hashed\n", pointer, "FR-1 is fast.\n"] {
        assert_warnings(&format!("{first}{title}{body}"), &whole);
    }
    assert_warnings(&format!("{title}{pointer}## Features\n\n{first}"), &whole);
    let part = format!("{first}{title}### NFR-1: Quick\n### Passwords are hashed\n");
    assert_warnings(&part, &["nothing under \"Passwords are hashed\""]);
    for body in ["- FR-2: Quick\n", "### Speed\n\nNone.\n", ""] {
        assert_warnings(&format!("{first}{title}{body}"), &[]);
    }
}

#[test]
fn deferred_requirement_needs_no_story_and_is_shown_with_its_reason() {
    let sandbox = project("[requirements.deferred]\nFR-002 = 'Due in May'\nFR-020 = 'A typo'")
        .file("docs/requirements.md", "- FR-001: A page\n- FR-002: Refunds\n");
    let ran = sandbox.uat(&["trace"]).exits(0).says("the deferral names no requirement: `FR-020`");
    assert_holds(&ran.stdout, &["deferred  Due in May", "0 excluded, 1 deferred, 0 uncovered"]);
    assert_eq!(traced(&sandbox, &[])["requirements"][1]["deferred"], "Due in May");
    let ran = sandbox.uat(&UAT).exits(0);
    assert_eq!(ran.record()["requirements"][1]["excluded"], "Deferred: Due in May");
    assert_holds(&ran.read("report.html"), &["Deferred: Due in May"]);
    assert_both_files_hold(&sandbox, &["- deferred: FR-002 (Due in May)"]);
    let rows = ["| FR-002 | deferred | Refunds |", "|---|---|\n| FR-002 | Due in May |"];
    assert_holds(&sandbox.read(INVENTORY), &rows);
}

#[test]
fn deferral_needs_a_reason() {
    let sandbox = project("[requirements.deferred]\nFR-001 = ''");
    sandbox.uat(&["trace"]).exits(2).says("the reason for FR-001 is empty");
}

#[test]
fn merged_item_that_the_demo_leaves_out_is_named() {
    let mut merged = item(2, "in_progress_merge", &["B"]);
    merged["merged_sha"] = "abc1234".into();
    let items = [
        item(1, "done", &["A"]),
        merged,
        item(3, "cross_review", &["C"]),
        item(4, "refined", &["D"]),
    ];
    let sandbox = project("").file(".scrum/backlog.json", backlog(&items));
    let named = ["- left out: pbi-002 \"An item\" is merged", "- left out: pbi-003"];
    sandbox.uat(&DEMO).exits(0).says("warning: pbi-002");
    let transcript = sandbox.read(".scrum/po/acceptance/sprint-001/pbi-001.md");
    assert_holds(&transcript, &named);
    assert_eq!(transcript.matches("- left out").count(), 2);
    sandbox.uat(&UAT).exits(0);
    assert_both_files_hold(&sandbox, &named);
}
