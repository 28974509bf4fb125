//! A call's metadata: as it is sent, as it is observed, and the credentials in it.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::BASE64_STANDARD;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use uat_plugin_api::Error;

use crate::keys::Table;

/// A binary value may come with its padding or without.
pub const BINARY: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The names that the call itself sets, and those that HTTP/2 forbids.
const RESERVED: [&str; 12] = [
    "connection",
    "content-length",
    "content-type",
    "grpc-accept-encoding",
    "grpc-encoding",
    "grpc-timeout",
    "host",
    "keep-alive",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// The trailers that are observed as `code` and `error`.
pub const STATUS: [&str; 3] = ["grpc-status", "grpc-message", "grpc-status-details-bin"];

/// What a call sends, by lower-case name.
pub struct Metadata(Table);

impl Metadata {
    /// A check's own names replace those of the settings.
    pub fn new(defaults: &Table, own: Option<&Table>) -> Self {
        let all = defaults.iter().chain(own.into_iter().flatten());
        Self(all.map(|(name, value)| (name.to_ascii_lowercase(), value.clone())).collect())
    }

    /// Each name with each of its values. One that is no string, number or boolean is `None`.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, Option<String>)> {
        self.0.iter().flat_map(|(name, value)| {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            values.iter().map(move |value| match value {
                Value::String(text) => (name.as_str(), Some(text.clone())),
                Value::Number(_) | Value::Bool(_) => (name.as_str(), Some(value.to_string())),
                _ => (name.as_str(), None),
            })
        })
    }

    /// No error shows a value, which may be a secret.
    pub fn headers(&self) -> Result<HeaderMap, Error> {
        let mut headers = HeaderMap::new();
        for (name, value) in self.pairs() {
            let refuse = |why: &str| Error::invalid(format!("the metadata `{name}` {why}"));
            let plain = name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it));
            let header = HeaderName::try_from(name).ok().filter(|_| plain);
            let header = header
                .ok_or_else(|| refuse("needs a name of letters, digits, `-`, `_` and `.`"))?;
            if RESERVED.contains(&name) {
                return Err(refuse("belongs to the protocol, and cannot be set"));
            }
            let value = value.ok_or_else(|| refuse("must be a string, a number or a boolean"))?;
            if is_binary(name) && BINARY.decode(&value).is_err() {
                return Err(refuse("ends in `-bin`, so its value must be base64"));
            }
            let printable = value.bytes().all(|it| (b' '..=b'~').contains(&it));
            let value = HeaderValue::try_from(value.trim()).ok().filter(|_| printable);
            let value = value.ok_or_else(|| {
                refuse("must be printable ASCII; send other text in base64, under a name in `-bin`")
            })?;
            headers.try_append(header, value).map_err(|_| refuse("is one too many"))?;
        }
        Ok(headers)
    }

    pub fn secrets(&self) -> Vec<String> {
        self.pairs().flat_map(|(name, value)| secrets(name, &value.unwrap_or_default())).collect()
    }
}

/// Strings by name, with repeats joined by `, `. The status has fields of its own.
pub fn observed(headers: &HeaderMap) -> BTreeMap<&str, String> {
    let shown = |name: &HeaderName| {
        let values = headers.get_all(name).into_iter().map(|value| match BINARY.decode(value) {
            Ok(bytes) if is_binary(name.as_str()) => BASE64_STANDARD.encode(bytes),
            _ => String::from_utf8_lossy(value.as_bytes()).into_owned(),
        });
        values.collect::<Vec<_>>().join(", ")
    };
    let names = headers.keys().filter(|name| !STATUS.contains(&name.as_str()));
    names.map(|name| (name.as_str(), shown(name))).collect()
}

pub fn secrets_in(headers: &HeaderMap) -> Vec<String> {
    let of = |(name, value): (&HeaderName, &HeaderValue)| {
        secrets(name.as_str(), &String::from_utf8_lossy(value.as_bytes()))
    };
    headers.iter().flat_map(of).collect()
}

fn is_binary(name: &str) -> bool {
    name.ends_with("-bin")
}

/// The value, if its name says that it is a credential, and the parts that could be seen alone.
fn secrets(name: &str, value: &str) -> Vec<String> {
    if !uat_shell::is_credential(name) {
        return Vec::new();
    }
    let decoded = |text: &str| String::from_utf8(BINARY.decode(text).ok()?).ok();
    let value = value.trim();
    let mut found = vec![value.to_owned()];
    if is_binary(name) {
        found.extend(decoded(value));
    } else if name.ends_with("cookie") {
        let pairs = value.split(';').take(if name == "cookie" { usize::MAX } else { 1 });
        found.extend(pairs.filter_map(|it| Some(it.split_once('=')?.1.trim().to_owned())));
    } else if let Some((scheme, token)) = value.split_once(' ') {
        found.push(token.trim().to_owned());
        if scheme.eq_ignore_ascii_case("basic") {
            let pair = decoded(token.trim()).unwrap_or_default();
            found.extend(pair.split_once(':').map(|(_, password)| password.to_owned()));
        }
    }
    found.retain(|it| !it.is_empty());
    found
}
