//! Works out both sides of a test, and says whether it holds.

use std::cell::OnceCell;

use serde_json::Value;

use super::operator::{Operator, Text};
use super::test::{Quantifier, Test};
use super::vacuity::Claim;
use crate::check::compare::Relation;
use crate::check::expr::{Datum, Expr, Filled, Function, Reached, Sign, Strictness};
use crate::check::judgement::{Cause, unknown_field};
use crate::check::members::Members;
use crate::check::path::doubt_of_name;
use crate::check::{Files, Lookup, Masker, Miss, Observed, Unbound, exactly};

pub(super) struct Judge<'a> {
    pub test: &'a Test,
    pub now: Option<Observed<'a>>,
    pub subject: Filled<'a>,
    /// The operator's value, and the tolerance of `near`.
    pub values: [Option<Side<'a>>; 2],
    /// A quoted value as text, a regular expression, or the name of a file.
    pub text: Option<String>,
    pub files: &'a dyn Files,
    pub masker: Option<&'a Masker>,
    /// Of the list after `in`, once many items are looked up in it.
    pub members: OnceCell<Members>,
}

pub(super) struct Side<'a> {
    pub filled: Filled<'a>,
    /// Whether it reads the observation, and so is not known beforehand.
    pub observes: bool,
}

/// Whether it holds, and what shows that it does not. That, or an error, ends a sentence about the value.
pub(super) type Answer = Result<(bool, Option<String>), String>;

impl<'a> Judge<'a> {
    pub fn new(
        test: &'a Test,
        now: Option<Observed<'a>>,
        lookup: Lookup<'a>,
        files: &'a dyn Files,
    ) -> Result<Self, Unbound> {
        let side = |value: &'a Expr| {
            Ok(Side { filled: value.fill(lookup)?, observes: value.paths().next().is_some() })
        };
        let subject = test.subject.fill(lookup)?;
        let [value, tolerance] = test.operator.values().map(|it| it.map(side).transpose());
        let written = match &test.operator {
            Operator::Contains(Text { quoted: Some(quoted), .. })
            | Operator::StartsWith(Text { quoted: Some(quoted), .. })
            | Operator::EndsWith(Text { quoted: Some(quoted), .. }) => Some(quoted.text(lookup)?),
            Operator::Snapshot(file) => Some(file.text(lookup)?),
            Operator::Matches(pattern) => Some(pattern.source(lookup)?),
            Operator::Schema(file) => Some(file.clone()),
            _ => None,
        };
        Ok(Self {
            test,
            now,
            subject,
            values: [value?, tolerance?],
            text: written,
            files,
            masker: lookup.masker(),
            members: OnceCell::new(),
        })
    }

    /// The test with its placeholders filled, and its fixed values worked out.
    pub fn expected(&self) -> String {
        let Test { quantifier, negated, operator_name, operator, .. } = self.test;
        let mut expected = match quantifier {
            None => self.subject.show(),
            Some(Quantifier::Every) => format!("every {}", self.subject.show()),
            Some(Quantifier::Some) => format!("some {}", self.subject.show()),
        };
        expected.extend([if *negated { " not " } else { " " }, operator_name]);
        let shown = |side: &Side| match side.filled.read(None, Strictness::Fails) {
            Ok(Datum::One(value)) if !side.observes => {
                side.filled.publish(&value);
                value.to_string()
            }
            _ => side.filled.show(),
        };
        let (lead, value) = match (operator, &self.values[0], &self.text) {
            (Operator::Is(property), ..) => (" ", property.name().to_owned()),
            (Operator::Since(..), Some(by), _) => (" by ", shown(by)),
            (Operator::Contains(_), Some(side), _) if !self.is_on_text() => (" ", shown(side)),
            (_, _, Some(text)) => (" ", Value::from(text.as_str()).to_string()),
            (_, Some(side), None) => (" ", shown(side)),
            (_, None, None) => ("", String::new()),
        };
        expected.extend([lead, &value]);
        if let Some(tolerance) = &self.values[1] {
            expected.extend([" +- ", &shown(tolerance)]);
        }
        if self.test.is_exact {
            expected.extend([" ", exactly::WORD]);
        }
        expected
    }

    fn is_on_text(&self) -> bool {
        self.test.quantifier.is_some()
            || matches!(self.subject.reach(self.now, self.test.strictness()), Ok(Reached::Datum(Datum::One(it))) if it.is_string())
    }

    pub fn outcome(&self, before: Option<Observed>) -> Result<(), Miss> {
        self.unguarded(before).map_err(|miss| {
            let sides = self.values.iter().flatten().filter(|it| it.observes).map(|it| &it.filled);
            sides.fold(self.subject.discreet(miss), |miss, side| side.discreet(miss))
        })
    }

    fn unguarded(&self, before: Option<Observed>) -> Result<(), Miss> {
        if matches!(self.test.operator, Operator::Exists) && self.test.quantifier.is_none() {
            self.existence()?;
            return self.able_to_fail(None, false);
        }
        let seen = self.subject.reach(self.now, self.test.strictness())?;
        let [wanted, tolerance] =
            self.values.each_ref().map(|it| it.as_ref().map(|it| self.side(it)));
        let (wanted, tolerance) = (wanted.transpose()?, tolerance.transpose()?);
        if let Reached::Datum(seen) = &seen
            && let Some(doubt) = self.doubt_of_keys(seen, wanted.as_ref())
        {
            let seen = format!("{}; that shows nothing, since {doubt}", seen.describe());
            return Err(self.subject.miss(seen, None));
        }
        let outcome = match (self.test.quantifier, &self.test.operator) {
            (Some(quantifier), _) => self.quantified(quantifier, seen, |item| {
                self.one(item, wanted.as_ref(), tolerance.as_ref())
            }),
            (None, Operator::Since(relation, _)) => {
                self.change(*relation, &self.subject.whole(seen)?.joined(), wanted.as_ref(), before)
            }
            (None, _) => {
                let seen = self.abridged(seen, wanted.as_ref())?;
                let was_matches = matches!(seen, Datum::Matches(_));
                let seen = seen.joined();
                let outcome = self.one(&seen, wanted.as_ref(), tolerance.as_ref());
                outcome.map_err(|miss| {
                    if was_matches { self.hint_for_matches(miss, wanted.as_ref()) } else { miss }
                })
            }
        };
        outcome.map_err(|miss| match (&self.values[0], &wanted) {
            (Some(side), Some(wanted)) if side.observes && miss.diff.is_empty() => Miss {
                seen: format!("{}; {} is {}", miss.seen, side.filled.show(), wanted.describe()),
                shows_data: true,
                ..miss
            },
            _ => miss,
        })
    }

    /// Why it shows nothing that `keys` lacks a name which the test denies.
    fn doubt_of_keys(&self, seen: &Datum, wanted: Option<&Datum>) -> Option<String> {
        fn names(value: &Value) -> Vec<&str> {
            match value {
                Value::Array(items) => items.iter().flat_map(names).collect(),
                one => one.as_str().into_iter().collect(),
            }
        }
        let Test { subject, operator, negated, .. } = self.test;
        let denies = *negated != matches!(operator, Operator::Relation(Relation::NotEqual, _));
        if !denies || subject.last_function() != Some(Function::Keys) {
            return None;
        }
        let (field, unread) = (subject.opening_path()?.field()?, self.now?.unread);
        let present = match seen {
            Datum::Matches(all) => all.iter().flat_map(|it| names(it)).collect(),
            one => names(one.as_one()?),
        };
        let mut lacking = names(wanted?.as_one()?).into_iter().filter(|it| !present.contains(it));
        lacking.find_map(|name| doubt_of_name(field, name, &present, unread))
    }

    fn side<'s>(&'s self, side: &'s Side<'a>) -> Result<Datum<'s>, Miss> {
        let read = side.filled.read(self.now, Strictness::Fails).map_err(|stop| {
            let (written, miss) = (side.filled.show(), side.filled.discreet(stop.miss));
            let is_word = side.observes && written.chars().all(char::is_alphanumeric);
            let help =
                if is_word { format!("; text goes in quotes: '{written}'") } else { String::new() };
            Miss { seen: format!("for {written}, {}{help}", miss.seen), ..miss }
        });
        read.map(Datum::joined)
    }

    fn existence(&self) -> Result<(), Miss> {
        let negated = self.test.negated;
        let reached = self.subject.reach(self.now, self.test.strictness());
        let seen = match reached.map(|it| self.head(it)) {
            Ok(Datum::Matches(all)) if all.is_empty() && negated => return Ok(()),
            Ok(Datum::Matches(all)) if all.is_empty() => {
                return self.conclude(Ok((false, None)), &Datum::Matches(all));
            }
            Ok(seen) => seen,
            Err(stop) => {
                let field = self.test.subject.opening_path().and_then(|path| path.field());
                let unknown =
                    self.now.zip(field).and_then(|(now, it)| unknown_field(it, now.declared));
                return match stop.absence.map(|it| unknown.map_or(it, |it| Err(it.message))) {
                    Some(Ok(())) if negated => Ok(()),
                    Some(Ok(())) => Err(Miss { cause: Cause::NotSo, ..stop.miss }),
                    Some(Err(doubt)) if negated => {
                        let seen = format!("{}; that shows nothing, since {doubt}", stop.miss.seen);
                        Err(Miss { seen, ..stop.miss })
                    }
                    _ => Err(stop.miss),
                };
            }
        };
        self.conclude(Ok((true, None)), &seen)
    }

    fn change(
        &self,
        relation: Relation,
        seen: &Datum,
        by: Option<&Datum>,
        before: Option<Observed>,
    ) -> Result<(), Miss> {
        let miss = |remark: String| {
            self.subject.miss(format!("{}, {remark}", seen.describe()), seen.as_one())
        };
        let before = before.ok_or_else(|| miss("but nothing was observed beforehand".into()))?;
        let earlier = self.subject.read(Some(before), self.test.strictness());
        let earlier =
            earlier.map_err(|then| miss(format!("and beforehand {}", then.miss.seen)))?.joined();
        let holds = match by {
            None => relates(seen, relation, &earlier),
            Some(by) => {
                let (more, less) =
                    if relation == Relation::Greater { (seen, &earlier) } else { (&earlier, seen) };
                Sign::Minus.apply(more, less).and_then(|gap| match by.as_one() {
                    Some(Value::Null) => Err("but the amount is null".into()),
                    _ => relates(&gap, Relation::Equal, by),
                })
            }
        };
        self.conclude(holds.map(|it| (it, None)), seen).map_err(|miss| Miss {
            seen: format!("{}, and beforehand {}", miss.seen, earlier.describe()),
            shows_data: true,
            ..miss
        })
    }

    /// Says so where a list of matches was taken for one value.
    fn hint_for_matches(&self, miss: Miss, wanted: Option<&Datum>) -> Miss {
        let of_one_value = match &self.test.operator {
            Operator::Contains(_) | Operator::Includes(_) | Operator::Snapshot(_) => false,
            Operator::Is(property) => !property.is_of_lists() && miss.shows_data,
            Operator::Relation(..)
                if wanted.and_then(Datum::as_one).is_some_and(Value::is_array) =>
            {
                false
            }
            _ => miss.cause == Cause::Mistake && miss.shows_data,
        };
        if !of_one_value {
            return miss;
        }
        let help = "this path gives a list: put `every` or `some` before it, or `only` after it";
        Miss { seen: format!("{}; {help}", miss.seen), ..miss }
    }

    pub fn able_to_fail(&self, wanted: Option<&Value>, on_text: bool) -> Result<(), Miss> {
        let claim = Claim { test: self.test, wanted, on_text, files: self.files };
        // A condition shows nothing about the app in any case.
        match self.now.and_then(|_| claim.why_it_cannot_fail()) {
            Some(why) => Err(Miss::of_nothing(format!("nothing that could make it fail: {why}"))),
            None => Ok(()),
        }
    }

    pub fn conclude(&self, answer: Answer, seen: &Datum) -> Result<(), Miss> {
        let (cause, remark) = match answer {
            Ok((holds, _)) if holds != self.test.negated => return Ok(()),
            Ok((_, remark)) => (Cause::NotSo, remark),
            Err(mistake) => (Cause::Mistake, Some(mistake)),
        };
        let text = match remark {
            Some(remark) => format!("{}, {remark}", seen.describe()),
            None => seen.describe(),
        };
        let is_small =
            seen.as_one().and_then(Value::as_number).is_some_and(|it| it.as_str().len() <= 3);
        Err(Miss { shows_data: !is_small, cause, ..self.subject.miss(text, seen.as_one()) })
    }
}

pub(super) fn relates(seen: &Datum, relation: Relation, wanted: &Datum) -> Result<bool, String> {
    match (seen.as_one(), wanted.as_one()) {
        (Some(seen), Some(wanted)) => relation.holds(seen, wanted).map_err(|it| it.to_string()),
        _ => seen.order(wanted).map(|order| relation.accepts(order)),
    }
}
