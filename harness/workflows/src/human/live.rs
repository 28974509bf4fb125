//! The app and the verifiers, kept ready for the checks that go with a person's run.

use std::sync::Arc;

use uat_engine::host::{AppSession, Logs, Progress};
use uat_engine::neighbours::Presence;
use uat_engine::plan::{Depth, Group, Plan, Prepared};
use uat_engine::play::{CheckOutcome, Played, Player, Role, Snapshot};
use uat_engine::project::Project;
use uat_engine::scope::Scope;
use uat_engine::store::{folder, mask_check};
use uat_lang::check::{Masker, Unbound};
use uat_lang::recipe::{Case, Check};
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_process::interrupt;
use uat_record::{CaseResult, Exit, Problem, Reason, Verdict};

use super::hosts::Hosts;
use super::service_failures::SERVICES;
use super::sheet::is_for_a_person;
use super::{Sheet, Store};

/// Why the work with a live app ended early.
pub struct LiveError {
    pub exit: Exit,
    pub found: Diagnostics,
}

impl LiveError {
    pub(super) fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, found: Diagnostic::error(message).into() }
    }
}

impl From<Diagnostics> for LiveError {
    fn from(found: Diagnostics) -> Self {
        Self { exit: Exit::Usage, found }
    }
}

pub struct LiveApp {
    player: Player,
    app: AppSession,
    pub(super) prepared: Arc<Prepared>,
    pub(super) masker: Arc<Masker>,
    /// What the setups left.
    pub(super) scope: Scope,
    pub(super) hosts: Arc<Hosts>,
    /// The recipe's teardown, which must be played once its setup has begun.
    teardown: Option<Arc<Case>>,
}

impl LiveApp {
    /// Checks that the verifies can be made. That a witness's proof cannot is only a warning.
    pub fn prepare(
        project: &Arc<Project>,
        sheet: &Sheet,
        found: &mut Diagnostics,
    ) -> Result<Arc<Prepared>, Diagnostics> {
        let recipe = sheet.recipe.clone();
        let group = Group { steps: recipe.steps.clone(), stories: Vec::new(), recipe };
        let plan = Plan { groups: vec![group], ..Plan::default() };
        let proofs: Vec<_> = sheet.proofs.iter().map(|proof| proof.check.clone()).collect();
        Prepared::new(project, &plan, &proofs, Depth::Machine, &mut found.clone()).or_else(|why| {
            let prepared = Prepared::new(project, &plan, &[], Depth::Machine, found)?;
            for Diagnostic { message, .. } in why.into_sorted() {
                found.push(Diagnostic::warning(format!("no witness can be shown: {message}")));
            }
            Ok(prepared)
        })
    }

    /// Starts the app, plays the setups, does `work`, and takes everything down again.
    pub fn with<T>(
        prepared: &Arc<Prepared>,
        sheet: &Sheet,
        tell: &(dyn Fn(String) + Sync),
        work: impl FnOnce(&mut Self) -> Result<T, LiveError>,
    ) -> Result<T, LiveError> {
        interrupt::install();
        let tell = |message: String| tell(prepared.masker.mask(&message).into_owned());
        let mut live = Self::new(prepared, sheet).map_err(|error| unwritable(&error))?;
        let result = live.start(sheet, &tell).and_then(|()| {
            live.presence().set_writing(false);
            live.app.expect_testers();
            work(&mut live)
        });
        // A later teardown may make a secret of what an earlier one saw.
        let mut remarks = Vec::new();
        let stopped = live.stop(&mut remarks);
        remarks.into_iter().for_each(tell);
        result.and_then(|value| stopped.map(|()| value)).map_err(|mut trouble| {
            trouble.found.mask(&prepared.masker);
            trouble.exit = interrupt::signal().map_or(trouble.exit, Exit::Signal);
            trouble
        })
    }

    fn new(prepared: &Arc<Prepared>, sheet: &Sheet) -> std::io::Result<Self> {
        let root = &prepared.project.root;
        let logs = Logs::new(&prepared.project, 0)?;
        let names: Vec<_> = logs.file_names().collect();
        let folder =
            folder::prepare(&root.join(".uat/human").join(sheet.id()), uat_report::FILES, &names)?;
        folder::keep_out_of_git(root)?;
        let app = AppSession::idle(prepared, logs, &folder)?;
        Ok(Self {
            player: app.player(Arc::default()),
            scope: Scope::new(app.context()),
            masker: prepared.masker.clone(),
            prepared: prepared.clone(),
            hosts: Hosts::new(app.presence(), Store::new(&prepared.project, sheet.id())).into(),
            teardown: None,
            app,
        })
    }

    fn start(&mut self, sheet: &Sheet, tell: Progress<'_>) -> Result<(), LiveError> {
        let project = &self.prepared.project;
        let starts = project.processes().any(|it| it.start.is_some() || it.build.is_some());
        let sets_up = project.setup.is_some() || sheet.recipe.setup.is_some();
        self.presence().set_writing(starts || sets_up);
        self.app.build(tell).and_then(|()| self.app.start(tell)).map_err(app_trouble)?;
        let mut passed = Ok(());
        let base = self.app.set_up(|case, state| {
            passed = require_pass(case, &self.player.set_up(case, state).result);
            Ok(())
        });
        passed?;

        // The verifiers that are open already must hear of the recipe's own URL.
        let Snapshot { scope, sessions } = base.state.for_recipe(&sheet.recipe);
        self.player.checker.begin(&sessions);
        self.app.begin(None, &sessions).map_err(app_trouble)?;
        scope.url().inspect(|url| self.presence().locate_app(url));
        self.scope = scope;
        self.teardown.clone_from(&sheet.recipe.teardown);
        sheet.recipe.setup.iter().try_for_each(|setup| self.play(setup))
    }

    /// Plays the steps that come before the first one for a person, who builds on them.
    pub(super) fn lead_in(&mut self, sheet: &Sheet) -> Result<(), LiveError> {
        let mut leading = sheet.recipe.steps.iter().take_while(|case| !is_for_a_person(case));
        leading.try_for_each(|case| {
            self.presence().set_writing(true);
            self.play(case)
        })?;
        self.presence().set_writing(false);
        self.app.await_signal(true);
        Ok(())
    }

    pub(super) fn presence(&self) -> &Presence {
        self.app.presence()
    }

    /// Waits until each other process that has the app's services has stored what they have seen.
    pub(super) fn await_hosts(&self) -> Result<(), LiveError> {
        let runs = Vec::from_iter(self.hosts.unvouched()?).join(", ");
        if runs.is_empty() {
            return Ok(());
        }
        let message = "the `uat` that has this app's services does not answer, so a stray request may not be recorded yet";
        let help = format!(
            "until it does, these runs cannot pass: {runs}. Play them again, or overrule this with `uat triage --confirm {SERVICES}`"
        );
        Err(LiveError { exit: Exit::App, found: Diagnostic::error(message).help(help).into() })
    }

    pub(super) fn has_unrecorded_failure(&self) -> bool {
        self.app.has_unrecorded_failure()
    }

    fn play(&mut self, case: &Case) -> Result<(), LiveError> {
        let Played { result, derailed } = self.player.play(case, &mut self.scope);
        let is_excused = matches!(result.reason, Some(Reason::Condition | Reason::KnownBug));
        if is_excused && !derailed { Ok(()) } else { require_pass(case, &result) }
    }

    pub(super) fn make(
        &mut self,
        check: &Check,
        role: Role<'_>,
        scope: &mut Scope,
    ) -> Result<CheckOutcome, Unbound> {
        self.prepared.urls_of(check, scope).iter().for_each(|url| self.presence().reach(url));
        let mut made = self.player.checker.make(check, role, scope).map_err(|mut unbound| {
            unbound.cause.iter_mut().for_each(|it| self.masker.mask_in_place(it));
            unbound
        })?;
        mask_check(&mut made.record, &self.masker);
        Ok(made)
    }

    /// If the app or a service has died, writes the logs and says how, masked.
    pub(super) fn death(&self) -> Option<String> {
        let Problem { message, log_tail, .. } = self.app.known_death()?;
        self.presence().note_death();
        let unsaved = self.app.save_logs().err().unwrap_or_default();
        let told = format!("{message}\n{}\n{unsaved}", log_tail.trim_end());
        Some(self.masker.mask(told.trim_end()).into_owned())
    }

    /// Says so while the app is another process's, and has died there.
    pub(super) fn death_elsewhere(&self) -> Option<String> {
        let is_lost = self.hosts.neighbours().has_lost_the_app();
        is_lost.then(|| "the app or a service died, as the `uat` that started it says".into())
    }

    fn stop(mut self, remarks: &mut Vec<String>) -> Result<(), LiveError> {
        let failure_of = |case: &Case, played: Played| {
            (played.result.verdict != Verdict::Pass).then(|| did_not_pass(case, &played.result))
        };
        if self.teardown.is_some() || self.prepared.project.teardown.is_some() {
            self.presence().set_writing(true);
        }
        // The testers' runs have these, and they are not the teardown's.
        let _ = self.app.late_failure();
        if let Err(problem) = self.app.start_the_stopped() {
            remarks.push(problem.message);
        }
        if !interrupt::hurried()
            && let Some(case) = &self.teardown
        {
            remarks.extend(failure_of(case, self.player.play(case, &mut self.scope)));
        }
        if !interrupt::hurried() {
            self.app.tear_down(|case, state| {
                remarks.extend(failure_of(case, self.player.play_from(case, state)));
            });
        }
        let awaited = self.await_hosts();
        drop(self.player);
        let (stops, problems): (Vec<_>, Vec<_>) = self.app.stop().into_iter().unzip();
        remarks.extend(uat_report::stop_warnings(&stops));
        remarks.extend(self.app.save_logs().err());
        if self.app.has_unrecorded_failure() {
            let message = "a service has reported a failure that the triage file lacks";
            return Err(LiveError::new(Exit::Harness, message));
        }
        problems.into_iter().flatten().next().map_or(awaited, |it| Err(app_trouble(it)))
    }
}

fn unwritable(error: &std::io::Error) -> LiveError {
    LiveError::new(Exit::Harness, format!("cannot write under .uat: {error}"))
}

fn did_not_pass(case: &Case, result: &CaseResult) -> String {
    format!("`{}` did not pass: {}", case.info.id, result.summary())
}

fn require_pass(case: &Case, result: &CaseResult) -> Result<(), LiveError> {
    if matches!(result.verdict, Verdict::Pass | Verdict::Waive) {
        return Ok(());
    }
    let error = Diagnostic::error(did_not_pass(case, result)).at(&case.origin);
    Err(LiveError { exit: Exit::Failed, found: error.into() })
}

fn app_trouble(Problem { message, log_tail, .. }: Problem) -> LiveError {
    LiveError::new(Exit::App, format!("{message}\n{log_tail}").trim_end())
}
