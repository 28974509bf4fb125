//! Turns a response into an observation, and into the output that a person reads.

mod content;
pub mod events;
mod json;
mod observed;
mod select;
mod xml;
mod xpath;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::value::RawValue;
use uat_plugin_api::{Error, Evidence, Observation};
use ureq::http::header::{CONTENT_TYPE, SET_COOKIE};
use ureq::http::response::Parts;
use ureq::http::{HeaderMap, HeaderValue, Method, StatusCode, Version};
use url::Url;

use crate::client::{Jar, Redirect};
use crate::contract::Held;
use crate::like::{self, Like};
use crate::media_type::MediaType;
use crate::redact;
pub use content::Transfer;
use events::Events;
pub use json::Json;
pub use observed::FIELDS;
use observed::Observed;
pub use select::Selection;

/// The headers that help to explain a response.
const SHOWN_HEADERS: [&str; 7] = [
    "content-type",
    "content-encoding",
    "content-disposition",
    "location",
    "allow",
    "retry-after",
    "www-authenticate",
];

/// The last response of a check.
pub struct Response {
    /// That of the request which it answers.
    pub method: Method,
    pub head: Parts,
    pub reason: String,
    pub body: Transfer,
    /// What the `events` parameter read. The body of a stream is then empty.
    pub events: Option<Events>,
    pub url: Url,
    /// The redirects before it, if the check follows them.
    pub redirects: Option<Vec<Redirect>>,
    pub duration: Duration,
    /// What came of holding the exchange to the OpenAPI document.
    pub contract: Option<Held>,
}

impl Response {
    /// The observation, of at most `limit` bytes. The body joins `evidence.output`.
    pub fn observe(
        self,
        jar: &Jar,
        selection: Option<&Selection>,
        like: Option<Like>,
        limit: usize,
        evidence: &mut Evidence,
    ) -> Result<Observation, Error> {
        let unsent = self.declare_unsent(evidence);
        let headers = &self.head.headers;
        let media_type =
            MediaType::new(&headers.get(CONTENT_TYPE).map(text_of).unwrap_or_default());
        let is_hurl = like == Some(Like::Hurl);
        let packing =
            if is_hurl { like::hurl_decompresses(headers, &self.body.bytes) } else { Ok(()) };
        let content = self.body.decompress(headers, limit)?;
        let stream = self.events.as_ref().filter(|it| it.read.is_some());
        let decoded = match content.text(&media_type) {
            Some(_) if is_hurl => {
                packing.clone().and_then(|()| like::hurl_text(headers, &content.bytes))
            }
            text => text.ok_or_else(|| "the body is not text".into()),
        };
        let text = decoded.as_deref().ok();
        let readable = match decoded.as_deref() {
            _ if stream.is_some() => Err("the body is a stream, of which `events` has what came"),
            Err(why) => Err(&**why),
            Ok("") => Err(unsent.unwrap_or("the body is empty")),
            Ok(text) => Ok(text),
        };
        let json = match readable {
            Ok(text) => Json::read(text, &media_type, content.cut),
            Err(why) => Json::Not(why.into()),
        };
        let selected = selection.map(|selection| match (readable, &json) {
            (Err(why), _) => Err(why.into()),
            (_, Json::Value(_)) => Err("the body is JSON, and `select` reads HTML or XML".into()),
            (Ok(text), _) => selection.apply(text, &media_type, limit),
        });

        show_body(content.bytes.len(), text, &json, limit, evidence.output.get_or_insert_default());

        let mut cut = Vec::new();
        if content.cut {
            cut.extend(["body", "size"]);
            cut.extend(text.is_none().then_some("body_base64"));
            cut.extend(selection.map(|_| "selected"));
        }
        if packing.is_err() {
            cut.extend(["size", "body_base64"]);
        }
        if is_hurl && let Err(why) = &decoded {
            evidence.unread.insert("body".into(), why.clone());
        }
        let json = json_field(json, like, &mut cut, evidence);
        let cookies = match like {
            Some(Like::Postman) => jar.of_url(&self.url),
            _ => Ok(jar.of_host(&self.url)),
        };
        let cookies = cookies.map_err(|why| evidence.unread.insert("cookies".into(), why)).ok();
        match &selected {
            Some(Ok(_)) => {}
            Some(Err(why)) => _ = evidence.unread.insert("selected".into(), why.clone()),
            None => _ = evidence.unread.insert("selected".into(), "no `select` was given".into()),
        }
        if self.events.is_none() {
            evidence.unread.insert("events".into(), "no `events` was given".into());
        }
        let base64 = text.is_none().then(|| BASE64_STANDARD.encode(&content.bytes));
        let observed = Observed {
            status: self.head.status.as_u16(),
            reason: Some(&self.reason),
            version: if self.head.version == Version::HTTP_10 { "1.0" } else { "1.1" },
            headers: Some(by_name(headers)),
            repeated: repeated(headers),
            body: text.filter(|_| stream.is_none()),
            body_base64: base64.as_deref(),
            json: json.as_deref(),
            selected: selected.and_then(Result::ok),
            events: stream
                .and_then(|it| it.read.as_deref())
                .filter(|_| !evidence.unread.contains_key("events")),
            enough_events: self.events.as_ref().map(|it| it.enough),
            size: stream.map_or(content.bytes.len(), |it| it.size),
            url: Some(self.url.as_str()),
            redirects: self.redirects,
            cookies,
            contract: self.contract,
            duration_ms: self.duration.as_millis(),
        };
        let observation = observed.within(limit, &mut cut)?;
        cut.sort_unstable();
        cut.dedup();
        evidence.truncated = cut.into_iter().map(String::from).collect();
        Ok(observation)
    }

    /// Says so, and gives the reason, if the response only stands for a body that it does not carry.
    fn declare_unsent(&self, evidence: &mut Evidence) -> Option<&'static str> {
        let why = if self.method == Method::HEAD {
            "the answer to a HEAD leaves the body out; send a GET to see it"
        } else if self.head.status == StatusCode::NOT_MODIFIED {
            "a 304 leaves the body out; send the request without its `If-` headers to see it"
        } else {
            return None;
        };
        for field in ["body", "size"].into_iter().chain(self.events.as_ref().map(|_| "events")) {
            evidence.unread.insert(format!("unsent:{field}"), why.into());
        }
        Some(why)
    }
}

/// The value of `json`. If there is none, `cut` or the evidence says why.
fn json_field<'a>(
    json: Json<'a>,
    like: Option<Like>,
    cut: &mut Vec<&str>,
    evidence: &mut Evidence,
) -> Option<Cow<'a, RawValue>> {
    let reason = match json {
        Json::Value(value) => {
            evidence.notes.extend(json::repeated_key(value.get()).map(|key| {
                format!("an object in the body repeats the key {key:?}; `json` has the last value")
            }));
            let Some(like) = like else { return Some(Cow::Borrowed(value)) };
            match json::with_numbers_of(like, value.get()) {
                Some(rounded) => return Some(Cow::Owned(rounded)),
                None => "a number is too large for a float".into(),
            }
        }
        Json::Unusable(reason) => reason,
        Json::Not(why) => {
            evidence.unread.insert("json".into(), why);
            return None;
        }
    };
    cut.push("json");
    evidence.notes.push(format!("the body gives no `json`: {reason}"));
    None
}

fn show_body(size: usize, text: Option<&str>, json: &Json, limit: usize, output: &mut String) {
    match (text, json) {
        _ if size == 0 => {}
        (_, Json::Value(value)) => output.extend(["\n", &json::readable(value.get(), limit)]),
        (Some(text), _) => output.extend(["\n", text]),
        (None, _) => _ = write!(output, "\n[{size} bytes that are not text]"),
    }
}

/// Adds a response's status line and its telling headers to `output`.
pub fn show_head(head: &Parts, output: &mut String) {
    if !output.is_empty() {
        output.push('\n');
    }
    let _ = write!(output, "{:?} {}", head.version, head.status.as_str());
    if let Some(reason) = head.status.canonical_reason() {
        output.extend([" ", reason]);
    }
    output.push('\n');
    for (name, value) in &head.headers {
        if SHOWN_HEADERS.contains(&name.as_str()) {
            output.extend([
                name.as_str(),
                ": ",
                &redact::header(name.as_str(), &text_of(value)),
                "\n",
            ]);
        }
    }
}

/// Each header as one string, so that its type does not depend on how often it came.
pub fn by_name(headers: &HeaderMap) -> BTreeMap<&str, Cow<'_, str>> {
    let mut joined = BTreeMap::<_, Cow<'_, str>>::new();
    for (name, value) in headers {
        // A cookie's date holds a comma.
        let separator = if name == SET_COOKIE { "\n" } else { ", " };
        (joined.entry(name.as_str()))
            .and_modify(|all| all.to_mut().extend([separator, &text_of(value)]))
            .or_insert_with(|| text_of(value));
    }
    joined
}

/// The values of each header that came more than once.
fn repeated(headers: &HeaderMap) -> BTreeMap<&str, Vec<Cow<'_, str>>> {
    if headers.len() == headers.keys_len() {
        return BTreeMap::new();
    }
    let values = |name| headers.get_all(name).iter().map(text_of).collect::<Vec<_>>();
    let all = headers.keys().map(|name| (name.as_str(), values(name)));
    all.filter(|(_, values)| values.len() > 1).collect()
}

/// UTF-8 if it is that, else Latin-1, which HTTP once prescribed.
pub fn text_of(value: &HeaderValue) -> Cow<'_, str> {
    let bytes = value.as_bytes();
    std::str::from_utf8(bytes).map_or_else(|_| encoding_rs::mem::decode_latin1(bytes), Cow::from)
}
