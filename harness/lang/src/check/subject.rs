//! `PATH [length|number]`: the value that an expectation judges or a capture takes.

use std::borrow::Cow;

use serde_json::Value;

use super::cursor::Cursor;
use super::judgement::describe;
use super::path::{Found, Path};
use super::{Miss, SyntaxError, number};

#[derive(Debug, Clone)]
pub(super) struct Subject {
    pub path: Path,
    pub reading: Option<Reading>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Reading {
    Length,
    Number,
}

/// The characters of a string, or the items of an array or object.
pub(super) fn length(value: &Value) -> Option<usize> {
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

impl Subject {
    pub fn parse(cursor: &mut Cursor) -> Result<Self, SyntaxError> {
        let path = Path::parse(cursor)?;
        let reading = if cursor.eat_word("length") {
            Some(Reading::Length)
        } else {
            cursor.eat_word("number").then_some(Reading::Number)
        };
        Ok(Self { path, reading })
    }

    /// What follows the path when the subject is shown.
    pub fn suffix(&self) -> &'static str {
        match self.reading {
            None => "",
            Some(Reading::Length) => " length",
            Some(Reading::Number) => " number",
        }
    }

    /// The subject's value, given what its path led to.
    pub fn read<'a>(&self, found: Found<'a>) -> Result<Cow<'a, Value>, Miss> {
        let value = match found {
            Found::One(value) => Cow::Borrowed(value),
            Found::List(matches) if matches!(self.reading, Some(Reading::Length)) => {
                return Ok(Cow::Owned(matches.len().into()));
            }
            Found::List(matches) => Cow::Owned(matches.into_iter().cloned().collect()),
            Found::Missing(gap) => {
                let miss = self.miss(gap.describe(), None);
                return Err(Miss {
                    focus: gap.similar_name().or(miss.focus),
                    shows_data: false,
                    ..miss
                });
            }
            Found::Unusable(seen) => return Err(self.miss(seen, None)),
        };
        let (read, otherwise) = match self.reading {
            None => return Ok(value),
            Some(Reading::Length) => (length(&value).map(Value::from), "has no length"),
            Some(Reading::Number) => (as_number(&value), "is not a number"),
        };
        read.map(Cow::Owned).ok_or_else(|| {
            self.miss(format!("{}, which {otherwise}", describe(&value)), Some(&value))
        })
    }

    pub fn miss(&self, seen: String, value: Option<&Value>) -> Miss {
        let scalar = || match value? {
            Value::String(text) if (1..=80).contains(&text.len()) && !text.contains('\n') => {
                Some(text.clone())
            }
            Value::Number(number) if self.reading.is_none() => Some(number.to_string()),
            _ => None,
        };
        Miss {
            seen,
            focus: self.path.last_name().map(str::to_owned).or_else(scalar),
            shows_data: true,
        }
    }
}
