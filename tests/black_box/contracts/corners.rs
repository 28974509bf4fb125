//! Corners of a document through which a violation could slip, or a secret show.

use serde_json::{Value, json};
use uat_tests::Sandbox;

use super::{check, project};

/// A story for each operation, which is at `/0`, `/1` and so on, with its reply and further keys.
fn with_operations(cases: &[(&Value, &str, &str)]) -> Sandbox {
    let mut document = json!({ "openapi": "3.1.0", "paths": {}, "components": {
        "schemas": {
            "Cat": { "required": ["lives"] },
            "Dog": { "required": ["bark"] },
            "Fish": {},
            "Pw": { "type": "string", "writeOnly": true },
        },
        "securitySchemes": {
            "bearer": { "type": "http", "scheme": "bearer" },
            "oauth": { "type": "oauth2" },
            "header": { "type": "apiKey", "in": "header", "name": "X-Key" },
            "query": { "type": "apiKey", "in": "query", "name": "key" },
        },
    }});
    let mut checks = Vec::new();
    for (at, (operation, reply, more)) in cases.iter().enumerate() {
        document["paths"][format!("/{at}")] = json!({ "post": operation });
        checks.push(check(&format!("POST /{at}"), reply, more));
    }
    project(&checks).file("api.yml", document.to_string())
}

fn named(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

#[test]
fn what_breaks_a_document_in_a_corner_fails_and_what_keeps_it_passes() {
    let content = |it: Value| json!({ "responses": { "200": { "content": it } } });
    let gives = |it: Value| content(json!({ "application/json": { "schema": it } }));
    let pw = |it: Value| gives(json!({ "required": ["pw"], "properties": { "pw": it } }));
    let optional = pw(json!({ "anyOf": [named("Pw"), { "type": "null" }] }));
    let mixed = pw(json!({ "oneOf": [named("Pw"), { "type": "integer" }] }));
    let list = pw(json!({ "items": named("Pw") }));
    let map = gives(json!({ "additionalProperties": named("Pw") }));
    let pet = gives(json!({
        "oneOf": [named("Cat"), { "$ref": "#/components/schemas/Dog", "required": ["name"] }],
        "discriminator": { "propertyName": "kind", "mapping": { "fish": "Fish" } },
    }));
    let int32 = gives(json!({ "format": "int32", "minimum": -1e12, "maximum": 9_999_999_999_u64 }));
    let small = gives(json!({ "format": "int32", "maximum": 5 }));
    let versions = content(json!({
        "application/json; v=1": { "schema": {} },
        "application/json; v=2": { "schema": named("Cat") },
    }));
    let typed =
        |it| format!(r#""json": {{}}, "headers": {{"Content-Type": "application/json{it}"}}"#);
    let [v1, v2, v3, plain] = ["; charset=utf-8; v=1", ";V=2", "; v=3", ""].map(typed);
    let security = ["bearer", "oauth", "header", "query"].map(|it| json!({ it: [] }));
    let guarded = json!({ "security": security, "responses": { "200": {} } });
    let kept = [
        (&optional, r#""json": {}"#, ""),
        (&mixed, r#""json": {"pw": 1}"#, ""),
        (&pet, r#""json": {"kind": "fish", "lives": 1}"#, ""),
        (&int32, r#""json": 2147483647"#, ""),
        (&versions, &v1, ""),
        (&guarded, "", "query.key = 'k'"),
    ];
    let broken = [
        (&optional, r#""json": {"pw": "x"}"#, ""),
        (&mixed, r#""json": {"pw": "x"}"#, ""),
        (&list, r#""json": {"pw": ["x"]}"#, ""),
        (&map, r#""json": {"ann": "x"}"#, ""),
        (&pet, r#""json": {"kind": "fish"}"#, ""),
        (&pet, r#""json": {"kind": "Dog", "bark": 1}"#, ""),
        (&int32, r#""json": 3000000000"#, ""),
        (&int32, r#""json": -3000000000"#, ""),
        (&small, r#""json": 6"#, ""),
        (&versions, &v2, ""),
        (&versions, &v3, ""),
        (&versions, &plain, ""),
        (&guarded, "", "headers.Authorization = 'Bearer '"),
        (&guarded, "", "auth.basic = 'a:b'"),
        (&guarded, "", "headers.X-Key = ''"),
        (&guarded, "", "query.key = ''"),
    ];
    let ran = with_operations(&[&kept[..], &broken].concat()).uat(&["run"]).exits(1);
    for at in 0..kept.len() + broken.len() {
        let case = ran.case(&format!("S{at}"));
        let seen = case["checks"][0]["failures"][0]["seen"].as_str().unwrap_or_default();
        let is_violation = seen.contains(&format!("POST /{at}: "));
        let is_right = if at < kept.len() { case["verdict"] == "pass" } else { is_violation };
        assert!(is_right, "S{at}: {}", case["rationale"]);
    }
}

#[test]
fn a_violation_shows_no_piece_of_a_secret() {
    let takes = |schema: Value| {
        let parameter = json!({ "name": "X-In", "in": "header", "schema": schema });
        json!({ "parameters": [parameter], "responses": { "200": {} } })
    };
    let number = json!({ "type": "integer", "maximum": 1 });
    let list = json!({ "type": "array", "items": number });
    let operations = [
        takes(list.clone()),
        takes(json!({ "type": "object", "additionalProperties": number })),
        takes(
            json!({ "type": "object", "properties": { "a": {} }, "additionalProperties": false }),
        ),
        takes(json!({ "type": "object", "propertyNames": { "maxLength": 1 } })),
        json!({ "responses": { "200": { "headers": { "X-Out": { "schema": list } } } } }),
    ];
    let reply = r#""headers": {"X-Out": "{{env.LIST_TOKEN}}"} "#;
    let sent = "headers.X-In = '{{env.LIST_TOKEN}}'";
    let mut cases: Vec<_> = operations.iter().map(|it| (it, reply, sent)).collect();
    let takes_a_number = takes(number);
    cases.push((&takes_a_number, "", "headers.X-In = '{{env.PIN_TOKEN}}'"));
    let project = with_operations(&cases)
        .env("LIST_TOKEN", "Ab12Cd34Ef,Gh56Ij78Kl")
        .env("PIN_TOKEN", "00918273645");
    let ran = project.uat(&["run"]).exits(1).says("at headers.X-In[1], the string is not of type");
    assert!(ran.outcomes().iter().all(|it| it.ends_with("fail EXPECTATION")), "{ran}");
    let all = ran.stdout.clone() + &ran.read("run.json");
    for piece in ["Ab12Cd34Ef", "Gh56Ij78Kl", "918273645"] {
        assert!(!all.contains(piece), "{piece} in {ran}");
    }
}
