//! Where tests are run: each against an app that was built and started for it alone.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use uat_engine::host::{AppSession, Logs};
use uat_engine::plan::{Depth, Plan, Prepared};
use uat_engine::play::Rules;
use uat_engine::project::Project;
use uat_engine::store::folder;
use uat_lang::check::Masker;
use uat_lang::source::Diagnostics;
use uat_process::{Completion, Ending, Spawn};
use uat_record::{CaseResult, Problem, Verdict};
use uat_text::{show_duration, text};

use super::halt::{About, Halt, Result};
use super::lines::Lines;
use super::runner::{Runner, TestResult, TestRun};
use super::workspace::Tree;

/// Python takes a cached module for current if its size and second are the same.
pub const NO_BYTECODE: (&str, &str) = ("PYTHONDONTWRITEBYTECODE", "1");
/// How much of a command's output is kept, from its end.
const OUTPUT_BYTES: usize = 4 << 20;

pub struct TestHost {
    pub project: Arc<Project>,
    prepared: Arc<Prepared>,
    /// The loop's run folder, and its name.
    pub folder: PathBuf,
    pub id: String,
    pub began: jiff::Timestamp,
    timeout: Duration,
    runs: Cell<usize>,
    last_test_began: Cell<SystemTime>,
    /// What each test showed on each state of the working tree.
    known: RefCell<HashMap<(Tree, PathBuf), TestRun>>,
}

/// A command that is over.
pub struct Ran {
    /// Masked.
    pub output: String,
    pub code: i32,
    /// How it ended, unless that was with success.
    pub trouble: Option<String>,
    /// How the app ended, if it did so during the command or just after it.
    pub death: Option<String>,
    /// What a service held against the app, such as a request that a mock has no route for.
    pub service_failure: Option<String>,
}

impl TestHost {
    pub fn new(project: Arc<Project>, timeout: Duration) -> Result<Self> {
        let found = &mut Diagnostics::default();
        let prepared = Prepared::new(&project, &Plan::default(), &[], Depth::Machine, found)?;
        let began = jiff::Timestamp::now();
        let id = folder::new_id(began);
        let folder = folder::runs(&project.root).join(&id);
        let test_host = Self {
            project,
            prepared,
            folder,
            id,
            began,
            timeout,
            runs: Cell::new(0),
            last_test_began: Cell::new(SystemTime::now()),
            known: RefCell::default(),
        };
        test_host.claim_folder()?;
        Ok(test_host)
    }

    /// Makes the run folder, and has `.uat/latest` point at it.
    pub fn claim_folder(&self) -> Result<()> {
        std::fs::create_dir_all(&self.folder).about(&self.folder)?;
        folder::point_latest_at(self.root(), &self.id).about(&self.folder)
    }

    pub fn root(&self) -> &Path {
        &self.project.root
    }

    pub fn masker(&self) -> &Masker {
        &self.prepared.masker
    }

    pub fn render(&self, mut found: Diagnostics) -> String {
        found.mask(self.masker());
        found.into_sorted().iter().map(|it| it.render(false)).collect::<Vec<_>>().join("\n")
    }

    /// A new folder for one run's evidence, relative to the loop's.
    pub fn next_folder(&self) -> PathBuf {
        self.runs.set(self.runs.get() + 1);
        Path::new("runs").join(self.runs.get().to_string())
    }

    pub fn known(&self, tree: &Tree, test_file: &Path) -> Option<TestRun> {
        self.known.borrow().get(&(tree.clone(), test_file.to_owned())).cloned()
    }

    pub fn last_test_began(&self) -> SystemTime {
        self.last_test_began.get()
    }

    /// Drops what is known about other trees: an attempt that comes again has to be watched again.
    pub fn forget_all_but(&self, tree: &Tree) {
        self.known.borrow_mut().retain(|(known, _), _| known == tree);
    }

    /// Runs a test on the working tree, which is in the state `tree`, unless that has been done.
    pub fn test_run(&self, tree: &Tree, test_file: &Path) -> Result<TestRun> {
        if let Some(known) = self.known(tree, test_file) {
            return Ok(known);
        }
        let (file, began) = (self.root().join(test_file), Instant::now());
        self.last_test_began.set(SystemTime::now());
        let mut test_run = match Runner::of(&file) {
            _ if !file.is_file() => TestRun::new(
                TestResult::NotRun,
                format!("{} does not exist", test_file.display()),
                "",
            ),
            Some(Runner::Recipe) => self.run_recipe(&file)?,
            Some(runner) => self.run_external(runner, &file, &[])?,
            None => {
                let message = "neither the test nor package.json names Playwright, Vitest or Jest";
                TestRun::new(TestResult::Broken, message, "")
            }
        };
        test_run.duration_ms = began.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        self.known.borrow_mut().insert((tree.clone(), test_file.to_owned()), test_run.clone());
        Ok(test_run)
    }

    /// Starts the app, plays uat.toml's setup, does `work` with its URL, and takes all down again.
    /// The inner error is the app's.
    pub fn beside_app<T>(
        &self,
        work: impl FnOnce(Option<&str>) -> Result<T>,
    ) -> Result<Result<T, TestRun>> {
        self.with_app(|app| work(base_url(app).as_deref()))
    }

    /// Runs a command beside the app, and sees whether the app outlives it and satisfies its services.
    pub fn capture_beside_app(&self, spawn: Spawn) -> Result<Result<Ran, TestRun>> {
        let watched = self.with_watched_app(|app| {
            let mut ran = self.capture(spawn, base_url(app).as_deref())?;
            if let Some(problem) = app.death_after_last_check() {
                let told = format!("{}\n{}\n", problem.message, problem.log_tail);
                ran.output.push_str(&self.masker().mask(&told));
                ran.death = Some(self.masker().mask(problem.headline()).into_owned());
            }
            Ok(ran)
        })?;
        Ok(watched.map(|(mut ran, failure)| {
            if let Some(problem) = failure {
                ran.output.extend([&problem.message, "\n"]);
                ran.service_failure = Some(problem.headline().to_owned());
            }
            ran
        }))
    }

    /// As [`Self::beside_app`], with all of the app's session.
    pub fn with_app<T>(
        &self,
        work: impl FnOnce(&AppSession) -> Result<T>,
    ) -> Result<Result<T, TestRun>> {
        Ok(self.with_watched_app(work)?.map(|(done, _)| done))
    }

    /// The same, with what the services held against the app until it had stopped.
    fn with_watched_app<T>(
        &self,
        work: impl FnOnce(&AppSession) -> Result<T>,
    ) -> Result<Result<(T, Option<Problem>), TestRun>> {
        let folder = self.folder.join(self.next_folder());
        let app = std::fs::create_dir_all(&folder)
            .and_then(|()| AppSession::new(&self.prepared, Logs::new(&self.project, 0)?, &folder))
            .about(&folder)?;
        let mut player = app.player(Arc::new(Rules { skip_manual: true, ..Rules::default() }));
        let no_app = |summary: &str, output: &str| {
            let [summary, output] = [summary, output].map(|it| self.masker().mask(it));
            TestRun::new(TestResult::NoApp, summary, output)
        };
        let as_no_app = |problem: Problem| no_app(&problem.message, &problem.log_tail);
        let ready = app.build(&drop).and_then(|()| app.start(&drop)).map_err(as_no_app);
        let ready = ready.and_then(|()| {
            let base = app.set_up(|case, state| require_pass(&player.set_up(case, state).result));
            base.failure.as_ref().map_or(Ok(()), |why| Err(no_app(why, "")))
        });
        app.watch_services();
        let done = ready.map(|()| work(&app));
        app.tear_down(|case, state| {
            if let Err(why) = require_pass(&player.play_from(case, state).result) {
                app.logs().app().note(&why);
            }
        });
        drop(player);
        let (stopped, service_failure) = app.stop_or_fail_and_ask();
        // The log is evidence only; losing it must not cost the attempt.
        let _ = std::fs::create_dir_all(&folder).map(|()| app.save_logs());
        Halt::if_interrupted()?;
        match (done, stopped.map_err(as_no_app)) {
            (Err(no_app), _) | (_, Err(no_app)) => Ok(Err(no_app)),
            (Ok(done), Ok(())) => done.map(|it| Ok((it, service_failure))),
        }
    }

    /// Runs a command to its end, telling it where the app is.
    pub fn capture(&self, spawn: Spawn, url: Option<&str>) -> Result<Ran> {
        let names = ["UAT_URL", "PLAYWRIGHT_TEST_BASE_URL"];
        let spawn = spawn
            .envs([NO_BYTECODE])
            .envs([("GOFLAGS", go_flags())])
            .envs(url.into_iter().flat_map(|url| names.map(|it| (it, url))));
        let (mut lines, mut output) = (Lines::default(), String::new());
        let mut keep = |line: &str| {
            output.push_str(&text::clean(line));
            output.push('\n');
            if output.len() > 2 * OUTPUT_BYTES {
                output = text::tail(&self.masker().mask(&output), OUTPUT_BYTES).into_owned();
            }
        };
        let ended =
            spawn.output(None, Some(self.timeout), &mut |bytes| lines.push(bytes, &mut keep));
        lines.finish(&mut keep);
        Halt::if_interrupted()?;
        self.masker().mask_in_place(&mut output);
        let code = if let Ok(Completion::Ended(Ending::Code(code))) = ended { code } else { 1 };
        let trouble = match ended {
            Ok(Completion::Ended(ending)) if ending.success() => None,
            Ok(Completion::Ended(ending)) => Some(format!("ended with {ending}")),
            Ok(_) => Some(format!("was stopped after {}", show_duration(self.timeout))),
            Err(error) => Some(format!("could not be started: {error}")),
        };
        Ok(Ran { output, code, trouble, death: None, service_failure: None })
    }
}

fn base_url(app: &AppSession) -> Option<String> {
    app.context().url().map(|it| it.trim_end_matches('/').to_owned())
}

/// Go replays a cached pass when only the running app has changed, also under `make test`.
fn go_flags() -> String {
    format!("{} -count=1", std::env::var("GOFLAGS").unwrap_or_default()).trim().to_owned()
}

/// A setup that is wholly a person's is skipped, which keeps no test from running.
fn require_pass(result: &CaseResult) -> Result<(), String> {
    match result.verdict {
        Verdict::Fail => Err(format!("`{}` did not pass: {}", result.info.id, result.summary())),
        Verdict::Pass | Verdict::Waive | Verdict::Skip => Ok(()),
    }
}
