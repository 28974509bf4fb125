//! Hides what only looks like a secret, in a check that is shown before the run has ended.

use uat_lang::check::{Masker, Undeclared, values_in_line};
use uat_record::CheckRecord;

use crate::store::{mask_check, texts_of_check};

/// The shortest word that is taken for random, and how much of it is shown.
const RANDOM_CHARS: usize = 16;
const SHOWN_CHARS: usize = 6;
/// How a `/` or a `+` within base64 is written in a path, in JSON and in a query.
const JOINTS: [&str; 6] = ["/", "\\/", "%2F", "%2f", "%2B", "%2b"];
/// How many parts between joints are looked at together.
const MOST_PARTS: usize = 32;

/// Hides JWTs, and the values under `names` or under keys that say secret. Cuts each random word,
/// since any later answer may hand one out as a session's cookie.
pub(super) fn hide(check: &mut CheckRecord, names: &[String]) {
    let likely = Masker::default();
    for line in check.command.lines().chain(check.output.lines()) {
        for span in values_in_line(line, names) {
            likely.add_inferred(&line[span]);
        }
    }
    mask_check(check, &likely);
    let hide = |text: &mut String| {
        *text = with_random_words_cut(&Undeclared::default().hide_in_answer(text));
    };
    texts_of_check(check).for_each(hide);
    check.attachments.iter_mut().for_each(hide);
}

/// The last pass finds a word that has been given a name, as in `order-…`.
fn with_random_words_cut(text: &str) -> String {
    let text = cut(&with_base64_cut(text), "+/", looks_like_base64);
    cut(&cut(&text, "_-+", looks_random), "", looks_random)
}

/// Finds it within a longer path too, and where its marks are escaped.
fn with_base64_cut(text: &str) -> String {
    let (mut shown, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(is_of_base64) {
        shown.push_str(&rest[..start]);
        rest = &rest[start..];
        let length = base64_length(rest);
        let (word, after) = rest.split_at(length.unwrap_or_else(|| first_part(rest).len()));
        shown.extend(if length.is_some() { [&word[..SHOWN_CHARS], "…"] } else { [word, ""] });
        rest = after;
    }
    shown + rest
}

fn is_of_base64(it: char) -> bool {
    it.is_ascii_alphanumeric() || it == '+'
}

fn first_part(text: &str) -> &str {
    text.split(|it| !is_of_base64(it)).next().unwrap_or_default()
}

/// That of the longest start of `text` that looks like base64, unless a plain part of a path opens it.
fn base64_length(text: &str) -> Option<usize> {
    let first = first_part(text).as_bytes();
    if first.iter().all(u8::is_ascii_lowercase) || first.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let (mut word, mut end, mut longest) = (String::new(), 0, None);
    for _ in 0..MOST_PARTS {
        let part = first_part(&text[end..]);
        word.push_str(part);
        end += part.len();
        if word.len() >= RANDOM_CHARS && looks_like_base64(word.as_bytes()) {
            longest = Some(end);
        }
        let Some(joint) = JOINTS.iter().find(|it| text[end..].starts_with(**it)) else { break };
        word.push('/');
        end += joint.len();
    }
    longest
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

    #[test]
    fn it_is_cut_within_an_address_and_after_a_name() {
        for (text, shown) in [
            (
                ":80/api/customers/sessions/q8Zr/Kd93LmXp2/Vt7Hs0aYw",
                ":80/api/customers/sessions/q8Zr/K…",
            ),
            ("?r=q8Zr%2FKd93LmXp2%2BVt7Hs0aYw%3D&page=2", "?r=q8Zr%2…%3D&page=2"),
            (r"q8Zr\/Kd93LmXp2\/Vt7Hs0aYw", r"q8Zr\/…"),
            ("ref-a3f9c2e17b4d8e60", "ref-a3f9c2…"),
        ] {
            assert_eq!(with_random_words_cut(text), shown);
        }
    }
}
