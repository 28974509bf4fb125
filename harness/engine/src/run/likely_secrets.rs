//! Hides what only looks like a secret, in a check that is shown before the run has ended.

use uat_lang::check::{Masker, values_in_line};
use uat_record::CheckRecord;

use crate::store::mask_check;

/// The shortest word that is taken for random, and how much of it is shown.
const RANDOM_CHARS: usize = 16;
const SHOWN_CHARS: usize = 6;

/// Hides JWTs, and the values under `names` or under keys that say secret.
pub(super) fn hide(check: &mut CheckRecord, names: &[String]) {
    let likely = Masker::default();
    for line in check.command.lines().chain(check.output.lines()) {
        for span in values_in_line(line, names) {
            likely.add_inferred(&line[span]);
        }
        let words = line.split(|it: char| !it.is_ascii_alphanumeric() && !"._-".contains(it));
        let is_jwt = |it: &&str| it.starts_with("eyJ") && it.matches('.').count() >= 2;
        words.filter(is_jwt).for_each(|it| likely.add(it));
    }
    mask_check(check, &likely);
    // Any later answer may hand out one of these as a session's cookie.
    let failures = check.failures.iter_mut().flat_map(|it| [&mut it.seen, &mut it.diff]);
    for text in failures.chain([&mut check.output]) {
        *text = with_random_words_cut(text);
    }
}

fn with_random_words_cut(text: &str) -> String {
    let parts_words = |it: char| !it.is_ascii_alphanumeric() && !"_-+".contains(it);
    let mut shown = String::with_capacity(text.len());
    for piece in text.split_inclusive(parts_words) {
        let word = piece.strip_suffix(parts_words).unwrap_or(piece);
        if looks_random(word.as_bytes()) {
            shown.extend([&word[..SHOWN_CHARS], "…", &piece[word.len()..]]);
        } else {
            shown.push_str(piece);
        }
    }
    shown
}

/// Names, dates and camel case seldom change between letters and digits, or between the cases.
fn looks_random(word: &[u8]) -> bool {
    let changes = |is_one: fn(&u8) -> bool| {
        let kinds: Vec<_> =
            word.iter().filter(|it| it.is_ascii_alphanumeric()).map(is_one).collect();
        kinds.chunk_by(PartialEq::eq).count().saturating_sub(1)
    };
    word.len() >= RANDOM_CHARS
        && (changes(u8::is_ascii_digit) >= 4
            || 5 * changes(u8::is_ascii_uppercase) >= 2 * word.len()
            || word.len() >= 2 * RANDOM_CHARS && !word.contains(&b'_') && !word.contains(&b'-'))
}

#[cfg(test)]
mod tests {
    use super::with_random_words_cut;

    #[test]
    fn only_a_random_word_is_cut() {
        assert_eq!(
            with_random_words_cut("é\"9f86d081-884c-4d65-9a2f-eaa0c55ad015\" xKqZjwVbTrPmLsQw"),
            "é\"9f86d0…\" xKqZjw…"
        );
        let plain = "2026-01-31T14:04:53Z getUserAccountDetails strict-transport-security \
                     order_2026_01_31_report 9007199254740993 windows-1252-and-utf-8";
        assert_eq!(with_random_words_cut(plain), plain);
    }
}
