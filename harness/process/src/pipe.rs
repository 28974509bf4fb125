//! Reading and writing a child's pipes against a deadline, on the calling thread.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{ChildStdin, ChildStdout};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};

use crate::Kept;
use crate::interrupt::Watch;

/// How much is read at a time: what a pipe holds.
pub(super) const CHUNK: usize = 64 * 1024;
/// How often a wait on a quiet pipe looks whether the child has ended.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Waits for one of `fds`. It may return early, so callers loop on their own condition.
pub(super) fn poll(fds: &mut [PollFd<'_>], timeout: Option<Duration>) {
    // Some systems refuse a timeout whose milliseconds overflow an `int`.
    let timeout = timeout.and_then(|t| Timespec::try_from(t.min(Duration::from_hours(1))).ok());
    let _ = rustix::event::poll(fds, timeout.as_ref());
}

/// [`poll`], for data or end-of-file.
pub(super) fn await_readable(fds: &[BorrowedFd<'_>], timeout: Option<Duration>) {
    let mut fds: Vec<_> = fds.iter().map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
    poll(&mut fds, timeout);
}

/// How long to wait on a child's pipe.
#[derive(Clone, Copy)]
pub struct Until<'a> {
    pub deadline: Instant,
    /// Its ending ends the wait too, since a descendant may keep the pipe open for ever.
    pub child: &'a Kept,
}

/// Waits until `fd` is ready, `until` comes or `watch` fires.
fn await_ready(
    fd: BorrowedFd<'_>,
    flags: PollFlags,
    until: Until<'_>,
    watch: Watch,
) -> io::Result<()> {
    let signal_pipe = watch.signal_pipe();
    loop {
        let mut fds = [
            PollFd::new(&fd, flags),
            PollFd::from_borrowed_fd(signal_pipe.unwrap_or(fd), PollFlags::IN),
        ];
        let left = until.deadline.saturating_duration_since(Instant::now());
        // Asked before the poll, so that what the child wrote last is still read.
        let ended = until.child.ended().is_some();
        let wait = if ended { Duration::ZERO } else { left.min(POLL_INTERVAL) };
        poll(&mut fds[..=usize::from(signal_pipe.is_some())], Some(wait));
        if watch.fired() {
            return Err(ErrorKind::Interrupted.into());
        } else if !fds[0].revents().is_empty() {
            return Ok(());
        } else if ended {
            return Err(ErrorKind::BrokenPipe.into());
        } else if left.is_zero() {
            return Err(ErrorKind::TimedOut.into());
        }
    }
}

/// Writes all of `bytes`, or fails with `TimedOut`, `Interrupted` or `BrokenPipe`. It leaves the
/// pipe non-blocking.
pub fn write_all_by(pipe: &mut ChildStdin, mut bytes: &[u8], until: Until<'_>) -> io::Result<()> {
    let watch = Watch::begin();
    rustix::io::ioctl_fionbio(&*pipe, true)?;
    while !bytes.is_empty() {
        match pipe.write(bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(error) if is_transient(&error) => {
                await_ready(pipe.as_fd(), PollFlags::OUT, until, watch)?;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

pub(super) fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// A child's standard output, line by line.
pub struct LineReader {
    pipe: ChildStdout,
    chunk: Box<[u8]>,
    pending: Vec<u8>,
}

impl LineReader {
    pub fn new(pipe: ChildStdout) -> Self {
        Self { pipe, chunk: vec![0; CHUNK].into(), pending: Vec::new() }
    }

    /// Whether more came in with the last line.
    pub fn has_more(&self) -> bool {
        !self.pending.is_empty()
    }

    /// The next line without its newline, or `None` at end-of-file. A last line needs no newline.
    ///
    /// It fails with `TimedOut`, with `BrokenPipe` once the child has ended, with `FileTooLarge`
    /// for a line over `max_bytes`, and with `Interrupted` when a signal arrives during the wait
    /// or a second one has come.
    pub fn read_line(&mut self, until: Until<'_>, max_bytes: usize) -> io::Result<Option<Vec<u8>>> {
        let watch = Watch::begin();
        let mut searched = 0;
        loop {
            let end = memchr::memchr(b'\n', &self.pending[searched..]).map(|at| searched + at);
            if end.unwrap_or(self.pending.len()) > max_bytes {
                return Err(ErrorKind::FileTooLarge.into());
            }
            if let Some(end) = end {
                let rest = self.pending.split_off(end + 1);
                self.pending.pop();
                return Ok(Some(std::mem::replace(&mut self.pending, rest)));
            }
            searched = self.pending.len();
            await_ready(self.pipe.as_fd(), PollFlags::IN, until, watch)?;
            match self.pipe.read(&mut self.chunk) {
                Ok(0) if self.pending.is_empty() => return Ok(None),
                Ok(0) => return Ok(Some(std::mem::take(&mut self.pending))),
                Ok(count) => self.pending.extend_from_slice(&self.chunk[..count]),
                Err(error) if is_transient(&error) => {}
                Err(error) => return Err(error),
            }
        }
    }
}

/// Takes standard input and output for a protocol of our own. From then on a stray print goes to
/// standard error, a stray read sees end-of-file, and no child inherits the channel.
pub fn private_stdio() -> io::Result<(File, File)> {
    let input = io::stdin().as_fd().try_clone_to_owned()?;
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok((input.into(), output.into()))
}
