//! Tells a test that reaches the app from one that would pass with no app at all.
//!
//! The test is run once more, in a folder that has the project's tests and their settings but none
//! of its code, with nothing started, and with an address that hangs up on every caller.

use std::io::{self, Read};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;
use uat_engine::project::{Overrides, Project, Ready, Var};
use uat_lang::source::read_text;

use super::halt::{About, Result};
use super::plan::Case;
use super::runner::Runner;
use super::session::{LoopSession, no_app};
use super::test_host::TestHost;
use super::workspace::Tree;
use super::{file_checks, files, imports, setup_files};

/// The folders that the runners are installed in.
const INSTALLED: [&str; 3] = ["node_modules", ".venv", "venv"];

/// How the names begin of the settings without which no script is compiled, sound or not.
const COMPILERS: [&str; 5] = ["tsconfig.", "jsconfig.", "babel.config.", ".babelrc", ".swcrc"];

/// How long a caller has to begin its request.
const FIRST_BYTES: Duration = Duration::from_millis(500);

impl LoopSession {
    /// Whether the case's test, which passes on `tree`, passes without the app too.
    pub fn needs_no_app(&self, tree: &Tree, case: &Case) -> Result<bool> {
        if !self.settings.check_reach {
            return Ok(false);
        }
        let file = self.test_host.root().join(&case.test_file);
        let (runner, text) = (Runner::of(&file), read_text(&file).unwrap_or_default());
        if runner == Some(Runner::Cargo) {
            // Another folder would mean building every dependency again.
            return Ok(imports::stays_within_std(&text));
        }
        let own = self.path_of(case);
        let all = self.repo.changes(&self.repo.empty_tree()?, tree)?.into_iter().map(|it| it.path);
        let named = self.test_host.named_files(std::slice::from_ref(case));
        let (kept, app): (Vec<_>, Vec<_>) = all.partition(|path| {
            *path == own
                || self.protected.serves_tests(path)
                || configures_a_compiler(path)
                || named.contains(&self.repo.top.join(path))
        });

        let temp = std::env::temp_dir();
        let scratch = tempfile::tempdir().about(&temp)?;
        let top = scratch.path().canonicalize().about(&temp)?;
        self.copy_into(&top, &kept)?;
        for path in own.ancestors().skip(1).flat_map(|it| INSTALLED.map(|name| it.join(name))) {
            let (real, link) = (self.repo.top.join(&path), top.join(&path));
            if real.is_dir() && !link.exists() {
                std::os::unix::fs::symlink(real, &link).about(&link)?;
            }
        }
        // An editable install or a workspace's link would lead back to the real code.
        let places = match runner {
            Some(Runner::Recipe) => Vec::new(),
            Some(Runner::Pytest) => imports::of_python(&text, &top.join(&own), &self.test_host)?,
            _ => imports::of_script(&text, &file),
        };
        let mut places = places.iter().filter_map(|it| it.canonicalize().ok());
        if places.any(|place| app.iter().any(|it| self.repo.top.join(it).starts_with(&place))) {
            return Ok(false);
        }

        let is_recipe = runner == Some(Runner::Recipe);
        let captured = if is_recipe { self.captured_by_setup()? } else { Vec::new() };
        let address = DeadEnd::open().about(Path::new("a loopback port"))?;
        let mut project = self.project_without_app(&top, &address)?;
        let given = captured.iter().map(|(name, value)| (name.clone(), Var::Given(value.clone())));
        project.vars.extend(given);
        let host = TestHost::new(Arc::new(project), self.settings.timeout)?;
        for (_, value) in &captured {
            host.masker().add_value(value);
        }
        if is_recipe {
            let file = host.root().join(&case.test_file);
            // `cat app.py` fails without the app's code, and still does not run it.
            return Ok(host.passes_alone(&file, |_| Ok(true))?
                || host.passes_alone(&file, |plan| {
                    let only_files = file_checks::keep_only(plan);
                    if only_files {
                        self.copy_into(&top, &app)?;
                        self.repo.lend_history(&top)?;
                    }
                    Ok(only_files)
                })?);
        }
        if host.test_run(tree, &case.test_file)?.passed() {
            return Ok(true);
        }
        // A setup file that imports the app fails every test, whatever the test does.
        let Some(runner) = runner else { return Ok(false) };
        let stand_ins = self.setup_stand_ins(runner, &kept);
        if stand_ins.is_empty() {
            return Ok(false);
        }
        for (path, text) in stand_ins {
            files::write(&top.join(path), text)?;
        }
        let file = host.root().join(&case.test_file);
        Ok(host.run_external(runner, &file)?.passed())
    }

    fn copy_into(&self, top: &Path, paths: &[PathBuf]) -> Result<()> {
        // The copy only links to what is installed, so a write there would reach the real file.
        let is_linked = |path: &Path| path.ancestors().skip(1).any(|it| top.join(it).is_symlink());
        let mut wanted =
            paths.iter().filter(|it| self.repo.top.join(it).is_file() && !is_linked(it));
        wanted.try_for_each(|path| files::copy(&self.repo.top.join(path), &top.join(path)))
    }

    /// Each file that the runner loads before a test, with a text for it that does nothing.
    fn setup_stand_ins(&self, runner: Runner, kept: &[PathBuf]) -> Vec<(PathBuf, &'static str)> {
        if runner == Runner::Pytest {
            let conftests = kept.iter().filter(|it| it.ends_with("conftest.py"));
            return conftests.map(|it| (it.clone(), "")).collect();
        }
        let Ok(top) = self.repo.top.canonicalize() else { return Vec::new() };
        let settings = kept.iter().filter(|it| setup_files::may_be_named_in(it));
        let named = settings.map(|it| top.join(it)).flat_map(|file| {
            let names = setup_files::named_in(&read_text(&file).unwrap_or_default());
            names.into_iter().map(move |name| file.with_file_name(name))
        });
        let stand_in = |file: PathBuf| {
            let file = file.canonicalize().ok()?;
            let path = file.strip_prefix(&top).ok()?;
            // The copy only links to what is installed, so a write there would reach the real file.
            let is_installed = path.iter().any(|name| INSTALLED.iter().any(|it| name == *it));
            let text = read_text(&file).ok()?;
            (!is_installed).then(|| (path.to_owned(), setup_files::stand_in(&text)))
        };
        named.filter_map(stand_in).collect()
    }

    /// What uat.toml's setup hands to a recipe. One that fails for want of it has not shown that
    /// it needs the app.
    fn captured_by_setup(&self) -> Result<Vec<(String, Value)>> {
        let checks = self.test_host.project.setup.iter().flat_map(|it| it.checks());
        let names: Vec<_> = checks.flat_map(|it| it.captures_beyond(0)).collect();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let captured = self.test_host.with_app(|app| {
            let scope = app.state().scope;
            let names = names.iter().map(|it| it.name.as_str());
            Ok(names.filter_map(|name| Some((name.to_owned(), scope.get(name)?))).collect())
        })?;
        captured.map_err(|it| no_app(&it))
    }

    fn project_without_app(&self, top: &Path, address: &DeadEnd) -> Result<Project> {
        let real = &self.test_host.project;
        let url = Some(format!("http://{}", address.address));
        let mut project = Project::load(Overrides { url, ..real.overrides.clone() }, None)?;
        for path in &mut project.file.plugins.paths.0 {
            path.value = real.root.join(&path.value).to_string_lossy().into_owned();
        }
        let within = real.root.strip_prefix(&self.repo.top).unwrap_or(Path::new(""));
        project.root = top.join(within).components().collect();
        project.app.ready = Ready::Assumed;
        // They would fail first, whatever the test does.
        (project.setup, project.teardown) = (None, None);
        Ok(project)
    }
}

fn configures_a_compiler(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    COMPILERS.iter().any(|it| name.starts_with(it))
}

/// A port that closes every connection. It is held, so that no other server can take it.
struct DeadEnd {
    address: SocketAddr,
    is_over: Arc<AtomicBool>,
}

impl DeadEnd {
    fn open() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let this = Self { address: listener.local_addr()?, is_over: Arc::default() };
        let is_over = this.is_over.clone();
        std::thread::Builder::new().spawn(move || {
            while let Ok((mut caller, _)) = listener.accept()
                && !is_over.load(Ordering::Acquire)
            {
                // Node's `fetch` never settles if it is hung up on before it has sent anything.
                let _ = caller.set_read_timeout(Some(FIRST_BYTES));
                let _ = caller.read(&mut [0; 1024]);
            }
        })?;
        Ok(this)
    }
}

impl Drop for DeadEnd {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Release);
        // Wakes the thread.
        let _ = TcpStream::connect(self.address);
    }
}
