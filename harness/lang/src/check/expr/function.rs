//! The functions: their names, their arguments, and which module works each out.

use serde_json::Value;

use super::{text, time};
use crate::check::{nearest, number};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::check) enum Function {
    Length,
    Utf16Length,
    Number,
    Typed,
    Only,
    First,
    Last,
    Sum,
    Min,
    Max,
    Sort,
    Distinct,
    Keys,
    Without,
    Lines,
    Trim,
    Lower,
    Upper,
    Text,
    FromJson,
    Jwt,
    UrlDecode,
    UrlEncode,
    Base64Decode,
    Base64Encode,
    Sha256,
    Hmac,
    Time,
    Epoch,
    Format,
}

const NAMES: [(&str, Function); 30] = [
    ("length", Function::Length),
    ("utf16length", Function::Utf16Length),
    ("number", Function::Number),
    ("typed", Function::Typed),
    ("only", Function::Only),
    ("first", Function::First),
    ("last", Function::Last),
    ("sum", Function::Sum),
    ("min", Function::Min),
    ("max", Function::Max),
    ("sort", Function::Sort),
    ("distinct", Function::Distinct),
    ("keys", Function::Keys),
    ("without", Function::Without),
    ("lines", Function::Lines),
    ("trim", Function::Trim),
    ("lower", Function::Lower),
    ("upper", Function::Upper),
    ("text", Function::Text),
    ("fromjson", Function::FromJson),
    ("jwt", Function::Jwt),
    ("urldecode", Function::UrlDecode),
    ("urlencode", Function::UrlEncode),
    ("base64decode", Function::Base64Decode),
    ("base64encode", Function::Base64Encode),
    ("sha256", Function::Sha256),
    ("hmac", Function::Hmac),
    ("time", Function::Time),
    ("epoch", Function::Epoch),
    ("format", Function::Format),
];

/// What becomes of a secret that goes into a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrecy {
    /// Values come out whole, or not at all.
    Keeps,
    /// A secret within the input is still recognised. The result of a secret itself may not be.
    Cuts,
    /// The result may hide any secret that the input holds.
    Disguises,
    /// The same, and the result is unlike any other text.
    Digests,
}

impl Function {
    pub fn named(word: &str) -> Option<Self> {
        NAMES.iter().find(|(name, _)| *name == word).map(|(_, function)| *function)
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(_, function)| *function == self).map_or("", |(name, _)| name)
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMES.iter().map(|(name, _)| *name)
    }

    pub fn listing() -> String {
        format!("the functions are {}", Self::names().collect::<Vec<_>>().join(" "))
    }

    /// The function that a misspelling, or another tool's word, stands for.
    pub fn nearest(word: &str) -> Option<String> {
        let meant = match word.to_lowercase().as_str() {
            "count" | "size" | "len" => "length",
            "uniq" => "distinct",
            "sorted" => "sort",
            "single" | "one" => "only",
            "tolower" | "lowercase" | "downcase" => "lower",
            "toupper" | "uppercase" | "upcase" => "upper",
            "strip" => "trim",
            "tostring" | "string" | "str" => "text",
            "toint" | "tofloat" | "int" | "tonumber" => "number",
            "json" | "parse" => "fromjson",
            "todate" | "date" => "time",
            "unix" | "timestamp" => "epoch",
            _ => return nearest(word, Self::names()),
        };
        Some(meant.to_owned())
    }

    /// An argument to show, if it takes one.
    pub(super) fn example_argument(self) -> Option<&'static str> {
        match self {
            Self::Without => Some("['id', 'created']"),
            Self::Hmac => Some("{{key}}"),
            Self::Format => Some("'%d/%m/%Y'"),
            _ => None,
        }
    }

    pub(super) fn check_argument(self, argument: &Value) -> Result<(), String> {
        let is_names = |all: &Vec<Value>| !all.is_empty() && all.iter().all(Value::is_string);
        match (self, argument.as_str()) {
            (Self::Without, _) if !argument.as_array().is_some_and(is_names) => {
                Err("`without` takes a list of names".into())
            }
            (Self::Hmac, None | Some("")) => {
                Err("the key of `hmac` is a string, and not empty".into())
            }
            (Self::Format, Some(pattern)) if pattern.contains('%') => {
                let tried = time::format("2001-02-03T04:05:06Z", pattern);
                tried.map(drop).map_err(|why| why.replacen("but", "the pattern is invalid:", 1))
            }
            (Self::Format, _) => Err("`format` takes a pattern with `%` fields".into()),
            _ => Ok(()),
        }
    }

    /// Whether it takes one value, and so applies to each of a path's matches.
    pub(super) fn goes_item_by_item(self) -> bool {
        !matches!(
            self,
            Self::Length
                | Self::Only
                | Self::First
                | Self::Last
                | Self::Sum
                | Self::Min
                | Self::Max
                | Self::Sort
                | Self::Distinct
        )
    }

    pub(super) fn secrecy(self) -> Secrecy {
        match self {
            Self::Lines
            | Self::Trim
            | Self::FromJson
            | Self::UrlDecode
            | Self::Text
            | Self::Number
            | Self::Typed
            | Self::Time
            | Self::Epoch
            | Self::Format
            | Self::Sum => Secrecy::Cuts,
            Self::Lower
            | Self::Upper
            | Self::Jwt
            | Self::UrlEncode
            | Self::Base64Decode
            | Self::Base64Encode => Secrecy::Disguises,
            Self::Sha256 | Self::Hmac => Secrecy::Digests,
            _ => Secrecy::Keeps,
        }
    }

    /// Applies a function of one value. The error ends a sentence about that value.
    pub fn on_one(self, value: &Value, argument: &Value) -> Result<Value, String> {
        match (self, value) {
            (Self::Length, _) => Ok(length(value).ok_or("which has no length")?.into()),
            (Self::Utf16Length, Value::String(text)) => Ok(text.encode_utf16().count().into()),
            (Self::Utf16Length, Value::Array(items)) => Ok(items.len().into()),
            (Self::Utf16Length, _) => Err("which is neither a string nor an array".into()),
            (Self::Typed, Value::String(text)) => typed(text),
            (Self::Typed, _) => Ok(value.clone()),
            (Self::Number, _) => Ok(as_number(value).ok_or("which is not a number")?),
            (Self::Keys, Value::Object(fields)) => Ok(fields.keys().map(String::as_str).collect()),
            (Self::Keys, _) => Err("which is not an object".into()),
            (Self::Without, Value::Object(_) | Value::Array(_)) => {
                Ok(without(value, argument.as_array().map_or(&[], Vec::as_slice)))
            }
            (Self::Without, _) => Err("which is neither an object nor an array".into()),
            (Self::Text, Value::Number(_) | Value::Bool(_) | Value::String(_)) => {
                Ok(crate::check::template::spell(value).into())
            }
            (Self::Text, _) => Err("which is not a number".into()),
            (Self::Time, _) => time::instant(value),
            (_, Value::String(string)) => {
                text::apply(self, string, argument.as_str().unwrap_or(""))
            }
            (_, Value::Array(_)) => {
                Err(format!("which is not a string (`[*] {}` takes each item)", self.name()))
            }
            _ => Err("which is not a string".into()),
        }
    }
}

/// The characters of a string, or the items of an array or object.
pub(in crate::check) fn length(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.chars().count()),
        Value::Array(items) => Some(items.len()),
        Value::Object(fields) => Some(fields.len()),
        _ => None,
    }
}

fn as_number(value: &Value) -> Option<Value> {
    match value {
        Value::Number(_) => Some(value.clone()),
        Value::String(text) => number::read(text).map(Value::Number),
        Value::Array(items) => items.iter().map(as_number).collect(),
        _ => None,
    }
}

/// The value that a command line's text stands for, as Hurl reads it: 007 is 7, 1.50 is 1.5, and 1e3
/// is 1000.0. The error ends a sentence about the text.
pub fn typed(text: &str) -> Result<Value, String> {
    if let Some(inside) = text.strip_prefix('"') {
        return Ok(inside.strip_suffix('"').ok_or("which lacks its closing quote")?.into());
    }
    let digits = match (text, text.parse::<i64>(), text.parse::<f64>()) {
        ("true" | "false", ..) => return Ok((text == "true").into()),
        ("null", ..) => return Ok(Value::Null),
        (_, Ok(integer), _) => integer.to_string(),
        _ if text.chars().all(char::is_numeric) => text.into(),
        (.., Ok(float)) if float.fract() == 0.0 => format!("{float}.0"),
        (.., Ok(float)) => float.to_string(),
        _ => return Ok(text.into()),
    };
    let unclear = "which is not clearly a number or a string; put a string in double quotes";
    digits.parse().map(Value::Number).map_err(|_| unclear.into())
}

fn without(value: &Value, names: &[Value]) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| without(item, names)).collect(),
        Value::Object(fields) => (fields.iter())
            .filter(|(key, _)| !names.iter().any(|name| name == *key))
            .map(|(key, field)| (key.clone(), without(field, names)))
            .collect(),
        other => other.clone(),
    }
}
