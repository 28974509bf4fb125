//! A check's HTTP request as data, which `uat chaos` varies.
//!
//! A verifier that announces [`capability::HTTP_REQUESTS`](crate::capability::HTTP_REQUESTS)
//! implements [`Verifier::read_request`](crate::Verifier::read_request) and
//! [`Verifier::write_request`](crate::Verifier::write_request). It also takes on two duties when it
//! observes:
//!
//! - It takes the parameter `hosts`, a list of `host` or `host:port`, and sends to no other server,
//!   not even after a redirect. It refuses with [`ErrorKind::OutOfBounds`](crate::ErrorKind).
//! - Its observation has `status`, and where it can `headers`, `body`, `json`, `url` and
//!   `redirects`, as the http verifier's has.
//!
//! No placeholder has its value yet. In every string here, one stands as its name between [`OPEN`]
//! and [`CLOSE`], and all else is literal. Carry it along whole, and never encode it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Opens a placeholder. It is a Unicode noncharacter, so no text needs escaping.
pub const OPEN: char = '\u{fdd0}';
/// Closes a placeholder.
pub const CLOSE: char = '\u{fdd1}';

/// A check as a recipe has it, with its placeholders standing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct WrittenCheck {
    /// The check's `text`.
    pub text: String,
    /// Its other keys. They have no type, since a placeholder may stand for any value.
    pub params: Map<String, Value>,
}

impl WrittenCheck {
    /// A check with this text and these parameters.
    pub fn new(text: impl Into<String>, params: Map<String, Value>) -> Self {
        Self { text: text.into(), params }
    }
}

/// What a check sends. Anything that is left out, such as a raw body, is not varied.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HttpRequest {
    /// As in `POST`.
    pub method: String,
    /// A path or a URL, percent-encoded, without its query.
    pub url: String,
    /// The query, decoded.
    #[serde(default)]
    pub query: Vec<Field>,
    /// The headers that the check itself gives.
    #[serde(default)]
    pub headers: Vec<Field>,
    /// The headers that the settings add to those.
    #[serde(default)]
    pub default_headers: Vec<Field>,
    /// A body that is a JSON object or list. A placeholder may stand for a value, as a string.
    #[serde(default)]
    pub json: Option<Value>,
    /// A URL-encoded body, decoded.
    #[serde(default)]
    pub form: Vec<Field>,
    /// A multipart body.
    #[serde(default)]
    pub multipart: Vec<Field>,
    /// The scheme, such as `basic` or `bearer`, of credentials that the check gives otherwise than
    /// as a header.
    #[serde(default)]
    pub auth: Option<String>,
    /// Whether it sends the cookies of the verifier's session.
    #[serde(default)]
    pub cookies: bool,
    /// Whether it follows redirects.
    #[serde(default)]
    pub follow: bool,
    /// Whether its author says that it changes nothing, whatever the method.
    #[serde(default)]
    pub safe: bool,
}

impl HttpRequest {
    /// A request with nothing but a method and a URL.
    pub fn new(method: impl Into<String>, url: impl Into<String>) -> Self {
        Self {
            method: method.into(),
            url: url.into(),
            query: Vec::new(),
            headers: Vec::new(),
            default_headers: Vec::new(),
            json: None,
            form: Vec::new(),
            multipart: Vec::new(),
            auth: None,
            cookies: false,
            follow: false,
            safe: false,
        }
    }
}

/// A header, or one entry of a query or a form. A name may come more than once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Nothing if it is known only when the request is sent, as a file's content is.
    #[serde(default)]
    pub value: Option<String>,
    /// For a part of a multipart body that is sent as a file, the name that the server sees.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filename: Option<String>,
}

impl Field {
    /// A field that is no file.
    pub fn new(name: impl Into<String>, value: Option<String>) -> Self {
        Self { name: name.into(), value, filename: None }
    }
}

/// What a contract allows for one input of a request. Chaos tries the values at and beside these.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct InputLimits {
    /// `json`, `query`, `form`, `multipart` or `path`.
    #[serde(rename = "in")]
    pub part: String,
    /// A JSON pointer or a field's name. For the path, how many slashes of the request's `url` come
    /// before the segment.
    pub name: String,
    /// Whether the request must have it.
    pub required: bool,
    /// The bounds of a number, whether or not they are allowed themselves.
    pub bounds: Vec<serde_json::Number>,
    /// The bounds of a string's length, or of a list's.
    pub lengths: Vec<u64>,
    /// The only values that it may have, if there is such a list.
    pub values: Vec<Value>,
}

impl InputLimits {
    /// An input with no limits yet.
    pub fn new(part: impl Into<String>, name: impl Into<String>) -> Self {
        Self { part: part.into(), name: name.into(), ..Self::default() }
    }
}
