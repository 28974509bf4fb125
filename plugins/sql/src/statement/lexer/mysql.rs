//! MySQL's quotes and comments, as its default `sql_mode` reads them.

use uat_plugin_api::Error;

use super::{Item, Lexer, Token, has_values, own_parameter};

impl<'a> Lexer<'a> {
    pub(super) fn mysql_token(&mut self, first: char) -> Result<Token, Error> {
        match first {
            '#' => Ok(self.line_comment()),
            '-' if self.peek() == Some('-') => {
                if self.rest.get(1).is_none_or(|it| it.char().is_some_and(|c| c <= ' ')) {
                    return Ok(self.line_comment());
                }
                // Two minuses are kept apart, so that no space after them can open a comment.
                self.tokens.push(Token::Symbol('-'));
                Ok(Token::Symbol(' '))
            }
            '/' if self.eat("*!") => self.executable_comment("/*!"),
            '/' if self.eat("*M!") => self.executable_comment("/*M!"),
            '/' if self.eat("*+") => self.hint(),
            '/' if self.eat("*") => self.block_comment(),
            '\u{feff}' => Ok(Token::Symbol(' ')),
            '\'' => self.mysql_string("'", "'"),
            '"' => self.mysql_string("\"", "\""),
            'n' | 'N' if self.eat("'") => self.mysql_string("N'", "'"),
            'x' | 'X' | 'b' | 'B' if self.eat("'") => self.string(&format!("{first}'"), "'"),
            '`' => self.name('`', "`"),
            '?' => Err(own_parameter("?")),
            '$' if self.peek().is_some_and(|c| c.is_ascii_digit()) => {
                Err(own_parameter(&self.word(first)))
            }
            _ => self.word_or_symbol(first),
        }
    }

    fn line_comment(&mut self) -> Token {
        let length = self.rest.iter().position(|it| it.char() == Some('\n'));
        self.rest = &self.rest[length.unwrap_or(self.rest.len())..];
        Token::Symbol(' ')
    }

    fn mysql_string(&mut self, open: &str, close: &str) -> Result<Token, Error> {
        let start = self.rest;
        let token = self.string(open, close)?;
        let inside = &start[..start.len() - self.rest.len()];
        let has_backslash = inside.iter().any(|it| it.char() == Some('\\'));
        self.quoting.backslashes |= has_backslash;
        self.quoting.double_quotes |= open == "\"" && (has_backslash || has_values(inside));
        Ok(token)
    }

    /// The server runs what is inside, or else skips to the first `*/`, in a string or not.
    fn executable_comment(&mut self, open: &str) -> Result<Token, Error> {
        let (_, inside) = self.server_comment(open)?;
        let after = std::mem::replace(&mut self.rest, inside);
        let mut opening = open.to_owned();
        while let Some(digit) = self.peek().filter(char::is_ascii_digit) {
            opening.push(digit);
            self.next();
        }
        self.tokens.push(Token::Quoted(opening));
        while let Some(first) = self.next().and_then(|it| it.char()) {
            let token = self.mysql_token(first)?;
            self.tokens.push(token);
        }
        self.rest = after;
        Ok(Token::Quoted("*/".into()))
    }

    fn hint(&mut self) -> Result<Token, Error> {
        let (source, _) = self.server_comment("/*+")?;
        Ok(Token::Quoted(format!("/*+{source}*/")))
    }

    /// A comment that the server reads, and that is therefore sent.
    fn server_comment(&mut self, open: &str) -> Result<(String, &'a [Item<'a>]), Error> {
        let (source, inside) = self.quoted(open, "*/")?;
        if has_values(inside) {
            let message = format!("a placeholder in {open} … */ would become code: move it out");
            return Err(Error::invalid(message));
        }
        Ok((source, inside))
    }
}

/// Adds what a backslash and `escaped` stand for.
pub fn unescape(escaped: Option<char>, text: &mut String) -> Result<(), Error> {
    let escaped = escaped.ok_or_else(|| {
        Error::invalid("a backslash stands before a placeholder: write \\\\ for a backslash")
    })?;
    match escaped {
        '0' => text.push('\0'),
        'b' => text.push('\u{8}'),
        'n' => text.push('\n'),
        'r' => text.push('\r'),
        't' => text.push('\t'),
        'Z' => text.push('\u{1a}'),
        // These keep their backslash, for LIKE.
        '%' | '_' => text.extend(['\\', escaped]),
        _ => text.push(escaped),
    }
    Ok(())
}
