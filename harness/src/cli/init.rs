//! `uat init`.

use std::path::PathBuf;

use clap::Args;
use uat_lang::check::Masker;
use uat_lang::source::Diagnostic;
use uat_record::Exit;
use uat_text::style::plain;

use super::CommandResult;
use super::output::{self, Refusal};
use crate::init::{self, Change, Done, InitError};

/// Write a uat.toml and a first recipe for this project; nothing is overwritten
#[derive(Args)]
pub struct Init {
    /// The project's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

impl Init {
    pub fn call(self) -> CommandResult {
        let root = self.folder.canonicalize().ok().filter(|it| it.is_dir());
        let root = root.ok_or_else(|| {
            Diagnostic::error(format!("{} is not a folder", self.folder.display()))
        })?;
        let Done { detection, files } = init::init(&root).map_err(|error| match error {
            InitError::Config(found) => found.into(),
            InitError::Unwritable { .. } => Refusal::harness(&error),
        })?;
        let mut next = "Next: uat run";
        match detection {
            Some(Ok(survey)) => {
                for finding in survey.findings() {
                    let masker = Masker::default();
                    masker.add_written_in(&finding, &[]);
                    output::print(&plain(&format!("Found {}", masker.mask(&finding))));
                }
                for note in &survey.world.notes {
                    output::print(&plain(&format!("Note: {note}")));
                }
            }
            Some(Err(tried)) => {
                output::diagnostics(Diagnostic::warning(tried.to_string()).into());
                next = "Next: set `start` in uat.toml, then uat run";
            }
            None => {}
        }
        for (change, name) in files {
            let verb = match change {
                Change::Wrote => "Wrote",
                Change::AddedTo => "Added .uat/ to",
                Change::Kept => "Kept",
            };
            output::print(&plain(&format!("{verb} {name}")));
        }
        output::print(next);
        Ok(Exit::Passed)
    }
}
