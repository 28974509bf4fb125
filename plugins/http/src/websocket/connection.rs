//! An open connection. Between checks a thread of its own answers pings and gathers messages.

use std::io::ErrorKind::WouldBlock;
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tungstenite::error::ProtocolError;
use tungstenite::protocol::CloseFrame;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::{Error, Message};

use super::inbox::{Inbox, Received};
use crate::client::{Duplex, wait};

pub type Socket = tungstenite::WebSocket<Duplex>;

/// The code of a connection that ended with no close frame.
pub const ABNORMAL: u16 = 1006;
/// The code of a close frame that has none.
const NO_CODE: u16 = 1005;

/// How many bytes are read before the clock is, and before a check gets its turn.
const TURN: usize = 128 << 10;

pub struct Connection {
    state: Arc<Mutex<State>>,
    tcp: Arc<TcpStream>,
    listener: Option<JoinHandle<()>>,
}

pub struct State {
    socket: Socket,
    limit: usize,
    pub inbox: Inbox,
    pub end: Option<End>,
    /// Whether all that was written has gone out.
    pub is_flushed: bool,
}

pub enum End {
    Closed {
        code: u16,
        reason: String,
    },
    /// Nothing more could be read, for this reason.
    Unreadable(String),
}

impl Connection {
    pub fn start(socket: Socket, limit: usize) -> std::io::Result<Self> {
        let tcp = Arc::new(socket.get_ref().tcp.try_clone()?);
        let state = State { socket, limit, inbox: Inbox::default(), end: None, is_flushed: true };
        let state = Arc::new(Mutex::new(state));
        let shared = (state.clone(), tcp.clone());
        let listener = thread::Builder::new().spawn(move || listen(&shared.0, &shared.1))?;
        Ok(Self { state, tcp, listener: Some(listener) })
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.lock().end.get_or_insert(End::Unreadable("it was dropped".into()));
        // This wakes the listener.
        let _ = self.tcp.shutdown(Shutdown::Both);
        let _ = self.listener.take().map(JoinHandle::join);
    }
}

/// Says that the client is going away, and waits for the server to have heard.
pub fn hang_up(connections: impl IntoIterator<Item = Connection>, deadline: Instant) {
    let connections: Vec<_> = connections.into_iter().collect();
    for connection in &connections {
        connection.lock().close(CloseCode::Away);
    }
    for connection in connections {
        connection.lock().wait_until(deadline, |_| false);
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn listen(state: &Mutex<State>, tcp: &TcpStream) {
    loop {
        let mut state = lock(state);
        let is_drained = state.pump();
        if state.end.is_some() {
            return;
        }
        drop(state);
        // The lock is not fair, so a check that waits for it needs a gap.
        thread::sleep(Duration::from_millis(1));
        if is_drained {
            wait(tcp, false, Duration::MAX);
        }
    }
}

impl State {
    /// Queues a message, and says whether the connection took it.
    pub fn send(&mut self, message: Message) -> bool {
        self.is_flushed = false;
        self.end.is_none()
            && self.socket.write(message).map_or_else(|it| would_block(&it), |()| true)
    }

    pub fn close(&mut self, code: CloseCode) {
        if self.end.is_none() {
            // A failure shows as the connection's end.
            let _ = self.socket.close(Some(CloseFrame { code, reason: "".into() }));
        }
    }

    /// Reads all that has come, or as much as there is time for. Says whether it was all.
    pub fn catch_up(&mut self, deadline: Instant) -> bool {
        while !self.pump() {
            if Instant::now() >= deadline {
                return false;
            }
        }
        true
    }

    /// Reads and writes until `is_done`, the connection's end or the deadline.
    pub fn wait_until(&mut self, deadline: Instant, is_done: impl Fn(&Self) -> bool) {
        loop {
            let is_drained = self.pump();
            let left = deadline.saturating_duration_since(Instant::now());
            if is_done(self) || self.end.is_some() || left.is_zero() {
                return;
            }
            if is_drained {
                wait(&self.socket.get_ref().tcp, !self.is_flushed, left);
            }
        }
    }

    /// Writes what it can and reads for one turn. Says whether nothing is left to read.
    fn pump(&mut self) -> bool {
        if self.end.is_some() {
            return true;
        }
        self.is_flushed = self.socket.flush().is_ok();
        self.socket.get_mut().allowance = TURN;
        self.end = self.read();
        // Sends a pong, or the answer to a close.
        let _ = self.socket.flush();
        if self.end.is_some() {
            let _ = self.socket.get_ref().tcp.shutdown(Shutdown::Write);
        }
        self.end.is_some() || self.socket.get_ref().allowance > 0
    }

    fn read(&mut self) -> Option<End> {
        let too_much = || {
            End::Unreadable(
                "its messages passed the size limit (`[limits] observation_mib`)".into(),
            )
        };
        loop {
            let message = match self.socket.read() {
                Ok(Message::Text(text)) => Received::text(&text),
                Ok(Message::Binary(bytes)) => Received::binary(&bytes),
                Ok(Message::Close(frame)) => {
                    let code = frame.as_ref().map_or(NO_CODE, |it| it.code.into());
                    let reason = frame.map(|it| it.reason.to_string()).unwrap_or_default();
                    return Some(End::Closed { code, reason });
                }
                Ok(_) => continue,
                Err(error) if would_block(&error) => return None,
                Err(
                    Error::Io(_) | Error::Protocol(ProtocolError::ResetWithoutClosingHandshake),
                ) => {
                    return Some(End::Closed { code: ABNORMAL, reason: String::new() });
                }
                Err(Error::Capacity(_)) => return Some(too_much()),
                Err(error) => {
                    return Some(End::Unreadable(format!(
                        "the server broke the protocol: {error}"
                    )));
                }
            };
            if !self.inbox.push(message, self.limit) {
                return Some(too_much());
            }
        }
    }
}

fn would_block(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == WouldBlock)
}
