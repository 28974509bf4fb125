//! What a recipe's commands may do, as far as their words tell.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_engine::neighbours::is_file_tool;
use uat_engine::plan::{Plan, Prepared, commands_of};
use uat_engine::plugin::own_kinds;
use uat_lang::check::{NO_VARIABLES, keeping_braces};
use uat_lang::recipe::Check;

use crate::repair::source;

const COMMAND: &str = "command";

/// The tools for files that change one, and the options that have the others do so.
static WRITER: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"(?s)^(?:\S*/)?(?:(?:rm|tee|gunzip|sqlite3)\b|find .*-(?:delete|fprint)",
        r"|sed (?:.* )?(?:-[a-zA-Z]*i|--in-place)|sort (?:.* )?(?:-[a-zA-Z]*o|--output))",
    ))
});
static REDIRECTION: LazyLock<Regex> = LazyLock::new(|| source::regex(r#">+\s*['"]?(\S*)"#));

/// Whether a shell line may change more than the copy and the work folder.
pub fn may_do_harm(check: &Check, prepared: &Prepared) -> bool {
    let is_scratch = |target: &str| {
        let is_in_copy = !target.starts_with(['/', '~', '$', '{']) && !target.contains("..");
        is_in_copy || target.starts_with("/dev/null") || target.starts_with("{{workdir}}")
    };
    let Some(commands) = words_of(check) else { return true };
    let only_reads =
        |words: &Vec<String>| is_file_tool(words) && !WRITER.is_match(&words.join(" "));
    let text = check.text.text(&keeping_braces(NO_VARIABLES)).unwrap_or_default();
    let targets: Vec<_> = REDIRECTION.captures_iter(&text).collect();
    let settings = prepared.config_of(&check.kind).into_iter().flat_map(|it| &it.settings);
    // A relative path then leads anywhere.
    let moves = commands.iter().any(|it| it.first().is_some_and(|it| it == "cd"))
        || settings.chain(&check.params).any(|it| it.0.value == "cwd");
    let is_harmless = commands.iter().all(only_reads)
        && targets.iter().all(|it| is_scratch(&it[1]))
        && (targets.is_empty() || !moves);
    !is_harmless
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
