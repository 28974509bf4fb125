use std::fs;

use serde_json::json;

use crate::{Credential, Document, Location, best_media};

fn document(rest: &str) -> Document {
    Document::from_text("api.yml", &format!("openapi: 3.0.3\n{rest}")).unwrap()
}

fn refusal(text: &str) -> String {
    Document::from_text("api.yml", text).unwrap_err().into_sorted()[0].render(false)
}

#[test]
fn literal_paths_come_before_templated_ones_below_a_servers_path() {
    let document = document(
        "servers: [{url: 'https://h/{v}/', variables: {v: {default: v1, enum: [v1, v2]}}}]
paths:
  /books/{id}: {get: {}, delete: {}}
  /books/{name}.{format}: {get: {}}
  /books/new: {get: {}}
  /: {get: {}}
  /own: {servers: [{url: /other}], get: {}}",
    );
    let find = |method, path| document.find(method, path, "/").map(|it| &*it.operation.path);
    assert_eq!(find("GET", "/v1/books/new"), Some("/books/new"));
    assert_eq!(find("DELETE", "/v2/books/new"), Some("/books/{id}"));
    assert_eq!(find("GET", "/books/7"), Some("/books/{id}"));
    assert_eq!(find("GET", "/v1"), Some("/"));
    assert_eq!(find("GET", "/other/own"), Some("/own"));
    for path in ["/v3/books/7", "/v1books/7", "/v1/books/", "/v1/books/7/", "/v1/own"] {
        assert_eq!(find("GET", path), None, "{path}");
    }
    let values = document.find("GET", "/v1/books/%C3%A9.b.json", "").unwrap().values;
    assert_eq!(values, [("format", 1, "json".into()), ("name", 1, "é.b".into())]);
}

#[test]
fn the_closest_status_and_media_range_count() {
    let document = document(
        "paths: {/a: {get: {responses: {default: {}, 2xx: {}, 200: {content: {'*/*': {}, 'text/*': {}, 'Text/CSV; header=present': {}}}}}}}",
    );
    let operation = &document.operations()[0];
    let status = |code| &*operation.response(code).unwrap().status;
    assert_eq!([200, 204, 404].map(status), ["200", "2XX", "default"]);
    let range = |it| &*best_media(&operation.response(200).unwrap().content, it).unwrap().range;
    assert_eq!(["text/csv", "text/html", "image/png"].map(range), ["text/csv", "text/*", "*/*"]);
}

#[test]
fn references_lead_across_files_and_round_in_circles() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("parts")).unwrap();
    write(
        "api.yml",
        "openapi: 3.1.0
security: [{key: []}]
paths: {/nodes: {$ref: 'parts/my%20paths.json#/~1nodes'}}
components:
  securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}
  schemas:
    Node:
      required: [id, size]
      properties:
        id: {type: integer, readOnly: true}
        size: {type: integer, minimum: 3}
        name: {type: string, example: {$ref: 'this is data'}}
        next: {$ref: '#/components/schemas/Node'}",
    );
    let schema = json!({ "$ref": "../api.yml#/components/schemas/Node" });
    let paths = json!({ "/nodes": {
        "parameters": [{ "name": "a", "in": "query" }],
        "post": {
            "parameters": [{ "name": "a", "in": "query", "required": true, "examples": { "one": { "value": 1 } } }],
            "requestBody": { "content": { "application/json": { "schema": schema } } }
        }
    } });
    write("parts/my paths.json", &paths.to_string());

    let document = Document::read(&folder.path().join("api.yml"), folder.path()).unwrap();
    let [operation] = document.operations() else { panic!("one operation") };
    assert_eq!(&*operation.origin.place().file, "parts/my paths.json");
    let [parameter] = &operation.parameters[..] else { panic!("one parameter") };
    assert_eq!((parameter.required, &parameter.example), (true, &Some(json!(1))));
    assert_eq!(operation.security, [[Credential::ApiKey(Location::Header, "X-Key".into())]]);
    let schema = operation.body.as_ref().unwrap().content[0].schema.as_ref().unwrap();
    let example = json!({ "size": 3, "name": { "$ref": "this is data" } });
    assert_eq!(document.view(schema).example(), example);
}

#[test]
fn what_cannot_be_read_is_named_with_its_place() {
    let level = |n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","));
    let bomb = format!("openapi: 3.0.0\na0: &a0 x\n{}", (1..30).map(level).collect::<String>());
    let with = |paths: &str| format!("openapi: 3.1.0\npaths: {paths}");
    for (text, words) in [
        ("swagger: '2.0'".into(), "Swagger 2.0"),
        ("openapi: 4.0.0".into(), "this is OpenAPI 4.0.0"),
        ("<html>".into(), "not an OpenAPI document"),
        (bomb, "aliases expand"),
        (with("{/a: {$ref: 'https://example.com/a.yml'}}"), "no `$ref` is fetched"),
        (with("{/a: {$ref: '#/paths/~1a'}}"), "only to other `$ref`s"),
        (with("{/a: {$ref: '#/pahts'}}"), "has no #/pahts"),
        (with("{/a: {get: {parameters: [{name: a, in: body}]}}}"), "a parameter is `in`"),
        (with("{/a: {get: {responses: [1]}}}"), "must be a table"),
    ] {
        let error = refusal(&text);
        assert!(error.contains(words) && error.contains("api.yml:"), "{error}");
    }
}
