//! Plays a route and a request against the app, restarts it, and gives it a fresh state.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;
use uat_engine::app::tcp_probe;
use uat_engine::host::{AppSession, Slot, TIME_TO_DIE};
use uat_engine::plan::Prepared;
use uat_engine::play::{
    CheckOutcome, CheckStatus, Checker, OnFailure, Role, Sessions, Snapshot, Turn, walk,
    why_it_failed,
};
use uat_engine::scope::{Obstacle, Scope};
use uat_engine::store::Recorder;
use uat_plugin_api::ErrorKind;
use uat_plugin_api::request::InputLimits;
use uat_process::interrupt;
use uat_record::{CheckRecord, Problem, Reason};

use super::request::Request;
use super::step::Step;
use super::target::{Route, replay};
use super::{Settings, guard};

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
    /// The guard kept it from being sent.
    pub out_of_bounds: bool,
}

impl Failed {
    pub fn new(reason: Reason, why: impl Into<String>, record: Option<CheckRecord>) -> Self {
        Self { reason, why: why.into(), record, out_of_bounds: false }
    }

    fn by(obstacle: Obstacle) -> Box<Self> {
        let (reason, why) = obstacle.into_verdict();
        // Nothing else is on record as having failed.
        let reason = if reason == Reason::Blocked { Reason::Unverifiable } else { reason };
        Box::new(Self::new(reason, why, None))
    }

    /// A missed expectation of a step with a known bug is that bug.
    pub fn in_step(mut self: Box<Self>, step: &Step) -> Box<Self> {
        if step.known_bug && self.reason == Reason::Expectation {
            self.reason = Reason::KnownBug;
        }
        self
    }

    pub fn of(made: &CheckOutcome) -> Option<Box<Self>> {
        let CheckStatus::Failed(reason) = made.status else { return None };
        let record = Some(made.record.clone());
        let out_of_bounds = made.error == Some(ErrorKind::OutOfBounds);
        Some(Box::new(Self { reason, why: why_it_failed(&made.record), record, out_of_bounds }))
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
    app: &'a AppSession,
    recorder: &'a Recorder,
    settings: &'a Settings,
    checker: Checker,
    /// The recipes whose earlier ones have been played on this state of the app.
    readied: HashSet<Arc<str>>,
    /// Whether a request has been made since the app's state was new.
    touched: bool,
    /// Whether `reset = true` has saved the data that uat.toml's setup left.
    has_saved: bool,
    /// What the services have held against the app, and nobody has taken yet.
    service_failures: Vec<String>,
    /// Whether a reset may stand in for a restart. It may not where the app keeps state elsewhere.
    pub trusts_reset: bool,
    /// Where `{{uuid}}` comes from, if it is to be the same in every run.
    pub uuids: Option<fastrand::Rng>,
}

impl<'a> TrialPlayer<'a> {
    pub fn new(
        prepared: &'a Arc<Prepared>,
        app: &'a AppSession,
        recorder: &'a Recorder,
        settings: &'a Settings,
    ) -> Self {
        let seeded = !prepared.project.vars.contains_key("uuid");
        app.watch_services();
        Self {
            service_failures: Vec::new(),
            checker: app.checker(),
            readied: HashSet::new(),
            touched: false,
            has_saved: false,
            trusts_reset: true,
            uuids: seeded.then(|| fastrand::Rng::with_seed(settings.seed)),
            prepared,
            app,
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
        let log = self.app.logs().app();
        let mark = log.mark();
        if !route.earlier.is_empty() && self.readied.insert(route.recipe.id.clone()) {
            // They may have been played already. If they are missed, the request will show it.
            let mut scope = self.begin(route)?;
            self.play_all(&route.earlier, &mut scope);
        }
        let mut scope = self.begin(route)?;
        self.touched = true;
        let request = requests.last().expect("a trial has a request");
        let (made, sessions) =
            self.lead_to_request(&[&route.before, requests].concat(), &mut scope);

        let error = made.as_ref().ok().and_then(|it| it.error);
        let lost = match &made {
            Ok(_) => matches!(error, Some(ErrorKind::Unavailable | ErrorKind::Other)),
            Err(failed) => failed.reason == Reason::VerifierError,
        };
        let death = self.death(if lost { TIME_TO_DIE.max(settle) } else { settle });
        let log = log.between(mark, log.mark(), LOG_LINES, &self.prepared.masker);
        let trial = Trial { made, had_cookies: sessions.contains_key(request.kind()), death, log };
        let broken = trial.death.is_some() || error == Some(ErrorKind::Timeout);
        if broken && interrupt::signal().is_none() && self.prepared.project.app.start.is_some() {
            self.recorder.progress("Restarting the app");
            self.checker = self.app.checker();
            self.checker.begin(&sessions);
            // A service may be what died.
            if self.app.restart_app(&|_| {}).is_err() || self.app.known_death().is_some() {
                self.renew()?;
            }
        }
        self.play_all(&route.teardown, &mut scope);
        if broken {
            self.tear_down();
        }
        interrupt::signal().map_or(Ok(trial), |_| Err(Abort::Interrupted))
    }

    /// What a contract allows for the inputs of the request that was last on trial.
    pub fn input_limits(&mut self, request: Request) -> Result<Vec<InputLimits>, String> {
        let mut data = request.data.clone();
        data.method = request.method();
        self.checker.input_limits(request.step.kind(), &data).map_err(|error| error.message)
    }

    /// Says how the app ended, if it does within `wait`.
    pub fn death(&self, wait: Duration) -> Option<String> {
        if wait.is_zero() {
            return self.app.known_death().map(|it| it.headline().to_owned());
        }
        self.app.death(wait).map(|it| it.headline().to_owned()).or_else(|| {
            // An app that has detached, or that somebody else started, shows only by its port.
            let probed = tcp_probe(&self.app.context().url()?);
            probed.err().map(|_| "the app stopped listening".into())
        })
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
        self.checker = self.app.checker();
        let (stopped, failure) = self.app.stop_or_fail_and_ask();
        self.service_failures.extend(failure.map(|it| it.message));
        stopped.and_then(|()| self.app.restart_afresh(&|_| {})).map_err(Abort::App)?;
        self.app.watch_services();
        Ok(())
    }

    /// What the services have held against the app since this was last asked, a line each.
    pub fn take_service_failures(&mut self) -> Vec<String> {
        self.service_failures.extend(self.app.late_failure().map(|it| it.message));
        let failures = std::mem::take(&mut self.service_failures);
        let lines: IndexSet<_> = failures.iter().flat_map(|it| it.lines()).collect();
        lines.into_iter().map(str::to_owned).collect()
    }

    /// Whether [`Self::rewind`] would leave the app running.
    pub fn rewinds_by_reset(&self) -> bool {
        self.has_saved && self.trusts_reset
    }

    /// Puts the data back as uat.toml's setup left it: by a reset if it can, or else by a restart.
    pub fn rewind(&mut self) -> Result<(), Abort> {
        if self.rewinds_by_reset() && interrupt::signal().is_none() {
            self.checker.release();
            self.readied.clear();
            if self.app.restore_data(Slot::Project).is_ok() {
                return Ok(());
            }
        }
        self.renew()
    }

    /// Plays uat.toml's teardown, if its setup was played.
    pub fn tear_down(&mut self) {
        self.has_saved = false;
        self.readied.clear();
        self.app.tear_down(|case, state| {
            self.checker.begin(&state.sessions);
            self.play_all(&replay(self.prepared, [case]), &mut state.scope.clone());
        });
    }

    /// Puts the verifiers where uat.toml's setup leaves them, and gives the recipe's scope.
    fn begin(&mut self, route: &Route) -> Result<Scope, Abort> {
        if self.set_up().is_err() {
            // What an earlier setup left, in this run or one with the same seed, may be in the way.
            let seeded = self.uuids.take();
            self.renew()?;
            self.app.forget_setup();
            let again = self.set_up();
            if !self.setup_names_uuid() {
                self.uuids = seeded;
            }
            again.map_err(Abort::Setup)?;
        }
        let Snapshot { scope, sessions } = self.app.state();
        let mut scope = scope.for_recipe(route.recipe.fallback_url());
        self.app.start_the_stopped().map_err(Abort::App)?;
        self.app.begin(None, &sessions).map_err(Abort::App)?;
        self.checker.begin(&sessions);
        self.draw_uuid(&mut scope);
        scope.begin_recipe(&route.recipe.vars);
        Ok(scope)
    }

    fn setup_names_uuid(&self) -> bool {
        let steps = replay(self.prepared, &self.prepared.project.setup);
        steps.iter().flat_map(Step::needs).any(|name| name == "uuid")
    }

    /// Plays uat.toml's setup, if it is due.
    fn set_up(&mut self) -> Result<(), Box<Failed>> {
        let mut played = Ok(());
        let is_due = self.app.after_setup().is_none();
        self.app.set_up(|case, state| {
            self.draw_uuid(&mut state.scope);
            self.checker.begin(&state.sessions);
            played = self.play(&replay(self.prepared, [case]), &mut state.scope);
            state.sessions = self.checker.sessions().unwrap_or_default();
            played.as_ref().copied().map_err(|failed| failed.why.clone())
        });
        if is_due && played.is_ok() && self.prepared.project.resets() {
            self.checker.release();
            self.has_saved = self.app.save_data(Slot::Project).is_ok_and(|databases| databases > 0);
        }
        played
    }

    fn draw_uuid(&mut self, scope: &mut Scope) {
        if !self.prepared.project.vars.contains_key("uuid") {
            let bytes = self.uuids.as_mut().map_or_else(|| fastrand::u128(..), |it| it.u128(..));
            let uuid = uuid::Builder::from_random_bytes(bytes.to_be_bytes()).into_uuid();
            scope.capture("uuid", Some(uuid.to_string().into()));
        }
    }

    /// Plays steps up to the first time that the last is due, and gives the sessions before it too.
    fn lead_to_request(
        &mut self,
        steps: &[Step],
        scope: &mut Scope,
    ) -> (Result<CheckOutcome, Box<Failed>>, Sessions) {
        let mut request = None;
        let led = self.walk(steps, OnFailure::Stop, scope, |this, at, scope| {
            if at + 1 < steps.len() {
                return this.hold(&steps[at], scope).map(|()| true);
            }
            let sessions = this.checker.sessions().unwrap_or_default();
            request = Some((this.make(&steps[at], scope), sessions));
            Ok(false)
        });
        request.unwrap_or_else(|| {
            let left_out =
                || Box::new(Failed::new(Reason::Condition, "its `if` does not hold", None));
            (Err(led.err().unwrap_or_else(left_out)), self.checker.sessions().unwrap_or_default())
        })
    }

    /// Plays steps up to the first that fails.
    fn play(&mut self, steps: &[Step], scope: &mut Scope) -> Result<(), Box<Failed>> {
        self.walk(steps, OnFailure::Stop, scope, |this, at, scope| {
            this.hold(&steps[at], scope).map(|()| true)
        })
    }

    fn play_all(&mut self, steps: &[Step], scope: &mut Scope) {
        let _ = self.walk(steps, OnFailure::GoOn, scope, |this, at, scope| {
            this.hold(&steps[at], scope).map(|()| true)
        });
    }

    /// Has `play` play each step that is due, and say whether to go on. The error is the first.
    fn walk(
        &mut self,
        steps: &[Step],
        on_failure: OnFailure,
        scope: &mut Scope,
        mut play: impl FnMut(&mut Self, usize, &mut Scope) -> Result<bool, Box<Failed>>,
    ) -> Result<(), Box<Failed>> {
        let checks: Vec<_> = steps.iter().map(|step| step.check.clone()).collect();
        let mut first = None;
        walk(&checks, on_failure, scope, &mut |turn, scope| {
            let played = match turn {
                Turn::Due { at, .. } => play(self, at, scope),
                Turn::LeftOut { .. } => Ok(true),
                Turn::Stopped { obstacle, .. } => Err(Failed::by(obstacle)),
            };
            played.map_err(|failed| _ = first.get_or_insert(failed)).unwrap_or(false)
        });
        first.map_or(Ok(()), Err)
    }

    fn hold(&mut self, step: &Step, scope: &mut Scope) -> Result<(), Box<Failed>> {
        Failed::of(&self.make(step, scope)?).map_or(Ok(()), |failed| Err(failed.in_step(step)))
    }

    /// Every check of a chaos run is made here, so that none goes out without the guard.
    fn make(&mut self, step: &Step, scope: &mut Scope) -> Result<CheckOutcome, Box<Failed>> {
        let mut step = step.clone();
        if step.is_http {
            let (project, url) = (&self.prepared.project, self.app.context().url());
            let hosts = guard::hosts(project, url.as_deref(), &self.settings.allowed_hosts);
            step.params.insert("hosts".into(), hosts.into());
        }
        let made = self.checker.make(&step.to_check(), Role::SCENARIO, scope);
        made.map_err(|unbound| Failed::by(scope.obstacle(unbound, &step.check.origin)))
    }
}
