//! The secrets that recipes hold. The app may show one in a run that plays none of its cases.

use std::collections::HashSet;
use std::sync::Arc;

use uat_lang::recipe::{Case, Recipe, load_file};
use uat_lang::source::Diagnostics;

use super::Scope;
use super::lookup::Portless;
use crate::project::{Project, Suite};

/// The recipes whose `vars` and verifiers may hold secrets.
pub(crate) struct RecipeSecrets(Vec<Arc<Recipe>>);

impl RecipeSecrets {
    pub fn of(recipes: &[Arc<Recipe>]) -> Self {
        Self(recipes.to_vec())
    }

    /// Adds the project's other recipes, as far as they can be read.
    pub fn add_the_rest(&mut self, project: &Project) {
        let loaded: HashSet<_> = self.0.iter().map(|it| it.origin.source.path.clone()).collect();
        for file in Suite::files(project, &[]).iter().filter(|it| !loaded.contains(*it)) {
            let recipe =
                load_file(file, &project.root, &project.flows, &mut Diagnostics::default());
            self.0.extend(recipe.map(Arc::new));
        }
    }

    pub fn cases(&self) -> impl Iterator<Item = &Arc<Case>> {
        self.0.iter().flat_map(|it| it.setup.iter().chain(it.cases()).chain(&it.teardown))
    }

    /// Teaches the masker those that can be worked out from `scope`.
    pub fn teach(&self, scope: &Scope) {
        for recipe in &self.0 {
            let mut scope = scope.clone();
            for (name, template) in recipe.vars.iter() {
                // Asking for a port would choose one.
                let value = template.render(&Portless(&scope)).ok();
                if let Some(value) = &value {
                    scope.context.masker.add_url_passwords(value);
                }
                let needs_a_port = template.names().into_iter().any(|it| scope.needs_a_port(it));
                scope.capture(name, value.filter(|_| !needs_a_port));
                // Asking for a secret teaches it.
                scope.get(name);
            }
            recipe.verifiers.iter().for_each(|it| scope.learn_secrets_in(it));
        }
    }
}
