//! Asks an app whether it is ready, over HTTP or plain TCP.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use ureq::Agent;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::TlsConfig;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

use super::address::{Address, knock};

/// Some development servers answer only a request that names HTML.
const ACCEPT: &str = "*/*, text/html;q=0.9";
/// How long one request may take. A first page may have to be compiled.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a request may go unanswered before another is sent alongside it.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long one call waits for an answer.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Ready once the URL's port accepts a connection. For a service that does not speak HTTP.
pub fn tcp_probe(url: &str) -> Result<(), String> {
    let address = Address::of(url).ok_or("its url names no host and port to connect to")?;
    let knocked = address.resolve().and_then(|addresses| knock(&addresses));
    knocked.map_err(|error| format!("cannot connect to {address}: {error}"))
}

/// Ready once a GET is answered with 2xx or 3xx.
pub struct HttpProbe {
    question: Arc<Question>,
    answers: (Sender<ProbeAnswer>, Receiver<ProbeAnswer>),
    /// When the latest request that is still unanswered was sent.
    asked: Option<Instant>,
    complaint: Option<String>,
}

type ProbeAnswer = Result<(), String>;

struct Question {
    agent: Agent,
    url: String,
    /// Where to ask instead if the app has no such page.
    fallback: Option<String>,
}

impl HttpProbe {
    /// `path` may be a whole URL. Without one it asks for `/healthz`, and if there is none, for `/`.
    pub fn new(base_url: &str, path: Option<&str>) -> Self {
        let at = |path: &str| {
            if path.starts_with("http://") || path.starts_with("https://") {
                return path.to_owned();
            }
            let base = base_url.split(['?', '#']).next().unwrap_or(base_url);
            let url = format!("{}/{}", base.trim_end_matches('/'), path.trim_start_matches('/'));
            // Parsing percent-encodes what a request line may not hold.
            url::Url::parse(&url).map_or(url, String::from)
        };
        let url = at(path.unwrap_or("/healthz"));
        let question =
            Question { agent: agent(&url), fallback: path.is_none().then(|| at("/")), url };
        Self {
            question: Arc::new(question),
            answers: mpsc::channel(),
            asked: None,
            complaint: None,
        }
    }

    /// Call it until it succeeds. A call returns promptly and leaves a slow request running for a
    /// later call to collect, so a server that hangs delays neither the deadline nor a signal.
    pub fn probe(&mut self) -> Result<(), String> {
        let overdue = self.asked.is_some_and(|asked| asked.elapsed() >= PATIENCE);
        if overdue {
            self.complaint = None;
        }
        if overdue || self.asked.is_none() {
            let (question, answers) = (Arc::clone(&self.question), self.answers.0.clone());
            std::thread::spawn(move || answers.send(question.ask()));
            self.asked = Some(Instant::now());
        }
        if let Ok(answer) = self.answers.1.recv_timeout(POLL_INTERVAL) {
            self.asked = None;
            self.complaint = answer.clone().err();
            return answer;
        }
        let silence = || format!("GET {} got no answer", self.question.url);
        Err(self.complaint.clone().unwrap_or_else(silence))
    }
}

impl Question {
    fn ask(&self) -> ProbeAnswer {
        let (url, status, limit) = match (self.status(&self.url)?, &self.fallback) {
            // An API may have no page at `/` either, or keep every path behind a login.
            (401 | 403 | 404, Some(fallback)) => (fallback, self.status(fallback)?, 500),
            (status, _) => (&self.url, status, 400),
        };
        if (200..limit).contains(&status) {
            Ok(())
        } else {
            Err(format!("GET {url} answered {status}"))
        }
    }

    fn status(&self, url: &str) -> Result<u16, String> {
        match self.agent.get(url).header("accept", ACCEPT).header("connection", "close").call() {
            Ok(response) => Ok(response.status().as_u16()),
            Err(ureq::Error::Io(error)) => Err(format!("GET {url} failed: {error}")),
            Err(ureq::Error::Protocol(error)) => Err(format!(
                "GET {url} failed: {error}. If it does not speak HTTP/1, give it a `url` such as \
                 tcp://HOST:PORT, or a check as `ready`"
            )),
            Err(error) => Err(format!("GET {url} failed: {error}")),
        }
    }
}

fn agent(url: &str) -> Agent {
    #[expect(deprecated, reason = "the other provider, aws-lc, needs a large C build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    // A probe sends nothing private, and an app under test often signs its own certificate.
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .disable_verification(true);
    let mut config = Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(concat!("uat/", env!("CARGO_PKG_VERSION")))
        .timeout_global(Some(REQUEST_TIMEOUT));
    if Address::of(url).is_some_and(|address| !address.local().is_empty()) {
        config = config.proxy(None);
    }
    Agent::with_parts(config.build(), DefaultConnector::default(), BothFamilies)
}

/// Resolves as [`Address`] does.
#[derive(Debug)]
struct BothFamilies;

impl Resolver for BothFamilies {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let Some(address) = Address::of(&uri.to_string()) else {
            return DefaultResolver::default().resolve(uri, config, timeout);
        };
        let mut resolved = self.empty();
        // That is as many as ureq's list holds.
        address.resolve()?.into_iter().take(16).for_each(|address| resolved.push(address));
        Ok(resolved)
    }
}
