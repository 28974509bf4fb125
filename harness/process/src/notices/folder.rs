//! A folder of notices: who may use it, and what may be removed from it.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{HeldFile, MARK, NOTICE, NoticeReader, NoticeWriter, has_extension};

/// How far a file's time may lag, and how long a new file may go without its lock.
pub(super) const SLACK: Duration = Duration::from_secs(2);
/// Beyond so many notices, a reader that has not looked for [`STALL`] is no longer waited for.
pub(super) const MOST_NOTICES: usize = 500;
pub(super) const STALL: Duration = Duration::from_mins(1);

#[derive(Debug, Clone)]
pub struct NoticeFolder {
    pub(super) path: PathBuf,
    pub(super) users: Users,
}

/// Who posts in a folder.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Users {
    One,
    OfProject,
    OfMachine,
}

impl NoticeFolder {
    /// No variable moves it, since two shells of one user may differ in `HOME` and `TMPDIR`.
    pub fn of_user() -> Self {
        let path = format!("/tmp/uat-notices-{}", rustix::process::geteuid().as_raw()).into();
        Self { path, users: Users::One }
    }

    pub fn of_machine() -> Self {
        Self { path: "/tmp/uat-notices-all".into(), users: Users::OfMachine }
    }

    /// One for all who can reach it. Only [`make`](Self::make) makes it.
    pub fn of_project(path: PathBuf) -> Self {
        Self { path, users: Users::OfProject }
    }

    fn is_shared(&self) -> bool {
        self.users != Users::One
    }

    pub fn writer(self) -> NoticeWriter {
        NoticeWriter::new(self)
    }

    pub fn reader(self) -> NoticeReader {
        NoticeReader::new(self)
    }

    /// In a shared one, as in /tmp, anybody may add a file and may not remove another's.
    pub fn make(&self) -> io::Result<()> {
        match DirBuilder::new().mode(0o700).create(&self.path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            Ok(()) if self.is_shared() => {
                open(&self.path, libc::O_DIRECTORY)?.set_permissions(Permissions::from_mode(0o1777))
            }
            made => made,
        }
    }

    /// The file is locked, and can be read by the folder's users, before it has any content.
    pub(super) fn create(&self, extension: &str) -> io::Result<HeldFile> {
        if self.users != Users::OfProject {
            self.make()?;
        }
        let folder = self.path.symlink_metadata()?;
        let is_private = || {
            folder.uid() == rustix::process::geteuid().as_raw() && folder.mode() & 0o777 == 0o700
        };
        if self.is_shared() && !folder.is_dir() {
            return Err(io::Error::other("it is not a folder"));
        }
        if !(self.is_shared() || folder.is_dir() && is_private()) {
            return Err(io::Error::other("it is not a folder that only you can use"));
        }
        let path = self.path.join(format!("{:032x}.{extension}", fastrand::u128(..)));
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        file.try_lock()?;
        if self.is_shared() {
            // Whatever the umask is. A file system that has no modes may refuse.
            let _ = file.set_permissions(Permissions::from_mode(0o644));
        }
        Ok(HeldFile { path, file })
    }

    /// The notices and the marks. Whatever else is there is not ours.
    pub(super) fn files(&self) -> io::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for entry in fs::read_dir(&self.path)? {
            let (entry, kinds) = (entry?, [NOTICE, MARK]);
            let path = entry.path();
            if kinds.iter().any(|it| has_extension(&path, it))
                && entry.file_type().is_ok_and(|it| it.is_file())
            {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    /// Removes what ended processes have left and no reader needs. Says whether there is a reader.
    pub(super) fn sweep(&self) -> io::Result<bool> {
        let now = SystemTime::now();
        let (marks, notices): (Vec<_>, Vec<_>) =
            self.files()?.into_iter().partition(|it| has_extension(it, MARK));
        let (mut seen_until, mut has_reader) = (now, false);
        for mark in marks {
            let Ok(looked) = modified(&mark) else { continue };
            let age = now.duration_since(looked).unwrap_or_default();
            let has_ended = age > SLACK && !is_held(&mark);
            let has_stalled = age > STALL && notices.len() > MOST_NOTICES;
            // A stalled reader learns of its loss only if its mark goes, and another user's may not.
            let is_removed = (has_ended || has_stalled) && fs::remove_file(mark).is_ok();
            if !has_ended && !is_removed {
                (seen_until, has_reader) = (seen_until.min(looked), true);
            }
        }
        let is_seen = |time| seen_until.duration_since(time).is_ok_and(|it| it > SLACK);
        for notice in notices {
            if modified(&notice).is_ok_and(is_seen) && !is_held(&notice) {
                let _ = fs::remove_file(notice);
            }
        }
        Ok(has_reader)
    }

    pub(super) fn about(&self, error: &io::Error) -> io::Error {
        io::Error::other(format!("cannot use {}: {error}", self.path.display()))
    }
}

/// Follows no link and waits for no pipe, which another user may have put in a file's place.
pub(super) fn open(path: &Path, flags: libc::c_int) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK | flags).open(path)
}

fn modified(path: &Path) -> io::Result<SystemTime> {
    path.metadata()?.modified()
}

/// Where that cannot be told, it is taken to be.
fn is_held(path: &Path) -> bool {
    !open(path, 0).is_ok_and(|it| it.try_lock_shared().is_ok())
}
