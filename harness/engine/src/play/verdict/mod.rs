//! The verdict table: from what a case has shown to how it comes out.

use std::collections::HashMap;
use std::sync::Arc;

use uat_record::{CaseId, CaseInfo, CaseKind, CaseResult, CheckRecord, Reason, Verdict};

use crate::project::Waiver;

/// What bears on verdicts beside the checks.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    pub skip_manual: bool,
    pub prove: bool,
    /// What a person has said of cases in this revision.
    pub testimony: HashMap<CaseId, Testimony>,
}

/// A person's verdict, with the words for it.
#[derive(Debug, Clone)]
pub enum Testimony {
    Passed(String),
    /// Passed, and the verify was seen to hold on the data that the person left, which this run lacks.
    Verified(String),
    Failed(String),
}

/// What a case has shown so far.
#[derive(Default)]
pub(super) struct CaseProgress {
    pub checks: Vec<CheckRecord>,
    pub notes: Vec<String>,
    /// The first failure's reason and rationale.
    pub failure: Option<(Reason, String)>,
    /// A capture that a check needed and did not get.
    pub lacking: Option<String>,
    /// The parts that only a person can confirm.
    pub for_a_person: Vec<String>,
    /// Some check held that has an expectation.
    pub judged: bool,
    /// A verify has an expectation that could not be judged without the person.
    pub expectation_left_out: bool,
    /// Under `--prove`, the verify held before the scenario.
    pub held_already: bool,
    /// Why `--prove` could not try the case.
    pub unprovable: Option<String>,
}

/// What bears on one case's verdict beside its checks.
pub(super) struct Terms<'a> {
    pub info: &'a Arc<CaseInfo>,
    pub optional: bool,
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
            self.result(Some(reason), rationale)
        } else if let Some(words) = objection {
            // No check, flag or waiver outweighs what somebody saw to be wrong.
            CaseResult { human_observed: true, ..self.result(Some(Reason::Unverifiable), words) }
        } else if let Some(name) = &progress.lacking {
            self.result(Some(Reason::Blocked), format!("it needs `{name}`, which was not captured"))
        } else if progress.held_already {
            let why = "the verify held before the scenario, so it would pass on an app that does nothing (if that is meant, say `control = true`)";
            self.result(Some(Reason::Vacuous), why)
        } else if progress.for_a_person.is_empty() && (progress.judged || is_fixture) {
            self.result(None, "every check held")
        } else {
            self.unverifiable(&mut progress)
        };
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
        match self.waiver {
            Some(waiver) if waiver.is_in_force() => {
                progress.notes.push(gap);
                let result = self.result(Some(Reason::Unverifiable), waiver.rationale());
                CaseResult { verdict: Verdict::Waive, ..result }
            }
            _ if self.skip_manual => self.result(Some(Reason::Manual), gap),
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
