//! The `mail` service: an SMTP server that delivers nothing, and shows what it was sent.

mod mailbox;
mod message;
mod smtp;

use std::sync::Arc;

use serde_json::Value;
use uat_listener::Server;
use uat_plugin_api::service::{Action, Offer, Service, Serving};
use uat_plugin_api::{
    Check, Context, Description, Empty, Error, Observation, Verifier, capability,
};

use crate::mailbox::{Mailbox, recipient};

pub struct Mail {
    server: Server,
    mailbox: Arc<Mailbox>,
}

impl Verifier for Mail {
    type Settings = Empty;
    type Params = Empty;

    fn describe() -> Description {
        Description::new("mail", env!("CARGO_PKG_VERSION"))
            .offers(Offer::inside::<Empty>("mail").recalls())
            .enforces_read_only()
            .default_expectation("count > 0")
            .observes(&["count", "messages"])
            .capable_of(capability::LINT)
            .capable_of(capability::EXCLUSIVE)
            .capable_of(capability::EMPTY_TEXT)
    }

    fn validate(_: &Empty, _: &Context) -> Result<(), Error> {
        Err(no_service())
    }

    fn open(_: Empty, _: &Context) -> Result<Self, Error> {
        Err(no_service())
    }

    fn serve(service: &Service, _: &Context) -> Result<(Self, Serving), Error> {
        let mailbox = Arc::<Mailbox>::default();
        let server = Server::start(service.address(), mailbox.clone())?;
        Ok((Self { server, mailbox }, Serving::new(format!("smtp://{}", service.address()))))
    }

    fn lint(check: &Check<Empty>) -> Result<Vec<String>, Error> {
        if !check.text.contains("{{") {
            recipient(check)?;
        }
        Ok(Vec::new())
    }

    fn observe(&mut self, check: &Check<Empty>) -> Result<Observation, Error> {
        self.mailbox.observe(recipient(check)?.as_deref())
    }

    fn reset(&mut self, _: &Context, _: Option<Value>) -> Result<(), Error> {
        self.mailbox.reset();
        Ok(())
    }

    fn control(&mut self, action: Action) -> Result<(), Error> {
        let Action::Recall(reset) = action else { return self.server.control(action) };
        self.mailbox.recall(reset);
        Ok(())
    }
}

fn no_service() -> Error {
    Error::invalid(
        "it is a service: write `use = \"mail\"` under [services.NAME] in uat.toml, and give checks the kind NAME",
    )
}
