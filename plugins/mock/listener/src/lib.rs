//! What the `mock` and `mail` services share: a loopback [`Server`] that can be stopped and started
//! again, and an [`Inbox`] that bounds what it keeps and never hides that it dropped something.

mod inbox;
mod server;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use inbox::{Inbox, LARGEST_ARRIVAL};
pub use server::{Client, Protocol, Server};

/// Locks `mutex`, also after a panic in another connection's thread.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
