//! Finds the expectations that hold on any value, and so show nothing.

use regex_syntax::hir::{Hir, HirKind, Look};
use serde_json::Value;

use super::compare::Relation;
use super::operator::Operator;
use super::pattern::{Pattern, RegexCache};
use super::subject::{Reading, Subject};
use super::{Schemas, number};

/// An expectation, as far as its parts are known.
pub(super) struct Claim<'a> {
    pub subject: &'a Subject,
    pub negated: bool,
    pub operator: &'a Operator,
    /// The operator's value, unless a placeholder in it has none yet.
    pub wanted: Option<&'a Value>,
    /// Whether the subject is, or may be, a string.
    pub on_text: bool,
    pub schemas: &'a Schemas,
}

const OF_A_LIST: &str = "this path gives a list of matches, even of none or one; \
    write `exists`, `not contains null` or `length == 1`";
const OF_A_LENGTH: &str = "a length is a whole number from 0; write `length > 0`, or `is array`";

impl Claim<'_> {
    /// Why it cannot fail, with what to write in its place. `None` if it can.
    pub fn why_it_cannot_fail(&self) -> Option<&'static str> {
        let (always, why) = self.fixed_answer()?;
        (always != self.negated).then_some(why)
    }

    /// What the operator gives for every value that the subject can have, if that is one thing.
    fn fixed_answer(&self) -> Option<(bool, &'static str)> {
        let is_length = matches!(self.subject.reading, Some(Reading::Length));
        let known_type = match self.subject.reading {
            Some(Reading::Length) => Some((&["number", "integer"][..], OF_A_LENGTH)),
            _ if self.subject.path.is_plural() => Some((&["array"][..], OF_A_LIST)),
            _ => None,
        };
        let compared = |relation, wanted: &Value| match (relation, wanted) {
            (Relation::Equal, Value::Null) => known_type.map(|(_, why)| (false, why)),
            (Relation::NotEqual, Value::Null) => known_type.map(|(_, why)| (true, why)),
            _ if is_length => Some((for_any_length(relation, wanted)?, OF_A_LENGTH)),
            _ => None,
        };
        match (self.operator, self.wanted) {
            (Operator::Exists, _) if self.subject.path.is_root() => {
                Some((true, "there is always an observation; name one of its fields"))
            }
            (Operator::Is(name), _) => known_type.map(|(types, why)| (types.contains(name), why)),
            (Operator::Relation(relation, _), Some(wanted)) => compared(*relation, wanted),
            (Operator::In(_), Some(Value::Array(items))) => {
                let mut answers = items.iter().map(|item| compared(Relation::Equal, item));
                answers.try_fold((false, "nothing is in an empty list"), |_, answer| answer)
            }
            // On a single value, `includes` is `==`.
            (Operator::Includes(_), Some(wanted)) if !wanted.is_array() && !wanted.is_object() => {
                compared(Relation::Equal, wanted)
            }
            (Operator::Contains { .. }, _) if !self.on_text => None,
            (
                Operator::Contains { .. } | Operator::StartsWith(_) | Operator::EndsWith(_),
                Some(Value::String(text)),
            ) if text.is_empty() => Some((true, "every string has the empty one in it")),
            (
                Operator::Matches(Pattern { cache, .. }) | Operator::MatchesVariable(_, cache),
                Some(Value::String(source)),
            ) if matches_any_text(source, cache) => {
                Some((true, "this pattern finds a match in every string; anchor it with ^ and $"))
            }
            (Operator::Includes(_), Some(wanted)) if is_empty_container(wanted) => {
                Some((true, "anything includes nothing; write `is object` or `is array`"))
            }
            (Operator::Schema(file), _) if self.schemas.takes_anything(file) => Some((
                true,
                "the file has no keyword that constrains a value, such as `type` or `required`",
            )),
            _ => None,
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
