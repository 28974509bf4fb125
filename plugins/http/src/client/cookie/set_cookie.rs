//! Reads a Set-Cookie header, and refuses what Chromium refuses.

use std::num::IntErrorKind;

use url::{Host, Url};

use super::{Cookie, date, is_trusted};
use crate::client::host::is_within;

const LONGEST_PAIR: usize = 4096;
const LONGEST_ATTRIBUTE: usize = 1024;
const SPACE: [char; 2] = [' ', '\t'];

/// The name and value that a Set-Cookie header or one pair of a Cookie header has.
pub fn pair_of(line: &str) -> (&str, &str) {
    let pair = line.split(';').next().unwrap_or_default();
    let (name, value) = pair.split_once('=').unwrap_or(("", pair));
    (name.trim_matches(SPACE), value.trim_matches(SPACE))
}

/// The cookie that `url` sets, or why a browser drops it. Times are in Unix seconds.
///
/// `Expires` is measured against `server_time`, the response's own Date.
pub fn parse(line: &str, url: &Url, now: i64, server_time: i64) -> Result<Cookie, &'static str> {
    let (name, value) = pair_of(line);
    if name.is_empty() && (value.is_empty() || value.contains('=')) {
        return Err("it has no name");
    }
    if name.len() + value.len() > LONGEST_PAIR {
        return Err("its name and value pass 4096 bytes");
    }
    if [name, value].iter().any(|text| text.contains(|c: char| c.is_ascii_control())) {
        return Err("it holds a control character");
    }

    let attributes = Attributes(line);
    let secure = attributes.has("secure");
    if secure && !is_trusted(url) {
        return Err("it is Secure, and came over plain http");
    }
    if !secure && attributes.get("samesite").is_some_and(|it| it.eq_ignore_ascii_case("none")) {
        return Err("SameSite=None needs Secure");
    }
    if !secure && attributes.has("partitioned") {
        return Err("Partitioned needs Secure");
    }
    let (domain, host_only) = domain(attributes.get("domain").unwrap_or_default(), url)
        .ok_or("its Domain is not one that this host may set")?;
    hold_to_prefix(name, value, attributes, url)?;

    let path = match attributes.get("path") {
        Some(path) if path.starts_with('/') => path,
        _ => url.path().rsplit_once('/').map(|it| it.0).filter(|it| !it.is_empty()).unwrap_or("/"),
    };
    let lifetime = (attributes.get("max-age").and_then(max_age))
        .or_else(|| Some(date::parse(attributes.get("expires")?)? - server_time));
    Ok(Cookie {
        name: name.into(),
        value: value.into(),
        domain,
        host_only,
        path: path.into(),
        secure,
        partitioned: attributes.has("partitioned"),
        expires: lifetime.map(|seconds| now.saturating_add(seconds)),
    })
}

#[derive(Clone, Copy)]
struct Attributes<'a>(&'a str);

impl<'a> Attributes<'a> {
    /// Of several, the last counts.
    fn get(self, wanted: &str) -> Option<&'a str> {
        let (_, attributes) = self.0.split_once(';')?;
        attributes.rsplit(';').find_map(|attribute| {
            let (name, value) = attribute.split_once('=').unwrap_or((attribute, ""));
            let (name, value) = (name.trim_matches(SPACE), value.trim_matches(SPACE));
            (name.eq_ignore_ascii_case(wanted) && value.len() <= LONGEST_ATTRIBUTE).then_some(value)
        })
    }

    fn has(self, name: &str) -> bool {
        self.get(name).is_some()
    }
}

fn hold_to_prefix(
    name: &str,
    value: &str,
    attributes: Attributes,
    url: &Url,
) -> Result<(), &'static str> {
    // A cookie without a name is sent as its value alone, which a server takes for a name.
    let start = if name.is_empty() { value } else { name }.to_ascii_lowercase();
    let has = |prefixes: &[&str]| prefixes.iter().any(|prefix| start.starts_with(prefix));
    if has(&["__secure-", "__host-", "__http-"]) && (name.is_empty() || !attributes.has("secure")) {
        return Err("its prefix needs Secure");
    }
    // An address has no hosts below it, so there a Domain widens nothing.
    let has_domain =
        url.domain().is_some() && attributes.get("domain").is_some_and(|it| !it.is_empty());
    if has(&["__host-"]) && (has_domain || attributes.get("path") != Some("/")) {
        return Err("__Host- needs Path=/ and no Domain");
    }
    if has(&["__http-", "__host-http-"]) && !attributes.has("httponly") {
        return Err("its prefix needs HttpOnly");
    }
    Ok(())
}

/// The cookie's domain, and whether that excludes the hosts below it.
fn domain(attribute: &str, url: &Url) -> Option<(String, bool)> {
    let host = url.host_str()?;
    if attribute.is_empty() {
        return Some((host.into(), true));
    }
    let domain = attribute.strip_prefix('.').unwrap_or(attribute).to_ascii_lowercase();
    let site = match url.host()? {
        Host::Domain(name) => psl::domain_str(name),
        _ => None,
    };
    // An address, `localhost` or a public suffix has no site to share a cookie with.
    let Some(site) = site else { return (domain == host).then_some((domain, true)) };
    (is_within(host, &domain) && is_within(&domain, site)).then_some((domain, false))
}

fn max_age(text: &str) -> Option<i64> {
    match text.parse::<i64>() {
        Ok(seconds) => Some(seconds),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Some(i64::MAX),
        Err(error) if *error.kind() == IntErrorKind::NegOverflow => Some(0),
        Err(_) => None,
    }
}
