//! One recipe's files under `[human] dir`: its page, its runs and its triage.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use uat_engine::neighbours::RunName;
use uat_engine::project::Project;
use uat_lang::source::{self, Diagnostic, Diagnostics, Reporter, Source, display_name};
use uat_text::write_atomically;

use super::triage::{self, Triage};
use super::{Runs, TesterRun};

pub const PAGES: &str = "pages";
pub const RESULTS: &str = "results";
pub const TRIAGE: &str = "triage";

/// Changes when a file is written or replaced.
#[derive(PartialEq)]
pub(super) struct FileVersion {
    inode: u64,
    length: u64,
    modified: SystemTime,
}

pub struct Store {
    root: PathBuf,
    dir: PathBuf,
    recipe: String,
}

/// The store while no other thread or process changes it.
pub struct Locked<'a> {
    store: &'a Store,
    _lock: File,
}

impl Store {
    pub fn new(project: &Project, recipe: &str) -> Self {
        Self { root: project.root.clone(), dir: project.human_dir(), recipe: recipe.to_owned() }
    }

    /// The one that has this run, in whichever project.
    pub(super) fn of(run: &RunName) -> Self {
        let dir = PathBuf::from(&run.folder);
        Self { root: PathBuf::new(), dir, recipe: run.recipe.clone() }
    }

    /// What other processes know a run by.
    pub(super) fn run_name(&self, run: &TesterRun) -> RunName {
        let (folder, recipe) = (self.dir.clone().into(), self.recipe.clone());
        RunName { folder, recipe, run: run.id().into() }
    }

    pub fn page_path(&self) -> PathBuf {
        self.dir.join(PAGES).join(format!("uat-{}.html", self.recipe))
    }

    pub fn results_dir(&self) -> PathBuf {
        self.dir.join(RESULTS).join(&self.recipe)
    }

    pub fn run_path(&self, run: &str) -> PathBuf {
        self.results_dir().join(format!("{run}.json"))
    }

    fn triage_path(&self) -> PathBuf {
        self.dir.join(TRIAGE).join(format!("{}.json", self.recipe))
    }

    /// A path as messages show it.
    pub fn name(&self, path: &Path) -> String {
        display_name(path, &self.root)
    }

    /// Every run that can be read, the latest first. Each file that cannot is an error in `found`.
    pub fn runs(&self, found: &mut Diagnostics) -> Vec<TesterRun> {
        let folder = self.results_dir();
        let listed: io::Result<Vec<_>> =
            fs::read_dir(&folder).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
        let mut paths = listed.unwrap_or_else(|error| {
            if error.kind() != io::ErrorKind::NotFound {
                found.push(self.cannot("read", &folder, &error));
            }
            Vec::new()
        });
        paths.retain(|path| {
            path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"))
                && !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
        });
        paths.sort();
        let mut runs: Vec<_> =
            paths.iter().filter_map(|it| found.keep(self.read_run(it))).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.touched_at()));
        // A run that was copied in by hand may be there twice, under two names.
        let mut ids = std::collections::HashSet::new();
        runs.retain(|run| ids.insert(run.id().to_owned()));
        runs
    }

    /// A file that cannot be read might be the last of them, so it is an error.
    pub fn ordered_runs(&self) -> Result<Runs, Diagnostics> {
        let mut found = Diagnostics::default();
        let runs = self.runs(&mut found);
        found.bail()?;
        Ok(Runs::new(runs, jiff::Timestamp::now()))
    }

    /// The run in the file of that name.
    pub fn run(&self, id: &str) -> Result<Option<TesterRun>, Diagnostics> {
        let path = self.run_path(id);
        let run = if self.exists(&path)? { Some(self.read_run(&path)?) } else { None };
        if let Some(other) = run.as_ref().map(TesterRun::id).filter(|other| *other != id) {
            let message = format!("{} holds another run, {other}; rename it", self.name(&path));
            return Err(Diagnostic::error(message).into());
        }
        Ok(run)
    }

    /// The same, or else the run of that id that was copied in under another name.
    pub(super) fn find_run(&self, id: &str) -> Result<Option<TesterRun>, Diagnostics> {
        let renamed =
            || self.runs(&mut Diagnostics::default()).into_iter().find(|it| it.id() == id);
        Ok(self.run(id)?.or_else(renamed))
    }

    fn read_run(&self, path: &Path) -> Result<TesterRun, Diagnostics> {
        let run = TesterRun::parse(&Source::read(path, &self.root)?, &self.recipe)?;
        let modified = fs::metadata(path).and_then(|it| it.modified()).ok();
        Ok(run.with_saved_at(modified.and_then(|it| it.try_into().ok())))
    }

    pub fn triage(&self) -> Result<Triage, Diagnostics> {
        let path = self.triage_path();
        if !self.exists(&path)? {
            return Ok(Triage::new(&self.recipe));
        }
        let source = Source::read(&path, &self.root)?;
        let tree = source::parse(&source)?;
        let mut reporter = Reporter::new(&source);
        for (key, wanted) in [("schema", triage::SCHEMA), ("specId", &self.recipe)] {
            if let Some(node) = tree.get(key).filter(|node| node.as_str() != Some(wanted)) {
                reporter.error(node.span, format!("`{key}` must be {wanted}"));
            }
        }
        let triage = source::deserialize(&tree, &mut reporter);
        match triage {
            Some(triage) if !reporter.has_errors() => Ok(triage),
            _ => Err(reporter.finish()),
        }
    }

    pub(super) fn triage_version(&self) -> Option<FileVersion> {
        let file = self.triage_path().metadata().ok()?;
        Some(FileVersion { inode: file.ino(), length: file.len(), modified: file.modified().ok()? })
    }

    /// A hidden name that goes with the triage file.
    pub(super) fn beside_triage(&self, name: &str) -> PathBuf {
        self.dir.join(TRIAGE).join(format!(".{}.{name}", self.recipe))
    }

    /// False only if its folder is known not to exist.
    pub(super) fn is_there(&self) -> bool {
        self.dir.try_exists().unwrap_or(true)
    }

    pub fn lock(&self) -> Result<Locked<'_>, Diagnostic> {
        let opened = fs::create_dir_all(&self.dir).and_then(|()| File::open(&self.dir));
        let folder = opened.map_err(|error| self.cannot("write to", &self.dir, &error))?;
        let lock = locked(folder).map_err(|error| self.cannot("lock", &self.dir, &error))?;
        Ok(Locked { store: self, _lock: lock })
    }

    /// Replaces a file atomically, and makes its folder if need be.
    pub fn write(&self, path: &Path, text: &str) -> Result<(), Diagnostic> {
        fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| write_atomically(path, |out| out.write_all(text.as_bytes())))
            .map_err(|error| self.cannot("write", path, &error))
    }

    fn write_json(&self, path: &Path, value: &impl Serialize) -> Result<(), Diagnostic> {
        self.write(path, &format!("{:#}\n", serde_json::json!(value)))
    }

    fn exists(&self, path: &Path) -> Result<bool, Diagnostic> {
        path.try_exists().map_err(|error| self.cannot("read", path, &error))
    }

    fn cannot(&self, verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
        Diagnostic::error(format!("cannot {verb} {}: {error}", self.name(path)))
    }
}

/// Waits for the lock, which ends with the file or with the process, however that ends.
fn locked(file: File) -> io::Result<File> {
    match file.lock() {
        Err(error) if error.kind() != io::ErrorKind::Unsupported => Err(error),
        _ => Ok(file),
    }
}

impl Locked<'_> {
    /// Writes `new` in place of `old`, and brings the triage in line with it.
    ///
    /// The triage goes first, so that a crash between the two cannot leave a check that is too
    /// good. The answers are written even if that fails.
    pub fn save(&self, old: Option<&TesterRun>, new: &TesterRun) -> Result<(), Diagnostics> {
        let amended = match old {
            Some(old) if old.answers().any(|it| old.stamp(it.step) != new.stamp(it.step)) => {
                self.amend(|triage| triage.forget_changed(old, new))
            }
            // Only a run's first save inherits, so that one must not go on without.
            None if new.carried_from().is_some() => {
                self.amend(|triage| triage.inherit_failed_checks(new))?;
                Ok(())
            }
            _ => Ok(()),
        };
        self.store.write_json(&self.store.run_path(new.id()), new)?;
        amended
    }

    pub fn amend(&self, change: impl FnOnce(&mut Triage)) -> Result<(), Diagnostics> {
        let before = self.store.triage()?;
        let mut triage = before.clone();
        change(&mut triage);
        if triage != before {
            self.store.write_json(&self.store.triage_path(), &triage)?;
        }
        Ok(())
    }
}
