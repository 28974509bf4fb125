//! The red/green loop: a coding agent plans cases, writes a test for each and fixes the app, under
//! rules that are enforced here and never taken on the agent's word.

mod agent;
mod depth;
mod discover;
mod feed;
mod files;
mod green;
mod halt;
mod lines;
mod lock;
mod plan;
mod prompt;
mod protected;
mod reach;
mod red;
mod regression;
mod report;
mod review;
mod runner;
mod session;
mod settings;
mod signs;
mod source;
mod start;
mod state;
mod summary;
mod test_host;
mod work;
mod workspace;

use std::fmt::Display;

pub use halt::Halt;
pub use lock::ask_to_stop;
pub use start::{LoopResult, run};
pub use state::PlanKind;
pub use summary::LoopSummary;

/// What the command line asks of the loop.
#[derive(Debug, Clone)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Options {
    pub plan_kind: PlanKind,
    pub plan_only: bool,
    pub review: bool,
    pub yes: bool,
    pub no_fix: bool,
    /// Takes up the cases that were given up or documented.
    pub retry: bool,
    pub quiet: bool,
    /// Ids and categories.
    pub focus: Vec<String>,
    pub max_attempts: Option<u64>,
}

impl Options {
    /// The command line that goes on with the same work.
    fn command(&self) -> String {
        let mut words = vec!["uat", "loop"];
        words.extend((self.plan_kind == PlanKind::Chaos).then_some("--chaos"));
        words.extend(self.plan_only.then_some("--plan-only"));
        words.extend(self.no_fix.then_some("--no-fix"));
        words.extend(self.focus.iter().flat_map(|term| ["--focus", term]));
        runner::shell_line(&words)
    }

    fn resume_hint(&self) -> String {
        format!("`{}` resumes", self.command())
    }
}

/// Why an attempt failed.
struct AttemptFailure {
    reason: String,
    /// What the next attempt gets to read.
    output: String,
}

impl AttemptFailure {
    fn new(reason: impl Into<String>, output: impl Into<String>) -> Self {
        Self { reason: reason.into(), output: output.into() }
    }
}

/// `a, b, c`, with a count in place of all but the first ten.
fn listing(names: impl IntoIterator<Item = impl Display>) -> String {
    let mut names = names.into_iter();
    let shown = names.by_ref().take(10).map(|it| it.to_string()).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
