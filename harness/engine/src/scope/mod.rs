//! What placeholders stand for: an app's ports, work folder and URL, and a recipe's captures.

mod context;
mod layers;
mod locals;
mod lookup;
mod random;
mod recipe_secrets;
mod urls;
mod variables;

use std::sync::Arc;

use uat_lang::check::Masker;
use uat_lang::recipe::Case;
use uat_lang::source::Diagnostic;

use crate::project::Project;

pub use context::AppContext;
pub(crate) use context::is_port;
pub(crate) use layers::Layers;
pub use locals::{Obstacle, Saved};
pub use lookup::Framed;
pub(crate) use recipe_secrets::RecipeSecrets;
pub(crate) use variables::Builtin;
pub use variables::Scope;

/// A masker that knows every secret that the project, its recipes and these cases have without starting anything.
pub fn project_masker<'a>(
    project: &Arc<Project>,
    cases: impl IntoIterator<Item = &'a Arc<Case>>,
) -> Result<Arc<Masker>, Diagnostic> {
    let masker = Arc::default();
    let context = AppContext::new(project, &masker)
        .map_err(|error| Diagnostic::error(format!("cannot create a work folder: {error}")))?;
    let scope = Scope::new(&context);
    scope.learn_secrets();
    scope.learn_secrets_of(cases);
    let mut recipes = RecipeSecrets::of(&[]);
    recipes.add_the_rest(project);
    recipes.teach(&scope);
    scope.learn_secrets_of(recipes.cases());
    Ok(masker)
}
