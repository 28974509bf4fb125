//! Runs statements on one connection, and reads their results as they arrive.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use super::address::Address;
use super::column::Column;
use super::packet::{self, END, Fields, NULL, OK, malformed};
use super::parameters;
use super::results::{Collector, Results, Texts};
use super::sign_in::sign_in;
use super::warnings::MOST_LISTED;
use super::wire::Wire;
use crate::database::Refusal;
use crate::net::Route;
use crate::rows::Rows;
use crate::statement::Value;

const QUIT: u8 = 0x01;
const QUERY: u8 = 0x03;
const PING: u8 = 0x0e;
const PREPARE: u8 = 0x16;
const EXECUTE: u8 = 0x17;
const CLOSE_STATEMENT: u8 = 0x19;
const RESET_CONNECTION: u8 = 0x1f;

const IN_TRANSACTION: u16 = 1;
const MORE_RESULTS: u16 = 1 << 3;
const NO_BACKSLASH_ESCAPES: u16 = 1 << 9;

/// The server is stopping, a packet was too large, or the session was killed or idle for too long.
const FATAL: [u16; 4] = [1053, 1153, 1927, 4031];
/// No table or query has more.
const MAX_COLUMNS: u64 = 1 << 16;
/// How long the server may take to let go of a session's locks.
const CLOSE_TIME: Duration = Duration::from_secs(2);

pub struct Session {
    pub wire: Wire,
    pub route: Route,
    /// The server's number for it, which KILL takes.
    pub id: u32,
    /// That of its time zone, as in `+09:00`. It is empty for a zone whose offset may vary.
    pub offset: String,
    /// How many warnings the last statement gave.
    pub warnings: u16,
    has_extended_metadata: bool,
    /// As of the last statement that was not refused.
    status: u16,
}

/// A statement that the server has compiled.
pub struct Prepared {
    id: u32,
    pub columns: u16,
    pub parameters: u16,
}

/// The outer error ends the session, and the inner one only the statement.
pub type Reply<T> = io::Result<Result<T, Refusal>>;

impl Session {
    pub fn open(route: &Route, address: &Address, deadline: Instant) -> io::Result<Self> {
        let mut wire = Wire::open(route, deadline)?;
        let greeting = sign_in(&mut wire, route, address)?;
        let mut session = Self {
            wire,
            route: route.clone(),
            id: greeting.connection,
            offset: String::new(),
            has_extended_metadata: greeting.has_extended_metadata,
            status: 0,
            warnings: 0,
        };
        // A server may be set to ignore the character set of the sign-in, or to start without autocommit.
        session.command("set names utf8mb4, autocommit = 1")?;
        // MariaDB keeps only 64 warnings. Some servers let no ordinary user change that.
        let _ = session.query(&format!("set max_error_count = {MOST_LISTED}"), 0)?;
        Ok(session)
    }

    pub fn is_in_transaction(&self) -> bool {
        self.status & IN_TRANSACTION != 0
    }

    pub fn reads_backslashes(&self) -> bool {
        self.status & NO_BACKSLASH_ESCAPES == 0
    }

    pub fn prepare(&mut self, sql: &str) -> Reply<Prepared> {
        self.wire.command(PREPARE, sql.as_bytes())?;
        let packet = self.wire.receive()?;
        if let Some(refusal) = refusal(&packet)? {
            return Ok(Err(refusal));
        }
        let mut fields = Fields(&packet);
        if fields.u8()? != OK {
            return Err(unexpected(&packet));
        }
        let (id, columns, parameters) = (fields.u32()?, fields.u16()?, fields.u16()?);
        for count in [parameters, columns].into_iter().filter(|it| *it > 0) {
            // Each list closes with a packet of its own.
            (0..=count).try_for_each(|_| self.wire.receive().map(drop))?;
        }
        Ok(Ok(Prepared { id, columns, parameters }))
    }

    pub fn execute(&mut self, prepared: &Prepared, values: &[&Value], limit: usize) -> Reply<Rows> {
        self.wire.command(EXECUTE, &parameters::execution(prepared.id, values))?;
        self.collect(true, limit)
    }

    pub fn forget(&mut self, prepared: &Prepared) -> io::Result<()> {
        self.wire.command(CLOSE_STATEMENT, &prepared.id.to_le_bytes())
    }

    /// Runs a statement that is not prepared.
    pub fn query(&mut self, sql: &str, limit: usize) -> Reply<Rows> {
        self.wire.command(QUERY, sql.as_bytes())?;
        self.collect(false, limit)
    }

    /// Runs SQL of our own, which must succeed, and gives its rows.
    pub fn command(&mut self, sql: impl AsRef<[u8]>) -> io::Result<Vec<Vec<String>>> {
        let mut texts = Texts::default();
        self.stream(sql.as_ref(), &mut texts).map(|()| texts.rows)
    }

    /// Runs SQL of our own, which the server may refuse.
    pub fn texts(&mut self, sql: &str) -> Reply<Vec<Vec<String>>> {
        self.wire.command(QUERY, sql.as_bytes())?;
        let mut texts = Texts::default();
        Ok(self.read(&mut texts)?.map(|()| texts.rows))
    }

    /// Runs SQL of our own, which must succeed, and hands over its rows.
    pub fn stream(&mut self, sql: &[u8], results: &mut dyn Results) -> io::Result<()> {
        self.wire.command(QUERY, sql)?;
        self.read(results)?.map_err(|refusal| io::Error::other(refusal.message))
    }

    /// Makes sure that the server still answers, and learns whether a transaction is open.
    pub fn ping(&mut self) -> io::Result<()> {
        self.wire.command(PING, &[])?;
        self.read(&mut Texts::default())?.map_err(|refusal| io::Error::other(refusal.message))
    }

    /// Ends the session once the server has let go of its locks, which it would do only after hanging up.
    pub fn close(mut self) {
        self.wire.socket.set_deadline(Instant::now() + CLOSE_TIME);
        let _ = self.wire.command(RESET_CONNECTION, &[]).and_then(|()| self.wire.receive());
    }

    fn collect(&mut self, is_binary: bool, limit: usize) -> Reply<Rows> {
        let mut collector = Collector::new(is_binary, self.offset.clone(), limit);
        Ok(self.read(&mut collector)?.map(|()| collector.rows))
    }

    /// Reads every result of a statement: a CALL has several.
    fn read(&mut self, results: &mut dyn Results) -> Reply<()> {
        self.warnings = 0;
        loop {
            let packet = self.wire.receive()?;
            if let Some(refusal) = refusal(&packet)? {
                return Ok(Err(refusal));
            }
            let mut fields = Fields(&packet);
            match packet.first() {
                Some(&OK) => {
                    let (_, changed, _last_id) = (fields.u8()?, fields.count()?, fields.count()?);
                    self.status = fields.u16()?;
                    self.warnings = self.warnings.max(fields.u16()?);
                    results.changed(changed);
                }
                Some(&NULL) => return Err(unexpected(&packet)),
                _ => {
                    if let Err(refusal) = self.read_rows(fields.count()?, results)? {
                        return Ok(Err(refusal));
                    }
                }
            }
            if self.status & MORE_RESULTS == 0 {
                return Ok(Ok(()));
            }
        }
    }

    fn read_rows(&mut self, count: u64, results: &mut dyn Results) -> Reply<()> {
        if count > MAX_COLUMNS {
            return Err(malformed());
        }
        let column = |_| Column::read(&self.wire.receive()?, self.has_extended_metadata);
        results.begin((0..count).map(column).collect::<io::Result<_>>()?);
        let packet = self.wire.receive()?;
        if let Some(refusal) = refusal(&packet)? {
            return Ok(Err(refusal));
        }
        loop {
            let Some(packet) = self.wire.receive_row(results.limit())? else {
                results.too_large()?;
                continue;
            };
            if let Some(refusal) = refusal(&packet)? {
                return Ok(Err(refusal));
            }
            // A row opens with the same byte only if its first cell is huge.
            if let [END, few, many, low, high] = packet[..] {
                self.warnings = self.warnings.max(u16::from_le_bytes([few, many]));
                self.status = u16::from_le_bytes([low, high]);
                return Ok(Ok(()));
            }
            results.row(Fields(&packet))?;
        }
    }
}

impl Drop for Session {
    /// Says goodbye, which keeps a complaint out of the server's log.
    fn drop(&mut self) {
        self.wire.socket.set_deadline(Instant::now() + Duration::from_millis(50));
        let _ = self.wire.command(QUIT, &[]);
    }
}

fn refusal(packet: &[u8]) -> io::Result<Option<Refusal>> {
    match packet::refusal(packet)? {
        Some(it) if it.number.is_some_and(|number| FATAL.contains(&number)) => {
            Err(io::Error::new(ErrorKind::ConnectionAborted, it.message))
        }
        other => Ok(other),
    }
}

/// A server can ask for a local file in answer to any statement. No code here could send one.
fn unexpected(packet: &[u8]) -> io::Error {
    if packet.first() != Some(&NULL) {
        return malformed();
    }
    io::Error::new(ErrorKind::InvalidInput, "the server asked for a local file, and uat sends none")
}
