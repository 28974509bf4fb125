//! What a verifier adds for the person who reads the report.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::coverage::Covered;

/// The optional extras of an [`Observation`](crate::Observation) or an [`Error`](crate::Error).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Evidence {
    /// A line that a person can paste into a shell to see the same thing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// What that line would print. Give it whole: the harness masks it and then shortens it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// Files written under [`Context::artifacts`](crate::Context::artifacts).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<PathBuf>,
    /// Values to mask in all output. Those shorter than 8 characters are not masked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    /// Fields of the observation that were cut at a size limit. Judging one fails.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub truncated: Vec<String>,
    /// Fields that are absent because what they come from could not be read, each with the reason:
    /// `json` for a body that is not JSON, say. Judging a name below one fails.
    /// `messages[*].json` speaks of those items of a list that lack the field.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unread: BTreeMap<String, String>,
    /// Which names the observation can have, so that no other passes `not exists`: for each type,
    /// the type of each field. `$` is the observation's type. As a field, `*` is any other name and
    /// `[]` a list's items. A type that is not listed may hold anything.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub field_types: BTreeMap<String, BTreeMap<String, String>>,
    /// Remarks for the transcript.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The declared items that the check met: see [`coverage`](crate::coverage).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub covers: Vec<Covered>,
}

impl Evidence {
    /// No extras.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the line that a person can paste.
    #[must_use]
    pub fn command(mut self, line: impl Into<String>) -> Self {
        self.command = Some(line.into());
        self
    }

    /// Sets the output to show.
    #[must_use]
    pub fn output(mut self, text: impl Into<String>) -> Self {
        self.output = Some(text.into());
        self
    }

    /// Adds a file that was written under [`Context::artifacts`](crate::Context::artifacts).
    #[must_use]
    pub fn attachment(mut self, file: impl Into<PathBuf>) -> Self {
        self.attachments.push(file.into());
        self
    }

    /// Adds a value to mask.
    #[must_use]
    pub fn secret(mut self, value: impl Into<String>) -> Self {
        self.secrets.push(value.into());
        self
    }

    /// Says why `field` is absent: what it comes from could not be read.
    #[must_use]
    pub fn unread(mut self, field: impl Into<String>, why: impl Into<String>) -> Self {
        self.unread.insert(field.into(), why.into());
        self
    }

    /// Adds a remark.
    #[must_use]
    pub fn note(mut self, remark: impl Into<String>) -> Self {
        self.notes.push(remark.into());
        self
    }
}
