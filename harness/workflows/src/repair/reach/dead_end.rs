//! A port that closes every connection. It is held, so that no other server can take it.

use std::io::{self, Read};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// How long a caller has to begin its request.
const FIRST_BYTES: Duration = Duration::from_millis(500);

pub struct DeadEnd {
    pub address: SocketAddr,
    is_over: Arc<AtomicBool>,
    was_called: Arc<AtomicBool>,
}

impl DeadEnd {
    pub fn open() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let this = Self {
            address: listener.local_addr()?,
            is_over: Arc::default(),
            was_called: Arc::default(),
        };
        let (is_over, was_called) = (this.is_over.clone(), this.was_called.clone());
        std::thread::Builder::new().spawn(move || {
            while let Ok((mut caller, _)) = listener.accept()
                && !is_over.load(Ordering::Acquire)
            {
                was_called.store(true, Ordering::Release);
                // Node's `fetch` never settles if it is hung up on before it has sent anything.
                let _ = caller.set_read_timeout(Some(FIRST_BYTES));
                let _ = caller.read(&mut [0; 1024]);
            }
        })?;
        Ok(this)
    }

    pub fn was_called(&self) -> bool {
        self.was_called.load(Ordering::Acquire)
    }
}

impl Drop for DeadEnd {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Release);
        // Wakes the thread.
        let _ = TcpStream::connect(self.address);
    }
}
