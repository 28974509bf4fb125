//! The Node process: starting it, exchanging messages with it, and ending it with its browser.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, getpgid, kill_process_group};
use serde::Deserialize;
use serde_json::Value;
use uat_plugin_api::{Error, ErrorKind, Evidence};

use crate::scratch::Scratch;

/// How much of what one check prints is kept.
const LOG_LIMIT: u64 = 16 << 20;

/// A line from the bridge. `Ok` and `Error` answer a request; the others come before the answer,
/// so that they are not lost if it never comes.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Ok(Value),
    Error { kind: ErrorKind, message: String },
    BrowserPid(i32),
    Resume(Value),
    Command(Vec<String>),
    Output(String),
    Attachment(PathBuf),
    Secret(String),
    Note(String),
}

#[derive(Debug)]
pub struct Bridge {
    node: Child,
    /// Playwright starts the browser in a process group of its own.
    browser_group: Option<Pid>,
    channel: BufReader<UnixStream>,
    /// The start of a line whose end has not arrived.
    line: Vec<u8>,
    log: File,
    evidence: Evidence,
    /// The session as of the last check's end.
    pub resume: Option<Value>,
    /// Whether the process has gone.
    pub has_ended: bool,
    scratch: Scratch,
}

impl Bridge {
    pub fn start(node: &Path, root: &Path, workdir: &Path) -> Result<Self, Error> {
        let no_scratch = |error: io::Error| {
            let workdir = workdir.display();
            Error::unavailable(format!("cannot write the browser's files in {workdir}: {error}"))
        };
        let scratch = Scratch::new(workdir).map_err(no_scratch)?;
        let log_path = scratch.path().join("log");
        let log = File::options().create(true).append(true).open(&log_path).map_err(no_scratch)?;
        let printed = File::open(&log_path)?;
        // What the checks print may be secret, so the file keeps no name.
        fs::remove_file(log_path)?;
        let (ours, theirs) = UnixStream::pair()?;
        let program = if node.components().count() > 1 { root.join(node) } else { node.into() };
        let node = Command::new(&program)
            .arg(scratch.first_script())
            .current_dir(root)
            .env("TMPDIR", scratch.path())
            .env("FORCE_COLOR", "0")
            .env_remove("NO_COLOR")
            .stdin(OwnedFd::from(theirs))
            .stdout(log.try_clone()?)
            .stderr(log)
            .process_group(0)
            .spawn()
            .map_err(|error| {
                Error::unavailable(format!(
                    "cannot run Node.js as `{}` in {}: {error}; install it with `sudo apt-get \
                     install nodejs npm` or `brew install node`, or name it in the `node` setting",
                    program.display(),
                    root.display()
                ))
            })?;
        Ok(Self {
            node,
            browser_group: None,
            channel: BufReader::new(ours),
            line: Vec::new(),
            log: printed,
            evidence: Evidence::new(),
            resume: None,
            has_ended: false,
            scratch,
        })
    }

    /// Whether something has emptied the work folder under it.
    pub fn has_lost_its_files(&self) -> bool {
        !self.scratch.first_script().exists()
    }

    pub fn call(&mut self, request: &Value, deadline: Instant) -> Result<Value, Error> {
        self.send(request, deadline)?;
        self.answer(deadline)
    }

    pub fn send(&mut self, request: &Value, deadline: Instant) -> Result<(), Error> {
        let mut socket = self.channel.get_ref();
        let sent = time_until(deadline)
            .and_then(|left| socket.set_write_timeout(Some(left)))
            .and_then(|()| socket.write_all(format!("{request}\n").as_bytes()));
        sent.map_err(|error| self.lost(&error))
    }

    /// Waits for the answer to the request that was sent last.
    pub fn answer(&mut self, deadline: Instant) -> Result<Value, Error> {
        loop {
            match self.receive(deadline).map_err(|error| self.lost(&error))? {
                Message::Ok(answer) => return Ok(answer),
                Message::Error { kind, message } => return Err(Error::new(kind, message)),
                Message::BrowserPid(pid) => {
                    let own = rustix::process::getpgrp();
                    let group = Pid::from_raw(pid.max(0)).and_then(|pid| getpgid(Some(pid)).ok());
                    self.browser_group = group.filter(|group| *group != own);
                }
                Message::Resume(session) => self.resume = Some(session),
                Message::Command(words) => {
                    let words: Vec<_> = words.iter().map(|word| uat_shell::quote(word)).collect();
                    self.evidence.command = Some(words.join(" "));
                }
                Message::Output(text) => self.evidence.output = Some(text),
                Message::Attachment(path) => self.evidence.attachments.push(path),
                Message::Secret(secret) => self.evidence.secrets.push(secret),
                Message::Note(note) => self.evidence.notes.push(note),
            }
        }
    }

    fn receive(&mut self, deadline: Instant) -> io::Result<Message> {
        while self.line.last() != Some(&b'\n') {
            let left = time_until(deadline)?;
            // macOS refuses this once the other end has closed, and then the read does not block.
            let _ = self.channel.get_ref().set_read_timeout(Some(left));
            if self.channel.read_until(b'\n', &mut self.line)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(serde_json::from_slice(&std::mem::take(&mut self.line))?)
    }

    fn lost(&mut self, error: &io::Error) -> Error {
        if matches!(error.kind(), io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock) {
            return Error::timeout("Node did not answer; is the code in an endless loop?");
        }
        self.has_ended = true;
        let log = self.read_log();
        Error::unavailable(format!("Node or the browser ended unexpectedly\n{log}").trim_end())
    }

    /// What the bridge has told and printed since the last call.
    pub fn take_evidence(&mut self) -> Evidence {
        let mut evidence = std::mem::take(&mut self.evidence);
        let printed = self.read_log();
        if !printed.is_empty() {
            evidence.output = Some(printed + &evidence.output.unwrap_or_default());
        }
        evidence
    }

    fn read_log(&mut self) -> String {
        let mut bytes = Vec::new();
        let _ = (&self.log).take(LOG_LIMIT).read_to_end(&mut bytes);
        if bytes.len() as u64 == LOG_LIMIT {
            // Whole lines only: half a secret would not be masked.
            bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
            bytes.extend_from_slice(b"[the rest of what was printed is left out]\n");
            let _ = self.log.seek(SeekFrom::End(0));
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Whether Node's end of the channel is open. Node exits when its browser does.
    fn is_connected(&mut self) -> bool {
        let mut socket = self.channel.get_ref();
        socket.set_nonblocking(true).is_ok()
            && io::copy(&mut socket, &mut io::sink())
                .is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }
}

impl Drop for Bridge {
    /// Nothing of the browser's is kept, so there is nothing to wait for.
    fn drop(&mut self) {
        // Once Node has gone, so has the browser, and its id may be another process's.
        if let Some(group) = self.browser_group
            && self.is_connected()
        {
            let _ = kill_process_group(group, Signal::KILL);
        }
        let _ = kill_process_group(Pid::from_child(&self.node), Signal::KILL);
        let _ = self.node.wait();
    }
}

fn time_until(deadline: Instant) -> io::Result<Duration> {
    let left = deadline.saturating_duration_since(Instant::now());
    if left.is_zero() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(left) }
}
