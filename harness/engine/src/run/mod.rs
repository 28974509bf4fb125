//! A whole run: starts the app, has jobs play the plan, stops the app, and stores what happened.

mod autosave;
mod drive;
mod execute;
mod held_checks;
mod job;
mod likely_secrets;
mod preview;
mod random_words;
mod resets;
mod round;
mod saves;
mod schedule;
mod session;
mod uncaptured;
pub mod up;
mod watch;

pub use drive::drive;
pub use execute::{Options, execute};
pub use saves::Saves;
pub use watch::WatchSession;
