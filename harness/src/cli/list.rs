//! `uat list`.

use clap::Args;
use serde_json::json;
use uat_engine::plan::Plan;
use uat_engine::scope::project_masker;
use uat_lang::source::Diagnostics;
use uat_record::Exit;
use uat_text::{table, text};

use super::args::{SelectionArgs, SuiteArgs};
use super::{CommandResult, output};

/// List the cases that a run would play, in order
#[derive(Args)]
pub struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    selection: SelectionArgs,
}

impl List {
    pub fn call(self) -> CommandResult {
        let mut found = Diagnostics::default();
        let (project, suite) = self.suite.load(&mut found)?;
        let plan = Plan::new(&suite, &self.selection.selection(&project), &mut found);
        found.bail()?;
        output::diagnostics(found);

        let planned = plan.groups.iter().flat_map(|group| {
            group.cases().map(|case| {
                (
                    case,
                    group.recipe.file.tags.0.iter().chain(&case.tags).map(String::as_str).collect(),
                )
            })
        });
        let untagged = |case| (case, Vec::new());
        let cases: Vec<_> = project
            .setup
            .iter()
            .map(untagged)
            .chain(planned)
            .chain(project.teardown.iter().map(untagged))
            .collect();
        let masker = project_masker(&project, cases.iter().map(|(case, _)| *case))?;
        if self.json {
            let cases = cases.iter().map(|(case, tags)| {
                let mut row = json!(case.info);
                row["title"] = json!(masker.mask(&case.info.title));
                row["tags"] = json!(tags);
                if let Some(condition) = case.condition() {
                    row["if"] = json!(masker.mask(condition.source()));
                }
                if let Some(bug) = &case.known_bug {
                    row["known_bug"] = json!(masker.mask(bug));
                }
                row
            });
            output::print_json(
                &json!({ "cases": cases.collect::<Vec<_>>(), "excluded": plan.excluded }),
            );
            return Ok(Exit::Passed);
        }
        let cases = cases.iter().map(|(case, tags)| {
            let tags =
                if tags.is_empty() { String::new() } else { format!("  [{}]", tags.join(", ")) };
            let condition = case.condition().map(|it| format!("  (if {})", it.source()));
            let bug = case.known_bug.as_ref().map(|it| format!("  (known bug: {it})"));
            let remarks: String = condition.into_iter().chain(bug).collect();
            let [title, remarks] = [&case.info.title, &remarks]
                .map(|it| text::one_line(&masker.mask(it)).into_owned());
            let gap = if remarks.is_empty() { "" } else { "  " };
            [case.info.id.to_string(), format!("{title}{tags}{gap}{}", remarks.trim_start())]
        });
        let excluded = plan
            .excluded
            .iter()
            .map(|it| [it.id.to_string(), format!("(excluded by `{}`)", it.by)]);
        output::print(&table::aligned(cases.chain(excluded)));
        Ok(Exit::Passed)
    }
}
