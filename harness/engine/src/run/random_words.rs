//! Cuts short each word of a text that is not made of words, short numbers and dates.

use std::ops::Range;

/// A shorter cookie is not masked in the reports either.
const SHORTEST: usize = 8;
const MOST_SHOWN: usize = 6;
/// What joins the parts of one word. The `/` and `+` of base64 are escaped in JSON and in a query.
const JOINTS: [&str; 9] = ["-", "_", "+", "/", "\\/", "%2F", "%2f", "%2B", "%2b"];
const MARKS: [&str; 3] = ["-", "_", "+"];
const LONGEST_WORD: usize = 15;

pub(super) fn cut(text: &str) -> String {
    let (mut shown, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(|it: char| it.is_ascii_alphanumeric()) {
        shown.push_str(&rest[..start]);
        let (word, random) = first_word(&rest[start..]);
        match random.filter(|_| word.len() >= SHORTEST) {
            Some(Range { start, end }) => {
                let kept = start + in_sight(end - start);
                shown.extend([&word[..kept], "…", &word[end..]]);
            }
            None => shown.push_str(word),
        }
        rest = &rest[start + word.len()..];
    }
    shown + rest
}

/// How much stays of a value of this length when it is cut.
pub(super) fn in_sight(length: usize) -> usize {
    MOST_SHOWN.min(length / 3)
}

/// The word that `text` begins with, and the span from its first random part to its last. The
/// parts that follow that one up to a `/` may be of the same value.
fn first_word(text: &str) -> (&str, Option<Range<usize>>) {
    let (mut at, mut random) = (0, None::<Range<usize>>);
    loop {
        let end = at + text[at..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        let is_joined = random.as_ref().is_some_and(|it| MARKS.contains(&&text[it.end..at]));
        if is_joined || !is_plain(&text.as_bytes()[at..end]) {
            random = Some(random.map_or(at, |it| it.start)..end);
        }
        match JOINTS.iter().find(|it| text[end..].starts_with(**it)) {
            Some(joint) => at = end + joint.len(),
            None => return (&text[..end], random),
        }
    }
}

/// Such as `4711`, `200ms`, the `31T14` of a date, `sha256` and `getByRole`.
fn is_plain(part: &[u8]) -> bool {
    let digits = part.iter().take_while(|it| it.is_ascii_digit()).count();
    match &part[digits..] {
        [] | b"Z" | b"s" | b"ms" | b"px" => return digits < SHORTEST,
        [b'T', b'0'..=b'2', b'0'..=b'9'] if digits == 2 => return true,
        _ => {}
    }
    let suffix = part.iter().rev().take_while(|it| it.is_ascii_digit()).count();
    let name = &part[..part.len() - suffix];
    let humps: Vec<_> =
        name.chunk_by(|a, b| a.is_ascii_uppercase() || b.is_ascii_lowercase()).collect();
    suffix <= 4
        && name.iter().all(u8::is_ascii_alphabetic)
        && (humps.len() == 1 || 3 * humps.len() <= name.len())
        && humps.iter().all(|it| can_be_said(it, humps.len() == 1))
}

/// Alone, any few letters will do, as in `html`. In camel case only capitals will, as in `toHaveURL`.
fn can_be_said(hump: &[u8], is_alone: bool) -> bool {
    let is_vowel = |it: &u8| b"aeiouy".contains(&it.to_ascii_lowercase());
    let is_capitals = hump.iter().all(u8::is_ascii_uppercase);
    let is_of_one_case = is_capitals || hump.iter().skip(1).all(u8::is_ascii_lowercase);
    let is_short = if is_alone { hump.len() <= 5 } else { is_capitals && hump.len() <= 4 };
    let is_like_a_word = hump.len() <= LONGEST_WORD
        && 6 * hump.iter().filter(|it| is_vowel(it)).count() >= hump.len()
        && hump.split(is_vowel).all(|consonants| consonants.len() <= 4);
    is_of_one_case && (is_short || is_like_a_word)
}

#[cfg(test)]
mod tests {
    use super::cut;

    #[test]
    fn words_short_numbers_and_dates_are_left_whole() {
        let plain = "2026-01-31T14:04:53.120Z getUserAccountDetails strict-transport-security \
                     order_2026_01_31_report 1234567 windows-1252-and-utf-8 x7Kq toHaveURL \
                     /api/v1/Orders/12/Items/345 authentication sha256.txt 1500ms é";
        assert_eq!(cut(plain), plain);
    }

    #[test]
    fn a_random_word_is_cut_also_within_an_address_and_after_a_name() {
        for (text, shown) in [
            ("é\"9f86d081-884c-4d65-9a2f-eaa0c55ad015\"", "é\"9f86d0…\""),
            ("xKqZjwVb 12345678 sess-x7Kq", "xK… 12… sess-x…"),
            ("q8Zr/Kd93LmXp2/Vt7Hs0aYw/Nc4Eg==", "q8Zr/K…=="),
            (":80/api/sessions/q8Zr/Kd93LmXp2/Vt7Hs0aYw/end", ":80/api/sessions/q8Zr/K…/end"),
            ("?r=q8Zr%2FKd93LmXp2%2BVt7Hs0aYw%3D&page=2", "?r=q8Zr%2…%3D&page=2"),
            (r"q8Zr\/Kd93LmXp2\/Vt7Hs0aYw", r"q8Zr\/…"),
            ("Xk3-9Qa_Zp1-Lm7_Rt2-Vb8 egg_-WMy_UciOBHtLo-FUw", "Xk3-9Qa_Zp… egg_-WMy_U…"),
            ("ref-a3f9c2e17b4d8e60", "ref-a3f9c…"),
        ] {
            assert_eq!(cut(text), shown);
        }
    }

    #[test]
    fn nearly_every_random_value_is_cut() {
        let mut random = fastrand::Rng::with_seed(1);
        for (length, most_whole) in [(8, 500), (12, 50), (16, 5), (24, 0)] {
            for is_hex in [false, true] {
                let mut letter = || if is_hex { random.digit(16) } else { random.alphanumeric() };
                let values = (0..10_000).map(|_| (0..length).map(|_| letter()).collect::<String>());
                let whole = values.filter(|it| cut(it) == *it).count();
                assert!(whole <= most_whole, "{whole} of {length}");
            }
        }
    }
}
