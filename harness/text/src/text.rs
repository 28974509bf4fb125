//! Makes text from an app or a user safe to show, and cuts it to size.

use std::borrow::Cow;

/// Drops colour and cursor sequences, turns CRLF into LF, and swaps every other control code for a
/// visible sign (`␀`). What is left is valid in XML and inert on a terminal.
pub fn clean(text: &str) -> Cow<'_, str> {
    let ordinary = |byte: u8| (b' '..=b'~').contains(&byte) || byte == b'\n';
    if all_bytes(text, ordinary) || text.chars().all(|c| visible(c) == c) {
        return text.into();
    }
    let mut cleaned = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        let dropped = if rest.starts_with("\r\n") { Some(1) } else { control_sequence(rest) };
        if dropped.is_none() {
            cleaned.push(visible(c));
        }
        rest = &rest[dropped.unwrap_or(c.len_utf8())..];
    }
    cleaned.into()
}

/// Whether every byte passes. With no early exit the scan is vectorised.
pub(super) fn all_bytes(text: &str, passes: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(0, |misses, byte| misses | u8::from(!passes(byte))) == 0
}

/// The length of the `ESC [ … m` or similar that `text` opens with.
fn control_sequence(text: &str) -> Option<usize> {
    let body = text.strip_prefix("\x1b[")?.as_bytes();
    let parameters = body.iter().take_while(|byte| (b'0'..=b'?').contains(*byte)).count();
    (b'@'..=b'~').contains(body.get(parameters)?).then_some(parameters + 3)
}

/// The character itself, or a sign for one that would act rather than show.
pub(super) fn visible(c: char) -> char {
    match c {
        '\n' | '\t' => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(c)).unwrap_or('\u{fffd}'),
        '\x7f' => '␡',
        // C1 codes, overrides of the writing direction, and what XML forbids.
        '\u{80}'..='\u{9f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}'
        | '\u{fffe}'
        | '\u{ffff}' => '\u{fffd}',
        _ => c,
    }
}

/// [`clean`], with the lines joined by a space.
pub fn one_line(text: &str) -> Cow<'_, str> {
    let cleaned = clean(text);
    if memchr::memchr2(b'\n', b'\t', cleaned.as_bytes()).is_none() {
        return cleaned;
    }
    let pieces = cleaned.split(['\n', '\t']).map(str::trim).filter(|piece| !piece.is_empty());
    pieces.collect::<Vec<_>>().join(" ").into()
}

/// The start of `text`, in at most `bytes` and an ellipsis.
pub fn head(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes)]).into()
}

/// The end of `text`, in an ellipsis and at most `bytes`.
pub fn tail(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    format!("…{}", &text[text.ceil_char_boundary(text.len() - bytes)..]).into()
}

/// `1 case` or `2 cases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colour_is_dropped_and_other_codes_become_visible() {
        assert_eq!(clean("\x1b[1;31mred\x1b[0m\r\n\0\r\u{fffe}é\t"), "red\n␀␍\u{fffd}é\t");
        assert_eq!(clean("\x1b]0;title\x07\x1b["), "␛]0;title␇␛[");
    }

    #[test]
    fn text_is_cut_between_characters() {
        assert_eq!(head("ééé", 3), "é…");
        assert_eq!(tail("ééé", 3), "…é");
    }
}
