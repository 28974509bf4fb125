//! The keys that an http check may have.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use uat_plugin_api::schemars::{self, JsonSchema};

use crate::amount::Amount;
use crate::fields::{Fields, Forms, Scalar, TextOr};

/// The parameters of an http check.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Params {
    /// Request headers. A list repeats the header; an empty list removes a default one.
    pub(crate) headers: Fields,
    /// Added to the URL's query. A list repeats the name.
    pub(crate) query: Fields,
    /// A JSON body. A string is JSON text, sent as written.
    #[serde(deserialize_with = "even_null", skip_serializing)]
    pub(crate) json: Option<Value>,
    /// A URL-encoded form body.
    pub(crate) form: Option<Fields>,
    /// A multipart form body, of texts and files.
    pub(crate) multipart: Option<Fields<TextOr<FormPart>>>,
    /// A raw body: text, or a file.
    #[schemars(description = TextOr::<BodyFile>::FORMS)]
    pub(crate) body: Option<TextOr<BodyFile>>,
    /// Credentials for the Authorization header.
    #[schemars(description = Auth::FORMS)]
    pub(crate) auth: Option<Auth>,
    /// Whether to follow redirects.
    pub(crate) follow: Option<bool>,
    /// `false` sends none of the jar's cookies, and keeps none.
    pub(crate) cookies: Option<bool>,
    /// The only servers that the request and its redirects may go to, as `host` or `host:port`.
    pub(crate) hosts: Option<Vec<String>>,
    /// Names for CSS selectors, observed under `selected`. One in a list gives every match.
    #[schemars(with = "Option<Fields<String>>")]
    pub(crate) select: Option<Map<String, Value>>,
    /// Names for XPath expressions, observed under `selected`. One in a list gives every match.
    #[schemars(with = "Option<Fields<XPath>>")]
    pub(crate) xpath: Option<Map<String, Value>>,
    /// The namespace that each prefix in `xpath` stands for; by default the document's own.
    pub(crate) namespaces: BTreeMap<String, String>,
    /// How many Server-Sent Events or NDJSON lines to read: a whole number or "all".
    pub(crate) events: Option<Amount>,
    /// Declares that the request changes nothing, so that a read-only check may send it.
    pub(crate) safe: bool,
    /// `false` does not hold this check to the OpenAPI document.
    pub(crate) contract: Option<bool>,
}

/// `null` is a JSON body too.
fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// A part of a multipart body: give `file` or `text`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FormPart {
    /// The file to send, from the project's folder.
    pub file: Option<PathBuf>,
    /// Whether to fill the file's placeholders, escaped for its media type.
    #[serde(default)]
    pub template: bool,
    /// The content itself.
    pub text: Option<Scalar>,
    /// The name that the server sees; by default the file's own.
    pub filename: Option<String>,
    /// The media type; by default it follows the name's extension.
    #[serde(rename = "type")]
    pub media_type: Option<String>,
}

/// A body that is read from a file.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BodyFile {
    /// The file to send, from the project's folder.
    pub file: PathBuf,
    /// Whether to fill the file's placeholders, escaped for its media type.
    #[serde(default)]
    pub template: bool,
}

/// Credentials for the Authorization header.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = Auth::FORMS)]
pub enum Auth {
    /// `"username:password"`, or a table of the two.
    Basic(TextOr<Login>),
    /// A token.
    Bearer(Scalar),
}

/// The two halves of basic authentication.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Login {
    username: Scalar,
    password: Scalar,
}

impl Forms for Auth {
    const FORMS: &str = concat!(
        r#"{ bearer = "TOKEN" }, { basic = "USER:PASSWORD" } "#,
        r#"or { basic = { username = "USER", password = "PASSWORD" } }"#
    );
}

impl Forms for TextOr<Login> {
    const FORMS: &str = r#""USER:PASSWORD" or { username = "USER", password = "PASSWORD" }"#;
}

impl Forms for TextOr<BodyFile> {
    const FORMS: &str = r#""TEXT" or { file = "PATH" } (a table may add `template`)"#;
}

impl Forms for TextOr<FormPart> {
    const FORMS: &str = r#""TEXT", { file = "PATH" } or { text = "TEXT" } (a table may add `filename`, `type` and `template`)"#;
}

/// The strings of `select`.
impl Forms for String {
    const FORMS: &str = r#""SELECTOR" or "SELECTOR@ATTRIBUTE""#;
}

/// An XPath 1.0 expression.
#[derive(JsonSchema)]
#[schemars(inline)]
struct XPath(#[expect(dead_code, reason = "only its schema is used")] String);

impl Forms for XPath {
    const FORMS: &str = r#"a path such as "//item/title", or another XPath expression"#;
}

impl Auth {
    /// The value of the Authorization header.
    pub fn header(&self) -> String {
        match self {
            Self::Basic(TextOr::Text(pair)) => basic(&pair.0),
            Self::Basic(TextOr::Table(Login { username, password })) => {
                basic(&format!("{}:{}", username.0, password.0))
            }
            Self::Bearer(token) => format!("Bearer {}", token.0),
        }
    }
}

/// The Authorization header for `username:password`.
pub fn basic(pair: &str) -> String {
    let colon = if pair.contains(':') { "" } else { ":" };
    format!("Basic {}", BASE64_STANDARD.encode(format!("{pair}{colon}")))
}
