//! Plays one case, and gives it its verdict.

use std::sync::Arc;

use uat_lang::check::keeping_braces;
use uat_lang::recipe::{Case, Check};
use uat_process::interrupt;
use uat_record::{CaseKind, CaseResult, CheckRecord, Phase, Reason, Verdict};

use super::before::look_before;
use super::verdict::{CaseProgress, Terms};
use super::walk::{OnFailure, Turn, enter, walk};
use super::{
    Before, CheckOutcome, CheckStatus, Checker, Position, Role, Rules, Snapshot, Testimony,
    Treatment,
};
use crate::plugin::Answer;
use crate::scope::{Obstacle, Saved, Scope};

/// It names nothing real, and meets few expectations.
const STAND_IN: &str = "zzzzzzzzzzzz";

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
        let excuses = self.rules.screen.as_ref().is_some_and(|it| it.excuses_fixtures());
        if excuses && !case.info.kind.is_promise() {
            return self.play_excused(case, scope);
        }
        let is_teardown = case.info.kind == CaseKind::Teardown;
        self.checker.keeps_snapshots = case.known_bug.is_some();
        let mut progress = CaseProgress { is_teardown, ..CaseProgress::default() };
        let (saved, entered) = match &case.block {
            Some(block) => enter(block, &[&case.scenario, &case.verify], scope),
            None => (Saved::default(), Ok(true)),
        };
        // A teardown does as much of its work as it can.
        let obstacle = scope.recipe_obstacle().filter(|_| !is_teardown && entered != Ok(false));
        let derailed = match obstacle.cloned().map_or(entered, Err) {
            Ok(true) => self.play_checks(case, scope, &mut progress),
            Ok(false) => {
                progress.unwanted = case.condition().map(|it| it.source().to_owned());
                for capturing in case.checks().flat_map(|it| it.captures_beyond(0)) {
                    if scope.get(&capturing.name).is_none() {
                        scope.capture(&capturing.name, None);
                    }
                }
                false
            }
            Err(obstacle) => {
                progress.meet(obstacle);
                for capturing in case.checks().flat_map(|it| it.captures_beyond(0)) {
                    scope.capture(&capturing.name, None);
                }
                case.has_scenario()
            }
        };
        scope.restore(saved);
        if derailed {
            scope.miss_captures_of([case]);
        }
        let ids = [case.info.id.as_str(), case.family.as_str()];
        let terms = Terms {
            info: &case.info,
            optional: case.optional,
            known_bug: case.known_bug.as_deref(),
            skip_manual: self.rules.skip_manual,
            testimony: self.rules.testimony.get(&case.family),
            waiver: self.checker.prepared.project.waiver(&ids),
        };
        Played { result: terms.conclude(progress), derailed }
    }

    /// Does as much of a setup or teardown as can be done.
    fn play_excused(&mut self, case: &Case, scope: &mut Scope) -> Played {
        let mut progress = CaseProgress::default();
        let is_teardown = case.info.kind == CaseKind::Teardown;
        let position = if is_teardown { Position::Teardown } else { Position::Setup };
        self.checker.begin_case(case, scope, &mut progress);
        walk(&case.scenario, OnFailure::GoOn, scope, &mut |turn, scope| {
            if let Turn::Due { at, .. } = turn {
                self.screen(&case.scenario[at], position, Role::SCENARIO, scope);
            }
            true
        });
        self.checker.end_case(case, scope, &mut progress);
        Played { result: CaseResult::new(case.info.clone(), None, "excused"), derailed: false }
    }

    /// Does what the rules say with the check, unless that is to judge it.
    fn screen(
        &mut self,
        check: &Check,
        position: Position,
        role: Role<'_>,
        scope: &mut Scope,
    ) -> Treatment {
        let Some(screen) = &self.rules.screen else { return Treatment::Judged };
        let treatment = screen.treat(check, position, &self.checker.prepared, scope);
        let held = match treatment {
            Treatment::Judged => return treatment,
            Treatment::Excused => {
                let made = self.checker.make(check, role, scope).inspect(|it| screen.saw(it));
                made.is_ok_and(|it| it.status == CheckStatus::Held)
            }
            Treatment::LeftOut => false,
        };
        if !held {
            check.captures.iter().for_each(|it| scope.capture(&it.name, Some(STAND_IN.into())));
        }
        treatment
    }

    /// Says whether the scenario was derailed.
    fn play_checks(&mut self, case: &Case, scope: &mut Scope, progress: &mut CaseProgress) -> bool {
        if case.is_played_by_a_person()
            && let Some(script) = &case.script
        {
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
        self.checker.begin_case(case, scope, progress);
        let befores = look_before(&mut self.checker, case, scope, proving, progress);

        let on_failure = if progress.is_teardown { OnFailure::GoOn } else { OnFailure::Stop };
        let mut acted = false;
        let ended = walk(&case.scenario, on_failure, scope, &mut |turn, scope| {
            let Some((at, rounds)) = progress.follow(turn) else { return true };
            acted = true;
            self.make(&case.scenario[at], Role::SCENARIO, rounds, scope, progress)
        });
        progress.scenario_left_out = case.has_scenario()
            && !acted
            && (case.writes || case.verify.iter().any(Check::needs_before));
        let derailed = !ended && !progress.is_teardown;
        if matches!(self.rules.testimony.get(&case.family), Some(Testimony::Verified(_))) {
            self.rest_on_write_check(case, scope, progress);
        } else if !derailed {
            self.verify(case, &befores, scope, progress);
        }
        self.checker.end_case(case, scope, progress);
        // A draft's requests hold on any app that answers.
        if case.is_drafted() && case.expects_nothing() {
            progress.judged = false;
        }
        derailed
    }

    fn verify(
        &mut self,
        case: &Case,
        befores: &[Option<Answer>],
        scope: &mut Scope,
        progress: &mut CaseProgress,
    ) {
        let by_a_person = case.is_played_by_a_person();
        let (left_out, asked) = (progress.left_out, progress.for_a_person.len());
        let scenario_judged = std::mem::take(&mut progress.judged);
        walk(&case.verify, OnFailure::GoOn, scope, &mut |turn, scope| {
            let Some((at, rounds)) = progress.follow(turn) else { return true };
            let check = &case.verify[at];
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
            self.make(check, Role { phase: Phase::Verify, before }, rounds, scope, progress)
        });
        if progress.left_out > left_out && !progress.judged {
            progress.verify_left_out = progress.for_a_person.len() == asked;
            // What is left of it needs a person, and the scenario alone does not show the case.
            progress.expectation_left_out = true;
        }
        progress.judged |= scenario_judged;
    }

    /// Stands in for a verify that held after the person's action. Later steps still get what can
    /// be captured.
    fn rest_on_write_check(&mut self, case: &Case, scope: &mut Scope, progress: &mut CaseProgress) {
        progress.notes.push("its verify rests on the write check of the person's run".into());
        let role = Role { phase: Phase::Verify, before: Before::LeftOut };
        walk(&case.verify, OnFailure::GoOn, scope, &mut |turn, scope| match turn {
            Turn::Due { at, .. } if !case.verify[at].captures.is_empty() => {
                let made = self.checker.make(&case.verify[at], role, scope).ok();
                let held = made.filter(|it| it.status == CheckStatus::Held);
                held.map(|it| progress.checks.push(it.record)).is_some()
            }
            _ => true,
        });
    }

    /// Makes one check, and says whether the case can go on from it.
    fn make(
        &mut self,
        check: &Check,
        role: Role<'_>,
        rounds: &[String],
        scope: &mut Scope,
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
        if interrupt::signal().is_some() && !progress.is_teardown {
            progress.fail(Reason::Interrupted, "the run was interrupted".into());
            return false;
        }
        let position =
            if role.phase == Phase::Scenario { Position::Scenario } else { Position::Verify };
        if self.screen(check, position, role, scope) != Treatment::Judged {
            progress.judged = true;
            return true;
        }
        let made = self.checker.make(check, role, scope);
        if let (Some(screen), Ok(outcome)) = (&self.rules.screen, &made) {
            screen.saw(outcome);
        }
        match made {
            Ok(CheckOutcome { status, judged, mut record, .. }) => {
                progress.judged |= judged;
                let round = (!rounds.is_empty()).then(|| rounds.join(", "));
                if let CheckStatus::Failed(reason) = status {
                    let which = round.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
                    progress.fail(reason, why_it_failed(&record) + &which);
                }
                record.notes.extend(round);
                // Most cases have one check, and a run keeps them all.
                progress.checks.reserve_exact(usize::from(progress.checks.is_empty()));
                progress.checks.push(record);
                status == CheckStatus::Held
            }
            Err(unbound) => {
                let obstacle = scope.obstacle(unbound, &check.origin);
                if let Obstacle::NotCaptured(name)
                | Obstacle::LeftOut(name)
                | Obstacle::Unknown(name) = &obstacle
                {
                    let place = check.origin.place();
                    let note =
                        format!("the check at {place} was not made: `{name}` was not captured");
                    progress.notes.push(note);
                }
                progress.meet(obstacle);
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
