//! A repository with a tiny app, and an agent that follows a test's scripts.
//!
//! The app is calc.sh. Its `negate` works; its `double` and `square` have bugs.

use std::path::Path;
use std::process::Child;

use serde_json::{Value, json};
use uat_tests::{Ran, Sandbox, wait_until};

pub const CALC: &str = "case $1 in
negate) echo $((0 - $2)) ;;
double) echo $(($2 + 2)) ;;
square) echo $(($2 * 3)) ;;
esac
";
pub const PLAN: &str = ".ralph/uat/plan.json";
pub const TEST: &str = "recipes/UAT-001.toml";
pub const WEB_APP: &str =
    "[app]\nstart = 'python3 server.py'\nenv = { PORT = '{{port}}' }\nready_timeout = '2m'";

pub const OVER_HTTP: &str = "id = 'web'\ntitle = 'Web'\n[[steps]]\nid = 'a'\ntitle = 'Doubles'\n\
    [[steps.scenario]]\nkind = 'http'\ntext = 'GET /21'\nexpect = ['status == 200', 'body == \"42\"']";

pub struct Rig {
    pub repo: Sandbox,
    /// The agent's scripts and prompts, outside the repository.
    pub scripts: Sandbox,
}

/// A recipe that expects `calc.sh OPERATION 5` to print `result`.
pub fn recipe(operation: &str, result: i32) -> String {
    format!(
        "id = '@CASE@'\ntitle = 'Calculates'\n[[steps]]\nid = 'five'\ntitle = 'Of five'\n\
         [[steps.scenario]]\nkind = 'command'\ntext = 'sh calc.sh {operation} 5'\n\
         expect = ['exit_code == 0', 'stdout == \"{result}\"']\n"
    )
}

/// An approved plan with a case for each test file.
pub fn plan(files: &[&str]) -> Value {
    let case = |(index, file): (usize, &&str)| {
        let id = format!("UAT-00{}", index + 1);
        json!({"id": id, "title": "It calculates", "category": "data", "testFile": file,
               "assertions": [{"input": "5", "expected": "the result"}], "passes": false})
    };
    let cases: Vec<_> = files.iter().enumerate().map(case).collect();
    json!({"testSuite": {"name": "Calc", "reviewedAt": "2026-01-01T00:00:00Z"}, "testCases": cases})
}

impl Rig {
    /// `settings` continues the `[loop]` table. Nothing is committed yet.
    pub fn new(settings: &str) -> Self {
        let scripts = Sandbox::new()
            .file("agent.sh", include_str!("agent.sh"))
            .file("turns", "")
            .file("negate", recipe("negate", -5))
            .file("double", recipe("double", 10))
            .file("square", recipe("square", 25));
        let folder = scripts.root().display();
        let repo = Sandbox::new()
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .file("calc.sh", CALC)
            .file(
                "uat.toml",
                format!("[loop]\nagent = ['sh', '{folder}/agent.sh', '{folder}']\n{settings}\n"),
            );
        let rig = Self { repo, scripts };
        rig.sh("git init -q -b main && git config user.name Test && git config user.email test@example.test");
        rig
    }

    /// With a plan of one recipe case for each operation, whose test the agent writes and whose
    /// bug it fixes, unless scripted otherwise.
    pub fn cases(self, operations: &[&str]) -> Self {
        let files: Vec<_> =
            (1..=operations.len()).map(|n| format!("recipes/UAT-00{n}.toml")).collect();
        for (index, operation) in operations.iter().enumerate() {
            self.scripts
                .write(&format!("red-UAT-00{}.sh", index + 1), format!("write_test {operation}"));
            self.scripts
                .write(&format!("green-UAT-00{}.sh", index + 1), format!("fix {operation}"));
        }
        self.planned(&files.iter().map(String::as_str).collect::<Vec<_>>())
    }

    pub fn planned(self, files: &[&str]) -> Self {
        self.file(PLAN, &plan(files).to_string())
    }

    pub fn file(self, path: &str, content: &str) -> Self {
        self.repo.write(path, content);
        self
    }

    pub fn web_app(self, factor: &str) -> Self {
        self.file("server.py", include_str!("server.py")).file("factor", factor)
    }

    /// Scripts a turn: `red-UAT-001` for every attempt, or `red-UAT-001.2` for the second.
    pub fn on(self, turn: &str, script: &str) -> Self {
        self.prepared(&format!("{turn}.sh"), script)
    }

    /// A file for the agent to copy.
    pub fn prepared(self, name: &str, content: &str) -> Self {
        self.scripts.write(name, content);
        self
    }

    pub fn committed(self) -> Self {
        self.sh("git add -A && git reset -q -- '*.ralph/*' && git commit -qm Start");
        self
    }

    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let output = self.repo.command_for(Path::new("sh"), &["-ec", line]).output().unwrap();
        self.repo.ran(&output).exits(0).stdout.trim_end().to_owned()
    }

    pub fn run(&self, flags: &[&str]) -> Ran {
        self.repo.uat(&[&["loop"], flags].concat())
    }

    /// Starts the loop, and returns once the agent has called `hold`.
    pub fn start_until_held(&self) -> Child {
        let mut child = self.repo.command(&["loop"]).spawn().unwrap();
        wait_until("the agent holds", || {
            assert_eq!(child.try_wait().unwrap(), None, "the loop has ended");
            self.scripts.path("held").exists()
        });
        child
    }

    pub fn finish(&self, child: Child) -> Ran {
        self.repo.ran(&child.wait_with_output().unwrap())
    }

    pub fn plan(&self) -> Value {
        serde_json::from_str(&self.repo.read(PLAN)).unwrap()
    }

    pub fn case(&self, index: usize) -> Value {
        self.plan()["testCases"][index].take()
    }

    /// The agent's turns so far, with spaces between.
    pub fn turns(&self) -> String {
        self.scripts.read("turns").trim_end().replace('\n', " ")
    }

    #[track_caller]
    pub fn was_told(&self, turn: &str, text: &str) {
        let prompt = self.scripts.read(&format!("{turn}.prompt"));
        assert!(prompt.contains(text), "no {text:?} in the prompt of {turn}:\n{prompt}");
    }

    /// The files that differ between main and HEAD, with spaces between.
    pub fn changed(&self) -> String {
        self.sh("git diff --name-only main HEAD").replace('\n', " ")
    }

    #[track_caller]
    pub fn is_clean(&self) {
        assert_eq!(self.sh("git status --porcelain -- . ':!*.ralph/*'"), "");
    }

    /// Everything that the loop has saved on undoing it.
    pub fn saved(&self) -> String {
        self.sh("find .git/uat-loop/undone -type f -exec cat {} +")
    }
}
