//! The observation's fields, and how they are cut to fit the size limit.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use uat_plugin_api::{Error, Observation};

use super::events::Event;
use crate::client::Redirect;
use crate::contract::Held;

/// Every name that [`Observed`] has.
pub const FIELDS: [&str; 17] = [
    "status",
    "reason",
    "version",
    "headers",
    "repeated",
    "body",
    "body_base64",
    "json",
    "selected",
    "events",
    "enough_events",
    "size",
    "url",
    "redirects",
    "cookies",
    "contract",
    "duration_ms",
];

/// The longest that one byte gets in a JSON string: `\u0000`.
const WIDEST_ESCAPE: usize = 6;

/// Removes a field, and says whether it was there.
type Remover<T> = fn(&mut T) -> bool;

#[derive(Serialize)]
pub struct Observed<'a> {
    pub status: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'a str>,
    pub version: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<BTreeMap<&'a str, Cow<'a, str>>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub repeated: BTreeMap<&'a str, Vec<Cow<'a, str>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_base64: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selected: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<&'a [Event]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enough_events: Option<bool>,
    pub size: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirects: Option<Vec<Redirect>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cookies: Option<BTreeMap<&'a str, &'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contract: Option<Held>,
    pub duration_ms: u128,
}

impl Observed<'_> {
    /// The observation in at most `limit` bytes. The names of the fields that gave way join `cut`.
    ///
    /// The body gives way first, since `json` and `selected` are of no use in part.
    pub fn within(mut self, limit: usize, cut: &mut Vec<&str>) -> Result<Observation, Error> {
        let (name, whole) = match (self.body, self.body_base64) {
            (Some(text), _) => ("body", text),
            (None, base64) => ("body_base64", base64.unwrap_or_default()),
        };
        if whole.len() <= limit / WIDEST_ESCAPE {
            let observation = Observation::new(&self)?;
            if observation.as_json().len() <= limit {
                return Ok(observation);
            }
        }

        self.body = self.body.and(Some(""));
        self.body_base64 = self.body_base64.and(Some(""));
        let droppable: [(_, Remover<Self>); 9] = [
            ("json", |fields| fields.json.take().is_some()),
            ("selected", |fields| fields.selected.take().is_some()),
            ("repeated", |fields| !std::mem::take(&mut fields.repeated).is_empty()),
            ("events", |fields| fields.events.take().is_some()),
            ("headers", |fields| fields.headers.take().is_some()),
            ("cookies", |fields| fields.cookies.take().is_some()),
            ("redirects", |fields| fields.redirects.take().is_some()),
            ("reason", |fields| fields.reason.take().is_some()),
            ("url", |fields| fields.url.take().is_some()),
        ];
        let mut size = self.json_size()?;
        for (field, drop_it) in droppable {
            if size > limit && drop_it(&mut self) {
                cut.push(field);
                size = self.json_size()?;
            }
        }

        let kept = fitting_start(whole, limit.saturating_sub(size));
        if kept.len() < whole.len() {
            cut.push(name);
        }
        self.body = self.body.and(Some(kept));
        self.body_base64 =
            self.body_base64.and(Some(&kept[..kept.floor_char_boundary(kept.len() / 4 * 4)]));
        Observation::new(&self)
    }

    fn json_size(&self) -> Result<usize, Error> {
        let mut counter = Counter(0);
        serde_json::to_writer(&mut counter, self)?;
        Ok(counter.0)
    }
}

/// As much of `text` as takes `room` bytes in a JSON string.
fn fitting_start(text: &str, room: usize) -> &str {
    let mut used = 0;
    let end = text.bytes().position(|byte| {
        used += match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => 2,
            0..0x20 => WIDEST_ESCAPE,
            _ => 1,
        };
        used > room
    });
    &text[..text.floor_char_boundary(end.unwrap_or(text.len()))]
}

struct Counter(usize);

impl io::Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
