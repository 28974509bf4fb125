//! Finds a recipe whose expectations are all about files and text, as with `cat app.py`.

use std::sync::Arc;

use uat_engine::neighbours::is_file_tool;
use uat_engine::plan::Plan;
use uat_lang::recipe::Check;
use uat_plugin_api::Part;

/// Takes out the checks that expect nothing. Says whether the rest only look at files and text.
pub fn keep_only(plan: &mut Plan) -> bool {
    let mut only_files = true;
    for group in &mut plan.groups {
        // It may run the app, and cannot be taken out.
        only_files &= group.recipe.setup.is_none();
        for cases in [&mut group.steps, &mut group.stories] {
            for case in cases.iter_mut().map(Arc::make_mut) {
                case.scenario.retain(|it| !it.expect.is_empty());
                case.verify.retain(|it| !it.expect.is_empty());
                only_files &= case.checks().all(looks_at_files);
            }
            cases.retain(|it| it.checks().next().is_some());
        }
    }
    only_files && plan.cases().next().is_some()
}

fn looks_at_files(check: &Check) -> bool {
    let line =
        check.text.as_literal().filter(|it| !it.is_empty() && check.kind_name() == "command");
    let commands = line.and_then(|it| uat_shell::commands_of(&[Part::Text(it.into())]));
    let is_git = |words: &[String]| words.first().is_some_and(|it| it == "git");
    commands.is_some_and(|all| all.iter().all(|words| is_file_tool(words) || is_git(words)))
}
