//! The private file behind a log: the first bytes written, then a ring of the last.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use uat_process::Sink;

/// Offsets count every byte ever accepted, kept or not.
pub struct Spool {
    file: File,
    /// How much is kept of each end.
    keep: u64,
    len: u64,
    mid_line: bool,
    /// Why it takes no more.
    failure: Option<io::Error>,
}

/// Some of a log, with what stands on either side of it.
pub struct Piece {
    /// The offsets of the body.
    pub span: Range<u64>,
    pub bytes: Vec<u8>,
    /// Where the body lies in `bytes`.
    pub body: Range<usize>,
}

impl Spool {
    pub fn new(keep: u64) -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, keep, len: 0, mid_line: false, failure: None })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn mid_line(&self) -> bool {
        self.mid_line
    }

    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.as_ref()
    }

    /// The first `limit` bytes of `wanted` that can be shown, with `margin` bytes around them. The
    /// bytes within `margin` of a loss are never shown: they may be what is left of a secret.
    pub fn piece(&mut self, wanted: Range<u64>, limit: u64, margin: u64) -> io::Result<Piece> {
        let end = self.len.saturating_sub(if self.failure.is_some() { margin } else { 0 });
        let (stored, shown) = if self.len <= 2 * self.keep {
            (0..self.len, 0..end)
        } else if wanted.start.saturating_add(margin) < self.keep {
            (0..self.keep, 0..self.keep - margin)
        } else {
            (self.len - self.keep..self.len, (self.len - self.keep).saturating_add(margin)..end)
        };
        let start = wanted.start.max(shown.start);
        let stop = wanted.end.min(shown.end).min(start.saturating_add(limit));
        if start >= stop {
            return Ok(Piece { span: wanted.end..wanted.end, bytes: Vec::new(), body: 0..0 });
        }
        let from = start.saturating_sub(margin).max(stored.start);
        let bytes = self.read(from..stop.saturating_add(margin).min(stored.end))?;
        Ok(Piece { span: start..stop, bytes, body: size(start - from)..size(stop - from) })
    }

    fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; size(range.end - range.start)];
        let mut done = 0;
        while done < bytes.len() {
            let count = self.seek(range.start + done as u64)?.min(bytes.len() - done);
            self.file.read_exact(&mut bytes[done..done + count])?;
            done += count;
        }
        Ok(bytes)
    }

    fn append(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(self.seek(self.len)?.min(bytes.len()));
            self.file.write_all(now)?;
            self.len += now.len() as u64;
            self.mid_line = !now.ends_with(b"\n");
            bytes = later;
        }
        Ok(())
    }

    /// Goes to where an offset is stored, and returns the room from there to the end of the ring.
    fn seek(&mut self, offset: u64) -> io::Result<usize> {
        let position = if offset < self.keep { offset } else { self.keep + offset % self.keep };
        self.file.seek(SeekFrom::Start(position))?;
        Ok(size(2 * self.keep - position))
    }
}

impl Sink for Spool {
    /// A full disk ends the log, but must not block or break the app.
    fn accept(&mut self, bytes: &[u8]) {
        if self.failure.is_none() {
            self.failure = self.append(bytes).err();
        }
    }
}

fn size(count: u64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}
