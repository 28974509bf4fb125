//! `METHOD /path?query`, as a route or a check writes it, and as a request has it.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use uat_plugin_api::{Error, Part};

/// What a placeholder's value may not mean. Its slashes do part segments.
const SYNTAX: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A request's line.
#[derive(Clone)]
pub struct Line {
    pub method: String,
    /// As it was sent.
    pub path: String,
    pub query: String,
}

/// `None` is `*`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pattern {
    written: String,
    method: Option<String>,
    /// `None` matches any path.
    segments: Option<Vec<Option<String>>>,
    /// A request must have each of these pairs, and may have more.
    query: Vec<(String, Option<String>)>,
}

impl Pattern {
    /// A check with no text means every request.
    pub fn of_check(parts: &[Part]) -> Result<Self, Error> {
        let mut text = String::new();
        for part in parts {
            match part {
                // Once the path has begun, a value is never syntax.
                Part::Value(value) if text.contains('/') => {
                    text.extend(utf8_percent_encode(&value.as_text(), SYNTAX));
                }
                part => text.push_str(&part.as_text()),
            }
        }
        let has_value = parts.iter().any(|it| matches!(it, Part::Value(_)));
        if text.trim().is_empty() && !has_value { Ok(Self::default()) } else { Self::parse(&text) }
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        let written = text.trim();
        let refuse = |why: &str| Error::invalid(format!("`{written}` {why}"));
        let is_method = |it: &str| it == "*" || it.chars().all(|it| it.is_ascii_alphabetic());
        let (method, target) = match written.split_whitespace().collect::<Vec<_>>()[..] {
            [method, target] if is_method(method) && target.starts_with('/') => (method, target),
            _ => return Err(refuse("is not `METHOD /path`, such as `POST /charges/*/refund`")),
        };
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let is_named = |it: &str| it.starts_with(':') || it.starts_with('{') && it.ends_with('}');
        if path.split('/').any(is_named) {
            return Err(refuse("names a segment; write `*` for any one"));
        }
        let piece = |text: &str| match text {
            "*" => Ok(None),
            _ if text.contains('*') => Err(refuse("has a `*` that is not a whole segment")),
            _ => Ok(Some(decoded(text))),
        };
        let pairs = query.split('&').filter(|it| !it.is_empty()).map(|pair| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, "*"));
            Ok((decoded(&name.replace('+', " ")), piece(&value.replace('+', " "))?))
        });
        Ok(Self {
            written: written.to_owned(),
            method: (method != "*").then(|| method.to_ascii_uppercase()),
            segments: Some(path.split('/').map(piece).collect::<Result<_, _>>()?),
            query: pairs.collect::<Result<_, Error>>()?,
        })
    }

    pub fn matches(&self, line: &Line) -> bool {
        let fits = |wanted: &Option<String>, seen: &str| match wanted {
            Some(wanted) => wanted == seen,
            None => !seen.is_empty(),
        };
        let path_fits = |seen: Vec<String>| {
            self.segments.as_ref().is_none_or(|wanted| {
                wanted.len() == seen.len() && wanted.iter().zip(&seen).all(|(a, b)| fits(a, b))
            })
        };
        let has = |(name, wanted): &(String, Option<String>)| {
            let mut pairs = url::form_urlencoded::parse(line.query.as_bytes());
            pairs.any(|(key, value)| key == *name && (wanted.is_none() || fits(wanted, &value)))
        };
        // A value with a slash in it matches whether or not the app encoded that slash.
        fits(&self.method, &line.method.to_ascii_uppercase())
            && (path_fits(line.path.split('/').map(decoded).collect())
                || path_fits(decoded(&line.path).split('/').map(Into::into).collect()))
            && self.query.iter().all(has)
    }

    /// Whether it matches every request that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        let covers = |own: &Option<String>, other: &Option<String>| match own {
            Some(_) => own == other,
            None => other.as_deref() != Some(""),
        };
        let path = match (&self.segments, &other.segments) {
            (Some(own), Some(other)) => {
                own.len() == other.len() && own.iter().zip(other).all(|(a, b)| covers(a, b))
            }
            (own, _) => own.is_none(),
        };
        let has = |(name, own): &(String, _)| {
            other.query.iter().any(|(key, other)| key == name && covers(own, other))
        };
        path && covers(&self.method, &other.method) && self.query.iter().all(has)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.written.is_empty() { "every request" } else { &self.written })
    }
}

/// The query is left out, since it may hold a key.
impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
