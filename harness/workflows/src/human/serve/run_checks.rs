//! Follows one run with the verifiers: keeps each step's "before", and checks it once answered.

use std::collections::HashMap;

use uat_engine::play::Role;
use uat_engine::scope::Scope;
use uat_process::interrupt;

use super::api::{PageApi, awaits_check};
use crate::human::write_check::{BeforeReadings, Doubt, Inspection, Reading};
use crate::human::{LiveApp, Sheet, Step, TesterRun};

pub struct RunChecks {
    /// Gains the captures of each verify.
    scope: Scope,
    /// By step, each with the [`other_writes`] that it was taken after.
    baselines: HashMap<String, (BeforeReadings, Vec<String>)>,
}

impl RunChecks {
    /// Takes the "before" of everything, and then lets the tester begin.
    pub fn begin(live: &mut LiveApp, api: &PageApi, run: &TesterRun) -> Self {
        let sheet = &*api.sheet;
        let mut run_checks = Self { scope: live.scope.clone(), baselines: HashMap::new() };
        let witnesses = sheet.proofs.iter().map(|proof| {
            let made = live.make(&proof.check, Role::BEFORE, &mut run_checks.scope);
            Reading { witness: Some(proof.witness.clone()), ..Reading::new(&proof.check, &made) }
        });
        let witnesses = witnesses.collect();
        let checked = || sheet.steps.iter().filter(|step| !step.verify.is_empty());
        for step in checked() {
            run_checks.look_before(live, sheet, run, step);
        }
        let triage = api.store.triage().ok();
        for step in checked() {
            if triage.as_ref().is_some_and(|it| it.write_check(run, &step.id).is_verified()) {
                api.recall(run, step);
            }
        }
        api.open(run, witnesses);
        run_checks
    }

    /// Checks each step that has been answered since the last time.
    pub fn catch_up(&mut self, live: &mut LiveApp, api: &PageApi, run: &TesterRun) {
        let sheet = &*api.sheet;
        let due = |step: &&Step| awaits_check(run, step) && !api.is_checked(run, step);
        let mut found = Vec::new();
        for step in sheet.steps.iter().filter(due) {
            let Some((baseline, others)) = self.baselines.get(&step.id) else { continue };
            let mut earlier = sheet.steps.iter().take_while(|it| it.id != step.id);
            let alone = *others == other_writes(sheet, run, step)
                && !earlier.any(|it| it.case.writes && is_untouched(run, it));
            let known_doubt = (step.case.writes && !alone).then_some(Doubt::OtherWrites);
            let inspection =
                Inspection::make(live, (sheet, step), Some(baseline), known_doubt, &mut self.scope);
            found.push((step, inspection));
        }
        // What one step wrote must not count for another that is still to be played.
        for step in sheet.steps.iter().filter(|step| is_untouched(run, step)) {
            let Some((baseline, others)) = self.baselines.get(&step.id) else { continue };
            let mut later = sheet.steps.iter().skip_while(|it| it.id != step.id);
            let passed_by = later.any(|it| it.case.writes && !is_untouched(run, it));
            let outdated = *others != other_writes(sheet, run, step)
                || !found.is_empty() && baseline.has_gaps(step);
            // A step that the tester has gone past may have been done already.
            if outdated && !passed_by {
                self.look_before(live, sheet, run, step);
            }
        }
        // Shown last, since the tester goes on to the next step on seeing it.
        for (step, inspection) in found {
            if interrupt::signal().is_some() {
                break;
            }
            api.publish(run, step, inspection);
        }
    }

    fn look_before(&mut self, live: &mut LiveApp, sheet: &Sheet, run: &TesterRun, step: &Step) {
        // Once a step has an answer, what is there now is not its "before".
        let baseline = if is_untouched(run, step) {
            BeforeReadings::take(live, sheet, step, &self.scope)
        } else {
            BeforeReadings::default()
        };
        self.baselines.insert(step.id.clone(), (baseline, other_writes(sheet, run, step)));
    }
}

fn is_untouched(run: &TesterRun, step: &Step) -> bool {
    run.states(step).iter().all(Option::is_none)
}

/// The ticks of every other writing step. When they change, so may the stored data have.
fn other_writes(sheet: &Sheet, run: &TesterRun, step: &Step) -> Vec<String> {
    let others = sheet.steps.iter().filter(|it| it.case.writes && it.id != step.id);
    others.map(|it| run.stamp(&it.id)).collect()
}
