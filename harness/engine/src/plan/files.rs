//! The JSON Schemas and snapshots that expectations name.

use std::collections::HashMap;
use std::sync::Arc;

use uat_lang::check::{Expectation, Files, Schema, Snapshot};
use uat_lang::source::{self, Diagnostic, Diagnostics, Located, Source};

use crate::project::Project;

#[derive(Default)]
pub(crate) struct NamedFiles {
    /// By the file that the expectation stands in, and then by the name that it gives.
    schemas: HashMap<Arc<str>, HashMap<String, Schema>>,
}

impl NamedFiles {
    pub fn load(
        &mut self,
        expectation: &Located<Expectation>,
        project: &Project,
    ) -> Result<(), Diagnostics> {
        let Some(file) = expectation.schema_file() else { return Ok(()) };
        let schemas = self.schemas.entry(expectation.origin.source.name.clone()).or_default();
        if schemas.contains_key(file) {
            return Ok(());
        }
        let path = project.schema_path(file, &expectation.origin);
        let source = Source::read(&path, &project.root).map_err(|it| it.at(&expectation.origin))?;
        let schema = Schema::new(&source::parse(&source)?.to_json()).map_err(|cause| {
            let message = format!("{} is not a JSON Schema that uat can use: {cause}", source.name);
            Diagnostic::error(message).at(&expectation.origin)
        })?;
        schemas.insert(file.to_owned(), schema);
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
        Err(format!("{name} was not read"))
    }
}
