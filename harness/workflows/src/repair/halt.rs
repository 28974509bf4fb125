//! Why the loop cannot go on.

use std::io;
use std::path::Path;

use uat_lang::source::{Diagnostic, Diagnostics};
use uat_process::interrupt;
use uat_record::Exit;

pub type Result<T, E = Halt> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Halt {
    pub exit: Exit,
    pub found: Diagnostics,
}

impl Halt {
    pub(super) fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, found: Diagnostic::error(message).into() }
    }

    /// Something that the user has to put right.
    pub(super) fn refusal(message: impl Into<String>, help: impl Into<String>) -> Self {
        Diagnostic::error(message).help(help).into()
    }

    pub(super) fn if_interrupted() -> Result<()> {
        let halt = |number| Self::new(Exit::Signal(number), "interrupted");
        interrupt::signal().map(halt).map_or(Ok(()), Err)
    }

    /// Says how to go on, if a signal was the cause.
    pub(super) fn with_resume_hint(self, hint: &str) -> Self {
        match self.exit {
            Exit::Signal(_) => Self::new(self.exit, format!("interrupted; {hint}")),
            _ => self,
        }
    }
}

impl From<Diagnostics> for Halt {
    fn from(found: Diagnostics) -> Self {
        Self { exit: Exit::Usage, found }
    }
}

impl From<Diagnostic> for Halt {
    fn from(error: Diagnostic) -> Self {
        Diagnostics::from(error).into()
    }
}

/// Names the file that an I/O error is about.
pub(super) trait About<T> {
    fn about(self, path: &Path) -> Result<T>;
}

impl<T> About<T> for io::Result<T> {
    fn about(self, path: &Path) -> Result<T> {
        self.map_err(|error| Halt::new(Exit::Harness, format!("{}: {error}", path.display())))
    }
}
