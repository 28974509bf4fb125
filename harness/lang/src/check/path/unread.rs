//! Finds the path or the filter that would have to look at what was not read.

use std::collections::HashSet;

use super::filter::{Doubts, Filter, Query, Term};
use super::select::{Key, Scope, places};
use super::{Segment, Selector};
use crate::check::JsonRef;

impl<'a> Scope<'a> {
    /// Whether a query asks for what the verifier did not wait for: the field of a key like `$.code`,
    /// or the items of one like `messages[2:]`. `None` for any other key of `unread`.
    pub fn asks_for_unseen(
        self,
        mut queries: impl Iterator<Item = &'a Vec<Segment>>,
        key: &str,
    ) -> Option<bool> {
        let opens_with = |query: &'a [Segment], field: &str| {
            let selectors = query.first().into_iter().flat_map(|it| &it.selectors);
            selectors
                .filter_map(|it| self.key(it))
                .any(|it| matches!(it, Key::Name(it) if it == field))
        };
        if let Some(field) = key.strip_prefix("$.") {
            return Some(queries.any(|query| opens_with(query, field)));
        }
        let (list, count) = key.strip_suffix(":]")?.split_once('[')?;
        let count = i64::from(count.parse::<u32>().ok()?);
        let is_past = |selector: &'a Selector| match (selector, self.key(selector)) {
            (_, Some(Key::Index(index))) => !(-count..count).contains(&index),
            (Selector::Slice { start, end, .. }, _) => {
                start.is_some_and(|it| it >= count) || end.is_some_and(|it| it > count)
            }
            _ => false,
        };
        Some(queries.any(|query| {
            let items = query.get(1).filter(|it| !it.descends && opens_with(query, list));
            items.is_some_and(|it| it.selectors.iter().any(is_past))
        }))
    }

    /// Whether a filter of `query` cannot decide on an item of `list`, since that lacks `name`.
    pub fn filters_blindly(self, query: &'a [Segment], list: JsonRef<'a>, name: &str) -> bool {
        let items = list.children().filter(|_| list.is_array());
        let unread: Vec<_> = items.filter(|item| item.get(name).is_none()).collect();
        let known: HashSet<_> = unread.iter().map(|item| item.address()).collect();
        let mut nodes = vec![self.root];
        for segment in query {
            for selector in &segment.selectors {
                let Selector::Filter(filter) = selector else { continue };
                let is_blind = places(segment, &nodes).any(|place| {
                    if segment.descends {
                        known.contains(&place.address())
                    } else {
                        list.address() == place.address()
                            && unread.iter().any(|&item| self.decide(filter, item, name).is_none())
                    }
                });
                if is_blind {
                    return true;
                }
            }
            nodes = self.step(segment, &nodes, &mut Doubts::default());
        }
        false
    }

    /// Whether `item` passes. `None` if that depends on what lies below `name`.
    fn decide(self, filter: &'a Filter, item: JsonRef<'a>, name: &str) -> Option<bool> {
        let is_blind = match filter {
            Filter::AnyOfAll(alternatives) => {
                let all = |all: &'a Vec<Filter>| {
                    settled_by(false, all.iter().map(|it| self.decide(it, item, name)))
                };
                return settled_by(true, alternatives.iter().map(all));
            }
            Filter::Not(inner) => return self.decide(inner, item, name).map(|it| !it),
            Filter::Exactly(inner) => self.decide(inner, item, name).is_none(),
            Filter::Exists(query) => self.enters(query, name),
            Filter::Compare(left, _, right)
            | Filter::Matches { text: left, pattern: right, .. } => {
                self.term_enters(left, name) || self.term_enters(right, name)
            }
        };
        (!is_blind).then(|| self.passes(filter, item, &mut Doubts::default()))
    }

    fn term_enters(self, term: &'a Term, name: &str) -> bool {
        match term {
            Term::Operand(_) => false,
            Term::Value(query) | Term::Only(query) | Term::Count(query) => self.enters(query, name),
            Term::Length(inner) => self.term_enters(inner, name),
        }
    }

    fn enters(self, query: &'a Query, name: &str) -> bool {
        !query.absolute && self.looks_below(&query.segments, name)
    }
}

/// One `decisive` answer settles it, as `true` does for `||`, whatever the unknown ones are.
fn settled_by(decisive: bool, answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut otherwise = Some(!decisive);
    for answer in answers {
        if answer == Some(decisive) {
            return answer;
        }
        otherwise = otherwise.and(answer);
    }
    otherwise
}
