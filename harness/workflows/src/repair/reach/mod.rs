//! Tells a test that reaches the app from one that would pass with no app at all.
//!
//! The test is run again in a copy of the project, whose app's files can be read but not run.
//! Nothing is started, and the address hangs up on every caller.

mod cargo_test;
mod dead_end;
mod disabled_code;
mod imports;
mod recipe_checks;
mod runner_settings;
mod trial_folder;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use uat_engine::plan::Plan;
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

pub const NEVER_REACHES: &str = "the test never reaches the app: it passes without running it";

impl LoopSession {
    /// Whether the case's test takes the text of a module that it imports. It does run the module,
    /// so no trial would show that.
    pub fn reads_a_module(&self, case: &Case) -> bool {
        let file = self.test_host.root().join(&case.test_file);
        self.settings.check_reach
            && Runner::of(&file) == Some(Runner::Pytest)
            && imports::reads_a_python_module(&read_text(&file).unwrap_or_default())
    }

    /// Whether the case's test, which passes on `tree`, passes without the app too.
    pub fn needs_no_app(&self, tree: &Tree, case: &Case) -> Result<bool> {
        self.passes_trial(tree, case, &[])
    }

    /// Whether the case's test, which fails on `base` and passes on `fixed`, tells them apart by
    /// the text of the app's code alone. One that reads mended data does not, nor one that any crash
    /// would satisfy.
    pub fn only_reads_fix(&self, base: &Tree, fixed: &Tree, case: &Case) -> Result<bool> {
        let mut unfixed = Vec::new();
        for change in self.repo.changes(base, fixed)? {
            let [before, _] = self.repo.texts(&change)?;
            if let Some(Cow::Owned(text)) =
                disabled_code::of(&change.path, before.as_bytes(), false)
            {
                unfixed.push((change.path, String::from_utf8_lossy(&text).into_owned()));
            }
        }
        if unfixed.is_empty() || !self.needs_no_app(fixed, case)? {
            return Ok(false);
        }
        let is_cargo =
            Runner::of(&self.test_host.root().join(&case.test_file)) == Some(Runner::Cargo);
        Ok(is_cargo || !self.passes_trial(fixed, case, &unfixed)?)
    }

    /// The trial has `other_texts` in the place of these files of the app.
    fn passes_trial(
        &self,
        tree: &Tree,
        case: &Case,
        other_texts: &[(PathBuf, String)],
    ) -> Result<bool> {
        let file = self.test_host.root().join(&case.test_file);
        let (true, Some(runner)) = (self.settings.check_reach, Runner::of(&file)) else {
            return Ok(false);
        };
        let (text, own) = (read_text(&file).unwrap_or_default(), self.path_of(case));
        let real = &self.repo.top;
        let all = self.repo.changes(&self.repo.empty_tree()?, tree)?.into_iter().map(|it| it.path);
        if runner == Runner::Cargo {
            // Another folder would mean building every dependency again.
            let manifests = all.filter(|it| it.ends_with("Cargo.toml")).map(|it| real.join(it));
            return Ok(!cargo_test::leads_out(&file, manifests));
        }
        let named = self.test_host.named_files(std::slice::from_ref(case));
        let (mut kept, mut app): (Vec<_>, Vec<_>) = all.partition(|path| {
            *path == own
                || self.protected.serves_tests(path)
                || runner_settings::is_named_as_support(path)
                || named.contains(&real.join(path))
        });
        let loaded = runner_settings::loaded_files(real, &kept, &text);
        kept.extend(app.extract_if(.., |it| loaded.contains(it)));
        let folder = TrialFolder::new(real, &own, &kept)?;

        // An editable install or a workspace's link would lead back to the real code.
        let places = match runner {
            Runner::Recipe => Vec::new(),
            Runner::Pytest => imports::of_python(&text, &folder.top.join(&own), &self.test_host)?,
            _ => imports::of_script(&text, &file),
        };
        let mut places = places.iter().filter_map(|it| it.canonicalize().ok());
        if places.any(|place| app.iter().any(|it| real.join(it).starts_with(&place))) {
            return Ok(false);
        }
        self.repo.lend_history(&folder.top)?;

        let is_recipe = runner == Runner::Recipe;
        let captured = if is_recipe { self.captured_by_setup()? } else { Vec::new() };
        let address = DeadEnd::open().about(Path::new("a loopback port"))?;
        let mut project = self.project_without_app(&folder.top, &address)?;
        let given = captured.iter().map(|(name, value)| (name.clone(), Var::Given(value.clone())));
        project.vars.extend(given);
        let variables = folder.variables(kept.iter().chain(&app));
        for (name, value) in &variables {
            project.environment.set(name, value);
        }
        let host = TestHost::new(Arc::new(project), self.settings.timeout)?;
        for (_, value) in &captured {
            host.masker().add_value(value);
        }
        let file = host.root().join(&case.test_file);
        let other_texts = || other_texts.iter().filter(|it| app.contains(&it.0)).cloned().collect();
        if is_recipe {
            return host.passes_alone(&file, |plan| {
                recipe_checks::drop_idle(plan);
                // `wc -l app.py` needs the file as it is, and cannot run it.
                if recipe_checks::only_look_at_files(plan) {
                    folder.add(&app)?;
                    folder.add(&self.files_from_before(plan))?;
                } else {
                    folder.add_disabled(&app)?;
                    folder.unlink_programs_of(&own, &app)?;
                }
                folder.write(other_texts())?;
                Ok(plan.cases().next().is_some())
            });
        }

        folder.add_disabled(&app)?;
        folder.empty_packages_around(&own)?;
        folder.write(runner_settings::without_server(real, &kept))?;
        folder.write(other_texts())?;
        let passes = |test: &str| -> Result<bool> {
            folder.write(vec![(own.clone(), test.to_owned())])?;
            Ok(host.run_external(runner, &file, &variables)?.passed())
        };
        // A setup file that imports the app fails every test, even an empty one.
        let stand_ins = runner_settings::stand_ins(runner, real, &kept);
        let retry = (!stand_ins.is_empty()).then_some(stand_ins);
        for texts in [Vec::new()].into_iter().chain(retry) {
            folder.write(texts)?;
            if passes(&text)? {
                return Ok(true);
            } else if passes(runner_settings::empty_test(runner))? {
                return Ok(false);
            }
        }
        self.note(&format!(
            "{}: {runner} runs no test at all without the app, so whether this one reaches the app \
             is not known; read {}",
            case.id,
            case.test_file.display()
        ));
        Ok(false)
    }

    /// The files that a recipe names and the app has not written in this loop, such as an ignored
    /// `.env` or stale output.
    fn files_from_before(&self, plan: &Plan) -> Vec<PathBuf> {
        let files = recipe_checks::older_files(plan, self.test_host.root(), self.test_host.began);
        files
            .iter()
            .filter_map(|it| Some(it.strip_prefix(&self.repo.top).ok()?.to_owned()))
            .collect()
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
