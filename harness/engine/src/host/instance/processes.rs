//! What one instance has running: whether it still lives, and stopping it.

use std::sync::{Arc, PoisonError, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use uat_process::interrupt;
use uat_record::{Problem, Reason, Stop};

use super::AppInstance;
use crate::app::Running;
use crate::host::guests::Guests;
use crate::host::holder::Holder;
use crate::project::Process;

#[derive(Default)]
pub(super) struct Processes {
    /// In the order of uat.toml, and so with the app last.
    pub started: Vec<Started>,
    /// Of the services with `use`.
    pub holders: Vec<Arc<Holder>>,
    /// The names of those that a check has stopped.
    pub paused: Vec<String>,
}

pub(super) struct Started {
    pub process: Process,
    pub running: Running,
    pub url: Option<String>,
}

impl Started {
    pub(super) fn stop(&self) -> (Stop, Option<Problem>) {
        let (stop, failure) = self.running.stop(self.url.as_deref());
        (
            stop,
            failure.map(|message| Problem {
                reason: Reason::AppStopFailed,
                message,
                log_tail: String::new(),
            }),
        )
    }
}

impl AppInstance {
    pub(super) fn processes(&self) -> RwLockReadGuard<'_, Processes> {
        self.processes.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn processes_mut(&self) -> RwLockWriteGuard<'_, Processes> {
        self.processes.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn holders(&self) -> Vec<Arc<Holder>> {
        self.processes().holders.clone()
    }

    pub(super) fn holder(&self, name: &str) -> Option<Arc<Holder>> {
        self.processes().holders.iter().find(|it| it.name == name).cloned()
    }

    pub(super) fn note_started(&self, started: Started) {
        let place = |it: &Started| {
            self.context.project.processes().position(|other| other.name == it.process.name)
        };
        let all = &mut self.processes_mut().started;
        all.push(started);
        all.sort_by_key(place);
    }

    /// Makes sure that [`Self::death`] knows of what has already happened. It asks each keeper.
    pub fn catch_up(&self) {
        self.processes().started.iter().for_each(|it| it.running.catch_up());
    }

    /// Whether the app or a service has work to do, or `None` if uat started neither.
    pub fn is_busy(&self) -> Option<bool> {
        let started = &self.processes().started;
        (!started.is_empty()).then(|| started.iter().any(|it| it.running.is_busy()))
    }

    /// Says so if the app or a service has died, waiting up to `wait` for the app's death to show.
    pub fn death(&self, wait: Duration) -> Option<Problem> {
        let Processes { started, holders, .. } = &*self.processes();
        let faulty = holders.iter().find_map(|it| Some((&it.name, it.connection.fault()?)));
        // A signal ends a call with a fault too.
        if let Some((name, fault)) = faulty.filter(|_| interrupt::signal().is_none()) {
            let message = format!("the service {name} is gone: {}", fault.message);
            return Some(Problem { reason: Reason::AppExited, message, log_tail: String::new() });
        }
        started.iter().enumerate().find_map(|(at, it)| {
            let message =
                it.running.exited(if at + 1 == started.len() { wait } else { Duration::ZERO })?;
            Some(Problem { reason: Reason::AppExited, ..self.failure(&it.process, message) })
        })
    }

    /// Stops the app, then the services in reverse. A problem says what could not be stopped.
    pub fn stop(&self) -> Vec<(Stop, Option<Problem>)> {
        let Processes { started, holders, .. } = std::mem::take(&mut *self.processes_mut());
        let stops = started.iter().rev().map(Started::stop).collect();
        self.guests.iter().for_each(Guests::let_go);
        for holder in holders {
            self.context.set_resident(&holder.name, None);
        }
        stops
    }
}
