//! Decides which work may begin, on which app instance. It neither waits nor plays anything.

use std::collections::HashMap;
use std::sync::Arc;

use super::exclusion::{Exclusion, Sharing};
use super::{Skip, Work};
use crate::plan::{Group, Plan, Wait};

/// What a job that asks for work is told.
pub(super) enum Next {
    Do {
        group: usize,
        work: Work,
        skip: Option<Skip>,
    },
    /// What is left has to wait for other work, or belongs to another app instance.
    Wait,
    Done,
}

/// One of the plan's groups, and how far it has got.
struct Entry {
    name: Arc<str>,
    work: Vec<Work>,
    waits: Vec<Wait>,
    /// Its cases share a witness that one of them writes.
    one_at_a_time: bool,
    cluster: Option<usize>,
    /// How much of `work` has been handed out.
    issued: usize,
    running: usize,
    failed: bool,
    /// Its setup has begun, so its teardown must be played.
    begun: bool,
    skip: Option<Skip>,
}

impl Entry {
    fn new(group: &Group, waits: Vec<Wait>, cluster: Option<usize>) -> Self {
        let mut work = vec![Work::Setup];
        if !group.steps.is_empty() {
            work.push(Work::Steps);
        }
        work.extend((0..group.stories.len()).map(Work::Story));
        work.push(Work::Teardown);
        Self {
            name: group.recipe.id.clone(),
            work,
            waits,
            one_at_a_time: group.recipe.file.witnesses.iter().any(|it| !it.writes.0.is_empty()),
            cluster,
            issued: 0,
            running: 0,
            failed: false,
            begun: false,
            skip: None,
        }
    }

    fn is_done(&self) -> bool {
        self.issued == self.work.len() && self.running == 0
    }
}

pub(super) struct Queue {
    entries: Vec<Entry>,
    /// The groups before this one are done.
    first_open: usize,
    /// The app instance that each cluster has begun on.
    owners: HashMap<usize, usize>,
    exclusion: Exclusion,
    abandoned: bool,
}

impl Queue {
    pub fn new(plan: &Plan, sharing: Sharing<'_>) -> Self {
        let groups = plan.groups.iter().zip(plan.waits()).zip(plan.clusters());
        let entries = groups.map(|((group, waits), cluster)| Entry::new(group, waits, cluster));
        Self {
            entries: entries.collect(),
            first_open: 0,
            owners: HashMap::new(),
            exclusion: Exclusion::new(plan, sharing),
            abandoned: false,
        }
    }

    /// Hands the first work that is due to a job on the app instance `instance`.
    ///
    /// Once the queue is abandoned only a job that is `closing` gets any, and only teardowns.
    pub fn next(&mut self, instance: usize, closing: bool) -> Next {
        while self.entries.get(self.first_open).is_some_and(Entry::is_done) {
            self.first_open += 1;
        }
        if self.first_open == self.entries.len() || self.abandoned && !closing {
            return Next::Done;
        }
        let due = (self.first_open..self.entries.len()).find(|it| self.is_due(*it, instance));
        due.map_or(Next::Wait, |group| self.issue(group, instance))
    }

    fn is_due(&self, group: usize, instance: usize) -> bool {
        let entry = &self.entries[group];
        let owner = entry.cluster.and_then(|cluster| self.owners.get(&cluster));
        owner.is_none_or(|owner| *owner == instance)
            && self.exclusion.holder(instance).is_none_or(|holder| holder == group)
            && match entry.work.get(entry.issued) {
                None => false,
                Some(work) if self.exclusion.must_wait(group, *work, instance) => false,
                Some(Work::Setup) => entry.waits.iter().all(|it| self.entries[it.group].is_done()),
                Some(Work::Teardown) => entry.running == 0,
                // While only the setup has been handed out, it is what is running.
                Some(_) => entry.running == 0 || entry.issued > 1 && !entry.one_at_a_time,
            }
    }

    fn issue(&mut self, group: usize, instance: usize) -> Next {
        let work = self.entries[group].work[self.entries[group].issued];
        if work == Work::Setup {
            self.entries[group].skip = self.blocker(group).map(|name| {
                Skip::blocked(format!("the recipe `{name}`, which it comes after, did not pass"))
            });
        }
        let entry = &mut self.entries[group];
        self.owners.extend(entry.cluster.map(|cluster| (cluster, instance)));
        self.exclusion.begin(group, work, instance);
        entry.issued += 1;
        entry.running += 1;
        Next::Do { group, work, skip: entry.skip.clone() }
    }

    /// The first recipe that the group comes `after` and that failed.
    fn blocker(&self, group: usize) -> Option<&str> {
        let needed = self.entries[group].waits.iter().filter(|it| it.must_pass);
        needed.map(|it| &self.entries[it.group]).find(|it| it.failed).map(|it| &*it.name)
    }

    /// Notes whether a group's setup has begun, and why its cases cannot be played.
    pub fn note(&mut self, group: usize, begun: bool, skip: Option<Skip>) {
        let entry = &mut self.entries[group];
        entry.begun = begun;
        entry.skip = entry.skip.take().or(skip);
    }

    pub fn finish(&mut self, group: usize, work: Work, instance: usize, failed: bool) {
        self.exclusion.finish(group, work, instance);
        // Abandoning has written off all other work that was running.
        if !self.abandoned || work == Work::Teardown {
            let entry = &mut self.entries[group];
            entry.running -= 1;
            entry.failed |= failed;
        }
    }

    /// Gives up on all but the teardowns of the groups that have begun, and on the work under way.
    pub fn abandon(&mut self) {
        if std::mem::replace(&mut self.abandoned, true) {
            return;
        }
        self.exclusion = Exclusion::default();
        for entry in &mut self.entries {
            let all = entry.work.len();
            if entry.issued < all {
                entry.issued = if entry.begun { all - 1 } else { all };
                entry.running = 0;
            }
        }
    }
}
