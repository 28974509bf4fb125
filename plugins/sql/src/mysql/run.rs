//! Runs a check's statements in a session, so that values stay values and a verify cannot write.

use std::io::{self, ErrorKind};

use super::session::{Reply, Session};
use super::{reach, warnings};
use crate::database::{Refusal, Request};
use crate::rows::Rows;
use crate::statement::{Bound, Statement};

/// How a query opens. The server tells whether such a statement returns rows before it runs it.
pub const QUERIES: [&str; 4] = ["select", "with", "values", "table"];
/// How a statement opens that only reports, and whose columns may not be known beforehand.
pub const REPORTS: [&str; 5] = ["show", "explain", "describe", "desc", "checksum"];

/// Errors of a statement that might compile with literals in place of parameters: its syntax, as
/// in `doc->>?`, the same value in a column and in GROUP BY or ORDER BY, and too many parameters.
const NEEDS_LITERALS: [u16; 6] = [1055, 1056, 1064, 1210, 1390, 3065];
const CANNOT_BE_PREPARED: u16 = 1295;
/// What the server says of a write in a read-only transaction.
pub const READ_ONLY: u16 = 1792;

/// Runs a query in a transaction of its own, which is rolled back.
pub fn read(session: &mut Session, statement: &Statement, request: &Request) -> Reply<Rows> {
    // DDL would commit the transaction and go on, were the session not read-only too.
    session.command("set session transaction read only")?;
    session.command("start transaction read only")?;
    let reply = match reach::inspect(session, statement, request.trusts_hidden_code)? {
        Ok(note) => run(session, statement, true, request.limit)?.map(|mut rows| {
            rows.notes.extend(note);
            rows
        }),
        Err(refusal) => Err(refusal),
    };
    session.command("rollback")?;
    Ok(reply)
}

/// The rows of the last statement, or the first refusal.
pub fn write(session: &mut Session, statements: &[Statement], limit: usize) -> Reply<Rows> {
    let began_outside_transaction = !session.is_in_transaction();
    let mut rows = Rows::default();
    for statement in statements {
        match run(session, statement, false, limit)? {
            Ok(mut result) => {
                result.notes.splice(..0, rows.notes);
                rows = result;
            }
            Err(refusal) => {
                session.ping()?;
                // The check's own COMMIT was never reached.
                if began_outside_transaction && session.is_in_transaction() {
                    session.command("rollback")?;
                }
                return Ok(Err(refusal));
            }
        }
        if statement.opens_with(&["set", "execute"]) {
            read_settings(session)?;
        }
    }
    Ok(Ok(rows))
}

/// Learns the time zone, and makes sure that text still travels as UTF-8.
pub fn read_settings(session: &mut Session) -> io::Result<()> {
    let settings = session.command(
        "select if(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone), \
         @@character_set_client, @@character_set_connection, @@character_set_results limit 1",
    )?;
    let settings = settings.concat();
    let (zone, charsets) = settings.split_first().ok_or_else(super::packet::malformed)?;
    if !charsets.iter().all(|it| it.starts_with("utf8")) {
        return Err(unusable("a check cannot change the session's character set from UTF-8"));
    }
    session.offset = match zone.as_str() {
        "UTC" | "Etc/UTC" => "+00:00".into(),
        fixed if fixed.len() == 6 && fixed.starts_with(['+', '-']) => fixed.into(),
        _ => String::new(),
    };
    Ok(())
}

fn run(session: &mut Session, statement: &Statement, read_only: bool, limit: usize) -> Reply<Rows> {
    let uncut = |message| statement.without_cut_values(message);
    let result = match bound_if_possible(session, statement, read_only, limit)? {
        // SHOW WARNINGS and EXPLAIN have theirs to show.
        Ok(rows) if statement.opens_with(&REPORTS) => Ok(rows),
        Ok(mut rows) => warnings::read(session, statement.opens_with(&QUERIES))?.map(|notes| {
            rows.notes = notes.into_iter().map(uncut).collect();
            rows
        }),
        Err(refusal) => Err(refusal),
    };
    Ok(result.map_err(|it| Refusal { message: uncut(it.message), ..it }))
}

/// Runs a statement with its values bound, or as literals where the server takes no parameter.
fn bound_if_possible(
    session: &mut Session,
    statement: &Statement,
    read_only: bool,
    limit: usize,
) -> Reply<Rows> {
    let is_query = statement.opens_with(&QUERIES);
    let needs_columns = read_only && is_query;
    let bound = statement.bound();
    if !bound.values.is_empty() {
        require_default_quoting(session, statement, false)?;
        match prepared(session, &bound, needs_columns, limit)? {
            Attempt::Ran(result) => return Ok(result),
            Attempt::NotCompiled(refusal) => {
                let may_help = |it| it == CANNOT_BE_PREPARED || NEEDS_LITERALS.contains(&it);
                if !refusal.number.is_some_and(may_help) {
                    return Ok(Err(refusal));
                }
            }
        }
    }
    require_default_quoting(session, statement, true)?;
    let unbound = statement.unbound();
    // Only a prepared statement gives every digit of a FLOAT.
    if is_query || statement.opens_with(&["call"]) {
        match prepared(session, &unbound, needs_columns, limit)? {
            Attempt::NotCompiled(it) if it.number == Some(CANNOT_BE_PREPARED) && !read_only => {}
            Attempt::NotCompiled(refusal) => return Ok(Err(refusal)),
            Attempt::Ran(result) => return Ok(result),
        }
    }
    session.query(&unbound.sql, limit)
}

enum Attempt {
    Ran(Result<Rows, Refusal>),
    NotCompiled(Refusal),
}

fn prepared(
    session: &mut Session,
    bound: &Bound,
    needs_columns: bool,
    limit: usize,
) -> io::Result<Attempt> {
    let prepared = match session.prepare(&bound.sql)? {
        Ok(prepared) => prepared,
        Err(refusal) => return Ok(Attempt::NotCompiled(refusal)),
    };
    if usize::from(prepared.parameters) != bound.values.len() {
        return Err(unusable("the server does not find the placeholders where uat does"));
    }
    // A read-only transaction lets SELECT … INTO through, and it has no columns.
    let result = if needs_columns && prepared.columns == 0 {
        let message = "MySQL says that this returns no rows".into();
        Err(Refusal { number: Some(READ_ONLY), message, ..Refusal::default() })
    } else {
        session.execute(&prepared, &bound.values, limit)?
    };
    session.forget(&prepared)?;
    Ok(Attempt::Ran(result))
}

/// Refuses a statement that the session's `sql_mode` would read otherwise than we did.
fn require_default_quoting(
    session: &mut Session,
    statement: &Statement,
    as_literals: bool,
) -> io::Result<()> {
    let has_backslashes =
        statement.quoting.backslashes || as_literals && statement.has_escaped_values();
    if has_backslashes && !session.reads_backslashes() {
        return Err(unusable(
            "sql_mode has NO_BACKSLASH_ESCAPES, and the SQL has a backslash in a string: \
             pass it to a query in a placeholder, or write char(92)",
        ));
    }
    if statement.quoting.double_quotes
        && session.command("select @@sql_mode limit 1")?.concat().concat().contains("ANSI_QUOTES")
    {
        return Err(unusable(
            "sql_mode has ANSI_QUOTES, and the SQL has a placeholder or a backslash in \"…\": \
             write '…' for a string or `…` for a name",
        ));
    }
    Ok(())
}

/// A fault of the check's text, after which the session is not kept.
fn unusable(message: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, message)
}
