//! Plays one case, and gives it its verdict.

use std::sync::Arc;

use uat_lang::check::{Unbound, keeping_braces};
use uat_lang::recipe::{Case, Check};
use uat_process::interrupt;
use uat_record::{CaseKind, CaseResult, CheckRecord, Phase, Reason, Verdict};

use super::verdict::{CaseProgress, Terms};
use super::{Before, CheckOutcome, CheckStatus, Checker, Role, Rules, Snapshot, Testimony};
use crate::plugin::Answer;
use crate::scope::Scope;

pub struct Player {
    pub checker: Checker,
    rules: Arc<Rules>,
}

pub struct Played {
    pub result: CaseResult,
    /// The scenario did not get to its end, so later steps have nothing to stand on.
    pub derailed: bool,
}

impl Player {
    pub fn new(checker: Checker, rules: Arc<Rules>) -> Self {
        Self { checker, rules }
    }

    /// Plays a setup from `state`, and leaves there what the cases after it start from.
    pub fn set_up(&mut self, case: &Case, state: &mut Snapshot) -> Played {
        self.checker.begin(&state.sessions);
        let mut played = self.play(case, &mut state.scope);
        match self.checker.sessions() {
            Ok(sessions) => state.sessions = sessions,
            Err(error) if played.result.verdict == Verdict::Pass => {
                let why = format!("its session could not be kept: {}", error.message);
                played.result.overrule(Reason::VerifierError, why);
            }
            Err(_) => {}
        }
        played
    }

    /// Plays a case that leaves nothing to others, such as a teardown.
    pub fn play_from(&mut self, case: &Case, state: &Snapshot) -> Played {
        self.checker.begin(&state.sessions);
        self.play(case, &mut state.scope.clone())
    }

    /// Plays a case from where the verifiers are now.
    pub fn play(&mut self, case: &Case, scope: &mut Scope) -> Played {
        let mut progress = CaseProgress::default();
        let by_a_person = case.is_played_by_a_person();
        if by_a_person && let Some(script) = &case.script {
            progress.for_a_person.push(match script.expect.len() {
                0 => "its actions, which no scenario plays".to_owned(),
                1 => "an on-screen expectation that no scenario plays".to_owned(),
                count => format!("{count} on-screen expectations that no scenario plays"),
            });
        }
        let proving = self.rules.prove
            && !case.control
            && case.has_scenario()
            && case.verify.iter().any(|it| !it.is_manual());
        self.checker.begin_case(case, scope, &mut progress);
        let (befores, held_already) = self.look_before(case, scope, proving, &mut progress);

        // A teardown does as much of its work as it can.
        let tearing_down = case.info.kind == CaseKind::Teardown;
        let mut derailed = false;
        for check in &case.scenario {
            if !self.make(check, Role::SCENARIO, scope, tearing_down, &mut progress)
                && !tearing_down
            {
                derailed = true;
                break;
            }
        }
        let is_verified =
            matches!(self.rules.testimony.get(&case.family), Some(Testimony::Verified(_)));
        if is_verified {
            self.rest_on_write_check(case, scope, &mut progress);
        }
        let verifies = if derailed || is_verified { &[] } else { &case.verify[..] };
        for (at, check) in verifies.iter().enumerate() {
            let before = match befores.get(at).and_then(Option::as_ref) {
                _ if by_a_person => Before::LeftOut,
                Some(answer) => Before::Seen(answer),
                None => Before::Unknown,
            };
            if by_a_person && check.needs_before() {
                progress.expectation_left_out = true;
                progress
                    .for_a_person
                    .push("a comparison with the state before the person's action".into());
            }
            self.make(check, Role { phase: Phase::Verify, before }, scope, false, &mut progress);
        }
        self.checker.end_case(scope, &mut progress);
        progress.held_already = held_already;
        // A draft's requests hold on any app that answers.
        if case.is_drafted() && case.is_bare_scenario() {
            progress.judged = false;
        }
        let ids = [case.info.id.as_str(), case.family.as_str()];
        let terms = Terms {
            info: &case.info,
            optional: case.optional,
            skip_manual: self.rules.skip_manual,
            testimony: self.rules.testimony.get(&case.family),
            waiver: self.checker.prepared.project.waiver(&ids),
        };
        Played { result: terms.conclude(progress), derailed }
    }

    /// Stands in for a verify that held after the person's action. Later steps still get what can
    /// be captured.
    fn rest_on_write_check(&mut self, case: &Case, scope: &mut Scope, progress: &mut CaseProgress) {
        progress.notes.push("its verify rests on the write check of the person's run".into());
        let role = Role { phase: Phase::Verify, before: Before::LeftOut };
        for check in case.verify.iter().filter(|it| !it.captures.is_empty()) {
            if let Ok(CheckOutcome { status: CheckStatus::Held, record, .. }) =
                self.checker.make(check, role, scope)
            {
                progress.checks.push(record);
            }
        }
    }

    /// Makes verifies ahead of the scenario. Gives what each saw, and whether all of them held.
    fn look_before(
        &mut self,
        case: &Case,
        scope: &Scope,
        proving: bool,
        progress: &mut CaseProgress,
    ) -> (Vec<Option<Answer>>, bool) {
        let comparing = case.has_scenario() && case.verify.iter().any(Check::needs_before);
        if !proving && !comparing {
            return (Vec::new(), false);
        }
        let mut scope = scope.clone();
        for capturing in case.scenario.iter().flat_map(|check| &check.captures) {
            scope.capture(&capturing.name, None);
        }
        let (mut answers, mut failed, mut lacking) = (Vec::new(), false, None);
        let mut unobserved = false;
        for check in &case.verify {
            let wanted = !check.is_manual()
                && (proving || check.needs_before() || !check.captures.is_empty());
            answers.push(
                match wanted.then(|| self.checker.make(check, Role::BEFORE, &mut scope)) {
                    Some(Ok(CheckOutcome { status, record, answer, .. })) => {
                        // Only what was seen not to hold shows that the verify can fail.
                        failed |= status != CheckStatus::Held && answer.is_some();
                        unobserved |= answer.is_none();
                        let unknown = check
                            .names()
                            .find(|(name, _)| scope.get_under(&check.frames, name).is_none());
                        lacking = lacking.or(unknown.map(|(name, _)| name.to_owned()));
                        progress.checks.push(record);
                        answer
                    }
                    Some(Err(Unbound { name, .. })) => {
                        lacking = lacking.or(Some(name));
                        None
                    }
                    None => None,
                },
            );
        }
        let obstacle = match lacking {
            _ if unobserved => Some("the verify could not observe before the scenario".to_owned()),
            name => name.map(|it| format!("the verify needs `{it}`, which the scenario captures")),
        };
        let unproved = proving && !failed;
        if unproved && let Some(obstacle) = &obstacle {
            progress.notes.push(format!("not provable: {obstacle}"));
            progress.unprovable = Some(obstacle.clone());
        }
        (answers, unproved && obstacle.is_none())
    }

    /// Makes one check, and says whether the case can go on from it.
    fn make(
        &mut self,
        check: &Check,
        role: Role<'_>,
        scope: &mut Scope,
        despite_signal: bool,
        progress: &mut CaseProgress,
    ) -> bool {
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        if check.is_manual() {
            let lookup = scope.under(&check.frames);
            let fill = keeping_braces(&lookup);
            progress
                .for_a_person
                .push(format!("\"{}\"", words(&check.text.text(&fill).unwrap_or_default())));
            return true;
        }
        progress
            .for_a_person
            .extend(check.claim.iter().map(|claim| format!("the claim \"{}\"", words(claim))));
        if interrupt::signal().is_some() && !despite_signal {
            progress.failure.get_or_insert((Reason::Interrupted, "the run was interrupted".into()));
            return false;
        }
        match self.checker.make(check, role, scope) {
            Ok(CheckOutcome { status, judged, record, .. }) => {
                progress.judged |= judged;
                if let (CheckStatus::Failed(reason), None) = (status, &progress.failure) {
                    progress.failure = Some((reason, why_it_failed(&record)));
                }
                progress.checks.push(record);
                status == CheckStatus::Held
            }
            Err(Unbound { name, .. }) => {
                progress.notes.push(format!(
                    "the check at {} was not made: `{name}` was not captured",
                    check.origin.place()
                ));
                progress.lacking.get_or_insert(name);
                false
            }
        }
    }
}

/// The first failure of a check, in a line.
pub fn why_it_failed(record: &CheckRecord) -> String {
    match (&record.error, &record.failures[..]) {
        (Some(error), _) => error
            .message
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or("the verifier failed")
            .to_owned(),
        (None, [first, rest @ ..]) => {
            let more =
                if rest.is_empty() { String::new() } else { format!(" (and {} more)", rest.len()) };
            format!("{}; saw {}{more}", first.expected, first.seen)
        }
        (None, []) => "the check failed".to_owned(),
    }
}
