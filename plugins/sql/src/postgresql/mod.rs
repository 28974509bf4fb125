//! A PostgreSQL database: its two sessions, made again when the server has restarted.
//!
//! The `postgres` crate's client asks for results in binary, which has no form for a type that it
//! does not know, and it waits for each answer. So the sessions use that crate's message layer.

mod address;
mod collector;
mod connect;
mod form;
pub mod server;
mod session;
mod sign_in;
mod sqlstate;
mod tls;
mod wire;

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use uat_plugin_api::{Context, Error};

use self::address::Address;
use self::session::{Outcome, Session, Transaction, needs_literals};
use crate::database::{
    Answer, Database, NEW_CONNECTION, OPEN_TRANSACTION, Refusal, Request, write_refused,
};
use crate::rows::Rows;
use crate::service::PROBE_TIME;
use crate::statement::{Bound, Dialect, Statement};
use crate::url::Driver;

/// How a query opens. Of any other statement, the server is first asked whether it is one.
const QUERIES: [&str; 6] = ["select", "with", "values", "table", "show", "explain"];
/// How long a reset may take before the session is dropped instead.
const RESET_TIME: Duration = Duration::from_secs(2);

pub struct Postgres {
    address: Address,
    reader: Option<Session>,
    writer: Option<Session>,
    /// Whether a scenario has used the writer since the last reset.
    used: bool,
}

impl Postgres {
    pub fn new(url: &str, driver: Driver, context: &Context) -> Result<Self, Error> {
        let address = Address::parse(url, driver, &context.root, &context.services)?;
        Ok(Self { address, reader: None, writer: None, used: false })
    }

    /// Whether the server takes a query, or would of somebody whom it lets in.
    pub fn probe(&self) -> Result<(), Error> {
        connect::probe(&self.address, Instant::now() + PROBE_TIME)
    }

    fn connect(&self, request: &Request) -> Result<Session, Error> {
        connect::connect(&self.address, request.deadline)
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
            request.allow_new_writer(&error, session.transaction != Transaction::None)?;
            notes.extend(self.used.then(|| NEW_CONNECTION.into()));
        }
        self.connect(request)
    }
}

impl Database for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn command(&self, statements: &[String], read_only: bool) -> String {
        let mut words = vec!["psql", "-X", &self.address.shown];
        if read_only {
            words.extend(["-q", "-c", "begin read only"]);
        } else if statements.len() > 1 {
            words.extend(["-v", "ON_ERROR_STOP=1"]);
        }
        words.extend(statements.iter().flat_map(|statement| ["-c", statement]));
        words.into_iter().map(uat_shell::quote).collect::<Vec<_>>().join(" ")
    }

    fn secrets(&self) -> Vec<String> {
        self.address.secrets.clone()
    }

    fn read(&mut self, statement: &Statement, request: &Request) -> Result<Answer, Error> {
        let reused = self.reader.is_some();
        let mut session = self.reader.take().map_or_else(|| self.connect(request), Ok)?;
        session.wire.socket.set_deadline(request.deadline);
        let outcome = match run(&mut session, statement, true, request) {
            Ok(outcome) => outcome,
            // The server may have restarted since the last check, and a query is safe to repeat.
            Err(e)
                if reused && !matches!(e.kind(), ErrorKind::TimedOut | ErrorKind::InvalidInput) =>
            {
                return self.read(statement, request);
            }
            Err(error) => return Err(abandon(session, &error, request)),
        };
        self.reader = Some(session);
        match outcome {
            Outcome::Rows(rows) => Ok(Answer::Rows(rows)),
            Outcome::Done(_) => Err(write_refused("PostgreSQL says that this is not a query")),
            Outcome::Refused(refusal) | Outcome::NeedsLiterals(refusal) => refused(refusal, true),
        }
    }

    fn write(
        &mut self,
        statements: &[Statement],
        request: &Request,
        notes: &mut Vec<String>,
    ) -> Result<Answer, Error> {
        let mut session = self.take_writer(request, notes)?;
        self.used = true;
        let result = match run_all(&mut session, statements, request) {
            Ok(result) => result,
            Err(error) => return Err(abandon(session, &error, request)),
        };
        if session.transaction != Transaction::None {
            notes.push(OPEN_TRANSACTION.into());
        }
        self.writer = Some(session);
        result.map_or_else(|refusal| refused(refusal, false), |rows| Ok(Answer::Rows(rows)))
    }

    fn reset(&mut self) {
        if std::mem::take(&mut self.used) {
            self.writer = self.writer.take().and_then(|mut session| {
                session.wire.socket.set_deadline(Instant::now() + RESET_TIME);
                if session.transaction != Transaction::None {
                    session.command("rollback").ok()?;
                }
                session.command("discard all").ok().map(|_| session)
            });
        }
    }

    fn release(&mut self) {
        self.used = false;
        for session in [self.reader.take(), self.writer.take()].into_iter().flatten() {
            session.wire.close();
        }
    }
}

/// The rows of the last statement, or the first refusal.
fn run_all(
    session: &mut Session,
    statements: &[Statement],
    request: &Request,
) -> io::Result<Result<Rows, Refusal>> {
    let began_outside_transaction = session.transaction == Transaction::None;
    let mut rows = Rows::default();
    for statement in statements {
        rows = match run(session, statement, false, request)? {
            Outcome::Rows(rows) => rows,
            // The server answers the COMMIT of a failed transaction with no error at all.
            Outcome::Done(tag) if tag == "ROLLBACK" && statement.opens_with(&["commit", "end"]) => {
                return Ok(Err(Refusal {
                    code: sqlstate::IN_FAILED_SQL_TRANSACTION.into(),
                    message: "the transaction had failed, so COMMIT rolled it back".into(),
                    ..Refusal::default()
                }));
            }
            Outcome::Done(tag) => {
                Rows::changed(tag.rsplit(' ').next().and_then(|n| n.parse().ok()).unwrap_or(0))
            }
            Outcome::Refused(refusal) | Outcome::NeedsLiterals(refusal) => {
                // The check's own COMMIT was never reached.
                if began_outside_transaction && session.transaction != Transaction::None {
                    session.command("rollback")?;
                }
                return Ok(Err(refusal));
            }
        };
    }
    Ok(Ok(rows))
}

/// Runs a statement with its values bound, or as literals where the server takes no parameter.
fn run(
    session: &mut Session,
    statement: &Statement,
    read_only: bool,
    request: &Request,
) -> io::Result<Outcome> {
    let mut attempt = |bound: &Bound| {
        // COPY to a file, DO and CHECKPOINT would all run in a read-only transaction.
        let may_not_be_query = read_only && !statement.opens_with(&QUERIES);
        // A failed attempt would take the open transaction with it.
        let risks_transaction =
            session.transaction == Transaction::Open && !bound.values.is_empty();
        if may_not_be_query || risks_transaction {
            match session.describe(bound)? {
                Err(refusal) if needs_literals(&refusal) => {
                    return Ok(Outcome::NeedsLiterals(refusal));
                }
                Err(refusal) if read_only => return Ok(Outcome::Refused(refusal)),
                Ok(false) if read_only => return Ok(Outcome::Done(String::new())),
                _ => {}
            }
        }
        session.execute(bound, read_only, request.limit)
    };
    let bound = statement.bound();
    match attempt(&bound)? {
        Outcome::NeedsLiterals(_) if !bound.values.is_empty() => attempt(&statement.unbound()),
        outcome => Ok(outcome),
    }
}

/// A refusal is observed, unless it means that the check itself went wrong.
fn refused(refusal: Refusal, read_only: bool) -> Result<Answer, Error> {
    match refusal.code.as_str() {
        sqlstate::QUERY_CANCELED => Err(Error::timeout(refusal.message)),
        sqlstate::READ_ONLY_SQL_TRANSACTION
        | sqlstate::ACTIVE_SQL_TRANSACTION
        | sqlstate::INVALID_TRANSACTION_TERMINATION
            if read_only =>
        {
            Err(write_refused(&refusal.message))
        }
        _ => Ok(Answer::Refused(refusal)),
    }
}

/// Ends a session that broke off in the middle of a statement.
fn abandon(session: Session, error: &io::Error, request: &Request) -> Error {
    match error.kind() {
        ErrorKind::TimedOut => request.timed_out(if session.wire.cancel() {
            "the statement was cancelled on the server"
        } else {
            "the server, though asked to cancel the statement, had not answered"
        }),
        ErrorKind::InvalidInput => Error::invalid(error.to_string()),
        _ => Error::unavailable(format!("the connection to PostgreSQL broke: {error}")),
    }
}
