//! Takes a PostgreSQL URL apart as libpq does.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use uat_plugin_api::Error;

use super::drivers;
use super::parameters::{Parameters, bad_url};
use crate::url::Driver;

/// What is percent-encoded in a value that is shown.
const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/').remove(b',');

#[derive(Default)]
pub struct Url {
    pub parameters: Parameters,
    /// The URL's own password, which need not be UTF-8.
    pub password: Option<Vec<u8>>,
    /// Each password, as it was written and as it is sent.
    pub secrets: Vec<String>,
    /// Settings of the session that another driver's parameters ask for.
    settings: Vec<(&'static str, String)>,
    /// Up to the `?`, without the password.
    base: String,
    /// The parameters that psql would take, without the password.
    query: Vec<(String, String)>,
}

impl Url {
    /// `text` is what follows the scheme's colon.
    pub fn parse(text: &str, driver: Driver) -> Result<Self, Error> {
        let text = match text.strip_prefix("//") {
            Some(text) => text.to_owned(),
            None if driver == Driver::Jdbc => format!("localhost/{}", text.trim_start_matches('/')),
            None => text.to_owned(),
        };
        if text.contains("%00") {
            return Err(bad_url("%00 cannot be sent"));
        }
        let (authority, rest) = text.split_at(text.find(['/', '?']).unwrap_or(text.len()));
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        if path.contains('@') || query.split('=').next().is_some_and(|key| key.contains('@')) {
            return Err(bad_url("in a password, write / as %2F and ? as %3F"));
        }
        let (login, servers) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (hosts, ports) = split_servers(servers)?;

        let shown_user =
            if user.is_empty() { String::new() } else { user.replace('@', "%40") + "@" };
        let mut url =
            Self { base: format!("postgres://{shown_user}{servers}{path}"), ..Self::default() };
        let dbname = path.get(1..).unwrap_or_default();
        for (key, value) in [("user", user), ("host", &hosts), ("port", &ports), ("dbname", dbname)]
        {
            if !value.is_empty() {
                url.parameters.set(key, &percent_decode_str(value).decode_utf8_lossy());
            }
        }
        if !password.is_empty() {
            url.set_password(password, percent_decode_str(password).collect());
        }
        if driver == Driver::Jdbc && ports.is_empty() {
            // JDBC does not read PGPORT.
            url.set("port", "5432");
        }
        url.read_query(query, driver)?;
        Ok(url)
    }

    /// The `options` parameter, with the settings added.
    pub fn options(&self) -> Option<String> {
        let mut options = self.parameters.get("options").unwrap_or_default().to_owned();
        for (name, value) in &self.settings {
            let value = value.replace('\\', "\\\\").replace(' ', "\\ ");
            let _ = write!(options, " -c {name}={value}");
        }
        Some(options.trim_start().to_owned()).filter(|options| !options.is_empty())
    }

    /// The URL as psql takes it, without its password.
    pub fn shown(&self) -> String {
        let mut query = self.query.clone();
        if !self.settings.is_empty() {
            query.retain(|(key, _)| key != "options");
            query.extend(self.options().map(|options| ("options".into(), options)));
        }
        let mut shown = self.base.clone();
        for (index, (key, value)) in query.iter().enumerate() {
            let mark = if index == 0 { '?' } else { '&' };
            let _ = write!(shown, "{mark}{key}={}", utf8_percent_encode(value, RESERVED));
        }
        shown
    }

    fn read_query(&mut self, query: &str, driver: Driver) -> Result<(), Error> {
        let mut pairs = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, written) = pair.split_once('=').unwrap_or((pair, ""));
            let key = percent_decode_str(key).decode_utf8_lossy();
            // To libpq a `+` is itself.
            let space = if driver == Driver::Unnamed { "+" } else { " " };
            let value: Vec<_> = percent_decode_str(&written.replace('+', space)).collect();
            if key == "password" {
                self.set_password(written, value);
                continue;
            }
            if matches!(&*key, "sslpassword" | "oauth_client_secret") {
                self.keep_secret(written, &value);
            }
            pairs.push((key.into_owned(), String::from_utf8_lossy(&value).into_owned()));
        }

        let translation = drivers::translate(&pairs, driver)?;
        self.settings = translation.settings;
        for (key, value) in translation.pairs {
            // JDBC has scores of parameters for its own workings, and passes over unknown ones.
            if self.set(&key, &value) || driver == Driver::Jdbc {
                continue;
            }
            // The name may be the rest of a password with a bare `&` or `?` in it.
            return Err(if query.contains("password=") || query.contains('@') {
                bad_url("it has an unknown parameter; in a password, write & as %26 and ? as %3F")
            } else {
                bad_url(&format!("it has the unknown parameter `{key}`"))
            });
        }
        Ok(())
    }

    /// Says whether the parameter is known.
    fn set(&mut self, key: &str, value: &str) -> bool {
        let known = self.parameters.set(key, value);
        if known {
            self.query.push((key.into(), value.into()));
        }
        known
    }

    fn set_password(&mut self, written: &str, password: Vec<u8>) {
        self.keep_secret(written, &password);
        self.parameters.set("password", &String::from_utf8_lossy(&password));
        self.password = Some(password).filter(|password| !password.is_empty());
    }

    fn keep_secret(&mut self, written: &str, decoded: &[u8]) {
        if !written.is_empty() {
            self.secrets.extend([written.into(), String::from_utf8_lossy(decoded).into()]);
        }
    }
}

/// `a:1,[::1],c:3` as the hosts `a,::1,c` and the ports `1,,3`.
fn split_servers(servers: &str) -> Result<(String, String), Error> {
    let (mut hosts, mut ports) = (Vec::new(), Vec::new());
    for server in servers.split(',') {
        let (host, port) = match server.strip_prefix('[').map(|rest| rest.split_once(']')) {
            None => server.split_once(':').unwrap_or((server, "")),
            Some(Some((host, rest))) if !host.is_empty() => {
                (host, rest.strip_prefix(':').unwrap_or(rest))
            }
            Some(_) => return Err(bad_url("write an IPv6 address in brackets, as [::1]")),
        };
        // Checked even if `?port=` replaces it: it may be a password, and would be shown.
        if !port.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(bad_url("what follows the host's colon is not a port number"));
        }
        hosts.push(host);
        ports.push(port);
    }
    Ok((hosts.join(","), ports.join(",")))
}
