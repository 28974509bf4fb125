//! Makes the requests of a variation, and says what is wrong with their answer.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::Serialize;
use serde_json::Value;
use uat_engine::play::{Breach, CheckOutcome};
use uat_plugin_api::ErrorKind;

use super::credentials::{Credentials, mentions};
use super::player::Trial;
use super::step::Step;
use super::target::Target;
use super::variation::{Change, Variation};

/// How long a varied request may take, unless the unvaried one is slow or the check allows less.
const PATIENCE: Duration = Duration::from_secs(10);
pub const NO_SERVER_ERROR: &str = "status < 500";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    ServerError,
    DroppedConnection,
    Crash,
    Timeout,
    UnescapedMarkup,
    MissingAuth,
    BrokenContract,
}

impl FindingKind {
    /// What the app does, and what it should do.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::ServerError => ("gives a server error", "gives no server error"),
            Self::DroppedConnection => ("drops the connection", "answers"),
            Self::Crash => ("crashes the app", "leaves the app running"),
            Self::Timeout => ("times out", "answers in time"),
            Self::UnescapedMarkup => ("echoes markup unescaped", "escapes markup"),
            Self::MissingAuth => ("accepts the write", "refuses the write"),
            Self::BrokenContract => ("breaks its contract", "keeps its contract"),
        }
    }
}

/// What matters of a response.
#[derive(Debug, Clone)]
pub struct Reply {
    pub status: u64,
    /// It refuses in other ways than by its status: it leads to signing in, or reports an error.
    turns_away: bool,
    /// The status and the destination of the first redirect, followed or not.
    redirect: Option<(u64, String)>,
    duration: Duration,
}

impl Reply {
    pub fn of(made: &CheckOutcome) -> Option<Self> {
        static PASSWORD_FIELD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?i)<input[^>]*type\s*=\s*["']?password"#).expect("a regex")
        });
        let seen = &*made.answer.as_ref()?.observation.value();
        let status = seen["status"].as_u64()?;
        let (trail, location) = (&seen["redirects"], seen["headers"]["location"].as_str());
        let redirect = match trail[0]["status"].as_u64() {
            Some(first) => Some(first).zip(trail[1]["url"].as_str().or(seen["url"].as_str())),
            None => Some(status).filter(|it| (300..400).contains(it)).zip(location),
        };
        let json = &seen["json"];
        let is_set =
            |it: &Value| !matches!(&*it.to_string(), "null" | "false" | "[]" | "{}" | "\"\"");
        let to_login = |url: &str| mentions(url, &["login", "signin", "logon"]);
        let turns_away = redirect.is_some_and(|(_, url)| to_login(url))
            || html(seen).is_some_and(|page| PASSWORD_FIELD.is_match(page))
            || is_set(&json["error"])
            || is_set(&json["errors"])
            || json["ok"] == false
            || json["success"] == false;
        Some(Self {
            status,
            turns_away,
            redirect: redirect.map(|(status, url)| (status, url.to_owned())),
            duration: Duration::from_millis(made.record.duration_ms),
        })
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.status, self.turns_away) == (other.status, other.turns_away)
    }

    pub fn accepts(&self) -> bool {
        self.status < 400 && !self.turns_away
    }
}

/// Judges the variations of one target against its unvaried request.
pub struct Classifier<'a> {
    pub target: &'a Target,
    pub usual: Reply,
    pub had_cookies: bool,
}

impl Classifier<'_> {
    /// The requests of a variation. The last expects the absence of a finding of that sort.
    pub fn requests(&self, variation: &Variation, sort: Option<FindingKind>) -> Vec<Step> {
        let original = &self.target.step;
        let mut steps = Vec::new();
        if matches!(variation.change, Change::Twice) {
            let mut first = original.clone().lenient();
            let needs = first.needs();
            first.check.captures.retain(|it| !needs.contains(&it.name));
            steps.push(first);
        }
        let varied =
            variation.check.clone().map_or_else(|| original.clone(), |it| original.rewritten(it));
        let mut last = varied.expecting(&self.expectations(variation, sort));
        let patience = PATIENCE.max(Duration::from_secs(self.usual.duration.as_secs() * 10));
        last.check.timeout = last.check.timeout.min(patience);
        steps.push(last);
        steps
    }

    /// They hold however the app is mended: by refusing the input, or by coping with it.
    fn expectations(&self, variation: &Variation, sort: Option<FindingKind>) -> Vec<String> {
        let own = match (sort, &variation.change, &self.usual.redirect) {
            (Some(FindingKind::UnescapedMarkup), Change::Markup(_, element), _) => vec![format!(
                "$[?search(@, '<{element}>') && $.headers['content-type'] \
                 && search($.headers['content-type'], 'html')] not exists"
            )],
            (Some(FindingKind::MissingAuth), _, None) => vec!["status >= 300".to_owned()],
            (Some(FindingKind::MissingAuth), _, Some((_, url))) => vec![
                "status >= 300".to_owned(),
                format!("headers[?match(@, '{}')] not exists", places_like(url)),
            ],
            _ => Vec::new(),
        };
        [NO_SERVER_ERROR.to_owned()].into_iter().chain(own).collect()
    }

    pub fn sort(&self, variation: &Variation, trial: &Trial) -> Option<FindingKind> {
        let made = trial.made.as_ref().ok()?;
        if trial.death.is_some() {
            return Some(FindingKind::Crash);
        }
        match made.error {
            Some(ErrorKind::Timeout) => return Some(FindingKind::Timeout),
            Some(ErrorKind::Unavailable) => return Some(FindingKind::DroppedConnection),
            _ => {}
        }
        let reply = Reply::of(made)?;
        let seen = made.answer.as_ref()?.observation.value();
        let page = html(&seen).unwrap_or_default();
        match &variation.change {
            _ if reply.status >= 500 && reply.status != self.usual.status => {
                Some(FindingKind::ServerError)
            }
            Change::Markup(_, element) if page.contains(&format!("<{element}>")) => {
                Some(FindingKind::UnescapedMarkup)
            }
            Change::NoCredentials if self.is_accepted_without(&reply) => {
                Some(FindingKind::MissingAuth)
            }
            _ if made.breach == Some(Breach::Seen) => Some(FindingKind::BrokenContract),
            _ => None,
        }
    }

    fn is_accepted_without(&self, reply: &Reply) -> bool {
        let carried = self.had_cookies || self.target.credentials != Credentials::Session;
        let as_usual = match (&reply.redirect, &self.usual.redirect) {
            (None, _) => reply.status < 300,
            (Some((_, url)), Some((_, usual))) => {
                Regex::new(&format!("^{}$", places_like(usual))).is_ok_and(|it| it.is_match(url))
            }
            (Some(_), None) => false,
        };
        carried && self.usual.accepts() && reply.accepts() && as_usual
    }
}

fn html(observation: &Value) -> Option<&str> {
    let is_html = observation["headers"]["content-type"].as_str()?.contains("html");
    if is_html { observation["body"].as_str() } else { None }
}

/// A regular expression for the URLs that differ from this one only in their server and their ids.
fn places_like(url: &str) -> String {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("([A-Za-z_-]*[0-9][A-Za-z0-9_-]*)|[^A-Za-z/=_-]").expect("a regex")
    });
    let parsed = url::Url::parse(url).ok();
    let path = parsed.as_ref().map_or(url, |it| &it[url::Position::BeforePath..]);
    let general = |piece: &regex::Captures| piece.get(1).map_or(".", |_| "[A-Za-z0-9_-]+");
    format!("(https?://[^/]+)?{}", PIECE.replace_all(path, general))
}
