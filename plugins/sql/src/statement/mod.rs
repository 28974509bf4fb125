//! Turns a check's text into statements whose values stay values.

mod json;
mod lexer;
mod mysql;
mod schemas;
mod stored;
mod value;

use std::borrow::Cow;

use uat_plugin_api::{Error, Part};

use self::lexer::{Token, is_word_char};
pub use self::schemas::Taken;
pub use self::stored::Mention;
pub use self::value::Value;

/// The openings of statements that take parameters. DDL, SET and PRAGMA take only literals.
const TAKE_PARAMETERS: [&str; 11] = [
    "select", "with", "values", "table", "insert", "update", "delete", "merge", "replace", "call",
    "explain",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
    Mysql,
}

/// Where a check's text rests on the way that MySQL's default `sql_mode` reads quotes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Quoting {
    /// A string has a backslash.
    pub backslashes: bool,
    /// Text in `"…"` has a backslash or a value.
    pub double_quotes: bool,
}

/// One statement, without comments and without its `;`.
pub struct Statement {
    tokens: Vec<Token>,
    dialect: Dialect,
    pub quoting: Quoting,
}

/// SQL to send, and the values of its parameters.
pub struct Bound<'a> {
    pub sql: String,
    pub values: Vec<&'a Value>,
}

impl Bound<'_> {
    /// SQL without parameters.
    pub fn plain(sql: impl Into<String>) -> Self {
        Self { sql: sql.into(), values: Vec::new() }
    }
}

/// The statements of a check: at least one.
pub fn split(parts: &[Part], dialect: Dialect) -> Result<Vec<Statement>, Error> {
    let mut statements = Vec::new();
    let (tokens, quoting) = lexer::tokens(parts, dialect)?;
    let mut current = Statement { tokens: Vec::new(), dialect, quoting };
    for token in tokens {
        if matches!(token, Token::Symbol(';')) && !current.is_inside_body() {
            statements.push(Statement { tokens: std::mem::take(&mut current.tokens), ..current });
        } else if !(current.tokens.is_empty() && is_space(&token)) {
            current.tokens.push(token);
        }
    }
    statements.push(current);
    statements.retain(|statement| !statement.tokens.is_empty());
    if statements.is_empty() {
        return Err(Error::invalid("the check holds no SQL statement"));
    }
    if dialect == Dialect::Mysql {
        statements.iter().try_for_each(Statement::suit_mysql)?;
    } else if statements.iter().any(Statement::has_values_in_code) {
        return Err(Error::invalid(
            "a placeholder in a DO block or a function's body would become code: store it first \
             with select set_config('my.name', '{{name}}', false), and read it with \
             current_setting('my.name')",
        ));
    }
    Ok(statements)
}

/// The one statement of a read-only check.
pub fn only(statements: &[Statement]) -> Result<&Statement, Error> {
    match statements {
        [statement] => Ok(statement),
        _ => Err(Error::read_only(format!(
            "a read-only check takes one statement, and this one has {}: \
             give each query a check of its own, and move writes to the scenario",
            statements.len()
        ))),
    }
}

/// The author's text, with `…` for each value.
pub fn without_values(parts: &[Part]) -> String {
    let text = |part| match part {
        &Part::Value(_) => Cow::Borrowed("…"),
        text => text.as_text(),
    };
    parts.iter().map(text).collect::<String>().replace('\0', "")
}

impl Statement {
    /// Whether its first word is one of `keywords`.
    pub fn opens_with(&self, keywords: &[&str]) -> bool {
        self.words().next().is_some_and(|word| is_one_of(word, keywords))
    }

    /// With a parameter for each value, unless it is a statement that takes none.
    pub fn bound(&self) -> Bound<'_> {
        if !self.opens_with(&TAKE_PARAMETERS) {
            return self.unbound();
        }
        let mut values = Vec::new();
        let sql = self.render(|value| {
            values.push(value);
            match self.dialect {
                Dialect::Sqlite => format!("?{}", values.len()),
                Dialect::Postgres => format!("${}", values.len()),
                Dialect::Mysql => "?".into(),
            }
        });
        Bound { sql, values }
    }

    /// With a literal for each value.
    pub fn unbound(&self) -> Bound<'_> {
        Bound::plain(self.written_out())
    }

    /// The text with a literal for each value.
    pub fn written_out(&self) -> String {
        let is_query = self.opens_with(&TAKE_PARAMETERS);
        self.render(|value| match value.literal(self.dialect) {
            // After the author's own minus, a second one would open a comment.
            literal if literal.starts_with('-') && is_query => format!("({literal})"),
            literal if literal.starts_with('-') => format!(" {literal}"),
            literal => literal,
        })
    }

    fn render<'a>(&'a self, mut write: impl FnMut(&'a Value) -> String) -> String {
        let mut sql = String::with_capacity(128);
        let mut after_value = false;
        for token in &self.tokens {
            match token {
                Token::Symbol(c) => sql.push(*c),
                Token::Word(text) | Token::Quoted(text) => {
                    sql.extend([if after_value { " " } else { "" }, text]);
                }
                Token::Value(value) => {
                    if sql.ends_with(|c| is_word_char(c) || c == '\'') {
                        sql.push(' ');
                    }
                    sql.push_str(&write(value));
                }
            }
            after_value = matches!(token, Token::Value(_));
        }
        sql.truncate(sql.trim_ascii_end().len());
        sql
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter_map(|token| match token {
            Token::Word(word) => Some(word.as_str()),
            _ => None,
        })
    }

    /// Whether it is `CREATE [OR REPLACE | TEMP]` of one of `kinds`.
    fn creates(&self, kinds: &[&str]) -> bool {
        let mut words = self.words().skip(1);
        let kind = words.find(|word| !is_one_of(word, &["or", "replace", "temp", "temporary"]));
        self.opens_with(&["create"]) && kind.is_some_and(|kind| is_one_of(kind, kinds))
    }

    /// Whether a `;` here ends only an inner statement of a trigger, a function or a rule.
    fn is_inside_body(&self) -> bool {
        let has_block = match self.dialect {
            Dialect::Mysql => return self.has_open_block(),
            Dialect::Sqlite => self.creates(&["trigger"]),
            Dialect::Postgres if self.creates(&["rule"]) => return self.has_open_parenthesis(),
            Dialect::Postgres => {
                let opens_block = |(first, second): (&str, &str)| {
                    is_one_of(first, &["begin"]) && is_one_of(second, &["atomic"])
                };
                self.creates(&["function", "procedure"])
                    && self.words().zip(self.words().skip(1)).any(opens_block)
            }
        };
        // The END of a CASE never follows a `;`.
        let mut last = self.tokens.iter().rev().filter(|token| !is_space(token));
        let closed = last.next().is_some_and(|token| is_word(token, "end"))
            && last.next().is_some_and(|t| matches!(t, Token::Symbol(';')) || is_word(t, "atomic"));
        has_block && !closed
    }

    fn has_open_parenthesis(&self) -> bool {
        let count = |wanted| {
            self.tokens.iter().filter(|t| matches!(t, Token::Symbol(c) if *c == wanted)).count()
        };
        count('(') > count(')')
    }

    /// Whether a value stands where PostgreSQL runs a string as a program.
    fn has_values_in_code(&self) -> bool {
        (self.opens_with(&["do"]) || self.creates(&["function", "procedure"])) && self.has_values()
    }

    fn has_values(&self) -> bool {
        self.tokens.iter().any(|token| matches!(token, Token::Value(_)))
    }
}

fn is_space(token: &Token) -> bool {
    matches!(token, Token::Symbol(c) if c.is_whitespace())
}

fn is_word(token: &Token, keyword: &str) -> bool {
    matches!(token, Token::Word(word) if word.eq_ignore_ascii_case(keyword))
}

fn is_one_of(word: &str, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
}
