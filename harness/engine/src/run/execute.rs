//! A whole run: the folder, the app, the cases, the stop and the reports.

use std::path::PathBuf;
use std::sync::Arc;

use uat_record::{CaseInfo, CaseResult, Output, RequirementInfo, Shard};

use super::session::{Fixtures, RunSession};
use crate::host::Logs;
use crate::plan::{Plan, Prepared};
use crate::play::Rules;
use crate::store::{Finished, HarnessError};

/// How to run a plan, and what the run is told by those who call it.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The run's folder; by default a new one under `.uat/runs`.
    pub out: Option<PathBuf>,
    /// How many cases may be played at once; 0 counts as 1.
    pub jobs: usize,
    /// How often to play the plan, each time against a fresh app; 0 counts as 1.
    pub repeat: u32,
    pub fail_fast: bool,
    pub rules: Rules,
    pub shard: Option<Shard>,
    pub requirements: Vec<RequirementInfo>,
    /// Cases that belong to the run although nothing can play them, each with its verdict.
    pub unplayable: Vec<CaseResult>,
    /// For [`super::drive`]: the cases that the caller plays, in place of the plan's.
    pub driven: Vec<Arc<CaseInfo>>,
}

pub fn execute(
    prepared: &Arc<Prepared>,
    plan: &Plan,
    options: &Options,
    output: Output,
) -> Result<Finished, HarnessError> {
    let units: usize =
        plan.groups.iter().map(|it| it.stories.len() + usize::from(!it.steps.is_empty())).sum();
    let jobs = options.jobs.max(1).min(units.max(options.unplayable.len().min(1)));
    let logs = Logs::for_jobs(&prepared.project, jobs).map_err(HarnessError::temporary)?;
    let fixtures = Fixtures { setup: true, teardown: true };
    let session = RunSession::begin(prepared, plan, options, jobs, &logs, fixtures, output)?;

    let rounds = if jobs == 0 { 0 } else { options.repeat.max(1) };
    for round in 1..=rounds {
        if rounds > 1 {
            session.announce(&format!("Round {round} of {rounds}"));
        }
        let (apps, ready) = session.start(round == 1);
        if ready {
            session.play(&apps);
        }
        session.stop(&apps);
        if round == rounds || !session.may_go_on() {
            break;
        }
    }
    Ok(session.finish())
}
