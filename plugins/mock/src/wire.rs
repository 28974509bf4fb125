//! HTTP/1.1 on one connection. `httparse` reads the heads; this frames the bodies.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::{self, Read};

use uat_listener::{Client, LARGEST_ARRIVAL};

use crate::answer::Response;
use crate::pattern::Line;
use crate::request::Request;

const HEAD_BYTES: usize = 64 * 1024;
const HEADERS: usize = 256;

/// The next request, if there is one, and whether the connection ends after it.
///
/// An error of the kind `InvalidData` says what the client sent in place of a request.
pub fn receive(client: &mut Client) -> io::Result<Option<(Request, bool)>> {
    if client.opens_tls()? {
        return Err(bad("a TLS handshake, but it speaks plain HTTP"));
    }
    let Some(head) = read_head(client)? else { return Ok(None) };
    let mut slots = [httparse::EMPTY_HEADER; HEADERS];
    let mut parsed = httparse::Request::new(&mut slots);
    parsed.parse(&head).map_err(|error| bad(&format!("what is not HTTP/1.1: {error}")))?;
    let mut headers = BTreeMap::<String, String>::new();
    for header in &*parsed.headers {
        let (name, value) =
            (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value));
        let joint = if name == "cookie" { "; " } else { ", " };
        let join = |earlier: &mut String| _ = write!(earlier, "{joint}{value}");
        headers.entry(name).and_modify(join).or_insert_with(|| value.to_string());
    }
    let line = line(parsed.method.unwrap_or_default(), parsed.path.unwrap_or_default());
    let mut request = Request { line, headers, body: None };
    let says = |name, word| request.header(name).to_ascii_lowercase().contains(word);
    let is_last = parsed.version == Some(0) || says("connection", "close");
    if says("expect", "100-continue") {
        client.send(b"HTTP/1.1 100 Continue\r\n\r\n")?;
    }
    let mut body = Some(Vec::new());
    if says("transfer-encoding", "chunked") {
        read_chunks(client, &mut body)?;
    } else if let Some(length) = request.headers.get("content-length") {
        let length = length.parse().map_err(|_| bad("a Content-Length that is no number"))?;
        read_piece(client, length, &mut body)?;
    }
    request.body = body;
    Ok(Some((request, is_last)))
}

fn read_head(client: &mut Client) -> io::Result<Option<Vec<u8>>> {
    let mut head = Vec::new();
    while head.len() < HEAD_BYTES {
        let line = client.line(HEAD_BYTES - head.len())?;
        let is_blank = matches!(&line[..], b"\r\n" | b"\n");
        if line.is_empty() {
            return if head.is_empty() { Ok(None) } else { Err(cut_short()) };
        }
        if !(is_blank && head.is_empty()) {
            head.extend(line);
            if is_blank {
                return Ok(Some(head));
            }
        }
    }
    Err(bad("a request whose headers are over 64 KiB"))
}

/// A client that takes the mock for a proxy sends the whole URL.
fn line(method: &str, target: &str) -> Line {
    let target = match target.strip_prefix("http://") {
        Some(rest) => rest.find('/').map_or("/", |at| &rest[at..]),
        None => target,
    };
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    Line { method: method.to_owned(), path: path.to_owned(), query: query.to_owned() }
}

fn read_chunks(client: &mut Client, body: &mut Option<Vec<u8>>) -> io::Result<()> {
    loop {
        let size = match httparse::parse_chunk_size(&client.line(HEAD_BYTES)?) {
            Ok(httparse::Status::Complete((_, size))) => size,
            Ok(httparse::Status::Partial) => return Err(cut_short()),
            Err(_) => return Err(bad("a chunk with no size")),
        };
        read_piece(client, size, body)?;
        if size == 0 {
            while !client.line(HEAD_BYTES)?.trim_ascii().is_empty() {}
            return Ok(());
        }
        if !client.line(2)?.trim_ascii().is_empty() {
            return Err(bad("a chunk that is longer than it says"));
        }
    }
}

/// Adds `length` bytes to `body`. One that grows too large is given up, and its rest skipped.
fn read_piece(client: &mut Client, length: u64, body: &mut Option<Vec<u8>>) -> io::Result<()> {
    body.take_if(|it| length > (LARGEST_ARRIVAL - it.len()) as u64);
    let mut piece = client.reader().take(length);
    let read = match body {
        Some(body) => io::copy(&mut piece, body),
        None => io::copy(&mut piece, &mut io::sink()),
    };
    if read.is_ok_and(|it| it == length) { Ok(()) } else { Err(cut_short()) }
}

fn cut_short() -> io::Error {
    io::ErrorKind::UnexpectedEof.into()
}

fn bad(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}

pub fn send(client: &mut Client, response: &Response, method: &str, last: bool) -> io::Result<()> {
    let mut text = format!("HTTP/1.1 {} {}\r\n", response.status, response.reason());
    for (name, value) in &response.headers {
        let _ = write!(text, "{name}: {value}\r\n");
    }
    if response.may_have_a_body() {
        let _ = write!(text, "content-length: {}\r\n", response.body.len());
    }
    text.push_str(if last { "connection: close\r\n\r\n" } else { "\r\n" });
    if method != "HEAD" {
        text.push_str(&response.body);
    }
    client.send(text.as_bytes())
}
