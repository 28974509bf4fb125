//! The `.http` files of REST Client and JetBrains.

use super::{import, project};

const REST_CLIENT: &str = r#"@base = {{host}}/api
@account = ann
@token = {{login.response.body.$.json.account}}

### Sign in
# @name login
POST {{base}}/login?header=Location:%20/next HTTP/1.1
Content-Type: application/json

{
  "account": "{{account}}",
  "id": "{{$guid}}"
}

###

// Reads a page
GET {{host}}{{login.response.headers.Location}}
    ?page=2
    &at={{$timestamp -1 d}}
Authorization: Basic {{token}} open

> {%
client.assert(response.body.target.startsWith("/next?page=2&at="));
client.assert(response.body.headers.authorization === "Basic YW5uOm9wZW4=");
%}

###
POST {{base}}/form
Content-Type: application/x-www-form-urlencoded

name={{account}}+O%27Neil
&tag=a

> {% client.assert(response.body.form[0][1] === "ann O'Neil" && response.body.form.length === 2) %}

###
POST {{base}}/upload
Content-Type: multipart/form-data; boundary=edge

--edge
Content-Disposition: form-data; name="title"

Dune
--edge
Content-Disposition: form-data; name="note"; filename="n.txt"
Content-Type: text/csv

< ./files/note.txt
--edge--

> {% client.assert(response.body.parts[1].text === "hello file\n" && response.body.parts[0].text == "Dune") %}

###
POST {{base}}/graphql
X-REQUEST-TYPE: GraphQL

query { book(title: "Dune") { id } }

{ "n": 1 }

> {% client.assert(response.body.json.variables.n === 1) %}

###
curl -X PUT '{{base}}/x' \
  -d 'a=1'
"#;

#[test]
fn requests_variables_and_bodies_are_sent_as_the_editor_sends_them() {
    let sandbox = project().file("suite/api.http", REST_CLIENT);
    import(&sandbox, &["suite/api.http"])
        .exits(0)
        .says("6 requests, 5 assertions and 2 captures translated; 0 left as manual");
    let ran = sandbox.uat(&["run"]).exits(0);
    assert_eq!(ran.outcomes()[..2], ["api/login pass", "api/reads-a-page pass"]);
}

#[test]
fn a_handler_gives_expectations_and_captures() {
    let http = r#"### Missing
GET {{host}}/?status=404&body={"id":7,"user":{"name":"ann"}}

> {%
client.test("It is told", function () {
  var type = response.contentType.mimeType;
  client.assert(type === "application/json", "Got " + type);
  client.assert(response.body.hasOwnProperty("id"));
  client.assert(response.body.user);
  client.assert(response.body.password === undefined);
});
client.global.set("id", response.body.id);
%}

### Not followed
# @no-redirect
< {% request.variables.set("goal", "there") %}
GET {{host}}/{{id}}?status=302&header=Location:%20{{goal}}

> check.js
"#;
    let script = r#"client.assert(response.status === 301 || response.status === 302);
client.assert(response.headers.valueOf("Location") === "there");"#;
    let sandbox = project().file("suite/a.http", http).file("suite/check.js", script);
    import(&sandbox, &["suite/a.http"])
        .exits(0)
        .says("6 assertions and 1 capture translated; 0 left");
    sandbox.uat(&["run"]).exits(0);
}

const BODY: &str = r#"{"zero":0,"none":null,"blank":"","map":{"a":1},"at":"2030-01-01T00:00:00Z","same":"2030-01-01T00:00:00.0Z","times":["2030-01-01T00:00:00Z"],"face":"😀","big":9007199254740993,"near":9007199254740992,"price":1.50,"dot":"a.c","word":"abc","yes":true}"#;

/// A request that captures from `BODY`, and one that asserts the condition on it.
fn asserting(condition: &str) -> String {
    let body: String = url::form_urlencoded::byte_serialize(BODY.as_bytes()).collect();
    let request = format!("GET {{{{host}}}}/?header=X:%20a&header=X:%20b&body={body}");
    let set = "const data = response.body; client.global.set('dot', data.dot); \
        client.global.set('zero', data.zero); client.global.set('yes', data.yes)";
    format!(
        "{request}\n\n> {{% {set} %}}\n\n###\n{request}\n\n> {{% client.assert({condition}) %}}"
    )
}

#[test]
fn a_condition_that_javascript_finds_true_passes() {
    let conditions = [
        "response.body.face.length === 2",
        "response.body.at !== '2030-01-01T00:00:00.0Z'",
        "response.body.times.includes(response.body.at)",
        "response.body.big === 9007199254740993",
        "response.body.big === response.body.near",
        "response.body.price.toString() === '1.5'",
        "response.body.dot === client.global.get('dot')",
        "response.body.zero == client.global.get('zero')",
        "response.headers.valueOf('X') !== null",
        "response.headers.valueOf('Gone') === null",
        "response.body !== null",
        "typeof response.body.word === 'string'",
        "/^A/i.test(response.body.word)",
    ];
    let sandbox = project().file("a.http", asserting(&conditions.join("); client.assert(")));
    import(&sandbox, &["a.http"]).exits(0).says("13 assertions and 3 captures translated; 0 left");
    sandbox.uat(&["run"]).exits(0);
}

#[test]
fn a_condition_that_javascript_finds_false_does_not_pass() {
    let conditions = [
        "response.body.zero",
        "response.body.none",
        "response.body.blank",
        "response.body.zero === '0'",
        "response.body.zero != '0'",
        "response.body.none != undefined",
        "response.body.map.length === 1",
        "response.body.gone.deeper === undefined",
        "response.body.at === '2030-01-01T00:00:00.0Z'",
        "response.headers.valueOf('X').includes('b')",
        "response.body.includes('zero')",
        "response.status !== 200",
        "response.body.face.length === 1",
        "response.body.face.length < 2",
        "response.body.at === response.body.same",
        "response.body.times.includes('2030-01-01T00:00:00.0Z')",
        "response.body.big !== 9007199254740992",
        "response.body.big > 9007199254740992",
        "response.body.near < 9007199254740993",
        "response.body.big !== response.body.near",
        "response.body.price.toString() === '1.50'",
        "response.body.word === client.global.get('dot')",
        "response.body.yes == client.global.get('yes')",
        "response.headers.valueOf('Gone') === undefined",
        "typeof response.headers.valueOf('Gone') === 'undefined'",
        "pm.response.code === 200",
        "response.status === 200); function unused() { a b } client.log(1",
    ];
    let mut sandbox = project();
    let names: Vec<_> = (0..conditions.len()).map(|it| format!("{it}.http")).collect();
    for (name, condition) in names.iter().zip(conditions) {
        sandbox = sandbox.file(name, asserting(condition));
    }
    import(&sandbox, &names.iter().map(String::as_str).collect::<Vec<_>>()).exits(0);
    let outcomes = sandbox.uat(&["run"]).exits(1).outcomes();
    assert_eq!(
        outcomes.iter().filter(|it| it.contains(" fail ")).count(),
        conditions.len(),
        "{outcomes:?}"
    );
}

#[test]
fn a_captured_number_is_sent_as_javascript_has_it() {
    let http = r#"# @name first
GET {{host}}/?body=[9007199254740993,1.50,"9007199254740993"]

> {% client.global.set("id", response.body[0]); client.global.set("text", response.body[2]) %}

###
GET {{host}}/{{id}}/{{first.response.body.$[1]}}/{{text}}

> {% client.assert(response.body.target === "/9007199254740992/1.5/9007199254740993") %}
"#;
    let sandbox = project().file("a.http", http).file("plain.http", "GET {{host}}/");
    import(&sandbox, &["a.http", "plain.http"]).exits(0);
    sandbox.uat(&["run"]).exits(0);
    assert!(!sandbox.read("recipes/plain.toml").contains("like"));
}

#[test]
fn a_strict_handler_is_translated_unless_strictness_can_fail_it() {
    for (code, left) in [("var a = 1", 0), ("var public = 1", 1), ("client.log(a = 1)", 1)] {
        let script = format!("'use strict'; {code}; client.assert(response.status === 200)");
        let sandbox = project().file("a.http", format!("GET {{{{host}}}}/\n\n> {{% {script} %}}"));
        import(&sandbox, &["a.http"]).exits(0).says(&format!("; {left} left as manual"));
    }
}

#[test]
fn an_environment_is_chosen_by_name_where_there_are_several() {
    let environments =
        r#"{ "$shared": { "page": 2 }, "dev": { "key": "a" }, "prod": { "key": "b" } }"#;
    let sandbox =
        project().file("a.http", "GET {{host}}/{{key}}/{{page}}").file("env.json", environments);
    import(&sandbox, &["a.http", "--env", "env.json"]).exits(2).says("one of: dev, prod");
    import(&sandbox, &["a.http", "--env", "env.json", "--env-name", "dev"]).exits(0);
    assert!(sandbox.read("recipes/a.toml").contains(r#"vars = { key = "a", page = "2" }"#));
}

#[test]
fn an_assertion_of_httpyac_is_translated_or_manual_and_never_a_body() {
    let files = [
        ("a.http", "GET {{host}}/?status=404\n\n?? status == 404"),
        ("b.http", "GET {{host}}/\n\n?? status == 404"),
        ("c.http", "GET {{host}}/\n?? status == 404"),
        ("d.http", "POST {{host}}/\n\ntext\n?? body includes nothing"),
        ("e.http", "GET {{host}}/\n\n{{\n  test('a', () => equal(1, 2));\n}}\n"),
    ];
    let sandbox = files.iter().fold(project(), |all, (name, text)| all.file(name, *text));
    import(&sandbox, &files.map(|it| it.0))
        .exits(0)
        .says("manual: d.http:4")
        .says("manual: e.http:3");
    let outcomes = sandbox.uat(&["run"]).exits(1).outcomes();
    let passed: Vec<_> = outcomes.iter().map(|it| it.ends_with(" pass")).collect();
    assert_eq!(passed, [true, false, false, false, false], "{outcomes:?}");
}
