//! An app that stays up from one run to the next, for `--watch`.

use std::sync::Arc;
use std::time::Duration;

use uat_lang::check::Masker;
use uat_lang::source::Diagnostics;
use uat_process::{WorkFolder, interrupt};
use uat_record::{Output, Problem, ReportFiles, RunRecord};

use super::Options;
use super::session::{Fixtures, RunSession};
use crate::host::{AppSession, Logs};
use crate::plan::{Depth, Plan, Prepared};
use crate::project::Project;
use crate::store::{Finished, HarnessError, StoredRun};

/// Starts the app for the first run, and again for the first after [`Self::stop`].
#[derive(Default)]
pub struct WatchSession {
    up: Option<Up>,
    /// What is secret stays so for all runs.
    masker: Arc<Masker>,
    played: Vec<StoredRun>,
}

struct Up {
    prepared: Arc<Prepared>,
    logs: Vec<Logs>,
    apps: Vec<Arc<AppSession>>,
}

impl WatchSession {
    /// Checks a plan.
    pub fn prepare(
        &self,
        project: &Arc<Project>,
        plan: &Plan,
        found: &mut Diagnostics,
    ) -> Result<Arc<Prepared>, Diagnostics> {
        Prepared::with_masker(project, plan, &[], Depth::Machine, self.masker.clone(), found)
    }

    /// A run that leaves the app up. uat.toml's setup is played only if the app had to be started.
    pub fn run(
        &mut self,
        prepared: &Arc<Prepared>,
        plan: &Plan,
        options: &Options,
        output: Output,
    ) -> Result<Finished, HarnessError> {
        let jobs = options.jobs.max(1);
        let logs = match &self.up {
            Some(up) => up.logs.clone(),
            None => Logs::for_jobs(&prepared.project, jobs).map_err(HarnessError::temporary)?,
        };
        let fixtures = Fixtures { setup: self.up.is_none(), teardown: false };
        let files = output.files;
        let session = RunSession::begin(prepared, plan, options, jobs, &logs, fixtures, output)?;
        if self.up.is_none() {
            match session.start(true) {
                (apps, true) => {
                    self.up = Some(Up { prepared: prepared.clone(), logs: logs.clone(), apps });
                }
                (apps, false) => session.stop(&apps),
            }
        }
        if let Some(up) = &self.up {
            set_writing(&up.apps, true);
            session.play(&up.apps);
            set_writing(&up.apps, false);
            for app in &up.apps {
                app.await_signal(interrupt::signal().is_none());
            }
        }
        for problem in self.late_failures() {
            session.recorder.problem(problem);
        }
        let finished = session.finish();
        self.played.retain(|it| it.exists() && it.folder != finished.folder);
        let logs = logs.iter().flat_map(Logs::file_names).collect();
        self.played.push(StoredRun { folder: finished.folder.clone(), files, logs });
        Ok(finished)
    }

    /// What the services have seen go wrong since the last case, or since this was last asked.
    pub fn late_failures(&self) -> Vec<Problem> {
        self.up.iter().flat_map(|up| &up.apps).filter_map(|app| app.late_failure()).collect()
    }

    /// Whether the app or a service has died, or uat.toml's setup failed, so nothing can be played.
    pub fn is_broken(&self) -> bool {
        self.up.iter().flat_map(|up| &up.apps).any(|app| {
            app.death(Duration::ZERO).is_some()
                || app.after_setup().is_some_and(|it| it.failure.is_some())
        })
    }

    /// Hides in the stored runs what a later one, or a teardown, has made a secret.
    pub fn mask_earlier_runs(&self) -> Vec<HarnessError> {
        let stored = self.played.iter().filter(|it| it.exists());
        stored.filter_map(|it| it.mask_again(&self.masker).err()).collect()
    }

    /// Plays uat.toml's teardown and stops the app, if it is up. The record is not stored.
    pub fn stop(&mut self) -> Result<Option<RunRecord>, HarnessError> {
        let Some(Up { prepared, logs, apps }) = self.up.take() else { return Ok(None) };
        let scratch = WorkFolder::new().map_err(HarnessError::temporary)?;
        let options = Options { out: Some(scratch.path().to_owned()), ..Options::default() };
        let files = ReportFiles { names: &[], write: |_, _| Ok(()) };
        let output = Output { listeners: Vec::new(), files };
        let (plan, fixtures) = (Plan::default(), Fixtures { setup: false, teardown: true });
        let session = RunSession::begin(&prepared, &plan, &options, 0, &logs, fixtures, output)?;
        set_writing(&apps, true);
        session.play(&apps);
        session.stop(&apps);
        Ok(Some(session.finish().record))
    }
}

fn set_writing(apps: &[Arc<AppSession>], is_writing: bool) {
    for app in apps {
        app.presence().set_writing(is_writing);
    }
}
