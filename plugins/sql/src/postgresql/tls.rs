//! libpq's `sslmode` and the parameters that go with it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SupportedProtocolVersion};
use sha2::{Digest, Sha256, Sha384, Sha512};
use uat_plugin_api::Error;
use x509_cert::der::Decode;

use super::address::Parameters;
use crate::net::{Encryption, Trust};

const MODES: [(&str, Mode); 6] = [
    ("disable", Mode::Disable),
    ("allow", Mode::Allow),
    ("prefer", Mode::Prefer),
    ("require", Mode::Require),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyFull),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub struct Tls {
    mode: Mode,
    encryption: Encryption,
}

impl Tls {
    pub fn new(parameters: &Parameters, folder: &Path) -> Result<Self, Error> {
        let mode = parameters.choice("sslmode", &MODES)?;
        let (mode, root) = match (mode, parameters.get("sslrootcert")) {
            (None | Some(Mode::VerifyFull), Some("system")) => (Mode::VerifyFull, None),
            (_, Some("system")) => {
                let cause = "sslrootcert=system needs sslmode=verify-full";
                return Err(parameters.fault(&["sslrootcert", "sslmode"], cause));
            }
            (mode, root) => (mode.unwrap_or(Mode::Prefer), root.map(|root| folder.join(root))),
        };
        let checks_chain = mode >= Mode::VerifyCa || root.is_some() && mode != Mode::Disable;
        for key in ["sslcrl", "sslcrldir"] {
            if checks_chain && parameters.get(key).is_some() {
                let cause = format!("{key} is not supported: revocation cannot be checked");
                return Err(parameters.fault(&[key], &cause));
            }
        }
        let trust = match root {
            Some(file) => Trust::File(file),
            None if mode >= Mode::VerifyCa => Trust::System,
            None => Trust::Anyone,
        };
        let mut encryption = Encryption::new("PostgreSQL", trust, mode == Mode::VerifyFull);
        encryption.versions = versions(parameters)?;
        encryption.sni = parameters.choice("sslsni", &[("0", false), ("1", true)])?.unwrap_or(true);
        encryption.identity = identity(parameters, folder)?;
        Ok(Self { mode, encryption })
    }

    /// Whether to encrypt, for each attempt in turn.
    pub fn attempts(&self) -> &'static [bool] {
        match self.mode {
            Mode::Disable => &[false],
            Mode::Allow => &[false, true],
            Mode::Prefer => &[true, false],
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => &[true],
        }
    }

    pub fn config(&self) -> Result<Arc<ClientConfig>, Error> {
        self.encryption.config()
    }
}

fn versions(parameters: &Parameters) -> Result<Vec<&'static SupportedProtocolVersion>, Error> {
    let keys = ["ssl_min_protocol_version", "ssl_max_protocol_version"];
    let minors = [("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];
    let lowest = parameters.choice(keys[0], &minors)?.unwrap_or(0);
    let highest = parameters.choice(keys[1], &minors[2..])?.unwrap_or(3);
    if lowest > highest {
        return Err(parameters.fault(&keys, &format!("{} is above {}", keys[0], keys[1])));
    }
    let known = [(2, &TLS12), (3, &TLS13)].into_iter();
    Ok(known.filter(|(minor, _)| (lowest..=highest).contains(minor)).map(|it| it.1).collect())
}

/// The files of the certificate to show, and of its key.
fn identity(parameters: &Parameters, folder: &Path) -> Result<Option<(PathBuf, PathBuf)>, Error> {
    let modes = [("disable", false), ("allow", true), ("require", true)];
    if parameters.choice("sslcertmode", &modes)? == Some(false) {
        return Ok(None);
    }
    match (parameters.get("sslcert"), parameters.get("sslkey")) {
        (Some(certificate), Some(key)) => Ok(Some((folder.join(certificate), folder.join(key)))),
        (Some(_), None) => Err(parameters.fault(
            &["sslcert", "sslkey"],
            "sslcert needs sslkey; a certificate to trust goes in sslrootcert",
        )),
        (None, _) => Ok(None),
    }
}

/// The hash that binds a SCRAM exchange to the server's certificate (RFC 5929).
pub fn end_point_hash(certificate: &[u8]) -> Option<Vec<u8>> {
    let algorithm = x509_cert::Certificate::from_der(certificate).ok()?.signature_algorithm.oid;
    Some(match algorithm.to_string().as_str() {
        // RSA, then ECDSA, with SHA-384; the same with SHA-512.
        "1.2.840.113549.1.1.12" | "1.2.840.10045.4.3.3" => Sha384::digest(certificate).to_vec(),
        "1.2.840.113549.1.1.13" | "1.2.840.10045.4.3.4" => Sha512::digest(certificate).to_vec(),
        _ => Sha256::digest(certificate).to_vec(),
    })
}
