//! What a job does to its app before and after each task.

use uat_process::interrupt;
use uat_record::Problem;

use super::Job;
use crate::host::Slot;
use crate::play::Snapshot;
use crate::run::resets::Resets;
use crate::run::schedule::{Skip, Task, Work};

impl Job {
    /// Saves the data that uat.toml's setup has left, unless an earlier run of the watch did.
    pub(super) fn begin_resets(&mut self, is_fresh: bool) {
        let mut resets = Resets::new(&self.round.plan);
        if is_fresh && self.round.skip().is_none() {
            let saved = self.app.save_data(Slot::Project);
            if saved.as_ref().is_ok_and(|count| *count == 0) && self.instance == 0 {
                self.round.recorder.progress(
                    "`reset` has found no database yet: it covers services with `use`, and files in {{workdir}}",
                );
            }
            self.or_break_off(saved.map(drop));
            resets.has(Slot::Project);
        }
        self.resets = Some(resets);
    }

    /// Gets the app ready for a task that starts from `start`. Gives where to save what it leaves.
    pub(super) fn before(&mut self, task: &Task, start: &Snapshot) -> Option<Slot> {
        let is_sound = self.round.skip().is_none();
        let resets = self.resets.as_mut().filter(|_| is_sound);
        let steps = resets.map(|it| it.around(task.group, task.work)).unwrap_or_default();
        if let Some(slot) = steps.restore {
            // A transaction that a scenario left open would be in the way.
            self.player.checker.release();
            self.or_break_off(self.app.restore_data(slot));
        }
        let (app, sessions) = (&self.app, &start.sessions);
        let recipe = &self.round.plan.groups[task.group].recipe;
        let (has_setup, has_teardown) = (recipe.setup.is_some(), recipe.teardown.is_some());
        self.or_break_off(match task.work {
            Work::Setup if has_teardown => app.begin_with_teardown(&recipe.id, sessions),
            Work::Setup if has_setup => app.begin(Some(&recipe.id), sessions),
            Work::Steps if has_setup || has_teardown => {
                app.go_on(&recipe.id, sessions).and_then(|()| app.stop_as_in(sessions))
            }
            Work::Steps => app.begin(Some(&recipe.id), sessions),
            Work::Story(_) => app.begin(None, sessions).and_then(|()| app.stop_as_in(sessions)),
            Work::Teardown if has_teardown => app.go_on_to_teardown(&recipe.id, sessions),
            Work::Setup | Work::Teardown => Ok(()),
        });
        steps.save
    }

    pub(super) fn after(&mut self, save: Option<Slot>) {
        if interrupt::signal().is_some() {
            return;
        }
        self.or_break_off(self.app.start_the_stopped());
        if let Some(slot) = save.filter(|_| self.round.skip().is_none()) {
            self.player.checker.release();
            self.or_break_off(self.app.save_data(slot).map(drop));
        }
    }

    /// No case can be trusted on an app that is not as it should be.
    pub(super) fn or_break_off(&self, done: Result<(), Problem>) {
        let Err(problem) = done else { return };
        if interrupt::signal().is_some() {
            return;
        }
        self.round.skip_the_rest(Skip::blocked(problem.headline()));
        if self.round.is_first_to_tell_of_death(self.instance) {
            self.round.recorder.problem(problem);
        }
    }
}
