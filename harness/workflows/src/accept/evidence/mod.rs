//! The files that a sign-off leaves under `.scrum/po/`. A later attempt never replaces one, but
//! puts a link to its own at the head of each earlier transcript and inventory.

pub mod inventory;
mod transcript;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use transcript::{Entry, Transcript};

use uat_engine::store::Finished;
use uat_lang::source::read_text;
use uat_record::Verdict;
use uat_text::markdown::link;
use uat_text::write_atomically;

use super::scrum::PO;
use super::{Mode, SignOffPlan};

/// How the first line of a file begins once there is a later one.
const SUPERSEDED: &str = "> **Superseded.**";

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

    /// Writes `stem.md`, or `stem-r2.md` and so on if that exists, and makes the earlier ones lead
    /// to it. Gives its name.
    pub fn write(
        &self,
        stem: &str,
        result: Verdict,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<String, Unwritten> {
        let earlier = self.attempts_at(stem).map_err(|it| self.unwritten("", it))?;
        let name = format!("{stem}{}.md", self.claim(stem, ".md")?);
        write_atomically(&self.path(&name), write).map_err(|it| self.unwritten(&name, it))?;
        for old in earlier {
            supersede(&self.path(&old), &name, result).map_err(|it| self.unwritten(&old, it))?;
        }
        Ok(format!("{}/{name}", self.folder))
    }

    /// The names of `stem.md`, `stem-r2.md` and so on.
    fn attempts_at(&self, stem: &str) -> io::Result<Vec<String>> {
        let is_retry = |it: &str| it.strip_prefix("-r").is_some_and(|it| it.parse::<u64>().is_ok());
        let is_attempt = |name: &String| {
            let suffix = name.strip_prefix(stem).and_then(|it| it.strip_suffix(".md"));
            suffix.is_some_and(|it| it.is_empty() || is_retry(it))
        };
        // An empty one is another process's, which is about to write it.
        let is_written =
            |name: &String| self.path(name).metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
        let files = fs::read_dir(self.path(""))?.flatten();
        let names = files.filter_map(|it| it.file_name().into_string().ok());
        Ok(names.filter(is_attempt).filter(is_written).collect())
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

/// Puts a link to the `latest` attempt at the head of an earlier one, in place of any older link.
fn supersede(path: &Path, latest: &str, result: Verdict) -> io::Result<()> {
    let text = read_text(path)?;
    let own = match text.split_once("\n\n") {
        Some((notice, rest)) if notice.starts_with(SUPERSEDED) && !notice.contains('\n') => rest,
        _ => &text,
    };
    let latest = link(latest, latest);
    write_atomically(path, |out| {
        write!(
            out,
            "{SUPERSEDED} The latest attempt is {latest}, and its result is **{result}**. "
        )?;
        write!(out, "The verdicts below are out of date.\n\n{own}")
    })
}
