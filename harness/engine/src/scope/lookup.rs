//! A scope as placeholders see it.

use serde_json::Value;
use uat_lang::check::{Masker, Unbound, Variables};
use uat_lang::recipe::Frame;

use super::Scope;

/// The variables of a scope, under the frames of one check.
#[derive(Clone, Copy)]
pub struct Framed<'a> {
    scope: &'a Scope,
    frames: &'a [Frame],
}

impl Scope {
    pub fn under<'a>(&'a self, frames: &'a [Frame]) -> Framed<'a> {
        Framed { scope: self, frames }
    }
}

impl Variables for Framed<'_> {
    /// A secret is learned before it is handed out.
    fn get(&self, name: &str) -> Result<Value, Unbound> {
        let value = self.scope.resolve(self.frames, name)?;
        if self.scope.is_secret(name) {
            self.scope.context.masker.add_value(&value);
        }
        Ok(value)
    }

    fn has(&self, name: &str) -> bool {
        self.frames.iter().any(|frame| frame.iter().any(|(key, _)| key == name))
            || self.scope.declares(name)
    }

    fn masker(&self) -> Option<&Masker> {
        Some(&self.scope.context.masker)
    }
}

impl Variables for Scope {
    fn get(&self, name: &str) -> Result<Value, Unbound> {
        self.under(&[]).get(name)
    }

    fn has(&self, name: &str) -> bool {
        self.declares(name)
    }

    fn masker(&self) -> Option<&Masker> {
        Some(&self.context.masker)
    }
}

/// The variables of a scope, where asking for a port must not choose one.
pub(super) struct Portless<'a>(pub &'a Scope);

impl Variables for Portless<'_> {
    fn get(&self, name: &str) -> Result<Value, Unbound> {
        if self.0.needs_a_port(name) { Ok(1.into()) } else { Variables::get(self.0, name) }
    }

    fn has(&self, name: &str) -> bool {
        self.0.declares(name)
    }

    fn masker(&self) -> Option<&Masker> {
        self.0.masker()
    }
}
