//! Makes a step's verify before and after a person's action, and says what that shows.

use std::fmt::Write;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use uat_engine::plan::UnknownSource;
use uat_engine::play::{Before, CheckOutcome, CheckStatus, OnFailure, Role, Turn, walk};
use uat_engine::scope::Scope;
use uat_lang::recipe::{Block, Check};
use uat_record::Phase;
use uat_text::text;

use super::reading::Reading;
use super::sheet::{Proof, as_written};
use super::triage::WriteCheck;
use super::{LiveApp, Sheet, Step, TesterRun};

/// In a headline, between the tester and the doubts. Stored checks are read by these words.
const CONFIRMED: &str = " confirmed what was shown ";

/// What each check of a step's verify, and then each of its [`proofs`], saw beforehand, where it could observe.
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
    /// The program or the verifier that is the cause of [`Doubt::UnknownSource`].
    #[serde(skip)]
    pub unknown_source: Option<UnknownSource>,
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
    /// The data is on another machine, where other users cannot be seen.
    Elsewhere,
    /// It may be, since the verify has a program that finds its own address.
    UnknownSource,
    NoBefore,
    /// An expectation compares with a "before" that was missed. Nobody can confirm that.
    Uncompared,
    FreshData,
    Unjudged,
}

impl Doubt {
    /// Those that a step's every check has, however well the step is done.
    const INHERENT: [Self; 3] = [Self::Unjudged, Self::Elsewhere, Self::UnknownSource];

    fn words(self) -> &'static str {
        match self {
            Self::Unchanged => "nothing changed",
            Self::HeldBefore => "the expectations held before the step too",
            Self::OtherWrites => "another step may have made the change",
            Self::OtherRun => "another run may have made the change",
            Self::Elsewhere => "the data is on another machine, where anyone may have changed it",
            Self::UnknownSource => "uat cannot tell which machine's data the verify reads",
            Self::NoBefore => "the state before the step was not observed",
            Self::Uncompared => "it has no \"before\" to compare with; do the step again",
            Self::FreshData => "the app was started on new data, not on the tester's",
            Self::Unjudged => "the verify has a part that only a person can judge",
        }
    }
}

/// Whether it rests on a tester's word against a doubt that is not inherent, as "nothing changed".
pub fn is_confirmed_in_doubt(check: &WriteCheck) -> bool {
    let is_inherent = |words: &str| Doubt::INHERENT.iter().any(|it| it.words() == words);
    let doubts = check.headline().rsplit_once(CONFIRMED);
    doubts.is_some_and(|(_, it)| !it.trim_matches(['(', ')']).split("; ").all(is_inherent))
}

/// The proofs of the witnesses that a step writes.
fn proofs<'a>(sheet: &'a Sheet, step: &'a Step) -> impl Iterator<Item = &'a Proof> {
    let family = step.case.family.short();
    sheet.proofs.iter().filter(move |it| it.writers.iter().any(|it| it == family))
}

/// Goes through a step's verify, under the step's `vars`. The tester has judged its `if`.
fn walk_verify(
    step: &Step,
    scope: &mut Scope,
    visit: &mut dyn FnMut(Turn<'_>, &mut Scope) -> bool,
) {
    let block =
        step.case.block.as_ref().map(|it| Arc::new(Block { condition: None, ..Block::clone(it) }));
    let checks: Vec<_> = step.verify.iter().map(|check| check.inside(&block)).collect();
    walk(&checks, OnFailure::GoOn, scope, visit);
}

impl BeforeReadings {
    pub fn take(live: &mut LiveApp, sheet: &Sheet, step: &Step, scope: &Scope) -> Self {
        let mut scope = scope.clone();
        let mut look = |check: &Check, scope: &mut Scope| {
            live.make(check, Role::BEFORE, scope).ok().filter(|made| made.answer.is_some())
        };
        let mut seen: Vec<_> = step.verify.iter().map(|_| None).collect();
        walk_verify(step, &mut scope, &mut |turn, scope| match turn {
            Turn::Due { at, .. } if !step.verify[at].is_manual() => {
                let made = look(&step.verify[at], scope);
                let held = made.as_ref().is_some_and(|it| it.status == CheckStatus::Held);
                // Of a check that is repeated, a round that did not hold tells most.
                if seen[at].as_ref().is_none_or(|it: &CheckOutcome| it.status == CheckStatus::Held)
                {
                    seen[at] = made;
                }
                held
            }
            _ => true,
        });
        seen.extend(proofs(sheet, step).map(|proof| look(&proof.check, &mut scope)));
        Self(seen)
    }

    /// Whether some verify could not be made yet, for want of a capture, say.
    pub fn has_gaps(&self, step: &Step) -> bool {
        step.verify.iter().zip(&self.0).any(|(check, seen)| !check.is_manual() && seen.is_none())
    }
}

/// Makes a check, and gives what it showed beside what it showed `earlier`.
fn read(
    live: &mut LiveApp,
    check: &Check,
    earlier: Option<&CheckOutcome>,
    scope: &mut Scope,
) -> (Reading, Option<CheckOutcome>) {
    let before = earlier.and_then(|it| it.answer.as_ref()).map_or(Before::LeftOut, Before::Seen);
    let made = live.make(check, Role { phase: Phase::Verify, before }, scope);
    let before = earlier.map(|it| live.masker.mask(&it.record.output).into_owned());
    (Reading { before, ..Reading::new(check, &made) }, made.ok())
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
        let (mut broken, mut refuted, mut is_elsewhere) = (false, false, false);
        let mut unknown_source = None;
        // Of the checks that were seen on both sides: whether each changed, and held beforehand.
        let mut compared = Vec::new();
        let earlier = |at: usize| baseline.and_then(|it| it.0.get(at)?.as_ref());
        walk_verify(step, scope, &mut |turn, scope| {
            let (check, earlier) = match turn {
                Turn::Due { at, .. } => (&step.verify[at], earlier(at)),
                Turn::LeftOut { .. } => return true,
                Turn::Stopped { body, obstacle } => {
                    let reading =
                        Reading::of_obstacle(&step.verify[body.start], obstacle, &live.masker);
                    (broken, refuted) =
                        (broken || reading.error.is_some(), refuted || reading.error.is_none());
                    readings.push(reading);
                    return false;
                }
            };
            if check.is_manual() {
                doubts.push(Doubt::Unjudged);
                readings.push(Reading { claim: Some(as_written(check)), ..Reading::default() });
                return true;
            }
            is_elsewhere |= live.prepared.reads_elsewhere(check, scope);
            if unknown_source.is_none() {
                unknown_source = live.prepared.unknown_source(check, scope);
            }
            let (reading, made) = read(live, check, earlier, scope);
            broken |= reading.error.is_some();
            refuted |= !check.expect.is_empty() && !reading.missed.is_empty();
            if check.expect.is_empty() || check.claim.is_some() {
                doubts.push(Doubt::Unjudged);
            }
            match earlier.zip(made.as_ref()) {
                Some((old, new)) => {
                    let volatile = live
                        .prepared
                        .description_of(&check.kind)
                        .map_or(&[][..], |it| &it.volatile);
                    compared.push((differs(old, new, volatile), old.status == CheckStatus::Held));
                }
                None if check.needs_before() && baseline.is_some() => {
                    doubts.push(Doubt::Uncompared);
                }
                None if check.needs_before() || baseline.is_some() && step.case.writes => {
                    doubts.push(Doubt::NoBefore);
                }
                None => {}
            }
            readings.push(reading);
            made.is_some_and(|it| it.status == CheckStatus::Held)
        });
        if readings.is_empty() {
            broken = true;
            let error = Some("`if` left out the whole verify".to_owned());
            readings.push(Reading { error, ..Reading::default() });
        }
        for (at, proof) in (step.verify.len()..).zip(proofs(sheet, step)) {
            let (reading, _) = read(live, &proof.check, earlier(at), scope);
            let witness = Some(proof.witness.clone());
            readings.push(Reading { witness, held: Vec::new(), missed: Vec::new(), ..reading });
        }
        let must_change = step.case.writes && !is_control(step) && !compared.is_empty();
        if must_change && doubts.is_empty() && !refuted && compared.iter().all(|(_, held)| *held) {
            doubts.push(Doubt::HeldBefore);
        }
        if !refuted {
            doubts.extend(known_doubts);
            if step.case.writes && baseline.is_some() {
                let unknown = unknown_source.as_ref().map(|_| Doubt::UnknownSource);
                doubts.extend(is_elsewhere.then_some(Doubt::Elsewhere).or(unknown));
            }
        }
        let outcome = match (broken, refuted, doubts.is_empty()) {
            (true, ..) => InspectionResult::Broken,
            (_, true, _) => InspectionResult::Refuted,
            (.., true) => InspectionResult::Verified,
            _ if doubts.contains(&Doubt::Uncompared) => InspectionResult::Broken,
            _ => InspectionResult::Doubtful,
        };
        let open = matches!(outcome, InspectionResult::Refuted | InspectionResult::Doubtful);
        if open && must_change && compared.iter().all(|(changed, _)| !changed) {
            doubts.push(Doubt::Unchanged);
        }
        if doubts.contains(&Doubt::Uncompared) {
            doubts.retain(|doubt| *doubt != Doubt::NoBefore);
        }
        doubts.sort_by_key(|doubt| *doubt as u8);
        doubts.dedup();
        if let Some(UnknownSource::Named(source)) = &mut unknown_source {
            live.masker.mask_in_place(source);
        }
        Self { outcome, doubts, readings, by: None, standing: None, unknown_source }
    }

    /// Adds a reason to distrust a verify that holds, which showed only once it had been made.
    pub fn doubt(&mut self, doubt: Doubt) {
        if self.outcome == InspectionResult::Verified {
            self.outcome = InspectionResult::Doubtful;
        }
        if self.outcome == InspectionResult::Doubtful && !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
            self.doubts.sort_by_key(|doubt| *doubt as u8);
        }
    }

    /// Lets an earlier failure stand, unless this check knows as much and leaves no doubt but
    /// those that no check of this step is without.
    pub fn follow(&mut self, failed: &WriteCheck) {
        let replaces = match self.outcome {
            InspectionResult::Verified => true,
            InspectionResult::Doubtful => self.doubts.iter().all(|it| Doubt::INHERENT.contains(it)),
            InspectionResult::Refuted => self.saw_before() || !failed.saw_before(),
            InspectionResult::Broken => failed.outcome() == InspectionResult::Broken,
        };
        if !replaces {
            self.standing = Some(failed.headline().to_owned());
        }
    }

    /// How the team can spare its testers this doubt.
    pub fn advice(&self) -> Option<String> {
        let source = self.unknown_source.as_ref()?;
        (self.by.is_none() && self.doubts.contains(&Doubt::UnknownSource)).then(|| match source {
            UnknownSource::Named(name) => format!("If `{name}` reads only this machine's data, list it in `local` under `[human]` in uat.toml."),
            UnknownSource::UnreadLine => "The commands of its verify cannot be read. If it has backticks, write `$(…)` instead.".to_owned(),
        })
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
                format!("{by}{CONFIRMED}({doubts})")
            }
            (_, Some(by)) => format!("{by} said that what was shown is wrong"),
            (InspectionResult::Verified, None) => "every expectation held".into(),
            (InspectionResult::Doubtful, None) => format!("nobody has confirmed it ({doubts})"),
            (InspectionResult::Refuted, None) => {
                judged().flat_map(|it| it.missed.clone()).collect::<Vec<_>>().join("; ")
            }
            (InspectionResult::Broken, None) => {
                let error = judged().find_map(|it| it.error.as_deref()).unwrap_or(&doubts);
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
        let mut observation = made.answer.as_ref()?.observation.value().into_owned();
        if let Value::Object(fields) = &mut observation {
            fields.retain(|key, _| !volatile.contains(key));
        }
        Some(observation)
    };
    steady(old) != steady(new)
}
