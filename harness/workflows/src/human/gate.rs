//! Judges the run that was finished last.

use serde::Serialize;

use super::triage::{Class, Decision, Failure, Standing, Triage};
use super::verify::is_checkable;
use super::{Run, Sheet, State, Step};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Awaiting,
    Stale,
    /// The gate could not run.
    Error,
}

impl Status {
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

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug)]
pub struct Ruling {
    pub status: Status,
    /// Why it did not pass.
    pub reasons: Vec<Finding>,
    /// What it lets through: triaged failures, and what only `lenient` allows.
    pub tolerated: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub step: Option<String>,
    pub expect: Option<String>,
    pub message: String,
}

impl Finding {
    fn new(step: Option<&str>, letter: Option<&str>, message: impl Into<String>) -> Self {
        Self { step: step.map(Into::into), expect: letter.map(Into::into), message: message.into() }
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.step, &self.expect) {
            (Some(step), Some(letter)) => write!(f, "{step}/{letter}: {}", self.message),
            (Some(step), None) => write!(f, "{step}: {}", self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

impl Ruling {
    /// A ruling on the run as a whole.
    pub fn whole(status: Status, reasons: impl IntoIterator<Item = String>) -> Self {
        let reasons = reasons.into_iter().map(|it| Finding::new(None, None, it)).collect();
        Self { status, reasons, tolerated: Vec::new() }
    }
}

/// With `lenient` it passes what BMAD+'s gate passes.
pub fn judge(sheet: &Sheet, run: Option<&Run>, triage: &Triage, lenient: bool) -> Ruling {
    let Some(run) = run else {
        return Ruling::whole(Status::Awaiting, ["nobody has finished a run".into()]);
    };
    let mut judge = Judge { run, triage, lenient, ruling: Ruling::whole(Status::Passed, []) };
    match run.fingerprint() {
        Some(answered) if answered != sheet.fingerprint => {
            let now = &sheet.fingerprint;
            let why = format!(
                "the run answered revision {answered:.12}, and the recipe is now {now:.12}"
            );
            return Ruling::whole(Status::Stale, [why]);
        }
        Some(_) => {}
        None => judge.strictly(Finding::new(
            None,
            None,
            "the run has no fingerprint, so it may have answered any revision",
        )),
    }
    if let Some(line) = sheet.reworded(run) {
        return Ruling::whole(
            Status::Stale,
            [format!("{line} was reworded after it was answered")],
        );
    }
    for step in &sheet.steps {
        judge.coverage(step);
        judge.write_check(step);
    }
    for answer in run.answers() {
        if let Some(state @ (State::Failed | State::Blocked)) = answer.state {
            judge.failure(answer.step, answer.letter, state);
        }
    }
    let mut ruling = judge.ruling;
    if !ruling.reasons.is_empty() {
        ruling.status = Status::Failed;
    }
    ruling
}

struct Judge<'a> {
    run: &'a Run,
    triage: &'a Triage,
    lenient: bool,
    ruling: Ruling,
}

impl Judge<'_> {
    /// Something that BMAD+ lets through.
    fn strictly(&mut self, finding: Finding) {
        let Ruling { reasons, tolerated, .. } = &mut self.ruling;
        if self.lenient { tolerated } else { reasons }.push(finding);
    }

    fn coverage(&mut self, step: &Step) {
        let (run, id) = (self.run, step.id.as_str());
        if step.letters().all(|letter| !run.has(id, letter)) {
            return self.strictly(Finding::new(Some(id), None, "the step is missing from the run"));
        }
        for letter in step.letters() {
            let finding = |message| Finding::new(Some(id), Some(letter), message);
            match run.state(id, letter) {
                None if !run.has(id, letter) => self.strictly(finding("missing from the run")),
                _ if step.case.optional => {}
                None => self.ruling.reasons.push(finding("unanswered")),
                Some(State::Skipped) => self.strictly(finding("skipped, but the step is required")),
                Some(_) => {}
            }
        }
    }

    fn write_check(&mut self, step: &Step) {
        if !is_checkable(self.run, step) {
            return;
        }
        let passed = self.run.step_state(&step.id) == Some(State::Passed);
        let accepted = |letter| {
            let entry = self.triage.failure(self.run, &step.id, letter);
            entry.is_some_and(|it| it.decision == Decision::AcceptRisk)
        };
        if !passed && step.letters().any(accepted) {
            return;
        }
        let standing = self.triage.write_check(self.run, &step.id);
        let finding = |message| Finding::new(Some(&step.id), None, message);
        match standing {
            Standing::Verified(_) => {}
            _ if step.case.writes && passed => {
                self.ruling.reasons.push(finding(format!("ticked, but {standing}")));
            }
            Standing::Unverified(check) => {
                let why =
                    format!("ticked, but its verify did not confirm it: {}", check.headline());
                self.strictly(finding(why));
            }
            Standing::Missing | Standing::Stale => {}
        }
    }

    fn failure(&mut self, step: &str, letter: &str, state: State) {
        let finding = |why: &str| Finding::new(Some(step), Some(letter), format!("{state}, {why}"));
        let Some(entry @ Failure { class, decision, .. }) =
            self.triage.failure(self.run, step, letter)
        else {
            return self.ruling.reasons.push(finding("and not triaged"));
        };
        let accepted = *decision == Decision::AcceptRisk;
        let why = if *class == Class::Undecided {
            "and its class is undecided"
        } else if accepted && entry.decider().is_none() {
            "and nobody is named as accepting the risk"
        } else if !accepted && state == State::Blocked {
            "so nobody observed it, and the risk is not accepted"
        } else if !accepted && *class == Class::Product {
            return self.strictly(finding("a product failure that is not accepted as a risk"));
        } else {
            return self.ruling.tolerated.push(finding(&format!("triaged as {entry}")));
        };
        self.ruling.reasons.push(finding(why));
    }
}
