//! Marks the runs that are played on an app with a host: a process, perhaps this one, whose services
//! can report a failure.
//!
//! The mark goes into the triage file before an answer is stored. It stays until the host
//! [takes it out](super::guests) as it ends, and until then the host has to [vouch](super::vouching)
//! for the run whenever that is judged. So whichever of the two is frozen or killed, and whenever,
//! the run does not pass on nobody's word.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard};

use uat_engine::neighbours::{Neighbours, Presence};
use uat_lang::source::Diagnostics;
use uat_process::lock;

use super::store::Locked;
use super::{Store, TesterRun};

pub(super) struct Hosts {
    store: Store,
    presence: Arc<Presence>,
    /// Whoever needs the store's lock too takes that first.
    neighbours: Mutex<Neighbours>,
    /// The ids of the other processes that a run has been marked for.
    others: Mutex<BTreeSet<String>>,
}

impl Hosts {
    pub fn new(presence: &Arc<Presence>, store: Store) -> Self {
        let neighbours = Neighbours::join(presence).into();
        Self { store, presence: presence.clone(), neighbours, others: Mutex::default() }
    }

    pub fn neighbours(&self) -> MutexGuard<'_, Neighbours> {
        lock(&self.neighbours)
    }

    /// Tells the hosts of the run, and marks it. Save it under the same lock, since they read it.
    pub fn play(&self, locked: &Locked, run: &TesterRun) -> Result<(), Diagnostics> {
        // Before the look: a host that is not yet seen to be leaving will then learn of the run.
        self.presence.note_play(self.store.run_name(run));
        let hosts = {
            let mut neighbours = self.neighbours();
            neighbours.look();
            neighbours.hosts()
        };
        if hosts.is_empty() {
            return Ok(());
        }
        locked.amend(|triage| hosts.iter().for_each(|host| triage.mark(run, host)))?;
        let own = self.presence.id();
        lock(&self.others).extend(hosts.into_iter().filter(|it| *it != own));
        Ok(())
    }

    /// Waits for the others to vouch, and gives the ids of the runs for which one does not.
    pub fn unvouched(&self) -> Result<BTreeSet<String>, Diagnostics> {
        let others = lock(&self.others).clone();
        if others.is_empty() {
            return Ok(BTreeSet::new());
        }
        let triage = self.store.settled_triage()?.triage;
        Ok(triage.marks().filter(|it| others.contains(it.host)).map(|it| it.run.into()).collect())
    }
}
