//! Follows a run: progress on standard error, and a line for each finished case on standard output.
//!
//! Only a verbose terminal shows what was observed, since a secret in it may be learned only later.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use rustix::fs::{FileType, Stat, fstat};
use uat_record::{CaseResult, Event, Listener, Reason, Verdict};
use uat_text::style::{self, FAINT, STRONG, paint};
use uat_text::{actions, text};

use super::status::Status;
use crate::overview;

/// How often waiting lines are written, and the status line redrawn.
const TICK: Duration = Duration::from_millis(50);
/// Waiting lines are written at once when they come to this.
const BUFFER_BYTES: usize = 32 * 1024;

pub struct Terminal {
    quiet: bool,
    verbose: bool,
    screen: Arc<Mutex<Screen>>,
    /// Whether a thread flushes the screen. Without one, each event does.
    ticking: bool,
}

impl Terminal {
    /// A quiet terminal shows no progress, and only the cases that fail.
    pub fn new(quiet: bool) -> Self {
        let screen = Arc::new(Mutex::new(Screen {
            colour: style::stdout_colour(),
            waiting: String::new(),
            status: (!quiet && can_redraw()).then(Status::default),
        }));
        let watched = Arc::downgrade(&screen);
        let ticker = thread::Builder::new().name("terminal".into()).spawn(move || {
            loop {
                thread::sleep(TICK);
                let Some(screen) = watched.upgrade() else { break };
                lock(&screen).flush();
            }
        });
        Self { quiet, verbose: false, screen, ticking: ticker.is_ok() }
    }

    /// A verbose terminal shows each check.
    #[must_use]
    pub fn verbose(mut self, verbose: bool) -> Self {
        self.verbose = verbose;
        self
    }
}

impl Listener for Terminal {
    fn wants_checks(&self) -> bool {
        self.verbose
    }

    /// CI keeps all that a terminal got.
    fn wants_preview(&self) -> bool {
        lock(&self.screen).status.is_some() && !is_in_ci()
    }

    fn event(&mut self, event: &Event) {
        let mut screen = lock(&self.screen);
        if let Some(status) = &mut screen.status {
            status.follow(event);
        }
        match event {
            // The summary tells the cause once, with the cases that it failed.
            Event::CaseFinished { case } if case.reason == Some(Reason::AppStartupFailed) => {}
            Event::CaseFinished { case } if !self.quiet || case.verdict == Verdict::Fail => {
                write_case_line(case, screen.colour, &mut screen.waiting);
            }
            Event::ProgressMade { message } if !self.quiet && screen.status.is_none() => {
                screen.flush();
                let line = format!("{}\n", style::plain(&text::one_line(message)));
                let _ = io::stderr().write_all(line.as_bytes());
            }
            Event::CheckMade { id, check } => {
                let shown = super::check::render(id, check, usize::MAX, screen.colour);
                screen.waiting.push_str(&shown);
            }
            Event::RunFinished { .. } => screen.flush(),
            _ => {}
        }
        if !self.ticking || screen.waiting.len() >= BUFFER_BYTES {
            screen.flush();
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let mut screen = lock(&self.screen);
        if let Some(status) = &mut screen.status {
            status.end();
        }
        screen.flush();
    }
}

/// The line that tells how a case came out.
pub(crate) fn write_case_line(case: &CaseResult, colour: bool, out: &mut String) {
    let (word, verdict_style) = style::label(case.verdict);
    let _ = write!(
        out,
        "{:>6} {} {}: {}",
        paint(colour, verdict_style, word),
        paint(colour, FAINT, format_args!("[{:>7}]", overview::duration(case.duration_ms))),
        paint(colour, STRONG, text::one_line(case.info.id.as_str())),
        text::one_line(&case.info.title),
    );
    if let Some(reason) = case.reason {
        let _ = write!(out, " ({})", paint(colour, verdict_style, reason));
    }
    if case.human_observed {
        out.push_str(" (human-observed)");
    }
    if case.checks_left_out > 0 {
        let _ = write!(out, " ({} left out)", text::count(case.checks_left_out, "check"));
    }
    out.push('\n');
}

/// Not if the output goes through a program, such as `tee`, whose lines would be erased.
fn can_redraw() -> bool {
    let is_pipe =
        |it: Stat| matches!(FileType::from_raw_mode(it.st_mode), FileType::Fifo | FileType::Socket);
    style::is_capable(&io::stderr()) && !fstat(io::stdout()).is_ok_and(is_pipe)
}

fn is_in_ci() -> bool {
    std::env::var_os("CI").is_some_and(|it| !["", "0", "false"].iter().any(|off| it == *off))
}

fn lock(screen: &Mutex<Screen>) -> MutexGuard<'_, Screen> {
    screen.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Screen {
    colour: bool,
    /// Lines for standard output.
    waiting: String,
    status: Option<Status>,
}

impl Screen {
    /// A closed stream is no error: the run goes on, and the files tell of it.
    fn flush(&mut self) {
        if !self.waiting.is_empty() {
            if let Some(status) = &mut self.status {
                status.erase();
            }
            let _ =
                io::stdout().write_all(actions::defuse(self.waiting.as_str().into()).as_bytes());
            self.waiting.clear();
        }
        if let Some(status) = &mut self.status {
            status.draw();
        }
    }
}
