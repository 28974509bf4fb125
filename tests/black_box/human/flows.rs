//! A person's recipe with rows from a file, included flows, `vars` and conditions.

use serde_json::{Value, json};
use uat_tests::Sandbox;

use super::server::{Server, Tab};
use super::{COUNT, INCREASED, json_of, project, recipe, uat};

/// The usual recipe in the native format, with these keys on its step `save`.
fn native(keys: Value) -> Sandbox {
    let mut recipe = recipe(INCREASED);
    recipe.as_object_mut().unwrap().remove("schema");
    recipe["include"] = json!("flows.toml");
    recipe["steps"][1]
        .as_object_mut()
        .unwrap()
        .extend(serde_json::from_value::<serde_json::Map<_, _>>(keys).unwrap());
    let flow =
        "[flows.one]\nkind = 'command'\ntext = 'cat {{item}}'\nexpect = 'stdout number == 1'";
    project(&recipe).file("flows.toml", flow)
}

fn outcome_of_save(project: &Sandbox) -> Vec<String> {
    let server = Server::start(project, "notes");
    let mut tab = Tab::open(project, &server);
    tab.pass(&["look/a", "look/b"]);
    project.write(COUNT, "1");
    tab.pass(&["save/a"]);
    let outcome = tab.outcome("save").into_iter().map(String::from).collect();
    server.stop();
    outcome
}

#[test]
fn the_fingerprint_covers_what_included_files_and_rows_say_but_not_their_layout() {
    let project = native(json!({ "each": "a.csv", "verify": { "use": "one" } }))
        .file("a.csv", "item,b\ncount,1\n");
    let after = |path: &str, text: &str| {
        project.write(path, text);
        json_of(&uat(&project, "gate notes --json"))["fingerprint"].as_str().unwrap().to_owned()
    };
    let flows = project.read("flows.toml");
    let first = after("flows.toml", &flows);
    assert_eq!(after("a.csv", "item;b\r\ncount;1"), first);
    assert_eq!(after("flows.toml", &format!("# A remark\n{flows}")), first);
    let second = after("a.csv", "item,b\ncount,2\n");
    assert_ne!(second, first);
    assert_ne!(after("flows.toml", &flows.replace("== 1", "== 2")), second);
}

#[test]
fn a_write_check_plays_every_round_and_fails_on_none() {
    let with = |files: Value| {
        native(
            json!({ "vars": { "files": files }, "verify": { "use": "one", "each": "{{files}}" } }),
        )
    };
    assert_eq!(outcome_of_save(&with(json!(["one", COUNT])).file("one", "1")), ["verified"]);
    assert_eq!(outcome_of_save(&with(json!(["two", COUNT])).file("two", "2"))[0], "refuted");
    assert_eq!(outcome_of_save(&with(json!([])))[0], "refuted");
}

#[test]
fn a_write_is_not_verified_by_a_verify_that_was_left_out() {
    let verify = json!({ "use": "one", "each": [COUNT], "if": "{{n}} == 2" });
    assert_eq!(
        outcome_of_save(&native(json!({ "vars": { "n": 1 }, "verify": verify })))[0],
        "broken"
    );
}

#[test]
fn the_page_tells_the_tester_of_a_steps_condition() {
    let project = native(json!({ "if": "{{password}} != '<b>'" }));
    uat(&project, "page build notes").exits(0);
    let page = project.read("_bmad-output/uat/pages/uat-notes.html");
    assert!(page.contains("Only if {{password}} != ") && !page.contains("open-sesame-42"));
}
