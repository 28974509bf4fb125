//! A word of a check's text that remembers which of its bytes are values.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use uat_plugin_api::{Literal, Part};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Encodes all that could be syntax anywhere in a URL or a form.
pub fn percent_encode(value: &[u8]) -> Cow<'_, str> {
    percent_encoding::percent_encode(value, RESERVED).into()
}

/// Bytes, since `$'\xff'` is a word too.
#[derive(Debug, Clone, Default)]
pub struct Word {
    bytes: Vec<u8>,
    values: Vec<(Range<usize>, Literal)>,
}

/// A stretch of a [`Word`].
pub enum Piece<'a> {
    Written(&'a [u8]),
    Value(&'a [u8], &'a Literal),
}

impl Word {
    pub fn from_parts(parts: &[Part]) -> Self {
        let mut word = Self::default();
        for part in parts {
            match part {
                Part::Value(value) => word.push_value(value),
                text => word.push(text.as_text().as_bytes()),
            }
        }
        word
    }

    pub fn push(&mut self, written: &[u8]) {
        self.bytes.extend_from_slice(written);
    }

    pub fn push_value(&mut self, value: &Literal) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(value.as_text().as_bytes());
        self.values.push((start..self.bytes.len(), value.clone()));
    }

    /// The word with its values as they are.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same as text.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    /// The pieces in order. A value may be empty; a written piece never is.
    pub fn pieces(&self) -> Vec<Piece<'_>> {
        let mut pieces = Vec::with_capacity(self.values.len() * 2 + 1);
        let mut done = 0;
        for (range, value) in &self.values {
            if done < range.start {
                pieces.push(Piece::Written(&self.bytes[done..range.start]));
            }
            pieces.push(Piece::Value(&self.bytes[range.clone()], value));
            done = range.end;
        }
        if done < self.bytes.len() {
            pieces.push(Piece::Written(&self.bytes[done..]));
        }
        pieces
    }

    pub fn has_values(&self) -> bool {
        !self.values.is_empty()
    }

    pub fn opens_with_value(&self) -> bool {
        self.values.first().is_some_and(|(range, _)| range.start == 0)
    }

    /// The word for a URL: values are encoded, but for one that opens it. With it come the values,
    /// each with its place.
    pub fn for_url(&self) -> (String, Vec<(usize, &Literal)>) {
        let mut url = String::with_capacity(self.bytes.len());
        let mut places = Vec::new();
        for (index, piece) in self.pieces().into_iter().enumerate() {
            if let Piece::Value(_, value) = piece {
                places.push((url.len(), value));
            }
            match piece {
                Piece::Value(value, _) if index > 0 => url.push_str(&percent_encode(value)),
                Piece::Value(bytes, _) | Piece::Written(bytes) => {
                    for chunk in bytes.utf8_chunks() {
                        url.push_str(chunk.valid());
                        url.push_str(&percent_encode(chunk.invalid()));
                    }
                }
            }
        }
        (url, places)
    }

    /// What follows `prefix`, if the author wrote that prefix.
    pub fn strip_prefix(&self, prefix: &str) -> Option<Self> {
        let written = self.values.first().is_none_or(|(range, _)| range.start >= prefix.len());
        (written && self.bytes.starts_with(prefix.as_bytes()))
            .then(|| self.slice(prefix.len()..self.bytes.len()))
    }

    /// Splits at the first `mark` that the author wrote.
    pub fn split_once(&self, mark: &str) -> Option<(Self, Self)> {
        let at = (0..self.bytes.len()).find(|&at| {
            let end = at + mark.len();
            self.bytes[at..].starts_with(mark.as_bytes())
                && self.values.iter().all(|(range, _)| range.end <= at || range.start >= end)
        })?;
        Some((self.slice(0..at), self.slice(at + mark.len()..self.bytes.len())))
    }

    fn slice(&self, kept: Range<usize>) -> Self {
        let values = self
            .values
            .iter()
            .filter(|(range, _)| kept.start <= range.start && range.end <= kept.end)
            .map(|(range, value)| (range.start - kept.start..range.end - kept.start, value.clone()))
            .collect();
        Self { bytes: self.bytes[kept].to_vec(), values }
    }
}
