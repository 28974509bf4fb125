//! The folder in which one user's `uat` processes leave notices for each other.
//!
//! A notice is locked for as long as its author lives. It stays after that until each reader has
//! seen it: a reader locks a mark, whose time says when it last looked. Nothing here waits for a lock.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const NOTICE: &str = "notice";
const MARK: &str = "mark";
/// How far a file's time may lag, and how long a new file may go without its lock.
const SLACK: Duration = Duration::from_secs(2);
/// Beyond so many notices, a reader that has not looked for [`STALL`] is no longer waited for.
const MOST_NOTICES: usize = 500;
const STALL: Duration = Duration::from_mins(1);
/// A notice is rewritten in place, so a reader may meet half of it.
const READ_ATTEMPTS: usize = 5;

#[derive(Debug, Clone)]
pub struct NoticeFolder(PathBuf);

/// One notice. Dropping it tells the readers that its author has ended.
pub struct NoticeWriter {
    folder: NoticeFolder,
    file: Option<HeldFile>,
}

pub struct NoticeReader {
    folder: NoticeFolder,
    mark: Option<HeldFile>,
    /// Each is kept open until its author has ended, so that nothing is missed if it is removed.
    notices: HashMap<PathBuf, Option<File>>,
}

/// A notice as it is now. One whose author has ended is given once.
pub struct Posting {
    /// Nothing if it cannot be read.
    pub text: Option<Vec<u8>>,
    pub is_alive: bool,
}

/// A file that this process has made and locked.
struct HeldFile {
    path: PathBuf,
    file: File,
}

impl NoticeFolder {
    /// No variable moves it, since two shells of one user may differ in `HOME` and `TMPDIR`.
    pub fn of_user() -> Self {
        Self(format!("/tmp/uat-notices-{}", rustix::process::geteuid().as_raw()).into())
    }

    pub fn writer(self) -> NoticeWriter {
        NoticeWriter { folder: self, file: None }
    }

    pub fn reader(self) -> NoticeReader {
        NoticeReader { folder: self, mark: None, notices: HashMap::new() }
    }

    /// The file is locked before it has any content.
    fn create(&self, extension: &str) -> io::Result<HeldFile> {
        match DirBuilder::new().mode(0o700).create(&self.0) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let (folder, user) = (self.0.symlink_metadata()?, rustix::process::geteuid().as_raw());
        if !folder.is_dir() || folder.uid() != user || folder.mode() & 0o777 != 0o700 {
            return Err(io::Error::other("it is not a folder that only you can use"));
        }
        let path = self.0.join(format!("{:032x}.{extension}", fastrand::u128(..)));
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        file.try_lock()?;
        Ok(HeldFile { path, file })
    }

    fn files(&self) -> io::Result<Vec<PathBuf>> {
        fs::read_dir(&self.0)?.map(|it| Ok(it?.path())).collect()
    }

    /// Removes what ended processes have left and no reader needs. Says whether there is a reader.
    fn sweep(&self) -> io::Result<bool> {
        let now = SystemTime::now();
        let (marks, notices): (Vec<_>, Vec<_>) =
            self.files()?.into_iter().partition(|it| has_extension(it, MARK));
        let (mut seen_until, mut has_reader) = (now, false);
        for mark in marks {
            let Ok(looked) = modified(&mark) else { continue };
            let age = now.duration_since(looked).unwrap_or_default();
            if age > SLACK && !is_held(&mark) || age > STALL && notices.len() > MOST_NOTICES {
                let _ = fs::remove_file(mark);
            } else {
                (seen_until, has_reader) = (seen_until.min(looked), true);
            }
        }
        for notice in notices {
            if modified(&notice).is_ok_and(|it| it + SLACK < seen_until) && !is_held(&notice) {
                let _ = fs::remove_file(notice);
            }
        }
        Ok(has_reader)
    }

    fn about(&self, error: &io::Error) -> io::Error {
        io::Error::other(format!("cannot use {}: {error}", self.0.display()))
    }
}

impl NoticeWriter {
    /// Whether the readers have the text that was last posted.
    pub fn is_posted(&self) -> bool {
        self.file.as_ref().is_some_and(HeldFile::exists)
    }

    /// Replaces the text, which must have no line break.
    pub fn post(&mut self, text: &[u8]) -> io::Result<()> {
        let held = self.file.take().filter(HeldFile::exists);
        let line = [checksum(text).as_bytes(), text, b"\n"].concat();
        let written = held.map_or_else(|| self.folder.create(NOTICE), Ok).and_then(|held| {
            held.file.write_all_at(&line, 0)?;
            Ok(held)
        });
        self.file = Some(written.map_err(|error| self.folder.about(&error))?);
        Ok(())
    }
}

impl Drop for NoticeWriter {
    fn drop(&mut self) {
        if let Some(held) = &self.file
            && self.folder.sweep().is_ok_and(|has_reader| !has_reader)
        {
            let _ = fs::remove_file(&held.path);
        }
    }
}

impl NoticeReader {
    /// After an error, notices may have come and gone unseen.
    pub fn read(&mut self) -> io::Result<Vec<Posting>> {
        self.open_new_ones().map_err(|error| self.folder.about(&error))?;
        let mut postings = Vec::new();
        for slot in self.notices.values_mut() {
            let Some(file) = slot else { continue };
            // Asked first: the text of an author that has ended is its last.
            let is_alive = file.try_lock_shared().is_err();
            postings.push(Posting { text: (0..READ_ATTEMPTS).find_map(|_| text(file)), is_alive });
            slot.take_if(|_| !is_alive);
        }
        Ok(postings)
    }

    fn open_new_ones(&mut self) -> io::Result<()> {
        let began = SystemTime::now();
        if self.mark.take_if(|it| !it.exists()).is_some() {
            return Err(io::Error::other("files were removed from it"));
        }
        let mark = match &self.mark {
            Some(mark) => mark,
            None => self.mark.insert(self.folder.create(MARK)?),
        };
        let paths = self.folder.files()?;
        self.notices.retain(|path, file| file.is_some() || paths.contains(path));
        for path in paths.into_iter().filter(|it| has_extension(it, NOTICE)) {
            if self.notices.contains_key(&path) {
                continue;
            }
            match File::open(&path) {
                Ok(file) if file.metadata()?.len() > 0 => _ = self.notices.insert(path, Some(file)),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        mark.file.set_modified(began)?;
        self.folder.sweep().map(drop)
    }
}

impl Drop for NoticeReader {
    fn drop(&mut self) {
        if let Some(mark) = &self.mark {
            let _ = fs::remove_file(&mark.path);
            let _ = self.folder.sweep();
        }
    }
}

impl HeldFile {
    fn exists(&self) -> bool {
        self.path.exists()
    }
}

fn text(file: &File) -> Option<Vec<u8>> {
    let whole = || {
        let mut bytes = vec![0; file.metadata().ok()?.len().try_into().ok()?];
        file.read_exact_at(&mut bytes, 0).ok()?;
        let line = &bytes[..memchr::memchr(b'\n', &bytes)?];
        let (sum, text) = line.split_at_checked(checksum(&[]).len())?;
        (checksum(text).as_bytes() == sum).then(|| text.to_vec())
    };
    whole().or_else(|| {
        std::thread::sleep(Duration::from_millis(2));
        None
    })
}

/// FNV-1a, which every build of `uat` works out alike.
fn checksum(text: &[u8]) -> String {
    let step = |sum: u32, byte: &u8| (sum ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
    format!("{:08x} ", text.iter().fold(0x811c_9dc5, step))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it == extension)
}

fn modified(path: &Path) -> io::Result<SystemTime> {
    path.metadata()?.modified()
}

/// Where that cannot be told, it is taken to be.
fn is_held(path: &Path) -> bool {
    !File::open(path).is_ok_and(|it| it.try_lock_shared().is_ok())
}

#[cfg(test)]
mod tests;
