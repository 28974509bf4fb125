//! Finds and loads the recipes of a run.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use uat_lang::recipe::order::{self, Constraints};
use uat_lang::recipe::{Recipe, load_file};
use uat_lang::source::{Diagnostic, Diagnostics, Origin, display_name};

use super::{CONFIG_NAME, Project};

/// Recipes in play order.
#[derive(Debug, Default)]
pub struct Suite {
    pub recipes: Vec<Arc<Recipe>>,
    pub constraints: Constraints,
    /// Recipes that were not asked for, but that others come `after`.
    pub drawn_in: HashSet<Arc<str>>,
}

impl Suite {
    /// Loads the recipes under `paths`, or the project's if there are none.
    ///
    /// What is wrong goes to `found`; the suite must not be played if that has errors.
    pub fn load(project: &Project, paths: &[PathBuf], found: &mut Diagnostics) -> Self {
        Self::gather(project, paths, true, found)
    }

    /// As [`Self::load`], but having no recipes is no error.
    pub fn load_or_empty(project: &Project, paths: &[PathBuf], found: &mut Diagnostics) -> Self {
        Self::gather(project, paths, false, found)
    }

    fn gather(
        project: &Project,
        paths: &[PathBuf],
        required: bool,
        found: &mut Diagnostics,
    ) -> Self {
        let own = project.recipe_paths();
        let asked: Vec<&PathBuf> = match paths {
            [] => own.iter().collect(),
            paths => paths
                .iter()
                .flat_map(|it| {
                    if is_root(it, project) && !own.is_empty() {
                        &own[..]
                    } else {
                        std::slice::from_ref(it)
                    }
                })
                .collect(),
        };
        let mut seen = HashSet::new();
        let files = files(&asked, project, &mut seen, found);
        let mut suite = Self { recipes: load_all(&files, project, found), ..Self::default() };
        if required && suite.recipes.is_empty() && !found.has_errors() {
            found.push(no_recipes(&asked, project));
        }
        if !paths.is_empty() && !suite.missing().is_empty() {
            suite.draw_in(&own, project, &mut seen, found);
        }
        if check_ids(&suite.recipes, project, found) {
            suite.constraints = order::sort(&mut suite.recipes, found);
        }
        project.mask(found);
        suite
    }

    /// Every file that loading may read: those under `paths`, and the project's own.
    pub fn files(project: &Project, paths: &[PathBuf]) -> Vec<PathBuf> {
        let own = project.recipe_paths();
        let given = paths.iter().filter(|it| own.is_empty() || !is_root(it, project));
        let all: Vec<_> = given.chain(&own).collect();
        files(&all, project, &mut HashSet::new(), &mut Diagnostics::default())
    }

    /// The files that the recipes include or take rows from.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.recipes.iter().flat_map(|recipe| &recipe.inputs)
    }

    pub fn recipe(&self, id: &str) -> Option<&Arc<Recipe>> {
        self.recipes.iter().find(|recipe| &*recipe.id == id)
    }

    /// The ids in `after` that no loaded recipe has.
    fn missing(&self) -> HashSet<String> {
        let known: HashSet<&str> = self.recipes.iter().map(|it| &*it.id).collect();
        let wanted = self.recipes.iter().flat_map(|it| &it.file.after.0);
        wanted.filter(|id| !known.contains(id.as_str())).map(|id| id.value.clone()).collect()
    }

    /// Adds those of the project's other recipes that the loaded ones depend on.
    fn draw_in(
        &mut self,
        own: &[PathBuf],
        project: &Project,
        seen: &mut HashSet<PathBuf>,
        found: &mut Diagnostics,
    ) {
        let mut others = Vec::new();
        let mut unread = Diagnostics::default();
        for file in files(&own.iter().collect::<Vec<_>>(), project, seen, &mut unread) {
            let mut wrong = Diagnostics::default();
            match load_file(&file, &project.root, &project.flows, &mut wrong) {
                Some(recipe) => others.push(Some((recipe, wrong))),
                None => unread.append(wrong),
            }
        }
        let mut places = HashMap::new();
        for (at, (recipe, _)) in others.iter().flatten().enumerate() {
            places.entry(recipe.id.to_string()).or_insert(at);
        }
        for recipe in &self.recipes {
            places.remove(&*recipe.id);
        }
        let mut wanted: BTreeSet<_> =
            self.missing().iter().filter_map(|it| places.remove(it)).collect();
        while let Some((recipe, wrong)) = wanted.pop_first().and_then(|at| others[at].take()) {
            wanted.extend(recipe.file.after.0.iter().filter_map(|it| places.remove(it.as_str())));
            found.append(wrong);
            self.drawn_in.insert(recipe.id.clone());
            self.recipes.push(Arc::new(recipe));
        }
        if !self.missing().is_empty() {
            // The recipe that is wanted may be in a file that could not be read.
            found.append(unread);
        }
    }
}

/// The project's folder stands for the project's recipes, not for every TOML file in it.
fn is_root(path: &Path, project: &Project) -> bool {
    path.canonicalize().is_ok_and(|it| it == project.root)
}

fn load_all(files: &[PathBuf], project: &Project, found: &mut Diagnostics) -> Vec<Arc<Recipe>> {
    files
        .iter()
        .filter_map(|it| load_file(it, &project.root, &project.flows, found))
        .map(Arc::new)
        .collect()
}

fn no_recipes(asked: &[&PathBuf], project: &Project) -> Diagnostic {
    let names: Vec<_> = asked.iter().map(|it| display_name(it, &project.root)).collect();
    let place = if names.is_empty() {
        project.root.join("recipes").display().to_string()
    } else {
        names.join(", ")
    };
    Diagnostic::error(format!("no recipes found in {place}"))
        .help("a recipe is a .toml or .json file; `uat init` writes a first one")
}

/// The recipe files under `paths`, in name order, leaving out those already `seen`.
fn files(
    paths: &[&PathBuf],
    project: &Project,
    seen: &mut HashSet<PathBuf>,
    found: &mut Diagnostics,
) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        if let Err(error) = walk(path, project, seen, &mut files) {
            found.push(error);
        }
    }
    files
}

fn walk(
    path: &Path,
    project: &Project,
    seen: &mut HashSet<PathBuf>,
    files: &mut Vec<PathBuf>,
) -> Result<(), Diagnostic> {
    let unreadable = |error| {
        Diagnostic::error(format!("cannot read {}: {error}", display_name(path, &project.root)))
    };
    let real = path.canonicalize().map_err(unreadable)?;
    if !seen.insert(real.clone()) {
        return Ok(());
    }
    if !real.is_dir() {
        files.push(real);
        return Ok(());
    }
    let entries = real.read_dir().and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(unreadable)?;
    entries.sort();
    for entry in entries {
        // A link that leads nowhere may stand for a folder of recipes, which must not go unplayed.
        let may_be_folder = entry.is_dir() || !entry.exists() && entry.extension().is_none();
        if is_wanted(&entry, may_be_folder) && Some(entry.as_path()) != project.config_path() {
            walk(&entry, project, seen, files)?;
        }
    }
    Ok(())
}

/// Whether an entry of a recipe folder is a recipe, or a folder to look into.
fn is_wanted(entry: &Path, is_folder: bool) -> bool {
    let name = entry.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let wanted = if is_folder {
        name != "fixtures"
    } else {
        matches!(name.rsplit_once('.'), Some((_, "toml" | "json"))) && name != CONFIG_NAME
    };
    // Hidden files are editors' locks and backups, and uat's own output.
    wanted && !name.starts_with('.')
}

impl Project {
    /// Whether a file at `path` would be uat.toml, or be taken for a recipe.
    pub(crate) fn would_read_as_its_own(&self, path: &Path) -> bool {
        let is_recipe = |below: &Path| {
            let mut steps = below.ancestors().filter(|it| it.file_name().is_some());
            steps.all(|step| is_wanted(step, step != below))
        };
        Some(path) == self.config_path()
            || self.recipe_paths().iter().any(|it| path.strip_prefix(it).is_ok_and(is_recipe))
    }
}

/// Reports repeated ids, and says whether the recipes' own are unique.
fn check_ids(recipes: &[Arc<Recipe>], project: &Project, found: &mut Diagnostics) -> bool {
    let unique = all_unique(recipes.iter().map(|it| (&*it.id, &it.origin)), found);
    if unique {
        let fixtures = project.setup.iter().chain(&project.teardown);
        let cases =
            recipes.iter().flat_map(|it| it.setup.iter().chain(&it.teardown).chain(it.cases()));
        all_unique(fixtures.chain(cases).map(|it| (it.family.as_str(), &it.origin)), found);
    }
    unique
}

fn all_unique<'a>(
    ids: impl Iterator<Item = (&'a str, &'a Origin)>,
    found: &mut Diagnostics,
) -> bool {
    let mut first = HashMap::<&str, &Origin>::new();
    let mut unique = true;
    for (id, origin) in ids {
        match first.entry(id) {
            Entry::Vacant(entry) => drop(entry.insert(origin)),
            // The rows of `each` share their case's id.
            Entry::Occupied(it)
                if it.get().span == origin.span
                    && Arc::ptr_eq(&it.get().source, &origin.source) => {}
            Entry::Occupied(entry) => {
                unique = false;
                // An id that is missing has been reported as that.
                if !id.is_empty() && !id.ends_with('/') {
                    let first = entry.get().place();
                    let error = Diagnostic::error(format!("duplicate id `{id}`"))
                        .at(origin)
                        .help(format!("it is first used at {first}"));
                    found.push(Diagnostic { conflicts_with: Some(first), ..error });
                }
            }
        }
    }
    unique
}

#[cfg(test)]
mod tests {
    use uat_lang::source::{Source, Span};

    use super::*;

    #[test]
    fn a_repeated_id_concerns_both_files_and_none_with_a_similar_name() {
        let [first, second] = ["data.toml", "b.toml"].map(|name| Origin {
            source: Source::new(Path::new(name), name, "id = 'x'".into()),
            span: Span::default(),
        });
        let mut found = Diagnostics::default();
        assert!(!all_unique([("x", &first), ("x", &second)].into_iter(), &mut found));
        let error = found.into_sorted().remove(0);
        assert_eq!(
            ["data.toml", "b.toml", "a.toml"].map(|it| error.concerns(it)),
            [true, true, false]
        );
    }
}
