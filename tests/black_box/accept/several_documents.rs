//! `file` as a list or a folder.

use uat_tests::Sandbox;

use super::{HOLDS, UAT, each, project, recipe, story, traced};

const KIRO: &str = "### Requirement 1\n\n#### Acceptance Criteria\n\n1. One\n";

fn naming(file: &str) -> Sandbox {
    project(&format!("[requirements]\nfile = {file}\n"))
}

#[test]
fn documents_of_a_list_or_a_folder_are_read_as_one() {
    for file in ["'spec'", "['spec/a.md', 'spec/more']", "['spec/a.md', './spec']"] {
        let sandbox = naming(file)
            .file("spec/a.md", "- FR-001: Like NFR-001\n")
            .file("spec/more/b.md", "- NFR-001: Quick\n")
            .file("spec/more/README.md", "Our requirements\n")
            .file("spec/more/matrix.md", "# Traceability\n\n- FR-001: US-001\n")
            .file("spec/.old.md", "- FR-009: Gone\n");
        let trace = traced(&sandbox, &[]);
        assert_eq!(each(&trace["requirements"], "id"), ["FR-001", "NFR-001"], "{file}");
        assert_eq!(each(&trace["warnings"], "message"), [""; 0], "{file}");
    }
}

#[test]
fn features_that_share_an_id_are_told_apart_by_their_folders() {
    let sandbox = naming("'.kiro/specs'")
        .file(".kiro/specs/cart/requirements.md", KIRO)
        .file(".kiro/specs/cart/design.md", "### Requirement 7\n")
        .file(".kiro/specs/sign-in/requirements.md", KIRO);
    let name = |id| {
        sandbox
            .write("recipes/stories.toml", recipe("s", &[story(1, HOLDS).replace("FR-001", id)]));
    };
    name("REQ-1.1");
    sandbox.uat(&["trace"]).exits(1).says("did you mean `cart/REQ-1.1` or `sign-in/REQ-1.1`?");
    name("cart/REQ-1.1");
    assert_eq!(each(&traced(&sandbox, &[])["gaps"], "message"), ["sign-in/REQ-1.1 has no story"]);
    sandbox.write("uat.toml", sandbox.read("uat.toml") + "deferred = { sign-in = 'In May' }");
    sandbox.uat(&UAT).exits(0);
}

#[test]
fn documents_of_one_name_are_told_apart_by_their_paths() {
    let sandbox = naming("'spec'").file("spec/a/x.md", "FR1: A\n").file("spec/b/x.md", "FR1: B\n");
    let ids = ["spec/a/x.md/FR1", "spec/b/x.md/FR1"];
    assert_eq!(each(&traced(&sandbox, &[])["requirements"], "id"), ids);
}

#[test]
fn whatever_is_named_must_define_a_requirement() {
    let refusals = [
        ("[]", "names no document"),
        ("['docs/requirements.md', 'gone.md']", "cannot read gone.md"),
        ("['docs/requirements.md', 'docs/prose.md']", "docs/prose.md defines no requirement"),
        ("['docs/requirements.md', 'recipes']", "recipes defines no requirement"),
    ];
    for (file, message) in refusals {
        naming(file).file("docs/prose.md", "It sells.\n").uat(&["trace"]).exits(2).says(message);
    }
    let folder = naming("'docs'").file("docs/prose.md", "It sells.\n");
    folder.uat(&["trace"]).exits(0).says("warning: nothing in docs/prose.md has an id");
}
