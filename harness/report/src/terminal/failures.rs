//! Tells of each failure once: like failures are grouped, and a problem stands for its cases.

use std::ops::Range;

use indexmap::IndexMap;
use uat_record::{CaseResult, CheckRecord, Reason, RunRecord};
use uat_text::style::{BAD, GOOD, GUTTER, HINT};
use uat_text::text;

use super::page::Page;
use crate::overview;
use crate::paths::Paths;

/// How many different failures, and how many unverifiable cases, are told.
const TOLD: usize = 50;
/// How many of the cases that share a failure are named.
const NAMED: usize = 8;
const OUTPUT_LINES: usize = 12;
/// From each end.
const CASE_LOG_LINES: usize = 6;
const PROBLEM_LOG_LINES: usize = 40;

/// Tells of the failed cases that no problem accounts for.
pub fn cases(page: &mut Page, record: &RunRecord, paths: &Paths) {
    let mut unverifiable = Vec::new();
    let mut groups = IndexMap::<_, Vec<&CaseResult>>::new();
    for case in overview::failed(record) {
        if case.reason == Some(Reason::Unverifiable) && !case.human_observed {
            unverifiable.push(case);
        } else if overview::problems(record, case.reason).next().is_none() {
            groups.entry(likeness(case)).or_default().push(case);
        }
    }
    for group in groups.values().take(TOLD) {
        tell(page, record, group[0], paths);
        if group.len() > 1 {
            page.field(GUTTER, "likewise", &names(&group[1..]));
        }
    }
    let untold: Vec<_> = groups.values().skip(TOLD).flatten().copied().collect();
    if !untold.is_empty() {
        let title = format!("{}, told in the reports", text::count(untold.len(), "more case"));
        page.heading(BAD, "FAIL", &title);
        page.field(GUTTER, "cases", &names(&untold));
    }
    if !unverifiable.is_empty() {
        tell_unverifiable(page, record, &unverifiable, paths);
    }
}

/// Tells of the trouble with the app, a service or the harness.
pub fn problems(page: &mut Page, record: &RunRecord) {
    for problem in &record.problems {
        let (first, rest) = problem.message.split_once('\n').unwrap_or((&problem.message, ""));
        page.heading(BAD, &format!("ERROR[{}]", problem.reason), first);
        page.log("detail", rest, usize::MAX);
        page.log("log", &problem.log_tail, PROBLEM_LOG_LINES);
        let cases: Vec<_> =
            overview::failed(record).filter(|case| case.reason == Some(problem.reason)).collect();
        if !cases.is_empty() {
            page.field(GUTTER, "failed", &names(&cases));
        }
    }
}

/// Equal for cases whose failures need telling only once: the same expectations missed in the same
/// way at the same lines, or the same error anywhere.
fn likeness(case: &CaseResult) -> impl Eq + std::hash::Hash {
    let failures = case.checks.iter().flat_map(|check| &check.failures).map(|failure| {
        let place = &failure.quote.place;
        (&place.file, place.line, place.column, &failure.expected, &failure.seen, &failure.diff)
    });
    (case.reason, &case.rationale, failures.collect::<Vec<_>>())
}

fn names(cases: &[&CaseResult]) -> String {
    overview::list(&cases.iter().map(|case| case.info.id.as_str()).collect::<Vec<_>>(), NAMED)
}

fn tell(page: &mut Page, record: &RunRecord, case: &CaseResult, paths: &Paths) {
    let tag = case.reason.map_or_else(|| "FAIL".to_owned(), |reason| format!("FAIL[{reason}]"));
    page.heading(BAD, &tag, &format!("{}: {}", case.info.id, case.info.title));
    let mut checks = overview::faulty_checks(case).peekable();
    if checks.peek().is_none() || matches!(case.reason, Some(Reason::Flaky | Reason::Vacuous)) {
        page.field(BAD, "why", &case.rationale);
        if let Some(place) = &case.info.place {
            page.field(GUTTER, "at", &paths.place(place).to_string());
        }
    }
    for check in checks {
        tell_check(page, check, paths);
    }
    for note in &case.notes {
        page.field(HINT, "note", note);
    }
    let whole = overview::app_log(record, case).unwrap_or("the reports");
    page.ends("app log", &case.app_log, CASE_LOG_LINES, whole);
}

fn tell_check(page: &mut Page, check: &CheckRecord, paths: &Paths) {
    for failure in &check.failures {
        page.snippet(&paths.quote(&failure.quote));
        page.field(GOOD, "expected", &failure.expected);
        page.field(BAD, "saw", &failure.seen);
        if !failure.diff.is_empty() {
            page.field(BAD, "differs", &failure.diff);
        }
    }
    if let Some(error) = &check.error {
        page.snippet(&paths.quote(&error.quote));
        page.field(BAD, "error", &error.message);
    }
    if !check.command.is_empty() {
        page.field(GUTTER, "command", &check.command);
    }
    if check.attempts > 1 {
        let over = overview::duration(check.duration_ms);
        page.field(GUTTER, "tried", &format!("{} times in {over}", check.attempts));
    }
    page.quoted("output", &check.output, |lines| telling_lines(check, lines));
    for note in &check.notes {
        page.field(HINT, "note", note);
    }
}

/// The lines around the last name in the path that failed, else the first lines.
fn telling_lines(check: &CheckRecord, lines: &[&str]) -> Range<usize> {
    let path = check.failures.first().and_then(|failure| failure.expected.split(' ').next());
    let name = path.and_then(|path| path.rsplit_once('.')).map(|(_, name)| name);
    let found = name.and_then(|name| lines.iter().position(|line| line.contains(name)));
    let start = found.filter(|&at| at >= OUTPUT_LINES).map_or(0, |at| at - OUTPUT_LINES / 2);
    let end = lines.len().min(start + OUTPUT_LINES);
    end.saturating_sub(OUTPUT_LINES)..end
}

fn tell_unverifiable(page: &mut Page, record: &RunRecord, cases: &[&CaseResult], paths: &Paths) {
    let title = format!("{} could not be verified", text::count(cases.len(), "case"));
    page.heading(BAD, "FAIL[UNVERIFIABLE]", &title);
    for case in cases.iter().take(TOLD) {
        let place = case.info.place.as_ref().map(|place| format!(" ({})", paths.place(place)));
        let (id, place) = (&case.info.id, place.unwrap_or_default());
        page.field(GUTTER, "case", &format!("{id}{place}\n{}", case.rationale));
    }
    if cases.len() > TOLD {
        page.field(GUTTER, "likewise", &names(&cases[TOLD..]));
    }
    let mut help =
        "give each a check with an expectation, or name it under [[waivers]] in uat.toml"
            .to_owned();
    if !record.run.skip_manual {
        help.push_str(";\n--skip-manual leaves out what needs a person, and judges the rest");
    }
    page.field(HINT, "help", &help);
}
