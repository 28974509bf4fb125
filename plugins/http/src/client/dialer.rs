//! Opens connections: looks names up, and goes through a proxy if there is one.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::mpsc;

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{ConnectionDetails, Connector, NextTimeout};
use ureq::{Error, Timeout};

use super::host::is_localhost;
use super::proxy::Proxy;
use super::socket::{SharedAttempt, Socket};

/// Leaves names to the [`Dialer`], so that a request on a pooled connection looks nothing up.
#[derive(Debug)]
pub struct LookUpLater;

impl Resolver for LookUpLater {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        Ok(self.empty())
    }
}

#[derive(Debug)]
pub struct Dialer {
    attempt: SharedAttempt,
    proxy: Option<Proxy>,
}

impl Dialer {
    pub fn new(attempt: SharedAttempt, proxy: Option<Proxy>) -> Self {
        Self { attempt, proxy }
    }

    fn dial(&self, host: &str, port: u16) -> Result<Socket, Error> {
        let addresses = self.look_up(host, port)?;
        let mut failure = io::Error::other("the name has no address");
        for (tried, address) in addresses.iter().enumerate() {
            // An address that never answers leaves time for the others.
            let share = if tried + 1 < addresses.len() { 2 } else { 1 };
            match TcpStream::connect_timeout(address, self.attempt.time_left()? / share) {
                Ok(stream) => return Socket::new(stream, self.attempt.clone()),
                Err(error) => failure = error,
            }
        }
        let timed_out = failure.kind() == io::ErrorKind::TimedOut;
        Err(if timed_out { Error::Timeout(Timeout::Connect) } else { failure.into() })
    }

    /// A connection that is no part of a pool, and goes through a proxy by a tunnel.
    pub fn dial_apart(&self, host: &str, port: u16) -> Result<TcpStream, Error> {
        let Some(proxy) = &self.proxy else { return self.dial(host, port)?.tcp() };
        let mut socket = self.dial_proxy(proxy)?;
        socket.tunnel(&format!("{host}:{port}"), &proxy.login_line)?;
        socket.tcp()
    }

    fn dial_proxy(&self, proxy: &Proxy) -> Result<Socket, Error> {
        self.dial(&proxy.host, proxy.port).map_err(|error| match error {
            Error::Io(error) => {
                io::Error::other(format!("the proxy {}:{}: {error}", proxy.host, proxy.port)).into()
            }
            other => other,
        })
    }

    fn look_up(&self, host: &str, port: u16) -> Result<Vec<SocketAddr>, Error> {
        if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
            return Ok(vec![(address, port).into()]);
        }
        if is_localhost(host) {
            return Ok(vec![
                (Ipv4Addr::LOCALHOST, port).into(),
                (Ipv6Addr::LOCALHOST, port).into(),
            ]);
        }
        // The system's look-up has no timeout, so it runs where it can be left behind.
        let (sender, receiver) = mpsc::channel();
        let name = (host.to_owned(), port);
        std::thread::Builder::new().spawn(move || sender.send(name.to_socket_addrs()))?;
        let found = receiver.recv_timeout(self.attempt.time_left()?);
        Ok(found.map_err(|_| Error::Timeout(Timeout::Resolve))??.collect())
    }
}

impl Connector for Dialer {
    type Out = Socket;

    fn connect(&self, details: &ConnectionDetails, _: Option<()>) -> Result<Option<Socket>, Error> {
        self.attempt.lock().dialled = true;
        let host = details.uri.host().unwrap_or_default();
        let port = details.uri.port_u16().unwrap_or(if details.needs_tls() { 443 } else { 80 });
        let Some(proxy) = &self.proxy else { return self.dial(host, port).map(Some) };

        let mut socket = self.dial_proxy(proxy)?;
        if details.needs_tls() {
            socket.tunnel(&format!("{host}:{port}"), &proxy.login_line)?;
        } else {
            let authority = details.uri.authority().map_or(host, |authority| authority.as_str());
            let origin = format!("http://{authority}");
            socket.forward(origin, proxy.login_line.clone());
        }
        Ok(Some(socket))
    }
}
