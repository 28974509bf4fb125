//! How a run is shown. The engine is handed these, and so knows no report.

use std::path::Path;

use crate::{Event, RunRecord};

/// Follows a run as it goes. Events arrive masked with the secrets known so far.
pub trait Listener: Send {
    fn event(&mut self, event: &Event);

    /// Whether it is to hear of each check.
    fn wants_checks(&self) -> bool {
        false
    }

    /// Whether it can show a check for a while and then erase it.
    fn wants_preview(&self) -> bool {
        false
    }
}

/// The report files that are made from a record.
#[derive(Debug, Clone, Copy)]
pub struct ReportFiles {
    pub names: &'static [&'static str],
    /// Writes them all into a run's folder. The error names each that could not be written.
    pub write: fn(&RunRecord, &Path) -> Result<(), String>,
}

/// All that shows one run.
pub struct Output {
    pub listeners: Vec<Box<dyn Listener>>,
    pub files: ReportFiles,
}
