//! Runs statements on one connection, each in one round trip, with values and results as text.

use std::io;

use postgres_protocol::IsNull;
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use postgres_types::{Oid, Type};

use super::collector::{Catalog, Collector, fields};
use super::form::Form;
use super::sqlstate;
use super::wire::{Wire, refusal};
use crate::database::Refusal;
use crate::rows::Rows;
use crate::statement::{Bound, Value};

/// The settings on which the quoting of values and the reading of results rest.
pub const FIXED_SETTINGS: [(&str, &str); 2] =
    [("client_encoding", "UTF8"), ("standard_conforming_strings", "on")];
/// The first half of `DateStyle`, which is fixed too. The order of day and month is free.
pub const ISO: &str = "ISO";

pub struct Session {
    pub wire: Wire,
    pub transaction: Transaction,
    catalog: Catalog,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transaction {
    None,
    Open,
    /// A statement in it was refused, so it can only be rolled back.
    Failed,
}

pub enum Outcome {
    Rows(Rows),
    /// The statement has no result set. This is the server's tag for it, such as `UPDATE 2`.
    Done(String),
    Refused(Refusal),
    /// Refused before it ran, for a reason that literals in place of parameters may lift.
    NeedsLiterals(Refusal),
}

impl Session {
    pub fn new(wire: Wire) -> Self {
        Self { wire, transaction: Transaction::None, catalog: Catalog::new() }
    }

    /// Runs a statement. A read-only one gets a transaction of its own, which is rolled back.
    ///
    /// The extended protocol takes one statement at a time, so none can end that transaction and
    /// go on; and compiling a query takes the snapshot after which it cannot be made writable.
    pub fn execute(&mut self, bound: &Bound, read_only: bool, limit: usize) -> io::Result<Outcome> {
        if read_only {
            self.queue(&Bound::plain("begin read only"), false)?;
        }
        self.queue(bound, true)?;
        if read_only {
            self.queue(&Bound::plain("rollback"), false)?;
        }
        frontend::sync(&mut self.wire.outbox);
        self.wire.flush()?;

        if read_only {
            self.await_begin()?;
        }
        let outcome = self.outcome(limit)?;
        if read_only && self.transaction != Transaction::None {
            self.command("rollback")?;
        }
        Ok(outcome)
    }

    /// Whether the statement has a result set, found without running it and at no risk to an open
    /// transaction.
    pub fn describe(&mut self, bound: &Bound) -> io::Result<Result<bool, Refusal>> {
        let guarded = self.transaction == Transaction::Open;
        if guarded {
            self.command("savepoint uat_describe")?;
        }
        self.queue_parse(bound)?;
        frontend::describe(b'S', "", &mut self.wire.outbox)?;
        frontend::sync(&mut self.wire.outbox);
        let mut answer = Ok(false);
        self.exchange(|message| {
            match message {
                Message::RowDescription(_) => answer = Ok(true),
                Message::ErrorResponse(body) => answer = Err(refusal(&body)?),
                _ => {}
            }
            Ok(())
        })?;
        if guarded {
            self.command("rollback to uat_describe; release uat_describe")?;
        }
        Ok(answer)
    }

    /// Runs SQL of our own, which must succeed, and gives its rows.
    pub fn command(&mut self, sql: &str) -> io::Result<Vec<Vec<String>>> {
        frontend::query(sql, &mut self.wire.outbox)?;
        let mut rows = Vec::new();
        let mut refused = None;
        self.exchange(|message| match message {
            Message::ErrorResponse(body) => refusal(&body).map(|it| refused = Some(it.message)),
            Message::DataRow(row) => {
                let text = |cell: Option<_>| String::from_utf8_lossy(cell.unwrap_or_default());
                rows.push(fields(&row)?.into_iter().map(|cell| text(cell).into()).collect());
                Ok(())
            }
            _ => Ok(()),
        })?;
        refused.map_or(Ok(rows), |message| Err(io::Error::other(message)))
    }

    /// Makes sure that the server still answers.
    pub fn ping(&mut self) -> io::Result<()> {
        frontend::sync(&mut self.wire.outbox);
        self.exchange(|_| Ok(()))
    }

    /// Sends what is queued, and hands over each message until the server is ready again.
    fn exchange(&mut self, mut handle: impl FnMut(Message) -> io::Result<()>) -> io::Result<()> {
        self.wire.flush()?;
        loop {
            let message = self.wire.receive()?;
            if self.is_ready(&message) {
                return Ok(());
            }
            handle(message)?;
        }
    }

    fn is_ready(&mut self, message: &Message) -> bool {
        let Message::ReadyForQuery(body) = message else { return false };
        self.transaction = match body.status() {
            b'I' => Transaction::None,
            b'T' => Transaction::Open,
            _ => Transaction::Failed,
        };
        true
    }

    fn await_begin(&mut self) -> io::Result<()> {
        loop {
            match self.wire.receive()? {
                Message::CommandComplete(_) => return Ok(()),
                Message::ErrorResponse(body) => {
                    return Err(io::Error::other(refusal(&body)?.message));
                }
                _ => {}
            }
        }
    }

    fn outcome(&mut self, limit: usize) -> io::Result<Outcome> {
        let (mut collector, mut tag, mut refused) = (None::<Collector>, None, None);
        let mut compiled = false;
        loop {
            let Some(message) = self.wire.receive_within(limit)? else {
                collector.as_mut().map_or(Ok(()), Collector::push_unread)?;
                continue;
            };
            match message {
                _ if self.is_ready(&message) => break,
                Message::ParseComplete => compiled = true,
                Message::RowDescription(body) => {
                    collector = Some(Collector::new(&body, &self.catalog, limit)?);
                }
                Message::DataRow(row) => collector.as_mut().map_or(Ok(()), |all| all.push(row))?,
                Message::CommandComplete(body) if tag.is_none() => tag = Some(body.tag()?.into()),
                // This may come after the tag: deferred constraints are checked at the commit.
                Message::ErrorResponse(body) => refused = Some(refusal(&body)?),
                Message::ParameterStatus(body) => keep_fixed(body.name()?, body.value()?)?,
                Message::CopyInResponse(_) | Message::CopyOutResponse(_) => {
                    return Err(unusable("a check cannot COPY to or from the client"));
                }
                _ => {}
            }
        }
        Ok(match (refused, collector) {
            (Some(refusal), _) if !compiled && needs_literals(&refusal) => {
                Outcome::NeedsLiterals(refusal)
            }
            (Some(refusal), _) => Outcome::Refused(refusal),
            (None, Some(collector)) => {
                self.look_up(&collector.unknown_types())?;
                Outcome::Rows(collector.finish(&self.catalog)?)
            }
            (None, None) => Outcome::Done(tag.unwrap_or_default()),
        })
    }

    /// Learns which of `types` are arrays, and of what.
    fn look_up(&mut self, types: &[Oid]) -> io::Result<()> {
        for oid in types {
            let found = self.command(&format!(
                "select coalesce(nullif(typbasetype, 0), oid), typdelim \
                 from pg_catalog.pg_type where typarray = {oid}"
            ))?;
            let form = match found.first().map(Vec::as_slice) {
                Some([element, delimiter]) => {
                    Form::array_of(element.parse().unwrap_or(0), delimiter.parse().unwrap_or(','))
                }
                _ => Form::Text,
            };
            self.catalog.insert(*oid, form);
        }
        Ok(())
    }

    fn queue(&mut self, bound: &Bound, describe: bool) -> io::Result<()> {
        self.queue_parse(bound)?;
        let outbox = &mut self.wire.outbox;
        let write = |value: &&Value, buffer: &mut bytes::BytesMut| {
            buffer.extend_from_slice(match value {
                Value::Null => return Ok(IsNull::Yes),
                Value::Bool(true) => b"t",
                Value::Bool(false) => b"f",
                Value::Number(text) | Value::Text(text) => text.as_bytes(),
            });
            Ok(IsNull::No)
        };
        // No format codes: both the values and the results are text.
        frontend::bind("", "", None, &bound.values, write, None, outbox)
            .map_err(|_| unusable("the statement's values are too many or too large"))?;
        if describe {
            frontend::describe(b'P', "", outbox)?;
        }
        frontend::execute("", 0, outbox)
    }

    fn queue_parse(&mut self, bound: &Bound) -> io::Result<()> {
        let types = bound.values.iter().map(|value| parameter_type(value));
        frontend::parse("", &bound.sql, types, &mut self.wire.outbox)
    }
}

/// Whether a statement that does not compile with parameters might with literals: `interval $1`,
/// `concat($1)`, or the same value in a column and in GROUP BY.
pub fn needs_literals(refusal: &Refusal) -> bool {
    [
        sqlstate::SYNTAX_ERROR,
        sqlstate::INDETERMINATE_DATATYPE,
        sqlstate::AMBIGUOUS_PARAMETER,
        sqlstate::GROUPING_ERROR,
        sqlstate::INVALID_COLUMN_REFERENCE,
    ]
    .contains(&refusal.code.as_str())
}

/// The type that the value's literal would have. The server infers a string's from its place.
fn parameter_type(value: &Value) -> Oid {
    match value {
        Value::Null | Value::Text(_) => 0,
        Value::Bool(_) => Type::BOOL.oid(),
        Value::Number(digits) if digits.parse::<i32>().is_ok() => Type::INT4.oid(),
        Value::Number(digits) if digits.parse::<i64>().is_ok() => Type::INT8.oid(),
        Value::Number(_) => Type::NUMERIC.oid(),
    }
}

fn keep_fixed(name: &str, value: &str) -> io::Result<()> {
    match FIXED_SETTINGS.iter().chain(&[("DateStyle", ISO)]).find(|(fixed, _)| *fixed == name) {
        Some((_, fixed)) if !value.starts_with(fixed) => {
            Err(unusable(&format!("a check cannot change {name} from {fixed}")))
        }
        _ => Ok(()),
    }
}

/// A fault of the check's text, after which the session cannot go on.
fn unusable(message: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}
