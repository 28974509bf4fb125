//! What `--failed` takes from the last run.

use std::collections::HashSet;
use std::path::Path;

use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::{CaseId, CaseKind, OWN_RECIPE, Reason, RunRecord, Verdict, tally};
use uat_text::text;

use super::Selection;
use crate::project::{Project, Suite};
use crate::store::folder;
use crate::store::journal::{self, JOURNAL};

impl Selection {
    /// Narrows this to what went wrong in the run in `out`, if that holds one, else in the latest.
    pub fn narrow_to_failed(
        &mut self,
        project: &Project,
        suite: &Suite,
        out: Option<&Path>,
        prove: bool,
        found: &mut Diagnostics,
    ) -> Result<(), Diagnostics> {
        let last = last_run(project, out)?;
        let id = &last.run.id;
        let mut failed = failed(&last);
        if failed.is_empty() {
            let message = format!("nothing is selected: nothing failed in the last run ({id})");
            return Err(Diagnostic::error(message).help("leave out --failed").into());
        }
        let before = failed.len();
        let asked = suite.recipes.iter().filter(|it| !suite.drawn_in.contains(&it.id));
        failed =
            asked.flat_map(|it| it.cases()).filter_map(|it| failed.take(&it.info.id)).collect();
        if failed.len() < before {
            let gone = text::count(before - failed.len(), "case");
            let message =
                format!("--failed leaves out {gone} of the last run: not in these recipes");
            found.push(Diagnostic::warning(message));
        }
        let lacking = [
            (last.run.prove && !prove, "had --prove"),
            (last.run.profile != project.overrides.profile, "had another profile"),
        ];
        for (_, what) in lacking.iter().filter(|(applies, _)| *applies) {
            let message = format!("the last run ({id}) {what}; --failed takes only its cases");
            found.push(Diagnostic::warning(message));
        }
        // What was brought in by name last time is not to be left out now.
        self.usually_excluded.retain(|term| last.run.excluded.iter().any(|it| it.by == *term));
        self.only = Some(failed);
        Ok(())
    }
}

fn last_run(project: &Project, out: Option<&Path>) -> Result<RunRecord, Diagnostic> {
    let latest = folder::latest(&project.root);
    let Some(folder) = out.into_iter().chain([&*latest]).find(|it| it.join(JOURNAL).exists())
    else {
        return Err(Diagnostic::error("--failed needs an earlier run, and there is none")
            .help("run without it first; if the earlier run had --out, give the same again"));
    };
    let events = journal::read(folder).map_err(|error| Diagnostic::error(error.to_string()))?;
    Ok(tally::record(&events))
}

/// The steps and stories to play again. It is empty only if the run passed.
fn failed(last: &RunRecord) -> HashSet<CaseId> {
    // A setup or teardown is played only with its recipe's cases, and trouble with the app that no
    // case carries may come from any.
    let wholly = last.cases.iter().filter(|it| {
        !it.info.kind.is_promise()
            && it.verdict == Verdict::Fail
            && (it.info.kind != CaseKind::Harness || it.reason != Some(Reason::RunIncomplete))
    });
    let wholly: HashSet<&str> = wholly.map(|it| &*it.info.recipe).collect();
    let cases = || last.cases.iter().filter(|it| it.info.kind.is_promise());
    let failed = cases().filter(|it| {
        it.verdict == Verdict::Fail
            || it.reason.is_some_and(Reason::is_unplayed)
            || wholly.contains(&*it.info.recipe)
            || wholly.contains(OWN_RECIPE)
    });
    let failed: HashSet<_> = failed.map(|it| it.info.id.clone()).collect();
    if failed.is_empty() && last.exit_code != 0 {
        return cases().map(|it| it.info.id.clone()).collect();
    }
    failed
}
