//! A real MariaDB server of a test's own. `UAT_TEST_MYSQLD` may name MySQL's server in its place.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use tempfile::TempDir;

use crate::watcher::watch;
use crate::{Certificates, free_port, wait_until};

/// Listens on 127.0.0.1, where `root` needs no password.
pub struct Mysql {
    folder: TempDir,
    port: u16,
    options: Vec<String>,
    watcher: Option<Child>,
}

impl Mysql {
    /// With `tls`, the server offers encryption, and checks a client's certificate if it shows one.
    pub fn start(tls: Option<&Certificates>) -> Self {
        let folder = TempDir::with_prefix("uat-mysql-").expect("a temporary folder");
        let place = folder.path().display();
        let mut options = vec![
            "--no-defaults".into(),
            format!("--datadir={place}/data"),
            format!("--tmpdir={place}"),
            "--skip-name-resolve".into(),
            "--loose-innodb-log-file-size=8M".into(),
        ];
        let mut install = Command::new(if Self::is_mariadb() {
            "mariadb-install-db".into()
        } else {
            Self::server()
        });
        install.args(&options);
        if Self::is_mariadb() {
            install.args(["--skip-test-db", "--auth-root-authentication-method=normal"]);
        } else {
            install.arg("--initialize-insecure");
        }
        run(&mut install);

        let accounts = "create user if not exists root@'127.0.0.1';\n\
            grant all on *.* to root@'127.0.0.1' with grant option;\n";
        fs::write(folder.path().join("accounts.sql"), accounts).expect("the file is written");
        options.extend([
            format!("--init-file={place}/accounts.sql"),
            format!("--socket={place}/socket"),
            format!("--secure-file-priv={place}"),
        ]);
        let fixed = "--bind-address=127.0.0.1 --loose-mysqlx=0 --skip-log-bin --local-infile=1 \
            --character-set-server=utf8mb4 --default-time-zone=+00:00 --max-allowed-packet=64M \
            --innodb-flush-log-at-trx-commit=2";
        options.extend(fixed.split(' ').map(String::from));
        options.extend(rustix::process::geteuid().is_root().then(|| "--user=root".into()));
        match tls {
            Some(tls) => {
                let files = [("ca", &tls.ca), ("cert", &tls.server_cert), ("key", &tls.server_key)];
                options
                    .extend(files.map(|(name, file)| format!("--ssl-{name}={}", file.display())));
            }
            None if Self::is_mariadb() => options.push("--skip-ssl".into()),
            None => options.push("--tls-version=".into()),
        }

        let mut server = Self { folder, port: 0, options, watcher: None };
        // Another test may take the port before the server binds it.
        let started = (0..5).any(|_| {
            server.port = free_port();
            server.launch()
        });
        assert!(started, "the server did not start:\n{}", server.log());
        server
    }

    pub fn is_mariadb() -> bool {
        Self::server().ends_with("mariadbd")
    }

    /// The path of the server's program. Panics if it is not installed.
    pub fn server() -> PathBuf {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path).chain(["/usr/sbin".into()]);
        let found = folders.map(|it| it.join("mariadbd")).find(|it| it.is_file());
        let chosen = std::env::var_os("UAT_TEST_MYSQLD").map(PathBuf::from);
        chosen.or(found).expect("mariadbd is missing: tests/run installs it")
    }

    /// The server may write files here, and its `socket` is here.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// `login` is a user, or `USER:PASSWORD`.
    pub fn url(&self, login: &str, database: &str) -> String {
        format!("mysql://{login}@127.0.0.1:{}/{database}", self.port)
    }

    /// Runs `sql` as root in the server's own client, and gives the rows with tabs between the cells.
    #[track_caller]
    pub fn run(&self, sql: &str) -> String {
        let own = Self::server().with_file_name("mysql");
        let mut client = Command::new(if Self::is_mariadb() { "mariadb".into() } else { own });
        client.args([
            "--no-defaults",
            "-uroot",
            "-NB",
            "--default-character-set=utf8mb4",
            "-e",
            sql,
        ]);
        run(client.arg("-S").arg(self.folder().join("socket"))).trim_end().to_owned()
    }

    /// Kills the server, and keeps its data.
    pub fn stop(&mut self) {
        if let Some(mut watcher) = self.watcher.take() {
            // A watcher that cannot be told or waited for is gone already.
            let _ = watcher.stdin.take().map(|mut input| input.write_all(b"keep\n"));
            let _ = watcher.wait();
        }
    }

    /// Starts the server again, on the same port and with the same data.
    pub fn restart(&mut self) {
        assert!(self.launch(), "the server did not start again:\n{}", self.log());
    }

    /// Whether the server came up.
    fn launch(&mut self) -> bool {
        self.stop();
        fs::write(self.folder().join("log"), "").expect("the log is emptied");
        let mut watcher = Command::new("/bin/sh");
        watch(&mut watcher, "KILL", self.folder()).arg(Self::server());
        watcher.args(&self.options).arg(format!("--port={}", self.port));
        self.watcher = Some(watcher.spawn().expect("sh starts"));

        let mut ready = false;
        wait_until("the server is ready", || {
            let log = self.log();
            ready = log.contains("ready for connections");
            ready || log.contains("Aborting")
        });
        ready
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder().join("log")).unwrap_or_default()
    }
}

impl Drop for Mysql {
    fn drop(&mut self) {
        self.stop();
    }
}

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
