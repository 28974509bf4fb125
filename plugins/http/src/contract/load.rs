//! Gets the document from its file or its server, and reads it once for all instances.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use uat_openapi::{Diagnostics, Document};
use uat_plugin_api::{Check, Context, Error, Evidence};
use url::Url;

use super::Contract;
use crate::client::Client;
use crate::mode::Mode;
use crate::request::{Request, target};
use crate::{Http, Params, Settings, secrets};

const PATIENCE: Duration = Duration::from_secs(30);
const SIZE_LIMIT: usize = 64 << 20;
/// Under `--watch`, a document may change many times.
const MOST_KEPT: usize = 16;

static KEPT: Mutex<Vec<(Source, Arc<Contract>)>> = Mutex::new(Vec::new());

/// All that a contract was made from.
enum Source {
    /// The setting, and each file as it was then.
    Files(PathBuf, Vec<(PathBuf, Stamp)>),
    /// The URL's path, and the text.
    Served(String, String),
}

type Stamp = Option<(SystemTime, u64)>;

/// Refuses a file that cannot be read. The server of a URL is not up yet.
pub fn validate(settings: &Settings, context: &Context) -> Result<(), Error> {
    match settings.openapi.as_deref() {
        Some(url) if is_url(url) => address(url).map(drop),
        Some(file) => from_file(file, &context.root).map(drop),
        None => Ok(()),
    }
}

impl Http {
    /// What the check is to be held to.
    pub(crate) fn contract_for(
        &mut self,
        check: &Check<Params>,
        timeout: Duration,
        evidence: &mut Evidence,
    ) -> Result<Option<Arc<Contract>>, Error> {
        match (check.params.contract, &self.settings.openapi) {
            (Some(true), None) => {
                Err(Error::invalid("`contract = true` needs `openapi` in the verifier's settings"))
            }
            (Some(false), Some(_)) => {
                evidence.notes.push("not held to the OpenAPI document: `contract = false`".into());
                Ok(None)
            }
            _ => self.load_contract(Some((&check.params, timeout))),
        }
    }

    /// A check that needs the document first lends its `hosts` and its timeout to fetching it.
    pub(crate) fn load_contract(
        &mut self,
        check: Option<(&Params, Duration)>,
    ) -> Result<Option<Arc<Contract>>, Error> {
        if let (None, Some(place)) = (&self.contract, &self.settings.openapi) {
            self.contract = Some(if is_url(place) {
                let url = address(place)?;
                let text = self.fetch(&url, check).map_err(|error| {
                    let path = url.path();
                    let message = format!("cannot get the OpenAPI document {path}: {error}");
                    Error::new(error.kind, message)
                })?;
                from_text(url.path(), &text)?
            } else {
                from_file(place, &self.root)?
            });
        }
        Ok(self.contract.clone())
    }

    fn fetch(&self, url: &Url, check: Option<(&Params, Duration)>) -> Result<String, Error> {
        let hosts = check.and_then(|(params, _)| params.hosts.clone());
        let hosts = hosts.unwrap_or_else(|| url.host_str().map(String::from).into_iter().collect());
        let mode = Mode::Run { root: &self.root };
        let request = Request::plain(url.clone(), hosts, &self.settings, self.base.as_ref(), mode)?;
        let timeout = check.map_or(PATIENCE, |(_, timeout)| timeout);
        // A client of its own, so that no cookie of this exchange joins the session.
        let response =
            Client::new().send(request, timeout, SIZE_LIMIT, None, &mut Evidence::new())?;
        if !response.head.status.is_success() {
            return Err(Error::other(format!("the status is {}", response.head.status.as_u16())));
        }
        let body = response.body.decompress(&response.head.headers, SIZE_LIMIT)?;
        if body.cut {
            return Err(Error::other("it is over the limit of 64 MiB"));
        }
        String::from_utf8(body.bytes).map_err(|_| Error::other("it is not UTF-8"))
    }
}

fn is_url(place: &str) -> bool {
    place.contains("://")
}

fn address(url: &str) -> Result<Url, Error> {
    target::absolute(url).map_err(|error| {
        let mut evidence = Evidence::new();
        secrets::in_url(url, &mut evidence.secrets);
        Error::invalid(format!("`openapi`: {error}")).with(evidence)
    })
}

fn from_file(file: &str, root: &Path) -> Result<Arc<Contract>, Error> {
    let path = root.join(file);
    if path.is_dir() {
        return Err(Error::invalid(format!("`openapi`: {file:?} is a folder, not a file")));
    }
    let stamp = |path: &Path| path.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok();
    let is_current = |source: &Source| {
        matches!(source, Source::Files(first, all)
            if *first == path && all.iter().all(|(path, then)| stamp(path) == *then))
    };
    kept(is_current, || {
        let document = Document::read(&path, root)?;
        let stamps = document.paths().map(|it| (it.to_owned(), stamp(it))).collect();
        Ok((Source::Files(path.clone(), stamps), Contract::new(document, None)))
    })
}

fn from_text(path: &str, text: &str) -> Result<Arc<Contract>, Error> {
    let is_current =
        |it: &Source| matches!(it, Source::Served(at, was) if at == path && was == text);
    kept(is_current, || {
        let contract = Contract::new(Document::from_text(path, text)?, Some(path.to_owned()));
        Ok((Source::Served(path.to_owned(), text.to_owned()), contract))
    })
}

/// Other jobs wait while one reads.
fn kept(
    is_current: impl Fn(&Source) -> bool,
    read: impl FnOnce() -> Result<(Source, Contract), Diagnostics>,
) -> Result<Arc<Contract>, Error> {
    let mut all = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, contract)) = all.iter().find(|(source, _)| is_current(source)) {
        return Ok(contract.clone());
    }
    let (source, contract) = read().map_err(refusal)?;
    let contract = Arc::new(contract);
    all.insert(0, (source, contract.clone()));
    all.truncate(MOST_KEPT);
    Ok(contract)
}

fn refusal(found: Diagnostics) -> Error {
    let line = found.into_sorted().into_iter().next().map(|it| {
        let place = it.quote.map(|it| format!("{}: ", it.place)).unwrap_or_default();
        let help = it.help.map(|it| format!("; {it}")).unwrap_or_default();
        format!("{place}{}{help}", it.message)
    });
    Error::invalid(format!("`openapi`: {}", line.unwrap_or_default()))
}
