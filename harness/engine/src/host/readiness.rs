//! Chooses how to tell that the app or a service is ready, and waits for that.

use std::path::Path;
use std::sync::Arc;

use uat_lang::recipe::Check;
use uat_record::Phase;

use super::instance::plain;
use crate::app::{self, HttpProbe, NotReady, Probe, Running};
use crate::plan::Prepared;
use crate::play::why_it_failed;
use crate::play::{CheckStatus, Checker, Role};
use crate::project::{Process, Ready};
use crate::scope::Scope;

pub(crate) struct Readiness<'a> {
    pub process: &'a Process,
    pub is_app: bool,
    /// Nothing if somebody else runs it, or it is a command-line program.
    pub running: Option<&'a Running>,
    /// Its URL, where that is written down.
    pub url: Option<String>,
    /// Where it is meant to listen: the URL, or the port that was chosen for it.
    pub address: Option<&'a str>,
    pub port: Option<u16>,
    pub scope: &'a Scope,
}

impl Readiness<'_> {
    /// Waits, and gives the URL if there is one.
    pub fn wait(
        mut self,
        prepared: &Arc<Prepared>,
        folder: &Path,
    ) -> Result<Option<String>, NotReady> {
        let path = match &self.process.ready {
            Ready::Assumed => return Ok(self.url),
            Ready::Check(check) => {
                self.until_it_holds(check, Checker::new(prepared, folder))?;
                return Ok(self.url.take().or_else(|| self.found_url()));
            }
            Ready::Path(path) => Some(plain(path, self.scope).map_err(NotReady::Failed)?),
            Ready::Default => None,
        };
        let whole = path.as_deref().filter(|it| it.contains("://"));
        match (self.url.as_deref(), self.running) {
            (Some(url), _) if whole.is_none() && !url.starts_with("http") => {
                self.until_it_answers(url, prepared, folder)?;
            }
            (None, Some(running)) if self.is_app || path.is_some() => {
                return running
                    .wait_serving(self.port, path.as_deref(), self.process.ready_timeout)
                    .map(Some);
            }
            (url, _) => match url.or(whole) {
                Some(url) => {
                    let mut probe = HttpProbe::new(url, path.as_deref());
                    self.until(&mut || probe.probe())?;
                }
                None if path.is_some() => {
                    return Err(NotReady::Failed(
                        "`ready` is a path, and there is no `url` and no `start`".into(),
                    ));
                }
                // A service with nothing to probe is ready once it runs.
                None => self.until(&mut || Ok(()))?,
            },
        }
        Ok(self.url)
    }

    fn until(&self, probe: Probe<'_>) -> Result<(), NotReady> {
        let timeout = self.process.ready_timeout;
        match (self.running, self.address) {
            (Some(running), Some(address)) => running.wait_ready_at(address, timeout, probe),
            (Some(running), None) => running.wait_ready(timeout, probe),
            (None, _) if self.url.is_some() || !self.is_app => app::wait_ready(timeout, probe),
            // A command-line program will not get any readier.
            (None, _) => probe().map_err(NotReady::Failed),
        }
    }

    /// An open port will do, unless a plugin knows better of such a URL.
    fn until_it_answers(
        &self,
        url: &str,
        prepared: &Prepared,
        folder: &Path,
    ) -> Result<(), NotReady> {
        let prober = prepared.services.prober(url).map(|it| it.share(self.scope)).transpose();
        let prober = prober.map_err(|error| NotReady::Failed(error.message))?;
        self.until(&mut || {
            app::tcp_probe(url)?;
            let Some(prober) = &prober else { return Ok(()) };
            let (url, context) = (url.to_owned(), prepared.context(self.scope, folder));
            match prober.with(move |it| it.probe(&url, &context)) {
                Err(error) if error.may_pass() || error.fatal => Err(error.message),
                _ => Ok(()),
            }
        })
    }

    fn until_it_holds(&self, check: &Check, mut checker: Checker) -> Result<(), NotReady> {
        let check =
            Check { timeout: check.timeout.min(self.process.ready_timeout), ..check.clone() };
        let context = &self.scope.context;
        let app_url = context.url();
        let waited = self.until(&mut || {
            // For the time of the check, a relative URL leads to the process that it is about.
            let url = self
                .url
                .clone()
                .or_else(|| if self.is_app { self.found_url() } else { None })
                .or_else(|| app_url.clone());
            if url != context.url() {
                context.set_url(url);
                checker.begin(&Arc::default());
            }
            let role = Role { phase: Phase::Verify, ..Role::SCENARIO };
            match checker.make(&check, role, &mut self.scope.clone()) {
                Ok(made) if made.status == CheckStatus::Held => Ok(()),
                Ok(made) => Err(format!("{}\n{}", why_it_failed(&made.record), made.record.output)
                    .trim_end()
                    .to_owned()),
                Err(unbound) => Err(format!("`{}` has no value yet", unbound.name)),
            }
        });
        context.set_url(app_url);
        waited
    }

    /// Where the process listens, if it does.
    fn found_url(&self) -> Option<String> {
        self.running?.urls(self.port).into_iter().next()
    }
}
