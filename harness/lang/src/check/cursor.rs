//! Reads the tokens of an expectation from left to right.

use super::placeholder::is_name_char;
use super::{Placeholder, SyntaxError, Template, clip};

const TYPOGRAPHIC_QUOTES: [char; 10] = ['‘', '’', '‚', '“', '”', '„', '«', '»', '‹', '›'];
const MAX_DEPTH: usize = 128;

/// What a backslash means in a quoted string.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Escapes {
    Json,
    /// Only `\'` is an escape, so a regular expression reads as it is written.
    QuoteOnly,
}

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    source: &'a str,
    rest: &'a str,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, rest: source, depth: 0 }
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn offset(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    /// What has been read since `offset`.
    pub fn since(&self, offset: usize) -> &'a str {
        &self.source[offset..self.offset()]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn at_quote(&self) -> bool {
        self.rest.starts_with(['\'', '"'])
    }

    fn bump(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    pub fn skip_space(&mut self) {
        self.rest = self.rest.trim_start();
    }

    /// Reads `token` if it comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Like [`Self::eat`], after any spaces.
    pub fn eat_spaced(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Reads `token` if it comes next with a space on each side.
    pub fn eat_apart(&mut self, token: &str) -> bool {
        let spaced = self.rest.strip_prefix(char::is_whitespace);
        let rest = spaced.and_then(|rest| rest.trim_start().strip_prefix(token));
        rest.filter(|it| it.starts_with(char::is_whitespace)).map(|it| self.rest = it).is_some()
    }

    /// Goes past text that the caller has looked at.
    pub fn skip(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
    }

    /// Reads `word` if it is the whole of the next word.
    pub fn eat_word(&mut self, word: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(word);
        rest.filter(|rest| !rest.starts_with(is_name_char)).map(|rest| self.rest = rest).is_some()
    }

    pub fn require(&mut self, token: &str) -> Result<(), SyntaxError> {
        if self.eat_spaced(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    pub fn word(&mut self) -> &'a str {
        self.take_while(is_name_char)
    }

    /// Reads the placeholder that comes next, if one does.
    pub fn placeholder(&mut self) -> Result<Option<Template>, SyntaxError> {
        self.rest.starts_with("{{").then(|| Placeholder::parse(self).map(Template::of)).transpose()
    }

    /// Reads the string whose opening quote comes next.
    pub fn quoted(&mut self, escapes: Escapes) -> Result<String, SyntaxError> {
        let opening = self.rest;
        let quote = self.bump();
        let mut text = String::new();
        while let Some(next) = self.bump() {
            match next {
                _ if Some(next) == quote => return Ok(text),
                '\\' => self.escape(escapes, &mut text)?,
                _ => text.push(next),
            }
        }
        Err(typographic_quote(opening).unwrap_or_else(|| {
            SyntaxError::new(format!("the string {} has no closing quote", clip(opening, 40)))
        }))
    }

    fn escape(&mut self, escapes: Escapes, text: &mut String) -> Result<(), SyntaxError> {
        let Some(letter) = self.bump() else { return Ok(()) };
        match letter {
            '\'' => text.push(letter),
            // `\{{` is left for the template to read.
            _ if escapes == Escapes::QuoteOnly || letter == '{' => text.extend(['\\', letter]),
            '"' | '\\' | '/' => text.push(letter),
            _ => {
                let (decoded, length) =
                    json_escape(letter, self.rest.as_bytes()).ok_or_else(|| {
                        SyntaxError::new(format!("`\\{letter}` is not a valid escape here"))
                            .help("write `\\\\` for a backslash")
                    })?;
                text.push(decoded);
                self.rest = &self.rest[length..];
            }
        }
        Ok(())
    }

    /// Goes one level deeper, until [`Self::leave`].
    pub fn enter(&mut self) -> Result<(), SyntaxError> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(SyntaxError::new(format!("this nests more than {MAX_DEPTH} levels deep")));
        }
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// The error for finding something other than `what` here.
    pub fn expected(&self, what: &str) -> SyntaxError {
        let rest = self.rest.trim();
        if rest.is_empty() {
            return SyntaxError::new(format!("expected {what} after `{}`", clip(self.source, 60)));
        }
        rest.starts_with(TYPOGRAPHIC_QUOTES)
            .then(|| typographic_quote(rest))
            .flatten()
            .unwrap_or_else(|| {
                SyntaxError::new(format!("expected {what}, found `{}`", clip(rest, 40)))
            })
    }
}

fn typographic_quote(text: &str) -> Option<SyntaxError> {
    let quote = text.chars().find(|c| TYPOGRAPHIC_QUOTES.contains(c))?;
    let error = SyntaxError::new(format!("{quote} is a typographic quote"));
    Some(error.help("write a straight quote instead: ' or \""))
}

/// The character that `\` and `letter` stand for in JSON, and how many bytes of `rest` it takes.
pub(super) fn json_escape(letter: char, rest: &[u8]) -> Option<(char, usize)> {
    Some(match letter {
        'b' => ('\u{8}', 0),
        'f' => ('\u{c}', 0),
        'n' => ('\n', 0),
        'r' => ('\r', 0),
        't' => ('\t', 0),
        'u' => {
            let first = hex(rest.get(..4)?)?;
            if let Some(single) = char::from_u32(first) {
                return Some((single, 4));
            }
            let second = hex(rest.get(4..10)?.strip_prefix(b"\\u")?)?;
            let pair = [u16::try_from(first).ok()?, u16::try_from(second).ok()?];
            (char::decode_utf16(pair).next()?.ok()?, 10)
        }
        _ => return None,
    })
}

/// The value of up to eight hexadecimal digits.
pub(super) fn hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)?))
}
