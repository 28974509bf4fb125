//! The keys of `[verifiers.http]`.

use std::path::PathBuf;

use serde::Deserialize;
use uat_plugin_api::schemars::{self, JsonSchema};
use uat_plugin_api::{Context, Error, Evidence};
use url::Url;

use crate::client::Tls;
use crate::fields::{Fields, Forms};
use crate::like::Like;
use crate::mode::Mode;
use crate::params::Auth;
use crate::request::{header, target};
use crate::secrets;

/// The settings of the http verifier.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Where relative targets go; by default the app's URL.
    pub(crate) url: Option<String>,
    /// Headers for every request. A check's own replace them by name.
    pub(crate) headers: Fields,
    /// Credentials for every request to the base URL's origin.
    #[schemars(description = Auth::FORMS)]
    pub(crate) auth: Option<Auth>,
    /// A PEM file of certificates to trust, beside the system's.
    pub(crate) ca: Option<PathBuf>,
    /// A PEM file with the client certificate and its chain.
    pub(crate) cert: Option<PathBuf>,
    /// A PEM file with the client certificate's key; by default the key is in `cert`.
    pub(crate) key: Option<PathBuf>,
    /// Accepts any server certificate.
    pub(crate) insecure: bool,
    /// The OpenAPI document that each exchange is held to: a file, or a URL.
    pub(crate) openapi: Option<String>,
    /// Fills URLs and reads responses as that tool does: "hurl" or "postman".
    pub(crate) like: Option<Like>,
}

impl Settings {
    /// Refuses settings that no request could use.
    pub(crate) fn validate(&self, context: &Context) -> Result<(), Error> {
        self.url.as_deref().map(base_url).transpose()?;
        for (name, value) in self.headers.pairs() {
            header(name, &value.0)?;
        }
        if let Some(auth) = &self.auth {
            header("authorization", &auth.header())?;
        }
        crate::contract::validate(self, context)?;
        self.tls(Mode::Run { root: &context.root }).validate()
    }

    /// Where relative targets go.
    pub(crate) fn base(&self, context: &Context) -> Result<Option<Url>, Error> {
        self.url.as_deref().or(context.url.as_deref()).map(base_url).transpose()
    }

    pub(crate) fn tls(&self, mode: Mode) -> Tls {
        let find = |file: &Option<PathBuf>| file.as_ref().map(|file| mode.path(file));
        Tls {
            ca: find(&self.ca),
            cert: find(&self.cert),
            key: find(&self.key),
            insecure: self.insecure,
        }
    }
}

fn base_url(text: &str) -> Result<Url, Error> {
    target::absolute(text).map_err(|error| {
        let mut evidence = Evidence::new();
        secrets::in_url(text, &mut evidence.secrets);
        Error::invalid(format!("the base URL: {error}")).with(evidence)
    })
}
