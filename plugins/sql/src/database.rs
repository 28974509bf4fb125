//! What the verifier asks of a database, and what comes back.

use std::time::{Duration, Instant};
use std::{fmt, io};

use uat_plugin_api::Error;

use crate::rows::Rows;
use crate::statement::{Dialect, Statement};

/// The note on a scenario check that leaves its work uncommitted.
pub const OPEN_TRANSACTION: &str =
    "a transaction is still open: neither the app nor a verify sees its writes until COMMIT";

/// The note on a scenario check whose session had ended.
pub const NEW_CONNECTION: &str =
    "the connection was made anew: earlier settings and temporary tables are gone";

/// A database with two connections, each made when first needed. Read-only checks have one to
/// themselves, so that they see what is stored and not what a scenario has yet to commit.
pub trait Database {
    fn dialect(&self) -> Dialect;

    /// A shell line that runs `statements` in the database's own client.
    fn command(&self, statements: &[String], read_only: bool) -> String;

    /// What must be masked in all output.
    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }

    /// Runs one query that must not write.
    fn read(&mut self, statement: &Statement, request: &Request) -> Result<Answer, Error>;

    /// Runs statements in order, and answers for the last one or the first that is refused.
    fn write(
        &mut self,
        statements: &[Statement],
        request: &Request,
        notes: &mut Vec<String>,
    ) -> Result<Answer, Error>;

    /// Drops whatever scenarios left in their session.
    fn reset(&mut self);

    /// Closes both connections, so that the database can be dropped or replaced.
    fn release(&mut self);
}

/// The bounds of one check.
pub struct Request {
    timeout: Duration,
    pub deadline: Instant,
    /// The largest observation, in bytes.
    pub limit: usize,
    /// Whether a query may use stored code that cannot be inspected.
    pub trusts_hidden_code: bool,
}

impl Request {
    pub fn new(timeout: Duration, limit: usize) -> Self {
        // SQLite counts its wait for a lock in 31 bits of milliseconds.
        let timeout = timeout.min(Duration::from_hours(24 * 24));
        Self { timeout, deadline: Instant::now() + timeout, limit, trusts_hidden_code: false }
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// A timeout, where `what` reads on with "after 30s".
    pub fn timed_out(&self, what: &str) -> Error {
        Error::timeout(format!("{what} after {:?}", self.timeout))
    }

    /// Whether a new session may take the place of the scenario's, whose ping failed with `error`.
    pub fn allow_new_writer(&self, error: &io::Error, in_transaction: bool) -> Result<(), Error> {
        if error.kind() == io::ErrorKind::TimedOut {
            return Err(self.timed_out("the server had not answered"));
        }
        if in_transaction { Err(transaction_lost(&error.to_string())) } else { Ok(()) }
    }
}

pub enum Answer {
    Rows(Rows),
    Refused(Refusal),
}

/// The database's own "no", which a recipe may expect.
#[derive(Debug, Default)]
pub struct Refusal {
    pub code: String,
    /// MySQL's own number, which says more than its SQLSTATE.
    pub number: Option<u16>,
    pub message: String,
    /// Further lines for the reader, such as PostgreSQL's detail and hint.
    pub remarks: Vec<String>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            Some(number) => write!(f, "ERROR {number} ({}): {}", self.code, self.message)?,
            None => write!(f, "ERROR {}: {}", self.code, self.message)?,
        }
        self.remarks.iter().try_for_each(|remark| write!(f, "\n{remark}"))
    }
}

/// The error for a read-only check that would have changed something.
pub fn write_refused(cause: &str) -> Error {
    Error::read_only(format!(
        "a read-only check may only query ({cause}): move this statement to the scenario"
    ))
}

/// The error for a scenario whose session ended in the middle of a transaction.
pub fn transaction_lost(cause: &str) -> Error {
    Error::unavailable(format!("the transaction that an earlier check began is lost: {cause}"))
}
