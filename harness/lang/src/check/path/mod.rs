//! RFC 9535 JSONPath, evaluated so as to keep numbers exact, placeholders values, and a missing
//! name apart from an empty result.

mod budget;
mod filter;
mod gap;
mod lack;
mod names;
mod parse;
mod parse_filter;
mod select;
mod types;
mod unread;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use self::budget::Budget;
pub(super) use self::budget::refusal_of_matches;
use self::filter::Filter;
pub(super) use self::gap::Gap;
use self::lack::Lack;
pub(super) use self::lack::{place_of, step};
pub(super) use self::names::doubt_of_name;
use self::select::Scope;
pub(super) use self::types::{FieldTypes, Types};
use super::judgement::{UNSENT, describe_unread};
use super::{JsonRef, JsonTemplate, Lookup, Observed, Template, Unbound};

#[derive(Debug, Clone)]
pub(super) struct Path {
    source: String,
    segments: Vec<Segment>,
    /// The values written in the path and where they stand. Selectors hold indexes into this.
    operands: Vec<(Range<usize>, JsonTemplate)>,
    /// The queries in filters that start again from `$`.
    absolute: Vec<Vec<Segment>>,
}

#[derive(Debug, Clone)]
struct Segment {
    /// Where it starts in the source.
    start: usize,
    descends: bool,
    selectors: Vec<Selector>,
}

#[derive(Debug, Clone)]
enum Selector {
    Name(String),
    Index(i64),
    /// A name or an index that comes from a placeholder.
    Operand(usize),
    Wildcard,
    Slice {
        start: Option<i64>,
        end: Option<i64>,
        step: i64,
    },
    Filter(Filter),
}

impl Segment {
    /// Its one selector, if it selects at most one value.
    fn singular(&self) -> Option<&Selector> {
        match self.selectors.as_slice() {
            [one @ (Selector::Name(_) | Selector::Index(_) | Selector::Operand(_))] => {
                (!self.descends).then_some(one)
            }
            _ => None,
        }
    }

    fn name(&self) -> Option<&str> {
        match self.selectors.as_slice() {
            [Selector::Name(name)] => Some(name),
            _ => None,
        }
    }
}

/// What a path leads to.
pub(super) enum Found<'a> {
    One(JsonRef<'a>),
    /// The matches of a path with a wildcard, filter, slice, union or descent.
    List {
        matches: Vec<JsonRef<'a>>,
        /// The first item that was left out because it lacks a name.
        lacking: Option<Lack<'a>>,
    },
    Missing(Gap<'a>),
    /// Nothing can be concluded, not even that the path does not exist. Holds what to report.
    Unusable(String),
}

/// A path with its placeholders filled.
pub(super) struct Bound<'p> {
    path: &'p Path,
    values: Vec<Cow<'p, Value>>,
    budget: Budget,
}

impl Path {
    pub fn templates(&self) -> Vec<&Template> {
        self.operands.iter().flat_map(|(_, operand)| operand.templates()).collect()
    }

    pub fn has_several_steps(&self) -> bool {
        self.segments.len() > 1
    }

    /// The field of the observation that the path starts with.
    pub fn field(&self) -> Option<&str> {
        self.segments.first().filter(|first| !first.descends)?.name()
    }

    /// Whether it opens with all the steps of `other`, each of which is a name.
    pub fn is_within(&self, other: &Self) -> bool {
        let is_same = |(own, its): (&Segment, &Segment)| {
            !own.descends && own.name().is_some() && own.name() == its.name()
        };
        self.segments.len() >= other.segments.len()
            && self.segments.iter().zip(&other.segments).all(is_same)
    }

    /// Whether it gives a list of matches, even of none or one.
    pub fn is_plural(&self) -> bool {
        self.segments.iter().any(|segment| segment.singular().is_none())
    }

    /// Whether it is the whole observation.
    pub fn is_root(&self) -> bool {
        self.segments.is_empty()
    }

    /// The last name below the observation's own fields.
    pub fn last_name(&self) -> Option<&str> {
        self.segments.iter().skip(1).rev().find_map(Segment::name)
    }

    pub fn bind(&self, lookup: Lookup) -> Result<Bound<'_>, Unbound> {
        let values = self.operands.iter().map(|(_, operand)| operand.resolve(lookup));
        let values = values.collect::<Result<_, _>>()?;
        Ok(Bound { path: self, values, budget: Budget::default() })
    }
}

impl Bound<'_> {
    pub fn find<'a>(&'a self, observed: Observed<'a>) -> Found<'a> {
        let scope = self.scope(observed.value);
        let queries = || std::iter::once(&self.path.segments).chain(&self.path.absolute);
        let touched = |field: &&String| queries().any(|query| scope.touches(query, field));
        if let Some(field) = observed.truncated.iter().find(touched) {
            return Found::Unusable(format!("only part of {field}, which was cut at a size limit"));
        }
        for (field, why) in observed.unread {
            let asks_for_unsent = field
                .strip_prefix(UNSENT)
                .map(|field| queries().any(|it| scope.touches(it, field)));
            if let Some(is_asked) =
                asks_for_unsent.or_else(|| scope.asks_for_unseen(queries(), field))
            {
                if is_asked {
                    return Found::Unusable(format!("nothing that could show it: {why}"));
                }
                continue;
            }
            // What is said of a name below a field is, outside a filter, for `Gap::unread_item`.
            let is_blind = match field.split_once("[*].") {
                Some((list, name)) => observed.value.get(list).is_some_and(|list| {
                    queries().any(|query| scope.filters_blindly(query, list, name))
                }),
                None if field.contains("..") => false,
                None => queries().any(|query| scope.looks_below(query, field)),
            };
            if is_blind {
                return Found::Unusable(describe_unread(field, why));
            }
        }
        let found = scope.find(&self.path.segments, self);
        self.budget.refusal().map_or(found, Found::Unusable)
    }

    /// Begins a walk.
    fn scope<'a>(&'a self, root: JsonRef<'a>) -> Scope<'a> {
        self.budget.renew();
        Scope { root, values: &self.values, budget: &self.budget }
    }

    /// Whether its matches may repeat, or lie within one another.
    pub fn may_overlap(&self) -> bool {
        self.path.segments.iter().any(|it| it.descends || it.selectors.len() > 1)
    }

    /// The path as written, with values in place of its placeholders.
    pub fn show(&self) -> String {
        self.show_until(self.path.source.len())
    }

    fn show_until(&self, end: usize) -> String {
        let (mut shown, mut done) = (String::new(), 0);
        for ((span, operand), value) in self.path.operands.iter().zip(&self.values) {
            if span.end <= end && operand.as_literal().is_none() {
                shown.extend([&self.path.source[done..span.start], &value.to_string()]);
                done = span.end;
            }
        }
        shown + &self.path.source[done..end]
    }
}
