//! What is recorded about one case. These types are stored in `run.json` and `events.jsonl`.
//!
//! A stored type only ever gains optional fields. It holds no float, since serde cannot read one
//! through `flatten` or a tag while serde_json keeps numbers exact.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Reason, Verdict};

/// The recipe id of the cases that uat.toml and the harness itself contribute.
pub const OWN_RECIPE: &str = "uat";

/// `recipe-id/step-id` or `US-001`, with `[n]` behind it for a row of `each`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CaseId(Arc<str>);

impl CaseId {
    pub fn new(id: &str) -> Self {
        Self(id.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id without its recipe: `step-id` or `US-001`.
    pub fn short(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(_, short)| short)
    }
}

impl fmt::Display for CaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CaseKind {
    Step,
    Story,
    Setup,
    Teardown,
    /// Stands for trouble that no planned case carries, so that no report reads as green.
    Harness,
}

impl CaseKind {
    /// Whether such a case stands for something that was promised, as a setup does not.
    pub fn is_promise(self) -> bool {
        matches!(self, Self::Step | Self::Story)
    }
}

/// A place in a user's file. The path is relative to the project's root, where it lies under it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A place with its line of text, to show beside a failure.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quote {
    pub place: Place,
    /// The line, or of a very long one the part from the place on.
    pub line: String,
    /// Where the place is in `line`, from 0, if the line's start was cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    /// How many characters to underline, from the place's column.
    pub width: u32,
}

/// What is known about a case before it runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseInfo {
    pub id: CaseId,
    pub kind: CaseKind,
    /// The recipe's id; `uat` for the cases of uat.toml and of the harness.
    pub recipe: Arc<str>,
    /// A step's title, or a story's text.
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<String>,
}

/// A case and how it came out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    #[serde(flatten)]
    pub info: Arc<CaseInfo>,
    pub verdict: Verdict,
    pub reason: Option<Reason>,
    /// Why, in a line that is never empty and does not repeat the reason.
    pub rationale: String,
    /// When the case began, counted from the run's start.
    pub started_ms: u64,
    pub duration_ms: u64,
    /// The job that played it, from 0.
    #[serde(default)]
    pub job: u32,
    /// Whether the verdict rests on what a person saw.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub human_observed: bool,
    /// Whether it passed without a part that needs a person, under `--skip-manual`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub part_left_out: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CheckRecord>,
    /// Remarks, such as what `--skip-manual` left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Why `--prove` could not try the case. A note says so too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unprovable: Option<String>,
    /// What the app wrote during the case; of a long log, both ends.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub app_log: String,
}

impl CaseResult {
    /// A result with no checks: a pass without a reason, else the reason's verdict.
    pub fn new(info: Arc<CaseInfo>, reason: Option<Reason>, rationale: impl Into<String>) -> Self {
        Self {
            info,
            verdict: reason.map_or(Verdict::Pass, Reason::verdict),
            reason,
            rationale: rationale.into(),
            started_ms: 0,
            duration_ms: 0,
            job: 0,
            human_observed: false,
            part_left_out: false,
            checks: Vec::new(),
            notes: Vec::new(),
            unprovable: None,
            app_log: String::new(),
        }
    }

    /// Gives the case another verdict, and keeps its evidence.
    pub fn overrule(&mut self, reason: Reason, rationale: impl Into<String>) {
        (self.verdict, self.reason) = (reason.verdict(), Some(reason));
        (self.rationale, self.human_observed) = (rationale.into(), false);
        self.part_left_out = false;
    }

    /// The reason and the rationale in one line: `EXPECTATION: status == 200; saw 404`.
    pub fn summary(&self) -> String {
        match self.reason {
            Some(reason) => format!("{reason}: {}", self.rationale),
            None => self.rationale.clone(),
        }
    }
}

/// The part that a check plays in its case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// A verify, made ahead of the scenario for comparison. It is not judged.
    Before,
    Scenario,
    Verify,
}

/// What stood behind a check's being read-only.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReadOnly {
    /// The verifier, or the system behind it, refused writes.
    Enforced,
    /// The recipe's author was trusted not to write.
    #[serde(other)]
    Trusted,
}

/// One check as it was made; of a repeated check, the last attempt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckRecord {
    pub phase: Phase,
    pub kind: Arc<str>,
    /// A line that a person can paste to see the same thing.
    pub command: String,
    /// A command's own; for other kinds 0 when the verifier observed and 1 when it could not.
    pub exit_code: i64,
    /// At most 50 lines, around what the expectations looked at.
    pub output: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub output_truncated: bool,
    /// What stood behind the check's being read-only; absent when it was free to write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read_only: Option<ReadOnly>,
    pub attempts: u32,
    pub duration_ms: u64,
    /// The expectations that held.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Failure>,
    /// Why the verifier could not observe.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<CheckError>>,
    /// Paths relative to the run's folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// An expectation that did not hold, or a capture that found nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// `json.total == 2400`, with the placeholders filled.
    pub expected: String,
    /// `"2400" (string)`.
    pub seen: String,
    /// Where two structures or long texts differ, a line each.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub diff: String,
    pub quote: Quote,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckError {
    /// May run to several lines, with a plugin's last words.
    pub message: String,
    pub quote: Quote,
}

/// A duration as it is stored.
pub fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
