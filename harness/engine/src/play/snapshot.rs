//! What one case leaves for those that follow it.

use std::sync::Arc;

use uat_lang::recipe::Recipe;

use super::Sessions;
use crate::scope::{AppContext, Scope};

/// The captures, and the state of the verifiers.
#[derive(Clone)]
pub struct Snapshot {
    pub scope: Scope,
    pub sessions: Sessions,
}

impl Snapshot {
    /// Before any case.
    pub fn new(context: &Arc<AppContext>) -> Self {
        Self { scope: Scope::new(context), sessions: Sessions::default() }
    }

    /// Where a recipe begins.
    #[must_use]
    pub fn for_recipe(&self, recipe: &Recipe) -> Self {
        let mut scope = self.scope.for_recipe(recipe.fallback_url());
        scope.begin_recipe(&recipe.vars);
        Self { scope, sessions: self.sessions.clone() }
    }
}
