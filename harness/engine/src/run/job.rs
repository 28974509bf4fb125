//! One job: a thread that takes tasks from the schedule and plays their cases.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use uat_lang::recipe::Case;
use uat_process::interrupt;
use uat_record::{CaseKind, CaseResult, Event, Reason, Verdict};

use super::round::{Instance, Round};
use super::schedule::{Skip, Start, Task, Work};
use crate::plan::Group;
use crate::play::{Checker, Played, Player, Sessions};
use crate::scope::Scope;

/// How long after a check lost its connection the app's death may take to show.
const DYING: Duration = Duration::from_millis(250);

/// How many of the app's log lines are kept with a case that failed, and with any other.
const FAILURE_LOG_LINES: usize = 30;
const OTHER_LOG_LINES: usize = 10;

pub(super) struct Job {
    round: Arc<Round>,
    number: u32,
    /// Which of the round's app instances it plays against.
    instance: usize,
    player: Player,
    last_case_erred: bool,
}

impl Job {
    pub fn new(round: Arc<Round>, number: u32, instance: usize) -> Self {
        let checker = Checker::new(&round.prepared, &round.recorder.folder);
        let player = Player::new(checker, round.rules.clone());
        Self { round, number, instance, player, last_case_erred: false }
    }

    /// Plays tasks until there are none left.
    pub fn work(mut self) {
        let round = self.round.clone();
        let instance = &round.instances[self.instance];
        let (base, skip) = instance.base.get_or_init(|| {
            let start =
                Start { scope: Scope::new(&instance.stage.context), sessions: Sessions::default() };
            self.set_up(instance.setup.as_deref(), start)
        });
        while interrupt::signal().is_none()
            && let Some(mut task) = round.schedule.next(self.instance, false)
        {
            task.skip = task.skip.or_else(|| skip.clone());
            let failed = self.task(&task, base);
            round.schedule.finish(&task, failed);
        }
    }

    /// Plays the teardowns that an interruption left, then the instance's own.
    pub fn close(mut self) {
        let round = self.round.clone();
        let instance = &round.instances[self.instance];
        let blank =
            Start { scope: Scope::new(&instance.stage.context), sessions: Sessions::default() };
        let base = instance.base.get().map_or(&blank, |(base, _)| base);
        while let Some(task) = round.schedule.next(self.instance, true) {
            let failed = self.task(&task, base);
            round.schedule.finish(&task, failed);
        }
        if let Some(teardown) = instance.teardown.as_ref().filter(|_| round.is_their_last) {
            self.play_from(teardown, base, base.scope.clone());
        }
    }

    /// Does a task, and says whether any of its cases failed or was blocked.
    fn task(&mut self, task: &Task, base: &Start) -> bool {
        let round = self.round.clone();
        let group = &round.plan.groups[task.group];
        let recipe = &group.recipe;
        let skip = task.skip.clone().or_else(|| round.skip());
        let start = task.start.as_deref().map(|start| self.moved_here(start, group, base));
        match (task.work, start.as_deref(), skip) {
            (Work::Setup, _, None) => {
                let start = fresh(group, base);
                // From here on the teardown is owed, however the setup ends.
                round.schedule.note(task, Some(start.clone()), None);
                let (start, skip) = self.set_up(recipe.setup.as_deref(), start);
                let failed = skip.is_some();
                round.schedule.note(task, Some(start), skip);
                failed
            }
            (Work::Setup, _, Some(skip)) => {
                self.skip(&recipe.setup, &skip);
                round.schedule.note(task, None, Some(skip));
                true
            }
            (Work::Teardown, Some(start), _) => recipe
                .teardown
                .as_ref()
                .is_some_and(|case| self.play_from(case, start, start.scope.clone())),
            (Work::Steps, Some(start), None) => self.steps(task, group, start),
            (Work::Story(at), Some(start), None) => {
                self.play_from(&group.stories[at], start, start.scope.for_story())
            }
            (work, _, skip) => {
                let skip = skip.unwrap_or_else(|| Skip::blocked("the recipe did not begin"));
                match work {
                    Work::Steps => self.skip(&group.steps, &skip),
                    Work::Story(at) => self.skip([&group.stories[at]], &skip),
                    Work::Setup | Work::Teardown => self.skip(&recipe.teardown, &skip),
                }
                true
            }
        }
    }

    /// A recipe that keeps no state may have begun on another instance of the app than this job's.
    fn moved_here<'a>(&self, start: &'a Start, group: &Group, base: &Start) -> Cow<'a, Start> {
        if Arc::ptr_eq(&start.scope.context, &self.instance().stage.context) {
            Cow::Borrowed(start)
        } else {
            Cow::Owned(fresh(group, base))
        }
    }

    fn instance(&self) -> &Instance {
        &self.round.instances[self.instance]
    }

    /// Plays a setup. Gives what follows starts from, and why it cannot if it failed.
    fn set_up(&mut self, setup: Option<&Case>, mut start: Start) -> (Start, Option<Skip>) {
        let Some(case) = setup else { return (start, None) };
        self.player.checker.begin(&start.sessions);
        let mut played = self.play(case, &mut start.scope);
        match self.player.checker.sessions() {
            Ok(sessions) => start.sessions = sessions,
            Err(error) if played.result.verdict == Verdict::Pass => {
                overrule(
                    &mut played.result,
                    Reason::VerifierError,
                    format!("its session could not be kept: {}", error.message),
                );
            }
            Err(_) => {}
        }
        let failed = played.result.verdict != Verdict::Pass;
        self.report(played.result);
        (start, failed.then(|| Skip::blocked(format!("`{}` did not pass", case.info.id))))
    }

    fn steps(&mut self, task: &Task, group: &Group, start: &Start) -> bool {
        self.player.checker.begin(&start.sessions);
        let mut scope = start.scope.clone();
        let (mut failed, mut skip) = (false, None);
        for (at, step) in group.steps.iter().enumerate() {
            if interrupt::signal().is_some() {
                break;
            }
            // The rows of one step do not stand on each other.
            let next_row = at > 0 && group.steps[at - 1].family == step.family;
            if let Some(skip) = self.round.skip().or(skip.take_if(|_| !next_row)) {
                self.skip(&group.steps[at..], &skip);
                return true;
            }
            let Played { result, derailed } = self.play(step, &mut scope);
            failed |= self.report(result);
            if derailed && skip.is_none() {
                let why = format!("the scenario of `{}` did not get to its end", step.info.id);
                skip = Some(Skip::blocked(why));
            }
            if group.recipe.teardown.is_some() {
                let sessions =
                    self.player.checker.sessions().unwrap_or_else(|_| start.sessions.clone());
                // Only this step's captures: a copy of all after each step takes quadratic time.
                self.round.schedule.advance(task, start, |latest| {
                    for capturing in step.checks().flat_map(|check| &check.captures) {
                        latest.scope.copy_capture(&capturing.name, &scope);
                    }
                    latest.sessions = sessions;
                });
            }
        }
        failed
    }

    /// Plays a case by itself, and says whether it failed or was blocked.
    fn play_from(&mut self, case: &Case, start: &Start, mut scope: Scope) -> bool {
        self.player.checker.begin(&start.sessions);
        let played = self.play(case, &mut scope);
        self.report(played.result)
    }

    /// Plays a case, with an eye on the app.
    fn play(&mut self, case: &Case, scope: &mut Scope) -> Played {
        let round = self.round.clone();
        let Instance { stage, death_told, .. } = &*round.instances[self.instance];
        round.recorder.emit(Event::CaseStarted { id: case.info.id.clone() });
        let (started_ms, mark) = (round.recorder.elapsed_ms(), stage.logs.app().mark());
        let already_interrupted = interrupt::signal().is_some();
        let mut played = self.player.play(case, scope);
        let result = &mut played.result;
        (result.started_ms, result.duration_ms) =
            (started_ms, round.recorder.elapsed_ms() - started_ms);

        let failed = result.verdict == Verdict::Fail;
        // A live app that refuses every check would otherwise cost this wait each time.
        let erred =
            result.checks.iter().any(|check| check.error.is_some() || !check.failures.is_empty());
        let suspicious = result.reason == Some(Reason::VerifierError) && !self.last_case_erred;
        self.last_case_erred = result.reason == Some(Reason::VerifierError);
        if failed {
            stage.catch_up();
        }
        if failed && interrupt::signal().is_some() && !already_interrupted {
            overrule(result, Reason::Interrupted, "the run was interrupted".into());
        } else if let Some(problem) = stage.death(if suspicious { DYING } else { Duration::ZERO }) {
            if !death_told.swap(true, Ordering::SeqCst) {
                overrule(result, Reason::AppExited, problem.headline().to_owned());
                round.skip_the_rest(Skip::blocked(problem.headline()));
                round.recorder.problem(problem);
            } else if erred {
                overrule(result, Reason::Blocked, problem.headline().to_owned());
            }
        }
        let lines =
            if result.verdict == Verdict::Fail { FAILURE_LOG_LINES } else { OTHER_LOG_LINES };
        let log = stage.logs.app();
        result.app_log = log.between(mark, log.mark(), lines, &round.prepared.masker);
        played
    }

    /// Records a result, and says whether it keeps recipes that come after this one from being played.
    fn report(&self, mut result: CaseResult) -> bool {
        let failed = result.verdict == Verdict::Fail;
        if failed && self.round.fail_fast {
            let why = format!("`{}` failed first", result.info.id);
            self.round.skip_the_rest(Skip { reason: Reason::FailFast, why });
        }
        let blocked =
            result.reason == Some(Reason::Blocked) && result.info.kind != CaseKind::Teardown;
        result.job = self.number;
        self.round.recorder.case(result);
        failed || blocked
    }

    fn skip<'a>(&self, cases: impl IntoIterator<Item = &'a Arc<Case>>, skip: &Skip) {
        for case in cases {
            let result = CaseResult::new(case.info.clone(), Some(skip.reason), &skip.why);
            self.report(CaseResult { started_ms: self.round.recorder.elapsed_ms(), ..result });
        }
    }
}

/// Where a recipe begins.
fn fresh(group: &Group, base: &Start) -> Start {
    Start {
        scope: base.scope.for_recipe(group.recipe.fallback_url()),
        sessions: base.sessions.clone(),
    }
}

/// Gives a case another verdict, and keeps its evidence.
fn overrule(result: &mut CaseResult, reason: Reason, rationale: String) {
    (result.verdict, result.reason, result.rationale) = (reason.verdict(), Some(reason), rationale);
    result.human_observed = false;
}
