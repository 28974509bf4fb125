//! One run of the loop, from taking the lock to the report.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use uat_engine::project::Project;
use uat_lang::source::Diagnostics;

use super::fence::Fence;
use super::halt::{Halt, Result};
use super::lab::Lab;
use super::lock::Lock;
use super::plan::Plan;
use super::prompt::Prompts;
use super::session::Session;
use super::settings::{Regression, Settings};
use super::state::State;
use super::workspace::{Attempt, Branch, Repo};
use super::{Options, Summary, agent, review, runner};

/// How a loop ended that did not halt before it began on the cases.
pub enum Ending {
    /// `--plan-only`: the plan as a table, and as JSON.
    Planned(String, serde_json::Value),
    Cancelled,
    /// The report, and what cut the work short, if anything did.
    Reported(Box<Summary>, Option<Halt>),
}

type Load<'a> = &'a dyn Fn() -> Result<Project, Diagnostics>;

/// `load` reads the project, which undoing a killed attempt or switching branch may change.
pub fn run(load: Load<'_>, options: Options) -> Result<Ending> {
    // A killed attempt may have left uat.toml broken, so that is no error yet.
    let repo = Repo::find(&load().map_or_else(|_| ".".into(), |it| it.root))?;
    let mut lock = Lock::take(&repo.store())?;
    agent::await_straggler(&repo);
    let mut news: Vec<_> = Attempt::recover(&repo)?.into_iter().collect();

    let mut project = load()?;
    Settings::read(&mut project, options.mission)?;
    if lock.announce(&project.root)? {
        news.push("took over the lock of a loop that is no longer running".to_owned());
    }
    repo.require_clean()?;
    let state = State::new(&project.root, options.mission);
    let plan = if options.plan_only { None } else { existing_plan(&state.plan, &project.root)? };
    let branch = Branch::enter(&repo, plan.as_ref().and_then(|it| it.suite("branch")))?;

    let ending = Session::open(load()?, options, repo.clone(), lock).and_then(|mut session| {
        news.iter().try_for_each(|it| session.say("loop", it))?;
        let ending = session.proceed(plan, &branch);
        ending.map_err(|mut halt| {
            halt.found.mask(session.lab.masker());
            halt
        })
    });
    if !matches!(ending, Ok(Ending::Reported(..))) {
        branch.leave_if_unused(&repo)?;
    }
    ending
}

fn existing_plan(path: &Path, root: &Path) -> Result<Option<Plan>> {
    let read = || Plan::read(path, root, &mut Diagnostics::default());
    Ok(path.exists().then(read).transpose()?)
}

impl Session {
    fn open(mut project: Project, options: Options, repo: Repo, lock: Lock) -> Result<Self> {
        let settings = Settings::read(&mut project, options.mission)?;
        let mut fence = Fence::new(&repo, &project, &settings)?;
        let usual = runner::usual_command(&project.root);
        let regression = match &settings.regression {
            Regression::Command(line) => Some(line.clone()),
            Regression::Usual => usual.as_ref().map(|(line, _)| line.clone()),
            Regression::Off => None,
        };
        for line in regression.iter().chain(usual.iter().flat_map(|(_, behind)| behind)) {
            fence.add_scripts_of(line);
        }
        let prompts = Prompts::load(settings.prompts.as_deref())?;
        let state = State::new(&project.root, options.mission);
        let lab = Lab::new(Arc::new(project), settings.timeout)?;
        settings.password.iter().for_each(|it| lab.masker().add(it));
        Ok(Self {
            options,
            settings,
            repo,
            lock,
            state,
            lab,
            prompts,
            fence,
            regression,
            baseline: RefCell::default(),
            rewritten: RefCell::default(),
            notes: RefCell::default(),
        })
    }

    fn proceed(&mut self, plan: Option<Plan>, branch: &Branch) -> Result<Ending> {
        let plan = plan.map_or_else(|| self.discover(), Ok)?;
        if self.options.plan_only {
            let cases = plan.cases().into_iter().map(|it| it.json).collect();
            return Ok(Ending::Planned(review::table(&plan, self), cases));
        }
        let Some(mut plan) = self.review(plan)? else { return Ok(Ending::Cancelled) };
        self.check_selection(&plan)?;
        plan.set_suite("branch", branch.name.as_str());
        plan.save()?;
        for case in self.all_cases() {
            self.fence.add(&case.test_file);
        }
        self.say("loop", &format!("working on the branch {}", branch.name))?;
        let halt = self.work(&mut plan).err();
        self.report(&mut plan, branch, halt)
    }
}
