//! Where the server is, and how it is reached.

use std::sync::Arc;

use http::Uri;
use rustls::ClientConfig;
use uat_plugin_api::{Context, Error};

use crate::keys::Settings;
use crate::tls;

#[derive(Clone)]
pub struct Server {
    /// `HOST:PORT`, with an IPv6 address in brackets.
    pub address: String,
    pub tls: Option<Arc<ClientConfig>>,
    /// The most bytes that a call may bring.
    pub limit: usize,
}

impl Server {
    pub fn new(settings: &Settings, context: &Context) -> Result<Self, Error> {
        let (address, secure) = locate(settings, context)?;
        let tls = secure.then(|| tls::config(settings, &context.root)).transpose()?;
        Ok(Self { address, tls, limit: context.observation_limit })
    }

    /// Refuses what shows without the app's URL, and without files that a service may yet write.
    pub fn validate(settings: &Settings) -> Result<(), Error> {
        if settings.key.is_some() && settings.cert.is_none() {
            return Err(Error::invalid("`key` needs `cert`"));
        }
        settings.url.as_ref().map_or(Ok(()), |_| locate(settings, &Context::default()).map(drop))
    }

    /// Follows an app that has moved to another port.
    pub fn follow(&mut self, settings: &Settings, context: &Context) -> Result<(), Error> {
        if locate(settings, context)? != (self.address.clone(), self.tls.is_some()) {
            *self = Self::new(settings, context)?;
        }
        Ok(())
    }

    /// The error of a connection that ended before any answer.
    pub fn unanswered(&self, cause: &dyn std::fmt::Display) -> Error {
        let hint = match self.tls {
            None => "one without TLS",
            Some(_) => "does it want a client certificate",
        };
        Error::unavailable(format!(
            "{} gave no answer: {cause}. Is it a gRPC server, and {hint}?",
            self.address
        ))
    }

    pub fn host(&self) -> &str {
        self.address.rsplit_once(':').map_or("", |(host, _)| host).trim_matches(['[', ']'])
    }
}

/// The address, and whether it takes TLS. No error quotes the URL, which may hold a password.
fn locate(settings: &Settings, context: &Context) -> Result<(String, bool), Error> {
    let url = settings.url.as_ref().or(context.url.as_ref());
    let url =
        url.ok_or_else(|| Error::invalid("the app has no URL, so the settings need `url`"))?;
    let malformed =
        || Error::invalid("`url` must be http://HOST:PORT, or https://HOST:PORT for TLS");
    let url: Uri = url.parse().map_err(|_| malformed())?;
    let (secure, usual_port) = match url.scheme_str() {
        Some("http" | "grpc") => (false, 80),
        Some("https" | "grpcs") => (true, 443),
        _ => return Err(malformed()),
    };
    let authority = url.authority().filter(|it| !it.host().is_empty()).ok_or_else(malformed)?;
    if authority.as_str().contains('@') {
        return Err(Error::invalid("`url` cannot hold a login; send credentials as `metadata`"));
    }
    let has_path = url.path() != "/" || url.query().is_some();
    let has_bad_port = authority.port().is_none() && authority.as_str() != authority.host();
    if has_bad_port || has_path && settings.url.is_some() {
        return Err(malformed());
    }
    if !secure && (settings.ca.is_some() || settings.cert.is_some()) {
        return Err(Error::invalid("`ca` and `cert` are for TLS, which needs an https:// `url`"));
    }
    Ok((format!("{}:{}", authority.host(), authority.port_u16().unwrap_or(usual_port)), secure))
}
