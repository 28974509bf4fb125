//! The kind `log`: what the app or a service has written since the recipe or story began.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::json;
use uat_plugin_api::{ErrorKind, Evidence};
use uat_process::lock;

use super::Logs;
use crate::plan::Prepared;
use crate::plugin::{Answer, Call, CallError, Resident};
use crate::project::Process;

pub(super) struct LogView {
    prepared: Arc<Prepared>,
    logs: Logs,
    marks: Mutex<Marks>,
}

/// Places in the logs, by the name of the app or service.
#[derive(Default)]
struct Marks {
    /// Where the recipe or story began.
    begun: HashMap<String, u64>,
    /// Where a process began that is being waited for. An earlier start's words must not count.
    starting: HashMap<String, u64>,
}

impl LogView {
    pub fn new(prepared: &Arc<Prepared>, logs: &Logs) -> Self {
        let view = Self { prepared: prepared.clone(), logs: logs.clone(), marks: Mutex::default() };
        // The logs go on from one round of `--repeat` to the next.
        view.begin();
        view
    }

    fn marks(&self) -> MutexGuard<'_, Marks> {
        lock(&self.marks)
    }

    /// Leaves out all that has been written so far.
    pub fn begin(&self) {
        let processes = self.prepared.project.processes();
        self.marks().begun =
            processes.map(|it| (it.name.clone(), self.logs.of(it).mark())).collect();
    }

    /// Where in each log the checks begin to see.
    pub fn shown_from(&self) -> HashMap<String, u64> {
        self.marks().begun.clone()
    }

    pub fn show_from(&self, places: &HashMap<String, u64>) {
        self.marks().begun.clone_from(places);
    }

    /// While the result lives, shows only what the process writes from now on.
    pub fn starting<'a>(&'a self, process: &'a Process) -> Starting<'a> {
        self.marks().starting.insert(process.name.clone(), self.logs.of(process).mark());
        Starting { view: self, name: &process.name }
    }
}

pub(super) struct Starting<'a> {
    view: &'a LogView,
    name: &'a str,
}

impl Drop for Starting<'_> {
    fn drop(&mut self) {
        self.view.marks().starting.remove(self.name);
    }
}

impl Resident for LogView {
    fn observe(&self, call: &Call) -> Result<Answer, CallError> {
        let (project, name) = (&self.prepared.project, call.text.trim());
        let invalid = |message| CallError::new(ErrorKind::Invalid, message);
        self.prepared.services.has_log(project, name).map_err(invalid)?;
        let process = project.processes().find(|it| it.name == name).unwrap_or(&project.app);
        let from = {
            let marks = self.marks();
            marks.starting.get(name).or(marks.begun.get(name)).copied().unwrap_or(0)
        };
        // It stands in the observation twice.
        let limit = project.observation_limit() / 4;
        let written = self.logs.of(process).written_since(from, limit).map_err(|error| {
            CallError::new(ErrorKind::Other, format!("cannot read the log of `{name}`: {error}"))
        })?;
        let mut evidence = Evidence::new().command(format!("log {name}"));
        let text = written.unwrap_or_else(|| {
            evidence.truncated = vec!["text".into(), "lines".into()];
            String::new()
        });
        let lines: Vec<_> = text.lines().collect();
        let observation = json!({ "text": text, "lines": lines }).into();
        Ok(Answer { observation, evidence: evidence.output(text) })
    }
}
