//! `uat stop`.

use std::path::PathBuf;

use clap::Args;
use uat_record::Exit;
use uat_workflows::repair;

use super::{CommandResult, output};

/// End a running `uat loop` after its current attempt
#[derive(Args)]
pub struct Stop {
    /// The loop's uat.toml [default: that of the nearest loop above here]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Stop {
    pub fn call(self) -> CommandResult {
        // uat.toml is not read: the agent may be in the middle of editing it.
        let here = std::env::current_dir().unwrap_or_default();
        let start = self.config.map_or_else(|| here.clone(), |it| here.join(it).with_file_name(""));
        for folder in start.ancestors() {
            if let Some(pid) = repair::ask_to_stop(folder)? {
                output::print(&format!("The loop (pid {pid}) will end after its current attempt."));
                return Ok(Exit::Passed);
            }
        }
        output::print("No loop is running.");
        Ok(Exit::Passed)
    }
}
