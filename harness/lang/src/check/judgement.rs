//! What goes into judging, and what comes out.

use serde_json::Value;

use super::compare::type_name;

/// A verifier's observation.
#[derive(Debug, Clone, Copy)]
pub struct Observed<'a> {
    pub value: &'a Value,
    /// The fields that were cut at a size limit.
    pub truncated: &'a [String],
}

/// The outcome of one expectation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Judgement {
    /// The expectation, with its placeholders filled.
    pub expected: String,
    /// `None` when it held.
    pub miss: Option<Miss>,
}

/// Why an expectation or a capture failed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Miss {
    /// What was there instead, at full length: mask it, then clip it.
    pub seen: String,
    /// A short text to look for in the check's output.
    pub focus: Option<String>,
    /// Whether `seen` quotes enough of the observation to hold a secret. What is missing does
    /// not, nor does a number as small as a status.
    pub shows_data: bool,
}

/// A value with its type, such as `"0" (string)`.
pub(super) fn describe(value: &Value) -> String {
    if value.is_null() { "null".to_owned() } else { format!("{value} ({})", type_name(value)) }
}
