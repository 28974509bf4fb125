//! Hurl's smallest pieces: spaces, comments, strings and placeholders.

use crate::hurl::syntax::Template;
use crate::names;
use crate::text::Piece;

#[derive(Debug)]
pub struct Error {
    pub at: usize,
    pub message: String,
}

pub type Parsed<T> = Result<T, Error>;

pub struct Reader<'a> {
    pub text: &'a str,
    pub at: usize,
    /// The comments that were passed, with an empty one for each blank line.
    pub comments: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, comments: Vec::new() }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(Error { at: self.at, message: message.into() })
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token);
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    pub fn require(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.fail(format!("expected {token}")) }
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    pub fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|it| self.at += it.len_utf8())
    }

    pub fn spaces(&mut self) {
        self.take_while(|c| c == ' ' || c == '\t');
    }

    /// Reads what may follow an item on its line, and the line's end.
    pub fn end_line(&mut self) -> Parsed<()> {
        self.spaces();
        if self.eat("#") {
            let comment = self.take_while(|c| c != '\n').trim_start_matches('#').trim();
            self.comments.extend(Some(comment.to_owned()).filter(|it| !it.is_empty()));
        }
        if self.eat("\n") || self.rest().is_empty() {
            Ok(())
        } else {
            self.fail("expected the end of the line")
        }
    }

    /// Goes to the next thing that is no space and no comment.
    pub fn skip_blank(&mut self) {
        loop {
            self.spaces();
            if self.eat("\n") {
                self.comments.push(String::new());
            } else if !self.rest().starts_with('#') || self.end_line().is_err() {
                return;
            }
        }
    }

    /// Text with escapes and placeholders, up to a character that `ends` it.
    pub fn template(&mut self, ends: impl Fn(char) -> bool) -> Parsed<Template> {
        let mut pieces = Vec::new();
        loop {
            let letter = match self.rest().chars().next() {
                _ if self.rest().starts_with("{{") => {
                    pieces.push(Piece::Placeholder(self.placeholder()?));
                    continue;
                }
                Some('\\') => self.escape()?,
                Some(letter) if letter != '\n' && !ends(letter) => {
                    self.at += letter.len_utf8();
                    letter
                }
                _ => return Ok(pieces),
            };
            match pieces.last_mut() {
                Some(Piece::Text(text)) => text.push(letter),
                _ => pieces.push(Piece::Text(letter.into())),
            }
        }
    }

    /// The rest of the line, without its comment.
    pub fn unquoted(&mut self) -> Parsed<Template> {
        let mut pieces = self.template(|c| c == '#' || c == '\t')?;
        let spaces = self.text[..self.at].bytes().rev().take_while(|it| *it == b' ').count();
        if let Some(Piece::Text(text)) = pieces.last_mut() {
            text.truncate(text.len().saturating_sub(spaces));
            self.at -= spaces;
        }
        pieces.retain(|it| !matches!(it, Piece::Text(text) if text.is_empty()));
        Ok(pieces)
    }

    pub fn quoted(&mut self, quote: char) -> Parsed<Template> {
        let start = self.at;
        self.require(&quote.to_string())?;
        let pieces = self.template(|c| c == quote)?;
        if self.next() == Some(quote) {
            Ok(pieces)
        } else {
            Err(Error { at: start, message: format!("this string has no closing {quote}") })
        }
    }

    /// Text in which a backslash is no escape, up to the offset `end`.
    pub fn verbatim(&mut self, end: usize) -> Parsed<Template> {
        let mut pieces = Vec::new();
        while self.at < end {
            let rest = &self.text[self.at..end];
            match rest.find("{{").unwrap_or(rest.len()) {
                0 => pieces.push(Piece::Placeholder(self.placeholder()?)),
                length => {
                    pieces.push(Piece::Text(rest[..length].into()));
                    self.at += length;
                }
            }
        }
        Ok(pieces)
    }

    /// Reads Hurl's placeholder, and gives what stands in ours.
    pub fn placeholder(&mut self) -> Parsed<String> {
        self.require("{{")?;
        self.spaces();
        let name = self.take_while(|c| c.is_alphanumeric() || c == '_' || c == '-');
        self.spaces();
        if name.is_empty() || !self.eat("}}") {
            return self.fail("expected a variable's name, and then }}");
        }
        Ok(match name {
            "newUuid" => "random.uuid".into(),
            "newDate" => "now".into(),
            _ => names::variable(name),
        })
    }

    fn escape(&mut self) -> Parsed<char> {
        let at = self.at;
        self.at += 1;
        let letter = match self.next() {
            Some('b') => Some('\u{8}'),
            Some('f') => Some('\u{c}'),
            Some('n') => Some('\n'),
            Some('r') => Some('\r'),
            Some('t') => Some('\t'),
            Some('u') if self.eat("{") => {
                let code = u32::from_str_radix(self.take_while(|c| c.is_ascii_hexdigit()), 16);
                code.ok().and_then(char::from_u32).filter(|_| self.eat("}"))
            }
            other => other.filter(|it| "#\"`\\/:; {}".contains(*it)),
        };
        letter.ok_or_else(|| Error {
            at,
            message: r"this is no escape; write \\ for a backslash".into(),
        })
    }
}
