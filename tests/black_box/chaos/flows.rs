//! Chaos follows `vars`, conditions, repeated flows and a recipe's own verifiers, and so do its findings.

use uat_tests::Sandbox;

use super::{assert_found, project};

fn with_recipe(flaws: &str, body: &str) -> Sandbox {
    project(flaws, "vars.stage = 'test'", &[])
        .file("recipes/notes.toml", format!("id = 'notes'\ntitle = 'Notes'\n{body}"))
}

#[test]
fn a_finding_behind_every_kind_of_flow_has_a_recipe_that_stands_alone() {
    let sandbox = with_recipe(
        "error",
        r#"
vars = { user = "ann", texts = [{ text = "hi" }, { text = "ho" }] }
verifiers.me = { plugin = "http", headers = { x-user = "{{user}}" } }
setup = { kind = "me", text = "POST /login", form = { user = "{{user}}", password = "{{word}}" }, expect = "status == 303" }
flows.form = { kind = "me", text = "GET /form", select = { csrf = "input@value" }, capture = { csrf = "selected.csrf" } }
flows.note = [
  { use = "form", until = "{{csrf}} != {{none}}", with = { none = "" }, secret = { mine = "csrf" } },
  { kind = "command", text = "touch wrongly", if = "{{stage}} == {{where}}" },
  { kind = "me", text = "POST /notes", form = { csrf = "{{mine}}", text = "{{item.text}}" }, expect = "status == 303" },
]
[[steps]]
id = "one"
title = "One"
vars = { all = "{{texts}}" }
if = "{{stage}} == 'test'"
scenario = { use = "note", each = "{{all}}", with = { where = "prod" } }
"#,
    );
    sandbox
        .write("uat.toml", format!("vars.word = 'opens-the-door'\n{}", sandbox.read("uat.toml")));
    assert_found(&sandbox, &["server-error-post-notes-text"]);
    assert!(!sandbox.path("wrongly").exists());
}

#[test]
fn a_request_that_a_condition_leaves_out_or_a_known_bug_fails_is_not_varied() {
    let story = |id: &str, case: &str, check: &str| {
        format!(
            "[[stories]]\nid = '{id}'\ntext = 'T'\n{case}\nscenario = {{ kind = 'http', text = 'GET /search?q=a'{check} }}\n"
        )
    };
    let in_prod = "if = \"{{stage}} == 'prod'\"";
    let stories = [
        story("A", in_prod, ""),
        story("B", "", &format!(", {in_prod}")),
        story("C", "known_bug = 'It is no teapot'", ", expect = 'status == 418'"),
    ];
    with_recipe("drop", &stories.concat()).uat(&["chaos"]).exits(1).has_outcomes(&[
        "A#1 skip CONDITION",
        "B#1 skip CONDITION",
        "C#1 skip KNOWN_BUG",
    ]);
}
