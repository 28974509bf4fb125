//! A SQLite file: its two connections, opened again when the file is replaced.

pub mod copies;
mod failure;
mod guard;
mod location;
mod math;
mod query;

use std::os::unix::fs::MetadataExt;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use uat_plugin_api::Error;

pub use self::location::Location;
use self::location::Mode;
use crate::database::{
    Answer, Database, OPEN_TRANSACTION, Request, transaction_lost, write_refused,
};
use crate::rows::Rows;
use crate::statement::{Dialect, Statement};

pub struct Sqlite {
    location: Location,
    reader: Option<(Connection, Stamp)>,
    writer: Option<(Connection, Stamp)>,
}

/// Which file lay at the path, and in what state.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    file: (u64, u64),
    content: (u64, i64, i64),
}

impl Sqlite {
    pub fn new(location: Location) -> Self {
        Self { location, reader: None, writer: None }
    }

    fn stamp(&self) -> Result<Stamp, Error> {
        let file =
            std::fs::metadata(self.location.path()).map_err(|error| self.unavailable(&error))?;
        Ok(Stamp {
            file: (file.dev(), file.ino()),
            content: (file.size(), file.ctime(), file.ctime_nsec()),
        })
    }

    fn open(&self, flags: OpenFlags) -> Result<Connection, Error> {
        let open = || {
            let flags = flags | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connection = Connection::open_with_flags(self.location.path(), flags)?;
            // Otherwise a misspelt "column" is a string, and is always found.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
            math::register(&connection)?;
            Ok(connection)
        };
        open().map_err(|error: rusqlite::Error| self.unavailable(&error))
    }

    fn open_reader(&self) -> Result<Connection, Error> {
        let mut connection = self.open(OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.authorizer(Some(guard::authorize)).map_err(|error| self.unavailable(&error))?;
        Ok(connection)
    }

    /// The scenario's connection. Only a check that creates something may create the file.
    fn take_writer(&mut self, may_create: bool) -> Result<(Connection, Stamp), Error> {
        self.location.check()?;
        let stamp = self.stamp();
        match (self.writer.take(), &stamp) {
            (Some(writer), Ok(stamp)) if writer.1.file == stamp.file => {
                // Cached pages would outlast a copy over the file that has the same change counter.
                writer.0.release_memory()?;
                return Ok(writer);
            }
            (Some((connection, _)), _) if !connection.is_autocommit() => {
                return Err(transaction_lost("the database file was replaced or removed"));
            }
            _ => {}
        }
        let flags = match self.location.mode {
            Mode::ReadOnly => OpenFlags::SQLITE_OPEN_READ_ONLY,
            Mode::ReadWrite | Mode::Create => OpenFlags::SQLITE_OPEN_READ_WRITE,
        };
        match stamp {
            Err(_) if may_create && self.location.mode == Mode::Create => {
                Ok((self.open(flags | OpenFlags::SQLITE_OPEN_CREATE)?, self.stamp()?))
            }
            stamp => stamp.and_then(|stamp| Ok((self.open(flags)?, stamp))),
        }
    }

    fn unavailable(&self, cause: &dyn std::error::Error) -> Error {
        let path = self.location.path().display();
        Error::unavailable(format!("cannot open the database {path}: {cause}"))
    }
}

impl Database for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn command(&self, statements: &[String], read_only: bool) -> String {
        format!(
            "sqlite3 {} -header -column {} {}",
            if read_only { "-readonly" } else { "-cmd 'pragma foreign_keys = on'" },
            uat_shell::quote(&self.location.path().to_string_lossy()),
            uat_shell::quote(&statements.join("; ")),
        )
    }

    fn read(&mut self, statement: &Statement, request: &Request) -> Result<Answer, Error> {
        // SQLite trusts its cache while the file's change counter stands, which a copy over the
        // file can leave as it was. So any change to the file gets a fresh connection.
        let previous = self.reader.take();
        self.location.check()?;
        let stamp = self.stamp()?;
        let connection = match previous.filter(|(_, seen)| *seen == stamp) {
            Some((connection, _)) => connection,
            None => self.open_reader()?,
        };
        let (connection, _) = self.reader.insert((connection, stamp));
        match read(connection, statement, request) {
            Ok(Some(rows)) => Ok(Answer::Rows(rows)),
            Ok(None) => Err(write_refused("SQLite says that this is not a query")),
            Err(error) => {
                failure::classify(error, self.location.path(), request, true).map(Answer::Refused)
            }
        }
    }

    fn write(
        &mut self,
        statements: &[Statement],
        request: &Request,
        notes: &mut Vec<String>,
    ) -> Result<Answer, Error> {
        let may_create = statements.iter().any(|statement| statement.opens_with(&["create"]));
        // An error drops the connection, which rolls its transaction back.
        let (mut connection, stamp) = self.take_writer(may_create)?;
        let began_outside_transaction = connection.is_autocommit();
        let answer = match write(&mut connection, statements, request) {
            Ok(rows) => Answer::Rows(rows),
            Err(error) => {
                let refusal = failure::classify(error, self.location.path(), request, false)?;
                // The check's own COMMIT was never reached, and its lock would stall the app.
                if began_outside_transaction && !connection.is_autocommit() {
                    connection.execute_batch("rollback")?;
                }
                Answer::Refused(refusal)
            }
        };
        if !connection.is_autocommit() {
            notes.push(OPEN_TRANSACTION.into());
        }
        self.writer = Some((connection, stamp));
        Ok(answer)
    }

    fn reset(&mut self) {
        self.writer = None;
    }

    fn release(&mut self) {
        // The writer goes last: only it can fold a write-ahead log back into the file.
        self.reader = None;
        self.writer = None;
    }
}

/// The rows of `statement`, or `None` without running it if it is not a query.
fn read(
    connection: &mut Connection,
    statement: &Statement,
    request: &Request,
) -> rusqlite::Result<Option<Rows>> {
    query::limit_time(connection, request)?;
    let bound = statement.bound();
    let mut prepared = connection.prepare_cached(&bound.sql)?;
    if !prepared.readonly() || prepared.column_count() == 0 {
        return Ok(None);
    }
    query::run(connection, &mut prepared, &bound.values, request.limit).map(Some)
}

fn write(
    connection: &mut Connection,
    statements: &[Statement],
    request: &Request,
) -> rusqlite::Result<Rows> {
    let mut rows = Rows::default();
    for statement in statements {
        if request.remaining().is_zero() {
            let interrupted = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_INTERRUPT);
            return Err(rusqlite::Error::SqliteFailure(interrupted, None));
        }
        query::limit_time(connection, request)?;
        let bound = statement.bound();
        let mut prepared = connection.prepare(&bound.sql)?;
        rows = query::run(connection, &mut prepared, &bound.values, request.limit)?;
    }
    Ok(rows)
}
