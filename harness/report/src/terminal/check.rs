//! One check in full, for `uat run -v` and `uat try`.

use std::io::{self, Write};

use uat_record::{CaseId, CheckRecord, Phase};
use uat_text::style::{self, BAD, FAINT, GOOD, GUTTER, HINT, STRONG, paint};
use uat_text::{actions, text};

use super::page::Page;
use crate::overview;

/// The check under a line that names its case, since those of several jobs come mixed.
pub(super) fn render(
    id: &CaseId,
    check: &CheckRecord,
    output_lines: usize,
    colour: bool,
) -> String {
    let mut page = Page { colour, text: String::new() };
    let phase = match check.phase {
        Phase::Before => "beforehand",
        Phase::Scenario => "scenario",
        Phase::Verify => "verify",
    };
    page.line(format_args!(
        "{:>6} {} {}: {phase}, {}",
        paint(colour, FAINT, "CHECK"),
        paint(colour, FAINT, format_args!("[{:>7}]", overview::duration(check.duration_ms))),
        paint(colour, STRONG, text::one_line(id.as_str())),
        text::one_line(&check.kind),
    ));
    command(&mut page, check);
    page.quoted("output", &check.output, |lines| 0..lines.len().min(output_lines));
    judgement(&mut page, check);
    page.text
}

/// Prints all but the output of a check that was tried, to standard error.
pub fn print_trial(check: &CheckRecord, captures: &[String], app_log: &str) {
    let mut page = Page { colour: style::stderr_colour(), text: String::new() };
    command(&mut page, check);
    if check.error.is_some() {
        page.log("output", &check.output, usize::MAX);
    }
    judgement(&mut page, check);
    for capture in captures {
        page.field(GUTTER, "captured", capture);
    }
    page.log("app log", app_log, usize::MAX);
    let _ = io::stderr().write_all(actions::defuse(page.text.into()).as_bytes());
}

fn command(page: &mut Page, check: &CheckRecord) {
    if !check.command.is_empty() {
        page.field(GUTTER, "command", &check.command);
    }
}

fn judgement(page: &mut Page, check: &CheckRecord) {
    for expectation in &check.held {
        page.field(GOOD, "held", expectation);
    }
    for failure in &check.failures {
        page.field(BAD, "expected", &failure.expected);
        page.field(BAD, "saw", &failure.seen);
    }
    if let Some(error) = &check.error {
        page.field(BAD, "error", &error.message);
    }
    if check.attempts > 1 {
        page.field(GUTTER, "tried", &text::count(check.attempts as usize, "time"));
    }
    for path in &check.attachments {
        page.field(GUTTER, "attached", path);
    }
    for note in &check.notes {
        page.field(HINT, "note", note);
    }
}
