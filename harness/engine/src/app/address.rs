//! The host and port that a URL leads to.

use std::fmt;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs, UdpSocket};
use std::time::Duration;

const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    /// A name or an IP address, without brackets.
    host: String,
    pub port: u16,
}

impl Address {
    /// From a URL of any scheme, or a bare `host:port`. `None` if it names no host and port.
    pub fn of(url: &str) -> Option<Self> {
        let url = if url.contains("://") { url.to_owned() } else { format!("tcp://{url}") };
        let url = url::Url::parse(&url).ok()?;
        let port = url.port_or_known_default().or(match url.scheme() {
            "postgres" | "postgresql" | "postgis" | "pgsql" => Some(5432),
            "redis" | "rediss" => Some(6379),
            "mysql" | "mariadb" | "mysql2" | "trilogy" => Some(3306),
            "amqp" => Some(5672),
            "mongodb" => Some(27017),
            _ => None,
        })?;
        Some(Self { host: url.host_str()?.trim_matches(['[', ']']).to_lowercase(), port })
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn localhost(port: u16) -> Self {
        Self { host: "localhost".to_owned(), port }
    }

    /// `localhost` is both families, whatever the hosts file says: servers differ in which they bind.
    pub fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        if self.host.rsplit('.').next() == Some("localhost") {
            return Ok(LOOPBACK.map(|ip| SocketAddr::new(ip, self.port)).into());
        }
        Ok((self.host.as_str(), self.port).to_socket_addrs()?.map(reachable).collect())
    }

    /// Those of its addresses that are this machine's own.
    pub fn local(&self) -> Vec<SocketAddr> {
        let is_ours = |ip: IpAddr| ip.is_loopback() || UdpSocket::bind((ip, 0)).is_ok();
        self.resolve().into_iter().flatten().filter(|address| is_ours(address.ip())).collect()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

/// Where to connect to reach a socket bound to `address`, which may be a wildcard.
pub fn reachable(address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        SocketAddr::new(LOOPBACK[usize::from(address.is_ipv6())], address.port())
    } else {
        address
    }
}

/// Whether any of the addresses accepts a connection; if none does, the first one's reason.
pub fn knock(addresses: &[SocketAddr]) -> io::Result<()> {
    let mut refusal = None;
    for address in addresses {
        match TcpStream::connect_timeout(address, CONNECT_TIMEOUT) {
            // With nothing listening on an ephemeral port, TCP can connect a socket to itself.
            Ok(stream) if stream.local_addr().ok() == Some(*address) => {}
            Ok(_) => return Ok(()),
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    Err(refusal.unwrap_or_else(|| io::ErrorKind::ConnectionRefused.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_from_any_kind_of_url() {
        let of = |url| Address::of(url).map(|address| address.to_string());
        assert_eq!(of("https://Shop.test/a").unwrap(), "shop.test:443");
        assert_eq!(of("postgres://me:pw@[::1]/db").unwrap(), "[::1]:5432");
        assert_eq!(of("localhost:9000").unwrap(), "localhost:9000");
        assert_eq!(of("sqlite:///tmp/shop.db"), None);
    }
}
