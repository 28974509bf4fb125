//! One of Hurl's predicates as expectations that hold only where it does.

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::subject::{Shape, Subject, lacks};
use super::syntax::{Call, Value, placeholders, plain};
use crate::draft::Why;
use crate::text::{self, Piece, literal, quote};

const WHOLE_NUMBER: &str = r"text matches '^-?\d+$'";
const IPV4: &str = r"'^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$'";

/// What a predicate needs to know about variables.
pub trait Operands {
    /// How an expectation takes the variable with its type.
    fn typed(&mut self, name: &str) -> Result<String, Why>;
    /// A new variable of the step, with this text.
    fn define(&mut self, text: String) -> String;
}

pub fn lines(
    subject: Subject,
    negated: bool,
    predicate: &Call,
    operands: &mut dyn Operands,
) -> Result<Vec<String>, Why> {
    let not = if negated { "not " } else { "" };
    let (subject, claims) = match (predicate.name, predicate.arguments.first()) {
        ("exists", _) if negated && !subject.may_be_absent => {
            return Err("Hurl takes the absence of this value for an error".into());
        }
        (name, _) if subject.shape == Shape::Bytes => return of_bytes(name, negated, predicate),
        (name, _)
            if matches!(subject.shape, Shape::Encoded | Shape::Redirect | Shape::Redirects(_)) =>
        {
            return Err(lacks(name));
        }
        ("exists", _) => (subject, vec![format!("{not}exists")]),
        ("==" | "!=", Some(value)) => {
            return equality(subject, negated == (predicate.name == "=="), value, operands);
        }
        (sign @ ("<" | "<=" | ">" | ">="), Some(value)) => {
            let subject = subject.one();
            match value {
                Value::Number(number) => (subject, vec![format!("{not}{sign} {number}")]),
                Value::Variable(name) => {
                    let claim = format!("{not}{sign} {}", operands.typed(name)?);
                    let is_known = subject.shape == Shape::Number;
                    (if is_known { subject } else { subject.guard("is number") }, vec![claim])
                }
                _ => return Err("only numbers and times have an order here".into()),
            }
        }
        (name @ ("startsWith" | "endsWith"), Some(value)) => {
            let value = operand(value, operands)?;
            (subject.text()?, vec![format!("{not}{} {value}", name.to_lowercase())])
        }
        ("matches", Some(value)) => {
            (subject.text()?, vec![format!("{not}matches {}", regex(value, operands)?)])
        }
        (name @ ("contains" | "includes"), Some(value)) => {
            let subject = container(subject, name == "includes", negated, value)?;
            let exactly = if subject.shape == Shape::Text { "" } else { exactly(value) };
            (subject, vec![format!("{not}contains {}{exactly}", operand(value, operands)?)])
        }
        (name, _) => property(subject, negated, name)?,
    };
    Ok(finish(subject, &claims))
}

fn finish(subject: Subject, claims: &[String]) -> Vec<String> {
    let Subject { path, guards, .. } = subject;
    guards.into_iter().chain(claims.iter().map(|claim| format!("{path} {claim}"))).collect()
}

/// `==`, or with `differs` its opposite.
pub fn equality(
    subject: Subject,
    differs: bool,
    value: &Value,
    operands: &mut dyn Operands,
) -> Result<Vec<String>, Why> {
    let sign = if differs { "!=" } else { "==" };
    // Repeated headers are joined by a comma, or a line break, so they equal no text without one.
    let is_one_header = matches!(subject.shape, Shape::Header(_))
        && matches!(value, Value::Text(it) if plain(it).is_some_and(|it| !it.contains([',', '\n'])));
    let subject = if is_one_header { subject } else { subject.one() };
    let is_number = subject.shape == Shape::Number;
    let wanted = match value {
        Value::Variable(name) => operands.typed(name)?,
        other => operand(other, operands)?,
    };
    let exactly = if is_number { "" } else { exactly(value) };
    Ok(finish(subject, &[format!("{sign} {wanted}{exactly}")]))
}

/// What must follow a value that may be a time, since Hurl compares the letters.
pub fn exactly(value: &Value) -> &'static str {
    match value {
        Value::Text(pieces) if text::may_be_a_time(pieces) => " exactly",
        Value::Variable(_) => " exactly",
        _ => "",
    }
}

fn operand(value: &Value, operands: &mut dyn Operands) -> Result<String, Why> {
    match value {
        Value::Word(word) => Ok((*word).into()),
        Value::Number(number) => Ok(number.clone()),
        Value::Text(pieces) => match &pieces[..] {
            [Piece::Placeholder(name)] => Ok(format!("{{{{{name} text}}}}")),
            _ => Ok(quote(&text::join(pieces)?)),
        },
        Value::Variable(name) => operands.typed(name),
        Value::Regex(_) | Value::Bytes(_) | Value::File => {
            Err("the value is neither text nor JSON".into())
        }
    }
}

/// Hurl pastes a variable into a pattern, where ours would match the value literally.
pub fn regex(value: &Value, operands: &mut dyn Operands) -> Result<String, Why> {
    match value {
        Value::Regex(source) => Ok(quote(&literal(source))),
        Value::Text(pieces) if placeholders(pieces).next().is_none() => {
            Ok(quote(&text::join(pieces)?))
        }
        Value::Text(pieces) => Ok(format!("{{{{{}}}}}", operands.define(text::join(pieces)?))),
        _ => Err("the pattern is no text".into()),
    }
}

/// The subject of `contains`, which searches a string or a list, or of `includes`.
fn container(
    subject: Subject,
    list_only: bool,
    negated: bool,
    value: &Value,
) -> Result<Subject, Why> {
    let is_text = matches!(value, Value::Text(_));
    match subject.shape {
        _ if list_only => subject.list(),
        // Hurl searches within a lone match.
        Shape::Matches { .. } if negated => Ok(subject.guard("length != 1")),
        Shape::Matches { .. } if !is_text => subject.list(),
        Shape::Matches { .. } => Ok(subject),
        _ => Ok(subject.one()),
    }
}

fn property(subject: Subject, negated: bool, name: &str) -> Result<(Subject, Vec<String>), Why> {
    if matches!(subject.shape, Shape::Matches { .. } | Shape::Header(_))
        && ["isList", "isCollection"].contains(&name)
        && !negated
    {
        return Ok(match subject.shape {
            Shape::Header(_) => (subject.list()?, vec!["exists".into()]),
            _ => (subject.list()?, Vec::new()),
        });
    }
    if matches!(subject.shape, Shape::Matches { .. }) && negated && name == "isEmpty" {
        return Err("its meaning depends on how many values match".into());
    }
    let subject = subject.one();
    let not = if negated { "not " } else { "" };
    let is = |what: &str| vec![format!("{not}is {what}")];
    let claims = match (name, negated) {
        // `toFloat` and `toInt` change the type for Hurl, and a number has only one here.
        (_, _)
            if subject.shape == Shape::Number
                && name != "isNumber"
                && subject.path.contains(' ') =>
        {
            return Err(lacks(name));
        }
        ("isBoolean", _) => is("boolean"),
        ("isString", _) => is("string"),
        ("isNumber", _) => is("number"),
        ("isList", _) => is("array"),
        ("isObject", _) => is("object"),
        ("isEmpty", _) => is("empty"),
        // To Hurl, 1.0 is a float.
        ("isInteger", false) => vec!["is integer".into(), WHOLE_NUMBER.into()],
        ("isInteger", true) => is("integer"),
        ("isFloat", false) => vec!["is number".into(), "text matches '[.eE]'".into()],
        ("isCollection", false) => {
            ["string", "number", "boolean", "null"].map(|it| format!("not is {it}")).into()
        }
        ("isCollection", true) => [is("array"), is("object")].concat(),
        ("isUuid", false) => is("uuid"),
        ("isIsoDate", false) => is("date-time"),
        ("isIpv4", _) => vec![format!("{not}matches {IPV4}")],
        _ => return Err(lacks(&format!("{not}{name}"))),
    };
    Ok((subject, claims))
}

fn of_bytes(name: &str, negated: bool, predicate: &Call) -> Result<Vec<String>, Why> {
    match (name, negated, predicate.arguments.first()) {
        ("isEmpty", ..) => Ok(vec![if negated { "size > 0" } else { "size == 0" }.into()]),
        ("==", false, Some(Value::Bytes(bytes))) => Ok(body_is(bytes)),
        _ => {
            Err("uat compares a body's bytes only as a whole, with those that are written out"
                .into())
        }
    }
}

pub fn body_is(bytes: &[u8]) -> Vec<String> {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => {
            vec![
                format!("size == {}", bytes.len()),
                format!(
                    "body == {}{}",
                    text::value(&text.into()),
                    exactly(&Value::Text(vec![Piece::Text(text.into())]))
                ),
            ]
        }
        _ => vec![format!("body_base64 == '{}'", BASE64_STANDARD.encode(bytes))],
    }
}
