//! Makes a case's verify ahead of its scenario, for comparisons and for `--prove`.

use uat_lang::recipe::{Case, Check};
use uat_record::Reason;

use super::verdict::CaseProgress;
use super::{CheckOutcome, CheckStatus, Checker, OnFailure, Role, Turn, walk};
use crate::plugin::Answer;
use crate::scope::{Obstacle, Scope};

#[derive(Default)]
struct Look {
    /// What each check of the verify saw.
    answers: Vec<Option<Answer>>,
    /// Something was seen not to hold, which shows that the verify can fail.
    failed: bool,
    unobserved: bool,
    /// A variable that has no value before the scenario.
    lacking: Option<String>,
}

/// Gives what each check of the verify saw, and notes in `progress` what that proves.
pub(super) fn look_before(
    checker: &mut Checker,
    case: &Case,
    scope: &Scope,
    proving: bool,
    progress: &mut CaseProgress,
) -> Vec<Option<Answer>> {
    let comparing = case.has_scenario() && case.verify.iter().any(Check::needs_before);
    if !proving && !comparing {
        return Vec::new();
    }
    let mut scope = scope.clone();
    for capturing in case.scenario.iter().flat_map(|check| check.captures_beyond(0)) {
        scope.capture(&capturing.name, None);
    }
    let mut look = Look { answers: vec![None; case.verify.len()], ..Look::default() };
    walk(&case.verify, OnFailure::GoOn, &mut scope, &mut |turn, scope| match turn {
        Turn::Due { at, .. } => {
            let check = &case.verify[at];
            let wanted = proving || check.needs_before() || !check.captures.is_empty();
            !wanted || check.is_manual() || look.make(checker, case, at, scope, progress)
        }
        Turn::LeftOut { .. } => true,
        Turn::Stopped { body, obstacle } => {
            match obstacle {
                Obstacle::Failure(Reason::Expectation, _) => look.failed = true,
                Obstacle::NotCaptured(name) => _ = look.lacking.get_or_insert(name),
                _ => look.unobserved = true,
            }
            // Its condition may hold after the scenario, and a comparison then needs this.
            let failed = look.failed;
            for at in body.filter(|at| case.verify[*at].needs_before()) {
                look.make(checker, case, at, scope, progress);
            }
            look.failed = failed;
            false
        }
    });
    let obstacle = match look.lacking {
        _ if look.unobserved => Some("the verify could not observe before the scenario".to_owned()),
        name => name.map(|it| format!("the verify needs `{it}`, which the scenario captures")),
    };
    let unproved = proving && !look.failed;
    progress.held_already = unproved && obstacle.is_none();
    if unproved && let Some(obstacle) = obstacle {
        progress.notes.push(format!("not provable: {obstacle}"));
        progress.unprovable = Some(obstacle);
    }
    look.answers
}

impl Look {
    /// Says whether the check held.
    fn make(
        &mut self,
        checker: &mut Checker,
        case: &Case,
        at: usize,
        scope: &mut Scope,
        progress: &mut CaseProgress,
    ) -> bool {
        let check = &case.verify[at];
        match checker.make(check, Role::BEFORE, scope) {
            Ok(CheckOutcome { status, record, answer, .. }) => {
                self.failed |= status != CheckStatus::Held && answer.is_some();
                self.unobserved |= answer.is_none();
                let lookup = scope.under(&check.frames);
                let unknown = check.judging_templates().find_map(|(it, _)| it.check(&lookup).err());
                self.lacking = self.lacking.take().or(unknown.map(|it| it.name));
                progress.checks.push(record);
                self.answers[at] = answer;
                status == CheckStatus::Held
            }
            Err(unbound) => {
                self.unobserved |= unbound.cause.is_some();
                self.lacking.get_or_insert(unbound.name);
                false
            }
        }
    }
}
