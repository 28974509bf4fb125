//! Makes checks and gives verdicts. A [`Checker`] makes one check, and a [`Player`] plays one case.

mod alone;
mod attempt;
mod before;
mod checker;
mod player;
mod repeat;
mod residents;
mod snapshot;
mod verdict;
mod verifiers;
mod walk;

pub use checker::{Before, Breach, CheckOutcome, CheckStatus, Checker, Role};
pub use player::{Played, Player, why_it_failed};
pub(crate) use residents::{LONGEST_FAILURE, MOST_FAILURES, session_key};
pub use snapshot::Snapshot;
pub use verdict::{Position, Rules, Testimony, Treatment};
pub use verifiers::Sessions;
pub use walk::{OnFailure, Turn, walk};
