//! Keeps track of the runs that share the app, since the verifiers cannot tell whose write they see.

use std::collections::HashMap;

use crate::human::{Sheet, Step, TesterRun};

/// By run, for those that were opened since the page has been served.
#[derive(Default)]
pub struct OpenRuns(HashMap<String, Writes>);

struct Writes {
    /// The ticks of each writing step.
    stamps: Vec<String>,
    /// How often they have changed.
    changes: usize,
    /// Whether the tester may be doing a writing step now.
    pending: bool,
}

/// What all runs but one have written, or may be writing.
#[derive(Clone, Copy, Default)]
pub struct Rivals {
    changes: usize,
    pending: bool,
}

impl OpenRuns {
    /// Takes note of the run as it is now, and tells of the others.
    pub fn rivals_of(&mut self, run: &TesterRun, sheet: &Sheet) -> Rivals {
        let writing = || sheet.steps.iter().filter(|it| it.case.writes);
        let stamps: Vec<_> = writing().map(|it| run.stamp(&it.id)).collect();
        let left_out = |step: &Step| step.case.optional && run.finished_at().is_some();
        let pending = writing().any(|it| run.states(it).contains(&None) && !left_out(it));
        let known = self.0.get(run.id());
        let changes = known.map_or(0, |it| it.changes + usize::from(it.stamps != stamps));
        self.0.insert(run.id().to_owned(), Writes { stamps, changes, pending });

        let others = || self.0.iter().filter(|(id, _)| *id != run.id()).map(|(_, it)| it);
        Rivals {
            changes: others().map(|it| it.changes).sum(),
            pending: others().any(|it| it.pending),
        }
    }
}

impl Rivals {
    pub fn may_have_written_since(self, earlier: Self) -> bool {
        self.pending || self.changes != earlier.changes
    }
}
