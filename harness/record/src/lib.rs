//! What a run stores and every report reads: cases, verdicts, events and the record.
//!
//! This crate is a part of the `uat` binary, and not a public interface: any release may change it.
//! Plugin authors use `uat-plugin-api`.

mod case;
mod coverage;
mod event;
mod exit;
mod output;
mod run;
pub mod tally;
mod verdict;

pub use case::{
    CaseId, CaseInfo, CaseKind, CaseResult, CheckError, CheckRecord, Failure, OWN_RECIPE, Phase,
    Place, Quote, ReadOnly, millis,
};
pub use coverage::{Coverage, CoverageItem, CoverageOutcome};
pub use event::{EVENTS_SCHEMA, Event};
pub use exit::Exit;
pub use output::{Listener, Output, ReportFiles};
pub use run::{
    Absence, AbsentStory, Excluded, PluginInfo, Problem, RUN_SCHEMA, RecipeInfo, RequirementInfo,
    RunInfo, RunRecord, Shard, Stop, Summary,
};
pub use verdict::{Reason, Verdict};
