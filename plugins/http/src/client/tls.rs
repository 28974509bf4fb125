//! Whom a connection trusts, and the certificate that it shows.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use rustls::{ClientConfig, RootCertStore};
use uat_plugin_api::Error;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

use super::any_server::AnyServer;
use crate::mode::read_file;

/// Reading these takes milliseconds, so it waits for the first https request.
static SYSTEM_ROOTS: LazyLock<Vec<CertificateDer<'static>>> =
    LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tls {
    pub ca: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub insecure: bool,
}

impl Tls {
    /// These options, with `defaults` for what they leave open.
    pub fn or(self, defaults: Self) -> Self {
        let own_identity = self.cert.is_some();
        Self {
            ca: self.ca.or(defaults.ca),
            cert: self.cert.or(defaults.cert),
            key: if own_identity { self.key } else { self.key.or(defaults.key) },
            insecure: self.insecure || defaults.insecure,
        }
    }

    /// Refuses options that cannot work. A fault in a file is one of this machine.
    pub fn validate(&self) -> Result<(), Error> {
        self.identity()?;
        // A build or a service may still have to write the files, so missing ones can wait.
        if [&self.ca, &self.cert, &self.key].into_iter().flatten().all(|file| file.exists()) {
            self.ca.as_deref().map(certificates).transpose().map_err(Error::unavailable)?;
            self.client_cert().map_err(Error::unavailable)?;
        }
        Ok(())
    }

    pub fn config(&self) -> Result<TlsConfig, Error> {
        let mut roots = self.ca.as_deref().map(certificates).transpose()?.unwrap_or_default();
        if !self.insecure {
            roots.extend_from_slice(&SYSTEM_ROOTS);
        }
        Ok(TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(provider()))
            .root_certs(RootCerts::new_with_certs(&for_ureq(&roots)))
            .disable_verification(self.insecure)
            .client_cert(self.client_cert()?)
            .build())
    }

    /// The same, for a connection that ureq does not make.
    pub fn rustls_config(&self) -> Result<ClientConfig, Error> {
        let builder = ClientConfig::builder_with_provider(Arc::new(provider()))
            .with_safe_default_protocol_versions()?;
        let builder = if self.insecure {
            let verifier = AnyServer(provider().signature_verification_algorithms);
            builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier))
        } else {
            let own = self.ca.as_deref().map(certificates).transpose()?.unwrap_or_default();
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(own.into_iter().chain(SYSTEM_ROOTS.iter().cloned()));
            builder.with_root_certificates(roots)
        };
        // For what it says about a pair that cannot work.
        self.client_cert()?;
        let Some((cert, key)) = self.identity()? else { return Ok(builder.with_no_client_auth()) };
        let key = PrivateKeyDer::from_pem_slice(&read_file(key)?)?;
        Ok(builder.with_client_auth_cert(certificates(cert)?, key)?)
    }

    /// The files of the client's certificate and key.
    fn identity(&self) -> Result<Option<(&Path, &Path)>, Error> {
        match (&self.cert, &self.key) {
            (None, None) => Ok(None),
            (None, Some(_)) => Err(Error::invalid("a client `key` needs its `cert`")),
            (Some(cert), key) => Ok(Some((cert, key.as_ref().unwrap_or(cert)))),
        }
    }

    fn client_cert(&self) -> Result<Option<ClientCert>, Error> {
        let Some((cert, key)) = self.identity()? else { return Ok(None) };
        let chain = certificates(cert)?;
        let pem = read_file(key)?;
        let (Ok(der), Ok(private_key)) =
            (PrivateKeyDer::from_pem_slice(&pem), PrivateKey::from_pem(&pem))
        else {
            let key = key.display();
            return Err(Error::invalid(format!("{key} holds no unencrypted PEM private key")));
        };
        // ureq would panic on a pair that does not fit.
        CertifiedKey::from_der(chain.clone(), der, &provider()).map_err(|error| {
            let (key, cert) = (key.display(), cert.display());
            Error::invalid(format!("the key in {key} does not fit the certificate {cert}: {error}"))
        })?;
        Ok(Some(ClientCert::new_with_certs(&for_ureq(&chain), private_key)))
    }
}

/// Says why TLS with `server` failed, and which setting may help.
pub fn failure(error: &rustls::Error, server: &str) -> Error {
    let advice = match error {
        rustls::Error::InvalidCertificate(_) => "; set `ca` to trust its issuer, or `insecure`",
        rustls::Error::AlertReceived(_) => "; if it wants a client certificate, set `cert`",
        rustls::Error::InvalidMessage(_) => "; it may speak plain http",
        _ => "",
    };
    Error::unavailable(format!("TLS with {server} failed: {error}{advice}"))
}

#[allow(deprecated, reason = "the provider with post-quantum key exchange is a large C build")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    match CertificateDer::pem_slice_iter(&read_file(file)?).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(Error::invalid(format!("{} holds no PEM certificate", file.display()))),
    }
}

fn for_ureq(certificates: &[CertificateDer<'_>]) -> Vec<Certificate<'static>> {
    certificates.iter().map(|der| Certificate::from_der(der).to_owned()).collect()
}
