//! libpq's `sslmode` and the parameters that go with it, on rustls.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::version::{TLS12, TLS13};
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme, SupportedProtocolVersion,
};
use sha2::{Digest, Sha256, Sha384, Sha512};
use uat_plugin_api::Error;
use x509_cert::der::Decode;

use super::address::Parameters;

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
    /// The file of trusted certificates. The system's are used without one.
    root: Option<PathBuf>,
    identity: Option<(PathBuf, PathBuf)>,
    versions: Vec<&'static SupportedProtocolVersion>,
    /// Whether to tell the server the host's name.
    sni: bool,
    /// Made on first use, since a service may write the files when it starts.
    config: OnceCell<Arc<ClientConfig>>,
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
        Ok(Self {
            mode,
            root,
            versions: versions(parameters)?,
            sni: parameters.choice("sslsni", &[("0", false), ("1", true)])?.unwrap_or(true),
            identity: identity(parameters, folder)?,
            config: OnceCell::new(),
        })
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
        if let Some(config) = self.config.get() {
            return Ok(config.clone());
        }
        #[expect(deprecated, reason = "the other provider is a long C build")]
        let provider = rustls::crypto::ring::default_provider();
        let verifier = Verifier {
            trusted: self.trusted()?,
            check_name: self.mode == Mode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&self.versions)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &self.identity {
            Some((certificate, key)) => {
                let key = PrivateKeyDer::from_pem_file(key).map_err(|e| unreadable(key, &e))?;
                builder.with_client_auth_cert(certificates(certificate)?, key)?
            }
            None => builder.with_no_client_auth(),
        };
        config.enable_sni = self.sni;
        Ok(self.config.get_or_init(|| config.into()).clone())
    }

    /// What the server's certificate must lead to, if it is checked at all.
    fn trusted(&self) -> Result<Option<Trusted>, Error> {
        let certificates = match &self.root {
            Some(file) => certificates(file)?,
            None if self.mode >= Mode::VerifyCa => rustls_native_certs::load_native_certs().certs,
            None => return Ok(None),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        Ok(Some(Trusted { certificates, roots }))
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

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(certificates) if certificates.is_empty() => Err(unreadable(file, &"no PEM certificate")),
        result => result.map_err(|error| unreadable(file, &error)),
    }
}

fn unreadable(file: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::unavailable(format!("cannot read {} for TLS to PostgreSQL: {cause}", file.display()))
}

#[derive(Debug)]
struct Trusted {
    certificates: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
}

#[derive(Debug)]
struct Verifier {
    trusted: Option<Trusted>,
    check_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(Trusted { certificates, roots }) = &self.trusted {
            let parsed = ParsedCertificate::try_from(certificate)?;
            // A self-signed certificate may be its own root, which no chain check accepts.
            if !certificates.contains(certificate) {
                let all = self.algorithms.all;
                verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)?;
            }
            if self.check_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
