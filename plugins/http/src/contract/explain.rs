//! Words for the validator's errors, which name places as a recipe would.

use std::fmt::Write as _;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Cause;
use serde_json::{Number, Value};

use super::bundle::Direction;

/// A longer value is described instead. To cut it would keep the harness from masking a secret.
const LONGEST_SHOWN: usize = 40;
const MARK: &str = "\u{fdd0}";

/// What a violation may repeat of a value. The harness masks a secret only where it is whole, and a
/// value that was split, decoded or read as a number may be a piece of one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quote {
    All,
    /// The names of its properties.
    Names,
    /// Only names that its schema has.
    Nothing,
}

impl Quote {
    /// A secret may be pasted anywhere into a request, and be the whole of its body.
    pub fn of_json(direction: Direction) -> Self {
        if direction == Direction::Response { Self::All } else { Self::Names }
    }

    /// For a `value` that was read from `text`.
    pub fn of_text(direction: Direction, text: &str, value: &Value) -> Self {
        let is_same = value.as_str().or(value.as_number().map(Number::as_str)) == Some(text);
        if direction == Direction::Response && is_same { Self::All } else { Self::Nothing }
    }
}

/// The value that was validated, and what it is called.
pub struct Subject<'a> {
    pub name: &'a str,
    pub value: &'a Value,
    pub quote: Quote,
}

/// Adds a sentence for each fault, with the pointer to the keyword that it breaks.
pub fn explain(error: &ValidationError, subject: &Subject, found: &mut Vec<(String, String)>) {
    if let Cause::AnyOf { context } | Cause::OneOfNotValid { context } = error.kind()
        && let Some(branch) = meant(error, context)
    {
        return branch.iter().for_each(|it| explain(it, subject, found));
    }
    let place = place(subject, error);
    let words = |error: &ValidationError| {
        let words = error.masked_with(MARK).to_string().replace('"', "'");
        words.replace(MARK, &shown(error.instance(), subject.quote))
    };
    let what = match error.kind() {
        Cause::FalseSchema => format!("{place} must not be there"),
        Cause::Not { .. } => format!("{place} fits a schema that it must not"),
        Cause::Required { property: Value::String(property) } => {
            format!("the required {} is missing", step(place, property))
        }
        Cause::AdditionalProperties { unexpected }
        | Cause::UnevaluatedProperties { unexpected }
            if subject.quote == Quote::Nothing || unexpected.iter().any(|it| it.contains('"')) =>
        {
            format!("{place} has a property that is not allowed")
        }
        Cause::UnevaluatedItems { .. } => format!("{place} has an item that is not allowed"),
        Cause::PropertyNames { error } => format!("among the names in {place}, {}", words(error)),
        _ => format!("at {place}, {}", words(error)),
    };
    found.push((what, error.schema_path().to_string()));
}

/// The errors of the one branch that the value seems to be meant for: the others are for another
/// type, such as null, or for an object with another tag.
fn meant<'a>(
    choice: &ValidationError,
    branches: &'a [Vec<ValidationError<'static>>],
) -> Option<&'a [ValidationError<'static>]> {
    let here = choice.instance_path().as_str();
    let is_other_type = |it: &ValidationError| {
        matches!(it.kind(), Cause::Type { .. }) && it.instance_path().as_str() == here
    };
    let is_other_tag = |it: &ValidationError| {
        let above = it.instance_path().as_str().rsplit_once('/').map(|(above, _)| above);
        matches!(it.kind(), Cause::Enum { .. } | Cause::Constant { .. }) && above == Some(here)
    };
    let mut left: Vec<_> = branches.iter().collect();
    for rules_out in
        [&is_only_for_null as &dyn Fn(&ValidationError) -> bool, &is_other_type, &is_other_tag]
    {
        if left.len() > 1 {
            left.retain(|branch| !branch.iter().any(rules_out));
        }
    }
    if let [only] = left[..] { Some(only) } else { None }
}

fn is_only_for_null(error: &ValidationError) -> bool {
    matches!(error.kind(), Cause::Type { .. })
        && error.masked().to_string().ends_with("type \"null\"")
}

/// `json.items[0].price`.
fn place(subject: &Subject, error: &ValidationError) -> String {
    let (mut place, mut value) = (subject.name.to_owned(), subject.value);
    let way = format!("{}/", error.evaluation_path());
    for escaped in error.instance_path().as_str().split('/').skip(1) {
        let key = escaped.replace("~1", "/").replace("~0", "~");
        if let (true, Ok(at)) = (value.is_array(), key.parse::<usize>()) {
            let _ = write!(place, "[{at}]");
            value = &value[at];
        } else {
            let is_shown =
                subject.quote != Quote::Nothing || way.contains(&format!("/properties/{escaped}/"));
            place = if is_shown { step(place, &key) } else { place + ".*" };
            value = &value[&key];
        }
    }
    place
}

fn step(mut place: String, key: &str) -> String {
    let is_plain =
        !key.is_empty() && key.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
    place.extend(if is_plain { [".", key, ""] } else { ["['", key, "']"] });
    place
}

fn shown(value: &Value, quote: Quote) -> String {
    match value {
        Value::String(_) if quote != Quote::All => "the string".into(),
        Value::Number(_) if quote != Quote::All => "the number".into(),
        Value::String(text) if text.len() <= LONGEST_SHOWN && !text.contains(['"', '\\', '\n']) => {
            format!("'{text}'")
        }
        Value::String(text) => format!("a string of {} characters", text.chars().count()),
        Value::Number(number) if number.as_str().len() > LONGEST_SHOWN => "a long number".into(),
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(_) => "an object".into(),
        other => other.to_string(),
    }
}
