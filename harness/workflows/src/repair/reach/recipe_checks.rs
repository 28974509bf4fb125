//! What a recipe's checks can show in its trial without the app.

use std::path::{Path, PathBuf};

use serde_json::json;
use uat_engine::neighbours::is_file_tool;
use uat_engine::plan::{Plan, Prepared, commands_of};
use uat_engine::plugin::own_kinds;
use uat_lang::check::{NO_FILES, NO_VARIABLES, Observed, standing_in};
use uat_lang::recipe::Check;
use uat_plugin_api::capability;

use crate::repair::depth;

const COMMAND: &str = "command";

/// Whether its failure shows nothing: it expects nothing, or no more of a log than an empty one has.
pub fn is_idle(check: &Check, prepared: &Prepared) -> bool {
    let Some(plugin) = prepared.description_of(&check.kind) else { return false };
    let text = check.text.text(&standing_in(NO_VARIABLES, |_| "value".into())).unwrap_or_default();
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

/// As with `cat app.py`. A request, a query or a look at a log runs no file.
pub fn only_look_at_files(plan: &Plan) -> bool {
    let checks = plan.cases().flat_map(|it| it.checks());
    checks
        .filter(|it| !["http", "sql", own_kinds::LOG].contains(&it.kind_name()))
        .all(looks_at_files)
}

/// The files in `root` that the commands name.
pub fn named_files(plan: &Plan, root: &Path) -> Vec<PathBuf> {
    let words = plan
        .cases()
        .flat_map(|it| it.checks())
        .filter_map(|it| commands_of(it, NO_VARIABLES))
        .flatten()
        .flatten();
    words.filter_map(|it| root.join(it).canonicalize().ok()).collect()
}

fn looks_at_files(check: &Check) -> bool {
    let only_looks = |words: &Vec<String>| match words.first().map(String::as_str) {
        Some("git") => true,
        // It runs the SQL that it is given.
        Some("sqlite3") => false,
        _ => is_file_tool(words),
    };
    check.kind_name() == COMMAND
        && commands_of(check, NO_VARIABLES).is_some_and(|all| all.iter().all(only_looks))
}
