//! Reaching MariaDB: URLs, passwords, TLS, restarts, and servers that misbehave.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::json;
use uat_plugin_api::ErrorKind;
use uat_tests::{Certificates, Mysql};

use crate::fixture::{Db, MYSQL};

const OK: &[u8] = b"\0\0\0\x02\0\0\0";

fn cannot_connect(url: &str) -> String {
    Db::at(url).errs("select 1", true, ErrorKind::Unavailable).message
}

#[test]
fn an_apps_own_url_works_and_its_password_is_a_secret() {
    MYSQL.run("create user ann identified by 'p@ss/wörd 1'");
    let (login, written) = ("ann:p%40ss%2Fw%C3%B6rd%201", "p%40ss%2Fw%C3%B6rd%201");
    let url = MYSQL.url(login, "");
    let socket = MYSQL.folder().join("socket");
    for url in [
        url.replace("mysql:", "mysql+pymysql:") + "?charset=utf8mb4",
        url.replace("mysql:", "mariadb:") + "?connection_limit=5&pool_timeout=2",
        url.replace('@', "@tcp(").strip_suffix('/').unwrap().to_owned() + ")/?parseTime=true",
        format!(
            "jdbc:{}?user=ann&password={written}&useSSL=false&cachePrepStmts=true",
            MYSQL.url("", "")
        ),
        format!("mysql://{login}@localhost/?unix_socket={}", socket.display()),
    ] {
        let seen = Db::at(&url).check("select current_user()", &[], true).unwrap();
        assert_eq!(seen.json()["value"], "ann@%", "{url}");
        assert_eq!(seen.evidence.secrets, [written, "p@ss/wörd 1"]);
        assert!(!seen.evidence.command.unwrap().contains("ss/w"));
    }
    assert!(cannot_connect(&MYSQL.url("ann:wrong", "")).contains("Access denied"));
    assert!(cannot_connect(&MYSQL.url("root", "nowhere")).contains("Unknown database"));
    assert!(cannot_connect(&format!("{url}?ssl-mode=REQUIRED")).contains("does not offer TLS"));
}

#[test]
fn tls_is_checked_as_far_as_the_url_asks_and_a_restart_is_survived() {
    let (tls, other) = (Certificates::for_hosts(&["localhost"]), Certificates::new());
    let mut server = Mysql::start(Some(&tls));
    server.run("create user ann identified by 'secret' require x509");
    let url = |options: &str| format!("{}?{options}", server.url("root", "mysql"));
    let is_encrypted = |url: &str| {
        Db::at(url).verify("show session status like 'Ssl_cipher'")["rows"][0]["Value"] != ""
    };
    let [ours, theirs] = [&tls, &other].map(|it| format!("ssl-ca={}", it.ca.display()));
    let by_name = url(&format!("ssl-mode=VERIFY_IDENTITY&{ours}"));
    assert!(!is_encrypted(&url("ssl-mode=DISABLED")));
    for url in
        [url(""), url("sslMode=REQUIRED"), url(&ours), by_name.replace("127.0.0.1", "localhost")]
    {
        assert!(is_encrypted(&url), "{url}");
    }
    for url in [url(&theirs), url("ssl-mode=VERIFY_CA"), url("sslaccept=strict"), by_name] {
        assert!(cannot_connect(&url).contains("certificate"), "{url}");
    }
    let ann = server.url("ann:secret", "");
    assert!(cannot_connect(&ann).contains("Access denied"));
    let (certificate, key) = (tls.client_cert.display(), tls.client_key.display());
    assert!(is_encrypted(&format!("{ann}?ssl-cert={certificate}&ssl-key={key}")));

    let mut db = Db::at(&url(""));
    db.verify("select 1");
    db.scenario("begin");
    server.restart();
    db.verify("select 1");
    assert!(db.errs("commit", false, ErrorKind::Unavailable).message.contains("is lost"));
    db.scenario("select 1");
}

/// A server that sends the next of `answers` after its greeting and after each packet of the
/// client's. It gives all that the client sent.
fn scripted(method: &str, answers: Vec<Vec<u8>>) -> (String, JoinHandle<Vec<Vec<u8>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("mysql://ann:hunter2@{}/", listener.local_addr().unwrap());
    // It has every capability but TLS.
    let greeting = b"\x0a8.4.0\0\x01\0\0\0abcdefgh\0\xff\xf7\x2d\x02\0\xff\xff\x15\0\0\0\0\0\0\0\0\0\0ijklmnopqrst\0";
    let greeting = [greeting, method.as_bytes(), b"\0"].concat();
    let serve = move || {
        let (mut client, _) = listener.accept().unwrap();
        let (mut answers, mut received) = ([greeting].into_iter().chain(answers), Vec::new());
        loop {
            if let Some(answer) = answers.next() {
                let _ = client.write_all(&[&answer.len().to_le_bytes()[..4], &answer].concat());
            }
            let Some(packet) = packet(&mut client) else { return received };
            received.push(packet);
        }
    };
    (url, thread::spawn(serve))
}

fn packet(client: &mut TcpStream) -> Option<Vec<u8>> {
    let mut header = [0; 4];
    client.read_exact(&mut header).ok()?;
    let mut packet = vec![0; u32::from_le_bytes(header) as usize & 0xff_ffff];
    client.read_exact(&mut packet).ok().map(|()| packet)
}

#[test]
fn a_server_that_asks_for_a_local_file_gets_none() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "private").unwrap();
    let request = [b"\xfb", file.path().as_os_str().as_encoded_bytes()].concat();
    let (url, server) = scripted("mysql_native_password", vec![OK.into(), request]);
    assert!(cannot_connect(&url).contains("asked for a local file"));
    let received = server.join().unwrap();
    assert_eq!(received[0][0] & 0x80, 0, "the client offers to send files");
    assert_eq!(received[2..], [b"\x01"], "the client says more than goodbye");
}

#[test]
fn a_server_that_is_not_trusted_does_not_get_the_password_in_clear() {
    for answers in
        [vec![b"\xfemysql_clear_password\0".to_vec()], vec![vec![1, 4], b"\x01no key".to_vec()]]
    {
        let (url, server) = scripted("caching_sha2_password", answers);
        cannot_connect(&url);
        let received = server.join().unwrap().concat();
        assert!(!String::from_utf8_lossy(&received).contains("hunter2"));
    }
}

#[test]
fn a_server_that_talks_nonsense_or_falls_silent_gives_an_error() {
    let nonsense: [&[u8]; 5] =
        [b"", b"\0", b"\xff", b"\xfe\xff\xff\xff\xff\xff\xff\xff\xff", b"\xfc"];
    for answer in nonsense {
        let (url, server) = scripted("", vec![OK.into(), answer.into()]);
        assert!(cannot_connect(&url).contains("not one of MySQL's"), "{answer:?}");
        server.join().unwrap();
    }
    let (url, server) = scripted("", Vec::new());
    let mut db = Db::at(&url);
    db.tester.timeout = Duration::from_millis(200);
    assert!(db.check("select {{}}", &[json!(1)], true).unwrap_err().message.contains("timed out"));
    server.join().unwrap();
}
