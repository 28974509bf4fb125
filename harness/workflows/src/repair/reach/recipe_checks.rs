//! Picks the checks of a recipe that show a need for the app, and those that must not be made without it.

use serde_json::json;
use uat_engine::plan::Prepared;
use uat_engine::play::{Position, Treatment};
use uat_engine::plugin::own_kinds;
use uat_lang::check::{NO_FILES, NO_VARIABLES, Observed, standing_in};
use uat_lang::recipe::Check;
use uat_plugin_api::{Description, capability};

use super::{project_without_app, recipe_commands};
use crate::repair::depth::{self, text_of};

/// Only what a step or a story expects is judged. The play goes on after other failures, though one
/// may be that of a backup, so nothing may change what lasts.
pub fn screen(check: &Check, position: Position, prepared: &Prepared) -> Treatment {
    let Some(plugin) = prepared.description_of(&check.kind) else { return Treatment::LeftOut };
    let may_write =
        recipe_commands::may_do_harm(check) || writes_to_a_lasting_store(check, plugin, prepared);
    if position != Position::Verify && may_write {
        Treatment::LeftOut
    } else if position != Position::SetupOrTeardown && !is_idle(check, plugin) {
        Treatment::Judged
    } else if plugin.name == "http" {
        Treatment::LeftOut
    } else {
        Treatment::Excused
    }
}

/// It expects nothing, or no more of a log than an empty one has.
fn is_idle(check: &Check, plugin: &Description) -> bool {
    let text = text_of(check);
    // A browser's check with no text runs a file of tests.
    let asserts = plugin.can(capability::PLAYWRIGHT) && (text.is_empty() || depth::asserts(&text));
    check.expect.is_empty() && !asserts && !plugin.can(capability::SHELL)
        || plugin.name == own_kinds::LOG && holds_on_empty_log(check)
}

/// One that is neither a service with `use` nor a file in the work folder.
fn writes_to_a_lasting_store(check: &Check, plugin: &Description, prepared: &Prepared) -> bool {
    let Some(url) = prepared.config_of(&check.kind).and_then(project_without_app::url_of) else {
        return false;
    };
    let is_store = ["sql", "redis"].contains(&plugin.name.as_str())
        || project_without_app::is_of_a_store(&url);
    let mut made = prepared
        .project
        .usages
        .keys()
        .map(|it| format!("services.{it}."))
        .chain(["workdir".into()]);
    let text = text_of(check).trim().to_lowercase();
    let only_selects = plugin.name == "sql"
        && text.starts_with("select")
        && !text.trim_end_matches(';').contains(';');
    is_store && !only_selects && !made.any(|it| url.contains(&it))
}

/// The trial has no log of the app, so any check of it fails there.
fn holds_on_empty_log(check: &Check) -> bool {
    let (log, values) =
        (json!({ "text": "", "lines": [] }), standing_in(NO_VARIABLES, |_| "value".into()));
    let log = Observed::whole(&log);
    let mut judged = check.expect.iter().map(|it| it.judge(log, Some(log), &values, NO_FILES));
    judged.all(|it| it.is_ok_and(|it| it.miss.is_none()))
}
