//! Empties a pipe on a thread of its own, so that the writer never blocks.

use std::collections::VecDeque;
use std::os::fd::{AsFd, OwnedFd};
use std::process::ChildStderr;
use std::sync::{Arc, Mutex, MutexGuard};

use rustix::io::Errno;

use crate::lock;
use crate::pipe::{CHUNK, await_readable};

/// Where a [`Follower`] puts what it reads.
pub trait Sink: Send + 'static {
    fn accept(&mut self, bytes: &[u8]);
}

/// A pipe that flows into a sink until its last writer closes it.
pub struct Follower<S> {
    pipe: OwnedFd,
    sink: Mutex<S>,
}

impl<S: Sink> Follower<S> {
    pub fn start(pipe: impl Into<OwnedFd>, sink: S) -> Arc<Self> {
        let follower = Arc::new(Self { pipe: pipe.into(), sink: Mutex::new(sink) });
        // This cannot fail on an open pipe.
        let _ = rustix::io::ioctl_fionbio(&follower.pipe, true);
        let shared = Arc::clone(&follower);
        std::thread::spawn(move || shared.follow());
        follower
    }

    /// The sink, holding all that was written to the pipe before this call.
    pub fn drained(&self) -> MutexGuard<'_, S> {
        let mut sink = self.lock();
        read_pending(&self.pipe, &mut |bytes| sink.accept(bytes));
        sink
    }

    fn follow(&self) {
        let mut chunk = vec![0; CHUNK];
        loop {
            await_readable(&[self.pipe.as_fd()], None);
            // Reading under the lock keeps the bytes in order when `drained` reads too.
            let mut sink = self.lock();
            match rustix::io::read(&self.pipe, &mut chunk[..]) {
                Err(Errno::AGAIN | Errno::INTR) => {}
                Ok(0) | Err(_) => return,
                Ok(count) => sink.accept(&chunk[..count]),
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, S> {
        lock(&self.sink)
    }
}

/// Reads what the pipe holds now and no more, so that an endless writer cannot keep us here.
pub(super) fn read_pending(pipe: impl AsFd, accept: &mut dyn FnMut(&[u8])) {
    let pending = rustix::io::ioctl_fionread(&pipe).unwrap_or(0);
    let mut bytes = vec![0; usize::try_from(pending).unwrap_or(CHUNK)];
    if !bytes.is_empty()
        && let Ok(count) = rustix::io::read(&pipe, &mut bytes[..])
    {
        accept(&bytes[..count]);
    }
}

/// The end of what a child wrote to standard error.
pub struct Tail(Arc<Follower<Recent>>);

#[derive(Default)]
struct Recent {
    bytes: VecDeque<u8>,
    cut: bool,
}

impl Sink for Recent {
    fn accept(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        let excess = self.bytes.len().saturating_sub(CHUNK);
        self.cut |= excess > 0;
        self.bytes.drain(..excess);
    }
}

impl Tail {
    pub fn follow(pipe: ChildStderr) -> Self {
        Self(Follower::start(pipe, Recent::default()))
    }

    /// At most `count` lines, from the last 64 KiB.
    pub fn last_lines(&self, count: usize) -> String {
        let mut recent = self.0.drained();
        // A line that lost its start may open with the end of a secret, which no mask would match.
        let partial_lines = usize::from(recent.cut);
        let text = String::from_utf8_lossy(recent.bytes.make_contiguous());
        let lines: Vec<_> = text.trim_end().lines().skip(partial_lines).collect();
        lines[lines.len().saturating_sub(count)..].join("\n")
    }
}
