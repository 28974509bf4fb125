//! Runs a test file with Playwright, Vitest, Jest, pytest or cargo.

use std::path::{Path, PathBuf};

use uat_lang::source::read_text;
use uat_process::Spawn;
use uat_record::{CheckRecord, Phase};
use uat_text::text;

use super::detect::{self, Runner};
use super::{TestResult, TestRun, reports, shell_line};
use crate::repair::halt::{About, Result};
use crate::repair::state::last_lines;
use crate::repair::test_host::TestHost;

const EVIDENCE_LINES: usize = 50;

/// How to run one file.
struct Invocation {
    folder: PathBuf,
    words: Vec<String>,
    /// The option that asks for a report at the path behind it.
    report_option: Option<&'static str>,
}

impl TestHost {
    pub(in crate::repair) fn run_external(
        &self,
        runner: Runner,
        file: &Path,
        variables: &[(&str, String)],
    ) -> Result<TestRun> {
        let Some(Invocation { folder, words, report_option }) =
            invocation(runner, file, self.root())
        else {
            let message = format!("{runner} is not installed in a node_modules above the test");
            return Ok(TestRun::new(TestResult::Broken, message, ""));
        };
        // A new folder each time, so that no earlier report can be taken for this run's.
        let scratch = tempfile::tempdir().about(&std::env::temp_dir())?;
        let report = scratch.path().join("report");
        let option = report_option.map(|it| format!("{it}={}", report.display()));
        let spawn = Spawn::program(words.iter().chain(&option)).dir(&folder).envs([
            ("PLAYWRIGHT_JSON_OUTPUT_NAME", &report),
            ("PLAYWRIGHT_JSON_OUTPUT_FILE", &report),
        ]);
        let ran = match self.capture_beside_app(spawn.envs(variables.iter().cloned()))? {
            Ok(ran) => ran,
            Err(no_app) => return Ok(no_app),
        };
        let report = std::fs::read_to_string(report).unwrap_or_default();
        let mut tests = match runner {
            Runner::Playwright => reports::playwright(&report, file),
            Runner::Pytest => reports::pytest(&report, file),
            Runner::Cargo => reports::cargo(&ran.output),
            _ => reports::jest(&report, file, &read_text(file).unwrap_or_default()),
        };
        if let Some(death) = &ran.death {
            // The death is the bug, also for the tests that then found no app.
            for test in tests.iter_mut().filter(|it| it.0 != TestResult::NotRun) {
                *test = (TestResult::Failed, death.clone());
            }
        }
        if let Some(trouble) = &ran.trouble
            && tests.iter().all(|it| it.0 == TestResult::Passed)
        {
            tests.push((TestResult::Broken, format!("{runner} {trouble}")));
        }
        if let Some(failure) = &ran.service_failure {
            for test in tests.iter_mut().filter(|it| it.0 == TestResult::Passed) {
                *test = (TestResult::Failed, failure.clone());
            }
        }
        let test_run = TestRun::of(&tests);
        let command = shell_line(&words);
        let check = CheckRecord {
            phase: Phase::Scenario,
            kind: "command".into(),
            command: self.masker().mask(&command).into_owned(),
            exit_code: ran.code.into(),
            output: last_lines(&ran.output, EVIDENCE_LINES),
            output_truncated: ran.output.lines().count() > EVIDENCE_LINES,
            read_only: None,
            attempts: 1,
            duration_ms: 0,
            held: Vec::new(),
            failures: Vec::new(),
            error: None,
            attachments: Vec::new(),
            notes: Vec::new(),
        };
        let summary = text::head(&self.masker().mask(&test_run.summary), 300).into_owned();
        Ok(TestRun { summary, output: ran.output, checks: vec![check], ..test_run })
    }

    /// Its output. It starts no app, and gives the test `url` for the app's.
    pub(in crate::repair) fn cargo_test(
        &self,
        file: &Path,
        options: &[&str],
        url: Option<&str>,
    ) -> Result<String> {
        let Some(cargo) = invocation(Runner::Cargo, file, self.root()) else {
            return Ok(String::new());
        };
        let words = cargo.words.iter().map(String::as_str).chain(options.iter().copied());
        Ok(self.capture(Spawn::program(words).dir(&cargo.folder), url)?.output)
    }
}

fn invocation(runner: Runner, file: &Path, root: &Path) -> Option<Invocation> {
    let words = |words: &[&str]| words.iter().map(|it| (*it).to_owned()).collect::<Vec<_>>();
    let path = file.to_string_lossy();
    // The nearest folder of the project that has a file whose name starts like one of these.
    let home = |markers: &[&str]| {
        let is_marker = |name: &str| markers.iter().any(|it| name.starts_with(it));
        let has_marker = |folder: &&Path| {
            let mut entries = folder.read_dir().into_iter().flatten().flatten();
            entries.any(|it| is_marker(&it.file_name().to_string_lossy()))
        };
        let within = file.ancestors().skip(1).take_while(|it| it.starts_with(root));
        within.into_iter().find(has_marker).unwrap_or(root).to_owned()
    };
    let in_node = |arguments: &[&str], report_option| {
        let bins = file.ancestors().map(|it| it.join(format!("node_modules/.bin/{runner}")));
        let program = bins.into_iter().find(|it| it.exists())?;
        Some(Invocation {
            folder: home(&[&format!("{runner}.config."), "package.json"]),
            words: [words(&[&program.to_string_lossy()]), words(arguments)].concat(),
            report_option,
        })
    };
    match runner {
        Runner::Recipe => None,
        Runner::Playwright => {
            let only = regex::escape(&path);
            in_node(&["test", &only, "--reporter=list,json", "--retries=0", "--forbid-only"], None)
        }
        Runner::Vitest => in_node(
            &["run", &path, "--reporter=default", "--reporter=json"],
            Some("--outputFile.json"),
        ),
        Runner::Jest => {
            in_node(&["--ci", "--json", "--runTestsByPath", &path], Some("--outputFile"))
        }
        Runner::Pytest => {
            let folder =
                home(&["pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini"]);
            let words =
                [detect::pytest(&folder), words(&[&path, "--tb=long", "--maxfail=0"])].concat();
            Some(Invocation { folder, words, report_option: Some("--junitxml") })
        }
        Runner::Cargo => {
            let (folder, target) = detect::cargo_target(file)?;
            let words = words(&["cargo", "test", "--test", target]);
            Some(Invocation { folder: folder.to_owned(), words, report_option: None })
        }
    }
}
