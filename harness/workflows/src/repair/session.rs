//! What the phases of one run of the loop share.

use std::cell::RefCell;
use std::io::Write;
use std::path::{Path, PathBuf};

use uat_lang::source::Diagnostics;
use uat_record::Exit;
use uat_text::{style, text};

use super::halt::{Halt, Result};
use super::lock::Lock;
use super::plan::{Case, Plan};
use super::prompt::Prompts;
use super::protected::ProtectedFiles;
use super::regression::Baseline;
use super::runner::{TestResult, TestRun};
use super::settings::Settings;
use super::state::{self, LoopFiles, PlanKind};
use super::test_host::TestHost;
use super::workspace::{Attempt, Guard, Repo, Tree};
use super::{Options, files, signs};

pub struct LoopSession {
    pub options: Options,
    pub settings: Settings,
    pub repo: Repo,
    pub lock: Lock,
    pub state: LoopFiles,
    pub test_host: TestHost,
    pub prompts: Prompts,
    /// The list of `.ralph/signs.json`, for the prompts.
    pub signs: String,
    pub protected: ProtectedFiles,
    /// The regression command.
    pub regression: Option<String>,
    /// The last baseline, with the tree and the case that it is for.
    pub baseline: RefCell<Option<(Tree, String, Baseline)>>,
    /// The tests, recipes and settings that were changed by running the code under test.
    pub rewritten: RefCell<Vec<PathBuf>>,
    /// The case whose test is written with the app down, since the app may be what changes files.
    pub without_app: RefCell<Option<String>>,
    /// What a person should know that concerns no one case.
    pub notes: RefCell<Vec<String>>,
}

impl LoopSession {
    /// Text as it may be shown and stored: masked, on one line.
    pub fn presentable(&self, text: &str) -> String {
        text::one_line(&self.test_host.masker().mask(text)).into_owned()
    }

    /// Tells the user, and progress.txt.
    pub fn say(&self, subject: &str, message: &str) -> Result<()> {
        let message = self.presentable(message);
        let label = style::paint(style::stderr_colour(), style::STRONG, style::plain(subject));
        let _ = writeln!(std::io::stderr(), "{label} {}", style::plain(&message));
        self.state.log(subject, &message)
    }

    pub fn note(&self, note: &str) {
        let (note, mut notes) = (self.presentable(note), self.notes.borrow_mut());
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// The cases of both plans, as they are on disk.
    pub fn all_cases(&self) -> Vec<Case> {
        let root = self.test_host.root();
        let read = |plan_kind| {
            Plan::read(&LoopFiles::new(root, plan_kind).plan, root, &mut Diagnostics::default())
        };
        PlanKind::BOTH.into_iter().flat_map(read).flat_map(|plan| plan.cases()).collect()
    }

    /// A case's test file, from the top of the working tree.
    pub fn path_of(&self, case: &Case) -> PathBuf {
        let whole = self.test_host.root().join(&case.test_file);
        whole.strip_prefix(&self.repo.top).map_or_else(|_| whole.clone(), Path::to_owned)
    }

    /// Does `work` as an attempt. If it halts, all that it did is saved and undone.
    pub fn attempt<T>(
        &self,
        name: &str,
        work: impl FnOnce(&mut Attempt) -> Result<T>,
    ) -> Result<T> {
        Halt::if_interrupted()?;
        let root = self.test_host.root();
        let states = PlanKind::BOTH.map(|it| LoopFiles::new(root, it));
        let own = states.into_iter().flat_map(|it| [it.plan, it.guide]);
        let stories = root.join(state::FOLDER).join("prd.json");
        let frozen = own.chain([state::config_path(root), signs::path(root), stories]);
        let freezes = |path: &Path| self.protected.defines_tests(path);
        let guard =
            Guard { frozen: frozen.collect(), log: &self.state.progress, freezes: &freezes };
        let mut attempt = Attempt::begin(&self.repo, &self.presentable(name), &guard)?;
        self.rewritten.borrow_mut().clear();
        let result = work(&mut attempt);
        if result.is_err() {
            attempt.undo()?;
        }
        if let Some(saved) = attempt.saved() {
            self.say("undone", &format!("changes are saved in {saved}"))?;
        }
        attempt.notes.iter().for_each(|note| self.note(note));
        attempt.close()?;
        self.lock.renew()?;
        result
    }

    /// Takes back what the agent did outside the working tree's files. Returns what was restored.
    pub fn reclaim(&self, attempt: &mut Attempt, exempt: &[&Path]) -> Result<Vec<String>> {
        let mut restored = attempt.reclaim(exempt)?;
        restored.extend(attempt.remove_hidden(&|path| self.protected.defines_tests(path))?);
        Ok(restored)
    }

    /// Clears away what running the app and the tests has left in a working tree that was `tree`.
    pub fn tidy(&self, attempt: &Attempt, tree: &Tree) -> Result<()> {
        let left = attempt.restore(tree)?.into_iter();
        let is_rewritten =
            |it: &PathBuf| self.protected.defines_tests(it) && self.repo.top.join(it).exists();
        self.rewritten.borrow_mut().extend(left.filter(is_rewritten));
        Ok(())
    }

    /// Runs a case's test on the working tree, which is in the state `tree`.
    pub fn test(&self, tree: &Tree, case: &Case) -> Result<TestRun> {
        let test_run = self.test_host.test_run(tree, &case.test_file)?;
        files::write(
            &self.state.test_output,
            format!("{}\n{}", test_run.summary, test_run.output),
        )?;
        Ok(test_run)
    }
}

/// Halts if the app did not start, where that cannot be the agent's doing.
pub fn require_app(test_run: TestRun) -> Result<TestRun> {
    if test_run.result == TestResult::NoApp { Err(no_app(&test_run)) } else { Ok(test_run) }
}

pub fn no_app(test_run: &TestRun) -> Halt {
    let details = state::last_lines(&test_run.output, 30);
    Halt::new(Exit::App, format!("{}\n{details}", test_run.summary).trim_end())
}
