//! `junit.xml`: one flat suite a recipe, and one test case a case.

use std::io::{self, Write};
use std::path::Path;

use indexmap::IndexMap;
use uat_record::{CaseResult, Problem, Reason, RunRecord, Verdict};
use uat_text::{snippet, text};

use crate::overview;
use crate::paths::Paths;
use crate::xml::Xml;

/// What the details of all failed cases may take together: GitLab refuses a file over 30 MB.
const DETAIL_BYTES: usize = 12_000_000;
const DETAIL_BYTES_A_CASE: usize = 32_000;
/// Azure DevOps refuses a name of 512 characters.
const NAME_BYTES: usize = 500;
const MESSAGE_BYTES: usize = 1000;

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
    let mut xml = Xml::new(out)?;
    xml.open(
        "testsuites",
        &[
            ("name", "uat"),
            ("tests", &record.cases.len().to_string()),
            ("failures", &(failed - errors).to_string()),
            ("errors", &(errors + run_errors).to_string()),
            ("time", &seconds(record.duration_ms)),
        ],
    )?;
    xml.newline()?;
    for (name, cases) in &suites {
        junit.open_suite(name, cases, 0, &mut xml)?;
        for case in cases {
            junit.test_case(case, &mut xml)?;
        }
        xml.close_line("testsuite")?;
    }
    let untold = |problem: &&Problem| record.cases.iter().all(|c| c.reason != Some(problem.reason));
    let untold: String = record.problems.iter().filter(untold).map(problem_text).collect();
    if run_errors > 0 || record.signal.is_some() || !untold.is_empty() {
        let (outcome, totals) = (overview::outcome(record), overview::totals(record));
        let why = format!("{outcome}, exit {}: {totals}\n{untold}", record.exit_code);
        junit.open_suite("uat run", &[], run_errors, &mut xml)?;
        xml.text_element("system-err", &[], &why)?;
        xml.newline()?;
        xml.close_line("testsuite")?;
    }
    xml.close_line("testsuites")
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
        xml: &mut Xml,
    ) -> io::Result<()> {
        let count = |test: fn(&CaseResult) -> bool| cases.iter().filter(|case| test(case)).count();
        let failures = count(|case| case.verdict == Verdict::Fail && !is_error(case));
        let skipped = count(|case| matches!(case.verdict, Verdict::Waive | Verdict::Skip));
        let time = cases.iter().fold(0, |sum, case| case.duration_ms.saturating_add(sum));
        xml.open(
            "testsuite",
            &[
                ("name", name),
                ("tests", &cases.len().to_string()),
                ("failures", &failures.to_string()),
                ("errors", &(count(is_error) + own_errors).to_string()),
                ("skipped", &skipped.to_string()),
                ("time", &seconds(time)),
                ("timestamp", &self.record.run.started_at),
            ],
        )?;
        xml.newline()
    }

    fn test_case(&self, case: &CaseResult, xml: &mut Xml) -> io::Result<()> {
        let info = &case.info;
        let name = format!("{}: {}", info.id.short(), info.title);
        let name = text::one_line(&name);
        let (name, time) = (text::head(&name, NAME_BYTES), seconds(case.duration_ms));
        // Jenkins splits a class name at its last dot.
        let class = format!("uat.{}", text::one_line(&info.recipe).replace('.', "·"));
        let mut attributes = vec![("name", &*name), ("time", &time), ("classname", &class)];
        let file;
        if self.record.run.junit_file
            && let Some(place) = &info.place
        {
            file = self.paths.place(place).file;
            attributes.push(("file", &file));
        }

        let system_out = self.system_out(case);
        if case.verdict == Verdict::Pass && system_out.is_empty() {
            xml.empty("testcase", &attributes)?;
            return xml.newline();
        }
        xml.open("testcase", &attributes)?;
        self.outcome(case, xml)?;
        if !system_out.is_empty() {
            xml.text_element("system-out", &[], &system_out)?;
        }
        xml.close_line("testcase")
    }

    /// The `<skipped>`, `<error>` or `<failure>` of a case that did not pass.
    fn outcome(&self, case: &CaseResult, xml: &mut Xml) -> io::Result<()> {
        let summary = match case.verdict {
            Verdict::Pass => return Ok(()),
            Verdict::Waive => format!("WAIVED: {}", case.rationale),
            Verdict::Fail | Verdict::Skip => case.summary(),
        };
        let message = text::head(&text::one_line(&summary), MESSAGE_BYTES).into_owned();
        let sort = match case.reason {
            Some(reason) if case.verdict != Verdict::Waive => reason.to_string(),
            _ => "WAIVED".to_owned(),
        };
        let attributes = [("type", sort.as_str()), ("message", &message)];
        if case.verdict != Verdict::Fail {
            return xml.text_element("skipped", &attributes, &message);
        }
        let element = if is_error(case) { "error" } else { "failure" };
        xml.text_element(element, &attributes, &self.body(case, &message))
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
                parts.extend((!failure.diff.is_empty()).then(|| failure.diff.clone()));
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
            if let Some(name) = overview::app_log(self.record, case) {
                log = format!(
                    "{}\nThe whole log: {}",
                    log.trim_end(),
                    self.paths.show(&self.dir.join(name))
                );
            }
        }
        // Cleaning can lengthen a text, so it comes before the cut.
        let (details, log) = (text::clean(&details), text::clean(&log));
        let share = self.detail_bytes / 2;
        let at = overview::culprit(case).map(|place| {
            text::one_line(&format!("at {} ({})", case.info.id, self.paths.place(place)))
                .into_owned()
        });
        let (details, log) = (text::head(&details, share), both_ends(log.trim_end(), share));
        let parts = [message, &details, &log, at.as_deref().unwrap_or_default()];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    /// Notes and attachments. GitLab shows only the first attachment, so the latest check's leads.
    fn system_out(&self, case: &CaseResult) -> String {
        let human = case.human_observed.then_some("this verdict rests on what a person saw");
        let notes = human.into_iter().chain(case.notes.iter().map(String::as_str));
        let notes =
            notes.map(|note| format!("note: {}", note.replace("[[ATTACHMENT|", "[ [ATTACHMENT|")));
        let attachments = case.checks.iter().rev().flat_map(|check| &check.attachments);
        let attachments = attachments
            .map(|path| format!("[[ATTACHMENT|{}]]", self.paths.show(&self.dir.join(path))));
        notes.chain(attachments).map(|line| line + "\n").collect()
    }
}

/// The start and the end of a log, in about `bytes`.
fn both_ends(log: &str, bytes: usize) -> String {
    if log.len() <= bytes {
        return log.to_owned();
    }
    format!("{}\n{}", text::head(log, bytes / 2), text::tail(log, bytes / 2))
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

/// Jenkins' schema refuses more than three decimals.
fn seconds(ms: u64) -> String {
    format!("{}.{:03}", ms / 1000, ms % 1000)
}
