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

use super::{line_effect, project_without_app};
use crate::repair::depth::{self, text_of};
use crate::repair::source;

/// A whole URL that a request or a script goes to, as against one in its data.
static TARGET: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"(?:\A\s*(?:[A-Za-z]+\s+)?|\b(?:goto|fetch|request\s*\.\s*\w+)\(\s*['\x22`]?)",
        r"([a-z]+://[^\s'\x22`)]+)",
    ))
});

/// What a check does in a trial. That of a line is the greatest of its commands'.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It only reads, or changes only what ends with the trial.
    Harmless,
    /// The same, and a command of it meets a stop or calls the app.
    RunsApp,
    /// It goes to the address of the app, or of a service that is a part of it.
    CallsApp,
    /// It may change what outlasts the trial.
    MayWrite,
}

impl Effect {
    pub fn harmless_if(is_so: bool) -> Self {
        if is_so { Self::Harmless } else { Self::MayWrite }
    }
}

/// `fixed` are the addresses that uat.toml spells out for the app and its parts.
pub fn effect_of(
    check: &Check,
    plugin: &Description,
    fixed: &[String],
    prepared: &Prepared,
    scope: &Scope,
) -> Effect {
    let owner_of = |url: &str| prepared.owner_of(url, fixed, scope);
    if plugin.can(capability::SHELL) {
        let is_app = |url: &str| {
            url.starts_with("http") && matches!(owner_of(url), Owner::App | Owner::AbsentService)
        };
        return line_effect::of(check, &is_app, prepared, scope);
    }
    let is_own_kind = [own_kinds::LOG, own_kinds::SERVICE].contains(&plugin.name.as_str());
    if is_own_kind || prepared.reads_own_data(check, scope) {
        return Effect::Harmless;
    }
    let text = check.text.text(&scope.under(&check.frames)).unwrap_or_default();
    let base = prepared.base_url(check, scope);
    let store = base.as_deref().filter(|it| project_without_app::is_of_a_store(it));
    if store.is_some_and(|it| owner_of(it) == Owner::App) {
        return Effect::CallsApp;
    } else if is_store(plugin) || store.is_some() {
        let file = base
            .as_deref()
            .and_then(|it| it.strip_prefix("sqlite://").or(it.strip_prefix("sqlite:")));
        return Effect::harmless_if(
            file.is_some_and(|it| line_effect::is_in_copy(&prepared.project.root, it))
                || plugin.name == "sql" && only_selects(&text),
        );
    }
    let mut owners: Vec<_> = TARGET.captures_iter(&text).map(|it| owner_of(&it[1])).collect();
    if owners.is_empty() {
        owners.push(base.map_or(Owner::Other, |it| owner_of(&it)));
    }
    if owners.contains(&Owner::Other) {
        Effect::MayWrite
    } else if owners.contains(&Owner::Service) {
        Effect::Harmless
    } else {
        Effect::CallsApp
    }
}

pub fn is_store(plugin: &Description) -> bool {
    ["sql", "redis"].contains(&plugin.name.as_str())
}

fn only_selects(sql: &str) -> bool {
    let sql = sql.trim().to_lowercase();
    sql.starts_with("select") && !sql.trim_end_matches(';').contains(';')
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
