//! The settings, and the server that they name.

use std::path::{Path, PathBuf};

use redis::{
    Client, ClientTlsConfig, ConnectionAddr, IntoConnectionInfo, ProtocolVersion, TlsCertificates,
};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;
use uat_plugin_api::Error;
use uat_plugin_api::schemars::{self, JsonSchema};
use uat_shell::quote;

use crate::command::Command;
use crate::connection::Failure;
use crate::session::Session;
use crate::words::escaped;

/// Where the server is, and how to trust it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// `redis://[[user]:password@]host[:port][/database]`, or `rediss://…` for TLS.
    url: String,
    /// A PEM file of the authorities to trust, in place of the system's.
    ca: Option<PathBuf>,
    /// A PEM file with the certificate to show to the server.
    cert: Option<PathBuf>,
    /// A PEM file with that certificate's key, unless `cert` holds it too.
    key: Option<PathBuf>,
    /// Accept any certificate from the server.
    #[serde(default)]
    insecure: bool,
}

impl Settings {
    pub(crate) fn at(url: &str) -> Self {
        Self { url: url.to_owned(), ca: None, cert: None, key: None, insecure: false }
    }
}

pub(crate) struct Server {
    /// Connects to database 0.
    pub client: Client,
    pub database: i64,
    /// `redis-cli`, with the options that reach the server.
    cli: String,
}

impl Server {
    pub fn new(settings: &Settings, root: &Path) -> Result<Self, Error> {
        if has_cut_password(&settings.url) {
            return Err(Error::invalid("in the password in `url`, write # as %23 and ? as %3F"));
        }
        // The message leaves the URL out, since it may hold a password.
        let info = settings.url.as_str().into_connection_info().map_err(|error| {
            Error::invalid(format!(
                "`url` is not of the form redis://[[user]:password@]host[:port][/database]: {error}"
            ))
        })?;
        let database = info.redis_settings().db();
        if database < 0 {
            return Err(Error::invalid("the database number in `url` is negative"));
        }
        // RESP3 is what tells a hash from a list.
        let login = info.redis_settings().clone().set_protocol(ProtocolVersion::RESP3);
        let mut address = info.addr().clone();
        if let ConnectionAddr::TcpTls { insecure, .. } = &mut address {
            *insecure |= settings.insecure;
        }
        let cli = cli(&address, settings);
        let info =
            info.set_addr(address).set_redis_settings(login.set_db(0).set_skip_set_lib_name());
        let client = if matches!(info.addr(), ConnectionAddr::TcpTls { .. }) {
            // This fails only if the process has a provider already.
            #[expect(deprecated, reason = "the other provider, aws-lc, needs a large C build")]
            let _ = rustls::crypto::ring::default_provider().install_default();
            Client::build_with_tls(info, certificates(settings, root)?)
        } else if settings.insecure || tls_files(settings).next().is_some() {
            return Err(Error::invalid("TLS settings need a `url` that starts with rediss://"));
        } else {
            Client::open(info)
        };
        let client =
            client.map_err(|error| Error::unavailable(format!("bad TLS files: {error}")))?;
        Ok(Self { client, database, cli })
    }

    pub fn password(&self) -> Option<&str> {
        self.client.get_connection_info().redis_settings().password()
    }

    /// A `redis-cli` line for the command. It asks for the password, so as not to show it.
    pub fn pasteable(&self, session: &Session, command: &Command) -> String {
        let mut line = vec![self.cli.clone()];
        let login = self.client.get_connection_info().redis_settings();
        if let Some(user) = session.user().or(login.username()) {
            line.push(format!("--user {}", quote(user)));
        }
        if session.auth.is_some() || self.password().is_some() {
            line.push("--askpass".into());
        }
        match session.database.unwrap_or(self.database) {
            0 => {}
            database => line.push(format!("-n {database}")),
        }
        let words = command.words.iter();
        let texts = words.clone().map(|word| {
            str::from_utf8(word)
                .ok()
                .filter(|text| !text.contains('\0'))
                .map(|text| quote(text).into())
        });
        line.extend(texts.collect::<Option<Vec<String>>>().unwrap_or_else(|| {
            let words = words.map(|word| quote(&format!("\"{}\"", escaped(word))).into_owned());
            ["--quoted-input".to_owned()].into_iter().chain(words).collect()
        }));
        line.join(" ")
    }

    pub fn explain(&self, failure: Failure) -> Error {
        let address = self.client.get_connection_info().addr();
        match failure {
            Failure::Refused(error) => error,
            Failure::Timeout(timeout) => {
                Error::timeout(format!("Redis at {address} did not answer within {timeout:?}"))
            }
            Failure::Unreachable(cause) => {
                Error::unavailable(format!("cannot use Redis at {address}: {cause}"))
            }
            Failure::Broken(cause) => {
                Error::unavailable(format!("lost the connection to Redis at {address}: {cause}"))
            }
        }
    }
}

/// Whether a bare `#` or `?` ends the URL's login early, so that its first half reads as a host.
fn has_cut_password(url: &str) -> bool {
    let Some((start, rest)) = url.split_once(['#', '?']) else { return false };
    !start.contains('@') && rest.split('=').next().is_some_and(|key| key.contains('@'))
}

/// Each file that is set, with `redis-cli`'s option for it.
fn tls_files(settings: &Settings) -> impl Iterator<Item = (&str, &PathBuf)> {
    let key = settings.key.as_ref().or(settings.cert.as_ref());
    [("--cacert", settings.ca.as_ref()), ("--cert", settings.cert.as_ref()), ("--key", key)]
        .into_iter()
        .filter_map(|(option, path)| Some((option, path?)))
}

fn cli(address: &ConnectionAddr, settings: &Settings) -> String {
    let place = match address {
        ConnectionAddr::Tcp(host, port) => format!("-h {} -p {port}", quote(host)),
        ConnectionAddr::TcpTls { host, port, insecure, .. } => {
            let insecure = if *insecure { " --insecure" } else { "" };
            format!("-h {} -p {port} --tls{insecure}", quote(host))
        }
        socket => format!("-s {}", quote(&socket.to_string())),
    };
    let files = tls_files(settings)
        .map(|(option, path)| format!(" {option} {}", quote(&path.to_string_lossy())));
    ["redis-cli -3 ".to_owned(), place].into_iter().chain(files).collect()
}

/// A file that is missing or wrong is this machine's fault, so the settings are not `Invalid`.
fn certificates(settings: &Settings, root: &Path) -> Result<TlsCertificates, Error> {
    let read = |name: &str, path: &Path| {
        std::fs::read(root.join(path)).map_err(|error| {
            Error::unavailable(format!("cannot read `{name}`, {}: {error}", path.display()))
        })
    };
    let certificate = |name: &str, path: &Path| {
        let pem = read(name, path)?;
        match CertificateDer::from_pem_slice(&pem) {
            Ok(_) => Ok(pem),
            Err(_) => Err(Error::unavailable(format!(
                "`{name}`, {}, holds no PEM certificate",
                path.display()
            ))),
        }
    };
    let client_tls = match (&settings.cert, &settings.key) {
        (Some(cert), key) => Some(ClientTlsConfig {
            client_cert: certificate("cert", cert)?,
            client_key: read("key", key.as_ref().unwrap_or(cert))?,
        }),
        (None, Some(_)) => return Err(Error::invalid("`key` needs `cert`")),
        (None, None) => None,
    };
    let root_cert = settings.ca.as_ref().map(|ca| certificate("ca", ca)).transpose()?;
    Ok(TlsCertificates { client_tls, root_cert })
}
