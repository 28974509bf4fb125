//! What can be said of a check before the app starts.

use serde_json::{Value, json};
use uat_http::Http;
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{Error, ErrorKind};

use crate::parts;

fn lint(text: &str, params: &Value, read_only: bool) -> Result<Vec<String>, Error> {
    Tester::<Http>::open(&json!({})).unwrap().lint(parts(text, "{{x}}"), params, read_only)
}

#[test]
fn a_read_only_check_that_writes_is_an_error_unless_it_is_safe() {
    for (text, mut params) in [
        ("POST /orders", json!({})),
        ("DELETE {{}}/orders/{{}}", json!({})),
        ("PUT http://localhost:{{}}/orders", json!({})),
        ("/orders", json!({ "json": "{\"id\": {{x}}}" })),
        ("/orders", json!({ "body": { "file": "missing.bin" } })),
        ("GET /orders/{{}}?_method=DELETE", json!({})),
        ("{{}} /orders", json!({ "headers": { "X-HTTP-Method": ["{{x}}", "PUT"] } })),
        ("curl /orders -m {{}} -H {{}} -d @missing.txt", json!({})),
    ] {
        assert_eq!(lint(text, &params, true).unwrap_err().kind, ErrorKind::ReadOnly, "{text}");
        lint(text, &params, false).unwrap();
        params["safe"] = true.into();
        lint(text, &params, true).unwrap();
    }
}

#[test]
fn a_check_that_can_never_be_made_is_an_error() {
    for (text, params, cause) in [
        ("GET /a returns 200", json!({}), "must be"),
        ("G:T /a", json!({}), "not an HTTP method"),
        ("http://localhost:port/", json!({}), "not a usable URL"),
        ("GET localhost:{{}}/a", json!({}), "must start with http://"),
        ("curl /{{}} --retry {{}}", json!({}), "`--retry`"),
        ("curl '/a/{b,c}'", json!({}), "add -g"),
        ("/a", json!({ "json": "{a: 1}" }), "must be JSON text"),
        ("/a", json!({ "json": {}, "form": {} }), "one body"),
        ("/a", json!({ "headers": { "a b": "{{x}}" } }), "not a header name"),
        ("/a", json!({ "multipart": { "a": {} } }), "`file` or `text`"),
        ("/a", json!({ "select": { "a": "{{x}}", "b": "p >" } }), "`select.b`"),
    ] {
        let error = lint(text, &params, false).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Invalid, "{text}");
        assert!(error.message.contains(cause), "{text}: {error}");
    }
}

#[test]
fn nothing_follows_from_a_placeholder_or_a_missing_file() {
    for (text, params) in [
        ("{{}}", json!({})),
        ("{{}} {{}}", json!({ "json": "{{x}}" })),
        ("GET {{}}://{{}}:{{}}/{{}}", json!({})),
        ("GET http://[{{}}]/", json!({})),
        ("GET /a?_method={{}}", json!({ "headers": { "{{x}}": "1", "X-HTTP-Method": "{{x}}" } })),
        ("GET /a", json!({ "select": { "a": "#{{x}}", "b": ["{{x}}"] } })),
        ("GET /a", json!({ "multipart": { "a": { "file": "missing.png", "type": "{{x}}" } } })),
        ("curl {{}}/a -X {{}} -m{{}} -H {{}} -H '{{}}: 1' -b {{}} -o {{}} -T {{}}", json!({})),
        ("curl -G localhost:{{}} -d @missing --url-query a@missing --cacert missing", json!({})),
        ("curl -X GET /a -F a=@missing -F 'b=<missing'", json!({})),
    ] {
        assert_eq!(lint(text, &params, true).expect(text), [""; 0]);
    }
}
