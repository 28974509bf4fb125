//! What the services hold against the app while people use it, such as a request that a mock has no
//! route for. Nobody can tell whose step was the cause, so it goes to every run played on that app.
//! So does the app's death.

use indexmap::IndexMap;
use jiff::Timestamp;
use uat_lang::source::Diagnostics;
use uat_record::Problem;

use super::results::LineAnswer;
use super::store::Locked;
use super::triage::{Triage, WriteCheck, WriteCheckState};
use super::{LineState, Runs, Sheet, TesterRun};

/// The triage format takes no key of ours, so they are the write check of this step, which no recipe has.
pub const SERVICES: &str = "uat/services";
/// The same for the death of the app or of a service.
pub const APP: &str = "uat/app";
const MOST_LINES: usize = 20;

#[derive(Default)]
pub(super) struct ServiceFailures {
    /// Each with the number of the last report that had it.
    lines: IndexMap<String, usize>,
    /// How many there have been. One that repeats another counts, since that may have been overruled.
    reports: usize,
    last_report: Timestamp,
}

/// What one run has been given of them.
#[derive(Default)]
pub(super) struct Account {
    /// How many of the reports have gone to the triage file, and how many of those were overruled.
    recorded: usize,
    overruled: usize,
    /// The words that last overruled them.
    overruling: Option<String>,
}

impl ServiceFailures {
    pub fn reports(&self) -> usize {
        self.reports
    }

    /// Gives the lines that are news.
    pub fn add(&mut self, problem: Option<&Problem>) -> Vec<String> {
        let Some(problem) = problem else { return Vec::new() };
        (self.reports, self.last_report) = (self.reports + 1, Timestamp::now());
        let known = self.lines.len();
        for line in problem.message.lines() {
            // The last place goes to the latest, so that every report leaves a line.
            if self.lines.len() == MOST_LINES && !self.lines.contains_key(line) {
                self.lines.pop();
            }
            self.lines.insert(line.to_owned(), self.reports);
        }
        self.lines.keys().skip(known).cloned().collect()
    }
}

impl Account {
    pub fn lacks(&self, failures: &ServiceFailures) -> bool {
        self.recorded < failures.reports
    }

    pub fn record(
        &mut self,
        locked: &Locked,
        run: &TesterRun,
        failures: &ServiceFailures,
        tell: &dyn Fn(String),
    ) -> Result<(), Diagnostics> {
        let ServiceFailures { lines, reports, last_report } = failures;
        let mut again = None;
        locked.amend(|triage| {
            let was_overruled = match triage.write_check(run, SERVICES) {
                WriteCheckState::Verified(check) => {
                    self.overruled = self.recorded;
                    self.overruling = Some(check.headline().to_owned());
                    true
                }
                _ => false,
            };
            let since = lines.iter().filter(|(_, report)| **report > self.overruled);
            let mut evidence: Vec<_> = since.map(|(line, _)| line.clone()).collect();
            evidence.extend(self.overruling.iter().map(|it| format!("before that, {it}")));
            let check = WriteCheck::reported(run, SERVICES, *last_report, &evidence.join("\n"));
            again = was_overruled.then(|| check.headline().to_owned());
            triage.set_write_check(run, check);
        })?;
        self.recorded = *reports;
        if let Some(line) = again {
            tell(format!("{line}\nThat fails the run {} again.", run.id()));
        }
        Ok(())
    }
}

/// Holds a death against the run, in the words of `how`. One that has been overruled counts again.
pub(super) fn record_death(locked: &Locked, run: &TesterRun, how: &str) -> Result<(), Diagnostics> {
    locked.amend(|triage| {
        if triage.failed_check(run, APP).is_none() {
            triage.set_write_check(run, WriteCheck::reported(run, APP, Timestamp::now(), how));
        }
    })
}

/// Why the run cannot pass, if a service has failed it, a host has not vouched for it or the app died
/// under it, and nobody has overruled that.
pub fn against(run: &TesterRun, triage: &Triage) -> Option<String> {
    let check = triage.held_by_services(run).next().or_else(|| triage.failed_check(run, APP))?;
    let origin =
        if run.carried_from().is_some() { ", or one that it took answers from," } else { "" };
    Some(format!("while the run {}{origin} was played, {}", run.id(), check.headline()))
}

/// The runs, finished or not, that [`against`] fails and no later run has answered, and why.
pub fn standing<'a>(
    sheet: &Sheet,
    runs: &'a Runs,
    triage: &Triage,
) -> Vec<(&'a TesterRun, String)> {
    let open = runs.all().filter_map(|run| Some((run, against(run, triage)?)));
    let is_over =
        |run| is_answered(sheet, runs, triage, run) && is_survived(sheet, runs, triage, run);
    open.filter(|(run, _)| !is_over(run)).collect()
}

/// Any step that the tester did may have been the cause, so each has to be done again with the
/// services watching. If one fails the later run too, that failure takes the place of this one.
fn is_answered(sheet: &Sheet, runs: &Runs, triage: &Triage, run: &TesterRun) -> bool {
    if triage.held_by_services(run).next().is_none() || has_heir(runs, triage, run, SERVICES) {
        return true;
    }
    let reported = triage.held_by_services(run).filter_map(WriteCheck::reported_at).max();
    let watched = done_since(runs, run, reported).filter(|(later, it)| later.was_watched(it));
    let redone: Vec<_> = watched.map(|(_, it)| it.step).collect();
    let mut done = run.answers().filter(|it| !matches!(it.state, None | Some(LineState::Skipped)));
    !redone.is_empty() && done.all(|it| redone.contains(&it.step) || sheet.step(it.step).is_none())
}

/// The step that kills an app is often left with no answer, so each that was not skipped has to be done again.
fn is_survived(sheet: &Sheet, runs: &Runs, triage: &Triage, run: &TesterRun) -> bool {
    let Some(death) = triage.failed_check(run, APP) else { return true };
    let redone: Vec<_> =
        done_since(runs, run, death.reported_at()).map(|(_, it)| it.step).collect();
    let is_clear =
        |id: &str| redone.contains(&id) || run.step_state(id) == Some(LineState::Skipped);
    has_heir(runs, triage, run, APP)
        || !redone.is_empty() && sheet.steps.iter().all(|it| is_clear(&it.id))
}

/// Whether a run that took over this one's answers has taken that failure too.
fn has_heir(runs: &Runs, triage: &Triage, run: &TesterRun, step: &str) -> bool {
    runs.heirs(run).any(|heir| !matches!(triage.write_check(heir, step), WriteCheckState::Missing))
}

/// The lines that other runs have passed or failed since the report, and since the run's last answer.
fn done_since<'a>(
    runs: &'a Runs,
    run: &'a TesterRun,
    reported: Option<Timestamp>,
) -> impl Iterator<Item = (&'a TesterRun, LineAnswer<'a>)> {
    let answered = run.answers().filter_map(|it| run.answered_at(&it));
    let since = answered.fold(reported.unwrap_or_else(|| run.touched_at()), Timestamp::max);
    let later = runs.answers_since(run, since);
    later.filter(|(_, it)| matches!(it.state, Some(LineState::Passed | LineState::Failed)))
}
