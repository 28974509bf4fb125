//! Who listens on which TCP port of this machine.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::net::UnixDatagram;

use rustix::io::Errno;
use rustix::net::{AddressFamily, sockopt};

use crate::platform;

/// A listening socket.
#[derive(Debug, Clone, Copy)]
pub struct ListeningSocket {
    pub address: SocketAddr,
    /// Whether one of the processes asked about holds it; `None` where that cannot be seen.
    pub ours: Option<bool>,
    inode: u64,
}

/// Every listening socket that can be seen, and whether one of `pids` holds it.
pub fn listeners(pids: impl FnOnce() -> Vec<u32>) -> Vec<ListeningSocket> {
    // Sockets first: whoever holds one then existed before the processes were listed.
    let sockets = platform::listening();
    let held: Vec<_> = pids().into_iter().map(platform::sockets_of).collect();
    let all_seen = held.iter().all(Option::is_some);
    let held: HashSet<_> = held.into_iter().flatten().flatten().collect();
    let listener = |(address, inode)| {
        let ours = held.contains(&inode);
        ListeningSocket { address, ours: (ours || all_seen).then_some(ours), inode }
    };
    sockets.into_iter().map(listener).collect()
}

/// A process that has a socket open.
pub struct Holder {
    pub pid: u32,
    pub name: String,
}

impl ListeningSocket {
    /// The process that holds it, if we may look at that.
    pub fn holder(&self) -> Option<Holder> {
        let holds = |pid: &u32| platform::sockets_of(*pid).is_some_and(|s| s.contains(&self.inode));
        let pid = platform::processes().into_iter().map(|process| process.pid).find(holds)?;
        Some(Holder { pid, name: platform::name(pid)? })
    }
}

/// Keeps other `uat`s from choosing a port for as long as the claim is held.
pub struct PortClaim {
    _socket: Option<UnixDatagram>,
}

/// Claims the port, unless it is in use or another `uat` has claimed it.
pub fn claim_port(port: u16) -> Option<PortClaim> {
    let wildcards = [Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()];
    match platform::claim(&format!("uat/port/{port}")) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => None,
        _ if wildcards.iter().any(|ip| is_bound(SocketAddr::new(*ip, port))) => None,
        // Where claims do not work, each one is granted.
        claimed => Some(PortClaim { _socket: claimed.ok() }),
    }
}

/// Tries to bind. The trial socket never listens, and is made shareable before it is closed: a child
/// that another thread is starting may hold a copy of it for a moment longer.
fn is_bound(address: SocketAddr) -> bool {
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let trial = platform::tcp_socket(family).and_then(|socket| {
        if address.is_ipv6() {
            sockopt::set_ipv6_v6only(&socket, true)?;
        }
        rustix::net::bind(&socket, &address)?;
        sockopt::set_socket_reuseaddr(&socket, true)
    });
    trial == Err(Errno::ADDRINUSE)
}
