//! `uat lint`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use uat_engine::plan::{Depth, Plan, Prepared, Selection};
use uat_engine::project::{Project, Suite};
use uat_lang::check::did_you_mean;
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::Exit;
use uat_text::text::count;
use uat_workflows::{accept, human};

use super::args::SuiteArgs;
use super::{CommandResult, output};

const TARGETS: &str =
    "Recipe files, folders of them, or recipes' ids [default: the project's recipes]";

/// Check uat.toml and the recipes without starting anything
#[derive(Args)]
#[command(mut_arg("paths", |arg| arg.value_name("PATH|ID").help(TARGETS)))]
pub struct Lint {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Look for each quoted on-screen label in this folder's files
    #[arg(long, value_name = "DIR")]
    src: Vec<PathBuf>,
    #[command(flatten)]
    suite: SuiteArgs,
}

impl Lint {
    #[expect(clippy::unnecessary_wraps, reason = "every subcommand is called alike")]
    pub fn call(self) -> CommandResult {
        let mut found = Diagnostics::default();
        let checked = self.check(&mut found);
        let summary = found.keep(checked);
        let exit = if found.has_errors() { Exit::Usage } else { Exit::Passed };
        if self.json {
            output::print_json(
                &json!({ "ok": exit == Exit::Passed, "exit_code": exit.code(), "diagnostics": output::presentable(found) }),
            );
        } else {
            output::diagnostics(found);
            summary.inspect(|summary| output::print(summary));
        }
        Ok(exit)
    }

    /// Says what was checked, if it has no errors.
    fn check(&self, found: &mut Diagnostics) -> Result<String, Diagnostics> {
        let paths = &self.suite.paths;
        let project =
            self.suite.project.load(paths.iter().find(|it| !is_id(it)).map(|it| &**it))?;
        let suite = Suite::load(&project, &files(&project, paths)?, found);
        let plan = Plan::new(&suite, &Selection::default(), found);
        if paths.is_empty() && !found.has_errors() {
            check_waivers(&project, &suite, found);
        }
        for recipe in &suite.recipes {
            human::lint::check(recipe, &project.file.human, found);
        }
        accept::lint(&project, &suite, found);
        if !self.src.is_empty() {
            human::lint::check_labels(&project, &suite, &self.src, found);
        }
        Prepared::new(&project, &plan, &[], Depth::Lint, found)?;
        Ok(format!(
            "{} and {}: no errors",
            count(suite.recipes.len(), "recipe"),
            count(plan.cases().count(), "case")
        ))
    }
}

/// Whether an argument stands for a recipe's id. A path that exists never does.
fn is_id(path: &Path) -> bool {
    let is_recipe_file = path.extension().is_some_and(|it| it == "toml" || it == "json");
    path.symlink_metadata().is_err() && path.components().count() == 1 && !is_recipe_file
}

/// `paths`, with each id replaced by the files of the recipes that have it.
fn files(project: &Project, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostics> {
    if !paths.iter().any(|it| is_id(it)) {
        return Ok(paths.to_vec());
    }
    let mut wrong = Diagnostics::default();
    let all = Suite::load_or_empty(project, &[], &mut wrong);
    let mut files = Vec::new();
    for path in paths {
        if !is_id(path) {
            files.push(path.clone());
            continue;
        }
        let id = path.to_string_lossy();
        if all.recipe(&id).is_none() {
            let help = did_you_mean(&id, all.recipes.iter().map(|it| &*it.id));
            let error = Diagnostic::error(format!("there is no file, folder or recipe `{id}`"));
            // The recipe may be in a file that could not be read.
            wrong.push(error.maybe_help(help));
            return Err(wrong);
        }
        let named = all.recipes.iter().filter(|it| *it.id == *id);
        files.extend(named.map(|it| it.origin.source.path.clone()));
    }
    Ok(files)
}

fn check_waivers(project: &Project, suite: &Suite, found: &mut Diagnostics) {
    let cases = || suite.recipes.iter().flat_map(|recipe| recipe.cases());
    let ids: HashSet<_> =
        cases().flat_map(|case| [case.info.id.as_str(), case.family.as_str()]).collect();
    for waiver in &project.waivers {
        let case = &waiver.case;
        // An acceptance criterion is in the backlog, not in a recipe.
        if !ids.contains(case.as_str()) && !case.contains("/ac-") {
            let help = did_you_mean(case, cases().map(|it| it.family.as_str()));
            found.push(
                Diagnostic::warning(format!("the waiver names no case: `{}`", case.value))
                    .at(&case.origin)
                    .maybe_help(help),
            );
        } else if !waiver.is_in_force() {
            found.push(
                Diagnostic::warning(format!("the waiver for `{}` has expired", case.value))
                    .at(&case.origin),
            );
        }
    }
}
