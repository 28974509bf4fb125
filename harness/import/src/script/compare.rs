//! JavaScript's comparisons, as claims.

use serde_json::Value as Json;

use super::claim::{Claim, Subject};
use super::value::{Value, unknown};
use crate::draft::Why;
use crate::text::{self, Piece};

/// `===`, or with `deep` the equality of chai's `eql`.
pub fn equal(left: &Value, right: &Value, deep: bool) -> Result<Claim, Why> {
    match (left, right) {
        (Value::Subject(one), Value::Subject(two)) if one == two => Ok(Claim::default()),
        (Value::Literal(one), Value::Literal(two)) if one == two => Ok(Claim::default()),
        (Value::Subject(_), Value::Undefined) => left.subject()?.that("exists").negated(),
        (Value::Subject(_), _) if right.is_structure() && !deep => {
            Err("JavaScript never finds two objects identical".into())
        }
        // Ours would take two spellings of one instant for equal.
        (Value::Subject(_), Value::Literal(Json::String(time))) if reads_as_time(time) => {
            let exactly = format!("^{}$", text::pattern(&[Piece::Text(time.clone())])?);
            Ok(left.subject()?.that(format!("matches {}", text::quote(&exactly))))
        }
        (Value::Subject(_), _) => relation(left.subject()?, "==", right),
        (Value::Claim(claim), Value::Literal(Json::Bool(it))) => claim.clone().negated_if(!it),
        (Value::Position(claim), Value::Literal(it)) if *it == -1 => claim.clone().negated(),
        (Value::TypeOf(subject), _) => match right.as_str()? {
            "undefined" => subject.that("exists").negated(),
            "object" => Ok(subject.that("is object").stricter()),
            name => of_type(subject, name),
        },
        (_, Value::Subject(_) | Value::TypeOf(_) | Value::Claim(_)) => equal(right, left, deep),
        _ => Err("it is not about a part of the response".into()),
    }
}

/// Claims that are the other way round are made apart, since not each one can be turned.
pub fn unequal(left: &Value, right: &Value, deep: bool) -> Result<Claim, Why> {
    match (left, right) {
        (Value::Subject(_), Value::Undefined) => Ok(left.subject()?.that("exists")),
        (Value::Position(claim), Value::Literal(it)) if *it == -1 => Ok(claim.clone()),
        (Value::Claim(claim), Value::Literal(Json::Bool(it))) => claim.clone().negated_if(*it),
        _ => equal(left, right, deep)?.negated(),
    }
}

pub fn reads_as_time(text: &str) -> bool {
    let shape = text.bytes().take(11).map(|it| if it.is_ascii_digit() { b'0' } else { it });
    matches!(&shape.collect::<Vec<_>>()[..], b"0000-00-00T" | b"0000-00-00t" | b"0000-00-00 ")
}

pub fn of_type(subject: &Subject, name: &str) -> Result<Claim, Why> {
    match name {
        "string" | "number" | "boolean" | "array" | "object" | "null" => {
            Ok(subject.that(format!("is {name}")))
        }
        _ => Err(format!("JSON has no type `{name}`")),
    }
}

fn relation(subject: &Subject, operator: &str, value: &Value) -> Result<Claim, Why> {
    let operand = if subject.is_each { value.constant() } else { value.operand() };
    Ok(subject.that(format!("{operator} {}", operand?)))
}

/// `<`, `<=`, `>` or `>=`.
pub fn order(left: &Value, operator: &str, right: &Value) -> Result<Claim, Why> {
    match (left, right) {
        // JavaScript orders strings by their letters, and ours only if they are times.
        _ if left.is_string() || right.is_string() => unknown(),
        (Value::Position(claim), Value::Literal(it)) => match (operator, it.as_i64()) {
            (">", Some(-1)) | (">=", Some(0)) => Ok(claim.clone()),
            ("<", Some(0)) => claim.clone().negated(),
            _ => unknown(),
        },
        (Value::Subject(_), _) => relation(left.subject()?, operator, right),
        _ => {
            let mirrored = operator.replace('<', "!").replace('>', "<").replace('!', ">");
            relation(right.subject()?, &mirrored, left)
        }
    }
}

/// A substring, or an element that is no list or object.
pub fn contains(subject: &Subject, part: &Value) -> Result<Claim, Why> {
    if part.is_structure() { unknown() } else { relation(subject, "contains", part) }
}

pub fn binary(left: &Value, operator: &str, right: &Value) -> Result<Claim, Why> {
    let is_nothing = |it: &Value| matches!(it, Value::Undefined | Value::Literal(Json::Null));
    match operator {
        "!=" if is_nothing(right) => Ok(left.subject()?.has_a_value()),
        "==" | "!=" if is_nothing(left) || is_nothing(right) => {
            Err("no expectation holds both for null and for nothing".into())
        }
        "==" | "===" => equal(left, right, false),
        "!=" | "!==" => unequal(left, right, false),
        "<" | "<=" | ">" | ">=" => order(left, operator, right),
        _ => unknown(),
    }
}
