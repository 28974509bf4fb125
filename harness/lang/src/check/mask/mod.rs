//! Replaces secrets, in whatever form they were written, with `[REDACTED]`.

mod derived;
mod distinctive;
mod escapes;
mod forms;
mod index;
mod middles;
mod passwords;
mod settings;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use memchr::memmem;
use serde_json::Value;

pub use self::distinctive::is_distinctive;
use self::index::Index;

pub(super) use self::derived::Derivation;
pub use self::settings::{declared_names, declared_values, says_secret, values_in_line};

const REDACTED: &[u8] = b"[REDACTED]";
const MIN_FLAGGED_CHARS: usize = 8;
/// How many layers of escaping are seen through, as in JSON within JSON.
const LAYERS: usize = 2;
/// What escaping makes of one byte at most: `\u0022`, then `%5Cu0022` or `&#x5c;u0022`.
const GROWTH: usize = 12;

/// The secrets known so far. Threads share one through `&self`.
#[derive(Default)]
pub struct Masker {
    known: RwLock<Known>,
    generation: AtomicU64,
}

#[derive(Default)]
struct Known {
    everywhere: Index,
    /// Passwords such as `1` or `postgres`, which would hide much else if they were masked anywhere
    /// but where a password stands.
    in_place: Index,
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
                self.add_inferred(&password);
                self.add_inferred(
                    &percent_encoding::percent_decode_str(&password).decode_utf8_lossy(),
                );
            }
        });
    }

    /// Learns the credentials in a setting: the passwords of its URLs, and what stands under a key
    /// that says so, such as `bearer` or `X-Api-Key`.
    pub fn add_setting(&self, key: &str, value: &Value) {
        self.add_url_passwords(value);
        settings::for_each_credential(key, value, &mut |secret| self.add_inferred(secret));
    }

    /// The same for an environment variable. Many are named for a secret and hold a switch, as in
    /// `USE_TOKEN=1`, so a short value counts only under a name that says password.
    pub fn add_variable(&self, name: &str, value: &str) {
        let is_password = name.to_ascii_lowercase().ends_with("password");
        let is_switch = ["0", "1", "true", "false", "yes", "no", "on", "off"]
            .iter()
            .any(|it| value.eq_ignore_ascii_case(it));
        if is_distinctive(value) || is_password && !is_switch {
            self.add_setting(name, &value.into());
        }
    }

    /// Learns what a line of a file spells out: the password of a URL, and the value of a key that
    /// says secret or is one of `names`.
    pub fn add_written_in(&self, line: &str, names: &[String]) {
        self.add_url_passwords(&line.into());
        for span in values_in_line(line, names) {
            self.add_inferred(&line[span]);
        }
    }

    /// Learns what nobody declared, but looks like a password. A short one, or an ordinary word, is
    /// masked only where a password stands.
    pub fn add_inferred(&self, secret: &str) {
        if is_distinctive(secret) {
            self.add(secret);
        } else {
            self.learn_in_place(secret);
        }
    }

    /// The same for what a verifier only guessed to be a secret, such as the value of any cookie.
    pub fn add_guessed(&self, secret: &str) {
        if is_distinctive(secret) && secret.chars().count() >= MIN_FLAGGED_CHARS {
            self.add_flagged(secret);
        } else {
            self.learn_in_place(secret);
        }
    }

    fn learn_in_place(&self, secret: &str) {
        if !secret.trim().is_empty() && !self.read().in_place.knows(secret) {
            self.write().in_place.insert(secret, vec![secret.to_owned()]);
            self.generation.fetch_add(1, Ordering::Release);
        }
    }

    fn learn(&self, secret: &str, min_chars: usize) {
        let is_short = secret.trim().chars().take(min_chars).count() < min_chars;
        if is_short || self.read().everywhere.knows(secret) {
            return;
        }
        let forms = forms::of(secret, min_chars);
        self.write().everywhere.insert(secret, forms);
        self.generation.fetch_add(1, Ordering::Release);
    }

    fn read(&self) -> RwLockReadGuard<'_, Known> {
        self.known.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Known> {
        self.known.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes whenever a new secret is learned.
    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    /// The bytes that a secret may take up once escaped. A stream has to hold this many back.
    pub fn longest(&self) -> usize {
        let known = self.read();
        let in_place = match known.in_place.longest() {
            0 => 0,
            longest => longest + passwords::LONGEST_LEAD,
        };
        known.everywhere.longest().max(in_place) * GROWTH
    }

    /// Whether what follows `text` in a stream could complete a secret that begins in it.
    pub fn may_end_within_a_secret(&self, text: &str) -> bool {
        let known = self.read();
        let begins_one = |text: &[u8]| {
            known.everywhere.begins_at_end_of(text) || known.in_place.begins_at_end_of(text)
        };
        begins_one(text.as_bytes())
            || escapes::unescaped_views(text.as_bytes()).any(|view| begins_one(&view.text))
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

    /// Masks each string within `value`.
    pub fn mask_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.mask_in_place(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.mask_json(field)),
            _ => {}
        }
    }

    /// Borrows when there is nothing to mask.
    pub fn mask_bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let mut text = Cow::Borrowed(bytes);
        if self.generation() > 0 {
            let known = self.read();
            // The marker and its neighbours may spell another secret, so go on until none is left.
            while let Some(masked) = redact(&text, locate(&known, &text, LAYERS)) {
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
fn locate(known: &Known, text: &[u8], layers: usize) -> Vec<Range<usize>> {
    let mut spans = known.everywhere.find(text);
    let candidates = known.in_place.find_whole(text).into_iter();
    spans.extend(
        candidates.filter(|it| passwords::stands_between(&text[..it.start], &text[it.end..])),
    );
    if layers > 0 {
        for view in escapes::unescaped_views(text) {
            let inner = locate(known, &view.text, layers - 1);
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
