//! Where placeholders get their values.

use serde_json::Value;

use super::{Masker, Unbound};

/// The variables at one point of a run.
pub trait Variables {
    fn get(&self, name: &str) -> Result<Value, Unbound>;

    /// Whether the name is a variable here, even one that has no value.
    fn has(&self, name: &str) -> bool {
        self.get(name).is_ok()
    }

    /// Knows which values are secret, and learns what is made from them.
    fn masker(&self) -> Option<&Masker> {
        None
    }

    /// What stands for a placeholder that cannot be filled, given the text between its braces.
    fn stand_in(&self, _inside: &str) -> Option<Value> {
        None
    }
}

pub type Lookup<'a> = &'a dyn Variables;

/// No variable at all.
pub const NO_VARIABLES: Lookup = &Known(|_: &str| None);

/// The variables that a function gives. What is made from them is not masked.
pub fn known(get: impl Fn(&str) -> Option<Value>) -> impl Variables {
    Known(get)
}

/// The variables of `lookup`, and `stand_in` for each placeholder that they cannot fill.
pub fn standing_in(lookup: Lookup<'_>, stand_in: impl Fn(&str) -> Value) -> impl Variables {
    StandingIn(lookup, stand_in)
}

/// The variables of `lookup`. A placeholder that they cannot fill stays as it was written.
pub fn keeping_braces(lookup: Lookup<'_>) -> impl Variables {
    standing_in(lookup, |inside| format!("{{{{{inside}}}}}").into())
}

struct Known<F>(F);

impl<F: Fn(&str) -> Option<Value>> Variables for Known<F> {
    fn get(&self, name: &str) -> Result<Value, Unbound> {
        self.0(name).ok_or_else(|| Unbound::new(name))
    }
}

struct StandingIn<'a, F>(Lookup<'a>, F);

impl<F: Fn(&str) -> Value> Variables for StandingIn<'_, F> {
    fn get(&self, name: &str) -> Result<Value, Unbound> {
        self.0.get(name)
    }

    fn has(&self, name: &str) -> bool {
        self.0.has(name)
    }

    fn masker(&self) -> Option<&Masker> {
        self.0.masker()
    }

    fn stand_in(&self, inside: &str) -> Option<Value> {
        Some(self.1(inside))
    }
}

/// The variable that a dotted name starts with: `item` of `item.id`, but all of `env.HOME`.
pub(super) fn leading_variable(dotted: &str) -> &str {
    let parts = match dotted.split('.').next() {
        Some("services") => return dotted,
        Some("env" | "random") => 2,
        _ => 1,
    };
    dotted.match_indices('.').nth(parts - 1).map_or(dotted, |(end, _)| &dotted[..end])
}
