//! An OpenAPI document gives a story for each operation that no recipe covers.

use super::{import, project};

const DOCUMENT: &str = r#"openapi: 3.1.0
info: { title: Books, version: "1" }
servers: [{ url: "https://books.example.test/v1" }]
components: { securitySchemes: { key: { type: http, scheme: bearer } } }
paths:
  /books/mine:
    get: { responses: { "200": { description: ok } } }
  /books/{id}:
    parameters: [{ name: id, in: path, required: true, example: "a b" }]
    get: { responses: { "200": { description: ok } } }
    put:
      summary: Rename a book
      security: [{ key: [] }]
      requestBody: { content: { application/json: { example: { title: "{{Dune}}" } } } }
      responses: { "200": { description: ok }, "404": { description: no } }
"#;

#[test]
fn only_what_no_recipe_sends_is_drafted_and_the_drafts_run() {
    let recipe = r#"id = "own"
title = "Own"
steps = [{ id = "a", title = "A", scenario = { kind = "http", text = "GET {{url}}/v1/books/{{book}}" } }]"#;
    let sandbox = project()
        .file("api.yml", DOCUMENT)
        .file("recipes/own.toml", recipe)
        .env("API_TOKEN", "t-123456789");
    import(&sandbox, &["api.yml"])
        .exits(0)
        .says("already cover 1 of the document's 3")
        .says("API_TOKEN");
    let ran = sandbox.uat(&["run", "--focus", "api", "--var", "book=1"]).exits(0);
    assert_eq!(ran.outcomes().len(), 2);
    let sent = ran.case("api-put-books-id")["checks"][0]["output"].to_string();
    assert!(sent.contains("/v1/books/a%20b") && sent.contains("{{Dune}}"), "{sent}");
    import(&sandbox, &["api.yml"]).exits(0).says("Nothing to write");
}

#[test]
fn swagger_is_refused_by_name() {
    import(&project().file("api.yml", "swagger: '2.0'"), &["api.yml"]).exits(2).says("Swagger 2.0");
}

#[test]
fn a_project_with_no_recipes_gets_a_draft_for_every_operation() {
    import(&project().file("api.yml", DOCUMENT), &["api.yml"]).exits(0).says("3 requests");
}
