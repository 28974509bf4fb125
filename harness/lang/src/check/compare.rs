//! Compares JSON values without ever coercing a type.

use std::cmp::Ordering;
use std::fmt;

use jiff::Timestamp;
use jiff::civil::DateTime;
use serde_json::Value;

use super::number;
use super::subset::has_each;

/// A comparison that makes no sense, and so fails with or without negation. It displays as the end
/// of a sentence about the value that was seen.
#[derive(Debug, Clone, Copy)]
pub(super) enum Mistake {
    /// The value cannot be compared with one of this type.
    Type(&'static str),
    /// Something inside the value cannot.
    Inner {
        seen: &'static str,
        wanted: &'static str,
    },
    Other(&'static str),
}

impl Mistake {
    pub fn inside(self, seen: &Value) -> Self {
        match self {
            Self::Type(wanted) => Self::Inner { seen: a_type(seen), wanted },
            other => other,
        }
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Type(wanted) => write!(f, "which cannot be compared with {wanted}"),
            Self::Inner { seen, wanted } => {
                write!(f, "in which {seen} cannot be compared with {wanted}")
            }
            Self::Other(reason) => f.write_str(reason),
        }
    }
}

pub(super) fn type_name(value: &Value) -> &'static str {
    let name = a_type(value);
    name.split_once(' ').map_or(name, |(_article, name)| name)
}

pub(super) fn a_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

/// `== != < <= > >=`
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Equal,
    NotEqual,
    LessOrEqual,
    GreaterOrEqual,
    Less,
    Greater,
}

impl Relation {
    /// A symbol comes before any that it starts with.
    pub const SYMBOLS: [(&str, Self); 6] = [
        ("==", Self::Equal),
        ("!=", Self::NotEqual),
        ("<=", Self::LessOrEqual),
        (">=", Self::GreaterOrEqual),
        ("<", Self::Less),
        (">", Self::Greater),
    ];

    pub fn holds(self, seen: &Value, wanted: &Value) -> Result<bool, Mistake> {
        match self {
            Self::Equal => equal(seen, wanted),
            Self::NotEqual => equal(seen, wanted).map(|same| !same),
            _ => order(seen, wanted).map(|order| self.accepts(order)),
        }
    }

    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::LessOrEqual => order.is_le(),
            Self::GreaterOrEqual => order.is_ge(),
            Self::Less => order.is_lt(),
            Self::Greater => order.is_gt(),
        }
    }
}

pub(super) fn equal(seen: &Value, wanted: &Value) -> Result<bool, Mistake> {
    match (seen, wanted) {
        (Value::Null, _) | (_, Value::Null) => Ok(seen.is_null() && wanted.is_null()),
        (Value::Bool(a), Value::Bool(b)) => Ok(a == b),
        (Value::Number(a), Value::Number(b)) => Ok(number::compare(a, b).is_eq()),
        (Value::String(a), Value::String(b)) => {
            Ok(a == b || instant(a).is_some_and(|a| Some(a) == instant(b)))
        }
        (Value::Array(a), Value::Array(b)) => {
            Ok(every(a.iter().map(Some).zip(b), equal)? && a.len() == b.len())
        }
        (Value::Object(a), Value::Object(b)) => {
            Ok(every(b.iter().map(|(key, b)| (a.get(key), b)), equal)? && a.len() == b.len())
        }
        _ => Err(Mistake::Type(a_type(wanted))),
    }
}

/// A text that two values share just when they are equal.
pub(super) fn identity(value: &Value) -> String {
    match value {
        Value::Number(number) => {
            let number::Decimal { sign, digits, exponent } = number::Decimal::of(number);
            format!("{sign}.{digits}e{exponent}")
        }
        Value::String(text) if let Some(instant) = instant(text) => instant.to_string(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(identity).collect::<Vec<_>>().join(","))
        }
        Value::Object(fields) => {
            let field = |(key, value)| format!("{key:?}:{}", identity(value));
            let mut fields: Vec<_> = fields.iter().map(field).collect();
            fields.sort_unstable();
            format!("{{{}}}", fields.join(","))
        }
        other => other.to_string(),
    }
}

type Test = fn(&Value, &Value) -> Result<bool, Mistake>;

/// Tests every pair, so that a difference never hides a mistake.
fn every<'a>(
    mut pairs: impl Iterator<Item = (Option<&'a Value>, &'a Value)>,
    test: Test,
) -> Result<bool, Mistake> {
    pairs.try_fold(true, |all, (seen, wanted)| match seen {
        Some(seen) => Ok(test(seen, wanted).map_err(|mistake| mistake.inside(seen))? && all),
        None => Ok(false),
    })
}

/// Whether any pair passes. A list may mix types, so it is a mistake only when no pair, null aside,
/// could be compared.
fn any<'a>(
    pairs: impl Iterator<Item = (&'a Value, &'a Value)>,
    test: impl Fn(&Value, &Value) -> Result<bool, Mistake>,
) -> Result<bool, Mistake> {
    let (mut compared, mut mistake) = (false, None);
    for (seen, wanted) in pairs {
        match test(seen, wanted) {
            Ok(true) => return Ok(true),
            Ok(false) => compared |= !seen.is_null() && !wanted.is_null(),
            Err(found) => mistake = mistake.or(Some(found)),
        }
    }
    if compared { Ok(false) } else { mistake.map_or(Ok(false), Err) }
}

/// What [`any`] gives for pairs of which none passes. The first that can be compared settles it.
pub(super) fn none_passes<'a>(
    pairs: impl Iterator<Item = (&'a Value, &'a Value)>,
    test: Test,
) -> Result<bool, Mistake> {
    let mut mistake = None;
    for (seen, wanted) in pairs {
        match test(seen, wanted) {
            Ok(_) if seen.is_null() || wanted.is_null() => {}
            Ok(_) => return Ok(false),
            Err(found) => mistake = mistake.or(Some(found)),
        }
    }
    mistake.map_or(Ok(false), Err)
}

fn any_item(items: &[Value], wanted: &Value, test: Test) -> Result<bool, Mistake> {
    any(items.iter().map(|item| (item, wanted)), |item, wanted| {
        test(item, wanted).map_err(|mistake| mistake.inside(item))
    })
}

/// Orders numbers and times. Other text has no order, or "10" would be less than "9".
pub(super) fn order(seen: &Value, wanted: &Value) -> Result<Ordering, Mistake> {
    match (seen, wanted) {
        (Value::Number(a), Value::Number(b)) => Ok(number::compare(a, b)),
        (Value::String(a), Value::String(b)) => match (instant(a), instant(b)) {
            (Some(a), Some(b)) => Ok(a.cmp(&b)),
            (None, None) => local_time(a).zip(local_time(b)).map(|(a, b)| a.cmp(&b)).ok_or(
                Mistake::Other("but only numbers and times have an order (`number` reads text)"),
            ),
            _ => Err(Mistake::Other("but only one side is a time with a zone")),
        },
        _ if a_type(seen) == a_type(wanted) => {
            Err(Mistake::Other("but only numbers and times have an order"))
        }
        _ => Err(Mistake::Type(a_type(wanted))),
    }
}

pub(super) fn looks_like_a_date(text: &str) -> bool {
    matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..]) && !text.ends_with(']')
}

fn instant(text: &str) -> Option<Timestamp> {
    looks_like_a_date(text).then(|| text.parse().ok())?
}

/// A date, or a time without a zone, as SQL databases write them.
fn local_time(text: &str) -> Option<DateTime> {
    looks_like_a_date(text).then(|| text.parse().ok())?
}

/// A substring of a string, or an element of an array.
pub(super) fn contains(seen: &Value, wanted: &Value) -> Result<bool, Mistake> {
    match (seen, wanted) {
        (Value::String(text), Value::String(part)) => Ok(text.contains(part.as_str())),
        (Value::String(_), _) => Err(Mistake::Type(a_type(wanted))),
        (Value::Array(items), _) => any_item(items, wanted, equal),
        _ => Err(Mistake::Other("which is neither a string nor an array")),
    }
}

pub(super) fn is_in(seen: &Value, list: &Value) -> Result<bool, Mistake> {
    let list = list.as_array().ok_or(Mistake::Other("but what follows `in` is not a list"))?;
    any(list.iter().map(|wanted| (seen, wanted)), equal)
}

/// Whether `wanted` is a deep subset of `seen`. The order of an array does not matter.
pub(super) fn includes(seen: &Value, wanted: &Value) -> Result<bool, Mistake> {
    match (seen, wanted) {
        (Value::Null, Value::Object(_) | Value::Array(_)) => Err(Mistake::Type(a_type(wanted))),
        _ => subset(seen, wanted),
    }
}

pub(super) fn subset(seen: &Value, wanted: &Value) -> Result<bool, Mistake> {
    match (seen, wanted) {
        (Value::Object(seen), Value::Object(wanted)) => {
            every(wanted.iter().map(|(key, wanted)| (seen.get(key), wanted)), subset)
        }
        (Value::Array(items), Value::Array(wanted)) => has_each(items, wanted),
        _ => equal(seen, wanted),
    }
}
