//! The websocket verifier.
//!
//! `handshake` opens a connection, `connection` keeps it alive and gathers what comes, `inbox`
//! decides which check sees which message, and `exchange` makes one check on it.

mod connection;
mod exchange;
mod handshake;
mod inbox;
mod keys;
mod observed;
mod outgoing;
mod wscat_line;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;
use uat_plugin_api::{
    Check, Context, Description, Error, Evidence, Observation, Verifier, capability,
};
use url::Url;

use crate::client::{Client, deadline_after};
use crate::mode::Mode;
use crate::{redact, secrets};
use connection::Connection;
use exchange::{Exchange, Opened};
use handshake::{Answer, Handshake};
use keys::{Params, Settings};
use outgoing::Outgoing;

/// Each has a thread and two descriptors.
const MOST_CONNECTIONS: usize = 200;

/// How long a verify ahead of its scenario waits for what is not expected to come.
const WAIT_BEFOREHAND: Duration = Duration::from_secs(1);

/// How long the app gets to see that its clients have left.
const FAREWELL: Duration = Duration::from_secs(1);

/// Opens WebSocket connections, sends messages and observes those that come.
pub struct WebSocket {
    settings: Settings,
    base: Option<Url>,
    root: PathBuf,
    limit: usize,
    client: Client,
    /// By URL and `connection`.
    open: BTreeMap<(String, String), Opened>,
}

impl Verifier for WebSocket {
    type Settings = Settings;
    type Params = Params;

    fn describe() -> Description {
        Description::new("websocket", env!("CARGO_PKG_VERSION"))
            .enforces_read_only()
            .capable_of(capability::LINT)
            .capable_of(capability::GUESSES_SECRETS)
            .capable_of(capability::PARAM_PARTS)
            .capable_of(capability::NESTED_PARTS)
            .capable_of(capability::CASES)
            .capable_of(capability::RELEASE)
            .capable_of(capability::EARLY_RELEASE)
            .capable_of(capability::EXCLUSIVE)
            .reads_sessions_of(keys::HTTP)
            .observes(&observed::FIELDS)
            .implies("status == 101")
            .vetoes("enough_messages != false")
            .vetoes("close.unexpected != true")
            .default_expectation("messages length > 0")
            .volatile_fields(&["duration_ms", "headers"])
            .surface_fields(&["status", "duration_ms"])
    }

    fn validate(settings: &Settings, context: &Context) -> Result<(), Error> {
        settings.for_http().validate(context)
    }

    fn lint(check: &Check<Params>) -> Result<Vec<String>, Error> {
        let mut evidence = Evidence::new();
        Handshake::build(check, &Settings::default(), None, Mode::Lint, &mut evidence)
            .and_then(|_| Outgoing::of(check, Mode::Lint))
            .map(|_| Vec::new())
            .map_err(|error| error.with(evidence))
    }

    fn open(settings: Settings, context: &Context) -> Result<Self, Error> {
        Ok(Self {
            base: settings.for_http().base(context)?,
            settings,
            root: context.root.clone(),
            limit: context.observation_limit,
            client: Client::new(),
            open: BTreeMap::new(),
        })
    }

    fn observe(&mut self, check: &Check<Params>) -> Result<Observation, Error> {
        let mut evidence = Evidence::new();
        match self.make(check, &mut evidence) {
            Ok(observation) => Ok(observation.with(evidence)),
            Err(error) => {
                evidence
                    .command
                    .get_or_insert_with(|| redact::text(&check.text, &evidence.secrets));
                Err(error.with(evidence))
            }
        }
    }

    fn reset(&mut self, context: &Context, _: Option<Value>) -> Result<(), Error> {
        self.hang_up();
        self.base = self.settings.for_http().base(context)?;
        self.root.clone_from(&context.root);
        self.limit = context.observation_limit;
        Ok(())
    }

    fn release(&mut self) -> Result<(), Error> {
        self.hang_up();
        Ok(())
    }

    fn begin_case(&mut self, _: &str, _: &[Check<Params>]) -> Result<(), Error> {
        // A close that has been seen is no later case's to see.
        self.open.retain(|_, it| !it.is_over());
        self.open.values_mut().for_each(Opened::begin_case);
        Ok(())
    }

    fn close(mut self) {
        self.hang_up();
    }
}

impl WebSocket {
    /// Makes the check, adding to `evidence` as it goes.
    fn make(
        &mut self,
        check: &Check<Params>,
        evidence: &mut Evidence,
    ) -> Result<Observation, Error> {
        let (started, deadline) = (Instant::now(), deadline_after(check.timeout));
        let found = &mut evidence.secrets;
        secrets::in_options(&self.settings.headers, self.settings.auth.as_ref(), found);
        secrets::in_options(&check.params.headers, check.params.auth.as_ref(), found);
        let mode = Mode::Run { root: &self.root };
        let handshake =
            Handshake::build(check, &self.settings, self.base.as_ref(), mode, evidence)?;
        let outgoing = Outgoing::of(check, mode)?;

        let key = (handshake.url(), check.params.connection_name().into());
        let kept = self.open.get(&key).filter(|it| check.read_only || !it.is_over());
        let is_new = kept.is_none();
        let shown = kept.map_or(&handshake, |it| &it.handshake);
        evidence.command = Some(shown.wscat_line(&outgoing));
        if let Some(kept) = kept {
            evidence.notes.extend(handshake.compare_with(&kept.handshake)?);
        } else {
            if self.open.len() >= MOST_CONNECTIONS && !self.open.contains_key(&key) {
                let most = format!("a recipe or story has at most {MOST_CONNECTIONS} connections");
                return Err(Error::invalid(most));
            }
            let Answer { head, socket } =
                handshake.send(&self.client, deadline, check.timeout, self.limit, evidence)?;
            let Some(socket) = socket else {
                return observed::refused(check, &head, started, evidence);
            };
            let connection = Connection::start(socket, self.limit)?;
            self.open.insert(key.clone(), Opened::new(check, handshake, head, connection));
        }

        let deadline =
            if check.beforehand { deadline.min(deadline_after(WAIT_BEFOREHAND)) } else { deadline };
        let opened =
            self.open.get_mut(&key).ok_or_else(|| Error::other("the connection is gone"))?;
        let observation =
            Exchange { check, is_new, started, deadline }.make(opened, outgoing, evidence);
        // The scenario must find things as they would be without this look.
        if check.beforehand && is_new {
            connection::hang_up(
                self.open.remove(&key).map(|it| it.connection),
                deadline_after(FAREWELL / 4),
            );
        }
        observation
    }

    fn hang_up(&mut self) {
        let open = std::mem::take(&mut self.open).into_values();
        connection::hang_up(open.map(|it| it.connection), deadline_after(FAREWELL));
    }
}
