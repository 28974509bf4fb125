//! Takes the selected cases through their attempts, and keeps the plan in step.

use uat_lang::check::did_you_mean;
use uat_lang::source::{Diagnostic, display_name, read_text};
use uat_text::text;

use super::AttemptFailure;
use super::agent::Turn;
use super::halt::{Halt, Result};
use super::plan::{Case, LoopPhase, Outcome, Plan};
use super::runner::Runner;
use super::session::LoopSession;
use super::workspace::{Attempt, Tree};

impl LoopSession {
    pub fn selected(&self, plan: &Plan) -> Vec<Case> {
        let focus = &self.options.focus;
        let wanted = |case: &Case| focus.is_empty() || focus.iter().any(|term| matches(term, case));
        plan.cases().into_iter().filter(wanted).collect()
    }

    pub fn check_selection(&self, plan: &Plan) -> Result<()> {
        let cases = plan.cases();
        if let Some(term) =
            self.options.focus.iter().find(|term| !cases.iter().any(|it| matches(term, it)))
        {
            let known = cases.iter().flat_map(|it| [it.id.as_str(), it.category.as_str()]);
            let error = Diagnostic::error(format!(
                "--focus `{term}` matches no id or category of the plan"
            ));
            return Err(error.maybe_help(did_you_mean(term, known)).into());
        }
        for case in self.selected(plan).iter().filter(|it| !it.finished) {
            if self.repo.ignores(&self.path_of(case))? {
                let message = format!("{}: git ignores {}", case.id, case.test_file.display());
                return Err(Halt::refusal(
                    message,
                    "give the case a `testFile` that can be committed",
                ));
            }
        }
        Ok(())
    }

    /// Opens the selected cases that were given up or documented.
    pub fn reopen(&self, plan: &mut Plan) -> Result<()> {
        for case in self.selected(plan).iter().filter(|it| it.is_set_aside()) {
            plan.reopen(case);
            self.say(&case.id, &format!("{}, and taken up again", case.status()))?;
        }
        Ok(())
    }

    pub fn work(&self, plan: &mut Plan) -> Result<()> {
        let limit = self.options.max_attempts.unwrap_or(self.settings.max_attempts);
        let (mut made, hint) = (0, self.options.resume_hint());
        while let Some(case) = self.selected(plan).into_iter().find(|it| !it.finished) {
            if self.lock.is_asked_to_stop() {
                self.note(&format!("the loop was asked to stop; {hint}"));
                break;
            }
            if case.phase == LoopPhase::Green && !self.needs_a_fix(plan, &case)? {
                continue;
            }
            if made == limit {
                self.note(&format!("the loop reached its limit of attempts ({limit}); {hint}"));
                break;
            }
            made += 1;
            match case.phase {
                LoopPhase::Red => self.red(plan, &case)?,
                LoopPhase::Green => self.green(plan, &case)?,
            }
        }
        Ok(())
    }

    /// Gives the agent its turn at a case. Returns why that failed, if it did.
    pub fn turn(
        &self,
        attempt: &Attempt,
        case: &Case,
        url: Option<&str>,
        test_output: &str,
    ) -> Result<Option<AttemptFailure>> {
        let (root, phase) = (self.test_host.root(), case.phase.name());
        let task = if case.phase == LoopPhase::Red { "writing the test" } else { "fixing the app" };
        self.say(
            &case.id,
            &format!("{phase}, attempt {}: {task} ({})", case.failures + 1, case.title),
        )?;
        let file = case.test_file.display().to_string();
        let runner = Runner::of(&root.join(&file));
        let values = [
            ("mission", self.options.plan_kind.name().to_owned()),
            ("plan", display_name(&self.state.plan, root)),
            ("guide_file", display_name(&self.state.guide, root)),
            ("guide", read_text(&self.state.guide).unwrap_or_default()),
            ("signs", self.signs.clone()),
            ("url", url.unwrap_or_default().to_owned()),
            ("id", case.id.clone()),
            ("title", case.title.clone()),
            ("case", format!("{:#}", case.json)),
            ("test_file", file.clone()),
            ("runner", runner.map_or("Playwright, Vitest or Jest".to_owned(), |it| it.to_string())),
            ("test_output", test_output.to_owned()),
            ("regression", self.regression.clone().unwrap_or_default()),
            ("failure", self.state.failure(&case.id)),
        ];
        let prompt = &self.prompts.render(&format!("{phase}.md"), values)?;
        let mut env = vec![("UAT_CASE", case.id.clone()), ("UAT_TEST_FILE", file)];
        env.extend(url.map(|it| ("UAT_URL", it.to_owned())));
        let (subject, timeout) = (&case.id, self.settings.timeout);
        let test = root.join(&case.test_file);
        let file = (case.phase == LoopPhase::Red).then_some(&*test);
        self.run_agent(attempt, &Turn { subject, phase, prompt, file, env, timeout })
    }

    /// Takes back what the agent did outside the working tree's files. Returns why its turn failed,
    /// if it did, and the names of what had to be restored.
    pub fn after_turn(
        &self,
        attempt: &mut Attempt,
        mut failure: Option<AttemptFailure>,
    ) -> Result<(Option<AttemptFailure>, Vec<String>)> {
        if !attempt.builds_on_base()? {
            failure = Some(AttemptFailure::new("the agent reset or left the loop's branch", ""));
        }
        let restored = self.reclaim(attempt, &[])?;
        self.repo.require_untouched_submodules()?;
        Ok((failure, restored))
    }

    /// Commits `tree`, unless running the tests changed them or a hook refuses.
    pub fn commit(
        &self,
        attempt: &mut Attempt,
        tree: &Tree,
        subject: &str,
        body: &str,
    ) -> Result<Result<(), AttemptFailure>> {
        let mut rewritten = attempt.reclaim(&[])?;
        self.tidy(attempt, tree)?;
        rewritten.extend(self.rewritten.take().iter().map(|it| it.display().to_string()));
        if !rewritten.is_empty() {
            let reason = format!("running the tests changed {}", super::listing(rewritten));
            return Ok(Err(AttemptFailure::new(reason, "")));
        }
        if *tree == attempt.base() {
            return Ok(Ok(()));
        }
        let subject = self.presentable(subject);
        let body = wrap(&self.presentable(body));
        let message = format!("{}\n\n{body}\n", text::head(&subject, 96));
        let refused =
            |said| AttemptFailure::new("the commit was refused, by a hook or by git", said);
        Ok(attempt.commit(tree, &message)?.map_err(refused))
    }

    /// Undoes a failed attempt and counts it, giving the case up at the limit.
    pub fn fail(
        &self,
        attempt: &mut Attempt,
        plan: &mut Plan,
        case: &Case,
        failure: &AttemptFailure,
    ) -> Result<()> {
        attempt.undo()?;
        self.test_host.forget_all_but(&attempt.base());
        let reason = self.presentable(&failure.reason);
        let output = self.test_host.masker().mask(&failure.output);
        self.state.keep_failure(&case.id, &reason, &text::tail(&text::clean(&output), 64 << 10))?;
        self.say(&case.id, &format!("attempt failed: {reason}"))?;
        let failures = plan.count_failure(case);
        if failures >= self.settings.case_attempts {
            plan.flag(case, format!("the last attempt failed: {reason}"));
            return self.finish(
                plan,
                case,
                Outcome::GaveUp,
                &format!("given up after attempt {failures}"),
            );
        }
        plan.save()
    }

    pub fn finish(
        &self,
        plan: &mut Plan,
        case: &Case,
        outcome: Outcome,
        message: &str,
    ) -> Result<()> {
        plan.finish(case, outcome);
        plan.save()?;
        self.say(&case.id, message)
    }
}

/// Breaks a commit message's body into lines that hooks such as commitlint accept.
fn wrap(body: &str) -> String {
    let mut lines = Vec::<String>::new();
    for word in body.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < 72) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(text::head(word, 96).into_owned()),
        }
    }
    lines.join("\n")
}

fn matches(term: &str, case: &Case) -> bool {
    [&case.id, &case.category].iter().any(|it| !it.is_empty() && it.eq_ignore_ascii_case(term))
}
