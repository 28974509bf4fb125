//! The settings in uat.toml, and the parameters of a check.

use std::collections::BTreeMap;

use serde::Deserialize;
use uat_plugin_api::schemars::{self, JsonSchema};
use uat_plugin_api::{Error, Literal};

/// The defaults for every check.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Environment variables, added to those that uat was started with.
    #[serde(default)]
    pub(crate) env: BTreeMap<String, Text>,
    /// The working directory, relative to the project's folder.
    pub(crate) cwd: Option<String>,
}

/// What a check may add to its `text`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Params {
    /// A program and its arguments, run without a shell, in place of `text`.
    pub(crate) argv: Option<Vec<Text>>,
    /// Standard input: a string as it is, any other value as JSON.
    pub(crate) stdin: Option<Text>,
    /// Environment variables, added to those of the settings.
    #[serde(default)]
    pub(crate) env: BTreeMap<String, Text>,
    /// The working directory, relative to the project's folder.
    pub(crate) cwd: Option<String>,
    /// The JUnit XML report that the command writes, or a folder of them, from its working directory.
    pub(crate) junit: Option<String>,
}

/// A string as it is, or any other value as JSON.
// A lone placeholder keeps its type, so `PORT = "{{port}}"` arrives as a number.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(from = "Literal")]
#[schemars(with = "serde_json::Value", inline)]
pub(crate) struct Text(pub String);

impl From<Literal> for Text {
    fn from(value: Literal) -> Self {
        Self(value.as_text().into_owned())
    }
}

/// Refuses variables that would not reach a command: `sh` drops those that it cannot name.
pub(crate) fn check_env<'a>(
    env: impl IntoIterator<Item = (&'a String, &'a Text)>,
) -> Result<(), Error> {
    for (name, Text(value)) in env {
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name {
            return Err(Error::invalid(format!(
                "`env` has {name:?}, but a name is letters, digits and `_`, and opens with no digit"
            )));
        }
        if value.contains('\0') {
            return Err(Error::invalid(format!("`env.{name}` cannot hold a NUL character")));
        }
    }
    Ok(())
}
