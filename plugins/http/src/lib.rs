//! The http verifier of the uat acceptance-test harness.
//!
//! A check passes through four modules: `text` reads what was written, `request` joins that with
//! the parameters and settings, `client` sends it, and `response` makes the observation.
//!
//! The websocket verifier is here too, since its handshake is such a request.

mod amount;
mod as_data;
mod client;
mod contract;
mod fields;
mod like;
mod media_type;
mod mode;
mod params;
mod redact;
mod request;
mod response;
mod secrets;
mod settings;
mod text;
mod websocket;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value};
use uat_plugin_api::coverage::Coverage;
use uat_plugin_api::request::{HttpRequest, InputLimits, WrittenCheck};
use uat_plugin_api::{
    Check, Context, Description, Error, Evidence, Observation, Verifier, capability,
};
use url::Url;

use crate::client::{Client, Jar};
use crate::contract::Contract;
use crate::mode::Mode;
pub use crate::params::Params;
use crate::request::Request;
use crate::response::Selection;
pub use crate::settings::Settings;
pub use crate::websocket::WebSocket;

/// Sends HTTP requests and observes the responses.
pub struct Http {
    settings: Settings,
    base: Option<Url>,
    root: PathBuf,
    limit: usize,
    client: Client,
    /// Once it has been read.
    contract: Option<Arc<Contract>>,
}

impl Verifier for Http {
    type Settings = Settings;
    type Params = Params;

    fn describe() -> Description {
        Description::new("http", env!("CARGO_PKG_VERSION"))
            .enforces_read_only()
            .capable_of(capability::HTTP_REQUESTS)
            .capable_of(capability::LINT)
            .capable_of(capability::GUESSES_SECRETS)
            .capable_of(capability::PARAM_PARTS)
            .capable_of(capability::NESTED_PARTS)
            .capable_of(capability::FILE_PARTS)
            .capable_of(capability::COVERAGE)
            .capable_of(capability::INPUT_LIMITS)
            .observes(&response::FIELDS)
            .implies("status >= 200")
            .implies("status < 300")
            .implies_if_observed("contract.violations is empty")
            .passes_on("openapi")
            .vetoes("enough_events != false")
            .volatile_fields(&["duration_ms", "headers", "cookies"])
            .surface_fields(&["status", "reason", "url", "duration_ms"])
    }

    fn validate(settings: &Settings, context: &Context) -> Result<(), Error> {
        settings.validate(context)
    }

    fn lint(check: &Check<Params>) -> Result<Vec<String>, Error> {
        let mut evidence = Evidence::new();
        match rehearse(check, &mut evidence) {
            Ok(()) => Ok(Vec::new()),
            Err(error) => Err(error.with(evidence)),
        }
    }

    fn read_request(
        check: &WrittenCheck,
        settings: &Map<String, Value>,
    ) -> Result<Option<HttpRequest>, Error> {
        as_data::read(check, settings).map(Some)
    }

    fn write_request(
        request: &HttpRequest,
        check: Option<&WrittenCheck>,
        settings: &Map<String, Value>,
    ) -> Result<WrittenCheck, Error> {
        as_data::write(request, check, settings)
    }

    fn open(settings: Settings, context: &Context) -> Result<Self, Error> {
        Ok(Self {
            base: settings.base(context)?,
            settings,
            root: context.root.clone(),
            limit: context.observation_limit,
            client: Client::new(),
            contract: None,
        })
    }

    fn observe(&mut self, check: &Check<Params>) -> Result<Observation, Error> {
        let mut evidence = Evidence::new();
        let set_aside =
            (check.params.cookies == Some(false)).then(|| std::mem::take(&mut self.client.jar));
        let result = self.exchange(check, &mut evidence);
        if let Some(jar) = set_aside {
            self.client.jar = jar;
        }
        evidence.secrets.sort_unstable();
        evidence.secrets.dedup();
        match result {
            Ok(observation) => Ok(observation.with(evidence)),
            Err(error) => {
                // The harness would show the text as it is.
                evidence
                    .command
                    .get_or_insert_with(|| redact::text(&check.text, &evidence.secrets));
                Err(error.with(evidence))
            }
        }
    }

    fn coverage(&mut self) -> Result<Option<Coverage>, Error> {
        Ok(self.load_contract(None)?.map(|it| it.coverage()))
    }

    fn input_limits(&mut self, request: &HttpRequest) -> Result<Vec<InputLimits>, Error> {
        let contract = self.contract.as_ref();
        Ok(contract.map(|it| it.input_limits(request, self.base.as_ref())).unwrap_or_default())
    }

    fn session(&mut self) -> Result<Option<Value>, Error> {
        self.client.jar.save()
    }

    fn reset(&mut self, context: &Context, session: Option<Value>) -> Result<(), Error> {
        let base = self.settings.base(context)?;
        if base != self.base {
            self.client = Client::new();
            self.base = base;
        }
        self.root.clone_from(&context.root);
        self.limit = context.observation_limit;
        self.client.jar = Jar::restore(session)?;
        Ok(())
    }
}

impl Http {
    /// Makes the check, adding to `evidence` as it goes, so that an error has what came before it.
    fn exchange(
        &mut self,
        check: &Check<Params>,
        evidence: &mut Evidence,
    ) -> Result<Observation, Error> {
        let secrets = &mut evidence.secrets;
        secrets::in_options(&self.settings.headers, self.settings.auth.as_ref(), secrets);
        secrets::in_options(&check.params.headers, check.params.auth.as_ref(), secrets);
        let mode = Mode::Run { root: &self.root };
        let draft = text::parse(&check.parts, mode, evidence)?;
        let timeout = draft.max_time.map_or(check.timeout, |own| own.min(check.timeout));
        let request =
            Request::build(draft, check, &self.settings, self.base.as_ref(), mode, evidence)?;
        evidence.command = Some(request.curl_line(self.client.jar.header(&request).as_deref()));

        if check.read_only {
            evidence.notes.extend(request.hold_to_reading(check.params.safe, mode)?);
        }
        let selection = Selection::of(check, self.settings.like, mode)?;
        let contract = self.contract_for(check, timeout, evidence)?;
        let mut audit = contract.as_ref().map(|it| it.audit(self.base.as_ref(), self.limit));
        let mut response =
            self.client.send(request, timeout, self.limit, audit.as_mut(), evidence)?;
        response.contract = audit.and_then(|it| it.conclude(evidence));
        response.observe(
            &self.client.jar,
            selection.as_ref(),
            self.settings.like,
            self.limit,
            evidence,
        )
    }
}

/// Goes through all that comes before sending, as far as the text and parameters decide it.
fn rehearse(check: &Check<Params>, evidence: &mut Evidence) -> Result<(), Error> {
    let mode = Mode::Lint;
    let draft = text::parse(&check.parts, mode, evidence)?;
    let request = Request::build(draft, check, &Settings::default(), None, mode, evidence)?;
    if check.read_only {
        request.hold_to_reading(check.params.safe, mode)?;
    }
    Selection::of(check, None, mode).map(drop)
}
