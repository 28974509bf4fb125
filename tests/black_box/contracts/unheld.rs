//! What was not held to the document never reads as having kept it.

use uat_tests::Sandbox;

use super::{CAT, check, config, project};

#[test]
fn an_exchange_that_cannot_be_held_fails_whatever_it_expects_of_the_contract() {
    let xml = r#""body": "<a/>", "headers": {"Content-Type": "application/xml"}"#;
    let long = r#""body": " ", "times": 2000000, "headers": {"Content-Type": "application/json"}"#;
    let project = project(&[
        check("GET /v1/odd", CAT, ""),
        check("GET /v1/odd", xml, ""),
        check("GET /v1/pets/1", long, ""),
        check("GET /v1/odd", xml, "expect = ['contract.violations length >= 0']"),
    ]);
    project.write("uat.toml", project.read("uat.toml") + "[limits]\nobservation_mib = 1\n");
    let ran = project.uat(&["run"]).exits(1).says("0 of 4 operations");
    for (case, why) in [
        ("S0", "GET /odd could not be held to api.yml:53:43: the schema is not valid"),
        ("S1", "a body of application/xml is not read"),
        ("S2", "over the size limit"),
        ("S3", "could not be held"),
    ] {
        assert!(ran.case(case)["rationale"].as_str().unwrap().contains(why), "{case}: {ran}");
    }
}

#[test]
fn a_check_that_opts_out_says_so_and_has_no_contract_to_judge() {
    let ran = project(&[
        check("GET /v1/pets/0", "", "contract = false"),
        check("GET /v1/pets/1", CAT, "contract = false\nexpect = ['contract.violations is empty']"),
    ])
    .uat(&["run"]);
    assert!(ran.read("transcript.md").contains("not held to the OpenAPI document"), "{ran}");
    ran.says("0 of 4 operations").has_outcomes(&["S0 pass", "S1 fail EXPECTATION"]);
}

#[test]
fn a_document_that_cannot_be_read_is_refused_before_the_app_starts() {
    let project = project(&[check("GET /v1/pets/1", CAT, "")]);
    for (file, text, words) in [
        (
            "parts/schemas.yml",
            "Pet: {$ref: 'https://example.com/pet.yml'}\nUser: {}",
            "parts/schemas.yml:1:13: this refers to",
        ),
        ("parts/schemas.yml", "Pets: {}", "parts/schemas.yml has no #/Pet"),
        ("api.yml", "swagger: '2.0'", "api.yml:1:1: this is a Swagger 2.0 document"),
    ] {
        project.write(file, text);
        project.uat(&["lint"]).exits(2).says(words);
        project.uat(&["run"]).exits(2).says(words);
    }
}

#[test]
fn an_app_that_does_not_give_its_document_passes_nothing() {
    let project: Sandbox = project(&[check("GET /v1/pets/1", CAT, "")])
        .file("uat.toml", config("scripted.py", "{{url}}/openapi.json"));
    let ran = project.uat(&["run"]).says("/openapi.json:1:1: invalid JSON");
    ran.has_outcomes(&["S0 fail VERIFIER_ERROR"]);
}

#[test]
fn further_instances_are_held_to_the_same_document_unless_they_opt_out() {
    let ask = |kind: &str| format!("kind = '{kind}'\n{}", check("GET /nowhere", "", ""));
    let sandbox = project(&["ann", "bob", "other"].map(ask));
    let more =
        "[verifiers.ann]\nplugin = 'http'\n[verifiers.other]\nplugin = 'http'\nopenapi = false\n";
    sandbox.write("uat.toml", sandbox.read("uat.toml") + more);
    let own = "[verifiers.bob]\nplugin = 'ann'\n";
    sandbox.write("recipes/pets.toml", sandbox.read("recipes/pets.toml") + own);
    let ran = sandbox.uat(&["run"]).exits(1).says("no such operation");
    assert_eq!(
        ["S0", "S1", "S2"].map(|it| ran.case(it)["verdict"].clone()),
        ["fail", "fail", "pass"]
    );
}
