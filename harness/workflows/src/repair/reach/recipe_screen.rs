//! Picks the checks of a recipe that can be made without the app, and those whose failure counts.
//!
//! The play goes on after a failure that does not count, though it may be that of a backup. So a
//! check that may write is left out. Any later check may fail for want of that write, and not of the
//! app, so from then on only a call to the app is judged.

use std::collections::HashSet;
use std::sync::Mutex;

use uat_engine::plan::{Prepared, commands_of};
use uat_engine::play::{Position, Screen, Treatment};
use uat_engine::scope::Scope;
use uat_lang::check::NO_VARIABLES;
use uat_lang::recipe::Check;
use uat_plugin_api::{Description, capability};
use uat_process::lock;
use uat_record::CheckRecord;

use super::recipe_checks::{Effect, effect_of, is_idle, is_store};
use crate::repair::depth::text_of;

#[derive(Debug)]
pub struct RecipeScreen(Mutex<Screened>);

/// What a screen has met.
#[derive(Debug, Default, Clone)]
pub struct Screened {
    /// Something other than the app is missing: a write that was left out, or a store.
    pub is_partial: bool,
    /// The words of each command of a step that was left out.
    pub commands: Vec<Vec<String>>,
    /// The kinds of which a step has a check that asks nothing.
    idle_kinds: HashSet<String>,
    store_kinds: HashSet<String>,
}

impl Screened {
    /// Whether it is that of a database that could not be opened.
    pub fn lacks_store(&self, failed: &CheckRecord) -> bool {
        failed.error.is_some() && self.store_kinds.contains(&*failed.kind)
    }

    pub fn may_be_idle(&self, failed: &CheckRecord) -> bool {
        self.idle_kinds.contains(&*failed.kind)
    }
}

impl RecipeScreen {
    pub fn new(lacks_a_service: bool) -> Self {
        Self(Mutex::new(Screened { is_partial: lacks_a_service, ..Screened::default() }))
    }

    pub fn screened(&self) -> Screened {
        lock(&self.0).clone()
    }
}

impl Screen for RecipeScreen {
    fn treat(&self, check: &Check, at: Position, prepared: &Prepared, scope: &Scope) -> Treatment {
        let Some(plugin) = prepared.description_of(&check.kind) else { return Treatment::LeftOut };
        let effect = effect_of(check, plugin, prepared, scope);
        let is_of_step = matches!(at, Position::Scenario | Position::Verify);
        let asks = is_of_step && !is_idle(check, plugin);
        let mut seen = lock(&self.0);
        if is_of_step && !asks {
            seen.idle_kinds.insert(check.kind_name().to_owned());
        }
        if is_store(plugin) && effect != Effect::CallsApp {
            seen.store_kinds.insert(check.kind_name().to_owned());
        }
        let may_write = effect == Effect::MayWrite && at != Position::Verify;
        // Nothing stands in for a missing database that only the recipe names.
        let may_lack_store = is_store(plugin) && check.verifier.is_some();
        seen.is_partial |= (may_write || may_lack_store) && at != Position::Teardown;
        if may_write || seen.is_partial && !stands_alone(check, plugin, effect) {
            // After `||`, a program need not have run, or not with success.
            if asks && plugin.can(capability::SHELL) && !text_of(check).contains("||") {
                let commands = commands_of(check, &scope.under(&check.frames));
                seen.commands.extend(commands.into_iter().flatten());
            }
            Treatment::LeftOut
        } else if asks {
            Treatment::Judged
        } else if effect == Effect::CallsApp && !plugin.can(capability::PLAYWRIGHT) {
            // It could only fail, perhaps after a long wait.
            Treatment::LeftOut
        } else {
            Treatment::Excused
        }
    }
}

/// Whether the check can fail only for want of the app. A script may fill a page of its own with a
/// value that was to be captured.
fn stands_alone(check: &Check, plugin: &Description, effect: Effect) -> bool {
    matches!(effect, Effect::CallsApp | Effect::CallsService)
        && (!plugin.can(capability::PLAYWRIGHT)
            || check.text.check(NO_VARIABLES).is_ok()
            || text_of(check).contains(".goto("))
}
