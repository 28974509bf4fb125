//! What a path has reached, before any of it is copied. Much can be told without a copy.

use std::borrow::Cow;

use serde_json::Value;

use super::{Datum, Function};
use crate::check::JsonRef;
use crate::check::path::refusal_of_matches;

pub(in crate::check) enum Reached<'a> {
    Datum(Datum<'a>),
    /// An array or an object of a large observation.
    Packed(JsonRef<'a>),
    Matches {
        all: Vec<JsonRef<'a>>,
        /// Where the path began, if its matches may repeat or lie within one another.
        overlap_in: Option<JsonRef<'a>>,
    },
}

impl<'a> Reached<'a> {
    pub fn one(part: JsonRef<'a>) -> Self {
        if part.is_packed() && part.is_structure() {
            Self::Packed(part)
        } else {
            Self::Datum(Datum::One(part.value()))
        }
    }

    /// What to report, if it is too much to go through in full.
    pub fn refusal(&self) -> Option<String> {
        let Self::Matches { all, overlap_in } = self else { return None };
        refusal_of_matches(all, (*overlap_in)?)
    }

    pub fn whole(self) -> Datum<'a> {
        match self {
            Self::Datum(datum) => datum,
            Self::Packed(part) => Datum::One(part.value()),
            Self::Matches { all, .. } => {
                Datum::Matches(all.into_iter().map(JsonRef::value).collect())
            }
        }
    }

    /// About the first `room` bytes. They have the type of the whole, and are empty only if it is.
    pub fn head(self, mut room: usize) -> Datum<'a> {
        match self {
            Self::Datum(datum) => datum,
            Self::Packed(part) => Datum::One(part.head(&mut room)),
            Self::Matches { all, .. } => {
                let head = all.into_iter().map_while(|it| (room > 0).then(|| it.head(&mut room)));
                Datum::Matches(head.collect())
            }
        }
    }

    /// Of a list, only the items that `keep` asks for. Anything else stays whole.
    pub fn only_items(self, keep: impl FnMut(&JsonRef<'a>) -> bool) -> Datum<'a> {
        match self {
            Self::Packed(list) if list.is_array() => {
                let kept = list.children().filter(keep).map(|it| it.value().into_owned());
                Datum::owned(kept.collect::<Value>())
            }
            Self::Matches { all, .. } => {
                Datum::Matches(all.into_iter().filter(keep).map(JsonRef::value).collect())
            }
            other => other.whole(),
        }
    }

    /// Nothing unless it is a list.
    pub fn items(&self) -> Option<Box<dyn Iterator<Item = JsonRef<'_>> + '_>> {
        let list = match self {
            Self::Matches { all, .. } => return Some(Box::new(all.iter().copied())),
            Self::Datum(Datum::Matches(all)) => {
                return Some(Box::new(all.iter().map(|it| JsonRef::from(&**it))));
            }
            Self::Datum(one) => one.as_one()?.into(),
            Self::Packed(part) => *part,
        };
        if list.is_array() { Some(Box::new(list.children())) } else { None }
    }

    /// What a function gives, if it succeeds and needs only a count, the names or one item.
    pub fn shortcut(&self, function: Function) -> Option<Self> {
        let count = match self {
            Self::Datum(_) => return None,
            Self::Packed(part) => part.count(),
            Self::Matches { all, .. } => all.len(),
        };
        let index = match (function, self) {
            (Function::Length, _) => return Some(Self::Datum(Datum::owned(count))),
            (Function::Keys, Self::Packed(part)) if part.is_object() => {
                let names = part.names().map(Cow::into_owned);
                return Some(Self::Datum(Datum::owned(names.collect::<Value>())));
            }
            (Function::First, _) => 0,
            (Function::Only, _) if count == 1 => 0,
            (Function::Last, _) => count.checked_sub(1)?,
            _ => return None,
        };
        match self {
            Self::Datum(_) => None,
            Self::Packed(part) => part.item(index).map(Self::one),
            Self::Matches { all, .. } => all.get(index).copied().map(Self::one),
        }
    }
}
