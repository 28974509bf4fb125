//! Removes old run folders: only those that uat itself chose, and whose run is over.
//!
//! Such a folder holds a mark with its own name in it, which its run keeps locked. A copy under
//! another name is therefore safe, and so is a folder that `--out` has named since.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

const MARK: &str = ".prunable";

/// Keeps a folder from being pruned, until it is dropped or the process ends.
pub(crate) struct Claim {
    _locked: File,
}

impl Claim {
    /// Marks `folder` as one to prune some day. If that fails, it is simply kept.
    pub fn take(folder: &Path) -> Option<Self> {
        // The mark is locked before anybody can see it.
        let mut mark = tempfile::NamedTempFile::new_in(folder).ok()?;
        mark.write_all(folder.file_name()?.as_encoded_bytes()).ok()?;
        mark.as_file().try_lock().ok()?;
        Some(Self { _locked: mark.persist(folder.join(MARK)).ok()? })
    }
}

fn is_marked(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    fs::read(folder.join(MARK)).is_ok_and(|mark| mark == name.as_encoded_bytes())
}

/// Keeps `folder` for good, and so any run folder that it lies in.
pub fn exempt(folder: &Path) -> std::io::Result<()> {
    folder.ancestors().filter(|it| is_marked(it)).try_for_each(|it| fs::remove_file(it.join(MARK)))
}

/// Removes all but the newest `keep` run folders. One that cannot be removed is left.
pub(crate) fn prune(runs: &Path, keep: usize) {
    let entries = runs.read_dir().into_iter().flatten().flatten();
    let folders = entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders: Vec<_> = folders.map(|it| it.path()).collect();
    if folders.len() <= keep {
        return;
    }
    folders.sort_unstable();
    for folder in folders.iter().rev().filter(|it| is_marked(it)).skip(keep) {
        let mark = File::options().write(true).open(folder.join(MARK));
        if mark.is_ok_and(|mark| mark.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}
