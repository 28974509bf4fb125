//! One cookie, and the requests that it goes with. The rules are Chromium's.

pub mod date;
pub mod set_cookie;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use super::host::{is_localhost, is_within};

#[derive(Serialize, Deserialize)]
pub struct Cookie {
    /// It may be empty.
    pub name: String,
    pub value: String,
    domain: String,
    host_only: bool,
    pub path: String,
    secure: bool,
    partitioned: bool,
    /// In Unix seconds.
    expires: Option<i64>,
}

impl Cookie {
    /// As it stands in a Cookie header.
    pub fn pair(&self) -> String {
        let equals = if self.name.is_empty() { "" } else { "=" };
        [&self.name, equals, &self.value].concat()
    }

    pub fn is_alive(&self, now: i64) -> bool {
        self.expires.is_none_or(|expires| now < expires)
    }

    pub fn is_for_host(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default();
        if self.host_only { host == self.domain } else { is_within(host, &self.domain) }
    }

    pub fn is_for_path(&self, path: &str) -> bool {
        path.strip_prefix(&self.path).is_some_and(|rest| {
            rest.is_empty() || rest.starts_with('/') || self.path.ends_with('/')
        })
    }

    pub fn is_sent_to(&self, url: &Url) -> bool {
        self.is_for_host(url) && self.is_for_path(url.path()) && (!self.secure || is_trusted(url))
    }

    pub fn replaces(&self, old: &Self) -> bool {
        self.name == old.name
            && self.path == old.path
            && (self.host_only, &self.domain) == (old.host_only, &old.domain)
            && self.partitioned == old.partitioned
    }

    /// Whether it would replace or hide a Secure cookie, which plain http may not do.
    pub fn shadows(&self, old: &Self) -> bool {
        old.secure
            && self.name == old.name
            && old.is_for_path(&self.path)
            && (is_within(&self.domain, &old.domain) || is_within(&old.domain, &self.domain))
    }
}

/// Whether Secure cookies come from and go to the URL. Loopback needs no TLS for that.
pub fn is_trusted(url: &Url) -> bool {
    match url.host() {
        _ if url.scheme() == "https" => true,
        Some(Host::Domain(name)) => is_localhost(name.trim_end_matches('.')),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
