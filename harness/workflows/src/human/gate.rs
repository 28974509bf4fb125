//! Judges the run that was finished last, and the failures that stand in the others.

use serde::Serialize;

use super::objections::objections;
use super::results::LineAnswer;
use super::triage::{Class, Decision, FailedLine, Triage, WriteCheckState};
use super::verify::is_checkable;
use super::{LineState, Runs, Sheet, Step, TesterRun, service_failures};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GateStatus {
    Passed,
    Failed,
    Awaiting,
    Stale,
    /// The gate could not run.
    Error,
}

impl GateStatus {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Awaiting => 2,
            Self::Stale => 3,
            Self::Error => 4,
        }
    }
}

impl std::fmt::Display for GateStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug)]
pub struct GateResult {
    pub status: GateStatus,
    /// Why it did not pass.
    pub reasons: Vec<GateReason>,
    /// What it lets through: triaged failures, and what only `lenient` allows.
    pub tolerated: Vec<GateReason>,
}

#[derive(Debug, Serialize)]
pub struct GateReason {
    pub step: Option<String>,
    pub expect: Option<String>,
    pub message: String,
}

impl GateReason {
    fn new(step: Option<&str>, letter: Option<&str>, message: impl Into<String>) -> Self {
        Self { step: step.map(Into::into), expect: letter.map(Into::into), message: message.into() }
    }
}

impl std::fmt::Display for GateReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.step, &self.expect) {
            (Some(step), Some(letter)) => write!(f, "{step}/{letter}: {}", self.message),
            (Some(step), None) => write!(f, "{step}: {}", self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

impl GateResult {
    /// A ruling on the run as a whole.
    pub fn whole(status: GateStatus, reasons: impl IntoIterator<Item = String>) -> Self {
        let reasons = reasons.into_iter().map(|it| GateReason::new(None, None, it)).collect();
        Self { status, reasons, tolerated: Vec::new() }
    }

    /// Adds a failure that stands in another run than the judged one.
    fn add_standing(&mut self, finding: GateReason, lenient: bool) {
        if !lenient {
            self.reasons.push(finding);
            if self.status != GateStatus::Stale {
                self.status = GateStatus::Failed;
            }
        } else if self.status == GateStatus::Passed {
            self.tolerated.push(finding);
        }
    }
}

/// The run that [`judge`] judges.
pub fn judged_run(runs: &Runs, lenient: bool) -> Option<&TesterRun> {
    if lenient { runs.latest_dated() } else { runs.last() }
}

/// With `lenient` it passes what BMAD+'s gate passes.
pub fn judge(sheet: &Sheet, runs: &Runs, triage: &Triage, lenient: bool) -> GateResult {
    let mut ruling = judge_last(sheet, runs, triage, lenient);
    let judged = judged_run(runs, lenient).map(TesterRun::id);
    for objection in objections(sheet, runs, triage) {
        let run = objection.run.id();
        let is_judged_above =
            objection.letter().is_some() || is_checkable(objection.run, objection.step);
        if Some(run) == judged && ruling.status != GateStatus::Stale && is_judged_above {
            continue;
        }
        let finding =
            |message| GateReason::new(Some(&objection.step.id), objection.letter(), message);
        if let Some(decision) = objection.closed_by() {
            ruling.tolerated.push(finding(format!("{objection}; closed as {decision}")));
            continue;
        }
        let finding = finding(format!(
            "{objection}; no run is known to have passed it since (uat triage {} --run {run})",
            sheet.id()
        ));
        ruling.add_standing(finding, lenient);
    }
    for (held, failure) in service_failures::standing(sheet, runs, triage) {
        let run = held.id();
        if Some(run) != judged || ruling.status == GateStatus::Stale {
            let is_stray = triage.held_by_services(held).next().is_some();
            let watched = if is_stray { ", with the services watching" } else { "" };
            let message = format!(
                "{failure}; no run is known to have done its steps since{watched} (uat triage {} --run {run})",
                sheet.id()
            );
            ruling.add_standing(GateReason::new(None, None, message), lenient);
        }
    }
    ruling
}

fn judge_last(sheet: &Sheet, runs: &Runs, triage: &Triage, lenient: bool) -> GateResult {
    let Some(run) = judged_run(runs, lenient) else {
        return GateResult::whole(GateStatus::Awaiting, ["nobody has finished a run".into()]);
    };
    let mut judge =
        GateCheck { run, triage, lenient, ruling: GateResult::whole(GateStatus::Passed, []) };
    match run.fingerprint() {
        Some(answered) if answered != sheet.fingerprint => {
            let now = &sheet.fingerprint;
            let why = format!(
                "the run answered revision {answered:.12}, and the recipe is now {now:.12}"
            );
            return GateResult::whole(GateStatus::Stale, [why]);
        }
        Some(_) => {}
        None => judge.strictly(GateReason::new(
            None,
            None,
            "the run has no fingerprint, so it may have answered any revision",
        )),
    }
    if let Some(line) = sheet.reworded(run) {
        return GateResult::whole(
            GateStatus::Stale,
            [format!("{line} was reworded after it was answered")],
        );
    }
    for complaint in runs.complaints() {
        judge.strictly(GateReason::new(None, None, complaint));
    }
    if let Some(failure) = service_failures::against(run, triage) {
        judge.strictly(GateReason::new(None, None, failure));
    }
    let mut states = sheet.steps.iter().flat_map(|step| run.states(step));
    if states.all(|state| matches!(state, None | Some(LineState::Skipped))) {
        judge.strictly(GateReason::new(None, None, "no line was answered, so nothing was seen"));
    }
    for step in &sheet.steps {
        judge.coverage(step);
        judge.write_check(step);
    }
    for answer in run.answers() {
        if let Some(state @ (LineState::Failed | LineState::Blocked)) = answer.state {
            judge.failure(answer.step, answer.letter, state);
        }
    }
    judge.closed_lines(sheet);
    let mut ruling = judge.ruling;
    if !ruling.reasons.is_empty() {
        ruling.status = GateStatus::Failed;
    }
    ruling
}

fn is_accepted(triage: &Triage, run: &TesterRun, step: &str, letter: &str) -> bool {
    triage.failure(run, step, letter).is_some_and(|it| it.decision == Decision::AcceptRisk)
}

struct GateCheck<'a> {
    run: &'a TesterRun,
    triage: &'a Triage,
    lenient: bool,
    ruling: GateResult,
}

impl GateCheck<'_> {
    /// Something that BMAD+ lets through.
    fn strictly(&mut self, finding: GateReason) {
        let GateResult { reasons, tolerated, .. } = &mut self.ruling;
        if self.lenient { tolerated } else { reasons }.push(finding);
    }

    /// Amending lines shows nothing of the app. Any other reason says more than these.
    fn closed_lines(&mut self, sheet: &Sheet) {
        if !self.ruling.reasons.is_empty() {
            return;
        }
        let (run, triage) = (self.run, self.triage);
        let counts = |it: LineAnswer<'_>| {
            it.state == Some(LineState::Passed) || is_accepted(triage, run, it.step, it.letter)
        };
        if run.troubles().next().is_some() && !run.answers().any(counts) {
            return self.strictly(GateReason::new(
                None,
                None,
                "no line was passed, and no risk is accepted",
            ));
        }
        for Step { id, .. } in sheet.steps.iter().filter(|it| it.case.writes && !it.case.optional) {
            let is_checked =
                triage.write_check(run, id).is_verified() || triage.failed_check(run, id).is_some();
            let is_amended = run.troubles().any(|it| it.step == id)
                && !run.answers().filter(|it| it.step == id).any(counts);
            if is_amended && !is_checked {
                let why = "nobody has seen its write; play it again, or accept the risk";
                self.strictly(GateReason::new(Some(id), None, why));
            }
        }
    }

    fn coverage(&mut self, step: &Step) {
        let (run, id) = (self.run, step.id.as_str());
        if step.letters().all(|letter| !run.has(id, letter)) {
            return self.strictly(GateReason::new(
                Some(id),
                None,
                "the step is missing from the run",
            ));
        }
        for letter in step.letters() {
            let finding = |message| GateReason::new(Some(id), Some(letter), message);
            match run.state(id, letter) {
                None if !run.has(id, letter) => self.strictly(finding("missing from the run")),
                _ if step.case.optional => {}
                None => self.ruling.reasons.push(finding("unanswered")),
                Some(LineState::Skipped) => {
                    self.strictly(finding("skipped, but the step is required"));
                }
                Some(_) => {}
            }
        }
    }

    fn write_check(&mut self, step: &Step) {
        if !is_checkable(self.run, step) {
            return;
        }
        let passed = self.run.step_state(&step.id) == Some(LineState::Passed);
        let accepted = |letter| is_accepted(self.triage, self.run, &step.id, letter);
        if !passed && step.letters().any(accepted) {
            return;
        }
        let check_state = self.triage.write_check(self.run, &step.id);
        let finding = |message| GateReason::new(Some(&step.id), None, message);
        match check_state {
            WriteCheckState::Verified(_) => {}
            _ if step.case.writes && passed => {
                self.ruling.reasons.push(finding(format!("ticked, but {check_state}")));
            }
            WriteCheckState::Unverified(check) => {
                let why =
                    format!("ticked, but its verify did not confirm it: {}", check.headline());
                self.strictly(finding(why));
            }
            _ if step.case.writes => self.strictly(finding(format!("ticked, but {check_state}"))),
            WriteCheckState::Missing | WriteCheckState::Stale => {}
        }
    }

    fn failure(&mut self, step: &str, letter: &str, state: LineState) {
        let finding =
            |why: &str| GateReason::new(Some(step), Some(letter), format!("{state}, {why}"));
        let Some(entry @ FailedLine { class, decision, .. }) =
            self.triage.failure(self.run, step, letter)
        else {
            return self.ruling.reasons.push(finding("and not triaged"));
        };
        let accepted = *decision == Decision::AcceptRisk;
        let why = if *class == Class::Undecided {
            "and its class is undecided"
        } else if accepted && entry.decider().is_none() {
            "and nobody is named as accepting the risk"
        } else if !accepted && state == LineState::Blocked {
            "so nobody observed it, and the risk is not accepted"
        } else if !accepted && *class == Class::Product {
            return self.strictly(finding("a product failure that is not accepted as a risk"));
        } else if decision.leaves_open() {
            return self.strictly(finding(&format!("and still open: triaged as {entry}")));
        } else {
            return self.ruling.tolerated.push(finding(&format!("triaged as {entry}")));
        };
        self.ruling.reasons.push(finding(why));
    }
}
