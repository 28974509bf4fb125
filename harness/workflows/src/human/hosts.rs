//! Marks the runs that are played on another process's app, until that process vouches for them.
//!
//! The mark goes into the triage file before an answer is stored, and the host
//! [takes it out](super::guests) once it has recorded what its services have seen since. So whichever
//! of the two is frozen or killed, and whenever, the run does not pass on nobody's word.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use uat_engine::neighbours::{Neighbours, Presence};
use uat_lang::source::Diagnostics;
use uat_process::lock;

use super::store::Locked;
use super::{Store, TesterRun};

/// How often the hosts are asked for a sign of life. One that is only slow takes its marks out again.
const PULSE: Duration = Duration::from_millis(400);

pub(super) struct Hosts {
    store: Store,
    presence: Arc<Presence>,
    /// Whoever needs the store's lock too takes that first.
    state: Mutex<State>,
}

struct State {
    neighbours: Neighbours,
    /// By id.
    hosts: BTreeMap<String, Host>,
    /// The number of the last question, and when it was asked.
    question: (usize, Instant),
    /// What the triage file still lacks: by the ids of a host and a run, the run to mark, or nothing
    /// for a mark to take out.
    due: BTreeMap<(String, String), Option<TesterRun>>,
}

#[derive(Default)]
struct Host {
    /// By id, those that were played while it lived.
    runs: BTreeMap<String, TesterRun>,
    /// Its last answer when they were marked for its silence. One silence marks them once, since a
    /// person may overrule that.
    silent_after: Option<usize>,
}

impl Hosts {
    pub fn new(presence: &Arc<Presence>, store: Store) -> Self {
        let state = State {
            neighbours: Neighbours::join(presence),
            hosts: BTreeMap::new(),
            question: (0, Instant::now()),
            due: BTreeMap::new(),
        };
        Self { store, presence: presence.clone(), state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Marks the run, does `save`, and then tells the hosts, which read the run from its file.
    pub fn play<T>(&self, locked: &Locked, run: &TesterRun, save: impl FnOnce() -> T) -> T {
        let mut state = self.state();
        state.neighbours.look();
        for id in state.neighbours.hosts() {
            state.hosts.entry(id.clone()).or_default().runs.insert(run.id().into(), run.clone());
            state.due.insert((id, run.id().into()), Some(run.clone()));
        }
        // No answer is lost over this: `follow` tries again, and tells of the trouble.
        let _ = state.write(locked);
        let saved = save();
        self.presence.note_play(self.store.run_name(run));
        saved
    }

    /// To be called often, since the app may make a request after the last answer. Marks the runs
    /// of each host that has fallen silent.
    pub fn follow(&self) -> Result<(), Diagnostics> {
        let mut state = self.state();
        let (question, asked_at) = state.question;
        let is_time = asked_at.elapsed() > PULSE && !state.hosts.is_empty();
        state.review(|answer| is_time && answer < question);
        if is_time {
            state.question = (state.neighbours.ask_hosts(), Instant::now());
        }
        self.write(state)
    }

    /// Marks every run, for its hosts to vouch for all that has happened by now.
    pub fn mark_all(&self) -> Result<(), Diagnostics> {
        let mut state = self.state();
        state.review(|_| false);
        let State { hosts, due, .. } = &mut *state;
        for (id, host) in hosts.iter().filter(|it| it.1.silent_after.is_none()) {
            due.extend(host.marks(id));
        }
        self.write(state)
    }

    /// The ids of the runs that one of these hosts has yet to vouch for.
    pub fn unvouched(&self) -> Result<BTreeSet<String>, Diagnostics> {
        let state = self.state();
        let mut runs = BTreeSet::new();
        for (id, host) in &state.hosts {
            let marks = self.store.marks_of(id)?;
            runs.extend(marks.into_iter().map(|it| it.run).filter(|it| host.runs.contains_key(it)));
        }
        Ok(runs)
    }

    fn write(&self, state: MutexGuard<'_, State>) -> Result<(), Diagnostics> {
        if state.due.is_empty() {
            return Ok(());
        }
        drop(state);
        let locked = self.store.lock()?;
        self.state().write(&locked)
    }
}

impl State {
    /// `is_overdue` is given the number of a host's last answer.
    fn review(&mut self, is_overdue: impl Fn(usize) -> bool) {
        let Self { neighbours, hosts, due, .. } = self;
        neighbours.look();
        hosts.retain(|id, host| {
            let Some(answer) = neighbours.last_answer_of(id) else {
                // It has taken out its marks, but for any that was made as it ended. If it was
                // silent, it may have been unable to record a failure.
                if host.silent_after.is_none() {
                    due.extend(host.marks(id).map(|(key, _)| (key, None)));
                }
                return false;
            };
            host.silent_after.take_if(|it| *it != answer);
            if host.silent_after.is_none() && is_overdue(answer) {
                host.silent_after = Some(answer);
                due.extend(host.marks(id));
            }
            true
        });
    }

    fn write(&mut self, locked: &Locked) -> Result<(), Diagnostics> {
        if self.due.is_empty() {
            return Ok(());
        }
        locked.amend(|triage| {
            for ((host, id), run) in &self.due {
                match run {
                    Some(run) => triage.mark(run, host),
                    None => triage.unmark(host, |it| it.run == *id),
                }
            }
        })?;
        self.due.clear();
        Ok(())
    }
}

impl Host {
    fn marks(&self, id: &str) -> impl Iterator<Item = ((String, String), Option<TesterRun>)> {
        self.runs.values().map(move |run| ((id.into(), run.id().into()), Some(run.clone())))
    }
}
