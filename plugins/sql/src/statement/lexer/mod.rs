//! Reads a check's text far enough to know where each value stands: bare, in a string, in a name
//! or in a comment. Only the author's own characters can open or close any of those.

mod mysql;

use uat_plugin_api::{Error, Literal, Part};

use super::{Dialect, Quoting, Value};

pub enum Token {
    /// A keyword, a bare name or digits.
    Word(String),
    /// A string or a name in its quotes, ready to send.
    Quoted(String),
    /// Any other character. A comment becomes a space.
    Symbol(char),
    Value(Value),
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Char(char),
    Value(&'a Literal),
}

struct Lexer<'a> {
    rest: &'a [Item<'a>],
    dialect: Dialect,
    tokens: Vec<Token>,
    quoting: Quoting,
}

pub fn tokens(parts: &[Part], dialect: Dialect) -> Result<(Vec<Token>, Quoting), Error> {
    let mut items = Vec::new();
    for part in parts {
        match part {
            Part::Value(value) => items.push(Item::Value(value)),
            text if text.as_text().contains('\0') => {
                return Err(Error::invalid("the SQL holds a NUL character"));
            }
            text => items.extend(text.as_text().chars().map(Item::Char)),
        }
    }
    let tokens = Vec::with_capacity(32);
    let mut lexer = Lexer { rest: &items, dialect, tokens, quoting: Quoting::default() };
    while let Some(item) = lexer.next() {
        let token = match item {
            Item::Char(first) => lexer.token(first)?,
            Item::Value(value) => lexer.bare_value(value)?,
        };
        lexer.tokens.push(token);
    }
    Ok((lexer.tokens, lexer.quoting))
}

pub fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$') || !c.is_ascii()
}

impl<'a> Lexer<'a> {
    fn token(&mut self, first: char) -> Result<Token, Error> {
        if self.dialect == Dialect::Mysql {
            return self.mysql_token(first);
        }
        let sqlite = self.dialect == Dialect::Sqlite;
        match first {
            '-' if self.eat("-") => {
                let ends = |item: &Item<'_>| {
                    matches!(item, Item::Char('\n')) || !sqlite && matches!(item, Item::Char('\r'))
                };
                let length = self.rest.iter().position(ends).unwrap_or(self.rest.len());
                self.rest = &self.rest[length..];
                Ok(Token::Symbol(' '))
            }
            '/' if self.eat("*") => self.block_comment(),
            '\u{feff}' => Ok(Token::Symbol(' ')),
            '\'' => self.string("'", "'"),
            '"' => self.name('"', "\""),
            '`' if sqlite => self.name('`', "`"),
            '[' if sqlite => self.name('[', "]"),
            '?' if sqlite => Err(own_parameter(&self.word(first))),
            ':' | '@' | '$' | '#' if sqlite && self.peek().is_some_and(is_word_char) => {
                Err(own_parameter(&self.word(first)))
            }
            '$' if self.peek().is_some_and(|c| c.is_ascii_digit()) => {
                Err(own_parameter(&self.word(first)))
            }
            '$' if !sqlite => {
                let tag = self.take_while(first, |c| c != '$' && is_word_char(c));
                if !self.eat("$") {
                    return Ok(Token::Word(tag));
                }
                let quote = tag + "$";
                self.string(&quote, &quote)
            }
            'e' | 'E' if !sqlite && self.eat("'") => self.string("E'", "'"),
            'u' | 'U' if !sqlite && self.eat("&'") => self.string("U&'", "'"),
            'x' | 'X' | 'b' | 'B' if self.eat("'") => self.string(&format!("{first}'"), "'"),
            _ => self.word_or_symbol(first),
        }
    }

    fn word_or_symbol(&mut self, first: char) -> Result<Token, Error> {
        if !is_word_char(first) {
            return Ok(Token::Symbol(first));
        }
        let word = self.word(first);
        let around_name = if self.dialect == Dialect::Mysql { '`' } else { '"' };
        match word.chars().find(|c| "‘’‚“”„".contains(*c)) {
            Some(quote) => Err(Error::invalid(format!(
                "the SQL has the typographic quote {quote}: \
                 write ' around a string and {around_name} around a name"
            ))),
            None => Ok(Token::Word(word)),
        }
    }

    fn bare_value(&self, value: &Literal) -> Result<Token, Error> {
        let joins_last = !matches!(self.tokens.last(), None | Some(Token::Symbol(_)));
        if joins_last || self.peek().is_some_and(|c| is_word_char(c) || c == '\'') {
            return Err(Error::invalid(
                "a placeholder touches the word beside it: put the whole in quotes, \
                 as 'order-{{id}}' for a string or \"orders_{{year}}\" for a name \
                 (in MySQL, `orders_{{year}}`)",
            ));
        }
        Ok(Token::Value(Value::new(value, self.dialect)))
    }

    fn block_comment(&mut self) -> Result<Token, Error> {
        let mut depth = 1_usize;
        while depth > 0 {
            if self.eat("*/") {
                depth -= 1;
            } else if self.dialect == Dialect::Postgres && self.eat("/*") {
                depth += 1;
            } else if self.next().is_none() {
                return Err(never_closed("/*"));
            }
        }
        Ok(Token::Symbol(' '))
    }

    /// A string that holds values becomes one value, so it takes its type as a literal would.
    fn string(&mut self, open: &str, close: &str) -> Result<Token, Error> {
        let (source, inside) = self.quoted(open, close)?;
        if !has_values(inside) {
            return Ok(Token::Quoted(format!("{open}{source}{close}")));
        }
        let text = self.content(inside, open, close)?;
        if close == "'" && !matches!(open, "'" | "E'" | "N'") {
            // No parameter can stand in x'…', and letters and digits cannot end it.
            if !text.chars().all(|c| c.is_ascii_alphanumeric()) {
                let message = format!("with a placeholder, {open}…' takes only letters and digits");
                return Err(Error::invalid(message));
            }
            return Ok(Token::Quoted(format!("{open}{text}'")));
        }
        Ok(Token::Value(match inside {
            [Item::Value(value)] if Value::new(value, self.dialect) == Value::Null => Value::Null,
            _ => Value::Text(text),
        }))
    }

    /// A name cannot be bound, so values are written into it with their quotes doubled.
    fn name(&mut self, open: char, close: &str) -> Result<Token, Error> {
        let open = open.to_string();
        let (source, inside) = self.quoted(&open, close)?;
        if !has_values(inside) {
            return Ok(Token::Quoted(format!("{open}{source}{close}")));
        }
        let name = self.content(inside, &open, close)?;
        if name.contains('\0') {
            return Err(Error::invalid("a value puts a NUL character into a quoted name"));
        }
        let quote = if self.dialect == Dialect::Mysql { "`" } else { "\"" };
        Ok(Token::Quoted(format!("{quote}{}{quote}", name.replace(quote, &quote.repeat(2)))))
    }

    /// Reads up to `close`. Gives the author's characters as written, and everything inside.
    fn quoted(&mut self, open: &str, close: &str) -> Result<(String, &'a [Item<'a>]), Error> {
        let start = self.rest;
        loop {
            let length = start.len() - self.rest.len();
            if self.eat(close) {
                if !(doubles(close) && self.eat(close)) {
                    let inside = &start[..length];
                    return Ok((inside.iter().filter_map(Item::char).collect(), inside));
                }
            } else if self.next().ok_or_else(|| never_closed(open))?.char() == Some('\\')
                && self.takes_escapes(open)
            {
                self.next();
            }
        }
    }

    /// What the inside of a pair of quotes means: the author's escapes undone, the values joined in.
    fn content(&self, inside: &[Item<'_>], open: &str, close: &str) -> Result<String, Error> {
        let mut text = String::new();
        let mut items = inside.iter();
        while let Some(item) = items.next() {
            match *item {
                Item::Value(value) => text.push_str(&value.as_text()),
                Item::Char('\\') if self.takes_escapes(open) => {
                    let escaped = items.next().and_then(Item::char);
                    match self.dialect {
                        Dialect::Mysql => mysql::unescape(escaped, &mut text)?,
                        _ => text.push(unescape(escaped)?),
                    }
                }
                Item::Char(c) => {
                    text.push(c);
                    if doubles(close) && close.starts_with(c) {
                        items.next();
                    }
                }
            }
        }
        Ok(text)
    }

    fn takes_escapes(&self, open: &str) -> bool {
        open == "E'" || self.dialect == Dialect::Mysql && matches!(open, "'" | "\"" | "N'")
    }

    fn word(&mut self, first: char) -> String {
        self.take_while(first, is_word_char)
    }

    fn take_while(&mut self, first: char, wanted: impl Fn(char) -> bool) -> String {
        let mut text = String::from(first);
        while let Some(c) = self.peek().filter(|c| wanted(*c)) {
            text.push(c);
            self.next();
        }
        text
    }

    fn eat(&mut self, text: &str) -> bool {
        let mut ahead = self.rest.iter();
        let found = text.chars().all(|c| ahead.next().and_then(Item::char) == Some(c));
        if found {
            self.rest = ahead.as_slice();
        }
        found
    }

    fn peek(&self) -> Option<char> {
        self.rest.first().and_then(Item::char)
    }

    fn next(&mut self) -> Option<Item<'a>> {
        self.rest.split_off_first().copied()
    }
}

impl Item<'_> {
    fn char(&self) -> Option<char> {
        match self {
            Self::Char(c) => Some(*c),
            Self::Value(_) => None,
        }
    }
}

fn has_values(items: &[Item<'_>]) -> bool {
    items.iter().any(|item| matches!(item, Item::Value(_)))
}

/// Whether writing `quote` twice stands for the character itself.
fn doubles(quote: &str) -> bool {
    matches!(quote, "'" | "\"" | "`")
}

fn unescape(escaped: Option<char>) -> Result<char, Error> {
    match escaped {
        Some('b') => Ok('\u{8}'),
        Some('f') => Ok('\u{c}'),
        Some('n') => Ok('\n'),
        Some('r') => Ok('\r'),
        Some('t') => Ok('\t'),
        Some('0'..='7' | 'x' | 'u' | 'U' | 'v') | None => Err(Error::invalid(
            "with a placeholder, E'…' takes only the escapes \\b \\f \\n \\r \\t \\\\ and \\': \
             join the pieces with ||",
        )),
        Some(c) => Ok(c),
    }
}

fn own_parameter(name: &str) -> Error {
    Error::invalid(format!(
        "nothing gives the SQL parameter {name} a value: write a placeholder such as {{{{id}}}}"
    ))
}

fn never_closed(open: &str) -> Error {
    Error::invalid(format!("the SQL opens {open} and never closes it"))
}
