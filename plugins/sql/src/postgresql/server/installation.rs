//! Finds PostgreSQL's programs, and the user that may run them.

use std::path::{Path, PathBuf};

use uat_plugin_api::Error;
use uat_shell::Package;

use crate::service::programs::{self, is_open_to_all, nobody};

pub const PROGRAMS: [&str; 2] = ["initdb", "postgres"];

const PACKAGE: Package = Package {
    debian: "postgresql",
    red_hat: "postgresql-server",
    homebrew: "postgresql",
    conda: "postgresql",
    folders: &[
        "/usr/lib/postgresql/*/bin",
        "/usr/pgsql-*/bin",
        "/usr/libexec/postgresql*",
        "/usr/local/pgsql/bin",
        "/Applications/Postgres.app/Contents/Versions/*/bin",
    ],
};

pub struct Installation {
    folder: PathBuf,
    /// The user and the group to run as. PostgreSQL refuses root.
    pub user: Option<(u32, u32)>,
}

impl Installation {
    pub fn find(bin: Option<&Path>, root: &Path) -> Result<Self, Error> {
        let bin = bin.map(|it| root.join(it));
        let folders = PACKAGE.find(&PROGRAMS, bin.as_deref());
        let user = rustix::process::geteuid().is_root().then(nobody);
        let is_usable =
            |folder: &&PathBuf| user.is_none() || is_open_to_all(&folder.join("postgres"));
        let install = PACKAGE.install_command();
        Err(Error::unavailable(match (folders.iter().find(is_usable), folders.first()) {
            (Some(folder), _) => return Ok(Self { folder: folder.canonicalize()?, user }),
            (None, Some(folder)) => format!(
                "PostgreSQL refuses to run as root, and the user nobody cannot reach {}: \
                 run uat as another user, or install it with `{install}`",
                folder.display()
            ),
            (None, None) => format!(
                "PostgreSQL's initdb and postgres are not {}: install them with `{install}`",
                bin.map_or("on this machine".to_owned(), |it| format!("in {}", it.display()))
            ),
        }))
    }

    pub fn program(&self, name: &str) -> PathBuf {
        let path = self.folder.join(name);
        path.canonicalize().unwrap_or(path)
    }

    /// Runs one of the programs in `folder` to its end.
    pub fn run(&self, name: &str, args: &[&str], input: &str, folder: &Path) -> Result<(), Error> {
        programs::run(&self.program(name), args, input, folder, self.user).map(drop)
    }
}
