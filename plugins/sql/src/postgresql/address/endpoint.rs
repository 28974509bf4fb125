//! The servers that `host`, `hostaddr` and `port` name.

use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use uat_plugin_api::Error;

use super::parameters::Parameters;

const DEFAULT_PORT: u16 = 5432;

pub struct Endpoint {
    pub host: Host,
    pub port: u16,
    pub password: Option<Vec<u8>>,
}

pub enum Host {
    /// A name, and the address to use in place of looking it up.
    Tcp(String, Option<IpAddr>),
    /// The folder of a Unix socket.
    Unix(PathBuf),
}

impl Endpoint {
    /// The servers to try, in order and as yet without their passwords.
    pub fn all(parameters: &Parameters) -> Result<Vec<Self>, Error> {
        let [names, addresses, ports] = ["host", "hostaddr", "port"].map(|it| parameters.list(it));
        if !names.is_empty() && !addresses.is_empty() && names.len() != addresses.len() {
            return Err(parameters.fault(&["host", "hostaddr"], "give one hostaddr for each host"));
        }
        let count = names.len().max(addresses.len()).max(1);
        if ports.len() > 1 && ports.len() != count {
            return Err(parameters.fault(&["host", "port"], "give one port, or one for each host"));
        }
        let endpoint = |index: usize| {
            let port = match item(&ports, if ports.len() == 1 { 0 } else { index }) {
                Some(port) => port
                    .trim()
                    .parse()
                    .map_err(|_| parameters.fault(&["port"], "a port is a number, up to 65535"))?,
                None => DEFAULT_PORT,
            };
            let host = match (item(&names, index), item(&addresses, index)) {
                (name, Some(address)) => {
                    let ip = address.parse().map_err(|_| {
                        parameters.fault(&["hostaddr"], "a hostaddr is a numeric IP address")
                    })?;
                    Host::Tcp(name.unwrap_or(address).into(), Some(ip))
                }
                (Some(folder), None) if folder.starts_with('/') => Host::Unix(folder.into()),
                (Some(name), None) => Host::Tcp(name.into(), None),
                (None, None) => Host::Unix(default_socket_folder().into()),
            };
            Ok(Self { host, port, password: None })
        };
        (0..count).map(endpoint).collect()
    }

    /// The host as the password file names it.
    pub fn name(&self) -> String {
        match &self.host {
            Host::Tcp(name, _) => name.clone(),
            Host::Unix(folder) if folder == default_socket_folder() => "localhost".into(),
            Host::Unix(folder) => folder.display().to_string(),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Host::Tcp(name, None) => write!(f, "{name}:{}", self.port),
            Host::Tcp(_, Some(address)) => write!(f, "{address}:{}", self.port),
            Host::Unix(folder) => socket_path(folder, self.port).display().fmt(f),
        }
    }
}

pub fn socket_path(folder: &Path, port: u16) -> PathBuf {
    folder.join(format!(".s.PGSQL.{port}"))
}

fn item<'a>(list: &[&'a str], index: usize) -> Option<&'a str> {
    list.get(index).copied().filter(|item| !item.is_empty())
}

/// libpq has its folder built in: the first in Linux distributions, and `/tmp` elsewhere.
fn default_socket_folder() -> &'static Path {
    let packaged = Path::new("/var/run/postgresql");
    if packaged.is_dir() { packaged } else { Path::new("/tmp") }
}
