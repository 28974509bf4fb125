//! A user's file as text, and places within it.

use std::fs::File;
use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use uat_record::{Place, Quote};

use super::Diagnostic;

const SIZE_LIMIT: u64 = 64 << 20;

/// The most of a line that is quoted on either side of a place.
const QUOTE_REACH: usize = 400;

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    /// The path as messages show it.
    pub name: Arc<str>,
    pub text: String,
    line_starts: Box<[u32]>,
}

impl Source {
    /// Reads a file, which messages will name relative to `root`.
    pub fn read(path: &Path, root: &Path) -> Result<Arc<Self>, Diagnostic> {
        let name = display_name(path, root);
        match read_text(path) {
            Ok(text) => Ok(Self::new(path, &name, text)),
            Err(error) => Err(Diagnostic::error(format!("cannot read {name}: {error}"))),
        }
    }

    pub fn new(path: &Path, name: &str, text: String) -> Arc<Self> {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).map(narrow).collect();
        Arc::new(Self { path: path.to_owned(), name: name.into(), text, line_starts })
    }

    /// The offset of a line's start, counting lines from 1.
    pub fn line_start(&self, line: usize) -> usize {
        self.line_starts
            .get(line.saturating_sub(1))
            .map_or(self.text.len(), |start| *start as usize)
    }
}

/// A path relative to `root` where it lies under it.
pub fn display_name(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).display().to_string()
}

/// Reads text as people save it: UTF-8 or UTF-16, with or without a BOM, with any line ending.
pub fn read_text(path: &Path) -> io::Result<String> {
    let too_large = || io::Error::other("it is over the limit of 64 MiB");
    // Opening a named pipe would wait for a writer for ever.
    if path.metadata().is_ok_and(|it| it.file_type().is_fifo())
        && !path.starts_with("/dev")
        && !path.starts_with("/proc")
    {
        return Err(io::Error::other("it is a named pipe, not a file"));
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > SIZE_LIMIT {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(usize::try_from(size).unwrap_or(0) + 1);
    if file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)? as u64 > SIZE_LIMIT {
        return Err(too_large());
    }
    let mut text = decode(bytes).map_err(io::Error::other)?;
    if text.starts_with('\u{feff}') {
        text = text.trim_start_matches('\u{feff}').to_owned();
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
        if !text.contains('\n') {
            text = text.replace('\r', "\n");
        }
    }
    Ok(text)
}

fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let unit: fn([u8; 2]) -> u16 = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        [0, 1..=255, 0, ..] | [1..=255, 0, 1..=255, 0, ..] => {
            return Err("it looks like UTF-16 without a byte order mark; save it as UTF-8".into());
        }
        _ => {
            return String::from_utf8(bytes).map_err(|error| {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = memchr::memchr_iter(b'\n', valid).count() + 1;
                format!("line {line} is not UTF-8; save the file as UTF-8")
            });
        }
    };
    let (pairs, odd) = bytes.as_chunks::<2>();
    let text = String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>());
    match text {
        Ok(text) if odd.is_empty() => Ok(text),
        _ => Err("it is broken UTF-16; save it as UTF-8".into()),
    }
}

/// A range of bytes in a [`Source`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: narrow(range.start), end: narrow(range.end) }
    }
}

/// Offsets and counts fit: a file is far smaller than 4 GiB.
fn narrow(number: usize) -> u32 {
    u32::try_from(number).unwrap_or(u32::MAX)
}

/// Where something was written.
#[derive(Debug, Clone)]
pub struct Origin {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Origin {
    pub fn place(&self) -> Place {
        let (line, start, at) = self.locate();
        // Counting along a file that is all one line would take quadratic time over its cases.
        let before = &self.source.text[start..at];
        let column = if before.len() > 4096 { before.len() } else { before.chars().count() };
        Place { file: self.source.name.clone(), line: narrow(line), column: narrow(column + 1) }
    }

    /// The place with its line.
    pub fn quote(&self) -> Quote {
        let text = &self.source.text;
        let (_, start, at) = self.locate();
        let reach = text.floor_char_boundary(at + QUOTE_REACH);
        let end = text[at..reach].find('\n').map_or(reach, |length| at + length);
        let cut = if end == reach && !text[end..].starts_with('\n') && end < text.len() {
            "…"
        } else {
            ""
        };
        let width = text[at..text.floor_char_boundary((self.span.end as usize).clamp(at, end))]
            .chars()
            .count();
        let (line, offset) = if at - start > QUOTE_REACH {
            (format!("…{}{cut}", &text[at..end]), Some(1))
        } else {
            (format!("{}{cut}", &text[start..end]), None)
        };
        Quote { place: self.place(), line, offset, width: narrow(width.max(1)) }
    }

    /// The line's number, the offset of its start, and the offset of the place.
    fn locate(&self) -> (usize, usize, usize) {
        let at = self.source.text.floor_char_boundary(self.span.start as usize);
        let line = self.source.line_starts.partition_point(|start| *start as usize <= at);
        (line, self.source.line_start(line), at)
    }
}

/// A value and where it was written.
#[derive(Debug, Clone)]
pub struct Located<T> {
    pub value: T,
    pub origin: Origin,
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
