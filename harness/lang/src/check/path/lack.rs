//! Names a value of the observation by its place, and the item that lacked a name.

use serde_json::Value;

use super::select::Key;
use crate::check::compare::a_type;
use crate::check::is_variable_name;

/// An item in which a selector found nothing, although it did in others.
pub(in crate::check) struct Lack<'a> {
    pub(super) item: &'a Value,
    /// `None` for a wildcard, filter or slice.
    pub(super) key: Option<Key<'a>>,
}

impl Lack<'_> {
    /// `from` is how `root` is called, unless it is the observation.
    pub fn describe(&self, root: &Value, from: &str) -> String {
        let place = place_of(self.item, root, from).unwrap_or_else(|| "an item".to_owned());
        let wanted = Key::describe(self.key);
        match self.item {
            Value::Object(_) | Value::Array(_) => format!("no {wanted} in {place}"),
            other => format!("no {wanted} in {place}, which is {}", a_type(other)),
        }
    }
}

/// The path to this very value, if it lies within `root`.
pub(in crate::check) fn place_of(value: &Value, root: &Value, from: &str) -> Option<String> {
    fn below(value: &Value, node: &Value) -> Option<String> {
        match node {
            _ if std::ptr::eq(value, node) => Some(String::new()),
            Value::Array(items) => (items.iter().enumerate())
                .find_map(|(at, item)| below(value, item).map(|rest| format!("[{at}]{rest}"))),
            Value::Object(fields) => (fields.iter())
                .find_map(|(name, field)| below(value, field).map(|rest| step(name) + &rest)),
            _ => None,
        }
    }
    Some(format!("{from}{}", below(value, root)?).trim_start_matches('.').to_owned())
}

/// How a path goes on to this name.
pub(in crate::check) fn step(name: &str) -> String {
    if is_variable_name(name) { format!(".{name}") } else { format!("[{}]", Value::from(name)) }
}
