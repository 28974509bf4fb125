//! The schemas that a MySQL view or routine takes its tables and routines from.

use std::collections::BTreeSet;

use super::Statement;
use super::lexer::Token;
use super::stored::{is_among, name};

/// The words after which a comma no longer leads to a table.
const AFTER_TABLES: [&str; 8] =
    ["where", "group", "having", "order", "limit", "into", "window", "set"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Taken {
    Tables,
    Routines,
}

/// What is known between one pair of parentheses.
#[derive(Clone, Copy, Default)]
struct Level {
    /// Without this, a `FROM` is one such as that of `extract(year from t.day)`.
    is_statement: bool,
    lists_tables: bool,
}

impl Statement {
    /// What a definition takes from where. No name stands for the definition's own schema.
    pub fn schemas(&self, is_view: bool) -> BTreeSet<(Option<String>, Taken)> {
        let code = self.code();
        let mut schemas = BTreeSet::new();
        if !is_view {
            schemas.insert((None, Taken::Routines));
        }
        // A column's table or alias also stands somewhere without a dot after it.
        let bare = code.windows(2).filter(|it| !matches!(it[1], Token::Symbol('.')));
        let bare = bare.map(|it| it[0]).chain(code.last().copied());
        let bare: BTreeSet<_> = bare.filter_map(name).map(|it| it.to_lowercase()).collect();
        let (mut level, mut outer, mut is_table) = (Level::default(), Vec::new(), false);
        for (at, token) in code.iter().copied().enumerate() {
            let before = code[..at].last().copied();
            let is_member = matches!(before, Some(Token::Symbol('.' | '@')));
            let is = |words: &[&str]| !is_member && is_among(Some(token), words);
            let (schema, rest) = match code[at + 1..] {
                [Token::Symbol('.'), _, ref rest @ ..] => (name(token), rest),
                ref rest => (None, rest),
            };
            if !is_member && name(token).is_some() {
                // The server writes a view's built-in functions bare, and its stored ones in quotes.
                let is_stored = schema.is_some() || matches!(token, Token::Quoted(_));
                let is_called = matches!(
                    rest,
                    [Token::Symbol('('), ..] | [Token::Symbol('.'), _, Token::Symbol('('), ..]
                );
                if is_table && !is(&["select", "with", "values", "lateral", "oj"]) {
                    schemas.insert((schema, Taken::Tables));
                } else if is_stored && is_called || is_among(before, &["call"]) {
                    schemas.insert((schema, Taken::Routines));
                } else if schema.as_ref().is_some_and(|it| !bare.contains(&it.to_lowercase())) {
                    schemas.insert((schema, Taken::Tables));
                }
            }
            is_table = match token {
                Token::Symbol('(') => {
                    outer.push(level);
                    level = Level { is_statement: false, lists_tables: is_table };
                    is_table
                }
                Token::Symbol(')') => {
                    level = outer.pop().unwrap_or_default();
                    false
                }
                // As in `{ oj a left join b on … }`.
                Token::Symbol('{') => is_table,
                _ if is_table && is(&["oj"]) => true,
                // As in `use index for order by (…)`.
                _ if is_among(before, &["for"]) && is(&["order", "group", "join"]) => false,
                _ if is(&["straight_join"]) => level.lists_tables,
                Token::Symbol(',') => level.lists_tables,
                Token::Symbol(';') => {
                    level = Level::default();
                    false
                }
                _ if is(&["select", "delete"]) => {
                    level = Level { is_statement: true, lists_tables: false };
                    false
                }
                _ if is(&["join", "table", "update"]) || is(&["from"]) && level.is_statement => {
                    level.lists_tables = true;
                    true
                }
                _ => {
                    level.lists_tables &= !is(&AFTER_TABLES);
                    false
                }
            };
        }
        schemas
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schemas(text: &str, is_view: bool) -> String {
        let all = Statement::of_definition(text, "").unwrap().schemas(is_view);
        let show = |(schema, taken): (Option<String>, _)| {
            format!("{taken:?} of {}", schema.as_deref().unwrap_or("its own"))
        };
        all.into_iter().map(show).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_tables_schema_is_told_from_a_columns_table() {
        let view = "select `t`.`a` AS `a`, `a`.`b`.`c` AS `c`, extract(year from `t`.`d`) AS `y` \
                    from ((`a`.`b` `t` join `c`.`d` on(`t`.`a` in (`t`.`b`, `t`.`c`))), `e`.`f`) \
                    where `t`.`a` in (select `u`.`a` from `g`.`h` `u`) order by `t`.`a`, `t`.`b`";
        assert_eq!(schemas(view, true), "Tables of a, Tables of c, Tables of e, Tables of g");
    }

    #[test]
    fn no_rare_syntax_hides_a_schema() {
        for from in [
            "t use index for order by (primary), o.v o",
            "t ignore index for group by (a), o.v o",
            "{ oj o.v o left join t on 1 }",
            "t straight_join o.v o",
            "t, some syntax to come o.v",
        ] {
            assert!(schemas(&format!("select 1 from {from}"), true).ends_with("of o"), "{from}");
        }
        assert_eq!(schemas("select straight_join a.id from t a", true), "Tables of its own");
    }

    #[test]
    fn a_stored_routine_is_told_from_a_built_in_one() {
        assert_eq!(schemas("select count(0) AS `n`, lower('A') AS `a`", true), "");
        assert_eq!(schemas("select `f`(`a`.`g`(1))", true), "Routines of its own, Routines of a");
        assert_eq!(
            schemas("f() begin call a.p; select b.k.f(), t.x into y from v t; end;", false),
            "Tables of its own, Routines of its own, Routines of a, Routines of b"
        );
    }
}
