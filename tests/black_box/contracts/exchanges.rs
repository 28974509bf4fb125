//! Which exchanges keep the document, what a violation says, and whether openapi-core agrees.

use super::{CAT, check, project};

const USER: &str = r#""status": 201, "json": {"id": 1}"#;

/// The request, the reply, further keys, and a part of the violation if there is one.
#[rustfmt::skip]
const EXCHANGES: &[(&str, &str, &str, &str)] = &[
    ("GET /v1/pets/1", CAT, "", ""),
    ("GET /v1/pets/1", r#""json": {"kind": "cat", "born": null, "lives": 1}"#, "", ""),
    ("GET /v1/pets/1", r#""json": {"kind": "cat", "lives": 0}"#, "", "at json.lives, 0 is less than or equal to the minimum of 0 (parts/schemas.yml:9:"),
    ("GET /v1/pets/1", r#""json": {"kind": "cat", "lives": null}"#, "", "at json.lives, null is not of type 'integer'"),
    ("GET /v1/pets/1", r#""json": {"kind": "cat", "born": "May"}"#, "", "'May' is not a 'date' (parts/schemas.yml:10:27)"),
    ("GET /v1/pets/1", r#""json": {"kind": "dog", "lives": 0}"#, "", ""),
    ("GET /v1/pets/1", r#""json": {"kind": "dog", "friends": [{"kind": "cat", "lives": "9"}]}"#, "", "GET /pets/{id}: at json.friends[0].lives, '9' is not of type 'integer' (parts/schemas.yml:9:14)"),
    ("GET /v1/pets/1", r#""json": {"kind": "fish"}"#, "", "at json.kind, 'fish' is not one of 'cat' or 'dog'"),
    ("GET /v1/pets/1", r#""json": []"#, "", "at json, a list of 0 is not of type 'object'"),
    ("GET /v1/pets/1", r#""json": {"kind": 1}, "headers": {"Content-Encoding": "gzip"}"#, "", "at json.kind"),
    ("GET /v1/pets/1", r#""body": "{", "headers": {"Content-Type": "application/json"}"#, "", "the body is not JSON"),
    ("GET /v1/pets/1", r#""body": "x", "headers": {"Content-Type": "text/html"}"#, "", "the media type is text/html, not application/json (api.yml:19:"),
    ("GET /v1/pets/1", r#""status": 500"#, "", "the status 500 is not documented; it has 200, 4XX (api.yml:6:5)"),
    ("GET /v1/pets/x", r#""status": 404, "json": {"title": ""}, "headers": {"Content-Type": "application/problem+json; charset=utf-8"}"#, "", ""),
    ("GET /v1/pets/x", r#""status": 404, "json": {}, "headers": {"Content-Type": "application/problem+json"}"#, "", "the required json.title is missing"),
    ("GET /v1/pets/x", CAT, "", "the request was accepted, but at path.id, the string is not of type 'integer'"),
    ("GET /v1/pets/0", CAT, "", "at path.id, the number is less than"),
    ("GET /v1/pets/1?tags=1,2&sort=up&where[age]=3&other=1", CAT, "", ""),
    ("GET /v1/pets/1?tags=1,b", CAT, "", "at query.tags[1]"),
    ("GET /v1/pets/1?sort=left", CAT, "", "at query.sort"),
    ("GET /v1/pets/1?where[age]=old", CAT, "", "at query.where.age"),
    ("DELETE /v1/pets/1", "", "", "DELETE /v1/pets/1: no such operation is documented (api.yml:4:1)"),
    ("GET /v2/pets/1", CAT, "", "no such operation"),
    ("GET /v1/pets/count", r#""status": 203, "body": "12", "headers": {"Content-Type": "text/plain", "X-Total": "12"}"#, "", ""),
    ("GET /v1/pets/count", r#""body": "1234", "headers": {"Content-Type": "text/plain", "X-Total": "12"}"#, "", "at body, '1234' is longer"),
    ("GET /v1/pets/count", r#""body": "1", "headers": {"Content-Type": "text/plain"}"#, "", "the required headers.x-total is missing"),
    ("GET /v1/pets/count", r#""body": "1", "headers": {"Content-Type": "text/plain", "X-Total": "many"}"#, "", "at headers.x-total"),
    ("POST /v1/users", USER, "auth.bearer = 't'\njson.password = 'p'", ""),
    ("POST /v1/users", USER, "headers.Cookie = 'sid=1'\nform = { password = '1', age = 3 }", ""),
    ("POST /v1/users", USER, "auth.bearer = 't'\nmultipart = { password = 'p', age = 3 }", ""),
    ("POST /v1/users", USER, "auth.bearer = 't'\nform = { password = 'p', age = 'old' }", "at form.age"),
    ("POST /v1/users", USER, "auth.bearer = 't'\nmultipart = { age = 3 }", "the required multipart.password is missing"),
    ("POST /v1/users", USER, "auth.bearer = 't'\njson = { password = 'p', age = 2147483648 }", "at json.age"),
    ("POST /v1/users", USER, "auth.bearer = 't'\nbody = 'p'", "the media type is text/plain"),
    ("POST /v1/users", USER, "auth.bearer = 't'", "the required body is missing"),
    ("POST /v1/users", USER, "auth.basic = 'a:b'\njson.password = 'p'", "none of the credentials"),
    ("POST /v1/users", r#""status": 422"#, "json.age = 'old'", ""),
    ("POST /v1/users", r#""status": 201, "json": {}"#, "auth.bearer = 't'\njson.password = 'p'", "the required json.id is missing"),
    ("POST /v1/users", r#""status": 201, "json": {"id": 1, "password": "p"}"#, "auth.bearer = 't'\njson.password = 'p'", "json.password must not be there (parts/schemas.yml:22:5)"),
];

/// These keep the document, but openapi-core refuses them: it leaves a body of `+json` or of plain
/// text as bytes, and reads no number in a multipart body.
const BEYOND_THE_PEER: [&str; 3] =
    ["problem+json; charset", r#""status": 203"#, "multipart = { password"];

#[test]
fn each_exchange_gets_its_verdict_and_openapi_core_gives_the_same() {
    let any_status = |more| format!("{more}\nexpect = ['status >= 200']");
    let checks: Vec<_> = EXCHANGES.iter().map(|it| check(it.0, it.1, &any_status(it.2))).collect();
    let project = project(&checks)
        .file("second_opinion.py", include_str!("second_opinion.py"))
        .env("PEER", "api.yml");
    let ran = project.uat(&["run"]).exits(1);
    let peer = project.read("peer.log");
    let mut wrong = Vec::new();
    for (at, (_, reply, more, violation)) in EXCHANGES.iter().enumerate() {
        let case = ran.case(&format!("S{at}"));
        let seen = case["checks"][0]["failures"][0]["seen"].as_str().unwrap_or_default();
        if !seen.contains(violation) || (case["verdict"] == "pass") != violation.is_empty() {
            wrong.push(format!("S{at}: {}", case["rationale"]));
        }
        let theirs = peer.lines().find_map(|it| it.strip_prefix(&format!("S{at} ")));
        let is_beyond = BEYOND_THE_PEER.iter().any(|it| reply.contains(it) || more.contains(it));
        if theirs.map(|it| it == "kept") != Some(violation.is_empty() && !is_beyond) {
            wrong.push(format!("S{at}: openapi-core says {theirs:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn only_an_expectation_on_the_violations_themselves_lifts_the_implied_one() {
    let expecting = |line: &str| check("GET /v1/pets/0", CAT, &format!("expect = [\"{line}\"]"));
    let checks = [
        "contract.operation == 'GET /pets/{id}'",
        "contract.violations exists",
        "contract.violations not contains 'x'",
        "contract.violations only contains 'path.id'",
    ];
    let ran = project(&checks.map(expecting)).uat(&["run"]).exits(1);
    assert_eq!(ran.case("S0")["checks"][0]["held"][2], checks[0].replace('\'', "\""));
    ran.has_outcomes(&[
        "S0 fail EXPECTATION",
        "S1 fail EXPECTATION",
        "S2 fail EXPECTATION",
        "S3 pass",
    ]);
}

#[test]
fn schemas_that_inherit_from_the_choice_among_them_are_held_as_their_authors_mean() {
    let schemas = "
User: {}
Pet:
  required: [kind, name]
  oneOf: [{$ref: '#/Cat'}, {$ref: '#/Dog'}]
  discriminator: {propertyName: kind}
Cat: {allOf: [{$ref: '#/Pet'}, {properties: {toy: {nullable: true, allOf: [{$ref: '#/Toy'}]}}}]}
Dog: {allOf: [{$ref: '#/Pet'}]}
Toy:
  anyOf:
    - {type: string}
    - {type: object, properties: {is: {enum: [ball]}, size: {type: integer}}}
    - {type: object, properties: {is: {enum: [rope]}}}";
    let checks = [
        r#"{"kind": "Cat", "name": "a", "toy": null}"#,
        r#"{"kind": "Dog"}"#,
        r#"{"kind": "Cat", "name": "a", "toy": {"is": "ball", "size": "big"}}"#,
    ];
    let checks = checks.map(|json| check("GET /v1/pets/1", &format!(r#""json": {json}"#), ""));
    let ran = project(&checks).file("parts/schemas.yml", schemas).uat(&["run"]);
    ran.says("the required json.name is missing")
        .says("at json.toy.size, 'big' is not of type 'integer' (parts/schemas.yml:12:")
        .has_outcomes(&["S0 pass", "S1 fail EXPECTATION", "S2 fail EXPECTATION"]);
}

#[test]
fn a_redirect_that_is_followed_is_held_too() {
    let reply = r#""status": 302, "headers": {"Location": "/v1/users"}"#;
    let app = include_str!("scripted.py").replace(
        "        status, headers =",
        "        reply = {} if self.path == '/v1/users' else reply\n        status, headers =",
    );
    let project = project(&[check("GET /v1/pets/count", reply, "follow = true")]);
    let ran = project.file("scripted.py", app).uat(&["run"]).exits(1);
    ran.says("GET /pets/count: the required headers.x-why is missing")
        .says("GET /v1/users: no such");
}

#[test]
fn a_violation_does_not_show_a_secret() {
    let secret = "a-secret-that-is-much-longer-than-what-a-violation-shows";
    let reply = |value| format!(r#""json": {{"kind": "cat", "lives": "{value}"}}"#);
    let checks = ["{{long}}", "{{short}}"].map(|it| check("GET /v1/pets/1", &reply(it), ""));
    let project = project(&checks);
    let vars = format!(
        "secrets = ['long', 'short']\nvars = {{ long = '{secret}', short = 'hunter2-hunter2' }}\n"
    );
    project.write("uat.toml", vars + &project.read("uat.toml"));
    let ran = project.uat(&["run"]).exits(1).says("a string of 56 characters");
    let all = ran.stdout.clone() + &ran.read("run.json");
    assert!(!all.contains("a-secret") && !all.contains("hunter2"), "{all}");
}
