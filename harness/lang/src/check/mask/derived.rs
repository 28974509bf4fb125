//! What is made from a secret is a secret.

use serde_json::Value;

use super::{Masker, REDACTED, for_each_leaf};
use crate::check::template::spell;

/// Shorter pieces of a secret, such as the claim `7` of a token, would hide much else.
const MIN_DERIVED_CHARS: usize = 4;

/// Says that a secret went into a value. Holds the length from which that value is masked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::check) struct Derivation(usize);

impl Masker {
    /// Whether `input` is a secret, or a list with one. With `within`, also whether its text holds one.
    pub(in crate::check) fn derivation(&self, input: &Value, within: bool) -> Option<Derivation> {
        if self.generation() == 0 {
            return None;
        }
        if let Value::Array(items) = input {
            return items.iter().filter_map(|item| self.derivation(item, within)).min();
        }
        let text = (input.is_string() || input.is_number()).then(|| spell(input))?;
        let (text, masked) = (text.trim(), self.mask(text.trim()));
        let is_secret = masked != text && (within || masked.as_bytes() == REDACTED)
            || self.read().in_place.knows(text);
        let is_short = text.chars().nth(MIN_DERIVED_CHARS - 1).is_none();
        is_secret.then_some(Derivation(if is_short { 1 } else { MIN_DERIVED_CHARS }))
    }

    pub(in crate::check) fn add_derived(&self, value: &Value, Derivation(min_chars): Derivation) {
        for_each_leaf(value, &|leaf| {
            if leaf.is_string() || leaf.is_number() {
                self.learn(&spell(leaf), min_chars);
            }
        });
    }
}
