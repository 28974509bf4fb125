//! Copies of the files that git cannot bring back: the loop's state, hooks and ignored files.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::repair::files;
use crate::repair::halt::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum BackupMode {
    /// Any change is undone.
    Frozen,
    /// Put back if it is deleted. If it changes, the earlier version is saved.
    Loose,
    /// Put back if it is deleted.
    Log,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct FileBackup(Vec<BackupEntry>);

#[derive(Serialize, Deserialize)]
struct BackupEntry {
    path: OsString,
    mode: BackupMode,
    /// Whether there was a file, and so whether there is a copy.
    existed: bool,
}

/// What had happened to the files.
#[derive(Default)]
pub(super) struct BackupChanges {
    pub restored: Vec<PathBuf>,
    pub undeleted: Vec<PathBuf>,
    pub changed: Vec<PathBuf>,
}

impl FileBackup {
    pub fn holds(&self, path: &Path) -> bool {
        self.0.iter().any(|item| item.path == path)
    }

    pub fn add(&mut self, folder: &Path, path: &Path, mode: BackupMode) -> Result<()> {
        if self.holds(path) || path.is_dir() {
            return Ok(());
        }
        let existed = path.is_file();
        if existed {
            files::copy(path, &folder.join(self.0.len().to_string()))?;
        }
        self.0.push(BackupEntry { path: path.into(), mode, existed });
        Ok(())
    }

    /// Restores each file that is not `exempt`. What it replaces goes where `saved` says.
    pub fn restore(
        &self,
        folder: &Path,
        exempt: &[&Path],
        saves_changed: bool,
        saved: &dyn Fn(&Path) -> PathBuf,
    ) -> Result<BackupChanges> {
        let mut found = BackupChanges::default();
        for (index, item) in self.0.iter().enumerate() {
            let (path, copy) = (Path::new(&item.path), folder.join(index.to_string()));
            if exempt.contains(&path) || content(path) == content(&copy) {
                continue;
            }
            let present = path.symlink_metadata().is_ok();
            match item.mode {
                BackupMode::Frozen => {
                    if present {
                        files::relocate(path, &saved(path))?;
                    }
                    if item.existed {
                        files::copy(&copy, path)?;
                    }
                    found.restored.push(path.to_owned());
                }
                BackupMode::Loose | BackupMode::Log if !item.existed => {}
                BackupMode::Loose | BackupMode::Log if !present => {
                    files::copy(&copy, path)?;
                    found.undeleted.push(path.to_owned());
                }
                BackupMode::Loose if saves_changed => {
                    files::copy(&copy, &saved(path).with_added_extension("before"))?;
                    found.changed.push(path.to_owned());
                }
                BackupMode::Loose | BackupMode::Log => {}
            }
        }
        Ok(found)
    }
}

fn content(path: &Path) -> Option<(fs::Permissions, Vec<u8>)> {
    let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
    Some((metadata.permissions(), fs::read(path).ok()?))
}
