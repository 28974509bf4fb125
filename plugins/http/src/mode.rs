//! Whether a check is being made or only linted, which decides what can be known of it.

use std::path::{Path, PathBuf};

use uat_plugin_api::Error;
use uat_plugin_api::request::OPEN;

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// Placeholders are filled, and files are found from the project's folder.
    Run { root: &'a Path },
    /// Each placeholder stands as `{{name}}` or between its marks, and every file counts as empty.
    Lint,
}

impl Mode<'_> {
    /// Whether `text` is as it will be when the check is made.
    pub fn knows(self, text: &str) -> bool {
        matches!(self, Self::Run { .. }) || !(text.contains("{{") || text.contains(OPEN))
    }

    pub fn path(self, file: impl AsRef<Path>) -> PathBuf {
        match self {
            Self::Run { root } => root.join(file),
            Self::Lint => file.as_ref().into(),
        }
    }

    pub fn read(self, file: impl AsRef<Path>) -> Result<Vec<u8>, Error> {
        match self {
            Self::Run { root } => read_file(&root.join(file)),
            Self::Lint => Ok(Vec::new()),
        }
    }
}

/// Only regular files: reading a pipe or a device might never end.
pub fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    let bytes = match path.metadata() {
        Ok(metadata) if !metadata.is_file() => Err(std::io::Error::other("it is not a file")),
        _ => std::fs::read(path),
    };
    bytes.map_err(|error| Error::invalid(format!("cannot read {}: {error}", path.display())))
}
