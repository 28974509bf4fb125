//! Follows a run: progress on standard error, and a line for each finished case on standard output.
//!
//! Only a verbose terminal shows what was observed, since a secret in it may be learned only later.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use uat_record::{CaseId, CaseResult, Event, Listener, Reason, Verdict};
use uat_text::style::{self, FAINT, HINT, STRONG, paint};
use uat_text::{actions, text};
use unicode_width::UnicodeWidthChar;

use crate::overview;

/// How often waiting lines are written, and the status line redrawn.
const TICK: Duration = Duration::from_millis(50);
/// Waiting lines are written at once when they come to this.
const BUFFER_BYTES: usize = 32 * 1024;
const ERASE_LINE: &str = "\r\x1b[2K";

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
            status: (!quiet && style::is_capable(&io::stderr())).then(StatusLine::default),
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
                let shown = super::check::render(id, check, screen.colour);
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
            status.since = None;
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

fn lock(screen: &Mutex<Screen>) -> MutexGuard<'_, Screen> {
    screen.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Screen {
    colour: bool,
    /// Lines for standard output.
    waiting: String,
    status: Option<StatusLine>,
}

impl Screen {
    /// A closed stream is no error: the run goes on, and the files tell of it.
    fn flush(&mut self) {
        if !self.waiting.is_empty() {
            if let Some(status) = &mut self.status {
                status.show(String::new());
            }
            let _ =
                io::stdout().write_all(actions::defuse(self.waiting.as_str().into()).as_bytes());
            self.waiting.clear();
        }
        if let Some(status) = &mut self.status {
            status.show(status.line());
        }
    }
}

/// The line at the bottom of a terminal.
#[derive(Default)]
struct StatusLine {
    /// When the run began, while one is going.
    since: Option<Instant>,
    planned: usize,
    finished: HashMap<CaseId, Verdict>,
    failed: usize,
    running: Vec<CaseId>,
    remark: String,
    shown: String,
}

impl StatusLine {
    fn follow(&mut self, event: &Event) {
        match event {
            Event::RunStarted { cases, .. } => {
                let (since, shown) = (Some(Instant::now()), std::mem::take(&mut self.shown));
                *self = Self { since, shown, planned: cases.len(), ..Self::default() };
            }
            Event::ProgressMade { message } => self.remark.clone_from(message),
            Event::CaseStarted { id } => {
                self.remark.clear();
                self.running.push(id.clone());
            }
            Event::CaseFinished { case } => {
                self.running.retain(|id| *id != case.info.id);
                let earlier = self.finished.insert(case.info.id.clone(), case.verdict);
                self.failed += usize::from(case.verdict == Verdict::Fail);
                self.failed -= usize::from(earlier == Some(Verdict::Fail));
            }
            Event::RunFinished { .. } => self.since = None,
            _ => {}
        }
    }

    fn line(&self) -> String {
        let Some(since) = self.since else { return String::new() };
        let done = self.finished.len().min(self.planned);
        let failed =
            if self.failed > 0 { format!(", {} failed", self.failed) } else { String::new() };
        let running: Vec<_> = self.running.iter().map(CaseId::as_str).collect();
        let doing = if self.remark.is_empty() { &running.join(", ") } else { &self.remark };
        let seconds = since.elapsed().as_secs();
        let rest = format!("[{seconds:>6}s] {done}/{}{failed}  {doing}", self.planned);
        // A line that wrapped could not be erased.
        let room = columns().saturating_sub(8);
        let mut used = 0;
        let fits = |c: &char| {
            used += c.width().unwrap_or(1);
            used <= room
        };
        let rest: String = text::one_line(&rest).chars().take_while(fits).collect();
        format!("{:>6} {rest}", paint(style::stderr_colour(), HINT, "RUN"))
    }

    fn show(&mut self, line: String) {
        if line != self.shown {
            let _ = io::stderr().write_all(format!("{ERASE_LINE}{line}").as_bytes());
            self.shown = line;
        }
    }
}

fn columns() -> usize {
    match rustix::termios::tcgetwinsize(io::stderr()) {
        Ok(size) if size.ws_col > 0 => size.ws_col.into(),
        _ => 80,
    }
}
