//! Tells a run of the verifiers what a person saw.

use std::collections::HashMap;
use std::sync::Arc;

use uat_engine::plan::Plan;
use uat_engine::play::Testimony;
use uat_engine::project::Project;
use uat_lang::recipe::Recipe;
use uat_lang::source::{Diagnostic, Diagnostics, Severity};
use uat_record::CaseId;

use super::sheet::is_for_a_person;
use super::triage::WriteCheckState;
use super::{LineState, Sheet, Step, Store};

/// For [`Rules`](uat_engine::play::Rules): the steps that each recipe's gate run passed or failed.
///
/// A file that cannot be read is a warning in `found`, and its recipe then has no passes.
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
                    "until this is mended, no person's run of `{}` counts",
                    group.recipe.id
                );
                for error in errors.into_sorted() {
                    found.push(Diagnostic { severity: Severity::Warning, ..error }.help(&help));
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
    let Some(run) = store.finished_last()? else { return Ok(Vec::new()) };
    let sheet = Sheet::new(recipe)?;
    if run.fingerprint() != Some(&sheet.fingerprint) || sheet.reworded(&run).is_some() {
        let message = format!("the run {} did not answer this revision of the recipe", run.id());
        let help = format!("play it again: uat page serve {}", recipe.id);
        found.push(Diagnostic::warning(message).at(&recipe.origin).help(help));
        return Ok(Vec::new());
    }
    let triage = store.triage()?;
    let passed = |step: &Step| {
        run.states(step).iter().all(|state| *state == Some(LineState::Passed))
            && match triage.write_check(&run, &step.id) {
                WriteCheckState::Verified(_) => true,
                WriteCheckState::Unverified(_) => false,
                WriteCheckState::Missing | WriteCheckState::Stale => !step.needs_write_check(),
            }
    };
    let failed = |step: &Step| run.states(step).contains(&Some(LineState::Failed));
    let words =
        |verb| format!("human-observed: {} {verb} it in the run {}", run.tester(), run.id());
    let testimony = |rows: &[Step]| match (rows.iter().any(failed), rows.iter().all(passed)) {
        (true, _) => Some(Testimony::Failed(words("failed"))),
        (_, true) => Some(Testimony::Passed(words("passed"))),
        _ => None,
    };
    // The rows of `each` pass together.
    let families = sheet.steps.chunk_by(|one, other| one.case.family == other.case.family);
    Ok(families.filter_map(|rows| Some((rows[0].case.family.clone(), testimony(rows)?))).collect())
}
