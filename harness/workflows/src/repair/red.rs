//! Red: the agent writes a case's test, and nothing else.

use uat_engine::plan::{Depth, Prepared, Selection};
use uat_engine::project::Suite;
use uat_lang::source::{Diagnostics, read_text};

use super::halt::Result;
use super::plan::{Case, Outcome, Plan};
use super::runner::{Runner, TestResult, TestRun};
use super::session::{LoopSession, no_app, require_app};
use super::workspace::Attempt;
use super::{AttemptFailure, depth, listing};
use crate::chaos;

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
        let (failure, mut others) = self.red_turn(attempt, case)?;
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
            self.without_app.replace(Some(case.id.clone()));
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
        let shallow = |reason| refuse(format!("the test is shallow: {reason}"));
        let (objection, is_finding) = self.depth(case).unwrap_or_default();
        if let Some(reason) = &objection
            && !is_finding
        {
            return shallow(reason);
        }
        if self.reads_a_module(case) {
            return refuse(
                "the test reads a module's source; it has to call the app instead".into(),
            );
        }
        let test_run = require_app(self.test(&tree, case)?)?;
        if test_run.passed() {
            // A finding's few expectations can show a bug, but not that the case works.
            if let Some(reason) = &objection {
                return shallow(reason);
            }
            if let Some(doubt) = self.doubt_of_reach(&tree, case)? {
                return refuse(doubt);
            }
        } else if test_run.result == TestResult::Failed
            && let Some(doubt) = self.doubt_of_red(&tree, case)?
        {
            return refuse(doubt);
        }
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

    /// The agent's turn, with the app up for it to look at. What the app writes is cleared away.
    fn red_turn(
        &self,
        attempt: &mut Attempt,
        case: &Case,
    ) -> Result<(Option<AttemptFailure>, Vec<String>)> {
        if !self.test_host.project.has_url() || self.without_app.borrow().as_ref() == Some(&case.id)
        {
            let failure = self.turn(attempt, case, None, "")?;
            return self.after_turn(attempt, failure);
        }
        let turn =
            |url: Option<&str>| Ok((attempt.snapshot()?, self.turn(attempt, case, url, "")?));
        let (started, failure) = self.test_host.beside_app(turn)?.map_err(|it| no_app(&it))?;
        let after = self.after_turn(attempt, failure)?;

        let (base, own) = (attempt.base(), self.path_of(case));
        let of_starting = self.repo.changes(&base, &started)?;
        let mut changes = self.repo.changes(&base, &attempt.snapshot()?)?;
        changes.retain(|change| {
            let may_be_data = change.is_new_file() && !self.protected.serves_tests(&change.path);
            change.path == own
                || !may_be_data && of_starting.iter().all(|it| it.path != change.path)
        });
        attempt.restore(&self.repo.apply(&base, &changes)?)?;
        Ok(after)
    }

    /// Why the test is shallow, if it is, and whether it is a finding of `uat chaos`. None for an
    /// invalid file: running it tells what is wrong with it.
    fn depth(&self, case: &Case) -> Option<(Option<String>, bool)> {
        let (project, file) =
            (&self.test_host.project, self.test_host.root().join(&case.test_file));
        match Runner::of(&file)? {
            Runner::Recipe => {
                let mut found = Diagnostics::default();
                let suite = Suite::load(project, std::slice::from_ref(&file), &mut found);
                let plan = uat_engine::plan::Plan::new(&suite, &Selection::default(), &mut found);
                let prepared = Prepared::new(project, &plan, &[], Depth::Files, &mut found).ok()?;
                let recipe = suite.recipes.iter().find(|it| !suite.drawn_in.contains(&it.id))?;
                Some((depth::of_recipe(recipe, &prepared), chaos::is_finding(recipe)))
            }
            runner => {
                Some((depth::of_code(&read_text(&file).ok()?, runner == Runner::Pytest), false))
            }
        }
    }
}

/// Whether every line of `before` is still in `after`, in its order.
fn only_adds(before: &str, after: &str) -> bool {
    let mut kept = after.lines().map(str::trim);
    before.lines().map(str::trim).filter(|it| !it.is_empty()).all(|line| kept.any(|it| it == line))
}
