//! Why a verifier could not observe.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Evidence;

/// A verifier could not observe at all. The case errs, whatever it expected.
///
/// `?` turns any standard error into one, with its causes. `.map_err(Error::unavailable)` and its
/// like take anything that can be displayed, and give it a kind.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Error {
    /// The sort of cause.
    pub kind: ErrorKind,
    /// What happened, and what to do about it.
    pub message: String,
    /// The extras for the report.
    #[serde(flatten)]
    pub evidence: Box<Evidence>,
}

/// The sorts of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The check ran out of time.
    Timeout,
    /// The system behind the verifier, or a tool that it needs, cannot be reached.
    Unavailable,
    /// A read-only check tried to write.
    ReadOnly,
    /// The settings, the text or the parameters make no sense.
    Invalid,
    /// The verifier does not do this.
    Unsupported,
    /// The check's own parameters bar it from going where it leads, so nothing was sent there.
    OutOfBounds,
    /// Anything else.
    #[serde(other)]
    Other,
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), evidence: Box::default() }
    }

    /// See [`ErrorKind::Timeout`].
    pub fn timeout(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Timeout, message)
    }

    /// See [`ErrorKind::Unavailable`].
    pub fn unavailable(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    /// See [`ErrorKind::ReadOnly`].
    pub fn read_only(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::ReadOnly, message)
    }

    /// See [`ErrorKind::Invalid`].
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// See [`ErrorKind::Other`].
    pub fn other(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, message)
    }

    /// Adds the extras for the report, such as the output so far.
    #[must_use]
    pub fn with(mut self, evidence: Evidence) -> Self {
        *self.evidence = evidence;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// `Error` does not implement `std::error::Error` itself, which is what allows this.
impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |it| it.source()) {
            let cause = cause.to_string();
            // Many errors show their cause already.
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::other(message)
    }
}
