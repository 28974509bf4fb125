//! Follows one run with the verifiers: keeps each step's "before", and checks it once answered.

use std::collections::HashMap;

use uat_engine::play::Role;
use uat_engine::scope::Scope;
use uat_process::interrupt;

use super::desk::{Desk, awaits_check};
use crate::human::write_check::{Baseline, Doubt, Inspection, Reading};
use crate::human::{Live, Run, Sheet, Step};

pub struct Watch {
    /// Gains the captures of each verify.
    scope: Scope,
    /// By step, each with the [`other_writes`] that it was taken after.
    baselines: HashMap<String, (Baseline, Vec<String>)>,
}

impl Watch {
    /// Takes the "before" of everything, and then lets the tester begin.
    pub fn begin(live: &mut Live, desk: &Desk, run: &Run) -> Self {
        let sheet = &*desk.sheet;
        let mut watch = Self { scope: live.scope.clone(), baselines: HashMap::new() };
        let witnesses = sheet.proofs.iter().map(|proof| {
            let made = live.make(&proof.check, Role::BEFORE, &mut watch.scope);
            Reading { witness: Some(proof.witness.clone()), ..Reading::new(&proof.check, &made) }
        });
        let witnesses = witnesses.collect();
        let checked = || sheet.steps.iter().filter(|step| !step.verify.is_empty());
        for step in checked() {
            watch.look_before(live, sheet, run, step);
        }
        let triage = desk.store.triage().ok();
        for step in checked() {
            if triage.as_ref().is_some_and(|it| it.write_check(run, &step.id).is_verified()) {
                desk.recall(run, step);
            }
        }
        desk.open(run, witnesses);
        watch
    }

    /// Checks each step that has been answered since the last time.
    pub fn catch_up(&mut self, live: &mut Live, desk: &Desk, run: &Run) {
        let sheet = &*desk.sheet;
        let due = |step: &&Step| awaits_check(run, step) && !desk.is_checked(run, step);
        let mut found = Vec::new();
        for step in sheet.steps.iter().filter(due) {
            let Some((baseline, others)) = self.baselines.get(&step.id) else { continue };
            let mut earlier = sheet.steps.iter().take_while(|it| it.id != step.id);
            let alone = *others == other_writes(sheet, run, step)
                && !earlier.any(|it| it.case.writes && is_untouched(run, it));
            let cloud = (step.case.writes && !alone).then_some(Doubt::OtherWrites);
            let inspection =
                Inspection::make(live, (sheet, step), Some(baseline), cloud, &mut self.scope);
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
        for (step, inspection) in found.into_iter().filter(|_| interrupt::signal().is_none()) {
            desk.publish(run, step, inspection);
        }
    }

    fn look_before(&mut self, live: &mut Live, sheet: &Sheet, run: &Run, step: &Step) {
        // Once a step has an answer, what is there now is not its "before".
        let baseline = if is_untouched(run, step) {
            Baseline::take(live, sheet, step, &self.scope)
        } else {
            Baseline::default()
        };
        self.baselines.insert(step.id.clone(), (baseline, other_writes(sheet, run, step)));
    }
}

fn is_untouched(run: &Run, step: &Step) -> bool {
    run.states(step).iter().all(Option::is_none)
}

/// The ticks of every other writing step. When they change, so may the stored data have.
fn other_writes(sheet: &Sheet, run: &Run, step: &Step) -> Vec<String> {
    let others = sheet.steps.iter().filter(|it| it.case.writes && it.id != step.id);
    others.map(|it| run.stamp(&it.id)).collect()
}
