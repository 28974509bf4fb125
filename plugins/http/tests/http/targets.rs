//! Methods, targets and the values in them.

use serde_json::json;
use uat_http::Http;
use uat_plugin_api::ErrorKind;
use uat_plugin_api::testing::Tester;

use crate::server::{Server, response};
use crate::{AWKWARD, fill, open, open_with, send};

#[test]
fn a_simple_get_gives_the_observation_and_its_evidence() {
    let server = Server::answering(|_| response(200, &["Content-Type: application/json"], "[1]"));
    let seen = send(&mut open(&server.url), "GET /books?q=dune").unwrap();
    let url = format!("{}/books?q=dune", server.url);
    let mut fields = seen.json();
    assert!(fields["duration_ms"].take().is_u64());
    assert_eq!(
        fields,
        json!({
            "status": 200, "headers": { "content-length": "3", "content-type": "application/json" },
            "body": "[1]", "json": [1], "size": 3, "url": url, "cookies": {}, "duration_ms": null,
            "version": "1.1", "reason": "Fine",
        })
    );
    assert_eq!(seen.evidence.command.unwrap(), format!("curl '{url}'"));
    assert_eq!(
        seen.evidence.output.unwrap(),
        "HTTP/1.1 200 OK\ncontent-type: application/json\n\n[1]"
    );
}

#[test]
fn every_method_is_sent_in_upper_case() {
    let server = Server::ok();
    let mut http = open(&server.url);
    for method in ["get", "Head", "post", "PUT", "patch", "delete", "options", "propfind"] {
        send(&mut http, &format!("  {method}  /x\n")).unwrap();
        assert_eq!(server.last().line, format!("{} /x", method.to_uppercase()));
        assert_eq!(server.last().header("transfer-encoding"), None);
    }
    fill(&mut http, "{{}} /x", "purge").unwrap();
    assert_eq!(server.last().line, "PURGE /x");
}

#[test]
fn a_value_arrives_intact_in_a_path_and_a_query() {
    let server = Server::ok();
    for text in [
        "/a/{{}}?q={{}}",
        "curl /a/{{}}?q={{}}",
        "curl '/a/{{}}?q={{}}'",
        "curl \"/a/{{}}?q={{}}\"",
    ] {
        fill(&mut open(&server.url), text, AWKWARD).unwrap();
        let encoded = "a%27b%22c%3Bd%26e%3D%24%28f%29%0A%2Fg%3Fh%23i%2520%2B%20%5C%C3%A9";
        assert_eq!(server.last().path(), format!("/a/{encoded}?q={encoded}"));
    }
}

#[test]
fn a_value_that_opens_the_target_is_taken_as_it_is() {
    let server = Server::ok();
    let mut http = open(&format!("{}/shop", server.url));
    for (text, value, path) in [
        ("{{}}/x", &*server.url, "/x"),
        ("curl '{{}}/x'", &server.url, "/x"),
        ("GET {{}}", &format!("//127.0.0.1:{}/y", server.port), "/y"),
        ("GET {{}}", "/orders/1?a=b%20c", "/shop/orders/1?a=b%20c"),
        ("GET {{}}", "/shop/orders/1", "/shop/orders/1"),
        ("GET {{}}", "/shopping", "/shop/shopping"),
    ] {
        fill(&mut http, text, value).unwrap();
        assert_eq!(server.last().path(), path);
    }
}

#[test]
fn a_value_cannot_move_along_the_path() {
    let server = Server::ok();
    let mut http = open(&server.url);
    for (text, value) in [
        ("/a/{{}}/b", ".."),
        ("/a/{{}}", "."),
        ("curl /a/.{{}}?b", "."),
        ("/a/..{{}}", ""),
        ("/a/{{}}", ""),
        ("/a/{{}}/b", ""),
    ] {
        assert_eq!(fill(&mut http, text, value).unwrap_err().kind, ErrorKind::Invalid, "{text}");
    }
    assert!(server.requests().is_empty());
    fill(&mut http, "/a/x{{}}?q={{}}", "..").unwrap();
    assert_eq!(server.last().path(), "/a/x..?q=..");
    fill(&mut http, "/a/{{}}", "../b").unwrap();
    assert_eq!(server.last().path(), "/a/..%2Fb");
}

#[test]
fn a_relative_target_keeps_the_base_path_and_the_setting_wins() {
    let (app, api) = (Server::ok(), Server::ok());
    let mut http = open_with(&app.url, &json!({ "url": format!("{}/v1/", api.url) }));
    for (text, path) in [("/a#part", "/v1/a"), ("a", "/v1/a"), ("/", "/v1/"), ("/é", "/v1/%C3%A9")]
    {
        send(&mut http, text).unwrap();
        assert_eq!(api.last().path(), path);
    }
    assert!(app.requests().is_empty());
}

#[test]
fn text_that_is_no_request_is_refused() {
    let server = Server::ok();
    let mut http = open(&server.url);
    for text in
        ["", "GET", "GET /a returns 200", "/a b", "G:T /a", "ftp://localhost/", "localhost:1/a"]
    {
        assert_eq!(send(&mut http, text).unwrap_err().kind, ErrorKind::Invalid, "{text}");
    }
    assert_eq!(fill(&mut http, "GET {{}}", "").unwrap_err().kind, ErrorKind::Invalid);
    assert!(server.requests().is_empty());
    let error = send(&mut Tester::<Http>::open(&json!({})).unwrap(), "/a").unwrap_err();
    assert!(error.message.contains("no base URL"), "{error}");
}

#[test]
fn a_list_an_object_or_null_is_no_part_of_a_host_or_path() {
    let server = Server::ok();
    let mut http = open(&server.url);
    for (value, kind) in [(json!([2]), "a list"), (json!({}), "an object"), (json!(null), "null")] {
        for text in [
            "GET /items/{{}}",
            "/items/n{{}}.json?a=1",
            "GET {{}}",
            "{{}}/items",
            "http://{{}}.localhost/",
            "curl '/items/{{}}'",
            "curl --url {{}}",
        ] {
            let error = fill(&mut http, text, value.clone()).unwrap_err();
            assert_eq!(error.kind, ErrorKind::Invalid, "{text}");
            assert!(error.message.contains(&format!("is {kind}")), "{text}: {error}");
        }
    }
    assert!(server.requests().is_empty());
    for (value, path) in
        [(json!("null"), "/null"), (json!("[2]"), "/%5B2%5D"), (json!(true), "/true")]
    {
        fill(&mut http, "/{{}}", value).unwrap();
        assert_eq!(server.last().path(), path);
    }
}

#[test]
fn a_query_takes_json_text_and_notes_a_list_or_null() {
    let server = Server::ok();
    for (value, sent, notes) in
        [(json!([2]), "%5B2%5D", 1), (json!(null), "null", 1), (json!({}), "%7B%7D", 0)]
    {
        let seen = fill(&mut open(&server.url), "/items?q={{}}", value).unwrap();
        assert_eq!(server.last().path(), format!("/items?q={sent}"));
        assert_eq!(seen.evidence.notes.len(), notes, "{sent}");
    }
}
