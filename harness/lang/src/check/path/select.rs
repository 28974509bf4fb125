//! Walks a path through an observation.

use std::borrow::Cow;

use serde_json::Value;

use super::filter::Doubts;
use super::{Bound, Found, Gap, Lack, Segment, Selector};

/// The observation, and the values of the path's operands.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub root: &'a Value,
    pub values: &'a [Cow<'a, Value>],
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

    fn find_all(self, segments: &'a [Segment], from: &'a Value, path: &'a Bound<'a>) -> Found<'a> {
        let (mut nodes, mut lacking) = (vec![from], None);
        for segment in segments {
            if nodes.is_empty() {
                break;
            }
            let mut doubts = Doubts::default();
            let next = self.step(segment, &nodes, &mut doubts);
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
    fn lack(self, segment: &'a Segment, nodes: &[&'a Value]) -> Option<Lack<'a>> {
        segment.selectors.iter().filter(|_| !segment.descends).find_map(|selector| {
            let item = nodes.iter().find(|item| !self.suits(selector, item))?;
            Some(Lack { item, key: self.key(selector) })
        })
    }

    fn suits(self, selector: &'a Selector, place: &'a Value) -> bool {
        match selector {
            Selector::Wildcard | Selector::Filter(_) => place.is_array() || place.is_object(),
            Selector::Slice { .. } => place.is_array(),
            _ => self.child(selector, place).is_some(),
        }
    }

    /// Finds the selector that had places to look and was in none.
    fn absence(
        self,
        segment: &'a Segment,
        nodes: &[&'a Value],
        matches: &[&'a Value],
        path: &'a Bound<'a>,
    ) -> Option<Found<'a>> {
        if segment.selectors.len() == 1 && !matches.is_empty() {
            return None;
        }
        let places = places(segment, nodes);
        let absent = (segment.selectors.iter())
            .find(|selector| !places.iter().any(|place| self.suits(selector, place)))?;
        let key = self.key(absent);
        if let (Selector::Operand(index), None) = (absent, key) {
            let value = &self.values[*index];
            return Some(Found::Unusable(format!(
                "nothing: {value} is neither a name nor an index"
            )));
        }
        let places = places.into_owned();
        Some(Found::Missing(Gap { path, segment, key, places, in_filter: false }))
    }

    pub fn step(
        self,
        segment: &'a Segment,
        nodes: &[&'a Value],
        doubts: &mut Doubts<'a>,
    ) -> Vec<&'a Value> {
        let mut matches = Vec::new();
        for &place in places(segment, nodes).iter() {
            for selector in &segment.selectors {
                match selector {
                    Selector::Wildcard => matches.extend(children(place)),
                    Selector::Filter(filter) => {
                        doubts.items.extend(children(place));
                        let passing =
                            children(place).filter(|item| self.passes(filter, item, doubts));
                        matches.extend(passing);
                    }
                    &Selector::Slice { start, end, step } => {
                        let items = place.as_array().map_or(&[][..], Vec::as_slice);
                        matches.extend(slice(items, start, end, step));
                    }
                    _ => matches.extend(self.child(selector, place)),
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
                let value: &'a Value = &self.values[*operand];
                value.as_str().map(Key::Name).or_else(|| value.as_i64().map(Key::Index))
            }
            _ => None,
        }
    }

    pub fn child(self, selector: &'a Selector, node: &'a Value) -> Option<&'a Value> {
        match (self.key(selector)?, node) {
            (Key::Name(name), Value::Object(fields)) => fields.get(name),
            (Key::Index(index), Value::Array(items)) => {
                items.get(usize::try_from(from_start(index, items)).ok()?)
            }
            // An object keyed by id, and a captured id.
            (Key::Index(id), Value::Object(fields)) if matches!(selector, Selector::Operand(_)) => {
                fields.get(&id.to_string())
            }
            _ => None,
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

fn children(node: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    let fields = node.as_object().into_iter().flat_map(serde_json::Map::values);
    node.as_array().into_iter().flatten().chain(fields)
}

/// Where a segment looks: the nodes, and for a descent all that lies below them, in document order.
pub(super) fn places<'n, 'a>(segment: &Segment, nodes: &'n [&'a Value]) -> Cow<'n, [&'a Value]> {
    if !segment.descends {
        return Cow::Borrowed(nodes);
    }
    let mut pending: Vec<&Value> = nodes.iter().rev().copied().collect();
    let mut all = Vec::new();
    while let Some(node) = pending.pop() {
        all.push(node);
        pending.extend(children(node).rev());
    }
    Cow::Owned(all)
}

/// A negative index counts from the end.
fn from_start(index: i64, items: &[Value]) -> i64 {
    if index < 0 { index.saturating_add_unsigned(items.len() as u64) } else { index }
}

fn slice(items: &[Value], start: Option<i64>, end: Option<i64>, step: i64) -> Vec<&Value> {
    // Going backwards, `start` is the last item taken and `end` the one before the first.
    let shift = i64::from(step < 0);
    let bound = |index: i64| {
        usize::try_from(from_start(index, items).saturating_add(shift))
            .unwrap_or(0)
            .min(items.len())
    };
    let (low, high) = if step < 0 { (end, start) } else { (start, end) };
    let range = low.map_or(0, bound)..high.map_or(items.len(), bound);
    let within = items.get(range).unwrap_or_default().iter();
    let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
    match step {
        0 => Vec::new(),
        1.. => within.step_by(stride).collect(),
        _ => within.rev().step_by(stride).collect(),
    }
}
