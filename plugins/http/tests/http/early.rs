//! Answers that come before the server has read the request.

use std::io::{self, BufRead, BufReader, Read};
use std::net::{TcpListener, TcpStream};
use std::thread;

use serde_json::json;
use uat_plugin_api::{Error, ErrorKind, Observation};
use uat_tests::Certificates;

use crate::open_with;
use crate::server::{Stream, response};
use crate::tls::acceptor;

/// More than the buffers of both sockets hold.
const SIZE: u64 = 48 << 20;

type Connection = BufReader<Box<dyn Stream>>;

/// Uploads to a server that reads the head and then does `serve`. What that returns is kept until
/// the check has ended.
fn upload<T: Send>(
    scheme: &str,
    serve: impl FnOnce(Connection) -> T + Send,
) -> (Result<Observation, Error>, T) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("{scheme}://{}", listener.local_addr().unwrap());
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(SIZE).unwrap();
    let certificates = Certificates::new();
    let mut http = open_with(&url, &json!({ "ca": certificates.ca }));
    thread::scope(|scope| {
        let server = scope.spawn(move || {
            let tcp: TcpStream = listener.accept().unwrap().0;
            // Or the answer could wait for TLS's tickets to be acknowledged, and a close would drop it unsent.
            tcp.set_nodelay(true).unwrap();
            let stream =
                if scheme == "https" { acceptor(&certificates, None)(tcp) } else { Box::new(tcp) };
            let mut connection = BufReader::new(stream);
            (&mut connection).lines().find(|line| line.as_ref().unwrap().is_empty());
            serve(connection)
        });
        let seen = http.scenario("POST /upload", &json!({ "body": { "file": file.path() } }));
        (seen, server.join().unwrap())
    })
}

fn write(connection: &mut Connection, bytes: &[u8]) {
    connection.get_mut().write_all(bytes).unwrap();
    connection.get_mut().flush().unwrap();
}

#[test]
fn a_refusal_is_observed_whether_the_server_then_closes_or_stops_reading() {
    for (scheme, closes) in [("http", true), ("http", false), ("https", true), ("https", false)] {
        let (seen, _) = upload(scheme, |mut connection| {
            write(&mut connection, &response(413, &[], "too big"));
            if closes { None } else { Some(connection) }
        });
        let seen = seen.unwrap();
        assert_eq!(
            (&seen.json()["status"], &seen.json()["body"]),
            (&json!(413), &json!("too big"))
        );
        assert_eq!(seen.evidence.notes, ["the server answered before the whole request was sent"]);
    }
}

#[test]
fn a_refusal_that_a_reset_ends_has_its_body_marked_as_cut() {
    let (seen, ()) = upload("http", |mut connection| {
        // Once the upload has begun, closing leaves some of it unread.
        connection.fill_buf().unwrap();
        write(&mut connection, b"HTTP/1.0 401 No\r\n\r\nwho");
    });
    let seen = seen.unwrap();
    assert_eq!(seen.json()["status"], 401);
    assert!(seen.evidence.truncated.contains(&"body".into()));
}

#[test]
fn a_server_that_closes_without_an_answer_is_an_error() {
    let (seen, ()) = upload("http", drop);
    assert_eq!(seen.unwrap_err().kind, ErrorKind::Unavailable);
}

#[test]
fn a_server_that_accepts_early_still_gets_the_whole_upload() {
    for scheme in ["http", "https"] {
        // It cannot end this answer, and so reads nothing, until the client has begun to read.
        let (seen, received) = upload(scheme, |mut connection| {
            write(&mut connection, &response(202, &[], vec![0; 16 << 20]));
            io::copy(&mut connection.take(SIZE), &mut io::sink()).unwrap()
        });
        let seen = seen.unwrap();
        assert_eq!((received, seen.evidence.notes.len()), (SIZE, 0));
        assert!(seen.as_json().starts_with(r#"{"status":202"#));
    }
}
