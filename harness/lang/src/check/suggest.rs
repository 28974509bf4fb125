//! "Did you mean" for a near miss.

use std::cell::Cell;

/// How many names one [`Suggester`] compares.
const COMPARISONS: usize = 200_000;

/// Suggests until it has compared its share of names. Thousands of unknown names, each held against
/// thousands of known ones, would take minutes.
#[derive(Debug, Default)]
pub struct Suggester {
    compared: Cell<usize>,
}

impl Suggester {
    /// The candidates for one more suggestion, or none once the share is used up.
    pub fn among<I: IntoIterator>(&self, candidates: impl FnOnce() -> I) -> Vec<I::Item> {
        if self.compared.get() > COMPARISONS {
            return Vec::new();
        }
        let all: Vec<_> = candidates().into_iter().collect();
        self.compared.set(self.compared.get() + all.len());
        all
    }
}

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn nearest(
    word: &str,
    candidates: impl IntoIterator<Item = impl AsRef<str>>,
) -> Option<String> {
    let word = word.to_lowercase();
    let length = word.chars().count();
    if length == 0 || length > 200 {
        return None;
    }
    let allowed = ((length + 1) / 3).clamp(1, 4);
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let other = candidate.chars().count();
        if length.abs_diff(other) <= allowed {
            let edits = strsim::osa_distance(&word, &candidate);
            if edits <= allowed && edits < length.max(other) {
                return Some(edits);
            }
        }
        // An abbreviation ranks behind every misspelling.
        (length >= 3 && candidate.starts_with(&word)).then(|| allowed + other)
    };
    candidates
        .into_iter()
        .filter_map(|candidate| Some((distance(candidate.as_ref())?, candidate)))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate.as_ref().to_owned())
}

/// [`nearest`], as a question to put in an error's help.
pub fn did_you_mean(
    word: &str,
    candidates: impl IntoIterator<Item = impl AsRef<str>>,
) -> Option<String> {
    nearest(word, candidates).map(|candidate| format!("did you mean `{candidate}`?"))
}
