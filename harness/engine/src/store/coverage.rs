//! Puts on record what verifiers declare, and each item the first time that a check meets it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use uat_plugin_api::coverage::{self as declared, Covered};
use uat_process::lock;
use uat_record::{Coverage, CoverageItem, CoverageOutcome, Event};

use super::Recorder;

/// All that has been declared in a run, in the order of the events.
#[derive(Default)]
pub(crate) struct Declarations(Mutex<Vec<Arc<Declaration>>>);

pub(crate) struct Declaration {
    number: usize,
    coverage: Coverage,
    items: HashMap<String, usize>,
    /// For each item, whether it has been met: with no outcome, then with each.
    met: Vec<Vec<AtomicBool>>,
}

impl Declarations {
    /// Instances that declare the same get the same declaration.
    pub fn add(&self, declared: declared::Coverage, recorder: &Recorder) -> Arc<Declaration> {
        let (mut items, mut by_name) = (Vec::new(), HashMap::new());
        for declared::Item { name, outcomes, .. } in declared.items {
            by_name.entry(name.clone()).or_insert_with(|| {
                let outcomes =
                    outcomes.into_iter().map(|name| CoverageOutcome { name, met: false });
                items.push(CoverageItem { name, met: false, outcomes: outcomes.collect() });
                items.len() - 1
            });
        }
        let coverage = Coverage { name: declared.name, noun: declared.noun, items };
        let mut all = lock(&self.0);
        if let Some(known) = all.iter().find(|it| it.coverage.is_like(&coverage)) {
            return known.clone();
        }
        recorder.emit(Event::CoverageDeclared { coverage: coverage.clone() });
        let flags = |it: &CoverageItem| (0..=it.outcomes.len()).map(|_| false.into()).collect();
        let met = coverage.items.iter().map(flags).collect();
        let new = Arc::new(Declaration { number: all.len(), coverage, items: by_name, met });
        all.push(new.clone());
        new
    }
}

impl Declaration {
    /// What was not declared does not count.
    pub fn meet(&self, covered: &Covered, recorder: &Recorder) {
        let Some(&item) = self.items.get(&covered.item) else { return };
        let mut outcomes = self.coverage.items[item].outcomes.iter();
        let outcome = outcomes.position(|it| Some(&it.name) == covered.outcome.as_ref());
        if !self.met[item][outcome.map_or(0, |at| at + 1)].swap(true, Ordering::Relaxed) {
            recorder.emit(Event::CoverageMet { declaration: self.number, item, outcome });
        }
    }
}
