//! Turns the lines of a stream into events. Server-Sent Events are read as a browser reads them.

use serde::Serialize;
use serde_json::value::RawValue;
use uat_plugin_api::Error;

use crate::response::json::Json;

/// What an event takes beside its texts.
const OVERHEAD: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    ServerSent,
    JsonLines,
    /// The same under a type that a plain reply has too, which must not be taken for an event.
    LikelyJsonLines,
}

#[derive(Serialize)]
pub struct Event {
    #[serde(rename = "event")]
    name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    id: String,
    data: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<Box<RawValue>>,
}

pub struct Parser {
    pub events: Vec<Event>,
    /// The first line that is no part of any event, and which a browser would pass over.
    pub stray_line: Option<usize>,
    format: Format,
    /// How many more bytes it may read or keep.
    room: usize,
    line: Vec<u8>,
    lines: usize,
    after_return: bool,
    name: String,
    /// It stands until another replaces it.
    id: String,
    data: Option<String>,
}

impl Parser {
    pub fn new(format: Format, limit: usize) -> Self {
        Self {
            events: Vec::new(),
            stray_line: None,
            format,
            room: limit,
            line: Vec::new(),
            lines: 0,
            after_return: false,
            name: String::new(),
            id: String::new(),
            data: None,
        }
    }

    /// Takes bytes of which only the last may end a line.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.spend(bytes.len())?;
        let after_return = std::mem::replace(&mut self.after_return, bytes.ends_with(b"\r"));
        match bytes {
            [b'\n'] if after_return => Ok(()),
            [rest @ .., b'\n' | b'\r'] => {
                self.line.extend(rest);
                self.end_line()
            }
            rest => {
                self.line.extend(rest);
                Ok(())
            }
        }
    }

    /// The last line of NDJSON needs no line break, if it is whole.
    pub fn finish(&mut self) -> Result<(), Error> {
        let is_whole = serde_json::from_slice::<&RawValue>(&self.line).is_ok();
        if self.format != Format::ServerSent && is_whole {
            self.end_line()?;
        }
        if self.may_be_plain_reply() && !self.is_midway() { Err(plain_reply()) } else { Ok(()) }
    }

    /// Whether all that came so far could be one ordinary JSON document.
    pub fn may_be_plain_reply(&self) -> bool {
        self.format == Format::LikelyJsonLines && self.events.len() == 1
    }

    /// Whether an event has begun and not ended.
    pub fn is_midway(&self) -> bool {
        let is_comment = self.format == Format::ServerSent && self.line.starts_with(b":");
        self.data.is_some()
            || !self.name.is_empty()
            || !(is_comment || self.line.trim_ascii().is_empty())
    }

    fn end_line(&mut self) -> Result<(), Error> {
        let bytes = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        self.lines += 1;
        let line = line.strip_prefix('\u{feff}').filter(|_| self.lines == 1).unwrap_or(&line);
        if self.format != Format::ServerSent {
            return if line.trim_ascii().is_empty() { Ok(()) } else { self.dispatch(line.into()) };
        }
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match (field, &mut self.data) {
            _ if line.is_empty() => match self.data.take() {
                Some(data) => self.dispatch(data)?,
                None => self.name.clear(),
            },
            ("event", _) => self.name = value.into(),
            ("id", _) if !value.contains('\0') => self.id = value.into(),
            ("data", Some(data)) => data.extend(["\n", value]),
            ("data", None) => self.data = Some(value.into()),
            ("" | "id" | "retry", _) => {}
            _ => _ = self.stray_line.get_or_insert(self.lines),
        }
        Ok(())
    }

    fn dispatch(&mut self, data: String) -> Result<(), Error> {
        self.spend(OVERHEAD + self.id.len() + data.len())?;
        let json = Json::of_message(&data);
        if json.is_none() && self.format != Format::ServerSent {
            return Err(Error::other(format!(
                "line {} of the stream is not JSON; `events` reads NDJSON, or Server-Sent Events \
                 of the type text/event-stream",
                self.lines
            )));
        }
        if self.format == Format::LikelyJsonLines && !data.trim_start().starts_with('{') {
            return Err(plain_reply());
        }
        let name = Some(std::mem::take(&mut self.name)).filter(|it| !it.is_empty());
        let name = name.unwrap_or_else(|| "message".into());
        self.events.push(Event { name, id: self.id.clone(), data, json });
        Ok(())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        self.room = self.room.checked_sub(bytes).ok_or_else(|| {
            Error::other(format!(
                "the stream is over the size limit (`[limits] observation_mib`) after {} events",
                self.events.len()
            ))
        })?;
        Ok(())
    }
}

pub fn plain_reply() -> Error {
    Error::other(
        "the response is no stream of events: under a type other than NDJSON's, that takes JSON \
         objects on lines of their own, and either several or a response that stays open",
    )
}
