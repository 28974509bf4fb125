//! What the trials of a recipe and of a runner's test share: the files, and who runs them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use uat_engine::project::Project;
use uat_lang::source::read_text;

use super::dead_end::DeadEnd;
use super::disabled_code::{self, Form};
use super::trial_folder::TrialFolder;
use super::{Reach, project_without_app, runner_settings};
use crate::repair::halt::{About, Result};
use crate::repair::plan::Case;
use crate::repair::runner::Runner;
use crate::repair::session::LoopSession;
use crate::repair::test_host::TestHost;

/// Every path in it is from the top of the repository.
pub(super) struct Trial<'a> {
    pub session: &'a LoopSession,
    pub case: &'a Case,
    /// The test's file, and its text.
    pub own: PathBuf,
    pub text: String,
    /// Tests and what they need. The folder has these from the start.
    pub kept: Vec<PathBuf>,
    pub app: Vec<PathBuf>,
    pub folder: TrialFolder,
    /// That of the app's files that the test names. The others are stopped.
    form: Form,
    pub other_texts: &'a [(PathBuf, String)],
    pub address: DeadEnd,
}

/// How a trial came out.
pub(super) enum Outcome {
    Settled(Reach),
    /// The test failed, but may not have for want of the app. With a lead, its text or its failure
    /// points to the app, or to what the app makes.
    Fails {
        has_lead: bool,
    },
}

impl Outcome {
    pub fn has_passed(&self) -> bool {
        matches!(self, Self::Settled(Reach::Never))
    }

    pub fn has_failed(&self) -> bool {
        matches!(self, Self::Settled(Reach::Shown) | Self::Fails { .. })
    }
}

impl From<Reach> for Outcome {
    fn from(reach: Reach) -> Self {
        Self::Settled(reach)
    }
}

impl<'a> Trial<'a> {
    /// `all` are the files that git does not ignore.
    pub fn new(
        session: &'a LoopSession,
        case: &'a Case,
        all: impl Iterator<Item = PathBuf>,
        form: Form,
        other_texts: &'a [(PathBuf, String)],
    ) -> Result<Self> {
        let (real, own) = (&session.repo.top, session.path_of(case));
        let text = read_text(&real.join(&own)).unwrap_or_default();
        let named = session.test_host.named_files(std::slice::from_ref(case));
        let (mut kept, mut app): (Vec<_>, Vec<_>) = all.partition(|path| {
            *path == own
                || session.protected.serves_tests(path)
                || runner_settings::is_named_as_support(path)
                || named.contains(&real.join(path))
        });
        let loaded = runner_settings::loaded_files(real, &kept, &text);
        kept.extend(app.extract_if(.., |it| loaded.contains(it)));
        let (mut folder, ignored) = (TrialFolder::new(real, &kept)?, session.repo.ignored()?);
        let manifests =
            kept.iter().filter(|it| it.ends_with("package.json") || it.ends_with("pyproject.toml"));
        folder.link_installed(manifests.chain([&own]), &ignored)?;
        session.repo.lend_history(&folder.top)?;
        let address = DeadEnd::open().about(Path::new("a loopback port"))?;
        let this = Self { session, case, own, text, kept, app, folder, form, other_texts, address };
        this.folder.add_ignored(&ignored, |it| this.form_of_ignored(it));
        Ok(this)
    }

    pub fn run(&self, runner: Runner) -> Result<Outcome> {
        let outcome =
            if runner == Runner::Recipe { self.of_recipe() } else { self.of_test(runner) };
        Ok(match outcome? {
            Outcome::Fails { has_lead } => {
                Outcome::Fails { has_lead: has_lead || self.names_untracked()? }
            }
            settled @ Outcome::Settled(_) => settled,
        })
    }

    /// Whether the test names something that git does not have, such as a build or a database.
    fn names_untracked(&self) -> Result<bool> {
        let (repo, root) = (&self.session.repo, self.session.test_host.root());
        let is_tracked = |path: &PathBuf| {
            path.ends_with(".git")
                || self.kept.iter().chain(&self.app).any(|it| repo.top.join(it).starts_with(path))
        };
        let entries = root.read_dir().into_iter().flatten().flatten().map(|it| it.path());
        let mut named = entries.chain(repo.ignored()?).filter(|it| is_named_in(&self.text, it));
        Ok(named.any(|it| !is_tracked(&it)))
    }

    /// None for a file that the copy lacks.
    fn form_of_ignored(&self, file: &Path) -> Option<Form> {
        // Code that can run must find the settings and the data that it had in the real run.
        if self.is_from_before(file) || self.form != Form::Stopped {
            return Some(Form::Stopped);
        }
        // The test's last run has not written it, so the agent may have.
        let is_given = is_named_in(&self.text, file)
            && is_older(file, self.session.test_host.last_test_began());
        is_given.then(|| if read_text(file).is_ok() { Form::Whole } else { Form::Stopped })
    }

    /// Whether this real file is one that the app has not written in this loop, such as `.env`.
    pub fn is_from_before(&self, file: &Path) -> bool {
        let began = UNIX_EPOCH + self.session.test_host.began.as_duration().unsigned_abs();
        is_older(file, began)
    }

    pub fn add_the_app(&self) -> Result<()> {
        let form =
            |path: &Path| if names_code(&self.text, path) { self.form } else { Form::Stopped };
        self.folder.add_as(form, &self.app, self.other_texts)
    }

    pub fn variables(&self) -> Vec<(&'static str, String)> {
        self.folder.variables(self.kept.iter().chain(&self.app))
    }

    /// Runs tests in the folder, in a project that has been through `change`.
    pub fn host(&self, change: impl FnOnce(&mut Project)) -> Result<TestHost> {
        let real = &self.session.test_host.project;
        let within = real.root.strip_prefix(&self.session.repo.top).unwrap_or(Path::new(""));
        let root = self.folder.top.join(within).components().collect();
        let mut project = project_without_app::of(real, root, self.address.address)?;
        for (name, value) in self.variables() {
            project.environment.set(name, &value);
        }
        change(&mut project);
        TestHost::new(Arc::new(project), self.session.settings.timeout)
    }
}

fn is_older(file: &Path, time: SystemTime) -> bool {
    file.metadata().and_then(|it| it.modified()).is_ok_and(|it| it < time)
}

/// Whether a test names a file of code that can take a remark.
pub fn names_code(test: &str, file: &Path) -> bool {
    disabled_code::remark(file).is_some() && is_named_in(test, file)
}

/// Whether the test has the last part of this path as a word.
pub fn is_named_in(test: &str, path: &Path) -> bool {
    let mut words = test.split(|it: char| !it.is_alphanumeric() && !"._-".contains(it));
    path.file_name().is_some_and(|name| words.any(|it| it == name))
}
