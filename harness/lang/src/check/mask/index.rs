//! Finds any of a growing set of byte strings. Unlike an automaton, it takes in a new one without
//! being rebuilt, which matters when every check brings another session cookie.

use std::collections::{BTreeSet, HashSet};
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;

use super::middles::Middles;

const CUT: &[u8] = "…".as_bytes();
const MIN_PIECE_CHARS: usize = 4;
/// How other programs end a value that they have shortened, and how many bytes of a form must stand
/// before that. MySQL only closes its quote.
const FOREIGN_CUTS: [(&[u8], usize); 2] = [(b"...", 8), (b"'", 40)];
/// The filter knows a form by its first 1, 2, 4 or 8 bytes.
const WIDTHS: [usize; 4] = [8, 4, 2, 1];
const FILTER_BITS: u32 = 22;

type Forms = BTreeSet<Box<[u8]>>;

#[derive(Default)]
pub(super) struct Index {
    secrets: HashSet<Box<str>>,
    forms: Forms,
    /// Each form backwards, to find the end of one.
    reversed: Forms,
    /// Made when a text first has a piece between two cuts.
    middles: OnceLock<Middles>,
    /// A bit for the hash of each form's first bytes. It rules out most places in a text.
    filter: Vec<u8>,
    widths: Vec<usize>,
    longest: usize,
}

impl Index {
    pub fn knows(&self, secret: &str) -> bool {
        self.secrets.contains(secret)
    }

    pub fn longest(&self) -> usize {
        self.longest
    }

    pub fn insert(&mut self, secret: &str, forms: Vec<String>) {
        self.secrets.insert(secret.into());
        if self.filter.is_empty() {
            self.filter = vec![0; 1 << (FILTER_BITS - 3)];
        }
        for form in forms.into_iter().map(String::into_bytes) {
            let Some(width) = WIDTHS.into_iter().find(|&width| width <= form.len()) else {
                continue;
            };
            if !self.widths.contains(&width) {
                self.widths.push(width);
            }
            let (byte, bit) = slot(first_bytes(&form), width);
            self.filter[byte] |= bit;
            self.longest = self.longest.max(form.len());
            if let Some(middles) = self.middles.get_mut() {
                middles.insert(&form);
            }
            self.reversed.insert(form.iter().rev().copied().collect());
            self.forms.insert(form.into());
        }
    }

    /// The longest form at each place in `text`, and the pieces of forms that touch a cut.
    pub fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut spans = self.scan(text, |rest| self.longest_prefix(rest).max(self.shortened(rest)));
        let mut cuts = memmem::find_iter(text, CUT).peekable();
        let mut previous = None;
        while let Some(cut) = cuts.next() {
            let after = cut + CUT.len();
            let next = cuts.peek().copied().unwrap_or(text.len());
            spans.extend(self.piece_before(text, previous.unwrap_or(0)..cut, is_long_enough));
            spans.extend(self.piece_after(text, after..next));
            spans.extend(
                previous.map(|start| start..cut).filter(|all| self.is_inner(&text[all.clone()])),
            );
            previous = Some(after);
        }
        spans
    }

    /// The longest form at each place in `text`.
    pub fn find_whole(&self, text: &[u8]) -> Vec<Range<usize>> {
        self.scan(text, |rest| self.longest_prefix(rest))
    }

    /// What `measure` finds at each place where a form may begin.
    fn scan(&self, text: &[u8], measure: impl Fn(&[u8]) -> Option<usize>) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        for &width in &self.widths {
            for at in 0..text.len() {
                let (byte, bit) = slot(first_bytes(&text[at..]), width);
                if self.filter[byte] & bit != 0 {
                    spans.extend(measure(&text[at..]).map(|length| at..at + length));
                }
            }
        }
        spans
    }

    /// The length of the longest form that `text` starts with.
    fn longest_prefix(&self, mut text: &[u8]) -> Option<usize> {
        loop {
            // A prefix sorts before the text, and so does everything between the two.
            let form = self.forms.range::<[u8], _>((Unbounded, Included(text))).next_back()?;
            let shared = form.iter().zip(text).take_while(|(a, b)| a == b).count();
            if shared == form.len() {
                return Some(shared);
            }
            text = &text[..shared];
        }
    }

    /// The length of the start of a form that `text` starts with, if another program cut it there.
    fn shortened(&self, text: &[u8]) -> Option<usize> {
        let before = self.forms.range::<[u8], _>((Unbounded, Included(text))).next_back();
        let after = self.forms.range::<[u8], _>((Included(text), Unbounded)).next();
        let shared = (before.into_iter().chain(after))
            .map(|form| form.iter().zip(text).take_while(|(a, b)| a == b).count())
            .max()?;
        // The form may go on as the mark does.
        (shared.saturating_sub(3)..=shared).rev().find(|&end| {
            FOREIGN_CUTS.iter().any(|&(mark, least)| end >= least && text[end..].starts_with(mark))
        })
    }

    /// Whether `text` ends with the start of a form, however short.
    pub fn begins_at_end_of(&self, text: &[u8]) -> bool {
        self.piece_before(text, 0..text.len(), |_| true).is_some()
    }

    /// The start of a form at the end of `within`, where the cut may also have split an escape.
    fn piece_before(
        &self,
        text: &[u8],
        within: Range<usize>,
        counts: fn(&[u8]) -> bool,
    ) -> Option<Range<usize>> {
        let tail = within.start.max(within.end.saturating_sub(6))..within.end;
        let escape = tail.rev().find(|&at| matches!(text[at], b'%' | b'\\' | b'&'));
        let start_of_piece = |end: usize| {
            (within.start.max(end.saturating_sub(self.longest))..end).find(|&start| {
                begins_one(&self.forms, &text[start..end]) && counts(&text[start..end])
            })
        };
        let start = std::iter::once(within.end).chain(escape).filter_map(start_of_piece).min()?;
        Some(start..within.end)
    }

    /// The end of a form at the start of `within`.
    fn piece_after(&self, text: &[u8], within: Range<usize>) -> Option<Range<usize>> {
        let end = within.end.min(within.start + self.longest);
        let backwards: Vec<u8> = text[within.start..end].iter().rev().copied().collect();
        let skip = (0..backwards.len()).find(|&skip| {
            begins_one(&self.reversed, &backwards[skip..]) && is_long_enough(&backwards[skip..])
        })?;
        Some(within.start..end - skip)
    }

    /// Whether the whole text between two cuts comes from the middle of a form.
    fn is_inner(&self, piece: &[u8]) -> bool {
        let gather = || {
            let mut middles = Middles::default();
            self.forms.iter().for_each(|form| middles.insert(form));
            middles
        };
        piece.len() < self.longest
            && is_long_enough(piece)
            && !piece.contains(&b'\n')
            && self.middles.get_or_init(gather).has(piece)
    }
}

fn begins_one(forms: &Forms, piece: &[u8]) -> bool {
    let mut from_piece = forms.range::<[u8], _>((Included(piece), Unbounded));
    from_piece.next().is_some_and(|form| form.starts_with(piece))
}

fn is_long_enough(piece: &[u8]) -> bool {
    let starts_a_char = |byte: &&u8| **byte & 0xC0 != 0x80;
    piece.iter().filter(starts_a_char).nth(MIN_PIECE_CHARS - 1).is_some()
}

/// Up to eight bytes as one number, the first byte lowest.
fn first_bytes(text: &[u8]) -> u64 {
    match text.first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => text.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)),
    }
}

/// The byte and the bit of the filter that stand for the first `width` of these bytes.
fn slot(bytes: u64, width: usize) -> (usize, u8) {
    let key = bytes & (u64::MAX >> (64 - 8 * width));
    let hash = key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - FILTER_BITS);
    (usize::try_from(hash >> 3).unwrap_or(0), 1 << (hash & 7))
}
