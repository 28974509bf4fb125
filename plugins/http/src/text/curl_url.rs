//! Reads the URL of a curl line as curl does: its scheme, its globs and their escapes.

use uat_plugin_api::Error;

use super::word::{Piece, Word};

/// Stands for a placeholder's value, which is never syntax.
const VALUE: u8 = 0;

const BRACKETS: &[u8] = b"[]{}";

/// What curl makes of the brackets and braces in a URL.
enum Globs {
    None,
    /// It puts something else in their place.
    Expanded,
    /// It sends nothing.
    Malformed,
}

/// The target that `url` names. `globbing` is off under `-g`.
pub fn read(url: &Word, globbing: bool, notes: &mut Vec<String>) -> Result<Word, Error> {
    let pieces = url.pieces();
    if globbing {
        let written = pieces.iter().flat_map(|piece| match piece {
            Piece::Written(bytes) => *bytes,
            Piece::Value(..) => &[VALUE],
        });
        match globs(&written.copied().collect::<Vec<_>>()) {
            Globs::None => {}
            Globs::Expanded => {
                return Err(Error::invalid(
                    "curl would expand the `{…}` or `[…-…]` in this URL, and a check sends one \
                     request: add -g to send them as they are, or put a backslash before each",
                ));
            }
            Globs::Malformed => notes.push(
                "the URL's brackets were sent as written; curl itself needs -g for that".into(),
            ),
        }
    }

    let mut target = Word::default();
    if lacks_scheme(url) {
        target.push(b"http://");
    }
    let mut in_path = true;
    for piece in pieces {
        match piece {
            Piece::Value(_, value) => target.push_value(value),
            Piece::Written(bytes) => {
                for (at, byte) in bytes.iter().enumerate() {
                    in_path &= *byte != b'?';
                    match byte {
                        b'\\' if globbing && is_escape(&bytes[at..]) => {}
                        // A URL parser would take it for a slash.
                        b'\\' if in_path => target.push(b"%5C"),
                        _ => target.push(&[*byte]),
                    }
                }
            }
        }
    }
    Ok(target)
}

/// To curl, `localhost:3000/books` is a URL.
pub fn lacks_scheme(url: &Word) -> bool {
    let text = url.text();
    let has_scheme = text.split_once('/').is_some_and(|(start, _)| start.ends_with(':'));
    !(has_scheme || text.is_empty() || text.starts_with('/') || url.opens_with_value())
}

fn is_escape(text: &[u8]) -> bool {
    matches!(text, [b'\\', next, ..] if BRACKETS.contains(next))
}

fn globs(mut url: &[u8]) -> Globs {
    let mut found = Globs::None;
    while let Some((first, rest)) = url.split_first() {
        if is_escape(url) {
            url = &rest[1..];
            continue;
        }
        if !BRACKETS.contains(first) {
            url = rest;
            continue;
        }
        let Some(end) = next_bracket(rest) else { return Globs::Malformed };
        let inside = &rest[..end];
        match (first, rest[end]) {
            (b'{', b'}') if !inside.is_empty() => found = Globs::Expanded,
            (b'[', b']') if is_range(inside) => found = Globs::Expanded,
            (b'[', b']') if inside.is_empty() || is_ipv6(inside) => {}
            _ => return Globs::Malformed,
        }
        url = &rest[end + 1..];
    }
    found
}

/// Where the first bracket or brace is that has no backslash before it.
fn next_bracket(text: &[u8]) -> Option<usize> {
    (0..text.len()).find(|&at| BRACKETS.contains(&text[at]) && !text[..at].ends_with(b"\\"))
}

/// `1-9` or `a-z`, with an optional `:step`.
fn is_range(inside: &[u8]) -> bool {
    let inside = String::from_utf8_lossy(inside);
    let (ends, step) = inside.split_once(':').unwrap_or((&inside, "1"));
    let Some((from, to)) = ends.split_once('-') else { return false };
    let is_number = |text: &str| text.trim_start().parse::<u64>().is_ok();
    let is_letter = |text: &str| matches!(text.as_bytes(), [byte] if byte.is_ascii_alphabetic());
    is_number(step) && ((is_number(from) && is_number(to)) || (is_letter(from) && to.len() == 1))
}

fn is_ipv6(inside: &[u8]) -> bool {
    String::from_utf8_lossy(inside).parse::<std::net::Ipv6Addr>().is_ok()
}
