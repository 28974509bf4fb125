//! `junit.xml`: one flat suite a recipe, and one test case a case.
//!
//! junit-report writes the test cases. The tags around them are written here, since that crate
//! counts no skips, prints times such as 1.1179999999999999 that Jenkins' schema refuses, and would
//! hold the whole report in memory.

use std::io::{self, Write};
use std::path::Path;

use indexmap::IndexMap;
use junit_report::{Duration, Report, TestCase, TestResult, TestSuite};
use memchr::memmem;
use uat_record::{CaseResult, Problem, Reason, RunRecord, Verdict};
use uat_text::{snippet, text};

use crate::overview;
use crate::paths::Paths;

/// What the details of all failed cases may take together: GitLab refuses a file over 30 MB.
const DETAIL_BYTES: usize = 12_000_000;
const DETAIL_BYTES_A_CASE: usize = 32_000;
/// Azure DevOps refuses a name of 512 characters.
const NAME_BYTES: usize = 500;
const MESSAGE_BYTES: usize = 1000;
/// How many test cases are in memory at once.
const BATCH: usize = 256;

/// Writes the report of a run whose folder is `dir`.
pub fn write(record: &RunRecord, dir: &Path, out: &mut dyn Write) -> io::Result<()> {
    let mut suites = IndexMap::<&str, Vec<&CaseResult>>::new();
    for case in &record.cases {
        suites.entry(&case.info.recipe).or_default().push(case);
    }
    let failed = overview::failed(record).count();
    let junit = Junit {
        record,
        dir,
        paths: Paths::from_working_directory(record),
        detail_bytes: (DETAIL_BYTES / failed.max(1)).min(DETAIL_BYTES_A_CASE),
    };
    // Test cases are the run's cases and no more, so a run that failed though none of them did
    // counts its error in a suite without any.
    let run_errors = usize::from(record.exit_code != 0 && failed == 0);

    let errors = overview::failed(record).filter(|case| is_error(case)).count();
    writeln!(out, r#"<?xml version="1.0" encoding="utf-8"?>"#)?;
    writeln!(
        out,
        r#"<testsuites name="uat" tests="{}" failures="{}" errors="{}" time="{}">"#,
        record.cases.len(),
        failed - errors,
        errors + run_errors,
        seconds(record.duration_ms),
    )?;
    for (name, cases) in &suites {
        junit.open_suite(name, cases, 0, out)?;
        for batch in cases.chunks(BATCH) {
            write_cases(batch.iter().map(|case| junit.test_case(case)).collect(), out)?;
        }
        writeln!(out, "</testsuite>")?;
    }
    let untold = |problem: &&Problem| record.cases.iter().all(|c| c.reason != Some(problem.reason));
    let untold: String = record.problems.iter().filter(untold).map(problem_text).collect();
    if run_errors > 0 || record.signal.is_some() || !untold.is_empty() {
        let (outcome, totals) = (overview::outcome(record), overview::totals(record));
        let why = format!("{outcome}, exit {}: {totals}\n{untold}", record.exit_code);
        junit.open_suite("uat run", &[], run_errors, out)?;
        writeln!(out, "<system-err><![CDATA[{}]]></system-err>\n</testsuite>", cdata(&why))?;
    }
    writeln!(out, "</testsuites>")
}

struct Junit<'a> {
    record: &'a RunRecord,
    dir: &'a Path,
    paths: Paths,
    /// The share of [`DETAIL_BYTES`] of one failed case.
    detail_bytes: usize,
}

impl Junit<'_> {
    fn open_suite(
        &self,
        name: &str,
        cases: &[&CaseResult],
        own_errors: usize,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let count = |test: fn(&CaseResult) -> bool| cases.iter().filter(|case| test(case)).count();
        let attribute =
            |value| html_escape::encode_quoted_attribute(&text::one_line(value)).into_owned();
        writeln!(
            out,
            r#"<testsuite name="{}" tests="{}" failures="{}" errors="{}" skipped="{}" time="{}" timestamp="{}">"#,
            attribute(name),
            cases.len(),
            count(|case| case.verdict == Verdict::Fail && !is_error(case)),
            count(is_error) + own_errors,
            count(|case| matches!(case.verdict, Verdict::Waive | Verdict::Skip)),
            seconds(cases.iter().fold(0, |sum, case| case.duration_ms.saturating_add(sum))),
            attribute(&self.record.run.started_at),
        )
    }

    fn test_case(&self, case: &CaseResult) -> TestCase {
        let info = &case.info;
        let name = format!("{}: {}", info.id.short(), info.title);
        let file = info.place.as_ref().filter(|_| self.record.run.junit_file);
        TestCase {
            name: text::head(&text::one_line(&name), NAME_BYTES).into_owned(),
            // Jenkins splits a class name at its last dot.
            classname: Some(format!("uat.{}", text::one_line(&info.recipe).replace('.', "·"))),
            filepath: file.map(|place| text::one_line(&self.paths.place(place).file).into_owned()),
            time: Duration::milliseconds(case.duration_ms.try_into().unwrap_or(0)),
            result: self.result(case),
            system_out: self.system_out(case),
            system_err: None,
        }
    }

    fn result(&self, case: &CaseResult) -> TestResult {
        let summary = match case.verdict {
            Verdict::Pass => return TestResult::Success,
            Verdict::Waive => format!("WAIVED: {}", case.rationale),
            Verdict::Fail | Verdict::Skip => case.summary(),
        };
        let message = text::head(&text::one_line(&summary), MESSAGE_BYTES).into_owned();
        let type_ = match case.reason {
            Some(reason) if case.verdict != Verdict::Waive => reason.to_string(),
            _ => "WAIVED".to_owned(),
        };
        if case.verdict != Verdict::Fail {
            return TestResult::SkippedWithCause { type_, cause: Some(cdata(&message)), message };
        }
        let body = Some(cdata(&self.body(case, &message)));
        if is_error(case) {
            TestResult::Error { type_, message, cause: body }
        } else {
            TestResult::Failure { type_, message, cause: body }
        }
    }

    /// The message again, since GitLab shows only the body; the details; and last the line from
    /// which GitHub's reporting actions place their annotation.
    fn body(&self, case: &CaseResult, message: &str) -> String {
        let mut parts = Vec::new();
        for check in overview::faulty_checks(case) {
            let snippet = |quote| snippet::render(&self.paths.quote(quote), false);
            for failure in &check.failures {
                let (quote, expected) = (snippet(&failure.quote), &failure.expected);
                parts.push(format!("{quote}\nexpected: {expected}\n     saw: {}", failure.seen));
            }
            if let Some(error) = &check.error {
                parts.push(format!("{}\nerror: {}", snippet(&error.quote), error.message));
            }
            parts.push(format!("$ {}\n{}", check.command, check.output).trim_end().to_owned());
        }
        let details = parts.join("\n\n");
        let mut log: String =
            overview::problems(self.record, case.reason).map(problem_text).collect();
        if log.is_empty() && !case.app_log.is_empty() {
            log = format!("The app's log during the case:\n{}", case.app_log);
        }
        // Cleaning can lengthen a text, so it comes before the cut.
        let (details, log) = (text::clean(&details), text::clean(&log));
        let share = self.detail_bytes / 2;
        let at = overview::culprit(case).map(|place| {
            text::one_line(&format!("at {} ({})", case.info.id, self.paths.place(place)))
                .into_owned()
        });
        let (details, log) = (text::head(&details, share), text::tail(log.trim_end(), share));
        let parts = [message, &details, &log, at.as_deref().unwrap_or_default()];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    /// Notes and attachments. GitLab shows only the first attachment, so the latest check's leads.
    fn system_out(&self, case: &CaseResult) -> Option<String> {
        let human = case.human_observed.then_some("this verdict rests on what a person saw");
        let notes = human.into_iter().chain(case.notes.iter().map(String::as_str));
        let notes =
            notes.map(|note| format!("note: {}", note.replace("[[ATTACHMENT|", "[ [ATTACHMENT|")));
        let attachments = case.checks.iter().rev().flat_map(|check| &check.attachments);
        let attachments = attachments
            .map(|path| format!("[[ATTACHMENT|{}]]", self.paths.show(&self.dir.join(path))));
        let lines: Vec<_> = notes.chain(attachments).collect();
        (!lines.is_empty()).then(|| cdata(&(lines.join("\n") + "\n")))
    }
}

/// Has junit-report write a report of these cases, and keeps the `<testcase>` elements.
fn write_cases(cases: Vec<TestCase>, out: &mut dyn Write) -> io::Result<()> {
    let mut report = Report::new();
    report.add_testsuite(TestSuite { testcases: cases, ..TestSuite::new("") });
    let mut xml = Vec::new();
    report.write_xml(&mut xml).map_err(io::Error::other)?;
    let bounds = memmem::find(&xml, b"<testcase").zip(memmem::rfind(&xml, b"</testsuite>"));
    let (start, end) = bounds.ok_or_else(|| io::Error::other("junit-report wrote no test case"))?;
    out.write_all(&xml[start..end])?;
    writeln!(out)
}

fn is_error(case: &CaseResult) -> bool {
    case.verdict == Verdict::Fail && case.reason.is_some_and(Reason::is_error)
}

fn problem_text(problem: &Problem) -> String {
    match problem.log_tail.trim_end() {
        "" => format!("{}\n", problem.message),
        log => format!("{}\nThe end of the log:\n{log}\n", problem.message),
    }
}

/// Text for a CDATA section. A `]]>` is carried across two sections, so that it reads back whole.
fn cdata(text: &str) -> String {
    text::clean(text).replace("]]>", "]]]]><![CDATA[>")
}

fn seconds(ms: u64) -> String {
    format!("{}.{:03}", ms / 1000, ms % 1000)
}
