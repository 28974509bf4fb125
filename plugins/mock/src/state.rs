//! What the connections and the checks share: the routes, and the requests so far.

use std::collections::BTreeSet;
use std::io;
use std::sync::Mutex;
use std::time::Duration;

use uat_listener::{Client, Inbox, Protocol, lock};
use uat_plugin_api::{Error, Evidence, Observation};

use crate::answer::{Reply, Response};
use crate::pattern::{Line, Pattern};
use crate::request::Request;
use crate::route::Route;
use crate::wire;

/// How many different faults of one case are told, and how many other requests a note names.
const TOLD: usize = 5;

pub struct State {
    name: String,
    routes: Vec<Route>,
    changing: Mutex<Changing>,
}

#[derive(Default)]
struct Changing {
    /// The routes that `answer` gave, the newest first.
    replaced: Vec<Route>,
    /// Each request's line, and the credentials in its headers.
    inbox: Inbox<(Line, Vec<String>)>,
    faults: Vec<String>,
}

impl State {
    pub fn new(name: &str, routes: Vec<Route>) -> Self {
        Self { name: name.to_owned(), routes, changing: Mutex::default() }
    }

    /// Puts the requests out of sight. A fault stays until a case has been failed for it.
    pub fn begin(&self, replaced: Vec<Route>) {
        let mut changing = lock(&self.changing);
        changing.replaced = replaced;
        changing.inbox.reset();
    }

    pub fn recall(&self, reset: u32) {
        lock(&self.changing).inbox.recall(reset);
    }

    pub fn replace(&self, route: Route) {
        let replaced = &mut lock(&self.changing).replaced;
        replaced.retain(|it| !route.pattern.covers(&it.pattern));
        replaced.insert(0, route);
    }

    pub fn replaced(&self) -> Vec<Route> {
        lock(&self.changing).replaced.clone()
    }

    pub fn take_faults(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.changing).faults)
    }

    pub fn observe(&self, pattern: &Pattern) -> Result<Observation, Error> {
        let inbox = &lock(&self.changing).inbox;
        let (selected, others): (Vec<_>, Vec<_>) =
            inbox.keys().partition(|(line, _)| pattern.matches(line));
        let mut evidence = Evidence::new();
        let secrets: BTreeSet<_> = selected.iter().flat_map(|(_, secrets)| secrets).collect();
        evidence.secrets.extend(secrets.into_iter().cloned());
        if selected.is_empty() && !others.is_empty() {
            let lines: BTreeSet<_> = others.iter().map(|(line, _)| line.to_string()).collect();
            let lines: Vec<_> = lines.into_iter().take(TOLD).collect();
            evidence.notes.push(format!("other requests came, such as {}", lines.join(", ")));
        }
        inbox.observe("requests", |(line, _)| pattern.matches(line), evidence)
    }

    /// Records the request, before any answer lets the app go on.
    fn reply_to(&self, request: &Request) -> Reply {
        let (line, secrets, observed) = (&request.line, request.credentials(), request.observed());
        let texts = secrets.iter().chain([&line.method, &line.path, &line.query]);
        let size = texts.map(String::len).sum();
        let mut changing = lock(&self.changing);
        changing.inbox.add((line.clone(), secrets), size, observed);
        let mut routes = changing.replaced.iter().chain(&self.routes);
        if let Some(route) = routes.find(|it| it.pattern.matches(line)) {
            return route.reply.clone();
        }
        let fault = format!("no route of the mock `{}` answers {line}", self.name);
        changing.fault(&fault);
        Reply { delay: Duration::ZERO, response: Some(Response::text(501, fault)) }
    }
}

impl Changing {
    fn fault(&mut self, fault: &str) {
        if self.faults.len() < TOLD && !self.faults.iter().any(|it| it == fault) {
            self.faults.push(fault.to_owned());
        }
    }
}

impl Protocol for State {
    fn converse(&self, client: &mut Client) -> io::Result<()> {
        loop {
            let (request, is_last) = match wire::receive(client) {
                Ok(Some(received)) => received,
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                    let fault = format!("the mock `{}` was sent {error}", self.name);
                    self.missed(&fault);
                    return wire::send(client, &Response::text(400, fault), "", true);
                }
                // As at a real server, a request that was given up halfway was never made.
                Ok(None) | Err(_) => return Ok(()),
            };
            let Reply { delay, response } = self.reply_to(&request);
            client.pause(delay);
            let Some(response) = response else { return Ok(()) };
            wire::send(client, &response, &request.line.method, is_last)?;
            if is_last {
                return Ok(());
            }
        }
    }

    fn missed(&self, why: &str) {
        let mut changing = lock(&self.changing);
        changing.inbox.lose(why);
        changing.fault(why);
    }
}
