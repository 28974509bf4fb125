//! Makes checks and gives verdicts. A [`Checker`] makes one check, and a [`Player`] plays one case.

mod alone;
mod attempt;
mod before;
mod checker;
mod player;
mod repeat;
mod residents;
mod screen;
mod snapshot;
mod verdict;
mod verifiers;
mod walk;

pub use checker::{Before, Breach, CheckOutcome, CheckStatus, Checker, Role};
pub use player::{Played, Player, why_it_failed};
pub(crate) use residents::{LONGEST_FAILURE, MOST_FAILURES, session_key};
pub use screen::{Position, Screen, Treatment};
pub use snapshot::Snapshot;
pub use verdict::{Rules, Testimony};
pub use verifiers::Sessions;
pub use walk::{OnFailure, Turn, walk};
