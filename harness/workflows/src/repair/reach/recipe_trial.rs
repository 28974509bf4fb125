//! Plays a recipe beside the project's services, but without its app.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use uat_engine::plan::{Depth, Plan, Selection};
use uat_engine::play::Rules;
use uat_engine::plugin::own_kinds;
use uat_engine::project::{Backing, Process, Project, Suite, Var};
use uat_lang::recipe::Check;
use uat_lang::source::Diagnostics;
use uat_record::{CaseResult, Reason, RunRecord, Verdict};

use super::recipe_screen::{Play, RecipeScreen, Screened};
use super::trial::Trial;
use super::{NOT_MET, Reach, project_without_app};
use crate::repair::halt::Result;
use crate::repair::session::no_app;

const STOPS_EARLY: &str = "without the app, its steps cannot be tried";
const NOT_ASKED: &str = "only its setup, or a request that expects nothing, meets the app";
const LACKS_STORE: &str = "a store that it may need is missing without the app";
const ADVICE: &str = "Begin its first step with a request to the app, or with one of the app's \
    programs, and give that an `expect`. Move the checks of its setup into that step";
/// The plugins whose checks only ask a server, or read the app's log.
const WITHOUT_FILES: [&str; 6] = ["http", "sql", "redis", "mail", "mock", own_kinds::LOG];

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
    pub fn of_recipe(&self) -> Result<Reach> {
        let reach = self.reach_of_recipe(self.surroundings()?)?.unwrap_or_else(|why| {
            let why = self.session.test_host.masker().mask(why.lines().next().unwrap_or_default());
            Reach::Unseen(format!("its trial without the app could not be played: {why}"))
        });
        Ok(match reach {
            Reach::Unseen(why) if !self.may_read_code() => Reach::Doubtful(why),
            reach => reach,
        })
    }

    /// Why no trial could judge the recipe, once it passes. Nothing that may write is played.
    pub fn foresee(&self) -> Result<Option<Reach>> {
        let Ok((_, seen)) = self.play_screened(&mut self.surroundings()?)? else { return Ok(None) };
        Ok(if seen.shows_reach {
            None
        } else if seen.is_partial {
            seen.cannot_be_played_whole().then(|| unseen(STOPS_EARLY))
        } else {
            let is_idle = seen.has_met_app && !seen.has_asked_app;
            (is_idle && self.may_read_code()).then(|| unseen(NOT_ASKED))
        })
    }

    fn may_read_code(&self) -> bool {
        let real = &self.session.test_host.project;
        let is_without_files = |check: &Check| {
            let kind = check.kind_name();
            let plugin = match real
                .verifiers
                .iter()
                .find(|it| it.kind.value == kind)
                .map(|it| &it.backing)
            {
                Some(Backing::Plugin(name)) => &name.value,
                Some(Backing::Program(_)) => return false,
                _ => kind,
            };
            check.verifier.is_none()
                && (WITHOUT_FILES.contains(&plugin) || real.usages.contains_key(plugin))
        };
        let plan = plan_of(real, &self.case.test_file, &mut Diagnostics::default());
        !plan.cases().flat_map(|it| it.checks()).all(is_without_files)
    }

    /// It also completes the folder.
    fn surroundings(&self) -> Result<Surroundings<'_>> {
        self.add_the_app()?;
        self.folder.relink_workspaces(&|_| false)?;
        Ok(Surroundings {
            captured: self.captured_by_setup()?,
            services: project_without_app::services(&self.session.test_host.project),
            lacks_a_service: false,
            redirected: Vec::new(),
        })
    }

    fn reach_of_recipe<'a>(&'a self, mut beside: Surroundings<'a>) -> Played<Reach> {
        let (record, seen) = match self.play_screened(&mut beside)? {
            Ok(played) => played,
            Err(why) => return Ok(Err(why)),
        };
        if seen.shows_reach {
            return Ok(Ok(Reach::Shown));
        } else if !seen.is_partial {
            let passes = !seen.has_failed && !record.cases.iter().any(|it| fails(it));
            return Ok(Ok(if passes { never(&seen) } else { why_unseen(&seen, &beside) }));
        } else if seen.cannot_be_played_whole() {
            return Ok(Ok(unseen(STOPS_EARLY)));
        }
        // With its queries gone astray, a command might destroy what one of them has failed to save.
        beside.redirected.clear();
        Ok(self.play(&beside, Play::AsWritten)?.map(|(record, seen)| {
            match record.cases.iter().find(|it| fails(it)) {
                None => never(&seen),
                Some(case) if !case.info.kind.is_promise() => unseen(STOPS_EARLY),
                Some(_) if seen.shows_reach => Reach::Shown,
                Some(_) => why_unseen(&seen, &beside),
            }
        }))
    }

    /// Plays it again, without what has failed through no need of the app.
    fn play_screened<'a>(&'a self, beside: &mut Surroundings<'a>) -> Played<(RunRecord, Screened)> {
        let real = &self.session.test_host.project;
        let mut played = self.play(beside, Play::Screened)?;
        // One that is written by hand may need a build, or a service that is off.
        let has_use = |it: &Process| real.usages.contains_key(&it.name);
        if played.is_err() && !beside.services.iter().all(has_use) {
            beside.services.retain(has_use);
            beside.lacks_a_service = true;
            played = self.play(beside, Play::Screened)?;
        }
        // The app may be what makes the database, but `select 1` passes on any.
        let kinds = project_without_app::sql_kinds(real);
        if let Ok((_, seen)) = &played
            && !seen.shows_reach
            && kinds.iter().any(|it| seen.missing_stores.contains(*it))
        {
            beside.redirected = kinds;
            played = self.play(beside, Play::Screened)?;
        }
        Ok(played)
    }

    fn play(&self, beside: &Surroundings, how: Play) -> Played<(RunRecord, Screened)> {
        let host = self.host(|project| {
            let captured = beside.captured.iter().cloned();
            project.vars.extend(captured.map(|(name, value)| (name, Var::Given(value))));
            project.services.clone_from(&beside.services);
            project_without_app::redirect(project, &beside.redirected);
        })?;
        for (_, value) in &beside.captured {
            host.masker().add_value(value);
        }
        let (real, mut found) = (&self.session.test_host.project, Diagnostics::default());
        let screen =
            Arc::new(RecipeScreen::new(real, how, self.marks.clone(), beside.lacks_a_service));
        let rules = Rules { screen: Some(screen.clone()), ..Rules::default() };
        let plan = plan_of(&host.project, &self.case.test_file, &mut found);
        let _dead_ends = self.dead_ends_at_fixed_addresses();
        // The real run has checked the rest, and a check of the app's log would be refused here.
        let played = host.play(&plan, rules, Depth::Kinds, found)?;
        Ok(played.and_then(|(record, _)| {
            match record.problems.iter().find(|it| it.reason != Reason::AfterLastCase) {
                Some(problem) => Err(problem.headline().to_owned()),
                None => Ok((record, screen.screened())),
            }
        }))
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

fn never(seen: &Screened) -> Reach {
    Reach::Never { meets_app: seen.has_asked_app }
}

/// Of a recipe that has failed.
fn why_unseen(seen: &Screened, beside: &Surroundings) -> Reach {
    unseen(if beside.lacks_a_service || !seen.missing_stores.is_empty() {
        LACKS_STORE
    } else if seen.has_met_app && !seen.has_asked_app {
        NOT_ASKED
    } else {
        NOT_MET
    })
}

fn unseen(why: &str) -> Reach {
    Reach::Unseen(format!("{why}. {ADVICE}"))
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
