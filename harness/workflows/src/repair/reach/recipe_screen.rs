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
use uat_engine::project::Project;
use uat_engine::scope::Scope;
use uat_lang::recipe::Check;
use uat_plugin_api::capability;
use uat_process::lock;
use uat_record::CheckRecord;

use super::project_without_app;
use super::recipe_checks::{Effect, effect_of, is_idle, is_store};
use crate::repair::depth::text_of;
use crate::repair::source;

static OWN_PAGE: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r#"\.(?:setContent|fulfill)\(|['"`](?:data|about|file):"#));

#[derive(Debug)]
pub struct RecipeScreen {
    fixed_addresses: Vec<String>,
    seen: Mutex<Screened>,
}

/// What a screen has met.
#[derive(Debug, Default, Clone)]
#[expect(clippy::struct_excessive_bools, reason = "each is seen by itself")]
pub struct Screened {
    /// Something other than the app is missing: a write that was left out, or a store.
    pub is_partial: bool,
    /// A check that was judged runs the app or calls it.
    pub asks_app: bool,
    /// One that was not judged takes a value from the app.
    pub captures_from_app: bool,
    /// As written, it would stop at a check that does not count, before any that was left out.
    stops_early: bool,
    has_left_out_a_question: bool,
    setup_writes: bool,
    /// A teardown needs the app, or is uat.toml's, which no trial plays.
    lacks_teardown: bool,
    /// Whether the browser's last page was one of the app's.
    is_on_app: bool,
    /// The kinds of which a step has a check that asks nothing.
    idle_kinds: HashSet<String>,
    store_kinds: HashSet<String>,
    shell_kinds: HashSet<String>,
}

impl Screened {
    /// Whether it is that of a database that could not be opened.
    pub fn lacks_store(&self, failed: &CheckRecord) -> bool {
        failed.error.is_some() && self.store_kinds.contains(&*failed.kind)
    }

    /// Whether a play as written would show nothing, or leave undone what its setup has done.
    pub fn cannot_be_played_whole(&self) -> bool {
        self.stops_early || self.setup_writes && self.lacks_teardown
    }

    pub fn is_of_a_shell(&self, failed: &CheckRecord) -> bool {
        self.shell_kinds.contains(&*failed.kind)
    }

    pub fn may_be_idle(&self, failed: &CheckRecord) -> bool {
        self.idle_kinds.contains(&*failed.kind)
    }

    /// A script calls the app only on a page of the app. One with no text runs a file of tests.
    fn follow_page(&mut self, script: &str, effect: Effect) -> Effect {
        if script.is_empty() || script.contains(".goto(") {
            self.is_on_app = effect == Effect::CallsApp;
        }
        self.is_on_app &= !OWN_PAGE.is_match(script);
        if effect == Effect::CallsApp && !self.is_on_app { Effect::Harmless } else { effect }
    }
}

impl RecipeScreen {
    pub fn new(real: &Project, lacks_a_service: bool) -> Self {
        let lacks_teardown = real.teardown.is_some();
        let seen = Screened { is_partial: lacks_a_service, lacks_teardown, ..Screened::default() };
        Self { fixed_addresses: project_without_app::fixed_addresses(real), seen: seen.into() }
    }

    pub fn screened(&self) -> Screened {
        lock(&self.seen).clone()
    }
}

impl Screen for RecipeScreen {
    fn treat(&self, check: &Check, at: Position, prepared: &Prepared, scope: &Scope) -> Treatment {
        let Some(plugin) = prepared.description_of(&check.kind) else { return Treatment::LeftOut };
        let mut seen = lock(&self.seen);
        let mut effect = effect_of(check, plugin, &self.fixed_addresses, prepared, scope);
        let is_script = plugin.can(capability::PLAYWRIGHT);
        if is_script {
            effect = seen.follow_page(&text_of(check), effect);
        }
        let is_of_step = matches!(at, Position::Scenario | Position::Verify);
        let asks = is_of_step && !is_idle(check, plugin);
        let may_write = effect == Effect::MayWrite && at != Position::Verify;
        let needs_app = matches!(effect, Effect::RunsApp | Effect::CallsApp);

        let Screened { idle_kinds, store_kinds, shell_kinds, .. } = &mut *seen;
        for (kinds, is_one) in [
            (idle_kinds, is_of_step && !asks),
            (store_kinds, is_store(plugin) && !needs_app),
            (shell_kinds, plugin.can(capability::SHELL)),
        ] {
            kinds.extend(is_one.then(|| check.kind_name().to_owned()));
        }
        if at == Position::Teardown {
            seen.lacks_teardown |= needs_app;
        } else {
            // Nothing stands in for a missing database that only the recipe names.
            seen.is_partial |= may_write || is_store(plugin) && check.verifier.is_some();
            seen.setup_writes |= may_write && at == Position::Setup;
            seen.captures_from_app |= needs_app && !asks && !check.captures.is_empty();
            seen.stops_early |= needs_app && !asks && !seen.has_left_out_a_question;
        }

        if may_write || seen.is_partial && effect != Effect::CallsApp {
            seen.has_left_out_a_question |= asks;
            Treatment::LeftOut
        } else if asks {
            seen.asks_app |= needs_app;
            Treatment::Judged
        } else if effect == Effect::CallsApp && !is_script {
            // It could only fail, perhaps after a long wait.
            Treatment::LeftOut
        } else {
            Treatment::Excused
        }
    }
}
