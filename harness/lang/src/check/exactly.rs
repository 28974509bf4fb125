//! `exactly` after a comparison: strings are compared by their letters, even if they are times.

use serde_json::Value;

pub(super) const WORD: &str = "exactly";

/// A copy that compares with another such copy as the originals do, but has no string that reads
/// as a time.
pub(super) fn without_times(value: &Value) -> Value {
    match value {
        Value::String(text) => format!("time {text}").into(),
        Value::Array(items) => items.iter().map(without_times).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, it)| (name.clone(), without_times(it))).collect()
        }
        other => other.clone(),
    }
}
