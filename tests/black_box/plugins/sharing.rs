//! What a project relies on in a colleague's plugin: its schema, its version and its environment.

use serde_json::{Value, json};
use uat_tests::Sandbox;

/// Observes what it was given.
const MIRROR: &str = r#"
import os
from uat_plugin import run
types = {"loud": {"type": "boolean", "description": "Shout"}, "depth": {"type": "integer", "minimum": 1}, "label": {"type": "string"}}
description = {"name": "mirror", "version": "1.4", "params_schema": {"properties": types},
    "settings_schema": {"properties": {**types, "env": {}, "version": {}}}}
run(description, lambda check, settings: {"observation": {**check["params"], "settings": settings, "env": os.environ.get("QUEUE_TOKEN")}})
"#;

/// `table` goes on from the verifier's `command`, and `check` from its one check's `text`.
fn project(table: &str, check: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.uat(&["plugin", "new", "mirror", "--lang", "python", "--dir", "."]).exits(0);
    let config = format!("[verifiers.mirror]\ncommand = ['python3', 'verifier.py']\n{table}");
    let recipe = format!(
        "id = 'r'\ntitle = 't'\nvars.n = 7\n[[steps]]\nid = 's'\ntitle = 't'\n[[steps.verify]]\ntext = 'a'\n{check}"
    );
    sandbox.file("verifier.py", MIRROR).file("uat.toml", config).file("recipes/sample.toml", recipe)
}

const PLAIN: &str = "kind = 'mirror'\nexpect = ['settings exists']";

#[test]
fn filled_parameters_and_settings_are_held_to_a_programs_schema() {
    let check = r#"kind = 'mirror'
loud = '{{loud}}'
depth = '{{depth}}'
label = '{{n}}'
expect = ['loud == false', 'depth == 3', 'label == "7"', 'settings.loud == true']"#;
    let project = project("loud = '{{all}}'", check);
    let run = |vars: [&str; 3]| {
        project.uat(&[&["run"][..], &vars.map(|it| ["--var", it]).concat()].concat())
    };
    run(["loud=false", "depth=3", "all=true"]).exits(0);
    run(["loud=no", "depth=3", "all=true"]).exits(1).says("parameter `loud` of `mirror`");
    run(["loud=false", "depth=0", "all=true"]).exits(1).says("minimum of 1");
    run(["loud=false", "depth=3", "all=yes"]).exits(2).says("setting `loud` of `mirror`");
}

#[test]
fn a_project_can_require_a_version_and_the_record_names_it() {
    let ran = project("uat.version = '>=1.2, <2'", PLAIN).uat(&["run"]).exits(0);
    assert_eq!(
        ran.record()["plugins"],
        json!([{ "name": "mirror", "version": "1.4", "built_in": false }])
    );

    let other = PLAIN.replace("mirror", "other");
    for (table, check, cause) in [
        ("uat.version = '1.5'", PLAIN, "is version 1.4, and this project requires 1.5"),
        ("uat.version = '2'\n[verifiers.other]\nplugin = 'mirror'", &other, "requires 2"),
        ("[verifiers.other]\nplugin = 'command'\nuat.version = '99'", &other, "requires 99"),
        ("uat.version = 'newest'", PLAIN, "no range of versions"),
        ("uat.verison = '1'", PLAIN, "version"),
        ("[verifiers.other]\nplugin = 'mirror'\nuat.env.A = 'b'", PLAIN, "has the `command`"),
    ] {
        project(table, check).uat(&["run"]).exits(2).says(cause);
    }
}

#[test]
fn a_program_gets_its_environment_and_keeps_its_own_settings_of_those_names() {
    let table = "uat.env.QUEUE_TOKEN = 'tok-{{env.PART}}'\nenv = 'staging'\nversion = 9";
    let check = r#"kind = 'mirror'
expect = ['env startswith "tok-5f"', 'settings.env == "staging"', 'settings.version == 9', 'settings.uat not exists']"#;
    let ran = project(table, check).env("PART", "5f3a9c1d77").uat(&["run"]).exits(0);
    super::rig::assert_nowhere(&ran, "5f3a9c1d77");
}

#[test]
fn the_list_and_the_schema_have_a_plugins_parameters() {
    let project = project("", PLAIN);
    let printed = |args: &[&str]| -> Value {
        serde_json::from_str(&project.uat(args).exits(0).stdout).unwrap()
    };
    let listed = printed(&["plugin", "list", "--json"]);
    let mirror = listed["plugins"].as_array().unwrap().last().unwrap();
    assert_eq!(mirror["params_schema"]["properties"]["depth"]["minimum"], 1);
    assert_eq!(mirror["settings_schema"]["properties"]["env"], json!({}));

    let rules = |schema: Value| schema["definitions"]["Check"]["allOf"].as_array().unwrap().clone();
    let all = rules(printed(&["schema", "recipe"]));
    let rule = all.last().unwrap();
    assert_eq!(rule["if"]["properties"]["kind"]["const"], "mirror");
    assert_eq!(rule["then"]["properties"]["loud"]["description"], "Shout");
    for (file, text) in [("verifier.py", "oops("), ("uat.toml", "[oops")] {
        project.write(file, text);
        assert_eq!(rules(printed(&["schema", "recipe"])).len(), all.len() - 1);
        project.uat(&["schema"]).says("warning");
    }
}
