//! The sql verifier of the uat acceptance-test harness: SQLite, PostgreSQL and MySQL.

mod database;
mod lint;
mod mysql;
mod net;
mod postgresql;
mod rows;
mod service;
mod sqlite;
mod statement;
mod table;
mod url;

use std::path::Path;

use serde::Deserialize;
use uat_plugin_api::schemars::{self, JsonSchema};
use uat_plugin_api::service::{Action, Service, Serving};
use uat_plugin_api::{
    Check, Context, Description, Error, Evidence, Observation, Verifier, capability, json,
};

use crate::database::{Answer, Database, Request};
use crate::mysql::Mysql;
use crate::postgresql::Postgres;
use crate::service::Held;
use crate::sqlite::{Location, Sqlite, copies};
use crate::statement::Statement;
use crate::url::Url;

/// The keys of `[verifiers.sql]` in uat.toml.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The database: `sqlite://PATH`, or `postgres://` or `mysql://` and `USER:PASSWORD@HOST:PORT/DATABASE`.
    url: Option<String>,
}

/// The keys of a check, beside `text`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Params {
    /// Lets a read-only check use MySQL views and routines that the user may not read.
    safe: bool,
}

/// Runs SQL and observes the rows, or the database's refusal.
pub struct Sql {
    database: Box<dyn Database>,
    observation_limit: usize,
    /// The service that this instance holds, if any.
    server: Option<Box<dyn Held>>,
}

impl Verifier for Sql {
    type Settings = Settings;
    type Params = Params;

    fn describe() -> Description {
        Description::new("sql", env!("CARGO_PKG_VERSION"))
            .enforces_read_only()
            .implies("error not exists")
            .default_expectation("found == true")
            .observes(&["rows", "columns", "row_count", "value", "found", "error"])
            .capable_of(capability::LINT)
            .capable_of(capability::GUESSES_SECRETS)
            .capable_of(capability::RELEASE)
            .capable_of(capability::RESTORES_FILES)
            .offers(postgresql::server::offer())
            .offers(mysql::server::offer())
    }

    fn validate(settings: &Settings, context: &Context) -> Result<(), Error> {
        database(settings, context).map(drop)
    }

    fn lint(check: &Check<Params>) -> Result<Vec<String>, Error> {
        lint::check(&check.parts, check.read_only).map(|()| Vec::new())
    }

    fn open(settings: Settings, context: &Context) -> Result<Self, Error> {
        let database = database(&settings, context)?;
        Ok(Self { database, observation_limit: context.observation_limit, server: None })
    }

    fn observe(&mut self, check: &Check<Params>) -> Result<Observation, Error> {
        let mut evidence = Evidence::new();
        evidence.secrets = self.database.secrets();
        match self.ask(check, &mut evidence) {
            Ok(Answer::Rows(rows)) => rows.observe(evidence),
            // No other field: an expectation of no rows must not hold on a query that never ran.
            Ok(Answer::Refused(refusal)) => {
                let mut error = json!({ "code": refusal.code, "message": refusal.message });
                if let Some(number) = refusal.number {
                    error["number"] = number.into();
                }
                let evidence = evidence.output(refusal.to_string());
                Ok(Observation::new(&json!({ "error": error }))?.with(evidence))
            }
            Err(error) => Err(error.with(evidence)),
        }
    }

    fn reset(&mut self, context: &Context, _: Option<serde_json::Value>) -> Result<(), Error> {
        self.observation_limit = context.observation_limit;
        self.database.reset();
        Ok(())
    }

    fn release(&mut self) -> Result<(), Error> {
        self.database.release();
        Ok(())
    }

    fn validate_service(service: &Service, context: &Context) -> Result<(), Error> {
        match service.offer.as_str() {
            mysql::server::NAME => mysql::server::validate(service, &context.root),
            _ => postgresql::server::validate(service, &context.root),
        }
    }

    fn serve(service: &Service, context: &Context) -> Result<(Self, Serving), Error> {
        let (server, serving): (Box<dyn Held>, _) = if service.offer == mysql::server::NAME {
            let (server, serving) = mysql::server::Server::new(service, &context.root)?;
            (Box::new(server), serving)
        } else {
            let (server, serving) = postgresql::server::Server::new(service, &context.root)?;
            (Box::new(server), serving)
        };
        let mut context = context.clone();
        context.services.push(service.address());
        let instance = Self::open(Settings { url: Some(serving.url.clone()) }, &context)?;
        Ok((Self { server: Some(server), ..instance }, serving))
    }

    fn control(&mut self, action: Action) -> Result<(), Error> {
        self.server.as_mut().ok_or_else(|| Error::invalid("it holds no service"))?.control(action)
    }

    fn probe(url: &str, context: &Context) -> Result<(), Error> {
        match Url::parse(Some(url))? {
            Url::Postgres(url, driver) => Postgres::new(url, driver, context)?.probe(),
            Url::Mysql(url, driver) => Mysql::new(url, driver, context)?.probe(),
            _ => Err(Error::invalid("it is not the URL of a server")),
        }
    }

    fn save_files(folder: &Path, context: &Context) -> Result<usize, Error> {
        copies::save(folder, context)
    }

    fn restore_files(folder: &Path, context: &Context) -> Result<(), Error> {
        copies::restore(folder, context)
    }
}

impl Sql {
    fn ask(&mut self, check: &Check<Params>, evidence: &mut Evidence) -> Result<Answer, Error> {
        let mut request = Request::new(check.timeout, self.observation_limit);
        request.trusts_hidden_code = check.params.safe;
        let statements = statement::split(&check.parts, self.database.dialect());
        let lines = match &statements {
            Ok(statements) => statements.iter().map(Statement::written_out).collect(),
            // Values that could not be placed safely stay out of a line that is meant to be pasted.
            Err(_) => vec![statement::without_values(&check.parts)],
        };
        evidence.command = Some(self.database.command(&lines, check.read_only));

        let statements = statements?;
        let answer = if check.read_only {
            self.database.read(statement::only(&statements)?, &request)?
        } else {
            self.database.write(&statements, &request, &mut evidence.notes)?
        };
        Ok(match answer {
            Answer::Rows(rows) if statements.last().is_some_and(Statement::extracts_json) => {
                Answer::Rows(rows.reading_text_as_json())
            }
            other => other,
        })
    }
}

/// The database that the settings name, not yet connected to.
fn database(settings: &Settings, context: &Context) -> Result<Box<dyn Database>, Error> {
    let root = &context.root;
    let location = match Url::parse(settings.url.as_deref())? {
        Url::Postgres(url, driver) => return Ok(Box::new(Postgres::new(url, driver, context)?)),
        Url::Mysql(url, driver) => return Ok(Box::new(Mysql::new(url, driver, context)?)),
        Url::Sqlite(url, driver) => Location::of_sqlite_url(url, driver, root)?,
        Url::File(url) => Location::of_file_url(url, root)?,
    };
    Ok(Box::new(Sqlite::new(location)))
}
