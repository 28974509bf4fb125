//! A private folder with the bridge's scripts. Playwright and the browser keep their files there too.

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// Hidden, so that `rm -r {{workdir}}/*` spares it.
const PREFIX: &str = ".uat-browser-";
const START: &str = "start.cjs";

macro_rules! scripts {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../bridge/", $name)))),*] };
}

const SCRIPTS: &[(&str, &str)] = &scripts![
    "start.cjs",
    "main.cjs",
    "check.cjs",
    "clock.cjs",
    "failure.cjs",
    "json.cjs",
    "loose-ends.cjs",
    "runner.cjs",
    "sockets.cjs",
    "source.cjs",
    "spec.cjs",
    "spec.config.mjs",
    "stage.cjs",
    "tools.cjs",
    "traffic.cjs",
];

/// Removed when dropped. If the process is killed first, it goes with the work folder.
#[derive(Debug)]
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new(workdir: &Path) -> io::Result<Self> {
        let private = fs::Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(workdir)?;
        for (name, text) in SCRIPTS {
            fs::write(folder.path().join(name), text)?;
        }
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn first_script(&self) -> PathBuf {
        self.path().join(START)
    }
}
