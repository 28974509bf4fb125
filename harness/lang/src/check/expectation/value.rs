//! Holds one value to an operator, and says where to look if it fails.

use std::borrow::Cow;

use serde_json::Value;

use super::judge::{Answer, Judge, relates};
use super::operator::Operator;
use crate::check::compare::{self, Mistake, Relation, a_type};
use crate::check::diff::{self, Fit};
use crate::check::exactly::without_times;
use crate::check::expr::{Datum, is_within};
use crate::check::judgement::Cause;
use crate::check::members::Members;
use crate::check::pattern::Pattern;
use crate::check::{Miss, schemas};

impl Judge<'_> {
    /// Judges one value: the subject, or one of its items.
    pub fn one(
        &self,
        seen: &Datum,
        wanted: Option<&Datum>,
        tolerance: Option<&Datum>,
    ) -> Result<(), Miss> {
        let on_text = seen.as_one().is_some_and(Value::is_string);
        let text = self
            .text
            .as_deref()
            .filter(|_| on_text || !matches!(self.test.operator, Operator::Contains(_)));
        let value = text
            .map(|it| Cow::Owned(it.into()))
            .or(wanted.and_then(Datum::as_one).map(Cow::Borrowed));
        let value = value.as_deref();
        let answer = match (&self.test.operator, wanted, tolerance, seen.as_one()) {
            (.., Some(seen)) if let Some(value) = value.filter(|_| self.test.is_exact) => {
                self.exactly(seen, value).map(|it| (it, None)).map_err(|it| it.to_string())
            }
            (Operator::Relation(relation, _), Some(wanted), ..) => {
                relates(seen, *relation, wanted).map(|it| (it, None))
            }
            (Operator::Near(_), Some(wanted), Some(tolerance), _) => {
                let answer = is_within(seen, wanted, tolerance);
                answer.map(|(holds, gap)| (holds, Some(format!("which is {} from it", gap.show()))))
            }
            (Operator::Exists, ..) => Ok((true, None)),
            (Operator::Is(property), .., Some(seen)) => property.test(seen).map_err(str::to_owned),
            (Operator::Schema(file), .., Some(seen)) => self.schema(file, seen)?,
            (Operator::Snapshot(_), .., Some(seen)) => return self.snapshot(seen),
            (.., Some(seen)) if let Some(value) = value => {
                self.against(seen, value).map(|it| (it, None)).map_err(|it| it.to_string())
            }
            _ => Err(format!("which `{}` cannot judge", self.test.operator_name)),
        };
        self.conclude(answer, seen).map_err(|miss| self.detailed(miss, seen.as_one(), value))?;
        let both_empty = [seen.as_one(), value]
            .iter()
            .all(|it| it.and_then(Value::as_array).is_some_and(Vec::is_empty));
        if both_empty
            && !self.test.is_plain()
            && self.test.values().any(|it| it.as_literal().is_none())
            && self.test.expressions().any(|it| it.has_plural_path() || it.has_list_function())
        {
            return Err(Miss::of_nothing("an empty list on each side, which shows nothing".into()));
        }
        self.able_to_fail(value, on_text)
    }

    fn exactly(&self, seen: &Value, wanted: &Value) -> Result<bool, Mistake> {
        match &self.test.operator {
            Operator::Contains(_) if seen.is_string() => self.against(seen, wanted),
            Operator::Relation(relation, _) => {
                relation.holds(&without_times(seen), &without_times(wanted))
            }
            _ => self.against(&without_times(seen), &without_times(wanted)),
        }
    }

    fn against(&self, seen: &Value, wanted: &Value) -> Result<bool, Mistake> {
        let texts = || match (seen, wanted) {
            (Value::String(seen), Value::String(wanted)) => Ok((seen.as_str(), wanted.as_str())),
            (Value::String(_), _) => Err(Mistake::Type(a_type(wanted))),
            _ => Err(Mistake::Other("which is not a string")),
        };
        match &self.test.operator {
            Operator::Contains(_) => compare::contains(seen, wanted),
            Operator::StartsWith(_) => texts().map(|(text, start)| text.starts_with(start)),
            Operator::EndsWith(_) => texts().map(|(text, end)| text.ends_with(end)),
            Operator::Matches(Pattern { cache, .. }) | Operator::MatchesValue(_, cache) => {
                let invalid = Mistake::Other("but the regular expression is invalid");
                let (text, source) = texts()?;
                Ok(cache.compile(source).map_err(|_| invalid)?.is_match(text))
            }
            Operator::In(_) => match (wanted, self.test.quantifier) {
                (Value::Array(list), Some(_)) if list.len() >= Members::WORTH_IT_FROM => {
                    self.members.get_or_init(|| Members::of(list)).has(seen, list)
                }
                _ => compare::is_in(seen, wanted),
            },
            Operator::Includes(_) => compare::includes(seen, wanted),
            _ => Err(Mistake::Other("which was not judged")),
        }
    }

    fn schema(&self, file: &str, seen: &Value) -> Result<Answer, Miss> {
        Ok(match self.files.schema(file).map(|schema| schema.validator.validate(seen)) {
            Some(Err(violation)) if !self.test.negated => {
                let place = violation.instance_path().to_string();
                let name = place.rsplit('/').find(|name| name.starts_with(char::is_alphabetic));
                let miss = Miss::of_data(format!("a mismatch: {}", schemas::explain(&violation)));
                return Err(Miss { focus: name.map(str::to_owned), cause: Cause::NotSo, ..miss });
            }
            Some(outcome) => Ok((outcome.is_ok(), None)),
            None => Err("but the schema was not loaded".into()),
        })
    }

    fn snapshot(&self, seen: &Value) -> Result<(), Miss> {
        let file = self.text.as_deref().unwrap_or_default();
        let stored = self.files.snapshot(file);
        let wanted = stored
            .as_ref()
            .map_err(|why| format!("but {why}"))
            .and_then(|it| it.wanted(file, seen));
        let answer = match &wanted {
            // A text is not read as a time here: a file holds it to the letter.
            Ok(wanted) if seen.is_string() && wanted.is_string() => Ok(seen == &**wanted),
            Ok(wanted) => compare::equal(seen, wanted).map_err(|it| it.to_string()),
            Err(why) => Err(why.clone()),
        };
        let answer = answer.map(|holds| (holds, Some("which differs from the file".to_owned())));
        self.conclude(answer, &Datum::One(Cow::Borrowed(seen))).map_err(|miss| Miss {
            snapshot: Some((file.to_owned(), seen.clone()).into()),
            ..self.detailed(miss, Some(seen), wanted.as_deref().ok())
        })
    }

    /// Adds where to look.
    fn detailed(&self, miss: Miss, seen: Option<&Value>, wanted: Option<&Value>) -> Miss {
        let Some((seen, wanted)) = seen.zip(wanted) else { return miss };
        let fit = match (&self.test.operator, self.test.negated) {
            // The place to look at is where the unwanted text is.
            (Operator::Contains(_), true) if let Some(text) = wanted.as_str() => {
                return Miss { focus: text.lines().next().map(str::to_owned), ..miss };
            }
            _ if self.test.quantifier.is_some() => return miss,
            (Operator::Relation(Relation::Equal, _) | Operator::Snapshot(_), false) => Fit::Whole,
            (Operator::Includes(_), false) => Fit::Part,
            _ => return miss,
        };
        self.values
            .iter()
            .flatten()
            .filter(|it| !it.observes)
            .for_each(|it| it.filled.publish(wanted));
        let subject = &self.test.subject;
        let place = if subject.is_bare() && !subject.gives_matches() {
            self.subject.show()
        } else {
            "$".into()
        };
        Miss { diff: diff::lines(&place, seen, wanted, fit, self.masker), ..miss }
    }
}
