//! Tells a test that reaches the app from one that would pass with no app at all.
//!
//! The test is run again in a copy of the project, whose app's files can be read but not run.
//! The app is not started, and its address hangs up on every caller. A failure there may have many
//! causes, so it counts only together with a mark: the test was seen to meet the app.

mod cargo_test;
mod disabled_code;
mod imports;
mod line_effect;
mod marks;
mod project_without_app;
mod pytest_trace;
mod recipe_checks;
mod recipe_screen;
mod recipe_trial;
mod runner_settings;
mod runner_trial;
mod script_text;
mod toolchains;
mod trial;
mod trial_folder;
mod watched_port;

use std::path::PathBuf;

use uat_lang::source::read_text;

use self::trial::Trial;
use super::halt::Result;
use super::plan::Case;
use super::runner::Runner;
use super::session::LoopSession;
use super::workspace::Tree;

const WHAT_COUNTS: &str = " (only what a step or a story expects counts, and nothing in a setup)";
const NOT_MET: &str = "it neither calls the app nor runs its code";
const NAMES_CHECKOUT: &str = "the test has this checkout's absolute path; use a relative one";

/// What a trial says of a test that passes on the real app.
enum Reach {
    Shown,
    /// It passes there too. If it meets the app, any crash would satisfy it.
    Never {
        meets_app: bool,
    },
    /// It fails there, or could not be tried, and was not seen to meet the app.
    Unseen(String),
    /// The same, but it cannot read the app's code. So if a fix makes it pass, that code has run.
    Doubtful(String),
}

impl Reach {
    fn passes(&self) -> bool {
        matches!(self, Self::Never { .. })
    }

    fn objection(self) -> Option<String> {
        match self {
            Self::Shown => None,
            Self::Never { .. } => {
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
        let hint = if is_recipe && reach.passes() { WHAT_COUNTS } else { "" };
        Ok(reach.objection().map(|it| it + hint))
    }

    /// The same for a test that fails on `base` and passes on `fixed`, if it may tell them apart by
    /// the text of the app's code alone. One that reads mended data does not, nor one that any crash
    /// would satisfy.
    pub fn doubt_of_fix(&self, base: &Tree, fixed: &Tree, case: &Case) -> Result<Option<String>> {
        let (mut old_code, mut old_data) = (Vec::new(), Vec::new());
        for change in self.repo.changes(base, fixed)? {
            let [before, after] = self.repo.texts(&change)?;
            let is_code = [&before, &after]
                .iter()
                .any(|it| disabled_code::is_code(&change.path, it.as_bytes()));
            if is_code { &mut old_code } else { &mut old_data }.push((change.path, before));
        }
        if old_code.is_empty() {
            return Ok(None);
        }
        let passes_with = |texts| self.reach(fixed, case, texts).map(|it| it.passes());
        Ok(match self.reach(fixed, case, &[])? {
            // It has read the real files, and not the trial's.
            Reach::Never { .. } if self.names_the_checkout(case) => Some(NAMES_CHECKOUT.into()),
            Reach::Never { meets_app }
                if (meets_app || !old_data.is_empty() && !passes_with(&old_data)?)
                    && passes_with(&old_code)? =>
            {
                None
            }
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
        let trial = Trial::new(self, case, self.files_of(tree)?.into_iter(), &[])?;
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
        if runner == Runner::Cargo {
            let meets_app = cargo_test::meets_app(self, &file)?;
            return Ok(if meets_app { Reach::Shown } else { runner_trial::not_met() });
        }
        let trial = Trial::new(self, case, self.files_of(tree)?.into_iter(), other_texts)?;
        if runner == Runner::Recipe { trial.of_recipe() } else { trial.of_test(runner) }
    }
}
