//! Picks the checks of a recipe that can be made without the app, and those whose failure counts.
//!
//! The play goes on after a failure that does not count, though it may be that of a backup. So a
//! check that may write is left out. Any later check may fail for want of that write, and not of the
//! app, so from then on only a call to the app is judged.

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex};

use regex::Regex;
use uat_engine::plan::Prepared;
use uat_engine::play::{Position, Screen, Treatment};
use uat_engine::scope::Scope;
use uat_lang::recipe::Check;
use uat_plugin_api::capability;
use uat_process::lock;
use uat_record::CheckRecord;

use super::recipe_checks::{Effect, effect_of, is_idle, is_store};
use crate::repair::depth::text_of;
use crate::repair::source;

static OWN_PAGE: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r#"\.setContent\(|['"`](?:data|about|file):"#));

#[derive(Debug)]
pub struct RecipeScreen {
    fixed_addresses: Vec<String>,
    seen: Mutex<Screened>,
}

/// What a screen has met.
#[derive(Debug, Default, Clone)]
pub struct Screened {
    /// Something other than the app is missing: a write that was left out, or a store.
    pub is_partial: bool,
    /// Whether the browser's last page was one of the app's.
    is_on_app: bool,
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
    pub fn new(fixed_addresses: Vec<String>, lacks_a_service: bool) -> Self {
        let seen = Mutex::new(Screened { is_partial: lacks_a_service, ..Screened::default() });
        Self { fixed_addresses, seen }
    }

    pub fn screened(&self) -> Screened {
        lock(&self.seen).clone()
    }
}

impl Screen for RecipeScreen {
    fn treat(&self, check: &Check, at: Position, prepared: &Prepared, scope: &Scope) -> Treatment {
        let Some(plugin) = prepared.description_of(&check.kind) else { return Treatment::LeftOut };
        let effect = effect_of(check, plugin, &self.fixed_addresses, prepared, scope);
        let is_of_step = matches!(at, Position::Scenario | Position::Verify);
        let asks = is_of_step && !is_idle(check, plugin);
        let mut seen = lock(&self.seen);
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
        let (is_script, text) = (plugin.can(capability::PLAYWRIGHT), text_of(check));
        if is_script {
            // With no text, it runs a file of tests.
            let opens = text.is_empty() || text.contains(".goto(");
            let is_on_app = if opens { effect == Effect::CallsApp } else { seen.is_on_app };
            seen.is_on_app = is_on_app && !OWN_PAGE.is_match(&text);
        }
        let calls_app = effect == Effect::CallsApp && (!is_script || seen.is_on_app);
        if may_write || seen.is_partial && !calls_app {
            Treatment::LeftOut
        } else if asks {
            Treatment::Judged
        } else if calls_app && !is_script {
            // It could only fail, perhaps after a long wait.
            Treatment::LeftOut
        } else {
            Treatment::Excused
        }
    }
}
