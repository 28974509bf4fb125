//! The `events` parameter: reads a stream of Server-Sent Events or NDJSON as it comes.

mod parser;

use std::io::{self, BufRead, BufReader, Read};
use std::time::Duration;

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use uat_plugin_api::{Error, Evidence};
use ureq::http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use ureq::http::response::Parts;

use super::text_of;
use crate::amount::Amount;
use crate::client::SharedAttempt;
use crate::media_type::MediaType;
pub use parser::Event;
use parser::{Format, Parser, plain_reply};

/// What a check with `events` accepts, unless it says otherwise.
pub const ACCEPT: &str = "text/event-stream, application/x-ndjson, */*";

const PIECE: usize = 64 << 10;
/// How long a response that does not say that it is a stream must stay open after its only line.
const OPEN_TIME: Duration = Duration::from_secs(1);

pub struct Events {
    /// Nothing if the response is no stream, and so has a body.
    pub read: Option<Vec<Event>>,
    pub enough: bool,
    /// How many bytes that took.
    pub size: usize,
}

impl Events {
    /// Reads `body` if it is a stream, and otherwise leaves it as it is.
    pub fn read(
        amount: Amount,
        head: &Parts,
        body: &mut impl Read,
        attempt: &SharedAttempt,
        limit: usize,
        evidence: &mut Evidence,
    ) -> Result<Self, Error> {
        if amount == Amount::Count(0) {
            evidence.unread.insert("events".into(), "`events = 0` reads none".into());
            return Ok(Self { read: Some(Vec::new()), enough: true, size: 0 });
        }
        let media_type = head.headers.get(CONTENT_TYPE).map(text_of).unwrap_or_default();
        let media_type = MediaType::new(&media_type);
        let Some(format) = format_of(&media_type, head) else {
            let why = format!(
                "the response is no stream of events: it has the status {} and the type `{}`",
                head.status.as_u16(),
                media_type.essence()
            );
            evidence.notes.push(why.clone());
            evidence.unread.insert("events".into(), why);
            return Ok(Self { read: None, enough: false, size: 0 });
        };

        let (mut parser, mut taken) = (Parser::new(format, limit), Vec::new());
        let mut source = BufReader::with_capacity(PIECE, decoded(head, body)?);
        let ending = pump(&mut source, amount, &mut parser, &mut taken);
        let output = evidence.output.get_or_insert_default();
        output.extend(["\n", &String::from_utf8_lossy(&taken)]);
        let ending = ending?;
        if matches!(ending, Ending::Reached) && parser.may_be_plain_reply() {
            attempt.within(OPEN_TIME, || require_more(source))?;
        }
        let (shortfall, events) = (shortfall(ending, amount, &parser)?, parser.events);
        if events.iter().any(|event| event.json.is_none()) {
            let why = "an event's data is not JSON; a filter that asks for `@.json &&` first, or \
                       `[?@.json]`, leaves such events out";
            evidence.unread.insert("events[*].json".into(), why.into());
        }
        let enough = shortfall.is_none();
        if amount.is_reached_by(events.len()) {
            let why = "the stream was left there; `events = \"all\"` reads it to its end";
            evidence.unread.insert(format!("events[{}:]", events.len()), why.into());
        }
        evidence.notes.extend(shortfall);
        Ok(Self { read: Some(events), enough, size: taken.len() })
    }
}

enum Ending {
    Reached,
    Ended,
    Failed(io::Error),
}

/// Why fewer came than `amount`. It is an error unless all that the server meant to send was read,
/// since a recipe may expect that nothing more came.
fn shortfall(ending: Ending, amount: Amount, parser: &Parser) -> Result<Option<String>, Error> {
    let came = parser.events.len();
    let told = |then: &str| amount.shortfall(came, "events", then);
    let (then, is_whole) = match ending {
        Ending::Reached => return Ok(None),
        Ending::Ended => ("the stream ended", amount == Amount::All && came > 0),
        Ending::Failed(error) => match ureq::Error::from(error) {
            ureq::Error::Timeout(_) => ("the time was up", false),
            other => {
                return Err(Error::unavailable(told(&format!("the stream broke off ({other})"))));
            }
        },
    };
    if let Some(line) = parser.stray_line {
        return Err(Error::other(format!(
            "{}; line {line} is no part of a Server-Sent Event, whose data follows `data:`",
            told(then)
        )));
    }
    if parser.is_midway() {
        return Err(Error::other(told(&format!("{then} within an event"))));
    }
    Ok((!is_whole).then(|| told(then)))
}

/// Feeds `parser` until it has enough. What it was fed joins `taken`.
fn pump(
    source: &mut impl BufRead,
    amount: Amount,
    parser: &mut Parser,
    taken: &mut Vec<u8>,
) -> Result<Ending, Error> {
    loop {
        let piece = match source.fill_buf() {
            Ok(piece) => piece,
            Err(error) => return Ok(Ending::Failed(error)),
        };
        let Some(line) = piece.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')).next() else {
            parser.finish()?;
            let is_reached = amount.is_reached_by(parser.events.len());
            return Ok(if is_reached { Ending::Reached } else { Ending::Ended });
        };
        taken.extend(line);
        parser.feed(line)?;
        let length = line.len();
        source.consume(length);
        if amount.is_reached_by(parser.events.len()) {
            return Ok(Ending::Reached);
        }
    }
}

/// Fails unless another object begins, or the response stays open for as long as there is time.
fn require_more(source: impl BufRead) -> Result<(), Error> {
    match source.bytes().find(|it| !it.as_ref().is_ok_and(u8::is_ascii_whitespace)) {
        Some(Ok(b'{')) => Ok(()),
        Some(Ok(_)) | None => Err(plain_reply()),
        Some(Err(error)) => match ureq::Error::from(error) {
            ureq::Error::Timeout(_) => Ok(()),
            other => Err(Error::unavailable(format!(
                "the response broke off after one line ({other}), so it may be no stream of events"
            ))),
        },
    }
}

/// Docker and Kubernetes stream lines as `application/json`, but so is many a refusal sent, and
/// any plain reply. A stream does not know its length.
fn format_of(media_type: &MediaType, head: &Parts) -> Option<Format> {
    let likely = head.status.is_success().then_some(Format::LikelyJsonLines);
    match media_type.essence() {
        "text/event-stream" => Some(Format::ServerSent),
        "text/plain" => likely,
        _ if media_type.is_json_lines() => Some(Format::JsonLines),
        _ => likely.filter(|_| {
            media_type.has_json_strings() && !head.headers.contains_key(CONTENT_LENGTH)
        }),
    }
}

fn decoded<'a>(head: &Parts, body: &'a mut impl Read) -> Result<Box<dyn Read + 'a>, Error> {
    let coding = head.headers.get(CONTENT_ENCODING).map(text_of).unwrap_or_default();
    Ok(match coding.trim().to_ascii_lowercase().as_str() {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(body)),
        "deflate" => Box::new(ZlibDecoder::new(body)),
        "br" => Box::new(brotli_decompressor::Decompressor::new(body, PIECE)),
        other if other == "zstd" || other.contains(',') => {
            return Err(Error::invalid(format!(
                "a stream in the encoding `{other}` cannot be read as it comes; \
                 leave that out of Accept-Encoding"
            )));
        }
        _ => Box::new(body),
    })
}
