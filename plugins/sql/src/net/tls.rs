//! TLS on rustls, with as much checking of the server as a database's URL asks for.

use std::cell::OnceCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme, SupportedProtocolVersion,
};
use uat_plugin_api::Error;

/// What the server's certificate must lead to.
#[derive(PartialEq, Eq)]
pub enum Trust {
    Anyone,
    System,
    File(PathBuf),
}

pub struct Encryption {
    /// The kind of server, for messages.
    server: &'static str,
    pub trust: Trust,
    pub check_name: bool,
    /// The files of the certificate to show, and of its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    pub versions: Vec<&'static SupportedProtocolVersion>,
    /// Whether to tell the server the host's name.
    pub sni: bool,
    /// Made on first use, since a service may write the files when it starts.
    config: OnceCell<Arc<ClientConfig>>,
}

impl Encryption {
    pub fn new(server: &'static str, trust: Trust, check_name: bool) -> Self {
        let (versions, config) = (rustls::ALL_VERSIONS.to_vec(), OnceCell::new());
        Self { server, trust, check_name, identity: None, versions, sni: true, config }
    }

    pub fn config(&self) -> Result<Arc<ClientConfig>, Error> {
        if let Some(config) = self.config.get() {
            return Ok(config.clone());
        }
        #[expect(deprecated, reason = "the other provider is a long C build")]
        let provider = rustls::crypto::ring::default_provider();
        let verifier = Verifier {
            trusted: self.trusted()?,
            check_name: self.check_name,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&self.versions)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &self.identity {
            Some((certificate, key)) => {
                let key =
                    PrivateKeyDer::from_pem_file(key).map_err(|e| self.unreadable(key, &e))?;
                builder.with_client_auth_cert(self.certificates(certificate)?, key)?
            }
            None => builder.with_no_client_auth(),
        };
        config.enable_sni = self.sni;
        Ok(self.config.get_or_init(|| config.into()).clone())
    }

    fn trusted(&self) -> Result<Option<Trusted>, Error> {
        let certificates = match &self.trust {
            Trust::File(file) => self.certificates(file)?,
            Trust::System => rustls_native_certs::load_native_certs().certs,
            Trust::Anyone => return Ok(None),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        Ok(Some(Trusted { certificates, roots }))
    }

    fn certificates(&self, file: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
        match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
            Ok(none) if none.is_empty() => Err(self.unreadable(file, &"no PEM certificate")),
            result => result.map_err(|error| self.unreadable(file, &error)),
        }
    }

    fn unreadable(&self, file: &Path, cause: &dyn Display) -> Error {
        let (file, server) = (file.display(), self.server);
        Error::unavailable(format!("cannot read {file} for TLS to {server}: {cause}"))
    }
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
