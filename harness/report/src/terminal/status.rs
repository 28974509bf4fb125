//! The bottom of a terminal, which is drawn again and again: the run's progress, and above it a
//! preview of the checks that `-v` holds back.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Write};
use std::time::Instant;

use uat_record::{CaseId, CheckRecord, Event, Verdict};
use uat_text::style::{self, FAINT, HINT, paint};
use uat_text::text;
use unicode_width::UnicodeWidthChar;

const ERASE_LINE: &str = "\r\x1b[2K";
const LINE_UP: &str = "\x1b[A";
/// Terminals differ on the width of some letters, and a line that wrapped would be miscounted.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";
/// A check takes three lines or more, so these fill a terminal.
const MOST_CHECKS: usize = 10;
/// Of a longer output, a preview has the first lines.
const OUTPUT_LINES: usize = 12;

#[derive(Default)]
pub(super) struct Status {
    /// When the run began, while one is going.
    since: Option<Instant>,
    planned: usize,
    finished: HashMap<CaseId, Verdict>,
    failed: usize,
    running: Vec<CaseId>,
    remark: String,
    previewed: VecDeque<(CaseId, Box<CheckRecord>)>,
    shown: String,
}

impl Status {
    pub fn follow(&mut self, event: &Event) {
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
            Event::CheckPreviewed { id, check } => {
                self.previewed.truncate(MOST_CHECKS - 1);
                self.previewed.push_front((id.clone(), check.clone()));
            }
            Event::CheckMade { .. } => self.previewed.clear(),
            Event::RunFinished { .. } => self.end(),
            _ => {}
        }
    }

    pub fn end(&mut self) {
        self.since = None;
    }

    pub fn erase(&mut self) {
        self.show(String::new());
    }

    pub fn draw(&mut self) {
        let Some(since) = self.since else { return self.erase() };
        let ((rows, columns), colour) = (window_size(), style::stderr_colour());
        let progress = fit(&text::one_line(&self.progress(since)), columns.saturating_sub(8));
        // What scrolls out of the window could not be erased.
        let preview = self.preview(rows.saturating_sub(2).min(rows * 2 / 3));
        let faint = |line| paint(colour, FAINT, fit(line, columns.saturating_sub(2))).to_string();
        let mut lines: Vec<_> = preview.lines().map(faint).collect();
        lines.push(format!("{:>6} {progress}", paint(colour, HINT, "RUN")));
        self.show(lines.join("\n"));
    }

    /// The latest checks that fit into `room` lines.
    fn preview(&self, mut room: usize) -> String {
        let mut shown = String::new();
        for (id, check) in &self.previewed {
            let render = |output_lines| super::check::render(id, check, output_lines, false);
            let mut text = render(OUTPUT_LINES);
            let excess = text.lines().count().saturating_sub(room);
            if excess > 0 && !shown.is_empty() {
                break;
            } else if excess > 0 {
                // One more line then tells how many are left out.
                let had = check.output.lines().take(OUTPUT_LINES).count();
                text = render(had.saturating_sub(excess + 1));
                return text.split_inclusive('\n').take(room).collect();
            }
            room -= text.lines().count();
            shown.insert_str(0, &text);
        }
        shown
    }

    fn progress(&self, since: Instant) -> String {
        let done = self.finished.len().min(self.planned);
        let failed =
            if self.failed > 0 { format!(", {} failed", self.failed) } else { String::new() };
        let running: Vec<_> = self.running.iter().map(CaseId::as_str).collect();
        let doing = if self.remark.is_empty() { &running.join(", ") } else { &self.remark };
        let seconds = since.elapsed().as_secs();
        format!("[{seconds:>6}s] {done}/{}{failed}  {doing}", self.planned)
    }

    fn show(&mut self, lines: String) {
        if lines != self.shown {
            let above = format!("{LINE_UP}{ERASE_LINE}").repeat(self.shown.matches('\n').count());
            let (off, on) = if lines.contains('\n') { (WRAP_OFF, WRAP_ON) } else { ("", "") };
            let drawn = format!("{ERASE_LINE}{above}{off}{lines}{on}");
            let _ = io::stderr().write_all(drawn.as_bytes());
            self.shown = lines;
        }
    }
}

/// As much of a clean line as fits into `columns`.
fn fit(line: &str, columns: usize) -> String {
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(1);
        used <= columns
    };
    line.chars().map(|it| if it == '\t' { ' ' } else { it }).take_while(fits).collect()
}

/// Rows and columns.
fn window_size() -> (usize, usize) {
    match rustix::termios::tcgetwinsize(io::stderr()) {
        Ok(size) if size.ws_col > 0 => (size.ws_row.into(), size.ws_col.into()),
        _ => (24, 80),
    }
}
