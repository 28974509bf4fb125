//! The temporary copy of a project, or of a part of it, in which a test is tried.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::disabled_code::Stops;
use super::marks::private_folder;
use crate::repair::files;
use crate::repair::halt::{About, Result};

/// The folders that the runners are installed in.
const INSTALLED: [&str; 3] = [NODE_MODULES, ".venv", "venv"];
const NODE_MODULES: &str = "node_modules";
/// How far an ignored folder is searched. A larger one holds a build or dependencies.
const MOST_SEARCHED: usize = 2000;
/// How much of what is ignored is copied, smallest file first.
const MOST_IGNORED_BYTES: u64 = 32 << 20;

/// What the copy has of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Whole,
    Stopped,
}

/// Every path that it takes is from the top of the repository.
pub struct TrialFolder {
    pub top: PathBuf,
    real: PathBuf,
    /// The links to what is installed.
    installed: Vec<PathBuf>,
    stops: Stops,
    _folder: TempDir,
}

impl TrialFolder {
    /// With these `paths` of the repository at `real`.
    pub fn new(real: &Path, paths: &[PathBuf], stops: Stops) -> Result<Self> {
        let temp = std::env::temp_dir();
        let folder = private_folder(&temp)?;
        let top = folder.path().canonicalize().about(&temp)?;
        let this =
            Self { top, real: real.to_owned(), installed: Vec::new(), stops, _folder: folder };
        this.pairs(paths).try_for_each(|(real, copy)| files::copy(&real, &copy))?;
        Ok(this)
    }

    /// Files, and links to folders. Some have `other_texts` in the place of their own.
    pub fn add_as(
        &self,
        form: Form,
        paths: &[PathBuf],
        other_texts: &[(PathBuf, String)],
    ) -> Result<()> {
        for (real, copy) in self.pairs(paths) {
            let content = match other_texts.iter().find(|it| self.real.join(&it.0) == real) {
                Some((_, text)) => text.clone().into_bytes(),
                None => fs::read(&real).about(&real)?,
            };
            let metadata = real.metadata().about(&real)?;
            let content = match form {
                Form::Whole => Some(content.into()),
                Form::Stopped => self.stops.put_into(&real, &content, is_executable(&metadata)),
            };
            if let Some(content) = content {
                put(&copy, &content, &metadata)?;
            }
        }
        paths.iter().try_for_each(|it| self.add_link_to_folder(it))
    }

    /// If the real path is a link to a folder, and a relative one, which so leads into the copy.
    fn add_link_to_folder(&self, path: &Path) -> Result<()> {
        let (real, link) = (self.real.join(path), self.top.join(path));
        match real.read_link() {
            Ok(target)
                if target.is_relative()
                    && real.is_dir()
                    && !self.is_linked(path)
                    && !link.is_symlink() =>
            {
                files::make_room_for(&link)?;
                symlink(target, &link).about(&link)
            }
            _ => Ok(()),
        }
    }

    /// Links to what is installed beside these files or above them, and to any other virtual
    /// environment among the `ignored`.
    pub fn link_installed<'a>(
        &mut self,
        files: impl Iterator<Item = &'a PathBuf>,
        ignored: &[PathBuf],
    ) -> Result<()> {
        let folders: BTreeSet<_> = files.flat_map(|it| it.ancestors().skip(1)).collect();
        let usual = folders.into_iter().flat_map(|it| INSTALLED.map(|name| it.join(name)));
        let others = ignored.iter().filter(|it| self.real.join(it).join("pyvenv.cfg").exists());
        let paths: Vec<PathBuf> = usual.chain(others.map(|it| it.components().collect())).collect();
        for path in paths {
            let (installed, link) = (self.real.join(&path), self.top.join(&path));
            if installed.is_dir() && !link.exists() && !self.is_linked(&path) {
                files::make_room_for(&link)?;
                symlink(installed, &link).about(&link)?;
                self.installed.push(link);
            }
        }
        Ok(())
    }

    /// Adds those among these ignored files, and in these ignored folders, that are given a form.
    pub fn add_ignored(&self, ignored: &[PathBuf], form_of: impl Fn(&Path) -> Option<Form>) {
        let is_installed = |it: &Path| {
            INSTALLED.iter().any(|name| it.ends_with(name))
                || self.installed.contains(&self.top.join(it))
        };
        let mut found = Vec::new();
        for place in ignored.iter().filter(|it| !is_installed(it) && !self.is_linked(it)) {
            if self.real.join(place).is_dir() {
                // A test may write there.
                let _ = fs::create_dir_all(self.top.join(place));
            }
            for file in nearest_in(self.real.join(place)) {
                let Ok(metadata) = file.metadata() else { continue };
                if metadata.is_file()
                    && let Some(form) = form_of(&file)
                {
                    found.push((metadata, file, form));
                }
            }
        }
        found.sort_by(|one, other| (one.0.len(), &one.1).cmp(&(other.0.len(), &other.1)));
        let mut bytes = 0;
        for (metadata, file, form) in found {
            bytes += metadata.len();
            let Ok(path) = file.strip_prefix(&self.real) else { continue };
            // One that cannot be read is of no use to a test either.
            if bytes <= MOST_IGNORED_BYTES {
                let _ = self.add_as(form, &[path.to_owned()], &[]);
            } else {
                self.add_stop_for_program(&file);
            }
        }
    }

    /// Those that cargo has built beside these manifests. Its folder is not among the ignored ones.
    pub fn add_stops_for_cargo<'a>(&self, manifests: impl Iterator<Item = &'a PathBuf>) {
        let targets = manifests.map(|it| self.real.join(it).with_file_name("target"));
        let folders = targets.flat_map(|it| ["debug", "release"].map(|name| it.join(name)));
        for entry in folders.flat_map(fs::read_dir).flatten().flatten() {
            self.add_stop_for_program(&entry.path());
        }
    }

    /// If this real file is one.
    fn add_stop_for_program(&self, file: &Path) {
        if let (Ok(metadata), Ok(path)) = (file.metadata(), file.strip_prefix(&self.real))
            && metadata.is_file()
            && is_executable(&metadata)
            && !self.is_linked(path)
        {
            let _ = put(&self.top.join(path), self.stops.program().as_bytes(), &metadata);
        }
    }

    /// Has the packages and programs of a workspace, which node_modules links to, lead into the copy.
    pub fn relink_workspaces(&self, is_spared: &dyn Fn(&str) -> bool) -> Result<()> {
        let real = self.real.canonicalize().about(&self.real)?;
        let mut links = self.installed.iter().filter(|it| it.ends_with(NODE_MODULES));
        links.try_for_each(|it| self.relink(it, &real, is_spared))
    }

    /// Puts a folder of links in the place of this link to a folder.
    fn relink(&self, link: &Path, real_top: &Path, is_spared: &dyn Fn(&str) -> bool) -> Result<()> {
        let entries = link.read_link().and_then(fs::read_dir).about(link)?;
        files::remove(link)?;
        fs::create_dir(link).about(link)?;
        for entry in entries.flatten() {
            let (name, target) =
                (entry.file_name(), entry.path().canonicalize().unwrap_or_default());
            let own = target
                .strip_prefix(real_top)
                .ok()
                .filter(|it| !it.iter().any(|it| it == NODE_MODULES));
            let own = own.filter(|_| !is_spared(&name.to_string_lossy()));
            let inner = link.join(&name);
            symlink(own.map_or(entry.path(), |it| self.top.join(it)), &inner).about(&inner)?;
            let is_group = name == ".bin" || name.as_encoded_bytes().starts_with(b"@");
            if is_group && own.is_none() && target.is_dir() {
                self.relink(&inner, real_top, is_spared)?;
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

/// This path and what lies in it, level by level, since a build's programs are near its top.
fn nearest_in(path: PathBuf) -> impl Iterator<Item = PathBuf> {
    let mut unseen = VecDeque::from([path]);
    let all = std::iter::from_fn(move || {
        let path = unseen.pop_front()?;
        if !path.is_symlink() && unseen.len() < MOST_SEARCHED {
            unseen.extend(path.read_dir().into_iter().flatten().flatten().map(|it| it.path()));
        }
        Some(path)
    });
    all.take(MOST_SEARCHED)
}

fn put(copy: &Path, content: &[u8], real: &fs::Metadata) -> Result<()> {
    files::make_room_for(copy)?;
    files::remove(copy)?;
    fs::write(copy, content).about(copy)?;
    fs::set_permissions(copy, real.permissions()).about(copy)
}

pub fn is_executable(file: &fs::Metadata) -> bool {
    file.permissions().mode() & 0o111 != 0
}
