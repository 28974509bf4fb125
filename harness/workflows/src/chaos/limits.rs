//! The variations that a plugin's contract suggests: values at and beside each input's limits.

use std::sync::Arc;

use serde_json::{Number, Value, json};
use uat_lang::source::Diagnostic;
use uat_plugin_api::request::InputLimits;

use super::input::{self, Input};
use super::target::Target;
use super::translator::Translator;
use super::variation::{Change, MISSING, Variation};

/// A longer string or list is not made, and no more of an enum's values are tried.
const LONGEST_TEXT: u64 = 100_000;
const LONGEST_LIST: u64 = 1000;
const MOST_VALUES: usize = 20;

/// Limits are known only once the app is up, since it may serve its contract. So these variations
/// join a target's own just before they are tried.
pub struct Limited<'a> {
    pub translator: Translator<'a>,
    /// How many more variations `--max` allows.
    pub spare: usize,
    /// How many there are that were not known at the start.
    pub added: usize,
}

impl Limited<'_> {
    /// All that is to be tried of the target. Where `--max` is short, those for `limits` come first.
    pub fn variations(
        &mut self,
        target: &Target,
        limits: &[InputLimits],
    ) -> Result<Vec<Variation>, Diagnostic> {
        let mut all: Vec<Variation> = Vec::new();
        for limits in limits {
            let Some(input) = input::limited(target.request(), limits).map(Arc::new) else {
                continue;
            };
            for (name, value) in values(&input, limits) {
                let is_idle = value.as_ref().is_some_and(|it| input.has(it));
                let new =
                    Variation { name, change: Change::Value(input.clone(), value), check: None };
                if !is_idle && !all.iter().any(|it| is_same(it, &new)) {
                    all.push(new);
                }
            }
        }
        let own = target.variations.iter().filter(|own| !all.iter().any(|it| is_same(it, own)));
        let own: Vec<_> = own.cloned().collect();
        let added = (all.len() + own.len()).saturating_sub(target.variations.len());
        let room = target.variations.len() + added.min(self.spare);
        self.spare -= added.min(self.spare);
        self.added += all.iter().filter(|it| it.value().is_some()).count().min(added);
        all.truncate(room);
        for variation in &mut all {
            variation.check = self.translator.vary(&target.step, &variation.apply(&target.data))?;
        }
        all.extend(own);
        all.truncate(room);
        Ok(all)
    }
}

fn is_same(one: &Variation, other: &Variation) -> bool {
    let names = one.input().zip(other.input());
    names.is_some_and(|(one, other)| one.name == other.name) && one.value() == other.value()
}

fn values(input: &Input, limits: &InputLimits) -> Vec<(String, Option<Value>)> {
    let mut values = Vec::new();
    values.extend(limits.bounds.iter().flat_map(around).map(|it| (it.to_string(), it)));
    let lengths = limits.lengths.iter().flat_map(|it| it.saturating_sub(1)..=it.saturating_add(1));
    for length in lengths {
        let count = usize::try_from(length).unwrap_or_default();
        values.extend(match &input.original {
            Value::Array(items) => items.first().filter(|_| length <= LONGEST_LIST).map(|item| {
                (uat_text::text::count(count, "item"), vec![item.clone(); count].into())
            }),
            _ => (length <= LONGEST_TEXT)
                .then(|| (uat_text::text::count(count, "character"), "A".repeat(count).into())),
        });
    }
    values.extend(limits.values.iter().take(MOST_VALUES).map(|it| (it.to_string(), it.clone())));
    if !limits.values.is_empty() {
        let highest = limits.values.iter().filter_map(Value::as_i64).max();
        let other = highest.map_or(json!("unlisted"), |it| json!(i128::from(it) + 1));
        values.push(("an unlisted value".to_owned(), other));
    }
    let missing = limits.required.then(|| (MISSING.to_owned(), None));
    missing.into_iter().chain(values.into_iter().map(|(name, it)| (name, Some(it)))).collect()
}

/// A bound with a number on each side of it. Some generators write a whole one as `10.0`.
fn around(bound: &Number) -> Vec<Value> {
    let text = bound.to_string();
    match (text.strip_suffix(".0").unwrap_or(&text).parse::<i64>(), bound.as_f64()) {
        (Ok(whole), _) => [-1, 0, 1].map(|step| json!(i128::from(whole) + step)).into(),
        (_, Some(number)) => [-1.0, 0.0, 1.0].map(|step| json!(number + step)).into(),
        _ => Vec::new(),
    }
}
