//! Sets a project up for uat. It adds what is missing, and changes nothing that is there.

mod config;
mod first_recipe;
mod route;
pub mod schema;
mod survey;
mod world;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use uat_engine::project::detect::Undetected;
use uat_engine::project::{CONFIG_NAME, Overrides, Project, Suite};
use uat_lang::recipe::load_file;
use uat_lang::source::{self, Diagnostics, Source, display_name};

use self::schema::Subject;
use self::survey::Survey;

const RECIPES: &str = "recipes";
/// For a project whose `recipes` folder is about something else.
const OTHER_RECIPES: &str = "uat-recipes";
const IGNORE_FILE: &str = ".gitignore";

#[derive(Debug)]
pub struct Done {
    /// Nothing if uat.toml was there already.
    pub detection: Option<Result<Survey, Undetected>>,
    pub files: Vec<(Change, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Wrote,
    AddedTo,
    Kept,
}

#[derive(Debug, thiserror::Error)]
pub enum InitError {
    #[error("cannot write {name}: {source}")]
    Unwritable { name: String, source: io::Error },
    #[error("{CONFIG_NAME} has errors")]
    Config(Diagnostics),
}

/// `root` must be canonical.
pub fn init(root: &Path) -> Result<Done, InitError> {
    let detection = Survey::of(root);
    let has_config = root.join(CONFIG_NAME).symlink_metadata().is_ok();
    let write = |name: &str, text: &str| {
        let change = create(&root.join(name), text).map_err(unwritable(name))?;
        Ok((change, name.to_owned()))
    };

    let own_folder = is_foreign(&root.join(RECIPES)).then_some(OTHER_RECIPES);
    let mut files = vec![write(CONFIG_NAME, &config::text(detection.as_ref(), own_folder))?];
    let overrides = Overrides { config: Some(root.join(CONFIG_NAME)), ..Overrides::default() };
    let project = Project::load(overrides, None).map_err(InitError::Config)?;
    let suite = Suite::load(&project, &[], &mut Diagnostics::default());
    if let Some(recipe) = suite.recipes.first() {
        files.push((Change::Kept, recipe.origin.source.name.to_string()));
    } else {
        let named = project.recipe_paths().into_iter().next();
        let path = match named.unwrap_or_else(|| root.join(RECIPES)) {
            file if file.extension().is_some_and(|it| it == "toml") => file,
            folder => folder.join("smoke.toml"),
        };
        let name = display_name(&path, root);
        let text = first_recipe::text(&project.app, detection.as_ref().ok(), &name);
        files.push(write(&name, &text)?);
    }
    for subject in [Subject::Config, Subject::Recipe] {
        files.push(write(
            subject.file(),
            &format!("{:#}\n", schema::of(Some(subject), &schema::built_in())),
        )?);
    }
    let change = ignore_runs(&root.join(IGNORE_FILE)).map_err(unwritable(IGNORE_FILE))?;
    files.push((change, IGNORE_FILE.to_owned()));
    Ok(Done { detection: (!has_config).then_some(detection), files })
}

fn unwritable(name: &str) -> impl FnOnce(io::Error) -> InitError {
    move |source| InitError::Unwritable { name: name.to_owned(), source }
}

/// Whether `recipes` is a file, or has TOML or JSON files of which none is a recipe.
fn is_foreign(recipes: &Path) -> bool {
    let entries = ignore::WalkBuilder::new(recipes).standard_filters(false).hidden(true).build();
    let is_data = |path: &Path| path.extension().is_some_and(|it| it == "toml" || it == "json");
    let data: Vec<_> = entries.flatten().filter(|it| is_data(it.path())).collect();
    let is_recipe = |path: &Path| {
        let mut found = Diagnostics::default();
        let recipe = load_file(path, recipes, &Arc::default(), &mut found);
        let has_checks =
            recipe.is_some_and(|it| it.cases().any(|case| case.checks().next().is_some()));
        // One that does not parse may be a recipe with a slip in it, which must not be hidden.
        let is_broken = Source::read(path, recipes).is_ok_and(|it| source::parse(&it).is_err());
        has_checks || is_broken || !found.has_errors()
    };
    recipes.is_file() || !data.is_empty() && !data.iter().any(|it| is_recipe(it.path()))
}

/// Writes a file unless anything has its name, a broken link included.
fn create(path: &Path, text: &str) -> io::Result<Change> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = match fs::File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(Change::Kept),
        other => other?,
    };
    // A later `init` would keep half a file.
    file.write_all(text.as_bytes()).inspect_err(|_| drop(fs::remove_file(path)))?;
    Ok(Change::Wrote)
}

/// Adds `.uat/` to a .gitignore, in that file's line endings.
fn ignore_runs(path: &Path) -> io::Result<Change> {
    if create(path, ".uat/\n")? == Change::Wrote {
        return Ok(Change::Wrote);
    }
    let bytes = fs::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let names_it = |line: &str| line.trim_matches(['\u{feff}', ' ', '!', '*', '/']) == ".uat";
    // Git cannot read UTF-16, and a line of UTF-8 would ruin it for the editor too.
    if text.lines().any(names_it) || bytes.contains(&0) {
        return Ok(Change::Kept);
    }
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { end };
    OpenOptions::new().append(true).open(path)?.write_all(format!("{gap}.uat/{end}").as_bytes())?;
    Ok(Change::AddedTo)
}
