//! Reaching PostgreSQL: URLs, passwords, TLS and restarts.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, io, thread};

use serde_json::json;
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{Error, ErrorKind, Verifier, capability};
use uat_sql::Sql;
use uat_tests::{Certificates, Postgres, wait_until};

use crate::fixture::{Db, SERVER};

const PASSWORD: &str = "p@ss/word é";
const ENCRYPTED: &str = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";

/// A server that insists on TLS and a password, whose certificate is for `localhost` alone.
static SECURE: LazyLock<(Postgres, Certificates)> = LazyLock::new(|| {
    let certificates = Certificates::for_hosts(&["localhost"]);
    (Postgres::start_with(Some(&certificates), Some(PASSWORD)), certificates)
});

/// A verifier on the secure server, with its certificates and a stranger's CA in the root folder.
fn secure(host: &str, query: &str) -> Db {
    let (server, certificates) = &*SECURE;
    let db = Db::at(&format!("{}?{query}", server.url().replace("127.0.0.1", host)));
    let stranger = Certificates::new();
    for (name, source) in [
        ("my ca.pem", &certificates.ca),
        ("server.pem", &certificates.server_cert),
        ("client.pem", &certificates.client_cert),
        ("client.key", &certificates.client_key),
        ("stranger.pem", &stranger.ca),
    ] {
        db.folder.write(name, fs::read(source).unwrap());
    }
    db
}

#[test]
fn each_sslmode_encrypts_when_the_server_is_who_it_should_be() {
    for (host, query) in [
        ("127.0.0.1", ""),
        ("127.0.0.1", "sslmode=allow"),
        ("127.0.0.1", "sslmode=require&channel_binding=require"),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert=my%20ca.pem"),
        ("localhost", "sslmode=verify-full&sslrootcert=my ca.pem"),
        ("localhost", "sslmode=verify-full&sslrootcert=server.pem"),
    ] {
        assert_eq!(secure(host, query).value(ENCRYPTED, &[]), true, "{query}");
    }
}

#[test]
fn a_server_that_cannot_be_trusted_is_unavailable() {
    for (host, query, cause) in [
        ("127.0.0.1", "sslmode=verify-full&sslrootcert=my ca.pem", "not valid for name"),
        ("localhost", "sslmode=verify-ca&sslrootcert=stranger.pem", "certificate"),
        ("localhost", "sslmode=require&sslrootcert=stranger.pem", "certificate"),
        ("localhost", "sslmode=verify-full", "certificate"),
        ("localhost", "sslmode=disable", "no encryption"),
    ] {
        let error = secure(host, query).errs("select 1", true, ErrorKind::Unavailable);
        assert!(error.message.contains(cause), "{query}: {error}");
    }
    for (query, cause) in [("sslmode=require", "offer TLS"), ("channel_binding=require", "SCRAM")] {
        let mut plain = Db::at(&format!("{}?{query}", SERVER.url()));
        assert!(plain.errs("select 1", true, ErrorKind::Unavailable).message.contains(cause));
    }
    let error =
        secure("localhost", "sslrootcert=gone.pem").errs("select 1", true, ErrorKind::Unavailable);
    assert!(error.message.contains("gone.pem"));
}

#[test]
fn a_client_certificate_is_shown() {
    let mut db = secure("localhost", "sslcert=client.pem&sslkey=client.key");
    assert_eq!(db.value(&ENCRYPTED.replacen("ssl", "client_dn", 1), &[]), "/CN=uat");
}

#[test]
fn large_values_and_cancelling_work_over_tls() {
    let mut db = secure("localhost", "sslmode=require");
    let large = [json!("é".repeat(500_000))];
    assert_eq!(db.value("select {{}}", &large), large[0]);

    db.tester.timeout = Duration::from_millis(300);
    db.errs("select pg_sleep(3600)", true, ErrorKind::Timeout);
    wait_until("the server has stopped", || {
        SECURE
            .0
            .psql("postgres", "select 1 from pg_stat_activity where wait_event = 'PgSleep'")
            .is_empty()
    });
}

#[test]
fn the_password_is_flagged_as_secret_and_kept_out_of_the_command() {
    let evidence = secure("localhost", "").check("select 1", &[], true).unwrap().evidence;
    assert_eq!(evidence.secrets, ["p%40ss%2Fword%20%C3%A9", PASSWORD]);
    assert!(!evidence.command.unwrap().contains("word"));

    let url = format!("postgres://uat:wrong@one@127.0.0.1:{}/postgres", SECURE.0.port());
    let error = Db::at(&url).errs("select 1", true, ErrorKind::Unavailable);
    assert!(error.message.contains("password authentication failed"), "{error}");
    assert_eq!(error.evidence.secrets, ["wrong@one"]);
    assert!(!error.evidence.command.unwrap().contains("one"));
}

#[test]
fn a_bad_url_is_refused_with_its_cause_and_without_its_password() {
    for (rest, cause) in [
        ("@127.0.0.1:port/db", "port"),
        ("/x@127.0.0.1/db", "%2F"),
        ("@127.0.0.1/db?sslmode=always", "verify-full"),
        ("", "port"),
        ("?port=5432", "port"),
        ("?x=y@127.0.0.1/db", "port"),
        ("@127.0.0.1:65536/db", "65535"),
        ("@[::1/db", "brackets"),
        ("@127.0.0.1/db?shema=public", "shema"),
        ("@127.0.0.1/db?password=a&hunter2", "%26"),
        ("@127.0.0.1/db?hostaddr=hunter2", "numeric"),
        ("@127.0.0.1/db?connect_timeout=soon", "seconds"),
        ("@127.0.0.1/db?gssencmode=require", "Kerberos"),
        ("@127.0.0.1/db?replication=database", "replication"),
        ("@127.0.0.1/db?require_auth=md5,!none", "require_auth"),
        ("@127.0.0.1/db?sslmode=verify-ca&sslcrl=revoked.pem", "revocation"),
        ("@127.0.0.1/db?sslidentity=a.p12&sslpassword=hunter2", "PEM"),
        ("%00@127.0.0.1/db", "%00"),
    ] {
        let error = refusal_of(rest);
        assert_eq!(error.kind, ErrorKind::Invalid, "{rest}: {error}");
        assert!(error.message.contains(cause), "{rest}: {error}");
    }
}

#[test]
fn what_another_machine_might_supply_does_not_make_a_url_invalid() {
    for (rest, cause) in
        [("@127.0.0.1/db?sslcert=a.pem", "sslkey"), ("@/?service=no-such", "no-such")]
    {
        let error = refusal_of(rest);
        assert_eq!(error.kind, ErrorKind::Unavailable, "{rest}: {error}");
        assert!(error.message.contains(cause), "{rest}: {error}");
    }
    for url in ["postgres:///db", "jdbc:postgresql:db", "postgres://[::1]/db?sslrootcert=no.pem"] {
        assert!(Tester::<Sql>::open(&json!({ "url": url })).is_ok(), "{url}");
    }
}

/// Why a URL that starts with a user and a password is refused, which must not show the password.
fn refusal_of(rest: &str) -> Error {
    let settings = json!({ "url": format!("postgresql://uat:hunter2{rest}") });
    let error = Tester::<Sql>::open(&settings).err().expect(rest);
    assert!(!error.message.contains("hunter2"), "{error}");
    error
}

#[test]
fn other_drivers_words_for_tls_are_as_strict_as_they_are_there() {
    let ask = |scheme: &str, query: &str| {
        let url = SECURE.0.url().replacen("postgres", scheme, 1);
        Db::at(&format!("{url}?{query}")).check(ENCRYPTED, &[], true)
    };
    for (scheme, query) in [
        ("postgres", "sslmode=no-verify"),
        ("postgresql+asyncpg", "ssl=require"),
        ("jdbc:postgresql", "ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory"),
        ("jdbc:postgresql", "sslmode=require&ssl=true"),
    ] {
        assert_eq!(ask(scheme, query).unwrap().json()["value"], true, "{query}");
    }
    for (scheme, query) in
        [("jdbc:postgresql", "ssl=true"), ("postgres", "sslmode=require&sslaccept=strict")]
    {
        assert!(ask(scheme, query).unwrap_err().message.contains("certificate"), "{query}");
    }
    let mut prisma = secure("localhost", "sslmode=require&sslaccept=strict&sslcert=my ca.pem");
    assert_eq!(prisma.value(ENCRYPTED, &[]), true);
}

#[test]
fn require_auth_rules_out_other_ways_to_sign_in() {
    for methods in ["scram-sha-256,md5", "!none,!password"] {
        let query = format!("require_auth={methods}");
        assert_eq!(secure("localhost", &query).value("select 1", &[]), 1);
        let mut trusting = Db::at(&format!("{}?{query}", SERVER.url()));
        assert!(trusting.errs("select 1", true, ErrorKind::Unavailable).message.contains("`none`"));
    }
}

#[test]
fn dates_stay_in_the_iso_form_whatever_the_databases_own() {
    let mut db = Db::at(&SERVER.create_database("german"));
    SERVER.psql("german", "alter database german set DateStyle = 'German'");
    assert_eq!(db.value("select date '01.02.2024'", &[]), "2024-02-01");
    assert_eq!(db.scenario("reset all; select date '01.02.2024'")["value"], "2024-02-01");
    db.errs("set DateStyle = 'SQL'", false, ErrorKind::Invalid);
}

#[test]
fn after_a_release_the_database_can_be_dropped_and_made_again() {
    assert!(Sql::describe().can(capability::RELEASE));
    let mut db = Db::at(&SERVER.create_database("dropped")).with_books();
    assert_eq!(db.book_count(), 2);
    db.scenario("begin; lock table books");
    let sessions = "select count(*) from pg_stat_activity \
                    where datname = 'dropped' and application_name = 'uat'";
    assert_eq!(SERVER.psql("postgres", sessions), "2");

    db.tester.verifier.release().unwrap();
    assert_eq!(SERVER.psql("postgres", sessions), "0");
    SERVER.psql("postgres", "drop database dropped");
    SERVER.create_database("dropped");
    assert!(db.check("create table books ()", &[], false).unwrap().evidence.notes.is_empty());
    assert_eq!(db.book_count(), 0);
}

#[test]
fn a_url_may_name_a_unix_socket_and_options() {
    let (folder, port) = (SERVER.socket_folder().display(), SERVER.port());
    let mut db = Db::at(&format!(
        "postgresql:///postgres?user=uat&host={folder}&port={port}&options=-c%20search_path%3Dshop"
    ));
    assert_eq!(db.value("select inet_client_addr() is null", &[]), true);
    assert_eq!(db.value("show search_path", &[]), "shop");
}

#[test]
fn a_server_that_never_answers_is_unavailable() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut db = Db::at(&format!("postgres://uat@{}/shop", silent.local_addr().unwrap()));
    db.tester.timeout = Duration::from_millis(100);
    assert!(db.errs("select 1", true, ErrorKind::Unavailable).message.contains("timed out"));
}

#[test]
fn connections_last_across_checks_and_resets() {
    let mut db = Db::postgres();
    for read_only in [true, false] {
        let first = db.accepted("select pg_backend_pid()", &[], read_only);
        db.check("select 1 / 0", &[], read_only).unwrap();
        db.tester.reset(None).unwrap();
        assert_eq!(db.accepted("select pg_backend_pid()", &[], read_only), first);
    }
}

#[test]
fn a_restart_is_survived_unless_it_took_a_transaction_with_it() {
    let mut server = Postgres::start();
    let mut db = Db::at(&server.url()).with_books();
    assert_eq!(db.book_count(), 2);

    server.restart();
    assert_eq!(db.book_count(), 2);
    assert_eq!(db.scenario("begin; delete from books")["row_count"], 2);

    server.restart();
    assert!(db.errs("commit", false, ErrorKind::Unavailable).message.contains("lost"));
    assert_eq!(db.book_count(), 2);

    server.stop();
    db.errs("select 1", true, ErrorKind::Unavailable);
}

#[test]
fn a_server_without_tls_is_dialled_once() {
    // The relay takes one connection and then no more.
    let relay = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://uat@{}/postgres", relay.local_addr().unwrap());
    let server = TcpStream::connect(("127.0.0.1", SERVER.port())).unwrap();
    thread::spawn(move || {
        let (client, _) = relay.accept().unwrap();
        drop(relay);
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &server, &mut &client));
            io::copy(&mut &client, &mut &server).and(server.shutdown(Shutdown::Both))
        })
    });
    assert_eq!(Db::at(&url).value(ENCRYPTED, &[]), false);
}
