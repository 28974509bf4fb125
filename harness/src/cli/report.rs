//! `uat report`, and `uat report merge`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use uat_engine::store::{self, Finished, ShardSet, folder, journal};
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::{Exit, RunRecord, tally};
use uat_report::{github, terminal};

use super::{CommandResult, Refusal, output};

/// Rebuild a run's reports from its events.jsonl, also after a kill, and exit as the run would
#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Report {
    #[command(subcommand)]
    command: Option<Command>,
    /// The run's folder
    #[arg(value_name = "DIR", required = true)]
    folder: Option<PathBuf>,
    /// Print the run's record, as in run.json, in place of the summary
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Make one run of all the shards of `uat run --shard`, and exit as that run would
    Merge {
        /// The folder of each shard
        #[arg(value_name = "DIR", required = true)]
        shards: Vec<PathBuf>,
        /// Write the whole run here
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

impl Report {
    pub fn call(self) -> CommandResult {
        match &self.command {
            Some(Command::Merge { shards, out }) => self.merge(shards, out),
            None => self.rebuild(self.folder.as_deref().expect("clap requires it")),
        }
    }

    fn rebuild(&self, folder: &Path) -> CommandResult {
        let events = journal::read(folder).map_err(|error| Diagnostic::error(error.to_string()))?;
        let record = tally::record(&events);
        uat_report::write_all(&record, folder).map_err(|error| Refusal::harness(&error))?;
        Ok(self.tell(&record, folder))
    }

    fn merge(&self, shards: &[PathBuf], out: &Path) -> CommandResult {
        let mut found = Diagnostics::default();
        let set = ShardSet::read(shards, out).inspect_err(|_| {
            // A shard's own folder is evidence, even when it is named as --out by mistake.
            let is_given =
                shards.iter().any(|it| it.canonicalize().ok() == out.canonicalize().ok());
            if !is_given && !holds_a_shard(out) {
                folder::discard_earlier_run(out, uat_report::FILES);
            }
        })?;
        let Finished { record, folder } = store::merge(&set, out, uat_report::FILES, &mut found)?;
        output::diagnostics(found);
        let exit = self.tell(&record, &folder);
        if !self.json {
            github::publish(&record);
        }
        Ok(exit)
    }

    fn tell(&self, record: &RunRecord, folder: &Path) -> Exit {
        if self.json {
            output::print_json(record);
        } else {
            terminal::print_summary(record, folder);
        }
        record.exit()
    }
}

fn holds_a_shard(folder: &Path) -> bool {
    journal::read(folder).is_ok_and(|events| tally::record(&events).run.shard.is_some())
}
