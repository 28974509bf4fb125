//! Fits a recipe's checks to its trial without the app.

use std::sync::Arc;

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

fn looks_at_files(check: &Check) -> bool {
    let is_git = |words: &[String]| words.first().is_some_and(|it| it == "git");
    let only_look = |all: Vec<Vec<String>>| all.iter().all(|it| is_file_tool(it) || is_git(it));
    check.kind_name() == COMMAND && commands(check).is_some_and(only_look)
}

fn commands(check: &Check) -> Option<Vec<Vec<String>>> {
    match check.params.iter().find(|it| it.0.value == "argv") {
        Some((_, argv)) => Some(vec![serde_json::from_value(argv.as_literal()?.clone()).ok()?]),
        None => uat_shell::commands_of(&[Part::Text(check.text.as_literal()?.into())]),
    }
}
