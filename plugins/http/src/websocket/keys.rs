//! The keys of `[verifiers.websocket]`, and of a websocket check.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use uat_plugin_api::schemars::{self, JsonSchema};

use crate::amount::Amount;
use crate::fields::{Fields, Forms, Scalar};
use crate::params::Auth;

/// The plugin whose cookies are shared, and the instance of it that is meant by default.
pub const HTTP: &str = "http";

/// The settings of the websocket verifier.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Where paths go; by default the app's URL.
    pub(super) url: Option<String>,
    /// Headers for every handshake. A check's own replace them by name.
    pub(super) headers: Fields,
    /// Credentials for every handshake with the base URL's origin.
    #[schemars(description = Auth::FORMS)]
    pub(super) auth: Option<Auth>,
    /// The instance of http whose cookies are sent, or `false` for none.
    pub(super) cookies: Option<Cookies>,
    /// A PEM file of certificates to trust, beside the system's.
    ca: Option<PathBuf>,
    /// A PEM file with the client certificate and its chain.
    cert: Option<PathBuf>,
    /// A PEM file with the client certificate's key; by default the key is in `cert`.
    key: Option<PathBuf>,
    /// Accepts any server certificate.
    insecure: bool,
}

/// The parameters of a websocket check.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Params {
    /// Text messages to send. A string is sent as it is, and any other value as JSON.
    pub(super) send: Vec<Value>,
    /// Binary messages to send, each in base64.
    pub(super) send_base64: Vec<String>,
    /// How many messages to wait for: a whole number or "all", which waits for the close.
    pub(super) receive: Option<Amount>,
    /// Closes the connection at the end of the check, with this code.
    pub(super) close: Option<u16>,
    /// Tells apart several connections to one URL.
    connection: Option<Scalar>,
    /// Headers of the handshake. A list repeats the header; an empty list removes a default one.
    pub(super) headers: Fields,
    /// Added to the URL's query. A list repeats the name.
    pub(super) query: Fields,
    /// Credentials for the Authorization header.
    #[schemars(description = Auth::FORMS)]
    pub(super) auth: Option<Auth>,
    /// The subprotocols to offer, of which the server must choose one.
    pub(super) subprotocols: Vec<String>,
    /// The instance of http whose cookies are sent, or `false` for none.
    pub(super) cookies: Option<Cookies>,
}

/// The name of an instance of http, or `false`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`cookies` is the name of an instance of http, or false")]
pub enum Cookies {
    Wanted(bool),
    Of(String),
}

impl Settings {
    pub(super) fn for_http(&self) -> crate::Settings {
        crate::Settings {
            like: None,
            url: self.url.as_ref().map(|url| with_http_scheme(url).unwrap_or(url.clone())),
            headers: self.headers.clone(),
            auth: self.auth.clone(),
            ca: self.ca.clone(),
            cert: self.cert.clone(),
            key: self.key.clone(),
            insecure: self.insecure,
            openapi: None,
        }
    }
}

impl Params {
    pub(super) fn connection_name(&self) -> &str {
        self.connection.as_ref().map_or("", |name| &name.0)
    }
}

/// A `ws` or `wss` URL as that of its handshake.
pub fn with_http_scheme(url: &str) -> Option<String> {
    let (scheme, rest) = url.trim_start().split_once("://")?;
    match &*scheme.to_ascii_lowercase() {
        "ws" => Some(format!("http://{rest}")),
        "wss" => Some(format!("https://{rest}")),
        _ => None,
    }
}
