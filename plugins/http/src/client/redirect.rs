//! Turns a request into the one that a redirect asks for.

use serde::Serialize;
use uat_plugin_api::{Error, Evidence};
use ureq::http::header::LOCATION;
use ureq::http::response::Parts;
use ureq::http::{Method, StatusCode};

use crate::request::{Request, drop_credentials, drop_headers, is_override, take_login, target};
use crate::{redact, secrets};

const MOST_REDIRECTS: usize = 20;

/// So much of a redirect's own body is read, to keep its connection.
pub const BODY_LIMIT: usize = 64 << 10;

/// A redirect that was followed: its status, and the URL that gave it.
#[derive(Serialize)]
pub struct Redirect {
    status: u16,
    url: String,
}

/// Where the response redirects to, if it does.
pub fn location(head: &Parts, secrets: &mut Vec<String>) -> Option<String> {
    let location = String::from_utf8_lossy(head.headers.get(LOCATION)?.as_bytes());
    secrets::in_url(&location, secrets);
    matches!(head.status.as_u16(), 301..=303 | 307 | 308).then(|| location.into())
}

/// Points `request` at `location` by the rules that browsers follow, and adds to the `trail`.
pub fn follow(
    request: &mut Request,
    status: StatusCode,
    location: &str,
    trail: &mut Vec<Redirect>,
    evidence: &mut Evidence,
) -> Result<(), Error> {
    if trail.len() == MOST_REDIRECTS {
        return Err(Error::other(format!(
            "gave up after {MOST_REDIRECTS} redirects, at {}",
            request.url
        )));
    }
    let joined = request.url.join(location).ok();
    let mut url = joined.and_then(|url| target::absolute(url.as_str()).ok()).ok_or_else(|| {
        Error::other(format!(
            "cannot follow the redirect to `{}`: it is not an http or https URL",
            redact::url(location)
        ))
    })?;
    take_login(&mut url, &mut evidence.secrets);
    if url.origin() != request.url.origin() {
        drop_credentials(&mut request.headers);
    }
    let becomes_get = match status.as_u16() {
        303 => request.method != Method::HEAD,
        301 | 302 => request.method == Method::POST,
        _ => false,
    };
    if becomes_get {
        request.method = Method::GET;
        request.body = None;
        drop_headers(&mut request.headers, |name| {
            name.starts_with("content-") || name == "transfer-encoding" || is_override(name)
        });
    }
    let url = std::mem::replace(&mut request.url, url).into();
    trail.push(Redirect { status: status.as_u16(), url });
    Ok(())
}
