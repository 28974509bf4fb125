//! Keeps track of the runs that share the app, since the verifiers cannot tell whose write they see.

use std::collections::HashMap;

use uat_engine::neighbours::Activity;

use crate::human::triage::Triage;
use crate::human::{LineState, Sheet, Step, TesterRun};

/// By run, for those that were opened since the page has been served.
#[derive(Default)]
pub struct OpenRuns(HashMap<String, OpenRun>);

struct OpenRun {
    run: TesterRun,
    writes: Writes,
    /// How often they have changed.
    changes: usize,
}

#[derive(PartialEq)]
struct Writes {
    /// The ticks of each writing step.
    stamps: Vec<String>,
    /// Whether the tester may be doing a writing step now.
    pending: bool,
}

impl OpenRuns {
    /// Takes note of the run as it is now, and tells of the others.
    pub fn rivals_of(
        &mut self,
        run: &TesterRun,
        sheet: &Sheet,
        triage: Option<&Triage>,
    ) -> Activity {
        let writes = Writes::of(run, sheet, triage);
        let opened = || OpenRun { run: run.clone(), writes, changes: 0 };
        self.0.entry(run.id().to_owned()).or_insert_with(opened).run.clone_from(run);
        // Another run's check may have come in since that run was last looked at.
        for open in self.0.values_mut() {
            let writes = Writes::of(&open.run, sheet, triage);
            open.changes += usize::from(writes != open.writes);
            open.writes = writes;
        }

        let mut rivals = Activity::default();
        for (_, activity) in self.activities().filter(|(other, _)| other.id() != run.id()) {
            rivals.add(activity);
        }
        rivals
    }

    pub fn activities(&self) -> impl Iterator<Item = (&TesterRun, Activity)> {
        let activity = |it: &OpenRun| Activity { changes: it.changes, pending: it.writes.pending };
        self.0.values().map(move |it| (&it.run, activity(it)))
    }
}

impl Writes {
    fn of(run: &TesterRun, sheet: &Sheet, triage: Option<&Triage>) -> Self {
        let writing = || sheet.steps.iter().filter(|it| it.case.writes);
        let is_pending = |step: &Step| {
            if run.finished_at().is_some() {
                return run.states(step).contains(&None) && !step.case.optional;
            }
            // A tester tries again first, and only then changes an answer or asks for a new check.
            run.step_state(&step.id) != Some(LineState::Passed)
                || triage.is_none_or(|it| it.failed_check(run, &step.id).is_some())
        };
        let stamps = writing().map(|it| run.stamp(&it.id)).collect();
        Self { stamps, pending: writing().any(is_pending) }
    }
}
