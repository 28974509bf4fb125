//! Hands out a plan's work to jobs, keeping the order that recipes ask for.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use uat_record::Reason;

use crate::plan::{Plan, Wait};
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
    /// Nothing if the group never began.
    pub start: Option<Arc<Snapshot>>,
    pub skip: Option<Skip>,
}

#[derive(Default)]
struct GroupProgress {
    /// How many of the group's tasks have been handed out.
    issued: usize,
    running: usize,
    failed: bool,
    start: Option<Arc<Snapshot>>,
    /// Where the steps have got to, which is where the teardown starts.
    latest: Option<Arc<Snapshot>>,
    skip: Option<Skip>,
}

struct Entry {
    name: Arc<str>,
    work: Vec<Work>,
    waits: Vec<Wait>,
    /// Its cases share a witness that one of them writes.
    one_at_a_time: bool,
    cluster: Option<usize>,
}

struct State {
    progress: Vec<GroupProgress>,
    /// The groups before this one are done.
    first_open: usize,
    /// The app instance that each cluster has begun on.
    owners: HashMap<usize, usize>,
    abandoned: bool,
    waiting: usize,
}

pub(super) struct Schedule {
    entries: Vec<Entry>,
    state: Mutex<State>,
    changed: Condvar,
}

impl Schedule {
    pub fn new(plan: &Plan) -> Self {
        let entries = plan.groups.iter().zip(plan.waits()).zip(plan.clusters()).map(
            |((group, waits), cluster)| {
                let steps = (!group.steps.is_empty()).then_some(Work::Steps);
                let cases = steps.into_iter().chain((0..group.stories.len()).map(Work::Story));
                Entry {
                    name: group.recipe.id.clone(),
                    work: [Work::Setup].into_iter().chain(cases).chain([Work::Teardown]).collect(),
                    one_at_a_time: group
                        .recipe
                        .file
                        .witnesses
                        .iter()
                        .any(|it| !it.writes.0.is_empty()),
                    waits,
                    cluster,
                }
            },
        );
        let progress = plan.groups.iter().map(|_| GroupProgress::default()).collect();
        let state =
            State { progress, first_open: 0, owners: HashMap::new(), abandoned: false, waiting: 0 };
        Self { entries: entries.collect(), state: Mutex::new(state), changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a task for a job on the app instance `instance`; nothing when all are done.
    ///
    /// Once the schedule is abandoned only a job that is `closing` gets any, and only teardowns.
    pub fn next(&self, instance: usize, closing: bool) -> Option<Task> {
        let mut state = self.state();
        loop {
            while state.first_open < self.entries.len() && self.is_done(&state, state.first_open) {
                state.first_open += 1;
            }
            if state.first_open == self.entries.len() || state.abandoned && !closing {
                return None;
            }
            if let Some(group) =
                (state.first_open..self.entries.len()).find(|it| self.is_due(&state, *it, instance))
            {
                return Some(self.issue(&mut state, group, instance));
            }
            state.waiting += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.waiting -= 1;
        }
    }

    fn is_done(&self, state: &State, group: usize) -> bool {
        let progress = &state.progress[group];
        progress.issued == self.entries[group].work.len() && progress.running == 0
    }

    fn is_due(&self, state: &State, group: usize, instance: usize) -> bool {
        let (entry, progress) = (&self.entries[group], &state.progress[group]);
        let owner = entry.cluster.and_then(|cluster| state.owners.get(&cluster));
        owner.is_none_or(|owner| *owner == instance)
            && match entry.work.get(progress.issued) {
                None => false,
                Some(Work::Setup) => entry.waits.iter().all(|wait| self.is_done(state, wait.group)),
                Some(Work::Teardown) => progress.running == 0,
                // While only the setup has been handed out, it is what is running.
                Some(_) => progress.running == 0 || progress.issued > 1 && !entry.one_at_a_time,
            }
    }

    fn issue(&self, state: &mut State, group: usize, instance: usize) -> Task {
        let entry = &self.entries[group];
        state.owners.extend(entry.cluster.map(|cluster| (cluster, instance)));
        let failed = entry.waits.iter().find(|it| it.must_pass && state.progress[it.group].failed);
        let progress = &mut state.progress[group];
        let work = entry.work[progress.issued];
        if let (Work::Setup, Some(wait)) = (work, failed) {
            let name = &self.entries[wait.group].name;
            progress.skip = Some(Skip::blocked(format!(
                "the recipe `{name}`, which it comes after, did not pass"
            )));
        }
        progress.issued += 1;
        progress.running += 1;
        let latest = progress.latest.as_ref().filter(|_| work == Work::Teardown);
        Task {
            group,
            work,
            start: latest.or(progress.start.as_ref()).cloned(),
            skip: progress.skip.clone(),
        }
    }

    /// Keeps what a setup has left, or why the group's cases cannot be played.
    pub fn note(&self, task: &Task, start: Option<Snapshot>, skip: Option<Skip>) {
        let progress = &mut self.state().progress[task.group];
        progress.start = start.map(Arc::new);
        progress.skip = progress.skip.take().or(skip);
    }

    /// Adds what a step has left to where the steps, which began at `start`, have got to.
    pub fn advance(&self, task: &Task, start: &Snapshot, add: impl FnOnce(&mut Snapshot)) {
        let latest = &mut self.state().progress[task.group].latest;
        add(Arc::make_mut(latest.get_or_insert_with(|| Arc::new(start.clone()))));
    }

    pub fn finish(&self, task: &Task, failed: bool) {
        let mut state = self.state();
        if !state.abandoned || task.work == Work::Teardown {
            let progress = &mut state.progress[task.group];
            progress.running -= 1;
            progress.failed |= failed;
        }
        if state.waiting > 0 {
            self.changed.notify_all();
        }
    }

    /// Gives up on all but the teardowns of the groups that have begun, and on the jobs at work.
    pub fn abandon(&self) {
        let mut state = self.state();
        if !std::mem::replace(&mut state.abandoned, true) {
            for (entry, progress) in self.entries.iter().zip(&mut state.progress) {
                let all = entry.work.len();
                if progress.issued < all {
                    progress.issued = if progress.start.is_some() { all - 1 } else { all };
                    progress.running = 0;
                }
            }
        }
        self.changed.notify_all();
    }
}
