//! Paths as a report shows them: relative to where its reader stands.

use std::env;
use std::path::{Path, PathBuf};

use uat_record::{Place, Quote, RunRecord};

pub struct Paths {
    root: PathBuf,
    base: PathBuf,
}

impl Paths {
    pub fn from_working_directory(record: &RunRecord) -> Self {
        Self::from_folder(record, &env::current_dir().unwrap_or_default())
    }

    pub fn from_folder(record: &RunRecord, base: &Path) -> Self {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Self { root: real(Path::new(&record.run.root)), base: real(base) }
    }

    /// Relative if it lies under the base, else as it is.
    pub fn show(&self, path: &Path) -> String {
        match path.strip_prefix(&self.base) {
            Ok(inner) if inner.as_os_str().is_empty() => ".".to_owned(),
            inner => inner.unwrap_or(path).display().to_string(),
        }
    }

    pub fn place(&self, place: &Place) -> Place {
        Place { file: self.show(&self.root.join(&*place.file)).into(), ..*place }
    }

    pub fn quote(&self, quote: &Quote) -> Quote {
        Quote { place: self.place(&quote.place), ..quote.clone() }
    }
}
