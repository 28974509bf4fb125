//! Tells a run of the verifiers what a person saw.

use std::collections::HashMap;
use std::sync::Arc;

use uat_engine::plan::Plan;
use uat_engine::play::Testimony;
use uat_engine::project::Project;
use uat_lang::recipe::Recipe;
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::CaseId;

use super::markup::Markup;
use super::results::LineAnswer;
use super::sheet::is_for_a_person;
use super::triage::{Triage, WriteCheckState};
use super::write_check::InspectionResult;
use super::{LineState, Sheet, Step, Store, TesterRun};

/// For [`Rules`](uat_engine::play::Rules): the steps that each recipe's gate run passed or failed.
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
    let runs = store.finished()?;
    let Some(last) = runs.last() else { return Ok(Vec::new()) };
    let sheet = Sheet::new(recipe)?;
    let can_pass = is_current(&sheet, last) && runs.misdated().is_empty();
    if !is_current(&sheet, last) {
        let message = format!("the run {} did not answer this revision of the recipe", last.id());
        let help = format!("play it again: uat page serve {}", recipe.id);
        found.push(Diagnostic::warning(message).at(&recipe.origin).help(help));
    }
    for complaint in runs.complaints() {
        found.push(Diagnostic::warning(complaint).at(&recipe.origin));
    }
    // While it is not known which run is the last, the failures of each count, and no pass does.
    let candidates: Vec<_> = [last].into_iter().chain(runs.misdated()).collect();
    let triage = store.triage()?;
    let (mut testimony, mut has_written) = (Vec::new(), false);
    // The rows of `each` pass together.
    for rows in sheet.steps.chunk_by(|one, other| one.case.family == other.case.family) {
        has_written |= rows.iter().any(|it| it.case.writes && !it.case.has_scenario());
        let mut said = candidates.iter().find_map(|run| failure(&sheet, rows, run, &triage));
        if said.is_none() && can_pass {
            said = pass(rows, last, &triage, has_written);
        }
        testimony.extend(said.map(|it| (rows[0].case.family.clone(), it)));
    }
    Ok(testimony)
}

fn is_current(sheet: &Sheet, run: &TesterRun) -> bool {
    run.fingerprint() == Some(&sheet.fingerprint) && sheet.reworded(run).is_none()
}

/// Whether an answer to another revision is to a line that the step still has. The line may have
/// another letter by now, and may have come from a step that has lost it.
fn still_asks(sheet: &Sheet, step: &Step, run: &TesterRun, answer: &LineAnswer<'_>) -> bool {
    if answer.text.is_empty() {
        // Nothing shows that it has changed.
        return answer.step == step.id && step.letters().any(|it| it == answer.letter);
    }
    let words = Markup::parse(answer.text).plain();
    let is_same = |text: &str| Markup::parse(text).plain() == words;
    let asks = |step: &Step| step.lines.iter().any(|(_, text)| is_same(text));
    let has_moved_here = || {
        !sheet.step(answer.step).is_some_and(asks)
            && !run.answers().any(|it| it.step == step.id && is_same(it.text))
    };
    asks(step) && (answer.step == step.id || has_moved_here())
}

fn is_ticked(run: &TesterRun, step: &Step) -> bool {
    run.states(step).iter().all(|state| *state == Some(LineState::Passed))
}

fn words(run: &TesterRun, verb: &str) -> String {
    format!("human-observed: {} {verb} it in the run {}", run.tester(), run.id())
}

/// A failure outlives its revision of the recipe, for as long as its line does.
fn failure(sheet: &Sheet, rows: &[Step], run: &TesterRun, triage: &Triage) -> Option<Testimony> {
    let is_current = is_current(sheet, run);
    let is_about = |answer: &LineAnswer<'_>, step: &Step| {
        if is_current {
            answer.step == step.id && step.letters().any(|it| it == answer.letter)
        } else {
            still_asks(sheet, step, run, answer)
        }
    };
    let answers: Vec<_> =
        run.answers().filter(|answer| rows.iter().any(|step| is_about(answer, step))).collect();
    if answers.iter().any(|it| it.state == Some(LineState::Failed)) {
        return Some(Testimony::Failed(words(run, "failed")));
    }
    let ids = rows.iter().map(|it| &*it.id).chain(answers.iter().map(|it| it.step));
    let ticked = ids.filter(|id| run.step_state(id) == Some(LineState::Passed));
    let mut checks = ticked.filter_map(|id| triage.failed_check(run, id));
    let refuted = checks.find(|it| it.outcome() == InspectionResult::Refuted)?;
    let (words, why) = (words(run, "ticked"), refuted.headline());
    Some(Testimony::Failed(format!("{words}, but its write check failed: {why}")))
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
    if !rows.iter().all(passed) {
        None
    } else if has_written && rows.iter().all(rests_on_check) {
        Some(Testimony::Verified(words(run, "passed")))
    } else {
        Some(Testimony::Passed(words(run, "passed")))
    }
}
