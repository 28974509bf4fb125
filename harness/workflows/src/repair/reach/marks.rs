//! The evidence of a trial: a mark for each time that a stop is run or the app's address is called.

use std::collections::BTreeSet;
use std::fs::{self, OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use tempfile::TempDir;
use uat_lang::source::read_text;

use crate::repair::halt::{About, Result};
use crate::repair::source;

/// The name of the file of marks. Every stop has this word.
pub const STOP_WORD: &str = "uat_stop";

/// What is printed by those that cannot leave a mark. No stop has any of it in its text.
static ERRORS: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        // A database, a template engine, and a script with no access to files.
        r#"near \\?["']uat_stop|'uat_stop' is undefined|uat_stop has run"#,
        // A client of a web server that was there in the real run.
        r"|net::ERR_CONNECTION_REFUSED at |apiRequestContext\.\w+: connect ECONNREFUSED",
        r"|TypeError: fetch failed|urlopen error \[Errno \d+\] Connection refused",
        r"|HTTPConnectionPool\(host='.*Connection refused|curl: \(7\) ",
        r"|httpx\.ConnectError: (?:\[Errno|All connection)",
    ))
});

/// A file that grows with each mark.
#[derive(Debug)]
pub struct Marks {
    pub file: PathBuf,
    /// The project's files, which a test may print.
    sources: Vec<PathBuf>,
    folder: TempDir,
}

impl Marks {
    pub fn new(sources: Vec<PathBuf>) -> Result<Self> {
        // The path stands in the stops of many languages, so it must need no quoting.
        let is_plain = |it: &u8| it.is_ascii_alphanumeric() || b"/._-".contains(it);
        let mut temp = std::env::temp_dir();
        if !temp.is_absolute() || !temp.as_os_str().as_encoded_bytes().iter().all(is_plain) {
            temp = "/tmp".into();
        }
        let folder = private_folder(&temp)?;
        let file = folder.path().join(STOP_WORD);
        fs::write(&file, "").about(&file)?;
        Ok(Self { file, sources, folder })
    }

    /// It ends with the marks.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn count(&self) -> u64 {
        self.file.metadata().map_or(0, |it| it.len())
    }

    /// One that is lost only has a test sent back.
    pub fn leave(&self) {
        let _ = OpenOptions::new().append(true).open(&self.file).map(|mut it| it.write(b"."));
    }

    /// A shell command that does the same.
    pub fn command(&self) -> String {
        format!("echo >>{}", self.file.display())
    }

    /// Whether this output has the error of one who met a stop, or called a part of the app.
    pub fn are_in(&self, output: &str) -> bool {
        let is_quoted = |error: &str| {
            self.sources.iter().any(|it| read_text(it).is_ok_and(|text| text.contains(error)))
        };
        let errors: BTreeSet<_> = ERRORS.find_iter(output).map(|it| it.as_str()).collect();
        !errors.into_iter().all(is_quoted)
    }
}

pub fn private_folder(temp: &Path) -> Result<TempDir> {
    tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in(temp).about(temp)
}
