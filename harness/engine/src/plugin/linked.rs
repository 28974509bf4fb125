//! The verifiers that are compiled in, and those that ship apart.

use std::env::consts::DLL_SUFFIX;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Answers one request with one reply.
pub type Handler = Box<dyn FnMut(&[u8]) -> Vec<u8>>;

#[derive(Debug)]
pub struct Linked {
    pub name: &'static str,
    /// It starts processes, so it runs in a worker, whose keeper ends them.
    pub spawns: bool,
    pub handler: fn() -> Handler,
}

/// A first-party verifier that is only a library.
#[derive(Debug)]
pub struct Apart {
    pub name: &'static str,
    pub how_to_get: &'static str,
}

impl Apart {
    /// `PREFIX/lib/uat/` has the library if this program is `PREFIX/bin/uat` from a package.
    fn installed(&self) -> Option<PathBuf> {
        let program = std::env::current_exe().ok()?.canonicalize().ok()?;
        let bin = program.parent().filter(|folder| folder.ends_with("bin"))?;
        let folder = bin.with_file_name("lib").join("uat");
        let library = folder.join(format!("libuat_{}_plugin{DLL_SUFFIX}", self.name));
        // Under a prefix such as /tmp, anyone could have put a library there.
        let owner = |path: &Path| path.symlink_metadata().ok().map(|it| it.uid());
        let ours = Some(owner(&program)?);
        (owner(&folder) == ours && owner(&library) == ours).then_some(library)
    }
}

static LINKED: OnceLock<&[Linked]> = OnceLock::new();
static APART: OnceLock<&[Apart]> = OnceLock::new();

/// Says which verifiers the program has. It does so first of all, as a worker too.
pub fn register(verifiers: &'static [Linked], apart: &'static [Apart]) {
    LINKED.get_or_init(|| verifiers);
    APART.get_or_init(|| apart);
}

pub fn how_to_get(name: &str) -> Option<&'static str> {
    APART.get()?.iter().find(|it| it.name.eq_ignore_ascii_case(name)).map(|it| it.how_to_get)
}

/// The names and libraries of those that ship apart and were installed with this program.
pub(super) fn installed() -> impl Iterator<Item = (&'static str, PathBuf)> {
    let apart = APART.get().copied().unwrap_or_default();
    apart.iter().filter_map(|it| Some((it.name, it.installed()?)))
}

pub(super) fn all() -> &'static [Linked] {
    LINKED.get().copied().unwrap_or_default()
}

pub fn find(name: &str) -> Option<&'static Linked> {
    all().iter().find(|linked| linked.name == name)
}
