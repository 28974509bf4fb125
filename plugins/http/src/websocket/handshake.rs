//! The HTTP request that opens a connection.

use std::time::{Duration, Instant};

use tungstenite::error::{ProtocolError, SubProtocolError};
use tungstenite::handshake::client::generate_key;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{ClientHandshake, HandshakeError};
use uat_plugin_api::{Check, Error, Evidence, Part};
use ureq::http::header::{self, AUTHORIZATION, COOKIE, HOST, ORIGIN, SEC_WEBSOCKET_PROTOCOL};
use ureq::http::response::Parts;
use ureq::http::{self, HeaderMap, Method};
use url::{Position, Url};

use super::connection::Socket;
use super::keys::{Cookies, HTTP, Params, Settings, with_http_scheme};
use crate::client::{self, Client, Jar};
use crate::mode::Mode;
use crate::request::{self, Request, target};
use crate::response::{show_head, text_of};
use crate::{secrets, text};

pub struct Handshake {
    /// With an `http` or `https` URL, and without the jar's cookies.
    pub request: Request,
    /// The whole Cookie header.
    pub cookies: Option<String>,
    jar: Option<String>,
    /// Whether the check itself says anything about the handshake.
    is_particular: bool,
}

/// The server's answer, and the connection unless that is a refusal.
pub struct Answer {
    pub head: Parts,
    pub socket: Option<Socket>,
}

impl Handshake {
    pub fn build(
        check: &Check<Params>,
        settings: &Settings,
        base: Option<&Url>,
        mode: Mode,
        evidence: &mut Evidence,
    ) -> Result<Self, Error> {
        let params = &check.params;
        let mut url = url_of(check, base, mode, evidence)?;
        target::add_query(&mut url, &request::url_encode(&params.query));
        secrets::in_url(url.as_str(), &mut evidence.secrets);

        // A page of the app would send its origin, and many servers refuse a handshake without.
        let origin = base.unwrap_or(&url).origin();
        let mut headers = HeaderMap::new();
        headers.insert(ORIGIN, request::header("origin", &origin.ascii_serialization())?.1);
        request::overlay(&mut headers, &settings.headers, settings.auth.as_ref(), mode)?;
        if origin != url.origin() {
            request::drop_credentials(&mut headers);
        }
        let login = request::take_login(&mut url, &mut evidence.secrets);
        if let Some(login) = &login {
            headers.insert(AUTHORIZATION, request::header("authorization", login)?.1);
        }
        request::overlay(&mut headers, &params.headers, params.auth.as_ref(), mode)?;
        if !params.subprotocols.is_empty() {
            let offered =
                request::header("sec-websocket-protocol", &params.subprotocols.join(", "))?;
            headers.insert(SEC_WEBSOCKET_PROTOCOL, offered.1);
        }
        for offered in headers.get_all(SEC_WEBSOCKET_PROTOCOL) {
            secrets::in_subprotocols(&text_of(offered), &mut evidence.secrets);
        }
        // No extension is spoken, whatever headers were pasted from a browser.
        headers.remove(header::SEC_WEBSOCKET_EXTENSIONS);

        let tls = settings.for_http().tls(mode);
        let request = Request {
            method: Method::GET,
            url,
            headers,
            body: None,
            follow: false,
            hosts: None,
            tls,
            events: None,
        };
        let jar = match params.cookies.as_ref().or(settings.cookies.as_ref()) {
            Some(Cookies::Wanted(false)) => None,
            Some(Cookies::Wanted(true)) | None => Some(HTTP.to_owned()),
            Some(Cookies::Of(name)) => Some(name.to_lowercase()),
        };
        let cookies = jar_of(jar.as_deref(), check, mode)?.header(&request);
        if let Some(cookies) = &cookies {
            secrets::in_header("cookie", cookies, &mut evidence.secrets);
        }
        let is_particular = login.is_some()
            || params.auth.is_some()
            || params.cookies.is_some()
            || !(params.headers.0.is_empty() && params.subprotocols.is_empty());
        Ok(Self { request, cookies, jar, is_particular })
    }

    /// The `ws` or `wss` URL.
    pub fn url(&self) -> String {
        self.request.url.as_str().replacen("http", "ws", 1)
    }

    /// Refuses to take another user's connection for this one's. Gives a note if it might be that.
    pub fn compare_with(&self, open: &Self) -> Result<Option<String>, Error> {
        if self.is_particular
            && (&self.request.headers, &self.jar) != (&open.request.headers, &open.jar)
        {
            return Err(Error::invalid(format!(
                "the connection to {} was opened with other headers, credentials, subprotocols or \
                 cookies; for a second connection, give each a name, as in `connection = \"bob\"`",
                self.url()
            )));
        }
        let is_alike = self.jar == open.jar && self.request.headers == open.request.headers;
        Ok((is_alike && self.cookies != open.cookies)
            .then(|| "the cookies have changed since this connection was opened".into()))
    }

    /// `deadline` is `timeout` after the check began. No message may be longer than `limit`.
    pub fn send(
        &self,
        client: &Client,
        deadline: Instant,
        timeout: Duration,
        limit: usize,
        evidence: &mut Evidence,
    ) -> Result<Answer, Error> {
        let head = self.head()?;
        let duplex = client.connect(&self.request, deadline, timeout, evidence)?;
        let tcp = duplex.tcp.try_clone()?;
        let config =
            WebSocketConfig::default().max_message_size(Some(limit)).max_frame_size(Some(limit));
        let failure = |error| self.failure(error, timeout);
        let mut going = ClientHandshake::start(duplex, head, Some(config)).map_err(failure)?;
        let (response, socket) = loop {
            going = match going.handshake() {
                Ok((socket, response)) => break (response, Some(socket)),
                Err(HandshakeError::Failure(tungstenite::Error::Http(it))) => break (*it, None),
                Err(HandshakeError::Failure(error)) => return Err(failure(error)),
                Err(HandshakeError::Interrupted(going)) => going,
            };
            if Instant::now() >= deadline {
                return Err(failure(ureq::Error::Timeout(ureq::Timeout::Global).into_io().into()));
            }
            client::wait(&tcp, false, deadline.saturating_duration_since(Instant::now()));
        };
        let (head, body) = response.into_parts();
        for (name, value) in head
            .headers
            .iter()
            .filter(|(name, _)| *name == header::SET_COOKIE || *name == header::LOCATION)
        {
            secrets::in_header(
                name.as_str(),
                &String::from_utf8_lossy(value.as_bytes()),
                &mut evidence.secrets,
            );
        }
        let output = evidence.output.get_or_insert_default();
        show_head(&head, output);
        if let Some(body) = body.filter(|it| !it.is_empty()) {
            output.extend(["\n", &String::from_utf8_lossy(&body)]);
        }
        Ok(Answer { head, socket })
    }

    fn head(&self) -> Result<http::Request<()>, Error> {
        let mut head = http::Request::new(());
        *head.uri_mut() = (self.url().parse())
            .map_err(|error| Error::invalid(format!("the URL cannot be sent: {error}")))?;
        let headers = head.headers_mut();
        headers.clone_from(&self.request.headers);
        let host = &self.request.url[Position::BeforeHost..Position::AfterPort];
        headers.entry(HOST).or_insert(request::header("host", host)?.1);
        headers
            .entry(header::USER_AGENT)
            .or_insert(request::header("user-agent", client::USER_AGENT)?.1);
        let key = generate_key();
        let fixed = [
            ("connection", "Upgrade"),
            ("upgrade", "websocket"),
            ("sec-websocket-version", "13"),
            ("sec-websocket-key", &key),
        ];
        for (name, value) in
            fixed.into_iter().chain(self.cookies.as_deref().map(|it| (COOKIE.as_str(), it)))
        {
            let (name, value) = request::header(name, value)?;
            headers.insert(name, value);
        }
        Ok(head)
    }

    fn failure(&self, error: tungstenite::Error, timeout: Duration) -> Error {
        let io = match error {
            tungstenite::Error::Io(error) => error,
            tungstenite::Error::Protocol(ProtocolError::HandshakeIncomplete) => {
                std::io::ErrorKind::UnexpectedEof.into()
            }
            tungstenite::Error::Protocol(ProtocolError::SecWebSocketSubProtocolError(
                SubProtocolError::NoSubProtocol,
            )) => return Error::other(format!("{} chose none of the `subprotocols`", self.url())),
            other => {
                return Error::other(format!(
                    "the handshake with {} is not valid: {other}",
                    self.url()
                ));
            }
        };
        client::failure(io.into(), &self.request.url, "an answer to the handshake", timeout)
    }
}

fn url_of(
    check: &Check<Params>,
    base: Option<&Url>,
    mode: Mode,
    evidence: &mut Evidence,
) -> Result<Url, Error> {
    let mut parts = check.parts.clone();
    if let Some(first) = parts.first_mut()
        && let Some(url) = with_http_scheme(&first.as_text())
    {
        *first = if matches!(first, Part::Text(_)) { Part::text(url) } else { Part::value(url) };
    }
    let draft = text::parse(&parts, mode, evidence).ok();
    let draft =
        draft.filter(|it| it.method.is_none() && it.options.is_empty()).ok_or_else(|| {
            Error::invalid(
                "the text must be a path or a URL, as in `/chat` or `ws://localhost:3000/chat`",
            )
        })?;
    match mode {
        Mode::Run { .. } => target::resolve(&draft.target, base, &mut evidence.notes),
        Mode::Lint => target::foresee(&draft.target),
    }
}

/// The cookies of the http instance of this name. The default one need not be in use.
fn jar_of(name: Option<&str>, check: &Check<Params>, mode: Mode) -> Result<Jar, Error> {
    let Some(name) = name.filter(|_| matches!(mode, Mode::Run { .. })) else {
        return Ok(Jar::default());
    };
    match check.sessions.get(name) {
        Some(session) => Jar::restore(Some(session.clone()).filter(|it| !it.is_null())),
        None if name == HTTP => Ok(Jar::default()),
        None => Err(Error::invalid(format!(
            "`cookies` names `{name}`, and no check of this run uses an instance of http by that name"
        ))),
    }
}
