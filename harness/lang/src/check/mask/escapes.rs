//! Undoes URL, backslash and HTML escapes, colour and line wrapping, and remembers where each byte came from.

use std::ops::Range;

use crate::check::cursor::{hex, json_escape};

/// Appends what the escape at the start of the second text stands for, and gives the escape's
/// length. The first text is what comes before it.
type Decoder = fn(&[u8], &[u8], &mut Vec<u8>) -> Option<usize>;

const DECODERS: [(u8, Decoder); 6] = [
    (b'%', |_, text, decoded| percent(text, decoded)),
    (b'\\', |_, text, decoded| backslash(text, decoded)),
    (b'&', |_, text, decoded| entity(text, decoded)),
    (0x1b, |_, text, _| terminal_sequence(text)),
    (b'\n', |before, text, _| wrap(before, text)),
    (b'\r', |before, text, _| wrap(before, text)),
];

/// So many characters of base64 beside a line break are taken for a wrapped line.
const WRAPPED_RUN: usize = 16;

/// A text with one kind of escape undone.
pub(super) struct View {
    pub text: Vec<u8>,
    /// Where each escape lies in this text, and where it lay in the source.
    escapes: Vec<(Range<usize>, Range<usize>)>,
}

/// One view for each kind of escape that the text has.
pub(super) fn unescaped_views(source: &[u8]) -> impl Iterator<Item = View> {
    DECODERS.into_iter().filter_map(|(opener, decoder)| View::new(source, opener, decoder))
}

impl View {
    fn new(source: &[u8], opener: u8, decode: Decoder) -> Option<Self> {
        let (mut text, mut escapes, mut decoded) = (Vec::new(), Vec::new(), Vec::new());
        let mut done = 0;
        for at in memchr::memchr_iter(opener, source) {
            if at >= done
                && let Some(length) = decode(&source[..at], &source[at..], &mut decoded)
            {
                text.extend_from_slice(&source[done..at]);
                done = at + length;
                escapes.push((text.len()..text.len() + decoded.len(), at..done));
                text.append(&mut decoded);
            }
        }
        (done > 0).then(|| {
            text.extend_from_slice(&source[done..]);
            Self { text, escapes }
        })
    }

    /// The bytes of the source that a non-empty span of the view came from.
    pub fn source_of(&self, span: Range<usize>) -> Range<usize> {
        self.origin(span.start).start..self.origin(span.end - 1).end
    }

    fn origin(&self, at: usize) -> Range<usize> {
        let earlier = &self.escapes[..self.escapes.partition_point(|(here, _)| here.start <= at)];
        let start = match earlier.last() {
            Some((here, there)) if at < here.end => return there.clone(),
            Some((here, there)) => there.end + (at - here.end),
            None => at,
        };
        start..start + 1
    }
}

fn hex_byte(digits: Option<&[u8]>) -> Option<u8> {
    u8::try_from(hex(digits?)?).ok()
}

fn push_char(decoded: &mut Vec<u8>, character: char) {
    decoded.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

fn percent(text: &[u8], decoded: &mut Vec<u8>) -> Option<usize> {
    decoded.push(hex_byte(text.get(1..3))?);
    Some(3)
}

/// The escapes of JSON, `\xNN`, and a backslash before any punctuation.
fn backslash(text: &[u8], decoded: &mut Vec<u8>) -> Option<usize> {
    let letter = *text.get(1)?;
    if letter.is_ascii_punctuation() || letter == b' ' {
        decoded.push(letter);
        Some(2)
    } else if letter == b'x' {
        decoded.push(hex_byte(text.get(2..4))?);
        Some(4)
    } else {
        let (character, length) = json_escape(char::from(letter), &text[2..])?;
        push_char(decoded, character);
        Some(2 + length)
    }
}

fn entity(text: &[u8], decoded: &mut Vec<u8>) -> Option<usize> {
    let end = text.iter().take(34).position(|&byte| byte == b';')?;
    let entity = std::str::from_utf8(&text[..=end]).ok()?;
    let name = &entity[1..end];
    if let Some(number) = name.strip_prefix('#') {
        let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |hex| (hex, 16));
        push_char(decoded, char::from_u32(u32::from_str_radix(digits, radix).ok()?)?);
    } else {
        let plain = html_escape::decode_html_entities(entity);
        if name.contains('&') || plain == entity {
            return None;
        }
        decoded.extend_from_slice(plain.as_bytes());
    }
    Some(end + 1)
}

/// A colour or cursor sequence, a choice of character set, or the opening of a link. None shows.
fn terminal_sequence(text: &[u8]) -> Option<usize> {
    let body = text.get(2..)?;
    let length = match text[1] {
        b'[' => body.iter().position(|byte| !(b' '..=b'?').contains(byte))? + 1,
        b'(' | b')' => usize::from(!body.is_empty()),
        b']' => {
            let end = body.iter().position(|byte| matches!(byte, 0x07 | 0x1b | b'\n'))?;
            end + if body[end..].starts_with(b"\x1b\\") { 2 } else { 1 }
        }
        _ => 0,
    };
    Some(2 + length)
}

/// A line break inside base64, with the indent that follows it.
fn wrap(before: &[u8], text: &[u8]) -> Option<usize> {
    let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/-_=".contains(byte);
    let rest = text.strip_prefix(b"\r\n").or_else(|| text.strip_prefix(b"\n"))?;
    let rest = &rest[rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()..];
    let ending = before.iter().rev().take(WRAPPED_RUN).take_while(is_base64).count();
    let opening = rest.iter().take(WRAPPED_RUN).take_while(is_base64).count();
    (ending.min(opening) > 0 && ending.max(opening) == WRAPPED_RUN)
        .then_some(text.len() - rest.len())
}
