//! The temporary copy of a project, or of a part of it, in which a test is tried.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::disabled_code;
use crate::repair::files;
use crate::repair::halt::{About, Result};

/// The folders that the runners are installed in.
pub const INSTALLED: [&str; 3] = ["node_modules", ".venv", "venv"];

/// Every path that it takes is from the top of the repository.
pub struct TrialFolder {
    pub top: PathBuf,
    real: PathBuf,
    _folder: TempDir,
}

impl TrialFolder {
    /// With these `paths` of the repository at `real`, and links to what is installed for `test`.
    pub fn new(real: &Path, test: &Path, paths: &[PathBuf]) -> Result<Self> {
        let temp = std::env::temp_dir();
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).tempdir().about(&temp)?;
        let top = folder.path().canonicalize().about(&temp)?;
        let this = Self { top, real: real.to_owned(), _folder: folder };
        this.add(paths)?;
        for path in test.ancestors().skip(1).flat_map(|it| INSTALLED.map(|name| it.join(name))) {
            let (installed, link) = (real.join(&path), this.top.join(&path));
            if installed.is_dir() && !link.exists() {
                symlink(installed, &link).about(&link)?;
            }
        }
        Ok(this)
    }

    pub fn add(&self, paths: &[PathBuf]) -> Result<()> {
        self.pairs(paths).try_for_each(|(real, copy)| files::copy(&real, &copy))
    }

    /// Adds the files in a form that can be read but not run.
    pub fn add_disabled(&self, paths: &[PathBuf]) -> Result<()> {
        for (real, copy) in self.pairs(paths) {
            let content = fs::read(&real).about(&real)?;
            let file = disabled_code::AppFile {
                path: &real,
                content: &content,
                is_executable: real.metadata().about(&real)?.permissions().mode() & 0o111 != 0,
                is_beside_package_json: real.with_file_name("package.json").is_file(),
            };
            if let Some(content) = file.disabled() {
                files::make_room_for(&copy)?;
                files::remove(&copy)?;
                fs::write(&copy, content).about(&copy)?;
            }
        }
        Ok(())
    }

    /// pytest imports the packages that a test lies in, whatever the test does.
    pub fn empty_packages_around(&self, test: &Path) -> Result<()> {
        let packages = test.ancestors().skip(1).map(|it| self.top.join(it).join("__init__.py"));
        packages.filter(|it| it.is_file()).try_for_each(|it| files::write(&it, ""))
    }

    /// Does `work` while these files have these texts.
    pub fn with_texts<T>(
        &self,
        texts: &[(PathBuf, String)],
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let places = || texts.iter().map(|(path, text)| (self.top.join(path), text));
        let before: Vec<_> = places().map(|(file, _)| (fs::read(&file).ok(), file)).collect();
        places().try_for_each(|(file, text)| files::write(&file, text))?;
        let done = work()?;
        for (content, file) in before {
            content.map_or_else(|| files::remove(&file), |it| files::write(&file, it))?;
        }
        Ok(done)
    }

    /// Each real file with the place of its copy.
    fn pairs(&self, paths: &[PathBuf]) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        // The copy only links to what is installed, so a write there would reach the real file.
        let is_linked =
            |path: &Path| path.ancestors().skip(1).any(|it| self.top.join(it).is_symlink());
        let wanted = paths.iter().filter(move |it| self.real.join(it).is_file() && !is_linked(it));
        wanted.map(|it| (self.real.join(it), self.top.join(it)))
    }
}
