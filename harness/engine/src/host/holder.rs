//! The instance of a plugin that holds a service with `use`.

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use serde_json::Value;
use uat_plugin_api::service::{Action, Offer, Program};
use uat_plugin_api::{Context, ErrorKind, capability};
use uat_process::{interrupt, lock};

use crate::plan::{HOST, Offered};
use crate::play::MOST_FAILURES;
use crate::plugin::{Answer, Call, CallError, Connection, Resident, SharedConnection};
use crate::scope::Scope;

/// The id of the case that stands for whatever is done to the app outside cases.
const WATCH: &str = "uat/outside-cases";

/// Dropping it ends the plugin, and with it a server inside that.
pub(super) struct Holder {
    pub name: String,
    pub offer: Offer,
    pub url: String,
    /// Nothing if the server is inside the plugin.
    pub program: Option<Program>,
    pub folder: PathBuf,
    pub connection: SharedConnection,
    hears_of_cases: bool,
    /// The cases that are being played, each with the failures that have come meanwhile.
    under_way: Mutex<HashMap<String, Vec<String>>>,
    has_begun_a_case: AtomicBool,
    /// Whether the guests know that the plugin is gone.
    has_told_of_fault: AtomicBool,
    reported: Mutex<Reported>,
    view: Mutex<View>,
}

/// The plugin tells each failure once, and both this process and its guests are owed it.
#[derive(Default)]
struct Reported {
    for_own: Vec<String>,
    for_guests: Vec<String>,
}

type Share = fn(&mut Reported) -> &mut Vec<String>;

/// How far back the checks of a server inside the plugin see.
#[derive(Default)]
struct View {
    resets: u32,
    /// The number of the reset from which they are to see.
    from: u32,
    /// Why they cannot.
    obstacle: Option<CallError>,
}

impl Holder {
    /// Has the plugin make the service in a fresh folder, and gives its values to the placeholders.
    pub fn serve(
        name: &str,
        offered: &Offered,
        scope: &Scope,
        context: Context,
    ) -> Result<Self, String> {
        let folder = scope.context.services_folder().and_then(|it| fresh_folder(&it, name));
        let folder = folder.map_err(|error| format!("cannot create its folder: {error}"))?;
        let service = offered.service(name, &folder, scope)?;
        let connection = offered.provider.share(scope).map_err(|it| it.message)?;
        let serving = connection.with(move |it| it.serve(&service, &context));
        let serving = serving.map_err(|it| it.message)?;
        let offer = offered.offer.clone();
        if offer.program != serving.program.as_ref().is_some_and(|it| !it.argv.is_empty()) {
            return Err("its plugin's `serve` and its offer disagree on `program`".into());
        }
        if let Some(missing) = offer.values.iter().find(|it| !serving.values.contains_key(*it)) {
            return Err(format!("its plugin offers the value `{missing}`, and gave none"));
        }
        let mut values = serving.values;
        values.insert("url".into(), serving.url.as_str().into());
        values.insert("host".into(), HOST.to_string().into());
        for (key, value) in &values {
            scope.context.masker.add_setting(key, value);
        }
        scope.context.set_service_values(name, values);
        Ok(Self {
            name: name.to_owned(),
            url: serving.url,
            program: serving.program.filter(|_| offer.program),
            hears_of_cases: offered.provider.plugin.description.can(capability::CASES),
            under_way: Mutex::default(),
            has_begun_a_case: AtomicBool::new(false),
            has_told_of_fault: AtomicBool::new(false),
            reported: Mutex::default(),
            view: Mutex::default(),
            offer,
            folder,
            connection,
        })
    }

    /// Makes a call that takes no time. One that Ctrl-C broke off would end the plugin, which the
    /// teardowns and the guests still need.
    fn undisturbed<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Connection) -> Result<T, CallError> + Send + 'static,
    ) -> Result<T, CallError> {
        self.connection.with(move |it| interrupt::sheltered(|| call(it)))
    }

    pub fn control(&self, action: Action) -> Result<(), CallError> {
        self.connection.with(move |it| it.control(action))
    }

    /// Tells a server inside the plugin that a recipe or story begins.
    pub fn reset(&self, context: Context, session: Option<Value>) -> Result<(), CallError> {
        let mut view = self.view();
        let resets = view.resets.saturating_add(1);
        *view = View { resets, from: resets, obstacle: None };
        self.undisturbed(move |it| it.reset(&context, session.as_ref()))
    }

    fn view(&self) -> MutexGuard<'_, View> {
        lock(&self.view)
    }

    /// The number of the reset from which the checks see.
    pub fn shown_from(&self) -> u32 {
        self.view().from
    }

    /// Has the checks see all since the reset of this number, or else err, until the next.
    pub fn show_from(&self, reset: u32) {
        let mut view = self.view();
        if std::mem::replace(&mut view.from, reset) == reset {
            return;
        }
        view.obstacle = if self.offer.recalls {
            self.undisturbed(move |it| it.control(Action::Recall(reset))).err()
        } else {
            let message = format!(
                "the service {} has forgotten what came in earlier cases, so a teardown cannot check it: move this check to a step or a story",
                self.name
            );
            (reset < view.resets).then(|| CallError::new(ErrorKind::Unsupported, message))
        };
    }

    /// Begins a case that never ends, and so is given every failure from now on.
    pub fn watch(&self) {
        if !self.under_way().contains_key(WATCH)
            && let Err(error) = self.begin_case(WATCH, Vec::new())
        {
            let failure = format!("it could not be watched: {}", error.message);
            self.under_way().entry(WATCH.to_owned()).or_default().push(failure);
        }
    }

    fn under_way(&self) -> MutexGuard<'_, HashMap<String, Vec<String>>> {
        lock(&self.under_way)
    }

    /// What has gone wrong since the last case ended or, under [watch](Self::watch), since this was
    /// last asked. Nothing if there has been neither a case nor a watch.
    pub fn late_failures(&self) -> Vec<String> {
        let mut failures = self.under_way().get_mut(WATCH).map(std::mem::take).unwrap_or_default();
        if self.has_begun_a_case.load(Ordering::SeqCst) && self.connection.fault().is_none() {
            match self.ask_outside_cases(|it| &mut it.for_own) {
                Ok(new) => failures.extend(new),
                Err(_) if interrupt::hurried() => {}
                Err(failure) => failures.push(failure),
            }
        }
        failures
    }

    /// What has gone wrong since this was last asked. No case is spared a failure by it.
    ///
    /// A plugin that is gone may have taken one with it, so that is a failure too.
    pub fn failures_for_guests(&self) -> Vec<String> {
        if !self.hears_of_cases || self.has_told_of_fault.load(Ordering::SeqCst) {
            return Vec::new();
        }
        if !self.has_begun_a_case.swap(true, Ordering::SeqCst) {
            // If the plugin is in trouble, the next call shows that.
            let _ = self.undisturbed(|it| it.begin_case(WATCH, &[]));
        }
        self.ask_outside_cases(|it| &mut it.for_guests).unwrap_or_else(|failure| {
            self.has_told_of_fault.store(self.connection.fault().is_some(), Ordering::SeqCst);
            let mut failures = std::mem::take(&mut self.reported().for_guests);
            failures.push(failure);
            failures
        })
    }

    fn ask_outside_cases(&self, share: Share) -> Result<Vec<String>, String> {
        self.ask(share).map_err(|error| format!("it could not be asked: {}", error.message))
    }

    /// Adds the plugin's new failures to both shares, and takes one.
    fn ask(&self, share: Share) -> Result<Vec<String>, CallError> {
        let reported = &mut *self.reported();
        let new = self.undisturbed(Connection::end_case)?;
        for kept in [&mut reported.for_own, &mut reported.for_guests] {
            let unknown: Vec<_> = new.iter().filter(|it| !kept.contains(it)).cloned().collect();
            kept.extend(unknown);
            kept.truncate(MOST_FAILURES);
        }
        Ok(std::mem::take(share(reported)))
    }

    fn reported(&self) -> MutexGuard<'_, Reported> {
        lock(&self.reported)
    }
}

impl Resident for Holder {
    fn observe(&self, call: &Call) -> Result<Answer, CallError> {
        if let Some(obstacle) = &self.view().obstacle {
            return Err(obstacle.clone());
        }
        let call = call.clone();
        self.connection.with(move |it| it.observe(&call))
    }

    fn session(&self) -> Result<Option<Value>, CallError> {
        self.undisturbed(Connection::session)
    }

    fn begin_case(&self, case: &str, checks: Vec<Call>) -> Result<(), CallError> {
        if !self.hears_of_cases {
            return Ok(());
        }
        self.has_begun_a_case.store(true, Ordering::SeqCst);
        let case = case.to_owned();
        self.under_way().insert(case.clone(), Vec::new());
        self.undisturbed(move |it| it.begin_case(&case, &checks))
    }

    /// Nobody can tell which of the cases under way was the cause, so a failure goes to them all.
    fn end_case(&self, case: &str) -> Result<Vec<String>, CallError> {
        if !self.hears_of_cases {
            return Ok(Vec::new());
        }
        let mut under_way = self.under_way();
        let earlier = under_way.remove(case).unwrap_or_default();
        let failures = self.ask(|it| &mut it.for_own)?;
        for others in under_way.values_mut() {
            others.extend(failures.iter().cloned());
        }
        Ok([earlier, failures].concat())
    }
}

/// An empty folder that only its owner can enter.
pub(super) fn fresh_folder(parent: &Path, name: &str) -> io::Result<PathBuf> {
    let folder = parent.join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
    Ok(folder)
}
