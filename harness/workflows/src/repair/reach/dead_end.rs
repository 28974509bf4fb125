//! A port that leaves a mark for every connection, and closes it. It is held, so that no other
//! server can take it.

use std::io::{self, Read};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use url::Url;

use super::marks::Marks;
use crate::repair::halt::{About, Result};

/// How long a caller has to begin its request.
const FIRST_BYTES: Duration = Duration::from_millis(500);

pub struct DeadEnd {
    pub address: SocketAddr,
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl DeadEnd {
    pub fn on_any_port(marks: &Arc<Marks>) -> Result<Self> {
        Self::open(0, marks).about(Path::new("a loopback port"))
    }

    fn open(port: u16, marks: &Arc<Marks>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let (address, is_over) = (listener.local_addr()?, Arc::<AtomicBool>::default());
        let (ends, marks) = (is_over.clone(), marks.clone());
        let thread = std::thread::Builder::new().spawn(move || {
            while let Ok((mut caller, _)) = listener.accept()
                && !ends.load(Ordering::Acquire)
            {
                marks.leave();
                // Node's `fetch` never settles if it is hung up on before it has sent anything.
                let _ = caller.set_read_timeout(Some(FIRST_BYTES));
                let _ = caller.read(&mut [0; 1024]);
            }
        })?;
        Ok(Self { address, is_over, thread: Some(thread) })
    }

    /// One on the port of each of these URLs that is on this machine, and free.
    pub fn open_at(urls: &[String], marks: &Arc<Marks>) -> Vec<Self> {
        let is_here =
            |it: &Url| matches!(it.host_str(), Some("localhost" | "127.0.0.1" | "0.0.0.0"));
        let ports = urls.iter().filter_map(|it| Url::parse(it).ok().filter(is_here)?.port());
        ports.filter_map(|port| Self::open(port, marks).ok()).collect()
    }
}

impl Drop for DeadEnd {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Release);
        // Wakes the thread. The app may need the port next, so its end is waited for.
        if let (Ok(_), Some(thread)) = (TcpStream::connect(self.address), self.thread.take()) {
            let _ = thread.join();
        }
    }
}
