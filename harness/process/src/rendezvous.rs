//! How one `uat` finds another of the same user: a private socket, and a file that says where it is.
//!
//! The file counts only while it is locked, and the lock ends with its process, however that ends.
//! It holds a path and nothing else. The socket lies in a folder that only its owner can enter.

use std::ffi::OsString;
use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::WorkFolder;

/// A caller holds the lock for a moment, and a new owner takes a moment to write the path.
const ATTEMPTS: usize = 20;
const PAUSE: Duration = Duration::from_millis(10);

/// Dropping it removes the socket and empties the file.
#[derive(Debug)]
pub struct Rendezvous {
    pointer: File,
    listener: UnixListener,
    _folder: WorkFolder,
}

impl Rendezvous {
    /// Listens, and says so in `pointer`. Gives nothing if another process does that already.
    pub fn offer(pointer: &Path) -> io::Result<Option<Self>> {
        let mut pointer = options().write(true).create(true).mode(0o600).open(pointer)?;
        let mut attempts = 1..ATTEMPTS;
        while is_held(pointer.try_lock())? {
            if attempts.next().is_none() {
                return Ok(None);
            }
            std::thread::sleep(PAUSE);
        }
        pointer.set_len(0)?;
        let folder = WorkFolder::new()?;
        let private = folder.path().join("up");
        DirBuilder::new().mode(0o700).create(&private)?;
        let socket = private.join("socket");
        let listener = UnixListener::bind(&socket).map_err(|error| {
            io::Error::other(format!("cannot listen at {}: {error}", socket.display()))
        })?;
        listener.set_nonblocking(true)?;
        pointer.write_all(socket.as_os_str().as_encoded_bytes())?;
        Ok(Some(Self { pointer, listener, _folder: folder }))
    }

    /// The next caller, if one is waiting.
    pub fn caller(&self) -> Option<UnixStream> {
        let (stream, _) = self.listener.accept().ok()?;
        stream.set_nonblocking(false).ok().map(|()| stream)
    }

    /// Connects to the process that holds `pointer`, if one does.
    pub fn call(pointer: &Path) -> io::Result<Option<UnixStream>> {
        for _ in 0..ATTEMPTS {
            // Another user's file cannot be opened, and counts as none.
            let Ok(mut file) = options().open(pointer) else { return Ok(None) };
            if !is_held(file.try_lock_shared())? {
                return Ok(None);
            }
            let mut path = Vec::new();
            file.read_to_end(&mut path)?;
            if !path.is_empty() {
                return connect(&PathBuf::from(OsString::from_vec(path))).map(Some);
            }
            std::thread::sleep(PAUSE);
        }
        Err(io::Error::other(format!("{} is locked, and names no socket", pointer.display())))
    }
}

impl Drop for Rendezvous {
    fn drop(&mut self) {
        // Removing it would let two later processes lock two files of one name.
        let _ = self.pointer.set_len(0);
    }
}

fn options() -> std::fs::OpenOptions {
    let mut options = File::options();
    options.read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

fn is_held(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// What is sent may hold a secret, so it goes to no other user's socket.
fn connect(socket: &Path) -> io::Result<UnixStream> {
    if socket.symlink_metadata()?.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it belongs to another user"));
    }
    UnixStream::connect(socket)
}
