//! `junit`: what another test tool's report says about the command that wrote it.

mod files;
mod report;

use std::fs;
use std::path::Path;

use serde::Serialize;
use uat_plugin_api::{Error, Evidence};

pub use self::files::Watch;
use self::report::{Status, Test};

/// As many as the harness keeps notes, less some for the others.
const MOST_NAMED: usize = 15;

/// These fields join the observation.
#[derive(Debug, Serialize)]
pub struct Results {
    passed: usize,
    failed: usize,
    skipped: usize,
    /// The names of those that failed.
    failures: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<Vec<Test>>,
}

impl Results {
    /// `named` is the path as the recipe has it. A report can be four times the `limit` of an
    /// observation, since most of it is traces and output.
    pub fn read(
        watch: &Watch,
        named: &str,
        limit: usize,
        evidence: &mut Evidence,
    ) -> Result<Self, Error> {
        let (files, old) = watch.written();
        match (files.len(), old) {
            (0, 0) => return Err(Error::other(format!("the command wrote no report at {named}"))),
            (0, _) => {
                return Err(Error::other(format!(
                    "the report at {named} is not from this command"
                )));
            }
            (_, 0) => {}
            _ => evidence
                .notes
                .push(format!("{named} also has {old} from before, which are not read")),
        }
        let mut tests = Vec::new();
        for file in files {
            let unreadable =
                |why| Error::other(format!("{} is no JUnit report: {why}", file.display()));
            tests.extend(read(&file, limit.saturating_mul(4)).map_err(unreadable)?);
        }
        let with = |status| tests.iter().filter(move |it: &&Test| it.status == status);
        for test in with(Status::Failed).take(MOST_NAMED) {
            let headline =
                test.message.lines().find(|it| !it.trim().is_empty()).unwrap_or("failed");
            evidence.notes.push(format!("{}: {headline}", test.full_name()));
        }
        let mut results = Self {
            passed: with(Status::Passed).count(),
            failed: with(Status::Failed).count(),
            skipped: with(Status::Skipped).count(),
            failures: with(Status::Failed).map(Test::full_name).collect(),
            tests: Some(tests),
        };
        if results.size() > limit / 2 {
            results.tests = None;
            evidence.truncated.push("tests".into());
        }
        Ok(results)
    }

    /// The bytes that it takes in an observation.
    pub fn size(&self) -> usize {
        serde_json::to_vec(self).map_or(0, |it| it.len())
    }
}

fn read(file: &Path, limit: usize) -> Result<Vec<Test>, String> {
    if fs::metadata(file).is_ok_and(|it| it.len() > limit as u64) {
        return Err(format!("it has more than {limit} bytes"));
    }
    let bytes = fs::read(file).map_err(|error| error.to_string())?;
    report::tests(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))
}
