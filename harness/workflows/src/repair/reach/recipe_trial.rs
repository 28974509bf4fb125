//! Plays a recipe beside the project's services, but without its app.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use uat_engine::plan::{Depth, Plan, Selection};
use uat_engine::play::Rules;
use uat_engine::project::{Process, Project, Suite, Var};
use uat_lang::source::Diagnostics;
use uat_record::{CaseResult, CheckRecord, Reason, RunRecord, Verdict};

use super::disabled_code::{Form, STOP_CODE};
use super::recipe_screen::{RecipeScreen, Screened};
use super::trial::{Outcome, Trial};
use super::{Reach, project_without_app, recipe_commands, way_to_app};
use crate::repair::halt::Result;
use crate::repair::session::no_app;

const STOPS_EARLY: &str = "without the app, its steps cannot be tried";
const LACKS_STORE: &str = "a store that it may need is missing without the app";
const ADVICE: &str = "Begin its first step with a request to the app, or with one of the app's \
    programs, and give that an `expect`. Move the checks of its setup into that step";
/// How a recipe names what the app's start has made.
const OF_THE_RUN: [&str; 4] = ["{{workdir", "{{services", "{{url", "{{port"];

/// The inner error is one that no case is the cause of.
type Played<T> = Result<Result<T, String>>;

/// What stands beside a recipe in its trial.
struct Surroundings<'a> {
    /// By uat.toml's setup.
    captured: Vec<(String, Value)>,
    services: Vec<Process>,
    lacks_a_service: bool,
    /// The kinds whose queries go to an empty database.
    redirected: Vec<&'a str>,
}

impl Trial<'_> {
    pub fn of_recipe(&self) -> Result<Outcome> {
        let outcome = self.outcome_of_recipe(self.surroundings()?)?;
        Ok(outcome.unwrap_or_else(|why| {
            let why = self.session.test_host.masker().mask(why.lines().next().unwrap_or_default());
            Reach::Doubtful(format!("its trial without the app could not be played: {why}")).into()
        }))
    }

    /// Why no trial could judge the recipe, once it passes. Nothing that may write is played.
    pub fn foresee(&self) -> Result<Option<Reach>> {
        let (record, screened) = match self.play_screened(&mut self.surroundings()?)? {
            Ok(played) if played.1.is_partial => played,
            _ => return Ok(None),
        };
        let is_lost =
            self.failure_in(&record, &screened).is_none() && screened.cannot_be_played_whole();
        Ok(is_lost.then(|| unseen(STOPS_EARLY)))
    }

    fn real_plan(&self) -> Plan {
        plan_of(&self.session.test_host.project, &self.case.test_file, &mut Diagnostics::default())
    }

    /// It also completes the folder.
    fn surroundings(&self) -> Result<Surroundings<'_>> {
        let real = &self.session.test_host.project;
        self.add_the_app_s_files(&self.real_plan())?;
        Ok(Surroundings {
            captured: self.captured_by_setup()?,
            services: project_without_app::services(real),
            lacks_a_service: false,
            redirected: Vec::new(),
        })
    }

    fn outcome_of_recipe<'a>(&'a self, mut beside: Surroundings<'a>) -> Played<Outcome> {
        let (record, screened) = match self.play_screened(&mut beside)? {
            Ok(played) => played,
            Err(why) => return Ok(Err(why)),
        };
        if let Some(outcome) = self.failure_in(&record, &screened) {
            return Ok(Ok(outcome));
        } else if !screened.is_partial {
            let failed = record.cases.iter().find(|it| fails(it));
            return Ok(failed.map_or(Ok(Reach::Never.into()), |it| Err(it.summary())));
        } else if screened.cannot_be_played_whole() {
            return Ok(Ok(unseen(STOPS_EARLY).into()));
        }
        // With its queries gone astray, a command might destroy what one of them has failed to save.
        beside.redirected.clear();
        let record = self.play(&beside, Rules::default())?;
        Ok(record.map(|record| {
            let Some(case) = record.cases.iter().find(|it| fails(it)) else {
                return Reach::Never.into();
            };
            match failed_check(case).filter(|_| case.info.kind.is_promise()) {
                _ if beside.lacks_a_service => unseen(LACKS_STORE).into(),
                Some(check) if screened.lacks_store(check) => unseen(LACKS_STORE).into(),
                Some(check) if !screened.may_be_idle(check) => self.outcome_of(check, &screened),
                _ => unseen(STOPS_EARLY).into(),
            }
        }))
    }

    /// What the first failure that counts in a screened play shows.
    fn failure_in(&self, record: &RunRecord, screened: &Screened) -> Option<Outcome> {
        let mut failed = record.cases.iter().filter(|it| fails(it) && it.info.kind.is_promise());
        failed.find_map(|case| match failed_check(case) {
            Some(check) if screened.lacks_store(check) => None,
            Some(check) => Some(self.outcome_of(check, screened)),
            None => (!screened.is_partial).then_some(Outcome::Fails { has_lead: true }),
        })
    }

    fn outcome_of(&self, failed: &CheckRecord, screened: &Screened) -> Outcome {
        if screened.asks_app || failed.exit_code == STOP_CODE {
            return Reach::Shown.into();
        }
        let has_lead = !screened.is_of_a_shell(failed)
            || screened.captures_from_app
            || recipe_commands::lead_out(&self.real_plan())
            || way_to_app::way_in(&self.text).is_some()
            || OF_THE_RUN.iter().any(|it| self.text.replace(' ', "").contains(it));
        Outcome::Fails { has_lead }
    }

    /// Plays it again, without what has failed through no need of the app.
    fn play_screened<'a>(&'a self, beside: &mut Surroundings<'a>) -> Played<(RunRecord, Screened)> {
        let real = &self.session.test_host.project;
        let play = |beside: &Surroundings| -> Played<_> {
            let screen = Arc::new(RecipeScreen::new(real, beside.lacks_a_service));
            let rules = Rules { screen: Some(screen.clone()), ..Rules::default() };
            Ok(self.play(beside, rules)?.map(|record| (record, screen.screened())))
        };
        let mut played = play(beside)?;
        // One that is written by hand may need a build, or a service that is off.
        let has_use = |it: &Process| real.usages.contains_key(&it.name);
        if played.is_err() && !beside.services.iter().all(has_use) {
            beside.services.retain(has_use);
            beside.lacks_a_service = true;
            played = play(beside)?;
        }
        // The app may be what makes the database, but `select 1` passes on any.
        let kinds = project_without_app::sql_kinds(real);
        let errs = |it: &CheckRecord| it.error.is_some() && kinds.contains(&&*it.kind);
        if played.iter().flat_map(|it| &it.0.cases).flat_map(|it| &it.checks).any(errs) {
            beside.redirected = kinds;
            played = play(beside)?;
        }
        Ok(played)
    }

    fn play(&self, beside: &Surroundings, rules: Rules) -> Played<RunRecord> {
        let host = self.host(|project| {
            let captured = beside.captured.iter().cloned();
            project.vars.extend(captured.map(|(name, value)| (name, Var::Given(value))));
            project.services.clone_from(&beside.services);
            project_without_app::redirect(project, &beside.redirected);
        })?;
        for (_, value) in &beside.captured {
            host.masker().add_value(value);
        }
        let mut found = Diagnostics::default();
        let plan = plan_of(&host.project, &self.case.test_file, &mut found);
        // The real run has checked the rest, and a check of the app's log would be refused here.
        let played = host.play(&plan, rules, Depth::Kinds, found)?;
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

fn unseen(why: &str) -> Reach {
    Reach::Unseen(format!("{why}. {ADVICE}"))
}

/// One that is skipped here, but was not in the real run, needs a value that only the app gives.
fn fails(case: &CaseResult) -> bool {
    case.verdict == Verdict::Fail
        || matches!(case.reason, Some(Reason::Blocked | Reason::Condition))
}

fn failed_check(case: &CaseResult) -> Option<&CheckRecord> {
    case.checks.iter().find(|it| it.error.is_some() || !it.failures.is_empty())
}

/// The recipe in `file`, without those that it comes `after`.
fn plan_of(project: &Project, file: &Path, found: &mut Diagnostics) -> Plan {
    let suite = Suite::load(project, &[project.root.join(file)], found);
    let mut plan = Plan::new(&suite, &Selection::default(), found);
    plan.bypass(|it| suite.drawn_in.contains(&it.id));
    plan
}
