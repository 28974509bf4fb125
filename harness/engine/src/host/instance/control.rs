//! The kind `service`: stops and starts the app or a service in the middle of a scenario.

use std::sync::Weak;
use std::time::Duration;

use serde_json::{Value, json};
use uat_plugin_api::service::Action;
use uat_plugin_api::{ErrorKind, Evidence};
use uat_record::{Problem, Reason};

use super::{AppInstance, Prepare, StartError, title};
use crate::plugin::own_kinds::{ONLY_IN_A_SCENARIO, Verb};
use crate::plugin::{Answer, Call, CallError, Resident};
use crate::project::Process;

pub(super) struct Control(pub Weak<AppInstance>);

impl Resident for Control {
    fn observe(&self, call: &Call) -> Result<Answer, CallError> {
        let invalid = |message| CallError::new(ErrorKind::Invalid, message);
        if call.read_only {
            return Err(CallError::new(ErrorKind::ReadOnly, ONLY_IN_A_SCENARIO));
        }
        let instance = self.0.upgrade().ok_or_else(|| invalid("the app is gone".to_owned()))?;
        let (verb, name) = Verb::parse(&call.text).map_err(invalid)?;
        let project = &instance.context.project;
        instance.prepared.services.is_run_here(project, name).map_err(invalid)?;
        for process in project.processes().filter(|it| it.name == name) {
            instance.obey(verb, process).map_err(|Problem { message, log_tail, .. }| {
                CallError {
                    evidence: Box::new(Evidence::new().output(log_tail)),
                    ..CallError::new(ErrorKind::Other, message)
                }
            })?;
        }
        let running = matches!(verb, Verb::Start | Verb::Restart);
        Ok(Answer { observation: json!({ "running": running }).into(), evidence: Evidence::new() })
    }

    /// The names of those that are stopped.
    fn session(&self) -> Result<Option<Value>, CallError> {
        let stopped = self.0.upgrade().map(|it| it.processes().paused.clone());
        Ok(stopped.filter(|it| !it.is_empty()).map(Into::into))
    }
}

impl AppInstance {
    fn obey(&self, verb: Verb, process: &Process) -> Result<(), Problem> {
        if verb != Verb::Start {
            self.pause(process, verb == Verb::Kill)?;
        }
        if matches!(verb, Verb::Start | Verb::Restart) { self.resume(process) } else { Ok(()) }
    }

    /// Stops it, in a way that does not count as its death.
    pub fn pause(&self, process: &Process, kill: bool) -> Result<(), Problem> {
        let name = &process.name;
        if self.processes().paused.contains(name) {
            return Ok(());
        }
        // A restart must not hide a crash.
        self.catch_up();
        if let Some(death) = self.death(Duration::ZERO) {
            return Err(death);
        }
        let started = {
            let mut processes = self.processes_mut();
            processes.paused.push(name.clone());
            let at = processes.started.iter().position(|it| it.process.name == *name);
            at.map(|at| processes.started.remove(at))
        };
        self.logs.of(process).note(if kill { "killed by a check" } else { "stopped by a check" });
        if let Some(started) = started {
            if kill {
                started.running.kill();
            }
            return started.stop().1.map_or(Ok(()), Err);
        }
        self.holder(name).map_or(Ok(()), |it| it.control(Action::Stop)).map_err(|error| {
            self.processes_mut().paused.retain(|it| it != name);
            let message = format!("{} could not be stopped: {}", title(process), error.message);
            Problem { reason: Reason::AppStopFailed, message, log_tail: String::new() }
        })
    }

    /// Starts it again on the same port, and waits until it is ready. `prepare` is left out, since
    /// the data is to be kept.
    fn resume(&self, process: &Process) -> Result<(), Problem> {
        let name = &process.name;
        if !self.processes().paused.contains(name) {
            return Ok(());
        }
        let (scope, title) = (self.scope()?, title(process));
        let started = match self.holder(name) {
            Some(holder) if holder.program.is_some() => self.run_program(process, &holder, &scope),
            Some(holder) => holder
                .control(Action::Start)
                .map_err(|error| format!("{title} did not start: {}", error.message).into()),
            None => self.attempt(process, &scope, Prepare::No, &drop),
        };
        let message = match started {
            Ok(()) => {
                self.processes_mut().paused.retain(|it| it != name);
                self.post_addresses();
                return Ok(());
            }
            Err(StartError::PortTaken(who)) => format!("{title} cannot have its port: {who}"),
            Err(StartError::Failed(message)) => message,
        };
        // It stays stopped, so that it can be tried again once what it needs is back.
        let started = {
            let all = &mut self.processes_mut().started;
            all.iter().position(|it| it.process.name == *name).map(|at| all.remove(at))
        };
        drop(started);
        Err(self.failure(process, message))
    }

    /// Starts whatever checks have left stopped, in the usual order.
    pub fn resume_all(&self) -> Result<(), Problem> {
        if self.processes().paused.is_empty() {
            return Ok(());
        }
        self.context.project.processes().try_for_each(|process| self.resume(process))
    }
}
