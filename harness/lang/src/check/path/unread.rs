//! Finds the filter that would have to look into a part of an item that could not be read.

use serde_json::Value;

use super::filter::{Doubts, Filter, Query, Term};
use super::select::{Scope, places};
use super::{Segment, Selector};

impl<'a> Scope<'a> {
    /// Whether a filter of `query` cannot decide on an item of `list`, since that lacks `name`.
    pub fn filters_blindly(self, query: &'a [Segment], list: &'a Value, name: &str) -> bool {
        let items = list.as_array().into_iter().flatten();
        let unread: Vec<_> = items.filter(|item| item.get(name).is_none()).collect();
        let mut nodes = vec![self.root];
        for segment in query {
            for selector in &segment.selectors {
                let Selector::Filter(filter) = selector else { continue };
                let is_blind = places(segment, &nodes).iter().any(|&place| {
                    if segment.descends {
                        unread.iter().any(|&item| std::ptr::eq(item, place))
                    } else {
                        std::ptr::eq(list, place)
                            && unread.iter().any(|item| self.decide(filter, item, name).is_none())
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
    fn decide(self, filter: &'a Filter, item: &'a Value, name: &str) -> Option<bool> {
        let is_blind = match filter {
            Filter::AnyOfAll(alternatives) => {
                let all = |all: &'a Vec<Filter>| {
                    settled_by(false, all.iter().map(|it| self.decide(it, item, name)))
                };
                return settled_by(true, alternatives.iter().map(all));
            }
            Filter::Not(inner) => return self.decide(inner, item, name).map(|it| !it),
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
