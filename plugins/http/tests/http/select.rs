//! The `select` parameter, on HTML and on XML.

use serde_json::{Value, json};
use uat_plugin_api::Observation;

use crate::responses::observe_within;

fn select(media_type: &str, body: &str, select: &Value) -> Observation {
    let header = format!("Content-Type: {media_type}");
    observe_within(1 << 20, &[&header], body.as_bytes(), &json!({ "select": select })).unwrap()
}

#[test]
fn select_observes_texts_and_attributes() {
    let page = "<h1> Tom &amp;\n <b>Jerry</b><script>x()</script></h1><input name=csrf value=t0k>\
                <li><a href='mailto:a@b'>one</a><li><a>two</a>";
    let select = json!({
        "heading": "h1", "csrf": "input[name=csrf]@value", "first": "li", "all": ["li"],
        "mail": "a[href$='a@b']", "links": ["a@href"], "absent": "table", "none": ["table"],
    });
    let seen = observe_within(1000, &[], page.as_bytes(), &json!({ "select": select })).unwrap();
    assert_eq!(
        seen.json()["selected"],
        json!({
            "heading": "Tom & Jerry", "csrf": "t0k", "first": "one", "all": ["one", "two"],
            "mail": "one", "links": ["mailto:a@b"], "none": [],
        })
    );
}

#[test]
fn xml_is_read_as_xml() {
    let feed = r#"<?xml version="1.0"?><!DOCTYPE rss><!-- <link>no</link> -->
        <rss xmlns:atom="urn:a" xmlns:dc="urn:d"><atom:link href="/feed"/>
        <item isNew="a &amp; b" xml:lang="en"><title><![CDATA[Tea & <cake>]]></title><link>/p/1</link>
        <draft/><pubDate>May&#32;1 &lt;</pubDate><dc:creator>ann</dc:creator>
        <style>bold</style></item></rss>"#;
    let queries = json!({
        "title": "title", "links": ["link"], "draft": "draft", "date": "item > pubDate",
        "lower": "pubdate", "new": "[isNew]@isNew", "old": "item@isnew", "lang": "item@xml:lang",
        "self": r"atom\:link@href", "long": r"dc\:creator", "short": "item creator", "all": "item",
        "body": "body",
    });
    for media_type in ["application/xml", "text/xml", "application/rss+xml", "text/plain"] {
        assert_eq!(
            select(media_type, feed, &queries).json()["selected"],
            json!({
                "title": "Tea & <cake>", "links": ["/p/1"], "draft": "", "date": "May 1 <",
                "new": "a & b", "lang": "en", "self": "/feed", "long": "ann", "short": "ann",
                "all": "Tea & <cake>/p/1 May 1 <ann bold",
            })
        );
    }
}

#[test]
fn a_selector_may_give_one_prefix_and_leave_out_another() {
    let reply = r#"<s:Envelope xmlns:s="urn:s"><s:Body><ns2:price xmlns:ns2="urn:p">3</ns2:price>
                   </s:Body></s:Envelope>"#;
    let seen = select("application/soap+xml", reply, &json!({ "price": r"s\:Body > price" }));
    assert_eq!(seen.json()["selected"]["price"], "3");
}

#[test]
fn xhtml_has_htmls_entities_and_xmls_tags() {
    let page = r#"<html xmlns="http://www.w3.org/1999/xhtml"><script src="a.js"/>
                  <p>caf&eacute;<br/>open<script>x()</script></p></html>"#;
    let seen = select("application/xhtml+xml", page, &json!({ "p": "p" }));
    assert_eq!(seen.json()["selected"]["p"], "café open");
}

#[test]
fn a_body_that_cannot_be_searched_selects_nothing_and_says_why() {
    let xml = "application/xml";
    for (media_type, body, why) in [
        (xml, "<a>\n<b>1</a>", "at line 2"),
        (xml, "<a><b>1</b>", "not closed"),
        (xml, "<a/><a/>", "second root"),
        (xml, "Warning: <a/>", "outside its root"),
        (xml, "<!-- -->", "no element"),
        (xml, "<a>1 & 2</a>", "as XML"),
        (xml, "<a b=1/>", "as XML"),
        (xml, "<a b='1' b='2'/>", "as XML"),
        (xml, "<a>&nbsp;</a>", "&nbsp;"),
        (xml, "<!DOCTYPE a [<!ENTITY e SYSTEM 'Cargo.toml'>]><a>&e;</a>", "&e;"),
        (xml, "<!DOCTYPE a [<!ENTITY e 'x'><!ENTITY f '&e;&e;'>]><a b='&f;'/>", "as XML"),
        ("text/html", "", "is empty"),
        ("application/json", r#"{"a": "<a>"}"#, "is JSON"),
        ("text/csv", "a,b", "neither HTML nor XML"),
        ("image/png", "\0", "not text"),
    ] {
        let seen = select(media_type, body, &json!({ "a": ["a"] }));
        assert_eq!(seen.json().get("selected"), None, "{body}");
        assert!(seen.evidence.unread["selected"].contains(why), "{:?}", seen.evidence.unread);
    }
}

#[test]
fn deep_xml_does_not_overflow_the_stack() {
    let deep = format!("{}x{}", "<a>".repeat(50_000), "</a>".repeat(50_000));
    assert_eq!(select("text/xml", &deep, &json!({ "a": "a" })).json()["selected"]["a"], "x");
}
