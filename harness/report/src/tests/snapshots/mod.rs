//! Whole reports, held to the files beside this one. `UPDATE_EXPECT=1 cargo test` rewrites them.

use std::path::Path;

use expect_test::expect_file;
use serde_json::{Value, json};
use uat_record::{CaseId, CaseResult, Excluded, Problem, Reason, RunRecord, Stop, Verdict};

use super::{case, checked, junit_of, missed, record, summary_of, written};
use crate::terminal::{render_summary, write_case_line};
use crate::transcript;

fn quote(line: u32, text: &str) -> Value {
    let place = json!({ "file": "shop.toml", "line": line, "column": 1 });
    json!({ "place": place, "line": text, "width": text.len() })
}

fn erred(id: &str, reason: Reason, message: &str) -> CaseResult {
    let error = json!({ "message": message, "quote": quote(20, r#"text = "GET /orders""#) });
    let case = case(id, Some(reason), message.lines().next().unwrap());
    checked(case, &json!({ "error": error, "exit_code": 1, "output": "" }))
}

fn problem(reason: Reason, message: &str, log_tail: &str) -> Problem {
    Problem { reason, message: message.into(), log_tail: log_tail.into() }
}

fn passes() -> Vec<CaseResult> {
    let held = |case, phase| {
        let check = json!({
            "phase": phase, "kind": "sql", "command": "sqlite3 shop.db <<SQL\nselect 1\nSQL",
            "output": "1", "held": ["value == 1"], "read_only": "enforced",
        });
        checked(case, &check)
    };
    let stored = held(held(case("shop/stored", None, "every check held"), "before"), "verify");
    let seen = case("shop/seen", None, "Ann passed it");
    let unproved = case("shop/unproved", None, "every check held");
    vec![
        CaseResult { duration_ms: 12, ..stored },
        CaseResult { duration_ms: 125_000, human_observed: true, ..seen },
        CaseResult { duration_ms: 1250, unprovable: Some("it has no scenario".into()), ..unproved },
    ]
}

fn failures() -> Vec<CaseResult> {
    let mut retried = missed("shop/row[1]");
    let check = &mut retried.checks[0];
    (check.attempts, check.duration_ms, check.output_truncated) = (7, 2000, true);
    check.output = (1..=15).map(|n| format!("line {n}")).collect::<Vec<_>>().join("\n");
    check.attachments.push("artifacts/page.png".into());
    check.notes.push("it did not hold within 2 s".into());
    retried.app_log = "\x1b[31mPOST\x1b[0m /orders ]]> \0\n".into();
    retried.notes.push("a manual check was left out".into());
    let failed = |id, reason, why| case(id, Some(reason), why);
    vec![
        retried,
        missed("shop/row[2]"),
        erred("shop/refused", Reason::VerifierError, "the plugin ended\nits last words"),
        erred("shop/slow", Reason::Timeout, "no answer within 30 s"),
        failed("shop/unchecked", Reason::Unverifiable, "it has no expectation"),
        failed("shop/vacuous", Reason::Vacuous, "the verify held before the scenario"),
        failed("shop/flaky", Reason::Flaky, "it passed in 2 of 3 rounds"),
        failed("shop/excluded", Reason::Excluded, "`slow` left it out"),
        failed("shop/crash", Reason::AppExited, "the app ended with exit code 1"),
    ]
}

fn waived_and_skipped() -> Vec<CaseResult> {
    let waived = case("later/waived", Some(Reason::Unverifiable), "no <printer> & no paper");
    let skipped = |id, reason, why| case(id, Some(reason), why);
    vec![
        CaseResult { verdict: Verdict::Waive, ..waived },
        skipped("later/blocked", Reason::Blocked, "`later/setup` did not pass"),
        skipped("later/fail-fast", Reason::FailFast, "`shop/row[1]` failed first"),
        skipped("later/optional", Reason::Optional, "the tester left it out"),
        skipped("later/manual", Reason::Manual, "it needs a person"),
    ]
}

/// A run that reached its end, with every verdict.
fn mixed() -> RunRecord {
    let stop_failed = case("uat/app-stops", Some(Reason::AppStopFailed), "port 80 still answers");
    let mut record =
        record([passes(), failures(), waived_and_skipped(), vec![stop_failed]].concat());
    record.problems = vec![
        problem(
            Reason::AppExited,
            "the app ended with exit code 1\nduring `shop/crash`",
            "panic\n",
        ),
        problem(Reason::AppStopFailed, "port 80 still answers", ""),
    ];
    let warnings = vec!["the stop command `down` ended with exit code 1".into()];
    record.stops.push(Stop { name: "app".into(), killed: true, duration_ms: 5000, warnings });
    record.run.excluded.push(Excluded { id: CaseId::new("shop/import"), by: "slow".into() });
    (record.run.profile, record.run.prove) = (Some("ci".into()), true);
    record.url = Some("http://localhost:3000".into());
    finish(record)
}

/// Runs that did not get to play their cases, and one in which all went well.
fn other_endings() -> [RunRecord; 4] {
    let no_app = |id| case(id, Some(Reason::AppStartupFailed), "the app was not ready");
    let mut unstarted = record([no_app("shop/a"), no_app("shop/b")]);
    unstarted.problems.push(problem(Reason::AppStartupFailed, "the app was not ready", "no disk"));

    let mut interrupted = record([case("shop/a", Some(Reason::Interrupted), "it was cut short")]);
    interrupted.signal = Some(2);

    let mut killed = record([case("uat/run-finishes", Some(Reason::RunIncomplete), "no end")]);
    killed.problems.push(problem(Reason::RunIncomplete, "the run has no end", ""));
    killed.finished = false;

    [unstarted, interrupted, killed, record([case("shop/a", None, "every check held")])].map(finish)
}

fn finish(mut record: RunRecord) -> RunRecord {
    record.run.id = "run-1".into();
    record.run.started_at = "2026-01-02T03:04:05Z".into();
    record.run.uat_version = "1.2.3".into();
    record.settle();
    record
}

fn terminal(record: &RunRecord, summary: &str, colour: bool) -> String {
    let mut text = String::new();
    for case in &record.cases {
        write_case_line(case, colour, &mut text);
    }
    text + summary
}

fn plain_terminal(record: &RunRecord) -> String {
    terminal(record, &summary_of(record), false)
}

fn transcript_of(record: &RunRecord) -> String {
    written(|out| transcript::write(record, out))
}

#[test]
fn the_terminal_tells_every_verdict_and_sort_of_failure() {
    expect_file!["terminal.txt"].assert_eq(&plain_terminal(&mixed()));
}

#[test]
fn the_terminal_tells_every_way_that_a_run_ends() {
    let all = other_endings().each_ref().map(plain_terminal).join("\n----------\n");
    expect_file!["terminal-endings.txt"].assert_eq(&all);
}

#[test]
fn colour_marks_the_verdicts_and_the_parts_of_a_failure() {
    let cases = [&passes()[..1], &failures()[1..2], &waived_and_skipped()[..2]].concat();
    let record = record(cases);
    let summary = render_summary(&record, Path::new("no-such-folder"), true);
    let shown = terminal(&record, &summary, true).replace('\x1b', "␛");
    expect_file!["terminal-colour.txt"].assert_eq(&shown);
}

#[test]
fn the_transcript_tells_every_verdict_and_sort_of_failure() {
    expect_file!["transcript.txt"].assert_eq(&transcript_of(&mixed()));
}

#[test]
fn the_transcript_tells_every_way_that_a_run_ends() {
    let all = other_endings().each_ref().map(transcript_of).join("\n----------\n");
    expect_file!["transcript-endings.txt"].assert_eq(&all);
}

#[test]
fn junit_tells_every_verdict_and_sort_of_failure() {
    expect_file!["junit.xml"].assert_eq(&junit_of(&mixed()));
}
