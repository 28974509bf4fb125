//! Evaluates a filter, and notices one that tested nothing because of a misspelt name or a value
//! of the wrong type.

use std::borrow::Cow;

use serde_json::Value;

use super::select::Scope;
use super::{Bound, Found, Gap, Segment};
use crate::check::JsonRef;
use crate::check::compare::{self, Relation, a_type};
use crate::check::exactly::without_times;
use crate::check::expr::length;
use crate::check::judgement::describe;
use crate::check::pattern::RegexCache;

#[derive(Debug, Clone)]
pub(super) enum Filter {
    /// Alternatives joined by `||`, each of conditions joined by `&&`.
    AnyOfAll(Vec<Vec<Filter>>),
    Not(Box<Filter>),
    Exists(Query),
    Compare(Term, Relation, Term),
    /// A `Compare` that takes no string for a time.
    Exactly(Box<Filter>),
    Matches {
        text: Term,
        pattern: Term,
        whole: bool,
        cache: RegexCache,
    },
}

#[derive(Debug, Clone)]
pub(super) struct Query {
    pub absolute: bool,
    pub segments: Vec<Segment>,
}

#[derive(Debug, Clone)]
pub(super) enum Term {
    Operand(usize),
    Value(Query),
    /// The function `value`.
    Only(Query),
    Count(Query),
    Length(Box<Term>),
}

pub(super) fn regex_source(pattern: &str, whole: bool) -> Cow<'_, str> {
    if whole { format!("^(?:{pattern})$").into() } else { pattern.into() }
}

/// The tests that met a missing value or two types, and the items that their filter ran on.
#[derive(Default)]
pub(super) struct Doubts<'a> {
    tests: Vec<&'a Filter>,
    pub items: Vec<JsonRef<'a>>,
}

impl<'a> Doubts<'a> {
    fn note(&mut self, test: &'a Filter) {
        if !self.tests.iter().any(|known| std::ptr::eq(*known, test)) {
            self.tests.push(test);
        }
    }
}

impl<'a> Scope<'a> {
    pub fn passes(self, filter: &'a Filter, item: JsonRef<'a>, doubts: &mut Doubts<'a>) -> bool {
        match filter {
            Filter::AnyOfAll(alternatives) => alternatives
                .iter()
                .any(|all| all.iter().all(|condition| self.passes(condition, item, doubts))),
            Filter::Not(inner) => !self.passes(inner, item, doubts),
            Filter::Exists(query) => !self.query(query, item, doubts).is_empty(),
            Filter::Compare(left, relation, right) => {
                let (left, right) = (self.term(left, item, doubts), self.term(right, item, doubts));
                if left.as_deref().map(a_type) != right.as_deref().map(a_type) || left.is_none() {
                    doubts.note(filter);
                }
                relates(left.as_deref(), *relation, right.as_deref())
            }
            Filter::Exactly(comparison) => {
                let loosely = self.passes(comparison, item, doubts);
                let Filter::Compare(left, relation, right) = &**comparison else { return loosely };
                let [left, right] = [left, right]
                    .map(|it| self.term(it, item, doubts).map(|it| without_times(&it)));
                relates(left.as_ref(), *relation, right.as_ref())
            }
            Filter::Matches { text, pattern, whole, cache } => {
                let (text, pattern) =
                    (self.term(text, item, doubts), self.term(pattern, item, doubts));
                if let Some(Value::String(text)) = text.as_deref()
                    && let Some(Value::String(pattern)) = pattern.as_deref()
                    && let Ok(regex) = cache.compile(&regex_source(pattern, *whole))
                {
                    return regex.is_match(text);
                }
                doubts.note(filter);
                false
            }
        }
    }

    fn query(
        self,
        query: &'a Query,
        item: JsonRef<'a>,
        doubts: &mut Doubts<'a>,
    ) -> Vec<JsonRef<'a>> {
        let start = vec![if query.absolute { self.root } else { item }];
        query.segments.iter().fold(start, |nodes, segment| self.step(segment, &nodes, doubts))
    }

    fn term(
        self,
        term: &'a Term,
        item: JsonRef<'a>,
        doubts: &mut Doubts<'a>,
    ) -> Option<Cow<'a, Value>> {
        match term {
            Term::Operand(index) => Some(Cow::Borrowed(&*self.values[*index])),
            Term::Value(query) | Term::Only(query) => {
                let part = self.part(term, item, doubts)?;
                Some(if query.absolute { part.kept_value() } else { part.value() })
            }
            Term::Count(query) => Some(Cow::Owned(self.query(query, item, doubts).len().into())),
            Term::Length(inner) => Some(Cow::Owned(match self.part(inner, item, doubts) {
                Some(part) if part.is_structure() => part.count().into(),
                _ => length(&*self.term(inner, item, doubts)?)?.into(),
            })),
        }
    }

    /// The part of the observation that a term stands for, if it is one.
    fn part(
        self,
        term: &'a Term,
        item: JsonRef<'a>,
        doubts: &mut Doubts<'a>,
    ) -> Option<JsonRef<'a>> {
        match term {
            Term::Value(query) => {
                let start = if query.absolute { self.root } else { item };
                let child = |node, segment: &'a Segment| self.child(segment.singular()?, node);
                query.segments.iter().try_fold(start, child)
            }
            Term::Only(query) => match self.query(query, item, doubts)[..] {
                [only] => Some(only),
                _ => None,
            },
            _ => None,
        }
    }

    /// Items may differ in shape, so a doubtful test is at fault only if it suits none of them.
    pub fn fault(self, doubts: &Doubts<'a>, path: &'a Bound<'a>) -> Option<Found<'a>> {
        doubts.tests.iter().find_map(|test| {
            let (Filter::Compare(left, _, right)
            | Filter::Matches { text: left, pattern: right, .. }) = test
            else {
                return None;
            };
            let gap =
                [left, right].into_iter().find_map(|term| self.gap(term, &doubts.items, path));
            gap.map(Found::Missing).or_else(|| self.clash(test, left, right, &doubts.items))
        })
    }

    fn gap(self, term: &'a Term, items: &[JsonRef<'a>], path: &'a Bound<'a>) -> Option<Gap<'a>> {
        let query = match term {
            Term::Value(query) | Term::Only(query) => query,
            Term::Length(inner) => return self.gap(inner, items, path),
            _ => return None,
        };
        if items.iter().any(|&item| self.part(term, item, &mut Doubts::default()).is_some()) {
            return None;
        }
        let mut places = if query.absolute { vec![self.root] } else { items.to_vec() };
        for segment in &query.segments {
            let next = self.step(segment, &places, &mut Doubts::default());
            if next.is_empty() {
                let key = self.key(segment.singular()?);
                return Some(Gap { path, segment, key, places, in_filter: true });
            }
            places = next;
        }
        None
    }

    fn clash(
        self,
        test: &Filter,
        left: &'a Term,
        right: &'a Term,
        items: &[JsonRef<'a>],
    ) -> Option<Found<'a>> {
        let mut clash = None;
        for &item in items {
            let value = |term| self.term(term, item, &mut Doubts::default());
            let Some((left, right)) = value(left).zip(value(right)) else {
                continue;
            };
            if let (Filter::Matches { whole, cache, .. }, Some(pattern)) = (test, right.as_str())
                && let Err(error) = cache.compile(&regex_source(pattern, *whole))
            {
                return Some(Found::Unusable(format!("nothing: {error}")));
            }
            if !left.is_null() && !right.is_null() {
                if a_type(&left) == a_type(&right) {
                    return None;
                }
                clash = clash.or(Some((left, right)));
            }
        }
        let (left, right) = clash?;
        let (left, right) = (describe(&left), a_type(&right));
        Some(Found::Unusable(format!(
            "{left} in the filter, which cannot be compared with {right}"
        )))
    }
}

/// A comparison as RFC 9535 defines it: what cannot be compared is just unequal.
fn relates(left: Option<&Value>, relation: Relation, right: Option<&Value>) -> bool {
    let order = match (left, right) {
        (None, None) => Some(std::cmp::Ordering::Equal),
        (Some(left), Some(right)) => compare::order(left, right).ok().or_else(|| {
            let texts = left.as_str().zip(right.as_str()).map(|(left, right)| left.cmp(right));
            texts.or(compare::equal(left, right)
                .unwrap_or(false)
                .then_some(std::cmp::Ordering::Equal))
        }),
        _ => None,
    };
    order.map_or(relation == Relation::NotEqual, |order| relation.accepts(order))
}
