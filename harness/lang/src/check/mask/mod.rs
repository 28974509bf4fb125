//! Replaces secrets, in whatever form they were written, with `[REDACTED]`.

mod escapes;
mod forms;
mod index;
mod passwords;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use memchr::memmem;
use serde_json::Value;

use self::index::Index;

const REDACTED: &[u8] = b"[REDACTED]";
const MIN_FLAGGED_CHARS: usize = 8;
/// How many layers of escaping are seen through, as in JSON within JSON.
const LAYERS: usize = 2;
/// What escaping makes of one byte at most: `\u0022`, then `%5Cu0022` or `&#x5c;u0022`.
const GROWTH: usize = 12;

/// The secrets known so far. Threads share one through `&self`.
#[derive(Default)]
pub struct Masker {
    index: RwLock<Index>,
    generation: AtomicU64,
}

impl fmt::Debug for Masker {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Masker").field("generation", &self.generation).finish_non_exhaustive()
    }
}

impl Masker {
    /// Learns a secret of any length, unless it is blank.
    pub fn add(&self, secret: &str) {
        self.learn(secret, 1);
    }

    /// Learns a string or a number, or each one within an array or object.
    pub fn add_value(&self, value: &Value) {
        for_each_leaf(value, &|leaf| match leaf {
            Value::String(text) => self.add(text),
            Value::Number(number) => self.add(number.as_str()),
            _ => {}
        });
    }

    /// Learns what a verifier took for a secret, unless it is too short to be one.
    pub fn add_flagged(&self, secret: &str) {
        self.learn(secret, MIN_FLAGGED_CHARS);
    }

    /// Learns the passwords of the URLs and connection strings anywhere in `value`.
    pub fn add_url_passwords(&self, value: &Value) {
        for_each_leaf(value, &|leaf| {
            for password in passwords::find(leaf.as_str().unwrap_or_default()) {
                self.add(&password);
                self.add(&percent_encoding::percent_decode_str(&password).decode_utf8_lossy());
            }
        });
    }

    fn learn(&self, secret: &str, min_chars: usize) {
        if secret.trim().chars().take(min_chars).count() < min_chars || self.read().knows(secret) {
            return;
        }
        let forms = forms::of(secret, min_chars);
        self.index.write().unwrap_or_else(PoisonError::into_inner).insert(secret, forms);
        self.generation.fetch_add(1, Ordering::Release);
    }

    fn read(&self) -> RwLockReadGuard<'_, Index> {
        self.index.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes whenever a new secret is learned.
    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    /// The bytes that a secret may take up once escaped. A stream has to hold this many back.
    pub fn longest(&self) -> usize {
        self.read().longest() * GROWTH
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.mask_bytes(text.as_bytes()) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(masked) => Cow::Owned(String::from_utf8_lossy(&masked).into_owned()),
        }
    }

    pub fn mask_in_place(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.mask(text) {
            *text = masked;
        }
    }

    /// Borrows when there is nothing to mask.
    pub fn mask_bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let mut text = Cow::Borrowed(bytes);
        if self.generation() > 0 {
            let index = self.read();
            // The marker and its neighbours may spell another secret, so go on until none is left.
            while let Some(masked) = redact(&text, locate(&index, &text, LAYERS)) {
                text = Cow::Owned(masked);
            }
        }
        text
    }
}

fn for_each_leaf(value: &Value, visit: &dyn Fn(&Value)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| for_each_leaf(item, visit)),
        Value::Object(fields) => fields.values().for_each(|field| for_each_leaf(field, visit)),
        leaf => visit(leaf),
    }
}

/// Where the secrets are. Encoders differ in what they escape, so the text is unescaped and
/// searched again, rather than searched for every spelling.
fn locate(index: &Index, text: &[u8], layers: usize) -> Vec<Range<usize>> {
    let mut spans = index.find(text);
    if layers > 0 {
        for view in escapes::unescaped_views(text) {
            let inner = locate(index, &view.text, layers - 1);
            spans.extend(inner.into_iter().map(|span| view.source_of(span)));
        }
    }
    spans
}

/// Puts one marker in place of each run of spans. `None` if all lie within markers already.
fn redact(text: &[u8], mut spans: Vec<Range<usize>>) -> Option<Vec<u8>> {
    if spans.is_empty() {
        return None;
    }
    let markers: Vec<_> =
        memmem::find_iter(text, REDACTED).map(|at| at..at + REDACTED.len()).collect();
    spans.retain(|span| {
        let marker = markers.get(markers.partition_point(|marker| marker.end < span.end));
        marker.is_none_or(|marker| marker.start > span.start)
    });
    if spans.is_empty() {
        return None;
    }
    spans.extend(markers);
    spans.sort_unstable_by_key(|span| span.start);
    let mut masked = Vec::with_capacity(text.len());
    let mut done = 0;
    for span in spans {
        if span.start > done || masked.is_empty() {
            masked.extend_from_slice(&text[done..span.start]);
            masked.extend_from_slice(REDACTED);
        }
        done = done.max(span.end);
    }
    masked.extend_from_slice(&text[done..]);
    Some(masked)
}
