//! The recipe language and its judging: placeholders, expectations, captures, durations and
//! secrets. Nothing here does I/O.

mod capture;
mod compare;
mod cursor;
mod duration;
mod error;
mod excerpt;
mod expectation;
mod json_template;
mod judgement;
mod mask;
mod number;
mod operand;
mod operator;
mod path;
mod pattern;
mod schemas;
mod subject;
mod suggest;
mod template;
#[cfg(test)]
mod tests;
mod vacuity;
mod verify_text;

pub use capture::Capture;
pub use duration::parse_duration;
pub use error::{SyntaxError, Unbound};
pub use excerpt::{clip, excerpt};
pub use expectation::Expectation;
pub use json_template::JsonTemplate;
pub use judgement::{Judgement, Miss, Observed, unknown_field};
pub use mask::{Masker, declared_names, declared_values, values_in_line};
pub use schemas::Schemas;
pub use suggest::{did_you_mean, nearest};
pub use template::{Lookup, Template, is_variable_name};
pub use verify_text::VerifyText;
