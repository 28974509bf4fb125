//! The service `postgres`: the machine's own server program, on fresh data.

mod data;
mod installation;
mod template;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Instant;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;
use uat_plugin_api::Error;
use uat_plugin_api::schemars::{self, JsonSchema};
use uat_plugin_api::service::{Offer, Program, Service, Serving};

use self::data::DatabaseData;
use self::installation::Installation;
use super::address::Address;
use super::connect;
use super::session::Session;
use crate::service::template::DATA;
use crate::service::{
    DATA_TIME, Held, LONGEST_SOCKET_PATH, PROBE_TIME, assignment, require_plain_name, text,
};
use crate::url::Driver;

/// The database that every server has, and that nobody drops.
const MAINTENANCE: &str = "postgres";

/// Nothing needs to outlast the machine, and a killed server must leave nothing in /dev/shm.
const DEFAULTS: [&str; 4] = [
    "fsync=off",
    "full_page_writes=off",
    "dynamic_shared_memory_type=mmap",
    "logging_collector=off",
];
/// The parameters that say where the server listens, what it stores, and who may come in.
const FIXED: [&str; 6] = [
    "listen_addresses",
    "port",
    "unix_socket_directories",
    "data_directory",
    "config_file",
    "hba_file",
];

/// The keys of a service with `use = "postgres"`.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// The name of the app's database; `app` by default.
    database: String,
    /// The name of the superuser; `postgres` by default.
    user: String,
    /// Parameters of the server, as in postgresql.conf.
    config: BTreeMap<String, Value>,
    /// The folder of `initdb` and `postgres`, in place of the one that is found.
    bin: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { database: "app".into(), user: "postgres".into(), config: BTreeMap::new(), bin: None }
    }
}

impl Settings {
    fn of(service: &Service) -> Result<Self, Error> {
        let settings: Self = service.settings()?;
        for (key, name) in [("database", &settings.database), ("user", &settings.user)] {
            require_plain_name(key, name, 63)?;
        }
        for (name, value) in &settings.config {
            let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
            if !is_name || FIXED.contains(&name.to_lowercase().as_str()) {
                return Err(Error::invalid(format!("`config` cannot set `{name}`")));
            }
            assignment(name, value)?;
        }
        Ok(settings)
    }
}

pub fn offer() -> Offer {
    Offer::program::<Settings>("postgres")
        .values(&["user", "password", "database", "socket"])
        .probes(&["postgres", "postgresql"])
        .restores()
}

pub fn validate(service: &Service, root: &Path) -> Result<(), Error> {
    Installation::find(Settings::of(service)?.bin.as_deref(), root).map(drop)
}

/// The server's setting for a socket in `folder`, or for none if the path would be too long.
///
/// The socket also gets the name that goes with port 5432, for an app that cannot be told a port.
fn socket_folder(folder: &Path, port: u16) -> Result<String, Error> {
    let (name, usual) = (format!(".s.PGSQL.{port}"), folder.join(".s.PGSQL.5432"));
    if folder.join(&name).as_os_str().len() > LONGEST_SOCKET_PATH {
        return Ok(String::new());
    }
    std::os::unix::fs::symlink(name, usual)?;
    Ok(format!("\"{}\"", text(folder)?.replace('"', "\"\"")))
}

pub struct Server {
    /// The URL up to the database's name.
    origin: String,
    address: SocketAddr,
    database: String,
    folder: PathBuf,
    /// Kept only for the databases that are never dropped, since one would stand in the way.
    sessions: HashMap<String, Session>,
    data: BTreeMap<String, DatabaseData>,
}

impl Server {
    pub fn new(service: &Service, root: &Path) -> Result<(Self, Serving), Error> {
        let settings = Settings::of(service)?;
        let installation = Installation::find(settings.bin.as_deref(), root)?;
        let folder = service.folder.canonicalize()?;
        let password = template::install(&installation, &settings, &folder)?;

        let mut argv =
            vec![text(&installation.program("postgres"))?, "-D".into(), text(&folder.join(DATA))?];
        let own = settings.config.iter().flat_map(|(name, value)| assignment(name, value));
        let (host, port) = (service.host.to_string(), service.port);
        let place = [
            format!("listen_addresses={host}"),
            format!("port={port}"),
            format!("unix_socket_directories={}", socket_folder(&folder, port)?),
        ];
        for parameter in DEFAULTS.map(String::from).into_iter().chain(own).chain(place) {
            argv.extend(["-c".into(), parameter]);
        }
        let mut program = Program::new(argv);
        program.user = installation.user;
        program.env.insert("LC_ALL".into(), "C".into());

        let Settings { user, database, .. } = settings;
        // SQLAlchemy takes only this scheme, and every other driver takes it too.
        let origin = format!("postgresql://{user}:{password}@{}/", service.address());
        let serving = Serving::new(format!("{origin}{database}"))
            .value("user", user)
            .value("password", password)
            .value("database", database.as_str())
            .value("socket", text(&folder)?)
            .program(program);
        let server = Self {
            origin,
            address: service.address(),
            database,
            folder,
            sessions: HashMap::new(),
            data: BTreeMap::new(),
        };
        Ok((server, serving))
    }

    /// Every database that was saved in the slot `needed` must still be there.
    fn for_each_database(
        &mut self,
        deadline: Instant,
        needed: Option<u32>,
        act: impl Fn(&mut DatabaseData, &mut Session) -> io::Result<()>,
    ) -> Result<(), Error> {
        let mut session = self.take_session(MAINTENANCE, deadline)?;
        let names = session.command(
            "select datname from pg_catalog.pg_database where datallowconn and not datistemplate",
        )?;
        self.sessions.insert(MAINTENANCE.into(), session);
        let names = names.concat();
        let is_lost = |(name, data): &(&String, &DatabaseData)| {
            !names.contains(name) && needed.is_some_and(|slot| data.has(slot))
        };
        if let Some((name, _)) = self.data.iter().find(is_lost) {
            return Err(Error::other(format!(
                "the database {name} has been dropped; reset restores only rows"
            )));
        }
        for name in names {
            let mut session = self.take_session(&name, deadline)?;
            let data =
                self.data.entry(name.clone()).or_insert_with(|| DatabaseData::new(&self.folder));
            act(data, &mut session)
                .map_err(|error| Error::other(format!("in the database {name}, {error}")))?;
            if name == self.database || name == MAINTENANCE {
                self.sessions.insert(name, session);
            } else {
                session.wire.close();
            }
        }
        Ok(())
    }

    fn take_session(&mut self, database: &str, deadline: Instant) -> Result<Session, Error> {
        let kept = self.sessions.remove(database).and_then(|mut session| {
            session.wire.socket.set_deadline(deadline);
            session.ping().is_ok().then_some(session)
        });
        kept.map_or_else(|| self.connect(database, deadline), Ok)
    }

    /// A session with this very server: whoever else has the port has another data folder.
    fn connect(&self, database: &str, deadline: Instant) -> Result<Session, Error> {
        let database = utf8_percent_encode(database, NON_ALPHANUMERIC);
        let url = format!("{}{database}?sslmode=disable", self.origin);
        let url = url.trim_start_matches("postgresql:");
        let address = Address::parse(url, Driver::Unnamed, &self.folder, &[self.address])?;
        let mut session = connect::connect(&address, deadline)?;
        let found = session.command("show data_directory").map_err(Error::unavailable)?;
        if found != [[text(&self.folder.join(DATA))?]] {
            return Err(Error::other("the server on its port is not the one that uat made"));
        }
        Ok(session)
    }
}

impl Held for Server {
    fn probe(&mut self) -> Result<(), Error> {
        self.connect(MAINTENANCE, Instant::now() + PROBE_TIME).map(drop)
    }

    fn save(&mut self, slot: u32) -> Result<(), Error> {
        self.for_each_database(Instant::now() + DATA_TIME, None, |data, it| data.save(it, slot))
    }

    fn restore(&mut self, slot: u32) -> Result<(), Error> {
        let deadline = Instant::now() + DATA_TIME;
        self.for_each_database(deadline, Some(slot), |data, it| data.restore(it, slot))
    }
}
