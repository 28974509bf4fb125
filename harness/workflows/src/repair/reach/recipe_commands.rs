//! Which of the app's files a recipe's commands need, as far as their words tell.

use std::path::{Path, PathBuf};

use uat_engine::neighbours::is_file_tool;
use uat_engine::plan::{Plan, commands_of};
use uat_engine::plugin::own_kinds;
use uat_lang::check::{NO_VARIABLES, keeping_braces};
use uat_lang::recipe::Check;

const COMMAND: &str = "command";

/// As with `cat app.py`. A request, a query or a look at a log runs no file.
pub fn only_look_at_files(plan: &Plan) -> bool {
    let checks = plan.cases().flat_map(|it| it.checks());
    checks.filter(|it| !["http", "sql", own_kinds::LOG].contains(&it.kind_name())).all(|check| {
        check.kind_name() == COMMAND
            && commands_of(check, NO_VARIABLES)
                .is_some_and(|all| all.iter().all(|it| looks_at_files(it)))
    })
}

/// The files in `root` that the commands name.
pub fn named_files(plan: &Plan, root: &Path) -> Vec<PathBuf> {
    let checks = plan.cases().flat_map(|it| it.checks());
    let words = checks.filter_map(words_of).flatten().flatten();
    words.filter_map(|it| root.join(it).canonicalize().ok()).collect()
}

/// With its placeholders unfilled.
fn words_of(check: &Check) -> Option<Vec<Vec<String>>> {
    commands_of(check, &keeping_braces(NO_VARIABLES))
}

fn looks_at_files(words: &[String]) -> bool {
    match words.first().map(String::as_str) {
        Some("git") => true,
        // It runs the SQL that it is given.
        Some("sqlite3") => false,
        _ => is_file_tool(words),
    }
}
