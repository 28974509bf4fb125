//! The `events` parameter, on Server-Sent Events and on NDJSON.

use std::io::Write;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use uat_plugin_api::{Error, Observation};

use crate::open;
use crate::responses::observe_within;
use crate::server::{Server, response};

const SSE: &str = "Content-Type: text/event-stream";
const NDJSON: &str = "Content-Type: application/x-ndjson";

/// Sends `body` a byte a chunk, and then stays silent or hangs up.
fn unfinished(headers: &'static str, body: impl Into<Vec<u8>>, stays: bool) -> Server {
    let body = body.into();
    Server::raw(move |_, stream| {
        let _ =
            write!(stream, "HTTP/1.1 200 OK\r\n{headers}\r\nTransfer-Encoding: chunked\r\n\r\n");
        body.iter().all(|byte| stream.write_all(&[b'1', b'\r', b'\n', *byte, b'\r', b'\n']).is_ok())
            && stays
    })
}

fn read(server: &Server, events: impl Into<Value>) -> Observation {
    let mut http = open(&server.url);
    http.timeout = Duration::from_secs(2);
    http.verify("/", &json!({ "events": events.into() })).unwrap()
}

fn finite(header: &str, body: &str, events: impl Into<Value>) -> Result<Observation, Error> {
    observe_within(10_000, &[header], body.as_bytes(), &json!({ "events": events.into() }))
}

#[track_caller]
fn assert_short(seen: &Observation, note: &str) {
    assert_eq!(seen.json()["enough_events"], false);
    assert!(seen.evidence.notes.iter().any(|it| it.contains(note)), "{seen:?}");
}

#[test]
fn an_endless_stream_is_read_as_a_browser_reads_it_until_enough_have_come() {
    let stream = "\u{feff}data: é\r\n\r\n: ping\n\nevent: lost\nretry: 5\n\n\
                  id: 7\revent:order\rdata:{\"n\":\rdata: 12345678901234567890}\r\rdata\n\ndata: more\n\n";
    let server = unfinished(SSE, stream, true);
    let seen = read(&server, 3);
    let big: Value = serde_json::from_str(r#"{"n":12345678901234567890}"#).unwrap();
    assert_eq!(
        seen.json()["events"],
        json!([
            { "event": "message", "data": "é" },
            { "event": "order", "id": "7", "data": "{\"n\":\n12345678901234567890}", "json": big },
            { "event": "message", "id": "7", "data": "" },
        ])
    );
    assert_eq!((&seen.json()["enough_events"], seen.json().get("body")), (&json!(true), None));
    assert!(seen.evidence.command.unwrap().starts_with("curl -N "));
    assert!(server.last().header("accept").unwrap().starts_with("text/event-stream"));
}

#[test]
fn too_few_events_are_shown_and_are_not_enough() {
    let stream = "data: one\n\n: ping";
    let late = read(&unfinished(SSE, stream, true), 2);
    assert_short(&late, "1 of 2 events came, and then the time was up");
    assert_eq!(late.json()["events"], json!([{ "event": "message", "data": "one" }]));
    assert!(late.evidence.output.unwrap().contains("data: one"));
    assert_short(&finite(SSE, "data: one\n\n", 2).unwrap(), "the stream ended");
}

#[test]
fn what_could_not_be_read_does_not_count_as_nothing() {
    for (header, body, stays, why) in [
        (SSE, "", false, "broke off"),
        (SSE, "data: half", true, "the time was up within an event"),
        (SSE, "{\"pin\":1}\n", true, "line 1 is no part"),
        (NDJSON, "{\"pin\":1}", true, "within an event"),
    ] {
        let mut http = open(&unfinished(header, body, stays).url);
        http.timeout = Duration::from_secs(1);
        let error = http.verify("/", &json!({ "events": 1 })).unwrap_err();
        assert!(error.message.contains(why), "{error:?}");
    }
    for body in ["data: 1\n", "event: error\n", "{\"pin\":1}\n\n"] {
        assert!(finite(SSE, body, 1).unwrap_err().message.contains("the stream ended"), "{body}");
    }
}

#[test]
fn a_plain_json_reply_is_no_event() {
    const JSON: &str = "Content-Type: application/json";
    let sized = finite(JSON, "{}\n", 1).unwrap();
    assert_short(&sized, "no stream");
    assert_eq!(sized.json()["json"], json!({}));
    for body in ["[]", "[]\n", "{}"] {
        let error = finite("Content-Type: text/plain", body, 1).unwrap_err();
        assert!(error.message.contains("no stream"), "{body}");
    }
    let chunked = unfinished(JSON, "[]\n", true);
    assert!(open(&chunked.url).verify("/", &json!({ "events": 1 })).is_err());
    assert_eq!(read(&unfinished(JSON, "{\"n\":1}\n", true), 1).json()["events"][0]["json"]["n"], 1);
}

/// Sends `body` in one chunk, and the end of the response a little later.
fn chunked(media_type: &'static str, body: &'static str) -> Server {
    Server::raw(move |_, stream| {
        let head = format!("Content-Type: {media_type}\r\nTransfer-Encoding: chunked");
        let _ = write!(stream, "HTTP/1.1 200 OK\r\n{head}\r\n\r\n{:x}\r\n{body}\r\n", body.len());
        std::thread::sleep(Duration::from_millis(20));
        stream.write_all(b"0\r\n\r\n").is_ok()
    })
}

#[test]
fn one_finished_document_is_an_event_only_under_the_type_of_a_stream() {
    let observe =
        |server: Server, events: Value| open(&server.url).verify("/", &json!({ "events": events }));
    for media_type in ["application/json", "text/plain", "application/x-amz-json-1.1"] {
        for (body, events) in [
            ("{\"n\":1}\n", json!(1)),
            ("{\"n\":1}\r\n\r\n", json!(1)),
            ("{\"n\":1}\nTraceback", json!(1)),
            ("{\"n\":1}\n", json!(2)),
            ("{\"n\":1}\n", json!("all")),
        ] {
            let error = observe(chunked(media_type, body), events).unwrap_err();
            assert!(error.message.contains("no stream"), "{media_type} {body:?}: {error}");
        }
        for (events, count) in [(json!(1), 1), (json!("all"), 2)] {
            let seen = observe(chunked(media_type, "{}\n{}\n"), events).unwrap().json();
            assert_eq!(seen["events"].as_array().unwrap().len(), count);
        }
    }
    for media_type in ["application/x-ndjson", "application/jsonl", "application/stream+json"] {
        let seen = observe(chunked(media_type, "{}\n"), json!(1)).unwrap();
        assert_eq!(seen.json()["enough_events"], true);
    }
    let broken = observe(unfinished("Content-Type: application/json", "{}\n", false), json!(1));
    assert!(broken.unwrap_err().message.contains("broke off"));
}

#[test]
fn all_needs_a_stream_that_ends_properly() {
    let whole = finite(NDJSON, "{\"n\":1}\r\n\n[2]", "all").unwrap().json();
    assert_eq!(whole["enough_events"], true);
    assert_eq!(
        (&whole["events"][0]["json"]["n"], &whole["events"][1]["data"]),
        (&json!(1), &json!("[2]"))
    );
    assert!(finite(NDJSON, "1\n{\"n\":", "all").unwrap_err().message.contains("within an event"));
    assert_short(&finite(SSE, "", "all").unwrap(), "0 came");
    let broken =
        open(&unfinished(NDJSON, "1\n", false).url).verify("/", &json!({ "events": "all" }));
    assert!(broken.unwrap_err().message.contains("broke off"));
}

#[test]
fn none_are_read_to_judge_only_the_head() {
    let seen = read(&unfinished(SSE, "", true), "0").json();
    assert_eq!((&seen["status"], seen.get("events")), (&json!(200), None));
}

#[test]
fn a_page_or_a_refusal_is_no_stream() {
    let page = finite("Content-Type: text/html", "data: x\n\n", 1).unwrap();
    assert_short(&page, "no stream");
    assert_eq!(page.json().get("events"), None);
    let refusing = Server::answering(|_| response(401, &["Content-Type: application/json"], "[1]"));
    let refusal = read(&refusing, 1);
    assert_short(&refusal, "401");
    assert_eq!(refusal.json()["json"], json!([1]));
    assert!(finite(NDJSON, "1\nTraceback\n2\n", 2).unwrap_err().message.contains("line 2"));
}

#[test]
fn a_compressed_stream_is_read_as_it_comes() {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(b"data: one\n\n").unwrap();
    encoder.flush().unwrap();
    let headers = "Content-Type: text/event-stream\r\nContent-Encoding: gzip";
    let seen = read(&unfinished(headers, encoder.get_ref().clone(), true), 1);
    assert_eq!(seen.json()["events"][0]["data"], "one");
}

#[test]
fn a_stream_is_bounded_and_its_connection_is_not_used_again() {
    for flood in ["x".repeat(20_000), "data\n\n".repeat(1000)] {
        assert!(finite(SSE, &flood, "all").unwrap_err().message.contains("size limit"));
    }
    let server = unfinished(NDJSON, "1\n2\n", true);
    let mut http = open(&server.url);
    for _ in 0..2 {
        let seen = http.verify("/", &json!({ "events": 1 })).unwrap();
        assert_eq!(seen.json()["events"][0]["json"], 1);
    }
    assert_eq!(server.last().connection, 1);
}
