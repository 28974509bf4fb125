//! Finds the expectations that hold on any value, and so show nothing.

use regex_syntax::hir::{Hir, HirKind, Look};
use serde_json::Value;

use super::operator::Operator;
use super::test::Test;
use crate::check::compare::Relation;
use crate::check::expr::Function;
use crate::check::path::Path;
use crate::check::pattern::{Pattern, RegexCache};
use crate::check::{Files, number};

/// An expectation, as far as its parts are known.
pub(super) struct Claim<'a> {
    pub test: &'a Test,
    /// The operator's value, unless a placeholder in it has none yet.
    pub wanted: Option<&'a Value>,
    /// Whether the subject is, or may be, a string.
    pub on_text: bool,
    pub files: &'a dyn Files,
}

const OF_A_LIST: &str = "this path gives a list of matches, even of none or one; \
    write `exists`, or put `every` before it or `only` after it";
const OF_A_LENGTH: &str = "a length is a whole number from 0; write `length > 0`, or `is array`";

impl Claim<'_> {
    /// Why it cannot fail, with what to write in its place. `None` if it can.
    pub fn why_it_cannot_fail(&self) -> Option<&'static str> {
        let (always, why) = self.fixed_answer()?;
        (always != self.test.negated).then_some(why)
    }

    /// What the operator gives for every value that the subject can have, if that is one thing.
    fn fixed_answer(&self) -> Option<(bool, &'static str)> {
        let Test { subject, operator, quantifier, item_length, .. } = self.test;
        let last = subject.last_function().filter(|_| quantifier.is_none());
        let is_length = *item_length || last == Some(Function::Length);
        let known_type = if is_length {
            Some((&["number", "integer"][..], OF_A_LENGTH))
        } else {
            (quantifier.is_none() && subject.gives_matches()).then_some((&["array"][..], OF_A_LIST))
        };
        if let Some(always) = self.on_itself() {
            return Some((always, "both sides are the same"));
        }
        let compared = |relation, wanted: &Value| match (relation, wanted) {
            (Relation::Equal, Value::Null) => known_type.map(|(_, why)| (false, why)),
            (Relation::NotEqual, Value::Null) => known_type.map(|(_, why)| (true, why)),
            _ if is_length => Some((for_any_length(relation, wanted)?, OF_A_LENGTH)),
            _ => None,
        };
        match (operator, self.wanted) {
            (Operator::Exists, _)
                if subject.is_plain() && subject.opening_path().is_some_and(Path::is_root) =>
            {
                Some((true, "there is always an observation; name one of its fields"))
            }
            (Operator::Is(property), _) => match (property.name(), last) {
                ("ascending", Some(Function::Sort)) => {
                    Some((true, "`sort` puts any list in order"))
                }
                ("unique", Some(Function::Distinct | Function::Keys)) => {
                    Some((true, "this function never gives an item twice"))
                }
                (name, _) if property.is_type() => {
                    known_type.map(|(types, why)| (types.contains(&name), why))
                }
                _ => None,
            },
            (Operator::Relation(relation, _), Some(wanted)) => compared(*relation, wanted),
            (Operator::In(_), Some(Value::Array(items))) => {
                let mut answers = items.iter().map(|item| compared(Relation::Equal, item));
                answers.try_fold((false, "nothing is in an empty list"), |_, answer| answer)
            }
            // On a single value, `includes` is `==`.
            (Operator::Includes(_), Some(wanted)) if !wanted.is_array() && !wanted.is_object() => {
                compared(Relation::Equal, wanted)
            }
            (Operator::Contains(_), _) if !self.on_text => None,
            (
                Operator::Contains(_) | Operator::StartsWith(_) | Operator::EndsWith(_),
                Some(Value::String(text)),
            ) if text.is_empty() => Some((true, "every string has the empty one in it")),
            (
                Operator::Matches(Pattern { cache, .. }) | Operator::MatchesValue(_, cache),
                Some(Value::String(source)),
            ) if matches_any_text(source, cache) => {
                Some((true, "this pattern finds a match in every string; anchor it with ^ and $"))
            }
            (Operator::Includes(_), Some(wanted)) if is_empty_container(wanted) => {
                Some((true, "anything includes nothing; write `is object` or `is array`"))
            }
            (Operator::Schema(file), _)
                if self.files.schema(file).is_some_and(|it| it.takes_anything) =>
            {
                Some((
                    true,
                    "the file has no keyword that constrains a value, such as `type` or `required`",
                ))
            }
            _ => None,
        }
    }

    /// What the operator gives if its value is the subject again.
    fn on_itself(&self) -> Option<bool> {
        let Test { subject, operator, quantifier, .. } = self.test;
        let value = self.test.values().next().filter(|it| it.opening_path().is_some())?;
        if quantifier.is_some() || value.source() != subject.source() {
            return None;
        }
        match operator {
            Operator::Relation(relation, _) => Some(relation.accepts(std::cmp::Ordering::Equal)),
            Operator::Since(..) | Operator::In(_) => None,
            _ => Some(true),
        }
    }
}

fn is_empty_container(value: &Value) -> bool {
    value.as_object().is_some_and(serde_json::Map::is_empty)
        || value.as_array().is_some_and(Vec::is_empty)
}

/// What comparing a length with `wanted` gives, if that is the same for every length.
fn for_any_length(relation: Relation, wanted: &Value) -> Option<bool> {
    let wanted = wanted.as_number()?;
    let of_zero = number::compare(&0.into(), wanted);
    let is_fixed = match relation {
        Relation::Equal | Relation::NotEqual => of_zero.is_gt() || !number::is_integer(wanted),
        Relation::GreaterOrEqual | Relation::Less => of_zero.is_ge(),
        Relation::Greater | Relation::LessOrEqual => of_zero.is_gt(),
    };
    is_fixed.then(|| relation.accepts(of_zero))
}

/// Whether a regular expression matches the empty text at the start, or at the end, of any string.
fn matches_any_text(source: &str, cache: &RegexCache) -> bool {
    fn may_be_empty(hir: &Hir, anchors: &[Look]) -> bool {
        match hir.kind() {
            HirKind::Empty => true,
            HirKind::Literal(_) | HirKind::Class(_) => false,
            HirKind::Look(look) => anchors.contains(look),
            HirKind::Repetition(it) => it.min == 0 || may_be_empty(&it.sub, anchors),
            HirKind::Capture(it) => may_be_empty(&it.sub, anchors),
            HirKind::Concat(all) => all.iter().all(|it| may_be_empty(it, anchors)),
            HirKind::Alternation(all) => all.iter().any(|it| may_be_empty(it, anchors)),
        }
    }
    let at_start = [Look::Start, Look::StartLF, Look::StartCRLF];
    let at_end = [Look::End, Look::EndLF, Look::EndCRLF];
    cache.compile(source).is_ok_and(|it| it.is_match(""))
        && regex_syntax::parse(source)
            .is_ok_and(|hir| may_be_empty(&hir, &at_start) || may_be_empty(&hir, &at_end))
}
