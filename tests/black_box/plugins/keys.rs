//! Which keys a plugin's schema lets a check have.

use serde_json::{Value, json};
use uat_tests::Ran;

use super::rig::{Form, faulty};

fn lint(schema: &Value, keys: &str) -> Ran {
    let description = json!({ "params_schema": schema }).to_string();
    let sandbox = faulty(Form::Program, &[&format!("fine\n{keys}")]);
    sandbox.env("FAULTY_DESCRIPTION", &description).uat(&["lint"])
}

#[test]
fn a_plugin_without_a_schema_takes_no_parameters() {
    lint(&Value::Null, "depth = 1").exits(2).says("`faulty` takes no parameters");
}

#[test]
fn lint_holds_a_parameter_to_its_schema_unless_a_placeholder_fills_it() {
    let schema = json!({ "properties": { "depth": { "type": "integer" } }, "required": ["depth"] });
    lint(&schema, "depth = 1").exits(0);
    lint(&schema, "depth = '{{port}}'").exits(0);
    lint(&schema, "depth = 'deep'").exits(2).says("parameter `depth`").says("r.toml:");
    lint(&schema, "").exits(2).says("required");
    lint(&schema, "depth = 1\ndepht = 2").exits(2).says("did you mean `depth`?");
}

#[test]
fn a_schema_of_branches_takes_only_the_keys_that_they_list() {
    let schema = json!({
        "oneOf": [
            { "$ref": "#/$defs/topic" },
            { "properties": { "offset": { "type": "integer" } }, "required": ["offset"] },
        ],
        "$defs": { "topic": { "properties": { "topic": { "type": "string" } }, "required": ["topic"] } },
    });
    lint(&schema, "topic = 'orders'").exits(0);
    lint(&schema, "offset = '{{port}}'").exits(0);
    lint(&schema, "").exits(2);
    lint(&schema, "topic = 'orders'\nwihtin = '1s'").exits(2).says("did you mean `within`?");
}

#[test]
fn a_schema_may_take_unlisted_keys_but_never_a_misspelt_expect() {
    let open = json!({ "additionalProperties": true });
    lint(&open, "anything = 1").exits(0);
    lint(&open, "expects = ['checks == 0']").exits(2).says("did you mean `expect`?");
    let patterned = json!({ "patternProperties": { "^x-": {} } });
    lint(&patterned, "x-trace = 1").exits(0);
    lint(&patterned, "trace = 1").exits(2).says("unknown key `trace`");
}

#[test]
fn a_broken_schema_is_blamed_on_the_plugin() {
    let schema = json!({ "properties": { "depth": { "type": "whole" } } });
    lint(&schema, "depth = 1").exits(2).says("has a broken schema");
}
