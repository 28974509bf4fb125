//! Replays the recipes' HTTP scenarios with one input varied at a time.
//!
//! Each HTTP check of a scenario is a `target`, with the route of `step`s that leads to it. Its
//! `input`s and `credentials` give its `variation`s. The `hunt` tries those in the `world`, `judge`
//! says what is wrong with an answer, and each `finding` becomes a `recipe`.

mod chaos_run;
mod classifier;
mod credentials;
mod curl;
mod finding;
mod guard;
mod input;
mod marked;
mod player;
mod recipe;
mod request;
mod search;
mod step;
mod summary;
mod target;
mod variation;

pub use chaos_run::{ChaosRun, Settings};
pub use guard::allowed_host;
