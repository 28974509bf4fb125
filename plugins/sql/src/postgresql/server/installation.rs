//! Finds PostgreSQL's programs, and the user that may run them.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use uat_plugin_api::Error;
use uat_shell::Package;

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
        let mut command = Command::new(self.program(name));
        command.args(args).current_dir(folder).env("LC_ALL", "C").env("TZ", "UTC");
        if let Some((user, group)) = self.user {
            command.uid(user).gid(group);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .map_err(|error| Error::unavailable(format!("cannot run {name}: {error}")))?;
        // One that has ended already says why below.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        let output = child.wait_with_output()?;
        if output.status.success() {
            return Ok(());
        }
        let words = String::from_utf8_lossy(&output.stderr);
        Err(Error::other(format!("{name} ended with {}: {}", output.status, words.trim())))
    }
}

/// The ids of the user `nobody`. The user `postgres` could read the machine's own databases.
fn nobody() -> (u32, u32) {
    let users = std::fs::read_to_string("/etc/passwd").unwrap_or_default();
    let ids = users.lines().find_map(|line| {
        // On macOS they are -2.
        let mut ids = line
            .strip_prefix("nobody:")?
            .split(':')
            .skip(1)
            .map(|it| it.parse().map(i32::cast_unsigned).or_else(|_| it.parse()));
        Some((ids.next()?.ok()?, ids.next()?.ok()?))
    });
    ids.unwrap_or((65534, 65534))
}

fn is_open_to_all(program: &Path) -> bool {
    let is_open = |it: &Path| it.metadata().is_ok_and(|it| it.mode() & 0o001 != 0);
    program.canonicalize().is_ok_and(|it| it.ancestors().all(is_open))
}
