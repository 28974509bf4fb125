//! Works out from a URL where the server is, who connects, and how safely.

mod options;

use std::fmt;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use uat_plugin_api::Error;

use self::options::Options;
pub use self::options::TlsMode;
use crate::net::Encryption;
use crate::url::Driver;

const DEFAULT_PORT: u16 = 3306;

pub struct Address {
    pub place: Place,
    pub user: String,
    pub password: Vec<u8>,
    /// Empty for none.
    pub database: String,
    pub mode: TlsMode,
    pub encryption: Encryption,
    /// The passwords, as they were written and as they are sent.
    pub secrets: Vec<String>,
}

pub enum Place {
    Tcp(String, u16),
    Socket(PathBuf),
}

impl Address {
    /// `url` is what follows the scheme's colon. The environment does not apply to the servers in
    /// `own`, which uat started.
    pub fn parse(
        url: &str,
        driver: Driver,
        root: &Path,
        own: &[SocketAddr],
    ) -> Result<Self, Error> {
        let url = url.strip_prefix("//").ok_or_else(|| bad_url("write // after its scheme"))?;
        if url.contains("%00") {
            return Err(bad_url("%00 cannot be sent"));
        }
        let (authority, rest) = url.split_at(url.find(['/', '?']).unwrap_or(url.len()));
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        if path.contains('@') || query.split('=').next().is_some_and(|key| key.contains('@')) {
            return Err(bad_url("in a password, write / as %2F and ? as %3F"));
        }
        let (login, server) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, written) = login.split_once(':').unwrap_or((login, ""));
        let (host, port) = host_and_port(server)?;
        let mut options = Options::read(query, driver)?;

        let is_own = own.iter().any(|it| it.ip().to_string() == host && it.port() == port);
        let mut passwords = vec![(written.to_owned(), percent_decode_str(written).collect())];
        passwords.extend(options.password.take());
        passwords.retain(|(written, _)| !written.is_empty());
        if passwords.is_empty() && !is_own {
            passwords.extend(std::env::var("MYSQL_PWD").map(|it| (it.clone(), it.into_bytes())));
        }
        let both = |(written, sent): &(String, Vec<u8>)| {
            [written.clone(), String::from_utf8_lossy(sent).into_owned()]
        };
        let mut secrets: Vec<_> = passwords.iter().flat_map(both).collect();
        secrets.extend(std::mem::take(&mut options.secrets));
        secrets.retain(|it| !it.is_empty());
        secrets.dedup();

        let user = options.user.take().or_else(|| Some(decoded(user)).filter(|it| !it.is_empty()));
        let user = user.or_else(|| whoami::username().ok());
        let (mode, encryption) = options.encryption(root)?;
        Ok(Self {
            place: match options.socket {
                Some(path) => Place::Socket(root.join(path)),
                None if host.starts_with('/') => Place::Socket(host.into()),
                None => Place::Tcp(host, port),
            },
            user: user.ok_or_else(|| Error::unavailable("name a user in the setting `url`"))?,
            password: passwords.pop().unwrap_or_default().1,
            database: decoded(path.get(1..).unwrap_or_default()),
            mode,
            encryption,
            secrets,
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(host, port) if host.contains(':') => write!(f, "[{host}]:{port}"),
            Self::Tcp(host, port) => write!(f, "{host}:{port}"),
            Self::Socket(path) => path.display().fmt(f),
        }
    }
}

fn host_and_port(server: &str) -> Result<(String, u16), Error> {
    // Go's driver writes `tcp(HOST:PORT)`.
    let server = server.strip_prefix("tcp(").and_then(|it| it.strip_suffix(')')).unwrap_or(server);
    if server.contains(',') {
        return Err(bad_url("it names several hosts, and only one is supported"));
    }
    let (host, port) = match server.strip_prefix('[').map(|rest| rest.split_once(']')) {
        None => server.split_once(':').unwrap_or((server, "")),
        Some(Some((host, rest))) if !host.is_empty() => {
            (host, rest.strip_prefix(':').unwrap_or(rest))
        }
        Some(_) => return Err(bad_url("write an IPv6 address in brackets, as [::1]")),
    };
    let port = if port.is_empty() { Ok(DEFAULT_PORT) } else { port.parse() };
    let port = port.map_err(|_| bad_url("what follows the host's colon is not a port number"))?;
    Ok((if host.is_empty() { "localhost".into() } else { decoded(host) }, port))
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

/// A URL may hold a password, so no error repeats it.
fn bad_url(cause: &str) -> Error {
    Error::invalid(format!("the setting `url` is not a MySQL URL that uat can use: {cause}"))
}
