//! The loop's files under `.ralph/`, which it shares with agentic-loop.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::files;
use super::halt::{About, Result};

pub const FOLDER: &str = ".ralph";
const FAILURE_LINES: usize = 200;

/// Which of the two plans the loop works on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PlanKind {
    Acceptance,
    Chaos,
}

impl PlanKind {
    pub const BOTH: [Self; 2] = [Self::Acceptance, Self::Chaos];

    /// The name of its folder, and of its settings in config.json.
    pub fn name(self) -> &'static str {
        match self {
            Self::Acceptance => "uat",
            Self::Chaos => "chaos",
        }
    }
}

pub struct LoopFiles {
    pub plan: PathBuf,
    pub guide: PathBuf,
    pub progress: PathBuf,
    pub screenshots: PathBuf,
    pub test_output: PathBuf,
    last_failure: PathBuf,
}

impl LoopFiles {
    pub fn new(root: &Path, plan_kind: PlanKind) -> Self {
        let folder = root.join(FOLDER).join(plan_kind.name());
        Self {
            plan: folder.join("plan.json"),
            guide: folder.join("UAT-PROMPT.md"),
            progress: folder.join("progress.txt"),
            screenshots: folder.join("screenshots"),
            test_output: folder.join("last_test_output.log"),
            last_failure: folder.join("last_failure.txt"),
        }
    }

    pub fn log(&self, subject: &str, line: &str) -> Result<()> {
        files::make_room_for(&self.progress)?;
        let entry = format!("[{}] {subject} {line}\n", now());
        let file = OpenOptions::new().create(true).append(true).open(&self.progress);
        file.and_then(|mut it| it.write_all(entry.as_bytes())).about(&self.progress)
    }

    /// Keeps the reason and the end of the output, for the case's next attempt.
    pub fn keep_failure(&self, id: &str, reason: &str, output: &str) -> Result<()> {
        let output = last_lines(output, FAILURE_LINES - 1);
        files::write(&self.last_failure, format!("{id}: {reason}\n{output}\n"))
    }

    /// The last failure, if it was this case's.
    pub fn failure(&self, id: &str) -> String {
        let text = fs::read_to_string(&self.last_failure).unwrap_or_default();
        if text.lines().next().is_some_and(|it| it.contains(id)) { text } else { String::new() }
    }

    pub fn forget_failure(&self) -> Result<()> {
        files::remove(&self.last_failure)
    }
}

pub fn config_path(root: &Path) -> PathBuf {
    root.join(FOLDER).join("config.json")
}

pub fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

pub fn last_lines(text: &str, count: usize) -> String {
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}
