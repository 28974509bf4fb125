//! Keeps secrets out of what a tester typed.

use std::sync::Arc;

use uat_engine::project::Project;
use uat_engine::scope::{AppContext, Scope};
use uat_lang::check::Masker;
use uat_lang::source::Diagnostic;

/// A masker that knows every secret that the project has without starting anything.
pub fn project_masker(project: &Arc<Project>) -> Result<Arc<Masker>, Diagnostic> {
    let masker = Arc::default();
    let context = AppContext::new(project, &masker)
        .map_err(|error| Diagnostic::error(format!("cannot create a work folder: {error}")))?;
    learn(&Scope::new(&context));
    Ok(masker)
}

/// A tester may paste any secret of the project, whether or not this recipe uses it.
pub(super) fn learn(scope: &Scope) {
    let context = &scope.context;
    scope.learn_secrets();
    for name in context.project.vars.keys() {
        scope.get(name);
    }
    let settings = context.project.verifiers.iter().flat_map(|verifier| &verifier.settings);
    for value in settings.filter_map(|(_, value)| value.render(&|name| scope.get(name)).ok()) {
        context.masker.add_url_passwords(&value);
    }
}

/// Hides the known secrets, and the password of any URL in the note itself.
pub(super) fn mask(note: &mut String, masker: &Masker) {
    masker.mask_in_place(note);
    // A half-typed password must not become a secret of the whole run.
    let own = Masker::default();
    own.add_url_passwords(&note.as_str().into());
    own.mask_in_place(note);
}
