//! What was decided about each run, and its write checks: a `bmad-plus/uat-triage/1` document.

mod marks;

use clap::ValueEnum;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::TesterRun;
use super::service_failures::SERVICES;
use super::write_check::InspectionResult;

pub const SCHEMA: &str = "bmad-plus/uat-triage/1";

/// Opens the last line of the evidence that uat records. The format has no key for it.
const STAMP: &str = "\nticks: ";
/// The format takes no key of ours, so this too is a line of the evidence.
const SAW_BEFORE: &str = "\nlooked beforehand: ";
/// And so is this.
const OUTCOME: &str = "\noutcome: ";
/// And this, which only a service's failure has.
const REPORTED: &str = "\nreported at: ";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Triage {
    pub schema: String,
    pub spec_id: String,
    runs: Vec<Entry>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    run_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    spec_sha256: Option<String>,
    #[serde(default)]
    failures: Vec<FailedLine>,
    #[serde(default)]
    write_checks: Vec<WriteCheck>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FailedLine {
    pub step: String,
    pub expect: String,
    pub class: Class,
    pub decision: Decision,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix_ref: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay_in: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// The app is wrong
    Product,
    /// The app is right, and the recipe described it wrongly
    Recipe,
    /// The test data was not in the state that the recipe assumes
    Data,
    /// Not known yet; the gate stays red
    Undecided,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Fix,
    AmendSpec,
    Remeasure,
    AcceptRisk,
    AskTester,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WriteCheck {
    pub step: String,
    pub verified: bool,
    #[serde(default)]
    pub evidence: String,
}

impl Decision {
    /// Whether somebody has yet to do or find out something, and the line to be played again.
    pub fn leaves_open(self) -> bool {
        matches!(self, Self::Fix | Self::Remeasure | Self::AskTester)
    }
}

impl FailedLine {
    /// Whether the strict gate lets a failed line through on this decision.
    pub fn closes_a_failure(&self) -> bool {
        match (self.class, self.decision) {
            (Class::Undecided, _) => false,
            (_, Decision::AcceptRisk) => self.decider().is_some(),
            (Class::Product, _) => false,
            (_, decision) => !decision.leaves_open(),
        }
    }

    /// Who decided, if anyone is named.
    pub fn decider(&self) -> Option<&str> {
        self.decided_by.as_deref().map(str::trim).filter(|name| !name.is_empty())
    }
}

impl std::fmt::Display for FailedLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.class.serialize(&mut *f)?;
        f.write_str(", ")?;
        self.decision.serialize(&mut *f)?;
        self.decider().map_or(Ok(()), |name| write!(f, " by {name}"))
    }
}

impl WriteCheck {
    /// A check that stands for the step's ticks as they are in `run`, and for no others.
    pub fn new(run: &TesterRun, step: &str, verified: bool, evidence: &str) -> Self {
        let evidence = format!("{}{STAMP}{}", evidence.trim(), run.stamp(step));
        Self { step: step.to_owned(), verified, evidence }
    }

    /// A check that the verifiers made, with or without a look at the state before the step.
    pub(super) fn observed(
        run: &TesterRun,
        step: &str,
        outcome: InspectionResult,
        saw_before: bool,
        evidence: &str,
    ) -> Self {
        let evidence = format!("{evidence}{OUTCOME}{outcome}{SAW_BEFORE}{saw_before}");
        Self::new(run, step, outcome == InspectionResult::Verified, &evidence)
    }

    /// A failure that a service last reported at `time`.
    pub(super) fn reported(run: &TesterRun, step: &str, time: Timestamp, evidence: &str) -> Self {
        let evidence = format!("{evidence}{REPORTED}{time:.3}");
        Self::observed(run, step, InspectionResult::Refuted, false, &evidence)
    }

    pub(super) fn reported_at(&self) -> Option<Timestamp> {
        self.last_line(REPORTED)?.parse().ok()
    }

    pub(super) fn outcome(&self) -> InspectionResult {
        if self.verified {
            return InspectionResult::Verified;
        }
        let stated = self.last_line(OUTCOME).and_then(|it| serde_json::from_value(it.into()).ok());
        // The first release had no such line, and nor has a check that was written by hand.
        stated.unwrap_or_else(|| {
            let headline = self.headline();
            if headline.starts_with("nobody has confirmed it") {
                InspectionResult::Doubtful
            } else if self.evidence.contains("\nmissed: ") || headline.ends_with("shown is wrong") {
                InspectionResult::Refuted
            } else {
                InspectionResult::Broken
            }
        })
    }

    /// A check that failed outlives the ticks that it was made for.
    fn has_failed(&self) -> bool {
        matches!(self.outcome(), InspectionResult::Refuted | InspectionResult::Broken)
    }

    pub fn saw_before(&self) -> bool {
        match self.evidence.rsplit_once(SAW_BEFORE) {
            Some((_, value)) => value.starts_with("true"),
            // The first release had no such line, only the reading itself.
            None => self.evidence.contains("\nbefore:\n"),
        }
    }

    pub fn headline(&self) -> &str {
        self.evidence.trim().lines().next().unwrap_or("it gives no evidence")
    }

    fn is_stale(&self, run: &TesterRun) -> bool {
        !self.has_failed() && self.last_line(STAMP).is_some_and(|it| it != run.stamp(&self.step))
    }

    /// The rest of the last line of the evidence that has this opening.
    fn last_line(&self, opening: &str) -> Option<&str> {
        Some(self.evidence.rsplit_once(opening)?.1.lines().next()?.trim())
    }
}

/// Where a step's write check stands.
#[derive(Debug, Clone, Copy)]
pub enum WriteCheckState<'a> {
    Missing,
    /// It was made for other ticks, another run or another revision.
    Stale,
    Unverified(&'a WriteCheck),
    Verified(&'a WriteCheck),
}

impl WriteCheckState<'_> {
    pub fn is_verified(self) -> bool {
        matches!(self, Self::Verified(_))
    }
}

impl std::fmt::Display for WriteCheckState<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Missing => f.write_str("it has no write check"),
            Self::Stale => f.write_str("its write check was made for other ticks than these"),
            Self::Unverified(it) => write!(f, "its write is not verified: {}", it.headline()),
            Self::Verified(it) => write!(f, "its write is verified: {}", it.headline()),
        }
    }
}

impl Triage {
    pub fn new(recipe: &str) -> Self {
        Self { schema: SCHEMA.into(), spec_id: recipe.into(), runs: Vec::new() }
    }

    /// The first entry with the run's id, unless it speaks of another revision.
    fn entry(&self, run: &TesterRun) -> Option<&Entry> {
        self.runs.iter().find(|it| it.run_id == run.id()).filter(|it| it.fits(run))
    }

    fn entry_mut(&mut self, run: &TesterRun) -> &mut Entry {
        let at = self.runs.iter().position(|it| it.run_id == run.id()).unwrap_or_else(|| {
            self.runs.push(Entry::default());
            self.runs.len() - 1
        });
        let entry = &mut self.runs[at];
        if !entry.fits(run) {
            *entry = Entry::default();
        }
        (entry.run_id, entry.spec_sha256) = (run.id().into(), run.fingerprint().map(Into::into));
        entry
    }

    pub fn failure(&self, run: &TesterRun, step: &str, letter: &str) -> Option<&FailedLine> {
        self.entry(run)?.failures.iter().find(|it| it.step == step && it.expect == letter)
    }

    pub fn write_check(&self, run: &TesterRun, step: &str) -> WriteCheckState<'_> {
        let checks = self.entry(run).map(|it| &it.write_checks[..]).unwrap_or_default();
        match checks.iter().find(|it| it.step == step) {
            None => WriteCheckState::Missing,
            Some(check) if check.is_stale(run) => WriteCheckState::Stale,
            Some(it) if it.verified && !it.evidence.trim().is_empty() => {
                WriteCheckState::Verified(it)
            }
            Some(check) => WriteCheckState::Unverified(check),
        }
    }

    pub fn failed_check(&self, run: &TesterRun, step: &str) -> Option<&WriteCheck> {
        match self.write_check(run, step) {
            WriteCheckState::Unverified(check) if check.has_failed() => Some(check),
            _ => None,
        }
    }

    /// Gives a run the failed checks of the one whose answers it took over.
    pub fn inherit_failed_checks(&mut self, run: &TesterRun) {
        let earlier = self.runs.iter().find(|it| Some(&*it.run_id) == run.carried_from());
        let checks = earlier.into_iter().flat_map(|it| &it.write_checks);
        let failed: Vec<_> = checks.filter(|it| it.has_failed()).cloned().collect();
        for check in failed {
            self.set_write_check(run, check);
        }
    }

    /// Look-ups take the first match, so this replaces what was there.
    pub fn set_failure(&mut self, run: &TesterRun, failure: FailedLine) {
        let failures = &mut self.entry_mut(run).failures;
        failures.retain(|it| (&it.step, &it.expect) != (&failure.step, &failure.expect));
        failures.push(failure);
    }

    /// Stores a check that was made again. One that settles nothing leaves a refuted one in place.
    pub fn renew_write_check(&mut self, run: &TesterRun, check: WriteCheck) {
        let is_refuted = |it: &WriteCheck| it.outcome() == InspectionResult::Refuted;
        let must_stand = self.failed_check(run, &check.step).is_some_and(is_refuted);
        if !must_stand || check.verified || is_refuted(&check) {
            self.set_write_check(run, check);
        }
    }

    pub fn set_write_check(&mut self, run: &TesterRun, check: WriteCheck) {
        let checks = &mut self.entry_mut(run).write_checks;
        checks.retain(|it| it.step != check.step);
        checks.push(check);
    }

    /// Takes a person's word for a write. What a verifier saw to the contrary stays on record.
    /// `settled` has the marks that the person overrules: a host that vouches keeps its own.
    pub fn confirm(&mut self, settled: &Self, run: &TesterRun, step: &str, by: &str, seen: &str) {
        let evidence = match self.to_confirm(run, step) {
            WriteCheckState::Unverified(WriteCheck { evidence: earlier, .. }) => {
                format!("{by} confirmed it: {seen}\nthe check before that: {earlier}")
            }
            _ => format!("{by} confirmed it: {seen}"),
        };
        if step == SERVICES {
            let is_silent = |host: &str| settled.marks().any(|it| it.host == host);
            self.unmark(|it| it.run == run.id() && is_silent(it.host));
        }
        self.set_write_check(run, WriteCheck::new(run, step, true, &evidence));
    }

    /// Drops what was said about answers of `old` that `new` has changed, except a failed check.
    pub fn forget_changed(&mut self, old: &TesterRun, new: &TesterRun) {
        for entry in self.runs.iter_mut().filter(|it| it.run_id == new.id()) {
            entry
                .write_checks
                .retain(|it| it.has_failed() || old.stamp(&it.step) == new.stamp(&it.step));
            entry.failures.retain(|FailedLine { step, expect, .. }| {
                old.fingerprint() == new.fingerprint()
                    && old.state(step, expect) == new.state(step, expect)
            });
        }
    }
}

impl Entry {
    fn fits(&self, run: &TesterRun) -> bool {
        self.spec_sha256.as_deref().zip(run.fingerprint()).is_none_or(|(one, other)| one == other)
    }
}
