//! A sign that needs no right to write: a lock on the project's folder itself.
//!
//! It says only that somebody is at work. Each watcher locks another byte for as long as it has not
//! seen the flag, so that whoever has raised it knows when it may come down.
#![expect(unsafe_code, reason = "no crate of ours has the locks of an open file description")]

use std::fs::File;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::interrupt;

const RAISED: libc::off_t = 0;
const UNAWARE: libc::off_t = 1;
/// How long a watcher may take to look.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// It does not see itself. Dropping it lowers it.
pub struct Flag {
    path: PathBuf,
    /// Opened when it is first needed.
    folder: Option<File>,
    is_raised: bool,
    /// Whether another was up at the last look.
    saw_another: bool,
}

impl Flag {
    pub fn on(folder: PathBuf) -> Self {
        Self { path: folder, folder: None, is_raised: false, saw_another: false }
    }

    pub fn raise(&mut self) {
        self.is_raised = self.is_raised || self.set(RAISED, true);
    }

    /// Waits until each watcher has seen it.
    pub fn lower(&mut self) {
        if std::mem::take(&mut self.is_raised) {
            let began = Instant::now();
            while self.is_held(UNAWARE) && began.elapsed() < PATIENCE && !interrupt::hurried() {
                std::thread::sleep(POLL_INTERVAL);
            }
            self.set(RAISED, false);
        }
    }

    /// Whether another was up since the last look. Whoever has looked once must do so often.
    pub fn look(&mut self) -> bool {
        // Locked first, or one might go up and down just after the look.
        self.set(UNAWARE, true);
        let sees_another = self.is_held(RAISED);
        if sees_another {
            self.set(UNAWARE, false);
        }
        std::mem::replace(&mut self.saw_another, sees_another) || sees_another
    }

    /// Says that there will be no more looks.
    pub fn look_away(&mut self) {
        self.set(UNAWARE, false);
    }

    fn set(&mut self, byte: libc::off_t, is_locked: bool) -> bool {
        let kind = if is_locked { libc::F_RDLCK } else { libc::F_UNLCK };
        self.control(libc::F_OFD_SETLK, kind, byte).is_some()
    }

    fn is_held(&mut self, byte: libc::off_t) -> bool {
        self.control(libc::F_OFD_GETLK, libc::F_WRLCK, byte) == Some(true)
    }

    /// Whether the system names a lock in its answer. Nothing if it refuses.
    fn control(
        &mut self,
        command: libc::c_int,
        kind: impl TryInto<libc::c_short>,
        byte: libc::off_t,
    ) -> Option<bool> {
        if self.folder.is_none() {
            self.folder = File::open(&self.path).ok();
        }
        let folder = self.folder.as_ref()?.as_raw_fd();
        // SAFETY: all zeroes are a valid `flock`, which counts from the start of the file.
        let mut range = unsafe { MaybeUninit::<libc::flock>::zeroed().assume_init() };
        (range.l_type, range.l_start, range.l_len) = (kind.try_into().ok()?, byte, 1);
        // SAFETY: the folder is open, and these commands take a pointer to one `flock`.
        let status = unsafe { libc::fcntl(folder, command, &raw mut range) };
        (status == 0).then(|| i64::from(range.l_type) != i64::from(libc::F_UNLCK))
    }
}

impl Drop for Flag {
    fn drop(&mut self) {
        self.lower();
    }
}
