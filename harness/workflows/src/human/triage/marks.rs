//! The marks on runs that a [host](crate::human::hosts) has yet to vouch for. The format takes no key
//! of ours, so each is a failed write check of the step `uat/services/HOST`.

use jiff::Timestamp;

use super::{REPORTED, Triage, WriteCheck, WriteCheckState};
use crate::human::TesterRun;
use crate::human::service_failures::SERVICES;
use crate::human::write_check::InspectionResult;

const UNVOUCHED: &str = "the `uat` that had the app's services stopped answering or could not write the triage file, so a stray request may have gone unrecorded";

/// A mark that is made again differs from the one before.
#[derive(PartialEq)]
pub(in crate::human) struct Mark {
    pub run: String,
    pub made_at: Option<Timestamp>,
}

impl WriteCheck {
    /// The id of the host, if this is a mark.
    fn host(&self) -> Option<&str> {
        self.step.strip_prefix(SERVICES)?.strip_prefix('/')
    }

    fn as_mark(&self, run: &str, host: &str) -> Option<Mark> {
        let is_mark = self.host()?.starts_with(host);
        is_mark.then(|| Mark { run: run.into(), made_at: self.reported_at() })
    }
}

impl Triage {
    pub(in crate::human) fn mark(&mut self, run: &TesterRun, host: &str) {
        let step = format!("{SERVICES}/{host}");
        let evidence = format!("{UNVOUCHED}{REPORTED}{}", Timestamp::now());
        let check = WriteCheck::observed(run, &step, InspectionResult::Broken, false, &evidence);
        self.set_write_check(run, check);
    }

    /// Those of each host whose id begins with `host`.
    pub(in crate::human) fn marks_of(&self, host: &str) -> Vec<Mark> {
        let checks =
            self.runs.iter().flat_map(|run| run.write_checks.iter().map(move |it| (run, it)));
        checks.filter_map(|(run, check)| check.as_mark(&run.run_id, host)).collect()
    }

    /// Takes out some of the same.
    pub(in crate::human) fn unmark(&mut self, host: &str, is_vouched: impl Fn(&Mark) -> bool) {
        for run in &mut self.runs {
            let id = &run.run_id;
            run.write_checks.retain(|it| !it.as_mark(id, host).is_some_and(|it| is_vouched(&it)));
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
    pub(in crate::human) fn to_confirm(&self, run: &TesterRun, step: &str) -> WriteCheckState<'_> {
        let held = self.held_by_services(run).next().filter(|_| step == SERVICES);
        held.map_or_else(|| self.write_check(run, step), WriteCheckState::Unverified)
    }
}
