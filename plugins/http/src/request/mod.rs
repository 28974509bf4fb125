//! Joins a check's text, its parameters and the settings into one request.

mod body;
mod curl_line;
mod read_only;
pub mod target;
mod template;

use percent_encoding::percent_decode_str;
use uat_plugin_api::{Check, Error, Evidence};
use ureq::http::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, EXPECT};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method};
use url::Url;

use crate::amount::Amount;
use crate::client::Tls;
use crate::fields::Fields;
use crate::mode::Mode;
use crate::params::{Auth, Params, basic};
use crate::response::events;
use crate::text::Draft;
use crate::{Settings, secrets};
pub use body::{Body, Source, url_encode};
pub use read_only::is_override;

/// All that is sent, but for the jar's cookies.
pub struct Request {
    pub method: Method,
    /// Without credentials or a fragment.
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Body>,
    pub follow: bool,
    /// Where it may go, if not everywhere.
    pub hosts: Option<Vec<String>>,
    pub tls: Tls,
    /// How much of a stream to read, in place of the whole body.
    pub events: Option<Amount>,
}

impl Request {
    pub fn build(
        draft: Draft,
        check: &Check<Params>,
        settings: &Settings,
        base: Option<&Url>,
        mode: Mode,
        evidence: &mut Evidence,
    ) -> Result<Self, Error> {
        let params = &check.params;
        let mut url = match mode {
            Mode::Run { .. } if let Some(like) = settings.like => {
                target::pasted(&draft.target, like, base)?
            }
            Mode::Run { .. } => target::resolve(&draft.target, base, &mut evidence.notes)?,
            Mode::Lint => target::foresee(&draft.target)?,
        };
        let query = body::url_encode(&params.query);
        for piece in draft.query.iter().chain([&query]) {
            target::add_query(&mut url, piece);
        }
        secrets::in_url(url.as_str(), &mut evidence.secrets);

        // Each layer replaces the headers of the one before it by name.
        let mut headers = HeaderMap::new();
        if params.events.is_some() {
            headers.insert(ACCEPT, HeaderValue::from_static(events::ACCEPT));
        }
        overlay(&mut headers, &settings.headers, settings.auth.as_ref(), mode)?;
        if !headers.is_empty() && base.is_some_and(|base| base.origin() != url.origin()) {
            drop_credentials(&mut headers);
        }
        if let Some(login) = take_login(&mut url, &mut evidence.secrets) {
            headers.insert(AUTHORIZATION, header("authorization", &login)?.1);
        }
        for (name, _) in &draft.headers {
            headers.remove(name);
        }
        for (name, value) in &draft.headers {
            if let Some(value) = value {
                append(&mut headers, name, value, mode)?;
            }
        }
        overlay(&mut headers, &params.headers, params.auth.as_ref(), mode)?;
        // A pasted length is wrong once a value changes, and the body is always sent at once.
        headers.remove(CONTENT_LENGTH);
        headers.remove(EXPECT);

        let body = Body::choose(draft.body, check, headers.get(CONTENT_TYPE), mode)?;
        let method = match draft.method {
            Some(name) if !mode.knows(&name) => Method::GET,
            Some(name) => Method::from_bytes(name.to_ascii_uppercase().as_bytes())
                .map_err(|_| Error::invalid(format!("`{name}` is not an HTTP method")))?,
            None if body.is_some() => Method::POST,
            None => Method::GET,
        };
        if let Some(body) = &body {
            let names = draft.headers.iter().map(|(name, _)| name);
            let mut names = names.chain(params.headers.0.iter().map(|(name, _)| name));
            let by_check = names.any(|name| name.eq_ignore_ascii_case("content-type"));
            let given = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
            if let Some(content_type) = body.content_type(given, by_check) {
                headers.insert(CONTENT_TYPE, header("content-type", &content_type)?.1);
            }
        }

        let follow = params.follow.unwrap_or(draft.follow);
        let (hosts, tls) = (params.hosts.clone(), draft.tls.or(settings.tls(mode)));
        Ok(Self { method, url, headers, body, follow, hosts, tls, events: params.events })
    }

    /// A GET with what the settings give to every request. It follows redirects within `hosts`.
    pub fn plain(
        mut url: Url,
        hosts: Vec<String>,
        settings: &Settings,
        base: Option<&Url>,
        mode: Mode,
    ) -> Result<Self, Error> {
        let mut headers = HeaderMap::new();
        overlay(&mut headers, &settings.headers, settings.auth.as_ref(), mode)?;
        if base.is_some_and(|base| base.origin() != url.origin()) {
            drop_credentials(&mut headers);
        }
        if let Some(login) = take_login(&mut url, &mut Vec::new()) {
            headers.insert(AUTHORIZATION, header("authorization", &login)?.1);
        }
        let (hosts, tls) = (Some(hosts), settings.tls(mode));
        Ok(Self {
            method: Method::GET,
            url,
            headers,
            body: None,
            follow: true,
            hosts,
            tls,
            events: None,
        })
    }

    /// Refuses a server that `hosts` does not name.
    pub fn hold_to_hosts(&self) -> Result<(), Error> {
        let Some(hosts) = &self.hosts else { return Ok(()) };
        let host = self.url.host_str().unwrap_or_default();
        let server = format!("{host}:{}", self.url.port_or_known_default().unwrap_or_default());
        if hosts.iter().any(|it| it.eq_ignore_ascii_case(host) || it.eq_ignore_ascii_case(&server))
        {
            return Ok(());
        }
        let message = format!("{server} is not an allowed host, so nothing was sent to it");
        Err(Error::new(uat_plugin_api::ErrorKind::OutOfBounds, message))
    }
}

/// A header that can be sent. The error leaves the value out, since it may be a secret.
pub fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), Error> {
    let parsed = HeaderName::try_from(name)
        .map_err(|_| Error::invalid(format!("{name:?} is not a header name")))?;
    let value = HeaderValue::from_bytes(value.as_bytes()).map_err(|_| {
        Error::invalid(format!("the header `{name}` holds a line break or a control character"))
    })?;
    Ok((parsed, value))
}

/// Removes the headers that only their own origin may see.
pub fn drop_credentials(headers: &mut HeaderMap) {
    drop_headers(headers, |name| name == "host" || secrets::is_credential(name));
}

pub fn drop_headers(headers: &mut HeaderMap, unwanted: impl Fn(&str) -> bool) {
    let names: Vec<_> = headers.keys().filter(|name| unwanted(name.as_str())).cloned().collect();
    for name in names {
        headers.remove(name);
    }
}

/// Takes `user:password@` out of a URL, as the value of an Authorization header.
pub fn take_login(url: &mut Url, secrets: &mut Vec<String>) -> Option<String> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    secrets::in_url(url.as_str(), secrets);
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let login = basic(&percent_decode_str(&pair).decode_utf8_lossy());
    secrets::in_header("authorization", &login, secrets);
    url.set_password(None).and(url.set_username("")).ok().map(|()| login)
}

pub fn overlay(
    headers: &mut HeaderMap,
    layer: &Fields,
    auth: Option<&Auth>,
    mode: Mode,
) -> Result<(), Error> {
    for (name, _) in &layer.0 {
        headers.remove(name);
    }
    for (name, value) in layer.pairs() {
        append(headers, name, &value.0, mode)?;
    }
    if let Some(auth) = auth {
        headers.insert(AUTHORIZATION, header("authorization", &auth.header())?.1);
    }
    Ok(())
}

fn append(headers: &mut HeaderMap, name: &str, value: &str, mode: Mode) -> Result<(), Error> {
    const MOST_HEADERS: usize = 1000;
    if !mode.knows(name) {
        return Ok(());
    }
    if headers.len() >= MOST_HEADERS {
        return Err(Error::invalid(format!("a request has at most {MOST_HEADERS} headers")));
    }
    let (name, value) = header(name, value)?;
    headers.append(name, value);
    Ok(())
}
