//! One playing of a plan against apps that are up: starts the jobs and waits for them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use uat_process::interrupt;
use uat_record::Reason;

use super::Options;
use super::job::Job;
use super::schedule::{Schedule, Sharing, Skip};
use crate::host::AppSession;
use crate::plan::{Plan, Prepared};
use crate::play::Rules;
use crate::store::Recorder;

/// How long teardowns get after a signal. A CI system's SIGKILL follows within about ten seconds.
pub(super) const TEARDOWN_AFTER_SIGNAL: Duration = Duration::from_secs(3);
/// How often a wait for the jobs looks for a signal.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Deeply nested observations are judged by recursion.
pub(super) const STACK_BYTES: usize = 16 << 20;

/// What the jobs share.
pub(super) struct Round {
    /// Under `--watch` this is newer than the one that the apps were started with.
    pub prepared: Arc<Prepared>,
    pub plan: Plan,
    pub rules: Arc<Rules>,
    pub fail_fast: bool,
    /// How many jobs play side by side.
    pub jobs: usize,
    pub recorder: Arc<Recorder>,
    pub apps: Vec<Arc<AppSession>>,
    /// For each of `apps`, whether its death has been recorded.
    deaths_told: Vec<AtomicBool>,
    pub schedule: Schedule,
    /// The apps are stopped after this round, so uat.toml's teardown is due.
    pub is_their_last: bool,
    skip: OnceLock<Skip>,
}

impl Round {
    pub fn new(
        prepared: &Arc<Prepared>,
        plan: &Plan,
        options: &Options,
        jobs: usize,
        apps: &[Arc<AppSession>],
        recorder: &Arc<Recorder>,
        is_their_last: bool,
    ) -> Arc<Self> {
        Arc::new(Self {
            prepared: prepared.clone(),
            plan: plan.clone(),
            rules: Arc::new(options.rules.clone()),
            fail_fast: options.fail_fast,
            jobs,
            recorder: recorder.clone(),
            apps: apps.to_vec(),
            deaths_told: apps.iter().map(|_| AtomicBool::new(false)).collect(),
            schedule: Schedule::new(
                plan,
                Sharing {
                    is_exclusive: &|case| prepared.is_exclusive(case),
                    resets: prepared.project.resets(),
                },
            ),
            is_their_last,
            skip: OnceLock::new(),
        })
    }

    /// Why no further case is to be played.
    pub fn skip(&self) -> Option<Skip> {
        if !self.recorder.is_writing() {
            self.skip_the_rest(Skip {
                reason: Reason::Interrupted,
                why: "its evidence could not be kept".into(),
            });
        }
        if interrupt::signal().is_some() {
            self.skip_the_rest(Skip {
                reason: Reason::Interrupted,
                why: "the run was interrupted".into(),
            });
        }
        self.skip.get().cloned()
    }

    pub fn skip_the_rest(&self, skip: Skip) {
        self.skip.get_or_init(|| skip);
    }

    /// Plays the plan. On a signal it calls `interrupted`, and then goes on with the teardowns alone.
    pub fn play(self: &Arc<Self>, interrupted: impl FnOnce()) {
        self.run_jobs(self.jobs, Job::work, || interrupt::signal().is_some());
        if interrupt::signal().is_some() {
            self.schedule.abandon();
            interrupted();
        }
        let mut deadline = None;
        self.run_jobs(self.apps.len(), Job::close, || {
            interrupt::signal().is_some()
                && (interrupt::hurried()
                    || *deadline.get_or_insert_with(|| Instant::now() + TEARDOWN_AFTER_SIGNAL)
                        < Instant::now())
        });
        let deaths = side_by_side(&self.apps, |app| app.death_after_last_check());
        for (index, death) in deaths.into_iter().enumerate() {
            if let Some(problem) = death
                && self.is_first_to_tell_of_death(index)
            {
                self.recorder.problem(problem);
            }
        }
    }

    /// Whether nobody has yet recorded that this one of the apps died. The caller then does.
    pub fn is_first_to_tell_of_death(&self, app: usize) -> bool {
        !self.deaths_told[app].swap(true, Ordering::SeqCst)
    }

    /// Runs `count` jobs until all are done, or it is time to `give_up`. A job that is stuck in a
    /// call is left behind; its keepers end what it started when `uat` exits. Meanwhile this thread
    /// records the events that the jobs leave to it.
    fn run_jobs(self: &Arc<Self>, count: usize, duty: fn(Job), mut give_up: impl FnMut() -> bool) {
        let (done, all_done) = mpsc::channel::<()>();
        for index in 0..count {
            let (round, done) = (self.clone(), done.clone());
            let number = u32::try_from(index).unwrap_or(u32::MAX);
            let thread =
                std::thread::Builder::new().name(format!("job {index}")).stack_size(STACK_BYTES);
            let spawned = thread.spawn(move || {
                let job = || duty(Job::new(round.clone(), number, index % round.apps.len()));
                if std::panic::catch_unwind(std::panic::AssertUnwindSafe(job)).is_err() {
                    round.break_off("a job of the harness crashed; this is a bug in uat".into());
                }
                drop(round);
                drop(done);
            });
            if let Err(error) = spawned {
                self.break_off(format!("cannot start a job: {error}"));
            }
        }
        drop(done);
        while all_done.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) && !give_up() {
            self.recorder.catch_up();
        }
        self.recorder.catch_up();
    }

    fn break_off(&self, message: String) {
        self.recorder.trouble(message);
        self.schedule.abandon();
    }
}

/// Does something for each instance at once.
pub(super) fn side_by_side<I: Sync, T: Send>(apps: &[I], act: impl Fn(&I) -> T + Sync) -> Vec<T> {
    if let [only] = apps {
        return vec![act(only)];
    }
    std::thread::scope(|threads| {
        let running: Vec<_> = apps.iter().map(|it| threads.spawn(|| act(it))).collect();
        running
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
