//! Says where a path went missing.

use std::borrow::Cow;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde_json::Value;

use super::filter::Doubts;
use super::lack::step;
use super::names::{doubt_of_name, doubt_of_spelling};
use super::select::Key;
use super::{Bound, Segment, Selector};
use crate::check::{JsonRef, nearest};

/// A selector that had places to look and was in none.
pub(in crate::check) struct Gap<'a> {
    pub(super) path: &'a Bound<'a>,
    pub(super) segment: &'a Segment,
    /// `None` for a wildcard, filter or slice that met nothing with items.
    pub(super) key: Option<Key<'a>>,
    pub(super) places: Vec<JsonRef<'a>>,
    pub(super) in_filter: bool,
}

impl Gap<'_> {
    pub fn describe(&self) -> String {
        self.describe_from(None)
    }

    /// `from` is what the path goes on from, unless that is the observation.
    pub fn describe_from(&self, from: Option<&str>) -> String {
        let place = match (from, self.path.show_until(self.segment.start)) {
            _ if self.in_filter => "anything that the filter tests".to_owned(),
            (Some(from), place) => format!("{from}{place}"),
            (None, root) if root.is_empty() || root == "$" => "the observation".to_owned(),
            (None, place) => place,
        };
        let wanted = Key::describe(self.key);
        let detail = match (self.similar_name(), self.key, self.places.as_slice()) {
            (Some(name), ..) => format!(" (did you mean {}?)", Value::from(name)),
            (_, Some(Key::Index(_)), [only]) if only.is_array() => {
                format!(", whose length is {}", only.count())
            }
            (_, Some(Key::Name(_)), [only]) if only.is_object() => String::new(),
            (_, _, [only]) => format!(", which is {}", only.a_type()),
            _ => String::new(),
        };
        format!("nothing: there is no {wanted} in {place}{detail}")
    }

    /// The name that the author probably meant.
    pub fn similar_name(&self) -> Option<String> {
        let Some(Key::Name(name)) = self.key else { return None };
        nearest(name, self.names())
    }

    /// Why this does not show that the value does not exist: where it was looked for, it could not
    /// have been. `None` if it does show that.
    pub fn doubt(&self) -> Option<String> {
        let by_id = self.segment.selectors.iter().any(|it| matches!(it, Selector::Operand(_)));
        let descends = self.segment.descends && !self.in_filter;
        let could_hold = |place: &JsonRef| {
            place.is_null()
                || place.is_object()
                    && (descends || by_id || matches!(self.key, Some(Key::Name(_))))
                || place.is_array() && (descends || matches!(self.key, Some(Key::Index(_))))
        };
        let by_name = matches!(self.key, Some(Key::Name(_)));
        if by_name && !descends && self.places.iter().any(|place| place.is_array()) {
            return Some("an array has no names, and `[*]` or `..` looks into its items".into());
        }
        let stranger = self.places.first()?;
        if self.places.iter().any(could_hold) {
            return self.doubt_of_filter();
        }
        Some(format!("{} could never have one", stranger.a_type()))
    }

    /// A filter that compares a name which is in none of its objects has tested nothing.
    fn doubt_of_filter(&self) -> Option<String> {
        let Some(Key::Name(name)) = self.key else { return None };
        if !self.in_filter || !self.places.iter().any(|place| place.is_object()) {
            return None;
        }
        let before = self.path.show_until(self.segment.start);
        let query = format!("{}{}", &before[before.rfind(['@', '$'])?..], step(name));
        Some(format!(
            "the filter compared nothing; to say that no item has this name, write \
             `[?{query}] not exists`, and if it is optional, `[?{query} && …]`"
        ))
    }

    /// The same doubt for a path from `root` into the list `field`, if it looks below a name that
    /// an item lacks because its source could not be read, or for a name that the verifier says is
    /// nowhere in `field` whatever the app does.
    pub fn unread_item(
        &self,
        root: JsonRef,
        field: &str,
        unread: &BTreeMap<String, String>,
    ) -> Option<String> {
        if let Some(Key::Name(name)) = self.key {
            let names = self.names();
            let present: Vec<_> = names.iter().map(AsRef::as_ref).collect();
            let doubt = doubt_of_name(field, name, &present, unread)
                .or_else(|| doubt_of_spelling(field, name, &present, unread));
            if doubt.is_some() {
                return doubt;
            }
        }
        let segments = &self.path.path.segments;
        unread.iter().find_map(|(key, why)| {
            let name = key.strip_prefix(field)?.strip_prefix("[*].")?;
            if self.in_filter {
                let is_about_it =
                    matches!(self.key, Some(Key::Name(it)) if it == name) || self.segment.descends;
                return is_about_it.then(|| why.clone());
            }
            let at = segments.iter().position(|it| it.descends || it.name() == Some(name))?;
            if at + 1 == segments.len() && !segments[at].descends {
                return None;
            }
            let scope = self.path.scope(root);
            let step = |nodes: Vec<_>, it| scope.step(it, &nodes, &mut Doubts::default());
            let nodes = segments[..at].iter().fold(vec![root], step);
            let lacks = |item: JsonRef| item.get(name).is_none();
            let has_one =
                |it: JsonRef| if it.is_array() { it.children().any(lacks) } else { lacks(it) };
            nodes.into_iter().any(has_one).then(|| why.clone())
        })
    }

    fn names(&self) -> IndexSet<Cow<'_, str>> {
        let mut names = IndexSet::new();
        self.places.iter().for_each(|place| names.extend(place.names()));
        names
    }
}
