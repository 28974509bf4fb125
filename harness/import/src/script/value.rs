//! What a script's expression stands for, before there is any response.

use std::rc::Rc;

use serde_json::{Number, Value as Json};
use uat_lang::check::is_variable_name;

use super::chai::Chain;
use super::claim::{Claim, Subject};
use super::pattern::Pattern;
use super::syntax::Function;
use crate::draft::Why;
use crate::text::{self, Piece};

/// The most bytes and levels of a value, which a script could double on each line.
const MAX_SIZE: usize = 200_000;
const MAX_DEPTH: usize = 32;

/// Past this, JavaScript rounds an integer.
pub const LARGEST_EXACT: u64 = (1 << 53) - 1;

#[derive(Debug, Clone)]
pub enum Value {
    Undefined,
    /// Null, a boolean, a number or a string.
    Literal(Json),
    /// A string with variables in it.
    Text(Vec<Piece>),
    /// What stands between a placeholder's braces.
    Variable(String),
    /// A variable that no file and no script gives a value.
    Unset(String),
    List(Vec<Value>),
    Object(Vec<(String, Value)>),
    Subject(Subject),
    /// A boolean.
    Claim(Claim),
    /// Any value that JavaScript takes for true just if the claim holds.
    Truth(Claim),
    /// `!variable`, where nothing gives that variable a value.
    Assumed(String),
    TypeOf(Subject),
    /// The result of `indexOf`, which is -1 unless the claim holds.
    Position(Claim),
    Regex(Pattern),
    /// A name that the tool provides, such as `pm.response`.
    Api(String),
    /// Something to call, or a member that has no meaning here.
    Method(Box<Value>, String),
    Chain(Box<Chain>),
    /// With the number of scopes that it can see.
    Function(Rc<Function>, usize),
    /// The result of an assignment.
    Done,
    Unknown(Why),
}

pub fn unknown<T>() -> Result<T, Why> {
    Err("uat cannot follow this code".into())
}

/// The value, or the nearest that JavaScript has if it is a number with too many digits.
pub fn rounded(value: Json) -> Json {
    let long = value.as_number().filter(|it| it.as_str().len() > 15).and_then(Number::as_f64);
    long.and_then(|it| it.to_string().parse().ok()).map_or(value, Json::Number)
}

impl Value {
    pub fn text(pieces: Vec<Piece>) -> Self {
        let plain = pieces.iter().map(|it| match it {
            Piece::Text(text) => Some(&**text),
            Piece::Placeholder(_) => None,
        });
        plain.collect::<Option<String>>().map_or(Self::Text(pieces), |it| Self::Literal(it.into()))
    }

    pub fn as_str(&self) -> Result<&str, Why> {
        match self {
            Self::Literal(Json::String(text)) => Ok(text),
            _ => unknown(),
        }
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Literal(Json::String(_)))
    }

    pub fn is_structure(&self) -> bool {
        matches!(self, Self::List(_) | Self::Object(_))
    }

    /// Whether it may be, or hold, a string that we would take for an instant.
    pub fn may_be_a_time(&self) -> bool {
        match self {
            Self::Literal(Json::String(it)) => text::may_be_a_time(&[Piece::Text(it.clone())]),
            Self::Text(pieces) => text::may_be_a_time(pieces),
            Self::Variable(_) | Self::Unset(_) => !self.is_parsed_number(),
            Self::List(items) => items.iter().any(Self::may_be_a_time),
            Self::Object(fields) => fields.iter().any(|(_, it)| it.may_be_a_time()),
            Self::Subject(it) => !it.is_number(),
            _ => false,
        }
    }

    /// Whether it is, or holds, a number that is read from text. JavaScript may round that.
    pub fn is_parsed_number(&self) -> bool {
        match self {
            Self::Variable(text) | Self::Subject(Subject { text, .. }) => text.ends_with(" number"),
            Self::List(items) => items.iter().any(Self::is_parsed_number),
            Self::Object(fields) => fields.iter().any(|(_, it)| it.is_parsed_number()),
            _ => false,
        }
    }

    /// Its placeholders and paths that may give a list or an object.
    pub fn of_any_type(&self) -> Vec<String> {
        match self {
            Self::Variable(it) if is_variable_name(it) => vec![format!("{{{{{it}}}}}")],
            Self::Subject(it) if it.is_of_any_type() => vec![it.text.clone()],
            Self::List(items) => items.iter().flat_map(Self::of_any_type).collect(),
            _ => Vec::new(),
        }
    }

    /// As `+` joins it to a string.
    pub fn pieces(&self) -> Result<Vec<Piece>, Why> {
        Ok(match self {
            Self::Literal(Json::String(text)) => vec![Piece::Text(text.clone())],
            Self::Literal(Json::Number(number))
                if number.as_i64().is_none_or(|it| it.unsigned_abs() > LARGEST_EXACT) =>
            {
                return unknown();
            }
            Self::Literal(other) => vec![Piece::Text(other.to_string())],
            Self::Text(pieces) => pieces.clone(),
            Self::Variable(it) | Self::Unset(it) => vec![Piece::Placeholder(it.clone())],
            _ => return unknown(),
        })
    }

    pub fn subject(&self) -> Result<&Subject, Why> {
        match self {
            Self::Subject(subject) if !subject.has_default => Ok(subject),
            _ => Err("it is not about a part of the response".into()),
        }
    }

    /// As the VALUE of an expectation.
    pub fn operand(&self) -> Result<String, Why> {
        match self {
            Self::Subject(it) if !it.is_each && !it.has_default => Ok(it.text.clone()),
            _ => self.constant(),
        }
    }

    /// As a VALUE that is known before the response is.
    pub fn constant(&self) -> Result<String, Why> {
        Ok(match self {
            Self::Literal(value) => text::value(value),
            Self::Variable(it) | Self::Unset(it) => format!("{{{{{it}}}}}"),
            Self::Text(pieces) => {
                let mut said = pieces.iter().filter(|it| **it != Piece::Text(String::new()));
                // By itself it would keep its type, where the script makes a string of it.
                if let (Some(Piece::Placeholder(_)), None) = (said.next(), said.next()) {
                    return unknown();
                }
                text::quote(&text::join(pieces)?)
            }
            Self::List(items) => {
                let items: Result<Vec<_>, _> = items.iter().map(Self::constant).collect();
                format!("[{}]", items?.join(", "))
            }
            Self::Object(fields) => {
                let field = |(name, value): &(String, Self)| {
                    Ok(format!("{}: {}", text::value(&(&**name).into()), value.constant()?))
                };
                format!(
                    "{{{}}}",
                    fields.iter().map(field).collect::<Result<Vec<_>, Why>>()?.join(", ")
                )
            }
            _ => return unknown(),
        })
    }

    /// That JavaScript takes it for true.
    pub fn truth(&self) -> Result<Claim, Why> {
        match self {
            Self::Claim(claim) | Self::Truth(claim) => Ok(claim.clone()),
            Self::Literal(Json::Bool(true)) => Ok(Claim::default()),
            other => Ok(other.subject()?.is_truthy()),
        }
    }

    pub fn bounded(self) -> Result<Self, Why> {
        if self.size(0) <= MAX_SIZE { Ok(self) } else { Err("the value is too large".into()) }
    }

    fn size(&self, depth: usize) -> usize {
        let inner = |it: &Self| it.size(depth + 1);
        let piece = |(Piece::Text(it) | Piece::Placeholder(it)): &Piece| it.len() + 1;
        1 + match self {
            _ if depth > MAX_DEPTH => MAX_SIZE,
            Self::Literal(Json::String(text)) | Self::Variable(text) => text.len(),
            Self::Text(pieces) => pieces.iter().map(piece).sum(),
            Self::List(items) => items.iter().map(inner).sum(),
            Self::Object(fields) => fields.iter().map(|(name, it)| name.len() + inner(it)).sum(),
            Self::Subject(it) | Self::TypeOf(it) => it.text.len(),
            Self::Claim(claim) | Self::Truth(claim) | Self::Position(claim) => {
                claim.0.iter().map(|it| it.subject.text.len() + it.test.len()).sum()
            }
            Self::Method(value, _) => inner(value),
            Self::Chain(chain) => inner(&chain.target),
            _ => 0,
        }
    }
}
