//! What subcommands print. A closed stream is never an error: the files still get written.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use serde_json::json;
use uat_engine::store::HarnessError;
use uat_lang::check::Masker;
use uat_lang::source::{Diagnostic, Diagnostics, Severity};
use uat_record::Exit;
use uat_text::{actions, style, text};
use uat_workflows::human::LiveError;
use uat_workflows::human::gate::GateStatus;
use uat_workflows::repair::Halt;

/// Past this many, more errors only hide the first.
const SHOWN: usize = 100;

/// Why a subcommand could not do its work.
pub struct Refusal {
    exit: Exit,
    found: Diagnostics,
    /// Standard error has had it already.
    told: bool,
}

/// Whether the command was given `--json`.
static JSON: AtomicBool = AtomicBool::new(false);

/// From now on a refusal is also printed as JSON.
pub fn refuse_in_json() {
    JSON.store(true, Ordering::Relaxed);
}

impl Refusal {
    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, found: Diagnostic::error(message).into(), told: false }
    }

    /// For what standard error has had in another form.
    pub fn told(exit: Exit, found: Diagnostics) -> Self {
        Self { exit, found, told: true }
    }

    /// The harness could not finish, through no fault in the user's input.
    pub fn harness(message: &dyn std::fmt::Display) -> Self {
        Self::new(Exit::Harness, message.to_string())
    }

    pub fn show(self) -> Exit {
        if JSON.load(Ordering::Relaxed) {
            let (code, found) = (self.exit.code(), presentable(self.found.clone()));
            print_json(&json!({ "ok": false, "exit_code": code, "diagnostics": found }));
        }
        if !self.told {
            diagnostics(self.found);
        }
        self.exit
    }
}

impl From<Diagnostics> for Refusal {
    fn from(found: Diagnostics) -> Self {
        Self { exit: Exit::Usage, found, told: false }
    }
}

impl From<Diagnostic> for Refusal {
    fn from(error: Diagnostic) -> Self {
        Diagnostics::from(error).into()
    }
}

impl From<Halt> for Refusal {
    fn from(Halt { exit, found }: Halt) -> Self {
        Self { exit, found, told: false }
    }
}

impl From<HarnessError> for Refusal {
    fn from(error: HarnessError) -> Self {
        Self::harness(&error)
    }
}

impl From<LiveError> for Refusal {
    fn from(LiveError { exit, found }: LiveError) -> Self {
        Self { exit, found, told: false }
    }
}

/// Findings in order, with the passwords of quoted URLs hidden.
pub fn presentable(mut found: Diagnostics) -> Vec<Diagnostic> {
    found.mask(&Masker::default());
    found.into_sorted()
}

/// Shows errors and warnings on standard error.
pub fn diagnostics(found: Diagnostics) {
    let found = presentable(found);
    let (mut errors, mut warnings, mut left_out) = (0, 0, 0);
    let mut stderr = io::stderr().lock();
    for diagnostic in &found {
        // They are counted apart, so that neither kind crowds out the other.
        let count =
            if diagnostic.severity == Severity::Error { &mut errors } else { &mut warnings };
        *count += 1;
        if *count > SHOWN {
            left_out += 1;
        } else {
            let _ = writeln!(stderr, "{}", diagnostic.render(style::stderr_colour()));
        }
    }
    if left_out > 0 {
        let _ = writeln!(stderr, "… and {left_out} more");
    }
    if errors > 1 {
        let _ = writeln!(stderr, "{}", text::count(errors, "error"));
    }
}

/// Tells what is going on, on standard error.
pub fn remark(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// [`remark`], for words that may come from an app or a tester.
pub fn progress(message: impl AsRef<str>) {
    remark(&style::plain(message.as_ref()));
}

/// Writes a result to standard output, and ends its last line.
pub fn print(text: &str) {
    note_loss(writeln!(io::stdout(), "{}", text.trim_end_matches('\n')));
}

pub fn print_json(value: &impl Serialize) {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    let written = if *actions::ON_ACTIONS {
        // The runner takes `##[` anywhere in a line for a command. The escape reads back the same.
        let json = serde_json::to_string_pretty(value).map_err(io::Error::from);
        json.and_then(|json| stdout.write_all(json.replace("##[", "##\\u005b").as_bytes()))
    } else {
        serde_json::to_writer_pretty(&mut stdout, value).map_err(io::Error::from)
    };
    note_loss(written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()));
}

/// Whether a result could not be written, to a full disk say.
static LOST: AtomicBool = AtomicBool::new(false);

fn note_loss(written: io::Result<()>) {
    if let Err(error) = written
        && error.kind() != io::ErrorKind::BrokenPipe
        && !LOST.swap(true, Ordering::Relaxed)
    {
        remark(&format!("error: cannot write to standard output: {error}"));
    }
}

/// `exit`, unless the result that it stands for was lost on the way out.
pub fn unless_lost(exit: Exit) -> Exit {
    match exit {
        _ if !LOST.load(Ordering::Relaxed) => exit,
        Exit::Gate(_) => Exit::Gate(GateStatus::Error.exit_code()),
        _ => exit.max(Exit::Harness),
    }
}
