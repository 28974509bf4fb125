//! Keeps secrets out of what a tester typed.

use uat_lang::check::Masker;

/// Hides the known secrets, and the password of any URL in the note itself.
pub(super) fn mask(note: &mut String, masker: &Masker) {
    masker.mask_in_place(note);
    // A half-typed password must not become a secret of the whole run.
    let own = Masker::default();
    own.add_url_passwords(&note.as_str().into());
    own.mask_in_place(note);
}
