//! The `xpath` parameter, on XML and on HTML.

use std::time::Duration;

use serde_json::{Value, json};
use uat_plugin_api::{Error, ErrorKind, Observation, Part};

use crate::responses::observe_within;
use crate::server::{Server, response};
use crate::{AWKWARD, open, parts};

const SOAP: &str = r#"<?xml version="1.0"?><!-- first -->
    <s:Envelope xmlns:s="urn:soap"><s:Body><Price xmlns="urn:shop" xmlns:x="urn:x" x:unit="EUR">
    <item id="a">1.5</item><item id="b">2<![CDATA[.]]>&#53;</item><plain xmlns="">p</plain>
    </Price></s:Body></s:Envelope>"#;

fn observe(media_type: &str, body: &str, params: &Value) -> Result<Observation, Error> {
    observe_within(1 << 20, &[&format!("Content-Type: {media_type}")], body.as_bytes(), params)
}

fn selected(media_type: &str, body: &str, xpath: &Value) -> Value {
    observe(media_type, body, &json!({ "xpath": xpath })).unwrap().json()["selected"].take()
}

/// Why there is no `selected`.
fn unread(media_type: &str, body: &str, expression: &str) -> String {
    let seen = observe(media_type, body, &json!({ "xpath": { "a": expression } })).unwrap();
    assert_eq!(seen.json().get("selected"), None);
    seen.evidence.unread["selected"].clone()
}

#[test]
fn paths_give_texts_and_functions_give_typed_values() {
    let xpath = json!({
        "first": "//item", "all": ["//item/text()"], "ids": ["//item/@id"], "absent": "//nothing",
        "none": ["//nothing"], "count": "count(//item)", "half": "sum(//item) div 8",
        "has": "boolean(//plain)", "name": "name(/*)", "comment": "/comment()", "nan": "number(//plain)",
    });
    assert_eq!(
        selected("text/xml", SOAP, &xpath),
        json!({
            "first": "1.5", "all": ["1.5", "2.5"], "ids": ["a", "b"], "none": [], "count": 2,
            "half": 0.5, "has": true, "name": "s:Envelope", "comment": " first ",
        })
    );
}

#[test]
fn a_prefix_is_the_checks_or_else_the_documents_and_may_be_left_out() {
    let xpath = json!({
        "given": "count(/env:Envelope/env:Body/shop:Price)", "own": "//s:Body/_:Price/@x:unit",
        "bare": "count(/Envelope/Body/Price/plain)", "other": "count(//env:Price | //shop:plain)",
    });
    let params = json!({ "xpath": xpath, "namespaces": { "env": "urn:soap", "shop": "urn:shop" } });
    assert_eq!(
        observe("application/soap+xml", SOAP, &params).unwrap().json()["selected"],
        json!({ "given": 1, "own": "EUR", "bare": 1, "other": 0 })
    );
    let feed = "<rss xmlns:atom='urn:a'><atom:link>self</atom:link><link>home</link></rss>";
    assert_eq!(selected("text/xml", feed, &json!({ "l": ["//link"] })), json!({ "l": ["home"] }));
}

#[test]
fn a_prefix_with_no_one_meaning_is_not_taken_for_no_match() {
    assert!(unread("text/xml", SOAP, "//nothing[soap:Fault]").contains("the prefix `soap`"));
    let twice = "<r><a xmlns:n='urn:1'/><n:b xmlns:n='urn:2'/></r>";
    assert!(unread("text/xml", twice, "//n:b").contains("several meanings"));
    assert!(unread("text/xml", "<n:r/>", "//a").contains("never declares"));
    assert!(unread("text/html", "<p>Sign in", "//s:Fault").contains("HTML"));
}

#[test]
fn html_is_read_as_a_browser_reads_it_and_select_may_stand_beside() {
    let page = "<title>T &amp; J</title><UL><li class=x>one<li>two</ul><svg><path d=M0 /></svg>";
    let xpath =
        json!({ "title": "string(//title)", "items": ["/html/body/ul/LI"], "d": "//svg/path/@d" });
    let params = json!({ "xpath": xpath, "select": { "x": ".x" } });
    assert_eq!(
        observe("text/html", page, &params).unwrap().json()["selected"],
        json!({ "x": "one", "title": "T & J", "items": ["one", "two"], "d": "M0" })
    );
}

#[test]
fn no_entity_is_fetched_or_expanded_and_a_broken_document_gives_nothing() {
    let elsewhere = Server::ok();
    let url = &elsewhere.url;
    let external =
        format!("<!DOCTYPE r SYSTEM '{url}/dtd' [<!ENTITY e SYSTEM '{url}/e'>]><r>&e;</r>");
    assert!(unread("text/xml", &external, "/r").contains("&e;"));
    assert!(elsewhere.requests().is_empty());
    let levels: Vec<_> = (1..10)
        .map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10)))
        .collect();
    for root in ["<r>&e9;</r>", "<r a='&e9;'/>"] {
        let bomb = format!("<!DOCTYPE r [<!ENTITY e0 'ha'>{}]>{root}", levels.concat());
        assert!(unread("text/xml", &bomb, "/r").contains("e9"));
    }
    assert!(unread("text/xml", "<r><a></r>", "//b").contains("line 1"));
    assert!(unread("application/json", "{}", "//b").contains("JSON"));
}

#[test]
fn a_mistake_is_refused_before_the_request_even_where_nothing_would_reach_it() {
    let server = Server::ok();
    let mut http = open(&server.url);
    let deep = format!("{}1{}", "(".repeat(900), ")".repeat(900));
    for (xpath, cause) in [
        (json!("//a["), "not XPath 1.0"),
        (json!("//nothing[ends-with(., 'x')]"), "ends-with"),
        (json!("//nothing[contains(.)]"), "argument"),
        (json!("//nothing[@id = $id]"), "$id"),
        (json!(["count(//a)"]), "one value"),
        (json!(["//a", "//b"]), "a list of one"),
        (json!(deep), "deeper"),
        (json!("- ".repeat(900) + "1"), "deeper"),
        (json!("1+".repeat(900) + "1"), "chains"),
    ] {
        let params = json!({ "xpath": { "a": xpath } });
        let error = http.verify("/", &params).unwrap_err();
        assert!(error.kind == ErrorKind::Invalid && error.message.contains(cause), "{error}");
        http.lint(vec![Part::text("/")], &params, true).unwrap_err();
    }
    let both = json!({ "xpath": { "a": "//a" }, "select": { "a": "a" } });
    assert!(http.verify("/", &both).unwrap_err().message.contains("that name too"));
    assert!(server.requests().is_empty());
}

#[test]
fn a_placeholder_is_a_value() {
    let page = format!("<r><a>x</a><a>{}</a></r>", AWKWARD.replace('&', "&amp;"));
    let server = Server::answering(move |_| response(200, &["Content-Type: text/xml"], &page));
    let mut http = open(&server.url);
    let mut find = |expression: &str, value: &str| {
        let params = json!({ "xpath": { "a": expression.replace("{{}}", value) } });
        let mut check = http.check(vec![Part::text("/")], &params, true).unwrap();
        check.param_parts.insert("/xpath/a".into(), parts(expression, value));
        uat_plugin_api::Verifier::observe(&mut http.verifier, &check)
            .map(|seen| seen.json()["selected"]["a"].take())
    };
    for expression in ["//a[. = '{{}}']", "//a[. = \"{{}}\"]", "//a[. = {{}}]"] {
        assert_eq!(find(expression, AWKWARD).unwrap(), AWKWARD);
        assert_eq!(find(expression, "y' or '1' = '1").unwrap(), Value::Null);
    }
    assert_eq!(find("//a[{{}}]", "2").unwrap(), AWKWARD);
    assert!(find("//a[{{}}]", "two").unwrap_err().message.contains("must be a number"));
    assert!(find("//{{}}", "a").unwrap_err().message.contains("is a value"));
}

#[test]
fn depth_does_no_harm_and_a_costly_expression_keeps_to_the_timeout() {
    let deep = format!("{}x{}", "<a>".repeat(30_000), "</a>".repeat(30_000));
    assert_eq!(selected("text/xml", &deep, &json!({ "n": "count(//a)" })), json!({ "n": 30_000 }));
    let long = format!("{}{}1{}", "number(".repeat(24), "0+".repeat(75), ")".repeat(24));
    assert_eq!(selected("text/xml", "<a/>", &json!({ "n": long })), json!({ "n": 1 }));

    let wide = format!("<r>{}</r>", "<a/>".repeat(2000));
    let server = Server::answering(move |_| response(200, &["Content-Type: text/xml"], &wide));
    let mut http = open(&server.url);
    http.timeout = Duration::from_secs(1);
    let costly = json!({ "xpath": { "a": "//a[count(//a[count(//a) = 0]) > 0]" } });
    let seen = http.verify("/", &costly).unwrap();
    assert!(seen.evidence.unread["selected"].starts_with("`xpath.a`"), "{seen:?}");
}

#[test]
fn an_envelope_is_xml_under_any_type() {
    let count = json!({ "faults": "count(//Fault)" });
    let envelope =
        r#"<s:Envelope xmlns:s="urn:s"><s:Fault><![CDATA[<html>]]></s:Fault></s:Envelope>"#;
    for media_type in ["text/plain", "", "text/html", "application/octet-stream"] {
        for body in [envelope, r#"<Envelope xmlns="urn:s"><Body><Fault/></Body></Envelope>"#] {
            assert_eq!(selected(media_type, body, &count)["faults"], 1, "{media_type}: {body}");
        }
    }
    let (parts, warned) =
        (format!("--b\r\n\r\n{envelope}\r\n--b--"), format!("<b>Oops</b>{envelope}"));
    assert!(unread("multipart/related; boundary=b", &parts, "//Fault").contains("several parts"));
    assert!(unread("text/html", &warned, "//Fault").contains("as XML"));
    let fragment = r#"<p>a<br><svg xmlns="http://www.w3.org/2000/svg"></svg>"#;
    assert_eq!(selected("text/html", fragment, &json!({ "p": "//p" }))["p"], "a");
}
