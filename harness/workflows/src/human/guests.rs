//! Stores a service's failures in the runs that other processes play on this one's app, and
//! then takes out the [marks](super::hosts) that those runs have for this process.

use std::collections::BTreeMap;

use uat_engine::host::GuestRuns;
use uat_engine::neighbours::{RunName, process_id};
use uat_lang::check::Masker;
use uat_lang::source::Diagnostics;
use uat_record::Problem;

use super::Store;
use super::results_shape::is_run_id;
use super::service_failures::ServiceFailures;
use super::triage::Mark;

struct StoredRuns {
    failures: ServiceFailures,
    /// By run, the marks that it had before the services were last asked.
    marks: BTreeMap<RunName, Vec<Mark>>,
    tell: fn(String),
    /// Why they could not be stored, as it was last told.
    trouble: Option<String>,
}

/// For [`register_guest_runs`](uat_engine::host::register_guest_runs).
pub fn guest_runs(tell: fn(String)) -> Box<dyn GuestRuns> {
    let failures = ServiceFailures::default();
    Box::new(StoredRuns { failures, marks: BTreeMap::new(), tell, trouble: None })
}

impl StoredRuns {
    /// Takes out the marks that were there the last time, and notes the new ones. So a process that
    /// wakes has time to take the requests that came while it was frozen.
    fn vouch(&mut self) -> Result<(), Diagnostics> {
        let mut found = Diagnostics::default();
        for (name, seen) in &mut self.marks {
            let store = Store::of(name);
            if !seen.is_empty() {
                found.keep(store.lock().map_err(Into::into).and_then(|locked| {
                    locked.amend(|triage| triage.unmark(process_id(), |it| seen.contains(it)))
                }));
            }
            *seen = found.keep(store.marks_of(process_id())).unwrap_or_default();
            seen.retain(|it| it.run == name.run);
        }
        found.bail()
    }
}

/// The app has stopped, and the services have been asked since.
impl Drop for StoredRuns {
    fn drop(&mut self) {
        if self.trouble.is_none() && !std::thread::panicking() {
            let _ = self.vouch().and(self.vouch());
        }
    }
}

impl GuestRuns for StoredRuns {
    fn include(&mut self, run: RunName) {
        if is_run_id(&run.run) {
            self.marks.entry(run.clone()).or_default();
            self.failures.include(run, None);
        }
    }

    fn record(&mut self, failures: Option<&Problem>, masker: &Masker) -> bool {
        let tell = self.tell;
        let tell = |message: String| tell(masker.mask(&message).into_owned());
        let news = self.failures.add(failures);
        let trouble = self.failures.record(&tell).and_then(|()| self.vouch()).err().map(|found| {
            found.into_sorted().iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
        });
        for line in news {
            tell(format!(
                "{line}\nThat fails the runs that testers play on this app from elsewhere."
            ));
        }
        if let Some(why) = trouble.as_ref().filter(|_| trouble != self.trouble) {
            tell(format!("What the services saw cannot be stored in a tester's run: {why}"));
        }
        self.trouble = trouble;
        self.trouble.is_none()
    }
}
