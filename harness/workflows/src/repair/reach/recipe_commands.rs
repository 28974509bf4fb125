//! Which of the app's files a recipe's commands need, as far as their words tell.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_engine::neighbours::is_file_tool;
use uat_engine::plan::{Plan, commands_of};
use uat_engine::plugin::own_kinds;
use uat_lang::check::{NO_VARIABLES, keeping_braces};
use uat_lang::recipe::Check;

use crate::repair::source;

const COMMAND: &str = "command";
/// A request, a query or a look at a log runs no file.
const WITHOUT_PROGRAM: [&str; 3] = ["http", "sql", own_kinds::LOG];

static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        // A program by its path, and a file outside the project.
        r"^\S*/|\s(?:/|\./\S)",
        // What runs a project's tasks or code, and the clients of its stores.
        r"|(?:^|\s)(?:make|just|rake|np[mx]|pnpm|yarn|bunx?|deno|tsx|cargo|go|mvn|gradle|dotnet|java",
        r"|uv|poetry|pipenv|pytest|bundle|php|ruby|perl|lua|mix|docker|curl|wget",
        r"|psql|mysql|mariadb|sqlite3|redis-cli|mongosh)(?:\s|$)",
        // An interpreter, unless the recipe holds its code.
        r"|(?:^|\s)(?:python[\d.]*|node|(?:ba|z)?sh)(?:$| [^-]| -[^cep\s])",
    ))
});

/// As with `cat app.py`.
pub fn only_look_at_files(plan: &Plan) -> bool {
    let checks = plan.cases().flat_map(|it| it.checks());
    checks.filter(|it| !WITHOUT_PROGRAM.contains(&it.kind_name())).all(|check| {
        check.kind_name() == COMMAND
            && commands_of(check, NO_VARIABLES)
                .is_some_and(|all| all.iter().all(|it| looks_at_files(it)))
    })
}

/// Whether a command may run the project's code or read its data.
pub fn lead_out(plan: &Plan) -> bool {
    let leads = |words: &Vec<String>| {
        LEAD.is_match(&words.join(" ").replace(" /dev/", " "))
            || words.first().is_some_and(|it| it == "awk") && !is_file_tool(words)
    };
    let checks = plan.cases().flat_map(|it| it.checks());
    let mut lines = checks.filter(|it| !WITHOUT_PROGRAM.contains(&it.kind_name())).map(words_of);
    lines.any(|line| line.is_none_or(|all| all.iter().any(leads)))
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
