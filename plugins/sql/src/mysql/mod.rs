//! A MySQL or MariaDB database: its two sessions, made again when the server has restarted.

mod address;
mod client;
mod column;
mod connect;
mod packet;
mod parameters;
mod password;
mod reach;
mod results;
mod run;
pub mod server;
mod session;
mod sign_in;
mod warnings;
mod wire;

use std::io::{self, ErrorKind};
use std::time::Instant;

use uat_plugin_api::{Context, Error};

use self::address::Address;
use self::run::{QUERIES, READ_ONLY, REPORTS};
use self::session::Session;
use crate::database::{
    Answer, Database, NEW_CONNECTION, OPEN_TRANSACTION, Refusal, Request, write_refused,
};
use crate::rows::Rows;
use crate::service::PROBE_TIME;
use crate::statement::{Dialect, Statement};
use crate::url::Driver;

/// The statement was killed, or ran past MariaDB's or MySQL's own limit.
const INTERRUPTED: [u16; 3] = [1317, 1969, 3024];

pub struct Mysql {
    address: Address,
    reader: Option<Session>,
    writer: Option<Session>,
}

impl Mysql {
    pub fn new(url: &str, driver: Driver, context: &Context) -> Result<Self, Error> {
        let address = Address::parse(url, driver, &context.root, &context.services)?;
        Ok(Self { address, reader: None, writer: None })
    }

    /// Whether the server takes a query, or would of somebody whom it lets in.
    pub fn probe(&self) -> Result<(), Error> {
        connect::probe(&self.address, Instant::now() + PROBE_TIME)
    }

    fn connect(&self, request: &Request) -> Result<Session, Error> {
        let mut session = connect::connect(&self.address, request.deadline)?;
        match run::read_settings(&mut session) {
            Ok(()) => Ok(session),
            Err(error) => Err(self.abandon(&session, &error, request)),
        }
    }

    /// The scenario's session. A write is never sent twice, so the session is tested beforehand.
    fn take_writer(
        &mut self,
        request: &Request,
        notes: &mut Vec<String>,
    ) -> Result<Session, Error> {
        if let Some(mut session) = self.writer.take() {
            session.wire.socket.set_deadline(request.deadline);
            let Err(error) = session.ping() else { return Ok(session) };
            request.allow_new_writer(&error, session.is_in_transaction())?;
            notes.push(NEW_CONNECTION.into());
        }
        self.connect(request)
    }

    /// The error for a session that broke off in the middle of a statement.
    fn abandon(&self, session: &Session, error: &io::Error, request: &Request) -> Error {
        match error.kind() {
            ErrorKind::TimedOut => request.timed_out(if connect::kill(session, &self.address) {
                "the statement was killed on the server"
            } else {
                "the server, though asked to kill the statement, had not answered"
            }),
            ErrorKind::InvalidInput => Error::invalid(error.to_string()),
            _ => Error::unavailable(format!("the connection to MySQL broke: {error}")),
        }
    }
}

impl Database for Mysql {
    fn dialect(&self) -> Dialect {
        Dialect::Mysql
    }

    fn command(&self, statements: &[String], read_only: bool) -> String {
        client::line(&self.address, statements, read_only)
    }

    fn secrets(&self) -> Vec<String> {
        self.address.secrets.clone()
    }

    fn read(&mut self, statement: &Statement, request: &Request) -> Result<Answer, Error> {
        let opening = statement.leading_word().unwrap_or_default().to_lowercase();
        if !QUERIES.iter().chain(&REPORTS).any(|it| *it == opening) {
            return Err(write_refused("it opens with none of SELECT, WITH, SHOW and EXPLAIN"));
        }
        if statement.writes_file() {
            return Err(write_refused("it would write a file on the server"));
        }
        let reused = self.reader.is_some();
        let mut session = self.reader.take().map_or_else(|| self.connect(request), Ok)?;
        session.wire.socket.set_deadline(request.deadline);
        match run::read(&mut session, statement, request) {
            Ok(result) => {
                self.reader = Some(session);
                answer(result, true)
            }
            // The server may have restarted since the last check, and a query is safe to repeat.
            Err(e)
                if reused && !matches!(e.kind(), ErrorKind::TimedOut | ErrorKind::InvalidInput) =>
            {
                self.read(statement, request)
            }
            Err(error) => Err(self.abandon(&session, &error, request)),
        }
    }

    fn write(
        &mut self,
        statements: &[Statement],
        request: &Request,
        notes: &mut Vec<String>,
    ) -> Result<Answer, Error> {
        let mut session = self.take_writer(request, notes)?;
        let result = run::write(&mut session, statements, request.limit)
            .map_err(|error| self.abandon(&session, &error, request))?;
        if session.is_in_transaction() {
            notes.push(OPEN_TRANSACTION.into());
        }
        self.writer = Some(session);
        answer(result, false)
    }

    /// A new connection is cheap, and nothing less undoes a `USE`.
    fn reset(&mut self) {
        if let Some(session) = self.writer.take() {
            session.close();
        }
    }

    fn release(&mut self) {
        [self.reader.take(), self.writer.take()].into_iter().flatten().for_each(Session::close);
    }
}

/// A refusal is observed, unless it means that the check itself went wrong.
fn answer(result: Result<Rows, Refusal>, read_only: bool) -> Result<Answer, Error> {
    let refusal = match result {
        Ok(rows) => return Ok(Answer::Rows(rows)),
        Err(refusal) => refusal,
    };
    match refusal.number {
        Some(number) if INTERRUPTED.contains(&number) => Err(Error::timeout(refusal.message)),
        Some(READ_ONLY) if read_only => Err(write_refused(&refusal.message)),
        None => Err(Error::other(refusal.message)),
        _ => Ok(Answer::Refused(refusal)),
    }
}
