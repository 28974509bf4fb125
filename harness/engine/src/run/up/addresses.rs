//! Where the app and its services are: masked to be printed, and whole in a private file.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use uat_lang::check::spell;

use super::ReadyApp;
use crate::project::Process;

/// Where things are, masked.
#[derive(Debug, Serialize)]
pub struct Addresses {
    pub url: Option<String>,
    pub services: IndexMap<String, Option<String>>,
    /// The services' values, unmasked, as shell variables. Nothing if there is no service.
    pub env_file: Option<PathBuf>,
    pub workdir: PathBuf,
    /// The folder of the logs.
    pub logs: PathBuf,
}

impl ReadyApp<'_> {
    pub(super) fn addresses(&self, env_file: Option<PathBuf>) -> Addresses {
        let context = self.app.context();
        let mask = |address: String| context.masker.mask(&address).into_owned();
        let services = context.project.services.iter().map(|service| {
            let port = || context.chosen_port(&service.name).map(|it| format!("localhost:{it}"));
            (service.name.clone(), self.url_of(service).or_else(port).map(mask))
        });
        Addresses {
            url: context.url().map(mask),
            services: services.collect(),
            env_file,
            workdir: context.workdir().to_owned(),
            logs: self.recorder.folder.clone(),
        }
    }

    fn url_of(&self, service: &Process) -> Option<String> {
        let offered = self.app.context().service_value(&service.name, "url");
        let written = || service.url.as_ref()?.text(&self.scope).ok();
        offered.and_then(|it| it.as_str().map(str::to_owned)).or_else(written)
    }

    /// Writes a file that only the user can read, and that goes with the work folder.
    pub(super) fn write_env_file(&self) -> io::Result<Option<PathBuf>> {
        let context = self.app.context();
        if context.project.services.is_empty() {
            return Ok(None);
        }
        let path = context.services_folder()?.join("services.env");
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        for service in &context.project.services {
            let mut values = context.service_values(&service.name);
            values.extend(self.url_of(service).map(|it| ("url".into(), it.into())));
            values.extend(context.chosen_port(&service.name).map(|it| ("port".into(), it.into())));
            for (key, value) in values {
                writeln!(file, "{}", assignment(&service.name, &key, &value))?;
            }
        }
        Ok(Some(path))
    }
}

fn assignment(service: &str, key: &str, value: &Value) -> String {
    let name = format!("{service}_{key}").replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let lead = if name.starts_with(|it: char| it.is_ascii_digit()) { "_" } else { "" };
    format!("{lead}{}={}", name.to_ascii_uppercase(), uat_shell::quote(&spell(value)))
}
