//! One job's open verifiers, and their sessions.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use uat_lang::recipe::Check;
use uat_plugin_api::coverage::Covered;
use uat_plugin_api::request::{HttpRequest, InputLimits};
use uat_plugin_api::{ErrorKind, capability};

use super::residents::{self, UsedResidents};
use crate::plan::{Prepared, URL};
use crate::plugin::{Answer, Call, CallError, Connection};
use crate::scope::Scope;
use crate::store::{Declaration, Recorder};

/// The state of verifiers, such as their cookies, by kind.
pub type Sessions = Arc<HashMap<Arc<str>, Value>>;

/// What a plugin holds against a case, if it could say.
type Failures = Result<Vec<String>, CallError>;

pub(crate) struct Verifiers {
    pub prepared: Arc<Prepared>,
    /// Where coverage goes, if it is counted.
    pub recorder: Option<Arc<Recorder>>,
    /// What each kind's latest instance declared.
    declarations: HashMap<Arc<str>, Arc<Declaration>>,
    artifacts: PathBuf,
    open: HashMap<Arc<str>, OpenVerifier>,
    residents: UsedResidents,
    /// What an instance starts from when it is next used.
    sessions: Sessions,
    /// Faults that no verdict shows yet. The state went with them, so the next check errs.
    unreported: HashMap<Arc<str>, CallError>,
}

struct OpenVerifier {
    connection: Connection,
    /// It still holds the state of an earlier recipe or story.
    stale: bool,
    /// It has made a check since it last let go of its connections.
    holding: bool,
    /// What it was opened with, if it is a recipe's own.
    own_settings: Option<Value>,
}

impl Verifiers {
    pub fn new(prepared: Arc<Prepared>, artifacts: PathBuf) -> Self {
        Self {
            prepared,
            recorder: None,
            declarations: HashMap::new(),
            artifacts,
            open: HashMap::new(),
            residents: UsedResidents::default(),
            sessions: Sessions::default(),
            unreported: HashMap::new(),
        }
    }

    /// Has every instance start again from `sessions`. One that is not used again costs nothing.
    pub fn begin(&mut self, sessions: &Sessions) {
        self.release_those_with(capability::EARLY_RELEASE);
        self.sessions = sessions.clone();
        self.unreported.clear();
        self.residents.clear();
        self.open.values_mut().for_each(|instance| instance.stale = true);
    }

    /// A copy of the sessions as they are now.
    pub fn sessions(&mut self) -> Result<Sessions, CallError> {
        let mut sessions = HashMap::clone(&self.sessions);
        let used: Vec<_> =
            self.open.iter().filter(|(_, it)| !it.stale).map(|(kind, _)| kind.clone()).collect();
        for kind in used {
            let session = self.with(&kind, Connection::session);
            match session.inspect_err(|error| self.report_later(&kind, error))? {
                Some(session) => sessions.insert(kind, session),
                None => sessions.remove(&kind),
            };
        }
        self.residents.add_sessions(&mut sessions)?;
        Ok(Arc::new(sessions))
    }

    /// The sessions that the check's plugin asks for, by the kinds that its recipe would write.
    pub fn sessions_for(&mut self, check: &Check) -> Result<BTreeMap<String, Value>, CallError> {
        let prepared = self.prepared.clone();
        let mut sessions = BTreeMap::new();
        let wanted = prepared.description_of(&check.kind).map_or(&[][..], |it| &it.sessions_of);
        for (key, kind) in &prepared.kinds {
            if !wanted.iter().any(|it| it.eq_ignore_ascii_case(&kind.plugin.description.name)) {
                continue;
            }
            let own = kind.config.as_ref().filter(|_| kind.is_a_recipes_own);
            let name = own.map_or(&**key, |it| &it.kind.value);
            // A recipe's own instance hides its namesake in uat.toml.
            let meant = check.own_kind(name).filter(|it| prepared.kinds.contains_key(it.as_str()));
            if meant.as_deref().unwrap_or(name) != &**key {
                continue;
            }
            let session = if self.open.get(key).is_some_and(|it| !it.stale) {
                self.with(key, Connection::session).inspect_err(|it| self.report_later(key, it))?
            } else {
                self.sessions.get(key).cloned()
            };
            sessions.insert(name.to_owned(), session.unwrap_or_default());
        }
        Ok(sessions)
    }

    /// Has each instance that can, and has been used since the last time, let go of what it holds.
    pub fn release(&mut self) {
        self.release_those_with(capability::RELEASE);
    }

    pub fn release_those_with(&mut self, capability: &str) {
        let can =
            |kind: &str| self.prepared.description_of(kind).is_some_and(|it| it.can(capability));
        let holding = self.open.iter_mut().filter_map(|(kind, it)| {
            (can(kind) && std::mem::take(&mut it.holding)).then(|| kind.clone())
        });
        for kind in holding.collect::<Vec<_>>() {
            // An instance that fails at this is replaced, and nothing was being observed.
            let _ = self.with(&kind, Connection::release);
        }
    }

    /// If `error` ended the instance, it also costs the next check of this recipe or story.
    pub fn report_later(&mut self, kind: &Arc<str>, error: &CallError) {
        if error.fatal {
            self.unreported.insert(kind.clone(), error.clone());
        }
    }

    /// Opens or resets the instance, if it needs that before a check.
    pub fn get_ready(&mut self, kind: &Arc<str>, scope: &Scope) -> Result<(), CallError> {
        if let Some(fault) = self.unreported.remove(kind) {
            return Err(fault);
        }
        let prepared = self.prepared.clone();
        let found = prepared.kinds.get(kind).ok_or_else(|| not_ready(kind))?;
        let settings = || {
            found.settings(scope).map_err(|unbound| {
                let message = format!(
                    "the settings of `{kind}` need `{}`, which has no value yet",
                    unbound.name
                );
                CallError::new(ErrorKind::Invalid, message)
            })
        };
        let own_settings = found.is_a_recipes_own.then(settings).transpose()?;
        self.close_if_outdated(kind, own_settings.as_ref())?;
        let stale = self.open.get(kind).map(|instance| instance.stale);
        if stale == Some(false) {
            return Ok(());
        }
        if let Some(name) = self.prepared.kinds.get(kind).and_then(|it| it.resident.as_ref()) {
            self.residents.add(kind, name, scope);
            return Ok(());
        }
        let context = self.prepared.context(scope, &self.artifacts);
        scope.context.reach(context.url.as_deref());
        let session = self.sessions.get(kind);
        // An instance that fails to get ready is dropped, so that no state of it lives on.
        let mut connection = if let Some(instance) = self.open.remove(kind) {
            instance.connection
        } else {
            let settings = own_settings.clone().map_or_else(settings, Ok)?;
            let settings = found.fit_settings(kind, settings)?;
            scope.context.reach(settings[URL].as_str());
            let mut connection = found.connect(scope)?;
            connection.open(&settings, &context)?;
            if let Some(recorder) = &self.recorder
                && found.plugin.description.can(capability::COVERAGE)
            {
                match connection.coverage()?.map(|it| recorder.declarations.add(it, recorder)) {
                    Some(declaration) => self.declarations.insert(kind.clone(), declaration),
                    None => self.declarations.remove(kind),
                };
            }
            connection
        };
        if stale.is_some() || session.is_some() {
            connection.reset(&context, session)?;
        }
        let open = OpenVerifier { connection, stale: false, holding: false, own_settings };
        self.open.insert(kind.clone(), open);
        Ok(())
    }

    /// A recipe's own instance follows its variables: it is opened again, with its session, when
    /// they change its settings. Those of other recipes are closed on the way.
    fn close_if_outdated(
        &mut self,
        kind: &Arc<str>,
        own_settings: Option<&Value>,
    ) -> Result<(), CallError> {
        let open = self.open.get(kind);
        if own_settings.is_none() || open.is_some_and(|it| it.own_settings.as_ref() == own_settings)
        {
            return Ok(());
        }
        if open.is_some_and(|it| !it.stale) {
            let session = self.with(kind, Connection::session)?;
            let sessions = Arc::make_mut(&mut self.sessions);
            match session {
                Some(session) => sessions.insert(kind.clone(), session),
                None => sessions.remove(kind),
            };
        }
        self.open.retain(|other, it| other != kind && !(it.stale && it.own_settings.is_some()));
        Ok(())
    }

    pub fn observe(&mut self, kind: &str, call: &Call) -> Result<Answer, CallError> {
        if let Some(open) = self.open.get_mut(kind) {
            open.holding = true;
        } else if let Some((name, app)) = self.residents.get(kind) {
            let url = app.url();
            let answer = residents::find(name, app)?.observe(call);
            // An app that chooses its own port has another after a restart.
            if app.url() != url {
                self.sessions = self.sessions()?;
                self.open.values_mut().for_each(|instance| instance.stale = true);
            }
            return answer;
        }
        self.with(kind, |connection| connection.observe(call))
    }

    /// Counts what a check that held has met.
    pub fn meet(&self, kind: &str, covers: &[Covered]) {
        for covered in covers {
            if let Some((declaration, recorder)) =
                self.declarations.get(kind).zip(self.recorder.as_ref())
            {
                declaration.meet(covered, recorder);
            }
        }
    }

    pub fn input_limits(
        &mut self,
        kind: &str,
        request: &HttpRequest,
    ) -> Result<Vec<InputLimits>, CallError> {
        if !self.prepared.description_of(kind).is_some_and(|it| it.can(capability::INPUT_LIMITS)) {
            return Ok(Vec::new());
        }
        self.with(kind, |connection| connection.input_limits(request))
    }

    /// Opens the instance if need be, and tells it that a case begins.
    pub fn begin_case(
        &mut self,
        kind: &Arc<str>,
        scope: &Scope,
        case: &str,
        checks: &[Call],
    ) -> Result<(), CallError> {
        self.get_ready(kind, scope)?;
        self.with(kind, |connection| connection.begin_case(case, checks))
    }

    /// What each instance that hears of cases holds against the one that is ending.
    pub fn end_case(&mut self) -> Vec<(Arc<str>, Failures)> {
        let hears = |kind: &str| {
            self.prepared.description_of(kind).is_some_and(|it| it.can(capability::CASES))
        };
        let mut kinds: Vec<_> = self
            .open
            .iter()
            .filter(|(kind, it)| !it.stale && hears(kind))
            .map(|(kind, _)| kind.clone())
            .collect();
        kinds.sort();
        kinds
            .into_iter()
            .map(|kind| (kind.clone(), self.with(&kind, Connection::end_case)))
            .collect()
    }

    /// Uses an open instance. After a fault, the next check gets a fresh one.
    fn with<T>(
        &mut self,
        kind: &str,
        act: impl FnOnce(&mut Connection) -> Result<T, CallError>,
    ) -> Result<T, CallError> {
        let result = act(&mut self.open.get_mut(kind).ok_or_else(|| not_ready(kind))?.connection);
        if result.as_ref().is_err_and(|error| error.fatal) {
            self.open.remove(kind);
        }
        result
    }
}

fn not_ready(kind: &str) -> CallError {
    CallError::new(
        ErrorKind::Invalid,
        format!("the verifier `{kind}` was not prepared for this run"),
    )
}
