//! Why a request to a plugin got no useful answer.

use uat_plugin_api::{ErrorKind, Evidence};

#[derive(Debug, Clone)]
pub struct CallError {
    pub kind: ErrorKind,
    pub message: String,
    pub evidence: Box<Evidence>,
    /// The plugin itself failed, and this connection is of no more use.
    pub fatal: bool,
}

impl CallError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), evidence: Box::default(), fatal: false }
    }

    /// Whether a probe that gave this is worth another try.
    pub fn may_pass(&self) -> bool {
        !self.fatal && matches!(self.kind, ErrorKind::Unavailable | ErrorKind::Timeout)
    }
}
