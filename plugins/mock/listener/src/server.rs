//! Listens on loopback, with a thread for each connection.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use uat_plugin_api::service::Action;
use uat_plugin_api::{Error, ErrorKind};

use crate::lock;

/// Within the 1,024 open files that a process commonly may have.
const CONNECTIONS: usize = 900;
/// Parsers recurse into what a client nests. Only the part that is used takes memory.
const STACK_BYTES: usize = 16 << 20;

/// What a server speaks.
pub trait Protocol: Send + Sync + 'static {
    /// Talks to one client. The connection is closed afterwards.
    fn converse(&self, client: &mut Client) -> io::Result<()>;

    /// Hears that a client was not served, so that what it wanted is unknown.
    fn missed(&self, why: &str);
}

/// Dropping it stops it.
pub struct Server {
    address: SocketAddr,
    protocol: Arc<dyn Protocol>,
    listening: Option<(Arc<Connections>, JoinHandle<()>)>,
}

struct Connections {
    /// `None` once the server is stopped.
    open: Mutex<Option<HashMap<usize, Arc<TcpStream>>>>,
    stopped: Condvar,
}

impl Server {
    /// It listens by the time that this returns.
    pub fn start(address: SocketAddr, protocol: Arc<dyn Protocol>) -> Result<Self, Error> {
        if !address.ip().is_loopback() {
            return Err(Error::invalid(format!("{address} is not a loopback address")));
        }
        let mut server = Self { address, protocol, listening: None };
        server.control(Action::Start).map(|()| server)
    }

    pub fn control(&mut self, action: Action) -> Result<(), Error> {
        match action {
            Action::Start if self.listening.is_some() => {}
            Action::Start => self.listen().map_err(|error| {
                Error::unavailable(format!("cannot listen on {}: {error}", self.address))
            })?,
            Action::Stop => self.stop(),
            _ => return Err(Error::new(ErrorKind::Unsupported, "it can only stop and start")),
        }
        Ok(())
    }

    fn listen(&mut self) -> io::Result<()> {
        let listener = TcpListener::bind(self.address)?;
        let open = Mutex::new(Some(HashMap::new()));
        let connections = Arc::new(Connections { open, stopped: Condvar::new() });
        let (shared, protocol) = (connections.clone(), self.protocol.clone());
        let thread = thread::Builder::new().spawn(move || accept(&listener, &shared, &protocol))?;
        self.listening = Some((connections, thread));
        Ok(())
    }

    fn stop(&mut self) {
        let Some((connections, thread)) = self.listening.take() else { return };
        for stream in lock(&connections.open).take().unwrap_or_default().values() {
            let _ = stream.shutdown(Shutdown::Both);
        }
        connections.stopped.notify_all();
        // Only a connection wakes the thread that waits for one.
        if TcpStream::connect_timeout(&self.address, Duration::from_secs(5)).is_ok() {
            let _ = thread.join();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

fn accept(listener: &TcpListener, connections: &Arc<Connections>, protocol: &Arc<dyn Protocol>) {
    for (number, stream) in listener.incoming().enumerate() {
        let mut guard = lock(&connections.open);
        let Some(open) = guard.as_mut() else { return };
        let stream = match stream {
            Ok(_) if open.len() == CONNECTIONS => {
                protocol.missed(&format!("more than {CONNECTIONS} connections were open"));
                continue;
            }
            Ok(stream) => Arc::new(stream),
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
            Err(error) => {
                drop(guard);
                protocol.missed(&format!("a connection could not be accepted: {error}"));
                thread::sleep(Duration::from_millis(10));
                continue;
            }
        };
        let _ = stream.set_nodelay(true);
        open.insert(number, stream.clone());
        let mut client =
            Client { reader: BufReader::new(Shared(stream)), connections: connections.clone() };
        let own = protocol.clone();
        let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            if catch_unwind(AssertUnwindSafe(|| own.converse(&mut client))).is_err() {
                own.missed("what a client sent could not be read");
            }
            lock(&client.connections.open).as_mut().and_then(|open| open.remove(&number));
        });
        if let Err(error) = spawned {
            open.remove(&number);
            protocol.missed(&format!("a connection could not be served: {error}"));
        }
    }
}

struct Shared(Arc<TcpStream>);

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.0).read(buffer)
    }
}

/// One connection.
pub struct Client {
    reader: BufReader<Shared>,
    connections: Arc<Connections>,
}

impl Client {
    pub fn reader(&mut self) -> &mut impl BufRead {
        &mut self.reader
    }

    /// The next line with its ending, or its first `limit` bytes. It is empty at the end of input.
    pub fn line(&mut self, limit: usize) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        (&mut self.reader).take(limit as u64).read_until(b'\n', &mut line).map(|_| line)
    }

    /// Whether what comes next is a TLS handshake. It waits for a byte.
    pub fn opens_tls(&mut self) -> io::Result<bool> {
        const HANDSHAKE: u8 = 0x16;
        Ok(self.reader.fill_buf()?.first() == Some(&HANDSHAKE))
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        (&*self.reader.get_ref().0).write_all(bytes)
    }

    /// Sleeps, unless the server is stopped meanwhile.
    pub fn pause(&self, duration: Duration) {
        let Connections { open, stopped } = &*self.connections;
        drop(stopped.wait_timeout_while(lock(open), duration, |open| open.is_some()));
    }
}
