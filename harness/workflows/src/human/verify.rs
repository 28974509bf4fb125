//! Write checks for a run that was played with no verifier watching.

use uat_engine::project::{Process, Project, Var};
use uat_lang::source::Diagnostics;
use uat_process::interrupt;
use uat_record::Exit;

use super::service_failures::{APP, SERVICES};
use super::triage::{Triage, WriteCheckState};
use super::write_check::{Doubt, Inspection};
use super::{LineState, LiveApp, LiveError, Sheet, Step, Store, TesterRun};

/// Whether the step was passed, or writes and had a line passed: its write may be taken for made.
pub fn is_checkable(run: &TesterRun, step: &Step) -> bool {
    run.step_state(&step.id) == Some(LineState::Passed)
        || step.case.writes && run.states(step).contains(&Some(LineState::Passed))
}

/// Those of the steps that have a verify.
pub fn checkable<'a>(sheet: &'a Sheet, run: &'a TesterRun) -> impl Iterator<Item = &'a Step> {
    sheet.steps.iter().filter(|step| !step.verify.is_empty() && is_checkable(run, step))
}

/// The ids of those and of the steps whose check has failed. `uat/services` and `uat/app` are among
/// them if anything has been held against the run.
pub fn confirmable(sheet: &Sheet, run: &TesterRun, triage: &Triage) -> Vec<String> {
    let steps = sheet.steps.iter().filter(|step| {
        !step.verify.is_empty() && is_checkable(run, step)
            || triage.failed_check(run, &step.id).is_some()
    });
    // The recipe may have given it another id since.
    let mut former: Vec<_> = run.answers().map(|it| it.step).collect();
    former.dedup();
    former.retain(|it| sheet.step(it).is_none() && triage.failed_check(run, it).is_some());
    let is_held = |it: &&str| !matches!(triage.to_confirm(run, it), WriteCheckState::Missing);
    let held = [SERVICES, APP].into_iter().filter(is_held);
    steps.map(|it| it.id.as_str()).chain(former).chain(held).map(str::to_owned).collect()
}

/// Whether checking now could add anything. A check that saw the "before" knows more.
pub fn is_due(triage: &Triage, run: &TesterRun, step: &Step) -> bool {
    match triage.write_check(run, &step.id) {
        WriteCheckState::Missing | WriteCheckState::Stale => true,
        WriteCheckState::Unverified(check) => !check.saw_before(),
        WriteCheckState::Verified(_) => false,
    }
}

/// Makes the verifies, in order since one may capture for the next, and records those that are due.
pub fn check_writes(
    live: &mut LiveApp,
    sheet: &Sheet,
    run: &TesterRun,
    store: &Store,
) -> Result<(), LiveError> {
    live.hosts.play(&store.lock().map_err(Diagnostics::from)?, run)?;
    let mut scope = live.scope.clone();
    let known_doubt = starts_on_new_data(&scope.context.project).then_some(Doubt::FreshData);
    let mut found = Vec::new();
    for step in checkable(sheet, run) {
        let inspection =
            Inspection::make(live, (sheet, step), None, known_doubt.as_slice(), &mut scope);
        if let Some(signal) = interrupt::signal() {
            return Err(LiveError::new(Exit::Signal(signal), "interrupted"));
        }
        found.push((step, inspection));
    }
    // No check may count before a stray request that it caused does.
    live.await_hosts()?;
    let locked = store.lock().map_err(Diagnostics::from)?;
    Ok(locked.amend(|triage| {
        for (step, inspection) in found {
            if is_due(triage, run, step) {
                triage.renew_write_check(run, inspection.write_check(run, step));
            }
        }
    })?)
}

/// Whether uat starts the app with its files in the work folder, where no tester can have been.
fn starts_on_new_data(project: &Project) -> bool {
    let texts = project.processes().flat_map(Process::texts);
    let mut names: Vec<_> = texts.flat_map(|text| text.names()).collect();
    let mut at = 0;
    while let Some(name) = names.get(at) {
        if let Some(Var::Declared(template)) = project.vars.get(*name) {
            let unseen: Vec<_> =
                template.names().into_iter().filter(|it| !names.contains(it)).collect();
            names.extend(unseen);
        }
        at += 1;
    }
    project.app.start.is_some() && names.contains(&"workdir")
}
