//! As much HTTP as the page needs: one request a connection, of a bounded size.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

const HEAD_LIMIT: u64 = 64 << 10;
const BODY_LIMIT: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    headers: &'a [httparse::Header<'a>],
    rest: &'a mut dyn Read,
}

pub struct Reply {
    pub status: u16,
    pub media_type: &'static str,
    pub body: String,
}

impl Reply {
    pub fn refusal(status: u16, why: impl Into<String>) -> Self {
        Self { status, media_type: "text/plain", body: why.into() }
    }
}

impl Request<'_> {
    pub fn header(&self, name: &str) -> Option<&str> {
        let header = self.headers.iter().find(|it| it.name.eq_ignore_ascii_case(name))?;
        Some(str::from_utf8(header.value).unwrap_or_default())
    }

    pub fn body(&mut self) -> Result<String, Reply> {
        let length = self.header("content-length").and_then(|it| it.parse::<usize>().ok());
        let length = length.ok_or_else(|| Reply::refusal(411, "the request gives no length"))?;
        if length > BODY_LIMIT {
            return Err(Reply::refusal(413, "the answers are over the limit of 1 MiB"));
        }
        let mut body = vec![0; length];
        let read = self.rest.read_exact(&mut body).ok().and_then(|()| String::from_utf8(body).ok());
        read.ok_or_else(|| Reply::refusal(400, "the request is cut short, or is not UTF-8"))
    }
}

/// Reads a request, sends what `answer` says to it, and closes the connection.
pub fn exchange(mut stream: &TcpStream, answer: impl FnOnce(Request) -> Reply) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let mut reader = BufReader::new(stream);
    let (mut head, mut bounded) = (Vec::new(), reader.by_ref().take(HEAD_LIMIT));
    while bounded.read_until(b'\n', &mut head)? > "\r\n".len() {}
    let mut headers = [httparse::EMPTY_HEADER; 100];
    let mut parsed = httparse::Request::new(&mut headers);
    let complete = parsed.parse(&head).is_ok_and(|status| status.is_complete());
    let Reply { status, media_type, body } = match parsed.method.zip(parsed.path) {
        Some((method, path)) if complete => {
            answer(Request { method, path, headers: parsed.headers, rest: &mut reader })
        }
        _ => Reply::refusal(400, "this is not an HTTP request, or its headers are too large"),
    };
    let reply = format!(
        "HTTP/1.1 {status} \r\n\
         Content-Type: {media_type}; charset=utf-8\r\n\
         Content-Length: {}\r\n\
         Connection: close\r\n\
         Cache-Control: no-store\r\n\
         Referrer-Policy: same-origin\r\n\
         X-Content-Type-Options: nosniff\r\n\
         X-Frame-Options: DENY\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(reply.as_bytes())?;
    stream.shutdown(Shutdown::Write)?;
    // Closing with a body unread would reset the connection, and could lose the reply.
    io::copy(&mut reader.take(16 * BODY_LIMIT as u64), &mut io::sink()).map(drop)
}
