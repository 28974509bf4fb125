//! Finds the file that a SQLite URL names.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use uat_plugin_api::Error;

use crate::url::Driver;

pub struct Location {
    /// The path as written, from the project's folder.
    path: PathBuf,
    /// The file that the app may mean instead.
    other: Option<Other>,
    /// What a scenario may do. A verify only ever reads.
    pub mode: Mode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    ReadOnly,
    ReadWrite,
    Create,
}

enum Other {
    /// Prisma starts a relative `file:` path from the folder of its schema.
    Prisma(PathBuf),
    /// SQLAlchemy reads `sqlite:///dev.db` as the relative path `written`.
    SqlAlchemy { written: String, path: PathBuf },
}

impl Location {
    /// `url` is what follows `sqlite:`.
    pub fn of_sqlite_url(url: &str, driver: Driver, root: &Path) -> Result<Self, Error> {
        let url = match driver {
            Driver::Unnamed => url.strip_prefix("//").unwrap_or(url),
            Driver::Jdbc => url,
            Driver::SqlAlchemy => url.strip_prefix("///").ok_or_else(no_file)?,
        };
        if driver != Driver::Unnamed
            && let Some(url) = url.strip_prefix("file:")
        {
            return Ok(Self { other: None, ..Self::of_file_url(url, root)? });
        }
        let (path, options) = split_options(url);
        let mut location = Self::new(path, options, root)?;
        if driver == Driver::Unnamed
            && let Some(written) = path.strip_prefix('/').filter(|rest| !rest.starts_with('/'))
        {
            let path = root.join(written);
            location.other = Some(Other::SqlAlchemy { written: written.into(), path });
        }
        Ok(location)
    }

    /// `url` is what follows `file:`.
    pub fn of_file_url(url: &str, root: &Path) -> Result<Self, Error> {
        let (path, options) = url.split_once('?').unwrap_or((url, ""));
        let local = path.strip_prefix("//localhost").filter(|path| path.starts_with('/'));
        let path = local.or_else(|| path.strip_prefix("//")).unwrap_or(path);
        let path = percent_decode_str(path).decode_utf8_lossy();
        let mut location = Self::new(&path, options, root)?;
        if !path.starts_with('/') {
            let path = std::path::absolute(root.join("prisma").join(&*path))?;
            location.other = Some(Other::Prisma(path));
        }
        Ok(location)
    }

    /// Of the options, only those that say which database it is and what may be done to it count.
    fn new(path: &str, options: &str, root: &Path) -> Result<Self, Error> {
        if matches!(path, "" | "/" | ":memory:" | "/:memory:") {
            return Err(no_file());
        }
        let mut mode = Mode::Create;
        for option in options.split('&').filter_map(|option| option.split_once('=')) {
            mode = match option {
                ("mode", "ro") => Mode::ReadOnly,
                ("mode", "rw") => Mode::ReadWrite,
                ("mode", "rwc") => Mode::Create,
                ("mode", "memory") | ("vfs", "memdb") => return Err(no_file()),
                ("mode", _) => {
                    return Err(Error::invalid("in the setting `url`, mode is ro, rw or rwc"));
                }
                _ => mode,
            };
        }
        Ok(Self { path: std::path::absolute(root.join(path))?, other: None, mode })
    }

    /// The file, as things stand: the app may create it at any time.
    pub fn path(&self) -> &Path {
        match &self.other {
            Some(Other::Prisma(path)) if path.exists() => path,
            _ => &self.path,
        }
    }

    /// Refuses to read or create a file that may well not be the app's.
    pub fn check(&self) -> Result<(), Error> {
        let here = self.path.display();
        match &self.other {
            Some(Other::Prisma(path)) if path.exists() && self.path.exists() => {
                Err(Error::unavailable(format!(
                    "the setting `url` could mean {here} or, as Prisma reads it, {}: \
                     remove one of them, or name the app's as sqlite://PATH",
                    path.display()
                )))
            }
            Some(Other::SqlAlchemy { written, path }) if !self.path.exists() => {
                if written.starts_with("./") || written.starts_with("../") || path.is_file() {
                    return Err(Error::unavailable(format!(
                        "there is no database {here}: after sqlite:// comes the path itself, so \
                         a third slash makes it absolute, where SQLAlchemy reads it as relative. \
                         For the file in the project, write sqlite://{written}"
                    )));
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

/// A `?` belongs to the file's name unless options of the form `name=value` follow it.
fn split_options(url: &str) -> (&str, &str) {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let are_options = |text: &str| text.split_once('=').is_some_and(|(name, _)| is_name(name));
    url.split_once('?').filter(|(_, options)| are_options(options)).unwrap_or((url, ""))
}

fn no_file() -> Error {
    Error::invalid(
        "the setting `url` must name the file that the app uses, as in sqlite://data/app.db",
    )
}
