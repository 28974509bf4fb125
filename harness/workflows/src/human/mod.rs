//! The human half of a recipe: the tester's page, the answers, their triage and the gate.
//!
//! A [`Sheet`] is what a person is asked. Their answers are a [`TesterRun`], kept in a [`Store`] beside
//! the [`Triage`](triage::Triage), which holds decisions and write checks. [`gate`] judges both.

mod fingerprint;
pub mod gate;
pub mod gate_junit;
mod guests;
mod hosts;
pub mod import;
pub mod lint;
pub mod listing;
mod live;
pub mod markup;
mod notes;
mod objections;
pub mod page;
mod passes;
mod reading;
mod results;
mod results_shape;
mod runs;
pub mod serve;
mod service_failures;
mod sheet;
mod store;
pub mod triage;
pub mod verify;
mod vouching;
mod write_check;

pub use guests::guest_runs;
pub use live::{LiveApp, LiveError};
pub use passes::passes;
pub use results::{LineState, TesterRun};
pub use runs::Runs;
pub use sheet::{Sheet, Step};
pub use store::Store;
