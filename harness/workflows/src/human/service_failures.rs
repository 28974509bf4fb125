//! What the services hold against the app while people use it, such as a request that a mock has no
//! route for. Nobody can tell whose step was the cause, so it goes to every run played on that app.

use std::collections::HashMap;

use indexmap::IndexSet;
use uat_lang::source::Diagnostics;
use uat_record::Problem;

use super::triage::{Triage, WriteCheck};
use super::write_check::InspectionResult;
use super::{Store, TesterRun};

/// The triage format takes no key of ours, so they are the write check of this step, which no recipe has.
pub const SERVICES: &str = "uat/services";
const MOST_LINES: usize = 20;

pub(super) struct ServiceFailures {
    store: Store,
    lines: IndexSet<String>,
    /// By id: the run, and how many of the lines the triage file has for it.
    runs: HashMap<String, (TesterRun, usize)>,
}

impl ServiceFailures {
    pub fn new(store: Store) -> Self {
        Self { store, lines: IndexSet::new(), runs: HashMap::new() }
    }

    pub fn include(&mut self, run: TesterRun) {
        self.runs.entry(run.id().to_owned()).or_insert((run, 0));
    }

    /// Gives the lines that are news.
    pub fn add(&mut self, problem: Option<&Problem>) -> Vec<String> {
        let known = self.lines.len();
        self.lines.extend(problem.iter().flat_map(|it| it.message.lines()).map(str::to_owned));
        self.lines.truncate(MOST_LINES);
        self.lines.iter().skip(known).cloned().collect()
    }

    /// Writes what the triage file lacks.
    pub fn record(&mut self) -> Result<(), Diagnostics> {
        let count = self.lines.len();
        for (run, recorded) in self.runs.values_mut().filter(|it| it.1 < count) {
            let evidence = self.lines.iter().map(String::as_str).collect::<Vec<_>>().join("\n");
            let check =
                WriteCheck::observed(run, SERVICES, InspectionResult::Refuted, false, &evidence);
            self.store.lock()?.amend(|triage| triage.set_write_check(run, check))?;
            *recorded = count;
        }
        Ok(())
    }
}

/// Why the run cannot pass, if a service has failed it and nobody has overruled that.
pub fn against(run: &TesterRun, triage: &Triage) -> Option<String> {
    let check = triage.failed_check(run, SERVICES)?;
    Some(format!("while the run {} was played, {}", run.id(), check.headline()))
}
