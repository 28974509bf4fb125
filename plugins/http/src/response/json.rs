//! Recognises a JSON body and lays it out, without touching a digit or an escape.

use std::borrow::Cow;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::like::Like;
use crate::media_type::{JSON, MediaType};

/// The harness reads 128 levels, and its own messages take a few.
const DEEPEST: usize = 120;

/// JSON up to this long is easy to read on one line.
const ONE_LINE: usize = 160;

/// Longer JSON is shown as it came. A report has only a few lines of it, and the layout may be many
/// times its size.
const MOST_LAID_OUT: usize = 2 << 20;

pub enum Json<'a> {
    Value(&'a RawValue),
    /// It may be JSON, but it cannot be judged, for this reason.
    Unusable(String),
    /// It is not JSON, for this reason.
    Not(String),
}

impl<'a> Json<'a> {
    /// Under another media type only an object or an array counts: a page that says `42` is text.
    pub fn read(text: &'a str, media_type: &MediaType, cut: bool) -> Self {
        if !media_type.is_json() && !text.trim_start().starts_with(['{', '[']) {
            return Self::Not(match media_type.essence() {
                "" => "the body has no Content-Type, and is no JSON object or array".into(),
                other => format!("the body is {other}, not JSON"),
            });
        }
        if cut {
            return Self::Unusable("it is over the size limit, or broke off".into());
        }
        let value = match serde_json::from_str::<&RawValue>(text) {
            Ok(value) => value,
            Err(error) => return Self::Not(format!("the body is not valid JSON: {error}")),
        };
        if text.len() > 2 * DEEPEST && tokens(text).any(|(_, depth)| depth > DEEPEST) {
            return Self::Unusable(format!("it nests deeper than {DEEPEST} levels"));
        }
        // Only a full parse notices half of a surrogate pair.
        if (text.contains("\\ud") || text.contains("\\uD"))
            && let Err(error) = serde_json::from_str::<Value>(text)
        {
            return Self::Unusable(error.to_string());
        }
        Self::Value(value)
    }

    /// The JSON of an event or a message, if it has any that can be judged.
    pub fn of_message(text: &'a str) -> Option<Box<RawValue>> {
        match Self::read(text, &MediaType::new(JSON), false) {
            Self::Value(value) => Some(value.to_owned()),
            Self::Unusable(_) | Self::Not(_) => None,
        }
    }
}

/// A key that one object of valid JSON has twice. Parsers differ on which value they keep.
pub fn repeated_key(json: &str) -> Option<Cow<'_, str>> {
    // The keys of all the open objects, and where each object's begin.
    let (mut keys, mut starts) = (Vec::<Cow<'_, str>>::new(), Vec::new());
    let mut previous = "";
    for (token, _) in tokens(json) {
        match token {
            "{" => starts.push(keys.len()),
            ":" if previous.contains('\\') => keys.push(serde_json::from_str(previous).ok()?),
            ":" => keys.push(previous[1..previous.len() - 1].into()),
            "}" => {
                let start = starts.pop()?;
                keys[start..].sort_unstable();
                if let Some(pair) = keys[start..].windows(2).find(|pair| pair[0] == pair[1]) {
                    return Some(pair[0].clone());
                }
                keys.truncate(start);
            }
            _ => {}
        }
        previous = token;
    }
    None
}

/// Valid JSON with its numbers as the tool has them, or `None` if one is too large for that.
pub fn with_numbers_of(like: Like, json: &str) -> Option<Box<RawValue>> {
    let mut rounded = String::with_capacity(json.len());
    for (token, _) in tokens(json) {
        if token.starts_with(|it: char| it == '-' || it.is_ascii_digit()) {
            rounded += &like.number(token)?;
        } else {
            rounded += token;
        }
    }
    RawValue::from_string(rounded).ok()
}

/// Valid JSON with a line for each value, unless it is short, is very long, or that would pass `limit`.
pub fn readable(json: &str, limit: usize) -> Cow<'_, str> {
    if json.len() <= ONE_LINE || json.len() > MOST_LAID_OUT {
        return json.into();
    }
    let mut lines = String::with_capacity(json.len() * 2);
    let mut previous = "";
    for (token, depth) in tokens(json) {
        let (opened, closes) = (matches!(previous, "{" | "["), matches!(token, "}" | "]"));
        if previous == "," || opened != closes {
            lines.push('\n');
            lines.extend(std::iter::repeat_n("  ", depth));
        }
        lines.extend([if previous == ":" { " " } else { "" }, token]);
        if lines.len() > limit {
            return json.into();
        }
        previous = token;
    }
    lines.into()
}

/// The tokens of valid JSON, each with the number of brackets around it.
fn tokens(mut json: &str) -> impl Iterator<Item = (&str, usize)> {
    let mut depth = 0_usize;
    std::iter::from_fn(move || {
        json = json.trim_ascii_start();
        let bytes = json.as_bytes();
        let length = match bytes.first()? {
            b'{' | b'[' | b'}' | b']' | b',' | b':' => 1,
            b'"' => {
                let mut end = 1;
                while *bytes.get(end)? != b'"' {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                end + 1
            }
            _ => json.find([',', '}', ']', ' ', '\t', '\r', '\n']).unwrap_or(json.len()),
        };
        let token;
        (token, json) = json.split_at(length);
        depth = depth.saturating_sub(usize::from(matches!(token, "}" | "]")));
        let around = depth;
        depth += usize::from(matches!(token, "{" | "["));
        Some((token, around))
    })
}
