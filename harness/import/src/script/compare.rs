//! JavaScript's comparisons, as claims.

use serde_json::Value as Json;

use super::claim::{Atom, Claim, Subject};
use super::value::{Value, unknown};
use crate::draft::Why;

/// `===`, or with `deep` the equality of chai's `eql`.
pub fn equal(left: &Value, right: &Value, deep: bool) -> Result<Claim, Why> {
    match (left, right) {
        (Value::Subject(one), Value::Subject(two)) if one == two => {
            Ok(if deep || !one.is_of_any_type() { Claim::default() } else { one.is_scalar() })
        }
        (Value::Literal(one), Value::Literal(two)) if one == two => Ok(Claim::default()),
        (Value::Subject(_), Value::Undefined) => left.subject()?.that("exists").negated(),
        (Value::Subject(_), _) if right.is_structure() && !deep => {
            Err("JavaScript never finds two objects identical".into())
        }
        (Value::Subject(_), _) => {
            let mut atom = matching(left.subject()?, "==", right)?;
            if deep || !left.subject()?.is_of_any_type() {
                atom.by_identity.clear();
            }
            Ok(Claim(vec![atom]))
        }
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

pub fn of_type(subject: &Subject, name: &str) -> Result<Claim, Why> {
    match name {
        "string" | "number" | "boolean" | "array" | "object" | "null" => {
            Ok(subject.that(format!("is {name}")))
        }
        _ => Err(format!("JSON has no type `{name}`")),
    }
}

fn relation(subject: &Subject, operator: &str, value: &Value) -> Result<Atom, Why> {
    let operand = if subject.is_each { value.constant() } else { value.operand() };
    let is_small = match value {
        Value::Literal(it) => it.as_f64().is_none_or(|it| it.abs() < 9e15),
        Value::Subject(it) => it.is_count(),
        _ => false,
    };
    let is_parsed = subject.text.ends_with(" number");
    let may_be_large = is_parsed || !subject.is_number();
    let may_round = may_be_large && !is_small && (is_parsed || value.is_parsed_number());
    Ok(Atom { may_round, ..subject.atom(format!("{operator} {}", operand?)) })
}

/// A test that looks for equal values, as `===` tells them.
fn matching(subject: &Subject, operator: &str, value: &Value) -> Result<Atom, Why> {
    Ok(Atom {
        by_letters: !subject.is_number() && value.may_be_a_time(),
        by_identity: value.of_any_type(),
        ..relation(subject, operator, value)?
    })
}

/// `contains`, `in` or `includes`.
pub fn search(subject: &Subject, operator: &str, value: &Value) -> Result<Claim, Why> {
    if operator != "contains" {
        value.constant()?;
    }
    let atom = matching(subject, operator, value)?;
    let in_text = operator == "contains" && !subject.is_of_any_type();
    Ok(Claim(vec![Atom {
        by_letters: atom.by_letters && !in_text,
        is_exact: !atom.may_round,
        may_round: false,
        ..atom
    }]))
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
        (Value::Subject(_), _) => Ok(Claim(vec![relation(left.subject()?, operator, right)?])),
        _ => {
            let mirrored = operator.replace('<', "!").replace('>', "<").replace('!', ">");
            Ok(Claim(vec![relation(right.subject()?, &mirrored, left)?]))
        }
    }
}

/// A substring, or an element that is no list or object.
pub fn contains(subject: &Subject, part: &Value) -> Result<Claim, Why> {
    if part.is_structure() { unknown() } else { search(subject, "contains", part) }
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
        _ => unknown(),
    }
}
