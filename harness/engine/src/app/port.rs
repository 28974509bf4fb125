//! Finds free ports, and tells who has a taken one.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::ops::Range;
use std::sync::Mutex;

use uat_process::{ListeningSocket, PortClaim, lock};

use super::address::{Address, knock};

/// Below the range that systems hand out to outgoing connections and to `bind(0)`, either of which
/// could take a port between our choosing it and the app binding it.
const PORTS: Range<u16> = 12000..32000;
/// How many of the latest ports stay claimed. An older one has been bound long since.
const CLAIMS: usize = 64;

/// A port that is free in both families, that this process has not handed out before, and that no
/// other `uat` is about to use.
pub fn free_port() -> io::Result<u16> {
    static GIVEN: Mutex<(BTreeSet<u16>, VecDeque<PortClaim>)> =
        Mutex::new((BTreeSet::new(), VecDeque::new()));
    let (given, claims) = &mut *lock(&GIVEN);
    let first = fastrand::u16(PORTS);
    for port in (first..PORTS.end).chain(PORTS.start..first) {
        if !given.contains(&port)
            && let Some(claim) = uat_process::claim_port(port)
        {
            given.insert(port);
            claims.truncate(CLAIMS);
            claims.push_front(claim);
            return Ok(port);
        }
    }
    let message = format!("no port is free from {} to {}", PORTS.start, PORTS.end - 1);
    Err(io::Error::new(io::ErrorKind::AddrInUse, message))
}

/// Displays as `127.0.0.1:3000 is in use by node (pid 41)`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{address} is in use by {holder}")]
pub struct PortInUse {
    pub port: u16,
    address: String,
    holder: String,
}

/// Says who accepts connections at a URL or `host:port` on this machine, if anything does.
pub fn occupant(url: &str) -> Option<PortInUse> {
    let address = Address::of(url)?;
    let local = address.local();
    knock(&local).ok()?;
    let listeners = uat_process::listeners(Vec::new);
    Some(in_use(&address, listeners.iter().find(|listener| answers(listener, &local))))
}

pub(super) fn in_use(address: &Address, by: Option<&ListeningSocket>) -> PortInUse {
    let holder = match by.and_then(ListeningSocket::holder) {
        Some(holder) => format!("{} (pid {})", holder.name, holder.pid),
        None => "another process".to_owned(),
    };
    PortInUse { port: address.port, address: address.to_string(), holder }
}

/// Whether a connection to one of the addresses may reach the listener.
pub(super) fn answers(listener: &ListeningSocket, addresses: &[SocketAddr]) -> bool {
    let bound = listener.address;
    addresses.iter().any(|address| {
        // The IPv6 wildcard usually takes IPv4 as well.
        let covers = bound.ip().is_unspecified() && (bound.is_ipv6() || address.is_ipv4());
        bound.port() == address.port() && (covers || bound.ip() == address.ip())
    })
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn no_port_is_given_twice() {
        let ports: BTreeSet<_> = (0..1000).map(|_| free_port().unwrap()).collect();
        assert_eq!(ports.len(), 1000);
    }

    #[test]
    fn a_port_that_is_claimed_or_bound_cannot_be_claimed() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        assert!(uat_process::claim_port(server.local_addr().unwrap().port()).is_none());
        let claim = |port| Some((port, uat_process::claim_port(port)?));
        let (port, _held) = (PORTS.end..u16::MAX).find_map(claim).unwrap();
        assert_eq!(uat_process::claim_port(port).is_none(), cfg!(target_os = "linux"));
    }
}
