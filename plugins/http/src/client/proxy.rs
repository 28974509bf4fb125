//! Chooses a proxy from the environment: by scheme, and never for loopback.

use std::net::IpAddr;

use uat_plugin_api::Error;
use url::{Host, Url};

use super::host::{is_localhost, is_within};
use crate::request::take_login;
use crate::secrets;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Proxy {
    pub host: String,
    pub port: u16,
    /// The Proxy-Authorization header as a whole line, or nothing.
    pub login_line: String,
}

/// The proxy variables.
pub struct Proxies {
    http: Option<Variable>,
    https: Option<Variable>,
    exceptions: String,
}

struct Variable {
    name: String,
    value: String,
}

impl Proxies {
    pub fn read(environment: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name: &str| {
            [name.to_owned(), name.to_uppercase()].into_iter().find_map(|name| {
                let value = environment(&name).filter(|value| !value.is_empty())?;
                Some(Variable { name, value })
            })
        };
        Self {
            http: variable("http_proxy").or_else(|| variable("all_proxy")),
            https: variable("https_proxy").or_else(|| variable("all_proxy")),
            exceptions: variable("no_proxy").map(|no| no.value.to_lowercase()).unwrap_or_default(),
        }
    }

    pub fn choose(&self, url: &Url, secrets: &mut Vec<String>) -> Result<Option<Proxy>, Error> {
        let variable = if url.scheme() == "https" { &self.https } else { &self.http };
        let variable =
            if variable.is_some() && !self.bypasses(url) { variable.as_ref() } else { None };
        let Some(Variable { name, value }) = variable else {
            return Ok(None);
        };
        secrets::in_url(value, secrets);
        let scheme = if value.contains("://") { "" } else { "http://" };
        let mut proxy = (Url::parse(&format!("{scheme}{value}")).ok())
            .filter(|proxy| proxy.scheme() == "http")
            .ok_or_else(|| {
                Error::invalid(format!(
                    "{name} must be an http:// URL; or list {} in no_proxy",
                    url.host_str().unwrap_or_default()
                ))
            })?;
        let login = take_login(&mut proxy, secrets);
        Ok(Some(Proxy {
            host: proxy.host_str().unwrap_or_default().into(),
            port: proxy.port().unwrap_or(80),
            login_line: login.map(|l| format!("Proxy-Authorization: {l}\r\n")).unwrap_or_default(),
        }))
    }

    fn bypasses(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let address = match url.host() {
            Some(Host::Ipv4(address)) => Some(IpAddr::V4(address)),
            Some(Host::Ipv6(address)) => Some(address.to_canonical()),
            _ => None,
        };
        if is_localhost(host) || address.is_some_and(|a| a.is_loopback() || a.is_unspecified()) {
            return true;
        }
        let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
        self.exceptions.split([',', ' ']).any(|entry| {
            let bare = entry.strip_suffix(&port).unwrap_or(entry);
            entry == "*"
                || address.map_or_else(
                    || is_within(host, bare.trim_start_matches('*').trim_matches('.')),
                    |address| in_network(address, entry) || in_network(address, bare),
                )
        })
    }
}

/// Whether `network`, an address or a CIDR block, holds `address`.
fn in_network(address: IpAddr, network: &str) -> bool {
    let (network, prefix) = network.split_once('/').unwrap_or((network, "128"));
    let (differing, width) = match (address, network.trim_matches(['[', ']']).parse()) {
        (IpAddr::V4(a), Ok(IpAddr::V4(b))) => ((a.to_bits() ^ b.to_bits()).leading_zeros(), 32),
        (IpAddr::V6(a), Ok(IpAddr::V6(b))) => ((a.to_bits() ^ b.to_bits()).leading_zeros(), 128),
        _ => return false,
    };
    prefix.parse().is_ok_and(|prefix: u32| differing >= prefix.min(width))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(variables: &[(&str, &str)], url: &str) -> Option<String> {
        let read = |name: &str| Some(variables.iter().find(|v| v.0 == name)?.1.to_owned());
        let proxy = Proxies::read(read).choose(&url.parse().unwrap(), &mut Vec::new());
        proxy.unwrap().map(|proxy| proxy.host)
    }

    #[test]
    fn each_scheme_has_its_own_variable() {
        assert_eq!(chosen(&[("https_proxy", "a:1")], "http://shop.test"), None);
        assert_eq!(chosen(&[("http_proxy", "a:1")], "https://shop.test"), None);
        let both = [("HTTPS_PROXY", "http://a:1"), ("all_proxy", "b:1")];
        assert_eq!(chosen(&both, "https://shop.test").unwrap(), "a");
        assert_eq!(chosen(&both, "http://shop.test").unwrap(), "b");
    }

    #[test]
    fn loopback_never_uses_a_proxy() {
        for host in ["localhost", "app.localhost", "127.0.0.2", "[::1]", "0.0.0.0"] {
            assert_eq!(chosen(&[("all_proxy", "socks5://a:1")], &format!("http://{host}")), None);
        }
    }

    #[test]
    fn no_proxy_takes_domains_ports_and_networks() {
        let variables =
            [("http_proxy", "a:1"), ("NO_PROXY", ".shop.test, b.test:81,192.0.2.0/25,2001:db8::1")];
        for host in ["shop.test", "www.shop.test", "b.test:81", "192.0.2.9", "[2001:db8::1]"] {
            assert_eq!(chosen(&variables, &format!("http://{host}")), None, "{host}");
        }
        for host in ["workshop.test", "b.test", "192.0.2.200"] {
            assert!(chosen(&variables, &format!("http://{host}")).is_some(), "{host}");
        }
    }
}
