//! Makes checks and gives verdicts. A [`Checker`] makes one check, and a [`Player`] plays one case.

mod attempt;
mod checker;
mod player;
mod verifiers;

pub use checker::{Before, Checker, Made, Role, Status};
pub use player::{Played, Player, Rules, Testimony, why_it_failed};
pub use verifiers::Sessions;
