//! A check as it is written.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Texts, Values};
use crate::source::{At, Entries, TextOr};

/// One call to a verifier, or the use of a flow. Any other key is a parameter of the verifier.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[schemars(rename = "Check", extend("if" = { "required": ["use"] }, "then" = keys_beside_use()))]
pub struct CheckFile {
    /// `http`, `sql`, `command`, `redis`, `browser`, `manual`, or a plugin's or an instance's name.
    pub kind: Option<At<String>>,
    /// The request, statement, shell line or code.
    pub text: Option<At<String>>,
    /// Expectations: `[every|some] PATH [FUNCTION…] [not] OPERATOR [VALUE]`.
    #[serde(default)]
    pub expect: Texts,
    /// Variables to set from the observation. Beside `use`, new names for the flow's captures.
    #[serde(default)]
    pub capture: Entries<At<TextOr<CaptureFile>>>,
    /// Like `capture`, but the values are masked in all output.
    #[serde(default)]
    pub secret: Entries<At<TextOr<CaptureFile>>>,
    /// How long one call may take; 30s by default.
    pub timeout: Option<At<String>>,
    /// Repeat the check, read-only, until it holds, for at most this long.
    pub within: Option<At<String>>,
    /// Repeat the check, read-only, until it holds, at most so many times.
    pub retry: Option<At<RetryFile>>,
    /// Repeat the check, read-only, for this long; it must hold every time.
    pub holds: Option<At<String>>,
    /// The name of a flow to play here.
    #[serde(rename = "use")]
    pub flow: Option<At<String>>,
    /// Variables for the flow.
    pub with: Option<At<Values>>,
    /// A condition, such as `{{stage}} == 'prod'`. If it is false, the check is left out.
    #[serde(rename = "if")]
    pub condition: Option<At<String>>,
    #[serde(rename = "*")]
    #[schemars(skip)]
    pub params: Values,
}

/// The schema of the keys that are uat's own only beside `use`.
fn keys_beside_use() -> Value {
    serde_json::json!({
        "properties": {
            "use": true, "with": true, "if": true, "capture": true, "secret": true,
            "vars": {
                "description": "Variables for the flow, filled once before it begins.",
                "type": "object",
            },
            "each": {
                "description": "A list, or a placeholder for one. The flow is played for each item, as `{{item}}`.",
                "type": ["string", "array"],
            },
            "until": {
                "description": "A condition, such as `{{next}} == null`. The flow is played again until it holds.",
                "type": "string",
            },
            "max": {
                "description": "After how many rounds `until` fails; 100 by default.",
                "type": "integer",
                "minimum": 1,
            },
        },
        "additionalProperties": false,
    })
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[schemars(rename = "Capture", deny_unknown_fields)]
pub struct CaptureFile {
    pub path: String,
    /// Capture this pattern's first group.
    pub regex: Option<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[schemars(rename = "Retry", deny_unknown_fields)]
pub struct RetryFile {
    /// How many more attempts may follow the first.
    #[schemars(range(min = 1))]
    pub times: At<u32>,
    /// The pause before each of them, such as `1s`.
    pub interval: At<String>,
}
