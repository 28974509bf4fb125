//! States of the working tree as git tree objects, and the differences between them.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::git::{Repo, fields, to_path};
use crate::repair::halt::Result;

/// The id of a tree object.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tree(pub(super) String);

/// A file that differs between two trees. A rename is a removal and an addition.
#[derive(Debug, Clone)]
pub struct Change {
    /// From the top of the working tree.
    pub path: PathBuf,
    old: Entry,
    new: Entry,
}

/// A file's mode and object. Both are zeros where there is no file.
#[derive(Debug, Clone)]
struct Entry {
    mode: String,
    object: String,
}

impl Change {
    pub fn is_new_file(&self) -> bool {
        self.old.mode.bytes().all(|digit| digit == b'0')
    }

    pub(super) fn keeps_mode(&self) -> bool {
        self.old.mode == self.new.mode
    }
}

impl Repo {
    /// The tree of a commit, if there is such a commit.
    pub fn tree_of(&self, commit: &str) -> Result<Option<Tree>> {
        Ok(self.resolve(&format!("{commit}^{{tree}}"))?.map(Tree))
    }

    pub fn empty_tree(&self) -> Result<Tree> {
        self.git(["mktree"]).line().map(Tree)
    }

    pub fn changes(&self, from: &Tree, to: &Tree) -> Result<Vec<Change>> {
        if from == to {
            return Ok(Vec::new());
        }
        let raw = self.git(["diff-tree", "-r", "-z", "--no-renames", &from.0, &to.0]).bytes()?;
        let fields: Vec<_> = fields(&raw).collect();
        let change = |[header, path]: &[&[u8]; 2]| {
            let header = String::from_utf8_lossy(header);
            let words: Vec<_> = header.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old, new, _] = words[..] else { return None };
            let entry = |mode: &str, id: &str| Entry { mode: mode.into(), object: id.into() };
            Some(Change {
                path: to_path(path),
                old: entry(old_mode, old),
                new: entry(new_mode, new),
            })
        };
        Ok(fields.as_chunks().0.iter().filter_map(change).collect())
    }

    /// `tree` with these changes made.
    pub fn apply(&self, tree: &Tree, changes: &[Change]) -> Result<Tree> {
        if changes.is_empty() {
            return Ok(tree.clone());
        }
        let mut entries = Vec::new();
        for Change { path, new, .. } in changes {
            entries.extend(format!("{} {}\t", new.mode, new.object).bytes());
            entries.extend(path.as_os_str().as_bytes());
            entries.push(0);
        }
        let index = self.attempt_folder().join("scratch.index");
        self.git(["read-tree", &tree.0]).index(&index).run()?;
        self.git(["update-index", "-z", "--index-info"]).index(&index).input(entries).run()?;
        self.git(["write-tree"]).index(&index).line().map(Tree)
    }

    /// A file's text before and after a change; empty where there is no file.
    pub fn texts(&self, change: &Change) -> Result<[String; 2]> {
        let text = |entry: &Entry| self.git(["cat-file", "blob", &entry.object]).answer();
        Ok([text(&change.old)?.unwrap_or_default(), text(&change.new)?.unwrap_or_default()])
    }

    /// A patch that `git apply` takes, binary files and modes included.
    pub(super) fn patch(&self, from: &Tree, to: &Tree) -> Result<Vec<u8>> {
        self.git(["diff-tree", "-p", "--binary", "--no-renames", &from.0, &to.0]).bytes()
    }
}
