//! Sends and receives the protocol's messages, in bounded memory.

use std::io;
use std::time::{Duration, Instant};

use bytes::{Buf, BytesMut};
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{DATA_ROW_TAG, ErrorResponseBody, Header, Message};
use postgres_protocol::message::frontend;

use super::sqlstate;
use crate::database::Refusal;
use crate::net::{Route, Socket};

/// No message but a row has a reason to be larger.
const MAX_MESSAGE: usize = 64 << 20;
/// How long cancelling may take. The harness waits only a little past a check's timeout.
const CANCEL_TIME: Duration = Duration::from_secs(2);
/// When to ask again: the server ignores a request that comes between two messages.
const CANCEL_REPEAT: Duration = Duration::from_millis(250);
/// How long the server may take to end a session.
const CLOSE_TIME: Duration = Duration::from_secs(2);

pub struct Wire {
    pub socket: Socket,
    /// Messages that the next [`Self::flush`] sends.
    pub outbox: BytesMut,
    /// The process id and the key that a request to cancel must give.
    pub cancel_key: (i32, i32),
    pub route: Route,
    inbox: BytesMut,
    chunk: Box<[u8]>,
}

impl Wire {
    pub fn open(route: Route, may_go_plain: bool, deadline: Instant) -> io::Result<Self> {
        let socket = open_socket(&route, may_go_plain, deadline)?;
        let route = match route {
            Route::Tls(peer, ..) if !socket.is_encrypted() => Route::Tcp(peer),
            route => route,
        };
        Ok(Self {
            socket,
            outbox: BytesMut::new(),
            cancel_key: (0, 0),
            route,
            inbox: BytesMut::new(),
            chunk: vec![0; 32 << 10].into(),
        })
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let result = self.socket.send(&self.outbox);
        self.outbox.clear();
        result
    }

    /// The next message. An error that ends the session is an `Err`.
    pub fn receive(&mut self) -> io::Result<Message> {
        loop {
            if let Some(message) = self.receive_within(MAX_MESSAGE)? {
                return Ok(message);
            }
        }
    }

    /// Like [`Self::receive`], but passes over a row of more than `limit` bytes and gives `None`.
    pub fn receive_within(&mut self, limit: usize) -> io::Result<Option<Message>> {
        loop {
            if let Some(header) = Header::parse(&self.inbox)? {
                let size = usize::try_from(header.len()).map_err(io::Error::other)? + 1;
                if header.tag() == DATA_ROW_TAG && size > limit {
                    return self.skip(size).map(|()| None);
                }
                if header.tag() != DATA_ROW_TAG && size > MAX_MESSAGE {
                    return Err(io::Error::other("the answer is not one of PostgreSQL's"));
                }
            }
            match Message::parse(&mut self.inbox)? {
                Some(Message::ErrorResponse(body)) if is_fatal(&body)? => {
                    let Refusal { code, message, .. } = refusal(&body)?;
                    // A server that is starting or stopping is as good as not there.
                    let kind = if code == sqlstate::CANNOT_CONNECT_NOW {
                        io::ErrorKind::ConnectionRefused
                    } else {
                        io::ErrorKind::ConnectionAborted
                    };
                    return Err(io::Error::new(kind, message));
                }
                Some(message) => return Ok(Some(message)),
                None => self.fill()?,
            }
        }
    }

    /// Ends the session, and waits for the server to hang up: by then it has let go of every lock.
    pub fn close(mut self) {
        frontend::terminate(&mut self.outbox);
        self.socket.set_deadline(Instant::now() + CLOSE_TIME);
        if self.flush().is_ok() {
            while self.socket.receive(&mut self.chunk).is_ok() {}
        }
    }

    /// Stops the running statement and ends the session. Says whether the server was seen to stop.
    pub fn cancel(mut self) -> bool {
        let end = Instant::now() + CANCEL_TIME;
        let mut request = BytesMut::new();
        frontend::cancel_request(self.cancel_key.0, self.cancel_key.1, &mut request);
        self.outbox.clear();
        frontend::terminate(&mut self.outbox);
        while Instant::now() < end {
            // Held open while we wait: a proxy may drop a request whose sender has gone.
            let _sender = open_socket(&self.route, false, end)
                .and_then(|mut socket| socket.send(&request).map(|()| socket));

            // The server reads the goodbye, and hangs up, only once the statement is over.
            self.socket.set_deadline(end.min(Instant::now() + CANCEL_REPEAT));
            let _ = self.flush();
            let ending = loop {
                if let Err(error) = self.socket.receive(&mut self.chunk) {
                    break error;
                }
            };
            if ending.kind() != io::ErrorKind::TimedOut {
                return true;
            }
        }
        false
    }

    fn fill(&mut self) -> io::Result<()> {
        let length = self.socket.receive(&mut self.chunk)?;
        self.inbox.extend_from_slice(&self.chunk[..length]);
        Ok(())
    }

    fn skip(&mut self, mut size: usize) -> io::Result<()> {
        while self.inbox.len() < size {
            size -= self.inbox.len();
            self.inbox.clear();
            self.fill()?;
        }
        self.inbox.advance(size);
        Ok(())
    }
}

impl Drop for Wire {
    /// Says goodbye, which keeps a complaint out of the server's log.
    fn drop(&mut self) {
        self.outbox.clear();
        frontend::terminate(&mut self.outbox);
        self.socket.set_deadline(Instant::now() + Duration::from_millis(50));
        let _ = self.flush();
    }
}

/// If the route is encrypted and the server has no TLS, the connection goes on in plain where
/// `may_go_plain`, and fails otherwise.
fn open_socket(route: &Route, may_go_plain: bool, deadline: Instant) -> io::Result<Socket> {
    let mut socket = Socket::open(route, deadline)?;
    let Route::Tls(_, name, config) = route else { return Ok(socket) };
    let (mut request, mut answer) = (BytesMut::new(), [0]);
    frontend::ssl_request(&mut request);
    socket.send(&request)?;
    socket.receive(&mut answer)?;
    match &answer {
        b"S" => socket.encrypt(name, config)?,
        b"N" if may_go_plain => {}
        _ => {
            return Err(io::Error::new(
                io::ErrorKind::Unsupported,
                "the server does not offer TLS",
            ));
        }
    }
    Ok(socket)
}

pub fn refusal(body: &ErrorResponseBody) -> io::Result<Refusal> {
    let mut refusal = Refusal::default();
    let mut fields = body.fields();
    while let Some(field) = fields.next()? {
        let text = String::from_utf8_lossy(field.value_bytes());
        match field.type_() {
            b'C' => refusal.code = text.into(),
            b'M' => refusal.message = text.into(),
            b'D' => refusal.remarks.push(format!("DETAIL: {text}")),
            b'H' => refusal.remarks.push(format!("HINT: {text}")),
            _ => {}
        }
    }
    Ok(refusal)
}

fn is_fatal(body: &ErrorResponseBody) -> io::Result<bool> {
    body.fields().any(|field| {
        Ok(matches!((field.type_(), field.value_bytes()), (b'S' | b'V', b"FATAL" | b"PANIC")))
    })
}
