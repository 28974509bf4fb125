//! Stores a service's failures in the runs that other processes play on this one's app.

use uat_engine::host::GuestRuns;
use uat_engine::neighbours::RunName;
use uat_lang::check::Masker;
use uat_record::Problem;

use super::results_shape::is_run_id;
use super::service_failures::ServiceFailures;

struct StoredRuns {
    failures: ServiceFailures,
    tell: fn(String),
    /// Why they could not be stored, as it was last told.
    trouble: Option<String>,
}

/// For [`register_guest_runs`](uat_engine::host::register_guest_runs).
pub fn guest_runs(tell: fn(String)) -> Box<dyn GuestRuns> {
    Box::new(StoredRuns { failures: ServiceFailures::default(), tell, trouble: None })
}

impl GuestRuns for StoredRuns {
    fn include(&mut self, run: RunName) {
        if is_run_id(&run.run) {
            self.failures.include(run, None);
        }
    }

    fn record(&mut self, failures: Option<&Problem>, masker: &Masker) -> bool {
        let tell = |message: String| (self.tell)(masker.mask(&message).into_owned());
        let news = self.failures.add(failures);
        let trouble = self.failures.record(&tell).err().map(|found| {
            found.into_sorted().iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
        });
        for line in news {
            tell(format!(
                "{line}\nThat fails the runs that testers play on this app from elsewhere."
            ));
        }
        if let Some(why) = trouble.as_ref().filter(|_| trouble != self.trouble) {
            tell(format!("A service's failure cannot be stored in a tester's run: {why}"));
        }
        self.trouble = trouble;
        self.trouble.is_none()
    }
}
