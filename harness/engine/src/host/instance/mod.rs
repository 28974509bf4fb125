//! The processes of one instance of the app and its services: built and started.

mod control;
mod offered;
mod processes;
mod texts;
mod whereabouts;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};
use std::time::Duration;

use uat_record::{Problem, Reason};

use self::control::Control;
use self::processes::{Processes, Started};
pub(super) use self::texts::plain;
use self::texts::{env_of, line};
use super::guests::Guests;
use super::log_view::LogView;
use super::readiness::Readiness;
use super::{Logs, Progress};
use crate::app::{self, Launch, NotReady, PortInUse, Running};
use crate::neighbours::Presence;
use crate::plan::Prepared;
use crate::plugin::own_kinds;
use crate::project::Process;
use crate::scope::{AppContext, Scope};
use crate::store::folder::ARTIFACTS;

/// How many ports to try when others keep taking them.
const PORT_ATTEMPTS: usize = 3;
const TAIL_LINES: usize = 30;

/// Dropping it stops what it started.
pub(super) struct AppInstance {
    processes: RwLock<Processes>,
    pub context: Arc<AppContext>,
    pub logs: Logs,
    pub log_view: Arc<LogView>,
    pub prepared: Arc<Prepared>,
    /// The run's folder, for the attachments of a readiness check.
    folder: PathBuf,
    /// There if a service can report a failure.
    pub guests: Option<Guests>,
    pub presence: Arc<Presence>,
}

/// Whether a start runs the `prepare` line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Prepare {
    Yes,
    No,
}

enum StartError {
    /// Another port may do.
    PortTaken(PortInUse),
    Failed(String),
}

impl From<String> for StartError {
    fn from(message: String) -> Self {
        Self::Failed(message)
    }
}

impl AppInstance {
    pub fn new(prepared: &Arc<Prepared>, logs: Logs, folder: &Path) -> io::Result<Arc<Self>> {
        let context = AppContext::new(&prepared.project, &prepared.masker)?;
        let log_view = Arc::new(LogView::new(prepared, &logs));
        let is_host = prepared.has_reporting_service();
        let presence = Arc::new(Presence::new(&prepared.project, is_host));
        context.presence.get_or_init(|| Arc::downgrade(&presence));
        let guests = is_host.then(|| Guests::expect(&presence, &prepared.masker)).transpose()?;
        let instance = Arc::new_cyclic(|instance| {
            let control = Arc::new(Control(instance.clone()));
            context.set_resident(&own_kinds::resident(own_kinds::SERVICE), Some(control));
            context.set_resident(&own_kinds::resident(own_kinds::LOG), Some(log_view.clone()));
            Self {
                processes: RwLock::default(),
                context,
                logs,
                log_view,
                prepared: prepared.clone(),
                folder: folder.to_owned(),
                guests,
                presence,
            }
        });
        instance.post_addresses();
        Ok(instance)
    }

    pub fn artifacts(&self) -> PathBuf {
        self.folder.join(ARTIFACTS)
    }

    /// Runs the `build` lines. One instance does so for all.
    pub fn build(&self, progress: Progress<'_>) -> Result<(), Problem> {
        let scope = self.scope()?;
        if let Some(source) = &self.context.project.start_source {
            let remark = format!("Taking the app's commands from {source}");
            self.logs.of(&self.context.project.app).note(&remark);
            progress(remark);
        }
        for process in self.context.project.processes() {
            let Some(command) = &process.build else { continue };
            progress(format!("Building {}", title(process)));
            let ran = line(command, &scope).and_then(|line| {
                let env = self.context.project.environment.added();
                app::run_line(&line, &self.context.project.root, &env, self.logs.of(process))
            });
            ran.map_err(|cause| {
                self.failure(process, format!("the build of {} failed: {cause}", title(process)))
            })?;
        }
        Ok(())
    }

    /// Starts the services, then the app, each once the one before it is ready.
    pub fn start(&self, progress: Progress<'_>) -> Result<(), Problem> {
        self.context.project.processes().try_for_each(|process| self.bring_up(process, progress))
    }

    /// Stops the app, if it still runs, and starts it again. The services and the work folder stay.
    pub fn restart_app(&self, progress: Progress<'_>) -> Result<(), Problem> {
        let app = &self.context.project.app;
        self.processes_mut().paused.retain(|it| *it != app.name);
        let last = self.processes_mut().started.pop_if(|it| it.process.name == app.name);
        match last.map(|it| it.stop()) {
            Some((_, Some(problem))) => Err(problem),
            _ => self.bring_up(app, progress),
        }
    }

    /// The variables of uat.toml, with the app's URL settled as far as it can be.
    fn scope(&self) -> Result<Scope, Problem> {
        let (scope, app) = (Scope::new(&self.context), &self.context.project.app);
        if let Some(url) = &app.url {
            self.context
                .set_url(Some(plain(url, &scope).map_err(|cause| self.failure(app, cause))?));
        }
        scope.learn_secrets();
        Ok(scope)
    }

    fn bring_up(&self, process: &Process, progress: Progress<'_>) -> Result<(), Problem> {
        let mut attempts = 1;
        loop {
            let scope = self.scope()?;
            let attempt = match self.prepared.services.get(&process.name) {
                Some(offered) => self.attempt_offered(process, offered, &scope, progress),
                None => self.attempt(process, &scope, Prepare::Yes, progress),
            };
            let message = match attempt {
                Ok(()) => {
                    self.post_addresses();
                    return Ok(());
                }
                // Only a port that uat chose may change.
                Err(StartError::PortTaken(who))
                    if attempts < PORT_ATTEMPTS
                        && self.context.chosen_port(&process.name) == Some(who.port) =>
                {
                    self.logs.of(process).note(&format!("{who}; trying another port"));
                    self.context.forget_port(&process.name);
                    attempts += 1;
                    continue;
                }
                Err(StartError::PortTaken(who)) => {
                    format!("{} cannot have its port: {who}", title(process))
                }
                Err(StartError::Failed(message)) => message,
            };
            return Err(self.startup_failure(process, message));
        }
    }

    /// A service that died meanwhile is the likelier cause, so then its log is the one to show.
    fn startup_failure(&self, process: &Process, message: String) -> Problem {
        self.catch_up();
        let started = &self.processes().started;
        let mut others = started.iter().filter(|it| it.process.name != process.name);
        match others.find_map(|it| Some((&it.process, it.running.exited(Duration::ZERO)?))) {
            Some((service, death)) => self.failure(service, format!("{death}, and {message}")),
            None => self.failure(process, message),
        }
    }

    fn attempt(
        &self,
        process: &Process,
        scope: &Scope,
        prepare: Prepare,
        progress: Progress<'_>,
    ) -> Result<(), StartError> {
        let root = process.folder.as_ref().unwrap_or(&self.context.project.root);
        let log = self.logs.of(process);
        let is_app = process.name == self.context.project.app.name;
        let mut url = process.url.as_ref().map(|it| plain(it, scope)).transpose()?;
        if is_app {
            url = url.or_else(|| self.context.project.overrides.url.clone());
        }
        let env =
            self.context.project.environment.under(env_of(process, scope)?, &self.context.masker);
        let start = process.start.as_ref().map(|it| line(it, scope)).transpose()?;
        let port = self.context.chosen_port(&process.name);
        let address = url.clone().or(port.map(|port| format!("localhost:{port}")));
        if start.is_some()
            && let Some(who) = address.as_deref().and_then(app::occupant)
        {
            return Err(StartError::PortTaken(who));
        }
        if let (Prepare::Yes, Some(prepare)) = (prepare, &process.prepare) {
            progress(format!("Preparing {}", title(process)));
            let prepared = app::run_line(&line(prepare, scope)?, root, &env, log);
            prepared
                .map_err(|cause| format!("{} could not be prepared: {cause}", title(process)))?;
        }
        let _starting = self.log_view.starting(process);
        let running = start.map(|start| {
            // Not with its line: a value in that may become a secret when it has been printed.
            progress(format!("Starting {}", title(process)));
            let stop = process.stop.as_ref().map(|it| line(it, scope)).transpose()?;
            let launch = Launch {
                name: process.name.clone(),
                root: root.clone(),
                env,
                start,
                stop,
                stop_grace: process.stop_grace,
                user: None,
            };
            Running::start(&launch, log)
        });
        let running = running.transpose()?;

        let readiness = Readiness {
            process,
            is_app,
            running: running.as_ref(),
            url,
            address: address.as_deref(),
            port,
            scope,
        };
        let waited = readiness.wait(&self.prepared, &self.folder);
        if let Err(NotReady::PortTaken(who)) = waited {
            return Err(StartError::PortTaken(who));
        }
        let url = waited.as_ref().ok().cloned().flatten();
        if let Some(running) = running {
            self.note_started(Started {
                process: process.clone(),
                running,
                url: url.clone().or(address),
            });
        }
        waited.map_err(|why| format!("{} {why}", title(process)))?;
        if is_app {
            self.context.set_url(url);
        }
        Ok(())
    }

    fn failure(&self, process: &Process, message: String) -> Problem {
        let log_tail = self.logs.of(process).tail(TAIL_LINES, &self.context.masker);
        Problem { reason: Reason::AppStartupFailed, message, log_tail }
    }
}

impl Drop for AppInstance {
    fn drop(&mut self) {
        self.stop();
    }
}

fn title(process: &Process) -> String {
    if process.name == "app" {
        "the app".to_owned()
    } else {
        format!("the service {}", process.name)
    }
}
