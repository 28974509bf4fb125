//! Finds MariaDB's or MySQL's programs, and makes a data folder with them.

use std::path::{Path, PathBuf};

use uat_plugin_api::Error;
use uat_shell::Package;

use crate::service::programs::{self, is_open_to_all, nobody};
use crate::service::template::DATA;
use crate::service::text;

const PACKAGE: Package = Package {
    debian: "mariadb-server",
    red_hat: "mariadb-server",
    homebrew: "mysql",
    conda: "mysql-server",
    folders: &["/usr/sbin", "/usr/libexec", "/usr/local/mysql/bin"],
};
const SERVERS: [&str; 2] = ["mysqld", "mariadbd"];
/// Where MariaDB's script that makes a data folder is, from its server's folder.
const INSTALLERS: [&str; 4] = [
    "mariadb-install-db",
    "../bin/mariadb-install-db",
    "../scripts/mariadb-install-db",
    "../bin/mysql_install_db",
];

/// The options that shape a data folder. Small logs make its copy smaller.
const MARIADB_FILES: [&str; 1] = ["--innodb-log-file-size=8M"];
const MYSQL_FILES: [&str; 1] = ["--loose-innodb-redo-log-capacity=32M"];

pub struct Installation {
    pub server: PathBuf,
    /// MariaDB's script that makes a data folder. MySQL's server does that itself.
    pub installer: Option<PathBuf>,
    /// The user and the group to run as, in place of root.
    pub user: Option<(u32, u32)>,
}

impl Installation {
    pub fn find(bin: Option<&Path>, root: &Path) -> Result<Self, Error> {
        let bin = bin.map(|it| root.join(it));
        let in_first_folder =
            |name| Some(PACKAGE.find(&[name], bin.as_deref()).first()?.join(name));
        let server = SERVERS.into_iter().find_map(in_first_folder).ok_or_else(|| {
            Error::unavailable(format!(
                "neither mysqld nor mariadbd is {}: install one with `{}`",
                bin.as_ref()
                    .map_or("on this machine".to_owned(), |it| format!("in {}", it.display())),
                PACKAGE.install_command()
            ))
        })?;
        let server = server.canonicalize()?;
        let mut installer = None;
        if server.ends_with("mariadbd")
            || programs::run(&server, &["--no-defaults", "--version"], "", root, None)?
                .contains("MariaDB")
        {
            let found =
                INSTALLERS.iter().find_map(|it| server.parent()?.join(it).canonicalize().ok());
            installer = Some(found.ok_or_else(|| {
                Error::unavailable(format!(
                    "{} has no mariadb-install-db beside it: install that with `{}`",
                    server.display(),
                    PACKAGE.install_command()
                ))
            })?);
        }
        let user = (is_root() && is_open_to_all(&server)).then(nobody);
        Ok(Self { server, installer, user })
    }

    /// The options that come first, both to make the data folder and to serve it.
    pub fn options(&self) -> Vec<String> {
        // No file of the machine's own server is read.
        let mut options = vec!["--no-defaults", "--skip-name-resolve"];
        if self.installer.is_some() {
            options.extend(MARIADB_FILES);
        } else {
            // Its second protocol would listen on every interface.
            options.extend(MYSQL_FILES.into_iter().chain(["--loose-mysqlx=0", "--skip-log-bin"]));
        }
        if is_root() && self.user.is_none() {
            options.push("--user=root");
        }
        options.into_iter().map(String::from).collect()
    }

    /// Makes the data folder, in which root has no password as yet.
    pub fn initialize(&self, mut options: Vec<String>, folder: &Path) -> Result<(), Error> {
        let program = if let Some(script) = &self.installer {
            // The script splits an absolute path at its spaces.
            options.extend([format!("--datadir=./{DATA}"), "--tmpdir=.".into()]);
            options.extend(["--skip-test-db", "--auth-root-socket-user=root"].map(String::from));
            script
        } else {
            let folder = text(folder)?;
            options.extend([format!("--datadir={folder}/{DATA}"), format!("--tmpdir={folder}")]);
            options.push("--initialize-insecure".into());
            &self.server
        };
        programs::run(program, &options, "", folder, self.user).map(drop)
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
