//! Words for the validator's errors, which name places as a recipe would.

use std::fmt::Write as _;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Cause;
use serde_json::Value;

/// A longer value is described instead. To cut it would keep the harness from masking a secret.
const LONGEST_SHOWN: usize = 40;
const MARK: &str = "\u{fdd0}";

/// Adds a sentence for each fault, with the pointer to the keyword that it breaks. `whole` is the
/// value that was validated, and `name` what it is called.
pub fn explain(
    error: &ValidationError,
    name: &str,
    whole: &Value,
    found: &mut Vec<(String, String)>,
) {
    if let Cause::AnyOf { context } | Cause::OneOfNotValid { context } = error.kind()
        && let Some(branch) = meant(error, context)
    {
        return branch.iter().for_each(|it| explain(it, name, whole, found));
    }
    let place = place(name, whole, error.instance_path().as_str());
    let what = match error.kind() {
        Cause::FalseSchema => format!("{place} must not be there"),
        Cause::Not { .. } => format!("{place} fits a schema that it must not"),
        Cause::Required { property: Value::String(property) } => {
            format!("the required {} is missing", step(place, property))
        }
        _ => {
            let words = error.masked_with(MARK).to_string().replace('"', "'");
            format!("at {place}, {}", words.replace(MARK, &shown(error.instance())))
        }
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
fn place(name: &str, mut value: &Value, pointer: &str) -> String {
    let mut place = name.to_owned();
    for key in pointer.split('/').skip(1).map(|it| it.replace("~1", "/").replace("~0", "~")) {
        if let (true, Ok(at)) = (value.is_array(), key.parse::<usize>()) {
            let _ = write!(place, "[{at}]");
            value = &value[at];
        } else {
            place = step(place, &key);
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

fn shown(value: &Value) -> String {
    match value {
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
