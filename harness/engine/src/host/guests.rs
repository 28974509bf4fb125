//! Holds what the services see go wrong against the runs that people play on this app, from this
//! process or another. The engine does not know how such a run is stored, so it is handed a [`GuestRuns`].

use std::io;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use uat_lang::check::Masker;
use uat_process::{Poller, lock};
use uat_record::Problem;

use super::holder::Holder;
use super::late::problem_of;
use crate::neighbours::{Neighbours, Presence, RunName};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Takes the id of the instance.
type NewRuns = fn(String) -> Box<dyn GuestRuns>;

static NEW_RUNS: OnceLock<NewRuns> = OnceLock::new();

/// The runs that were played on one instance of the app. Each failure goes to them all.
pub trait GuestRuns: Send {
    fn include(&mut self, run: RunName);

    /// Takes the new failures, if there are any, and says whether each run now has all of them.
    /// `is_watching` says that the services are up, so that more may come.
    fn record(&mut self, failures: Option<&Problem>, is_watching: bool, masker: &Masker) -> bool;
}

/// Call it once, before any app is started.
pub fn register_guest_runs(new: NewRuns) {
    let _ = NEW_RUNS.set(new);
}

/// Looks after the guests from a thread of its own, whatever the process is busy with.
pub(super) struct Guests {
    _poller: Poller,
    state: Arc<Mutex<State>>,
}

struct State {
    presence: Arc<Presence>,
    neighbours: Neighbours,
    masker: Arc<Masker>,
    holders: Vec<Arc<Holder>>,
    /// There from the first guest on. Until then the services are not asked.
    runs: Option<Box<dyn GuestRuns>>,
    /// Whether a run lacks a failure.
    is_behind: bool,
}

impl Guests {
    pub fn expect(presence: &Arc<Presence>, masker: &Arc<Masker>) -> io::Result<Self> {
        let state = Arc::new(Mutex::new(State {
            presence: presence.clone(),
            neighbours: Neighbours::join_as_host(presence),
            masker: masker.clone(),
            holders: Vec::new(),
            runs: None,
            is_behind: false,
        }));
        let shared = state.clone();
        let poller = Poller::start("guests", POLL_INTERVAL, move || {
            lock(&shared).catch_up(true);
            POLL_INTERVAL
        })?;
        Ok(Self { _poller: poller, state })
    }

    pub fn follow(&self, holder: &Arc<Holder>) {
        let mut state = lock(&self.state);
        state.holders.push(holder.clone());
        // Runs from before a restart are marked again before the app can make a request.
        if state.runs.is_some() {
            state.catch_up(true);
        }
    }

    /// Asks the services from now on, without waiting for a guest.
    pub fn begin_to_ask(&self) {
        lock(&self.state).runs();
    }

    pub fn is_behind(&self) -> bool {
        lock(&self.state).is_behind
    }

    /// Asks the services a last time, once the app has stopped.
    pub fn let_go(&self) {
        let mut state = lock(&self.state);
        if !state.holders.is_empty() {
            state.catch_up(false);
            state.holders.clear();
        }
    }
}

impl Drop for Guests {
    /// In this order, so that no guest marks a run after the last marks were taken out.
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        state.presence.leave();
        if !std::thread::panicking() {
            state.catch_up(false);
        }
    }
}

impl State {
    fn runs(&mut self) -> Option<&mut Box<dyn GuestRuns>> {
        let new = NEW_RUNS.get()?;
        Some(self.runs.get_or_insert_with(|| new(self.presence.id())))
    }

    fn catch_up(&mut self, is_app_up: bool) {
        let _ = self.presence.keep_posted();
        self.neighbours.look();
        for run in self.neighbours.take_runs_of_guests() {
            if let Some(runs) = self.runs() {
                runs.include(run);
            }
        }
        if let Some(runs) = &mut self.runs {
            let failures = problem_of(&self.holders, Holder::failures_for_guests, &self.masker);
            let is_watching = is_app_up && !self.holders.is_empty();
            self.is_behind = !runs.record(failures.as_ref(), is_watching, &self.masker);
        }
    }
}
