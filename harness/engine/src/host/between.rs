//! What is done to the app between recipes and stories.

use std::collections::HashMap;
use std::sync::{Arc, MutexGuard};
use std::time::Duration;

use serde_json::Value;
use uat_process::lock;
use uat_record::{Problem, Reason};

use super::outlook::Outlook;
use super::{AppSession, Slot};
use crate::play::{Sessions, session_key};
use crate::plugin::own_kinds;
use crate::scope::Scope;

/// Where the sessions name the processes that checks have stopped.
pub(super) fn stopped_key() -> Arc<str> {
    session_key(&own_kinds::resident(own_kinds::SERVICE))
}

impl AppSession {
    /// Has the logs and the servers inside plugins start anew, from the state in `sessions`.
    ///
    /// `recipe` is given for a recipe's own beginning, and not for a story's.
    pub fn begin(&self, recipe: Option<&Arc<str>>, sessions: &Sessions) -> Result<(), Problem> {
        *lock(&self.recipe_under_way) = recipe.cloned();
        let app = &self.instance;
        app.log_view.begin();
        for holder in app.holders().iter().filter(|it| it.program.is_none()) {
            let context = app.prepared.context(&Scope::new(&app.context), &app.artifacts());
            let session = sessions.get(&session_key(&holder.name)).cloned();
            holder.reset(context, session).map_err(|error| {
                self.trouble(format!(
                    "the service {} could not be reset: {}",
                    holder.name, error.message
                ))
            })?;
        }
        Ok(())
    }

    /// Goes on with a recipe. It begins anew if anything else has begun on this app meanwhile.
    pub fn go_on(&self, recipe: &Arc<str>, sessions: &Sessions) -> Result<(), Problem> {
        let under_way = lock(&self.recipe_under_way).clone();
        if under_way.as_ref() == Some(recipe) { Ok(()) } else { self.begin(Some(recipe), sessions) }
    }

    /// Begins a recipe that has a teardown, and notes from where that is to see.
    pub fn begin_with_teardown(
        &self,
        recipe: &Arc<str>,
        sessions: &Sessions,
    ) -> Result<(), Problem> {
        self.begin(Some(recipe), sessions)?;
        self.recipe_outlooks().insert(recipe.clone(), Outlook::of(&self.instance));
        Ok(())
    }

    /// Goes on to a recipe's teardown, whose checks see all that has happened since the recipe began.
    pub fn go_on_to_teardown(&self, recipe: &Arc<str>, sessions: &Sessions) -> Result<(), Problem> {
        let went_on = self.go_on(recipe, sessions);
        let outlook = self.recipe_outlooks().remove(recipe);
        outlook.as_ref().unwrap_or(&self.first_outlook).restore(&self.instance);
        went_on
    }

    fn recipe_outlooks(&self) -> MutexGuard<'_, HashMap<Arc<str>, Outlook>> {
        lock(&self.recipe_outlooks)
    }

    /// Stops what the setup that left `sessions` had stopped.
    pub fn stop_as_in(&self, sessions: &Sessions) -> Result<(), Problem> {
        let Some(Value::Array(names)) = sessions.get(&stopped_key()) else { return Ok(()) };
        let project = &self.context().project;
        let process = |name: &Value| project.processes().find(|it| *name == it.name);
        names.iter().filter_map(process).try_for_each(|it| self.instance.pause(it, false))
    }

    /// Starts whatever checks have left stopped.
    pub fn start_the_stopped(&self) -> Result<(), Problem> {
        self.instance.resume_all()
    }

    /// Keeps a copy of the databases that `uat` made, and says how many there are.
    pub fn save_data(&self, slot: Slot) -> Result<u64, Problem> {
        let saved = self.data.save(&self.instance, slot);
        saved.map_err(|cause| {
            self.trouble(format!("the data could not be saved for `reset`: {cause}"))
        })
    }

    /// Puts them back as they were. The app keeps running.
    pub fn restore_data(&self, slot: Slot) -> Result<(), Problem> {
        let restored = self.data.restore(&self.instance, slot);
        restored.map_err(|cause| self.trouble(format!("the data could not be reset: {cause}")))
    }

    /// A death is the likelier cause, if there has been one.
    fn trouble(&self, message: String) -> Problem {
        let problem = Problem { reason: Reason::VerifierError, message, log_tail: String::new() };
        self.death(Duration::ZERO).unwrap_or(problem)
    }
}
