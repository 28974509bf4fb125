//! Tells a test that reaches the app from one that would pass with no app at all.
//!
//! The test is run again in a copy of the project, whose app's files can be read but not run.
//! The app is not started, and its address hangs up on every caller.

mod cargo_test;
mod dead_end;
mod disabled_code;
mod imports;
mod line_effect;
mod project_without_app;
mod recipe_checks;
mod recipe_commands;
mod recipe_screen;
mod recipe_trial;
mod runner_settings;
mod runner_trial;
mod trial;
mod trial_folder;
mod way_to_app;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::source::read_text;

use self::disabled_code::Form;
use self::trial::{Outcome, Trial};
use super::halt::Result;
use super::plan::Case;
use super::runner::Runner;
use super::session::LoopSession;
use super::source;
use super::workspace::Tree;

const WHAT_COUNTS: &str = " (only what a step or a story expects counts, and nothing in a setup)";
const PASSES_ONCE: &str = "it fails when it is run a second time, with the app too. Have it clean \
                           up, or make new data each time";
const NO_LEAD: &str =
    "it fails without the app, but runs no program of the app and names nothing that it makes";
const NAMES_CHECKOUT: &str = "the test has this checkout's absolute path; use a relative one";

static READS_FILES: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(
        r"\b(?:open\(|read_text|read_bytes|readFile|(?:cat|head|wc|diff|cmp|sed|awk|grep|\w+sum) )",
    )
});

/// What a trial says of a test that passes on the real app.
#[derive(PartialEq, Eq)]
enum Reach {
    Shown,
    Never,
    /// No whole trial could be made, and nothing in its text leads to the app.
    Unseen(String),
    /// The trial may have failed for a cause other than the test's.
    Doubtful(String),
}

impl Reach {
    fn objection(self) -> Option<String> {
        match self {
            Self::Shown => None,
            Self::Never => {
                Some("the test never reaches the app: it passes without running it".into())
            }
            Self::Unseen(why) | Self::Doubtful(why) => {
                Some(format!("the test was not seen to reach the app: {why}"))
            }
        }
    }
}

impl LoopSession {
    /// Whether the case's test takes the text of a module that it imports. It does run the module,
    /// so no trial would show that.
    pub fn reads_a_module(&self, case: &Case) -> bool {
        let file = self.test_host.root().join(&case.test_file);
        self.settings.check_reach
            && Runner::of(&file) == Some(Runner::Pytest)
            && imports::reads_a_python_module(&read_text(&file).unwrap_or_default())
    }

    /// Why the case's test, which passes on `tree`, does not count as reaching the app.
    pub fn doubt_of_reach(&self, tree: &Tree, case: &Case) -> Result<Option<String>> {
        let reach = self.reach(tree, case, &[])?;
        let is_recipe = self.runner_of(case) == Some(Runner::Recipe);
        let hint = if is_recipe && reach == Reach::Never { WHAT_COUNTS } else { "" };
        Ok(reach.objection().map(|it| it + hint))
    }

    /// The same for a test that fails on `base` and passes on `fixed`, if it may tell them apart by
    /// the text of the app's code alone. One that reads mended data does not, nor one that any crash
    /// would satisfy.
    pub fn doubt_of_fix(&self, base: &Tree, fixed: &Tree, case: &Case) -> Result<Option<String>> {
        let mut unfixed = Vec::new();
        for change in self.repo.changes(base, fixed)? {
            let [before, _] = self.repo.texts(&change)?;
            let stopped = disabled_code::of(&change.path, before.as_bytes(), false, Form::Stopped);
            if matches!(stopped, Some(Cow::Owned(_))) {
                unfixed.push((change.path, before));
            }
        }
        if unfixed.is_empty() {
            return Ok(None);
        }
        let is_cargo = self.runner_of(case) == Some(Runner::Cargo);
        Ok(match self.reach(fixed, case, &[])? {
            // It has read the real files, and not the trial's.
            Reach::Never if self.names_the_checkout(case) => Some(NAMES_CHECKOUT.into()),
            Reach::Never if !is_cargo && self.reach(fixed, case, &unfixed)? == Reach::Never => None,
            // That the fix has made it pass speaks for the test.
            Reach::Doubtful(why) => {
                self.note(&format!("{}: {why}; read {}", case.id, case.test_file.display()));
                None
            }
            reach => reach.objection(),
        })
    }

    /// Why no fix could be judged by the case's test, which fails on `tree`.
    pub fn doubt_of_red(&self, tree: &Tree, case: &Case) -> Result<Option<String>> {
        if !self.settings.check_reach {
            return Ok(None);
        }
        // One such as /app may as well be the path of a request.
        if self.repo.top.iter().count() > 2 && self.names_the_checkout(case) {
            return Ok(Some(NAMES_CHECKOUT.into()));
        }
        if self.runner_of(case) != Some(Runner::Recipe) {
            return Ok(None);
        }
        let trial = Trial::new(self, case, self.files_of(tree)?.into_iter(), Form::Stopped, &[])?;
        Ok(trial.foresee()?.and_then(Reach::objection))
    }

    fn names_the_checkout(&self, case: &Case) -> bool {
        let text = read_text(&self.test_host.root().join(&case.test_file)).unwrap_or_default();
        let home = std::env::home_dir().unwrap_or_default().display().to_string();
        let text = ["~", "$HOME", "${HOME}"].iter().fold(text, |text, it| text.replace(it, &home));
        let top = self.repo.top.to_string_lossy();
        let goes_on =
            |rest: &str| rest.starts_with(|it: char| it.is_alphanumeric() || "._-".contains(it));
        text.split(&*top).skip(1).any(|rest| !goes_on(rest))
    }

    fn files_of(&self, tree: &Tree) -> Result<Vec<PathBuf>> {
        let changes = self.repo.changes(&self.repo.empty_tree()?, tree)?;
        Ok(changes.into_iter().map(|it| it.path).collect())
    }

    fn runner_of(&self, case: &Case) -> Option<Runner> {
        Runner::of(&self.test_host.root().join(&case.test_file))
    }

    /// The trial has `other_texts` in the place of these files of the app.
    fn reach(&self, tree: &Tree, case: &Case, other_texts: &[(PathBuf, String)]) -> Result<Reach> {
        let file = self.test_host.root().join(&case.test_file);
        let (true, Some(runner)) = (self.settings.check_reach, Runner::of(&file)) else {
            return Ok(Reach::Shown);
        };
        let all = self.files_of(tree)?;
        if runner == Runner::Cargo {
            // Another folder would mean building every dependency again.
            let manifests = all.iter().filter(|it| it.ends_with("Cargo.toml"));
            let leads_out =
                cargo_test::leads_out(&file, manifests.map(|it| self.repo.top.join(it)));
            return Ok(if leads_out { Reach::Shown } else { Reach::Never });
        }
        let try_with =
            |form| Trial::new(self, case, all.iter().cloned(), form, other_texts)?.run(runner);
        let (outcome, text) = (try_with(Form::Stopped)?, read_text(&file).unwrap_or_default());
        // A test of a file's exact text fails on the stop, and on any other new line.
        let only_reads = outcome.has_failed()
            && READS_FILES.is_match(&text)
            && all.iter().any(|it| trial::names_code(&text, it))
            && try_with(Form::Whole)?.has_passed()
            && try_with(Form::Remarked)?.has_failed();
        match outcome {
            _ if only_reads => return Ok(Reach::Never),
            Outcome::Settled(reach) => return Ok(reach),
            Outcome::Fails { .. } if !other_texts.is_empty() => return Ok(Reach::Shown),
            Outcome::Fails { has_lead: false } => return Ok(Reach::Unseen(NO_LEAD.into())),
            Outcome::Fails { has_lead: true } => {}
        }
        // It may have tripped over what its first run left behind.
        self.test_host.forget(tree, &case.test_file);
        let passes_again = self.test(tree, case)?.passed();
        Ok(if passes_again { Reach::Shown } else { Reach::Unseen(PASSES_ONCE.into()) })
    }
}
