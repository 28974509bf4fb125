//! The `mock` service: an HTTP server that answers as it is told, and shows what it was asked.

mod answer;
mod pattern;
mod request;
mod route;
mod state;
mod wire;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use uat_listener::Server;
use uat_plugin_api::schemars::{self, JsonSchema};
use uat_plugin_api::service::{Action, Offer, Service, Serving};
use uat_plugin_api::{
    Check, Context, Description, Empty, Error, Observation, Verifier, capability,
};

use crate::answer::Answer;
use crate::pattern::Pattern;
use crate::route::{Route, Settings};
use crate::state::State;

pub struct Mock {
    server: Server,
    state: Arc<State>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Params {
    /// How to answer these requests until the recipe or story ends. Only in a scenario.
    answer: Option<Answer>,
}

impl Verifier for Mock {
    type Settings = Empty;
    type Params = Params;

    fn describe() -> Description {
        Description::new("mock", env!("CARGO_PKG_VERSION"))
            .offers(Offer::inside::<Settings>("mock").recalls())
            .enforces_read_only()
            .default_expectation("count > 0")
            .observes(&["count", "requests"])
            .capable_of(capability::LINT)
            .capable_of(capability::GUESSES_SECRETS)
            .capable_of(capability::CASES)
            .capable_of(capability::EXCLUSIVE)
            .capable_of(capability::EMPTY_TEXT)
    }

    fn validate(_: &Empty, _: &Context) -> Result<(), Error> {
        Err(no_service())
    }

    fn open(_: Empty, _: &Context) -> Result<Self, Error> {
        Err(no_service())
    }

    fn validate_service(service: &Service, _: &Context) -> Result<(), Error> {
        service.settings::<Settings>()?.routes().map(drop)
    }

    fn serve(service: &Service, _: &Context) -> Result<(Self, Serving), Error> {
        let state = Arc::new(State::new(&service.name, service.settings::<Settings>()?.routes()?));
        let server = Server::start(service.address(), state.clone())?;
        Ok((Self { server, state }, Serving::new(format!("http://{}", service.address()))))
    }

    fn lint(check: &Check<Params>) -> Result<Vec<String>, Error> {
        refuse_answer_if_read_only(check)?;
        if !check.text.contains("{{") {
            Pattern::of_check(&check.parts)?;
        }
        Ok(Vec::new())
    }

    fn observe(&mut self, check: &Check<Params>) -> Result<Observation, Error> {
        refuse_answer_if_read_only(check)?;
        let pattern = Pattern::of_check(&check.parts)?;
        if let Some(answer) = &check.params.answer {
            self.state.replace(Route::new(pattern.clone(), answer)?);
        }
        self.state.observe(&pattern)
    }

    fn session(&mut self) -> Result<Option<Value>, Error> {
        let replaced = self.state.replaced();
        Ok((!replaced.is_empty()).then(|| serde_json::to_value(replaced)).transpose()?)
    }

    fn reset(&mut self, _: &Context, session: Option<Value>) -> Result<(), Error> {
        self.state.begin(session.map(serde_json::from_value).transpose()?.unwrap_or_default());
        Ok(())
    }

    fn end_case(&mut self) -> Result<Vec<String>, Error> {
        Ok(self.state.take_faults())
    }

    fn control(&mut self, action: Action) -> Result<(), Error> {
        let Action::Recall(reset) = action else { return self.server.control(action) };
        self.state.recall(reset);
        Ok(())
    }
}

fn no_service() -> Error {
    Error::invalid(
        "it is a service: write `use = \"mock\"` under [services.NAME] in uat.toml, and give checks the kind NAME",
    )
}

fn refuse_answer_if_read_only(check: &Check<Params>) -> Result<(), Error> {
    if check.read_only && check.params.answer.is_some() {
        return Err(Error::read_only("`answer` changes the mock, so it belongs in a scenario"));
    }
    Ok(())
}
