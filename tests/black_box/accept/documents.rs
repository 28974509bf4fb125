//! Reading requirements and release criteria as people write them.

use serde_json::Value;
use uat_tests::Sandbox;

use super::{each, traced};

fn with_document(markdown: impl AsRef<[u8]>) -> Sandbox {
    Sandbox::new().file("docs/requirements.md", markdown)
}

fn requirements(markdown: impl AsRef<[u8]>) -> Value {
    traced(&with_document(markdown), &[])["requirements"].take()
}

#[test]
fn id_defines_where_it_opens_a_heading_an_item_a_paragraph_or_a_row() {
    let found = requirements(
        "## FR1\n\nSigns in.\n\n- **FR-AUTH-002**: Signs out,\n  at once.\n  - [x] `NFR001` Quick.\n\n\
         **NFR-P.1 (Load)**: Holds up.\n\n| Id | Text | Priority |\n|---|---|---|\n| REQ-GHA-001 | Runs in CI | High |\n",
    );
    assert_eq!(each(&found, "id"), ["FR1", "FR-AUTH-002", "NFR001", "NFR-P.1", "REQ-GHA-001"]);
    let texts = ["Signs in.", "Signs out, at once.", "Quick.", "(Load): Holds up.", "Runs in CI"];
    assert_eq!(each(&found, "text"), texts);
}

#[test]
fn mention_defines_nothing() {
    let found = requirements(
        "- FR-001: Unlike FR-002, and like\n  FR-003 before it.\n\n```\nFR-004: An example\n```\n\n\
         <!--\nFR-005: Dropped\n-->\n\n| Story | Covers |\n|---|---|\n| Login | FR-006 |\n",
    );
    assert_eq!(each(&found, "id"), ["FR-001"]);
}

#[test]
fn no_definition_is_lost_to_loose_markdown() {
    let found = requirements(
        "FR1: One\nFR2: Two\n**FR3** Three\n\n    - **FR4**: Indented\n\n<details>\nFR5: Folded\n</details>\n\n\
         | FR6 | No header |\n| FR7 | At all |\n",
    );
    assert_eq!(each(&found, "id"), ["FR1", "FR2", "FR3", "FR4", "FR5", "FR6", "FR7"]);
}

#[test]
fn only_the_leaves_of_a_group_count() {
    let found =
        requirements("### FR-1: Cart\n\n**FR-1.1**: Add\n\n**FR-1.2**: Drop\n\n### FR-10: Pay\n");
    assert_eq!(each(&found, "id"), ["FR-1.1", "FR-1.2", "FR-10"]);
}

#[test]
fn neutral_id_takes_its_kind_from_its_heading() {
    let found = requirements(
        "## Non-functional\n\n### Speed\n\n- REQ-1: Quick\n\n## Features\n\n- REQ-2: Search\n- REQ-NF-3: Safe\n",
    );
    let functional: Vec<_> = found.as_array().unwrap().iter().map(|it| &it["functional"]).collect();
    assert_eq!(functional, [false, true, false]);
}

#[test]
fn document_saved_on_windows_reads_the_same() {
    let text = "\u{feff}- FR-001: Café\r\n- FR-002: Tea\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(each(&requirements(utf16), "text"), ["Café", "Tea"]);
}

#[test]
fn document_without_ids_is_an_error_and_not_full_coverage() {
    with_document("- It shows a page.\n").uat(&["trace"]).exits(2).says("defines no requirement");
    Sandbox::new().uat(&["trace"]).exits(2).says("cannot read docs/requirements.md");
}

#[test]
fn unclosed_fence_that_hides_a_requirement_is_an_error() {
    let sandbox = with_document("- FR-001: One\n\n```\ncode\n\n- **FR-002**: Two\n");
    sandbox.uat(&["trace"]).exits(2).says("never closed, so it hides FR-002");
}

#[test]
fn so_is_an_unclosed_comment() {
    for comment in ["<!-- note", "<!-- a --> <!-- b\n<!-- c", "<div>\n<!-- note"] {
        let sandbox = with_document(format!("- FR-001: One\n\n{comment}\n- FR-002: Two\n"));
        sandbox.uat(&["trace"]).exits(2).says("comment is never closed, so it hides FR-002");
    }
}

#[test]
fn numbered_criteria_may_go_on_under_another_heading() {
    let sandbox = with_document(
        "### Requirement 1\n\n#### Acceptance Criteria\n\n1. Pays\n\n#### Errors\n\n2. Refunds\n\n\
         #### Limits\n\n1. THE shop SHALL wait\n\n#### Notes\n\n1. Ask the bank\n",
    );
    let texts = ["Pays", "Refunds", "THE shop SHALL wait"];
    assert_eq!(each(&traced(&sandbox, &[])["requirements"], "text"), texts);
}

#[test]
fn id_used_twice_is_a_warning_but_a_traceability_table_is_not() {
    let sandbox = with_document(
        "- FR-1: One\n- FR-1: Two\n- FR-2: Three\n\n## Traceability\n\n| Id | Test |\n|---|---|\n| FR-2 | t |\n",
    );
    let trace = traced(&sandbox, &[]);
    assert_eq!(each(&trace["requirements"], "text"), ["One", "Three"]);
    assert_eq!(each(&trace["warnings"], "message"), ["FR-1 is defined twice"]);
}

#[test]
fn release_criteria_are_the_list_under_their_heading_in_the_vision_or_else_the_brief() {
    let sandbox = with_document("FR1: One\n")
        .file("docs/product/brief.md", "## Release Criteria\n\n- From the brief\n");
    let criteria = || traced(&sandbox, &[])["release_criteria"].take();
    assert_eq!(each(&criteria(), "text"), ["From the brief"]);
    sandbox.write(
        "docs/product/vision.md",
        "## Goals\n\n- No\n\n## 3. Release criteria\n\n1. One\n   - A detail\n2. Two\n\n## Risks\n\n- No\n",
    );
    assert_eq!(each(&criteria(), "text"), ["One", "Two"]);
}

#[test]
fn release_criteria_in_a_table_are_refused() {
    let vision = "## Release criteria\n\n| No | Criterion |\n|---|---|\n| 1 | Fast |\n";
    let sandbox = with_document("FR1: One\n").file("docs/product/vision.md", vision);
    sandbox.uat(&["trace"]).exits(2).says("write them as a list");
}

#[test]
fn id_defines_after_a_label_a_title_or_a_rows_number() {
    let forms = [
        "| # | Ref | Text |\n|---|---|---|\n| 1 | FR-2 | Pays back |",
        "| # | Priority | Ref | Text |\n|---|---|---|---|\n| 1.1 | Must have | **FR-2** | Pays back |",
        "| Area | Req ID | Text |\n|---|---|---|\n| Orders | FR-2 | Pays back |",
        "| 1 | FR-2 | Pays back |",
        "- **[MUST]** FR-2 Pays back",
        "- [P1] (new) FR-2: Pays back",
        "1. **Should:** FR-2 – Pays back",
        "### Pays back (FR-2)",
        "### 3.1 [FR-2] Pays back",
        "### Pays back [FR-2, P1]",
        "### Pays back — FR-2",
        "- **Pays (FR-2)**: back",
        "### Requirement FR-2: Pays back",
        "### Functional requirement FR-2\n\nPays back",
        "**Requirement ID:** FR-2\n\nPays back",
    ];
    for form in forms {
        let trace = traced(&with_document(format!("FR-1: Sells\n\n{form}\n")), &[]);
        assert_eq!(each(&trace["requirements"], "id"), ["FR-1", "FR-2"], "{form}");
        assert_eq!(each(&trace["requirements"], "text")[1].replace(':', ""), "Pays back", "{form}");
        assert_eq!(each(&trace["warnings"], "message"), [""; 0], "{form}");
    }
}

#[test]
fn definition_that_opens_its_line_wins_over_an_earlier_pointer_to_it() {
    let trace = traced(
        &with_document(
            "## Contents\n\n- FR-2 Short\n\n## Sales (FR-1)\n\n- FR-1: Sells\n- FR-2: Pays back\n\n\
             FR1-FR2 are due in May.\n",
        ),
        &[],
    );
    assert_eq!(each(&trace["requirements"], "text"), ["Pays back", "Sells"]);
}

#[test]
fn id_used_again_in_another_section_is_a_warning_unless_it_is_quoted() {
    let sandbox = with_document(
        "## Features\n\n### Audio\n\n- FR-1: Speaks\n\n### Text\n\n- FR-1: Translates\n\n\
         ## FR-2: One\n\n## FR-2: Two\n\n## First release\n\n- FR-1: Speaks\n",
    );
    let expected = ["FR-1 is defined twice", "FR-2 is defined twice"];
    assert_eq!(each(&traced(&sandbox, &[])["warnings"], "message"), expected);
}

#[test]
fn kiros_criteria_are_the_parts_of_their_numbered_requirement() {
    let found = requirements(
        "## Introduction\n\n1. No criterion\n\n### Requirement 1\n\n**User Story:** As a cook\n\n\
         #### Acceptance Criteria\n\n1. Boils\n   1. A detail\n1. Fries\n4. Bakes\n\n#### Notes\n\n1. A note\n\n\
         ### Requirement 2: Serving\n\n1. Plates\n\n### Requirement 3: Washing up\n\n\
         ### Requirement 4\n\n- FR-1: Its own id\n\n## Risks\n\n1. No criterion\n",
    );
    assert_eq!(each(&found, "id"), ["REQ-1.1", "REQ-1.2", "REQ-1.4", "REQ-2.1", "REQ-3", "FR-1"]);
    let texts = ["Boils", "Fries", "Bakes", "Plates", "Washing up", "Its own id"];
    assert_eq!(each(&found, "text"), texts);
}

#[test]
fn spec_kits_success_criterion_is_a_non_functional_requirement() {
    let found =
        requirements("- **FR-001**: Sells\n\n## Success Criteria\n\n- **SC-001**: In 2 s\n");
    assert_eq!(each(&found, "id"), ["FR-001", "SC-001"]);
    assert_eq!(found[1]["functional"], false);
}

#[test]
fn release_criteria_are_found_under_the_goals_or_a_label() {
    let briefs = [
        "## Goals & Success Metrics\n\n- One\n- Two\n\n### Non-goals\n\n- No\n\n## Scope\n\n- No\n",
        "## Goals\n\n- No\n\n## Success metrics\n\n1. One\n2. Two\n",
        "## Goals & Success Metrics\n\n- No\n\n**Release criteria:**\n\n- One\n- Two\n\nLater:\n\n- No\n",
        "## Goals & Success Metrics\n\n- No\n- Release criteria\n  - One\n  - Two\n- No\n",
    ];
    for brief in briefs {
        let sandbox = with_document("FR1: One\n").file("docs/product/brief.md", brief);
        assert_eq!(each(&traced(&sandbox, &[])["release_criteria"], "text"), ["One", "Two"]);
    }
}

#[test]
fn briefs_release_criteria_win_over_the_visions_goals() {
    let sandbox = with_document("FR1: One\n")
        .file("docs/product/vision.md", "## Goals & Success Metrics\n\n- A goal\n")
        .file("docs/product/brief.md", "## Release criteria\n\n- A criterion\n");
    assert_eq!(each(&traced(&sandbox, &[])["release_criteria"], "text"), ["A criterion"]);
}

#[test]
fn kiros_criteria_may_be_numbered_in_full_or_pasted_from_a_web_page() {
    let found = requirements(
        "### Requirement 1\n\n1.1 Boils\nwater\n1.2. Fries\n\n###\u{a0}Requirement\u{a0}2\n\n1.\u{a0}Plates\n",
    );
    assert_eq!(each(&found, "id"), ["REQ-1.1", "REQ-1.2", "REQ-2.1"]);
    assert_eq!(each(&found, "text"), ["Boils water", "Fries", "Plates"]);
}

#[test]
fn text_after_a_tag_may_begin_with_a_small_letter_but_a_sentence_defines_nothing() {
    let trace = traced(
        &with_document(
            "- **[MUST]** FR-1 refunds work\n- Should: FR-2 it pays\n- P1 FR-3 iPhones too\n\n\
             [MUST] FR-4 one\n[MAY] FR-5 two\n\n| # | Text |\n|---|---|\n| 1 | FR-6 it sells |\n\n\
             ### Requirement FR-7 it ships\n\nRequirement FR-8 is met.\n\n[MUST] FR-9 and FR-1 wait.\n",
        ),
        &[],
    );
    let ids: Vec<_> = (1..=7).map(|it| format!("FR-{it}")).collect();
    assert_eq!(each(&trace["requirements"], "id"), ids);
    assert_eq!(trace["requirements"][0]["text"], "refunds work");
    assert_eq!(each(&trace["warnings"], "message").len(), 2);
}

#[test]
fn every_section_of_release_criteria_is_read_once() {
    let vision = "# Vision and release criteria\n\n- Release criteria\n  - MVP\n\n\
        ## Release criteria (MVP)\n\n- One\n\n### Release criteria of the API\n\n- Two\n\n\
        ## Release criteria (GA)\n\n- Three\n\n## Later\n\n**Release criteria (v2)**\n\n- Four\n\n\
        ## Release criteria (v3)\n\n| No | Text |\n|---|---|\n| 1 | Five |\n";
    let trace = traced(&with_document("FR1: One\n").file("docs/product/vision.md", vision), &[]);
    assert_eq!(each(&trace["release_criteria"], "text"), ["One", "Two", "Three", "Four"]);
    assert!(each(&trace["warnings"], "message")[0].contains("in a table"));
}

#[test]
fn colour_codes_and_characters_of_no_width_hide_nothing() {
    let sandbox = with_document(
        "\x1b[1m### Requirement 1\x1b[0m\n\n\x1b[32m1.\x1b[0m Boils\n\u{200b}2. Fries\n\n\
         - \x1b[1;31mFR-1\x1b[0m: Sells\n- See FR-9\n",
    )
    .file("docs/product/vision.md", "## Release criteria\n\n\x1b[32m1. One\n\x1b[0m2. Two\n");
    let trace = traced(&sandbox, &[]);
    assert_eq!(each(&trace["requirements"], "text"), ["Boils", "Fries", "Sells"]);
    assert_eq!(each(&trace["release_criteria"], "text"), ["One", "Two"]);
    sandbox.uat(&["trace"]).says("docs/requirements.md:7:1");
}
