//! What can be wrong with the text of a check.

use std::fmt;

/// A placeholder that cannot be filled, or a condition that cannot be judged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Unbound {
    /// The variable that has no value, or the expression that has none.
    pub name: String,
    /// What went wrong with the expression. It may quote values, so mask it.
    pub cause: Option<String>,
}

impl Unbound {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), cause: None }
    }

    pub fn because(name: &str, cause: String) -> Self {
        Self { name: name.to_owned(), cause: Some(cause) }
    }
}

impl fmt::Display for Unbound {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.cause {
            Some(cause) => f.write_str(cause),
            None => write!(f, "the variable `{}` has no value", self.name),
        }
    }
}

/// An expectation, capture or duration that cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub message: String,
    /// What to write instead.
    pub help: Option<String>,
}

impl SyntaxError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None }
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
