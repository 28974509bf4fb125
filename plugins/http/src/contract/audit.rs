//! Gathers what comes of holding one check's exchanges to the document: one, or one for each redirect.

use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;
use uat_openapi::{Origin, Schema};
use uat_plugin_api::Evidence;
use uat_plugin_api::coverage::Covered;
use ureq::http::response::Parts;
use url::{Host, Position, Url};

use super::Contract;
use super::bundle::Direction;
use super::explain::{Quote, Subject};
use crate::request::Request;
use crate::response::Transfer;

const MOST_VIOLATIONS: usize = 20;

/// The observation's `contract`.
#[derive(Serialize)]
pub struct Held {
    /// That of the check's first exchange with the app; null if the document has none.
    operation: Option<String>,
    violations: Vec<String>,
}

pub struct Audit<'a> {
    pub(super) contract: &'a Contract,
    base: Option<&'a Url>,
    pub(super) limit: usize,
    /// The operation of the exchange under way.
    operation: &'a str,
    held: Option<Held>,
    /// Why some part could not be held to the document.
    unheld: Option<String>,
    covers: Vec<Covered>,
    notes: Vec<String>,
}

impl<'a> Audit<'a> {
    pub(super) fn new(contract: &'a Contract, base: Option<&'a Url>, limit: usize) -> Self {
        let (covers, notes) = (Vec::new(), Vec::new());
        Self { contract, base, limit, operation: "", held: None, unheld: None, covers, notes }
    }

    /// Holds one exchange to the document. `cookies` is the Cookie header that was sent.
    pub fn hold(
        &mut self,
        request: &Request,
        cookies: Option<&str>,
        head: &Parts,
        body: &Transfer,
    ) {
        let (document, url, method) =
            (&self.contract.document, &request.url, request.method.as_str());
        if self.base.is_some_and(|base| !is_same_server(base, url)) {
            let server = &url[..Position::BeforePath];
            self.notes.push(format!("not held to the OpenAPI document: {server} is not the app"));
            return;
        }
        let found = document.find(method, url.path(), self.base.map_or("", Url::path));
        if found.is_none()
            && method == "GET"
            && self.contract.served_at.as_deref() == Some(url.path())
        {
            self.notes.push("not held to the OpenAPI document: this is the document".into());
            return;
        }
        let outcome = self.held.get_or_insert_with(|| Held {
            operation: found.as_ref().map(|it| it.operation.name.clone()),
            violations: Vec::new(),
        });
        let Some(found) = found else {
            let (path, place) = (url.path(), document.origin().place());
            outcome
                .violations
                .push(format!("{method} {path}: no such operation is documented ({place})"));
            return;
        };
        let (operation, status) = (found.operation, head.status.as_u16());
        self.operation = &operation.name;
        let response = operation.response(status);
        self.covers.push(Covered::new(self.operation, response.map(|it| it.status.clone())));
        if let Some(response) = response {
            self.hold_response(response, &request.method, head, body);
        } else {
            let known: Vec<_> = operation.responses.iter().map(|it| it.status.as_str()).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            self.violation(
                format!("the status {status} is not documented; it has {known}"),
                &operation.origin,
            );
        }
        if head.status.is_success() {
            self.hold_request(&found, request, cookies);
        }
    }

    /// The observation's field. It is `unread` if any part could not be held, so that nothing about
    /// it can pass.
    pub fn conclude(mut self, evidence: &mut Evidence) -> Option<Held> {
        evidence.notes.append(&mut self.notes);
        if let Some(why) = self.unheld {
            evidence.unread.insert("contract".into(), why);
            return None;
        }
        evidence.covers = self.covers;
        let mut held = self.held?;
        if held.violations.len() > MOST_VIOLATIONS {
            held.violations.truncate(MOST_VIOLATIONS);
            held.violations.push("and more".into());
        }
        Some(held)
    }

    pub(super) fn violation(&mut self, what: impl Display, origin: &Origin) {
        if let Some(held) = &mut self.held {
            let violation = format!("{}: {what} ({})", self.operation, origin.place());
            // Several ways through a schema may lead to one keyword.
            if !held.violations.contains(&violation) {
                held.violations.push(violation);
            }
        }
    }

    /// A fault of the request is a violation because the app accepted it.
    pub(super) fn violation_by(
        &mut self,
        direction: Direction,
        what: impl Display,
        origin: &Origin,
    ) {
        match direction {
            Direction::Request => {
                self.violation(format!("the request was accepted, but {what}"), origin);
            }
            Direction::Response => self.violation(what, origin),
        }
    }

    pub(super) fn cannot_hold(&mut self, why: impl Display, origin: &Origin) {
        let (operation, place) = (self.operation, origin.place());
        self.unheld.get_or_insert_with(|| {
            format!("{operation} could not be held to {place}: {why}; `contract = false` opts out")
        });
    }

    /// Holds a value to a schema. Messages call it `name`.
    pub(super) fn hold_value(
        &mut self,
        schema: &Schema,
        direction: Direction,
        name: &str,
        value: &Value,
        quote: Quote,
    ) {
        let Contract { document, schemas, .. } = self.contract;
        match schemas.get(document, schema, direction) {
            Ok(compiled) if compiled.takes(value) => {}
            Ok(compiled) => {
                let subject = Subject { name, value, quote };
                for (what, origin) in
                    compiled.faults(document, schema, &subject, MOST_VIOLATIONS + 1)
                {
                    self.violation_by(direction, what, &origin);
                }
            }
            Err((why, origin)) => self.cannot_hold(why, origin),
        }
    }
}

/// `localhost` and `127.0.0.1` are one machine.
fn is_same_server(base: &Url, url: &Url) -> bool {
    let is_loopback = |url: &Url| match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    // With no port named, http and https are two doors to one app.
    base.port() == url.port()
        && (base.host() == url.host() || is_loopback(base) && is_loopback(url))
}
