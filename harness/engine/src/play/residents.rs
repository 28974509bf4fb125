//! The checks that go to what lives beside the app, and the word of a case's start and end.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use uat_lang::recipe::Case;
use uat_plugin_api::{ErrorKind, capability};
use uat_record::{Phase, Reason, millis};

use super::Checker;
use super::verdict::CaseProgress;
use crate::plugin::{Call, CallError, Resident};
use crate::scope::{AppContext, Scope};

/// Where a resident's state stands among the sessions. No kind has such a name.
pub(crate) fn session_key(resident: &str) -> Arc<str> {
    format!("@{resident}").into()
}

/// The residents that a job has used since its recipe or story began.
#[derive(Default)]
pub(super) struct UsedResidents {
    /// By kind: the resident's name, and its app.
    used: HashMap<Arc<str>, (String, Arc<AppContext>)>,
}

impl UsedResidents {
    pub fn clear(&mut self) {
        self.used.clear();
    }

    pub fn add(&mut self, kind: &Arc<str>, name: &str, scope: &Scope) {
        self.used.entry(kind.clone()).or_insert_with(|| (name.to_owned(), scope.context.clone()));
    }

    /// The name of the kind's resident, and its app, if it has one.
    pub fn get(&self, kind: &str) -> Option<&(String, Arc<AppContext>)> {
        self.used.get(kind)
    }

    pub fn add_sessions(&self, sessions: &mut HashMap<Arc<str>, Value>) -> Result<(), CallError> {
        for (name, app) in self.used.values() {
            match find(name, app)?.session()? {
                Some(session) => sessions.insert(session_key(name), session),
                None => sessions.remove(&session_key(name)),
            };
        }
        Ok(())
    }
}

pub(super) fn find(name: &str, app: &AppContext) -> Result<Arc<dyn Resident>, CallError> {
    let missing = || CallError::new(ErrorKind::Invalid, format!("`{name}` has not been started"));
    app.resident(name).ok_or_else(missing)
}

impl Checker {
    /// Tells the plugins that want to know. One that the case uses, and that errs, fails the case.
    pub(super) fn begin_case(&mut self, case: &Case, scope: &Scope, progress: &mut CaseProgress) {
        let prepared = self.prepared.clone();
        let id = case.info.id.as_str();
        let mut for_residents = HashMap::<&str, Vec<Call>>::new();
        for (name, kind) in &prepared.kinds {
            if !kind.plugin.description.can(capability::CASES) {
                continue;
            }
            let is_used = case.checks().any(|it| it.kind.value == *name);
            if kind.is_a_recipes_own && !is_used {
                continue;
            }
            let mut checks = known_checks(case, name, scope);
            // One that does not fit the schema errs when it is made.
            checks.retain_mut(|call| kind.fit_parameters(name, call).is_ok());
            if let Some(resident) = &kind.resident {
                for_residents.entry(resident).or_default().extend(checks);
            } else if let Err(error) = self.verifiers.begin_case(name, scope, id, &checks) {
                if is_used {
                    note_error(
                        &format!("`{name}` could not begin the case"),
                        &error,
                        scope,
                        progress,
                    );
                } else {
                    self.verifiers.report_later(name, &error);
                }
            }
        }
        for (name, resident) in scope.context.residents() {
            let checks = for_residents.remove(name.as_str()).unwrap_or_default();
            if let Err(error) = resident.begin_case(id, checks) {
                note_error(&format!("`{name}` could not begin the case"), &error, scope, progress);
            }
        }
    }

    /// Fails the case for whatever a plugin holds against it.
    pub(super) fn end_case(&mut self, case: &Case, scope: &Scope, progress: &mut CaseProgress) {
        let residents = scope.context.residents().into_iter();
        let of_residents =
            residents.map(|(name, it)| (name.into(), it.end_case(case.info.id.as_str())));
        for (name, result) in self.verifiers.end_case().into_iter().chain(of_residents) {
            match result {
                Ok(failures) => {
                    for failure in failures.iter().take(MOST_FAILURES) {
                        note(Reason::Expectation, &format!("{name}: {failure}"), scope, progress);
                    }
                }
                Err(error) => {
                    note_error(
                        &format!("`{name}` could not end the case"),
                        &error,
                        scope,
                        progress,
                    );
                }
            }
        }
    }
}

/// How many of one plugin's failures a case keeps, and how many characters of each.
pub(crate) const MOST_FAILURES: usize = 20;
pub(crate) const LONGEST_FAILURE: usize = 600;

/// The case's checks of one kind, less those that need a capture which is still to come.
fn known_checks(case: &Case, kind: &str, scope: &Scope) -> Vec<Call> {
    let mut scope = scope.clone();
    for capturing in case.checks().flat_map(|check| &check.captures) {
        scope.capture(&capturing.name, None);
    }
    let scenario = case.scenario.iter().map(|it| (it, Phase::Scenario));
    let all = scenario.chain(case.verify.iter().map(|it| (it, Phase::Verify)));
    let calls = all.filter(|(it, _)| &**it.kind == kind).filter_map(|(check, phase)| {
        let call = Call::of(check, phase, None, &scope.under(&check.frames));
        Some(Call { timeout_ms: millis(check.timeout), ..call.ok()? })
    });
    calls.collect()
}

fn note_error(what: &str, error: &CallError, scope: &Scope, progress: &mut CaseProgress) {
    error.evidence.secrets.iter().for_each(|it| scope.context.masker.add_flagged(it));
    note(Reason::VerifierError, &format!("{what}: {}", error.message), scope, progress);
}

fn note(reason: Reason, text: &str, scope: &Scope, progress: &mut CaseProgress) {
    let masked = scope.context.masker.mask(text);
    let text = uat_lang::check::clip(&masked, LONGEST_FAILURE).into_owned();
    let headline = text.lines().next().unwrap_or_default().to_owned();
    if progress.failure.is_some() || headline != text {
        progress.notes.push(text);
    }
    progress.fail_beyond_excuse(reason, headline);
}
