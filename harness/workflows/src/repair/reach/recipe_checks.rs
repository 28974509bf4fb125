//! Fits a recipe's checks to its trial without the app.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use jiff::Timestamp;
use uat_engine::neighbours::is_file_tool;
use uat_engine::plan::Plan;
use uat_lang::recipe::Check;
use uat_plugin_api::Part;

const COMMAND: &str = "command";

/// Takes out the requests and queries that expect nothing.
pub fn drop_idle(plan: &mut Plan) {
    let counts = |it: &Check| it.kind_name() == COMMAND || !it.expect.is_empty();
    for group in &mut plan.groups {
        for cases in [&mut group.steps, &mut group.stories] {
            for case in cases.iter_mut().map(Arc::make_mut) {
                case.scenario.retain(counts);
                case.verify.retain(counts);
            }
            cases.retain(|it| it.checks().next().is_some());
        }
    }
}

/// As with `cat app.py`.
pub fn only_look_at_files(plan: &Plan) -> bool {
    plan.cases().flat_map(|it| it.checks()).all(looks_at_files)
}

/// The files in `root` that the commands name, and that nothing has written `since` then.
pub fn older_files(plan: &Plan, root: &Path, since: Timestamp) -> Vec<PathBuf> {
    let words = plan.cases().flat_map(|it| it.checks()).filter_map(commands).flatten().flatten();
    let since = UNIX_EPOCH + since.as_duration().unsigned_abs();
    let is_older =
        |file: &PathBuf| file.metadata().and_then(|it| it.modified()).is_ok_and(|it| it < since);
    words.filter_map(|it| root.join(it).canonicalize().ok()).filter(is_older).collect()
}

fn looks_at_files(check: &Check) -> bool {
    let only_looks = |words: &Vec<String>| match words.first().map(String::as_str) {
        Some("git") => true,
        // It runs the SQL that it is given.
        Some("sqlite3") => false,
        _ => is_file_tool(words),
    };
    check.kind_name() == COMMAND && commands(check).is_some_and(|all| all.iter().all(only_looks))
}

fn commands(check: &Check) -> Option<Vec<Vec<String>>> {
    match check.params.iter().find(|it| it.0.value == "argv") {
        Some((_, argv)) => Some(vec![serde_json::from_value(argv.as_literal()?.clone()).ok()?]),
        None => uat_shell::commands_of(&[Part::Text(check.text.as_literal()?.into())]),
    }
}
