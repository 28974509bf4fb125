//! The JSON Schemas and snapshots that expectations name.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;
use uat_lang::check::{Expectation, Files, Schema, Snapshot};
use uat_lang::recipe::{Check, fixed_text};
use uat_lang::source::{Diagnostic, Diagnostics, Located, Origin, SchemaBundle, Source};

use super::snapshots::Snapshots;
use crate::project::Project;

pub(crate) struct NamedFiles {
    /// By the file that the expectation stands in, and then by the name that it gives.
    schemas: HashMap<Arc<str>, HashMap<String, Schema>>,
    pub snapshots: Snapshots,
}

impl NamedFiles {
    pub fn new(project: &Project) -> Self {
        Self { schemas: HashMap::new(), snapshots: Snapshots::new(&project.root) }
    }

    pub fn load(&mut self, check: &Check, project: &Project, found: &mut Diagnostics) {
        for expectation in &check.expect {
            found.keep(self.load_schema(expectation, project));
            found.keep(check_snapshot_name(expectation, check, project));
        }
    }

    fn load_schema(
        &mut self,
        expectation: &Located<Expectation>,
        project: &Project,
    ) -> Result<(), Diagnostics> {
        let (Some(name), origin) = (expectation.schema_file(), &expectation.origin) else {
            return Ok(());
        };
        let schemas = self.schemas.entry(origin.source.name.clone()).or_default();
        if schemas.contains_key(name) {
            return Ok(());
        }
        let (path, pointer) = schema_place(name, origin, project);
        let bundle = SchemaBundle::new(&project.root).read(&path, pointer);
        let schema =
            Schema::new(&bundle.map_err(|found| found.placed_at(origin))?).map_err(|cause| {
                let message = format!("{name} is not a JSON Schema that uat can use: {cause}");
                Diagnostic::error(message).at(origin)
            })?;
        schemas.insert(name.to_owned(), schema);
        Ok(())
    }

    /// The files as an expectation written in `source` names them.
    pub fn seen_from<'a>(&'a self, source: &'a Source) -> impl Files {
        SeenFrom { files: self, source }
    }
}

struct SeenFrom<'a> {
    files: &'a NamedFiles,
    source: &'a Source,
}

impl Files for SeenFrom<'_> {
    fn schema(&self, name: &str) -> Option<&Schema> {
        self.files.schemas.get(&self.source.name)?.get(name)
    }

    fn snapshot(&self, name: &str) -> Result<Arc<Snapshot>, String> {
        self.files.snapshots.get(name)
    }
}

/// The files that these checks are judged by: snapshots, schemas, and what those refer to.
pub fn files_judged_by<'a>(
    checks: impl Iterator<Item = &'a Check>,
    project: &Project,
) -> IndexSet<PathBuf> {
    let (mut files, mut read) = (IndexSet::new(), HashSet::new());
    for check in checks {
        files.extend(snapshot_names(check).map(|name| project.root.join(name)));
        for it in &check.expect {
            let place = it.schema_file().map(|name| schema_place(name, &it.origin, project));
            if let Some((path, pointer)) = place.filter(|place| read.insert(place.clone())) {
                let mut bundle = SchemaBundle::new(&project.root);
                // What is wrong with it is told when the run is prepared.
                let _ = bundle.read(&path, pointer);
                files.extend(bundle.into_files().chain([path]));
            }
        }
    }
    files
}

pub(crate) fn snapshot_names(check: &Check) -> impl Iterator<Item = String> {
    check.expect.iter().filter_map(|it| fixed_text(&check.frames, it.snapshot_file()?))
}

/// A schema's file, found from the project's folder or else beside the recipe, and the pointer into it.
fn schema_place<'a>(name: &'a str, named_at: &Origin, project: &Project) -> (PathBuf, &'a str) {
    let find = |file: &str| {
        let (own, beside) = (project.root.join(file), named_at.source.path.with_file_name(file));
        if !own.exists() && beside.exists() { beside } else { own }
    };
    match name.split_once('#') {
        Some((file, pointer)) if !find(name).exists() => (find(file), pointer),
        _ => (find(name), ""),
    }
}

/// A snapshot may be written, so its place must be known beforehand, and be no other file's.
fn check_snapshot_name(
    expectation: &Located<Expectation>,
    check: &Check,
    project: &Project,
) -> Result<(), Diagnostic> {
    let Some(template) = expectation.snapshot_file() else { return Ok(()) };
    let error = |message: String, help: &str| {
        Err(Diagnostic::error(message).at(&expectation.origin).help(help))
    };
    let Some(name) = fixed_text(&check.frames, template) else {
        let help = "only `with` and the rows of `each` can fill its placeholders";
        return error("the path of a snapshot must be known before the run".into(), help);
    };
    if name.starts_with('/') || name.split('/').any(|part| part == "..") {
        let help = "its path starts from the project's folder, as in snapshots/order.json";
        return error(format!("the snapshot {name} is outside the project"), help);
    }
    if project.would_read_as_its_own(&project.root.join(&name)) {
        let help = "keep it outside the recipes' folder, as in snapshots/, or under fixtures/";
        return error(
            format!("the snapshot {name} would be read as a recipe or as uat.toml"),
            help,
        );
    }
    Ok(())
}
