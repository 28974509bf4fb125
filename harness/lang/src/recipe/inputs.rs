//! The other files that a recipe or uat.toml is made of: included flows, and rows.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::source::{At, Diagnostic, Reporter, Source, display_name};

/// Reads such files, and keeps a list of them.
#[derive(Debug, Clone)]
pub struct Inputs {
    root: PathBuf,
    paths: Vec<PathBuf>,
}

impl Inputs {
    /// Paths start from `root`, the project's folder.
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), paths: Vec::new() }
    }

    /// Each file once, also one that could not be read.
    pub fn into_paths(self) -> Vec<PathBuf> {
        self.paths
    }

    pub(super) fn append(&mut self, other: Self) {
        for path in other.paths {
            self.note(path);
        }
    }

    fn note(&mut self, path: PathBuf) {
        if !self.paths.contains(&path) {
            self.paths.push(path);
        }
    }

    pub(super) fn resolve(&self, written: &str) -> PathBuf {
        let path = self.root.join(written);
        path.canonicalize().unwrap_or(path)
    }

    pub(super) fn name(&self, path: &Path) -> String {
        display_name(path, &self.root)
    }

    pub(super) fn read(
        &mut self,
        written: &At<String>,
        reporter: &mut Reporter,
    ) -> Option<Arc<Source>> {
        let path = self.resolve(written);
        self.note(path.clone());
        let explain = |error: Diagnostic| {
            let beside = reporter.source.path.with_file_name("").join(&written.value);
            let help = (!path.exists() && beside.exists()).then(|| {
                format!("paths start from the project's folder: write \"{}\"", self.name(&beside))
            });
            reporter.push(error.at(&reporter.origin(written.span)).maybe_help(help));
        };
        Source::read(&path, &self.root).map_err(explain).ok()
    }
}
