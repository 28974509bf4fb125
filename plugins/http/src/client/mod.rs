//! Sends a request: keeps connections and cookies, and follows redirects.

mod any_server;
mod cookie;
mod dialer;
mod duplex;
mod host;
mod jar;
mod proxy;
mod reason;
mod redirect;
mod socket;
mod stream;
mod tls;

use std::io;
use std::time::{Duration, Instant};

use uat_plugin_api::{Error, Evidence};
use ureq::Agent;
use ureq::http::header::COOKIE;
use ureq::http::{self, Method};
use ureq::unversioned::transport::{Connector, RustlsConnector};
use url::{Position, Url};

use crate::contract::Audit;
use crate::request::{Request, header};
use crate::response::events::Events;
use crate::response::{Response, Transfer};
use crate::secrets;
use dialer::{Dialer, LookUpLater};
pub use duplex::{Duplex, wait};
pub use jar::Jar;
use proxy::{Proxies, Proxy};
use reason::KeepReason;
pub use redirect::Redirect;
pub use socket::SharedAttempt;
pub use tls::Tls;

pub const USER_AGENT: &str = concat!("uat/", env!("CARGO_PKG_VERSION"));

/// The longest head of a response. Every new connection allocates three times as much.
const HEADER_LIMIT: usize = 64 << 10;

/// A write cannot be sent again, so it avoids a connection that the server may be about to close.
const IDLE_BEFORE_WRITE: Duration = Duration::from_millis(500);

/// Keeps an enormous timeout within what a clock can count.
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24 * 365);

pub struct Client {
    pub jar: Jar,
    proxies: Proxies,
    attempt: SharedAttempt,
    /// One agent, and so one pool, for each way of reaching a server.
    agents: Vec<(Route, Agent)>,
}

#[derive(PartialEq)]
struct Route {
    tls: Option<Tls>,
    proxy: Option<Proxy>,
}

impl Client {
    pub fn new() -> Self {
        Self {
            jar: Jar::default(),
            proxies: Proxies::read(|name| std::env::var(name).ok()),
            attempt: SharedAttempt::default(),
            agents: Vec::new(),
        }
    }

    /// The last response, with at most `limit` bytes of its body. The heads of all the responses
    /// go to `evidence.output`.
    pub fn send(
        &mut self,
        mut request: Request,
        timeout: Duration,
        limit: usize,
        mut audit: Option<&mut Audit>,
        evidence: &mut Evidence,
    ) -> Result<Response, Error> {
        let started = Instant::now();
        self.attempt.lock().deadline = deadline_after(timeout);
        let mut redirects = Vec::new();
        loop {
            request.hold_to_hosts()?;
            let cookies = audit.as_ref().and_then(|_| self.jar.header(&request));
            let (head, body) = self.send_once(&request, timeout, evidence)?.into_parts();
            self.jar.store(&head.headers, &mut request, evidence);
            let location = redirect::location(&head, &mut evidence.secrets);
            crate::response::show_head(&head, evidence.output.get_or_insert_default());

            let location = if request.follow { location } else { None };
            let limit = if location.is_some() { redirect::BODY_LIMIT } else { limit };
            let mut body = body.into_reader();
            let events = request.events.filter(|_| location.is_none());
            let events =
                events.map(|it| Events::read(it, &head, &mut body, &self.attempt, limit, evidence));
            let events = events.transpose()?;
            let is_stream = events.as_ref().is_some_and(|it| it.read.is_some());
            let body = if is_stream {
                drop(body);
                Ok(Transfer { bytes: Vec::new(), cut: false })
            } else {
                Transfer::read(body, limit)
            };
            let unfinished = self.attempt.lock().unfinished.take();
            // As in curl, the upload goes on after a success and stops after any other answer.
            let is_early =
                unfinished.is_some_and(|rest| !(head.status.is_success() && rest.finish()));
            if is_early {
                evidence.notes.push("the server answered before the whole request was sent".into());
            }
            let body = match body {
                Ok(body) => body,
                // Closing a connection with a request unread resets it, which may cut the answer.
                Err((error, bytes)) if is_early && error.kind() == io::ErrorKind::BrokenPipe => {
                    Transfer { bytes, cut: true }
                }
                Err((error, so_far)) => {
                    let output = evidence.output.get_or_insert_default();
                    output.extend(["\n", &String::from_utf8_lossy(&so_far)]);
                    return Err(failure(
                        error.into(),
                        &request.url,
                        "the rest of the body",
                        timeout,
                    ));
                }
            };
            if let Some(audit) = &mut audit {
                let unkept = is_stream.then(|| Transfer { bytes: Vec::new(), cut: true });
                audit.hold(&request, cookies.as_deref(), &head, unkept.as_ref().unwrap_or(&body));
            }
            let Some(location) = location else {
                let redirects = request.follow.then_some(redirects);
                let duration = started.elapsed();
                return Ok(Response {
                    method: request.method,
                    head,
                    reason: self.attempt.lock().reason.take().unwrap_or_default(),
                    body,
                    url: request.url,
                    redirects,
                    duration,
                    events,
                    contract: None,
                });
            };
            redirect::follow(&mut request, head.status, &location, &mut redirects, evidence)?;
        }
    }

    /// One hop. Only a safe request is repeated, when a pooled connection proves to be dead.
    fn send_once(
        &mut self,
        request: &Request,
        timeout: Duration,
        evidence: &mut Evidence,
    ) -> Result<http::Response<ureq::Body>, Error> {
        let cookies = self.jar.header(request);
        if let Some(cookies) = &cookies {
            secrets::in_header("cookie", cookies, &mut evidence.secrets);
        }
        let proxy = self.proxies.choose(&request.url, &mut evidence.secrets)?;
        let tls = (request.url.scheme() == "https").then(|| request.tls.clone());
        let index = self.agent_for(Route { tls, proxy })?;
        let agent = &self.agents[index].1;

        let is_safe = request.is_safe();
        self.attempt.lock().begin(if is_safe { Duration::MAX } else { IDLE_BEFORE_WRITE });
        let mut result = transmit(agent, request, cookies.as_deref())?;
        if is_safe && matches!(result, Err(ureq::Error::Io(_))) && !self.attempt.lock().dialled {
            self.attempt.lock().begin(Duration::ZERO);
            result = transmit(agent, request, cookies.as_deref())?;
        }
        result.map_err(|error| {
            self.attempt.lock().unfinished = None;
            failure(error, &request.url, "a response", timeout)
        })
    }

    fn agent_for(&mut self, route: Route) -> Result<usize, Error> {
        if let Some(index) = self.agents.iter().position(|(known, _)| *known == route) {
            return Ok(index);
        }
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .allow_non_standard_methods(true)
            .proxy(None)
            .user_agent(USER_AGENT)
            .max_response_header_size(HEADER_LIMIT);
        if let Some(tls) = &route.tls {
            config = config.tls_config(tls.config()?);
        }
        let connector = Dialer::new(self.attempt.clone(), route.proxy.clone())
            .chain(RustlsConnector::default())
            .chain(KeepReason(self.attempt.clone()));
        self.agents.push((route, Agent::with_parts(config.build(), connector, LookUpLater)));
        Ok(self.agents.len() - 1)
    }
}

pub fn deadline_after(timeout: Duration) -> Instant {
    Instant::now() + timeout.min(LONGEST_TIMEOUT)
}

/// The outer error is a request that cannot be written; the inner, one that got no response.
fn transmit(
    agent: &Agent,
    request: &Request,
    cookies: Option<&str>,
) -> Result<Result<http::Response<ureq::Body>, ureq::Error>, Error> {
    let mut head = http::Request::new(());
    *head.method_mut() = request.method.clone();
    *head.uri_mut() = (request.url.as_str().parse())
        .map_err(|error| Error::invalid(format!("the URL cannot be sent: {error}")))?;
    head.headers_mut().clone_from(&request.headers);
    if let Some(cookies) = cookies {
        head.headers_mut().insert(COOKIE, header("cookie", cookies)?.1);
    }
    // Servers refuse these methods without a length, even when there is nothing to send.
    let needs_length = [Method::POST, Method::PUT, Method::PATCH].contains(&request.method);
    Ok(match &request.body {
        Some(body) => agent.run(head.map(|()| body.bytes.as_slice())),
        None if needs_length => agent.run(head.map(|()| "")),
        None => agent.run(head),
    })
}

/// Says why `awaited` did not come from `url`.
pub fn failure(error: ureq::Error, url: &Url, awaited: &str, timeout: Duration) -> Error {
    let server = &url[..Position::BeforePath];
    match error {
        ureq::Error::Timeout(_) => {
            Error::timeout(format!("waited {timeout:?} for {awaited} from {server}"))
        }
        ureq::Error::Rustls(error) => tls::failure(&error, server),
        ureq::Error::Io(error) => {
            if let Some(error) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
                return tls::failure(error, server);
            }
            Error::unavailable(match error.kind() {
                io::ErrorKind::UnexpectedEof
                | io::ErrorKind::ConnectionAborted
                | io::ErrorKind::BrokenPipe => {
                    format!("{server} closed the connection before {awaited} came")
                }
                _ => format!("cannot reach {server}: {error}"),
            })
        }
        ureq::Error::BodyStalled => {
            Error::unavailable(format!("{server} closed the connection before {awaited} came"))
        }
        other => Error::other(format!("the exchange with {server} is not valid HTTP: {other}")),
    }
}
