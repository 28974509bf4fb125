//! The shell line that runs a check's statements in the machine's own client.

use std::env;
use std::sync::LazyLock;

use super::address::{Address, Place, TlsMode};
use crate::net::Trust;

/// MariaDB's client goes by its own name, and has other options for TLS than MySQL's.
static IS_MARIADB: LazyLock<bool> = LazyLock::new(|| {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|it| it.join("mariadb").is_file())
});

/// The client asks for the password.
pub fn line(address: &Address, statements: &[String], read_only: bool) -> String {
    let mut words =
        vec![if *IS_MARIADB { "mariadb" } else { "mysql" }.into(), "--no-defaults".into()];
    match &address.place {
        Place::Socket(path) => words.push(format!("--socket={}", path.display())),
        Place::Tcp(host, port) => {
            words.extend([format!("--host={host}"), format!("--port={port}")]);
            if host == "localhost" {
                // To the client, that name alone means the usual socket.
                words.push("--protocol=tcp".into());
            }
            words.extend(tls(address));
        }
    }
    words.push(format!("--user={}", address.user));
    if !address.password.is_empty() {
        words.push("-p".into());
    }
    if !address.database.is_empty() {
        words.push(format!("--database={}", address.database));
    }
    // In binary mode the client keeps a carriage return, and takes no command of its own such as `\!`.
    words.extend(["--default-character-set=utf8mb4", "--binary-mode"].map(String::from));

    let mut end = String::from(";");
    if statements.iter().any(|it| it.contains(';')) {
        // The client would end a body at its first `;`.
        end = " //".into();
        words.push("--delimiter=//".into());
    }
    let guard = read_only.then(|| "set session transaction read only".to_owned());
    let script: Vec<_> = guard.into_iter().chain(statements.iter().cloned()).collect();
    words.extend(["-e".into(), script.join(&format!("{end} "))]);
    words.iter().map(|it| uat_shell::quote(it)).collect::<Vec<_>>().join(" ")
}

fn tls(address: &Address) -> Vec<String> {
    let (mariadb, mysql) = match address.mode {
        TlsMode::Disabled => ("--skip-ssl", "--ssl-mode=DISABLED"),
        TlsMode::Preferred => ("", ""),
        TlsMode::Required => ("--ssl", "--ssl-mode=REQUIRED"),
        TlsMode::VerifyCa => ("--ssl", "--ssl-mode=VERIFY_CA"),
        TlsMode::VerifyIdentity => ("--ssl-verify-server-cert", "--ssl-mode=VERIFY_IDENTITY"),
    };
    let mode = Some(if *IS_MARIADB { mariadb } else { mysql }).filter(|it| !it.is_empty());
    let mut words: Vec<_> = mode.into_iter().map(String::from).collect();
    if let Trust::File(file) = &address.encryption.trust {
        words.push(format!("--ssl-ca={}", file.display()));
    }
    if let Some((certificate, key)) = &address.encryption.identity {
        words.push(format!("--ssl-cert={}", certificate.display()));
        words.push(format!("--ssl-key={}", key.display()));
    }
    words
}
