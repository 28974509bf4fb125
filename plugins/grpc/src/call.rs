//! One call as gRPC puts it on HTTP/2: messages, and then a status in the trailers.

use std::time::Duration;

use bytes::Bytes;
use h2::RecvStream;
use h2::client::SendRequest;
use http::{HeaderMap, HeaderValue, Request};
use percent_encoding::percent_decode;
use uat_plugin_api::Error;

use crate::frames::{self, Splitter};
use crate::server::Server;

/// The names of the status codes, by number.
pub const CODES: [&str; 17] = [
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];

/// The code by which a server says that it has no such method.
pub const UNIMPLEMENTED: &str = "UNIMPLEMENTED";

pub struct Call<'a> {
    /// `package.Service/Method`.
    pub name: &'a str,
    pub headers: HeaderMap,
    pub messages: Vec<Vec<u8>>,
    pub deadline: Option<Duration>,
    /// Reading stops after this many messages.
    pub enough: Option<usize>,
}

#[derive(Default)]
pub struct Answer {
    pub headers: HeaderMap,
    pub messages: Vec<Bytes>,
    pub trailers: HeaderMap,
    pub end: End,
}

#[derive(Default)]
pub enum End {
    /// The server gave a status.
    Status { code: &'static str, message: String },
    /// Enough messages came, and the rest was not read.
    Enough,
    /// The call's own deadline passed.
    Deadline,
    /// The check's timeout passed.
    #[default]
    OutOfTime,
    /// There is no status to judge.
    Failed(Error),
}

impl End {
    /// Whether this is one of the ways in which servers end a call whose deadline has passed.
    pub fn is_given_up(&self) -> bool {
        matches!(
            self,
            Self::Failed(_) | Self::Status { code: "CANCELLED" | "DEADLINE_EXCEEDED", .. }
        )
    }
}

/// Fills `answer` as things come, so that it is there when the time runs out.
pub async fn exchange(
    sender: SendRequest<Bytes>,
    server: &Server,
    call: Call<'_>,
    left: Duration,
    answer: &mut Answer,
) -> End {
    let enough = call.enough;
    let outcome = match send(sender, server, call, left).await {
        Ok(response) => receive(response, server.limit, enough, answer).await,
        Err(error) => Err(error),
    };
    outcome.unwrap_or_else(End::Failed)
}

async fn send(
    sender: SendRequest<Bytes>,
    server: &Server,
    call: Call<'_>,
    left: Duration,
) -> Result<http::Response<RecvStream>, Error> {
    let scheme = if server.tls.is_some() { "https" } else { "http" };
    // The value has eight digits at most.
    let timeout = match left.as_millis() + 1 {
        millis @ ..100_000_000 => format!("{millis}m"),
        millis => format!("{}S", (millis / 1000).min(99_999_999)),
    };
    let mut request = Request::post(format!("{scheme}://{}/{}", server.address, call.name))
        .header("content-type", "application/grpc")
        .header("te", "trailers")
        .header("grpc-timeout", timeout)
        .header("grpc-accept-encoding", frames::ENCODINGS)
        .header("user-agent", concat!("uat-grpc/", env!("CARGO_PKG_VERSION")))
        .body(())?;
    request.headers_mut().extend(call.headers);
    let body = frames::join(&call.messages)?;

    let unanswered = |cause: h2::Error| {
        if cause.is_reset() {
            return Error::unavailable(format!("{} gave no answer: {cause}", server.address));
        }
        server.unanswered(&cause)
    };
    let mut sender = sender.ready().await.map_err(unanswered)?;
    let (response, mut stream) = sender.send_request(request, false).map_err(unanswered)?;
    stream.send_data(body, true).map_err(unanswered)?;
    response.await.map_err(unanswered)
}

async fn receive(
    response: http::Response<RecvStream>,
    limit: usize,
    enough: Option<usize>,
    answer: &mut Answer,
) -> Result<End, Error> {
    let (head, mut body) = response.into_parts();
    answer.headers = head.headers;
    let media_type = answer.headers.get("content-type").and_then(|it| it.to_str().ok());
    let is_grpc = media_type.and_then(|it| it.strip_prefix("application/grpc"));
    if head.status != 200 || !is_grpc.is_some_and(|it| it.is_empty() || it.starts_with(['+', ';']))
    {
        let (status, media_type) = (head.status, media_type.unwrap_or("no content-type"));
        let message = format!("the answer is not gRPC: HTTP {status}, with {media_type}");
        return Err(Error::unavailable(message));
    }

    let broken = |cause| Error::unavailable(format!("the call broke off with no status: {cause}"));
    let (mut splitter, mut has_body) = (Splitter::new(&answer.headers, limit), false);
    while let Some(chunk) = body.data().await {
        let chunk = chunk.map_err(broken)?;
        // This fails only on a stream that has ended.
        let _ = body.flow_control().release_capacity(chunk.len());
        has_body = true;
        splitter.add(&chunk);
        while let Some(message) = splitter.next_message()? {
            answer.messages.push(message);
            if Some(answer.messages.len()) == enough {
                return Ok(End::Enough);
            }
        }
    }
    answer.trailers = match body.trailers().await.map_err(broken)? {
        Some(trailers) => trailers,
        // An answer with no message may be a single block, which counts as the trailers.
        None if !has_body => std::mem::take(&mut answer.headers),
        None => HeaderMap::new(),
    };
    if splitter.has_rest() {
        return Err(Error::other("the call ended in the middle of a message"));
    }
    status(&answer.trailers)
}

fn status(trailers: &HeaderMap) -> Result<End, Error> {
    let given: Vec<_> = trailers.get_all("grpc-status").iter().collect();
    let number = match given[..] {
        [] => return Err(Error::other("the call ended with no grpc-status in its trailers")),
        [one] => one.to_str().ok().and_then(|it| it.parse::<usize>().ok()),
        _ => None,
    };
    let number = number.ok_or_else(|| Error::other(format!("bad grpc-status: {given:?}")))?;
    let message = trailers.get("grpc-message").map_or(&[][..], HeaderValue::as_bytes);
    let message = percent_decode(message).decode_utf8_lossy().into_owned();
    Ok(End::Status { code: CODES.get(number).unwrap_or(&"UNKNOWN"), message })
}
