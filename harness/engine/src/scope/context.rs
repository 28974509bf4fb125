//! Where one instance of the app lives: its ports, its work folder and its URL.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use uat_lang::check::Masker;
use uat_process::WorkFolder;

use crate::app;
use crate::project::Project;

pub struct AppContext {
    pub project: Arc<Project>,
    pub masker: Arc<Masker>,
    workdir: WorkFolder,
    /// By the name of the app or service. A port is chosen when it is first asked for.
    ports: Mutex<HashMap<String, u16>>,
    url: Mutex<Option<String>>,
}

impl AppContext {
    pub fn new(project: &Arc<Project>, masker: &Arc<Masker>) -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            project: project.clone(),
            masker: masker.clone(),
            workdir: WorkFolder::new()?,
            ports: Mutex::default(),
            url: Mutex::new(project.overrides.url.clone()),
        }))
    }

    pub fn workdir(&self) -> &Path {
        self.workdir.path()
    }

    /// The port for the app or a service.
    pub fn port(&self, name: &str) -> Option<u16> {
        let mut ports = self.ports.lock().unwrap_or_else(PoisonError::into_inner);
        if !ports.contains_key(name) {
            ports.insert(name.to_owned(), app::free_port().ok()?);
        }
        ports.get(name).copied()
    }

    /// The same, but only if a placeholder has asked for it.
    pub fn chosen_port(&self, name: &str) -> Option<u16> {
        self.ports.lock().unwrap_or_else(PoisonError::into_inner).get(name).copied()
    }

    /// Gives up a port that somebody else took.
    pub fn forget_port(&self, name: &str) {
        self.ports.lock().unwrap_or_else(PoisonError::into_inner).remove(name);
    }

    /// The app's base URL, once it is known.
    pub fn url(&self) -> Option<String> {
        self.url.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set_url(&self, url: Option<String>) {
        *self.url.lock().unwrap_or_else(PoisonError::into_inner) = url;
    }
}
