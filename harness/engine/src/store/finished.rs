//! How a run ends: with its reports written, or with no folder to write them to.

use std::path::{Path, PathBuf};

use uat_record::{Problem, Reason, ReportFiles, RunRecord, tally};

/// A run that is over. The app is stopped, and whatever could be written is.
#[derive(Debug)]
pub struct Finished {
    pub record: RunRecord,
    pub folder: PathBuf,
}

/// The run could not begin, and nothing was started.
#[derive(Debug, thiserror::Error)]
#[error("cannot write to {}: {source}", folder.display())]
pub struct HarnessError {
    pub folder: PathBuf,
    pub source: std::io::Error,
}

impl HarnessError {
    pub(crate) fn temporary(source: std::io::Error) -> Self {
        Self { folder: std::env::temp_dir(), source }
    }
}

/// Writes the reports. If one cannot be written, the others say so.
pub(crate) fn write_reports(mut record: RunRecord, folder: &Path, files: ReportFiles) -> RunRecord {
    if let Err(error) = (files.write)(&record, folder) {
        record.problems.push(Problem {
            reason: Reason::RunIncomplete,
            message: error,
            log_tail: String::new(),
        });
        tally::add_harness_cases(&mut record);
        record.settle();
        // The same report will fail again, and that has been recorded.
        let _ = (files.write)(&record, folder);
    }
    record
}
