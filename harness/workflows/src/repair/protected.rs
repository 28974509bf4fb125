//! What belongs to the tests and their setup, and so is not the agent's to change for a fix.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::Value;
use uat_engine::project::Project;
use uat_lang::source::{self, Diagnostic, Source};

use super::halt::Result;
use super::settings::Settings;
use super::workspace::{Change, Repo};

/// Test code and its data. Like the next list, in the syntax of .gitignore.
static TESTS: LazyLock<Gitignore> = LazyLock::new(|| {
    patterns(
        "test/ tests/ __tests__/ e2e/ spec/ testdata/ __snapshots__/ __mocks__/ *-snapshots/ \
         *.test.* *.spec.* *.e2e.* *.snap test_*.py *_test.* tests.py tests.rs",
    )
});

/// What decides which tests run, how they run, and what git sees.
static SETUP: LazyLock<Gitignore> = LazyLock::new(|| {
    patterns(
        "uat.toml playwright.config.* vitest.config.* vitest.workspace.* vitest.setup.* \
         vite.config.* jest.config.* jest.setup.* setupTests.* .mocharc* .npmrc \
         conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini setup.cfg noxfile.py \
         pytest.py sitecustomize.py .cargo/ nextest.toml \
         Makefile makefile GNUmakefile Justfile justfile .env .env.local .env.test \
         .gitignore .gitattributes .husky/ .githooks/ .pre-commit-config.yaml lefthook.yml",
    )
});

/// The parts of a manifest that concern tests. A fix may change the rest, such as a dependency.
const MANIFESTS: [(&str, &[&str]); 3] = [
    ("package.json", &["/scripts", "/jest", "/vitest", "/mocha", "/workspaces", "/lint-staged"]),
    ("pyproject.toml", &["/tool/pytest", "/tool/tox", "/project/entry-points/pytest11"]),
    (
        "Cargo.toml",
        &[
            "/test",
            "/lib",
            "/bin",
            "/features/default",
            "/package/autotests",
            "/profile/test",
            "/workspace/members",
            "/workspace/default-members",
        ],
    ),
];

fn patterns(list: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    for pattern in list.split_whitespace() {
        builder.add_line(None, pattern).expect("the built-in patterns are valid");
    }
    builder.build().expect("the built-in patterns are valid")
}

/// Whether a relative path is that of a test, as against the app or the tests' setup.
pub fn is_test(path: &Path) -> bool {
    TESTS.matched_path_or_any_parents(path, false).is_ignore() && !is_setup(path)
}

pub fn is_setup(path: &Path) -> bool {
    SETUP.matched_path_or_any_parents(path, false).is_ignore()
}

pub struct ProtectedFiles {
    top: PathBuf,
    root: PathBuf,
    /// Files and folders that the project's settings name, as whole paths.
    named: Vec<PathBuf>,
    /// Files that commands name. One may be the app itself, so `protect` can free it.
    scripts: Vec<PathBuf>,
    /// `[loop] protect`.
    chosen: Gitignore,
}

impl ProtectedFiles {
    pub fn new(repo: &Repo, project: &Project, settings: &Settings) -> Result<Self> {
        let mut builder = GitignoreBuilder::new("");
        let invalid = |error| Diagnostic::error(format!("[loop] protect: {error}"));
        for pattern in &settings.protect {
            builder.add_line(None, pattern).map_err(invalid)?;
        }
        let mut protected = Self {
            top: repo.top.clone(),
            root: project.root.clone(),
            named: project.recipe_paths(),
            scripts: Vec::new(),
            chosen: builder.build().map_err(invalid)?,
        };
        protected.named.retain(|path| *path != project.root);
        if project.file.recipes.is_none() {
            protected.named.push(project.root.join("recipes"));
        }
        protected.named.extend(project.config_path().map(Path::to_owned));
        protected.named.extend(settings.prompts.clone());
        protected
            .named
            .extend(project.file.plugins.paths.0.iter().map(|it| project.root.join(&it.value)));
        let verifiers = project.file.verifiers.0.iter().filter_map(|(_, it)| it.command.as_ref());
        for word in verifiers.flat_map(|it| &it.value).chain(&settings.agent) {
            protected.add_file(word);
        }
        settings.notify.iter().for_each(|line| protected.add_scripts_of(line));
        Ok(protected)
    }

    /// Protects a file, whether or not it exists yet.
    pub fn add(&mut self, path: &Path) {
        self.named.push(self.root.join(path));
    }

    /// Protects the files that a shell line names, such as the script that it runs.
    pub fn add_scripts_of(&mut self, line: &str) {
        for word in shlex::split(line).unwrap_or_default() {
            word.split([';', '&', '|', '(', ')', '=']).for_each(|it| self.add_file(it));
        }
    }

    fn add_file(&mut self, word: &str) {
        self.scripts.extend(self.root.join(word).canonicalize().ok().filter(|it| it.is_file()));
    }

    /// Whether a file, by its path from the top, is a recipe or says how tests are run.
    pub fn defines_tests(&self, path: &Path) -> bool {
        let whole = self.top.join(path);
        self.named.iter().any(|it| whole.starts_with(it))
            || self
                .choice(path)
                .unwrap_or_else(|| self.scripts.contains(&whole) || is_setup(self.local(path)))
    }

    /// Whether a file is a test, or what tests need in order to run, as against the app's code.
    pub fn serves_tests(&self, path: &Path) -> bool {
        let (whole, local) = (self.top.join(path), self.local(path));
        self.named.iter().any(|it| whole.starts_with(it))
            || MANIFESTS.iter().any(|(name, _)| path.ends_with(name))
            || self.choice(path).unwrap_or_else(|| is_test(local) || is_setup(local))
    }

    /// Whether a fix may not make this change.
    pub fn forbids(&self, change: &Change, repo: &Repo) -> Result<bool> {
        let path = &change.path;
        if self.defines_tests(path) {
            return Ok(true);
        }
        if let Some(chosen) = self.choice(path) {
            return Ok(chosen);
        }
        if is_test(self.local(path)) {
            return Ok(true);
        }
        let Some((_, keys)) = MANIFESTS.iter().find(|(name, _)| path.ends_with(name)) else {
            return Ok(false);
        };
        let [before, after] = repo.texts(change)?.map(|text| {
            let tree = source::parse(&Source::new(path, "", text));
            tree.map_or(Value::Null, |it| it.to_json())
        });
        Ok(keys.iter().any(|key| before.pointer(key) != after.pointer(key)))
    }

    /// What `[loop] protect` says about a path, if anything.
    fn choice(&self, path: &Path) -> Option<bool> {
        let verdict = self.chosen.matched_path_or_any_parents(self.local(path), false);
        (!verdict.is_none()).then(|| verdict.is_ignore())
    }

    /// From the project's folder, where the path lies in it: a project may itself lie in `tests/`.
    fn local<'a>(&self, path: &'a Path) -> &'a Path {
        let project = self.root.strip_prefix(&self.top).ok();
        project.and_then(|it| path.strip_prefix(it).ok()).unwrap_or(path)
    }
}
