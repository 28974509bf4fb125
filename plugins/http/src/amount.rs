//! How many events or messages a check waits for.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use uat_plugin_api::schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::fields::{Forms, Scalar};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub enum Amount {
    Count(usize),
    /// Until the server ends the stream.
    All,
}

impl Amount {
    pub fn is_reached_by(self, came: usize) -> bool {
        matches!(self, Self::Count(count) if came >= count)
    }

    /// Says that only `came` of these `things` did, and `then` what happened.
    pub fn shortfall(self, came: usize, things: &str, then: &str) -> String {
        match self {
            Self::Count(count) => format!("{came} of {count} {things} came, and then {then}"),
            Self::All => format!("{things} were read to the end: {came} came, and then {then}"),
        }
    }
}

impl Forms for Amount {
    const FORMS: &str = r#"a whole number or "all""#;
}

/// A variable from the command line or a CSV file gives its number as a string.
impl TryFrom<Value> for Amount {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match Scalar::try_from(value)?.0.as_str() {
            "all" => Ok(Self::All),
            text => (text.parse().map(Self::Count))
                .map_err(|_| format!("expected {}, found `{text}`", Self::FORMS)),
        }
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": Self::FORMS,
            "anyOf": [{ "type": "integer", "minimum": 0 }, { "const": "all" }]
        })
    }
}
