//! One stretch of work that can be undone, also by the next loop if this one is killed.

mod working;

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use uat_lang::source::display_name;
use uat_text::markdown::slug;

use super::backup::{BackupMode, FileBackup};
use super::git::{Repo, path_line};
use super::refs::Refs;
use super::tree::Tree;
use crate::repair::halt::{About, Result};
use crate::repair::{files, listing};

/// The largest ignored file that is copied before an attempt.
const BACKUP_BYTES: u64 = 4 << 20;
/// Ignored files that come and go as programs run. Putting one back could do harm.
const TRANSIENT: [&str; 10] =
    [".log", ".pid", ".lock", ".tmp", ".pyc", ".o", ".swp", "-wal", "-shm", "-journal"];

/// What to watch beside the files that git tracks.
pub struct Guard<'a> {
    /// Files that must stay as they are, or absent.
    pub frozen: Vec<PathBuf>,
    pub log: &'a Path,
    /// Whether the same goes for an ignored file, by its path from the top.
    pub freezes: &'a dyn Fn(&Path) -> bool,
}

#[derive(Serialize, Deserialize)]
struct Record {
    label: String,
    refs: Refs,
    tree: Tree,
    /// What git ignored at the start. It is never committed or deleted, whatever the rules become.
    ignored: HashSet<OsString>,
    backup: FileBackup,
}

pub struct Attempt {
    repo: Repo,
    record: Record,
    /// False for one that a killed loop left.
    watched: bool,
    /// Whether a change to an ignored file may be the agent's, rather than the running app's.
    pub suspects_agent: bool,
    /// What a person should know about.
    pub notes: Vec<String>,
}

impl Repo {
    pub(super) fn attempt_folder(&self) -> PathBuf {
        self.store().join("attempt")
    }

    fn attempt_record(&self) -> PathBuf {
        self.attempt_folder().join("attempt.json")
    }

    pub fn attempt_is_open(&self) -> bool {
        self.attempt_record().exists()
    }
}

impl Attempt {
    pub fn begin(repo: &Repo, name: &str, guard: &Guard<'_>) -> Result<Self> {
        let status = repo.clean_status()?;
        if status.state_is_staged {
            repo.git(["reset", "--quiet", "--", ":(glob)**/.ralph/**"]).run()?;
        }
        let folder = repo.attempt_folder();
        if folder.exists() {
            fs::remove_dir_all(&folder).about(&folder)?;
        }
        copy_index(&repo.git_dir.join("index"), &folder.join("base.index"))?;
        copy_index(&folder.join("base.index"), &folder.join("index"))?;

        let mut backup = FileBackup::default();
        backup.add(&folder, guard.log, BackupMode::Log)?;
        for path in guard.frozen.iter().chain(&git_settings(repo)?) {
            backup.add(&folder, path, BackupMode::Frozen)?;
        }
        for path in &status.ignored {
            let whole = repo.top.join(path);
            if (guard.freezes)(path) {
                backup.add(&folder, &whole, BackupMode::Frozen)?;
            } else if is_worth_a_copy(&whole) {
                backup.add(&folder, &whole, BackupMode::Loose)?;
            }
        }
        let record = Record {
            label: format!(
                "{}-{:.60}",
                uat_engine::store::folder::new_id(jiff::Timestamp::now()),
                slug(name)
            ),
            refs: Refs::record(repo)?,
            tree: Tree(repo.git(["write-tree"]).index(&folder.join("index")).line()?),
            ignored: status.ignored.iter().map(|it| it.components().as_path().into()).collect(),
            backup,
        };
        let path = repo.attempt_record();
        files::write(&path, serde_json::to_vec(&record).map_err(Into::into).about(&path)?)?;
        Ok(Self {
            repo: repo.clone(),
            record,
            watched: true,
            suspects_agent: true,
            notes: Vec::new(),
        })
    }

    /// Saves and undoes what a killed loop left half done. Says so, if there was such an attempt.
    pub fn recover(repo: &Repo) -> Result<Option<String>> {
        let path = repo.attempt_record();
        if !path.exists() {
            return Ok(None);
        }
        let record =
            fs::read(&path).and_then(|it| Ok(serde_json::from_slice(&it)?)).about(&path)?;
        let mut attempt = Self {
            repo: repo.clone(),
            record,
            watched: false,
            suspects_agent: true,
            notes: Vec::new(),
        };
        let branch = attempt.record.refs.branch.clone();
        if repo.resolve(&branch)?.is_none() {
            // The user has deleted the branch, and the attempt with it.
            return attempt.close().map(|()| None);
        }
        if repo.current_branch()?.as_ref() != Some(&branch) {
            // Changes on another branch are more likely the user's than the agent's.
            repo.require_clean()?;
            repo.switch(branch.trim_start_matches("refs/heads/"))?;
        }
        // The killed loop may have been in the middle of writing its index.
        files::remove(&attempt.index().with_added_extension("lock"))?;
        copy_index(&repo.attempt_folder().join("base.index"), &attempt.index())?;
        attempt.undo()?;
        let saved = attempt.saved().map(|it| format!("; its changes are saved in {it}"));
        attempt.close()?;
        Ok(Some(format!("an attempt was cut short, and starts again{}", saved.unwrap_or_default())))
    }

    pub fn base_commit(&self) -> &str {
        &self.record.refs.base
    }

    pub fn base(&self) -> Tree {
        self.record.tree.clone()
    }

    /// Whether what is checked out builds on the base commit, as against resetting or leaving it.
    pub fn builds_on_base(&self) -> Result<bool> {
        self.repo.is_ancestor(self.base_commit(), "HEAD")
    }

    /// Takes back all but the working tree's files: commits become plain changes, and the frozen
    /// files, those `exempt` aside, are restored. Returns the names of those that had to be.
    pub fn reclaim(&mut self, exempt: &[&Path]) -> Result<Vec<String>> {
        let (repo, Record { label, refs, backup, .. }) = (&self.repo, &self.record);
        if self.watched {
            self.notes.extend(refs.restore_others(repo, label)?);
        }
        refs.return_to_base(repo, label)?;
        self.install_index(&repo.attempt_folder().join("base.index"))?;
        let found =
            backup.restore(&repo.attempt_folder(), exempt, self.suspects_agent, &|path| {
                self.saved_as(path)
            })?;
        self.suspects_agent = false;
        let name = |path: &PathBuf| display_name(path, &repo.top);
        if !found.undeleted.is_empty() {
            let names = listing(found.undeleted.iter().map(name));
            self.notes.push(format!("deleted outside git's care, and put back: {names}"));
        }
        if !found.changed.is_empty() {
            let (names, saved) = (listing(found.changed.iter().map(name)), self.undone());
            let place = name(&saved);
            self.notes.push(format!("ignored files changed: {names}; their copies are in {place}"));
        }
        let mut restored: Vec<_> = found.restored.iter().map(name).collect();
        if self.watched && refs.restore_hooks_path(repo)? {
            restored.push("core.hooksPath".to_owned());
        }
        Ok(restored)
    }

    /// Moves away new ignored files of a frozen sort, such as a runner's configuration.
    pub fn remove_hidden(&self, freezes: &dyn Fn(&Path) -> bool) -> Result<Vec<String>> {
        let mut removed = Vec::new();
        for path in self.repo.status()?.ignored {
            let whole = self.repo.top.join(&path);
            // Tools mark their caches with a .gitignore that ignores itself.
            let is_new = !self.was_ignored(&path) && !path.ends_with(".gitignore");
            if is_new && freezes(&path) && whole.is_file() {
                files::relocate(&whole, &self.saved_as(&whole))?;
                removed.push(path.display().to_string());
            }
        }
        Ok(removed)
    }

    /// From here on, a resumed loop takes the working tree and the plan as they are.
    pub fn close(self) -> Result<()> {
        let folder = self.repo.attempt_folder();
        files::remove(&self.repo.attempt_record())?;
        fs::remove_dir_all(&folder).about(&folder)
    }

    /// The folder with what has been undone, if anything has.
    pub fn saved(&self) -> Option<String> {
        self.undone().exists().then(|| display_name(&self.undone(), &self.repo.top))
    }

    /// Where a file is saved that no patch can hold.
    pub fn saved_as(&self, path: &Path) -> PathBuf {
        let within = path.strip_prefix(&self.repo.top).or_else(|_| path.strip_prefix("/"));
        let place = |n: usize| {
            self.undone().join(format!("files-{n}")).join(within.clone().unwrap_or(path))
        };
        (1..=usize::MAX).map(place).find(|it| it.symlink_metadata().is_err()).unwrap_or_default()
    }

    fn undone(&self) -> PathBuf {
        self.repo.store().join("undone").join(&self.record.label)
    }

    fn index(&self) -> PathBuf {
        self.repo.attempt_folder().join("index")
    }

    fn install_index(&self, index: &Path) -> Result<()> {
        let (fresh, real) = (self.repo.store().join("index"), self.repo.git_dir.join("index"));
        copy_index(index, &fresh)?;
        fs::rename(fresh, &real).about(&real)
    }

    fn was_ignored(&self, path: &Path) -> bool {
        path.ancestors()
            .any(|it| self.record.ignored.contains(it.components().as_path().as_os_str()))
    }
}

/// Git trusts an entry only if the file is older than the index, so the copy keeps the time.
fn copy_index(from: &Path, to: &Path) -> Result<()> {
    let time = from.metadata().and_then(|it| it.modified()).about(from)?;
    files::copy(from, to)?;
    File::open(to).and_then(|it| it.set_modified(time)).about(to)
}

/// The commit hooks, and the ignore rules that are not tracked.
fn git_settings(repo: &Repo) -> Result<Vec<PathBuf>> {
    let find =
        |name| Ok(repo.top.join(path_line(&repo.git(["rev-parse", "--git-path", name]).bytes()?)));
    let hooks: Result<PathBuf> = find("hooks");
    let hooks = hooks?;
    let names = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];
    Ok(names.map(|name| hooks.join(name)).into_iter().chain([find("info/exclude")?]).collect())
}

fn is_worth_a_copy(path: &Path) -> bool {
    !TRANSIENT.iter().any(|end| path.as_os_str().as_bytes().ends_with(end.as_bytes()))
        && path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= BACKUP_BYTES)
        && File::open(path).is_ok()
}
