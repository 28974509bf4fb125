//! A running `uat page serve`, and a stand-in for its page.

use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::Signal;
use serde_json::{Value, json};
use uat_tests::{Ran, Sandbox, wait_until};

use super::{blank_run, line};
use crate::lifecycle::rig::{Live, MARK};

pub struct Server<'a> {
    pub live: Live<'a>,
    pub link: String,
    /// `127.0.0.1:PORT`.
    pub host: String,
    /// `/TOKEN/`.
    pub path: String,
}

impl<'a> Server<'a> {
    pub fn start(project: &'a Sandbox, recipe: &str) -> Self {
        Self::start_in(project, project, &[recipe])
    }

    /// What it prints goes to `terminal`, so that a project can have several.
    pub fn start_in(terminal: &'a Sandbox, project: &Sandbox, args: &[&str]) -> Self {
        let mut command = project.command(&[&["page", "serve"], args].concat());
        command.env(MARK, terminal.root());
        let mut live = Live::start(terminal, command);
        wait_until("the link is printed", || {
            assert!(live.child.try_wait().unwrap().is_none(), "uat has ended");
            terminal.read("uat.out").ends_with('\n')
        });
        let link = terminal.read("uat.out").trim().to_owned();
        let (host, token) = link.strip_prefix("http://").unwrap().split_once('/').unwrap();
        Self { live, host: host.into(), path: format!("/{token}"), link }
    }

    /// Sends a request's head, without the blank line, and its body. Gives the status and the body.
    pub fn send(&self, head: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        write!(stream, "{}\r\n\r\n{body}", head.replace('\n', "\r\n")).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    pub fn post(&self, action: &str, body: &Value) -> (u16, String) {
        let (Self { host, path, .. }, body) = (self, body.to_string());
        let head = format!("POST {path}{action} HTTP/1.1\nHost: {host}\nOrigin: http://{host}");
        self.send(&format!("{head}\nContent-Length: {}", body.len()), &body)
    }

    pub fn kill(self) {
        self.live.kill();
    }

    /// Presses Ctrl-C, and asserts that no process is left.
    pub fn stop(self) -> Ran {
        self.live.signal(Signal::INT);
        self.live.finish().exits(130)
    }
}

/// A running `uat up`.
pub struct Up<'a> {
    pub live: Live<'a>,
    pub url: String,
}

impl<'a> Up<'a> {
    /// An app for it, which no test asks anything of.
    pub const APP: &'static str = "[app]\nstart = 'exec python3 -m http.server --bind 127.0.0.1 {{port}}'\n\
                                   url = 'http://127.0.0.1:{{port}}'\n";

    pub fn start(terminal: &'a Sandbox, project: &Sandbox) -> Self {
        let mut command = project.command(&["up", "--json"]);
        command.env(MARK, terminal.root());
        let live = Live::start(terminal, command);
        let addresses = || serde_json::from_str::<Value>(&terminal.read("uat.out")).ok();
        wait_until("the addresses are printed", || addresses().is_some());
        Self { live, url: addresses().unwrap()["url"].as_str().unwrap().to_owned() }
    }

    pub fn stop(self) -> Ran {
        self.live.signal(Signal::INT);
        self.live.finish().exits(130)
    }
}

pub struct Tab<'a> {
    server: &'a Server<'a>,
    pub run: Value,
    /// The server's last reply.
    pub view: Value,
    edits: u32,
    hour: u32,
}

impl<'a> Tab<'a> {
    /// Starts a run, and waits until its "before" is taken.
    pub fn open(project: &Sandbox, server: &'a Server<'a>) -> Self {
        Self::of(server, blank_run(project))
    }

    /// The same, for a run of one's own.
    pub fn of(server: &'a Server<'a>, run: Value) -> Self {
        let mut tab = Self { server, run, view: Value::Null, edits: 0, hour: 8 };
        tab.settle();
        tab
    }

    pub fn an_hour_later(self) -> Self {
        Self { hour: self.hour + 1, ..self }
    }

    pub fn set(&mut self, name: &str, field: &str, value: impl Into<Value>) {
        self.edits += 1;
        line(&mut self.run, name)[field] = value.into();
        let path = format!("steps/{}/{field}", name.replace('/', "/expect/"));
        let time = format!("2026-09-16T{:02}:10:{:02}.000Z", self.hour, self.edits);
        self.run["editedAt"][path] = time.into();
        self.settle();
    }

    pub fn pass(&mut self, names: &[&str]) {
        for name in names {
            self.set(name, "state", "passed");
        }
    }

    /// Saves until no check is running.
    pub fn settle(&mut self) {
        wait_until("the checks are made", || {
            let (status, body) = self.server.post("save", &self.run);
            assert_eq!(status, 200, "{body}");
            self.view = serde_json::from_str(&body).unwrap();
            let checks = self.view["checks"].as_object().unwrap();
            !self.view["witnesses"].is_null() && !checks.values().any(Value::is_null)
        });
    }

    /// A step's outcome, then its doubts.
    pub fn outcome(&self, step: &str) -> Vec<&str> {
        let found = &self.view["checks"][step]["found"];
        let words = [&found["outcome"]].into_iter().chain(found["doubts"].as_array().unwrap());
        words.map(|word| word.as_str().unwrap()).collect()
    }

    /// Presses a button under a step's check. Gives the status.
    pub fn press(&mut self, action: &str, step: &str, right: bool) -> u16 {
        let serial = &self.view["checks"][step]["serial"];
        let about =
            json!({ "runId": self.run["runId"], "step": step, "serial": serial, "right": right });
        let (status, _) = self.server.post(action, &about);
        self.settle();
        status
    }
}
