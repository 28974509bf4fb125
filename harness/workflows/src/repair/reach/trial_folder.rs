//! The temporary copy of a project, or of a part of it, in which a test is tried.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use tempfile::TempDir;

use super::disabled_code;
use crate::repair::files;
use crate::repair::halt::{About, Result};

/// The folders that the runners are installed in.
const INSTALLED: [&str; 3] = ["node_modules", ".venv", "venv"];
/// How far an ignored folder is searched. A larger one holds a build or dependencies.
const MOST_SEARCHED: usize = 2000;
/// How much ignored data is copied, smallest file first.
const MOST_DATA_BYTES: u64 = 32 << 20;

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
        for path in installed_for(test) {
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
            let metadata = real.metadata().about(&real)?;
            if let Some(content) = disabled_code::of(&real, &content, is_executable(&metadata)) {
                files::make_room_for(&copy)?;
                files::remove(&copy)?;
                fs::write(&copy, content).about(&copy)?;
                fs::set_permissions(&copy, metadata.permissions()).about(&copy)?;
            }
        }
        Ok(())
    }

    /// Adds the `wanted` data among these ignored files, and in these ignored folders.
    pub fn add_data(&self, ignored: &[PathBuf], wanted: impl Fn(&Path) -> bool) {
        let is_installed = |it: &Path| INSTALLED.iter().any(|name| it.ends_with(name));
        let mut found = Vec::new();
        for place in ignored.iter().filter(|it| !is_installed(it)) {
            let walk = WalkBuilder::new(self.real.join(place)).standard_filters(false).build();
            for file in walk.take(MOST_SEARCHED).flatten().map(DirEntry::into_path) {
                let Ok(metadata) = file.metadata() else { continue };
                if disabled_code::is_data(&file) && !is_executable(&metadata) && wanted(&file) {
                    found.push((metadata.len(), file));
                }
            }
        }
        found.sort();
        let mut bytes = 0;
        for (length, file) in found {
            bytes += length;
            if let (..=MOST_DATA_BYTES, Ok(path)) = (bytes, file.strip_prefix(&self.real)) {
                // One that cannot be read is of no use to a test either.
                let _ = self.add(&[path.to_owned()]);
            }
        }
    }

    /// Takes away each node_modules with a program that is one of these real files, as in a workspace.
    pub fn unlink_programs_of(&self, test: &Path, paths: &[PathBuf]) -> Result<()> {
        let real = self.real.canonicalize().about(&self.real)?;
        let is_own = |program: PathBuf| {
            program.strip_prefix(&real).is_ok_and(|it| paths.iter().any(|path| path == it))
        };
        for link in installed_for(test).map(|it| self.top.join(it)).filter(|it| it.is_symlink()) {
            let programs = link.join(".bin").read_dir().into_iter().flatten().flatten();
            if programs.filter_map(|it| it.path().canonicalize().ok()).any(is_own) {
                files::remove(&link)?;
            }
        }
        Ok(())
    }

    /// What keeps Python's tools to this folder. `paths` are all of the project's.
    pub fn variables<'a>(
        &self,
        paths: impl Iterator<Item = &'a PathBuf>,
    ) -> Vec<(&'static str, String)> {
        let manifests =
            paths.filter(|it| it.ends_with("pyproject.toml") || it.ends_with("setup.py"));
        let homes = manifests.filter_map(|it| it.parent());
        let inherited = std::env::var_os("PYTHONPATH");
        let places = homes.flat_map(|it| [it.join("src"), it.to_owned()]);
        // The modules of a package would hide the standard library's of the same names.
        let places = places.filter(|it| !self.real.join(it).join("__init__.py").exists());
        let places = places.map(|it| self.top.join(it));
        let places = places.chain(inherited.iter().flat_map(std::env::split_paths));
        let places = std::env::join_paths(places).unwrap_or_default();
        vec![
            // Ahead of an editable install, which leads to the real code.
            ("PYTHONPATH", places.to_string_lossy().into_owned()),
            // `uv run` and pip would install this folder into the real environment.
            ("UV_PROJECT_ENVIRONMENT", self.top.join(".uat/uv").display().to_string()),
            ("PIP_DRY_RUN", "1".to_owned()),
        ]
    }

    /// pytest imports the packages that a test lies in, whatever the test does.
    pub fn empty_packages_around(&self, test: &Path) -> Result<()> {
        let packages = test.ancestors().skip(1).map(|it| self.top.join(it).join("__init__.py"));
        packages.filter(|it| it.is_file()).try_for_each(|it| files::write(&it, ""))
    }

    pub fn write(&self, texts: Vec<(PathBuf, String)>) -> Result<()> {
        let mut own = texts.into_iter().filter(|(path, _)| !self.is_linked(path));
        own.try_for_each(|(path, text)| files::write(&self.top.join(path), text))
    }

    /// The copy only links to what is installed, so a write there would reach the real file.
    fn is_linked(&self, path: &Path) -> bool {
        path.ancestors().skip(1).any(|it| self.top.join(it).is_symlink())
    }

    /// Each real file with the place of its copy.
    fn pairs(&self, paths: &[PathBuf]) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let wanted = paths.iter().filter(|it| self.real.join(it).is_file() && !self.is_linked(it));
        wanted.map(|it| (self.real.join(it), self.top.join(it)))
    }
}

fn is_executable(file: &fs::Metadata) -> bool {
    file.permissions().mode() & 0o111 != 0
}

fn installed_for(test: &Path) -> impl Iterator<Item = PathBuf> {
    test.ancestors().skip(1).flat_map(|it| INSTALLED.map(|name| it.join(name)))
}
