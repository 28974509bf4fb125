//! `uat chaos`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use uat_engine::plan::{Depth, Plan, Prepared};
use uat_lang::source::Diagnostics;
use uat_process::interrupt;
use uat_record::Listener;
use uat_report::{Terminal, github};
use uat_workflows::chaos::{self, ChaosRun, Settings};

use super::args::{SelectionArgs, SuiteArgs};
use super::{CommandResult, output};

/// Replay the recipes' HTTP scenarios with bad input, and write a recipe for each finding
#[derive(Args)]
pub struct Chaos {
    /// Chooses the variations and their order; the same seed sends the same requests
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Try at most this many variations
    #[arg(long, value_name = "N", default_value = "2000")]
    max: NonZeroUsize,
    /// Also send to this server, which uat did not start
    #[arg(long, value_name = "HOST[:PORT]", value_parser = chaos::allowed_host)]
    allow_host: Vec<String>,
    /// Write the reports and findings here [default: a new folder under .uat/runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Show only failures, findings and the totals
    #[arg(long, short)]
    quiet: bool,
    /// Print the findings, as in chaos.json, in place of the report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    selection: SelectionArgs,
}

impl Chaos {
    pub fn call(self) -> CommandResult {
        let mut found = Diagnostics::default();
        let (project, suite) = self.suite.load(&mut found)?;
        let plan = Plan::new(&suite, &self.selection.selection(&project), &mut found);
        let prepared = Prepared::new(&project, &plan, &[], Depth::Machine, &mut found)?;
        output::diagnostics(found);
        let settings = Settings {
            seed: self.seed,
            max: self.max.get(),
            allowed_hosts: self.allow_host,
            out: self.out,
        };
        let chaos_run = ChaosRun::new(&prepared, &suite, plan, settings)?;

        interrupt::install();
        let live = (!self.json).then(|| Box::new(Terminal::new(self.quiet)) as Box<dyn Listener>);
        let (summary, record) = chaos_run.run(live.into_iter().collect())?;
        if self.json {
            output::print_json(&summary);
        } else {
            output::print(&summary.render(&record));
            github::publish(&record);
        }
        Ok(record.exit())
    }
}
