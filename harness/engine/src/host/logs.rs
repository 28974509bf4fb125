//! The logs of one instance of the app and its services.

use std::io;
use std::path::Path;

use uat_lang::check::Masker;

use crate::app::Log;
use crate::project::{Process, Project};

#[derive(Clone)]
pub struct Logs {
    app: Log,
    services: Vec<(String, Log)>,
    /// Which instance of the app they are of, from 0.
    instance: usize,
}

impl Logs {
    /// `instance` counts from 0.
    pub fn new(project: &Project, instance: usize) -> io::Result<Self> {
        let services = project.services.iter().map(|it| Ok((it.name.clone(), Log::new()?)));
        Ok(Self { app: Log::new()?, services: services.collect::<io::Result<_>>()?, instance })
    }

    /// Those of each instance that so many jobs need.
    pub fn for_jobs(project: &Project, jobs: usize) -> io::Result<Vec<Self>> {
        let instances = if project.is_per_job() { jobs } else { jobs.min(1) };
        (0..instances).map(|index| Self::new(project, index)).collect()
    }

    pub fn instance(&self) -> usize {
        self.instance
    }

    pub fn app(&self) -> &Log {
        &self.app
    }

    pub fn of(&self, process: &Process) -> &Log {
        self.services
            .iter()
            .find(|(name, _)| *name == process.name)
            .map_or(&self.app, |(_, log)| log)
    }

    pub fn file_names(&self) -> impl Iterator<Item = String> {
        self.files().map(|(name, _)| name)
    }

    /// Writes each log to `folder`, masked. One's failure does not keep another from being written.
    pub fn save(&self, folder: &Path, masker: &Masker) -> Result<(), String> {
        let mut result = Ok(());
        for (name, log) in self.files() {
            let path = folder.join(name);
            if let Err(error) = log.save(&path, masker) {
                result = Err(format!("cannot write {}: {error}", path.display()));
            }
        }
        result
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (String, &Log)> {
        let services = self.services.iter().map(|(name, log)| (name.as_str(), log));
        // The files of a second and later instance are set apart by its number.
        let suffix = match self.instance {
            0 => String::new(),
            later => format!(".{}", later + 1),
        };
        [("app", &self.app)]
            .into_iter()
            .chain(services)
            .map(move |(name, log)| (format!("{name}{suffix}.log"), log))
    }
}
