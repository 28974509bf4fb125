//! Hides what only looks like a secret, in a check that is shown before the run has ended.

use uat_lang::check::{Masker, Undeclared, values_in_line};
use uat_record::CheckRecord;

use super::random_words;
use crate::store::{mask_check, texts_of_check};

/// Hides JWTs, and the values under `names` or under keys that say secret.
pub(super) fn hide(check: &mut CheckRecord, names: &[String]) {
    let likely = Masker::default();
    for line in check.command.lines().chain(check.output.lines()) {
        for span in values_in_line(line, names) {
            likely.add_inferred(&line[span]);
        }
    }
    mask_check(check, &likely);
    rewrite(check, |text| Undeclared::default().hide_in_answer(text).to_string());
}

/// Any later answer may hand one out as a session's cookie.
pub(super) fn cut_random_words(check: &mut CheckRecord) {
    rewrite(check, random_words::cut);
}

fn rewrite(check: &mut CheckRecord, change: impl Fn(&str) -> String) {
    let change = |text: &mut String| *text = change(text);
    texts_of_check(check).for_each(change);
    check.attachments.iter_mut().for_each(change);
}
