//! The end of a loop: sees whether each case passes now, and writes the reports.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use uat_engine::store::journal::JOURNAL;
use uat_process::{Completion, Spawn, interrupt};
use uat_record::{
    CaseId, CaseInfo, CaseKind, CaseResult, EVENTS_SCHEMA, Event, Exit, Place, Problem, Reason,
    RecipeInfo, RunInfo, Verdict, tally,
};
use uat_text::text;

use super::halt::{Halt, Result};
use super::plan::{Case, LoopPhase, Plan};
use super::runner::{TestResult, TestRun};
use super::session::LoopSession;
use super::start::LoopResult;
use super::summary::LoopSummary;
use super::workspace::Branch;
use super::{Options, files};

const NOTIFY_TIMEOUT: Duration = Duration::from_mins(1);

impl LoopSession {
    pub fn report(
        &self,
        plan: &mut Plan,
        branch: &Branch,
        mut halt: Option<Halt>,
    ) -> Result<LoopResult> {
        let mut judged = Vec::new();
        for case in self.selected(plan) {
            // The plan's word is not evidence: a case passes only if its test does, on this commit.
            let has_test = case.is_said_to_pass() || case.phase == LoopPhase::Green;
            let can_run = halt.as_ref().is_none_or(|it| it.exit == Exit::Failed);
            let mut test_run = None;
            if has_test && can_run {
                match self.test_as_committed(&case) {
                    Ok(ran) => test_run = Some(ran),
                    Err(cause) => halt = Some(cause),
                }
            }
            let result = self.result(&case, test_run);
            judged.push((case, result));
        }
        let passes = |result: &CaseResult| result.verdict == Verdict::Pass;
        let failing =
            |case: &Case| judged.iter().any(|(it, result)| it.id == case.id && !passes(result));
        let complete = plan.cases().iter().all(|it| it.is_said_to_pass() && !failing(it));
        // An attempt that could not be undone is the next loop's to settle, with the plan as it was.
        if !self.repo.attempt_is_open() {
            plan.set_suite("status", if complete { "complete" } else { "partial" });
            plan.save()?;
        }
        if judged.iter().any(|(case, _)| case.is_set_aside()) {
            let command = Options { no_fix: false, ..self.options.clone() }.command();
            self.note(&format!("`{command} --retry` takes up what was given up or documented"));
        }
        let mut halt = halt.map(|it| it.with_resume_hint(&self.options.resume_hint()));
        if let Some(halt) = &mut halt {
            halt.found.mask(self.test_host.masker());
        }
        let verdict =
            if judged.iter().all(|it| passes(&it.1)) { Exit::Passed } else { Exit::Failed };
        let exit = halt.as_ref().map_or(verdict, |it| it.exit.max(verdict));
        self.write_run(plan, &judged, halt.as_ref())?;

        let branch =
            if branch.leave_if_unused(&self.repo)? { None } else { Some(branch.name.clone()) };
        let summary = LoopSummary::new(self, &judged, branch, exit);
        files::write(&self.test_host.folder.join("summary.md"), summary.to_string())?;
        self.state.log("report", &summary.headline())?;
        self.notify(&summary)?;
        Ok(LoopResult::Reported(Box::new(summary), halt))
    }

    fn result(&self, case: &Case, test_run: Option<TestRun>) -> CaseResult {
        let file = case.test_file.to_string_lossy().into();
        let info = CaseInfo {
            id: CaseId::new(&case.id),
            kind: CaseKind::Story,
            recipe: self.suite_id(),
            title: self.presentable(&case.title),
            place: Some(Place { file, line: 1, column: 1 }),
            requirements: Vec::new(),
        };
        let status = case.status();
        let (reason, rationale) = match &test_run {
            Some(test_run) if test_run.passed() && case.is_said_to_pass() => {
                (None, status.to_owned())
            }
            Some(test_run) if case.is_said_to_pass() => (
                Some(reason(test_run)),
                format!("{status}, but does not pass now: {}", test_run.summary),
            ),
            Some(test_run) => (Some(reason(test_run)), format!("{status}: {}", test_run.summary)),
            None if case.is_said_to_pass() => {
                (Some(Reason::Interrupted), format!("{status}, but its test was not run again"))
            }
            None if !case.finished && case.phase == LoopPhase::Red => {
                (Some(Reason::Interrupted), status.to_owned())
            }
            None => (Some(Reason::Unverifiable), status.to_owned()),
        };
        let (checks, duration_ms) =
            test_run.map(|it| (it.checks, it.duration_ms)).unwrap_or_default();
        let notes = case.attention.iter().map(|it| self.presentable(it)).collect();
        let result = CaseResult::new(Arc::new(info), reason, self.presentable(&rationale));
        CaseResult { duration_ms, checks, notes, ..result }
    }

    /// Keeps a run whose cases only passed or were not reached from reading as a success.
    fn unfinished(&self, results: &[CaseResult]) -> Option<CaseResult> {
        let open = results.iter().filter(|it| it.verdict == Verdict::Skip).count();
        if open == 0 || results.iter().any(|it| it.verdict == Verdict::Fail) {
            return None;
        }
        let info = CaseInfo {
            id: CaseId::new(&format!("{}/unfinished", self.suite_id())),
            kind: CaseKind::Harness,
            recipe: self.suite_id(),
            title: "The loop reaches every case".to_owned(),
            place: None,
            requirements: Vec::new(),
        };
        let why =
            format!("{} not reached; {}", text::count(open, "case"), self.options.resume_hint());
        Some(CaseResult::new(Arc::new(info), Some(Reason::Unverifiable), self.presentable(&why)))
    }

    fn suite_id(&self) -> Arc<str> {
        format!("{}-plan", self.options.plan_kind.name()).into()
    }

    /// Writes the plan's cases as a run, so that every report and `uat report` work on it.
    fn write_run(
        &self,
        plan: &Plan,
        judged: &[(Case, CaseResult)],
        halt: Option<&Halt>,
    ) -> Result<()> {
        let title = self.presentable(plan.suite("name").unwrap_or("The plan"));
        let run = RunInfo {
            id: self.test_host.id.clone(),
            uat_version: env!("CARGO_PKG_VERSION").to_owned(),
            started_at: format!("{:.3}", self.test_host.began),
            root: self.test_host.root().display().to_string(),
            profile: self.test_host.project.overrides.profile.clone(),
            jobs: 1,
            junit_file: self.test_host.project.file.junit.file,
            recipes: vec![RecipeInfo { id: self.suite_id(), title }],
            ..RunInfo::default()
        };
        let mut results: Vec<_> = judged.iter().map(|(_, it)| it.clone()).collect();
        results.extend(self.unfinished(&results));
        let cases = results.iter().map(|it| it.info.clone()).collect();
        let mut events =
            vec![Event::RunStarted { schema: EVENTS_SCHEMA.to_owned(), run: Box::new(run), cases }];
        events.extend(results.into_iter().map(|it| Event::CaseFinished { case: Arc::new(it) }));
        if let Some(halt) =
            halt.filter(|it| matches!(it.exit, Exit::Usage | Exit::App | Exit::Harness))
        {
            let reason = if halt.exit == Exit::App {
                Reason::AppStartupFailed
            } else {
                Reason::RunIncomplete
            };
            let message = self.test_host.render(halt.found.clone());
            events.push(Event::ProblemFound {
                problem: Problem { reason, message, log_tail: String::new() },
            });
        }
        let duration_ms = jiff::Timestamp::now().duration_since(self.test_host.began).as_millis();
        events.push(Event::RunFinished {
            duration_ms: duration_ms.try_into().unwrap_or(0),
            signal: interrupt::signal(),
        });

        self.test_host.claim_folder()?;
        let journal = events.iter().fold(String::new(), |mut lines, event| {
            let _ = writeln!(lines, "{}", serde_json::json!(event));
            lines
        });
        files::write(&self.test_host.folder.join(JOURNAL), journal)?;
        uat_report::write_all(&tally::record(&events), &self.test_host.folder)
            .map_err(|error| Halt::new(Exit::Harness, error))
    }

    fn notify(&self, summary: &LoopSummary) -> Result<()> {
        let Some(line) = &self.settings.notify else { return Ok(()) };
        let spawn = Spawn::shell(line)
            .dir(self.test_host.root())
            .envs([
                ("UAT_SUMMARY", summary.headline()),
                ("UAT_EXIT_CODE", summary.exit_code.to_string()),
            ])
            .envs([("UAT_REPORT", &self.test_host.folder)]);
        let mut said = Vec::new();
        let input = summary.to_string().into_bytes();
        let cause = match spawn
            .output(Some(input), Some(NOTIFY_TIMEOUT), &mut |it| said.extend_from_slice(it))
        {
            Ok(Completion::Ended(ending)) if !ending.success() => ending.to_string(),
            Ok(Completion::TimedOut) => "it did not end".to_owned(),
            Ok(_) => return Ok(()),
            Err(error) => error.to_string(),
        };
        let said = self.presentable(&String::from_utf8_lossy(&said));
        self.say(
            "report",
            &format!("the notify command failed: {cause} {}", text::tail(&said, 300)),
        )
    }
}

fn reason(test_run: &TestRun) -> Reason {
    match test_run.result {
        TestResult::Failed => Reason::Expectation,
        TestResult::Broken => Reason::VerifierError,
        TestResult::NoApp => Reason::AppStartupFailed,
        TestResult::Passed | TestResult::NotRun => Reason::Unverifiable,
    }
}
