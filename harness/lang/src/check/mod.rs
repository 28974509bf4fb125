//! The recipe language and its judging: placeholders, expectations, captures, durations and
//! secrets. Nothing here does I/O.

mod capture;
mod compare;
mod cursor;
mod diff;
mod document;
mod duration;
mod error;
mod exactly;
mod excerpt;
mod expectation;
mod expr;
mod json_template;
mod judgement;
mod mask;
mod members;
mod number;
mod operand;
mod path;
mod pattern;
mod placeholder;
mod property;
mod schemas;
mod snapshot;
mod subset;
mod suggest;
mod template;
#[cfg(test)]
mod tests;
mod undeclared;
mod variables;
mod verify_text;

pub use capture::Capture;
pub use document::{Document, JsonRef};
pub use duration::parse_duration;
pub use error::{SyntaxError, Unbound};
pub use excerpt::{clip, excerpt};
pub(crate) use expectation::ExpectationPool;
pub use expectation::{Condition, Expectation};
pub use expr::typed;
pub use json_template::{JsonTemplate, pointer};
pub use judgement::{Files, Judgement, Miss, NO_FILES, Observed, clip_seen, unknown_field};
pub use mask::{
    Masker, declared_names, declared_values, is_distinctive, says_secret, values_in_line,
};
pub(crate) use number::read as read_number;
pub use placeholder::{Placeholder, Stray, is_variable_name};
pub use schemas::Schema;
pub use snapshot::Snapshot;
pub use suggest::{Suggester, did_you_mean, nearest};
pub use template::{Template, spell};
pub use undeclared::Undeclared;
pub use variables::{Lookup, NO_VARIABLES, Variables, keeping_braces, known, standing_in};
pub use verify_text::VerifyText;
