//! How long cases took in an earlier run.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use uat_lang::source::Diagnostic;
use uat_record::{CaseId, RUN_SCHEMA, Reason};

/// By default, every case takes as long as any other.
#[derive(Debug, Default)]
pub struct Timings {
    known: HashMap<CaseId, u64>,
    mean: u64,
}

/// As much of `run.json` as is needed.
#[derive(Deserialize)]
struct Run {
    schema: String,
    cases: Vec<Timed>,
}

#[derive(Deserialize)]
struct Timed {
    id: CaseId,
    #[serde(default)]
    reason: Option<Reason>,
    duration_ms: u32,
}

impl Timings {
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let refuse = |cause: String| {
            Diagnostic::error(format!("cannot take timings from {}: {cause}", path.display()))
                .help("--timings takes the run.json of an earlier run, the same in every shard")
        };
        let bytes = std::fs::read(path).map_err(|error| refuse(error.to_string()))?;
        let run: Run = serde_json::from_slice(&bytes).map_err(|error| refuse(error.to_string()))?;
        if run.schema != RUN_SCHEMA {
            return Err(refuse(format!("its schema is not {RUN_SCHEMA}")));
        }
        let played = run.cases.into_iter().filter(|it| {
            !it.reason.is_some_and(|it| it.is_unplayed() || it == Reason::AppStartupFailed)
        });
        let known: HashMap<_, u64> = played.map(|it| (it.id, it.duration_ms.into())).collect();
        let mean = known.values().sum::<u64>().checked_div(known.len() as u64).unwrap_or(0);
        Ok(Self { known, mean })
    }

    /// What a case is expected to take: never nothing, and for a new one the mean.
    pub(crate) fn of(&self, id: &CaseId) -> u64 {
        self.known.get(id).unwrap_or(&self.mean) + 1
    }
}
