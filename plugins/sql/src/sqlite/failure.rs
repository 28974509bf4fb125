//! Tells a refusal by SQLite, which is observed, from a failure to observe.

use std::path::Path;

use rusqlite::{ErrorCode, ffi};
use uat_plugin_api::Error;

use crate::database::{Refusal, Request, write_refused};

pub fn classify(
    error: rusqlite::Error,
    path: &Path,
    request: &Request,
    read_only: bool,
) -> Result<Refusal, Error> {
    let (cause, message) = match error {
        rusqlite::Error::SqliteFailure(cause, message) => {
            (cause, message.unwrap_or_else(|| cause.to_string()))
        }
        rusqlite::Error::SqlInputError { error, msg, .. } => (error, msg),
        other => return Err(Error::invalid(format!("SQLite cannot run this: {other}"))),
    };
    let path = path.display();
    match cause.code {
        ErrorCode::OperationInterrupted => Err(request.timed_out("the statement was interrupted")),
        ErrorCode::DatabaseBusy if request.remaining().is_zero() => {
            Err(request.timed_out(&format!("{path} was still locked by another transaction")))
        }
        ErrorCode::AuthorizationForStatementDenied => Err(write_refused(&message)),
        ErrorCode::ReadOnly if read_only && cause.extended_code.get() == ffi::SQLITE_READONLY => {
            Err(write_refused(&message))
        }
        ErrorCode::ReadOnly if !read_only => Ok(refusal(cause, message)),
        ErrorCode::Unknown
        | ErrorCode::ConstraintViolation
        | ErrorCode::TypeMismatch
        | ErrorCode::TooBig
        | ErrorCode::DatabaseLocked
        | ErrorCode::DiskFull => Ok(refusal(cause, message)),
        _ => Err(Error::unavailable(format!("cannot use {path}: {message}"))),
    }
}

fn refusal(cause: ffi::Error, message: String) -> Refusal {
    let name = match (cause.extended_code.get(), cause.code) {
        (ffi::SQLITE_CONSTRAINT_CHECK, _) => "CONSTRAINT_CHECK",
        (ffi::SQLITE_CONSTRAINT_DATATYPE, _) => "CONSTRAINT_DATATYPE",
        (ffi::SQLITE_CONSTRAINT_FOREIGNKEY, _) => "CONSTRAINT_FOREIGNKEY",
        (ffi::SQLITE_CONSTRAINT_NOTNULL, _) => "CONSTRAINT_NOTNULL",
        (ffi::SQLITE_CONSTRAINT_PRIMARYKEY, _) => "CONSTRAINT_PRIMARYKEY",
        (ffi::SQLITE_CONSTRAINT_ROWID, _) => "CONSTRAINT_ROWID",
        (ffi::SQLITE_CONSTRAINT_TRIGGER, _) => "CONSTRAINT_TRIGGER",
        (ffi::SQLITE_CONSTRAINT_UNIQUE, _) => "CONSTRAINT_UNIQUE",
        (_, ErrorCode::ConstraintViolation) => "CONSTRAINT",
        (_, ErrorCode::TypeMismatch) => "MISMATCH",
        (_, ErrorCode::TooBig) => "TOOBIG",
        (_, ErrorCode::DatabaseLocked) => "LOCKED",
        (_, ErrorCode::DiskFull) => "FULL",
        (_, ErrorCode::ReadOnly) => "READONLY",
        _ => "ERROR",
    };
    Refusal { code: format!("SQLITE_{name}"), message, ..Refusal::default() }
}
