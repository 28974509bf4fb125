//! Looks many values up in one list, as `every … in` does, without going through it for each.

use std::collections::HashMap;

use serde_json::Value;

use super::compare::{Mistake, a_type, equal, identity, none_passes};

pub(super) struct Members {
    by_identity: HashMap<String, usize>,
    first_of_each_type: Vec<usize>,
}

impl Members {
    /// A shorter list is searched as quickly as it is.
    pub const WORTH_IT_FROM: usize = 16;

    pub fn of(list: &[Value]) -> Self {
        let mut first_of_each_type: Vec<usize> = Vec::new();
        for (at, item) in list.iter().enumerate() {
            if first_of_each_type.iter().all(|&it| a_type(&list[it]) != a_type(item)) {
                first_of_each_type.push(at);
            }
        }
        Self { by_identity: list.iter().map(identity).zip(0..).collect(), first_of_each_type }
    }

    /// Answers as `compare::is_in` does. `list` is the one that it was made of.
    pub fn has(&self, seen: &Value, list: &[Value]) -> Result<bool, Mistake> {
        if let Some(&at) = self.by_identity.get(&identity(seen)) {
            return equal(seen, &list[at]);
        }
        let firsts = || self.first_of_each_type.iter().map(|&at| &list[at]);
        // Only two structures of one type can differ in whether they can be compared.
        if (seen.is_array() || seen.is_object()) && firsts().any(|it| a_type(it) == a_type(seen)) {
            none_passes(list.iter().map(|it| (seen, it)), equal)
        } else {
            none_passes(firsts().map(|it| (seen, it)), equal)
        }
    }
}
