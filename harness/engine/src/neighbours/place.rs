//! Where a URL leads, in a form that can be compared and holds no secret. No name is looked up.

use std::net::{IpAddr, UdpSocket};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::app::Address;
use crate::project::Project;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    /// A port of this machine.
    Here(u16),
    /// A port of the host with this digest.
    There(u16, u64),
    /// The digest of a path.
    File(u64),
}

impl Place {
    /// A database's URL may name several. `variable` gives the environment.
    fn all(url: &str, root: &Path, variable: impl Fn(&str) -> Option<String>) -> Vec<Self> {
        let url = url.trim().trim_start_matches("jdbc:");
        let (written, rest) = url.split_once(':').unwrap_or_default();
        let (scheme, driver) = written.split_once('+').unwrap_or((written, ""));
        let scheme = scheme.to_ascii_lowercase();
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let file = |path: PathBuf| Self::File(digest(real(&path).as_os_str().as_encoded_bytes()));
        if scheme.starts_with("sqlite") {
            let path = rest.strip_prefix(if driver.is_empty() { "//" } else { "///" });
            return vec![file(root.join(path.unwrap_or(rest)))];
        }
        if scheme == "file" {
            let path = |base| url::Url::from_directory_path(base).ok()?.join(rest).ok();
            let paths = [root.to_owned(), root.join("prisma")].into_iter().filter_map(path);
            return paths.filter_map(|it| it.to_file_path().ok()).map(file).collect();
        }
        let Some(rest) = rest.strip_prefix("//") else {
            return Address::of(url)
                .map(|it| Self::server(it.host(), it.port))
                .into_iter()
                .collect();
        };
        let authority = rest.split(['/', '#']).next().unwrap_or_default();
        let hosts = authority.rsplit('@').next().unwrap_or_default();

        // As libpq has it, the query comes before the authority, and the environment after.
        let usual = Address::of(&format!("{scheme}://host")).map(|it| it.port);
        let is_libpq = usual == Some(5432);
        let asked = |key: &str| {
            let mut pairs = url::form_urlencoded::parse(query.as_bytes());
            pairs.find(|it| is_libpq && it.0 == key).map(|it| it.1.into_owned())
        };
        let inherited = |name| variable(name).filter(|_| is_libpq);
        let hosts = asked("hostaddr")
            .or_else(|| asked("host"))
            .or_else(|| Some(hosts.to_owned()).filter(|it| !it.is_empty()))
            // Only the verifier knows where a service file leads.
            .or_else(|| asked("service").or_else(|| inherited("PGSERVICE")))
            .or_else(|| inherited("PGHOSTADDR").or_else(|| inherited("PGHOST")));
        let place = |host: &str| {
            let split = host.rsplit_once(':').filter(|_| host.parse::<IpAddr>().is_err());
            // A port may be a shell's variable, and that leaves the host as it is.
            let split = split.filter(|(_, port)| !port.ends_with(']'));
            let split = split.map(|(host, port)| (host, port.parse().ok()));
            let (host, port) = split.unwrap_or((host, None));
            let number = |text: Option<String>| text?.parse().ok();
            let port = number(asked("port")).or(port).or(number(inherited("PGPORT"))).or(usual);
            Self::server(host, port.unwrap_or_default())
        };
        hosts.unwrap_or_default().split(',').map(place).collect()
    }

    pub fn of(url: &str, project: &Project) -> Vec<Self> {
        Self::all(url, &project.root, |name| project.environment.get(name))
    }

    fn server(host: &str, port: u16) -> Self {
        let host = host.trim_matches(['[', ']']).trim_end_matches('.').to_lowercase();
        let is_socket = host.is_empty() || host.starts_with('/') || host.starts_with("%2f");
        let is_ours = |ip: IpAddr| ip.is_loopback() || UdpSocket::bind((ip, 0)).is_ok();
        if is_socket
            || host.rsplit('.').next() == Some("localhost")
            || host.parse().is_ok_and(is_ours)
        {
            Self::Here(port)
        } else {
            Self::There(port, digest(host.as_bytes()))
        }
    }

    /// Another host's name may be one for this machine.
    pub(super) fn may_be(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Here(one), Self::There(two, _)) | (Self::There(one, _), Self::Here(two)) => {
                one == two
            }
            _ => self == other,
        }
    }

    pub(super) fn port(&self) -> Option<u16> {
        match self {
            Self::Here(port) | Self::There(port, _) => Some(*port),
            Self::File(_) => None,
        }
    }
}

/// Whether the URL may lead to another machine.
pub fn is_elsewhere(url: &str, project: &Project) -> bool {
    Place::of(url, project).iter().any(|it| matches!(it, Place::There(..)))
}

/// The URLs in `text`, and this machine's addresses such as `localhost:3000`. A web address ends with
/// its port, since its path tells nothing.
pub(super) fn urls_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| it.is_whitespace() || "'\"`();|<>".contains(it));
    words.filter(|word| word.contains(':')).filter_map(|word| {
        let Some((before, rest)) = word.split_once("://") else {
            let address = word.rsplit(['=', '@']).next()?.split('/').next()?;
            let (host, port) = address.split_once(':')?;
            let is_local = ["localhost", "127.0.0.1"].contains(&host);
            return (is_local && port.parse::<u16>().is_ok()).then_some(address);
        };
        // Anything may lead up to it, as in `--url=` or `${API:-`.
        let start =
            before.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || it == '+').len();
        let is_web = ["http", "https", "ws", "wss"].contains(&&before[start..]);
        let path = rest.find(['/', '?', '#']).filter(|_| is_web).map_or(0, |at| rest.len() - at);
        (start < before.len()).then(|| word[start..word.len() - path].trim_end_matches('}'))
    })
}

pub(super) fn digest(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes).iter().take(8).fold(0, |all, byte| all << 8 | u64::from(*byte))
}

/// With no links or dots, as far as it exists.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((parent, name)) => real(parent).join(name),
        None => path.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(url: &str) -> Vec<Place> {
        Place::all(url, Path::new("/no-such/shop"), |_| None)
    }

    #[test]
    fn every_name_of_this_machine_is_one() {
        for url in [
            "http://localhost:5432/a?host=b",
            "HTTP://ann:p%40ss@127.0.0.1:5432",
            "ws://[::1]:5432",
            "http://0.0.0.0:5432",
            "http://shop.localhost:5432",
            "localhost:5432",
            "postgresql+psycopg://ann:secret@localhost/shop",
            "jdbc:postgresql://[::1]/shop?user=ann",
            "postgres:///shop?host=/run/postgresql",
            "postgres:///shop",
        ] {
            assert_eq!(of(url), [Place::Here(5432)], "{url}");
        }
    }

    #[test]
    fn any_other_host_is_elsewhere_however_it_is_named() {
        let staging = Place::There(5432, digest(b"db.test"));
        for url in [
            "https://DB.test:5432/localhost",
            "postgres://localhost:pw@db.test/shop",
            "postgres://localhost/shop?host=db.test",
            "pgsql://localhost:1,db.test/shop",
        ] {
            assert!(of(url).contains(&staging), "{url}");
        }
        let variable = |name: &str| (name == "PGHOST").then(|| "db.test".to_owned());
        assert!(staging.may_be(&Place::Here(5432)) && !staging.may_be(&Place::Here(5433)));
        assert_eq!(Place::all("postgres:///shop", Path::new("/"), variable), [staging]);
        assert!(matches!(of("http://192.0.2.1")[..], [Place::There(80, _)]));
    }

    #[test]
    fn an_address_is_found_wherever_it_stands_in_a_shell_line() {
        let line = "API=https://a.test/x?b=c; curl --url=http://localhost:$P/y ${B:-ws://b.test:1} \
                    -d 'a:1' 127.0.0.1:81/z DB=postgres://c.test/db";
        let urls = [
            "https://a.test",
            "http://localhost:$P",
            "ws://b.test:1",
            "127.0.0.1:81",
            "postgres://c.test/db",
        ];
        assert_eq!(urls_in(line).collect::<Vec<_>>(), urls);
        assert_eq!([of(urls[1]), of(urls[3])], [[Place::Here(80)], [Place::Here(81)]]);
    }

    #[test]
    fn a_file_is_known_by_its_path() {
        let file = Place::File(digest(b"/no-such/shop/data/a.db"));
        for url in [
            "sqlite://data/a.db",
            "jdbc:sqlite:./data/a.db?mode=ro",
            "sqlite:///no-such/shop/data/a.db",
            "sqlite+aiosqlite:///./data/a.db",
            "file:./data/%61.db",
            "file:///no-such/shop/data/a.db",
        ] {
            assert!(of(url).contains(&file), "{url}");
        }
        assert!(!of("sqlite://data/b.db").contains(&file));
    }
}
