//! JSON that stays text. A value is known by the offset at which it starts.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::de::IgnoredAny;
use serde_json::Value;

/// A value of so many bytes is listed. A smaller one is scanned at each visit.
pub(super) const LISTED_FROM: usize = 512;
/// Deeper JSON is left to serde_json, which may refuse it.
const DEEPEST: usize = 126;
/// serde_json gives a meaning of its own to names that start so.
const RESERVED: &str = "$serde_json::private";

type Offsets = Box<[u32]>;

#[derive(Debug)]
pub(super) struct Packed {
    text: String,
    /// The large values, and the objects that repeat a name, by their start.
    listed: Vec<Listed>,
}

#[derive(Debug)]
struct Listed {
    start: usize,
    end: usize,
    /// Where each item, or each name, starts. A repeated name has its first place and its last value.
    entries: Offsets,
    /// An object's entries in the order of their names.
    by_name: Offsets,
    kept: OnceLock<Box<Value>>,
}

impl Packed {
    /// Gives the text back unless each part of it is sure to be read as the whole would be.
    pub fn new(text: String, listed_from: usize) -> Result<Self, String> {
        let is_json = serde_json::from_str::<IgnoredAny>(&text).is_ok();
        match is_json.then(|| list(&text, listed_from)).flatten() {
            Some(listed) => Ok(Self { text, listed }),
            None => Err(text),
        }
    }

    pub fn root(&self) -> usize {
        next_token(&self.text, 0)
    }

    pub fn first_byte(&self, at: usize) -> u8 {
        self.text.as_bytes()[at]
    }

    fn listed(&self, at: usize) -> Option<&Listed> {
        self.listed.binary_search_by_key(&at, |it| it.start).ok().map(|it| &self.listed[it])
    }

    pub fn text_of(&self, at: usize) -> &str {
        &self.text[at..self.listed(at).map_or_else(|| value_end(&self.text, at), |it| it.end)]
    }

    pub fn value(&self, at: usize) -> Value {
        serde_json::from_str(self.text_of(at)).expect("the text was checked when it was packed")
    }

    /// The same, but a large value is read only once.
    pub fn kept_value(&self, at: usize) -> Cow<'_, Value> {
        match self.listed(at) {
            Some(listed) => Cow::Borrowed(listed.kept.get_or_init(|| self.value(at).into())),
            None => Cow::Owned(self.value(at)),
        }
    }

    /// Of an array or an object.
    pub fn entries(&self, at: usize) -> Entries<'_> {
        let (listed, named) = (self.listed(at), self.first_byte(at) == b'{');
        Entries { packed: self, named, listed: listed.map(|it| it.entries.iter()), next: at + 1 }
    }

    pub fn count(&self, at: usize) -> usize {
        self.listed(at).map_or_else(|| self.entries(at).count(), |it| it.entries.len())
    }

    pub fn item(&self, array: usize, index: usize) -> Option<usize> {
        match self.listed(array) {
            Some(listed) => listed.entries.get(index).map(|&it| it as usize),
            None => self.entries(array).nth(index),
        }
    }

    pub fn field(&self, object: usize, name: &str) -> Option<usize> {
        let entry = match self.listed(object) {
            Some(Listed { by_name, .. }) => {
                let found = by_name.binary_search_by(|&it| (*self.name(it as usize)).cmp(name));
                by_name[found.ok()?] as usize
            }
            None => self.entries(object).find(|&it| self.name(it) == name)?,
        };
        Some(self.after_name(entry))
    }

    pub fn name(&self, entry: usize) -> Cow<'_, str> {
        name(&self.text, entry)
    }

    fn after_name(&self, entry: usize) -> usize {
        next_token(&self.text, string_end(&self.text, entry))
    }
}

/// Where the items of an array start, or the names of an object.
pub(in crate::check) struct Entries<'a> {
    pub(super) packed: &'a Packed,
    named: bool,
    listed: Option<std::slice::Iter<'a, u32>>,
    next: usize,
}

impl Entries<'_> {
    pub(super) fn value_of(&self, entry: usize) -> usize {
        if self.named { self.packed.after_name(entry) } else { entry }
    }
}

impl Iterator for Entries<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        if let Some(listed) = &mut self.listed {
            return listed.next().map(|&it| it as usize);
        }
        let entry = next_token(&self.packed.text, self.next);
        if matches!(self.packed.first_byte(entry), b']' | b'}') {
            return None;
        }
        self.next = value_end(&self.packed.text, self.value_of(entry));
        Some(entry)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.listed.as_ref().map_or((0, None), Iterator::size_hint)
    }
}

/// Goes once through well-formed JSON. Nothing if some part might not be read as a value.
fn list(text: &str, listed_from: usize) -> Option<Vec<Listed>> {
    let (bytes, mut listed) = (text.as_bytes(), Vec::new());
    let mut add = |start, end, (entries, by_name)| {
        listed.push(Listed { start, end, entries, by_name, kept: OnceLock::new() });
    };
    // The entries of all that is open, and for each its start and its first entry.
    let (mut entries, mut open) = (Vec::<u32>::new(), Vec::<(usize, usize)>::new());
    let (mut at, mut follows_a_name) = (next_token(text, 0), false);
    while let Some(&byte) = bytes.get(at) {
        let mut end = at + 1;
        if matches!(byte, b']' | b'}') {
            let (start, first) = open.pop()?;
            let (own, is_large) = (&entries[first..], end - start >= listed_from);
            if byte == b'}' && (is_large || own.len() > 1) {
                if let Some(lists) = list_names(text, own, is_large) {
                    add(start, end, lists);
                }
            } else if is_large {
                add(start, end, (own.into(), Box::default()));
            }
            entries.truncate(first);
        } else {
            if !follows_a_name {
                entries.push(at.try_into().ok()?);
            }
            match byte {
                b'[' | b'{' if open.len() == DEEPEST => return None,
                b'[' | b'{' => open.push((at, entries.len())),
                _ => end = value_end(text, at),
            }
            if byte == b'"' && !is_ordinary(&text[at..end]) {
                return None;
            }
            if end - at >= listed_from && !matches!(byte, b'[' | b'{') {
                add(at, end, Default::default());
            }
        }
        at = next_token(text, end);
        follows_a_name = byte == b'"' && bytes[end..at].contains(&b':');
    }
    listed.sort_unstable_by_key(|it| it.start);
    Some(listed)
}

/// An object's entries as they stand, and by name. Nothing for a small one that repeats no name.
fn list_names(text: &str, entries: &[u32], is_large: bool) -> Option<(Offsets, Offsets)> {
    let mut names: Vec<_> = entries.iter().map(|&at| (name(text, at as usize), at)).collect();
    names.sort_unstable();
    let repeats = || names.chunk_by(|a, b| a.0 == b.0);
    if !is_large && repeats().count() == names.len() {
        return None;
    }
    let mut places: Vec<_> = repeats().map(|same| (same[0].1, same[same.len() - 1].1)).collect();
    let by_name = places.iter().map(|&(_, last)| last).collect();
    places.sort_unstable();
    Some((places.iter().map(|&(_, last)| last).collect(), by_name))
}

/// Whether a string can be read, which half a surrogate pair cannot, and is not reserved.
fn is_ordinary(quoted: &str) -> bool {
    if quoted.contains("\\u") {
        serde_json::from_str::<String>(quoted).is_ok_and(|it| !it.starts_with(RESERVED))
    } else {
        !quoted[1..].starts_with(RESERVED)
    }
}

fn name(text: &str, at: usize) -> Cow<'_, str> {
    let quoted = &text[at..string_end(text, at)];
    if quoted.contains('\\') {
        Cow::Owned(serde_json::from_str(quoted).unwrap_or_default())
    } else {
        Cow::Borrowed(&quoted[1..quoted.len() - 1])
    }
}

/// The next value, name or closing bracket.
fn next_token(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    while at < bytes.len() && matches!(bytes[at], b',' | b':' | ..=b' ') {
        at += 1;
    }
    at
}

fn string_end(text: &str, start: usize) -> usize {
    let (bytes, mut at) = (text.as_bytes(), start + 1);
    while bytes[at] != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}

fn value_end(text: &str, mut at: usize) -> usize {
    let (bytes, mut depth) = (text.as_bytes(), 0_usize);
    while at < bytes.len() {
        match bytes[at] {
            b',' | b']' | b'}' | ..=b' ' if depth == 0 => break,
            b'"' if depth == 0 => return string_end(text, at),
            b']' | b'}' if depth == 1 => return at + 1,
            b'"' => at = string_end(text, at) - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    at
}
