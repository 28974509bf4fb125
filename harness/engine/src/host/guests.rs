//! Holds what the services see go wrong against the runs that people play on this app from other
//! processes. The engine does not know how such a run is stored, so it is handed a [`GuestRuns`].

use std::io;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use uat_lang::check::Masker;
use uat_process::{Poller, lock};

use super::holder::Holder;
use super::late::problem_of;
use crate::neighbours::{Neighbours, Presence, RunName};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

static NEW_RUNS: OnceLock<fn() -> Box<dyn GuestRuns>> = OnceLock::new();

/// The runs that were played on one instance of the app. Each failure goes to them all.
pub trait GuestRuns: Send {
    fn include(&mut self, run: RunName);

    /// Takes the new failures, if there are any, and says whether each run now has all of them.
    fn record(&mut self, failures: Option<&uat_record::Problem>, masker: &Masker) -> bool;
}

/// Call it once, before any app is started.
pub fn register_guest_runs(new: fn() -> Box<dyn GuestRuns>) {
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
}

impl Guests {
    pub fn expect(presence: &Arc<Presence>, masker: &Arc<Masker>) -> io::Result<Self> {
        let state = Arc::new(Mutex::new(State {
            presence: presence.clone(),
            neighbours: Neighbours::join_as_host(presence),
            masker: masker.clone(),
            holders: Vec::new(),
            runs: None,
        }));
        let shared = state.clone();
        let poller = Poller::start("guests", POLL_INTERVAL, move || {
            lock(&shared).catch_up();
            POLL_INTERVAL
        })?;
        Ok(Self { _poller: poller, state })
    }

    pub fn follow(&self, holder: &Arc<Holder>) {
        lock(&self.state).holders.push(holder.clone());
    }

    /// Asks the services a last time, once the app has stopped.
    pub fn let_go(&self) {
        let mut state = lock(&self.state);
        if !state.holders.is_empty() {
            state.catch_up();
            state.holders.clear();
        }
    }
}

impl State {
    fn catch_up(&mut self) {
        let _ = self.presence.keep_posted();
        self.neighbours.look();
        if let Some(new) = NEW_RUNS.get() {
            for run in self.neighbours.take_runs_of_guests() {
                self.runs.get_or_insert_with(new).include(run);
            }
        }
        let is_recorded = self.runs.as_mut().is_none_or(|runs| {
            let failures = problem_of(&self.holders, Holder::failures_for_guests, &self.masker);
            runs.record(failures.as_ref(), &self.masker)
        });
        self.presence.set_behind(!is_recorded);
        if is_recorded {
            self.neighbours.answer_guests();
        }
    }
}
