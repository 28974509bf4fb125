//! Works out from a URL and the environment where the server is, who connects, and how safely.
//! The aim is to reach what psql would.

mod drivers;
mod endpoint;
mod files;
mod parameters;
mod url;

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use uat_plugin_api::Error;

pub use self::endpoint::{Endpoint, Host, socket_path};
pub use self::parameters::Parameters;
use self::parameters::variable;
use self::url::Url;
use super::sign_in::Demands;
use super::tls::Tls;
use crate::url::Driver;

/// Settings of the session that libpq takes from the environment.
const SETTINGS: [(&str, &str); 3] =
    [("DateStyle", "PGDATESTYLE"), ("TimeZone", "PGTZ"), ("geqo", "PGGEQO")];

pub struct Address {
    /// The servers to try, in order.
    pub endpoints: Vec<Endpoint>,
    /// Which of them will do. Each entry is tried on them all before the next.
    pub targets: &'static [Target],
    pub connect_timeout: Option<Duration>,
    pub user: String,
    /// The database, and settings of the session.
    pub startup: Vec<(&'static str, String)>,
    pub tls: Tls,
    pub demands: Demands,
    /// The URL as psql takes it, without its password.
    pub shown: String,
    /// The passwords, wherever they came from.
    pub secrets: Vec<String>,
}

/// A kind of server, as `target_session_attrs` names it.
#[derive(Clone, Copy)]
pub enum Target {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
}

const TARGETS: [(&str, &[Target]); 6] = [
    ("any", &[Target::Any]),
    ("read-write", &[Target::ReadWrite]),
    ("read-only", &[Target::ReadOnly]),
    ("primary", &[Target::Primary]),
    ("standby", &[Target::Standby]),
    ("prefer-standby", &[Target::Standby, Target::Any]),
];

impl Address {
    /// `url` is what follows the scheme's colon. The environment does not apply to the servers in
    /// `own`, which uat started.
    pub fn parse(
        url: &str,
        driver: Driver,
        root: &Path,
        own: &[SocketAddr],
    ) -> Result<Self, Error> {
        let mut url = Url::parse(url, driver)?;
        let is_own = url.parameters.lead_to_one_of(own);
        if !is_own {
            url.parameters.fill_in(root)?;
        }
        let parameters = &url.parameters;

        let mut endpoints = Endpoint::all(parameters)?;
        refuse_unsupported(parameters, &endpoints)?;
        let targets = parameters.choice("target_session_attrs", &TARGETS)?;
        let connect_timeout = connect_timeout(parameters)?;
        let demands = Demands::new(parameters)?;
        let tls = Tls::new(parameters, root)?;
        let user = user(parameters)?;
        let database = parameters.get("dbname").unwrap_or(&user);

        let mut secrets = url.secrets.clone();
        for endpoint in &mut endpoints {
            let password = parameters.get("password").map(str::to_owned).or_else(|| {
                let file = parameters.get("passfile").map(|file| root.join(file));
                let (host, port) = (endpoint.name(), endpoint.port.to_string());
                files::password(file, [&host, &port, database, &user])
            });
            secrets.extend(password.clone());
            endpoint.password = url.password.clone().or(password.map(String::into_bytes));
        }
        secrets.dedup();

        Ok(Self {
            endpoints,
            targets: targets.unwrap_or(&[Target::Any]),
            connect_timeout,
            startup: startup(&url, database, if is_own { &[] } else { &SETTINGS }),
            user,
            tls,
            demands,
            shown: url.shown(),
            secrets,
        })
    }
}

fn user(parameters: &Parameters) -> Result<String, Error> {
    let user = parameters.get("user").map(str::to_owned).or_else(|| whoami::username().ok());
    // In a container, the user's id may have no name.
    let user = user.or_else(|| ["USER", "LOGNAME"].into_iter().find_map(variable));
    user.ok_or_else(|| Error::unavailable("name a user in the setting `url`, or set PGUSER"))
}

fn startup(
    url: &Url,
    database: &str,
    settings: &[(&'static str, &str)],
) -> Vec<(&'static str, String)> {
    let names = ["application_name", "fallback_application_name"];
    let name = names.into_iter().find_map(|key| url.parameters.get(key)).unwrap_or("uat");
    let mut startup = vec![("database", database.into()), ("application_name", name.into())];
    startup.extend(url.options().map(|options| ("options", options)));
    for &(setting, name) in settings {
        let value = variable(name).filter(|value| !value.eq_ignore_ascii_case("default"));
        startup.extend(value.map(|value| (setting, value)));
    }
    startup
}

fn connect_timeout(parameters: &Parameters) -> Result<Option<Duration>, Error> {
    let seconds = parameters.get("connect_timeout").unwrap_or("0").trim().parse::<i64>();
    let seconds = seconds.map_err(|_| {
        parameters.fault(&["connect_timeout"], "connect_timeout is a whole number of seconds")
    })?;
    Ok((seconds > 0).then(|| Duration::from_secs(seconds.unsigned_abs())))
}

/// To pass over these would give a connection other than the one that was asked for.
fn refuse_unsupported(parameters: &Parameters, endpoints: &[Endpoint]) -> Result<(), Error> {
    let modes = [("disable", false), ("prefer", false), ("require", true)];
    if parameters.choice("gssencmode", &modes)? == Some(true) {
        return Err(parameters.fault(&["gssencmode"], "Kerberos encryption is not supported"));
    }
    if !matches!(parameters.get("replication"), None | Some("0" | "false" | "no" | "off")) {
        return Err(parameters.fault(&["replication"], "replication is not supported"));
    }
    let has_socket = endpoints.iter().any(|endpoint| matches!(endpoint.host, Host::Unix(_)));
    if has_socket && parameters.get("requirepeer").is_some() {
        return Err(parameters.fault(&["requirepeer", "host"], "requirepeer is not supported"));
    }
    Ok(())
}
