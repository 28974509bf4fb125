//! Folds what a case did in each round of `--repeat` into one result.

use std::collections::HashMap;

use uat_record::{CaseId, CaseResult, Reason, Verdict};

pub(crate) struct Repeats {
    rounds: u32,
    cases: HashMap<CaseId, History>,
}

struct History {
    /// The result that tells most, and its round.
    telling: (CaseResult, u32),
    seen: u32,
    /// In how many rounds it was played to a verdict, and how many of those were which.
    played: u32,
    passed: u32,
    failed: u32,
}

impl Repeats {
    pub fn new(rounds: u32) -> Self {
        Self { rounds, cases: HashMap::new() }
    }

    /// Takes the case's result in a further round, and gives its result over all rounds so far.
    pub fn add(&mut self, result: CaseResult) -> CaseResult {
        let history = self.cases.entry(result.info.id.clone()).or_insert_with(|| History {
            telling: (result.clone(), 1),
            seen: 0,
            played: 0,
            passed: 0,
            failed: 0,
        });
        history.seen += 1;
        history.played += u32::from(!result.reason.is_some_and(Reason::is_unplayed));
        history.passed += u32::from(result.verdict == Verdict::Pass);
        history.failed += u32::from(result.verdict == Verdict::Fail);
        if weight(&result) > weight(&history.telling.0) {
            history.telling = (result, history.seen);
        }
        history.result(self.rounds)
    }
}

impl History {
    fn result(&self, rounds: u32) -> CaseResult {
        let Self { telling: (result, round), played, passed, failed, .. } = self;
        let mut result = result.clone();
        if result.verdict == Verdict::Fail
            && failed < played
            && result.reason != Some(Reason::AppExited)
        {
            let first = result.summary();
            result.rationale =
                format!("it failed in {failed} of {played} rounds; in round {round}, {first}");
            result.reason = Some(Reason::Flaky);
        } else if *played > 0 {
            result.notes.push(match failed {
                0 if *passed > 0 => format!("passed in {passed} of {rounds} rounds"),
                0 => format!("played in {played} of {rounds} rounds"),
                _ => format!("failed in {failed} of {rounds} rounds; this is round {round}"),
            });
        }
        result
    }
}

/// A failure outweighs being blocked by one, that outweighs a pass, and a pass outweighs a round
/// that was cut short.
fn weight(result: &CaseResult) -> u8 {
    match (result.verdict, result.reason) {
        (_, Some(Reason::AppExited)) => 5,
        (Verdict::Fail, _) => 4,
        (_, Some(Reason::Blocked)) => 3,
        (_, Some(Reason::Interrupted | Reason::FailFast)) => 0,
        (Verdict::Pass, _) => 1,
        (Verdict::Waive | Verdict::Skip, _) => 2,
    }
}
