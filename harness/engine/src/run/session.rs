//! One run's folder and record, and the parts that a run is made of: start, play, stop, finish.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;

use uat_process::{Poller, interrupt};
use uat_record::{
    CaseInfo, CaseResult, EVENTS_SCHEMA, Event, Listener, Output, Problem, RecipeInfo, ReportFiles,
    RunInfo,
};

use super::Options;
use super::autosave;
use super::held_checks::HeldChecks;
use super::round::{Round, side_by_side};
use super::uncaptured;
use crate::host::{AppSession, Logs, fixture_for};
use crate::plan::{Absent, Group, Plan, Prepared};
use crate::store::prune::{self, Claim};
use crate::store::{Finished, HarnessError, Recorder, folder, write_reports};

/// Whether uat.toml's setup and teardown are cases of this run. They are not where the app was up
/// before it, or stays up after it.
#[derive(Clone, Copy)]
pub(super) struct Fixtures {
    pub setup: bool,
    pub teardown: bool,
}

pub(super) struct RunSession<'a> {
    prepared: &'a Arc<Prepared>,
    plan: &'a Plan,
    options: &'a Options,
    jobs: usize,
    /// Of each instance of the app.
    logs: &'a [Logs],
    fixtures: Fixtures,
    folder: PathBuf,
    files: ReportFiles,
    pub recorder: Arc<Recorder>,
    /// Held on a folder that uat chose itself.
    claim: Option<Claim>,
    /// Ended before the logs are saved whole.
    autosave: Cell<Option<Poller>>,
}

impl<'a> RunSession<'a> {
    /// Makes the folder and opens the journal.
    pub fn begin(
        prepared: &'a Arc<Prepared>,
        plan: &'a Plan,
        options: &'a Options,
        jobs: usize,
        logs: &'a [Logs],
        fixtures: Fixtures,
        output: Output,
    ) -> Result<Self, HarnessError> {
        let root = &prepared.project.root;
        let run = run_info(prepared, plan, options, jobs, logs);
        let named = options.out.clone().unwrap_or_else(|| folder::runs(root).join(&run.id));
        let unwritable = |source| HarnessError { folder: named.clone(), source };
        let folder = folder::prepare(&named, output.files, &run.logs).map_err(unwritable)?;
        let mut claim = None;
        if options.out.is_none() {
            folder::point_latest_at(root, &run.id).map_err(unwritable)?;
            claim = Claim::take(&folder);
        }
        let hold_checks = |listener: Box<dyn Listener>| -> Box<dyn Listener> {
            if !listener.wants_checks() {
                return listener;
            }
            Box::new(HeldChecks::new(listener, prepared, plan, fixtures))
        };
        let listeners = output.listeners.into_iter().map(hold_checks).collect();
        let recorder = Recorder::new(&folder, &prepared.masker, listeners, options.repeat);
        let recorder = Arc::new(recorder.map_err(unwritable)?);
        let files = output.files;
        let autosave = Cell::new(autosave::start(logs, &recorder, &prepared.masker));
        let this = Self {
            prepared,
            plan,
            options,
            jobs,
            logs,
            fixtures,
            folder,
            files,
            recorder,
            claim,
            autosave,
        };

        let unplayable = options.unplayable.iter().map(|it| it.info.clone());
        this.recorder.emit(Event::RunStarted {
            schema: EVENTS_SCHEMA.to_owned(),
            run: Box::new(run),
            cases: this.playable().chain(unplayable).collect(),
        });
        options.unplayable.iter().for_each(|result| this.recorder.case(result.clone()));
        Ok(this)
    }

    fn playable(&self) -> impl Iterator<Item = Arc<CaseInfo>> {
        let (project, apps) = (&self.prepared.project, self.logs.len());
        let for_each = move |case| {
            (0..apps).filter_map(move |at| fixture_for(case, at)).map(|it| it.info.clone())
        };
        let groups = if self.options.driven.is_empty() { &self.plan.groups[..] } else { &[] };
        let planned = groups.iter().flat_map(Group::cases);
        let setup = if self.fixtures.setup { project.setup.as_ref() } else { None };
        let teardown = if self.fixtures.teardown { project.teardown.as_ref() } else { None };
        for_each(setup)
            .chain(planned.map(|it| it.info.clone()))
            .chain(self.options.driven.iter().cloned())
            .chain(for_each(teardown))
    }

    /// Says something on the terminal and in the app's logs.
    pub fn announce(&self, text: &str) {
        self.recorder.progress(text);
        self.logs.iter().for_each(|logs| logs.app().note(text));
    }

    /// Brings fresh instances up side by side, after the build if this is the `first` time. Gives
    /// what there is to stop, and whether it is ready to be played against.
    pub fn start(&self, first: bool) -> (Vec<Arc<AppSession>>, bool) {
        let apps = self
            .logs
            .iter()
            .map(|logs| AppSession::new(self.prepared, logs.clone(), &self.folder).map(Arc::new));
        let apps: Vec<_> = match apps.collect() {
            Ok(apps) if self.recorder.is_writing() => apps,
            Ok(_) => return (Vec::new(), false),
            Err(error) => {
                self.recorder.trouble(HarnessError::temporary(error).to_string());
                return (Vec::new(), false);
            }
        };
        match self.bring_up(&apps, first) {
            _ if interrupt::signal().is_some() => self.write_early(),
            Ok(()) => return (apps, true),
            Err(problem) if first => self.fail_all(problem),
            // What the earlier rounds showed stands.
            Err(problem) => self.recorder.problem(problem),
        }
        (apps, false)
    }

    fn bring_up(&self, apps: &[Arc<AppSession>], build: bool) -> Result<(), Problem> {
        let recorder = &self.recorder;
        let progress = |message: String| recorder.progress(message);
        if build {
            apps[0].build(&progress)?;
        }
        let started = side_by_side(apps, |it| it.start(&progress));
        started.into_iter().collect()
    }

    fn fail_all(&self, problem: Problem) {
        let (reason, rationale) = (problem.reason, problem.headline().to_owned());
        self.recorder.problem(problem);
        for info in self.playable() {
            self.recorder.case(CaseResult {
                started_ms: self.recorder.elapsed_ms(),
                ..CaseResult::new(info, Some(reason), &rationale)
            });
        }
    }

    /// Plays the plan once.
    pub fn play(&self, apps: &[Arc<AppSession>]) {
        let Self { plan, options, recorder, .. } = self;
        recorder.emit(Event::AppReady { url: apps[0].context().url() });
        Round::new(self.prepared, plan, options, self.jobs, apps, recorder, self.fixtures.teardown)
            .play(|| self.write_early());
        if interrupt::signal().is_some() {
            recorder.seal();
        }
    }

    /// Reports come first after a signal: the next one may be SIGKILL.
    pub fn write_early(&self) {
        self.autosave.take();
        self.hide_uncaptured();
        // Whatever fails here is tried again, and reported, at the end.
        let _ = (self.files.write)(&self.recorder.snapshot(), &self.folder);
        for logs in self.logs {
            let _ = logs.save(&self.folder, &self.prepared.masker);
        }
    }

    fn hide_uncaptured(&self) {
        if !self.may_go_on() || self.recorder.has_failure() {
            uncaptured::hide(self.prepared, self.plan, &self.recorder);
        }
    }

    pub fn stop(&self, apps: &[Arc<AppSession>]) {
        for (stopped, late_failure) in side_by_side(apps, |it| it.stop_and_ask()) {
            for (stop, problem) in stopped {
                self.recorder.emit(Event::ProcessStopped { stop });
                if let Some(problem) = problem {
                    self.recorder.problem(problem);
                }
            }
            if let Some(problem) = late_failure {
                self.recorder.problem(problem);
            }
        }
    }

    /// Whether a further round is called for.
    pub fn may_go_on(&self) -> bool {
        interrupt::signal().is_none()
            && !self.recorder.has_problem()
            && !(self.options.fail_fast && self.recorder.has_failure())
    }

    /// Saves the logs, ends the journal and writes the reports.
    pub fn finish(self) -> Finished {
        for trouble in self.prepared.files.snapshots.write(&self.prepared.masker) {
            self.recorder.trouble(trouble);
        }
        self.recorder.seal();
        self.autosave.take();
        self.hide_uncaptured();
        for logs in self.logs {
            if let Err(message) = logs.save(&self.folder, &self.prepared.masker) {
                self.recorder.trouble(message);
            }
        }
        let record = write_reports(self.recorder.finish(), &self.folder, self.files);
        if self.claim.is_some() {
            let project = &self.prepared.project;
            prune::prune(&folder::runs(&project.root), project.runs_to_keep());
        }
        Finished { record, folder: self.folder }
    }
}

fn run_info(
    prepared: &Prepared,
    plan: &Plan,
    options: &Options,
    jobs: usize,
    logs: &[Logs],
) -> RunInfo {
    let project = &prepared.project;
    let now = jiff::Timestamp::now();
    let recipes = plan.groups.iter().map(|it| RecipeInfo {
        id: it.recipe.id.clone(),
        title: it.recipe.file.title.value.clone(),
    });
    let own_logs = if logs.len() > 1 { logs } else { &[] };
    let has_requirements = !options.requirements.is_empty() || plan.names_a_requirement();
    let absent = if has_requirements && options.driven.is_empty() {
        plan.absent(project)
    } else {
        Absent::default()
    };
    RunInfo {
        id: folder::new_id(now),
        uat_version: env!("CARGO_PKG_VERSION").to_owned(),
        plugins: prepared.plugins(),
        started_at: format!("{now:.3}"),
        root: project.root.display().to_string(),
        profile: project.overrides.profile.clone(),
        shard: options.shard.clone(),
        jobs: jobs.try_into().unwrap_or(u32::MAX),
        repeat: (options.repeat > 1).then_some(options.repeat),
        skip_manual: options.rules.skip_manual,
        prove: options.rules.prove,
        junit_file: project.file.junit.file,
        logs: logs.iter().flat_map(Logs::file_names).collect(),
        job_logs: own_logs.iter().map(|it| it.file_names().collect()).collect(),
        recipes: recipes.collect(),
        requirements: options.requirements.clone(),
        excluded: plan.excluded.clone(),
        absent_stories: absent.stories,
        all_stories_known: absent.all_known,
    }
}
