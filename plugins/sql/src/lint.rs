//! Finds the checks that their text alone rules out.

use uat_plugin_api::{Error, Part};

use crate::statement::{self, Dialect};

/// The database is not known here, so a check is refused only if no kind could run it.
pub fn check(parts: &[Part], read_only: bool) -> Result<(), Error> {
    // A value that may stand anywhere, even in x'…'.
    let stand_in = |part: &Part| match part {
        Part::Value(_) => Part::value("00"),
        text => text.clone(),
    };
    let parts: Vec<_> = parts.iter().map(stand_in).collect();
    let try_as = |dialect| {
        let statements = statement::split(&parts, dialect)?;
        if read_only {
            statement::only(&statements)?;
        }
        Ok(())
    };
    try_as(Dialect::Sqlite)
        .or_else(|_: Error| try_as(Dialect::Mysql))
        .or_else(|_| try_as(Dialect::Postgres))
}
