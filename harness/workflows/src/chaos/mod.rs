//! Replays the recipes' HTTP scenarios with one input varied at a time.
//!
//! Each check of a scenario whose plugin gives its `request` as data is a `target`, with the route
//! of `step`s that leads to it. Its `input`s and `credentials` give its `variation`s, as do
//! the `limits` of a contract, and the `translator` has the plugin write each as a check.
//! The `search` tries those through the `player`,
//! within the `guard`'s hosts. The `classifier` says what is wrong with an answer, each `finding`
//! becomes a `recipe`, and `chaos_run` ends with a `summary`.

mod chaos_run;
mod classifier;
mod credentials;
mod finding;
mod guard;
mod input;
mod limits;
mod marked;
mod player;
mod recipe;
mod request;
mod search;
mod sent;
mod step;
mod step_writer;
mod summary;
mod target;
mod translator;
mod variation;

pub use chaos_run::{ChaosRun, Settings};
pub use guard::allowed_host;
pub(crate) use recipe::is_finding;
pub use sent::requests;
