//! What must hold before a sign-off, and that `--force` overrides.

use uat_lang::source::{Diagnostic, Diagnostics};

use super::{Json, Scrum, given, list, text};

const CONFIG: &str = ".scrum/config.json";
const TEST_RESULTS: &str = ".scrum/test-results.json";

/// A line for the head of a transcript: a name and its text.
pub type Remark = (&'static str, String);

impl Scrum {
    /// Checks `po_mode`, and the test results if `tested`. Gives what the transcript must say.
    pub fn preconditions(&self, tested: bool, force: bool, found: &mut Diagnostics) -> Vec<Remark> {
        let mut remarks = Vec::new();
        let mut unmet = Diagnostics::default();
        unmet.keep(self.check_po_mode());
        if tested {
            unmet.keep(self.check_test_results(&mut remarks));
        }
        for error in unmet.into_sorted() {
            if force {
                let file = error.quote.map(|it| format!(" ({})", it.place)).unwrap_or_default();
                let remark = format!("--force overrode this: {}{file}", error.message);
                found.push(Diagnostic::warning(&remark));
                remarks.push(("forced", remark));
            } else {
                found.push(error.help("--force goes on regardless, and the transcript says so"));
            }
        }
        remarks
    }

    fn check_po_mode(&self) -> Result<(), Diagnostics> {
        let file = Json::read(&self.root, CONFIG)?;
        let error = match file.as_ref().and_then(|it| Some((it, given(&it.tree, "po_mode")?))) {
            Some((_, mode)) if mode.as_str() == Some("agent") => return Ok(()),
            Some((file, mode)) => {
                file.error(mode, format!("po_mode is {}, not \"agent\"", mode.to_json()))
            }
            None => Diagnostic::error(format!(
                "po_mode is not set in {CONFIG}, which means \"human\", not \"agent\""
            )),
        };
        Err(error.into())
    }

    fn check_test_results(&self, remarks: &mut Vec<Remark>) -> Result<(), Diagnostics> {
        let missing = || Diagnostic::error(format!("the test results are missing: {TEST_RESULTS}"));
        let file = Json::read(&self.root, TEST_RESULTS)?.ok_or_else(missing)?;
        let categories = |status: &str| {
            let all = list(&file.tree, "categories").unwrap_or_default().iter();
            let matching = all.filter(|it| text(it, "status") == Some(status));
            matching.map(|it| text(it, "name").unwrap_or("unnamed")).collect::<Vec<_>>().join(", ")
        };
        let status = text(&file.tree, "overall_status").unwrap_or("missing");
        let (failed, skipped) = (categories("failed"), categories("skipped"));
        remarks.push(("test results", status.to_owned()));
        if !skipped.is_empty() {
            remarks.push(("skipped test categories", skipped));
        }
        if matches!(status, "passed" | "passed_with_skips") && failed.is_empty() {
            return Ok(());
        }
        let failed = if failed.is_empty() { failed } else { format!("; failed: {failed}") };
        let message = format!("the tests have not passed: overall_status is {status}{failed}");
        Err(file.error(file.tree.get("overall_status").unwrap_or(&file.tree), message).into())
    }
}
