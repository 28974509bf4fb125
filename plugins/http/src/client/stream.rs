//! A TCP stream that obeys the check's deadline, and hears an answer that comes early.
//!
//! A server may answer before it has read the request, and then close the connection or just stop
//! reading. ureq reads only once it has written all. So a write that fails is passed over, and what
//! the server does not take in time is held back, to be sent while the answer is awaited.

use std::collections::VecDeque;
use std::io::ErrorKind::{BrokenPipe, ConnectionReset, Interrupted, NotConnected, WouldBlock};
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::RecvFlags;
use ureq::Error;

use super::socket::SharedAttempt;

/// A socket's timeout stays at this until the deadline is nearer, so it is seldom set.
const TICK: Duration = Duration::from_millis(500);

/// So much of what is held back is written between two looks for an answer.
const PIECE: usize = 64 << 10;

#[derive(Debug)]
pub struct Stream {
    pub tcp: TcpStream,
    pub attempt: SharedAttempt,
    timeout: Duration,
    held_back: VecDeque<u8>,
    /// Why nothing more can be written.
    broken: Option<io::ErrorKind>,
}

impl Stream {
    pub fn new(tcp: TcpStream, attempt: SharedAttempt) -> Self {
        Self { tcp, attempt, timeout: Duration::ZERO, held_back: VecDeque::new(), broken: None }
    }

    pub fn write_all(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        if self.is_whole() {
            bytes = &bytes[self.write(bytes)?..];
        }
        if self.broken.is_none() {
            self.held_back.extend(bytes);
        }
        Ok(())
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        while !self.held_back.is_empty() && !self.awaits_reading()? {
            self.write_held_back()?;
        }
        loop {
            self.set_timeout()?;
            match self.tcp.read(buffer) {
                Err(error) if matches!(error.kind(), Interrupted | WouldBlock) => {}
                // ureq would take a reset for the proper end of a body that has no length.
                Err(error) if error.kind() == ConnectionReset => {
                    return Err(io::Error::new(BrokenPipe, error).into());
                }
                // A reset is reported once, and a write has had it.
                Ok(0) if self.broken == Some(ConnectionReset) => {
                    return Err(io::Error::from(BrokenPipe).into());
                }
                result => return Ok(result?),
            }
        }
    }

    /// Whether all that was written has been sent.
    pub fn is_whole(&self) -> bool {
        self.held_back.is_empty() && self.broken.is_none()
    }

    /// Whether there is nothing to read: neither an end nor stray bytes.
    pub fn is_quiet(&self) -> bool {
        rustix::net::recv(&self.tcp, &mut [0], RecvFlags::PEEK | RecvFlags::DONTWAIT)
            == Err(rustix::io::Errno::WOULDBLOCK)
    }

    /// Sends what is held back, and says whether all of it went.
    pub fn finish(mut self) -> bool {
        while !self.held_back.is_empty() && self.write_held_back().is_ok() {}
        self.is_whole()
    }

    /// The same connection, taking with it what is still to be sent.
    pub fn split_off(&mut self) -> Option<Self> {
        let tcp = self.tcp.try_clone().ok()?;
        let held_back = std::mem::take(&mut self.held_back);
        Some(Self { tcp, attempt: self.attempt.clone(), held_back, ..*self })
    }

    /// Waits until the server has sent something or takes more, and says whether it has sent.
    fn awaits_reading(&self) -> Result<bool, Error> {
        loop {
            let timeout = Timespec::try_from(self.attempt.time_left()?.min(TICK)).ok();
            let mut socket = [PollFd::new(&self.tcp, PollFlags::IN | PollFlags::OUT)];
            match poll(&mut socket, timeout.as_ref()) {
                Ok(0) | Err(rustix::io::Errno::INTR) => {}
                Ok(_) => return Ok(socket[0].revents() != PollFlags::OUT),
                Err(error) => return Err(io::Error::from(error).into()),
            }
        }
    }

    fn write_held_back(&mut self) -> Result<(), Error> {
        let mut held_back = std::mem::take(&mut self.held_back);
        let (front, _) = held_back.as_slices();
        let written = self.write(&front[..front.len().min(PIECE)]);
        if self.broken.is_none() {
            held_back.drain(..*written.as_ref().unwrap_or(&0));
            self.held_back = held_back;
        }
        written.map(drop)
    }

    /// Writes as much as the server takes within a tick.
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Error> {
        self.set_timeout()?;
        match self.tcp.write(bytes) {
            Err(error) if matches!(error.kind(), Interrupted | WouldBlock) => Ok(0),
            Err(error) if matches!(error.kind(), BrokenPipe | ConnectionReset | NotConnected) => {
                self.broken = Some(error.kind());
                Ok(0)
            }
            result => Ok(result?),
        }
    }

    fn set_timeout(&mut self) -> Result<(), Error> {
        let timeout = self.attempt.time_left()?.min(TICK);
        if timeout != self.timeout {
            // macOS refuses these on a socket that was reset; the operation then says why.
            let _ = self.tcp.set_read_timeout(Some(timeout));
            let _ = self.tcp.set_write_timeout(Some(timeout));
            self.timeout = timeout;
        }
        Ok(())
    }
}
