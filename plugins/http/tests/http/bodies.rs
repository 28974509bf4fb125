//! The parameters that shape a request.

use std::fs;

use serde_json::{Value, json};
use uat_http::{Params, Settings};
use uat_plugin_api::ErrorKind;
use uat_plugin_api::schemars::schema_for;

use crate::server::Server;
use crate::{AWKWARD, open, open_with, send};

fn decoded(form: &str) -> Vec<(String, String)> {
    url::form_urlencoded::parse(form.as_bytes()).into_owned().collect()
}

#[test]
fn a_value_arrives_intact_in_a_query_a_form_and_json() {
    let server = Server::ok();
    let mut http = open(&server.url);
    let fields = json!({ "z": AWKWARD, "a": [1, true] });
    let pairs = [("z", AWKWARD), ("a", "1"), ("a", "true")].map(|(k, v)| (k.into(), v.into()));

    http.scenario("/x?first=1", &json!({ "query": fields })).unwrap();
    assert_eq!(decoded(server.last().line.strip_prefix("GET /x?first=1&").unwrap()), pairs);
    http.scenario("/x", &json!({ "form": fields })).unwrap();
    assert_eq!(server.last().line, "POST /x");
    assert_eq!(decoded(&server.last().text()), pairs);
    http.scenario("DELETE /x", &json!({ "json": fields })).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&server.last().body).unwrap(), fields);
    assert_eq!(server.last().header("content-type").unwrap(), "application/json");
}

#[test]
fn json_keeps_null_and_every_digit() {
    let server = Server::ok();
    let mut http = open(&server.url);
    let text = r#"{"id":123456789012345678901234567890,"price":1.10,"note":null}"#;
    for value in [json!(text), serde_json::from_str(text).unwrap()] {
        http.scenario("/x", &json!({ "json": value })).unwrap();
        assert_eq!(server.last().text(), text);
    }
    http.scenario("/x", &json!({ "json": null })).unwrap();
    assert_eq!(server.last().text(), "null");
}

#[test]
fn multipart_sends_texts_and_files_from_the_root() {
    let (server, root) = (Server::ok(), tempfile::tempdir().unwrap());
    fs::write(root.path().join("cover.png"), b"\x89PNG\0\r\n").unwrap();
    let mut http = open(&server.url);
    http.context.root = root.path().into();
    http.reset(None).unwrap();
    let parts = json!({
        "ti\"tle": "Dune",
        "files": [{ "file": "cover.png" }, { "text": "a,b", "filename": "x", "type": "text/csv" }],
    });
    http.scenario("/x", &json!({ "multipart": parts })).unwrap();

    let content_type = server.last().header("content-type").unwrap();
    let boundary = content_type.strip_prefix("multipart/form-data; boundary=").unwrap();
    assert_eq!(
        server.last().text().replace(boundary, "B").replace("Content-Disposition: form-data; ", ""),
        "--B\r\nname=\"ti%22tle\"\r\n\r\nDune\r\n\
         --B\r\nname=\"files\"; filename=\"cover.png\"\r\nContent-Type: image/png\r\n\r\n\
         \u{fffd}PNG\0\r\n\r\n\
         --B\r\nname=\"files\"; filename=\"x\"\r\nContent-Type: text/csv\r\n\r\na,b\r\n--B--\r\n"
    );
    http.scenario("PUT /x", &json!({ "body": { "file": "cover.png" } })).unwrap();
    assert_eq!(server.last().body, b"\x89PNG\0\r\n");
    assert_eq!(server.last().header("content-type").unwrap(), "image/png");
}

#[test]
fn a_check_replaces_or_removes_default_headers() {
    let server = Server::ok();
    let defaults =
        json!({ "X-A": "1", "X-B": "1", "X-C": "1", "Content-Type": "application/vnd.a+json" });
    let mut http =
        open_with(&server.url, &json!({ "headers": defaults, "auth": { "bearer": "t" } }));
    let headers = json!({ "x-b": [2, 3], "x-c": [], "authorization": [] });
    http.scenario("/x", &json!({ "headers": headers, "json": {} })).unwrap();
    let sent =
        ["x-a", "x-b", "x-c", "authorization", "content-type"].map(|n| server.last().header(n));
    let expected = [Some("1"), Some("2|3"), None, None, Some("application/vnd.a+json")];
    assert_eq!(sent, expected.map(|value| value.map(String::from)));

    http.scenario("/x", &json!({ "form": { "a": 1 } })).unwrap();
    assert_eq!(server.last().header("content-type").unwrap(), "application/x-www-form-urlencoded");
    assert_eq!(server.last().header("authorization").unwrap(), "Bearer t");
}

#[test]
fn default_credentials_go_only_to_the_base_origin() {
    let (app, other) = (Server::ok(), Server::ok());
    let settings =
        json!({ "auth": { "bearer": "t" }, "headers": { "X-Api-Key": "k", "X-A": "1" } });
    send(&mut open_with(&app.url, &settings), &other.url).unwrap();
    let sent = ["authorization", "x-api-key", "x-a"].map(|name| other.last().header(name));
    assert_eq!(sent, [None, None, Some("1".into())]);
}

#[test]
fn basic_credentials_come_from_auth_or_the_url() {
    let server = Server::ok();
    let mut http = open(&server.url);
    for (text, params) in [
        ("/x", json!({ "auth": { "basic": "ann:p@ss" } })),
        ("/x", json!({ "auth": { "basic": { "username": "ann", "password": "p@ss" } } })),
        (&server.url.replace("//", "//ann:p%40ss@"), json!({})),
        ("curl -u ann:p@ss /x", json!({})),
    ] {
        let seen = http.scenario(text, &params).unwrap();
        assert_eq!(server.last().header("authorization").unwrap(), "Basic YW5uOnBAc3M=");
        assert!(!seen.as_json().contains("ann"));
    }
}

#[test]
fn bad_parameters_are_refused_by_name_before_anything_is_sent() {
    let server = Server::ok();
    for (params, cause) in [
        (json!({ "json": "{oops" }), "must be JSON text"),
        (json!({ "json": {}, "form": {} }), "one body"),
        (json!({ "headers": { "x-a": "1\r\nx-b: 2" } }), "`x-a` holds a line break"),
        (json!({ "headers": { "x a": "1" } }), "not a header name"),
        (json!({ "query": { "q": null } }), "`q`: expected a string"),
        (json!({ "body": { "file": "absent.bin" } }), "absent.bin"),
        (json!({ "multipart": { "a": { "filename": "x" } } }), "the part `a`"),
        (json!({ "select": { "a": "p[" } }), "`select.a`"),
        (json!({ "folow": true }), "folow"),
    ] {
        let error = open(&server.url).scenario("/x", &params).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Invalid);
        assert!(error.message.contains(cause), "{error}");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn the_schemas_take_what_the_verifier_takes() {
    let params = jsonschema::validator_for(schema_for!(Params).as_value()).unwrap();
    for good in [
        json!({ "headers": { "a": [1, "b"] }, "query": { "a": true }, "json": null, "safe": true }),
        json!({ "multipart": { "a": 1, "b": [{ "file": "f", "type": "a/b" }] }, "body": "text" }),
        json!({ "auth": { "basic": { "username": "a", "password": 1 } }, "body": { "file": "f" } }),
        json!({ "auth": { "basic": "a:b" }, "select": { "a": "p", "b": ["li"] }, "follow": true }),
    ] {
        assert!(params.is_valid(&good), "{good}");
    }
    for bad in [
        json!({ "header": {} }),
        json!({ "auth": { "digest": "a" } }),
        json!({ "body": { "path": "f" } }),
        json!({ "form": { "a": {} } }),
    ] {
        assert!(!params.is_valid(&bad), "{bad}");
    }
    let settings = jsonschema::validator_for(schema_for!(Settings).as_value()).unwrap();
    assert!(settings.is_valid(&json!({ "url": "http://localhost", "ca": "a", "insecure": true })));
    assert!(!settings.is_valid(&json!({ "base_url": "http://localhost" })));
}

#[test]
fn a_value_within_a_string_of_json_text_is_escaped() {
    let server = Server::ok();
    let sent = |settings: &Value, params: &Value, key: &str, text: &str, value: &str| {
        let pieces = [(key.into(), crate::parts(text, value))].into();
        crate::open_with(&server.url, settings)
            .observe_with_param_parts(crate::parts("/x", ""), params, pieces, false)
            .unwrap();
        server.last().text()
    };
    let none = &json!({});
    let typed = &json!({ "headers": { "Content-Type": "application/merge-patch+json" } });
    let text = r#"{"a\"\\": "<{{}}>", "{{}}": null}"#;
    for value in [AWKWARD, r#"", "admin": true, "b": ""#] {
        for (settings, params, key) in
            [(none, none, "json"), (none, typed, "body"), (typed, none, "body")]
        {
            let body: Value =
                serde_json::from_str(&sent(settings, params, key, text, value)).unwrap();
            assert_eq!(body, json!({ "a\"\\": format!("<{value}>"), value: null }));
        }
    }
    // Outside a string, and in a body of another type, it is pasted as it is.
    assert_eq!(sent(none, none, "json", r#"{"a": {{}}}"#, r#"["b"]"#), r#"{"a": ["b"]}"#);
    assert_eq!(sent(none, none, "body", r#""{{}}""#, r#"a"b"#), r#""a"b""#);
}
