//! A run's folder: its journal, its reports, and merging those of shards.

mod coverage;
mod finished;
pub mod folder;
pub mod journal;
mod masking;
mod merge;
pub(crate) mod prune;
mod recorder;
mod remask;
mod repeat;
mod shards;

pub(crate) use coverage::Declaration;
pub(crate) use finished::write_reports;
pub use finished::{Finished, HarnessError};
pub use masking::mask_check;
pub(crate) use masking::texts_of_check;
pub use merge::merge;
pub use prune::exempt as keep_for_good;
pub use recorder::{CheckListener, Recorder};
pub(crate) use remask::StoredRun;
pub use shards::ShardSet;
