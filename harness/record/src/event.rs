//! What happens during a run, in order. All but the passing remarks go to `events.jsonl`.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{CaseId, CaseInfo, CaseResult, CheckRecord, Coverage, Problem, RunInfo, Stop};

/// The format that `events.jsonl` opens with.
pub const EVENTS_SCHEMA: &str = "uat/events/1";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    RunStarted {
        schema: String,
        run: Box<RunInfo>,
        cases: Vec<Arc<CaseInfo>>,
    },
    /// A passing remark, such as "building the app". Not stored.
    #[serde(skip)]
    ProgressMade {
        message: String,
    },
    AppReady {
        url: Option<String>,
    },
    /// Not stored.
    #[serde(skip)]
    CaseStarted {
        id: CaseId,
    },
    /// Not stored, and sent only if a listener [wants it](crate::Listener::wants_checks).
    #[serde(skip)]
    CheckMade {
        id: CaseId,
        check: Box<CheckRecord>,
    },
    /// A check as it is made, with all that may yet be a secret cut short. Not stored, and sent only
    /// if a listener [can erase it](crate::Listener::wants_preview).
    #[serde(skip)]
    CheckPreviewed {
        id: CaseId,
        check: Box<CheckRecord>,
    },
    /// A later result for the same case replaces an earlier one.
    CaseFinished {
        case: Arc<CaseResult>,
    },
    CoverageDeclared {
        coverage: Coverage,
    },
    /// Each is a position from 0: among the run's declarations, that one's items, and its outcomes.
    CoverageMet {
        declaration: usize,
        item: usize,
        outcome: Option<usize>,
    },
    ProblemFound {
        problem: Problem,
    },
    ProcessStopped {
        stop: Stop,
    },
    RunFinished {
        duration_ms: u64,
        /// The signal that cut the run short.
        signal: Option<u8>,
    },
}
