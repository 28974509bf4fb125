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
    cut(&cut(text, "+/", looks_like_base64), "_-+", looks_random)
}

/// A word is letters, digits and `marks`.
fn cut(text: &str, marks: &str, is_cut: fn(&[u8]) -> bool) -> String {
    let parts_words = |it: char| !it.is_ascii_alphanumeric() && !marks.contains(it);
    let mut shown = String::with_capacity(text.len());
    for piece in text.split_inclusive(parts_words) {
        let word = piece.strip_suffix(parts_words).unwrap_or(piece);
        if word.len() >= RANDOM_CHARS && is_cut(word.as_bytes()) {
            shown.extend([&word[..SHOWN_CHARS], "…", &piece[word.len()..]]);
        } else {
            shown.push_str(piece);
        }
    }
    shown
}

/// Paths and camel case change less often between capitals, small letters and digits.
fn looks_like_base64(word: &[u8]) -> bool {
    let changes = changes(word, |it| (it.is_ascii_digit(), it.is_ascii_uppercase()));
    let has_both_cases =
        word.iter().any(u8::is_ascii_uppercase) && word.iter().any(u8::is_ascii_lowercase);
    has_both_cases && 5 * changes >= 2 * word.len()
}

/// Names and dates seldom change between letters and digits, and a short code has hyphens.
fn looks_random(word: &[u8]) -> bool {
    let is_unbroken = !word.iter().any(|it| b"_-".contains(it));
    looks_like_base64(word)
        || changes(word, u8::is_ascii_digit) >= 4 && (is_unbroken || word.len() > 20)
        || is_unbroken && word.len() >= 2 * RANDOM_CHARS
}

/// How often `kind` changes from one letter or digit to the next.
fn changes<K: PartialEq>(word: &[u8], kind: impl Fn(&u8) -> K) -> usize {
    let kinds: Vec<_> = word.iter().filter(|it| it.is_ascii_alphanumeric()).map(kind).collect();
    kinds.windows(2).filter(|it| it[0] != it[1]).count()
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
        assert_eq!(with_random_words_cut("q8Zr/Kd93LmXp2/Vt7Hs0aYw/Nc4Eg=="), "q8Zr/K…==");
        let plain = "2026-01-31T14:04:53Z getUserAccountDetails strict-transport-security \
                     order_2026_01_31_report 9007199254740993 windows-1252-and-utf-8 \
                     ORD-2026-A1B2-0002 /api/Orders/12/Items/345";
        assert_eq!(with_random_words_cut(plain), plain);
    }
}
