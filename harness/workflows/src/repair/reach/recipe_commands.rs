//! Which of the app's files a recipe's commands need, as far as their words tell.

use std::path::{Path, PathBuf};

use uat_engine::neighbours::is_file_tool;
use uat_engine::plan::{Plan, commands_of};
use uat_engine::plugin::own_kinds;
use uat_lang::check::{NO_VARIABLES, keeping_braces};
use uat_lang::recipe::Check;

const COMMAND: &str = "command";
/// A request, a query or a look at a log runs no file.
const WITHOUT_PROGRAM: [&str; 3] = ["http", "sql", own_kinds::LOG];

/// As with `cat app.py`.
pub fn only_look_at_files(plan: &Plan) -> bool {
    let checks = plan.cases().flat_map(|it| it.checks());
    checks.filter(|it| !WITHOUT_PROGRAM.contains(&it.kind_name())).all(|check| {
        check.kind_name() == COMMAND
            && commands_of(check, NO_VARIABLES)
                .is_some_and(|all| all.iter().all(|it| looks_at_files(it)))
    })
}

/// Whether a command names a file outside the project, or is more than a tool for files or a line of
/// code that the recipe holds.
pub fn lead_out(plan: &Plan) -> bool {
    let is_own = |words: &[String]| match words {
        [_, rest @ ..] if rest.iter().any(|it| it.starts_with('/') && !it.starts_with("/dev/")) => {
            false
        }
        [first, rest @ ..] if first == "xargs" => {
            looks_at_files(&rest[rest.iter().take_while(|it| it.starts_with('-')).count()..])
        }
        [program, option, ..] if ["python", "node"].iter().any(|it| program.starts_with(it)) => {
            ["-c", "-e", "-p", "-"].contains(&option.as_str())
        }
        _ => looks_at_files(words),
    };
    let checks = plan.cases().flat_map(|it| it.checks());
    let mut lines = checks.filter(|it| !WITHOUT_PROGRAM.contains(&it.kind_name())).map(words_of);
    lines.any(|line| line.is_none_or(|all| !all.iter().all(|it| is_own(it))))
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
