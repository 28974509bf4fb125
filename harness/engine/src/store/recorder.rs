//! Takes a run's events from all its threads: masks them, journals them, and tells the listeners.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use uat_lang::check::Masker;
use uat_process::{interrupt, lock};
use uat_record::{
    CaseId, CaseResult, CheckRecord, Event, Listener, Problem, Reason, RunRecord, Verdict, millis,
    tally,
};

use super::coverage::Declarations;
use super::journal::{JOURNAL, Journal};
use super::masking::mask_event;
use super::repeat::Repeats;

pub type CheckListener = Box<dyn Fn(&CheckRecord) + Send>;

pub struct Recorder {
    pub folder: PathBuf,
    masker: Arc<Masker>,
    started: Instant,
    wants_checks: bool,
    pub(crate) declarations: Declarations,
    /// Events that are not yet masked, journalled or shown.
    deferred: Mutex<Vec<Event>>,
    is_writing: AtomicBool,
    state: Mutex<State>,
    /// Only under `--repeat`.
    repeats: Option<Mutex<Repeats>>,
}

struct State {
    events: Vec<Event>,
    /// Gone once it could not be written.
    journal: Option<Journal>,
    /// What the masker knew when the journal was last masked whole.
    generation: u64,
    listeners: Vec<Box<dyn Listener>>,
    /// No more results are taken: a job that was left behind may still send one.
    sealed: bool,
}

impl Recorder {
    pub fn new(
        folder: &Path,
        masker: &Arc<Masker>,
        listeners: Vec<Box<dyn Listener>>,
        rounds: u32,
    ) -> io::Result<Self> {
        let journal = Some(Journal::create(folder)?);
        let wants_checks = listeners.iter().any(|it| it.wants_checks());
        let state = State {
            events: Vec::new(),
            journal,
            generation: masker.generation(),
            listeners,
            sealed: false,
        };
        Ok(Self {
            folder: folder.to_owned(),
            masker: masker.clone(),
            started: Instant::now(),
            wants_checks,
            declarations: Declarations::default(),
            deferred: Mutex::default(),
            is_writing: AtomicBool::new(true),
            state: Mutex::new(state),
            repeats: (rounds > 1).then(|| Mutex::new(Repeats::new(rounds))),
        })
    }

    /// With all events so far in it.
    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        let events = std::mem::take(&mut *lock(&self.deferred));
        self.record(events, &mut state);
        state
    }

    /// The time since the run began.
    pub fn elapsed_ms(&self) -> u64 {
        millis(self.started.elapsed())
    }

    /// Journals the event and tells the listeners, before it returns.
    pub fn emit(&self, event: Event) {
        self.defer(event);
        self.catch_up();
    }

    /// Leaves the event to whichever thread next [catches up](Self::catch_up).
    pub(crate) fn defer(&self, event: Event) {
        lock(&self.deferred).push(event);
    }

    pub(crate) fn catch_up(&self) {
        drop(self.state());
    }

    /// The journal comes before the listeners, so a case that was shown as ended survives a kill.
    fn record(&self, mut events: Vec<Event>, state: &mut State) {
        if events.is_empty() {
            return;
        }
        let is_result =
            |it: &Event| matches!(it, Event::CaseStarted { .. } | Event::CaseFinished { .. });
        events.retain(|it| !(state.sealed && is_result(it)));
        for event in &mut events {
            mask_event(event, &self.masker);
        }
        if let Some(journal) = &mut state.journal
            && let Err(error) = journal.append(events.iter().filter(|it| is_stored(it)))
        {
            let mut lost = self.lose_journal(&error, state);
            mask_event(&mut lost, &self.masker);
            events.push(lost);
        }
        for event in events {
            state.listeners.iter_mut().for_each(|listener| listener.event(&event));
            if is_stored(&event) {
                state.events.push(event);
            }
        }
    }

    /// Gives the event that says so.
    fn lose_journal(&self, error: &io::Error, state: &mut State) -> Event {
        state.journal = None;
        self.is_writing.store(false, Ordering::Relaxed);
        trouble(format!("cannot write {}: {error}", self.folder.join(JOURNAL).display()))
    }

    pub fn progress(&self, message: impl Into<String>) {
        self.emit(Event::ProgressMade { message: message.into() });
    }

    /// What is to hear of each check of this case, if a listener wants them.
    pub fn check_listener(self: &Arc<Self>, id: &CaseId) -> Option<CheckListener> {
        self.wants_checks.then(|| {
            let (recorder, id) = (self.clone(), id.clone());
            Box::new(move |check: &CheckRecord| {
                recorder.emit(Event::CheckMade { id: id.clone(), check: Box::new(check.clone()) });
            }) as CheckListener
        })
    }

    /// Under `--repeat`, what is recorded is the case's result over the rounds so far.
    pub fn case(&self, result: CaseResult) {
        self.defer_case(result);
        self.catch_up();
    }

    pub(crate) fn defer_case(&self, mut result: CaseResult) {
        if let Some(repeats) = &self.repeats {
            result = lock(repeats).add(result);
        }
        self.defer(Event::CaseFinished { case: Arc::new(result) });
    }

    pub fn problem(&self, problem: Problem) {
        self.emit(Event::ProblemFound { problem });
    }

    /// Records that the harness itself could not do its work.
    pub fn trouble(&self, message: String) {
        self.emit(trouble(message));
    }

    /// Whether evidence can still be kept.
    pub fn is_writing(&self) -> bool {
        self.is_writing.load(Ordering::Relaxed)
    }

    pub fn has_problem(&self) -> bool {
        self.state().events.iter().any(|it| matches!(it, Event::ProblemFound { .. }))
    }

    pub fn has_failure(&self) -> bool {
        let failed = |it: &Event| matches!(it, Event::CaseFinished { case } if case.verdict == Verdict::Fail);
        self.state().events.iter().any(failed)
    }

    pub fn seal(&self) {
        self.state().sealed = true;
    }

    fn end(&self) -> Event {
        Event::RunFinished { duration_ms: self.elapsed_ms(), signal: interrupt::signal() }
    }

    /// The record as it would be if the run ended now.
    pub fn snapshot(&self) -> RunRecord {
        let mut state = self.state();
        state.events.iter_mut().for_each(|event| mask_event(event, &self.masker));
        tally::record(state.events.iter().chain([&self.end()]))
    }

    /// Masks what was written before a secret was learned.
    pub fn mask_again(&self) {
        let mut state = self.state();
        let generation = self.masker.generation();
        if std::mem::replace(&mut state.generation, generation) == generation {
            return;
        }
        state.events.iter_mut().for_each(|event| mask_event(event, &self.masker));
        let rewritten = Journal::rewrite(&self.folder, &state.events);
        match rewritten {
            Ok(journal) if state.journal.is_some() => state.journal = Some(journal),
            Ok(_) => {}
            Err(error) => {
                // Better no journal than one with a secret in it.
                let _ = std::fs::remove_file(self.folder.join(JOURNAL));
                let lost = self.lose_journal(&error, &mut state);
                self.record(vec![lost], &mut state);
            }
        }
    }

    /// Ends the run.
    pub fn finish(&self) -> RunRecord {
        self.emit(self.end());
        self.mask_again();
        tally::record(&self.state().events)
    }
}

fn is_stored(event: &Event) -> bool {
    !matches!(
        event,
        Event::ProgressMade { .. }
            | Event::CaseStarted { .. }
            | Event::CheckMade { .. }
            | Event::CheckPreviewed { .. }
    )
}

fn trouble(message: String) -> Event {
    let problem = Problem { reason: Reason::RunIncomplete, message, log_tail: String::new() };
    Event::ProblemFound { problem }
}
