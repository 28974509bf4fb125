//! Tells a test that reaches the app from one that would pass with no app at all.
//!
//! The test is run again in another folder, with nothing started, and with an address that hangs
//! up on every caller. First the folder has only the project's tests and their settings. Then it
//! also has the app's files, which can be read but not run.

mod dead_end;
mod disabled_code;
mod file_checks;
mod imports;
mod setup_files;
mod trial_folder;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use uat_engine::project::{Overrides, Project, Ready, Var};
use uat_lang::source::read_text;

use self::dead_end::DeadEnd;
use self::trial_folder::TrialFolder;
use super::halt::{About, Result};
use super::plan::Case;
use super::runner::Runner;
use super::session::{LoopSession, no_app};
use super::test_host::TestHost;
use super::workspace::Tree;

/// How the names begin of the settings without which no script is compiled, sound or not.
const COMPILERS: [&str; 5] = ["tsconfig.", "jsconfig.", "babel.config.", ".babelrc", ".swcrc"];

impl LoopSession {
    /// Whether the case's test, which passes on `tree`, passes without the app too.
    pub fn needs_no_app(&self, tree: &Tree, case: &Case) -> Result<bool> {
        let file = self.test_host.root().join(&case.test_file);
        let (true, Some(runner)) = (self.settings.check_reach, Runner::of(&file)) else {
            return Ok(false);
        };
        let (text, own) = (read_text(&file).unwrap_or_default(), self.path_of(case));
        let all = self.repo.changes(&self.repo.empty_tree()?, tree)?.into_iter().map(|it| it.path);
        if runner == Runner::Cargo {
            // Another folder would mean building every dependency again.
            let manifests = all.filter(|it| it.ends_with("Cargo.toml"));
            let crates = manifests.filter_map(|it| imports::crate_name(&self.repo.top.join(it)));
            return Ok(!imports::rust_test_leads_out(&text, &crates.collect::<Vec<_>>()));
        }
        let named = self.test_host.named_files(std::slice::from_ref(case));
        let (kept, app): (Vec<_>, Vec<_>) = all.partition(|path| {
            *path == own
                || self.protected.serves_tests(path)
                || configures_a_compiler(path)
                || named.contains(&self.repo.top.join(path))
        });
        let folder = TrialFolder::new(&self.repo.top, &own, &kept)?;

        // An editable install or a workspace's link would lead back to the real code.
        let places = match runner {
            Runner::Recipe => Vec::new(),
            Runner::Pytest => imports::of_python(&text, &folder.top.join(&own), &self.test_host)?,
            _ => imports::of_script(&text, &file),
        };
        let mut places = places.iter().filter_map(|it| it.canonicalize().ok());
        if places.any(|place| app.iter().any(|it| self.repo.top.join(it).starts_with(&place))) {
            return Ok(false);
        }

        let is_recipe = runner == Runner::Recipe;
        let captured = if is_recipe { self.captured_by_setup()? } else { Vec::new() };
        let address = DeadEnd::open().about(Path::new("a loopback port"))?;
        let mut project = self.project_without_app(&folder.top, &address)?;
        let given = captured.iter().map(|(name, value)| (name.clone(), Var::Given(value.clone())));
        project.vars.extend(given);
        let host = TestHost::new(Arc::new(project), self.settings.timeout)?;
        for (_, value) in &captured {
            host.masker().add_value(value);
        }
        let file = host.root().join(&case.test_file);
        if is_recipe {
            return self.recipe_passes(&host, &file, &folder, &app);
        }

        // A setup file that imports the app fails every test, whatever the test does.
        let stand_ins = setup_files::stand_ins(runner, &self.repo.top, &kept);
        let passes = || {
            if host.run_external(runner, &file)?.passed() {
                return Ok(true);
            }
            let again = || Ok(host.run_external(runner, &file)?.passed());
            Ok(!stand_ins.is_empty() && folder.with_texts(&stand_ins, again)?)
        };
        if passes()? {
            return Ok(true);
        }
        folder.add_disabled(&app)?;
        if runner == Runner::Pytest {
            folder.empty_packages_around(&own)?;
        }
        self.repo.lend_history(&folder.top)?;
        passes()
    }

    fn recipe_passes(
        &self,
        host: &TestHost,
        file: &Path,
        folder: &TrialFolder,
        app: &[PathBuf],
    ) -> Result<bool> {
        if host.passes_alone(file, |_| Ok(true))? {
            return Ok(true);
        }
        host.passes_alone(file, |plan| {
            if !file_checks::drop_idle_checks(plan) {
                return Ok(false);
            }
            // `wc -l app.py` needs the file as it is, and cannot run it.
            if file_checks::only_look_at_files(plan) {
                folder.add(app)?;
            } else {
                folder.add_disabled(app)?;
            }
            self.repo.lend_history(&folder.top)?;
            Ok(true)
        })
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
