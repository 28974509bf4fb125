//! `[every|some] SUBJECT [not] OPERATOR [VALUE] [exactly]`: the grammar of expectations and conditions.

use std::sync::Arc;

use serde_json::Value;

use super::operator::Operator;
use crate::check::compare::Relation;
use crate::check::cursor::Cursor;
use crate::check::expr::{Expr, Function, Over, Strictness};
use crate::check::path::Path;
use crate::check::placeholder::is_name_char;
use crate::check::{SyntaxError, Template, exactly, nearest};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantifier {
    Every,
    Some,
}

#[derive(Debug, Clone)]
pub(super) struct Test {
    pub quantifier: Option<Quantifier>,
    pub subject: Arc<Expr>,
    /// Under a quantifier, a last `length` is that of each item. It is not part of `subject`.
    pub item_length: bool,
    pub negated: bool,
    pub operator_name: &'static str,
    pub operator: Operator,
    /// Two spellings of one instant differ.
    pub is_exact: bool,
}

impl Test {
    pub fn parse(source: &str, over: Over) -> Result<Self, SyntaxError> {
        let mut cursor = Cursor::new(source);
        let Some(quantifier) = quantifier(&mut cursor) else {
            return Self::read(cursor, None, over)
                .map_err(|it| other_quantifier(source, over).unwrap_or(it));
        };
        // A field may be called `every` or `some`.
        Self::read(cursor, Some(quantifier), over)
            .or_else(|error| Self::read(Cursor::new(source), None, over).map_err(|_| error))
    }

    fn read(
        mut cursor: Cursor,
        quantifier: Option<Quantifier>,
        over: Over,
    ) -> Result<Self, SyntaxError> {
        let mut subject = match over {
            Over::Observation => Expr::parse_subject(&mut cursor)?,
            Over::Variables => Expr::parse(&mut cursor, over)?,
        };
        let item_length =
            quantifier.is_some() && subject.split_off_reading(&[Function::Length]).is_some();
        let negated = cursor.eat_word("not");
        let opens_operator = |c: char| c.is_alphanumeric() || "=!<>~≠≤≥".contains(c);
        if !cursor.rest().trim_start().starts_with(opens_operator) {
            return Err(subject.stray_text(&cursor, "an operator such as `==` or `exists`"));
        }
        let (name, operator) = Operator::parse(&mut cursor, over)?;
        let is_exact = cursor.eat_word(exactly::WORD);
        if !cursor.rest().is_empty() {
            return Err(trailing_text(&cursor, &operator));
        }
        let test = Self {
            quantifier,
            subject: subject.into(),
            item_length,
            negated,
            operator_name: name,
            operator,
            is_exact,
        };
        test.misuse().map_or(Ok(test), Err)
    }

    fn misuse(&self) -> Option<SyntaxError> {
        let (message, help) = match (&self.operator, self.quantifier, self.negated) {
            (Operator::Exists, Some(_), true) => (
                "`every` and `some` judge the items that are there, so they cannot say `not exists`",
                "leave the word out: `json[*].password not exists` holds if no item has one",
            ),
            (Operator::Since(..) | Operator::Snapshot(_), Some(_), _) => (
                "`every` and `some` do not go with this operator",
                "judge the list as a whole, or its `sum` or `length`",
            ),
            (Operator::Snapshot(_), _, true) => {
                ("`snapshot` cannot be negated", "say what the value is not with `!=`")
            }
            (
                Operator::Relation(Relation::Equal | Relation::NotEqual, _)
                | Operator::Contains(_)
                | Operator::In(_)
                | Operator::Includes(_),
                ..,
            ) => return None,
            _ if self.is_exact => (
                "`exactly` does not go with this operator",
                "it follows the value of `==`, `!=`, `contains`, `in` or `includes`",
            ),
            _ => return None,
        };
        Some(SyntaxError::new(message).help(help))
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        std::iter::once(&*self.subject).chain(self.values())
    }

    pub fn values(&self) -> impl Iterator<Item = &Expr> {
        self.operator.values().into_iter().flatten()
    }

    pub fn templates(&self) -> Vec<&Template> {
        self.expressions().flat_map(Expr::templates).chain(self.operator.template()).collect()
    }

    pub fn names(&self) -> Vec<&str> {
        let in_text = self.operator.template().into_iter().flat_map(Template::names);
        self.expressions().flat_map(Expr::names).chain(in_text).collect()
    }

    /// Whether it tests a path, or its `length` or `number`, against at most a fixed value, and not
    /// as a list.
    pub fn is_plain(&self) -> bool {
        self.quantifier.is_none()
            && self.subject.is_plain()
            && self.values().all(|value| value.is_bare() && value.paths().next().is_none())
            && match &self.operator {
                Operator::Is(property) => property.is_type(),
                Operator::Near(_) | Operator::Snapshot(_) | Operator::Since(_, Some(_)) => false,
                _ => self.operator_name != "decreased",
            }
    }

    /// Whether it is `$ includes …`, which speaks only of the fields that it names.
    pub fn asks_for_parts_of_the_whole(&self) -> bool {
        self.subject.source() == "$"
            && !self.negated
            && matches!(self.operator, Operator::Includes(_))
    }

    /// Whether, if it holds on an empty value, it says no more than that the value is there and empty.
    pub fn may_say_empty(&self) -> bool {
        let is = |value: &Expr, number| value.as_literal().and_then(Value::as_i64) == Some(number);
        let says_so = match &self.operator {
            Operator::Exists => true,
            Operator::Is(property) => property.name() == "empty",
            Operator::Relation(Relation::Equal, value) => value.paths().next().is_none(),
            Operator::Relation(Relation::LessOrEqual, value) => is(value, 0),
            Operator::Relation(Relation::Less, value) => is(value, 1),
            Operator::Matches(pattern) => pattern.template.as_literal() == Some("^$"),
            _ => false,
        };
        let is_one_field = |path: &Path| !path.has_several_steps() && !path.is_plural();
        says_so
            && !self.negated
            && self.subject.is_plain()
            && self.subject.opening_path().is_some_and(is_one_field)
    }

    pub fn strictness(&self) -> Strictness {
        let wants_any =
            self.quantifier == Some(Quantifier::Some) && !self.subject.has_list_function();
        let wants_none = self.negated && matches!(self.operator, Operator::Exists);
        if self.is_plain() || wants_any || wants_none && !self.subject.has_list_function() {
            Strictness::LeavesItOut
        } else {
            Strictness::Fails
        }
    }
}

fn quantifier(cursor: &mut Cursor) -> Option<Quantifier> {
    let mut ahead = cursor.clone();
    let quantifier = match ahead.word() {
        "every" => Quantifier::Every,
        "some" => Quantifier::Some,
        _ => return None,
    };
    let is_apart = ahead.rest().starts_with(char::is_whitespace);
    ahead.skip_space();
    let next = ahead.clone().take_while(|c| is_name_char(c) || "[.".contains(c));
    let is_a_field = ["length", "number", "not"].contains(&next) || next.starts_with(['[', '.']);
    (is_apart && !is_a_field).then(|| *cursor = ahead).map(|()| quantifier)
}

/// The error for a first word that stands where `every` or `some` would.
fn other_quantifier(source: &str, over: Over) -> Option<SyntaxError> {
    let (word, rest) = source.split_once(char::is_whitespace)?;
    let meant = match word {
        "all" | "each" => "every".to_owned(),
        "any" => "some".to_owned(),
        _ => nearest(word, ["every", "some"])?,
    };
    Test::read(Cursor::new(rest), Some(Quantifier::Every), over).ok()?;
    Some(
        SyntaxError::new(format!("unknown word `{word}`")).help(format!("did you mean `{meant}`?")),
    )
}

fn trailing_text(cursor: &Cursor, operator: &Operator) -> SyntaxError {
    let wanted = "the end of the expectation";
    let is_joined = ["and", "or"].iter().any(|it| cursor.clone().eat_word(it));
    let last = operator.values().into_iter().flatten().last().filter(|_| !is_joined);
    let error = last.map_or_else(|| cursor.expected(wanted), |it| it.stray_text(cursor, wanted));
    let is_word = last.is_some_and(|it| it.source().chars().all(char::is_alphabetic))
        && error.message.starts_with("expected")
        && cursor.rest().trim_start().starts_with(char::is_alphanumeric);
    match (&error.help, last) {
        (_, Some(word)) if is_word && word.as_literal().is_none() => cursor
            .expected(wanted)
            .help(format!("put text in quotes: '{}{}'", word.source(), cursor.rest())),
        (Some(_), _) => error,
        (None, _) => error.help("give each condition an expectation of its own"),
    }
}
