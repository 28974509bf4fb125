//! The `redis` verifier: sends one command, and observes the reply.

mod command;
mod connection;
mod found;
mod read_only;
mod reply;
mod server;
mod service;
mod session;
mod words;

use std::time::Instant;

use redis::Value;
use uat_plugin_api::service::{Action, Service, Serving};
use uat_plugin_api::{
    Check, Context, Description, Empty, Error, Evidence, Observation, Verifier, capability,
};

use crate::command::Command;
use crate::connection::{Connection, Deadline, Failure};
use crate::server::Server;
pub use crate::server::Settings;
use crate::service::OwnServer;
use crate::session::Session;

/// Talks to one Redis server, over a connection that is made when a check needs it.
pub struct Redis {
    server: Server,
    session: Session,
    connection: Option<Connection>,
    limit: usize,
    /// The service that this instance holds, if any.
    own: Option<OwnServer>,
}

impl Verifier for Redis {
    type Settings = Settings;
    type Params = Empty;

    fn describe() -> Description {
        Description::new("redis", env!("CARGO_PKG_VERSION"))
            .enforces_read_only()
            .implies("error not exists")
            .default_expectation("found == true")
            .observes(&["value", "found", "json", "error"])
            .capable_of(capability::LINT)
            .capable_of(capability::GUESSES_SECRETS)
            .offers(service::offer())
    }

    fn validate(settings: &Settings, context: &Context) -> Result<(), Error> {
        Server::new(settings, &context.root).map(drop)
    }

    fn lint(check: &Check<Empty>) -> Result<Vec<String>, Error> {
        // A value is never syntax, and no command is named like a placeholder.
        Command::new(words::split(&check.parts)?).map(|_| Vec::new())
    }

    fn open(settings: Settings, context: &Context) -> Result<Self, Error> {
        Ok(Self {
            server: Server::new(&settings, &context.root)?,
            session: Session::default(),
            connection: None,
            limit: context.observation_limit,
            own: None,
        })
    }

    fn observe(&mut self, check: &Check<Empty>) -> Result<Observation, Error> {
        let deadline = Deadline { started: Instant::now(), timeout: check.timeout };
        let mut command = Command::new(words::split(&check.parts)?)?;
        if check.read_only {
            read_only::confine_script(&mut command);
        }
        let mut evidence = Evidence::new().command(self.server.pasteable(&self.session, &command));
        evidence.secrets.extend(self.server.password().map(str::to_owned));
        evidence.secrets.extend(command.password());
        match self.ask(&command, check.read_only, deadline) {
            Ok(value) => reply::observe(&command, &value, self.limit, evidence),
            Err(error) => Err(error.with(evidence)),
        }
    }

    fn session(&mut self) -> Result<Option<serde_json::Value>, Error> {
        let changed = self.session != Session::default();
        Ok(changed.then(|| serde_json::to_value(&self.session)).transpose()?)
    }

    fn reset(
        &mut self,
        context: &Context,
        session: Option<serde_json::Value>,
    ) -> Result<(), Error> {
        let session: Session = session.map(serde_json::from_value).transpose()?.unwrap_or_default();
        self.connection.take_if(|connection| connection.altered || session != self.session);
        self.session = session;
        self.limit = context.observation_limit;
        Ok(())
    }

    fn validate_service(service: &Service, context: &Context) -> Result<(), Error> {
        service::find(service, &context.root).map(drop)
    }

    fn serve(service: &Service, context: &Context) -> Result<(Self, Serving), Error> {
        let (own, serving) = OwnServer::new(service, &context.root)?;
        Ok((Self { own: Some(own), ..Self::open(Settings::at(&serving.url), context)? }, serving))
    }

    fn control(&mut self, action: Action) -> Result<(), Error> {
        self.own.as_mut().ok_or_else(|| Error::invalid("it holds no service"))?.control(action)
    }
}

impl Redis {
    /// Sends the command on the connection that is there or, if that has broken, on a new one.
    fn ask(
        &mut self,
        command: &Command,
        read_only: bool,
        deadline: Deadline,
    ) -> Result<Value, Error> {
        if let Some(mut connection) = self.connection.take() {
            // A transaction is lost with its connection, so its commands never move to another.
            let movable = !connection.in_transaction();
            // A write must not be sent twice, so the connection is tried with something harmless.
            let usable = read_only
                || !movable
                || match connection.send(&["PING"], deadline) {
                    Ok(_) => true,
                    Err(Failure::Broken(_)) => false,
                    Err(failure) => return Err(self.server.explain(failure)),
                };
            if usable {
                match self.ask_on(connection, command, read_only, deadline) {
                    Err(Failure::Broken(_)) if read_only && movable => {}
                    result => return result.map_err(|failure| self.server.explain(failure)),
                }
            }
        }
        Connection::open(&self.server, &self.session, deadline)
            .and_then(|connection| self.ask_on(connection, command, read_only, deadline))
            .map_err(|failure| self.server.explain(failure))
    }

    /// Keeps the connection only if no reply is outstanding on it. Closing it also makes the
    /// server give up a blocking command.
    fn ask_on(
        &mut self,
        mut connection: Connection,
        command: &Command,
        read_only: bool,
        deadline: Deadline,
    ) -> Result<Value, Failure> {
        let result = if read_only {
            read_only::ask(&mut connection, command, deadline)
        } else {
            connection.act(command, &mut self.session, deadline)
        };
        if matches!(result, Ok(_) | Err(Failure::Refused(_))) {
            self.connection = Some(connection);
        }
        result
    }
}
