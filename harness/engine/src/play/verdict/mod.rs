//! The verdict table: from what a case has shown to how it comes out.

mod progress;

use std::collections::HashMap;
use std::sync::Arc;

use uat_record::{CaseId, CaseInfo, CaseKind, CaseResult, Reason, Verdict};
use uat_text::text::count;

pub(super) use self::progress::CaseProgress;
use super::Screen;
use crate::project::Waiver;

/// What bears on verdicts beside the checks.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    pub skip_manual: bool,
    pub prove: bool,
    /// What a person has said of cases in this revision.
    pub testimony: HashMap<CaseId, Testimony>,
    /// If set, it says what to do with each check, and every setup and teardown passes.
    pub screen: Option<Arc<dyn Screen>>,
}

/// A person's verdict, with the words for it.
#[derive(Debug, Clone)]
pub enum Testimony {
    Passed(String),
    /// Passed, and the verify was seen to hold on the data that the person left, which this run lacks.
    Verified(String),
    Failed(String),
}

/// What bears on one case's verdict beside its checks.
pub(super) struct Terms<'a> {
    pub info: &'a Arc<CaseInfo>,
    pub optional: bool,
    pub known_bug: Option<&'a str>,
    pub skip_manual: bool,
    pub testimony: Option<&'a Testimony>,
    pub waiver: Option<&'a Waiver>,
}

impl Terms<'_> {
    pub fn conclude(&self, mut progress: CaseProgress) -> CaseResult {
        let is_fixture = matches!(self.info.kind, CaseKind::Setup | CaseKind::Teardown);
        let objection = match self.testimony {
            Some(Testimony::Failed(words)) => Some(words),
            _ => None,
        };
        let mut result = if let Some((reason, rationale)) = progress.failure.take() {
            progress.notes.extend(objection.cloned());
            match (self.known_bug.filter(|_| objection.is_none()), progress.error.take()) {
                (Some(bug), None) => {
                    self.result(Some(Reason::KnownBug), format!("{bug} ({rationale})"))
                }
                // A known bug excuses what the case's own checks saw to be wrong, and nothing else.
                (Some(_), Some((reason, rationale))) => self.result(Some(reason), rationale),
                (None, _) => self.result(Some(reason), rationale),
            }
        } else if let Some(words) = objection {
            // No check, flag or waiver outweighs what somebody saw to be wrong.
            CaseResult { human_observed: true, ..self.result(Some(Reason::Unverifiable), words) }
        } else if let Some(condition) = &progress.unwanted {
            self.result(Some(Reason::Condition), format!("`{condition}` does not hold"))
        } else if let Some(name) = &progress.lacking {
            self.result(Some(Reason::Blocked), format!("it needs `{name}`, which was not captured"))
        } else if progress.verify_left_out || progress.scenario_left_out {
            let part = if progress.verify_left_out { "verify" } else { "scenario" };
            let gap = format!(
                "`if` left out its whole {part}; to skip the case, put the `if` on the case"
            );
            self.unexcused(gap, &mut progress)
        } else if progress.held_already {
            let why = "the verify held before the scenario, so it would pass on an app that does nothing (if that is meant, say `control = true`)";
            self.result(Some(Reason::Vacuous), why)
        } else if progress.for_a_person.is_empty() && (progress.judged || is_fixture) {
            match progress.left_out {
                0 => self.result(None, "every check held"),
                some => self.result(
                    None,
                    format!("`if` left out {}, and none failed", count(some, "check")),
                ),
            }
        } else {
            self.unverifiable(&mut progress)
        };
        if let (Some(bug), Verdict::Pass) = (self.known_bug, result.verdict) {
            if progress.for_a_person.is_empty() || result.human_observed {
                let why = format!("it passes, so take `known_bug` out (it says: {bug})");
                result.overrule(Reason::Fixed, why);
            } else {
                result.overrule(
                    Reason::Manual,
                    format!("only a person can tell whether this is fixed: {bug}"),
                );
            }
        }
        result.checks_left_out = progress.left_out;
        (result.checks, result.notes) = (progress.checks, progress.notes);
        result.unprovable = progress.unprovable;
        result.checks.shrink_to_fit();
        result
    }

    fn result(&self, reason: Option<Reason>, rationale: impl Into<String>) -> CaseResult {
        CaseResult::new(self.info.clone(), reason, rationale)
    }

    /// The verdict of a case in which no check failed, but which the checks alone do not show.
    fn unverifiable(&self, progress: &mut CaseProgress) -> CaseResult {
        let parts = progress.for_a_person.join("; ");
        let gap = match (parts.is_empty(), progress.checks.is_empty()) {
            (false, _) => format!("a person must confirm {parts}"),
            (true, true) if progress.left_out > 0 => {
                "`if` left out all of its checks; to skip the case, put the `if` on the case"
                    .to_owned()
            }
            (true, true) => "it has no check".to_owned(),
            (true, false) => "none of its checks has an expectation".to_owned(),
        };
        if let Some(Testimony::Passed(words) | Testimony::Verified(words)) = self.testimony {
            return CaseResult { human_observed: true, ..self.result(None, words) };
        }
        if self.skip_manual && !parts.is_empty() {
            progress.notes.push(format!("left out by --skip-manual: {parts}"));
        }
        if self.skip_manual && progress.judged && !progress.expectation_left_out {
            return self.result(None, "every check held that needs no person");
        }
        self.unexcused(gap, progress)
    }

    /// The verdict of a case with a gap that no check and no person has closed.
    fn unexcused(&self, gap: String, progress: &mut CaseProgress) -> CaseResult {
        // `--skip-manual` is about people, and no person is missing where `if` made the gap.
        let is_manual = progress.left_out == 0 || !progress.for_a_person.is_empty();
        match self.waiver {
            Some(waiver) if waiver.is_in_force() => {
                progress.notes.push(gap);
                let result = self.result(Some(Reason::Unverifiable), waiver.rationale());
                CaseResult { verdict: Verdict::Waive, ..result }
            }
            _ if self.skip_manual && is_manual => self.result(Some(Reason::Manual), gap),
            _ if self.optional => {
                self.result(Some(Reason::Optional), format!("it is optional, and {gap}"))
            }
            expired => {
                let ended = expired.and_then(|it| it.expires);
                let ended = ended.map(|date| format!("; its waiver expired on {date}"));
                self.result(Some(Reason::Unverifiable), gap + &ended.unwrap_or_default())
            }
        }
    }
}

#[cfg(test)]
mod tests;
