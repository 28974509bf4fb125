//! Saves all of an import's recipes or none, and never in place of a file.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use uat_lang::source::{Diagnostic, Diagnostics};

use crate::{Finished, Import};

#[derive(Debug)]
pub enum SaveError {
    /// Something is in the way.
    Refused(Diagnostics),
    Unwritable(String),
}

pub fn save(import: &Import, out: &Path) -> Result<(), SaveError> {
    let mut found = Diagnostics::default();
    if out.exists() && !out.is_dir() {
        found.push(Diagnostic::error(format!("{} is not a folder", out.display())));
    }
    for recipe in import.recipes.iter().filter(|it| it.path.symlink_metadata().is_ok()) {
        let error = Diagnostic::error(format!("{} is there already", recipe.path.display()));
        found.push(error.help("nothing was written; move it away, or choose another --out"));
    }
    found.bail().map_err(SaveError::Refused)?;

    let new_folders: Vec<_> = out.ancestors().take_while(|it| !it.exists()).collect();
    let mut written = Vec::new();
    let outcome = fs::create_dir_all(out).map_err(|error| (out, error)).and_then(|()| {
        import.recipes.iter().try_for_each(|recipe| {
            create(recipe, out).map_err(|error| (&*recipe.path, error))?;
            written.push(&recipe.path);
            Ok(())
        })
    });
    outcome.map_err(|(path, error)| {
        // The first error is the one to tell.
        for path in written {
            let _ = fs::remove_file(path);
        }
        for folder in new_folders {
            let _ = fs::remove_dir(folder);
        }
        SaveError::Unwritable(format!("cannot write {}: {error}", path.display()))
    })
}

fn create(recipe: &Finished, out: &Path) -> io::Result<()> {
    let mut temporary = tempfile::Builder::new()
        .prefix(".uat-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(out)
        .map_err(|error| io::Error::from(error.kind()))?;
    temporary.as_file_mut().write_all(recipe.toml.as_bytes())?;
    temporary.persist_noclobber(&recipe.path)?;
    Ok(())
}
