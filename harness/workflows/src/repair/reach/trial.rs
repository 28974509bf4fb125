//! What the trials of a recipe and of a runner's test share: the files, and who runs them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use uat_engine::project::Project;
use uat_lang::source::read_text;

use super::disabled_code::{self, Stops};
use super::marks::Marks;
use super::trial_folder::{Form, TrialFolder, is_executable};
use super::watched_port::{self, WatchedPort};
use super::{project_without_app, runner_settings, toolchains};
use crate::repair::halt::Result;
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
    pub other_texts: &'a [(PathBuf, String)],
    pub marks: Arc<Marks>,
    address: WatchedPort,
    /// The value of `PATH`.
    programs: String,
}

impl<'a> Trial<'a> {
    /// `all` are the files that git does not ignore.
    pub fn new(
        session: &'a LoopSession,
        case: &'a Case,
        all: impl Iterator<Item = PathBuf>,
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
        let marks =
            Arc::new(Marks::new(kept.iter().chain(&app).map(|it| real.join(it)).collect())?);
        let address = watched_port::dead_end(&marks)?;
        let stops = Stops { marks: marks.file.clone(), address: address.address };
        let (mut folder, ignored) =
            (TrialFolder::new(real, &kept, stops)?, session.repo.ignored()?);
        let manifests =
            kept.iter().filter(|it| it.ends_with("package.json") || it.ends_with("pyproject.toml"));
        folder.link_installed(manifests.chain([&own]), &ignored)?;
        session.repo.lend_history(&folder.top)?;
        let programs = toolchains::path_with_marks(&marks)?;
        let this = Self {
            session,
            case,
            own,
            text,
            kept,
            app,
            folder,
            other_texts,
            marks,
            address,
            programs,
        };
        let is_recipe = session.runner_of(case) == Some(Runner::Recipe);
        this.folder.add_ignored(&ignored, |it| this.form_of_ignored(it, is_recipe));
        let all = this.kept.iter().chain(&this.app);
        this.folder.add_stops_for_cargo(all.filter(|it| it.ends_with("Cargo.toml")));
        Ok(this)
    }

    /// None for a file that the copy lacks.
    fn form_of_ignored(&self, file: &Path, is_recipe: bool) -> Option<Form> {
        let host = &self.session.test_host;
        if is_older(file, UNIX_EPOCH + host.began.as_duration().unsigned_abs()) {
            return Some(Form::Stopped);
        }
        let is_of_last_run = !is_older(file, host.last_test_began());
        if disabled_code::is_data(file) && !file.metadata().is_ok_and(|it| is_executable(&it)) {
            // A recipe's query has to miss what its request has stored.
            return (!is_recipe || !is_of_last_run && is_named_in(&self.text, file))
                .then_some(Form::Whole);
        }
        // Else the agent may have written it, as a script for its test.
        let is_built = is_of_last_run
            || self.app.iter().any(|it| it.file_stem() == file.file_stem())
            || is_binary(file);
        Some(if is_built { Form::Stopped } else { Form::Whole })
    }

    pub fn add_the_app(&self) -> Result<()> {
        self.folder.add_as(Form::Stopped, &self.app, self.other_texts)
    }

    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let mut variables = self.folder.variables(self.kept.iter().chain(&self.app));
        variables.push(("PATH", self.programs.clone()));
        variables
    }

    /// The real app cannot start while they are open.
    pub fn dead_ends_at_fixed_addresses(&self) -> Vec<WatchedPort> {
        let project = &self.session.test_host.project;
        watched_port::dead_ends_at(&project_without_app::fixed_addresses(project), &self.marks)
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

fn is_binary(file: &Path) -> bool {
    let mut first = [1; 64];
    File::open(file).and_then(|mut it| it.read(&mut first)).is_ok() && first.contains(&0)
}

fn is_older(file: &Path, time: SystemTime) -> bool {
    file.metadata().and_then(|it| it.modified()).is_ok_and(|it| it < time)
}

/// Whether the test has the last part of this path as a word.
fn is_named_in(test: &str, path: &Path) -> bool {
    let mut words = test.split(|it: char| !it.is_alphanumeric() && !"._-".contains(it));
    path.file_name().is_some_and(|name| words.any(|it| it == name))
}
