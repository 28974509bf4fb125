//! Temporary folders that do not outlive `uat`, however it ends.
//!
//! Each is locked for as long as its process lives. One that is not locked was left by a `uat` that
//! was killed, and the next one removes it.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once};

use crate::lock;

const PREFIX: &str = "uat-work-";

/// The folders of this process. A thread that is left behind at the end never drops its own.
static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Dropping it removes it.
#[derive(Debug)]
pub struct WorkFolder {
    path: PathBuf,
    _lock: File,
}

impl WorkFolder {
    pub fn new() -> io::Result<Self> {
        static SWEPT: Once = Once::new();
        let parent = std::path::absolute(std::env::temp_dir())?;
        SWEPT.call_once(|| remove_abandoned(&parent));
        Self::new_in(&parent)
    }

    /// Another folder, if `uat` is root and a server that runs as another user cannot reach this one.
    pub fn substitute_for_others(&self) -> io::Result<Option<Self>> {
        let is_open = |it: &Path| it.metadata().is_ok_and(|it| it.mode() & 0o001 != 0);
        if !rustix::process::geteuid().is_root()
            || self.path.canonicalize()?.ancestors().all(is_open)
        {
            return Ok(None);
        }
        let parent = Path::new("/tmp");
        remove_abandoned(parent);
        Self::new_in(parent).map(Some)
    }

    fn new_in(parent: &Path) -> io::Result<Self> {
        // Others may pass through, since a service may run as a user of its own, but not look.
        let mode = Permissions::from_mode(0o711);
        let mut path = tempfile::Builder::new()
            .prefix("uat-")
            .permissions(mode.clone())
            .tempdir_in(parent)?
            .keep();
        // Whatever the umask is.
        fs::set_permissions(&path, mode)?;
        let lock = File::open(&path)?;
        // It gets the name that others look for only once it is locked.
        let named = parent.join(format!("{PREFIX}{:08x}", fastrand::u32(..)));
        if lock.try_lock().is_ok() && !named.exists() && fs::rename(&path, &named).is_ok() {
            path = named;
        }
        live().push(path.clone());
        Ok(Self { path, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for WorkFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
        live().retain(|path| *path != self.path);
    }
}

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    lock(&LIVE)
}

/// Removes the folders that this process still has. Call it last, once its children are gone.
pub fn remove_work_folders() {
    for path in live().drain(..) {
        let _ = fs::remove_dir_all(path);
    }
}

fn remove_abandoned(parent: &Path) {
    let entries = parent.read_dir().into_iter().flatten().flatten();
    let is_named_so = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        let id = name.to_str().and_then(|name| name.strip_prefix(PREFIX));
        id.is_some_and(|id| id.len() == 8 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    for entry in entries.filter(is_named_so) {
        let user = rustix::process::geteuid().as_raw();
        let is_ours = entry.metadata().is_ok_and(|it| it.is_dir() && it.uid() == user);
        if is_ours && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
