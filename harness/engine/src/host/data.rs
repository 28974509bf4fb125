//! For `reset = true`: saves and restores the data of one instance of the app.
//!
//! A plugin is asked only about a service that it made, or about the work folder. No URL from
//! uat.toml comes this way, so no other database can be touched.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use uat_plugin_api::Context;
use uat_plugin_api::service::Action;

use super::holder::{Holder, fresh_folder};
use super::instance::AppInstance;
use crate::plugin::{CallError, SharedConnection};
use crate::scope::Scope;

/// Names a saved copy of the data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// As uat.toml's setup left it.
    Project,
    /// As the setup of the recipe under way left it.
    Setup,
    /// As the steps of the recipe under way left it.
    Steps,
    /// As the recipes left it that `after` links to the plan's group of this number.
    Linked(u32),
}

impl Slot {
    fn number(self) -> u32 {
        match self {
            Self::Project => 0,
            Self::Setup => 1,
            Self::Steps => 2,
            Self::Linked(group) => group.saturating_add(3),
        }
    }
}

#[derive(Default)]
pub(super) struct Data {
    /// The plugins that know the work folder's databases.
    restorers: OnceLock<Result<Vec<SharedConnection>, CallError>>,
}

impl Data {
    /// Gives the number of databases.
    pub fn save(&self, app: &AppInstance, slot: Slot) -> Result<u64, String> {
        let mut count = 0;
        for holder in databases(app) {
            holder.control(Action::Save(slot.number())).map_err(|it| about(&holder, &it))?;
            count += 1;
        }
        for (at, restorer) in self.restorers(app)?.iter().enumerate() {
            let folder =
                app.context.services_folder().and_then(|it| fresh_folder(&it, &name(at, slot)));
            let (folder, context) = (folder.map_err(|it| it.to_string())?, context(app));
            count += restorer
                .with(move |it| it.save_files(&folder, &context))
                .map_err(|it| it.message)?;
        }
        Ok(count)
    }

    pub fn restore(&self, app: &AppInstance, slot: Slot) -> Result<(), String> {
        for holder in databases(app) {
            holder.control(Action::Restore(slot.number())).map_err(|it| about(&holder, &it))?;
        }
        for (at, restorer) in self.restorers(app)?.iter().enumerate() {
            let parent: PathBuf = app.context.services_folder().map_err(|it| it.to_string())?;
            let (folder, context) = (parent.join(name(at, slot)), context(app));
            restorer
                .with(move |it| it.restore_files(&folder, &context))
                .map_err(|it| it.message)?;
        }
        Ok(())
    }

    fn restorers(&self, app: &AppInstance) -> Result<&[SharedConnection], String> {
        let started = self.restorers.get_or_init(|| {
            let scope = Scope::new(&app.context);
            app.prepared.services.file_restorers().into_iter().map(|it| it.share(&scope)).collect()
        });
        started.as_deref().map_err(|error| error.message.clone())
    }
}

fn databases(app: &AppInstance) -> impl Iterator<Item = Arc<Holder>> {
    app.holders().into_iter().filter(|it| it.offer.restores)
}

/// No service has a dot in its name.
fn name(restorer: usize, slot: Slot) -> String {
    format!("saved.{restorer}.{}", slot.number())
}

fn context(app: &AppInstance) -> Context {
    app.prepared.context(&Scope::new(&app.context), &app.artifacts())
}

fn about(holder: &Holder, error: &CallError) -> String {
    format!("the service {}: {}", holder.name, error.message)
}
