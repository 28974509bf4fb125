//! File operations that the loop's state needs, each with an error that names the file.

use std::path::Path;
use std::{fs, io};

use uat_text::write_atomically;

use super::halt::{About, Result};

pub fn make_room_for(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |folder| fs::create_dir_all(folder).about(folder))
}

/// Replaces a file as a whole, so that a kill leaves the old content or the new.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    make_room_for(path)?;
    write_atomically(path, |out| out.write_all(content.as_ref())).about(path)
}

/// Copies a file with its permissions.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    make_room_for(to)?;
    remove(to)?;
    fs::copy(from, to).map(drop).about(from)
}

/// Removes a file or link, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error).about(path),
        _ => Ok(()),
    }
}

/// Moves a file, a link or a folder. A file may go to another file system.
pub fn relocate(from: &Path, to: &Path) -> Result<()> {
    make_room_for(to)?;
    match fs::rename(from, to) {
        Err(_) if from.is_file() => copy(from, to).and_then(|()| remove(from)),
        moved => moved.about(from),
    }
}
