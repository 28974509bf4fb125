//! Wherever a file has a credential, no recipe, summary or report has it.

use serde_json::{Value, json};

use super::{import, project};

/// Each credential ends so.
const TAIL: &str = "9a8b7c6d5e4f3a2b1";

#[test]
fn a_collections_credentials_are_found_by_where_they_serve() {
    let key = |name: &str| format!("{name}{TAIL}");
    let auth = |kind: &str, it: Value| json!({ "auth": { "type": kind, kind: it } });
    let header = |name: &str, it: &str| json!({ "header": [{ "key": name, "value": it }] });
    let raw = |text: String| json!({ "body": { "mode": "raw", "raw": text } });
    let parts = json!([{ "key": "client_secret", "value": key("part") }]);
    let requests = [
        auth("apikey", json!({ "key": "X-Shop", "value": key("shop") })),
        auth("apikey", json!({ "key": "q", "value": key("query"), "in": "query" })),
        auth("bearer", json!({ "token": "{{k}}" })),
        auth("basic", json!({ "username": "ann", "password": "{{pw}}" })),
        auth("basic", json!({ "username": key("user"), "password": "" })),
        header("Authorization", "Bearer {{outer}}"),
        header("x-functions-key", &key("function")),
        header("X-Note", &key("sk_test_")),
        header("Idempotency-Key", "order-0123456789abcdef"),
        json!({ "body": { "mode": "formdata", "formdata": parts } }),
        raw(format!("grant_type=x&client_secret=form{TAIL}")),
        raw(format!("<a secret='attribute{TAIL}'><n:apiToken>xml{TAIL}</n:apiToken></a>")),
    ];
    let item = |mut request: Value| {
        (request["method"], request["url"]) = ("POST".into(), "{{host}}/".into());
        json!({ "name": "Send", "request": request })
    };
    let mut items = requests.map(item).to_vec();
    for line in [
        "pm.request.headers.add({key:'X-Api-Key', value:'short-1x'}); pm.sendRequest(a)".to_owned(),
        format!("pm.environment.set('sig', CryptoJS.HmacSHA256('x', 'script{TAIL}'))"),
    ] {
        let mut scripted = item(json!({}));
        scripted["event"] = json!([{ "listen": "prerequest", "script": { "exec": [line] } }]);
        items.push(scripted);
    }
    let variables =
        [("k", key("k")), ("pw", key("pw")), ("in", key("in")), ("outer", "{{in}}".into())];
    let variables = variables.map(|(name, it)| json!({ "key": name, "value": it }));
    let collection = json!({ "info": { "name": "s" }, "variable": variables, "item": items });
    let sandbox = project().file("s.json", collection.to_string());
    let shown = import(&sandbox, &["s.json"]).exits(0).stdout + &sandbox.read("recipes/s.toml");
    assert!(!shown.contains(TAIL) && !shown.contains("short-1x"), "{shown}");
    assert!(shown.contains("CryptoJS.HmacSHA256('x', '[REDACTED]')"), "{shown}");
    assert!(shown.contains("order-0123456789abcdef"), "{shown}");
}

#[test]
fn a_credential_that_was_taken_out_of_a_body_is_sent_as_it_was() {
    let hurl = r#"POST {{host}}/
[Multipart]
client_secret: part-9a8b7c6d
HTTP 200
[Asserts]
jsonpath "$.parts[0].text" startsWith "part-"

POST {{host}}/
Content-Type: application/x-www-form-urlencoded
`a=1&refresh_token=form%2B9a8b7c6d`
HTTP 200
[Asserts]
jsonpath "$.form[1][1]" startsWith "form+"
"#;
    let sandbox = project().file("a.hurl", hurl);
    let sandbox =
        sandbox.env("CLIENT_SECRET", "part-9a8b7c6d").env("REFRESH_TOKEN", "form%2B9a8b7c6d");
    import(&sandbox, &["a.hurl"]).exits(0).says("REFRESH_TOKEN: the value at a.hurl:10:20\n");
    assert!(!sandbox.read("recipes/a.toml").contains("9a8b7c6d"));
    sandbox.uat(&["run"]).exits(0);
}
