//! `PATH [length|number] [not] OPERATOR [VALUE]`, and whether an observation meets it.

use std::borrow::Cow;
use std::fmt::Write;

use serde_json::Value;

use super::compare::{self, Mistake, Relation, a_type};
use super::cursor::Cursor;
use super::judgement::{describe, describe_unread, unknown_field};
use super::operator::{Operator, Text, has_type};
use super::path::{Bound, Found};
use super::pattern::Pattern;
use super::subject::Subject;
use super::vacuity::Claim;
use super::{Judgement, Lookup, Miss, Observed, Schemas, SyntaxError, Unbound, schemas};

/// One line of a check's `expect`.
#[derive(Debug, Clone)]
pub struct Expectation {
    source: String,
    subject: Subject,
    negated: bool,
    operator_name: String,
    operator: Operator,
}

impl Expectation {
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        let source = source.trim();
        if source.is_empty() {
            let error = SyntaxError::new("the expectation is empty");
            return Err(error.help("write one such as `status == 200`"));
        }
        let mut cursor = Cursor::new(source);
        let subject = Subject::parse(&mut cursor)?;
        let negated = cursor.eat_word("not");
        let (name, operator) = Operator::parse(&mut cursor)?;
        if !cursor.rest().is_empty() {
            let error = cursor.expected("the end of the expectation");
            return Err(match error.help {
                Some(_) => error,
                None => error.help("give each condition an expectation of its own"),
            });
        }
        Ok(Self { source: source.into(), subject, negated, operator_name: name.into(), operator })
    }

    /// The expectation as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The names of its placeholders.
    pub fn names(&self) -> Vec<&str> {
        [self.subject.path.names(), self.operator.names()].concat()
    }

    /// Whether it compares with the same check made beforehand.
    pub fn needs_before(&self) -> bool {
        matches!(self.operator, Operator::Since(_))
    }

    /// Whether it says that the value stays as it was beforehand.
    pub fn wants_no_change(&self) -> bool {
        matches!(self.operator, Operator::Since(Relation::Equal)) && !self.negated
    }

    /// Whether it asks only that the value be there.
    pub fn is_bare_existence(&self) -> bool {
        matches!(self.operator, Operator::Exists) && !self.negated && self.subject.reading.is_none()
    }

    /// The field of the observation that it is about, if it names one.
    pub fn field(&self) -> Option<&str> {
        self.subject.path.field()
    }

    /// The JSON Schema file that it names.
    pub fn schema_file(&self) -> Option<&str> {
        match &self.operator {
            Operator::Schema(file) => Some(file),
            _ => None,
        }
    }

    /// Whether it is a `!=`, and the observation has the very value that it rules out.
    pub fn sees_the_unwanted(&self, now: Observed, lookup: Lookup) -> Result<bool, Unbound> {
        let Operator::Relation(Relation::NotEqual, unwanted) = &self.operator else {
            return Ok(false);
        };
        let (path, unwanted) = (self.subject.path.bind(lookup)?, unwanted.resolve(lookup)?);
        let seen = self.subject.read(path.find(now));
        Ok(seen.is_ok_and(|seen| matches!(compare::equal(&seen, &unwanted), Ok(true))))
    }

    /// Whether `implied` gives way to it: it says what the same field is, not what it isn't.
    pub fn lifts(&self, implied: &Self) -> bool {
        let negative = self.negated
            || matches!(
                self.operator,
                Operator::Relation(Relation::NotEqual, _)
                    | Operator::Since(Relation::Equal | Relation::NotEqual)
            );
        let field = self.subject.path.field();
        !negative && field.is_some() && field == implied.subject.path.field()
    }

    pub fn judge(
        &self,
        now: Observed,
        before: Option<Observed>,
        lookup: Lookup,
        schemas: &Schemas,
    ) -> Result<Judgement, Unbound> {
        let path = self.subject.path.bind(lookup)?;
        let found = path.find(now);
        let mut wanted = None;
        let in_text = matches!(found, Found::One(Value::String(_)));
        let outcome = match &self.operator {
            Operator::Exists => self.judge_existence(found, now),
            Operator::Since(relation) => self.judge_change(*relation, found, &path, before),
            _ => {
                let wanted = wanted.insert(self.wanted(in_text, lookup)?);
                self.subject.read(found).and_then(|seen| self.judge_value(&seen, wanted, schemas))
            }
        };
        let outcome = outcome.and_then(|()| {
            match self.claim(wanted.as_deref(), in_text, schemas).why_it_cannot_fail() {
                Some(why) => Err(Miss {
                    seen: format!("nothing that could make it fail: {why}"),
                    focus: None,
                    shows_data: false,
                }),
                None => Ok(()),
            }
        });
        let outcome = outcome.map_err(|miss| self.explain_unread(miss, now));

        let not = if self.negated { " not " } else { " " };
        let mut expected = path.show();
        expected.extend([self.subject.suffix(), not, &self.operator_name]);
        if let Operator::Is(name) = self.operator {
            expected.extend([" ", name]);
        } else if let Some(wanted) = wanted {
            // Writing to a string cannot fail.
            let _ = write!(expected, " {wanted}");
        }
        Ok(Judgement { expected, miss: outcome.err() })
    }

    /// Why it would hold on any value, as far as that shows before its placeholders are filled.
    pub fn why_it_cannot_fail(&self, schemas: &Schemas) -> Option<&'static str> {
        let wanted = self.wanted(true, &|_| None).ok();
        self.claim(wanted.as_deref(), !self.subject.path.is_plural(), schemas).why_it_cannot_fail()
    }

    fn claim<'a>(
        &'a self,
        wanted: Option<&'a Value>,
        on_text: bool,
        schemas: &'a Schemas,
    ) -> Claim<'a> {
        let Self { subject, negated, operator, .. } = self;
        Claim { subject, negated: *negated, operator, wanted, on_text, schemas }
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

    /// The operator's value, with its placeholders filled.
    fn wanted(&self, in_text: bool, lookup: Lookup) -> Result<Cow<'_, Value>, Unbound> {
        Ok(Cow::Owned(match &self.operator {
            Operator::Contains { quoted: Some(text), .. } if in_text => text.text(lookup)?.into(),
            Operator::Relation(_, value)
            | Operator::Contains { value, .. }
            | Operator::In(value)
            | Operator::Includes(value) => return value.resolve(lookup),
            Operator::StartsWith(Text { template, quoted: true })
            | Operator::EndsWith(Text { template, quoted: true }) => template.text(lookup)?.into(),
            Operator::StartsWith(Text { template, .. })
            | Operator::EndsWith(Text { template, .. })
            | Operator::MatchesVariable(template, _) => template.value(lookup)?,
            Operator::Matches(pattern) => pattern.source(lookup)?.into(),
            Operator::Schema(file) => file.as_str().into(),
            Operator::Is(_) | Operator::Exists | Operator::Since(_) => Value::Null,
        }))
    }

    fn judge_existence(&self, found: Found, observed: Observed) -> Result<(), Miss> {
        let absent = match &found {
            Found::Missing(gap) if self.negated => {
                let unknown = self.field().and_then(|it| unknown_field(it, observed.declared));
                let Some(doubt) = unknown.map(|it| it.message).or_else(|| gap.doubt()) else {
                    return Ok(());
                };
                let seen = format!("{}; that shows nothing, since {doubt}", gap.describe());
                return Err(Miss { shows_data: false, ..self.subject.miss(seen, None) });
            }
            Found::List(matches) => matches.is_empty(),
            Found::Missing(_) | Found::One(_) | Found::Unusable(_) => false,
        };
        if absent && self.negated {
            return Ok(());
        }
        let seen = self.subject.read(found)?;
        self.conclude(Ok(!absent), &seen)
    }

    fn judge_change(
        &self,
        relation: Relation,
        found: Found,
        path: &Bound,
        before: Option<Observed>,
    ) -> Result<(), Miss> {
        let seen = self.subject.read(found)?;
        let miss = |remark: String| {
            self.subject.miss(format!("{}, {remark}", describe(&seen)), Some(&seen))
        };
        let before = before.ok_or_else(|| miss("but nothing was observed beforehand".into()))?;
        let earlier = self.subject.read(path.find(before));
        let earlier = earlier.map_err(|then| miss(format!("and beforehand {}", then.seen)))?;
        self.conclude(relation.holds(&seen, &earlier), &seen).map_err(|miss| Miss {
            seen: format!("{}, and beforehand {}", miss.seen, describe(&earlier)),
            shows_data: true,
            ..miss
        })
    }

    fn judge_value(&self, seen: &Value, wanted: &Value, schemas: &Schemas) -> Result<(), Miss> {
        let texts = || match (seen, wanted) {
            (Value::String(seen), Value::String(wanted)) => Ok((seen.as_str(), wanted.as_str())),
            (Value::String(_), _) => Err(Mistake::Type(a_type(wanted))),
            _ => Err(Mistake::Other("which is not a string")),
        };
        let holds = match &self.operator {
            Operator::Relation(relation, _) => relation.holds(seen, wanted),
            Operator::Contains { .. } => compare::contains(seen, wanted),
            Operator::StartsWith(_) => texts().map(|(text, start)| text.starts_with(start)),
            Operator::EndsWith(_) => texts().map(|(text, end)| text.ends_with(end)),
            Operator::Matches(Pattern { cache, .. }) | Operator::MatchesVariable(_, cache) => {
                let invalid = Mistake::Other("but the regular expression is invalid");
                texts().and_then(|(text, source)| {
                    Ok(cache.compile(source).map_err(|_| invalid)?.is_match(text))
                })
            }
            Operator::In(_) => compare::is_in(seen, wanted),
            Operator::Includes(_) => compare::includes(seen, wanted),
            Operator::Is(name) => Ok(has_type(seen, name)),
            Operator::Schema(file) => match schemas.get(file).map(|schema| schema.validate(seen)) {
                Some(Err(violation)) if !self.negated => {
                    let place = violation.instance_path().to_string();
                    let name = place.rsplit('/').find(|name| name.starts_with(char::is_alphabetic));
                    let seen = format!("a mismatch: {}", schemas::explain(&violation));
                    return Err(Miss { seen, focus: name.map(str::to_owned), shows_data: true });
                }
                Some(outcome) => Ok(outcome.is_ok()),
                None => Err(Mistake::Other("but the schema was not loaded")),
            },
            Operator::Exists | Operator::Since(_) => Err(Mistake::Other("which was not judged")),
        };
        self.conclude(holds, seen).map_err(|miss| match (&self.operator, wanted.as_str()) {
            // The place to look at is where the unwanted text is.
            (Operator::Contains { .. }, Some(text)) if self.negated => {
                Miss { focus: text.lines().next().map(str::to_owned), ..miss }
            }
            _ => miss,
        })
    }

    fn conclude(&self, holds: Result<bool, Mistake>, seen: &Value) -> Result<(), Miss> {
        let text = match holds {
            Ok(holds) if holds != self.negated => return Ok(()),
            Ok(_) => describe(seen),
            Err(mistake) => format!("{}, {mistake}", describe(seen)),
        };
        let is_small = seen.as_number().is_some_and(|it| it.as_str().len() <= 3);
        Err(Miss { shows_data: !is_small, ..self.subject.miss(text, Some(seen)) })
    }
}
