//! Carries a request to a verifier and its reply back.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{ChildStdin, Stdio};
use std::time::{Duration, Instant};

use uat_process::{Kept, LineReader, Spawn, Tail, Until};

use super::Home;
use super::linked::Handler;
use super::serve::{LIBRARY, LINKED, WORKER};

/// How long a plugin that closed its output, or was told to close, gets to exit by itself.
pub(super) const EXIT_WAIT: Duration = Duration::from_secs(1);
const LAST_LINES: usize = 10;
/// The longest line of standard error that a message quotes, in bytes.
const LONGEST_LINE: usize = 700;

/// Why no reply came.
#[derive(Debug)]
pub enum Fault {
    /// The process ended, in these words.
    Ended(String),
    Silent,
    TooLarge,
    Interrupted,
}

pub enum Transport {
    /// In this thread. Only the verifier itself keeps to the deadline.
    Linked(Handler),
    Child(Box<Child>),
}

pub struct Child {
    kept: Kept,
    requests: Option<ChildStdin>,
    replies: LineReader,
    stderr: Tail,
}

impl Transport {
    pub fn start(home: &Home, root: &Path, env: Vec<(String, String)>) -> io::Result<Self> {
        match home {
            Home::Linked(linked) if !linked.spawns => Ok(Self::Linked((linked.handler)())),
            _ => Self::start_apart(home, root, env),
        }
    }

    /// In a process of its own, whatever the plugin.
    pub(super) fn start_apart(
        home: &Home,
        root: &Path,
        mut env: Vec<(String, String)>,
    ) -> io::Result<Self> {
        let worker = |how: &str, what: OsString| {
            vec![uat_process::own_exe().into(), WORKER.into(), how.into(), what]
        };
        let argv: Vec<OsString> = match home {
            Home::Linked(linked) => worker(LINKED, linked.name.into()),
            Home::Library(path) => worker(LIBRARY, path.into()),
            Home::Program { argv, env: own } => {
                env.extend(own.iter().cloned());
                argv.iter().map(Into::into).collect()
            }
        };
        let spawn = Spawn::program(argv).dir(root).envs(env).grace(EXIT_WAIT);
        let mut kept =
            spawn.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).start()?;
        let (Some(stdout), Some(stderr)) = (kept.stdout.take(), kept.stderr.take()) else {
            return Err(io::Error::other("its output could not be captured"));
        };
        let requests = kept.stdin.take();
        Ok(Self::Child(Box::new(Child {
            kept,
            requests,
            replies: LineReader::new(stdout),
            stderr: Tail::follow(stderr),
        })))
    }

    /// Sends one line, which ends with its newline, and waits for one.
    pub fn exchange(
        &mut self,
        request: &[u8],
        patience: Duration,
        max_bytes: usize,
    ) -> Result<Vec<u8>, Fault> {
        match self {
            Self::Linked(handler) => Ok(handler(request)),
            Self::Child(child) => child.exchange(request, Instant::now() + patience, max_bytes),
        }
    }

    /// Whether the plugin is known to have sent more than its reply.
    pub fn has_more(&self) -> bool {
        matches!(self, Self::Child(child) if child.replies.has_more())
    }

    /// The last lines that the plugin wrote to standard error.
    pub fn last_words(&self) -> String {
        let Self::Child(child) = self else { return String::new() };
        let text = child.stderr.last_lines(usize::MAX);
        let lines = without_backtraces(&text);
        let last = &lines[lines.len().saturating_sub(LAST_LINES)..];
        last.iter().map(|line| whole_or_size(line)).collect::<Vec<_>>().join("\n")
    }

    /// Ends the plugin and all that it started, at once.
    pub fn kill(&mut self) {
        if let Self::Child(child) = self {
            child.kept.kill();
        }
    }

    /// Closes the plugin's input, and says whether it then exits by itself.
    pub fn hang_up(&mut self, patience: Duration) -> bool {
        let Self::Child(child) = self else { return true };
        child.requests = None;
        child.kept.wait(patience).is_some()
    }
}

impl Child {
    fn exchange(
        &mut self,
        request: &[u8],
        deadline: Instant,
        max_bytes: usize,
    ) -> Result<Vec<u8>, Fault> {
        let until = Until { deadline, child: &self.kept };
        let sent = match &mut self.requests {
            Some(pipe) => uat_process::write_all_by(pipe, request, until),
            None => Err(io::ErrorKind::BrokenPipe.into()),
        };
        let error = match sent.and_then(|()| self.replies.read_line(until, max_bytes)) {
            Ok(Some(line)) => return Ok(line),
            Ok(None) => io::ErrorKind::UnexpectedEof,
            Err(error) => error.kind(),
        };
        Err(match error {
            io::ErrorKind::Interrupted => Fault::Interrupted,
            io::ErrorKind::FileTooLarge => Fault::TooLarge,
            io::ErrorKind::TimedOut => Fault::Silent,
            _ => Fault::Ended(self.ending().unwrap_or_else(|| "closed its output".into())),
        })
    }

    /// How the process ended, if it does so in a moment.
    fn ending(&self) -> Option<String> {
        self.kept
            .wait(EXIT_WAIT)
            .or_else(|| {
                self.kept.catch_up();
                self.kept.ended()
            })
            .map(|ending| format!("ended with {ending}"))
    }
}

/// The frames of a Rust backtrace would crowd out where it panicked, and what led to that.
fn without_backtraces(text: &str) -> Vec<&str> {
    let mut in_backtrace = false;
    let mut lines: Vec<_> = text.lines().collect();
    lines.retain(|line| {
        in_backtrace = *line == "stack backtrace:" || in_backtrace && line.starts_with(' ');
        let is_advice = line.starts_with("note: ") && line.contains("RUST_BACKTRACE");
        !in_backtrace && !is_advice
    });
    lines
}

/// A line to quote in a message. It is never shortened: no mask would match half a secret.
pub(super) fn whole_or_size(line: &str) -> String {
    match line.len() {
        size if size > LONGEST_LINE => format!("(a line of {size} bytes)"),
        _ => line.to_owned(),
    }
}
