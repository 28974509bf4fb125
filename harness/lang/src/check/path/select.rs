//! Walks a path through an observation.

use std::borrow::Cow;

use serde_json::Value;

use super::budget::Budget;
use super::filter::Doubts;
use super::{Bound, Found, Gap, Lack, Segment, Selector};
use crate::check::JsonRef;
use crate::check::document::Children;

/// The observation, and the values of the path's operands.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub root: JsonRef<'a>,
    pub values: &'a [Cow<'a, Value>],
    pub budget: &'a Budget,
}

/// What a singular selector asks for.
#[derive(Clone, Copy)]
pub(super) enum Key<'a> {
    Name(&'a str),
    Index(i64),
}

impl Key<'_> {
    /// What a selector looks for. One with no key looks for items.
    pub fn describe(key: Option<Self>) -> String {
        match key {
            Some(Key::Name(name)) => Value::from(name).to_string(),
            Some(Key::Index(index)) => format!("[{index}]"),
            None => "list of items".to_owned(),
        }
    }
}

impl<'a> Scope<'a> {
    pub fn find(self, segments: &'a [Segment], path: &'a Bound<'a>) -> Found<'a> {
        let mut node = self.root;
        for (index, segment) in segments.iter().enumerate() {
            match segment.singular().and_then(|selector| self.child(selector, node)) {
                Some(child) => node = child,
                None => return self.find_all(&segments[index..], node, path),
            }
        }
        Found::One(node)
    }

    fn find_all(
        self,
        segments: &'a [Segment],
        from: JsonRef<'a>,
        path: &'a Bound<'a>,
    ) -> Found<'a> {
        let (mut nodes, mut lacking) = (vec![from], None);
        for segment in segments {
            if nodes.is_empty() {
                break;
            }
            let mut doubts = Doubts::default();
            let next = self.step(segment, &nodes, &mut doubts);
            if let Some(refusal) = self.budget.refusal() {
                return Found::Unusable(refusal);
            }
            match self.absence(segment, &nodes, &next, path).or_else(|| self.fault(&doubts, path)) {
                // Something did match, so `not exists` must not pass.
                Some(Found::Missing(gap)) if !next.is_empty() => {
                    return Found::Unusable(gap.describe());
                }
                Some(problem) => return problem,
                None => {}
            }
            lacking = lacking.or_else(|| self.lack(segment, &nodes));
            nodes = next;
        }
        Found::List { matches: nodes, lacking }
    }

    /// Finds the item in which a selector has nothing to select. A descent expects nothing of any one.
    fn lack(self, segment: &'a Segment, nodes: &[JsonRef<'a>]) -> Option<Lack<'a>> {
        segment.selectors.iter().filter(|_| !segment.descends).find_map(|selector| {
            let item = *nodes.iter().find(|item| !self.suits(selector, **item))?;
            Some(Lack { item, key: self.key(selector) })
        })
    }

    fn suits(self, selector: &'a Selector, place: JsonRef<'a>) -> bool {
        match selector {
            Selector::Wildcard | Selector::Filter(_) => place.is_structure(),
            Selector::Slice { .. } => place.is_array(),
            _ => self.child(selector, place).is_some(),
        }
    }

    /// Finds the selector that had places to look and was in none.
    fn absence(
        self,
        segment: &'a Segment,
        nodes: &[JsonRef<'a>],
        matches: &[JsonRef<'a>],
        path: &'a Bound<'a>,
    ) -> Option<Found<'a>> {
        if segment.selectors.len() == 1 && !matches.is_empty() {
            return None;
        }
        let absent = (segment.selectors.iter())
            .find(|selector| !places(segment, nodes).any(|place| self.suits(selector, place)))?;
        let key = self.key(absent);
        if let (Selector::Operand(index), None) = (absent, key) {
            let value = &self.values[*index];
            return Some(Found::Unusable(format!(
                "nothing: {value} is neither a name nor an index"
            )));
        }
        // Beyond the first two, a number or a string tells nothing more.
        let telling = |&(at, it): &(usize, JsonRef)| at < 2 || it.is_structure() || it.is_null();
        let places = places(segment, nodes).enumerate().filter(telling).map(|it| it.1).collect();
        Some(Found::Missing(Gap { path, segment, key, places, in_filter: false }))
    }

    pub fn step(
        self,
        segment: &'a Segment,
        nodes: &[JsonRef<'a>],
        doubts: &mut Doubts<'a>,
    ) -> Vec<JsonRef<'a>> {
        let mut matches = Vec::new();
        if !self.budget.spend(0, self.root) {
            return matches;
        }
        // One allocation in the usual case: growing in steps leaves megabytes of holes.
        matches.reserve(nodes.len());
        for place in places(segment, nodes) {
            for selector in &segment.selectors {
                let earlier = matches.len() + doubts.items.len();
                match selector {
                    Selector::Wildcard => matches.extend(place.children()),
                    Selector::Filter(filter) => {
                        doubts.items.extend(place.children());
                        let passing =
                            place.children().filter(|&item| self.passes(filter, item, doubts));
                        matches.extend(passing);
                    }
                    &Selector::Slice { start, end, step } => {
                        let indexes = slice(place.count(), start, end, step);
                        matches.extend(indexes.into_iter().filter_map(|at| place.item(at)));
                    }
                    _ => matches.extend(self.child(selector, place)),
                }
                let steps = 1 + matches.len() + doubts.items.len() - earlier;
                if !self.budget.spend(steps, self.root) {
                    return matches;
                }
            }
        }
        matches
    }

    pub fn key(self, selector: &'a Selector) -> Option<Key<'a>> {
        match selector {
            Selector::Name(name) => Some(Key::Name(name)),
            Selector::Index(index) => Some(Key::Index(*index)),
            Selector::Operand(operand) => {
                let value = &*self.values[*operand];
                value.as_str().map(Key::Name).or_else(|| value.as_i64().map(Key::Index))
            }
            _ => None,
        }
    }

    pub fn child(self, selector: &'a Selector, node: JsonRef<'a>) -> Option<JsonRef<'a>> {
        match self.key(selector)? {
            Key::Name(name) => node.get(name),
            Key::Index(index) if node.is_array() => {
                node.item(usize::try_from(from_start(index, node.count())).ok()?)
            }
            // An object keyed by id, and a captured id.
            Key::Index(id) if matches!(selector, Selector::Operand(_)) => node.get(&id.to_string()),
            Key::Index(_) => None,
        }
    }

    /// Whether the query goes on below this field of the observation, or searches all of them.
    pub fn looks_below(self, query: &'a [Segment], field: &str) -> bool {
        let Some((first, rest)) = query.split_first() else { return false };
        let takes_it = |selector| match self.key(selector) {
            Some(Key::Name(name)) => name == field,
            Some(Key::Index(_)) => false,
            None => true,
        };
        first.descends || !rest.is_empty() && first.selectors.iter().any(takes_it)
    }

    /// Whether the query may reach into, or cover, the field with this dotted name.
    pub fn touches(self, query: &'a [Segment], field: &str) -> bool {
        let mut rest = field;
        for segment in query {
            let Some(Key::Name(name)) = segment.singular().and_then(|one| self.key(one)) else {
                return true;
            };
            match rest.strip_prefix(name) {
                Some("") => return true,
                Some(deeper) if deeper.starts_with('.') => rest = &deeper[1..],
                _ => return false,
            }
        }
        true
    }
}

/// Where a segment looks: the nodes, and for a descent all that lies below them, in document order.
pub(super) fn places<'a>(
    segment: &Segment,
    nodes: &[JsonRef<'a>],
) -> impl Iterator<Item = JsonRef<'a>> {
    let (mut nodes, mut open) = (nodes.iter(), Vec::<Children>::new());
    std::iter::from_fn(move || {
        let place = loop {
            match open.last_mut().map(Iterator::next) {
                Some(Some(child)) => break child,
                Some(None) => drop(open.pop()),
                None => break *nodes.next()?,
            }
        };
        if segment.descends && place.is_structure() {
            open.push(place.children());
        }
        Some(place)
    })
}

/// A negative index counts from the end.
fn from_start(index: i64, count: usize) -> i64 {
    if index < 0 { index.saturating_add_unsigned(count as u64) } else { index }
}

/// The indexes that a slice takes of so many items.
fn slice(count: usize, start: Option<i64>, end: Option<i64>, step: i64) -> Vec<usize> {
    // Going backwards, `start` is the last item taken and `end` the one before the first.
    let shift = i64::from(step < 0);
    let bound = |index: i64| {
        usize::try_from(from_start(index, count).saturating_add(shift)).unwrap_or(0).min(count)
    };
    let (low, high) = if step < 0 { (end, start) } else { (start, end) };
    let within = low.map_or(0, bound)..high.map_or(count, bound);
    let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
    match step {
        0 => Vec::new(),
        1.. => within.step_by(stride).collect(),
        _ => within.rev().step_by(stride).collect(),
    }
}
