//! Hides what only looks like a secret, where the case that would have made it one has not been played.

use std::collections::HashSet;

use uat_lang::check::{Masker, Undeclared, values_in_line};
use uat_lang::recipe::Check;
use uat_record::CheckRecord;

use super::random_words;
use crate::store::{mask_check, texts_of_check};

/// That of a one-time code.
const FEWEST_DIGITS: usize = 6;

/// The names that the checks capture secrets as, and the keys that they take whole: `code`, for
/// `json.login.code`. `declared` are the names under `secrets`.
pub(super) fn names<'a>(
    checks: impl Iterator<Item = &'a Check>,
    declared: &[String],
) -> Vec<String> {
    let mut names = HashSet::new();
    let captures = checks.flat_map(|it| &it.captures);
    for it in captures.filter(|it| it.secret || declared.contains(&it.name)) {
        let key = it.capture.source().rsplit_once('.').filter(|_| it.capture.regex().is_none());
        names.extend([it.name.as_str()].into_iter().chain(key.map(|(_, key)| key)));
    }
    names.into_iter().map(str::to_owned).collect()
}

/// Teaches `masker` the random values and the long numbers under `names`, or under keys that say secret.
pub(super) fn learn(check: &CheckRecord, names: &[String], masker: &Masker) {
    let is_code = |it: &str| it.len() >= FEWEST_DIGITS && it.bytes().all(|it| it.is_ascii_digit());
    let values = values_under(names, check);
    values.filter(|it| is_code(it) || random_words::cut(it) != *it).for_each(|it| masker.add(it));
}

fn values_under<'a>(names: &'a [String], check: &'a CheckRecord) -> impl Iterator<Item = &'a str> {
    let lines = check.command.lines().chain(check.output.lines());
    lines.flat_map(|line| values_in_line(line, names).into_iter().map(|span| &line[span]))
}

/// Hides JWTs, and the values under `names` or under keys that say secret.
pub(super) fn hide(check: &mut CheckRecord, names: &[String]) {
    let likely = Masker::default();
    learn(check, names, &likely);
    values_under(names, check).for_each(|it| likely.add_inferred(it));
    mask_check(check, &likely);
    rewrite(check, |text| Undeclared::default().hide_in_answer(text).to_string());
}

pub(super) fn rewrite(check: &mut CheckRecord, change: impl Fn(&str) -> String) {
    let change = |text: &mut String| *text = change(text);
    texts_of_check(check).for_each(change);
    check.attachments.iter_mut().for_each(change);
}
