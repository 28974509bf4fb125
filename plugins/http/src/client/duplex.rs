//! A connection for a protocol in which either side may speak at any time. It never blocks.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustls::ClientConnection;
use rustls::pki_types::ServerName;
use uat_plugin_api::{Error, Evidence};

use super::dialer::Dialer;
use super::{Client, failure};
use crate::request::Request;

const LONGEST_WAIT: Duration = Duration::from_millis(250);

pub struct Duplex {
    pub tcp: TcpStream,
    tls: Option<ClientConnection>,
    /// How many more bytes may be read. At 0 a read would block, so that no flood holds its reader.
    pub allowance: usize,
}

impl Client {
    /// Connects to the request's server, and sends nothing. TLS begins with the first write.
    pub fn connect(
        &self,
        request: &Request,
        deadline: Instant,
        timeout: Duration,
        evidence: &mut Evidence,
    ) -> Result<Duplex, Error> {
        let url = &request.url;
        let host = url.host_str().unwrap_or_default();
        let config = (url.scheme() == "https").then(|| request.tls.rustls_config()).transpose()?;
        self.attempt.lock().deadline = deadline;
        let dialer =
            Dialer::new(self.attempt.clone(), self.proxies.choose(url, &mut evidence.secrets)?);
        let tcp = (dialer.dial_apart(host, url.port_or_known_default().unwrap_or_default()))
            .map_err(|error| failure(error, url, "a connection", timeout))?;
        tcp.set_nonblocking(true)?;
        let mut duplex = Duplex { tcp, tls: None, allowance: usize::MAX };
        if let Some(config) = config {
            let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned())?;
            duplex
                .tls
                .insert(ClientConnection::new(Arc::new(config), name)?)
                .set_buffer_limit(None);
        }
        Ok(duplex)
    }
}

impl Duplex {
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.tcp.read(buffer) };
        loop {
            match tls.reader().read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                result => return result,
            }
            // The handshake answers as it reads. Why a write failed shows in what comes next.
            let _ = push(tls, &mut self.tcp);
            tls.read_tls(&mut self.tcp)?;
            tls.process_new_packets().map_err(io::Error::other)?;
        }
    }
}

fn push(tls: &mut ClientConnection, tcp: &mut TcpStream) -> io::Result<()> {
    while tls.wants_write() {
        tls.write_tls(tcp)?;
    }
    Ok(())
}

impl Read for Duplex {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance == 0 {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let length = self.receive(buffer)?;
        self.allowance = self.allowance.saturating_sub(length);
        Ok(length)
    }
}

impl Write for Duplex {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.tls {
            Some(tls) => tls.writer().write(bytes),
            None => self.tcp.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.tls.as_mut().map_or(Ok(()), |tls| push(tls, &mut self.tcp))
    }
}

/// Waits until there is something to read, or room to write if that is wanted, or for `patience`.
pub fn wait(tcp: &TcpStream, wants_to_write: bool, patience: Duration) {
    let flags = if wants_to_write { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
    let patience = Timespec::try_from(patience.min(LONGEST_WAIT)).ok();
    // The caller looks again, whatever ended the wait.
    let _ = poll(&mut [PollFd::new(tcp, flags)], patience.as_ref());
}
