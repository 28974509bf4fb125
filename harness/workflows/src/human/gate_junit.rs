//! The gate's ruling as JUnit: a test case for each step, and one for the run as a whole.

use std::io;
use std::path::Path;
use std::sync::Arc;

use uat_record::{
    CaseId, CaseInfo, CaseKind, CaseResult, RUN_SCHEMA, Reason, RunInfo, RunRecord, Summary,
    Verdict,
};
use uat_report::junit;
use uat_text::write_atomically;

use super::gate::{GateReason, GateResult, GateStatus};
use super::{LineState, Sheet, Step, TesterRun};

/// `sheet` is absent when the recipe could not be read.
pub fn write(
    path: &Path,
    recipe: &str,
    sheet: Option<&Sheet>,
    run: Option<&TesterRun>,
    ruling: &GateResult,
) -> io::Result<()> {
    let mut cases = vec![whole(recipe, ruling)];
    if matches!(ruling.status, GateStatus::Passed | GateStatus::Failed)
        && let Some((sheet, run)) = sheet.zip(run)
    {
        cases.extend(sheet.steps.iter().map(|it| step(it, run, ruling)));
    }
    let started_at = format!("{:.3}", jiff::Timestamp::now());
    let record = RunRecord {
        schema: RUN_SCHEMA.into(),
        run: RunInfo { started_at, ..RunInfo::default() },
        url: None,
        duration_ms: 0,
        finished: true,
        signal: None,
        exit_code: ruling.status.exit_code(),
        summary: Summary::default(),
        problems: Vec::new(),
        stops: Vec::new(),
        coverage: Vec::new(),
        cases: cases.into_iter().map(Arc::new).collect(),
    };
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    write_atomically(path, |out| junit::write(&record, folder, out))
}

fn whole(recipe: &str, ruling: &GateResult) -> CaseResult {
    let info = CaseInfo {
        id: CaseId::new(&format!("{recipe}/(gate)")),
        kind: CaseKind::Harness,
        recipe: recipe.into(),
        title: "A person's run passes the gate".into(),
        place: None,
        requirements: Vec::new(),
    };
    let reason = match ruling.status {
        GateStatus::Passed => None,
        GateStatus::Failed => Some(Reason::Expectation),
        GateStatus::Awaiting | GateStatus::Stale => Some(Reason::Unverifiable),
        GateStatus::Error => Some(Reason::RunIncomplete),
    };
    let rationale = format!("{}: {}", ruling.status, joined(ruling.reasons.iter()));
    CaseResult::new(Arc::new(info), reason, rationale)
}

fn step(step: &Step, run: &TesterRun, ruling: &GateResult) -> CaseResult {
    let own =
        |all: &[GateReason]| joined(all.iter().filter(|it| it.step.as_ref() == Some(&step.id)));
    let result = |reason, why: &str| CaseResult::new(step.case.info.clone(), reason, why);
    let (reasons, tolerated) = (own(&ruling.reasons), own(&ruling.tolerated));
    let mut result = if !reasons.is_empty() {
        result(Some(Reason::Expectation), &reasons)
    } else if !tolerated.is_empty() {
        CaseResult { verdict: Verdict::Waive, ..result(Some(Reason::Unverifiable), &tolerated) }
    } else if run.step_state(&step.id) == Some(LineState::Passed) {
        CaseResult { human_observed: true, ..result(None, "every line was seen") }
    } else {
        result(Some(Reason::Optional), "it is optional, and the tester left it out")
    };
    let noted = run.answers().filter(|it| it.step == step.id && !it.note.trim().is_empty());
    result.notes =
        noted.map(|it| format!("{}, on {}: {}", run.tester(), it.letter, it.note)).collect();
    result
}

fn joined<'a>(findings: impl Iterator<Item = &'a GateReason>) -> String {
    findings.map(GateReason::to_string).collect::<Vec<_>>().join("; ")
}
