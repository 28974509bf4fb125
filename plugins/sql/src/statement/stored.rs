//! Which views and stored routines MySQL's SQL may name, and what it does beyond the tables.

use uat_plugin_api::{Error, Part};

use super::lexer::{self, Token};
use super::{Dialect, Statement, is_one_of, is_word};

/// No schema, view or routine has a longer name.
const LONGEST_NAME: usize = 64;
/// The scopes of `SET` that outlast the session.
const SERVER_WIDE: [&str; 3] = ["global", "persist", "persist_only"];

/// A name that may be a view's or a routine's. Only the server can tell.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    /// What stands before its dot: a schema, or perhaps a table.
    pub qualifier: Option<String>,
    pub name: String,
    /// Whether it stands where a routine, or one of MariaDB's packages, could.
    pub is_called: bool,
}

impl Statement {
    /// The definition of a view or a routine, which was written under this `sql_mode`.
    pub fn of_definition(text: &str, sql_mode: &str) -> Result<Self, Error> {
        let mut text = text.replace('\0', " ");
        if sql_mode.contains("NO_BACKSLASH_ESCAPES") {
            text = text.replace('\\', r"\\");
        }
        let (tokens, quoting) = lexer::tokens(&[Part::text(text)], Dialect::Mysql)?;
        Ok(Self { tokens, dialect: Dialect::Mysql, quoting })
    }

    /// Whether it works anything out. `SHOW CREATE VIEW v` and `DESCRIBE v` do not.
    pub fn evaluates(&self) -> bool {
        const EXPLAINED: [&str; 6] = ["select", "table", "insert", "replace", "update", "delete"];
        self.tokens.iter().any(|it| matches!(it, Token::Symbol('(')))
            || !self.opens_with(&["show"]) && self.words().any(|it| is_one_of(it, &EXPLAINED))
    }

    pub fn mentions(&self) -> Vec<Mention> {
        let code = self.code();
        let mention = |at: usize| {
            let qualifier = match code[..at] {
                [.., Token::Symbol('@')] => return None,
                [.., qualifier, Token::Symbol('.')] => name(qualifier),
                _ => None,
            };
            // A procedure's call needs no parentheses.
            let is_called = matches!(
                code[at + 1..],
                [Token::Symbol('(' | ';'), ..]
                    | [Token::Symbol('.'), _, Token::Symbol('(' | ';'), ..]
            );
            Some(Mention { qualifier, name: name(code[at])?, is_called })
        };
        (0..code.len()).filter_map(mention).collect()
    }

    /// The first statement in a routine that changes something, and that a read-only transaction
    /// lets through.
    pub fn outside_effect(&self) -> Option<String> {
        if self.writes_file() {
            return Some("INTO OUTFILE or DUMPFILE".into());
        }
        let code = self.code();
        (0..code.len()).find_map(|at| {
            let (Token::Word(word), after) = (code[at], &code[at + 1..]) else { return None };
            let before = code[..at].last().copied();
            if matches!(before, Some(Token::Symbol('.' | '@'))) {
                return None;
            }
            let (word, next) = (word.to_uppercase(), after.first().copied());
            let acts = match word.as_str() {
                "SET" if is_among(before, &["character", "char"]) => false,
                "SET" => return server_wide_scope(after).map(|it| format!("SET {it}")),
                // These are reserved, so they name nothing.
                "KILL" | "PURGE" | "CHANGE" => true,
                "START" | "STOP" => is_among(next, &["slave", "replica", "all"]),
                "SHUTDOWN" | "RESTART" => {
                    opens_statement(before)
                        && (matches!(next, Some(Token::Symbol(';'))) || is_among(next, &["wait"]))
                }
                _ => false,
            };
            acts.then_some(word)
        })
    }

    /// The tokens without spaces, hints and the marks around an executable comment.
    pub(super) fn code(&self) -> Vec<&Token> {
        let is_mark = |it: &Token| matches!(it, Token::Quoted(it) if it.starts_with(['/', '*']));
        self.solid_tokens().filter(|it| !is_mark(it)).collect()
    }
}

/// The name that a token could be. `"…"` is one under `ANSI_QUOTES`.
pub(super) fn name(token: &Token) -> Option<String> {
    let name = match token {
        Token::Word(word) if !word.bytes().all(|it| it.is_ascii_digit()) => word.clone(),
        Token::Quoted(text) => ["`", "\""].into_iter().find_map(|quote| {
            Some(text.strip_prefix(quote)?.strip_suffix(quote)?.replace(&quote.repeat(2), quote))
        })?,
        _ => return None,
    };
    let fits = (1..=LONGEST_NAME).contains(&name.chars().count());
    (fits && name.chars().all(|it| it.len_utf16() == 1)).then_some(name)
}

/// The scope of the first of a `SET`'s targets that is the server's. To read one is harmless.
fn server_wide_scope(assignments: &[&Token]) -> Option<String> {
    let (mut depth, mut is_target) = (0_usize, true);
    for (at, token) in assignments.iter().enumerate() {
        if is_target
            && let [Token::Word(scope), Token::Word(_) | Token::Quoted(_), ..]
            | [
                Token::Symbol('@'),
                Token::Symbol('@'),
                Token::Word(scope),
                Token::Symbol('.'),
                ..,
            ] = assignments[at..]
            && is_one_of(scope, &SERVER_WIDE)
        {
            return Some(scope.to_uppercase());
        }
        match token {
            Token::Symbol(';') => break,
            Token::Symbol('(') => depth += 1,
            Token::Symbol(')') => depth = depth.checked_sub(1)?,
            _ => {}
        }
        is_target = depth == 0 && matches!(token, Token::Symbol(','));
    }
    None
}

/// Whether a word after `before` and before a `;` is a statement, and not a variable or a column.
fn opens_statement(before: Option<&Token>) -> bool {
    const BEFORE_NAME: [&str; 10] =
        ["return", "select", "into", "from", "where", "by", "as", "and", "or", "not"];
    match before {
        Some(Token::Symbol(mark)) => ";:)".contains(*mark),
        other => !is_among(other, &BEFORE_NAME),
    }
}

pub(super) fn is_among(token: Option<&Token>, words: &[&str]) -> bool {
    token.is_some_and(|token| words.iter().any(|it| is_word(token, it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn effect(body: &str) -> Option<String> {
        Statement::of_definition(body, "").unwrap().outside_effect()
    }

    #[test]
    fn a_statement_that_acts_on_the_server_is_found() {
        for (body, found) in [
            ("set /* all */ Global `a` = 1;", "SET GLOBAL"),
            ("set @a = if(1, 2, 3), @@global.b := 1;", "SET GLOBAL"),
            ("set persist_only a = 1;", "SET PERSIST_ONLY"),
            ("declare exit handler for not found kill query 7;", "KILL"),
            ("purge binary logs before now();", "PURGE"),
            ("change master to master_delay = 1;", "CHANGE"),
            ("stop all slaves;", "STOP"),
            ("if a then shutdown; end if;", "SHUTDOWN"),
            ("begin restart; end;", "RESTART"),
        ] {
            assert_eq!(effect(body).as_deref(), Some(found), "{body}");
        }
    }

    #[test]
    fn the_same_words_elsewhere_are_harmless() {
        for body in [
            "set a = @@global.port, global = if(a, @@global.port, 1); select 1, @@global.port;",
            "f(a text character set utf8, global int) return 'set global a = 1'; -- kill 1",
            "select t.kill, `change`, @purge, start, stop into a from t where a = restart;",
            "set a = case when b then restart end; return shutdown;",
        ] {
            assert_eq!(effect(body), None, "{body}");
        }
    }
}
