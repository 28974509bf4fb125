//! Plays a recipe beside the project's services, but without its app.

use std::path::{Path, PathBuf};

use serde_json::Value;
use uat_engine::plan::{Depth, Plan, Selection};
use uat_engine::play::Rules;
use uat_engine::project::{Process, Project, Suite, Var};
use uat_lang::source::Diagnostics;
use uat_record::{CaseResult, CheckRecord, Reason, RunRecord, Verdict};

use super::disabled_code::Form;
use super::recipe_commands::{self, COMMAND, is_self_contained, may_do_harm};
use super::trial::Trial;
use super::{Reach, project_without_app, recipe_checks};
use crate::repair::halt::Result;
use crate::repair::session::no_app;

/// The inner error is one that no case is the cause of.
type Played = Result<Result<RunRecord, String>>;

impl Trial<'_> {
    pub fn of_recipe(&self) -> Result<Reach> {
        let real = &self.session.test_host;
        let plan = plan_of(&real.project, &self.case.test_file, &mut Diagnostics::default());
        self.add_the_app_s_files(&plan)?;
        let reach = self.reach_of(&plan, &self.captured_by_setup()?)?;
        Ok(reach.unwrap_or_else(|why| {
            let why = real.masker().mask(why.lines().next().unwrap_or_default());
            Reach::Doubtful(format!("its trial without the app could not be played: {why}"))
        }))
    }

    fn reach_of(&self, plan: &Plan, captured: &[(String, Value)]) -> Result<Result<Reach, String>> {
        let steps = plan.cases().filter(|it| it.info.kind.is_promise());
        let unscreenable: Vec<_> =
            steps.flat_map(|it| &it.scenario).filter(|it| may_do_harm(it)).collect();
        // As written, it does nothing that it would not do on an app that has crashed.
        if plan.cases().flat_map(|it| &it.scenario).any(may_do_harm) {
            let record = match self.play(captured, &Rules::default())? {
                Ok(record) => record,
                Err(why) => return Ok(Err(why)),
            };
            let Some(case) = record.cases.iter().find(|it| fails(it)) else {
                return Ok(Ok(Reach::Never));
            };
            let has_failed = |it: &&CheckRecord| it.error.is_some() || !it.failures.is_empty();
            let failed = case.checks.iter().find(has_failed);
            if case.info.kind.is_promise() && failed.is_some_and(|it| &*it.kind == COMMAND)
                || !unscreenable.iter().all(|it| is_self_contained(it, &self.app))
            {
                return Ok(Ok(Reach::Shown));
            }
        }
        let rules = Rules { screen: Some(recipe_checks::screen), ..Rules::default() };
        Ok(self.play(captured, &rules)?.and_then(|record| {
            match record.cases.iter().find(|it| fails(it)) {
                Some(case) if case.info.kind.is_promise() => Ok(Reach::Shown),
                Some(case) => Err(case.summary()),
                None if unscreenable.is_empty() => Ok(Reach::Never),
                None => Ok(Reach::Unseen(
                    "only its setup, its teardown or a request that expects nothing needs the app"
                        .into(),
                )),
            }
        }))
    }

    /// Plays it again, without what has failed through no need of the app.
    fn play(&self, captured: &[(String, Value)], rules: &Rules) -> Played {
        let real = &self.session.test_host.project;
        let mut services = project_without_app::services(real);
        let play = |services: &[Process], redirected: &[&str]| {
            self.play_once(captured, rules, |project| {
                project.services = services.to_vec();
                project_without_app::redirect(project, redirected);
            })
        };
        let mut played = play(&services, &[])?;
        // One that is written by hand may need a build, or a service that is off.
        let has_use = |it: &Process| real.usages.contains_key(&it.name);
        if played.is_err() && !services.iter().all(has_use) {
            services.retain(has_use);
            played = play(&services, &[])?;
        }
        // The app may be what makes the database, but `select 1` passes on any.
        let kinds = project_without_app::sql_kinds(real);
        let errs = |it: &CheckRecord| it.error.is_some() && kinds.contains(&&*it.kind);
        let has_erred = played.iter().flat_map(|it| &it.cases).flat_map(|it| &it.checks).any(errs);
        // With its queries gone astray, a command might destroy what one of them has failed to save.
        if has_erred && rules.screen.is_some() { play(&services, &kinds) } else { Ok(played) }
    }

    fn play_once(
        &self,
        captured: &[(String, Value)],
        rules: &Rules,
        change: impl FnOnce(&mut Project),
    ) -> Played {
        let host = self.host(|project| {
            let given = captured.iter().cloned().map(|(name, value)| (name, Var::Given(value)));
            project.vars.extend(given);
            change(project);
        })?;
        for (_, value) in captured {
            host.masker().add_value(value);
        }
        let mut found = Diagnostics::default();
        let plan = plan_of(&host.project, &self.case.test_file, &mut found);
        // The real run has checked the rest, and a check of the app's log would be refused here.
        let played = host.play(&plan, rules.clone(), Depth::Kinds, found)?;
        Ok(played.and_then(|(record, _)| {
            let problem = record.problems.iter().find(|it| it.reason != Reason::AfterLastCase);
            problem.map(|it| it.headline().to_owned()).map_or(Ok(record), Err)
        }))
    }

    fn add_the_app_s_files(&self, plan: &Plan) -> Result<()> {
        // `wc -l app.py` needs the file as it is, and cannot run it.
        if recipe_commands::only_look_at_files(plan) {
            self.folder.add_as(|_| Form::Whole, &self.app, self.other_texts)?;
            self.folder.add(&self.named_files_from_before(plan))
        } else {
            self.add_the_app()?;
            self.folder.unlink_programs_of(&self.app)
        }
    }

    /// Such as stale output of a build.
    fn named_files_from_before(&self, plan: &Plan) -> Vec<PathBuf> {
        let named = recipe_commands::named_files(plan, self.session.test_host.root());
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

/// The recipe in `file`, without those that it comes `after`.
fn plan_of(project: &Project, file: &Path, found: &mut Diagnostics) -> Plan {
    let suite = Suite::load(project, &[project.root.join(file)], found);
    let mut plan = Plan::new(&suite, &Selection::default(), found);
    plan.bypass(|it| suite.drawn_in.contains(&it.id));
    plan
}
