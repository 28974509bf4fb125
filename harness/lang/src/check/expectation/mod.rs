//! Expectations and conditions: what each says, and whether that holds.

mod abridge;
mod condition;
mod judge;
mod operator;
mod pool;
mod quantified;
mod test;
mod vacuity;
mod value;

use std::sync::Arc;

use serde_json::Value;

pub use self::condition::Condition;
use self::judge::Judge;
use self::operator::Operator;
pub(crate) use self::pool::ExpectationPool;
use self::test::Test;
use super::compare::{self, Relation};
use super::expr::{Expr, Over, Strictness};
use super::judgement::{UNSENT, describe_unread};
use super::path::Path;
use super::{
    Files, Judgement, Lookup, Miss, NO_VARIABLES, Observed, SyntaxError, Template, Unbound,
};

/// One line of a check's `expect`.
#[derive(Debug, Clone)]
pub struct Expectation {
    source: Arc<str>,
    test: Arc<Test>,
}

impl Expectation {
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        let source = source.trim();
        if source.is_empty() {
            let error = SyntaxError::new("the expectation is empty");
            return Err(error.help("write one such as `status == 200`"));
        }
        Ok(Self { source: source.into(), test: Test::parse(source, Over::Observation)?.into() })
    }

    /// Whether a line is an expectation and could not be prose, as "Cart is empty" could.
    pub fn is_unmistakable(line: &str) -> bool {
        let Ok(Self { test, .. }) = Self::parse(line) else { return false };
        let has_steps = test.subject.opening_path().is_some_and(Path::has_several_steps);
        test.is_plain() || has_steps && line.starts_with(char::is_lowercase)
    }

    /// The expectation as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The texts in it that have braces.
    pub fn templates(&self) -> Vec<&Template> {
        self.test.templates()
    }

    /// The variables that its placeholders take.
    pub fn names(&self) -> Vec<&str> {
        self.test.names()
    }

    /// Whether it compares with the same check made beforehand.
    pub fn needs_before(&self) -> bool {
        matches!(self.test.operator, Operator::Since(..))
    }

    /// Whether it says that the value stays as it was beforehand.
    pub fn wants_no_change(&self) -> bool {
        match &self.test.operator {
            _ if self.test.negated => false,
            Operator::Since(relation, None) => *relation == Relation::Equal,
            Operator::Since(_, Some(by)) => by.as_literal().and_then(Value::as_i64) == Some(0),
            _ => false,
        }
    }

    /// Whether it asks only that the value be there.
    pub fn is_bare_existence(&self) -> bool {
        let Test { operator, negated, subject, .. } = &*self.test;
        matches!(operator, Operator::Exists) && !negated && subject.is_bare()
    }

    /// The field of the observation that it is about, if it names one.
    pub fn field(&self) -> Option<&str> {
        self.test.subject.opening_path()?.field()
    }

    /// The other fields that it reads. Each comes with whether it stands alone, as text would that
    /// lacks its quotes.
    pub fn other_fields(&self) -> impl Iterator<Item = (&str, bool)> {
        let paths = self.test.expressions().flat_map(Expr::paths).skip(1);
        paths.filter_map(|path| Some((path.field()?, !path.has_several_steps())))
    }

    /// The JSON Schema that it names: a file, perhaps with a `#/pointer`.
    pub fn schema_file(&self) -> Option<&str> {
        match &self.test.operator {
            Operator::Schema(file) => Some(file),
            _ => None,
        }
    }

    pub fn snapshot_file(&self) -> Option<&Template> {
        match &self.test.operator {
            Operator::Snapshot(file) => Some(file),
            _ => None,
        }
    }

    /// Whether it is a `!=`, and the observation has the very value that it rules out.
    pub fn sees_the_unwanted(&self, now: Observed, lookup: Lookup) -> Result<bool, Unbound> {
        let Operator::Relation(Relation::NotEqual, unwanted) = &self.test.operator else {
            return Ok(false);
        };
        // The usual case, in which nobody would read why the path led nowhere.
        if self.field().is_some_and(|it| now.value.is_object() && now.value.get(it).is_none()) {
            return Ok(false);
        }
        let seen = self.test.subject.fill(lookup)?.take(Some(now));
        let both = seen.ok().zip(unwanted.fill(lookup)?.take(Some(now)).ok());
        Ok(both
            .is_some_and(|(seen, unwanted)| matches!(compare::equal(&seen, &unwanted), Ok(true))))
    }

    /// Whether `implied` gives way to it: it says what the same field is, not what it isn't, and not
    /// that it is like some other field.
    pub fn lifts(&self, implied: &Self) -> bool {
        let negative = self.test.negated
            || matches!(
                self.test.operator,
                Operator::Relation(Relation::NotEqual, _)
                    | Operator::Since(Relation::Equal | Relation::NotEqual, _)
            );
        let field = self.field();
        !negative
            && field.is_some()
            && field == implied.field()
            && self.other_fields().next().is_none()
    }

    /// The same, where it must speak of the very path of `implied`, and say more than that it is there.
    pub fn lifts_by_path(&self, implied: &Self) -> bool {
        let paths = self.test.subject.opening_path().zip(implied.test.subject.opening_path());
        self.lifts(implied)
            && !self.is_bare_existence()
            && paths.is_some_and(|(own, other)| own.is_within(other))
    }

    pub fn judge(
        &self,
        now: Observed,
        before: Option<Observed>,
        lookup: Lookup,
        files: &dyn Files,
    ) -> Result<Judgement, Unbound> {
        let judge = Judge::new(&self.test, Some(now), lookup, files)?;
        let mut miss = judge.outcome(before).err().map(|miss| self.explain_unread(miss, now));
        // Of what was not sent, it is still true that it is empty.
        if miss.is_some()
            && now.unread.keys().any(|key| key.starts_with(UNSENT))
            && (self.test.may_say_empty() || self.test.asks_for_parts_of_the_whole())
        {
            let mut unread = now.unread.clone();
            unread.retain(|key, _| !key.starts_with(UNSENT));
            let as_it_is = Observed { unread: &unread, ..now };
            if Judge::new(&self.test, Some(as_it_is), lookup, files)?.outcome(None).is_ok() {
                miss = None;
            }
        }
        Ok(Judgement { expected: judge.expected(), miss })
    }

    /// Why it would hold on any value, as far as that shows before its placeholders are filled.
    pub fn why_it_cannot_fail(&self, files: &dyn Files) -> Option<&'static str> {
        let wanted = match (&self.test.operator, self.test.values().next()) {
            (Operator::Matches(pattern), _) => pattern.template.as_literal().map(Value::from),
            (_, Some(value)) if value.names().is_empty() => {
                value.fill(NO_VARIABLES).ok().and_then(|it| it.take(None).ok())
            }
            _ => None,
        };
        let on_text = self.test.quantifier.is_some() || !self.test.subject.gives_matches();
        vacuity::Claim { test: &self.test, wanted: wanted.as_ref(), on_text, files }
            .why_it_cannot_fail()
    }

    /// What is wrong with a value that needs neither the observation nor a variable, such as `1 / 0`.
    pub fn why_it_cannot_hold(&self) -> Option<String> {
        let is_fixed =
            |it: &&Expr| !it.is_bare() && it.paths().next().is_none() && it.names().is_empty();
        self.test.values().filter(is_fixed).find_map(|value| {
            Some(value.fill(NO_VARIABLES).ok()?.read(None, Strictness::Fails).err()?.miss.seen)
        })
    }

    /// Where the expectation's field is absent for a reason, that reason is what was seen.
    fn explain_unread(&self, miss: Miss, observed: Observed) -> Miss {
        match self.field().and_then(|field| observed.unread.get_key_value(field)) {
            Some((field, why)) => {
                Miss { seen: describe_unread(field, why), shows_data: false, ..miss }
            }
            None => miss,
        }
    }
}
