//! Notices that files were saved, by looking at them again and again.
//!
//! Looking needs nothing from the file system, so it also works on network and container mounts,
//! and it does not matter whether an editor writes in place or renames a new file over the old.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// Each file with its inode, its size and when it was last written.
type Stamps = BTreeMap<PathBuf, (u64, u64, i64, i64)>;

pub struct Saves {
    /// As of the last change that was told.
    told: Stamps,
    /// As of the last look.
    seen: Stamps,
}

impl Saves {
    pub fn new(files: Vec<PathBuf>) -> Self {
        let seen = stamps(files);
        Self { told: seen.clone(), seen }
    }

    /// Begins to look at further files, which does not count as their being added.
    pub fn adopt(&mut self, files: Vec<PathBuf>) {
        for (path, stamp) in stamps(files) {
            self.told.entry(path.clone()).or_insert(stamp);
            self.seen.entry(path).or_insert(stamp);
        }
    }

    /// Takes the files as they are listed now, and gives those that were written, added or removed.
    /// While they are still changing from one look to the next, it gives none.
    pub fn look(&mut self, files: Vec<PathBuf>) -> BTreeSet<PathBuf> {
        let before = std::mem::replace(&mut self.seen, stamps(files));
        if before != self.seen || self.told == self.seen {
            return BTreeSet::new();
        }
        let told = std::mem::replace(&mut self.told, before);
        let all = told.keys().chain(self.seen.keys());
        all.filter(|it| told.get(*it) != self.seen.get(*it)).cloned().collect()
    }
}

fn stamps(files: Vec<PathBuf>) -> Stamps {
    let stamp = |path: PathBuf| {
        let it = path.metadata().ok()?;
        Some((path, (it.ino(), it.size(), it.mtime(), it.mtime_nsec())))
    };
    files.into_iter().filter_map(stamp).collect()
}
