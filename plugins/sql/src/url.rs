//! Tells from a URL's scheme which database it names, and for whose driver it was written.

use uat_plugin_api::Error;

const FORMS: &str =
    "use sqlite://PATH, or postgres:// or mysql:// and USER:PASSWORD@HOST:PORT/DATABASE";

/// Drivers read the same text in different ways.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Driver {
    /// The scheme names none.
    Unnamed,
    /// `jdbc:postgresql:`, `jdbc:sqlite:`
    Jdbc,
    /// `postgresql+psycopg:`, `sqlite+aiosqlite:`
    SqlAlchemy,
}

/// Each holds what follows the scheme's colon.
pub enum Url<'a> {
    Postgres(&'a str, Driver),
    Mysql(&'a str, Driver),
    Sqlite(&'a str, Driver),
    /// SQLite's own `file:`, which Prisma uses too.
    File(&'a str),
}

impl<'a> Url<'a> {
    /// A URL may hold a password, so no error repeats it.
    pub fn parse(url: Option<&'a str>) -> Result<Self, Error> {
        let url = url.map(str::trim).filter(|url| !url.is_empty());
        let url =
            url.ok_or_else(|| Error::invalid(format!("the setting `url` is missing: {FORMS}")))?;
        if url.contains('\0') {
            return Err(Error::invalid("the setting `url` holds a NUL character"));
        }
        let (mut scheme, mut rest) = url.split_once(':').unwrap_or_default();
        let mut driver = Driver::Unnamed;
        if scheme.eq_ignore_ascii_case("jdbc") {
            (scheme, rest) = rest.split_once(':').unwrap_or_default();
            driver = Driver::Jdbc;
        } else if let Some((database, _)) = scheme.split_once('+') {
            scheme = database;
            driver = Driver::SqlAlchemy;
        }
        match scheme.to_ascii_lowercase().as_str() {
            "postgres" | "postgresql" | "postgis" | "pgsql" => Ok(Self::Postgres(rest, driver)),
            "mysql" | "mysql2" | "mariadb" | "trilogy" => Ok(Self::Mysql(rest, driver)),
            "sqlite" | "sqlite3" => Ok(Self::Sqlite(rest, driver)),
            "file" => Ok(Self::File(rest)),
            _ => Err(Error::invalid(format!(
                "the setting `url` names none of SQLite, PostgreSQL and MySQL: {FORMS}"
            ))),
        }
    }
}
