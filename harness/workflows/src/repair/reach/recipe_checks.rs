//! Tells where a check of a recipe goes, and whether it asks anything.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;
use uat_engine::plan::{Owner, Prepared};
use uat_engine::plugin::own_kinds;
use uat_engine::scope::Scope;
use uat_lang::check::{NO_FILES, NO_VARIABLES, Observed, standing_in};
use uat_lang::recipe::Check;
use uat_plugin_api::{Description, capability};

use super::{project_without_app, recipe_commands};
use crate::repair::depth::{self, text_of};
use crate::repair::source;

/// A whole URL that a request or a script goes to, as against one in its data.
static TARGET: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r#"(?:\A\s*(?:[A-Za-z]+\s+)?|\.goto\(\s*['"`]?)([a-z]+://[^\s'"`)]+)"#)
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It goes to the app's address.
    CallsApp,
    /// It goes to that of a service: a mock, or a part of the app.
    CallsService,
    /// It only reads, or changes only what ends with the trial.
    Harmless,
    /// It may change what outlasts the trial.
    MayWrite,
}

pub fn effect_of(
    check: &Check,
    plugin: &Description,
    prepared: &Prepared,
    scope: &Scope,
) -> Effect {
    let harmless_if = |is_so| if is_so { Effect::Harmless } else { Effect::MayWrite };
    if plugin.can(capability::SHELL) {
        return harmless_if(!recipe_commands::may_do_harm(check, prepared));
    }
    let is_own_kind = [own_kinds::LOG, own_kinds::SERVICE].contains(&plugin.name.as_str());
    if is_own_kind || prepared.reads_own_data(check, scope) {
        return Effect::Harmless;
    }
    let text = check.text.text(&scope.under(&check.frames)).unwrap_or_default();
    let base = prepared.base_url(check, scope);
    let store = base.as_deref().filter(|it| project_without_app::is_of_a_store(it));
    if store.is_some_and(|it| prepared.owner_of(it, scope) == Owner::App) {
        return Effect::CallsApp;
    } else if is_store(plugin) || store.is_some() {
        return harmless_if(only_reads(plugin, &text));
    }
    let mut urls: Vec<_> = TARGET.captures_iter(&text).map(|it| it[1].to_owned()).collect();
    urls.extend(base.filter(|_| urls.is_empty()));
    let owners: Vec<_> = urls.iter().map(|it| prepared.owner_of(it, scope)).collect();
    if owners.is_empty() || owners.contains(&Owner::Other) {
        harmless_if(only_reads(plugin, &text))
    } else if owners.contains(&Owner::Service) {
        Effect::CallsService
    } else {
        Effect::CallsApp
    }
}

pub fn is_store(plugin: &Description) -> bool {
    ["sql", "redis"].contains(&plugin.name.as_str())
}

fn only_reads(plugin: &Description, text: &str) -> bool {
    let text = text.trim().to_lowercase();
    match plugin.name.as_str() {
        "sql" => text.starts_with("select") && !text.trim_end_matches(';').contains(';'),
        "http" => text.starts_with("get "),
        _ => false,
    }
}

/// It expects nothing, or no more of a log than an empty one has.
pub fn is_idle(check: &Check, plugin: &Description) -> bool {
    let text = text_of(check);
    // A browser's check with no text runs a file of tests.
    let asserts = plugin.can(capability::PLAYWRIGHT) && (text.is_empty() || depth::asserts(&text));
    check.expect.is_empty() && !asserts && !plugin.can(capability::SHELL)
        || plugin.name == own_kinds::LOG && holds_on_empty_log(check)
}

/// The trial has no log of the app, so any check of it fails there.
fn holds_on_empty_log(check: &Check) -> bool {
    let (log, values) =
        (json!({ "text": "", "lines": [] }), standing_in(NO_VARIABLES, |_| "value".into()));
    let log = Observed::whole(&log);
    let mut judged = check.expect.iter().map(|it| it.judge(log, Some(log), &values, NO_FILES));
    judged.all(|it| it.is_ok_and(|it| it.miss.is_none()))
}
