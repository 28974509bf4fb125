//! `uat run`.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use clap::Args;
use uat_engine::plan::{self, Depth, Plan, Prepared, ShardChoice, Timings};
use uat_engine::play::Rules;
use uat_engine::project::Project;
use uat_engine::run::{self, Options};
use uat_engine::store::{Finished, folder};
use uat_lang::source::Diagnostics;
use uat_process::interrupt;
use uat_record::Output;
use uat_report::{Terminal, github, terminal};
use uat_workflows::human;

use super::args::{SelectionArgs, SuiteArgs};
use super::{CommandResult, output, watch};

/// Start the app, play the recipes, stop it, and write the reports
#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Run {
    /// Write the reports here [default: a new folder under .uat/runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Judge a case that needs a person on its other checks, and skip it if it has none
    #[arg(long)]
    skip_manual: bool,
    /// Skip the remaining cases after the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Play this many recipes and stories side by side
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZeroU16,
    /// Play only the Kth of N parts of the suite; `uat report merge` joins them
    #[arg(long, value_name = "K/N")]
    shard: Option<ShardChoice>,
    /// Balance the shards by the times in this run.json
    #[arg(long, value_name = "FILE", requires = "shard")]
    timings: Option<PathBuf>,
    /// Play everything N times, each against a fresh app, and fail the cases whose verdict varies
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// Play only what failed or was not reached in the last run, and what that depends on
    #[arg(long, conflicts_with = "shard")]
    failed: bool,
    /// Keep the app up, and play a recipe again when its file is saved
    #[arg(long, conflicts_with_all = ["shard", "repeat", "failed"])]
    watch: bool,
    /// Also make each verify before its scenario, and fail a case whose verify held already
    #[arg(long)]
    prove: bool,
    /// Write each snapshot file that is missing or differs, and list those
    #[arg(long, conflicts_with_all = ["watch", "prove"])]
    update_snapshots: bool,
    /// Show only failures and the totals
    #[arg(long, short)]
    quiet: bool,
    /// Show each check's command, output and expectations
    #[arg(long, short, conflicts_with_all = ["quiet", "json"])]
    verbose: bool,
    /// Print the run's record, as in run.json, in place of the report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub(super) suite: SuiteArgs,
    #[command(flatten)]
    pub(super) selection: SelectionArgs,
}

impl Run {
    pub fn call(self) -> CommandResult {
        if self.watch {
            return watch::watch(&self);
        }
        self.once().inspect_err(|_| {
            // `--failed` needs the earlier run for the next try.
            if !self.failed
                && let Some(out) = &self.out
            {
                folder::discard_earlier_run(out, uat_report::FILES);
            }
        })
    }

    fn once(&self) -> CommandResult {
        let mut found = Diagnostics::default();
        let (project, suite) = self.suite.load(&mut found)?;
        let mut selection = self.selection.selection(&project);
        if self.failed {
            found.bail()?;
            let out = self.out.as_deref();
            selection.narrow_to_failed(&project, &suite, out, self.prove, &mut found)?;
        }
        let mut plan = Plan::new(&suite, &selection, &mut found);
        let mut options = self.options(&project, &plan, &mut found);
        if let Some(part) = self.shard
            && !found.has_errors()
        {
            let timings = self.timings.as_deref().map(Timings::read).transpose()?;
            let (own, shard) =
                plan::split(&project, &plan, part, &timings.unwrap_or_default(), self.skip_manual);
            (plan, options.shard) = (own, Some(shard));
        }
        let prepared = Prepared::new(&project, &plan, &[], Depth::Machine, &mut found)?;
        output::diagnostics(found);

        if self.update_snapshots {
            prepared.update_snapshots();
        }
        interrupt::install();
        let finished = run::execute(&prepared, &plan, &options, self.output())?;
        self.tell(&finished);
        for path in prepared.written_snapshots() {
            output::progress(format!("Wrote the snapshot {}", path.display()));
        }
        let exit = finished.record.exit();
        // The process is about to end, which frees these faster than dropping each case would.
        std::mem::forget((suite, plan, finished));
        Ok(exit)
    }

    pub(super) fn options(
        &self,
        project: &Project,
        plan: &Plan,
        found: &mut Diagnostics,
    ) -> Options {
        let testimony = human::passes(project, plan, found);
        Options {
            out: self.out.clone(),
            jobs: self.jobs.get().into(),
            repeat: self.repeat.get(),
            fail_fast: self.fail_fast,
            rules: Rules {
                skip_manual: self.skip_manual,
                prove: self.prove,
                testimony,
                screen: None,
            },
            requirements: uat_workflows::accept::requirements_for_report(project),
            ..Options::default()
        }
    }

    pub(super) fn output(&self) -> Output {
        uat_report::output(if self.json {
            Vec::new()
        } else {
            vec![Box::new(Terminal::new(self.quiet).verbose(self.verbose))]
        })
    }

    pub(super) fn tell(&self, Finished { record, folder }: &Finished) {
        if self.json {
            output::print_json(record);
        } else {
            terminal::print_summary(record, folder);
            github::publish(record);
        }
    }
}
