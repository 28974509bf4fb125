//! Copies a line token by token, and writes the values that stand in quotes.

use std::borrow::Cow;
use std::fmt::Write;

use uat_plugin_api::{Error, Part};

use crate::{Dialect, is_plain, quote, single_quoted};

const MAX_NESTING: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Char(char),
    Value(&'a str),
}

/// Which values are written in the line itself. The others become variables.
#[derive(Clone, Copy, PartialEq)]
pub enum Placing {
    /// All that are certain to be safe there.
    InPlace,
    /// Those that need no quotes.
    PlainInPlace,
    /// None, unless [`Variables::needed_in_place`] says so afterwards.
    Hidden,
}

/// A line as it was given: each part's text, and whether it is a value.
pub struct Source<'a>(Vec<(Cow<'a, str>, bool)>);

impl<'a> Source<'a> {
    pub fn new(parts: &'a [Part]) -> Result<Self, Error> {
        let parts: Vec<_> =
            parts.iter().map(|part| (part.as_text(), !matches!(part, Part::Text(_)))).collect();
        if parts.iter().any(|(text, _)| text.contains('\0')) {
            return Err(Error::invalid("a shell line cannot hold a NUL character"));
        }
        Ok(Self(parts))
    }

    pub fn tokens(&self) -> Vec<Token<'_>> {
        let mut tokens = Vec::new();
        for (text, is_value) in &self.0 {
            if *is_value {
                tokens.push(Token::Value(text));
            } else {
                tokens.extend(text.chars().map(Token::Char));
            }
        }
        tokens
    }

    /// The line, and the variables that it refers to.
    pub fn write(&self, placing: Placing, dialect: Dialect) -> Result<(String, Variables), Error> {
        let text: String = self.0.iter().map(|(text, _)| &**text).collect();
        let mut variables = Variables::unused_in(&text, placing);
        if !self.0.iter().any(|(_, is_value)| *is_value) {
            return Ok((text, variables));
        }
        let tokens = self.tokens();
        let mut writer = Writer::new(&tokens, &mut variables, dialect);
        writer.commands(false)?;
        Ok((writer.out, variables))
    }
}

/// The values that are assigned ahead of the line.
pub struct Variables {
    prefix: String,
    values: Vec<String>,
    placing: Placing,
    /// Whether some value stands where a variable would not do, as in the name of another.
    pub needed_in_place: bool,
}

impl Variables {
    pub fn unused_in(text: &str, placing: Placing) -> Self {
        let prefix = name_unused_in("uat_", text);
        Self { prefix, values: Vec::new(), placing, needed_in_place: false }
    }

    /// Whether `value` can be written as it is, wherever it stands.
    pub fn can_spare(&self, value: &str) -> bool {
        self.placing != Placing::Hidden && is_plain(value)
    }

    /// Each variable's name and value.
    pub fn named(&self) -> impl Iterator<Item = (String, &str)> {
        let values = self.values.iter().enumerate();
        values.map(|(index, value)| (format!("{}{}", self.prefix, index + 1), value.as_str()))
    }

    /// An expansion that gives `value`.
    pub fn refer(&mut self, value: &str) -> String {
        let index = self.values.iter().position(|known| known == value).unwrap_or_else(|| {
            self.values.push(value.to_owned());
            self.values.len() - 1
        });
        format!("${{{}{}}}", self.prefix, index + 1)
    }

    pub fn assignments(&self) -> String {
        let mut out = String::new();
        for (name, value) in self.named() {
            let _ = write!(out, "{name}={}; ", quote(value));
        }
        out
    }
}

/// `name`, made longer until `text` does not hold it.
pub fn name_unused_in(name: &str, text: &str) -> String {
    let mut name = name.to_owned();
    while text.contains(&name) {
        name.push('_');
    }
    name
}

pub struct Writer<'a> {
    /// What is still to be copied.
    pub rest: &'a [Token<'a>],
    pub out: String,
    pub variables: &'a mut Variables,
    /// Whether everything so far was syntax that all shells read alike. Only then is a value that
    /// holds special characters written in place.
    pub certain: bool,
    pub dialect: Dialect,
    /// The commands that have been read, if they are wanted.
    pub listed: Option<Vec<Vec<String>>>,
    nesting: usize,
}

impl<'a> Writer<'a> {
    pub fn new(tokens: &'a [Token<'a>], variables: &'a mut Variables, dialect: Dialect) -> Self {
        let certain = variables.placing == Placing::InPlace;
        Self {
            rest: tokens,
            out: String::new(),
            variables,
            certain,
            dialect,
            listed: None,
            nesting: 0,
        }
    }

    pub fn take(&mut self) -> Option<Token<'a>> {
        let (first, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(*first)
    }

    /// The next token, if it is a character.
    pub fn peek(&self) -> Option<char> {
        match self.rest.first() {
            Some(Token::Char(c)) => Some(*c),
            _ => None,
        }
    }

    pub fn at_value(&self) -> bool {
        matches!(self.rest.first(), Some(Token::Value(_)))
    }

    /// Copies the next character if it is one of `any`.
    pub fn copy(&mut self, any: &str) -> bool {
        let found = self.peek().filter(|c| any.contains(*c));
        if let Some(c) = found {
            self.take();
            self.out.push(c);
        }
        found.is_some()
    }

    /// Drops line continuations, which the shell does not see, from the middle of an operator.
    pub fn skip_continuations(&mut self) {
        while let Some(rest) = self.rest.strip_prefix(&[Token::Char('\\'), Token::Char('\n')]) {
            self.rest = rest;
        }
    }

    /// Reads a construct that nests.
    pub fn nested(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.nesting == MAX_NESTING {
            return Err(Error::invalid(format!("the shell line nests over {MAX_NESTING} levels")));
        }
        self.certain = false;
        self.nesting += 1;
        read(self)?;
        self.nesting -= 1;
        Ok(())
    }

    /// Writes other tokens, which the shell reads as a text of their own.
    pub fn apart(
        &mut self,
        tokens: &[Token<'_>],
        read: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    ) -> Result<String, Error> {
        let mut inner = Writer::new(tokens, self.variables, self.dialect);
        (inner.nesting, inner.listed) = (self.nesting, self.listed.take());
        inner.nested(read)?;
        self.listed = inner.listed;
        Ok(inner.out)
    }

    /// Writes an expansion of `value` between `before` and `after`.
    pub fn refer(&mut self, before: &str, value: &str, after: &str) {
        let reference = self.variables.refer(value);
        self.out.extend([before, &reference, after]);
    }

    /// Copies `c`, and the rest of the escape or expansion that it opens, if it opens one.
    pub fn character(&mut self, c: char, quoted: bool) -> Result<(), Error> {
        match c {
            '$' => return self.dollar(quoted),
            '`' => return self.backticks(quoted),
            '\\' if self.at_value() => self.out.push_str(r"\\"),
            '\\' => {
                self.out.push(c);
                if let Some(Token::Char(escaped)) = self.take() {
                    self.out.push(escaped);
                }
            }
            _ => self.out.push(c),
        }
        Ok(())
    }

    /// After an opening `'`.
    pub fn single_quotes(&mut self) {
        self.out.push('\'');
        while let Some(token) = self.take() {
            match token {
                Token::Char('\'') => return self.out.push('\''),
                Token::Char(c) => self.out.push(c),
                Token::Value(value) if self.certain || self.variables.can_spare(value) => {
                    self.out.push_str(&value.replace('\'', r"'\''"));
                }
                Token::Value(value) => self.refer("'\"", value, "\"'"),
            }
        }
    }

    /// After an opening `"`.
    pub fn double_quotes(&mut self) -> Result<(), Error> {
        self.out.push('"');
        while let Some(token) = self.take() {
            match token {
                Token::Char('"') => {
                    self.out.push('"');
                    break;
                }
                Token::Char(c) => self.character(c, true)?,
                Token::Value(value) if !self.certain && !self.variables.can_spare(value) => {
                    self.refer("", value, "");
                }
                // `!` is special once the line is pasted into an interactive shell.
                Token::Value(value) if value.contains(['"', '\\', '$', '`', '!']) => {
                    self.out.extend(["\"", &single_quoted(value), "\""]);
                }
                Token::Value(value) => self.out.push_str(value),
            }
        }
        Ok(())
    }
}

/// The tokens as text, each value as it is.
pub fn text_of(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for token in tokens {
        match token {
            Token::Char(c) => text.push(*c),
            Token::Value(value) => text.push_str(value),
        }
    }
    text
}
