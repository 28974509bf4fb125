//! What the trials of a recipe and of a runner's test share: the files, and who runs them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use uat_engine::project::Project;
use uat_lang::source::read_text;

use super::dead_end::DeadEnd;
use super::disabled_code::{self, Form};
use super::trial_folder::TrialFolder;
use super::{project_without_app, runner_settings};
use crate::repair::halt::{About, Result};
use crate::repair::plan::Case;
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
        this.folder.add_ignored(&ignored, |it| this.is_from_before(it));
        Ok(this)
    }

    /// Whether this real file is one that the app has not written in this loop, such as `.env`.
    pub fn is_from_before(&self, file: &Path) -> bool {
        let began = UNIX_EPOCH + self.session.test_host.began.as_duration().unsigned_abs();
        file.metadata().and_then(|it| it.modified()).is_ok_and(|it| it < began)
    }

    pub fn add_the_app(&self) -> Result<()> {
        let form =
            |path: &Path| if is_named_in(&self.text, path) { self.form } else { Form::Stopped };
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

/// Whether a test names a file of code that can take a remark.
pub fn is_named_in(test: &str, file: &Path) -> bool {
    disabled_code::remark(file).is_some()
        && file.file_name().is_some_and(|it| test.contains(&*it.to_string_lossy()))
}
