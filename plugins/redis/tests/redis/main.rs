//! The `redis` verifier, against real servers.

mod connection;
mod found;
mod read_only;
mod replies;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{Error, ErrorKind, Observation};
use uat_redis::Redis;
use uat_tests::Redis as Server;

/// A verifier, with short ways to call it.
struct Client(Tester<Redis>);

impl Client {
    fn of(server: &Server) -> Self {
        Self::with(&json!({ "url": server.url() }))
    }

    fn with(settings: &Value) -> Self {
        Self(Tester::open(settings).unwrap())
    }

    fn scenario(&mut self, text: &str) -> Result<Observation, Error> {
        self.0.scenario(text, &json!({}))
    }

    fn verify(&mut self, text: &str) -> Result<Observation, Error> {
        self.0.verify(text, &json!({}))
    }

    /// Sends commands that must succeed.
    #[track_caller]
    fn act(&mut self, commands: &[&str]) {
        for command in commands {
            assert_eq!(self.scenario(command).unwrap().json().get("error"), None, "{command}");
        }
    }

    /// The value that a verify observes.
    #[track_caller]
    fn read(&mut self, text: &str) -> Value {
        let fields = self.verify(text).unwrap().json();
        fields.get("value").unwrap_or_else(|| panic!("{text}: {fields}")).clone()
    }
}

fn start() -> (Server, Client) {
    let server = Server::start();
    let client = Client::of(&server);
    (server, client)
}

#[track_caller]
fn assert_errs<T>(result: Result<T, Error>, kind: ErrorKind, cause: &str) -> Error {
    let error = result.err().unwrap_or_else(|| panic!("no error about {cause:?}"));
    assert_eq!(error.kind, kind, "{error}");
    assert!(error.message.contains(cause), "no {cause:?} in: {error}");
    error
}

/// What the evidence's line prints when it is pasted and `typed` is typed.
fn paste(seen: &Observation, typed: &str) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-c", seen.evidence.command.as_ref().unwrap()]);
    let mut shell = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    shell.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
    String::from_utf8_lossy(&shell.wait_with_output().unwrap().stdout).into_owned()
}
