//! The whole of a run, as `run.json` stores it and every report reads it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{CaseId, CaseResult, Coverage, Exit, Reason, Verdict};

/// The format of `run.json`.
pub const RUN_SCHEMA: &str = "uat/run/1";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    pub schema: String,
    #[serde(flatten)]
    pub run: RunInfo,
    pub url: Option<String>,
    pub duration_ms: u64,
    /// False when the run has no end event: it was killed, or is still going.
    pub finished: bool,
    /// The signal that cut the run short.
    pub signal: Option<u8>,
    pub exit_code: u8,
    pub summary: Summary,
    pub problems: Vec<Problem>,
    pub stops: Vec<Stop>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<Coverage>,
    /// Every planned case in the plan's order, then the harness's own.
    pub cases: Vec<Arc<CaseResult>>,
}

/// What is known about a run when it starts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a stored field of its own")]
pub struct RunInfo {
    pub id: String,
    pub uat_version: String,
    /// The plugins that the run's checks and services use.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plugins: Vec<PluginInfo>,
    /// RFC 3339.
    pub started_at: String,
    /// The project's folder.
    pub root: String,
    pub profile: Option<String>,
    pub shard: Option<Shard>,
    pub jobs: u32,
    /// The rounds of `--repeat`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<u32>,
    pub skip_manual: bool,
    pub prove: bool,
    /// Whether JUnit test cases carry a `file` attribute.
    pub junit_file: bool,
    /// The names of the logs in the run's folder: `app.log`, then each service's.
    pub logs: Vec<String>,
    /// Which of them belong to each job, where the jobs did not share one app.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub job_logs: Vec<Vec<String>>,
    pub recipes: Vec<RecipeInfo>,
    /// The project's requirements, where it has a document of them.
    pub requirements: Vec<RequirementInfo>,
    /// The cases that `exclude` left out.
    pub excluded: Vec<Excluded>,
    /// The stories that cover a requirement, and were not to be played in this run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absent_stories: Vec<AbsentStory>,
    /// Whether `absent_stories` is known to be complete.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub all_stories_known: bool,
}

impl RunInfo {
    /// The logs of the app that a job played against.
    pub fn logs_of(&self, job: u32) -> &[String] {
        self.job_logs.get(job as usize).unwrap_or(&self.logs)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
    /// Equal in the shards that divide one suite in one way.
    pub split: String,
    /// The commit that the project was at, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// How many cases the recipes of all the shards have together.
    #[serde(default)]
    pub total: usize,
    /// Where each of this shard's stands among those, from 0.
    #[serde(default)]
    pub places: Vec<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PluginInfo {
    pub name: String,
    pub version: String,
    pub built_in: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecipeInfo {
    pub id: Arc<str>,
    pub title: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequirementInfo {
    pub id: String,
    pub text: String,
    /// Why no story need cover it.
    pub excluded: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excluded {
    pub id: CaseId,
    /// The id or tag that matched.
    pub by: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AbsentStory {
    pub id: CaseId,
    pub requirements: Vec<String>,
    pub why: Absence,
}

/// Why a story is not in a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Absence {
    Excluded,
    OtherShard,
    /// `--focus`, `--failed` or the paths chose others.
    #[serde(other)]
    NotSelected,
}

/// Trouble with the app, a service or the harness itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub reason: Reason,
    pub message: String,
    /// The end of the log of the process concerned.
    #[serde(default)]
    pub log_tail: String,
}

impl Problem {
    /// The message's first line.
    pub fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or("unknown")
    }
}

/// How the app or a service was stopped.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stop {
    /// `app`, or the service's name.
    pub name: String,
    /// Whether it outlasted its grace and took SIGKILL.
    pub killed: bool,
    pub duration_ms: u64,
    /// Anything else that the user should know, such as a `stop` command that failed.
    #[serde(default)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub passed: usize,
    pub failed: usize,
    pub waived: usize,
    pub skipped: usize,
}

impl Summary {
    pub fn add(&mut self, verdict: Verdict) {
        *match verdict {
            Verdict::Pass => &mut self.passed,
            Verdict::Fail => &mut self.failed,
            Verdict::Waive => &mut self.waived,
            Verdict::Skip => &mut self.skipped,
        } += 1;
    }
}

impl RunRecord {
    /// Works out the summary and the exit code from the rest.
    pub fn settle(&mut self) {
        self.summary = Summary::default();
        for case in &self.cases {
            self.summary.add(case.verdict);
        }
        self.exit_code = self.exit().code();
    }

    pub fn exit(&self) -> Exit {
        let failed = self.cases.iter().any(|case| case.verdict == Verdict::Fail);
        let passed =
            self.cases.iter().any(|it| it.verdict == Verdict::Pass && it.info.kind.is_promise());
        let empty_shard = self.run.shard.is_some() && self.cases.is_empty();
        let cases = if !failed && (passed || empty_shard) { Exit::Passed } else { Exit::Failed };
        let problems = self.problems.iter().map(|problem| match problem.reason {
            Reason::RunIncomplete => Exit::Harness,
            Reason::AfterLastCase => Exit::Failed,
            _ => Exit::App,
        });
        problems.chain(self.signal.map(Exit::Signal)).fold(cases, Exit::max)
    }
}
