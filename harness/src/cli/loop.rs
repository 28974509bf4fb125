//! `uat loop`.

use std::num::NonZeroU64;

use clap::Args;
use uat_process::interrupt;
use uat_record::Exit;
use uat_text::style;
use uat_workflows::repair::{self, LoopResult, Options, PlanKind};

use super::args::ProjectArgs;
use super::{CommandResult, Refusal, output};

/// Have a coding agent plan acceptance tests, write each one, and fix the bugs that they find
#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Loop {
    /// Explore the app and write a new plan, then stop
    #[arg(long, conflicts_with_all = ["review", "no_fix", "retry", "focus", "max"])]
    plan_only: bool,
    /// Show the plan and ask again, though it has been approved
    #[arg(long, conflicts_with = "yes")]
    review: bool,
    /// Run the plan without asking
    #[arg(long, short)]
    yes: bool,
    /// Work on the second plan, which looks for bad input that the app mishandles
    #[arg(long)]
    chaos: bool,
    /// Commit a failing test as a documented bug, and leave the app as it is
    #[arg(long)]
    no_fix: bool,
    /// Take up the cases that were given up or documented as bugs
    #[arg(long)]
    retry: bool,
    /// Take only this case or category
    #[arg(long, value_name = "ID|CATEGORY")]
    focus: Vec<String>,
    /// Stop after this many attempts [default: 20]
    #[arg(long, value_name = "N")]
    max: Option<NonZeroU64>,
    /// Hide what the agent does and prints
    #[arg(long, short)]
    quiet: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

impl Loop {
    pub fn call(self) -> CommandResult {
        let Self { plan_only, review, yes, chaos, no_fix, retry, focus, max, quiet, json, project } =
            self;
        let plan_kind = if chaos { PlanKind::Chaos } else { PlanKind::Acceptance };
        let max_attempts = max.map(NonZeroU64::get);
        let options = Options {
            plan_kind,
            plan_only,
            review,
            yes,
            no_fix,
            retry,
            quiet,
            focus,
            max_attempts,
        };
        interrupt::install();
        Ok(match repair::run(&|| project.load_owned(None), options)? {
            LoopResult::Planned(table, cases) => {
                if json {
                    output::print_json(&cases);
                } else {
                    output::print(&table);
                }
                Exit::Passed
            }
            LoopResult::Cancelled => {
                let message = "Cancelled. The plan is kept, and nothing was tested.";
                if json {
                    return Err(Refusal::new(Exit::Failed, message));
                }
                output::print(message);
                Exit::Failed
            }
            LoopResult::Reported(summary, halt) => {
                if let Some(halt) = halt {
                    output::diagnostics(halt.found);
                }
                if json {
                    output::print_json(&summary);
                } else {
                    output::print(&style::plain(&summary.to_string()));
                }
                summary.exit
            }
        })
    }
}
