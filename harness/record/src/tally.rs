//! Folds a run's events into its record. A run that has no end never reads as green.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{
    CaseId, CaseInfo, CaseKind, CaseResult, Event, OWN_RECIPE, Problem, RUN_SCHEMA, Reason,
    RunInfo, RunRecord, Summary,
};

pub fn record<'a>(events: impl IntoIterator<Item = &'a Event>) -> RunRecord {
    let mut record = RunRecord {
        schema: RUN_SCHEMA.to_owned(),
        run: RunInfo::default(),
        url: None,
        duration_ms: 0,
        finished: false,
        signal: None,
        exit_code: 0,
        summary: Summary::default(),
        problems: Vec::new(),
        stops: Vec::new(),
        coverage: Vec::new(),
        cases: Vec::new(),
    };
    let mut planned: &[Arc<CaseInfo>] = &[];
    let mut results: HashMap<&CaseId, &Arc<CaseResult>> = HashMap::new();
    for event in events {
        match event {
            Event::RunStarted { run, cases, .. } => {
                record.run = RunInfo::clone(run);
                results.reserve(cases.len());
                planned = cases;
            }
            Event::AppReady { url } => record.url.clone_from(url),
            Event::CaseFinished { case } => {
                record.duration_ms =
                    record.duration_ms.max(case.started_ms.saturating_add(case.duration_ms));
                results.insert(&case.info.id, case);
            }
            Event::CoverageDeclared { coverage } => record.coverage.push(coverage.clone()),
            Event::CoverageMet { declaration, item, outcome } => {
                if let Some(coverage) = record.coverage.get_mut(*declaration) {
                    coverage.meet(*item, *outcome);
                }
            }
            Event::ProblemFound { problem } => record.problems.push(problem.clone()),
            Event::ProcessStopped { stop } => record.stops.push(stop.clone()),
            Event::RunFinished { duration_ms, signal } => {
                (record.finished, record.duration_ms, record.signal) =
                    (true, *duration_ms, *signal);
            }
            Event::ProgressMade { .. }
            | Event::CaseStarted { .. }
            | Event::CheckMade { .. }
            | Event::CheckPreviewed { .. } => {}
        }
    }
    // Jobs declare in any order.
    record.coverage.sort_by(|a, b| a.name.cmp(&b.name));
    let unplayed = |info: &Arc<CaseInfo>| {
        let result = CaseResult::new(
            info.clone(),
            Some(Reason::Interrupted),
            "the run ended before this case did",
        );
        Arc::new(CaseResult { started_ms: record.duration_ms, ..result })
    };
    record.cases = planned
        .iter()
        .map(|info| results.get(&info.id).map_or_else(|| unplayed(info), |it| Arc::clone(it)))
        .collect();
    if !record.finished {
        let message = "the run has no end: uat was killed, or is still running".to_owned();
        record.problems.push(Problem {
            reason: Reason::RunIncomplete,
            message,
            log_tail: String::new(),
        });
    }
    let lost = planned.iter().find(|info| !results.contains_key(&info.id));
    if let Some(info) = lost
        && record.signal.is_none()
        && record.problems.is_empty()
    {
        let message = format!("the journal has no result for `{}`, which was planned", info.id);
        record.problems.push(Problem {
            reason: Reason::RunIncomplete,
            message,
            log_tail: String::new(),
        });
    }
    add_harness_cases(&mut record);
    record.settle();
    record
}

/// Gives each sort of problem that no case carries a case of its own.
pub fn add_harness_cases(record: &mut RunRecord) {
    for problem in &record.problems {
        if record.cases.iter().any(|case| case.reason == Some(problem.reason)) {
            continue;
        }
        let (name, title) = match problem.reason {
            Reason::AppStartupFailed => ("app-starts", "The app starts"),
            Reason::AppExited => ("app-stays-up", "The app stays up"),
            Reason::AppStopFailed => ("app-stops", "The app stops"),
            Reason::AfterLastCase => ("after-last-case", "Nothing goes wrong after the last case"),
            _ => ("run-finishes", "The run finishes"),
        };
        let info = CaseInfo {
            id: CaseId::new(&format!("{OWN_RECIPE}/{name}")),
            kind: CaseKind::Harness,
            recipe: OWN_RECIPE.into(),
            title: title.to_owned(),
            place: None,
            requirements: Vec::new(),
        };
        let result = CaseResult::new(Arc::new(info), Some(problem.reason), problem.headline());
        record.cases.push(Arc::new(CaseResult { started_ms: record.duration_ms, ..result }));
    }
}
