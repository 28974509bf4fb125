//! Turns the results of a run into pass, fail or waive for a story or a criterion. No I/O.

use std::collections::HashMap;
use std::sync::Arc;

use uat_engine::project::Waiver;
use uat_lang::check::Masker;
use uat_lang::recipe::Case;
use uat_record::{CaseId, CaseInfo, CaseKind, CaseResult, OWN_RECIPE, Reason, RunRecord, Verdict};
use uat_text::text;

use super::coverage::Criterion;
use super::sign_off_plan::stand_in;
use super::trace::Story;

/// A rationale is an argument of a script, and a line of a log.
const RATIONALE_BYTES: usize = 1000;

#[derive(Debug)]
pub struct Ruling {
    /// Never a skip.
    pub verdict: Verdict,
    /// One line, never empty.
    pub rationale: String,
    /// What it rests on: the subject's cases, then whatever failed around them. Never empty.
    pub results: Vec<Arc<CaseResult>>,
}

pub struct RunResults<'a> {
    record: &'a RunRecord,
    results: HashMap<&'a CaseId, &'a Arc<CaseResult>>,
    /// The setups, teardowns and harness cases that did not pass.
    failed_fixtures: Vec<&'a Arc<CaseResult>>,
    /// The name of the app's log.
    log: &'a str,
    masker: &'a Masker,
}

impl<'a> RunResults<'a> {
    pub fn new(record: &'a RunRecord, log: &'a str, masker: &'a Masker) -> Self {
        let is_failed_fixture = |it: &&Arc<CaseResult>| {
            it.verdict != Verdict::Pass && !matches!(it.info.kind, CaseKind::Step | CaseKind::Story)
        };
        Self {
            record,
            results: record.cases.iter().map(|it| (&it.info.id, it)).collect(),
            failed_fixtures: record.cases.iter().filter(is_failed_fixture).collect(),
            log,
            masker,
        }
    }

    pub fn story(&self, story: &Story) -> Ruling {
        self.rule(story.cases.iter().map(|it| self.result(it)).collect())
    }

    pub fn criterion(&self, criterion: &Criterion) -> Ruling {
        if criterion.steps.is_empty() {
            return self.rule(vec![Arc::new(stand_in(criterion))]);
        }
        let results = criterion.steps.iter().map(|step| {
            let result = self.result(step);
            let nobody_saw = !result.human_observed
                && matches!(result.reason, Some(Reason::Unverifiable | Reason::Optional));
            match &criterion.waiver {
                Some(waiver) if nobody_saw && waiver.is_in_force() => {
                    Arc::new(waived(CaseResult::clone(&result), waiver))
                }
                _ => result,
            }
        });
        self.rule(results.collect())
    }

    fn result(&self, case: &Case) -> Arc<CaseResult> {
        let absent = || CaseResult::new(case.info.clone(), Some(Reason::Blocked), "it did not run");
        self.results.get(&case.info.id).map_or_else(|| Arc::new(absent()), |it| Arc::clone(it))
    }

    fn rule(&self, mut results: Vec<Arc<CaseResult>>) -> Ruling {
        if startup_failed(self.record) {
            let rationale = format!("{} — see {}", Reason::AppStartupFailed, self.log);
            return Ruling { verdict: Verdict::Fail, rationale, results };
        }
        let concerns = |fixture: &&&Arc<CaseResult>| {
            let recipe = &fixture.info.recipe;
            &**recipe == OWN_RECIPE || results.iter().any(|it| it.info.recipe == *recipe)
        };
        let failed_fixtures: Vec<_> =
            self.failed_fixtures.iter().filter(concerns).map(|it| Arc::clone(it)).collect();
        results.extend(failed_fixtures);

        let verdict = overall(results.iter().map(|it| it.verdict));
        let (verdict, rationale) = if self.record.signal.is_some() && verdict != Verdict::Fail {
            (Verdict::Fail, format!("{}: the run was cut short by a signal", Reason::Interrupted))
        } else {
            (verdict, rationale(&results, verdict))
        };
        let rationale = self.masker.mask(&rationale);
        let rationale = text::head(&text::one_line(&rationale), RATIONALE_BYTES).into_owned();
        Ruling { verdict, rationale, results }
    }
}

pub fn startup_failed(record: &RunRecord) -> bool {
    record.problems.iter().any(|it| it.reason == Reason::AppStartupFailed)
}

/// Fail if any part failed or did not run, or there is none; else waive if any was; else pass.
pub fn overall(parts: impl Iterator<Item = Verdict>) -> Verdict {
    let weight = |it: &Verdict| match it {
        Verdict::Pass => 0,
        Verdict::Waive => 1,
        Verdict::Fail | Verdict::Skip => 2,
    };
    parts.max_by_key(weight).filter(|it| *it != Verdict::Skip).unwrap_or(Verdict::Fail)
}

/// The result of something that nothing checks.
pub fn unverifiable(info: Arc<CaseInfo>, gap: &str, waiver: Option<&Waiver>) -> CaseResult {
    let mut result = CaseResult::new(info, Some(Reason::Unverifiable), gap);
    match waiver {
        Some(waiver) if waiver.is_in_force() => return waived(result, waiver),
        Some(Waiver { expires: Some(date), .. }) => {
            result.rationale = format!("{gap}; its waiver expired on {date}");
        }
        _ => {}
    }
    result
}

fn waived(mut result: CaseResult, waiver: &Waiver) -> CaseResult {
    let gap = std::mem::replace(&mut result.rationale, waiver.rationale());
    if result.verdict != Verdict::Waive {
        result.notes.push(gap);
    }
    CaseResult { verdict: Verdict::Waive, reason: Some(Reason::Unverifiable), ..result }
}

/// The words of the results that decided the verdict, naming the cases unless it is a lone story.
fn rationale(results: &[Arc<CaseResult>], verdict: Verdict) -> String {
    let mut deciding: Vec<_> =
        results.iter().filter(|it| overall([it.verdict].into_iter()) == verdict).collect();
    // A failure says more than the skips that it caused, and a verdict that rests on a person is always named.
    deciding.sort_by_key(|it| (it.verdict == Verdict::Skip, !it.human_observed));
    let Some(first) = deciding.first() else { return "nothing was played".to_owned() };
    let words = if verdict == Verdict::Waive { first.rationale.clone() } else { first.summary() };
    let (id, others) = (&first.info.id, deciding.len() - 1);
    match others {
        0 if results.len() == 1 && first.info.kind == CaseKind::Story => words,
        0 => format!("{words} ({id})"),
        _ => format!("{words} ({id}, and {others} more)"),
    }
}
