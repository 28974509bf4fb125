//! Routes, and the answers that replace them.

use std::io::{Read, Write};
use std::time::{Duration, Instant};

use serde_json::json;
use uat_mock::Mock;
use uat_plugin_api::service::Action;
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{Context, ErrorKind, Verifier};
use uat_tests::wait_until;

use super::{plain, serve};

#[test]
fn the_first_route_that_matches_answers() {
    let served = serve(&json!([
        { "request": "GET /books/7", "status": 410, "body": "gone" },
        { "request": "get /books/*", "json": { "id": 1 }, "headers": { "X-N": [1, "2"] } },
        { "request": "GET /rates?base=EUR", "json": null },
    ]));
    assert_eq!(served.get("/books/7"), (410, "gone".into()));
    assert_eq!(served.get("/rates?day=1&base=EUR"), (200, "null".into()));
    assert_eq!(
        served.raw("GET /books/a%2Fb?x=1 HTTP/1.1\r\n\r\n"),
        "HTTP/1.1 200 OK\r\nx-n: 1\r\nx-n: 2\r\ncontent-type: application/json\r\n\
         content-length: 8\r\n\r\n{\"id\":1}"
    );
    for path in ["/books", "/books/", "/books/7/pages", "/rates?base=USD"] {
        assert_eq!(served.get(path).0, 501, "{path}");
    }
}

#[test]
fn a_request_that_no_route_answers_is_a_fault_once_even_after_a_reset() {
    let mut served = plain();
    served.get("/y?key=hunter2");
    served.get("/y");
    assert_eq!(served.seen("GET /y")["count"], 2);
    served.mock.verifier.reset(&Context::default(), None).unwrap();
    let faults = served.mock.verifier.end_case().unwrap();
    assert_eq!(faults, ["no route of the mock `mock` answers GET /y"]);
    assert_eq!(served.mock.verifier.end_case().unwrap(), [""; 0]);
}

#[test]
fn an_answer_lasts_until_a_reset_unless_it_is_in_the_session() {
    let mut served = plain();
    let status = |status: u16| json!({ "answer": { "status": status } });
    served.mock.scenario("GET /x", &status(402)).unwrap();
    let session = served.mock.verifier.session().unwrap();
    served.mock.scenario("GET /*", &status(503)).unwrap();
    assert_eq!(served.get("/x"), (503, String::new()));
    served.mock.verifier.reset(&Context::default(), session).unwrap();
    assert_eq!((served.seen("")["count"].as_u64(), served.get("/x").0), (Some(0), 402));
    served.mock.verifier.reset(&Context::default(), None).unwrap();
    assert_eq!(served.mock.verify("GET /x", &status(402)).unwrap_err().kind, ErrorKind::ReadOnly);
    assert_eq!(served.get("/x").0, 200);
}

#[test]
fn an_answer_may_be_late_or_never_come() {
    let mut served = serve(&json!([
        { "request": "GET /late", "delay": "200ms" },
        { "request": "GET /never", "drop": true },
    ]));
    let began = Instant::now();
    assert_eq!(served.get("/late").0, 200);
    assert!(began.elapsed() >= Duration::from_millis(200));
    assert_eq!(served.raw("GET /never HTTP/1.1\r\n\r\n"), "");
    assert_eq!(served.seen("GET /never")["count"], 1);
}

#[test]
fn a_stop_closes_the_port_and_a_waiting_connection_and_keeps_what_came() {
    let mut served =
        serve(&json!([{ "request": "GET /slow", "delay": "1h" }, { "request": "GET /" }]));
    let mut waiting = served.connect().unwrap();
    waiting.write_all(b"GET /slow HTTP/1.1\r\n\r\n").unwrap();
    wait_until("the request is there", || served.seen("")["count"] == 1);
    assert_eq!(served.get("/").0, 200);
    served.mock.verifier.control(Action::Stop).unwrap();
    assert_eq!(waiting.read(&mut [0]).unwrap(), 0);
    assert!(served.connect().is_err());
    served.mock.verifier.control(Action::Start).unwrap();
    assert_eq!((served.get("/").0, served.seen("")["count"].as_u64()), (200, Some(3)));
}

#[test]
fn a_route_that_cannot_work_is_refused_with_the_cause() {
    for (mut route, cause) in [
        (json!({ "request": "/x" }), "is not `METHOD /path`"),
        (json!({ "request": "GET /x/ch_*" }), "not a whole segment"),
        (json!({ "request": "GET /x/{id}" }), "write `*`"),
        (json!({ "request": "GET /first/1" }), "`* /first/*` comes before it"),
        (json!({ "stauts": 200 }), "unknown field `stauts`"),
        (json!({ "status": 99 }), "not from 200 to 599"),
        (json!({ "status": 204, "body": "x" }), "cannot have a body"),
        (json!({ "json": 1, "body": "x" }), "not both"),
        (json!({ "drop": true, "status": 500 }), "`drop` sends nothing"),
        (json!({ "delay": "-2s" }), "not a duration"),
        (json!({ "headers": { "a": "b\r\nc: d" } }), "line break"),
        (json!({ "headers": { "Content-Length": 1 } }), "frames the body itself"),
    ] {
        route.as_object_mut().unwrap().entry("request").or_insert("GET /x".into());
        let settings = json!({ "routes": [{ "request": "* /first/*" }, route] });
        let error = Tester::<Mock>::serve("mock", &settings, Context::default()).err().unwrap();
        assert!(error.message.contains(cause), "{}", error.message);
    }
}
