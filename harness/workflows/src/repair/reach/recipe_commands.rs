//! What a recipe's commands may do, as far as their words tell.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_engine::neighbours::is_file_tool;
use uat_engine::plan::{Plan, commands_of};
use uat_engine::plugin::own_kinds;
use uat_lang::check::{NO_VARIABLES, keeping_braces};
use uat_lang::recipe::Check;

use crate::repair::source;

pub const COMMAND: &str = "command";
/// The tools for files, and their options, that change one.
const WRITERS: [&str; 7] = ["rm", "tee", "gunzip", "sqlite3", "-i", "--in-place", "-delete"];
const INTERPRETERS: [&str; 4] = ["python", "node", "ruby", "perl"];

static REDIRECTION: LazyLock<Regex> = LazyLock::new(|| source::regex(r#">+\s*['"]?(\S*)"#));
static IMPORTED: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r#"(?:\b(?:import|from|require)\b|,)[\s(\\'"./]*(\w+)"#));
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"UAT_URL|\{\{\s*(?:url|port|services)\b|://"));

/// Whether it is a command that may change more than the copy and the work folder.
pub fn may_do_harm(check: &Check) -> bool {
    if check.kind_name() != COMMAND {
        return false;
    }
    let is_scratch = |target: &str| {
        let is_in_copy = !target.starts_with(['/', '~', '$', '{']) && !target.contains("..");
        is_in_copy || target.starts_with("/dev/null") || target.starts_with("{{workdir}}")
    };
    let only_reads = |words: &Vec<String>| {
        is_file_tool(words) && !words.iter().any(|it| WRITERS.contains(&it.as_str()))
    };
    let text = check.text.text(&keeping_braces(NO_VARIABLES)).unwrap_or_default();
    let is_harmless = words_of(check).is_some_and(|all| all.iter().all(only_reads))
        && REDIRECTION.captures_iter(&text).all(|it| is_scratch(&it[1]));
    !is_harmless
}

/// Whether it has only tools for files, and lines of code that name no address and import none of `app`.
pub fn is_self_contained(check: &Check, app: &[PathBuf]) -> bool {
    let is_of_app =
        |name: &str| app.iter().any(|it| it.with_extension("").iter().any(|it| it == name));
    let stays_within = |words: &Vec<String>| match &words[..] {
        [program, option, code, ..]
            if ["-c", "-e", "-p"].contains(&option.as_str())
                && INTERPRETERS.iter().any(|it| program.starts_with(it)) =>
        {
            !ADDRESS.is_match(&words.join(" "))
                && !IMPORTED.captures_iter(code).any(|it| is_of_app(&it[1]))
        }
        _ => looks_at_files(words),
    };
    words_of(check).is_some_and(|all| all.iter().all(stays_within))
}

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
