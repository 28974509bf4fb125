//! Schemas in YAML, inside other documents, and spread over files.

use uat_tests::Sandbox;

use super::{recipe, shell, step};

const OPENAPI: &str = "openapi: 3.0.3
components:
  schemas:
    Order:
      type: object
      required: [id, lines]
      properties:
        id: { type: integer, minimum: 0, exclusiveMinimum: true }
        note: { type: string, nullable: true }
        parent: { $ref: '#/components/schemas/Order' }
        lines: { type: array, items: { $ref: 'parts/line.yaml#/Line' } }
    Anything: { description: not a constraint }
";

fn judged_by(schema: &str) -> Sandbox {
    let check = shell("cat order", &format!("expect = \"json schema {schema}\""));
    recipe(&step("s", &format!("scenario = {check}")))
        .file("api/openapi.yml", OPENAPI)
        .file("api/parts/line.yaml", "Line:\n  properties:\n    enum: { $ref: count.json }\n")
        .file(
            "api/parts/count.json",
            r#"{ "$id": "https://example.com/count.json", "type": "integer" }"#,
        )
        .file("order", r#"{"id": 1, "note": null, "lines": [{"enum": 2}]}"#)
}

#[test]
fn a_pointer_into_yaml_is_followed_through_the_files_beside_it() {
    let sandbox = judged_by("api/openapi.yml#/components/schemas/Order");
    sandbox.uat(&["run"]).exits(0);
    for (order, place) in [
        (r#"{"id": 0, "lines": []}"#, "at /id"),
        (r#"{"id": 1, "lines": [{"enum": "2"}]}"#, "at /lines/0/enum"),
        (r#"{"id": 1, "lines": [], "parent": {"id": 1}}"#, "at /parent"),
    ] {
        sandbox.write("order", order);
        sandbox.uat(&["run"]).exits(1).says(place);
    }
}

#[test]
fn what_constrains_nothing_fails_behind_a_pointer_or_a_reference_too() {
    for schema in ["api/openapi.yml", "api/openapi.yml#/components/schemas/Anything", "any.yml"] {
        let sandbox =
            judged_by(schema).file("any.yml", "$ref: api/openapi.yml#/components/schemas/Anything");
        sandbox.uat(&["run"]).exits(1).says("no keyword that constrains");
    }
}

#[test]
fn a_schema_that_cannot_be_read_is_named_once() {
    for (schema, text, why) in [
        ("api/openapi.yml#/components/schemas/Ordr", "", "did you mean `Order`?"),
        ("s.yml", "type: [object\nrequired: []", "invalid YAML"),
        ("s.yml", "$ref: gone.yml", "cannot read gone.yml"),
        ("s.yml", "$ref: https://example.com/order.json", "fetches no schema"),
    ] {
        let ran = judged_by(schema).file("s.yml", text).uat(&["run"]).exits(2).says(why);
        assert_eq!(ran.stderr.matches("error:").count(), 1, "{ran}");
    }
}
