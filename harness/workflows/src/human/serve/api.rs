//! Answers the page's requests: saves its runs, and shows what the verifiers found.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use uat_lang::check::Masker;
use uat_lang::source::{Diagnostics, Source};
use uat_process::lock;

use super::deaths::Deaths;
use super::http::Reply;
use crate::human::hosts::Hosts;
use crate::human::reading::Reading;
use crate::human::results_shape::is_run_id;
use crate::human::service_failures::{APP, SERVICES};
use crate::human::write_check::{Inspection, InspectionResult};
use crate::human::{LineState, LiveApp, Sheet, Step, Store, TesterRun, page};

pub struct PageApi {
    pub sheet: Arc<Sheet>,
    pub store: Store,
    masker: Arc<Masker>,
    app: Option<String>,
    deaths: Mutex<Deaths>,
    /// Whether a service has reported a failure that the triage file lacks.
    unrecorded_failure: AtomicBool,
    /// Whether the app has a service that could report one.
    is_watched: AtomicBool,
    /// Gone with the app, which this outlives.
    hosts: Weak<Hosts>,
    /// Why a save was last refused. The page keeps trying, and the terminal is told once.
    last_refusal: Mutex<String>,
    /// By run, once its "before" has been taken.
    shown_by_run: Mutex<HashMap<String, ShownChecks>>,
    /// Takes the id of a run that may have a check to make.
    wanted: Sender<String>,
    tell: fn(String),
}

#[derive(Default)]
struct ShownChecks {
    witnesses: Vec<Reading>,
    by_step: HashMap<String, ShownCheck>,
}

/// An inspection, as the page shows it.
struct ShownCheck {
    /// The ticks that it was made for.
    stamp: String,
    /// Tells it from the next one, so that a person confirms only what they were shown.
    serial: u32,
    inspection: Inspection,
    /// Why it is not in the triage file.
    unrecorded: Option<String>,
}

/// What the page says of a check. It can name one of the recipe's, and never give one.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CheckRef {
    run_id: String,
    step: String,
    serial: u32,
    #[serde(default)]
    right: bool,
}

/// Whether the step has a verify, and the tester has done the step and answered all of it.
pub fn awaits_check(run: &TesterRun, step: &Step) -> bool {
    !step.verify.is_empty()
        && !run.states(step).contains(&None)
        && matches!(run.step_state(&step.id), Some(LineState::Passed | LineState::Failed))
}

pub fn is_untouched(run: &TesterRun, step: &Step) -> bool {
    run.states(step).iter().all(Option::is_none)
}

impl PageApi {
    pub fn new(
        sheet: &Arc<Sheet>,
        store: Store,
        live: &LiveApp,
        wanted: Sender<String>,
        tell: fn(String),
    ) -> Self {
        let (masker, app) = (live.masker.clone(), live.scope.url());
        Self {
            sheet: sheet.clone(),
            store,
            masker,
            app,
            deaths: Deaths::new().into(),
            unrecorded_failure: AtomicBool::new(false),
            is_watched: live.hosts.neighbours().is_app_watched().into(),
            hosts: Arc::downgrade(&live.hosts),
            last_refusal: Mutex::default(),
            shown_by_run: Mutex::default(),
            wanted,
            tell,
        }
    }

    fn shown_by_run(&self) -> MutexGuard<'_, HashMap<String, ShownChecks>> {
        lock(&self.shown_by_run)
    }

    pub fn run(&self, id: &str) -> Option<TesterRun> {
        // One that cannot be read is reported when the page next saves it.
        if is_run_id(id) { self.store.run(id).ok()? } else { None }
    }

    /// Takes how the app died, if it is down.
    pub fn follow_app(&self, death: Option<String>) {
        let Some(death) = death else { return lock(&self.deaths).note_life() };
        let how = death.lines().next().unwrap_or_default().to_owned();
        if lock(&self.deaths).how.replace(how).is_some() {
            return;
        }
        (self.tell)(format!(
            "{death}\nThe page stays up, and keeps saving answers. No run can pass until `uat` has started the app again. Ctrl-C stops it."
        ));
        let locked = self.store.lock().map_err(Diagnostics::from);
        if let Err(found) = locked.and_then(|it| lock(&self.deaths).record(&self.store, &it)) {
            (self.tell)(self.words(found));
        }
    }

    pub fn set_unrecorded_failure(&self, is_unrecorded: bool) {
        self.unrecorded_failure.store(is_unrecorded, Ordering::Relaxed);
    }

    pub fn set_watched(&self, is_watched: bool) {
        self.is_watched.store(is_watched, Ordering::Relaxed);
    }

    /// Whether a service has failed the run, and the steps that were taken back after a failed check.
    /// The triage file is asked, since another process may have the services, or overrule them.
    fn failures(&self, run: &TesterRun) -> (bool, Vec<&str>) {
        let triage = self.store.triage().ok();
        let has_failed =
            |step: &str| triage.as_ref().is_some_and(|it| it.failed_check(run, step).is_some());
        let steps =
            self.sheet.steps.iter().filter(|it| !awaits_check(run, it) && has_failed(&it.id));
        (
            self.unrecorded_failure.load(Ordering::Relaxed)
                || has_failed(SERVICES)
                || has_failed(APP),
            steps.map(|it| it.id.as_str()).collect(),
        )
    }

    pub fn page(&self) -> String {
        let mut found = Diagnostics::default();
        let runs = self.store.runs(&mut found);
        if found.has_errors() {
            (self.tell)(format!("A run cannot be read: {}", self.words(found)));
        }
        page::render(&self.sheet, self.app.as_deref(), Some(&runs))
    }

    pub fn save(&self, body: String) -> Result<Value, Reply> {
        self.merge(body).inspect_err(|Reply { body: why, .. }| {
            let mut last = lock(&self.last_refusal);
            if *last != *why {
                (self.tell)(format!("A tester's answers cannot be saved: {why}"));
                last.clone_from(why);
            }
        })
    }

    /// Merges the page's copy of a run into the results folder's.
    fn merge(&self, body: String) -> Result<Value, Reply> {
        let source = Source::new(Path::new("run.json"), "the page's run", body);
        let sent = TesterRun::parse(&source, self.sheet.id())
            .map_err(|it| Reply::refusal(400, self.words(it)))?;
        let failed = |found| Reply::refusal(500, self.words(found));
        let locked = self.store.lock().map_err(|error| failed(error.into()))?;
        let stored = self.store.run(sent.id()).map_err(failed)?;
        if stored.iter().chain([&sent]).any(|it| it.fingerprint() != Some(&self.sheet.fingerprint))
        {
            return Err(Reply::refusal(409, "this run answered another revision of the recipe"));
        }
        let mut run = stored.clone().unwrap_or_else(|| sent.emptied());
        run.merge(&sent, &self.sheet);
        if self.is_watched.load(Ordering::Relaxed) {
            run.note_watched(stored.as_ref());
        }
        run.mask(&self.masker);
        run.settle();
        if stored.as_ref() != Some(&run) {
            let is_ticked_anew = |old: &TesterRun| {
                self.sheet.steps.iter().any(|it| old.stamp(&it.id) != run.stamp(&it.id))
            };
            let is_played = stored
                .as_ref()
                .is_none_or(|old| old.finished_at().is_none() || is_ticked_anew(old));
            if is_played {
                // No answer is stored without its mark. The page keeps it, and tries again.
                if let Some(hosts) = self.hosts.upgrade() {
                    hosts.play(&locked, &run).map_err(failed)?;
                }
                lock(&self.deaths).note_play(&locked, &run).map_err(failed)?;
            }
            locked.save(stored.as_ref(), &run).map_err(failed)?;
        } else if run.finished_at().is_none() {
            lock(&self.deaths).note_play(&locked, &run).map_err(failed)?;
        }
        drop(locked);
        let path = self.store.name(&self.store.run_path(run.id()));
        match stored.map(|it| it.finished_at()) {
            None => (self.tell)(format!("{} started a run: {path}", run.tester())),
            Some(None) if run.finished_at().is_some() => {
                (self.tell)(format!(
                    "{} finished. Judge it: uat gate {}",
                    run.tester(),
                    self.sheet.id()
                ));
            }
            Some(_) => {}
        }
        Ok(self.view(&run))
    }

    pub fn check_again(&self, body: String) -> Result<Value, Reply> {
        self.with_shown_check(body, |_, run, step, shown| {
            // It would stay in the triage file, and count, until the new check was in.
            if shown.inspection.outcome == InspectionResult::Verified && shown.unrecorded.is_none()
            {
                return Err(Reply::refusal(
                    409,
                    format!("{} of {} is verified", step.id, run.id()),
                ));
            }
            shown.stamp.clear();
            Ok(())
        })
    }

    pub fn confirm(&self, body: String) -> Result<Value, Reply> {
        self.with_shown_check(body, |about, run, step, shown| {
            let settled = shown.inspection.confirmed(run.tester(), about.right);
            let settled =
                settled.ok_or_else(|| Reply::refusal(409, "there is nothing to confirm"))?;
            *shown = self.record(run, step, settled);
            Ok(())
        })
    }

    fn with_shown_check(
        &self,
        body: String,
        act: impl FnOnce(&CheckRef, &TesterRun, &Step, &mut ShownCheck) -> Result<(), Reply>,
    ) -> Result<Value, Reply> {
        let about: CheckRef = serde_json::from_slice(&body.into_bytes())
            .map_err(|error| Reply::refusal(400, error.to_string()))?;
        let (run, step) = (self.run(&about.run_id).zip(self.sheet.step(&about.step)))
            .ok_or_else(|| Reply::refusal(404, "there is no such run or step"))?;
        let mut shown_by_run = self.shown_by_run();
        let shown = shown_by_run.get_mut(run.id()).and_then(|it| it.by_step.get_mut(&step.id));
        let shown = shown
            .filter(|it| it.serial == about.serial && it.stamp == run.stamp(&step.id))
            .ok_or_else(|| Reply::refusal(409, "the check has been made again since"))?;
        act(&about, &run, step, shown)?;
        drop(shown_by_run);
        Ok(self.view(&run))
    }

    /// What the page shows. It keeps asking while a check is missing, so this also asks for the checks.
    fn view(&self, run: &TesterRun) -> Value {
        let shown_by_run = self.shown_by_run();
        let shown_checks = shown_by_run.get(run.id());
        let mut checks = Map::new();
        for step in &self.sheet.steps {
            let shown = shown_checks.and_then(|it| it.by_step.get(&step.id));
            let awaits_before = shown.is_some() && is_untouched(run, step);
            if !awaits_check(run, step) && !awaits_before {
                continue;
            }
            let found = shown.filter(|it| it.stamp == run.stamp(&step.id)).map(|it| {
                json!({ "serial": it.serial, "unrecorded": it.unrecorded, "found": it.inspection })
            });
            checks.insert(step.id.clone(), found.into());
        }
        let _ = self.wanted.send(run.id().to_owned());
        let (service_failed, failed_earlier) = self.failures(run);
        json!({
            "run": run,
            "witnesses": shown_checks.map(|it| &it.witnesses),
            "checks": checks,
            "appDied": lock(&self.deaths).how.is_some(),
            "serviceFailed": service_failed,
            "failedEarlier": failed_earlier,
        })
    }

    /// Lets the tester begin.
    pub fn open(&self, run: &TesterRun, witnesses: Vec<Reading>) {
        self.shown_by_run().entry(run.id().to_owned()).or_default().witnesses = witnesses;
    }

    /// Lets the tester do again each step whose answers were taken back.
    pub fn forget_taken_back(&self, run: &TesterRun) {
        if let Some(shown) = self.shown_by_run().get_mut(run.id()) {
            shown
                .by_step
                .retain(|id, _| !self.sheet.step(id).is_some_and(|it| is_untouched(run, it)));
        }
    }

    pub fn is_checked(&self, run: &TesterRun, step: &Step) -> bool {
        let shown_by_run = self.shown_by_run();
        let shown = shown_by_run.get(run.id()).and_then(|it| it.by_step.get(&step.id));
        shown.is_some_and(|it| it.stamp == run.stamp(&step.id))
    }

    /// Records write checks, and shows them last, since the tester goes on at the sight of one.
    pub fn publish(
        &self,
        run: &TesterRun,
        found: Vec<(&Step, Inspection)>,
        once_recorded: impl FnOnce(),
    ) {
        let recorded: Vec<_> =
            found.into_iter().map(|(step, it)| (step, self.record(run, step, it))).collect();
        once_recorded();
        for (step, shown) in recorded {
            self.show(run, step, shown);
        }
    }

    /// Shows that the triage file has a verified check from an earlier session.
    pub fn recall(&self, run: &TesterRun, step: &Step) {
        let inspection = Inspection {
            outcome: InspectionResult::Verified,
            doubts: Vec::new(),
            readings: Vec::new(),
            by: None,
            standing: None,
            unknown_source: None,
        };
        self.show(run, step, ShownCheck::new(run, step, inspection, None));
    }

    fn show(&self, run: &TesterRun, step: &Step, shown: ShownCheck) {
        self.shown_by_run()
            .entry(run.id().to_owned())
            .or_default()
            .by_step
            .insert(step.id.clone(), shown);
    }

    fn record(&self, run: &TesterRun, step: &Step, mut inspection: Inspection) -> ShownCheck {
        if let Some(failure) = &mut inspection.standing {
            self.masker.mask_in_place(failure);
            (self.tell)(format!("{}: its failed check stands: {failure}", step.id));
            return ShownCheck::new(run, step, inspection, None);
        }
        let check = inspection.write_check(run, step);
        let mut told = format!("{}: {}", step.id, check.headline());
        told.extend(inspection.advice().iter().flat_map(|advice| ["\n", advice]));
        let recorded = self.store.lock().map_err(Into::into).and_then(|locked| {
            // The tester may have ticked again while the verify was being made.
            let now = self.store.run(run.id())?;
            if now.is_some_and(|now| now.stamp(&step.id) == run.stamp(&step.id)) {
                locked.amend(|triage| triage.renew_write_check(run, check))?;
            }
            Ok(())
        });
        let unrecorded = recorded.err().map(|found| self.words(found));
        (self.tell)(unrecorded.clone().unwrap_or(told));
        ShownCheck::new(run, step, inspection, unrecorded)
    }

    pub fn words(&self, mut found: Diagnostics) -> String {
        found.mask(&self.masker);
        found.into_sorted().iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
    }
}

impl ShownCheck {
    fn new(
        run: &TesterRun,
        step: &Step,
        inspection: Inspection,
        unrecorded: Option<String>,
    ) -> Self {
        Self { stamp: run.stamp(&step.id), serial: fastrand::u32(..), inspection, unrecorded }
    }
}
