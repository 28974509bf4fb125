//! Reads here-documents, and writes values into them so that none can end one.

use std::ops::Range;

use uat_plugin_api::Error;

use crate::commands::SEPARATORS;
use crate::writer::{Token, Variables, Writer, name_unused_in, text_of};

/// A `<<` whose body starts on the next line.
pub struct Heredoc {
    delimiter: String,
    /// Where the delimiter stands in the output.
    written: Range<usize>,
    /// Whether the delimiter is quoted, so that nothing in the body expands.
    literal: bool,
    strips_tabs: bool,
}

impl Heredoc {
    fn can_hold(&self, value: &str, variables: &Variables) -> bool {
        variables.can_spare(value) && !self.delimiter.contains(value)
    }

    fn ends_at(&self, line: &[Token<'_>]) -> bool {
        let tabs = line.iter().take_while(|token| self.strips_tabs && **token == Token::Char('\t'));
        line[tabs.count()..].iter().copied().eq(self.delimiter.chars().map(Token::Char))
    }
}

impl<'a> Writer<'a> {
    /// After `<<`.
    pub fn heredoc_delimiter(&mut self) -> Result<Heredoc, Error> {
        self.certain = false;
        let strips_tabs = self.copy("-");
        while self.copy(" \t") {}
        let start = self.out.len();
        let mut delimiter = String::new();
        let mut quote = None;
        let mut escaped = false;
        while let Some(c) = self.peek() {
            match c {
                _ if std::mem::take(&mut escaped) => delimiter.push(c),
                _ if quote == Some(c) => quote = None,
                '\\' if quote.is_none() => escaped = true,
                '\'' | '"' if quote.is_none() => quote = Some(c),
                _ if quote.is_none() && SEPARATORS.contains(c) => break,
                _ => delimiter.push(c),
            }
            self.take();
            self.out.push(c);
        }
        if self.at_value() {
            return Err(Error::invalid("a value cannot be the delimiter of a here-document"));
        }
        let literal = self.out[start..] != delimiter;
        Ok(Heredoc { delimiter, written: start..self.out.len(), literal, strips_tabs })
    }

    /// After the newline that ends the line on which `heredocs` were opened.
    pub fn heredoc_bodies(&mut self, heredocs: &[Heredoc]) -> Result<(), Error> {
        let mut renamed = Vec::new();
        for heredoc in heredocs {
            let (body, end) = self.body(heredoc);
            let in_place = |token: &Token<'_>| match token {
                Token::Char(_) => true,
                Token::Value(value) => heredoc.can_hold(value, self.variables),
            };
            if !heredoc.literal {
                let body = self.apart(body, |writer| writer.expanding_body(heredoc))?;
                self.out.extend([body, text_of(end)]);
            } else if body.iter().all(in_place) {
                self.out.extend([text_of(body), text_of(end)]);
            } else {
                let delimiter = name_unused_in("UAT_END", &text_of(body));
                self.literal_body_as_expanding(body);
                if !end.is_empty() {
                    self.out.extend([&delimiter, "\n"]);
                }
                renamed.push((heredoc.written.clone(), delimiter));
            }
        }
        for (written, delimiter) in renamed.into_iter().rev() {
            self.out.replace_range(written, &delimiter);
        }
        Ok(())
    }

    /// Takes the body, and the line that ends it.
    fn body(&mut self, heredoc: &Heredoc) -> (&'a [Token<'a>], &'a [Token<'a>]) {
        let newline = Token::Char('\n');
        let all = self.rest;
        let mut length = 0;
        let mut continued = false;
        for whole in all.split_inclusive(|token| *token == newline) {
            let line = whole.strip_suffix(&[newline]).unwrap_or(whole);
            self.rest = &self.rest[whole.len()..];
            if !continued && heredoc.ends_at(line) {
                return (&all[..length], whole);
            }
            let backslashes = line.iter().rev().take_while(|token| **token == Token::Char('\\'));
            continued = !heredoc.literal && backslashes.count() % 2 == 1;
            length += whole.len();
        }
        (all, &[])
    }

    fn expanding_body(&mut self, heredoc: &Heredoc) -> Result<(), Error> {
        while let Some(token) = self.take() {
            match token {
                Token::Char(c) => self.character(c, true)?,
                Token::Value(value) if heredoc.can_hold(value, self.variables) => {
                    self.out.push_str(value);
                }
                Token::Value(value) => self.refer("", value, ""),
            }
        }
        Ok(())
    }

    /// A literal body cannot refer to a variable, so it becomes one in which only the values expand.
    fn literal_body_as_expanding(&mut self, body: &[Token<'_>]) {
        for token in body {
            match *token {
                Token::Char(c @ ('\\' | '$' | '`')) => self.out.extend(['\\', c]),
                Token::Char(c) => self.out.push(c),
                Token::Value(value) => self.refer("", value, ""),
            }
        }
    }
}
