//! `uat trace`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use uat_engine::project::Suite;
use uat_engine::scope::project_masker;
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::Exit;
use uat_workflows::accept::draft::Draft;
use uat_workflows::accept::{Coverage, Mode, Scrum, SprintId, Trace, matrix};

use super::args::SuiteArgs;
use super::{CommandResult, output};

/// Show which stories cover each requirement, or which steps each acceptance criterion
#[derive(Args)]
pub struct TraceCommand {
    /// What to trace
    #[arg(long, default_value = "uat")]
    mode: Mode,
    /// The sprint, in demo mode [default: the one in .scrum/sprint.json]
    #[arg(long, value_name = "ID")]
    sprint: Option<SprintId>,
    /// Write a new recipe with a story or a step for everything that is uncovered
    #[arg(long, value_name = "FILE")]
    draft: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    suite: SuiteArgs,
}

impl TraceCommand {
    pub fn call(self) -> CommandResult {
        let mut found = Diagnostics::default();
        let paths = &self.suite.paths;
        let project = self.suite.project.load(paths.first().map(PathBuf::as_path))?;
        let suite = Suite::load_or_empty(&project, paths, &mut found);
        let (table, mut json, gaps, draft) = match self.mode {
            Mode::Uat => {
                let trace = Trace::new(&project, &suite, &mut found)?;
                let draft = Draft::stories(&trace, &project);
                (matrix::of_trace(&trace), matrix::trace_json(&trace), trace.gaps, draft)
            }
            Mode::Demo => {
                found.bail()?;
                let scrum = Scrum::open(&project.root, self.sprint)?;
                let items = scrum.items_to_trace()?;
                let it = Coverage::new(&project, &suite, scrum.sprint, items, &mut found);
                (matrix::of_coverage(&it), matrix::coverage_json(&it), it.gaps(), Draft::steps(&it))
            }
        };
        let file = if draft.count() > 0 { self.draft.as_ref() } else { None };
        if let Some(file) = file {
            draft.write(file, &suite)?;
        }
        let open = gaps.len() - if file.is_some() { draft.count() } else { 0 };

        let masker = project_masker(&project, suite.recipes.iter().flat_map(|it| it.cases()))?;
        if self.json {
            json["ok"] = gaps.is_empty().into();
            json["gaps"] = json!(output::presentable(collected(gaps)));
            json["warnings"] = json!(output::presentable(found));
            json["draft"] = json!(file.map(|it| it.to_string_lossy()));
            masker.mask_json(&mut json);
            output::print_json(&json);
        } else {
            // The table shows the gaps that the draft has just filled.
            if open > 0 {
                found.append(collected(gaps));
            }
            found.mask(&masker);
            output::diagnostics(found);
            output::print(&masker.mask(&table));
            match file {
                Some(file) => {
                    output::print(&format!("Drafted {} in {}", draft.count(), file.display()));
                }
                None if self.draft.is_some() => output::print("There is nothing to draft"),
                None => {}
            }
        }
        Ok(if open == 0 { Exit::Passed } else { Exit::Failed })
    }
}

fn collected(gaps: Vec<Diagnostic>) -> Diagnostics {
    let mut found = Diagnostics::default();
    for gap in gaps {
        found.push(gap);
    }
    found
}
