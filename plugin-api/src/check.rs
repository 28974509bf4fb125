//! What the harness asks a verifier to observe.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// One call to a verifier.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Check<P> {
    /// The check's `text`, with each placeholder replaced by its value as it is.
    pub text: String,
    /// The same text in pieces. Build queries and command lines from these, so that a value can
    /// never become syntax.
    pub parts: Vec<Part>,
    /// The check's other keys.
    pub params: P,
    /// The pieces of each parameter that was written as a string with placeholders, by its key.
    /// Ask for them with [`capability::PARAM_PARTS`](crate::capability::PARAM_PARTS).
    /// [`capability::NESTED_PARTS`](crate::capability::NESTED_PARTS) adds the strings within
    /// lists and tables, by their JSON pointer, such as `/send/0`.
    pub param_parts: BTreeMap<String, Vec<Part>>,
    /// The pieces of each file that a parameter names as `{ file = "PATH", template = true }`, by
    /// its PATH. Ask for them with [`capability::FILE_PARTS`](crate::capability::FILE_PARTS).
    pub file_parts: BTreeMap<String, Vec<Part>>,
    /// Whether the check must leave everything as it is.
    pub read_only: bool,
    /// How long the check may take. Shortly after it, the harness ends the plugin's process.
    pub timeout: Duration,
    /// Whether the last call was for this same check, which `within` or `holds` now repeats. A
    /// verifier that takes messages from a queue should show it the same ones again.
    pub repeated: bool,
    /// Whether this is a verify made ahead of its scenario. It should take nothing from a queue.
    pub beforehand: bool,
    /// The present session of each instance of the plugins that
    /// [`Description::reads_sessions_of`](crate::Description::reads_sessions_of) names, by its
    /// `kind`. One that has none is null.
    pub sessions: BTreeMap<String, Value>,
}

/// A piece of a check's text.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Part {
    /// What the recipe's author wrote.
    Text(String),
    /// The value of a placeholder.
    Value(Literal),
}

impl Part {
    /// A piece that the recipe's author wrote.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// The value of a placeholder.
    pub fn value(value: impl Into<Value>) -> Self {
        Self::Value(Literal::from(&value.into()))
    }

    /// The piece as it stands in [`Check::text`].
    pub fn as_text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Value(value) => value.as_text(),
        }
    }
}

/// A placeholder's value: any JSON, with every digit of a number kept.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Literal(Box<RawValue>);

impl Literal {
    /// The value as JSON text.
    pub fn as_json(&self) -> &str {
        self.0.get()
    }

    /// A string's own characters, or any other value's JSON text.
    pub fn as_text(&self) -> Cow<'_, str> {
        serde_json::from_str(self.as_json()).map_or(Cow::Borrowed(self.as_json()), Cow::Owned)
    }

    /// The value, parsed. A number past 64 bits may be rounded: [`Self::as_json`] has it whole.
    pub fn to_value(&self) -> Value {
        serde_json::from_str(self.as_json()).unwrap_or_else(|_| self.as_json().into())
    }
}

impl From<&Value> for Literal {
    fn from(value: &Value) -> Self {
        Self(serde_json::value::to_raw_value(value).unwrap_or_default())
    }
}
