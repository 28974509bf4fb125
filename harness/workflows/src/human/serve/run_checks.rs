//! Follows one run with the verifiers: keeps each step's "before", and checks it once answered.

use std::collections::HashMap;

use uat_engine::neighbours::{Activity, RunName, Sighting};
use uat_engine::play::Role;
use uat_engine::scope::Scope;

use super::api::{PageApi, awaits_check, is_untouched};
use crate::human::objections::standing_check;
use crate::human::reading::Reading;
use crate::human::write_check::{BeforeReadings, Doubt, Inspection, InspectionResult};
use crate::human::{LiveApp, Sheet, Step, TesterRun};

pub struct RunChecks {
    /// Gains the captures of each verify.
    scope: Scope,
    /// By step.
    baselines: HashMap<String, Baseline>,
    /// The other runs, as they are now.
    rivals: Activity,
}

/// A step's "before", and how things stood when it was taken.
struct Baseline {
    readings: BeforeReadings,
    /// The step had an answer already, so nothing was read.
    missed: bool,
    /// Its check has not been verified since, so taking the answers back asks for a new one.
    spent: bool,
    other_writes: Vec<String>,
    rivals: Activity,
    neighbours: Sighting,
}

impl RunChecks {
    /// Takes the "before" of everything, and then lets the tester begin.
    pub fn begin(live: &mut LiveApp, api: &PageApi, run: &TesterRun, rivals: Activity) -> Self {
        let sheet = &*api.sheet;
        let mut run_checks = Self { scope: live.scope.clone(), baselines: HashMap::new(), rivals };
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

    /// Checks each step that has been answered since the last time, and gives what there is to publish.
    pub fn catch_up<'a>(
        &mut self,
        live: &mut LiveApp,
        api: &'a PageApi,
        run: &TesterRun,
        rivals: Activity,
    ) -> Vec<(&'a Step, Inspection)> {
        self.rivals = rivals;
        let sheet = &*api.sheet;
        let due = |step: &&Step| awaits_check(run, step) && !api.is_checked(run, step);
        let mut found = Vec::new();
        for step in sheet.steps.iter().filter(due) {
            let Some(baseline) = self.baselines.get_mut(&step.id) else { continue };
            let triage = api.store.triage().ok();
            let failed = triage.as_ref().and_then(|it| it.failed_check(run, &step.id));
            let mut doubts = baseline.doubts(sheet, run, step, rivals);
            if baseline.missed && failed.is_some() {
                doubts.push(Doubt::NoBefore);
            }
            if step.case.writes {
                // The write may still be on its way.
                live.presence().set_writing(true);
            }
            let before = Some(&baseline.readings);
            let mut inspection =
                Inspection::make(live, (sheet, step), before, &doubts, &mut self.scope);
            // Looked at last, since another process does not wait for this one's verify.
            if baseline.is_rivalled_elsewhere(live, &api.store.run_name(run), step, &self.scope) {
                inspection.doubt(Doubt::OtherRun);
            }
            if let Some(failed) = failed {
                inspection.follow(failed);
            }
            // The tester is not asked for a word that the gate would not take.
            if inspection.outcome == InspectionResult::Doubtful
                && inspection.standing.is_none()
                && let Some(triage) = &triage
                && let Ok(runs) = api.store.ordered_runs()
                && let Some(failed) = standing_check((sheet, step), &runs, triage)
            {
                inspection.follow(failed);
            }
            baseline.spent = inspection.outcome != InspectionResult::Verified;
            found.push((step, inspection));
        }
        // What one step wrote must not count for another that is still to be played.
        for step in sheet.steps.iter().filter(|step| is_untouched(run, step)) {
            let Some(baseline) = self.baselines.get(&step.id) else { continue };
            let mut later = sheet.steps.iter().skip_while(|it| it.id != step.id);
            let passed_by = later.any(|it| it.case.writes && !is_untouched(run, it));
            let outdated = baseline.other_writes != other_writes(sheet, run, step)
                || !found.is_empty() && baseline.readings.has_gaps(step);
            // A step that the tester has gone past may have been done already.
            if baseline.missed || baseline.spent || outdated && !passed_by {
                self.look_before(live, sheet, run, step);
            }
        }
        api.forget_taken_back(run);
        found
    }

    fn look_before(&mut self, live: &mut LiveApp, sheet: &Sheet, run: &TesterRun, step: &Step) {
        // Once a step has an answer, what is there now is not its "before".
        let missed = !is_untouched(run, step);
        let neighbours = live.hosts.neighbours().look();
        let readings = if missed {
            BeforeReadings::default()
        } else {
            BeforeReadings::take(live, sheet, step, &self.scope)
        };
        let (other_writes, rivals) = (other_writes(sheet, run, step), self.rivals);
        let baseline =
            Baseline { readings, missed, spent: false, other_writes, rivals, neighbours };
        self.baselines.insert(step.id.clone(), baseline);
    }
}

impl Baseline {
    /// Why a change since then need not be this step's.
    fn doubts(&self, sheet: &Sheet, run: &TesterRun, step: &Step, rivals: Activity) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        if !step.case.writes {
            return doubts;
        }
        let mut earlier = sheet.steps.iter().take_while(|it| it.id != step.id);
        if self.other_writes != other_writes(sheet, run, step)
            || earlier.any(|it| it.case.writes && is_untouched(run, it))
        {
            doubts.push(Doubt::OtherWrites);
        }
        if rivals.may_have_written_since(self.rivals) {
            doubts.push(Doubt::OtherRun);
        }
        doubts
    }

    /// Whether a change since then may be that of another process, or of one of its testers.
    fn is_rivalled_elsewhere(
        &self,
        live: &mut LiveApp,
        run: &RunName,
        step: &Step,
        scope: &Scope,
    ) -> bool {
        let mut checks = step.verify.iter().filter(|it| !it.is_manual());
        let own_data = checks.all(|it| live.prepared.reads_own_data(it, scope));
        step.case.writes
            && live.hosts.neighbours().may_have_written_since(self.neighbours, run, own_data)
    }
}

/// The ticks of every other writing step. When they change, so may the stored data have.
fn other_writes(sheet: &Sheet, run: &TesterRun, step: &Step) -> Vec<String> {
    let others = sheet.steps.iter().filter(|it| it.case.writes && it.id != step.id);
    others.map(|it| run.stamp(&it.id)).collect()
}
