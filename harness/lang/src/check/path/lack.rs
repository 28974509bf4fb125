//! Names a value of the observation by its place, and the item that lacked a name.

use serde_json::Value;

use super::select::Key;
use crate::check::{JsonRef, is_variable_name};

/// An item in which a selector found nothing, although it did in others.
pub(in crate::check) struct Lack<'a> {
    pub(super) item: JsonRef<'a>,
    /// `None` for a wildcard, filter or slice.
    pub(super) key: Option<Key<'a>>,
}

impl Lack<'_> {
    /// `from` is how `root` is called, unless it is the observation.
    pub fn describe(&self, root: JsonRef, from: &str) -> String {
        let place = place_of(self.item, root, from).unwrap_or_else(|| "an item".to_owned());
        let wanted = Key::describe(self.key);
        if self.item.is_structure() {
            format!("no {wanted} in {place}")
        } else {
            format!("no {wanted} in {place}, which is {}", self.item.a_type())
        }
    }
}

/// The path to this very value, if it lies within `root`.
pub(in crate::check) fn place_of(value: JsonRef, root: JsonRef, from: &str) -> Option<String> {
    fn below(value: JsonRef, node: JsonRef) -> Option<String> {
        if value.address() == node.address() {
            return Some(String::new());
        }
        let mut children = node.children().enumerate();
        let (at, rest) = children.find_map(|(at, child)| Some((at, below(value, child)?)))?;
        Some(node.names().nth(at).map_or_else(|| format!("[{at}]"), |name| step(&name)) + &rest)
    }
    Some(format!("{from}{}", below(value, root)?).trim_start_matches('.').to_owned())
}

/// How a path goes on to this name.
pub(in crate::check) fn step(name: &str) -> String {
    if is_variable_name(name) { format!(".{name}") } else { format!("[{}]", Value::from(name)) }
}
