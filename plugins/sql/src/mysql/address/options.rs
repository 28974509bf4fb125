//! The `?` part of a URL, in the spellings of the common drivers.

use std::path::Path;

use percent_encoding::percent_decode_str;
use uat_plugin_api::Error;

use super::{bad_url, decoded};
use crate::net::{Encryption, Trust};
use crate::url::Driver;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TlsMode {
    Disabled,
    Preferred,
    Required,
    VerifyCa,
    VerifyIdentity,
}

/// Parameters for a driver's own workings, which say nothing of where to connect or how safely.
const IGNORED: [&str; 30] = [
    "allowpublickeyretrieval",
    "autocommit",
    "bignumberstrings",
    "charset",
    "collation",
    "compress",
    "connectionlimit",
    "connecttimeout",
    "datestrings",
    "decimalnumbers",
    "encoding",
    "interpolateparams",
    "loc",
    "localinfile",
    "maxconnectionlifetime",
    "maxidleconnectionlifetime",
    "multiplestatements",
    "multistatements",
    "parsetime",
    "pool",
    "pooltimeout",
    "readtimeout",
    "reconnect",
    "sockettimeout",
    "statementcachecapacity",
    "supportbignumbers",
    "timeout",
    "timezone",
    "useunicode",
    "writetimeout",
];

#[derive(Default)]
pub struct Options {
    pub user: Option<String>,
    /// As it was written, and as it is sent.
    pub password: Option<(String, Vec<u8>)>,
    /// Other passwords, such as that of a key store.
    pub secrets: Vec<String>,
    pub socket: Option<String>,
    /// The strictest that any parameter asks for.
    mode: Option<TlsMode>,
    authority: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
}

impl Options {
    pub fn read(query: &str, driver: Driver) -> Result<Self, Error> {
        let mut options = Self::default();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, written) = pair.split_once('=').unwrap_or((pair, ""));
            let name = decoded(key).to_lowercase().replace(['-', '_'], "");
            let spaced = written.replace('+', if driver == Driver::Unnamed { "+" } else { " " });
            let value = decoded(&spaced);
            if name == "password" {
                options.password = Some((written.into(), percent_decode_str(&spaced).collect()));
                continue;
            }
            if name.ends_with("password") {
                options.secrets.extend([written.into(), value.clone()]);
            }
            // JDBC has scores of parameters for its own workings, and passes over unknown ones.
            if options.set(&name, value)? || driver == Driver::Jdbc {
                continue;
            }
            // The name may be the rest of a password with a bare `&` or `?` in it.
            return Err(if query.contains("password=") || query.contains('@') {
                bad_url("it has an unknown parameter; in a password, write & as %26 and ? as %3F")
            } else {
                bad_url(&format!("it has the unknown parameter `{key}`"))
            });
        }
        Ok(options)
    }

    pub fn encryption(&self, root: &Path) -> Result<(TlsMode, Encryption), Error> {
        let (authority, identity) = match (&self.authority, &self.certificate, &self.key) {
            (authority, Some(certificate), Some(key)) => {
                (authority, Some((root.join(certificate), root.join(key))))
            }
            // Prisma's `sslcert` is the certificate to trust.
            (None, certificate @ Some(_), None) => (certificate, None),
            (authority, None, None) => (authority, None),
            _ => return Err(bad_url("ssl-cert and ssl-key go together")),
        };
        let mode = match (self.mode, authority) {
            (None, None) => TlsMode::Preferred,
            (Some(mode @ TlsMode::Disabled), _) | (Some(mode), None) => mode,
            (mode, Some(_)) => mode.unwrap_or(TlsMode::VerifyCa).max(TlsMode::VerifyCa),
        };
        let trust = match authority {
            _ if mode < TlsMode::VerifyCa => Trust::Anyone,
            Some(file) => Trust::File(root.join(file)),
            None => Trust::System,
        };
        let mut encryption = Encryption::new("MySQL", trust, mode == TlsMode::VerifyIdentity);
        encryption.identity = identity;
        Ok((mode, encryption))
    }

    /// Says whether the parameter is known.
    fn set(&mut self, name: &str, value: String) -> Result<bool, Error> {
        let text = match name {
            "user" => &mut self.user,
            "socket" | "socketpath" | "unixsocket" | "localsocket" => &mut self.socket,
            "sslca" | "sslrootcert" | "serversslcert" => &mut self.authority,
            "sslcert" => &mut self.certificate,
            "sslkey" => &mut self.key,
            _ => return self.set_mode(name, &value),
        };
        *text = Some(value).filter(|it| !it.is_empty());
        Ok(true)
    }

    fn set_mode(&mut self, name: &str, value: &str) -> Result<bool, Error> {
        use TlsMode::{Disabled, Preferred, Required, VerifyCa, VerifyIdentity};
        let word = value.to_lowercase().replace(['-', '_', ' ', '"'], "");
        let switch = |on, off| match word.as_str() {
            "true" | "1" | "yes" => Some(Some(on)),
            "false" | "0" | "no" => Some(off),
            _ => None,
        };
        let mode = match (name, word.as_str()) {
            ("sslmode", "disabled" | "disable") => Some(Some(Disabled)),
            ("sslmode" | "tls", "preferred" | "prefer") => Some(Some(Preferred)),
            ("sslmode", "required" | "require" | "trust")
            | ("tls", "skipverify")
            | ("ssl", "{rejectunauthorized:false}")
            | ("sslaccept", "acceptinvalidcerts") => Some(Some(Required)),
            ("sslmode", "verifyca") => Some(Some(VerifyCa)),
            ("sslmode", "verifyidentity" | "verifyfull")
            | ("ssl", "{rejectunauthorized:true}")
            | ("sslaccept", "strict") => Some(Some(VerifyIdentity)),
            ("sslmode" | "sslaccept", _) => None,
            ("ssl" | "tls", _) => switch(VerifyIdentity, Some(Disabled)),
            ("usessl", _) => switch(Required, Some(Disabled)),
            ("requiressl", _) => switch(Required, None),
            ("verifyservercertificate" | "sslverifycert", _) => switch(VerifyCa, None),
            ("sslverifyidentity" | "sslcheckhostname", _) => switch(VerifyIdentity, None),
            _ => return Ok(IGNORED.contains(&name)),
        };
        let mode = mode.ok_or_else(|| {
            bad_url(&format!(
                "`{name}` has an unknown value: write ssl-mode=DISABLED, PREFERRED, REQUIRED, \
                 VERIFY_CA or VERIFY_IDENTITY"
            ))
        })?;
        self.mode = self.mode.max(mode);
        Ok(true)
    }
}
