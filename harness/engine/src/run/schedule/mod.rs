//! Hands out a plan's work to jobs, keeping the order that recipes ask for.
//!
//! The [`Queue`] decides. This adds the waiting, and the state that one task leaves for the next.

mod exclusion;
mod queue;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use uat_process::lock;
use uat_record::Reason;

pub(super) use self::exclusion::Sharing;
use self::queue::{Next, Queue};
use crate::plan::Plan;
use crate::play::Snapshot;

/// Why cases are skipped.
#[derive(Debug, Clone)]
pub(super) struct Skip {
    pub reason: Reason,
    pub why: String,
}

impl Skip {
    pub fn blocked(why: impl Into<String>) -> Self {
        Self { reason: Reason::Blocked, why: why.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Work {
    /// Every group begins with this, whether or not it has a setup to play.
    Setup,
    Steps,
    Story(usize),
    /// Every group ends with this.
    Teardown,
}

pub(super) struct Task {
    pub group: usize,
    pub work: Work,
    /// The app instance that it was handed to.
    instance: usize,
    /// Nothing if the group never began.
    pub start: Option<Arc<Snapshot>>,
    pub skip: Option<Skip>,
}

/// What a group's tasks have left so far.
#[derive(Default)]
struct Snapshots {
    /// What the setup left.
    start: Option<Arc<Snapshot>>,
    /// Where the steps have got to, which is where the teardown starts.
    latest: Option<Arc<Snapshot>>,
}

struct State {
    queue: Queue,
    snapshots: Vec<Snapshots>,
    /// How many jobs wait for a task.
    waiting: usize,
}

pub(super) struct Schedule {
    state: Mutex<State>,
    changed: Condvar,
}

impl Schedule {
    pub fn new(plan: &Plan, sharing: Sharing<'_>) -> Self {
        let snapshots = plan.groups.iter().map(|_| Snapshots::default()).collect();
        let state = State { queue: Queue::new(plan, sharing), snapshots, waiting: 0 };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Waits until [`Queue::next`] has a task for the job; nothing when all are done.
    pub fn next(&self, instance: usize, closing: bool) -> Option<Task> {
        let mut state = self.state();
        loop {
            match state.queue.next(instance, closing) {
                Next::Done => return None,
                Next::Do { group, work, skip } => {
                    let Snapshots { start, latest } = &state.snapshots[group];
                    let start =
                        if work == Work::Teardown && latest.is_some() { latest } else { start };
                    return Some(Task { group, work, instance, start: start.clone(), skip });
                }
                Next::Wait => {
                    state.waiting += 1;
                    state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                    state.waiting -= 1;
                }
            }
        }
    }

    /// Keeps what a setup has left, or why the group's cases cannot be played.
    pub fn note(&self, task: &Task, start: Option<Snapshot>, skip: Option<Skip>) {
        let mut state = self.state();
        state.queue.note(task.group, start.is_some(), skip);
        state.snapshots[task.group].start = start.map(Arc::new);
    }

    /// Adds what a step has left to where the steps, which began at `start`, have got to.
    pub fn advance(&self, task: &Task, start: &Snapshot, add: impl FnOnce(&mut Snapshot)) {
        let latest = &mut self.state().snapshots[task.group].latest;
        add(Arc::make_mut(latest.get_or_insert_with(|| Arc::new(start.clone()))));
    }

    pub fn finish(&self, task: &Task, failed: bool) {
        let mut state = self.state();
        state.queue.finish(task.group, task.work, task.instance, failed);
        if state.waiting > 0 {
            self.changed.notify_all();
        }
    }

    /// See [`Queue::abandon`].
    pub fn abandon(&self) {
        self.state().queue.abandon();
        self.changed.notify_all();
    }
}
