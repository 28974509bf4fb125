//! A live FastAPI app, which serves its own OpenAPI 3.1 document.

use uat_tests::Sandbox;

use super::{config, stories};

fn project(checks: &[&str]) -> Sandbox {
    let checks: Vec<_> = checks.iter().map(ToString::to_string).collect();
    Sandbox::new()
        .file("uat.toml", config("-m uvicorn --port $PORT fast:app", "{{url}}/openapi.json"))
        .file("fast.py", include_str!("fast.py"))
        .file("FLAWS", "on")
        .file("recipes/pets.toml", stories(&checks))
}

#[test]
fn it_is_held_to_the_document_that_it_serves() {
    let ran = project(&[
        "text = 'GET /openapi.json'",
        "text = 'POST /visits'\njson.pet = { kind = 'dog', friend = { kind = 'dog' } }",
        "text = 'POST /visits'\njson.pet = { kind = 'cat', lives = 10 }\nexpect = ['status == 422']",
        "text = 'DELETE /cats'",
        "text = 'GET /cats/black?age=23'",
        // Pydantic takes text for a number, and its document does not say so.
        "text = 'POST /visits'\njson.pet = { kind = 'cat', lives = '9' }",
    ])
    .uat(&["run"]);
    ran.says(
        "GET /cats/{colour}: at json.lives, 'nine' is not of type 'integer' (/openapi.json:1:",
    )
    .says("the request was accepted, but at json.pet.lives")
    .says("2 of 3 operations (66.6%) in /openapi.json of Pets")
    .has_outcomes(&[
        "S0 pass",
        "S1 pass",
        "S2 pass",
        "S3 pass",
        "S4 fail EXPECTATION",
        "S5 fail EXPECTATION",
    ]);
}

#[test]
fn chaos_tries_its_bounds_and_enums_first_and_reports_what_breaks_the_document() {
    let project = project(&["text = 'GET /cats/black?age=2'"]);
    let ran = project.uat(&["chaos", "--max", "6"]).exits(1).says("2 findings");
    let ran = ran.says("breaks its contract (query.age: 23)").says("(path.segment[2]: \"tabby\")");
    let findings = ran.out.join("findings");
    let replay = || project.uat(&["run", &findings.to_string_lossy()]);
    assert_eq!(replay().exits(1).record()["summary"]["failed"], 2);
    project.write("FLAWS", "");
    replay().exits(0);
}
