//! Holds the app's death against the runs that were being played then, and those played until it is back.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use uat_lang::source::Diagnostics;

use crate::human::TesterRun;
use crate::human::service_failures::record_death;
use crate::human::store::{Locked, Store};

/// How long it may take for a death to be known, if the app is another process's.
const TIME_TO_LEARN: Duration = Duration::from_secs(1);

/// Whoever needs the store's lock too takes that first.
pub struct Deaths {
    /// How the app or a service died, while it is down.
    pub how: Option<String>,
    last_alive: Instant,
    /// By run, when it was last played on.
    played: HashMap<String, Instant>,
}

impl Deaths {
    pub fn new() -> Self {
        Self { how: None, last_alive: Instant::now(), played: HashMap::new() }
    }

    pub fn note_life(&mut self) {
        (self.how, self.last_alive) = (None, Instant::now());
    }

    pub fn note_play(&mut self, locked: &Locked, run: &TesterRun) -> Result<(), Diagnostics> {
        self.played.insert(run.id().to_owned(), Instant::now());
        self.how.iter().try_for_each(|how| record_death(locked, run, how))
    }

    /// A run that is finished by now may not have been when the app died.
    pub fn record(&self, store: &Store, locked: &Locked) -> Result<(), Diagnostics> {
        let Some(how) = &self.how else { return Ok(()) };
        let mut found = Diagnostics::default();
        for (id, played) in &self.played {
            let run = found.keep(store.run(id)).flatten();
            let is_recent = *played + TIME_TO_LEARN > self.last_alive;
            if let Some(run) = run.filter(|it| is_recent || it.finished_at().is_none()) {
                found.keep(record_death(locked, &run, how));
            }
        }
        found.bail()
    }
}
