//! What a recipe's checks can show in its trial without the app.

use std::path::{Path, PathBuf};

use serde_json::json;
use uat_engine::neighbours::is_file_tool;
use uat_engine::plan::{Plan, Prepared, commands_of};
use uat_engine::play::{Position, Treatment};
use uat_engine::plugin::own_kinds;
use uat_lang::check::{NO_FILES, NO_VARIABLES, Observed, keeping_braces, standing_in};
use uat_lang::recipe::Check;
use uat_plugin_api::{Description, capability};

use super::project_without_app;
use crate::repair::depth;

const COMMAND: &str = "command";
const STORE_CLIENTS: [&str; 8] =
    ["psql", "dropdb", "mysql", "mariadb", "sqlite3", "redis-cli", "valkey-cli", "mongosh"];

/// Only what a step or a story expects can show that it needs the app.
pub fn screen(check: &Check, position: Position, prepared: &Prepared) -> Treatment {
    let Some(plugin) = prepared.description_of(&check.kind) else { return Treatment::LeftOut };
    // What would have saved that data, or put it back, may need the app.
    if position != Position::Verify && goes_to_a_lasting_store(check, prepared) {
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
    let text = check.text.text(&standing_in(NO_VARIABLES, |_| "value".into())).unwrap_or_default();
    // A browser's check with no text runs a file of tests.
    let asserts = plugin.can(capability::PLAYWRIGHT) && (text.is_empty() || depth::asserts(&text));
    check.expect.is_empty() && !asserts && !plugin.can(capability::SHELL)
        || plugin.name == own_kinds::LOG && holds_on_empty_log(check)
}

/// One that is neither a service with `use` nor a file in the work folder.
fn goes_to_a_lasting_store(check: &Check, prepared: &Prepared) -> bool {
    let is_client = |words: &Vec<String>| {
        let program = words.first().and_then(|it| it.rsplit('/').next());
        program.is_some_and(|it| STORE_CLIENTS.contains(&it))
    };
    let addresses = if check.kind_name() == COMMAND {
        let commands = commands_of(check, &keeping_braces(NO_VARIABLES)).unwrap_or_default();
        commands.into_iter().filter(is_client).map(|it| it.join(" ")).collect()
    } else {
        let is_store = |url: &String| {
            project_without_app::is_of_a_store(url)
                || prepared
                    .description_of(&check.kind)
                    .is_some_and(|it| ["sql", "redis"].contains(&it.name.as_str()))
        };
        Vec::from_iter(
            prepared.config_of(&check.kind).and_then(project_without_app::url_of).filter(is_store),
        )
    };
    let made = prepared.project.usages.keys().map(|it| format!("services.{it}."));
    let made: Vec<_> = made.chain(["workdir".to_owned()]).collect();
    addresses.iter().any(|address| !made.iter().any(|it| address.contains(it)))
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
