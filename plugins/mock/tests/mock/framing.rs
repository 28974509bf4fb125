//! HTTP as clients really send it, and what is not HTTP.

use std::io::Write;

use serde_json::json;
use uat_plugin_api::Verifier;

use super::plain;

#[test]
fn one_connection_carries_chunks_a_continue_and_a_head_request() {
    let mut served = plain();
    let answers = served.raw(
        "PUT /x HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n\
         3;ext\r\none\r\n3\r\ntwo\r\n0\r\nTrailer: 1\r\n\r\n\
         HEAD http://pay.test/x HTTP/1.0\r\n\r\n",
    );
    assert!(answers.starts_with("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK"), "{answers}");
    assert!(answers.ends_with("content-length: 2\r\nconnection: close\r\n\r\n"), "{answers}");
    assert_eq!(served.seen("PUT /x")["requests"][0]["body"], "onetwo");
    assert_eq!(served.seen("* /x")["count"], 2);
}

#[test]
fn a_compressed_body_is_read() {
    let mut served = plain();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(br#"{"a":1}"#).unwrap();
    served.post("Content-Encoding: gzip\r\n", &gzip.finish().unwrap());
    assert_eq!(served.seen("")["requests"][0]["json"], json!({ "a": 1 }));
}

#[test]
fn a_body_that_is_too_large_or_unreadable_is_answered_and_counted_and_marks_the_list_as_cut() {
    let large = vec![b'x'; uat_listener::LARGEST_ARRIVAL + 1];
    for (headers, body) in [("", &large[..]), ("Content-Encoding: br\r\n", b"x")] {
        let mut served = plain();
        assert!(served.post(headers, body).ends_with("hi"));
        let seen = served.mock.verify("POST /x", &json!({})).unwrap();
        assert_eq!(seen.json()["count"], 1);
        assert_eq!(seen.evidence.truncated, ["requests"]);
    }
}

#[test]
fn what_is_not_a_request_is_a_fault_and_nothing_can_then_be_observed() {
    for (bytes, cause) in [
        ("\x16\x03\x01", "a TLS handshake"),
        ("GET /a b HTTP/1.1\r\n\r\n", "not HTTP/1.1"),
        ("POST /x HTTP/1.1\r\nContent-Length: -1\r\n\r\n", "no number"),
        (&format!("GET /{} HTTP/1.1\r\n\r\n", "x".repeat(70_000)), "over 64 KiB"),
    ] {
        let mut served = plain();
        served.raw(bytes);
        assert!(served.mock.verifier.end_case().unwrap()[0].contains(cause), "{cause}");
        assert!(served.mock.verify("", &json!({})).unwrap_err().message.contains(cause));
    }
}

#[test]
fn a_connection_that_says_nothing_is_no_request() {
    let mut served = plain();
    served.raw("");
    assert_eq!(served.seen("")["count"], 0);
    assert_eq!(served.mock.verifier.end_case().unwrap(), [""; 0]);
}
