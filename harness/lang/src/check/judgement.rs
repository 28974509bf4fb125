//! What goes into judging, and what comes out.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::compare::type_name;
use super::path::FieldTypes;
use super::{JsonRef, Schema, Snapshot, SyntaxError, clip, did_you_mean};

/// A verifier's observation.
#[derive(Debug, Clone, Copy)]
pub struct Observed<'a> {
    pub value: JsonRef<'a>,
    /// The fields that were cut at a size limit.
    pub truncated: &'a [String],
    /// The fields that are absent because their source could not be read, each with the reason.
    pub unread: &'a BTreeMap<String, String>,
    /// Every field that the verifier can observe, or none if it does not say.
    pub declared: &'a [String],
    /// The names that can stand below those, or nothing if it does not say.
    pub field_types: &'a FieldTypes,
}

impl<'a> Observed<'a> {
    /// An observation of which nothing was cut, left unread or declared.
    pub fn whole(value: impl Into<JsonRef<'a>>) -> Self {
        static NONE: BTreeMap<String, String> = BTreeMap::new();
        static UNTYPED: FieldTypes = FieldTypes::new();
        Self {
            value: value.into(),
            truncated: &[],
            unread: &NONE,
            declared: &[],
            field_types: &UNTYPED,
        }
    }
}

/// Opens a key of `unread` whose field is empty only because its content was not sent.
pub(super) const UNSENT: &str = "unsent:";

/// The files that expectations name, read beforehand.
pub trait Files {
    fn schema(&self, _name: &str) -> Option<&Schema> {
        None
    }

    /// The snapshot, or why there is none.
    fn snapshot(&self, name: &str) -> Result<Arc<Snapshot>, String> {
        Err(format!("{name} was not read"))
    }
}

impl Files for () {}

pub const NO_FILES: &dyn Files = &();

/// Says so if a verifier that declares its fields has none of this name.
pub fn unknown_field(field: &str, declared: &[String]) -> Option<SyntaxError> {
    if declared.is_empty() || declared.iter().any(|it| it == field) {
        return None;
    }
    let help = did_you_mean(field, declared)
        .unwrap_or_else(|| format!("the fields are {}", declared.join(", ")));
    Some(SyntaxError::new(format!("this verifier never observes `{field}`")).help(help))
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
    /// Where two structures or long texts differ, a line each. These are masked and short already.
    pub diff: Vec<String>,
    /// A snapshot file, and the value that it would have to hold.
    pub snapshot: Option<Box<(String, Value)>>,
    pub(super) cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// The test was made, and came out false.
    NotSo,
    /// It could not be made: something is missing, or of the wrong type.
    Mistake,
}

impl Miss {
    pub(super) fn of_data(seen: String) -> Self {
        Self { shows_data: true, ..Self::of_nothing(seen) }
    }

    pub(super) fn of_nothing(seen: String) -> Self {
        let (diff, cause) = (Vec::new(), Cause::Mistake);
        Self { seen, focus: None, shows_data: false, diff, snapshot: None, cause }
    }

    /// The same miss with nothing of the value in it.
    pub(super) fn withheld(self) -> Self {
        let seen = match self.cause {
            // What names no value is safe, and says more.
            _ if !self.shows_data && self.seen.starts_with("nothing") => self.seen,
            Cause::NotSo => "[REDACTED], which is made from a secret".to_owned(),
            Cause::Mistake => {
                "[REDACTED], which is made from a secret and is of the wrong type or form"
                    .to_owned()
            }
        };
        Self { cause: self.cause, ..Self::of_nothing(seen) }
    }
}

/// A value with its type, such as `"0" (string)`.
pub(super) fn describe(value: &Value) -> String {
    if value.is_null() { "null".to_owned() } else { format!("{value} ({})", type_name(value)) }
}

/// Shortens what was seen, and keeps what is said after a long value that [`describe`] gave.
pub fn clip_seen(seen: &str, max_chars: usize) -> String {
    let after = |name| [',', ';'].map(|mark| seen.find(&format!(" ({name}){mark} ")));
    match ["string", "array", "object", "number"].into_iter().flat_map(after).flatten().min() {
        Some(end) if end > max_chars / 2 && seen.len() > max_chars => {
            [clip(&seen[..end], max_chars / 2), clip(&seen[end..], max_chars / 2)].concat()
        }
        _ => clip(seen, max_chars).into_owned(),
    }
}

/// What is seen of a field whose source could not be read.
pub(super) fn describe_unread(field: &str, why: &str) -> String {
    format!("nothing: there is no \"{field}\" in the observation ({why})")
}
