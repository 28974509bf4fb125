//! Holds a path to the types that a verifier declares, so that a name which can never be there does
//! not pass for one that is absent. It looks at no value: an unset message has a type too.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::filter::{Filter, Query, Term};
use super::select::{Key, Scope};
use super::{Bound, Segment, Selector};
use crate::check::nearest;

/// For each type, the type of each of its fields. A type that is not listed may hold anything.
pub type FieldTypes = BTreeMap<String, BTreeMap<String, String>>;

/// The type of the observation.
const ROOT: &str = "$";
/// As a field: any name but those that are listed.
const OTHER_NAMES: &str = "*";
/// As a field: the items of a list.
const ITEMS: &str = "[]";
const MOST_LISTED: usize = 20;

/// The types that a value may have. With none, nothing is known.
#[derive(Clone)]
pub(in crate::check) struct Types<'a> {
    declared: &'a FieldTypes,
    names: BTreeSet<&'a str>,
}

impl<'a> Types<'a> {
    pub fn of_observation(declared: &'a FieldTypes) -> Self {
        Self { declared, names: BTreeSet::from([ROOT]) }
    }

    pub fn unknown(&self) -> Self {
        Self { declared: self.declared, names: BTreeSet::new() }
    }

    pub fn items(&self) -> Self {
        self.fields(|fields| fields.get(ITEMS))
    }

    /// The types of the fields that `pick` takes from each.
    fn fields<I: IntoIterator<Item = &'a String>>(
        &self,
        pick: impl Fn(&'a BTreeMap<String, String>) -> I,
    ) -> Self {
        let mut picked = self.unknown();
        for &name in &self.names {
            match self.declared.get(name) {
                Some(fields) => picked.names.extend(pick(fields).into_iter().map(String::as_str)),
                None => _ = picked.names.insert(name),
            }
        }
        picked
    }

    fn children(&self) -> Self {
        self.fields(BTreeMap::values)
    }

    fn with_descendants(mut self) -> Self {
        let mut new = self.clone();
        while !new.names.is_empty() {
            new = new.children();
            new.names.retain(|it| self.names.insert(it));
        }
        self
    }

    /// Why none of these has a field `name`. `place` is what a message calls them.
    fn denial(&self, name: &str, place: &str) -> String {
        let fields = self.names.iter().filter_map(|it| self.declared.get(*it)).flatten();
        let mut known: BTreeSet<_> = fields.map(|(field, _)| field.as_str()).collect();
        let is_list = known.remove(ITEMS);
        let help = match nearest(name, &known) {
            Some(near) => format!(" (did you mean {}?)", Value::from(near)),
            None if known.is_empty() && is_list => "; `[*]` looks into its items".into(),
            None if known.is_empty() => String::new(),
            None => format!(
                ", only {}{}. If that name is meant, write `keys not contains`",
                known.iter().take(MOST_LISTED).copied().collect::<Vec<_>>().join(", "),
                if known.len() > MOST_LISTED { ", …" } else { "" }
            ),
        };
        format!("nothing: {place} has no field {}{help}", Value::from(name))
    }

    fn describe(&self) -> String {
        format!("the type {}", self.names.iter().copied().collect::<Vec<_>>().join(" or "))
    }
}

impl Bound<'_> {
    /// The types of what the path leads to, or what to report of a name that can never be there.
    pub(in crate::check) fn types<'a>(&self, from: &Types<'a>) -> Result<Types<'a>, String> {
        let scope =
            Scope { root: (&Value::Null).into(), values: &self.values, budget: &self.budget };
        Walk { scope, root: from }.query(&self.path.segments, from)
    }

    pub(in crate::check) fn is_plural(&self) -> bool {
        self.path.is_plural()
    }
}

struct Walk<'p, 'a> {
    scope: Scope<'p>,
    root: &'p Types<'a>,
}

impl<'p, 'a> Walk<'p, 'a> {
    fn query(&self, segments: &'p [Segment], from: &Types<'a>) -> Result<Types<'a>, String> {
        segments.iter().try_fold(from.clone(), |from, segment| {
            let mut next = from.unknown();
            for selector in &segment.selectors {
                next.names.extend(self.select(selector, &from, segment.descends)?.names);
            }
            Ok(next)
        })
    }

    fn select(
        &self,
        selector: &'p Selector,
        from: &Types<'a>,
        descends: bool,
    ) -> Result<Types<'a>, String> {
        let places = if descends { from.clone().with_descendants() } else { from.clone() };
        match (selector, self.scope.key(selector)) {
            (_, Some(Key::Name(name))) => {
                let found = places.fields(|it| it.get(name).or_else(|| it.get(OTHER_NAMES)));
                if found.names.is_empty() && !places.names.is_empty() {
                    let depth = if descends { ", at any depth," } else { "" };
                    return Err(places.denial(name, &(from.describe() + depth)));
                }
                Ok(found)
            }
            (Selector::Wildcard, _) => Ok(places.children()),
            (Selector::Filter(filter), _) => {
                let children = places.children();
                self.filter(filter, &children).map(|()| children)
            }
            // A number may be a map's key too.
            _ => Ok(places.fields(|it| it.get(ITEMS).or_else(|| it.get(OTHER_NAMES)))),
        }
    }

    fn filter(&self, filter: &'p Filter, item: &Types<'a>) -> Result<(), String> {
        match filter {
            Filter::AnyOfAll(all) => all.iter().flatten().try_for_each(|it| self.filter(it, item)),
            Filter::Not(inner) | Filter::Exactly(inner) => self.filter(inner, item),
            Filter::Exists(query) => self.inner_query(query, item),
            Filter::Compare(left, _, right)
            | Filter::Matches { text: left, pattern: right, .. } => {
                self.term(left, item).and_then(|()| self.term(right, item))
            }
        }
    }

    fn term(&self, term: &'p Term, item: &Types<'a>) -> Result<(), String> {
        match term {
            Term::Operand(_) => Ok(()),
            Term::Value(query) | Term::Only(query) | Term::Count(query) => {
                self.inner_query(query, item)
            }
            Term::Length(inner) => self.term(inner, item),
        }
    }

    fn inner_query(&self, query: &'p Query, item: &Types<'a>) -> Result<(), String> {
        self.query(&query.segments, if query.absolute { self.root } else { item }).map(drop)
    }
}
