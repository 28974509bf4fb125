//! The live app: plays a route and a request against it, restarts it, and gives it a fresh state.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use uat_engine::app;
use uat_engine::host::AppInstance;
use uat_engine::plan::Prepared;
use uat_engine::play::{CheckOutcome, CheckStatus, Checker, Role, Sessions, why_it_failed};
use uat_engine::scope::Scope;
use uat_engine::store::Recorder;
use uat_plugin_api::ErrorKind;
use uat_process::interrupt;
use uat_record::{CheckRecord, Problem, Reason};

use super::step::Step;
use super::target::{Route, replay};
use super::{Settings, guard};

/// How long after a lost connection the app's death may take to show.
const DYING: Duration = Duration::from_millis(500);
const LOG_LINES: usize = 30;

/// Why nothing more can be tried.
pub enum Abort {
    Interrupted,
    App(Problem),
    /// uat.toml's setup failed.
    Setup(Box<Failed>),
}

/// A step that did not hold.
#[derive(Clone)]
pub struct Failed {
    pub reason: Reason,
    pub why: String,
    pub record: Option<CheckRecord>,
}

impl Failed {
    pub fn of(made: &CheckOutcome) -> Option<Box<Self>> {
        let CheckStatus::Failed(reason) = made.status else { return None };
        let record = Some(made.record.clone());
        Some(Box::new(Self { reason, why: why_it_failed(&made.record), record }))
    }
}

/// What came of a request.
pub struct Trial {
    /// The request as it was made, or the step before it that failed.
    pub made: Result<CheckOutcome, Box<Failed>>,
    /// Whether its verifier had cookies to send.
    pub had_cookies: bool,
    /// How the app ended, if it did.
    pub death: Option<String>,
    /// The end of what the app logged meanwhile.
    pub log: String,
}

pub struct TrialPlayer<'a> {
    prepared: &'a Arc<Prepared>,
    stage: &'a AppInstance,
    recorder: &'a Recorder,
    settings: &'a Settings,
    checker: Checker,
    /// What uat.toml's setup left, once it has been played.
    base: Option<(Scope, Sessions)>,
    /// The recipes whose earlier ones have been played on this state of the app.
    readied: HashSet<Arc<str>>,
    /// Whether a request has been made since the app's state was new.
    touched: bool,
    /// What the work folder held when the app was first ready, and the build may have put there.
    built: Vec<PathBuf>,
    /// Where `{{uuid}}` comes from, if it is to be the same in every run.
    pub uuids: Option<fastrand::Rng>,
}

impl<'a> TrialPlayer<'a> {
    pub fn new(
        prepared: &'a Arc<Prepared>,
        stage: &'a AppInstance,
        recorder: &'a Recorder,
        settings: &'a Settings,
    ) -> Self {
        let project = &prepared.project;
        let builds_there = project
            .processes()
            .flat_map(|it| &it.build)
            .flat_map(|it| it.names())
            .any(|name| name == "workdir" || project.vars.contains_key(name));
        let built = entries(stage).ok().filter(|_| builds_there).unwrap_or_default();
        let seeded = !project.vars.contains_key("uuid");
        Self {
            checker: Checker::new(prepared, &recorder.folder),
            base: None,
            readied: HashSet::new(),
            touched: false,
            built,
            uuids: seeded.then(|| fastrand::Rng::with_seed(settings.seed)),
            prepared,
            stage,
            recorder,
            settings,
        }
    }

    /// Plays the route and the `requests`, of which the last is the one on trial, and then waits
    /// up to `settle` for the app to die of it. An app that is dead or hangs is restarted.
    pub fn trial(
        &mut self,
        route: &Route,
        requests: &[Step],
        settle: Duration,
    ) -> Result<Trial, Abort> {
        let log = self.stage.logs.app();
        let mark = log.mark();
        if !route.earlier.is_empty() && self.readied.insert(route.recipe.id.clone()) {
            // They may have been played already. If they are missed, the request will show it.
            let mut scope = self.begin(route)?;
            self.play_all(&route.earlier, &mut scope);
        }
        let mut scope = self.begin(route)?;
        self.touched = true;
        let (request, leading) = requests.split_last().expect("a trial has a request");
        let led = self.play(route.before.iter().chain(leading), &mut scope);
        let sessions = self.checker.sessions().unwrap_or_default();
        let made = led.and_then(|()| self.make(request, &mut scope));

        let error = made.as_ref().ok().and_then(|it| it.error);
        let lost = match &made {
            Ok(_) => matches!(error, Some(ErrorKind::Unavailable | ErrorKind::Other)),
            Err(failed) => failed.reason == Reason::VerifierError,
        };
        let death = self.death(if lost { DYING.max(settle) } else { settle });
        let log = log.between(mark, log.mark(), LOG_LINES, &self.prepared.masker);
        let trial = Trial { made, had_cookies: sessions.contains_key(request.kind()), death, log };
        let broken = trial.death.is_some() || error == Some(ErrorKind::Timeout);
        if broken && interrupt::signal().is_none() && self.prepared.project.app.start.is_some() {
            self.recorder.progress("Restarting the app");
            self.checker = Checker::new(self.prepared, &self.recorder.folder);
            self.checker.begin(&sessions);
            // A service may be what died.
            if self.stage.restart_app(&|_| {}).is_err()
                || self.stage.death(Duration::ZERO).is_some()
            {
                self.renew()?;
            }
        }
        self.play_all(&route.teardown, &mut scope);
        if broken {
            self.tear_down();
        }
        interrupt::signal().map_or(Ok(trial), |_| Err(Abort::Interrupted))
    }

    /// Says how the app ended, if it does within `wait`.
    pub fn death(&self, wait: Duration) -> Option<String> {
        if !wait.is_zero() {
            self.stage.catch_up();
        }
        let death = self.stage.death(wait).map(|it| it.headline().to_owned());
        // An app that has detached, or that somebody else started, shows only by its port.
        let url = self.stage.context.url().filter(|_| !wait.is_zero());
        death.or_else(|| app::tcp_probe(&url?).err().map(|_| "the app stopped listening".into()))
    }

    fn blank_scope(&self) -> Scope {
        Scope::new(&self.stage.context)
    }

    /// Starts the app and its services anew on an empty work folder, as a run would.
    pub fn renew(&mut self) -> Result<(), Abort> {
        if interrupt::signal().is_some() {
            return Err(Abort::Interrupted);
        }
        if !std::mem::take(&mut self.touched) {
            return Ok(());
        }
        self.tear_down();
        self.checker = Checker::new(self.prepared, &self.recorder.folder);
        if let Some(problem) = self.stage.stop().into_iter().find_map(|(_, problem)| problem) {
            return Err(Abort::App(problem));
        }
        for path in entries(self.stage).into_iter().flatten().filter(|it| !self.built.contains(it))
        {
            // What stays is state, as a database elsewhere is, and the next request will show it.
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
        self.stage.start(&|_| {}).map_err(Abort::App)
    }

    /// Plays uat.toml's teardown, if its setup was played.
    pub fn tear_down(&mut self) {
        self.readied.clear();
        if let Some((mut scope, sessions)) = self.base.take() {
            self.checker.begin(&sessions);
            self.play_all(&replay(self.prepared, &self.prepared.project.teardown), &mut scope);
        }
    }

    /// Puts the verifiers where uat.toml's setup leaves them, and gives the recipe's scope.
    fn begin(&mut self, route: &Route) -> Result<Scope, Abort> {
        if self.base.is_none() && self.set_up().is_err() {
            // What an earlier setup left, in this run or one with the same seed, may be in the way.
            let seeded = self.uuids.take();
            self.renew()?;
            let again = self.set_up();
            self.uuids = seeded.filter(|_| !self.setup_names_uuid());
            again.map_err(Abort::Setup)?;
        }
        let (base, sessions) =
            self.base.clone().unwrap_or((self.blank_scope(), Sessions::default()));
        self.checker.begin(&sessions);
        Ok(self.with_uuid(base.for_recipe(route.recipe.fallback_url())))
    }

    fn setup_names_uuid(&self) -> bool {
        let steps = replay(self.prepared, &self.prepared.project.setup);
        steps.iter().flat_map(Step::needs).any(|name| name == "uuid")
    }

    fn set_up(&mut self) -> Result<(), Box<Failed>> {
        let mut scope = self.with_uuid(self.blank_scope());
        self.checker.begin(&Sessions::default());
        let played = self.play(&replay(self.prepared, &self.prepared.project.setup), &mut scope);
        self.base = Some((scope, self.checker.sessions().unwrap_or_default()));
        played
    }

    fn with_uuid(&mut self, mut scope: Scope) -> Scope {
        if !self.prepared.project.vars.contains_key("uuid") {
            let bytes = self.uuids.as_mut().map_or_else(|| fastrand::u128(..), |it| it.u128(..));
            let uuid = uuid::Builder::from_random_bytes(bytes.to_be_bytes()).into_uuid();
            scope.capture("uuid", Some(uuid.to_string().into()));
        }
        scope
    }

    /// Plays steps up to the first that fails.
    fn play<'s>(
        &mut self,
        steps: impl IntoIterator<Item = &'s Step>,
        scope: &mut Scope,
    ) -> Result<(), Box<Failed>> {
        steps
            .into_iter()
            .try_for_each(|step| Failed::of(&self.make(step, scope)?).map_or(Ok(()), Err))
    }

    fn play_all(&mut self, steps: &[Step], scope: &mut Scope) {
        for step in steps {
            let _ = self.make(step, scope);
        }
    }

    /// Every check of a chaos run is made here, so that none goes out without the guard.
    fn make(&mut self, step: &Step, scope: &mut Scope) -> Result<CheckOutcome, Box<Failed>> {
        let mut step = step.clone();
        if step.is_http {
            let (project, url) = (&self.prepared.project, self.stage.context.url());
            let hosts = guard::hosts(project, url.as_deref(), &self.settings.allowed_hosts);
            step.params.insert("hosts".into(), hosts.into());
        }
        self.checker.make(&step.to_check(), Role::SCENARIO, scope).map_err(|unbound| {
            let why = format!("it needs `{}`, which was not captured", unbound.name);
            Box::new(Failed { reason: Reason::Unverifiable, why, record: None })
        })
    }
}

fn entries(stage: &AppInstance) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(stage.context.workdir())?.map(|entry| Ok(entry?.path())).collect()
}
