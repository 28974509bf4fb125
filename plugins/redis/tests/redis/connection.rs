//! Settings, signing in, TLS, timeouts, restarts and sessions.

use std::net::TcpListener;
use std::time::Duration;

use serde_json::{Value, json};
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{ErrorKind, Verifier};
use uat_redis::Redis;
use uat_tests::{Certificates, wait_until};

use crate::{Client, Server, assert_errs, paste, start};

#[test]
fn bad_settings_are_refused_without_showing_the_password() {
    let tls = Certificates::new();
    let secure = "rediss://127.0.0.1";
    for (settings, cause) in [
        (json!({}), "`url`"),
        (json!({ "url": "http://:hunter2@127.0.0.1" }), "redis://"),
        (json!({ "url": "redis://:hunter2@127.0.0.1:port" }), "redis://"),
        (json!({ "url": "redis://:hunter2@127.0.0.1/one" }), "database"),
        (json!({ "url": "redis://127.0.0.1/-1" }), "negative"),
        (json!({ "url": "redis://127.0.0.1", "ca": tls.ca }), "rediss://"),
        (json!({ "url": "redis://ann:1#hunter2@127.0.0.1" }), "%23"),
        (json!({ "url": "redis://ann:1?hunter2@127.0.0.1" }), "%3F"),
        (json!({ "url": secure, "key": tls.client_key }), "`cert`"),
    ] {
        let error = assert_errs(Tester::<Redis>::open(&settings), ErrorKind::Invalid, cause);
        assert!(!error.message.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_file_that_this_machine_lacks_does_not_make_the_settings_invalid() {
    let tls = Certificates::new();
    let url = "rediss://127.0.0.1";
    for (settings, cause) in [
        (json!({ "url": url, "ca": "absent.pem" }), "absent.pem"),
        (json!({ "url": url, "ca": tls.server_key }), "no PEM certificate"),
        (json!({ "url": url, "cert": tls.client_cert }), "private key"),
    ] {
        assert_errs(Tester::<Redis>::open(&settings), ErrorKind::Unavailable, cause);
    }
}

#[test]
fn the_url_signs_in_and_chooses_the_database() {
    let server = Server::start_with(None, Some("open-sesame"));
    let at = |login: &str, path: &str| {
        Client::with(&json!({ "url": format!("redis://{login}127.0.0.1:{}{path}", server.port()) }))
    };
    Client::of(&server).act(&["ACL SETUSER ann on >p@ss/word ~* +@all", "SELECT 2", "SET k two"]);
    let seen = at("ann:p%40ss%2Fword@", "/2").verify("GET k").unwrap();
    assert_eq!(seen.json()["value"], "two");
    assert_eq!(seen.evidence.secrets, ["p@ss/word"]);
    assert!(!seen.evidence.command.as_ref().unwrap().contains("word"));
    assert!(paste(&seen, "p@ss/word\n").ends_with("two\n"));

    assert_eq!(Client::of(&server).read("GET k"), Value::Null);
    assert_errs(at("", "").verify("PING"), ErrorKind::Unavailable, "NOAUTH");
    let wrong = assert_errs(at(":wrong@", "").verify("PING"), ErrorKind::Unavailable, "WRONGPASS");
    assert_eq!(wrong.evidence.secrets, ["wrong"]);
    assert_errs(at(":open-sesame@", "/99").verify("PING"), ErrorKind::Unavailable, "out of range");
}

#[test]
fn tls_trusts_the_given_authority_and_shows_a_client_certificate() {
    let (tls, other) = (Certificates::new(), Certificates::new());
    let server = Server::start_with(Some(&tls), None);
    let url = server.url();
    let ping = |settings| Client::with(&settings).verify("PING");
    assert_errs(ping(json!({ "url": url })), ErrorKind::Unavailable, "certificate");
    assert_errs(ping(json!({ "url": url, "ca": other.ca })), ErrorKind::Unavailable, "certificate");
    assert_eq!(ping(json!({ "url": url, "insecure": true })).unwrap().json()["value"], "PONG");

    let anonymous = json!({ "url": url, "ca": tls.ca });
    Client::with(&anonymous).act(&["CONFIG SET tls-auth-clients yes"]);
    assert_errs(ping(anonymous), ErrorKind::Unavailable, "cannot use Redis");
    let known = json!({
        "url": url, "ca": tls.ca, "cert": tls.client_cert, "key": tls.client_key,
    });
    assert_eq!(paste(&ping(known).unwrap(), ""), "PONG\n");
}

#[test]
fn tls_refuses_a_certificate_for_another_host() {
    let tls = Certificates::for_hosts(&["elsewhere.test"]);
    let server = Server::start_with(Some(&tls), None);
    let mut client = Client::with(&json!({ "url": server.url(), "ca": tls.ca }));
    assert_errs(client.verify("PING"), ErrorKind::Unavailable, "not valid for name");
}

#[test]
fn a_blocking_command_obeys_the_timeout_and_leaves_nothing_behind() {
    let (_server, mut client) = start();
    client.act(&["SELECT 1", "SET k one"]);
    let usual = std::mem::replace(&mut client.0.timeout, Duration::from_millis(200));
    assert_errs(client.scenario("BLPOP jobs 0"), ErrorKind::Timeout, "200ms");
    assert_errs(client.verify("XREAD BLOCK 0 STREAMS x $"), ErrorKind::Timeout, "200ms");
    client.0.timeout = usual;
    wait_until("the server has dropped both", || {
        client.read("INFO clients").as_str().unwrap().contains("blocked_clients:0")
    });
    client.act(&["RPUSH jobs job"]);
    assert_eq!([client.read("LINDEX jobs 0"), client.read("GET k")], ["job", "one"]);
}

#[test]
fn a_server_that_never_answers_is_a_timeout() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for scheme in ["redis", "rediss"] {
        let url = format!("{scheme}://{}", silent.local_addr().unwrap());
        let mut client = Client::with(&json!({ "url": url }));
        client.0.timeout = Duration::from_millis(100);
        assert_errs(client.verify("PING"), ErrorKind::Timeout, "did not answer");
    }
}

#[test]
fn a_restart_costs_no_check_and_repeats_no_write() {
    let (mut server, mut client) = start();
    client.act(&["SELECT 1", "SET n 1", "SAVE"]);
    server.restart();
    assert_eq!(client.read("GET n"), "1");
    server.restart();
    assert_eq!(client.scenario("INCR n").unwrap().json()["value"], 2);
}

#[test]
fn a_transaction_does_not_go_on_after_a_restart() {
    let (mut server, mut client) = start();
    for opening in ["MULTI", "WATCH k"] {
        client.act(&[opening]);
        server.restart();
        assert_errs(client.scenario("SET k v"), ErrorKind::Unavailable, "lost the connection");
        assert_eq!(client.read("EXISTS k"), 0);
    }
}

#[test]
fn ping_fails_while_the_server_is_down_or_loading() {
    let (mut server, mut client) = start();
    server.stop();
    assert_errs(Client::of(&server).verify("PING"), ErrorKind::Unavailable, "refused");
    server.restart();
    client.act(&[
        "DEBUG POPULATE 100000",
        "CONFIG SET key-load-delay 2000 loading-process-events-interval-bytes 1024",
    ]);
    let mut reload = std::net::TcpStream::connect(("127.0.0.1", server.port())).unwrap();
    std::io::Write::write_all(&mut reload, b"DEBUG RELOAD\r\n").unwrap();
    wait_until("the server is loading", || client.verify("PING").is_err());
    assert_errs(client.verify("PING"), ErrorKind::Unavailable, "LOADING");
}

#[test]
fn reset_forgets_what_scenarios_left_and_a_session_brings_it_back() {
    let (_server, mut client) = start();
    assert_eq!(client.0.verifier.session().unwrap(), None);
    client.act(&["ACL SETUSER ann on >ann-password ~* +@all", "SELECT 1", "SET k one"]);
    assert_eq!(
        client.scenario("AUTH ann ann-password").unwrap().evidence.secrets,
        ["ann-password"]
    );
    let session = client.0.verifier.session().unwrap();
    let state = |client: &mut Client| {
        json!(["ACL WHOAMI", "GET k", "CLIENT GETNAME"].map(|text| client.read(text)))
    };
    for (session, expected) in
        [(session, json!(["ann", "one", null])), (None, json!(["default", null, null]))]
    {
        client.act(&["CLIENT SETNAME left", "MULTI", "SET k queued"]);
        client.0.reset(session).unwrap();
        assert_eq!(state(&mut client), expected);
    }
}
