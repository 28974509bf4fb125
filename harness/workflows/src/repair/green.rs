//! Green: the agent changes the app, and only the app, until a case's test passes.

use std::path::PathBuf;

use serde_json::Value;
use uat_lang::source::display_name;
use uat_record::Exit;
use uat_text::text;

use super::halt::{Halt, Result};
use super::plan::{Case, Outcome, Plan};
use super::regression::{Baseline, Harm};
use super::runner::{TestResult, TestRun};
use super::session::{LoopSession, require_app};
use super::state::last_lines;
use super::workspace::{Attempt, Tree};
use super::{AttemptFailure, listing};

/// The files of a fix that was committed, or why there is none.
type Fix = Result<Vec<String>, Rejection>;

enum Rejection {
    Failed(AttemptFailure),
    Harmful(Harm),
    /// The test now passes, but may only read the code. No other fix would show more.
    IdleTest(String),
}

impl LoopSession {
    /// Whether the case's test does fail. If not, or under `--no-fix`, it moves the case on.
    pub fn needs_a_fix(&self, plan: &mut Plan, case: &Case) -> Result<bool> {
        if !self.test_host.root().join(&case.test_file).is_file() {
            plan.set(case, "phase", Value::Null);
            plan.save()?;
            self.say(&case.id, "its test is gone, and has to be written again")?;
            return Ok(false);
        }
        if self.failing_test(case)?.passed() {
            let doubt = self.observe(case, |attempt| self.doubt_of_reach(&attempt.base(), case))?;
            if let Some(doubt) = doubt {
                return self.give_up_on_test(plan, case, &doubt, "").map(|()| false);
            }
            plan.flag(case, "its test failed earlier, and passes with no fix from the loop".into());
            self.finish(plan, case, Outcome::AlreadyWorking, "its test passes by now")?;
        } else if self.options.no_fix {
            self.finish(plan, case, Outcome::DocumentedBug, "the bug is documented, not fixed")?;
        } else {
            return Ok(true);
        }
        Ok(false)
    }

    fn give_up_on_test(
        &self,
        plan: &mut Plan,
        case: &Case,
        doubt: &str,
        remark: &str,
    ) -> Result<()> {
        let name = case.test_file.display();
        plan.flag(
            case,
            format!(
                "{doubt}; rewrite {name} or set `check_reach = false`, then use --retry{remark}"
            ),
        );
        self.finish(plan, case, Outcome::GaveUp, &format!("given up: {doubt}"))
    }

    fn failing_test(&self, case: &Case) -> Result<TestRun> {
        require_app(self.test_as_committed(case)?)
    }

    /// Runs a case's test on the last commit, unless that has been done.
    pub fn test_as_committed(&self, case: &Case) -> Result<TestRun> {
        let known = self
            .repo
            .tree_of("HEAD")?
            .and_then(|tree| self.test_host.known(&tree, &case.test_file));
        known.map_or_else(|| self.observe(case, |attempt| self.test(&attempt.base(), case)), Ok)
    }

    /// Runs tests on the last commit, and clears away what they leave.
    fn observe<T>(&self, case: &Case, run: impl FnOnce(&Attempt) -> Result<T>) -> Result<T> {
        self.attempt(&format!("{}-check", case.id), |attempt| {
            attempt.suspects_agent = false;
            let seen = run(attempt)?;
            attempt.undo()?;
            Ok(seen)
        })
    }

    fn baseline_for(&self, case: &Case) -> Result<Baseline> {
        let head = self.repo.tree_of("HEAD")?;
        if let Some((tree, id, baseline)) = &*self.baseline.borrow()
            && (Some(tree), id) == (head.as_ref(), &case.id)
        {
            return Ok(baseline.clone());
        }
        self.say(&case.id, "seeing what passes before the fix")?;
        self.observe(case, |attempt| {
            let baseline = self.baseline(attempt, case)?;
            self.baseline.replace(Some((attempt.base(), case.id.clone(), baseline.clone())));
            Ok(baseline)
        })
    }

    pub fn green(&self, plan: &mut Plan, case: &Case) -> Result<()> {
        let (failing, baseline) = (self.failing_test(case)?, self.baseline_for(case)?);
        if self.test_host.project.app.start.is_none() && self.test_host.project.has_url() {
            self.note(
                "uat does not start this app, so a fix is tested only if the app reloads itself",
            );
        }
        let cannot_go_on = self.attempt(&format!("{}-green", case.id), |attempt| {
            let saved = |attempt: &mut Attempt| attempt.undo().map(|()| attempt.saved().unwrap_or_default());
            match self.fix(attempt, case, &failing, &baseline)? {
                Ok(files) => {
                    let message = format!("fixed in {}", listing(&files));
                    plan.set(case, "fixedFiles", files);
                    self.state.forget_failure()?;
                    self.finish(plan, case, Outcome::Fixed, &message)?;
                }
                Err(Rejection::Failed(failure)) => self.fail(attempt, plan, case, &failure)?,
                Err(Rejection::IdleTest(doubt)) => {
                    let remark = format!("; the fix was undone, see {}", saved(attempt)?);
                    self.give_up_on_test(plan, case, &doubt, &remark)?;
                }
                Err(Rejection::Harmful(Harm::Regression(mut failure))) => {
                    failure.reason = self.presentable(&format!("regression: {}", failure.reason));
                    plan.flag(case, format!("{}; the fix was undone, see {}", failure.reason, saved(attempt)?));
                    self.fail(attempt, plan, case, &failure)?;
                }
                Err(Rejection::Harmful(Harm::AlreadyFailing(AttemptFailure { reason, output }))) => {
                    let (saved, output) = (saved(attempt)?, last_lines(&output, 30));
                    return Ok(Some(format!(
                        "{reason}. Mend it, or set `regression` under [loop]; the fix for {} is in {saved}\n{output}",
                        case.id
                    )));
                }
            }
            Ok(None)
        })?;
        cannot_go_on.map_or(Ok(()), |message| Err(Halt::new(Exit::Failed, message)))
    }

    fn fix(
        &self,
        attempt: &mut Attempt,
        case: &Case,
        failing: &TestRun,
        baseline: &Baseline,
    ) -> Result<Fix> {
        let named = self.test_host.named_files(&self.all_cases());
        let test_output = format!("{}\n{}", failing.summary, last_lines(&failing.output, 200));
        let failure = self.turn(attempt, case, None, &text::tail(&test_output, 64 << 10))?;
        let (failure, mut restored) = self.after_turn(attempt, failure)?;
        if let Some(failure) = failure {
            return Ok(Err(Rejection::Failed(failure)));
        }
        let (tree, files) = self.keep_the_app_changes(attempt, &named, &mut restored)?;
        let mut remark = String::new();
        if !restored.is_empty() {
            remark =
                format!("only the app may change, so these were restored: {}", listing(restored));
            self.say(&case.id, &remark)?;
        }
        let failed = |reason: String, output: &str| {
            Ok(Err(Rejection::Failed(AttemptFailure::new(
                reason,
                format!("{output}\n{remark}").trim(),
            ))))
        };
        if files.is_empty() {
            return failed("the agent did not change the app".to_owned(), "");
        }
        let test_run = self.test(&tree, case)?;
        let reason = match test_run.result {
            TestResult::Passed
                if test_run.tests >= failing.tests || failing.result != TestResult::Failed =>
            {
                None
            }
            TestResult::Passed => Some("fewer tests ran than before"),
            TestResult::NoApp => Some("the app no longer starts"),
            TestResult::NotRun => Some("the test did not run"),
            TestResult::Failed | TestResult::Broken => Some("the test still fails"),
        };
        if let Some(reason) = reason {
            return failed(format!("{reason}: {}", test_run.summary), &test_run.output);
        }
        if let Some(doubt) = self.doubt_of_fix(&attempt.base(), &tree, case)? {
            return Ok(Err(Rejection::IdleTest(doubt)));
        }
        if let Some(harm) = self.harm(attempt, &tree, baseline)? {
            return Ok(Err(Rejection::Harmful(harm)));
        }
        let subject = format!("fix({}): pass \"{}\"", case.id, case.title);
        let body = format!("{} failed: {}", case.test_file.display(), failing.summary);
        Ok(self.commit(attempt, &tree, &subject, &body)?.map(|()| files).map_err(Rejection::Failed))
    }

    /// Restores what is protected, adding it to `restored`. Returns what is left, and its files.
    fn keep_the_app_changes(
        &self,
        attempt: &Attempt,
        named: &[PathBuf],
        restored: &mut Vec<String>,
    ) -> Result<(Tree, Vec<String>)> {
        let mut allowed = Vec::new();
        for change in self.repo.changes(&attempt.base(), &attempt.snapshot()?)? {
            let is_named = named.contains(&self.repo.top.join(&change.path));
            if !is_named && !self.protected.forbids(&change, &self.repo)? {
                allowed.push(change);
            }
        }
        let tree = self.repo.apply(&attempt.base(), &allowed)?;
        restored.extend(attempt.restore(&tree)?.iter().map(|it| it.display().to_string()));
        let name = |path| display_name(&self.repo.top.join(path), self.test_host.root());
        Ok((tree, allowed.into_iter().map(|it| name(it.path)).collect()))
    }
}
