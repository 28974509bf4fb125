//! A host's side of the [marks](super::hosts): stores its services' failures in the runs that are
//! played on its app, and keeps those runs marked until no more can come.

use std::collections::BTreeMap;
use std::ffi::OsString;

use uat_engine::host::GuestRuns;
use uat_engine::neighbours::RunName;
use uat_lang::check::Masker;
use uat_lang::source::Diagnostics;
use uat_record::Problem;

use super::Store;
use super::results_shape::is_run_id;
use super::service_failures::{Account, ServiceFailures};
use super::store::FileVersion;

struct StoredRuns {
    /// The id of this one.
    host: String,
    failures: ServiceFailures,
    /// By folder and recipe.
    recipes: BTreeMap<(OsString, String), RunsOfRecipe>,
    tell: fn(String),
    /// Why the failures could not be stored, as it was last told.
    trouble: Option<String>,
}

struct RunsOfRecipe {
    store: Store,
    /// By run.
    accounts: BTreeMap<String, Account>,
    /// How things stood when the triage file last lacked nothing.
    settled: Option<Circumstances>,
}

#[derive(PartialEq)]
struct Circumstances {
    triage: Option<FileVersion>,
    runs: usize,
    reports: usize,
    is_watching: bool,
}

/// For [`register_guest_runs`](uat_engine::host::register_guest_runs).
pub fn guest_runs(host: String, tell: fn(String)) -> Box<dyn GuestRuns> {
    let failures = ServiceFailures::default();
    Box::new(StoredRuns { host, failures, recipes: BTreeMap::new(), tell, trouble: None })
}

impl GuestRuns for StoredRuns {
    fn include(&mut self, run: RunName) {
        if is_run_id(&run.run) {
            let store = Store::of(&run);
            let new = RunsOfRecipe { store, accounts: BTreeMap::new(), settled: None };
            let runs = self.recipes.entry((run.folder, run.recipe)).or_insert(new);
            runs.accounts.entry(run.run).or_default();
        }
    }

    fn record(&mut self, failures: Option<&Problem>, is_watching: bool, masker: &Masker) -> bool {
        let tell = self.tell;
        let tell = |message: String| tell(masker.mask(&message).into_owned());
        let news = self.failures.add(failures);
        // A triage file that cannot be written holds up no other.
        let mut found = Diagnostics::default();
        for runs in self.recipes.values_mut() {
            found.keep(runs.keep_up(&self.host, &self.failures, is_watching, &tell));
        }
        for line in news {
            tell(format!("{line}\nThat fails every run that a tester plays on this app."));
        }
        let trouble = found.bail().err().map(|found| {
            found.into_sorted().iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
        });
        if let Some(why) = trouble.as_ref().filter(|_| trouble != self.trouble) {
            tell(format!("What the services see cannot be stored in a tester's run: {why}"));
        }
        self.trouble = trouble;
        self.trouble.is_none() || self.failures.reports() == 0
    }
}

impl RunsOfRecipe {
    fn keep_up(
        &mut self,
        host: &str,
        failures: &ServiceFailures,
        is_watching: bool,
        tell: &dyn Fn(String),
    ) -> Result<(), Diagnostics> {
        let (triage, runs) = (self.store.triage_version(), self.accounts.len());
        let now = Circumstances { triage, runs, reports: failures.reports(), is_watching };
        let beacon = self.store.beacon(host);
        if !is_watching {
            beacon.remove();
        }
        // A project that was removed is not made again.
        if self.settled.as_ref() != Some(&now) && self.store.is_there() {
            self.settled = None;
            self.write(host, failures, is_watching, tell)?;
            if !self.accounts.values().any(|it| it.lacks(failures)) {
                self.settled = Some(now);
            }
        }
        if is_watching {
            beacon.flash()?;
        }
        Ok(())
    }

    fn write(
        &mut self,
        host: &str,
        failures: &ServiceFailures,
        is_watching: bool,
        tell: &dyn Fn(String),
    ) -> Result<(), Diagnostics> {
        let locked = self.store.lock()?;
        // A run that took over another's answers has that one's mark too.
        for mark in self.store.triage()?.marks().filter(|it| it.host == host && is_run_id(it.run)) {
            self.accounts.entry(mark.run.into()).or_default();
        }
        let mut found = Diagnostics::default();
        for (id, account) in &mut self.accounts {
            let run = found.keep(self.store.find_run(id)).flatten();
            if let Some(run) = run.as_ref().filter(|_| account.lacks(failures)) {
                found.keep(account.record(&locked, run, failures, tell));
            }
            if !is_watching && !account.lacks(failures) {
                found.keep(
                    locked.amend(|triage| triage.unmark(|it| it.host == host && it.run == id)),
                );
            } else if let Some(run) = &run {
                found.keep(locked.amend(|triage| triage.mark(run, host)));
            }
        }
        found.bail()
    }
}
