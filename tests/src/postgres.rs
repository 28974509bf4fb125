//! A real PostgreSQL server of a test's own.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use tempfile::TempDir;

use crate::watcher::watch;
use crate::{Certificates, free_port, wait_until};

/// The id of `nobody`. PostgreSQL refuses to run as root.
const UNPRIVILEGED: u32 = 65534;

/// Listens on 127.0.0.1, with the superuser `uat` and the database `postgres`.
pub struct Postgres {
    folder: TempDir,
    port: u16,
    password: Option<String>,
    watcher: Option<Child>,
}

impl Postgres {
    /// A server without TLS that asks for no password.
    pub fn start() -> Self {
        Self::start_with(None, None)
    }

    /// With `tls`, the server accepts only encrypted connections over TCP, and checks a client's
    /// certificate if it shows one.
    pub fn start_with(tls: Option<&Certificates>, password: Option<&str>) -> Self {
        let folder = TempDir::with_prefix("uat-postgres-").expect("a temporary folder");
        hand_over(folder.path(), 0o700);
        let password = password.map(str::to_owned);
        let mut server = Self { folder, port: 0, password, watcher: None };
        server.initialize(tls);
        // Another test may take the port before the server binds it.
        let started = (0..5).any(|_| {
            server.port = free_port();
            server.launch()
        });
        assert!(started, "PostgreSQL did not start:\n{}", server.log());
        server
    }

    /// The path of one of PostgreSQL's programs, such as `psql`. Panics if it is not installed.
    pub fn program(name: &str) -> PathBuf {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let mut folders: Vec<_> = versions.map(|version| version.path().join("bin")).collect();
        folders.sort_by(|a, b| b.cmp(a));
        folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
        let found = folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
        found.unwrap_or_else(|| panic!("PostgreSQL's {name} is missing: tests/run installs it"))
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The folder that holds the server's Unix socket.
    pub fn socket_folder(&self) -> &Path {
        self.folder.path()
    }

    /// The URL of the `postgres` database, with the password if there is one.
    pub fn url(&self) -> String {
        self.url_of("postgres")
    }

    /// Creates an empty database and gives its URL, so that tests can share a server.
    pub fn create_database(&self, name: &str) -> String {
        self.psql("postgres", &format!("create database \"{name}\""));
        self.url_of(name)
    }

    /// Runs `sql` in `database` and gives what `psql` printed, unaligned and without headings.
    #[track_caller]
    pub fn psql(&self, database: &str, sql: &str) -> String {
        let mut psql = Command::new(Self::program("psql"));
        run(psql.args(["-XqAt", "-c", sql, &self.url_of(database)])).trim_end().to_owned()
    }

    /// Stops the server, ending every connection, and keeps its data.
    pub fn stop(&mut self) {
        if let Some(mut watcher) = self.watcher.take() {
            // A watcher that cannot be told or waited for is gone already.
            let _ = watcher.stdin.take().map(|mut input| input.write_all(b"keep\n"));
            let _ = watcher.wait();
        }
    }

    /// Starts the server again, on the same port and with the same data.
    pub fn restart(&mut self) {
        self.stop();
        assert!(self.launch(), "PostgreSQL did not start again:\n{}", self.log());
    }

    fn url_of(&self, database: &str) -> String {
        let encode = |byte: u8| match byte {
            b'-' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        let password = self.password.as_ref().map_or_else(String::new, |password| {
            format!(":{}", password.bytes().map(encode).collect::<String>())
        });
        format!("postgres://uat{password}@127.0.0.1:{}/{database}", self.port)
    }

    fn initialize(&self, tls: Option<&Certificates>) {
        let mut initdb = self.command(&Self::program("initdb"));
        initdb.args(["-D", "data", "-U", "uat", "-E", "UTF8", "--no-locale", "--no-sync"]);
        if let Some(password) = &self.password {
            self.save("password", password.as_bytes());
            initdb.arg("--pwfile=password");
        }
        run(&mut initdb);

        let mut settings = String::from("listen_addresses = '127.0.0.1'\nfsync = off\n");
        if let Some(tls) = tls {
            let files = [
                ("server.crt", &tls.server_cert),
                ("server.key", &tls.server_key),
                ("root.crt", &tls.ca),
            ];
            for (name, source) in files {
                self.save(&format!("data/{name}"), &fs::read(source).expect("the PEM is there"));
            }
            settings.push_str("ssl = on\nssl_ca_file = 'root.crt'\n");
        }
        self.save("data/postgresql.auto.conf", settings.as_bytes());

        let transport = if tls.is_some() { "hostssl" } else { "host" };
        let method = if self.password.is_some() { "scram-sha-256" } else { "trust" };
        let access = format!("local all all {method}\n{transport} all all 127.0.0.1/32 {method}\n");
        self.save("data/pg_hba.conf", access.as_bytes());
    }

    /// Whether the server came up.
    fn launch(&mut self) -> bool {
        self.stop();
        self.save("log", b"");
        let folder = self.folder.path();
        let mut watcher = self.command(Path::new("/bin/sh"));
        watch(&mut watcher, "QUIT", folder).arg(Self::program("postgres"));
        watcher.args(["-D", "data", "-p", &self.port.to_string(), "-k"]).arg(folder);
        self.watcher = Some(watcher.spawn().expect("sh starts"));

        let mut ready = false;
        wait_until("PostgreSQL is ready", || {
            let log = self.log();
            ready = log.contains("ready to accept connections");
            ready || log.contains("FATAL:")
        });
        ready
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env("LC_ALL", "C");
        if rustix::process::geteuid().is_root() {
            command.uid(UNPRIVILEGED).gid(UNPRIVILEGED);
        }
        command
    }

    fn save(&self, name: &str, content: &[u8]) {
        let path = self.folder.path().join(name);
        fs::write(&path, content).expect("the file is written");
        hand_over(&path, 0o600);
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Makes `path` private to the user that the server runs as.
fn hand_over(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).expect("the mode is set");
    if rustix::process::geteuid().is_root() {
        chown(path, Some(UNPRIVILEGED), Some(UNPRIVILEGED)).expect("root gives the file away");
    }
}

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
