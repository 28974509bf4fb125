//! The keys of the verifier's table, and those of a check.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use uat_plugin_api::Error;
use uat_plugin_api::schemars::{self, JsonSchema};

/// Metadata as it is written: each name has a value, or a list of them.
pub type Table = BTreeMap<String, Value>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// `http://HOST:PORT`, or `https://HOST:PORT` for TLS. By default, the app's URL.
    pub url: Option<String>,
    /// The `.proto` files that describe the server. Without them, it is asked by reflection.
    pub proto: Option<Paths>,
    /// The folders that the imports of those files start from.
    pub import_paths: Option<Paths>,
    /// Sent with every call, reflection's too.
    #[serde(default)]
    pub metadata: Table,
    /// A PEM file of certificates to trust, beside the system's.
    pub ca: Option<PathBuf>,
    /// A PEM file of a client certificate.
    pub cert: Option<PathBuf>,
    /// A PEM file of its key. By default, the key is read from `cert`.
    pub key: Option<PathBuf>,
    /// Accepts any server certificate.
    #[serde(default, deserialize_with = "flag")]
    pub insecure: bool,
}

/// A path, or a list of paths.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Paths {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

impl Paths {
    pub fn as_slice(&self) -> &[PathBuf] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Many(paths) => paths,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Params {
    /// The request, in Protobuf's JSON form. By default, an empty one.
    #[serde(default, deserialize_with = "even_null")]
    pub message: Option<Value>,
    /// The requests of a method that takes a stream.
    pub send: Option<Vec<Value>>,
    /// Added to the metadata of the settings. An empty list leaves a name out.
    #[serde(default)]
    pub metadata: Table,
    /// Stops reading a stream after this many messages.
    #[serde(default, deserialize_with = "count")]
    pub receive: Option<NonZeroUsize>,
    /// Such as `200ms` or `2s`. Past it, the call's code is `DEADLINE_EXCEEDED`.
    deadline: Option<String>,
    /// Lets a read-only check call a method that is not marked free of side effects.
    #[serde(default, deserialize_with = "flag")]
    pub safe: bool,
}

/// A placeholder that gives null must not pass for a check with no `message`.
fn even_null<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(from).map(Some)
}

fn flag<'de, D: serde::Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    even_as_text(from, "true or false")
}

fn count<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<NonZeroUsize>, D::Error> {
    even_as_text(from, "a whole number from 1").map(Some)
}

/// `--var` and CSV give only text.
fn even_as_text<'de, D: serde::Deserializer<'de>, T: FromStr>(
    from: D,
    expected: &str,
) -> Result<T, D::Error> {
    let value = Value::deserialize(from)?;
    let parsed = value.as_str().map_or_else(|| value.to_string().parse(), str::parse);
    parsed.map_err(|_| serde::de::Error::custom(format!("expected {expected}, found {value}")))
}

impl Params {
    /// The requests, as the check has them.
    pub fn written(&self) -> Vec<Value> {
        self.send.clone().unwrap_or_else(|| vec![self.message.clone().unwrap_or_else(|| json!({}))])
    }

    pub fn deadline(&self) -> Result<Option<Duration>, Error> {
        let Some(text) = &self.deadline else { return Ok(None) };
        let read = |(unit, seconds): (&str, f64)| {
            let count: f64 = text.strip_suffix(unit)?.trim().parse().ok()?;
            Duration::try_from_secs_f64(count * seconds).ok().filter(|it| !it.is_zero())
        };
        let found = [("ms", 0.001), ("s", 1.0), ("m", 60.0)].into_iter().find_map(read);
        found.map(Some).ok_or_else(|| {
            Error::invalid(format!("`deadline` is {text:?}; write a time such as 200ms, 2s or 1m"))
        })
    }
}
