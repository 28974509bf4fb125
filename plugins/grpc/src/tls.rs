//! Whom TLS trusts, and the certificate that it shows.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore};
use uat_plugin_api::Error;

use crate::keys::Settings;

pub fn config(settings: &Settings, root: &Path) -> Result<Arc<ClientConfig>, Error> {
    #[expect(deprecated, reason = "the other provider is a long C build")]
    let provider = crypto::ring::default_provider();
    let named = settings.ca.as_ref().map(|file| certificates(&root.join(file)));
    let named = named.transpose()?.unwrap_or_default();
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(named.iter().cloned());
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let algorithms = provider.signature_verification_algorithms;
    let trust = Trust { anyone: settings.insecure, named, roots, algorithms };

    let builder = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(trust));
    let mut config = match &settings.cert {
        Some(cert) => {
            let file = root.join(settings.key.as_ref().unwrap_or(cert));
            let key = PrivateKeyDer::from_pem_file(&file).map_err(|it| unreadable(&file, &it))?;
            builder.with_client_auth_cert(certificates(&root.join(cert))?, key)?
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(config.into())
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let found = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
    let found: Vec<_> = found.map_err(|error| unreadable(file, &error))?;
    if found.is_empty() { Err(unreadable(file, &"it has no PEM certificate")) } else { Ok(found) }
}

fn unreadable(file: &Path, cause: &dyn Display) -> Error {
    Error::invalid(format!("cannot read {} for TLS: {cause}", file.display()))
}

#[derive(Debug)]
struct Trust {
    anyone: bool,
    /// Those of `ca`.
    named: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

type Signed = Result<HandshakeSignatureValid, rustls::Error>;

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if !self.anyone {
            let (parsed, all) = (ParsedCertificate::try_from(shown)?, self.algorithms.all);
            match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, chain, now, all) {
                // `openssl req -x509` makes a certificate that is its own authority, which the chain
                // check refuses, once it has found the dates good.
                Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                    if self.named.contains(shown) => {}
                outcome => outcome?,
            }
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Signed {
        crypto::verify_tls12_signature(message, shown, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Signed {
        crypto::verify_tls13_signature(message, shown, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<rustls::SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
