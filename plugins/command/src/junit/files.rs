//! Finds the reports that one command wrote, and no earlier or other one.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// Some file systems keep times only to this.
const CLOCK_STEP: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

type Stamp = (u64, u64, Option<SystemTime>);

/// A report's path, from before the command starts.
pub struct Watch {
    path: PathBuf,
    before: BTreeMap<PathBuf, Stamp>,
    since: SystemTime,
    _turn: Turn,
}

impl Watch {
    /// Under `--jobs`, checks that name the same path take turns, by a lock in the folder `shared`.
    pub fn begin(path: &Path, shared: &Path, patience: Duration) -> io::Result<Self> {
        let path: PathBuf = path.components().collect();
        let turn = Turn::take(&path, shared, patience)?;
        Ok(Self { before: stamps(&path), path, since: SystemTime::now(), _turn: turn })
    }

    /// The files that were written since, and how many others there are.
    pub fn written(&self) -> (Vec<PathBuf>, usize) {
        let is_new = |(path, stamp): &(PathBuf, Stamp)| {
            self.before.get(path) != Some(stamp)
                && stamp.2.is_some_and(|it| it + CLOCK_STEP >= self.since)
        };
        let (new, old): (Vec<_>, Vec<_>) = stamps(&self.path).into_iter().partition(is_new);
        (new.into_iter().map(|it| it.0).collect(), old.len())
    }
}

/// The file, or the XML files at any depth of the folder.
fn stamps(path: &Path) -> BTreeMap<PathBuf, Stamp> {
    let (mut paths, mut folders) = (vec![path.to_owned()], vec![path.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|it| it.is_dir()) {
                folders.push(entry.path());
            } else if entry.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("xml")) {
                paths.push(entry.path());
            }
        }
    }
    let stamp = |path: PathBuf| {
        let file = fs::metadata(&path).ok().filter(Metadata::is_file)?;
        Some((path, (file.ino(), file.len(), file.modified().ok())))
    };
    paths.into_iter().filter_map(stamp).collect()
}

struct Turn {
    path: PathBuf,
    _lock: File,
}

impl Turn {
    fn take(report: &Path, shared: &Path, patience: Duration) -> io::Result<Self> {
        let mut hasher = DefaultHasher::new();
        report.hash(&mut hasher);
        let path = shared.join(format!(".junit-{:x}.lock", hasher.finish()));
        fs::create_dir_all(shared)?;
        let started = Instant::now();
        loop {
            let lock = File::create(&path)?;
            // Its last holder may have removed the file that was opened.
            let is_current =
                || Ok::<_, io::Error>(fs::metadata(&path)?.ino() == lock.metadata()?.ino());
            match lock.try_lock() {
                Ok(()) if is_current().unwrap_or(false) => return Ok(Self { path, _lock: lock }),
                Err(TryLockError::Error(error)) => return Err(error),
                _ if started.elapsed() >= patience => {
                    return Err(io::Error::other("another check is still writing it"));
                }
                _ => std::thread::sleep(POLL_INTERVAL),
            }
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
