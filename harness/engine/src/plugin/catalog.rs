//! Finds the plugins that a project may use. Beyond what was installed with `uat`, nothing is
//! loaded from a folder that nobody named.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use uat_lang::check::Masker;
use uat_lang::source::{Diagnostic, Diagnostics, Origin};
use uat_plugin_api::{Description, ErrorKind};

use super::linked::{self, Linked};
use super::{CallError, Connection, Transport, own_kinds};
use crate::project::Project;

const PATH_VARIABLE: &str = "UAT_PLUGIN_PATH";

/// Where a plugin's code is.
#[derive(Debug, Clone)]
pub enum Home {
    Linked(&'static Linked),
    Library(PathBuf),
    Program { argv: Vec<String>, env: Vec<(String, String)> },
}

impl Home {
    pub(super) fn program(argv: Vec<String>) -> Self {
        Self::Program { argv, env: Vec::new() }
    }

    /// The refusal of a plugin whose handshake failed.
    pub(super) fn unusable(&self, error: &CallError) -> Diagnostic {
        let help = match self {
            Self::Program { .. } if error.kind == ErrorKind::Timeout => {
                Some("a program must end each reply with a newline, and flush its output")
            }
            Self::Library(_) if error.message.contains("ended with signal") => {
                Some("the file may be damaged; build or copy it again")
            }
            Self::Library(path) if !is_named_like_a_library(path) => Some(
                "a program goes in a verifier's `command`, or after `uat plugin check --` with what runs it",
            ),
            _ => None,
        };
        let masker = Masker::default();
        error.evidence.secrets.iter().for_each(|secret| masker.add_flagged(secret));
        Diagnostic::error(format!("cannot use the plugin {self}: {}", masker.mask(&error.message)))
            .maybe_help(help.map(str::to_owned))
    }
}

impl fmt::Display for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Linked(_) => f.write_str("built in"),
            Self::Library(path) => path.display().fmt(f),
            Self::Program { argv, .. } => f.write_str(
                &argv.iter().map(|word| uat_shell::quote(word)).collect::<Vec<_>>().join(" "),
            ),
        }
    }
}

#[derive(Debug)]
pub struct Plugin {
    pub home: Home,
    pub description: Description,
}

impl Plugin {
    /// Starts the plugin just to ask what it is.
    pub fn describe(home: Home, root: &Path) -> Result<Arc<Self>, Diagnostic> {
        Self::describe_with(home, root, Vec::new())
    }

    /// The same, with `env` added to the environment of its process.
    pub fn describe_with(
        home: Home,
        root: &Path,
        env: Vec<(String, String)>,
    ) -> Result<Arc<Self>, Diagnostic> {
        let label = "it".to_owned();
        let connection = match home {
            // Describing starts no process, so no linked verifier needs a worker for it.
            Home::Linked(linked) => {
                Ok(Connection::new(Transport::Linked((linked.handler)()), label))
            }
            _ => Connection::over(Transport::start(&home, root, env), label),
        };
        let described = connection.and_then(|mut it| it.describe());
        match described {
            Ok(description) => Ok(Arc::new(Self { home, description })),
            Err(error) => Err(home.unusable(&error)),
        }
    }

    /// Starts an instance from `home`, ready to be validated or opened.
    ///
    /// A program's home may differ from that of its description: each instance of the app fills
    /// the placeholders of `command` with its own port and folder.
    pub fn connect(&self, home: &Home, project: &Project) -> Result<Connection, CallError> {
        self.greet(home, Transport::start(home, &project.root, project.environment.added()))
    }

    /// The same, in a process of its own even if the plugin is linked.
    pub(super) fn connect_apart(&self, home: &Home, root: &Path) -> Result<Connection, CallError> {
        self.greet(home, Transport::start_apart(home, root, Vec::new()))
    }

    fn greet(
        &self,
        home: &Home,
        transport: std::io::Result<Transport>,
    ) -> Result<Connection, CallError> {
        let label = format!("the plugin `{}` ({home})", self.description.name);
        let mut connection = Connection::over(transport, label)?;
        if !matches!(home, Home::Linked(_)) {
            connection.describe()?;
        }
        Ok(connection)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.description.name == other.description.name
            && self.home.to_string() == other.home.to_string()
    }
}

/// The libraries that the project names, and the verifiers linked in.
#[derive(Debug, Default)]
pub struct Catalog {
    libraries: Vec<Arc<Plugin>>,
}

impl Catalog {
    pub fn discover(project: &Project, found: &mut Diagnostics) -> Self {
        let mut catalog = Self::default();
        let mut seen = HashSet::new();
        for (path, origin) in named_paths(project) {
            let located = |error: Diagnostic| match &origin {
                Some(origin) => error.at(origin),
                None => error,
            };
            let files = found.keep(libraries_in(&path).map_err(located)).unwrap_or_default();
            for file in files.into_iter().filter(|file| seen.insert(file.clone())) {
                let added = Plugin::describe(Home::Library(file), &project.root)
                    .and_then(|it| catalog.add(it));
                found.keep(added.map_err(located));
            }
        }
        catalog
    }

    fn add(&mut self, plugin: Arc<Plugin>) -> Result<(), Diagnostic> {
        let name = &plugin.description.name;
        if let Some(other) = self.library(name) {
            let message =
                format!("two plugins are named `{name}`: {} and {}", other.home, plugin.home);
            return Err(Diagnostic::error(message).help("take one of them out of the plugin paths"));
        }
        self.libraries.push(plugin);
        Ok(())
    }

    fn library(&self, name: &str) -> Option<&Arc<Plugin>> {
        self.libraries.iter().find(|it| it.description.name.eq_ignore_ascii_case(name))
    }

    /// The plugin of this name. A loaded one replaces one that came with `uat`.
    pub fn find(&self, name: &str, root: &Path) -> Option<Result<Arc<Plugin>, Diagnostic>> {
        if let Some(plugin) = self.library(name) {
            return Some(Ok(plugin.clone()));
        }
        let home = match linked::find(name).or_else(|| own_kinds::find(name)) {
            Some(linked) => Home::Linked(linked),
            None => Home::Library(linked::installed().find(|(it, _)| *it == name)?.1),
        };
        Some(Plugin::describe(home, root))
    }

    /// The loaded plugins, then the linked ones, also those that a loaded one replaces as a kind.
    pub fn all(&self, root: &Path) -> impl Iterator<Item = Arc<Plugin>> {
        let linked = linked::all().iter().flat_map(|it| Plugin::describe(Home::Linked(it), root));
        self.libraries.iter().cloned().chain(linked)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let linked = linked::all().iter().map(|it| it.name);
        let own = linked.chain(linked::installed().map(|(name, _)| name));
        let own = own.filter(|name| self.library(name).is_none());
        own.chain(self.libraries.iter().map(|it| it.description.name.as_str()))
    }
}

fn named_paths(project: &Project) -> Vec<(PathBuf, Option<Origin>)> {
    let configured = project.file.plugins.paths.0.iter();
    let configured =
        configured.map(|path| (project.root.join(&path.value), Some(project.at(path.span))));
    let variable = std::env::var_os(PATH_VARIABLE).unwrap_or_default();
    // An empty entry names nothing; it does not mean the working directory.
    let inherited = std::env::split_paths(&variable).filter(|path| !path.as_os_str().is_empty());
    let given = project.overrides.plugins.iter().cloned().chain(inherited);
    configured.chain(given.map(|path| (path, None))).collect()
}

/// The file itself, or the libraries directly in the folder.
pub fn libraries_in(path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let unreadable = |path: &Path, error: std::io::Error| {
        Diagnostic::error(format!("cannot read the plugin path {}: {error}", path.display()))
    };
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        let entries = path.read_dir().and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
        files = entries.map_err(|error| unreadable(path, error))?;
        // Archives made on macOS put a hidden `._NAME` beside each file.
        let hidden =
            |file: &Path| file.file_name().is_some_and(|it| it.as_encoded_bytes()[0] == b'.');
        files.retain(|file| is_named_like_a_library(file) && !hidden(file) && !file.is_dir());
        files.sort();
    }
    files.iter().map(|file| file.canonicalize().map_err(|error| unreadable(file, error))).collect()
}

pub(super) fn is_named_like_a_library(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "so" || it == "dylib")
}
