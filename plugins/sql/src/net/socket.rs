//! A connection to the server, plain or encrypted, on which nothing waits past a deadline.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection};

/// A socket's timeout stays at this until the deadline is nearer, so it is seldom set.
const TICK: Duration = Duration::from_millis(500);

/// One way to reach one server. A request to cancel must go the same way as its query.
#[derive(Clone)]
pub enum Route {
    Unix(PathBuf),
    Tcp(SocketAddr),
    Tls(SocketAddr, ServerName<'static>, Arc<ClientConfig>),
}

pub struct Socket {
    plain: Plain,
    tls: Option<Box<ClientConnection>>,
}

struct Plain {
    stream: Stream,
    deadline: Instant,
    /// What the stream's timeouts are set to.
    timeout: Duration,
}

enum Stream {
    Tcp(TcpStream),
    Unix(UnixStream),
}

impl Socket {
    /// Connects in plain, whatever the route: each protocol has its own way to ask for TLS.
    pub fn open(route: &Route, deadline: Instant) -> io::Result<Self> {
        let stream = match route {
            Route::Unix(path) => Stream::Unix(UnixStream::connect(path)?),
            Route::Tcp(address) | Route::Tls(address, ..) => {
                let stream = TcpStream::connect_timeout(address, remaining(deadline)?)?;
                stream.set_nodelay(true)?;
                Stream::Tcp(stream)
            }
        };
        Ok(Self { plain: Plain { stream, deadline, timeout: Duration::ZERO }, tls: None })
    }

    pub fn encrypt(
        &mut self,
        name: &ServerName<'static>,
        config: &Arc<ClientConfig>,
    ) -> io::Result<()> {
        let tls = ClientConnection::new(config.clone(), name.clone()).map_err(io::Error::other)?;
        self.tls = Some(Box::new(tls));
        Ok(())
    }

    pub fn is_encrypted(&self) -> bool {
        self.tls.is_some()
    }

    pub fn set_deadline(&mut self, deadline: Instant) {
        self.plain.deadline = deadline;
    }

    pub fn server_certificate(&self) -> Option<&[u8]> {
        Some(self.tls.as_ref()?.peer_certificates()?.first()?)
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Some(tls) = &mut self.tls else { return self.plain.write_all(bytes) };
        let mut stream = rustls::Stream::new(&mut **tls, &mut self.plain);
        stream.write_all(bytes)?;
        stream.flush()
    }

    /// Reads at least one byte.
    pub fn receive(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let result = match &mut self.tls {
            Some(tls) => rustls::Stream::new(&mut **tls, &mut self.plain).read(buffer),
            None => self.plain.read(buffer),
        };
        match result {
            Ok(0) => Err(closed()),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(closed()),
            result => result,
        }
    }
}

impl Stream {
    fn set_timeouts(&self, time: Option<Duration>) -> io::Result<()> {
        match self {
            Self::Tcp(stream) => stream.set_read_timeout(time).and(stream.set_write_timeout(time)),
            Self::Unix(stream) => stream.set_read_timeout(time).and(stream.set_write_timeout(time)),
        }
    }
}

impl Plain {
    /// Repeats `call` while a signal or the socket's own timeout interrupts it before the deadline.
    fn in_time(
        &mut self,
        mut call: impl FnMut(&mut Stream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            let timeout = remaining(self.deadline)?.min(TICK);
            if timeout != self.timeout {
                self.stream.set_timeouts(Some(timeout))?;
                self.timeout = timeout;
            }
            match call(&mut self.stream) {
                Err(e) if matches!(e.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                result => return result,
            }
        }
    }
}

impl Read for Plain {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.in_time(|stream| match stream {
            Stream::Tcp(stream) => stream.read(buffer),
            Stream::Unix(stream) => stream.read(buffer),
        })
    }
}

impl Write for Plain {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.in_time(|stream| match stream {
            Stream::Tcp(stream) => stream.write(bytes),
            Stream::Unix(stream) => stream.write(bytes),
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn closed() -> io::Error {
    io::Error::other("the server closed the connection")
}

fn remaining(deadline: Instant) -> io::Result<Duration> {
    let remaining = deadline.saturating_duration_since(Instant::now());
    if remaining.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(remaining) }
}
