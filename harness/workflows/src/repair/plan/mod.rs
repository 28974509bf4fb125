//! plan.json: the cases and how far each has got. Unknown keys and their order survive.

mod read;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use uat_lang::check::Masker;
use uat_lang::source::Diagnostics;

use super::files;
use super::halt::Result;

/// The keys that say how a case's attempts went, and those that say what was committed for it.
const ATTEMPTS: [&str; 6] =
    ["outcome", "skipped", "redRetries", "greenRetries", "retryCount", "attention"];
const WORK_DONE: [&str; 2] = ["fixedFiles", "beforeTest"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    AlreadyWorking,
    Fixed,
    DocumentedBug,
    GaveUp,
}

/// What the agent is to do next for a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LoopPhase {
    /// Write the test.
    Red,
    /// A failing test exists: fix the app. The file calls this `"phase": "red"`, after the test.
    Green,
}

impl LoopPhase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Red => "red",
            Self::Green => "green",
        }
    }
}

/// A case as it stood when it was read from the plan.
#[derive(Debug, Clone)]
pub struct Case {
    index: usize,
    pub id: String,
    pub title: String,
    pub category: String,
    /// Relative to the project's folder.
    pub test_file: PathBuf,
    pub phase: LoopPhase,
    pub finished: bool,
    /// None for an open case, and for one that agentic-loop finished without giving it up.
    pub outcome: Option<Outcome>,
    pub failures: u64,
    pub attention: Vec<String>,
    pub fixed_files: Vec<String>,
    /// The commit that came before the one with its test.
    pub before_test: Option<String>,
    pub json: Value,
}

impl Case {
    /// Whether the plan says that its test passes. Only running the test shows that it does.
    pub fn is_said_to_pass(&self) -> bool {
        self.finished && !matches!(self.outcome, Some(Outcome::DocumentedBug | Outcome::GaveUp))
    }

    /// Whether the loop is done with it, although its test is missing or fails.
    pub fn is_set_aside(&self) -> bool {
        self.finished && !self.is_said_to_pass()
    }

    pub fn status(&self) -> &'static str {
        match (self.outcome, self.phase) {
            (Some(Outcome::AlreadyWorking), _) => "already working",
            (Some(Outcome::Fixed), _) => "fixed",
            (Some(Outcome::DocumentedBug), _) => "documented bug",
            (Some(Outcome::GaveUp), _) => "given up",
            (None, _) if self.finished => "finished",
            (None, LoopPhase::Red) => "needs a test",
            (None, LoopPhase::Green) => "needs a fix",
        }
    }
}

pub struct Plan {
    path: PathBuf,
    /// Has passed [`read::check`].
    json: Value,
}

impl Plan {
    /// Reads and validates a plan. Warnings go to `found`.
    pub fn read(path: &Path, root: &Path, found: &mut Diagnostics) -> Result<Self, Diagnostics> {
        Ok(Self { path: path.to_owned(), json: read::check(path, root, found)? })
    }

    pub fn save(&self) -> Result<()> {
        files::write(&self.path, format!("{:#}\n", self.json))
    }

    pub fn cases(&self) -> Vec<Case> {
        let count = self.json["testCases"].as_array().map_or(0, Vec::len);
        (0..count).map(|index| self.case(index)).collect()
    }

    fn case(&self, index: usize) -> Case {
        let json = &self.json["testCases"][index];
        let text = |key: &str| json[key].as_str().unwrap_or_default().to_owned();
        let list = |key: &str| Vec::deserialize(&json[key]).unwrap_or_default();
        let skipped = json["skipped"] == true;
        let finished = skipped || json["passes"] == true;
        let outcome = if finished { Outcome::deserialize(&json["outcome"]).ok() } else { None };
        Case {
            index,
            id: text("id"),
            title: text("title"),
            category: text("category"),
            test_file: read::normalise(&text("testFile")),
            phase: if json["phase"] == "red" { LoopPhase::Green } else { LoopPhase::Red },
            finished,
            outcome: if skipped { Some(Outcome::GaveUp) } else { outcome },
            failures: count(json, "redRetries") + count(json, "greenRetries"),
            attention: list("attention"),
            fixed_files: list("fixedFiles"),
            before_test: json["beforeTest"].as_str().map(str::to_owned),
            json: json.clone(),
        }
    }

    /// A text of `testSuite`.
    pub fn suite(&self, key: &str) -> Option<&str> {
        self.json["testSuite"][key].as_str().filter(|it| !it.is_empty())
    }

    pub fn set_suite(&mut self, key: &str, value: impl Into<Value>) {
        self.json["testSuite"][key] = value.into();
    }

    pub fn set(&mut self, case: &Case, key: &str, value: impl Into<Value>) {
        self.json["testCases"][case.index][key] = value.into();
    }

    /// Forgets whatever progress a newly written plan claims.
    pub fn start_afresh(&mut self) {
        for case in self.cases() {
            self.reopen(&case);
            self.remove(&case, &WORK_DONE);
            self.set(&case, "phase", Value::Null);
        }
        if let Some(suite) = self.json["testSuite"].as_object_mut() {
            suite.retain(|key, _| key != "reviewedAt" && key != "branch");
        }
        self.set_suite("status", "planned");
        self.set_suite("generatedAt", super::state::now());
    }

    /// Makes a case open again, in the phase that it had reached and with no failed attempts.
    pub fn reopen(&mut self, case: &Case) {
        self.remove(case, &ATTEMPTS);
        self.set(case, "passes", false);
    }

    fn remove(&mut self, case: &Case, names: &[&str]) {
        if let Some(keys) = self.json["testCases"][case.index].as_object_mut() {
            keys.retain(|key, _| !names.contains(&key.as_str()));
        }
    }

    /// Hides the secrets that the agent has copied into the plan.
    pub fn mask(&mut self, masker: &Masker) {
        let mut values = vec![&mut self.json];
        while let Some(value) = values.pop() {
            match value {
                Value::String(text) => masker.mask_in_place(text),
                Value::Array(items) => values.extend(items),
                Value::Object(keys) => {
                    let prose =
                        keys.iter_mut().filter(|(key, _)| *key != "id" && *key != "testFile");
                    values.extend(prose.map(|(_, value)| value));
                }
                _ => {}
            }
        }
    }

    /// Counts a failed attempt, and returns how many the case has had.
    pub fn count_failure(&mut self, case: &Case) -> u64 {
        for phase in [LoopPhase::Red, LoopPhase::Green] {
            let key = format!("{}Retries", phase.name());
            self.set(case, &key, count(&case.json, &key) + u64::from(phase == case.phase));
        }
        self.set(case, "retryCount", case.failures + 1);
        case.failures + 1
    }

    pub fn finish(&mut self, case: &Case, outcome: Outcome) {
        self.set(case, "passes", true);
        match outcome {
            Outcome::AlreadyWorking | Outcome::Fixed => self.set(case, "phase", Value::Null),
            Outcome::GaveUp => self.set(case, "skipped", true),
            Outcome::DocumentedBug => {}
        }
        self.set(case, "outcome", serde_json::json!(outcome));
    }

    /// Notes something for a person to look at.
    pub fn flag(&mut self, case: &Case, note: String) {
        let mut notes = self.case(case.index).attention;
        if !notes.contains(&note) {
            notes.push(note);
        }
        self.set(case, "attention", notes);
    }
}

fn count(case: &Value, key: &str) -> u64 {
    case[key].as_u64().unwrap_or(0)
}
