//! Runs one test file, whatever its runner, and says what that showed.

mod detect;
mod external;
pub mod recipe;
mod reports;

pub use detect::{Runner, objection, package, python, usual_command};

use uat_record::CheckRecord;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestResult {
    /// At least one test ran, and every one passed.
    Passed,
    /// The test works, and the app does not do what it asserts.
    Failed,
    /// The test itself does not work: its syntax, its imports, its recipe.
    Broken,
    /// A test was skipped, or none ran.
    NotRun,
    /// The app could not be built or started.
    NoApp,
}

/// One run of a test file. Its texts are masked.
#[derive(Debug, Clone)]
pub struct TestRun {
    pub result: TestResult,
    /// What happened, in a line.
    pub summary: String,
    pub output: String,
    /// How many tests the runner reported.
    pub tests: usize,
    /// The evidence, for the transcript.
    pub checks: Vec<CheckRecord>,
    pub duration_ms: u64,
}

impl TestRun {
    pub fn new(result: TestResult, summary: impl Into<String>, output: impl Into<String>) -> Self {
        let (summary, output) = (summary.into(), output.into());
        Self { result, summary, output, tests: 0, checks: Vec::new(), duration_ms: 0 }
    }

    pub fn passed(&self) -> bool {
        self.result == TestResult::Passed
    }

    /// Sums up the tests of a file. One that is broken or skipped outweighs one that failed, since
    /// no fix to the app could make such a file pass.
    fn of(tests: &[(TestResult, String)]) -> Self {
        let order = [TestResult::NoApp, TestResult::Broken, TestResult::NotRun, TestResult::Failed];
        let worst = order.iter().find_map(|wanted| tests.iter().find(|it| it.0 == *wanted));
        let test_run = match worst {
            Some((result, summary)) => Self::new(*result, summary, ""),
            None if tests.is_empty() => Self::new(TestResult::NotRun, "no test ran", ""),
            None => Self::new(TestResult::Passed, format!("{} passed", tests.len()), ""),
        };
        Self { tests: tests.len(), ..test_run }
    }
}

pub fn shell_line(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| uat_shell::quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}
