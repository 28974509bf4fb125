//! The one way to drive an app: start, setup, checks, restart, teardown, stop.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};
use std::{fs, io};

use uat_lang::recipe::Case;
use uat_process::{interrupt, lock};
use uat_record::{CaseId, CaseInfo, Problem, Stop};

use super::between::stopped_key;
use super::data::Data;
use super::instance::AppInstance;
use super::outlook::Outlook;
use super::{Logs, Progress};
use crate::neighbours::Presence;
use crate::plan::Prepared;
use crate::play::{Checker, Player, Rules, Snapshot};
use crate::scope::AppContext;

/// How long after a check lost its connection the app's death may take to show.
pub const TIME_TO_DIE: Duration = Duration::from_millis(500);

/// The longest that an app which looks idle is still watched after the last check.
const LONGEST_LINGER: Duration = Duration::from_millis(250);
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// One instance of the app with its services, and uat.toml's setup and teardown for it.
///
/// It knows when each of those is due. The caller says how a case is played, since a run records
/// it, and chaos holds it to less. Dropping the session stops what it started.
pub struct AppSession {
    pub(super) instance: Arc<AppInstance>,
    pub(super) data: Data,
    /// The recipe whose setup or steps were the last to begin here.
    pub(super) recipe_under_way: Mutex<Option<Arc<str>>>,
    /// From before anything was started.
    pub(super) first_outlook: Outlook,
    /// From the beginning of each recipe whose teardown is still to come.
    pub(super) recipe_outlooks: Mutex<HashMap<Arc<str>, Outlook>>,
    /// A signal would break nothing off.
    pub(super) awaits_signal: AtomicBool,
    prepared: Arc<Prepared>,
    /// For attachments and logs.
    folder: PathBuf,
    setup: Option<Arc<Case>>,
    teardown: Option<Arc<Case>>,
    /// There from the moment the setup begins, which is when the teardown becomes owed.
    after_setup: Mutex<Option<Arc<OnceLock<Arc<AfterSetup>>>>>,
    /// What the work folder held when the app was first ready, and the build may have put there.
    built: OnceLock<Vec<PathBuf>>,
    /// How long its first start took.
    startup: OnceLock<Duration>,
}

/// What uat.toml's setup came to.
pub struct AfterSetup {
    /// What every recipe starts from.
    pub state: Snapshot,
    /// Why nothing can be played, if it failed.
    pub failure: Option<String>,
}

impl AppSession {
    /// Starts nothing yet. Which of a run's instances it is, `logs` says.
    ///
    /// Other `uat` processes take it to be writing to the app, until it [says](Self::presence) otherwise.
    pub fn new(prepared: &Arc<Prepared>, logs: Logs, folder: &Path) -> io::Result<Self> {
        Self::idle(prepared, logs, folder).inspect(|it| it.presence().set_writing(true))
    }

    /// The same, for a caller that says when it begins to write.
    pub fn idle(prepared: &Arc<Prepared>, logs: Logs, folder: &Path) -> io::Result<Self> {
        let project = &prepared.project;
        let number = logs.instance();
        let instance = AppInstance::new(prepared, logs, folder)?;
        Ok(Self {
            setup: fixture_for(project.setup.as_ref(), number),
            teardown: fixture_for(project.teardown.as_ref(), number),
            first_outlook: Outlook::of(&instance),
            recipe_outlooks: Mutex::default(),
            awaits_signal: AtomicBool::new(false),
            instance,
            data: Data::default(),
            recipe_under_way: Mutex::default(),
            prepared: prepared.clone(),
            folder: folder.to_owned(),
            after_setup: Mutex::default(),
            built: OnceLock::new(),
            startup: OnceLock::new(),
        })
    }

    pub fn context(&self) -> &Arc<AppContext> {
        &self.instance.context
    }

    pub fn presence(&self) -> &Arc<Presence> {
        &self.instance.presence
    }

    pub fn logs(&self) -> &Logs {
        &self.instance.logs
    }

    /// Runs the `build` lines. One instance does so for all.
    pub fn build(&self, progress: Progress<'_>) -> Result<(), Problem> {
        self.instance.build(progress)
    }

    /// Starts the services, then the app, each once the one before it is ready.
    pub fn start(&self, progress: Progress<'_>) -> Result<(), Problem> {
        let began = Instant::now();
        self.instance.start(progress)?;
        self.startup.get_or_init(|| began.elapsed());
        self.built
            .get_or_init(|| if self.may_build_in_workdir() { self.files() } else { Vec::new() });
        Ok(())
    }

    /// Makes checks against this app, with verifiers of its own.
    pub fn checker(&self) -> Checker {
        Checker::new(&self.prepared, &self.folder)
    }

    pub fn player(&self, rules: Arc<Rules>) -> Player {
        Player::new(self.checker(), rules)
    }

    fn setup_cell(&self) -> MutexGuard<'_, Option<Arc<OnceLock<Arc<AfterSetup>>>>> {
        lock(&self.after_setup)
    }

    /// Has `play` play uat.toml's setup, unless that was done. Others who ask meanwhile wait.
    pub fn set_up(
        &self,
        play: impl FnOnce(&Arc<Case>, &mut Snapshot) -> Result<(), String>,
    ) -> Arc<AfterSetup> {
        let cell = self.setup_cell().get_or_insert_default().clone();
        let after = cell.get_or_init(|| {
            let mut state = Snapshot::new(self.context());
            let failure = self.setup.as_ref().and_then(|case| play(case, &mut state).err());
            // Only a recipe's own setup leaves something stopped for its cases.
            Arc::make_mut(&mut state.sessions).remove(&stopped_key());
            // A verifier's settings may hold what the setup captured.
            state.scope.learn_secrets();
            Arc::new(AfterSetup { state, failure })
        });
        after.clone()
    }

    /// What the setup came to, if it has come to its end.
    pub fn after_setup(&self) -> Option<Arc<AfterSetup>> {
        self.setup_cell().as_ref()?.get().cloned()
    }

    /// What the setup left, or a blank state while it is not over.
    pub fn state(&self) -> Snapshot {
        self.after_setup().map_or_else(|| Snapshot::new(self.context()), |it| it.state.clone())
    }

    /// Makes the setup due again, with no teardown.
    pub fn forget_setup(&self) {
        self.setup_cell().take();
    }

    /// Has `play` play uat.toml's teardown, if the setup has begun. The setup is then due again.
    ///
    /// Its checks see all that has happened since the app was first started.
    pub fn tear_down(&self, play: impl FnOnce(&Arc<Case>, &Snapshot)) {
        let state = self.state();
        let is_owed = self.setup_cell().take().is_some();
        if is_owed && let Some(case) = &self.teardown {
            let outlook = Outlook::of(&self.instance);
            self.first_outlook.restore(&self.instance);
            play(case, &state);
            outlook.restore(&self.instance);
        }
    }

    /// Says so if the app or a service is known to have died. It asks nobody, so it costs nothing.
    pub fn known_death(&self) -> Option<Problem> {
        self.instance.death(Duration::ZERO)
    }

    /// Says so if the app or a service has died by now, or the app does within `wait`.
    pub fn death(&self, wait: Duration) -> Option<Problem> {
        self.instance.catch_up();
        self.instance.death(wait)
    }

    /// Says so if the app dies of the last check, which it may have answered first.
    ///
    /// A process that is crashing is busy, so this waits until none is, up to [`TIME_TO_DIE`]. A crash
    /// may also come of a timer or a database's reply, so it waits at least half as long as the app
    /// took to start: a runtime that is slow to start is slow to fail.
    pub fn death_after_last_check(&self) -> Option<Problem> {
        let linger = self.startup.get().map_or(Duration::ZERO, |it| LONGEST_LINGER.min(*it / 2));
        let began = Instant::now();
        let mut idle_looks = 0;
        // Work may pass from one thread to another during a look, so one is not enough.
        while idle_looks < 2 && began.elapsed() < TIME_TO_DIE && self.known_death().is_none() {
            let is_busy = self.instance.is_busy()?;
            idle_looks = if is_busy || began.elapsed() < linger { 0 } else { idle_looks + 1 };
            if interrupt::sleep(POLL_INTERVAL) {
                break;
            }
        }
        // With any wait at all, a port that has closed under a watcher counts too.
        self.death(Duration::from_nanos(1))
    }

    /// Stops the app, if it still runs, and starts it again. The services and the work folder stay.
    pub fn restart_app(&self, progress: Progress<'_>) -> Result<(), Problem> {
        self.instance.restart_app(progress)
    }

    /// Starts the app and its services anew on an empty work folder, as a new run would.
    pub fn restart_afresh(&self, progress: Progress<'_>) -> Result<(), Problem> {
        self.stop_or_fail()?;
        self.forget_setup();
        let built = self.built.get().map_or(&[][..], Vec::as_slice);
        for path in self.files().into_iter().filter(|it| !built.contains(it)) {
            // What stays is state, as a database elsewhere is, and the next check will show it.
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
        self.start(progress)
    }

    /// Stops the app, then the services in reverse. A problem says what could not be stopped.
    pub fn stop(&self) -> Vec<(Stop, Option<Problem>)> {
        self.instance.stop()
    }

    /// The same, for a caller that keeps no record: the first problem.
    pub fn stop_or_fail(&self) -> Result<(), Problem> {
        self.stop().into_iter().find_map(|(_, problem)| problem).map_or(Ok(()), Err)
    }

    /// Writes each log to the session's folder, masked.
    pub fn save_logs(&self) -> Result<(), String> {
        self.logs().save(&self.folder, &self.prepared.masker)
    }

    fn may_build_in_workdir(&self) -> bool {
        let project = &self.prepared.project;
        let mut names = project.processes().flat_map(|it| &it.build).flat_map(|it| it.names());
        names.any(|name| name == "workdir" || project.vars.contains_key(name))
    }

    fn files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.context().workdir()).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).collect()
    }
}

/// uat.toml's setup or teardown, as the case of one app instance.
pub(crate) fn fixture_for(case: Option<&Arc<Case>>, instance: usize) -> Option<Arc<Case>> {
    let case = case?;
    if instance == 0 {
        return Some(case.clone());
    }
    let id = CaseId::new(&format!("{}[{}]", case.family, instance + 1));
    Some(Arc::new(Case {
        info: Arc::new(CaseInfo { id, ..CaseInfo::clone(&case.info) }),
        ..Case::clone(case)
    }))
}
