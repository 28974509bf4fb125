//! The service `mysql`: the machine's own MariaDB or MySQL, on fresh data.

mod catalog;
mod data;
mod dump;
mod installation;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;
use uat_plugin_api::Error;
use uat_plugin_api::schemars::{self, JsonSchema};
use uat_plugin_api::service::{Offer, Program, Service, Serving};

use self::data::Data;
use self::installation::Installation;
use super::address::Address;
use super::connect;
use super::session::Session;
use crate::service::template::{DATA, Template};
use crate::service::{
    DATA_TIME, Held, LONGEST_SOCKET_PATH, PROBE_TIME, assignment, require_plain_name, text,
};
use crate::url::Driver;

pub const NAME: &str = "mysql";

/// A commit must outlast a killed server, but not the machine.
const DEFAULTS: [&str; 6] = [
    "--character-set-server=utf8mb4",
    "--default-time-zone=+00:00",
    "--innodb-flush-log-at-trx-commit=2",
    "--innodb-doublewrite=0",
    "--innodb-use-native-aio=0",
    "--max-allowed-packet=64M",
];
/// The options that say where the server listens, what it stores, and who may come in.
const FIXED: [&str; 17] = [
    "admin_address",
    "bind_address",
    "chroot",
    "daemonize",
    "datadir",
    "defaults_extra_file",
    "defaults_file",
    "extra_port",
    "grant_tables",
    "init_file",
    "mysqlx",
    "name_resolve",
    "networking",
    "pid_file",
    "port",
    "socket",
    "user",
];
/// The options that a data folder must be made with.
const AT_BIRTH: [&str; 2] = ["lower_case_table_names", "innodb_page_size"];

/// The keys of a service with `use = "mysql"`.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// The name of the app's database; `app` by default.
    database: String,
    /// The name of the user, who may do everything; `root` by default.
    user: String,
    /// Options of the server, as in my.cnf.
    config: BTreeMap<String, Value>,
    /// The folder of `mysqld` or `mariadbd`, in place of the one that is found.
    bin: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { database: "app".into(), user: "root".into(), config: BTreeMap::new(), bin: None }
    }
}

impl Settings {
    fn of(service: &Service) -> Result<Self, Error> {
        let mut settings: Self = service.settings()?;
        require_plain_name("database", &settings.database, 64)?;
        require_plain_name("user", &settings.user, 32)?;
        for (name, value) in std::mem::take(&mut settings.config) {
            let option = name.to_lowercase().replace('-', "_");
            if !is_free(&option) {
                return Err(Error::invalid(format!("`config` cannot set `{name}`")));
            }
            assignment(&name, &value)?;
            settings.config.insert(option, value);
        }
        Ok(settings)
    }

    fn options(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let own = self.config.iter().filter(|(name, _)| wanted(name));
        own.flat_map(|(name, value)| assignment(name, value)).map(|it| format!("--{it}")).collect()
    }

    /// What the server runs at each start, before it lets anybody in.
    fn accounts(&self, password: &str) -> String {
        let Self { user, database, .. } = self;
        format!(
            "alter user 'root'@'localhost' identified by '{password}';\n\
             create user if not exists '{user}'@'%' identified by '{password}';\n\
             grant all on *.* to '{user}'@'%' with grant option;\n\
             create database if not exists `{database}`;\n"
        )
    }
}

/// The server takes an option under a prefix such as `skip_`, and MariaDB by its first letters.
fn is_free(option: &str) -> bool {
    let prefixes = ["loose_", "maximum_", "skip_", "enable_", "disable_"];
    match prefixes.iter().find_map(|it| option.strip_prefix(it)) {
        Some(rest) => is_free(rest),
        None => {
            option.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
                && !FIXED.iter().any(|it| it.starts_with(option))
        }
    }
}

pub fn offer() -> Offer {
    Offer::program::<Settings>(NAME)
        .values(&["user", "password", "database", "socket"])
        .probes(&["mysql", "mariadb"])
        .restores()
}

pub fn validate(service: &Service, root: &Path) -> Result<(), Error> {
    Installation::find(Settings::of(service)?.bin.as_deref(), root).map(drop)
}

pub struct Server {
    /// The URL after its scheme, with no database.
    origin: String,
    address: SocketAddr,
    folder: PathBuf,
    data: Data,
}

impl Server {
    pub fn new(service: &Service, root: &Path) -> Result<(Self, Serving), Error> {
        let settings = Settings::of(service)?;
        let installation = Installation::find(settings.bin.as_deref(), root)?;
        let folder = service.folder.canonicalize()?;
        let place = text(&folder)?;

        let at_birth =
            [installation.options(), settings.options(|it| AT_BIRTH.contains(&it))].concat();
        let programs = [Some(&installation.server), installation.installer.as_ref()];
        let template = Template {
            kind: NAME,
            programs: &programs.into_iter().flatten().cloned().collect::<Vec<_>>(),
            arguments: at_birth.join(" "),
            needless: &[".dblwr"],
            owner: installation.user,
        };
        template.install(&folder, || {
            installation.initialize(at_birth, &folder).map(|()| String::new())
        })?;
        let password = uuid::Uuid::new_v4().simple().to_string();
        template.write_private(&folder.join("accounts.sql"), &settings.accounts(&password))?;
        for name in ["files", "tmp"] {
            std::fs::create_dir(folder.join(name))?;
            template.hand_over(&folder.join(name))?;
        }

        let socket =
            Some(format!("{place}/mysql.sock")).filter(|it| it.len() <= LONGEST_SOCKET_PATH);
        let socket = socket.unwrap_or_default();
        let mut argv = vec![text(&installation.server)?];
        argv.extend(installation.options());
        argv.extend(DEFAULTS.map(String::from));
        argv.extend([format!("--secure-file-priv={place}/files"), format!("--tmpdir={place}/tmp")]);
        argv.extend(settings.options(|_| true));
        argv.extend([
            format!("--datadir={place}/{DATA}"),
            format!("--init-file={place}/accounts.sql"),
            format!("--bind-address={}", service.host),
            format!("--port={}", service.port),
            format!("--socket={socket}"),
        ]);
        let mut program = Program::new(argv);
        program.user = installation.user;

        let Settings { user, database, .. } = settings;
        let origin = format!("//{user}:{password}@{}/", service.address());
        let serving = Serving::new(format!("mysql:{origin}{database}"))
            .value("user", user)
            .value("password", password)
            .value("database", database)
            .value("socket", socket)
            .program(program);
        let data = Data::new(&folder);
        Ok((Self { origin, address: service.address(), folder, data }, serving))
    }

    /// A session with this very server: whoever else has the port has another data folder.
    fn connect(&self, time: Duration) -> Result<Session, Error> {
        let address = Address::parse(&self.origin, Driver::Unnamed, &self.folder, &[self.address])?;
        let mut session = connect::connect(&address, Instant::now() + time)?;
        let found = session.command("select @@datadir").map_err(Error::unavailable)?;
        if Path::new(&found.concat().concat()) != self.folder.join(DATA) {
            return Err(Error::other("the server on its port is not the one that uat made"));
        }
        Ok(session)
    }
}

impl Held for Server {
    fn probe(&mut self) -> Result<(), Error> {
        self.connect(PROBE_TIME).map(drop)
    }

    // No session is kept: MySQL would wait two seconds for it when it stops.
    fn save(&mut self, slot: u32) -> Result<(), Error> {
        let mut session = self.connect(DATA_TIME)?;
        self.data.save(&mut session, slot).map_err(Error::other)
    }

    fn restore(&mut self, slot: u32) -> Result<(), Error> {
        let mut session = self.connect(DATA_TIME)?;
        self.data.restore(&mut session, slot).map_err(Error::other)
    }
}
