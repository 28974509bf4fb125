//! The one table of exit codes.

/// How `uat` ends. When several apply, the greatest wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// At least one case passed and none failed.
    Passed,
    /// A case failed, or none passed.
    Failed,
    /// Bad usage, configuration, recipe or plugin. The app was not started.
    Usage,
    /// The app or a service did not start, died, or could not be stopped.
    App,
    /// The harness could not finish.
    Harness,
    /// One of the codes that `uat gate` shares with BMAD+.
    Gate(u8),
    /// Ended by this signal.
    Signal(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::App => 3,
            Self::Harness => 4,
            Self::Gate(code) => code,
            Self::Signal(number) => 128_u8.saturating_add(number),
        }
    }
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        exit.code().into()
    }
}
