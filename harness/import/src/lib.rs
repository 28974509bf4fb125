//! Turns other tools' files into recipes.
//!
//! Each format has a module that gives [`draft::Recipe`]s. What follows is the same for all of them:
//! ids, secrets, the TOML, reading it back, saving it and the summary.
//!
//! This crate is a part of the `uat` binary, and not a public interface: any release may change it.

pub mod draft;
mod format;
mod http_file;
mod hurl;
mod json_body;
mod layout;
mod lost;
pub mod names;
mod openapi;
mod postman;
mod raw_urls;
mod save;
pub mod script;
mod secrets;
mod summary;
pub mod text;

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use uat_lang::recipe::{self, load_source};
use uat_lang::source::{Diagnostic, Diagnostics, Source, display_name};

use self::names::Unique;
pub use self::save::{SaveError, save};
use self::secrets::Secrets;
pub use self::summary::summary;

/// What an importer knows beside its own file.
#[derive(Debug, Default)]
pub struct Context {
    /// The project's folder, as an absolute path. A recipe's paths start from it.
    pub root: PathBuf,
    /// The file of `--env`.
    pub env: Option<Arc<Source>>,
    /// The environment to take, where that file has several.
    pub env_name: Option<String>,
    /// Reads the method and path of each request that the project in a folder already sends.
    pub requests: Option<ReadRequests>,
}

type ReadRequests = fn(&Path) -> Result<Vec<(String, String)>, Diagnostics>;

impl Context {
    /// How a recipe names the file that `source` calls `written`, which starts from its own folder.
    pub fn file(&self, source: &Source, written: &str) -> String {
        let beside = source.path.canonicalize().unwrap_or_else(|_| source.path.clone());
        let mut path = PathBuf::new();
        for part in beside.with_file_name("").join(written).components() {
            if part != Component::ParentDir || !path.pop() {
                path.push(part);
            }
        }
        display_name(&path, &self.root)
    }
}

/// A recipe that is ready to be saved.
#[derive(Debug)]
pub struct Finished {
    pub draft: draft::Recipe,
    pub path: PathBuf,
    pub toml: String,
    /// The variables that it uses and does not set.
    pub needs: Vec<String>,
}

/// All that one `uat import` makes.
#[derive(Debug)]
pub struct Import {
    pub recipes: Vec<Finished>,
    secrets: Secrets,
}

/// Translates the files into recipes for the folder `out`, and writes nothing.
pub fn translate(files: &[PathBuf], out: &Path, context: &Context) -> Result<Import, Diagnostics> {
    let mut found = Diagnostics::default();
    let mut import = Import { recipes: Vec::new(), secrets: Secrets::default() };
    // A file named uat.toml is no recipe.
    let mut ids = Unique::without(&["uat"], '-');
    for file in files {
        let Some(source) = found.keep(Source::read(file, &context.root)) else { continue };
        let drafts = format::read(&source, context).map_err(secrets::hide_in_errors);
        for mut draft in found.keep(drafts).unwrap_or_default() {
            draft.id = ids.take(&names::id(&draft.id, "imported"));
            import.secrets.lift(&mut draft, &source, context);
            lost::guard(&mut draft);
            match draft.like {
                None => raw_urls::keep(&mut draft),
                Some("hurl") => hurl::outside::give_types(&mut draft),
                Some(_) => {}
            }
            let (path, toml) = (out.join(format!("{}.toml", draft.id)), layout::toml(&draft));
            let Some(read) = found.keep(read_back(&path, &toml, &source, context)) else {
                continue;
            };
            import.recipes.push(Finished { draft, path, toml, needs: summary::needs(&read) });
        }
    }
    found.bail().map(|()| import)
}

fn read_back(
    path: &Path,
    toml: &str,
    original: &Source,
    context: &Context,
) -> Result<recipe::Recipe, Diagnostics> {
    let source = Source::new(path, &display_name(path, &context.root), toml.to_owned());
    let mut found = Diagnostics::default();
    match load_source(&source, &context.root, &Arc::default(), &mut found) {
        Some(recipe) if !found.has_errors() => Ok(recipe),
        _ => {
            found.push(Diagnostic::error(format!("{} gives no valid recipe", original.name)));
            Err(found)
        }
    }
}
