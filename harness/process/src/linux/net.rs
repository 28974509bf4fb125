//! What Linux tells about sockets.

use std::collections::HashSet;
use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{self, UnixDatagram};
use std::path::Path;

use rustix::net::{AddressFamily, SocketFlags, SocketType, netlink, socket_with};

/// Every listening TCP socket, with its inode.
pub fn listening() -> Vec<(SocketAddr, u64)> {
    // Asking takes microseconds. The tables take milliseconds, but some sandboxes have only them.
    let asked = || Some([ask_kernel(AddressFamily::INET)?, ask_kernel(AddressFamily::INET6)?]);
    asked().map_or_else(read_tables, |families| families.concat())
}

/// One family's listeners, by the protocol of sock_diag(7).
fn ask_kernel(family: AddressFamily) -> Option<Vec<(SocketAddr, u64)>> {
    const HEADER: usize = 16;
    const BY_FAMILY: u16 = 20;
    const DONE: u16 = 3;
    const REQUEST_DUMP: u16 = 0x301;
    const TCP: u8 = 6;
    const LISTENING: u32 = 1 << 10;

    // An `nlmsghdr`, then an `inet_diag_req_v2`.
    let mut request = [0; 72];
    request[0..4].copy_from_slice(&72_u32.to_ne_bytes());
    request[4..6].copy_from_slice(&BY_FAMILY.to_ne_bytes());
    request[6..8].copy_from_slice(&REQUEST_DUMP.to_ne_bytes());
    request[16..18].copy_from_slice(&[u8::try_from(family.as_raw()).ok()?, TCP]);
    request[20..24].copy_from_slice(&LISTENING.to_ne_bytes());
    let (domain, protocol) = (AddressFamily::NETLINK, Some(netlink::SOCK_DIAG));
    let socket = socket_with(domain, SocketType::DGRAM, SocketFlags::CLOEXEC, protocol).ok()?;
    rustix::io::write(&socket, &request).ok()?;

    let mut found = Vec::new();
    let mut buffer = vec![0; 32 * 1024];
    loop {
        let count = rustix::io::read(&socket, &mut buffer[..]).ok().filter(|count| *count > 0)?;
        let mut messages = &buffer[..count];
        while !messages.is_empty() {
            let length = usize::try_from(u32::from_ne_bytes(field(messages, 0)?)).ok()?;
            let body = messages.get(HEADER..length)?;
            match u16::from_ne_bytes(field(messages, 4)?) {
                BY_FAMILY => found.push(parse_message(family, body)?),
                DONE if field(body, 0)? == [0; 4] => return Some(found),
                _ => return None,
            }
            messages = messages.get(length.next_multiple_of(4)..).unwrap_or_default();
        }
    }
}

/// Reads an `inet_diag_msg`.
fn parse_message(family: AddressFamily, body: &[u8]) -> Option<(SocketAddr, u64)> {
    let ip = match family {
        AddressFamily::INET => IpAddr::from(field::<4>(body, 8)?),
        _ => IpAddr::from(field::<16>(body, 8)?).to_canonical(),
    };
    let (port, inode) = (u16::from_be_bytes(field(body, 4)?), u32::from_ne_bytes(field(body, 68)?));
    Some((SocketAddr::new(ip, port), inode.into()))
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

fn read_tables() -> Vec<(SocketAddr, u64)> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(fs::read_to_string);
    tables.iter().flatten().flat_map(|table| table.lines().filter_map(parse_listener)).collect()
}

fn parse_listener(line: &str) -> Option<(SocketAddr, u64)> {
    let mut fields = line.split_whitespace();
    let (address, port) = fields.nth(1)?.split_once(':')?;
    fields.nth(1).filter(|state| *state == "0A")?;
    let mut bytes = Vec::new();
    for at in (0..address.len()).step_by(8) {
        bytes.extend(u32::from_str_radix(address.get(at..at + 8)?, 16).ok()?.to_ne_bytes());
    }
    let ip = match <[u8; 4]>::try_from(bytes) {
        Ok(v4) => IpAddr::from(v4),
        Err(bytes) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?),
    };
    let port = u16::from_str_radix(port, 16).ok()?;
    Some((SocketAddr::new(ip.to_canonical(), port), fields.nth(5)?.parse().ok()?))
}

/// The inodes of the sockets that a process has open; `None` if we may not look.
pub fn sockets_of(pid: u32) -> Option<HashSet<u64>> {
    let entries = match fs::read_dir(format!("/proc/{pid}/fd")) {
        Ok(entries) => entries,
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => return None,
        Err(_) => return Some(HashSet::new()),
    };
    let mut inodes = HashSet::new();
    for entry in entries.flatten() {
        match fs::read_link(entry.path()) {
            Ok(link) => inodes.extend(socket_inode(&link)),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => return None,
            Err(_) => {}
        }
    }
    Some(inodes)
}

fn socket_inode(link: &Path) -> Option<u64> {
    link.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
}

pub fn tcp_socket(family: AddressFamily) -> rustix::io::Result<OwnedFd> {
    socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)
}

/// Takes a name that no other process on this network stack can have until the socket is closed.
pub fn claim(name: &str) -> std::io::Result<UnixDatagram> {
    UnixDatagram::bind_addr(&net::SocketAddr::from_abstract_name(name)?)
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_listener_is_found_both_ways_and_traced_to_its_process() {
        for address in ["127.0.0.1:0", "[::1]:0"] {
            let server = TcpListener::bind(address).unwrap();
            let bound = server.local_addr().unwrap();
            let ours = sockets_of(std::process::id()).unwrap();
            for found in [listening(), read_tables()] {
                assert!(found.iter().any(|(at, inode)| *at == bound && ours.contains(inode)));
            }
        }
    }
}
