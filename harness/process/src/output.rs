//! Runs a child to its end, passing on what it prints.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::follow::read_pending;
use crate::pipe::{CHUNK, await_readable, is_transient};
use crate::{Ending, Spawn, interrupt};

/// How often a quiet child is checked on.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completion {
    Ended(Ending),
    TimedOut,
    /// `uat` has received a signal, before the run or during it.
    Interrupted,
}

impl Spawn {
    /// Runs until the leader ends, with standard output and error merged, then stops whatever is
    /// left of its tree.
    pub fn output(
        self,
        stdin: Option<Vec<u8>>,
        timeout: Option<Duration>,
        on_output: &mut dyn FnMut(&[u8]),
    ) -> io::Result<Completion> {
        if interrupt::signal().is_some() {
            return Ok(Completion::Interrupted);
        }
        let (mut pipe, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&pipe, true)?;
        let spawn = if stdin.is_some() { self.stdin(Stdio::piped()) } else { self };
        let mut kept = spawn.stdout(writer.try_clone()?.into()).stderr(writer.into()).start()?;
        if let Some((mut input, bytes)) = kept.stdin.take().zip(stdin) {
            // The write ends with the tree at the latest. A child need not read its input.
            std::thread::spawn(move || input.write_all(&bytes));
        }

        let mut chunk = vec![0; CHUNK];
        // Passes on one chunk, and returns false at end-of-file.
        let mut relay = || {
            await_readable(&[pipe.as_fd()], Some(POLL_INTERVAL));
            match pipe.read(&mut chunk) {
                Ok(0) => false,
                Ok(count) => {
                    on_output(&chunk[..count]);
                    true
                }
                Err(error) => is_transient(&error),
            }
        };
        let began = Instant::now();
        let completion = loop {
            let wait = if relay() { Duration::ZERO } else { POLL_INTERVAL };
            if let Some(ending) = kept.wait(wait) {
                break Completion::Ended(ending);
            } else if interrupt::signal().is_some() {
                break Completion::Interrupted;
            } else if timeout.is_some_and(|timeout| began.elapsed() >= timeout) {
                break Completion::TimedOut;
            }
        };
        // What is being stopped may still print, and must not block on a full pipe.
        std::thread::scope(|scope| {
            let stopping = scope.spawn(|| kept.stop());
            while !stopping.is_finished() && relay() {}
        });
        read_pending(&pipe, on_output);
        Ok(completion)
    }
}
