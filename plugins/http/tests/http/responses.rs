//! How a response becomes an observation.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use serde_json::{Value, json};
use uat_plugin_api::{Error, Observation};

use crate::open;
use crate::server::{Server, response};

const JSON: &str = "Content-Type: application/json";

pub fn observe_within(
    limit: usize,
    headers: &[&str],
    body: &[u8],
    params: &Value,
) -> Result<Observation, Error> {
    let answer = response(200, headers, body);
    let mut http = open(&Server::answering(move |_| answer.clone()).url);
    http.context.observation_limit = limit;
    http.reset(None).unwrap();
    let seen = http.verify("/", params)?;
    assert!(seen.as_json().len() <= limit);
    Ok(seen)
}

fn observe(headers: &[&str], body: impl AsRef<[u8]>) -> Observation {
    observe_within(1 << 20, headers, body.as_ref(), &json!({})).unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn json_is_there_only_when_the_body_is_json() {
    let json = |content_type: &str, body| {
        observe(&[&format!("Content-Type: {content_type}")], body).json().get("json").cloned()
    };
    assert_eq!(json("Application/Problem+JSON; charset=\"UTF-8\"", "\u{feff}42"), Some(json!(42)));
    assert_eq!(json("application/json", "null"), Some(Value::Null));
    assert_eq!(json("text/plain", " {\"a\": 1}\n"), Some(json!({ "a": 1 })));
    assert_eq!(json("text/html", "42"), None);
    assert_eq!(json("application/json", "{\"a\": 1} x"), None);
    assert_eq!(json("application/json", ""), None);
}

#[test]
fn numbers_keep_their_digits() {
    let body = "[9007199254740993,123456789012345678901234567890,1.10]";
    assert!(observe(&[JSON], body).as_json().contains(&format!("\"json\":{body}")));
}

#[test]
fn json_that_the_harness_could_not_read_counts_as_cut() {
    for body in ["[".repeat(200) + &"]".repeat(200), r#"["\ud800"]"#.into()] {
        let seen = observe(&[JSON], &body);
        assert_eq!(seen.json()["body"], body);
        assert_eq!(seen.evidence.truncated, ["json"]);
    }
}

#[test]
fn longer_json_is_shown_a_value_a_line() {
    let value = json!({ "a": [1, { "b": "x\\\",{é".repeat(40) }, [], {}], "c": null });
    let output = observe(&[JSON], value.to_string()).evidence.output.unwrap();
    assert_eq!(output.split_once("\n\n").unwrap().1, format!("{value:#}"));
}

#[test]
fn compressed_bodies_are_unpacked_and_keep_their_header() {
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::default());
    zlib.write_all(b"hello").unwrap();
    for (coding, body) in [
        ("gzip", gzip(b"hello")),
        ("deflate", zlib.finish().unwrap()),
        ("br", b"\x0b\x02\x80hello\x03".to_vec()),
        ("br, gzip", gzip(b"\x0b\x02\x80hello\x03")),
        ("zstd", b"\x28\xb5\x2f\xfd\x20\x03\x19\0\0hel\x28\xb5\x2f\xfd\x20\x02\x11\0\0lo".to_vec()),
    ] {
        let seen = observe(&[&format!("Content-Encoding: {coding}")], body).json();
        assert_eq!(seen["body"], "hello", "{coding}");
        assert_eq!(seen["headers"]["content-encoding"], coding);
    }
}

#[test]
fn a_broken_compressed_body_is_an_error() {
    for (coding, body) in [
        ("gzip", &gzip(b"hello")[..18]),
        ("br", b"\x0b\x02\x80hel"),
        ("deflate", b"\x78\x01\x01\x05\0\xfa\xffhel"),
    ] {
        let header = format!("Content-Encoding: {coding}");
        let error = observe_within(1000, &[&header], body, &json!({})).unwrap_err();
        assert!(error.message.contains(&format!("not valid {coding}")), "{error}");
    }
}

#[test]
fn text_is_decoded_by_its_charset() {
    for (content_type, body) in [
        ("text/plain; charset=ISO-8859-1", &b"caf\xe9"[..]),
        ("text/plain", b"\xff\xfec\0a\0f\0\xe9\0"),
        ("text/html", b"<meta charset='windows-1252'>caf\xe9"),
        ("application/x-unknown", "café".as_bytes()),
    ] {
        let seen = observe(&[&format!("Content-Type: {content_type}")], body).json();
        assert!(seen["body"].as_str().unwrap().ends_with("café"), "{seen}");
    }
}

#[test]
fn a_binary_body_is_base64_and_never_text() {
    let seen = observe(&["Content-Type: image/png; charset=utf-8"], b"\x89PNG\0\xff");
    let fields = seen.json();
    assert_eq!((fields.get("body"), &fields["size"]), (None, &json!(6)));
    assert_eq!(fields["body_base64"], "iVBORwD/");
    assert!(seen.evidence.output.unwrap().ends_with("[6 bytes that are not text]"));
}

#[test]
fn a_repeated_header_is_one_string() {
    let seen =
        observe(&["Vary: A", "VARY: B", "Set-Cookie: a=1", "Set-Cookie: b=2; Secure"], "").json();
    assert_eq!(seen["headers"]["vary"], "A, B");
    assert_eq!(seen["headers"]["set-cookie"], "a=1\nb=2; Secure");
}

#[test]
fn what_passes_the_limit_is_cut_and_named() {
    let text = "Content-Type: text/plain";
    let list = |items| json!(vec!["é"; items]).to_string().into_bytes();
    let long_header = format!("X-Long: {}", "x".repeat(3000));
    let cases: [(&[&str], Vec<u8>, &[&str]); 7] = [
        (&[text], vec![b'a'; 1500], &[]),
        (&[text], vec![1; 1500], &["body"]),
        (&[], "€".repeat(1000).into(), &["body", "size"]),
        (&[], vec![0xff; 1900], &["body_base64"]),
        (&[JSON], list(300), &["body"]),
        (&[JSON], list(1000), &["body", "json", "size"]),
        (&[&long_header], Vec::new(), &["headers"]),
    ];
    for (headers, body, cut) in cases {
        let seen = observe_within(2000, headers, &body, &json!({})).unwrap();
        assert_eq!(seen.evidence.truncated, cut, "{headers:?}");
        assert_eq!(seen.json()["status"], 200);
    }
}

#[test]
fn a_compression_bomb_stops_at_the_limit() {
    let bomb = gzip(&gzip(&vec![b'a'; 1 << 20]).repeat(1000));
    let params = json!({ "select": { "error": ".error" } });
    let seen = observe_within(100_000, &["Content-Encoding: gzip, gzip"], &bomb, &params).unwrap();
    assert_eq!(seen.evidence.truncated, ["body", "selected", "size"]);
    assert!(seen.evidence.output.unwrap().ends_with(&"a".repeat(100_000)));
}

#[test]
fn json_behind_a_byte_order_mark_is_parsed() {
    for headers in [&[JSON][..], &["Content-Type: text/plain; charset=latin1"], &[]] {
        for body in [&b"\xef\xbb\xbf[1]"[..], b"\xff\xfe[\x001\0]\0"] {
            assert_eq!(observe(headers, body).json()["json"], json!([1]), "{headers:?}");
        }
    }
}

#[test]
fn a_body_without_json_says_why() {
    for (headers, body, why) in [
        (&[JSON][..], &b"{\"a\": 1,}"[..], "not valid JSON: key must be a string at line 1"),
        (&[JSON], b"", "is empty"),
        (&["Content-Type: text/html"], b"<h1>", "is text/html"),
        (&[], b"42", "no Content-Type"),
        (&[], b"\0\xff", "not text"),
    ] {
        let unread = observe(headers, body).evidence.unread;
        assert!(unread["json"].contains(why), "{unread:?}");
    }
    assert!(!observe(&[JSON], "null").evidence.unread.contains_key("json"));
}

#[test]
fn a_repeated_key_gets_a_note() {
    for body in [r#"{"id":1,"b":{"c":1},"id":2}"#, r#"[{"a":{"id" : 1, "\u0069d": 2}}]"#] {
        assert_eq!(
            observe(&[JSON], body).evidence.notes,
            [r#"an object in the body repeats the key "id"; `json` has the last value"#]
        );
    }
    let distinct = r#"[{"id":{"id":"id"},"a":"\"id\":","ID":["id","id"]},{"id":1},{}]"#;
    assert!(observe(&[JSON], distinct).evidence.notes.is_empty());
}

#[test]
fn the_reason_is_that_of_the_final_status_line() {
    for (head, reason) in [
        ("HTTP/1.1 200 All is well", "All is well"),
        ("HTTP/1.1 200 ", ""),
        ("HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 Late", "Late"),
    ] {
        let answer = format!("{head}\r\nContent-Length: 17\r\n\r\nHTTP/1.1 500 No\r\n");
        let server = Server::answering(move |_| answer.clone().into_bytes());
        let mut http = open(&server.url);
        for _ in 0..2 {
            assert_eq!(crate::send(&mut http, "/").unwrap().json()["reason"], reason);
        }
    }
}
