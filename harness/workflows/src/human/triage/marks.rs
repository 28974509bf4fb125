//! The marks on runs that a [host](crate::human::hosts) has to vouch for. The format takes no key
//! of ours, so each is a failed write check of the step `uat/services/HOST`.

use jiff::Timestamp;

use super::{REPORTED, Triage, WriteCheck, WriteCheckState};
use crate::human::TesterRun;
use crate::human::service_failures::SERVICES;
use crate::human::write_check::InspectionResult;

const UNVOUCHED: &str = "the `uat` that had the app's services has not said that all was well: it is frozen, was killed or cannot write this triage file, so a stray request may have gone unrecorded";

pub(in crate::human) struct Mark<'a> {
    pub run: &'a str,
    pub host: &'a str,
    pub made_at: Option<Timestamp>,
}

impl WriteCheck {
    /// The id of the host, if this is a mark.
    fn host(&self) -> Option<&str> {
        self.step.strip_prefix(SERVICES)?.strip_prefix('/')
    }

    fn as_mark<'a>(&'a self, run: &'a str) -> Option<Mark<'a>> {
        Some(Mark { run, host: self.host()?, made_at: self.reported_at() })
    }
}

impl Triage {
    /// A mark that is there already stays as it is.
    pub(in crate::human) fn mark(&mut self, run: &TesterRun, host: &str) {
        let step = format!("{SERVICES}/{host}");
        if self.failed_check(run, &step).is_none() {
            let evidence = format!("{UNVOUCHED}{REPORTED}{}", Timestamp::now());
            let check =
                WriteCheck::observed(run, &step, InspectionResult::Broken, false, &evidence);
            self.set_write_check(run, check);
        }
    }

    pub(in crate::human) fn marks(&self) -> impl Iterator<Item = Mark<'_>> {
        self.runs
            .iter()
            .flat_map(|run| run.write_checks.iter().filter_map(|it| it.as_mark(&run.run_id)))
    }

    pub(in crate::human) fn unmark(&mut self, is_taken_out: impl Fn(Mark<'_>) -> bool) {
        for run in &mut self.runs {
            run.write_checks.retain(|it| !it.as_mark(&run.run_id).is_some_and(&is_taken_out));
        }
    }

    /// What the services hold against the run: a failure that one reported, and then the marks.
    pub(in crate::human) fn held_by_services(
        &self,
        run: &TesterRun,
    ) -> impl Iterator<Item = &WriteCheck> {
        let checks = self.entry(run).into_iter().flat_map(|it| &it.write_checks);
        self.failed_check(run, SERVICES).into_iter().chain(checks.filter(|it| it.host().is_some()))
    }

    /// Where a step stands for a person who may confirm it. The marks count as `uat/services`.
    pub fn to_confirm(&self, run: &TesterRun, step: &str) -> WriteCheckState<'_> {
        let held = self.held_by_services(run).next().filter(|_| step == SERVICES);
        held.map_or_else(|| self.write_check(run, step), WriteCheckState::Unverified)
    }
}
