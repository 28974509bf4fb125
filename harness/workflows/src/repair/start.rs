//! One run of the loop, from taking the lock to the report.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use uat_engine::project::Project;
use uat_lang::source::Diagnostics;

use super::halt::{Halt, Result};
use super::lock::Lock;
use super::plan::Plan;
use super::prompt::Prompts;
use super::protected::ProtectedFiles;
use super::session::LoopSession;
use super::settings::{Regression, Settings};
use super::state::LoopFiles;
use super::test_host::TestHost;
use super::workspace::{Attempt, Branch, Repo};
use super::{LoopSummary, Options, agent, review, runner, signs};

/// How a loop ended that did not halt before it began on the cases.
pub enum LoopResult {
    /// `--plan-only`: the plan as a table, and as JSON.
    Planned(String, serde_json::Value),
    Cancelled,
    /// The report, and what cut the work short, if anything did.
    Reported(Box<LoopSummary>, Option<Halt>),
}

type Load<'a> = &'a dyn Fn() -> Result<Project, Diagnostics>;

/// `load` reads the project, which undoing a killed attempt or switching branch may change.
pub fn run(load: Load<'_>, options: Options) -> Result<LoopResult> {
    // A killed attempt may have left uat.toml broken, so that is no error yet.
    let repo = Repo::find(&load().map_or_else(|_| ".".into(), |it| it.root))?;
    let mut lock = Lock::take(&repo.store())?;
    agent::await_earlier_agent(&repo);
    let mut news: Vec<_> = Attempt::recover(&repo)?.into_iter().collect();

    let mut project = load()?;
    Settings::read(&mut project, options.plan_kind)?;
    if lock.announce(&project.root)? {
        news.push("took over the lock of a loop that is no longer running".to_owned());
    }
    repo.require_clean()?;
    let state = LoopFiles::new(&project.root, options.plan_kind);
    let plan = if options.plan_only { None } else { existing_plan(&state.plan, &project.root)? };
    let branch = Branch::enter(&repo, plan.as_ref().and_then(|it| it.suite("branch")))?;

    let ending = LoopSession::open(load()?, options, repo.clone(), lock).and_then(|mut session| {
        news.iter().try_for_each(|it| session.say("loop", it))?;
        let ending = session.proceed(plan, &branch);
        ending.map_err(|mut halt| {
            halt.found.mask(session.test_host.masker());
            halt.with_resume_hint(&session.options.resume_hint())
        })
    });
    if !matches!(ending, Ok(LoopResult::Reported(..))) {
        branch.leave_if_unused(&repo)?;
    }
    ending
}

fn existing_plan(path: &Path, root: &Path) -> Result<Option<Plan>> {
    if !path.exists() {
        return Ok(None);
    }
    Ok(Some(Plan::read(path, root, &mut Diagnostics::default())?))
}

impl LoopSession {
    fn open(mut project: Project, options: Options, repo: Repo, lock: Lock) -> Result<Self> {
        let settings = Settings::read(&mut project, options.plan_kind)?;
        let mut protected = ProtectedFiles::new(&repo, &project, &settings)?;
        let usual = runner::usual_command(&project.root);
        let regression = match &settings.regression {
            Regression::Command(line) => Some(line.clone()),
            Regression::Usual => usual.as_ref().map(|(line, _)| line.clone()),
            Regression::Off => None,
        };
        for line in regression.iter().chain(usual.iter().flat_map(|(_, behind)| behind)) {
            protected.add_scripts_of(line);
        }
        let prompts = Prompts::load(settings.prompts.as_deref())?;
        let signs = signs::read(&project.root)?;
        let state = LoopFiles::new(&project.root, options.plan_kind);
        let test_host = TestHost::new(Arc::new(project), settings.timeout)?;
        settings.password.iter().for_each(|it| test_host.masker().add(it));
        Ok(Self {
            options,
            settings,
            repo,
            lock,
            state,
            test_host,
            prompts,
            signs,
            protected,
            regression,
            baseline: RefCell::default(),
            rewritten: RefCell::default(),
            without_app: RefCell::default(),
            notes: RefCell::default(),
        })
    }

    fn proceed(&mut self, plan: Option<Plan>, branch: &Branch) -> Result<LoopResult> {
        let plan = plan.map_or_else(|| self.discover(), Ok)?;
        if self.options.plan_only {
            let cases = plan.cases().into_iter().map(|it| it.json).collect();
            return Ok(LoopResult::Planned(review::table(&plan, self), cases));
        }
        let Some(mut plan) = self.review(plan)? else { return Ok(LoopResult::Cancelled) };
        if self.options.retry {
            self.reopen(&mut plan)?;
        }
        self.check_selection(&plan)?;
        plan.set_suite("branch", branch.name.as_str());
        plan.save()?;
        for case in self.all_cases() {
            self.protected.add(&case.test_file);
        }
        self.say("loop", &format!("working on the branch {}", branch.name))?;
        let halt = self.work(&mut plan).err();
        self.report(&mut plan, branch, halt)
    }
}
