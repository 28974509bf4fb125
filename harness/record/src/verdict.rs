//! Verdicts and their reasons.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Waive,
    Skip,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a case did not pass. A waived case has the reason `Unverifiable`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Reason {
    Expectation,
    Unverifiable,
    Vacuous,
    /// The verdict varied under `--repeat`.
    Flaky,
    /// It had to be played, and `exclude` left it out.
    Excluded,
    VerifierError,
    Timeout,
    AppStartupFailed,
    AppExited,
    /// The app or a service outlived its stop.
    AppStopFailed,
    /// The harness failed, or was killed, before the run's end.
    RunIncomplete,
    Blocked,
    Interrupted,
    FailFast,
    Optional,
    Manual,
    /// Its `if` was false.
    Condition,
    /// It has `known_bug`, and failed an expectation.
    KnownBug,
    /// It has `known_bug`, and passed.
    Fixed,
    /// A service saw something go wrong, such as a stray request, when no case was left to fail.
    AfterLastCase,
}

impl Reason {
    /// The verdict that goes with this reason, unless a waiver is in force.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Blocked
            | Self::Interrupted
            | Self::FailFast
            | Self::Optional
            | Self::Manual
            | Self::Condition
            | Self::KnownBug => Verdict::Skip,
            _ => Verdict::Fail,
        }
    }

    /// Whether the case was kept from being played to a verdict of its own.
    pub fn is_unplayed(self) -> bool {
        matches!(self, Self::Blocked | Self::Interrupted | Self::FailFast)
    }

    /// Whether the case could not be observed, as against seen to be wrong: JUnit's `<error>`.
    pub fn is_error(self) -> bool {
        self.verdict() == Verdict::Fail
            && !matches!(
                self,
                Self::Expectation
                    | Self::Unverifiable
                    | Self::Vacuous
                    | Self::Flaky
                    | Self::Excluded
                    | Self::Fixed
                    | Self::AfterLastCase
            )
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
