//! The notices that `uat` processes leave for each other.
//!
//! A notice is locked for as long as its author lives. It stays after that until each reader has
//! seen it: a reader locks a mark, whose time says when it last looked. Nothing here waits for a lock.

mod flag;
mod folder;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use flag::Flag;
pub use folder::NoticeFolder;

const NOTICE: &str = "notice";
const MARK: &str = "mark";
const LONGEST_NOTICE: u64 = 4 << 20;
/// A notice is rewritten in place, so a reader may meet half of it.
const READ_ATTEMPTS: usize = 5;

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

impl NoticeWriter {
    fn new(folder: NoticeFolder) -> Self {
        Self { folder, file: None }
    }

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
    fn new(folder: NoticeFolder) -> Self {
        Self { folder, mark: None, notices: HashMap::new() }
    }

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
            // An empty one may have neither its lock nor its mode yet.
            let opened = path
                .metadata()
                .and_then(|it| (it.len() > 0).then(|| folder::open(&path, 0)).transpose());
            match opened {
                Ok(Some(file)) => _ = self.notices.insert(path, Some(file)),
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
        let mut bytes = vec![0; file.metadata().ok()?.len().min(LONGEST_NOTICE).try_into().ok()?];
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

#[cfg(test)]
mod tests;
