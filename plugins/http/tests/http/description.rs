//! What the verifier says about itself.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use uat_http::{Http, Params, Settings};
use uat_plugin_api::Verifier;
use uat_plugin_api::schemars::schema_for;

use crate::responses::observe_within;
use crate::server::Server;
use crate::{open_with, send};

#[test]
fn the_declared_fields_are_those_that_are_observed() {
    let params = json!({ "follow": true, "select": { "a": "a" } });
    let mut seen = BTreeSet::new();
    for body in [&b"<a>1</a>"[..], b"[1]", b"\0\xff", b""] {
        let fields = observe_within(10_000, &["Vary: a", "Vary: b"], body, &params).unwrap().json();
        seen.extend(fields.as_object().unwrap().keys().cloned());
    }
    let stream =
        observe_within(10_000, &["Content-Type: text/plain"], b"1", &json!({ "events": 1 }));
    seen.extend(stream.unwrap().json().as_object().unwrap().keys().cloned());
    let document = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&document, "openapi: 3.1.0").unwrap();
    let server = Server::ok();
    let mut http = open_with(&server.url, &json!({ "openapi": document.path() }));
    seen.extend(send(&mut http, "/").unwrap().json().as_object().unwrap().keys().cloned());
    assert_eq!(seen, Http::describe().fields.into_iter().collect());
}

/// The nodes that have an `anyOf` or a `oneOf`.
fn choices(schema: &Value) -> Vec<&Value> {
    let mut found: Vec<_> = match schema {
        Value::Object(fields) => fields.values().flat_map(choices).collect(),
        Value::Array(items) => items.iter().flat_map(choices).collect(),
        _ => Vec::new(),
    };
    if schema.get("anyOf").or(schema.get("oneOf")).is_some() {
        found.push(schema);
    }
    found
}

#[test]
fn every_choice_in_a_schema_names_its_forms() {
    for schema in [schema_for!(Params), schema_for!(Settings)].map(Value::from) {
        for choice in choices(&schema) {
            let forms = choice["description"].as_str().unwrap_or_default();
            assert!(forms.contains(" or "), "{choice:#}");
        }
        let auth = schema["properties"]["auth"]["description"].as_str().unwrap();
        assert!(auth.contains("{ bearer = ") && auth.contains("{ basic = { username = "), "{auth}");
    }
}
