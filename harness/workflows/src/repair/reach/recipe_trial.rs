//! Plays a recipe beside the project's services, but without its app.

use std::path::PathBuf;

use serde_json::Value;
use uat_engine::plan::{Depth, Plan, Selection};
use uat_engine::play::Rules;
use uat_engine::project::{Process, Project, Suite, Var};
use uat_lang::source::Diagnostics;
use uat_record::{CaseResult, CheckRecord, Reason, RunRecord, Verdict};

use super::disabled_code::Form;
use super::trial::Trial;
use super::{Reach, project_without_app, recipe_checks};
use crate::repair::halt::Result;
use crate::repair::session::no_app;

impl Trial<'_> {
    pub fn of_recipe(&self) -> Result<Reach> {
        let (real, captured) = (&self.session.test_host.project, self.captured_by_setup()?);
        let mut services = project_without_app::services(real);
        let mut played = self.play(&captured, &services, |_| ())?;
        // One that is written by hand may need a build, or a service that is off.
        let has_use = |it: &Process| real.usages.contains_key(&it.name);
        if played.is_err() && !services.iter().all(has_use) {
            services.retain(has_use);
            played = self.play(&captured, &services, |_| ())?;
        }
        // The app may be what makes the database, but `select 1` passes on any.
        let kinds = project_without_app::sql_kinds(real);
        let errs = |it: &CheckRecord| it.error.is_some() && kinds.contains(&&*it.kind);
        if played.iter().flat_map(|it| &it.cases).flat_map(|it| &it.checks).any(errs) {
            played =
                self.play(&captured, &services, |it| project_without_app::redirect(it, &kinds))?;
        }
        Ok(match played {
            Ok(record) if record.cases.iter().any(|it| fails(it)) => Reach::Shown,
            Ok(_) => Reach::Never,
            Err(why) => {
                let why =
                    self.session.test_host.masker().mask(why.lines().next().unwrap_or_default());
                Reach::Doubtful(format!("its trial without the app could not be played: {why}"))
            }
        })
    }

    /// The inner error is one that no step or story is the cause of.
    fn play(
        &self,
        captured: &[(String, Value)],
        services: &[Process],
        change: impl FnOnce(&mut Project),
    ) -> Result<Result<RunRecord, String>> {
        let host = self.host(|project| {
            let given = captured.iter().cloned().map(|(name, value)| (name, Var::Given(value)));
            project.vars.extend(given);
            project.services = services.to_vec();
            change(project);
        })?;
        for (_, value) in captured {
            host.masker().add_value(value);
        }
        let mut found = Diagnostics::default();
        let file = host.root().join(&self.case.test_file);
        let suite = Suite::load(&host.project, &[file], &mut found);
        let mut plan = Plan::new(&suite, &Selection::default(), &mut found);
        plan.bypass(|it| suite.drawn_in.contains(&it.id));
        self.add_the_app_s_files(&plan)?;

        let rules = Rules { screen: Some(recipe_checks::screen), ..Rules::default() };
        // The real run has checked the rest, and a check of the app's log would be refused here.
        let played = host.play(&plan, rules, Depth::Kinds, found)?;
        Ok(played.and_then(|(record, _)| trouble_in(&record).map_or(Ok(record), Err)))
    }

    fn add_the_app_s_files(&self, plan: &Plan) -> Result<()> {
        // `wc -l app.py` needs the file as it is, and cannot run it.
        if recipe_checks::only_look_at_files(plan) {
            self.add_the_app(Form::Whole)?;
            self.folder.add(&self.named_files_from_before(plan))
        } else {
            self.add_the_app(self.form)?;
            self.folder.unlink_programs_of(&self.app)
        }
    }

    /// Such as stale output of a build.
    fn named_files_from_before(&self, plan: &Plan) -> Vec<PathBuf> {
        let named = recipe_checks::named_files(plan, self.session.test_host.root());
        let older = named.iter().filter(|it| self.is_from_before(it));
        older.filter_map(|it| Some(it.strip_prefix(&self.session.repo.top).ok()?.into())).collect()
    }

    /// What uat.toml's setup hands to a recipe. One that fails for want of it has not shown that
    /// it needs the app.
    fn captured_by_setup(&self) -> Result<Vec<(String, Value)>> {
        let real = &self.session.test_host;
        let checks = real.project.setup.iter().flat_map(|it| it.checks());
        let names: Vec<_> = checks.flat_map(|it| it.captures_beyond(0)).collect();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let captured = real.with_app(|app| {
            let scope = app.state().scope;
            let names = names.iter().map(|it| it.name.as_str());
            Ok(names.filter_map(|name| Some((name.to_owned(), scope.get(name)?))).collect())
        })?;
        captured.map_err(|it| no_app(&it))
    }
}

/// One that is skipped here, but was not in the real run, needs a value that only the app gives.
fn fails(case: &CaseResult) -> bool {
    case.verdict == Verdict::Fail
        || matches!(case.reason, Some(Reason::Blocked | Reason::Condition))
}

/// Such as a service that did not start.
fn trouble_in(record: &RunRecord) -> Option<String> {
    let problem = record.problems.iter().find(|it| it.reason != Reason::AfterLastCase);
    let first = record.cases.iter().find(|it| fails(it));
    let of_case = first.filter(|it| !it.info.kind.is_promise()).map(|it| it.summary());
    problem.map(|it| it.headline().to_owned()).or(of_case)
}
