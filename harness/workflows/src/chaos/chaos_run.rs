//! A whole chaos run: the choice of variations, and a case for each target.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use uat_engine::host::{AppSession, TIME_TO_DIE};
use uat_engine::plan::{Plan, Prepared};
use uat_engine::project::Suite;
use uat_engine::run::{self, Options};
use uat_engine::store::{Finished, HarnessError, Recorder};
use uat_lang::source::Diagnostic;
use uat_process::{interrupt, lock};
use uat_record::{CaseResult, Event, Listener, Problem, Reason, RunRecord};
use uat_text::text::count;

use super::finding::Findings;
use super::limits::Limited;
use super::player::{Abort, Failed, TrialPlayer};
use super::search::{Search, TargetResult, explain};
use super::summary::ChaosSummary;
use super::target::{Target, targets};
use super::translator::Translator;
use super::{guard, variation};

#[derive(Debug, Clone)]
pub struct Settings {
    pub seed: u64,
    /// The most variations to try.
    pub max: usize,
    /// Servers beside the app that uat starts, as `host` or `host:port`.
    pub allowed_hosts: Vec<String>,
    pub out: Option<PathBuf>,
}

pub struct ChaosRun {
    prepared: Arc<Prepared>,
    plan: Plan,
    settings: Settings,
    targets: Vec<Target>,
    /// What is known so far. A signal may end the run while a request hangs.
    totals: Mutex<Totals>,
}

#[derive(Clone)]
pub(super) struct Totals {
    pub possible: usize,
    pub tried: usize,
    pub findings: Findings,
    /// The cases that fail for another reason than a finding, each with that reason.
    pub troubles: Vec<(String, String)>,
}

impl ChaosRun {
    /// Chooses what to try. Fails if there is nothing, or the app is not uat's to send to.
    pub fn new(
        prepared: &Arc<Prepared>,
        suite: &Suite,
        plan: Plan,
        settings: Settings,
    ) -> Result<Self, Diagnostic> {
        let mut rng = fastrand::Rng::with_seed(settings.seed);
        let mut translator = Translator::new(prepared)?;
        let mut targets = targets(&mut translator, suite, &plan)?;
        guard::check_base(prepared, &targets, &settings.allowed_hosts)?;
        let requests = targets.len();
        for target in &mut targets {
            target.variations = variation::all(target, &mut rng);
        }
        targets.retain(|it| !it.variations.is_empty());
        if targets.is_empty() {
            let cause = match requests {
                0 => "no selected case has an HTTP check in its scenario",
                _ => "the selected HTTP scenarios only read, and take no input",
            };
            return Err(Diagnostic::error(format!("nothing to vary: {cause}"))
                .help("chaos varies bodies, queries and ids in paths; it leaves verifies alone"));
        }
        let possible = targets.iter().map(|it| it.variations.len()).sum();
        let shares = variation::share(&targets, settings.max, &mut rng);
        for (target, share) in targets.iter_mut().zip(shares) {
            target.variations.truncate(share);
            for variation in &mut target.variations {
                variation.check = translator.vary(&target.step, &variation.apply(&target.data))?;
            }
        }
        let findings = Findings::new(&prepared.masker);
        let totals = Mutex::new(Totals { possible, tried: 0, findings, troubles: Vec::new() });
        Ok(Self { prepared: prepared.clone(), plan, settings, targets, totals })
    }

    pub fn run(
        self,
        listeners: Vec<Box<dyn Listener>>,
    ) -> Result<(ChaosSummary, RunRecord), HarnessError> {
        let this = Arc::new(self);
        let driven = this.targets.iter().map(|it| it.info.clone()).collect();
        let options = Options { out: this.settings.out.clone(), driven, ..Options::default() };
        let player = this.clone();
        let play = move |app: &AppSession, recorder: &Recorder| player.play(app, recorder);
        let Finished { record, folder } =
            run::drive(&this.prepared, &this.plan, &options, uat_report::output(listeners), play)?;
        let totals = this.totals().clone();
        let summary =
            ChaosSummary::new(&totals, &this.settings, &record, &folder, &this.prepared.masker);
        // The recipes are written again, with every secret known.
        let written = totals.findings.write(&folder).and_then(|()| summary.write());
        written.map_err(|source| HarnessError { folder, source })?;
        Ok((summary, record))
    }

    fn totals(&self) -> std::sync::MutexGuard<'_, Totals> {
        lock(&self.totals)
    }

    fn play(&self, app: &AppSession, recorder: &Recorder) {
        let mut player = TrialPlayer::new(&self.prepared, app, recorder, &self.settings);
        let mut findings = Findings::new(&self.prepared.masker);
        let translator = match Translator::new(&self.prepared) {
            Ok(translator) => translator,
            Err(error) => return recorder.trouble(error.message),
        };
        let chosen: usize = self.targets.iter().map(|it| it.variations.len()).sum();
        let mut limited = Limited { translator, spare: self.settings.max - chosen, added: 0 };
        let mut blocked = None;
        for target in &self.targets {
            let skipped =
                |reason, why: &str| CaseResult::new(target.info.clone(), Some(reason), why);
            let started_ms = recorder.elapsed_ms();
            let result = match blocked {
                _ if interrupt::signal().is_some() => break,
                Some(why) => skipped(Reason::Blocked, why),
                None if target.variations.is_empty() => {
                    skipped(Reason::Optional, "--max left it out")
                }
                None => {
                    recorder.emit(Event::CaseStarted { id: target.info.id.clone() });
                    let mut outcome = TargetResult::default();
                    let (player, findings) = (&mut player, &mut findings);
                    let abort = Search { player, findings, target, outcome: &mut outcome }
                        .run(&mut limited);
                    self.totals().possible += std::mem::take(&mut limited.added);
                    blocked = abort.err().map(|abort| note_abort(abort, &mut outcome, recorder));
                    note_service_failures(player.take_service_failures(), &mut outcome);
                    // A failure is reported at the end, when they are written again.
                    let _ = findings.write(&recorder.folder);
                    self.conclude(target, outcome, findings)
                }
            };
            let duration_ms = recorder.elapsed_ms() - started_ms;
            recorder.case(CaseResult { started_ms, duration_ms, ..result });
        }
        if blocked.is_none()
            && interrupt::signal().is_none()
            && let Some(message) = player.death(TIME_TO_DIE)
        {
            recorder.problem(Problem {
                reason: Reason::AppExited,
                message,
                log_tail: String::new(),
            });
        }
        player.tear_down();
    }

    fn conclude(
        &self,
        target: &Target,
        mut outcome: TargetResult,
        findings: &Findings,
    ) -> CaseResult {
        let mut totals = self.totals();
        totals.tried += outcome.tried;
        totals.findings = findings.clone();
        outcome.findings.sort_unstable();
        outcome.findings.dedup();
        let found = outcome.findings.iter().map(|at| &findings.all[*at]);
        let found = found.map(|it| format!("{}; see findings/{}.toml", it.headline(), it.id));
        let mut failures: Vec<_> = found.map(|line| (Some(Reason::Expectation), line)).collect();
        if let Some(trouble) = outcome.trouble {
            if !matches!(trouble.reason, Reason::Condition | Reason::KnownBug) {
                totals.troubles.push((target.info.id.to_string(), trouble.why.clone()));
            }
            outcome.checks.extend(trouble.record);
            failures.push((Some(trouble.reason), trouble.why));
        }
        let mut failures = failures.into_iter();
        let calm = || (None, format!("no finding in {}", count(outcome.tried, "variation")));
        let (reason, rationale) = failures.next().unwrap_or_else(calm);
        CaseResult {
            checks: outcome.checks,
            notes: failures.map(|(_, line)| line).chain(outcome.notes).collect(),
            app_log: outcome.log,
            ..CaseResult::new(target.info.clone(), reason, rationale)
        }
    }
}

/// A request that a mock could not answer left the app's answer to the real one untried.
fn note_service_failures(failures: Vec<String>, outcome: &mut TargetResult) {
    let is_excused = |it: &Failed| matches!(it.reason, Reason::Condition | Reason::KnownBug);
    let mut failures = failures.into_iter();
    if outcome.trouble.as_deref().is_none_or(is_excused)
        && let Some(first) = failures.next()
    {
        outcome.trouble = Some(Box::new(Failed::new(Reason::Expectation, first, None)));
    }
    outcome.notes.extend(failures);
}

/// Puts an abort on record, and gives what to say of the cases that it blocks.
fn note_abort(abort: Abort, outcome: &mut TargetResult, recorder: &Recorder) -> &'static str {
    let plain = |reason, why: &str| Failed::new(reason, why, None);
    let (what, failed) = match abort {
        Abort::Setup(failed) => ("uat.toml's setup fails", *failed),
        Abort::App(problem) if interrupt::signal().is_none() => {
            let failed = plain(problem.reason, problem.headline());
            recorder.problem(problem);
            ("the app did not come back", failed)
        }
        Abort::App(_) | Abort::Interrupted => {
            ("not finished", plain(Reason::Interrupted, "the run was interrupted"))
        }
    };
    outcome.trouble = Some(Box::new(explain(what, failed)));
    what
}
