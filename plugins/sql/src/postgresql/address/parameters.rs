//! libpq's connection parameters. Each comes from the URL, or else the service file, or else the
//! environment. A server that uat started has only its URL.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;

use uat_plugin_api::Error;

use super::files;

/// The parameters that have an effect here, each with its environment variable.
const KEYS: [(&str, Option<&str>); 28] = [
    ("application_name", Some("PGAPPNAME")),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("dbname", Some("PGDATABASE")),
    ("fallback_application_name", None),
    ("gssencmode", Some("PGGSSENCMODE")),
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("options", Some("PGOPTIONS")),
    ("passfile", Some("PGPASSFILE")),
    ("password", Some("PGPASSWORD")),
    ("port", Some("PGPORT")),
    ("replication", None),
    ("require_auth", Some("PGREQUIREAUTH")),
    ("requirepeer", Some("PGREQUIREPEER")),
    ("service", Some("PGSERVICE")),
    ("ssl_max_protocol_version", Some("PGSSLMAXPROTOCOLVERSION")),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslcertmode", Some("PGSSLCERTMODE")),
    ("sslcrl", Some("PGSSLCRL")),
    ("sslcrldir", Some("PGSSLCRLDIR")),
    ("sslkey", Some("PGSSLKEY")),
    ("sslmode", Some("PGSSLMODE")),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslsni", Some("PGSSLSNI")),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("user", Some("PGUSER")),
];

#[derive(Default)]
pub struct Parameters(BTreeMap<&'static str, (String, Source)>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Url,
    Service,
    Variable(&'static str),
}

impl Parameters {
    /// Takes a parameter of the URL, in place of an earlier one. Says whether it has an effect.
    pub fn set(&mut self, key: &str, value: &str) -> bool {
        let known = known(key);
        self.0.extend(known.map(|key| (key, (value.to_owned(), Source::Url))));
        known.is_some()
    }

    /// Whether the URL's one server is among these.
    pub fn lead_to_one_of(&self, servers: &[SocketAddr]) -> bool {
        let host = self.get("hostaddr").or_else(|| self.get("host"));
        let port = self.get("port").and_then(|it| it.parse().ok());
        servers.iter().any(|server| {
            port == Some(server.port())
                && host.is_some_and(|it| it == "localhost" || it.parse() == Ok(server.ip()))
        })
    }

    /// Adds what the URL leaves out. A parameter that it sets to nothing is not left out.
    pub fn fill_in(&mut self, root: &Path) -> Result<(), Error> {
        let service = self.0.get("service").map(|(name, _)| name.clone());
        if let Some(name) = service.or_else(|| variable("PGSERVICE")).filter(|it| !it.is_empty()) {
            for (key, value) in files::service(&name, root)? {
                if let Some(key) = known(&key) {
                    self.0.entry(key).or_insert((value, Source::Service));
                }
            }
        }
        for (key, name) in KEYS {
            if let Some((name, value)) = name.zip(name.and_then(variable)) {
                self.0.entry(key).or_insert((value, Source::Variable(name)));
            }
        }
        if variable("PGREQUIRESSL").is_some_and(|value| value.starts_with('1')) {
            let required = ("require".into(), Source::Variable("PGREQUIRESSL"));
            self.0.entry("sslmode").or_insert(required);
        }
        Ok(())
    }

    /// The value, unless it is empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|(value, _)| value.as_str()).filter(|value| !value.is_empty())
    }

    /// The items of a list between commas, some of which may be empty.
    pub fn list(&self, key: &str) -> Vec<&str> {
        self.get(key).map_or_else(Vec::new, |value| value.split(',').collect())
    }

    /// What the value stands for among `choices`.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>, Error> {
        let Some(value) = self.get(key) else { return Ok(None) };
        if let Some((_, choice)) = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(value))
        {
            return Ok(Some(*choice));
        }
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        Err(self.fault(&[key], &format!("{key} is one of {}", names.join(", "))))
    }

    /// An error about `keys`. Unless the URL sets them all, another machine may do better.
    ///
    /// A password in the wrong place may be any value, so `cause` must repeat none.
    pub fn fault(&self, keys: &[&str], cause: &str) -> Error {
        let sources: Vec<_> = keys.iter().map(|key| self.0.get(key).map(|it| it.1)).collect();
        if sources.iter().all(|source| *source == Some(Source::Url)) {
            return bad_url(cause);
        }
        let outside = sources.iter().find_map(|source| match (*source)? {
            Source::Url => None,
            Source::Service => Some("the service file"),
            Source::Variable(name) => Some(name),
        });
        let with = outside.map(|source| format!(" together with {source}")).unwrap_or_default();
        Error::unavailable(format!("cannot use the setting `url`{with}: {cause}"))
    }
}

fn known(key: &str) -> Option<&'static str> {
    KEYS.iter().map(|(known, _)| *known).find(|known| *known == key)
}

/// An environment variable, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn bad_url(cause: &str) -> Error {
    Error::invalid(format!("the setting `url` is not a usable PostgreSQL URL: {cause}"))
}
