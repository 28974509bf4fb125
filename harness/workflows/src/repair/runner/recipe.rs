//! Plays recipes, and judges them from the run's record.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use uat_engine::plan::{Depth, Plan, Prepared, Selection, files_judged_by};
use uat_engine::play::Rules;
use uat_engine::project::Suite;
use uat_engine::run::{self, Options};
use uat_lang::source::{Diagnostics, display_name};
use uat_record::{CaseKind, CaseResult, Exit, Reason, RunRecord, Verdict};

use super::{TestResult, TestRun};
use crate::chaos;
use crate::repair::halt::{Halt, Result};
use crate::repair::plan::Case;
use crate::repair::test_host::TestHost;

impl TestHost {
    pub(in crate::repair) fn run_recipe(&self, file: &Path) -> Result<TestRun> {
        let mut found = self.clashes(file);
        let suite = Suite::load(&self.project, &[file.to_owned()], &mut found);
        // What this recipe comes `after` is played too, but is not its own to fail.
        let own: HashSet<_> = suite
            .recipes
            .iter()
            .map(|it| &it.id)
            .filter(|id| !suite.drawn_in.contains(*id))
            .collect();
        let plan = Plan::new(&suite, &Selection::default(), &mut found);
        let (record, folder) = match self.play(&plan, Rules::default(), Depth::Machine, found)? {
            Ok(played) => played,
            Err(errors) => {
                return Ok(TestRun::new(TestResult::Broken, "the recipe is invalid", errors));
            }
        };
        let is_own = |case: &CaseResult| own.contains(&case.info.recipe);
        let failed = record.cases.iter().any(|it| it.verdict == Verdict::Fail);
        let counted = record.cases.iter().filter(|it| is_own(it) || it.verdict == Verdict::Fail);
        let is_finding =
            suite.recipes.iter().any(|it| own.contains(&it.id) && chaos::is_finding(it));
        let judge = |case| result(case, is_own(case), failed, is_finding);
        let mut tests: Vec<_> =
            counted.map(|it| (judge(it), format!("{}: {}", it.info.id, it.summary()))).collect();
        // An app that dies, or makes a stray request, after the last check fails no case.
        tests.extend(record.problems.iter().map(|problem| {
            let is_a_bug = matches!(problem.reason, Reason::AppExited | Reason::AfterLastCase);
            (
                if is_a_bug { TestResult::Failed } else { TestResult::NoApp },
                problem.headline().to_owned(),
            )
        }));
        let mut checks: Vec<_> = record.cases.iter().flat_map(|it| it.checks.clone()).collect();
        for attachment in checks.iter_mut().flat_map(|it| &mut it.attachments) {
            *attachment = format!("{}/{attachment}", folder.display());
        }
        let test_run = TestRun::of(&tests);
        Ok(TestRun { output: describe(&record), checks, tests: plan.cases().count(), ..test_run })
    }

    /// Plays the project's recipes but for those in `except`. None if there are none to play.
    pub(in crate::repair) fn run_other_recipes(
        &self,
        except: &[PathBuf],
    ) -> Result<Option<RunRecord>> {
        let mut found = Diagnostics::default();
        let suite = Suite::load(&self.project, &[], &mut found);
        let selection = Selection {
            usually_excluded: self.project.file.exclude.0.clone(),
            ..Selection::default()
        };
        let mut plan = Plan::new(&suite, &selection, &mut found);
        plan.bypass(|it| except.contains(&it.origin.source.path));
        let rules = Rules { skip_manual: true, ..Rules::default() };
        if plan.groups.is_empty() {
            return Ok(None);
        }
        let (record, _) = self.play(&plan, rules, Depth::Machine, found)?.map_err(|errors| {
            let why = "the project's recipes cannot be played, so a regression would go unseen";
            Halt::new(Exit::Usage, format!("{why}; mend or `exclude` them\n{errors}"))
        })?;
        Ok(Some(record))
    }

    /// The JSON Schemas, flows and rows that the project's recipes, and those of `cases`, name.
    pub(in crate::repair) fn named_files(&self, cases: &[Case]) -> Vec<PathBuf> {
        let mut paths = self.project.recipe_paths();
        paths.extend(cases.iter().map(|it| self.root().join(&it.test_file)));
        let suite = Suite::load(&self.project, &paths, &mut Diagnostics::default());
        let checks = suite.recipes.iter().flat_map(|it| it.cases()).flat_map(|it| it.checks());
        let places = files_judged_by(checks, &self.project);
        let inputs = self.project.inputs.iter().chain(suite.inputs()).cloned();
        places.into_iter().chain(inputs).filter_map(|it| it.canonicalize().ok()).collect()
    }

    /// The record and its folder within the loop's, or what is wrong with the recipes.
    pub(in crate::repair) fn play(
        &self,
        plan: &Plan,
        rules: Rules,
        depth: Depth,
        mut found: Diagnostics,
    ) -> Result<Result<(RunRecord, PathBuf), String>> {
        let prepared = match Prepared::new(&self.project, plan, &[], depth, &mut found) {
            Ok(prepared) => prepared,
            Err(errors) => return Ok(Err(self.render(errors))),
        };
        let folder = self.next_folder();
        let options = Options { out: Some(self.folder.join(&folder)), rules, ..Options::default() };
        let finished = run::execute(&prepared, plan, &options, uat_report::output(Vec::new()))
            .map_err(|error| Halt::new(Exit::Harness, error.to_string()))?;
        Halt::if_interrupted()?;
        Ok(Ok((finished.record, folder)))
    }

    /// The errors that a recipe causes among the project's others, such as an id used twice.
    fn clashes(&self, file: &Path) -> Diagnostics {
        let (mut all, mut clashes) = (Diagnostics::default(), Diagnostics::default());
        Suite::load(&self.project, &[], &mut all);
        let name = display_name(file, self.root());
        for error in all.into_sorted() {
            if error.concerns(&name) {
                clashes.push(error);
            }
        }
        clashes
    }
}

fn result(case: &CaseResult, is_own: bool, another_failed: bool, is_finding: bool) -> TestResult {
    let is_step = is_own && matches!(case.info.kind, CaseKind::Step | CaseKind::Story);
    match case.reason {
        // A fix could as well make the condition false as make the check hold.
        None if is_step && case.checks_left_out > 0 && !is_finding => TestResult::NotRun,
        None if case.verdict == Verdict::Pass => TestResult::Passed,
        Some(Reason::AppStartupFailed) => TestResult::NoApp,
        Some(Reason::AppExited | Reason::AfterLastCase) => TestResult::Failed,
        Some(Reason::Expectation) if is_step => TestResult::Failed,
        // No answer is the very fault that chaos found.
        Some(Reason::Timeout | Reason::VerifierError) if is_step && is_finding => {
            TestResult::Failed
        }
        Some(Reason::Blocked) if another_failed => TestResult::Failed,
        _ if case.verdict == Verdict::Fail => TestResult::Broken,
        _ => TestResult::NotRun,
    }
}

/// What went wrong in a run, for the agent to read.
pub fn describe(record: &RunRecord) -> String {
    let mut text = String::new();
    for problem in &record.problems {
        let _ = writeln!(text, "{}\n{}", problem.message, problem.log_tail);
    }
    for case in record.cases.iter().filter(|it| it.verdict != Verdict::Pass) {
        let _ = writeln!(text, "{} {}: {}", case.verdict, case.info.id, case.summary());
        for check in case.checks.iter().filter(|it| !it.failures.is_empty() || it.error.is_some()) {
            let _ = writeln!(text, "$ {}\n{}", check.command, check.output);
            for failure in &check.failures {
                let place = &failure.quote.place;
                let _ =
                    writeln!(text, "{place}: expected {}; saw {}", failure.expected, failure.seen);
                text.extend(failure.diff.lines().flat_map(|line| ["  ", line, "\n"]));
            }
        }
        if !case.app_log.is_empty() {
            let _ = writeln!(text, "The app's log:\n{}", case.app_log);
        }
    }
    text
}
