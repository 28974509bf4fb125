//! An `if` or an `until`: an expectation about variables.

use super::judge::Judge;
use super::operator::Operator;
use super::test::Test;
use crate::check::expr::Over;
use crate::check::judgement::Cause;
use crate::check::{Lookup, NO_FILES, SyntaxError, Template, Unbound};

#[derive(Debug, Clone)]
pub struct Condition {
    source: String,
    test: Test,
}

impl Condition {
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        let source = source.trim();
        let example = "write a condition such as `{{stage}} == 'prod'` or `{{done}} == true`";
        let test = Test::parse(source, Over::Variables)
            .map_err(|error| if error.help.is_some() { error } else { error.help(example) })?;
        if matches!(
            test.operator,
            Operator::Since(..) | Operator::Schema(_) | Operator::Snapshot(_)
        ) {
            let message = format!("`{}` cannot stand in a condition", test.operator_name);
            return Err(SyntaxError::new(message).help(example));
        }
        if test.names().is_empty() {
            return Err(SyntaxError::new("this condition names no variable").help(example));
        }
        Ok(Self { source: source.to_owned(), test })
    }

    /// The condition as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The variables that must have a value.
    pub fn names(&self) -> Vec<&str> {
        if self.asked_for().is_some() { Vec::new() } else { self.test.names() }
    }

    /// The quoted texts in it that have braces.
    pub fn templates(&self) -> Vec<&Template> {
        self.test.templates()
    }

    /// The environment variable that it only asks for, as in `{{env.CI}} exists`.
    fn asked_for(&self) -> Option<&str> {
        let Test { subject, operator, .. } = &self.test;
        let is_question = matches!(operator, Operator::Exists) && subject.is_bare();
        subject.opening_variable().filter(|name| is_question && name.starts_with("env."))
    }

    /// What cannot be judged, such as a missing name or two types, is an error and never false.
    pub fn holds(&self, lookup: Lookup) -> Result<bool, Unbound> {
        if let Some(name) = self.asked_for() {
            return Ok(lookup.get(name).is_ok() != self.test.negated);
        }
        match Judge::new(&self.test, None, lookup, NO_FILES)?.outcome(None) {
            Ok(()) => Ok(true),
            Err(miss) if miss.cause == Cause::NotSo => Ok(false),
            Err(miss) => {
                let cause = format!("cannot judge `{}`: saw {}", self.source, miss.seen);
                Err(Unbound::because(&self.source, cause))
            }
        }
    }
}
