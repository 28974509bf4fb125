//! The TCP connection under ureq.
//!
//! ureq's own costs a thread and several system calls for each request with a timeout, does not
//! tell whether a connection came from the pool, and asks a proxy to tunnel plain HTTP, which many
//! refuse.

use std::io;
use std::net::TcpStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ureq::unversioned::transport::{Buffers, LazyBuffers, NextTimeout, Transport};
use ureq::{Error, Timeout};

use super::HEADER_LIMIT;
use super::stream::Stream;

/// What the client and its sockets tell each other about the request in flight.
#[derive(Debug)]
pub struct Attempt {
    pub deadline: Instant,
    max_idle: Duration,
    /// Whether a new connection was opened for the request.
    pub dialled: bool,
    answered: bool,
    /// The response's reason phrase, once it has come.
    pub reason: Option<String>,
    /// The connection, once ureq has dropped it with part of the request unsent.
    pub unfinished: Option<Stream>,
}

impl Attempt {
    fn new(deadline: Instant, max_idle: Duration) -> Self {
        Self { deadline, max_idle, dialled: false, answered: false, reason: None, unfinished: None }
    }

    /// Starts a request that may take a pooled connection idle for less than `max_idle`.
    pub fn begin(&mut self, max_idle: Duration) {
        *self = Self::new(self.deadline, max_idle);
    }
}

#[derive(Debug, Clone)]
pub struct SharedAttempt(Arc<Mutex<Attempt>>);

impl Default for SharedAttempt {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Attempt::new(Instant::now(), Duration::ZERO))))
    }
}

impl SharedAttempt {
    pub fn lock(&self) -> MutexGuard<'_, Attempt> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does `work` with a deadline that is no further off than `time`.
    pub fn within<T>(&self, time: Duration, work: impl FnOnce() -> T) -> T {
        let deadline = self.lock().deadline;
        self.lock().deadline = deadline.min(Instant::now() + time);
        let result = work();
        self.lock().deadline = deadline;
        result
    }

    pub fn time_left(&self) -> Result<Duration, Error> {
        let left = self.lock().deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(Error::Timeout(Timeout::Global)) } else { Ok(left) }
    }
}

/// What a proxy needs added to a plain HTTP request.
#[derive(Debug)]
struct Forward {
    origin: String,
    login_line: String,
}

impl Forward {
    /// `head` with a whole URL in its first line, and the proxy's credentials after it.
    fn rewrite(&self, head: &[u8]) -> Vec<u8> {
        let after = |mark| head.iter().position(|byte| *byte == mark).map_or(0, |at| at + 1);
        let (line, headers) = head.split_at(after(b'\n'));
        let (method, target) = line.split_at(after(b' ').min(line.len()));
        [method, self.origin.as_bytes(), target, self.login_line.as_bytes(), headers].concat()
    }
}

#[derive(Debug)]
pub struct Socket {
    stream: Stream,
    buffers: LazyBuffers,
    forward: Option<Forward>,
    /// When the last bytes came, unless a request has begun since.
    idle_since: Option<Instant>,
}

impl Socket {
    pub fn new(tcp: TcpStream, attempt: SharedAttempt) -> Result<Self, Error> {
        tcp.set_nodelay(true)?;
        Ok(Self {
            stream: Stream::new(tcp, attempt),
            buffers: LazyBuffers::new(2 * HEADER_LIMIT, HEADER_LIMIT),
            forward: None,
            idle_since: Some(Instant::now()),
        })
    }

    /// The connection, for a protocol other than HTTP.
    pub fn tcp(self) -> Result<TcpStream, Error> {
        Ok(self.stream.tcp.try_clone()?)
    }

    /// Makes this a connection to a proxy that passes plain HTTP requests on to `origin`.
    pub fn forward(&mut self, origin: String, login_line: String) {
        self.forward = Some(Forward { origin, login_line });
    }

    /// Asks the proxy at the other end to connect this socket to `target`.
    pub fn tunnel(&mut self, target: &str, login_line: &str) -> Result<(), Error> {
        let request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login_line}\r\n");
        self.stream.write_all(request.as_bytes())?;
        let (mut head, mut byte) = (Vec::new(), [0]);
        while !head.ends_with(b"\r\n\r\n")
            && head.len() < HEADER_LIMIT
            && self.stream.read(&mut byte)? == 1
        {
            head.extend(byte);
        }
        let head = String::from_utf8_lossy(&head);
        let status_line = head.lines().next().unwrap_or("no answer");
        if status_line.split(' ').nth(1).is_some_and(|status| status.starts_with('2')) {
            Ok(())
        } else {
            Err(io::Error::other(format!("the proxy refused a tunnel: {status_line}")).into())
        }
    }
}

impl Transport for Socket {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), Error> {
        let output = &self.buffers.output()[..amount];
        match (self.idle_since.take(), &self.forward) {
            (Some(_), Some(forward)) => self.stream.write_all(&forward.rewrite(output)),
            _ => self.stream.write_all(output),
        }
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, Error> {
        let input = self.buffers.input_append_buf();
        let amount = self.stream.read(input)?;
        self.buffers.input_appended(amount);
        self.idle_since = Some(Instant::now());
        self.stream.attempt.lock().answered |= amount > 0;
        Ok(amount > 0)
    }

    /// Asked when the connection enters the pool, and again when it leaves it.
    fn is_open(&mut self) -> bool {
        let Attempt { answered, max_idle, .. } = *self.stream.attempt.lock();
        let is_fresh = || self.idle_since.is_some_and(|since| since.elapsed() < max_idle);
        self.stream.is_whole() && (answered || (self.stream.is_quiet() && is_fresh()))
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if !self.stream.is_whole() {
            let unfinished = self.stream.split_off();
            self.stream.attempt.lock().unfinished = unfinished;
        }
    }
}
