//! The files that a sign-off leaves under `.scrum/po/`. A later attempt never replaces one, but
//! puts a link to its inventory at the head of the earlier ones.

pub mod inventory;
mod transcript;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use transcript::{Entry, Transcript};

use uat_engine::store::Finished;
use uat_text::write_atomically;

use super::scrum::PO;
use super::{Mode, SignOffPlan};

#[derive(Debug, thiserror::Error)]
#[error("cannot write {path}: {source}")]
pub struct Unwritten {
    path: String,
    source: io::Error,
}

/// Where one attempt puts its files. Names are relative to the project's root.
pub struct EvidencePaths<'a> {
    root: &'a Path,
    run: &'a Finished,
    /// The folder of the transcripts and the logs.
    folder: String,
    /// The logs' names within it, the app's first.
    logs: Vec<String>,
    /// The way from it to the screenshots.
    assets: String,
}

impl<'a> EvidencePaths<'a> {
    /// Makes the folder, and copies the run's logs to it.
    pub fn begin(sign_off_plan: &'a SignOffPlan, run: &'a Finished) -> Result<Self, Unwritten> {
        let (sprint, mode) = (&sign_off_plan.scrum.sprint, sign_off_plan.mode());
        let (folder, stem, ending) = match mode {
            Mode::Uat => (PO.to_owned(), format!("uat-{sprint}"), ".app.log"),
            Mode::Demo => (sign_off_plan.scrum.demo_folder(), "_app".to_owned(), ".log"),
        };
        let root = &sign_off_plan.scrum.root;
        let mut attempt = Self { root, run, folder, logs: Vec::new(), assets: String::new() };
        fs::create_dir_all(root.join(&attempt.folder))
            .map_err(|source| Unwritten { path: attempt.folder.clone(), source })?;
        let suffix = attempt.claim(&stem, ending)?;
        attempt.assets = match mode {
            Mode::Uat => format!("uat-{sprint}.assets/{}", suffix.trim_start_matches('-')),
            Mode::Demo => format!("../../uat-{sprint}.assets/demo{suffix}"),
        };
        attempt.logs.push(format!("{stem}{suffix}{ending}"));
        for (at, log) in run.record.run.logs.iter().enumerate() {
            if at > 0 {
                attempt.logs.push(format!("{stem}{suffix}.{log}"));
            }
            attempt.copy(log, &attempt.logs[at])?;
        }
        Ok(attempt)
    }

    /// The name of the app's log.
    pub fn app_log(&self) -> &str {
        &self.logs[0]
    }

    /// Writes `stem.md`, or `stem-r2.md` and so on if that exists. Gives its name.
    pub fn write(
        &self,
        stem: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<String, Unwritten> {
        let name = format!("{stem}{}.md", self.claim(stem, ".md")?);
        write_atomically(&self.path(&name), write).map_err(|it| self.unwritten(&name, it))?;
        Ok(format!("{}/{name}", self.folder))
    }

    /// Creates the first free file of `stem`, `stem-r2`, …, so that no other process can take it.
    fn claim(&self, stem: &str, ending: &str) -> Result<String, Unwritten> {
        let mut suffix = String::new();
        for next in 2_u64.. {
            let name = format!("{stem}{suffix}{ending}");
            match File::create_new(self.path(&name)) {
                Ok(_) => break,
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    suffix = format!("-r{next}");
                }
                Err(error) => return Err(self.unwritten(&name, error)),
            }
        }
        Ok(suffix)
    }

    /// Copies a file of the run's folder. Says whether the run had it.
    fn copy(&self, from: &str, to: &str) -> Result<bool, Unwritten> {
        let Ok(mut source) = File::open(self.run.folder.join(from)) else { return Ok(false) };
        let path = self.path(to);
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        folder
            .and_then(|()| write_atomically(&path, |out| io::copy(&mut source, out).map(drop)))
            .map_err(|error| self.unwritten(to, error))?;
        Ok(true)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(&self.folder).join(name)
    }

    fn unwritten(&self, name: &str, source: io::Error) -> Unwritten {
        Unwritten { path: format!("{}/{name}", self.folder), source }
    }
}
