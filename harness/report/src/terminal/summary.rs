//! What is printed after a run: the failures, the warnings, the totals, and where the reports are.

use std::io::{self, Write};
use std::path::Path;

use uat_record::{Reason, RunRecord};
use uat_text::style::{self, BAD, FAINT, GOOD, WARNING, paint};
use uat_text::{actions, text};

use super::failures;
use super::page::Page;
use crate::paths::Paths;
use crate::{FILES, coverage, overview};

/// How many of the cases that one id or tag left out are named.
const EXCLUDED_NAMED: usize = 8;

/// How many of the items that no check met are named.
const UNMET_NAMED: usize = 3;

/// How many known bugs are listed, and how many of the cases that `--prove` could not try.
const LISTED: usize = 50;

/// Prints the summary of a run whose folder is `dir`. A closed standard output is no error.
pub fn print_summary(record: &RunRecord, dir: &Path) {
    let summary = render(record, dir, style::stdout_colour());
    let _ = io::stdout().write_all(actions::defuse(summary.into()).as_bytes());
}

/// Prints only what went wrong, to standard error.
pub fn print_trouble(record: &RunRecord) {
    let mut page = Page { colour: style::stderr_colour(), text: String::new() };
    failures::cases(&mut page, record, &Paths::from_working_directory(record));
    failures::problems(&mut page, record);
    for warning in overview::stop_warnings(&record.stops) {
        page.field(WARNING, "warning", &warning);
    }
    let _ = io::stderr().write_all(actions::defuse(page.text.into()).as_bytes());
}

/// Lists the cases that `--prove` could not try.
fn unproved(page: &mut Page, record: &RunRecord) {
    let lines = record.cases.iter().filter_map(|case| {
        Some(format!("{} is not provable: {}", case.info.id, case.unprovable.as_ref()?))
    });
    list(page, "unproved", lines);
}

/// Lists the known bugs with what was seen, so that another failure behind one can be noticed.
fn known_bugs(page: &mut Page, record: &RunRecord) {
    let bugs = record.cases.iter().filter(|case| case.reason == Some(Reason::KnownBug));
    list(page, "known bug", bugs.map(|case| format!("{}: {}", case.info.id, case.rationale)));
}

fn list(page: &mut Page, label: &str, mut lines: impl Iterator<Item = String>) {
    for line in lines.by_ref().take(LISTED) {
        page.field(WARNING, label, &line);
    }
    if let more @ 1.. = lines.count() {
        page.field(WARNING, label, &format!("{more} more, noted in the reports"));
    }
}

pub(crate) fn render(record: &RunRecord, dir: &Path, colour: bool) -> String {
    let paths = Paths::from_working_directory(record);
    let mut page = Page { colour, text: String::new() };
    failures::cases(&mut page, record, &paths);
    failures::problems(&mut page, record);
    page.line("");
    for warning in overview::stop_warnings(&record.stops) {
        page.field(WARNING, "warning", &warning);
    }
    for line in overview::exclusions(record, EXCLUDED_NAMED) {
        page.field(WARNING, "excluded", &line);
    }
    unproved(&mut page, record);
    known_bugs(&mut page, record);
    for it in &record.coverage {
        page.field(FAINT, "coverage", &coverage::headline(it));
        let unmet = overview::list(&coverage::unmet(it), UNMET_NAMED);
        if !unmet.is_empty() {
            page.field(FAINT, "not met", &text::one_line(&unmet));
        }
    }

    let counts = overview::counts(record.summary).map(|(verdict, count)| {
        paint(colour && !count.starts_with('0'), style::label(verdict).1, count).to_string()
    });
    let caveat = overview::caveat(record).map(|caveat| format!("; {caveat}"));
    let outcome_style = if record.exit_code == 0 { GOOD } else { BAD };
    page.line(format_args!(
        "{} {} {}: {}{}",
        paint(colour, outcome_style, overview::outcome(record)),
        paint(colour, FAINT, format_args!("[{:>7}]", overview::duration(record.duration_ms))),
        text::count(record.cases.len(), "case"),
        counts.collect::<Vec<_>>().join(", "),
        caveat.unwrap_or_default(),
    ));

    let written: Vec<_> =
        FILES.names.iter().copied().filter(|name| dir.join(name).is_file()).collect();
    if !written.is_empty() {
        let names = paint(colour, FAINT, format!("({})", written.join(", ")));
        page.line(format_args!("Reports in {} {names}", text::one_line(&paths.show(dir))));
    }
    page.text
}
