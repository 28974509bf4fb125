//! Makes one check: fills it in, calls the verifier, repeats it if asked, and keeps its captures.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use uat_lang::check::Unbound;
use uat_lang::recipe::Check;
use uat_plugin_api::request::{HttpRequest, InputLimits};
use uat_plugin_api::{ErrorKind, capability};
use uat_process::interrupt;
use uat_record::{CheckRecord, Phase, Reason, millis};

use super::Sessions;
use super::attempt::{Attempt, Expectations};
use super::repeat::{hold, poll, retry};
use super::verifiers::Verifiers;
use crate::plan::Prepared;
use crate::plugin::{Answer, Call, CallError};
use crate::scope::Scope;
use crate::store::folder::ARTIFACTS;
use crate::store::{CheckListener, Recorder};

/// The part that a check plays.
#[derive(Debug, Clone, Copy)]
pub struct Role<'a> {
    pub phase: Phase,
    pub before: Before<'a>,
}

impl Role<'_> {
    pub const SCENARIO: Self = Self { phase: Phase::Scenario, before: Before::Unknown };
    /// A verify made ahead of its scenario: once, and compared with itself.
    pub const BEFORE: Self = Self { phase: Phase::Before, before: Before::Itself };
}

/// What `changed`, `unchanged` and `increased` compare with.
#[derive(Debug, Clone, Copy)]
pub enum Before<'a> {
    Seen(&'a Answer),
    Itself,
    /// Nothing could be observed, so they fail.
    Unknown,
    /// Nobody has acted, so they are left out.
    LeftOut,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckStatus {
    Held,
    Failed(Reason),
}

/// How a check missed what its verifier implies wherever a field is observed, such as a contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Breach {
    Seen,
    /// The field was cut, or could not be read.
    Unknown,
}

/// A check that was made.
#[derive(Debug)]
pub struct CheckOutcome {
    pub status: CheckStatus,
    /// Whether an expectation speaks for the check. If none does, its holding shows nothing.
    pub judged: bool,
    pub record: CheckRecord,
    pub answer: Option<Answer>,
    /// Why there is no answer.
    pub error: Option<ErrorKind>,
    pub breach: Option<Breach>,
}

/// Makes checks for one job.
pub struct Checker {
    pub(crate) prepared: Arc<Prepared>,
    pub(super) verifiers: Verifiers,
    /// The run's folder.
    folder: PathBuf,
    /// Hears of each check that is made.
    pub listener: Option<CheckListener>,
    /// The case is known to see wrong values, so `--update-snapshots` takes none of them.
    pub(super) keeps_snapshots: bool,
    /// Says whether whoever wanted the check has gone, so that it is repeated no more.
    pub(crate) is_abandoned: Option<Box<dyn Fn() -> bool + Send + Sync>>,
}

impl Checker {
    /// Attachments go under `folder`.
    pub fn new(prepared: &Arc<Prepared>, folder: &Path) -> Self {
        let verifiers = Verifiers::new(prepared.clone(), folder.join(ARTIFACTS));
        Self {
            prepared: prepared.clone(),
            verifiers,
            folder: folder.to_owned(),
            listener: None,
            keeps_snapshots: false,
            is_abandoned: None,
        }
    }

    /// Goes on under another preparation of the same project. The open verifiers stay open.
    pub(crate) fn adopt(&mut self, prepared: &Arc<Prepared>) {
        (self.prepared, self.verifiers.prepared) = (prepared.clone(), prepared.clone());
    }

    /// Has the verifiers declare their items, and puts those that checks meet on record.
    pub(crate) fn count_coverage(&mut self, recorder: &Arc<Recorder>) {
        self.verifiers.recorder = Some(recorder.clone());
    }

    /// What a contract allows for the inputs of a request that was just sent by this kind.
    pub fn input_limits(
        &mut self,
        kind: &str,
        request: &HttpRequest,
    ) -> Result<Vec<InputLimits>, CallError> {
        self.verifiers.input_limits(kind, request)
    }

    /// Has the verifiers start again from `sessions`.
    pub fn begin(&mut self, sessions: &Sessions) {
        self.verifiers.begin(sessions);
    }

    /// Has the verifiers let go of their connections, which might be in the next recipe's way.
    pub fn release(&mut self) {
        self.verifiers.release();
    }

    /// The same for only those whose connections the app can see.
    pub(crate) fn release_early(&mut self) {
        self.verifiers.release_those_with(capability::EARLY_RELEASE);
    }

    pub fn sessions(&mut self) -> Result<Sessions, CallError> {
        self.verifiers.sessions()
    }

    /// Makes the check and sets its captures in `scope`; those of a check that fails are unset.
    ///
    /// Fails, with nothing done, if the check needs a capture that did not happen.
    pub fn make(
        &mut self,
        check: &Check,
        role: Role<'_>,
        scope: &mut Scope,
    ) -> Result<CheckOutcome, Unbound> {
        let mut values = Vec::new();
        let made = self.repeat(check, role, scope).map(|(mut attempt, made)| {
            if made.status == CheckStatus::Held {
                values = std::mem::take(&mut attempt.captured);
                if let (Ok(answer), false) = (&attempt.result, role.phase == Phase::Before) {
                    self.verifiers.meet(&check.kind, &answer.evidence.covers);
                }
            }
            if let Some(listener) = &self.listener {
                listener(&made.record);
            }
            CheckOutcome { answer: attempt.result.ok(), ..made }
        });
        let mut values = values.into_iter();
        for capturing in &check.captures {
            scope.capture(&capturing.name, values.next());
        }
        made
    }

    fn repeat(
        &mut self,
        check: &Check,
        role: Role<'_>,
        scope: &Scope,
    ) -> Result<(Attempt, CheckOutcome), Unbound> {
        let lookup = scope.under(&check.frames);
        // Beforehand, a check is worth making even if some expectation cannot be judged yet.
        if role.phase != Phase::Before {
            check.judging_templates().try_for_each(|(template, _)| template.check(&lookup))?;
        }
        for (_, value) in check.verifier.iter().flat_map(|it| &it.settings) {
            value.render(scope)?;
        }
        let mut call =
            Call::of(check, role.phase, self.prepared.description_of(&check.kind), &lookup)?;
        let prepared = self.prepared.clone();
        let files = prepared.templates_in(check, call.params.values());
        for (file, template) in files.iter().flatten() {
            call.file_parts.insert(file.clone(), template.parts(&lookup)?);
        }
        if call.text.contains("://") {
            prepared.masker.add_url_passwords(&call.text.as_str().into());
        }
        if !call.read_only {
            for url in prepared.urls_mentioned(check, &call.text, &call.params, scope) {
                scope.context.reach(Some(&url));
            }
        }
        call.params.values().for_each(|value| prepared.masker.add_url_passwords(value));
        let expectations = Expectations::new(check, role, &prepared, scope);
        // Opening a verifier may launch a browser, which is not the check's time.
        let read = files.map_err(|why| CallError::new(ErrorKind::Invalid, why));
        let kind = prepared.kinds.get(&check.kind.value);
        let fitted = kind.map_or(Ok(()), |it| it.fit_parameters(check.kind_name(), &mut call));
        let ready = read.and(fitted).and_then(|()| self.verifiers.get_ready(&check.kind, scope));
        let shared = ready.and_then(|()| self.verifiers.sessions_for(check));
        let mut ready = Some(shared.map(|sessions| call.sessions = sessions));
        let mut attempts = 0;
        let mut attempt = |timeout: Duration| {
            attempts += 1;
            call.timeout_ms = millis(timeout).max(1);
            let ready =
                ready.take().unwrap_or_else(|| self.verifiers.get_ready(&check.kind, scope));
            expectations.judge(ready.and_then(|()| {
                let answer = self.verifiers.observe(&check.kind, &call);
                call.repeated = true;
                answer
            }))
        };

        let is_abandoned = || self.is_abandoned.as_ref().is_some_and(|it| it());
        let sleep = |pause| interrupt::sleep(pause) || is_abandoned();
        let started = Instant::now();
        let (within, retries, holds) = match role.phase {
            Phase::Before => (None, None, None),
            _ => (check.within, check.retry.as_deref().copied(), check.holds),
        };
        let (mut last, mut remark) = match (within, retries) {
            (Some(within), _) => poll(within, check.timeout, &sleep, &mut attempt)?,
            (None, Some(retries)) => retry(retries, check.timeout, &sleep, &mut attempt)?,
            (None, None) => (attempt(check.timeout)?, None),
        };
        let mut notes = Vec::new();
        if !self.keeps_snapshots {
            last = expectations.with_snapshots_updated(last, &mut notes)?;
        }
        if let Some(holds) = holds
            && last.held()
        {
            (last, remark) = hold(holds, check.timeout, last, &sleep, &mut attempt)?;
        }
        // No verdict rests on a look beforehand, and a crash must not go unseen.
        if let (Phase::Before, Err(error)) = (role.phase, &last.result) {
            self.verifiers.report_later(&check.kind, error);
        }
        let mut record = expectations.record(&mut last, &call, &self.folder);
        (record.attempts, record.duration_ms) = (attempts, millis(started.elapsed()));
        record
            .notes
            .extend(notes.into_iter().chain(remark.filter(|_| holds.is_some() || !last.held())));
        if check.verifier.is_some() {
            record.kind = check.kind_name().into();
        }
        let (status, error) = (last.status(), last.result.as_ref().err().map(|it| it.kind));
        let made = CheckOutcome {
            status,
            judged: expectations.is_decisive(),
            record,
            answer: None,
            error,
            breach: last.breach,
        };
        Ok((last, made))
    }
}
