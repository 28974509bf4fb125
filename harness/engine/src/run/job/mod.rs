//! One job: a thread that takes tasks from the schedule and plays their cases.

mod around;

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use uat_lang::recipe::Case;
use uat_process::interrupt;
use uat_record::{CaseKind, CaseResult, Event, Reason, Verdict};

use super::resets::Resets;
use super::round::Round;
use super::schedule::{Skip, Task, Work};
use crate::host::{AppSession, TIME_TO_DIE};
use crate::plan::{Group, needs_a_person};
use crate::play::{Checker, Played, Player, Snapshot};

/// How many lines are kept from each end of the app's log with a case that failed, and with any other.
const FAILURE_LOG_LINES: usize = 30;
const OTHER_LOG_LINES: usize = 5;

/// After so many quick passes in a row, recording them would be a large share of the job's time, and
/// it leaves that to the thread that waits for it.
const QUICK_PASSES: usize = 20;
const QUICK_MS: u64 = 5;

pub(super) struct Job {
    round: Arc<Round>,
    number: u32,
    app: Arc<AppSession>,
    /// Which of the round's apps that is.
    instance: usize,
    player: Player,
    last_case_erred: bool,
    /// How many of the latest cases passed quickly.
    quick_passes: Cell<usize>,
    /// Nothing unless the data is reset.
    resets: Option<Resets>,
}

impl Job {
    pub fn new(round: Arc<Round>, number: u32, instance: usize) -> Self {
        let app = round.apps[instance].clone();
        let mut checker = Checker::new(&round.prepared, &round.recorder.folder);
        if !round.rules.prove {
            checker.count_coverage(&round.recorder);
        }
        let player = Player::new(checker, round.rules.clone());
        Self {
            round,
            number,
            app,
            instance,
            player,
            last_case_erred: false,
            quick_passes: Cell::new(0),
            resets: None,
        }
    }

    /// Plays tasks until there are none left.
    pub fn work(mut self) {
        let (round, app) = (self.round.clone(), self.app.clone());
        let is_fresh = app.after_setup().is_none();
        let base = app.set_up(|case, state| {
            let played = self.set_up(case, state);
            // Any recipe's secrets may be made of what the setup captured.
            round.prepared.recipe_secrets.teach(&state.scope);
            self.or_break_off(app.start_the_stopped());
            played
        });
        self.player.checker.release();
        if round.prepared.project.resets() && base.failure.is_none() {
            self.begin_resets(is_fresh);
        }
        while interrupt::signal().is_none()
            && let Some(mut task) = round.schedule.next(self.instance, false)
        {
            task.skip = task.skip.or_else(|| base.failure.as_ref().map(Skip::blocked));
            let failed = self.task(&task, &base.state);
            // Before the schedule hears of it, since the next task may drop a database.
            if task.work == Work::Teardown || round.jobs > 1 {
                self.player.checker.release();
            }
            round.schedule.finish(&task, failed);
        }
    }

    /// Plays the teardowns that an interruption left, then uat.toml's.
    pub fn close(mut self) {
        let (round, app) = (self.round.clone(), self.app.clone());
        let base = app.state();
        while let Some(task) = round.schedule.next(self.instance, true) {
            let failed = self.task(&task, &base);
            round.schedule.finish(&task, failed);
        }
        if round.is_their_last {
            if round.prepared.project.teardown.is_some() {
                // The teardown shows whatever stands in its way.
                let _ = app.begin(None, &base.sessions);
            }
            app.tear_down(|case, state| _ = self.play_from(case, state));
        }
    }

    /// Does a task, and says whether any of its cases failed or was blocked.
    fn task(&mut self, task: &Task, base: &Snapshot) -> bool {
        let round = self.round.clone();
        let group = &round.plan.groups[task.group];
        let start = task.start.as_deref().map(|start| self.moved_here(start, group, base));
        let skip = || task.skip.clone().or_else(|| round.skip());
        let is_played = match task.work {
            Work::Teardown => start.is_some(),
            _ => skip().is_none(),
        };
        let save = is_played.then(|| self.before(task, start.as_deref().unwrap_or(base))).flatten();
        let failed = self.play_task(task, start.as_deref(), base, skip());
        // What the app does when a client leaves must not land in the next task's data.
        self.player.checker.release_early();
        self.after(save);
        failed
    }

    fn play_task(
        &mut self,
        task: &Task,
        start: Option<&Snapshot>,
        base: &Snapshot,
        skip: Option<Skip>,
    ) -> bool {
        let round = self.round.clone();
        let group = &round.plan.groups[task.group];
        let recipe = &group.recipe;
        match (task.work, start, skip) {
            (Work::Setup, _, None) => {
                let mut start = base.for_recipe(recipe);
                // From here on the teardown is owed, however the setup ends.
                round.schedule.note(task, Some(start.clone()), None);
                let setup = recipe.setup.as_ref();
                let skip =
                    setup.and_then(|it| self.set_up(it, &mut start).err()).map(Skip::blocked);
                recipe.verifiers.iter().for_each(|it| start.scope.learn_secrets_in(it));
                let failed = skip.is_some();
                round.schedule.note(task, Some(start), skip);
                failed
            }
            (Work::Setup, _, Some(skip)) => {
                self.skip(&recipe.setup, &skip);
                round.schedule.note(task, None, Some(skip));
                true
            }
            (Work::Teardown, Some(start), _) => recipe.teardown.as_ref().is_some_and(|case| {
                let mut start = start.clone();
                start.scope.miss_captures_of(recipe.steps.iter().map(AsRef::as_ref));
                self.play_from(case, &start)
            }),
            (Work::Steps, Some(start), None) => self.steps(task, group, start),
            (Work::Story(at), Some(start), None) => {
                let start =
                    Snapshot { scope: start.scope.for_story(), sessions: start.sessions.clone() };
                self.play_from(&group.stories[at], &start)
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
    fn moved_here<'a>(
        &self,
        start: &'a Snapshot,
        group: &Group,
        base: &Snapshot,
    ) -> Cow<'a, Snapshot> {
        if Arc::ptr_eq(&start.scope.context, self.app.context()) {
            Cow::Borrowed(start)
        } else {
            Cow::Owned(base.for_recipe(&group.recipe))
        }
    }

    /// Plays a setup. The error says why the cases after it cannot be played.
    fn set_up(&mut self, case: &Case, state: &mut Snapshot) -> Result<(), String> {
        let result = self.watch(case, |player| player.set_up(case, state)).result;
        let passed = result.verdict == Verdict::Pass;
        self.report(result);
        if passed { Ok(()) } else { Err(format!("`{}` did not pass", case.info.id)) }
    }

    fn steps(&mut self, task: &Task, group: &Group, start: &Snapshot) -> bool {
        self.player.checker.begin(&start.sessions);
        let mut scope = start.scope.clone();
        let (mut failed, mut skip) = (false, None);
        for (at, step) in group.steps.iter().enumerate() {
            if interrupt::signal().is_some() {
                break;
            }
            // The rows of one step do not stand on each other.
            let next_row = at > 0 && group.steps[at - 1].family == step.family;
            let derailment = if next_row { None } else { skip.take() };
            if let Some(skip) = self.round.skip().or(derailment) {
                self.skip(&group.steps[at..], &skip);
                return true;
            }
            let Played { result, derailed } =
                self.watch(step, |player| player.play(step, &mut scope));
            if step.checks().any(|it| !it.captures.is_empty()) {
                group.recipe.verifiers.iter().for_each(|it| scope.learn_secrets_in(it));
            }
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
    fn play_from(&mut self, case: &Case, state: &Snapshot) -> bool {
        let played = self.watch(case, |player| player.play_from(case, state));
        self.report(played.result)
    }

    /// Has `play` play a case, with an eye on the app.
    fn watch(&mut self, case: &Case, play: impl FnOnce(&mut Player) -> Played) -> Played {
        let (round, app) = (&self.round, &self.app);
        round.recorder.defer(Event::CaseStarted { id: case.info.id.clone() });
        self.player.checker.listener = round.recorder.check_listener(&case.info.id);
        let (started_ms, mark) = (round.recorder.elapsed_ms(), app.logs().app().mark());
        let already_interrupted = interrupt::signal().is_some();
        let mut played = play(&mut self.player);
        let result = &mut played.result;
        (result.started_ms, result.duration_ms) =
            (started_ms, round.recorder.elapsed_ms() - started_ms);
        result.part_left_out =
            result.verdict == Verdict::Pass && !result.human_observed && needs_a_person(case);

        let failed = result.verdict == Verdict::Fail || result.reason == Some(Reason::KnownBug);
        // A live app that refuses every check would otherwise cost this wait each time.
        let erred =
            result.checks.iter().any(|check| check.error.is_some() || !check.failures.is_empty());
        let suspicious = result.reason == Some(Reason::VerifierError) && !self.last_case_erred;
        self.last_case_erred = result.reason == Some(Reason::VerifierError);
        let death = || match (failed, suspicious) {
            (_, true) => app.death(TIME_TO_DIE),
            (true, false) => app.death(Duration::ZERO),
            (false, false) => app.known_death(),
        };
        if failed && interrupt::signal().is_some() && !already_interrupted {
            result.overrule(Reason::Interrupted, "the run was interrupted");
        } else if let Some(problem) = death() {
            if round.is_first_to_tell_of_death(self.instance) {
                result.overrule(Reason::AppExited, problem.headline());
                round.skip_the_rest(Skip::blocked(problem.headline()));
                round.recorder.problem(problem);
            } else if erred {
                result.overrule(Reason::Blocked, problem.headline());
            }
        }
        let lines =
            if result.verdict == Verdict::Fail { FAILURE_LOG_LINES } else { OTHER_LOG_LINES };
        let log = app.logs().app();
        result.app_log = log.between(mark, log.mark(), lines, &app.context().masker);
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
        let is_quick = result.verdict == Verdict::Pass && result.duration_ms <= QUICK_MS;
        self.quick_passes.set(if is_quick { self.quick_passes.get() + 1 } else { 0 });
        if self.quick_passes.get() > QUICK_PASSES {
            self.round.recorder.defer_case(result);
        } else {
            self.round.recorder.case(result);
        }
        failed || blocked
    }

    fn skip<'a>(&self, cases: impl IntoIterator<Item = &'a Arc<Case>>, skip: &Skip) {
        for case in cases {
            let result = CaseResult::new(case.info.clone(), Some(skip.reason), &skip.why);
            self.report(CaseResult { started_ms: self.round.recorder.elapsed_ms(), ..result });
        }
    }
}
