//! Reads, restores and commits the working tree's files.
//!
//! They are read through an index of the attempt's own, so nothing that the agent does to the real
//! one can hide a change.

use std::fs;
use std::path::PathBuf;

use uat_record::Exit;

use super::Attempt;
use crate::repair::halt::{About, Halt, Result};
use crate::repair::workspace::Tree;
use crate::repair::workspace::git::{fields, to_path};
use crate::repair::{files, listing};

/// Every path but the loop's own state.
const NOT_STATE: &str = ":(exclude,glob)**/.ralph/**";
/// Restoring a .gitignore may bring more files to light, so it can take several rounds.
const ROUNDS: usize = 8;

impl Attempt {
    /// The working tree as it is.
    pub fn snapshot(&self) -> Result<Tree> {
        let (repo, index) = (&self.repo, self.index());
        repo.git(["add", "--update", "--", NOT_STATE]).index(&index).run()?;
        let others = repo.git(["ls-files", "-z", "--others", "--exclude-standard"]).index(&index);
        let mut new = Vec::new();
        for entry in fields(&others.bytes()?) {
            let path = to_path(entry);
            if repo.is_no_work(&path) || self.was_ignored(&path) {
                continue;
            }
            if entry.ends_with(b"/") {
                // A repository within this one, which neither a patch nor a commit can hold.
                let whole = repo.top.join(path);
                files::relocate(&whole, &self.saved_as(&whole))?;
            } else {
                new.extend(entry.iter().chain(b"\0"));
            }
        }
        if !new.is_empty() {
            let add = repo.git(["update-index", "--add", "--replace", "-z", "--stdin"]);
            add.index(&index).input(new).run()?;
        }
        repo.git(["write-tree"]).index(&index).line().map(Tree)
    }

    /// Makes the working tree `wanted`, after saving how it differs. Returns the paths that did.
    pub fn restore(&self, wanted: &Tree) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for _ in 0..ROUNDS {
            let now = self.snapshot()?;
            if now == *wanted {
                return Ok(paths);
            }
            let free = (1..=u32::MAX)
                .map(|n| self.undone().join(format!("{n}.patch")))
                .find(|it| !it.exists());
            files::write(&free.unwrap_or_default(), self.repo.patch(wanted, &now)?)?;
            paths.extend(self.swap(&now, wanted)?);
        }
        let names = listing(paths.iter().map(|it| it.display()));
        Err(Halt::new(Exit::Harness, format!("cannot undo the changes to {names}")))
    }

    /// Turns the working tree from one known state into another. Returns the paths that differ.
    pub fn swap(&self, now: &Tree, wanted: &Tree) -> Result<Vec<PathBuf>> {
        let changes = self.repo.changes(now, wanted)?;
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        // Git writes a file anew, and would make a private one readable by all.
        let plain = changes.iter().filter(|it| it.keeps_mode()).filter_map(|change| {
            let path = self.repo.top.join(&change.path);
            let metadata = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
            Some((path, metadata.permissions()))
        });
        let permissions: Vec<_> = plain.collect();
        self.repo.git(["read-tree", "-m", "-u", &now.0, &wanted.0]).index(&self.index()).run()?;
        for (path, permissions) in permissions {
            fs::set_permissions(&path, permissions).about(&path)?;
        }
        Ok(changes.into_iter().map(|it| it.path).collect())
    }

    pub fn undo(&mut self) -> Result<()> {
        self.reclaim(&[])?;
        self.restore(&self.base())?;
        self.install_index(&self.index())
    }

    /// Commits `tree`, with the hooks. The inner error is what git or a hook said in refusing.
    pub fn commit(&self, tree: &Tree, message: &str) -> Result<Result<(), String>> {
        self.restore(tree)?;
        self.install_index(&self.index())?;
        let commit = self.repo.git(["commit", "--quiet", "--file=-"]).input(message);
        if let Err(refusal) = commit.finish()? {
            return Ok(Err(refusal));
        }
        // A hook may have changed what was committed, or left files behind.
        self.restore(&self.repo.tree_of("HEAD")?.unwrap_or_else(|| tree.clone()))?;
        self.install_index(&self.index()).map(Ok)
    }
}
