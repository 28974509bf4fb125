//! The service `redis`: the machine's own Redis or Valkey, on fresh data.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use redis::{Client, Connection, RedisResult, cmd};
use serde::Deserialize;
use uat_plugin_api::schemars::{self, JsonSchema};
use uat_plugin_api::service::{Action, Offer, Program, Service, Serving};
use uat_plugin_api::{Error, ErrorKind};
use uat_shell::Package;

use crate::words::escaped;

const PACKAGE: Package = Package {
    debian: "redis-server",
    red_hat: "redis",
    homebrew: "redis",
    conda: "redis-server",
    folders: &[],
};
const PROGRAMS: [&str; 2] = ["redis-server", "valkey-server"];

/// Every write goes to a file, so that the data outlasts `kill`. None waits for the disk.
const CONFIG: &str = "save \"\"\nappendonly yes\nappendfsync no\n";
const CONFIG_FILE: &str = "redis.conf";

const PROBE_TIME: Duration = Duration::from_secs(5);
/// How long the server may take over one step of saving or restoring.
const DATA_TIME: Duration = Duration::from_secs(30);

/// The keys of a service with `use = "redis"`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// A password for the server to ask for. By default it asks for none.
    password: Option<String>,
    /// The folder of `redis-server` or `valkey-server`, in place of the one that is found.
    bin: Option<PathBuf>,
}

pub fn offer() -> Offer {
    Offer::program::<Settings>("redis").values(&["user", "password", "database"]).restores()
}

/// The server's program.
pub fn find(service: &Service, root: &Path) -> Result<PathBuf, Error> {
    let bin = service.settings::<Settings>()?.bin.map(|it| root.join(it));
    let found = PROGRAMS
        .iter()
        .find_map(|name| Some(PACKAGE.find(&[name], bin.as_deref()).first()?.join(name)));
    found.ok_or_else(|| {
        let place = bin.map_or("on this machine".to_owned(), |it| format!("in {}", it.display()));
        let install = PACKAGE.install_command();
        Error::unavailable(format!(
            "neither redis-server nor valkey-server is {place}: install one with `{install}`"
        ))
    })
}

struct Key {
    database: u32,
    name: Vec<u8>,
    /// The milliseconds that it had left, or 0 for ever.
    life: i64,
    dump: Vec<u8>,
}

/// A server that this instance made. It is the only one that it ever saves or restores.
pub struct OwnServer {
    client: Client,
    config: PathBuf,
    slots: HashMap<u32, Vec<Key>>,
}

impl OwnServer {
    pub fn new(service: &Service, root: &Path) -> Result<(Self, Serving), Error> {
        let password = service.settings::<Settings>()?.password.unwrap_or_default();
        let config = service.folder.canonicalize()?.join(CONFIG_FILE);
        let (host, port) = (service.host, service.port);
        let quoted = escaped(password.as_bytes());
        std::fs::write(
            &config,
            format!("{CONFIG}bind {host}\nport {port}\nrequirepass \"{quoted}\"\n"),
        )?;
        let login = match utf8_percent_encode(&password, NON_ALPHANUMERIC).to_string().as_str() {
            "" => String::new(),
            encoded => format!(":{encoded}@"),
        };
        let url = format!("redis://{login}{}", service.address());
        let argv =
            [find(service, root)?, config.clone()].map(|it| it.to_string_lossy().into_owned());
        let server = Self { client: Client::open(url.as_str())?, config, slots: HashMap::new() };
        let serving = Serving::new(url)
            .value("user", "default")
            .value("password", password)
            .value("database", 0);
        Ok((server, serving.program(Program::new(argv))))
    }

    pub fn control(&mut self, action: Action) -> Result<(), Error> {
        match action {
            Action::Probe => drop(self.connect(PROBE_TIME)?),
            Action::Save(slot) => {
                self.slots.insert(slot, save(&mut self.connect(DATA_TIME)?)?);
            }
            Action::Restore(slot) => {
                let keys =
                    self.slots.get(&slot).ok_or_else(|| Error::invalid("nothing was saved"))?;
                restore(&mut self.connect(DATA_TIME)?, keys)?;
            }
            _ => return Err(Error::new(ErrorKind::Unsupported, "uat runs the server itself")),
        }
        Ok(())
    }

    /// A connection to this very server: whoever else has the port has another configuration file.
    fn connect(&self, timeout: Duration) -> Result<Connection, Error> {
        let greet = || {
            let mut connection = self.client.get_connection_with_timeout(timeout)?;
            connection.set_read_timeout(Some(timeout))?;
            connection.set_write_timeout(Some(timeout))?;
            // Unlike INFO, it is refused while the data loads.
            cmd("DBSIZE").exec(&mut connection)?;
            let info: String = cmd("INFO").arg("server").query(&mut connection)?;
            RedisResult::Ok((connection, info))
        };
        let (connection, info) = greet().map_err(Error::unavailable)?;
        let config = info.lines().find_map(|line| line.strip_prefix("config_file:"));
        if config.map(Path::new) != Some(&self.config) {
            return Err(Error::other("the server on its port is not the one that uat made"));
        }
        Ok(connection)
    }
}

/// The numbers of the databases that have keys.
fn databases(connection: &mut Connection) -> RedisResult<Vec<u32>> {
    let info: String = cmd("INFO").arg("keyspace").query(connection)?;
    Ok(info
        .lines()
        .filter_map(|it| it.strip_prefix("db")?.split(':').next()?.parse().ok())
        .collect())
}

fn save(connection: &mut Connection) -> RedisResult<Vec<Key>> {
    let mut keys = Vec::new();
    for database in databases(connection)? {
        cmd("SELECT").arg(database).exec(connection)?;
        let names: Vec<Vec<u8>> = cmd("KEYS").arg("*").query(connection)?;
        for names in names.chunks(1000) {
            let mut pipe = redis::pipe();
            for name in names {
                pipe.cmd("DUMP").arg(name).cmd("PTTL").arg(name);
            }
            let replies: Vec<(Option<Vec<u8>>, i64)> = pipe.query(connection)?;
            // A key may have expired meanwhile. -1 says that it never will.
            keys.extend(names.iter().zip(replies).filter_map(|(name, (dump, life))| {
                let life = if life == -1 { 0 } else { Some(life).filter(|it| *it > 0)? };
                Some(Key { database, name: name.clone(), life, dump: dump? })
            }));
        }
    }
    Ok(keys)
}

/// In one transaction, so that the app never sees half of it.
fn restore(connection: &mut Connection, keys: &[Key]) -> RedisResult<()> {
    let mut pipe = redis::pipe();
    pipe.atomic().cmd("FLUSHALL");
    let mut selected = None;
    for Key { database, name, life, dump } in keys {
        if selected.replace(database) != Some(database) {
            pipe.cmd("SELECT").arg(database);
        }
        pipe.cmd("RESTORE").arg(name).arg(life).arg(dump);
    }
    pipe.exec(connection)
}
