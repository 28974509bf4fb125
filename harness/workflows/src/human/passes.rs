//! Tells a run of the verifiers what a person saw.

use std::collections::HashMap;
use std::sync::Arc;

use uat_engine::plan::Plan;
use uat_engine::play::Testimony;
use uat_engine::project::Project;
use uat_lang::recipe::Recipe;
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::CaseId;

use super::objections::objections;
use super::sheet::is_for_a_person;
use super::triage::{Triage, WriteCheckState};
use super::{LineState, Sheet, Step, Store, TesterRun, service_failures};

/// For [`Rules`](uat_engine::play::Rules): the steps that each recipe's gate run passed, and those
/// with a failure that stands in any run.
///
/// A file that cannot be read may hold a failure, so it is an error in `found`.
pub fn passes(
    project: &Project,
    plan: &Plan,
    found: &mut Diagnostics,
) -> HashMap<CaseId, Testimony> {
    let mut passes = HashMap::new();
    for group in plan.groups.iter().filter(|it| it.steps.iter().any(|it| is_for_a_person(it))) {
        match of_recipe(project, &group.recipe, found) {
            Ok(own) => passes.extend(own),
            Err(errors) => {
                let help = format!(
                    "mend or move the file: without it, what a person saw of `{}` is not known",
                    group.recipe.id
                );
                for error in errors.into_sorted() {
                    found.push(if error.help.is_some() { error } else { error.help(&help) });
                }
            }
        }
    }
    passes
}

fn of_recipe(
    project: &Project,
    recipe: &Arc<Recipe>,
    found: &mut Diagnostics,
) -> Result<Vec<(CaseId, Testimony)>, Diagnostics> {
    let store = Store::new(project, &recipe.id);
    let runs = store.ordered_runs()?;
    if runs.all().next().is_none() {
        return Ok(Vec::new());
    }
    let sheet = Sheet::new(recipe)?;
    if let Some(last) = runs.last().filter(|it| !sheet.is_answered_by(it)) {
        let message = format!("the run {} did not answer this revision of the recipe", last.id());
        let help = format!("play it again: uat page serve {}", recipe.id);
        found.push(Diagnostic::warning(message).at(&recipe.origin).help(help));
    }
    for complaint in runs.complaints() {
        found.push(Diagnostic::warning(complaint).at(&recipe.origin));
    }
    // While it is not known which run is the last, no pass counts.
    let passing = runs.last().filter(|it| sheet.is_answered_by(it) && runs.misdated().is_empty());
    let triage = store.settled_triage()?.triage;
    let mut standing = Vec::new();
    for objection in objections(&sheet, &runs, &triage) {
        if let Some((decision, letter)) = objection.closed_by().zip(objection.letter()) {
            let message =
                format!("{}/{letter}: {objection}; closed as {decision}", objection.step.id);
            found.push(Diagnostic::warning(message).at(&recipe.origin));
        } else {
            standing.push(objection);
        }
    }
    let strays = service_failures::standing(&sheet, &runs, &triage);
    let (mut testimony, mut has_written) = (Vec::new(), false);
    // The rows of `each` pass together.
    for rows in sheet.steps.chunk_by(|one, other| one.case.family == other.case.family) {
        has_written |= rows.iter().any(|it| it.case.writes && !it.case.has_scenario());
        let said = match standing.iter().find(|it| it.step.case.family == rows[0].case.family) {
            Some(objection) => Some(Testimony::Failed(format!("human-observed: {objection}"))),
            None => passing.and_then(|run| {
                let passed = pass(rows, run, &triage, has_written)?;
                let failure = service_failures::against(run, &triage)
                    .or_else(|| strays.first().map(|(_, why)| why.clone()));
                Some(
                    failure.map_or(passed, |it| Testimony::Failed(format!("human-observed: {it}"))),
                )
            }),
        };
        testimony.extend(said.map(|it| (rows[0].case.family.clone(), it)));
    }
    Ok(testimony)
}

fn is_ticked(run: &TesterRun, step: &Step) -> bool {
    run.states(step).iter().all(|state| *state == Some(LineState::Passed))
}

/// `has_written` says that the person has stored something by now, which no run repeats.
fn pass(rows: &[Step], run: &TesterRun, triage: &Triage, has_written: bool) -> Option<Testimony> {
    let check = |step: &Step| triage.write_check(run, &step.id);
    let passed = |step: &Step| {
        is_ticked(run, step)
            && match check(step) {
                WriteCheckState::Verified(_) => true,
                WriteCheckState::Unverified(_) => false,
                WriteCheckState::Missing | WriteCheckState::Stale => !step.needs_write_check(),
            }
    };
    let rests_on_check = |step: &Step| !step.case.has_scenario() && check(step).is_verified();
    let words = format!("human-observed: {} passed it in the run {}", run.tester(), run.id());
    if !rows.iter().all(passed) {
        None
    } else if has_written && rows.iter().all(rests_on_check) {
        Some(Testimony::Verified(words))
    } else {
        Some(Testimony::Passed(words))
    }
}
