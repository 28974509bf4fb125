//! Hurl's `cookie` query. It reads the response's own `Set-Cookie`, where our `cookies` is the jar.

use super::subject::lacks;
use super::syntax::{Call, Value, plain};
use crate::draft::{Capture, Why};
use crate::text::{self, Piece, quote};

const HEADER: &str = "headers.set-cookie";

pub struct Cookie {
    /// As a pattern.
    name: String,
    /// In lower case; `None` for the value.
    attribute: Option<String>,
}

impl Cookie {
    /// Reads `name` or `name[Attribute]`.
    pub fn of(query: &Call) -> Result<Self, Why> {
        let path = match &query.arguments[..] {
            [Value::Text(path)] => plain(path),
            _ => None,
        };
        let path = path.ok_or("the cookie's name is a variable")?;
        let (name, attribute) = path.split_once('[').unwrap_or((&path, "value"));
        let attribute = attribute.trim_end_matches(']').trim().to_lowercase();
        let known = "value expires max-age domain path secure httponly samesite";
        if !name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
            || !known.split(' ').any(|it| it == attribute)
        {
            return Err("the cookie's name or attribute is unusual".into());
        }
        Ok(Self {
            name: name.replace('.', "[.]"),
            attribute: Some(attribute).filter(|it| it != "value"),
        })
    }

    pub fn lines(&self, negated: bool, predicate: &Call) -> Result<Vec<String>, Why> {
        let Self { name, attribute } = self;
        let is_flag = matches!(attribute.as_deref(), Some("secure" | "httponly"));
        let opening = match attribute {
            Some(attribute) if is_flag => format!("; *(?i:{attribute}) *"),
            Some(attribute) => format!("; *(?i:{attribute}) *="),
            None => format!("^{name}="),
        };
        let value = match (attribute.as_deref(), predicate.arguments.first()) {
            (Some("max-age"), Some(Value::Number(it)))
                if ["==", "!="].contains(&predicate.name) =>
            {
                Some(it.clone())
            }
            (None | Some("domain" | "path" | "samesite"), Some(Value::Text(it)))
                if is_one_value(it) =>
            {
                Some(text::pattern(it)?)
            }
            _ => None,
        };
        let pattern = match (predicate.name, value) {
            ("exists", _) if attribute.is_none() => {
                return Ok(vec![if negated {
                    format!("headers[?search(@, '(?m)^{name}=')] not exists")
                } else {
                    format!("{HEADER} matches '(?m)^{name}='")
                }]);
            }
            ("exists", _) if is_flag => format!("{opening}(;|$)"),
            ("exists", _) => opening,
            ("==" | "!=", Some(value)) => format!("{opening}{value}(;|$)"),
            ("startsWith", Some(value)) => format!("{opening}{value}"),
            ("endsWith", Some(value)) => format!("{opening}[^;]*{value}(;|$)"),
            ("contains", Some(value)) => format!("{opening}[^;]*{value}"),
            (other, _) => return Err(lacks(&format!("cookie … {other}"))),
        };
        let first = format!("{HEADER} lines[?search(@, '^{name}=')] first");
        let not = if negated == (predicate.name == "!=") { "" } else { "not " };
        let mut lines = vec![format!("{first} {not}matches {}", quote(&pattern))];
        // To Hurl, an attribute that is not there differs from nothing.
        if let Some(attribute) = attribute.as_ref().filter(|_| predicate.name == "!=") {
            lines.push(format!("{first} matches '; *(?i:{attribute}) *='"));
        }
        Ok(lines)
    }

    pub fn capture(&self) -> Result<Capture, Why> {
        let value = match self.attribute.as_deref() {
            None => "([^;\\n]*)".to_owned(),
            Some(it @ ("domain" | "path" | "samesite")) => format!(".*?; *(?i:{it}) *=([^;\\n]*)"),
            Some(_) => return Err("this attribute is no text".into()),
        };
        let regex = Some(format!("(?m)^{}={value}", self.name));
        Ok(Capture { subject: HEADER.into(), regex, ..Capture::default() })
    }
}

fn is_one_value(pieces: &[Piece]) -> bool {
    !pieces.iter().any(|it| matches!(it, Piece::Text(text) if text.contains(';')))
}
