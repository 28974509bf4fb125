//! A port that leaves a mark for every connection. It is held, so that no other server can take it.

use std::io::{self, Read};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use url::Url;

use super::marks::Marks;
use crate::repair::halt::{About, Result};

/// How long a caller has to begin its request.
const FIRST_BYTES: Duration = Duration::from_millis(500);

pub struct WatchedPort {
    pub address: SocketAddr,
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

/// A free one, which closes every connection.
pub fn dead_end(marks: &Arc<Marks>) -> Result<WatchedPort> {
    WatchedPort::open(0, marks, hang_up).about(Path::new("a loopback port"))
}

/// The same on the port of each of these URLs that is on this machine, and free.
pub fn dead_ends_at(urls: &[String], marks: &Arc<Marks>) -> Vec<WatchedPort> {
    let is_here = |it: &Url| matches!(it.host_str(), Some("localhost" | "127.0.0.1" | "0.0.0.0"));
    let ports = urls.iter().filter_map(|it| Url::parse(it).ok().filter(is_here)?.port());
    ports.filter_map(|port| WatchedPort::open(port, marks, hang_up).ok()).collect()
}

/// One that passes every connection on to `url`, and the URL that leads through it.
pub fn before(url: &str, marks: &Arc<Marks>) -> Option<(WatchedPort, String)> {
    let mut url = Url::parse(url).ok()?;
    let onward = url.socket_addrs(|| None).ok()?;
    let port = WatchedPort::open(0, marks, move |caller| drop(pass_on(caller, &onward))).ok()?;
    if url.host_str() != Some("localhost") {
        url.set_ip_host(port.address.ip()).ok()?;
    }
    url.set_port(Some(port.address.port())).ok()?;
    Some((port, url.as_str().trim_end_matches('/').to_owned()))
}

fn hang_up(mut caller: TcpStream) {
    // Node's `fetch` never settles if it is hung up on before it has sent anything.
    let _ = caller.set_read_timeout(Some(FIRST_BYTES));
    let _ = caller.read(&mut [0; 1024]);
}

/// Its threads end with the connection.
fn pass_on(caller: TcpStream, onward: &[SocketAddr]) -> io::Result<()> {
    let app = TcpStream::connect(onward)?;
    for (mut from, mut to) in [(caller.try_clone()?, app.try_clone()?), (app, caller)] {
        thread::Builder::new().spawn(move || {
            let _ = io::copy(&mut from, &mut to);
            let _ = to.shutdown(Shutdown::Write);
        })?;
    }
    Ok(())
}

impl WatchedPort {
    fn open(
        port: u16,
        marks: &Arc<Marks>,
        serve: impl Fn(TcpStream) + Send + 'static,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let (address, is_over) = (listener.local_addr()?, Arc::<AtomicBool>::default());
        let (ends, marks) = (is_over.clone(), marks.clone());
        let thread = thread::Builder::new().spawn(move || {
            while let Ok((caller, _)) = listener.accept()
                && !ends.load(Ordering::Acquire)
            {
                marks.leave();
                serve(caller);
            }
        })?;
        Ok(Self { address, is_over, thread: Some(thread) })
    }
}

impl Drop for WatchedPort {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Release);
        // Wakes the thread. The app may need the port next, so its end is waited for.
        if let (Ok(_), Some(thread)) = (TcpStream::connect(self.address), self.thread.take()) {
            let _ = thread.join();
        }
    }
}
