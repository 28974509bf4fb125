//! Whether a fix broke something: all that passed before it has to pass after it.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use uat_process::Spawn;
use uat_record::{CaseId, Reason, RunRecord, Verdict};

use super::AttemptFailure;
use super::halt::Result;
use super::plan::{Case, LoopPhase};
use super::runner::recipe::describe;
use super::session::LoopSession;
use super::test_host::Ran;
use super::workspace::{Attempt, Tree};

static PASSED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(\d{1,9}) pass(?:ed|ing)\b").expect("the pattern is valid"));
static NO_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)no tests ran|no tests? (?:files )?found").expect("the pattern is valid")
});

/// How things stood before a fix.
#[derive(Clone)]
pub struct Baseline {
    /// The cases of either plan whose tests passed.
    passing: Vec<Case>,
    /// Those whose tests are known to fail, apart from the case being fixed.
    red: Vec<Case>,
    /// The cases of the project's own recipes that passed.
    /// With each, how many of its checks `if` left out.
    recipes: Vec<(CaseId, usize)>,
    /// The kinds of trouble that the app had as those recipes were played, such as dying.
    problems: Vec<Reason>,
    command: Option<TestCounts>,
}

/// What can be told about a run of any test command.
#[derive(Clone, Copy)]
struct TestCounts {
    succeeded: bool,
    found_no_tests: bool,
    /// The sum of every "N passed" in its output.
    passed: u64,
}

impl TestCounts {
    fn of(ran: &Ran) -> Self {
        let counts = PASSED.captures_iter(&ran.output).filter_map(|it| it[1].parse::<u64>().ok());
        let passed = counts.sum();
        let is_app_sound = ran.death.is_none() && ran.service_failure.is_none();
        let found_no_tests = passed == 0 && is_app_sound && NO_TESTS.is_match(&ran.output);
        Self { succeeded: ran.trouble.is_none(), found_no_tests, passed }
    }
}

pub enum Harm {
    /// The fix broke something.
    Regression(AttemptFailure),
    /// The regression command fails with or without the fix, so no fix can be accepted.
    AlreadyFailing(AttemptFailure),
}

fn has_test(case: &Case) -> bool {
    case.phase == LoopPhase::Green || case.is_said_to_pass()
}

impl LoopSession {
    /// Runs everything on the attempt's base, ahead of a fix for `case`.
    pub fn baseline(&self, attempt: &Attempt, case: &Case) -> Result<Baseline> {
        let base = attempt.base();
        let (mut passing, mut red) = (Vec::new(), Vec::new());
        for other in self.all_cases().into_iter().filter(|it| it.test_file != case.test_file) {
            if !other.is_said_to_pass() {
                if other.phase == LoopPhase::Green || other.finished {
                    red.push(other);
                }
            } else if self.test_host.test_run(&base, &other.test_file)?.passed() {
                passing.push(other);
            } else {
                red.push(other);
            }
        }
        let played = self.other_recipes()?;
        let passed =
            played.iter().flat_map(|it| &it.cases).filter(|it| it.verdict == Verdict::Pass);
        let recipes = passed.map(|it| (it.info.id.clone(), it.checks_left_out)).collect();
        let all_red = [&red[..], std::slice::from_ref(case)].concat();
        let command = self.run_command(attempt, &base, &all_red)?.as_ref().map(TestCounts::of);
        let problems = played.iter().flat_map(|it| &it.problems).map(|it| it.reason).collect();
        Ok(Baseline { passing, red, recipes, problems, command })
    }

    /// Runs the same on `fixed`, which the working tree is in.
    pub fn harm(&self, attempt: &Attempt, fixed: &Tree, before: &Baseline) -> Result<Option<Harm>> {
        let regression =
            |what, output| Ok(Some(Harm::Regression(AttemptFailure::new(what, output))));
        for case in &before.passing {
            let test_run = self.test_host.test_run(fixed, &case.test_file)?;
            if !test_run.passed() {
                return regression(
                    format!("{} no longer passes: {}", case.id, test_run.summary),
                    test_run.output,
                );
            }
        }
        if !before.recipes.is_empty() {
            let played = self.other_recipes()?;
            let cases = || played.iter().flat_map(|it| &it.cases);
            let passes = |(id, left_out): &(CaseId, usize)| {
                cases().any(|it| {
                    it.info.id == *id
                        && it.verdict == Verdict::Pass
                        && it.checks_left_out <= *left_out
                })
            };
            if let Some((id, _)) = before.recipes.iter().find(|it| !passes(it)) {
                let output = played.as_ref().map(describe).unwrap_or_default();
                return regression(format!("{id} no longer passes"), output);
            }
            if let Some(record) = &played
                && let Some(problem) =
                    record.problems.iter().find(|it| !before.problems.contains(&it.reason))
            {
                return regression(
                    format!("after the project's recipes, {}", problem.headline()),
                    describe(record),
                );
            }
        }
        let ran = self.run_command(attempt, fixed, &before.red)?;
        let (Some(ran), Some(was), Some(line)) = (ran, before.command, &self.regression) else {
            return Ok(None);
        };
        let now = TestCounts::of(&ran);
        match ran.trouble {
            // Its only tests are red ones, which were set aside.
            Some(_) if now.found_no_tests && was.found_no_tests => Ok(None),
            Some(trouble) if was.succeeded || was.found_no_tests => {
                regression(format!("`{line}` {trouble}"), ran.output)
            }
            Some(trouble) => {
                let reason = format!("`{line}` {trouble}, and fails without the fix too");
                Ok(Some(Harm::AlreadyFailing(AttemptFailure::new(reason, ran.output))))
            }
            None if now.passed < was.passed => {
                regression(format!("`{line}` passes fewer tests than before"), ran.output)
            }
            None => Ok(None),
        }
    }

    fn other_recipes(&self) -> Result<Option<RunRecord>> {
        // A case that has no test yet may name one of the project's recipes, to add to it.
        let tested = self.all_cases().into_iter().filter(has_test);
        let files = tested.map(|it| self.test_host.root().join(it.test_file));
        self.test_host.run_other_recipes(&files.collect::<Vec<PathBuf>>())
    }

    /// Runs the regression command on `tree`, with the tests of the `red` cases taken out of the
    /// working tree meanwhile. That works for any command, whatever it can be told to skip.
    fn run_command(&self, attempt: &Attempt, tree: &Tree, red: &[Case]) -> Result<Option<Ran>> {
        let Some(line) = &self.regression else { return Ok(None) };
        let mut removals = Vec::new();
        for case in red {
            // A file that was there before the case goes back to what it was, with its other tests.
            let earlier = case.before_test.as_ref().map(|it| self.repo.tree_of(it)).transpose()?;
            let earlier = match earlier.flatten() {
                Some(earlier) => earlier,
                None if !has_test(case) => continue,
                None => self.repo.empty_tree()?,
            };
            let file = self.path_of(case);
            removals.extend(
                self.repo.changes(tree, &earlier)?.into_iter().filter(|it| it.path == file),
            );
        }
        let without = self.repo.apply(tree, &removals)?;
        self.tidy(attempt, tree)?;
        attempt.swap(tree, &without)?;
        let spawn = Spawn::shell(line).dir(self.test_host.root());
        // `uat run` starts the app itself, and would find its port taken.
        let mut ran = if line.contains("uat run") {
            self.test_host.capture(spawn, None)?
        } else {
            self.test_host.capture_beside_app(spawn)?.unwrap_or_else(|no_app| Ran {
                trouble: Some(format!("could not run: {}", no_app.summary)),
                output: no_app.output,
                code: 1,
                death: None,
                service_failure: None,
            })
        };
        if let Some(death) = &ran.death {
            ran.trouble = Some(format!("does not leave the app running ({death})"));
        } else if let Some(failure) = &ran.service_failure {
            ran.trouble = Some(format!("makes the app fail a service ({failure})"));
        }
        self.tidy(attempt, &without)?;
        attempt.swap(&without, tree)?;
        Ok(Some(ran))
    }
}
