//! Red: the agent writes a case's test, and nothing else.

use uat_engine::plan::{Depth, Prepared, Selection};
use uat_engine::project::Suite;
use uat_lang::source::{Diagnostics, read_text};

use super::halt::Result;
use super::plan::{Case, Outcome, Plan};
use super::runner::{Runner, TestResult, TestRun};
use super::session::{LoopSession, require_app};
use super::workspace::Attempt;
use super::{AttemptFailure, depth, listing};

impl LoopSession {
    pub fn red(&self, plan: &mut Plan, case: &Case) -> Result<()> {
        self.attempt(&format!("{}-red", case.id), |attempt| {
            let test_run = match self.write_test(attempt, case)? {
                Ok(test_run) => test_run,
                Err(failure) => return self.fail(attempt, plan, case, &failure),
            };
            self.state.forget_failure()?;
            plan.set(case, "beforeTest", attempt.base_commit());
            if test_run.passed() {
                return self.finish(plan, case, Outcome::AlreadyWorking, "already working");
            }
            plan.set(case, "phase", "red");
            plan.save()?;
            self.say(&case.id, &format!("found a bug: {}", test_run.summary))
        })
    }

    /// Commits a test that passes or fails on an assertion, and returns how it ran.
    fn write_test(
        &self,
        attempt: &mut Attempt,
        case: &Case,
    ) -> Result<Result<TestRun, AttemptFailure>> {
        let (failure, mut others) = self.turn(attempt, case, "")?;
        if let Some(failure) = failure {
            return Ok(Err(failure));
        }
        let (tree, own) = (attempt.snapshot()?, self.path_of(case));
        let changes = self.repo.changes(&attempt.base(), &tree)?;
        others.extend(
            changes.iter().filter(|it| it.path != own).map(|it| it.path.display().to_string()),
        );
        let refuse = |reason: String| Ok(Err(AttemptFailure::new(reason, "")));
        let name = case.test_file.display();
        if !others.is_empty() {
            return refuse(format!("only {name} may change, but so did {}", listing(others)));
        }
        if !self.repo.top.join(&own).symlink_metadata().is_ok_and(|it| it.is_file()) {
            return refuse(format!("the agent did not write {name}"));
        }
        for change in &changes {
            let [before, after] = self.repo.texts(change)?;
            if !only_adds(&before, &after) {
                return refuse(format!(
                    "{name} had tests already, so lines may only be added to it"
                ));
            }
        }
        if let Some(reason) = self.shallowness(case) {
            return refuse(format!("the test is shallow: {reason}"));
        }
        let test_run = require_app(self.test(&tree, case)?)?;
        let TestRun { summary, output, .. } = &test_run;
        let body = match test_run.result {
            TestResult::Passed => "The app already does this.".to_owned(),
            TestResult::Failed => format!("The test fails, and so documents a bug: {summary}"),
            TestResult::NotRun => {
                return Ok(Err(AttemptFailure::new(
                    format!("the test did not run: {summary}"),
                    output,
                )));
            }
            _ => {
                return Ok(Err(AttemptFailure::new(
                    format!("the test is broken: {summary}"),
                    output,
                )));
            }
        };
        let subject = format!("test({}): add \"{}\"", case.id, case.title);
        Ok(self.commit(attempt, &tree, &subject, &body)?.map(|()| test_run))
    }

    /// An invalid file is not shallow: running it tells what is wrong with it.
    fn shallowness(&self, case: &Case) -> Option<String> {
        let (project, file) =
            (&self.test_host.project, self.test_host.root().join(&case.test_file));
        match Runner::of(&file)? {
            Runner::Recipe => {
                let mut found = Diagnostics::default();
                let suite = Suite::load(project, std::slice::from_ref(&file), &mut found);
                let plan = uat_engine::plan::Plan::new(&suite, &Selection::default(), &mut found);
                let prepared = Prepared::new(project, &plan, &[], Depth::Files, &mut found).ok()?;
                depth::of_recipe(
                    suite.recipes.iter().find(|it| !suite.drawn_in.contains(&it.id))?,
                    &prepared,
                )
            }
            runner => depth::of_code(&read_text(&file).ok()?, runner == Runner::Pytest),
        }
    }
}

/// Whether every line of `before` is still in `after`, in its order.
fn only_adds(before: &str, after: &str) -> bool {
    let mut kept = after.lines().map(str::trim);
    before.lines().map(str::trim).filter(|it| !it.is_empty()).all(|line| kept.any(|it| it == line))
}
