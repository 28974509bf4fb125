//! Where one instance of the app lives: its ports, its work folder, its URL and its services.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::{fs, io};

use serde_json::Value;
use uat_lang::check::{Masker, is_variable_name};
use uat_plugin_api::service;
use uat_process::{WorkFolder, lock};

use crate::app;
use crate::neighbours::Presence;
use crate::plan::HOST;
use crate::plugin::Resident;
use crate::project::Project;

/// Whether `services.NAME.KEY` is a port, which any service has before it is started.
pub(crate) fn is_port(key: &str) -> bool {
    key == "port" || key.strip_prefix("ports.").is_some_and(is_variable_name)
}

pub struct AppContext {
    pub project: Arc<Project>,
    pub masker: Arc<Masker>,
    workdir: WorkFolder,
    /// By the name of the app or service. A port is chosen when it is first asked for.
    ports: Mutex<HashMap<String, u16>>,
    url: Mutex<Option<String>>,
    /// What each service with `use` has offered.
    values: Mutex<HashMap<String, BTreeMap<String, Value>>>,
    residents: Mutex<BTreeMap<String, Arc<dyn Resident>>>,
    /// Where the services' files go if their servers cannot reach the work folder.
    substitute: Mutex<Option<WorkFolder>>,
    /// That of the instance, if this is an instance's context.
    pub(crate) presence: OnceLock<Weak<Presence>>,
}

impl AppContext {
    pub fn new(project: &Arc<Project>, masker: &Arc<Masker>) -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            project: project.clone(),
            masker: masker.clone(),
            workdir: WorkFolder::new()?,
            ports: Mutex::default(),
            url: Mutex::new(project.overrides.url.clone()),
            values: Mutex::default(),
            residents: Mutex::default(),
            substitute: Mutex::default(),
            presence: OnceLock::new(),
        }))
    }

    pub fn workdir(&self) -> &Path {
        self.workdir.path()
    }

    /// The port for the app or a service.
    pub fn port(&self, name: &str) -> Option<u16> {
        let mut ports = lock(&self.ports);
        if !ports.contains_key(name) {
            ports.insert(name.to_owned(), app::free_port().ok()?);
        }
        ports.get(name).copied()
    }

    /// The same, but only if a placeholder has asked for it.
    pub fn chosen_port(&self, name: &str) -> Option<u16> {
        lock(&self.ports).get(name).copied()
    }

    /// The name of the app or the service that the port was chosen for.
    pub(crate) fn chosen_for(&self, port: u16) -> Option<String> {
        let ports = lock(&self.ports);
        let (name, _) = ports.iter().find(|it| *it.1 == port)?;
        name.split('.').next().map(str::to_owned)
    }

    pub(crate) fn chosen_ports(&self) -> Vec<u16> {
        lock(&self.ports).values().copied().collect()
    }

    /// Tells the other `uat` processes that this one uses the address.
    pub(crate) fn reach(&self, url: Option<&str>) {
        if let Some((presence, url)) = self.presence.get().and_then(Weak::upgrade).zip(url) {
            presence.reach(url);
        }
    }

    /// Gives up a port that somebody else took.
    pub fn forget_port(&self, name: &str) {
        lock(&self.ports).remove(name);
    }

    /// What `services.NAME.KEY` stands for.
    pub fn service_value(&self, name: &str, key: &str) -> Option<Value> {
        match key {
            "port" => self.port(name).map(Into::into),
            _ if is_port(key) => self.port(&format!("{name}.{key}")).map(Into::into),
            _ => lock(&self.values).get(name)?.get(key).cloned(),
        }
    }

    pub(crate) fn set_service_values(&self, name: &str, values: BTreeMap<String, Value>) {
        lock(&self.values).insert(name.to_owned(), values);
    }

    /// What a service with `use` has offered. Nothing for any other.
    pub(crate) fn service_values(&self, name: &str) -> BTreeMap<String, Value> {
        let values = lock(&self.values);
        values.get(name).cloned().unwrap_or_default()
    }

    /// Where the services with `use` listen that have been started.
    pub(crate) fn service_addresses(&self) -> Vec<SocketAddr> {
        let values = lock(&self.values);
        let started = self.project.services.iter().filter(|it| values.contains_key(&it.name));
        started.filter_map(|it| Some((HOST, self.chosen_port(&it.name)?).into())).collect()
    }

    /// The folder for the files of services, which is made if need be. Others may pass through it.
    pub(crate) fn services_folder(&self) -> io::Result<PathBuf> {
        let mut substitute = lock(&self.substitute);
        if substitute.is_none() {
            *substitute = self.workdir.substitute_for_others()?;
        }
        let folder = substitute.as_ref().unwrap_or(&self.workdir).path().join(service::FOLDER);
        fs::create_dir_all(&folder)?;
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o711))?;
        Ok(folder)
    }

    pub(crate) fn resident(&self, name: &str) -> Option<Arc<dyn Resident>> {
        lock(&self.residents).get(name).cloned()
    }

    pub(crate) fn residents(&self) -> BTreeMap<String, Arc<dyn Resident>> {
        lock(&self.residents).clone()
    }

    pub(crate) fn set_resident(&self, name: &str, resident: Option<Arc<dyn Resident>>) {
        let mut residents = lock(&self.residents);
        match resident {
            Some(resident) => residents.insert(name.to_owned(), resident),
            None => residents.remove(name),
        };
    }

    /// The app's base URL, once it is known.
    pub fn url(&self) -> Option<String> {
        lock(&self.url).clone()
    }

    pub fn set_url(&self, url: Option<String>) {
        *lock(&self.url) = url;
    }
}
