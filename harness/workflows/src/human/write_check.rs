//! Makes a step's verify before and after a person's action, and says what that shows.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use uat_engine::play::{Before, CheckOutcome, CheckStatus, Role};
use uat_engine::scope::Scope;
use uat_lang::check::Unbound;
use uat_lang::recipe::Check;
use uat_record::Phase;
use uat_text::text;

use super::sheet::as_written;
use super::triage::WriteCheck;
use super::{LiveApp, Sheet, Step, TesterRun};

/// What each of a step's [`probes`] saw beforehand, where it could observe.
#[derive(Default)]
pub struct BeforeReadings(Vec<Option<CheckOutcome>>);

/// What a step's verify showed.
#[derive(Debug, Clone, Serialize)]
pub struct Inspection {
    pub outcome: InspectionResult,
    /// Why the verifiers alone cannot say.
    pub doubts: Vec<Doubt>,
    pub readings: Vec<Reading>,
    /// The person whose word settled a doubt.
    pub by: Option<String>,
    /// The headline of an earlier check that failed, and that this one does not replace.
    pub standing: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InspectionResult {
    Verified,
    /// An expectation did not hold, or a person said no.
    Refuted,
    /// A person has to say.
    Doubtful,
    /// The verify could not be made.
    Broken,
}

impl std::fmt::Display for InspectionResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Doubt {
    Unchanged,
    HeldBefore,
    OtherWrites,
    OtherRun,
    NoBefore,
    FreshData,
    Unjudged,
}

impl Doubt {
    fn words(self) -> &'static str {
        match self {
            Self::Unchanged => "nothing changed",
            Self::HeldBefore => "the expectations held before the step too",
            Self::OtherWrites => "another step may have made the change",
            Self::OtherRun => "another run may have made the change",
            Self::NoBefore => "the state before the step was not observed",
            Self::FreshData => "the app was started on new data, not on the tester's",
            Self::Unjudged => "the verify has a part that only a person can judge",
        }
    }
}

/// One check, before and after.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Reading {
    /// Set for a witness's proof, which is shown and not judged.
    pub witness: Option<String>,
    pub command: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub claim: Option<String>,
    pub held: Vec<String>,
    pub missed: Vec<String>,
    pub error: Option<String>,
}

impl Reading {
    pub fn new(check: &Check, made: &Result<CheckOutcome, Unbound>) -> Self {
        let CheckOutcome { record, answer, .. } = match made {
            Ok(made) => made,
            Err(Unbound { name, .. }) => {
                let error = Some(format!("it needs `{name}`, which was not captured"));
                return Self { command: as_written(check), error, ..Self::default() };
            }
        };
        // A refusal by the database or the page shows nothing of the data, unless it was expected.
        let refused = answer.as_ref().is_some_and(|it| !it.observation["error"].is_null())
            && (check.expect.is_empty() || !record.failures.is_empty());
        let error = match &record.error {
            Some(error) => Some(error.message.clone()),
            None if refused => Some(record.output.clone()),
            None => None,
        };
        let missed = record.failures.iter().map(|it| format!("{}; saw {}", it.expected, it.seen));
        Self {
            command: record.command.clone(),
            after: error.is_none().then(|| record.output.clone()),
            claim: check.claim.clone(),
            held: record.held.clone(),
            missed: missed.collect(),
            error,
            ..Self::default()
        }
    }
}

/// A step's verify, then the proofs of the witnesses that it writes.
fn probes<'a>(
    sheet: &'a Sheet,
    step: &'a Step,
) -> impl Iterator<Item = (Option<&'a String>, &'a Check)> {
    let family = step.case.family.short();
    let proofs = sheet.proofs.iter().filter(move |it| it.writers.iter().any(|it| it == family));
    let verify = step.verify.iter().map(|check| (None, check));
    verify.chain(proofs.map(|proof| (Some(&proof.witness), &proof.check)))
}

impl BeforeReadings {
    pub fn take(live: &mut LiveApp, sheet: &Sheet, step: &Step, scope: &Scope) -> Self {
        let mut scope = scope.clone();
        let seen = probes(sheet, step).map(|(_, check)| {
            if check.is_manual() {
                return None;
            }
            live.make(check, Role::BEFORE, &mut scope).ok().filter(|made| made.answer.is_some())
        });
        Self(seen.collect())
    }

    /// Whether some verify could not be made yet, for want of a capture, say.
    pub fn has_gaps(&self, step: &Step) -> bool {
        step.verify.iter().zip(&self.0).any(|(check, seen)| !check.is_manual() && seen.is_none())
    }
}

impl Inspection {
    /// Makes the verify. `baseline` is absent when nobody was there to take one, and `known_doubts`
    /// are reasons to distrust a verify that holds.
    pub fn make(
        live: &mut LiveApp,
        (sheet, step): (&Sheet, &Step),
        baseline: Option<&BeforeReadings>,
        known_doubts: &[Doubt],
        scope: &mut Scope,
    ) -> Self {
        let (mut readings, mut doubts) = (Vec::new(), Vec::new());
        let (mut broken, mut refuted) = (false, false);
        // Of the checks that were seen on both sides: whether each changed, and held beforehand.
        let mut compared = Vec::new();
        for (at, (witness, check)) in probes(sheet, step).enumerate() {
            if check.is_manual() {
                doubts.push(Doubt::Unjudged);
                readings.push(Reading { claim: Some(as_written(check)), ..Reading::default() });
                continue;
            }
            let earlier = baseline.and_then(|it| it.0.get(at)?.as_ref());
            let before =
                earlier.and_then(|it| it.answer.as_ref()).map_or(Before::LeftOut, Before::Seen);
            let made = live.make(check, Role { phase: Phase::Verify, before }, scope);
            let before = earlier.map(|it| live.masker.mask(&it.record.output).into_owned());
            let reading =
                Reading { witness: witness.cloned(), before, ..Reading::new(check, &made) };
            if witness.is_some() {
                readings.push(Reading { held: Vec::new(), missed: Vec::new(), ..reading });
                continue;
            }
            broken |= reading.error.is_some();
            refuted |= !check.expect.is_empty() && !reading.missed.is_empty();
            if check.expect.is_empty() || check.claim.is_some() {
                doubts.push(Doubt::Unjudged);
            }
            match earlier.zip(made.as_ref().ok()) {
                Some((old, new)) => {
                    let volatile = live
                        .prepared
                        .description_of(&check.kind)
                        .map_or(&[][..], |it| &it.volatile);
                    compared.push((differs(old, new, volatile), old.status == CheckStatus::Held));
                }
                None if check.needs_before() || baseline.is_some() && step.case.writes => {
                    doubts.push(Doubt::NoBefore);
                }
                None => {}
            }
            readings.push(reading);
        }
        let must_change = step.case.writes && !is_control(step) && !compared.is_empty();
        if must_change && doubts.is_empty() && !refuted && compared.iter().all(|(_, held)| *held) {
            doubts.push(Doubt::HeldBefore);
        }
        if !refuted {
            doubts.extend(known_doubts);
        }
        let outcome = match (broken, refuted, doubts.is_empty()) {
            (true, ..) => InspectionResult::Broken,
            (_, true, _) => InspectionResult::Refuted,
            (.., true) => InspectionResult::Verified,
            _ => InspectionResult::Doubtful,
        };
        let open = matches!(outcome, InspectionResult::Refuted | InspectionResult::Doubtful);
        if open && must_change && compared.iter().all(|(changed, _)| !changed) {
            doubts.push(Doubt::Unchanged);
        }
        doubts.sort_by_key(|doubt| *doubt as u8);
        doubts.dedup();
        Self { outcome, doubts, readings, by: None, standing: None }
    }

    /// Lets an earlier failure stand, unless this check knows as much and leaves no doubt but a
    /// claim for the tester to judge.
    pub fn follow(&mut self, failed: &WriteCheck) {
        let replaces = match self.outcome {
            InspectionResult::Verified => true,
            InspectionResult::Doubtful => self.doubts == [Doubt::Unjudged],
            InspectionResult::Refuted => self.saw_before() || !failed.saw_before(),
            InspectionResult::Broken => failed.outcome() == InspectionResult::Broken,
        };
        if !replaces {
            self.standing = Some(failed.headline().to_owned());
        }
    }

    fn saw_before(&self) -> bool {
        self.readings.iter().any(|it| it.before.is_some())
    }

    /// Takes a person's word on what is shown. It settles a doubt, and overrules nothing.
    pub fn confirmed(&self, by: &str, right: bool) -> Option<Self> {
        let outcome = if right { InspectionResult::Verified } else { InspectionResult::Refuted };
        let open = self.standing.is_none()
            && (self.outcome == InspectionResult::Doubtful || self.by.is_some());
        open.then(|| Self { outcome, by: Some(by.to_owned()), ..self.clone() })
    }

    pub fn write_check(&self, run: &TesterRun, step: &Step) -> WriteCheck {
        let mut evidence = text::one_line(&self.headline()).into_owned();
        for reading in &self.readings {
            let mut add = |opening: &str, text: Option<&String>| {
                evidence.extend(text.into_iter().flat_map(|text| [opening, text]));
            };
            add("\nwitness: ", reading.witness.as_ref());
            add("\n$ ", Some(&reading.command).filter(|it| !it.is_empty()));
            add("\nbefore:\n", reading.before.as_ref());
            add("\nafter:\n", reading.after.as_ref());
            add("\nerror: ", reading.error.as_ref());
            add("\nclaim: ", reading.claim.as_ref());
            reading.held.iter().for_each(|it| add("\nheld: ", Some(it)));
            reading.missed.iter().for_each(|it| add("\nmissed: ", Some(it)));
        }
        let _ = write!(evidence, "\nchecked at {:.3}", jiff::Timestamp::now());
        WriteCheck::observed(run, &step.id, self.outcome, self.saw_before(), &evidence)
    }

    fn headline(&self) -> String {
        let judged = || self.readings.iter().filter(|it| it.witness.is_none());
        let doubts = self.doubts.iter().map(|it| it.words()).collect::<Vec<_>>().join("; ");
        match (self.outcome, &self.by) {
            (InspectionResult::Verified, Some(by)) => {
                format!("{by} confirmed what was shown ({doubts})")
            }
            (_, Some(by)) => format!("{by} said that what was shown is wrong"),
            (InspectionResult::Verified, None) => "every expectation held".into(),
            (InspectionResult::Doubtful, None) => format!("nobody has confirmed it ({doubts})"),
            (InspectionResult::Refuted, None) => {
                judged().flat_map(|it| it.missed.clone()).collect::<Vec<_>>().join("; ")
            }
            (InspectionResult::Broken, None) => {
                let error = judged().find_map(|it| it.error.as_deref()).unwrap_or_default();
                format!("the verify could not be made: {}", text::head(error, 300))
            }
        }
    }
}

/// Whether the verify is meant to hold throughout. Expecting only `unchanged` says so too: it is
/// how a uat-spec/2 file checks a write that must be refused.
fn is_control(step: &Step) -> bool {
    let says_unchanged = |check: &Check| {
        !check.expect.is_empty() && check.expect.iter().all(|it| it.wants_no_change())
    };
    step.case.control || step.verify.iter().all(says_unchanged)
}

fn differs(old: &CheckOutcome, new: &CheckOutcome, volatile: &[String]) -> bool {
    let steady = |made: &CheckOutcome| {
        let mut observation = made.answer.as_ref()?.observation.clone();
        if let Value::Object(fields) = &mut observation {
            fields.retain(|key, _| !volatile.contains(key));
        }
        Some(observation)
    };
    steady(old) != steady(new)
}
