//! What several reports say about a run or a case, so that they say it alike.

use std::time::Duration;

use indexmap::IndexMap;
use uat_record::{
    CaseResult, CheckRecord, Place, Problem, ReadOnly, Reason, RunRecord, Stop, Summary, Verdict,
};
use uat_text::{compact_duration, text};

/// `Passed`, `Failed`, `Interrupted` or `Incomplete`.
pub fn outcome(record: &RunRecord) -> &'static str {
    match record {
        RunRecord { signal: Some(_), .. } => "Interrupted",
        RunRecord { finished: false, .. } => "Incomplete",
        RunRecord { exit_code: 0, .. } => "Passed",
        _ => "Failed",
    }
}

/// What the counts alone would not tell about the outcome.
pub fn caveat(record: &RunRecord) -> Option<String> {
    if let Some(signal) = record.signal {
        let name = match i32::from(signal) {
            libc::SIGHUP => "SIGHUP".to_owned(),
            libc::SIGINT => "SIGINT".to_owned(),
            libc::SIGTERM => "SIGTERM".to_owned(),
            other => format!("signal {other}"),
        };
        return Some(format!("the run was cut short by {name}"));
    }
    let caveat = match record.summary {
        _ if !record.finished => "the run did not reach its end",
        _ if record.exit_code == 0 && record.cases.is_empty() => "this shard has no cases",
        _ if record.exit_code == 0 => return None,
        Summary { passed: 0, .. } => "no case passed",
        Summary { failed: 0, .. } if record.exit_code == 1 => "no step or story passed",
        Summary { failed: 0, .. } => "no case failed, but the run did",
        _ => return None,
    };
    Some(caveat.to_owned())
}

/// `3 passed`, then each other count that is not zero.
pub fn counts(summary: Summary) -> impl Iterator<Item = (Verdict, String)> {
    [
        (Verdict::Pass, summary.passed, "passed"),
        (Verdict::Fail, summary.failed, "failed"),
        (Verdict::Waive, summary.waived, "waived"),
        (Verdict::Skip, summary.skipped, "skipped"),
    ]
    .into_iter()
    .filter(|&(verdict, number, _)| number > 0 || verdict == Verdict::Pass)
    .map(|(verdict, number, word)| (verdict, format!("{number} {word}")))
}

/// `3 passed, 1 failed`, and the caveat if there is one.
pub fn totals(record: &RunRecord) -> String {
    let counts = counts(record.summary).map(|(_, count)| count).collect::<Vec<_>>().join(", ");
    match caveat(record) {
        Some(caveat) => format!("{counts}; {caveat}"),
        None => counts,
    }
}

/// A duration that the record holds in milliseconds.
pub fn duration(ms: u64) -> String {
    compact_duration(Duration::from_millis(ms))
}

/// A line for each stop that needed SIGKILL, and for each warning of a stop.
pub fn stop_warnings(stops: &[Stop]) -> Vec<String> {
    let mut lines = Vec::new();
    for stop in stops {
        if stop.killed {
            let after = duration(stop.duration_ms);
            lines.push(format!(
                "{} did not stop when asked, and needed SIGKILL ({after})",
                stop.name
            ));
        }
        lines.extend(stop.warnings.iter().map(|warning| format!("{}: {warning}", stop.name)));
    }
    lines
}

/// A line for each id or tag that left cases out, naming at most `limit` of them.
pub fn exclusions(record: &RunRecord, limit: usize) -> Vec<String> {
    let mut groups = IndexMap::<&str, Vec<&str>>::new();
    for excluded in &record.run.excluded {
        groups.entry(&excluded.by).or_default().push(excluded.id.as_str());
    }
    let line = |(by, ids): (&str, Vec<&str>)| {
        format!("{} by '{by}': {}", text::count(ids.len(), "case"), list(&ids, limit))
    };
    groups.into_iter().map(line).collect()
}

/// `a, b and 3 more`.
pub fn list(names: &[&str], limit: usize) -> String {
    match names.split_at_checked(limit) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

pub fn failed(record: &RunRecord) -> impl Iterator<Item = &CaseResult> {
    record.cases.iter().map(|case| &**case).filter(|case| case.verdict == Verdict::Fail)
}

/// The problems that have this reason.
pub fn problems(record: &RunRecord, reason: Option<Reason>) -> impl Iterator<Item = &Problem> {
    record.problems.iter().filter(move |problem| Some(problem.reason) == reason)
}

/// The checks of a case that failed, or could not observe.
pub fn faulty_checks(case: &CaseResult) -> impl Iterator<Item = &CheckRecord> {
    case.checks.iter().filter(|check| check.error.is_some() || !check.failures.is_empty())
}

/// Where a case first went wrong, else where it is written.
pub fn culprit(case: &CaseResult) -> Option<&Place> {
    let quote = faulty_checks(case).find_map(|check| {
        let failure = check.failures.first().map(|failure| &failure.quote);
        failure.or(check.error.as_ref().map(|error| &error.quote))
    });
    quote.map(|quote| &quote.place).or(case.info.place.as_ref())
}

/// What stood behind a check's being read-only.
pub fn read_only(check: &CheckRecord) -> Option<&'static str> {
    check.read_only.map(|read_only| match read_only {
        ReadOnly::Enforced => "read-only, enforced",
        ReadOnly::Trusted => "trusted to be read-only, not enforced",
    })
}

/// The file in the run's folder that has all that the app logged during a case.
pub fn app_log<'a>(record: &'a RunRecord, case: &CaseResult) -> Option<&'a str> {
    record.run.logs_of(case.job).first().map(String::as_str)
}
