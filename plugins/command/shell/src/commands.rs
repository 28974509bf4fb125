//! Reads a list of commands: words, operators and comments. Writes the values that stand bare.

use uat_plugin_api::Error;

use crate::words::Piece;
use crate::writer::{Token, Writer, text_of};
use crate::{Dialect, single_quoted};

/// The characters that end a word.
pub const SEPARATORS: &str = " \t\n;&|()<>";

/// Reserved words after which a command starts.
pub const OPENERS: [&str; 9] = ["!", "{", "do", "elif", "else", "if", "then", "until", "while"];

/// The other words that some `sh` reserves.
const RESERVED: [&str; 10] =
    ["case", "coproc", "done", "esac", "fi", "for", "function", "in", "select", "time"];

impl<'a> Writer<'a> {
    /// Reads to the end of the text or, in a `$(…)`, through its closing parenthesis.
    pub fn commands(&mut self, substitution: bool) -> Result<Vec<Piece<'a>>, Error> {
        let mut pieces = Vec::new();
        let mut heredocs = Vec::new();
        // For each open `(`, and for the list itself, the number of open `case`s: their patterns
        // end in a `)` that closes nothing.
        let mut outer_cases = Vec::new();
        let mut cases = 0_usize;
        let mut command_starts = true;
        let mut since_case = usize::MAX;
        while !self.rest.is_empty() {
            if self.skip_blank()? {
                continue;
            }
            let from = self.rest;
            let is_arithmetic = self.dialect == Dialect::Bash
                && from.starts_with(&[Token::Char('('), Token::Char('(')]);
            let mut symbol = self.peek().filter(|c| SEPARATORS.contains(*c));
            if is_arithmetic {
                symbol = None;
                self.copy("(");
                self.nested(|writer| writer.arithmetic(['(', ')'], 1, "in `((…))`"))?;
            } else if self.copy("\n") {
                self.heredoc_bodies(&std::mem::take(&mut heredocs))?;
                command_starts = true;
            } else if self.copy(";&|") {
                command_starts = true;
            } else if self.copy("(") {
                outer_cases.push(std::mem::take(&mut cases));
                command_starts = true;
            } else if self.copy(")") {
                command_starts = true;
                if cases == 0 {
                    match outer_cases.pop() {
                        Some(outer) => cases = outer,
                        None if substitution => break,
                        None => {}
                    }
                }
            } else if self.copy(">") {
                command_starts = false;
            } else if self.copy("<") {
                command_starts = false;
                self.skip_continuations();
                if self.copy("<") && !self.copy("<") {
                    symbol = None;
                    heredocs.push(self.heredoc_delimiter()?);
                }
            } else {
                let start = self.out.len();
                self.word()?;
                let word = &self.out[start..];
                since_case = since_case.saturating_add(1);
                if command_starts && word == "case" {
                    cases += 1;
                    since_case = 0;
                } else if word == "esac" && (command_starts || since_case == 3) {
                    cases = cases.saturating_sub(1);
                }
                command_starts &= OPENERS.contains(&word);
            }
            let tokens = &from[..from.len() - self.rest.len()];
            pieces.push(symbol.map_or(Piece::Word { tokens, left: from.len() }, Piece::Symbol));
        }
        self.review(&pieces)?;
        self.list(&pieces);
        Ok(pieces)
    }

    /// Copies a space, a line continuation or a comment, if one comes next.
    fn skip_blank(&mut self) -> Result<bool, Error> {
        if self.rest.starts_with(&[Token::Char('\\'), Token::Char('\n')]) {
            self.take();
            self.character('\\', false)?;
        } else if self.copy("#") {
            self.comment();
        } else {
            return Ok(self.copy(" \t"));
        }
        Ok(true)
    }

    fn comment(&mut self) {
        while self.peek() != Some('\n') {
            match self.take() {
                Some(Token::Char(c)) => self.out.push(c),
                Some(Token::Value(value)) if self.variables.can_spare(value) => {
                    self.out.push_str(value);
                }
                Some(Token::Value(value)) => self.refer("\"", value, "\""),
                None => break,
            }
        }
    }

    fn word(&mut self) -> Result<(), Error> {
        let start = self.out.len();
        let could_be_syntax = self.word_could_be_syntax();
        while !self.peek().is_some_and(|c| SEPARATORS.contains(c)) {
            match self.take() {
                Some(Token::Char('\'')) => self.single_quotes(),
                Some(Token::Char('"')) => self.double_quotes()?,
                Some(Token::Char(c)) => self.character(c, false)?,
                Some(Token::Value(value)) => {
                    // `=` could make an assignment.
                    let needs_quotes =
                        could_be_syntax || value.contains('=') || expands(&self.out[start..]);
                    self.bare_value(value, needs_quotes);
                }
                None => break,
            }
        }
        Ok(())
    }

    /// Whether the next word, with its values left bare, is a reserved word or a file descriptor.
    fn word_could_be_syntax(&self) -> bool {
        let ends = |token: &Token<'_>| matches!(token, Token::Char(c) if SEPARATORS.contains(*c));
        let (word, after) =
            self.rest.split_at(self.rest.iter().position(ends).unwrap_or(self.rest.len()));
        let word = text_of(word);
        let redirects = matches!(after.first(), Some(Token::Char('<' | '>')));
        // A word that ends in a backslash goes on, to become who knows what.
        word.ends_with('\\')
            || OPENERS.contains(&&*word)
            || RESERVED.contains(&&*word)
            || (redirects && word.bytes().all(|byte| byte.is_ascii_digit()))
    }

    fn bare_value(&mut self, value: &str, needs_quotes: bool) {
        if self.variables.can_spare(value) && !needs_quotes {
            self.out.push_str(value);
        } else if self.certain {
            self.out.push_str(&single_quoted(value));
        } else {
            self.refer("\"", value, "\"");
        }
    }
}

/// Whether plain text after `start` could be part of a `~user`, a `[a-z]` or a `{a,b}`.
fn expands(start: &str) -> bool {
    start.contains(['[', '{']) || start.rsplit('/').next().is_some_and(|last| last.contains('~'))
}
