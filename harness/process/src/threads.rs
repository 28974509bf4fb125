//! What threads need in many places: a lock that outlasts a panic, and work that is done at intervals.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Locks it even if a thread has panicked while holding it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A thread that works in rounds. Dropping it waits for the round that is under way, and ends it.
pub struct Poller(Option<(Sender<()>, JoinHandle<()>)>);

impl Poller {
    /// The first round comes after `pause`, and each gives the pause before the next.
    pub fn start(
        name: &str,
        mut pause: Duration,
        mut round: impl FnMut() -> Duration + Send + 'static,
    ) -> io::Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pause = round();
            }
        })?;
        Ok(Self(Some((stop, thread))))
    }
}

impl Drop for Poller {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
