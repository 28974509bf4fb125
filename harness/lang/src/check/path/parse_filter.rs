//! Reads the expression of a `[?…]` filter.

use serde_json::Value;

use super::filter::{Filter, Query, Term, regex_source};
use super::parse::Parser;
use crate::check::compare::Relation;
use crate::check::exactly;
use crate::check::pattern::RegexCache;
use crate::check::{JsonTemplate, SyntaxError, did_you_mean, operand};

const FUNCTIONS: [&str; 5] = ["length", "count", "value", "match", "search"];

impl Parser<'_, '_> {
    pub fn filter(&mut self) -> Result<Filter, SyntaxError> {
        self.cursor.enter()?;
        let mut alternatives = Vec::new();
        while alternatives.is_empty() || self.cursor.eat_spaced("||") {
            let mut conditions = vec![self.condition()?];
            while self.cursor.eat_spaced("&&") {
                conditions.push(self.condition()?);
            }
            alternatives.push(conditions);
        }
        self.cursor.leave();
        Ok(Filter::AnyOfAll(alternatives))
    }

    fn condition(&mut self) -> Result<Filter, SyntaxError> {
        let negated = self.cursor.eat_spaced("!");
        let condition = if self.cursor.eat_spaced("(") {
            let inner = self.filter()?;
            self.cursor.require(")")?;
            inner
        } else if self.cursor.eat_word("match") {
            self.regex_test(true)?
        } else if self.cursor.eat_word("search") {
            self.regex_test(false)?
        } else {
            self.comparison(negated)?
        };
        Ok(if negated { Filter::Not(Box::new(condition)) } else { condition })
    }

    fn comparison(&mut self, negated: bool) -> Result<Filter, SyntaxError> {
        let left = self.term()?;
        let relation = Relation::SYMBOLS.iter().find(|(symbol, _)| self.cursor.eat_spaced(symbol));
        match (left, relation) {
            (_, Some(_)) if negated => {
                Err(SyntaxError::new("`!` needs parentheses around a comparison"))
            }
            (left, Some(&(_, relation))) => {
                let comparison = Filter::Compare(single(left)?, relation, single(self.term()?)?);
                let is_exact = self.cursor.eat_word(exactly::WORD);
                Ok(if is_exact { Filter::Exactly(comparison.into()) } else { comparison })
            }
            _ if self.cursor.eat_spaced("=") => {
                Err(SyntaxError::new("`=` is not a comparison").help("did you mean `==`?"))
            }
            (Term::Value(query), None) => Ok(Filter::Exists(query)),
            (_, None) => Err(self.cursor.expected("a comparison such as `==`")),
        }
    }

    fn regex_test(&mut self, whole: bool) -> Result<Filter, SyntaxError> {
        self.cursor.require("(")?;
        let text = single(self.term()?)?;
        self.cursor.require(",")?;
        self.cursor.skip_space();
        let (start, quoted) = (self.cursor.offset(), self.cursor.at_quote());
        let pattern = match self.text()? {
            Some(source) if quoted => {
                Term::Operand(self.operand(start, JsonTemplate::regex(source)))
            }
            Some(variable) => Term::Operand(self.operand(start, JsonTemplate::text(variable))),
            None => single(self.term()?)?,
        };
        self.cursor.require(")")?;
        let cache = RegexCache::default();
        if let Term::Operand(index) = pattern
            && let Some(Value::String(source)) = self.path.operands[index].1.as_literal()
        {
            cache.compile(&regex_source(source, whole))?;
        }
        Ok(Filter::Matches { text, pattern, whole, cache })
    }

    fn term(&mut self) -> Result<Term, SyntaxError> {
        if let Some(query) = self.query()? {
            return Ok(Term::Value(query));
        }
        let start = self.cursor.offset();
        if let Some(text) = self.text()? {
            return Ok(Term::Operand(self.operand(start, JsonTemplate::text(text))));
        }
        let mut ahead = self.cursor.clone();
        let word = ahead.word();
        if !word.is_empty() && ahead.eat("(") {
            *self.cursor = ahead;
            return self.function(word);
        }
        let value = operand::value(self.cursor).map_err(|error| match word {
            "" => error,
            _ => error.help(format!("write `@.{word}` for a field, or '{word}' for text")),
        })?;
        Ok(Term::Operand(self.operand(start, value)))
    }

    fn function(&mut self, name: &str) -> Result<Term, SyntaxError> {
        self.cursor.enter()?;
        let term = match name {
            "length" => Term::Length(Box::new(single(self.term()?)?)),
            "count" | "value" => {
                let query = self.query()?.ok_or_else(|| self.cursor.expected("`@` or `$`"))?;
                if name == "count" { Term::Count(query) } else { Term::Only(query) }
            }
            "match" | "search" => {
                return Err(SyntaxError::new(format!("`{name}` is a test and has no value")));
            }
            _ => {
                let message = format!("unknown function `{name}`");
                return Err(SyntaxError { message, help: did_you_mean(name, FUNCTIONS) });
            }
        };
        self.cursor.require(")")?;
        self.cursor.leave();
        Ok(term)
    }

    fn query(&mut self) -> Result<Option<Query>, SyntaxError> {
        self.cursor.skip_space();
        let absolute = self.cursor.eat("$");
        if !absolute && !self.cursor.eat("@") {
            return Ok(None);
        }
        let segments = self.segments()?;
        if absolute {
            self.path.absolute.push(segments.clone());
        }
        Ok(Some(Query { absolute, segments }))
    }
}

/// Refuses a query that may select several values where one is needed.
fn single(term: Term) -> Result<Term, SyntaxError> {
    match &term {
        Term::Value(query) if query.segments.iter().any(|part| part.singular().is_none()) => {
            Err(SyntaxError::new("a filter can compare only a path to a single value")
                .help("test a list with a filter of its own, as in `[?@.tags[?@ == 'new']]`"))
        }
        _ => Ok(term),
    }
}
