//! Lets whoever starts a run choose which of its checks are made, and which of those count.

use std::fmt::Debug;

use uat_lang::recipe::Check;

use super::CheckOutcome;
use crate::plan::Prepared;
use crate::scope::Scope;

pub trait Screen: Debug + Send + Sync {
    /// Asked when the check is due.
    fn treat(&self, check: &Check, at: Position, prepared: &Prepared, scope: &Scope) -> Treatment;

    /// Told of that check, if it was made.
    fn saw(&self, outcome: &CheckOutcome);

    /// Whether a setup or a teardown goes on after a failure, and fails nothing.
    fn excuses_fixtures(&self) -> bool;
}

/// Where a check stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Setup,
    Scenario,
    Verify,
    Teardown,
}

/// Unless a check is judged or holds, a made-up value stands in for what it would have captured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Judged,
    /// It is made, and fails no case.
    Excused,
    LeftOut,
}
