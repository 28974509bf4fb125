//! One loop at a time, and the request that it stop.
//!
//! The real lock is the kernel's, on a file in git's folder, so it cannot go stale. `.ralph/.lock`
//! has the pid, for `uat stop` and for agentic-loop.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use uat_process::is_alive;

use super::halt::{About, Halt, Result};
use super::{files, state};

pub struct Lock {
    _held: File,
    /// The pid of the last `uat loop` in this working tree, which is known to have ended.
    predecessor: Option<u32>,
    /// The project whose `.ralph/.lock` is ours.
    root: Option<PathBuf>,
}

impl Lock {
    pub fn take(folder: &Path) -> Result<Self> {
        let path = folder.join("lock");
        files::make_room_for(&path)?;
        let held = OpenOptions::new().create(true).write(true).truncate(false).open(&path);
        let held = held.about(&path)?;
        let predecessor = pid_in(&path);
        match held.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(busy(predecessor)),
            Err(TryLockError::Error(error)) => return Err(error).about(&path),
        }
        held.write_all_at(format!("{:<10}\n", std::process::id()).as_bytes(), 0).about(&path)?;
        Ok(Self { _held: held, predecessor, root: None })
    }

    /// Claims `.ralph/.lock`. Returns whether a stale one was taken over.
    pub fn announce(&mut self, root: &Path) -> Result<bool> {
        let holder = running(root);
        if holder.is_some_and(|pid| Some(pid) != self.predecessor && pid != std::process::id()) {
            return Err(busy(holder));
        }
        let stale = pid_file(root).exists();
        files::remove(&stop_file(root))?;
        self.root = Some(root.to_owned());
        self.renew()?;
        Ok(stale)
    }

    /// Writes the pid again, in case the agent has removed it.
    pub fn renew(&self) -> Result<()> {
        let write = |root| files::write(&pid_file(root), format!("{}\n", std::process::id()));
        self.root.as_deref().map_or(Ok(()), write)
    }

    pub fn is_asked_to_stop(&self) -> bool {
        self.root.as_deref().is_some_and(|root| stop_file(root).exists())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some(root) = &self.root {
            let _ = fs::remove_file(stop_file(root));
            let _ = fs::remove_file(pid_file(root));
            // Only if nothing else is in it.
            let _ = fs::remove_dir(root.join(state::FOLDER));
        }
    }
}

/// Asks the project's loop to end after its current attempt. Returns its pid, if one runs.
pub fn ask_to_stop(root: &Path) -> Result<Option<u32>> {
    let Some(pid) = running(root) else { return Ok(None) };
    files::write(&stop_file(root), "")?;
    Ok(Some(pid))
}

fn pid_file(root: &Path) -> PathBuf {
    root.join(state::FOLDER).join(".lock")
}

fn stop_file(root: &Path) -> PathBuf {
    root.join(state::FOLDER).join(".stop")
}

fn pid_in(path: &Path) -> Option<u32> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}

fn running(root: &Path) -> Option<u32> {
    pid_in(&pid_file(root)).filter(|pid| is_alive(*pid))
}

fn busy(pid: Option<u32>) -> Halt {
    let who = pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
    Halt::refusal(
        format!("another loop is running in this working tree{who}"),
        "`uat stop` ends it after its current attempt",
    )
}
