//! TLS, and proxies.

use std::env;
use std::io::{BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};
use uat_http::Http;
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{Error, ErrorKind, Observation};
use uat_tests::Certificates;

use crate::server::{Request, Server, Stream, response};
use crate::{open_with, rerun, rerun_with, send};

pub fn acceptor(
    certificates: &Certificates,
    client_ca: Option<&Path>,
) -> impl Fn(TcpStream) -> Box<dyn Stream> + use<> {
    #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = client_ca.map_or_else(WebPkiClientVerifier::no_client_auth, |ca| {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(ca).unwrap()).unwrap();
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap()
    });
    let chain = vec![CertificateDer::from_pem_file(&certificates.server_cert).unwrap()];
    let key = PrivateKeyDer::from_pem_file(&certificates.server_key).unwrap();
    let builder =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = builder.unwrap().with_client_cert_verifier(verifier).with_single_cert(chain, key);
    let config = Arc::new(config.unwrap());
    move |tcp| Box::new(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), tcp))
}

fn answer(request: &Request, stream: &mut dyn Stream) -> bool {
    stream.write_all(&response(200, &[], &request.line)).is_ok()
}

fn get(server: &Server, settings: &Value, text: &str) -> Result<Observation, Error> {
    send(&mut open_with(&server.url.replace("http:", "https:"), settings), text)
}

#[test]
fn a_server_is_trusted_by_its_ca_or_when_insecure() {
    let certificates = Certificates::new();
    let server = Server::wrapped(acceptor(&certificates, None), answer);
    let error = get(&server, &json!({}), "/").unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unavailable);
    assert!(error.message.contains("set `ca`"), "{error}");
    assert!(get(&server, &json!({ "ca": Certificates::new().ca }), "/").is_err());
    assert!(server.requests().is_empty());

    get(&server, &json!({ "ca": certificates.ca }), "/").unwrap();
    get(&server, &json!({ "insecure": true }), "/").unwrap();
    get(&server, &json!({}), &format!("curl --cacert {} /", certificates.ca.display())).unwrap();
}

#[test]
fn an_insecure_connection_is_not_reused_by_a_check_that_verifies() {
    let server = Server::wrapped(acceptor(&Certificates::new(), None), answer);
    let mut http = open_with(&server.url.replace("http:", "https:"), &json!({}));
    send(&mut http, "curl -k /").unwrap();
    send(&mut http, "curl -k /").unwrap();
    assert_eq!(server.last().connection, 0);
    assert!(send(&mut http, "/").is_err());
}

#[test]
fn a_certificate_for_another_host_is_refused() {
    let certificates = Certificates::for_hosts(&["shop.test"]);
    let server = Server::wrapped(acceptor(&certificates, None), answer);
    let error = get(&server, &json!({ "ca": certificates.ca }), "/").unwrap_err();
    assert!(error.message.contains("not valid for name"), "{error}");
}

#[test]
fn the_systems_roots_are_trusted() {
    if let Some(url) = rerun_with() {
        assert_eq!(send(&mut open_with(&url, &json!({})), "/").unwrap().json()["status"], 200);
        return;
    }
    let certificates = Certificates::new();
    let server = Server::wrapped(acceptor(&certificates, None), answer);
    let url = format!("https://localhost:{}", server.port);
    let roots = [("SSL_CERT_FILE", certificates.ca.to_str().unwrap())];
    rerun("tls::the_systems_roots_are_trusted", &url, &roots);
}

#[test]
fn a_client_certificate_is_shown() {
    let files = Certificates::new();
    let server = Server::wrapped(acceptor(&files, Some(&files.ca)), answer);
    assert_eq!(
        get(&server, &json!({ "ca": files.ca }), "/").unwrap_err().kind,
        ErrorKind::Unavailable
    );
    let settings = json!({ "ca": files.ca, "cert": files.client_cert, "key": files.client_key });
    assert!(get(&server, &settings, "/").unwrap().evidence.command.unwrap().contains("--cert"));
}

#[test]
fn unusable_settings_are_refused_before_the_app_starts() {
    let files = Certificates::new();
    let (machine, anywhere) = (ErrorKind::Unavailable, ErrorKind::Invalid);
    for (settings, kind, cause) in [
        (json!({ "ca": files.client_key }), machine, "no PEM certificate"),
        (json!({ "cert": files.client_cert }), machine, "no unencrypted PEM private key"),
        (json!({ "cert": files.client_cert, "key": files.server_key }), machine, "does not fit"),
        (json!({ "key": "missing.pem" }), anywhere, "needs its `cert`"),
        (json!({ "url": "localhost:3000" }), anywhere, "must start with http://"),
        (json!({ "auth": { "bearer": "a\nb" } }), anywhere, "line break"),
    ] {
        let error = Tester::<Http>::open(&settings).err().unwrap();
        assert_eq!(error.kind, kind, "{error}");
        assert!(error.message.contains(cause), "{error}");
    }
    Tester::<Http>::open(&json!({ "ca": "missing.pem" })).unwrap();
}

#[test]
fn proxy_variables_apply_by_scheme_and_never_to_loopback() {
    if let Some(direct) = rerun_with() {
        let mut http = open_with(&direct, &json!({ "ca": env::var("CA").unwrap() }));
        for text in
            ["POST http://shop.test:81/a?b", "http://shop.test:81/c", "https://shop.test/d", "/e"]
        {
            let seen = http.scenario(text, &json!({ "body": "x y\n" })).unwrap();
            assert_eq!(seen.evidence.secrets.contains(&"p@ssword".into()), text != "/e");
        }
        return;
    }
    let certificates = Certificates::for_hosts(&["shop.test"]);
    let (direct, plain, accept) = (Server::ok(), Server::ok(), acceptor(&certificates, None));
    let tunnel = move |mut tcp: TcpStream| {
        let request = Request::read(&mut BufReader::new(&tcp)).unwrap();
        assert_eq!(request.line, "CONNECT shop.test:443");
        assert_eq!(request.header("proxy-authorization").unwrap(), "Basic YW5uOnBAc3N3b3Jk");
        tcp.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").unwrap();
        accept(tcp)
    };
    let tunnel = Server::wrapped(tunnel, answer);
    let with_login = |proxy: &Server| proxy.url.replace("//", "//ann:p%40ssword@");
    let variables = [
        ("http_proxy", &*with_login(&plain)),
        ("HTTPS_PROXY", &with_login(&tunnel)),
        ("CA", certificates.ca.to_str().unwrap()),
    ];
    rerun("tls::proxy_variables_apply_by_scheme_and_never_to_loopback", &direct.url, &variables);

    let seen = |server: &Server| -> Vec<_> {
        let summary = |r: Request| (r.header("proxy-authorization").is_some(), r.text(), r.line);
        server.requests().into_iter().map(summary).collect()
    };
    let sent = |login, line: &str| (login, "x y\n".to_owned(), line.to_owned());
    assert_eq!(
        seen(&plain),
        ["POST http://shop.test:81/a?b", "POST http://shop.test:81/c"].map(|line| sent(true, line))
    );
    assert_eq!(seen(&tunnel), [sent(false, "POST /d")]);
    assert_eq!(seen(&direct), [sent(false, "POST /e")]);
}
