//! Says where a path went missing.

use serde_json::Value;

use super::select::Key;
use super::{Bound, Segment};
use crate::check::compare::a_type;
use crate::check::nearest;

/// A selector that had places to look and was in none.
pub(in crate::check) struct Gap<'a> {
    pub(super) path: &'a Bound<'a>,
    pub(super) segment: &'a Segment,
    /// `None` for a wildcard, filter or slice that met nothing with items.
    pub(super) key: Option<Key<'a>>,
    pub(super) places: Vec<&'a Value>,
    pub(super) in_filter: bool,
}

impl Gap<'_> {
    pub fn describe(&self) -> String {
        let place = match self.path.show_until(self.segment.start) {
            _ if self.in_filter => "anything that the filter tests".to_owned(),
            root if root.is_empty() || root == "$" => "the observation".to_owned(),
            place => place,
        };
        let wanted = match self.key {
            Some(Key::Name(name)) => Value::from(name).to_string(),
            Some(Key::Index(index)) => format!("[{index}]"),
            None => "list of items".to_owned(),
        };
        let detail = match (self.similar_name(), self.key, self.places.as_slice()) {
            (Some(name), ..) => format!(" (did you mean {}?)", Value::from(name)),
            (_, Some(Key::Index(_)), [Value::Array(items)]) => {
                format!(", whose length is {}", items.len())
            }
            (_, Some(Key::Name(_)), [Value::Object(_)]) => String::new(),
            (_, _, [only]) => format!(", which is {}", a_type(only)),
            _ => String::new(),
        };
        format!("nothing: there is no {wanted} in {place}{detail}")
    }

    /// The name that the author probably meant.
    pub fn similar_name(&self) -> Option<String> {
        let Some(Key::Name(name)) = self.key else { return None };
        nearest(name, self.names())
    }

    /// Whether a header is there, under the lower-case form of the name that was asked for.
    pub fn is_miscased_header(&self) -> bool {
        let Some(Key::Name(name)) = self.key else { return false };
        self.path.path.field() == Some("headers")
            && self.names().any(|present| present.eq_ignore_ascii_case(name))
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.places.iter().filter_map(|place| place.as_object()).flat_map(serde_json::Map::keys)
    }
}
