//! Works out which plugin stands behind each service of uat.toml.

mod kinds;
mod names;

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use uat_lang::check::did_you_mean;
use uat_lang::recipe::Program;
use uat_lang::source::{Diagnostic, Diagnostics, Located};
use uat_plugin_api::service::{Offer, Service};
use uat_plugin_api::{Context, ErrorKind, capability};

use super::Depth;
use super::kinds::{config_of, describe_program, home, require_version};
use crate::plugin::{CallError, Catalog, KeySchema, Plugin, SharedConnection};
use crate::project::{Backing, Process, Usage};
use crate::scope::Scope;

pub(crate) use kinds::{Binding, URL};

/// Where every offered service listens.
pub(crate) const HOST: Ipv4Addr = Ipv4Addr::LOCALHOST;

/// A plugin, and how to start it.
#[derive(Debug, Clone)]
pub(crate) struct Provider {
    pub plugin: Arc<Plugin>,
    /// The command line, if the plugin is a program.
    pub command: Option<Located<Program>>,
}

impl Provider {
    /// Starts an instance that all the jobs of the app of `scope` can call.
    pub fn share(&self, scope: &Scope) -> Result<SharedConnection, CallError> {
        let home = home(&self.plugin, self.command.as_ref(), scope)?;
        let context = &scope.context;
        SharedConnection::start(&self.plugin, home, &context.project.root, &context.masker)
    }

    fn offers(&self) -> &[Offer] {
        &self.plugin.description.services
    }
}

/// A service with `use`.
#[derive(Debug, Clone)]
pub(crate) struct Offered {
    pub provider: Provider,
    pub offer: Offer,
    usage: Usage,
}

impl Offered {
    /// What the plugin is told of it. Its ports are chosen on the way.
    pub fn service(&self, name: &str, folder: &Path, scope: &Scope) -> Result<Service, String> {
        let mut settings = Map::new();
        for (key, value) in &self.usage.settings {
            let value = value
                .render(scope)
                .map_err(|unbound| format!("{}: {unbound}", key.origin.place()))?;
            scope.context.masker.add_setting(key, &value);
            settings.insert(key.value.clone(), value);
        }
        let port = |key: &str| {
            let port = scope.context.service_value(name, key);
            port.ok_or_else(|| "no port is free".to_owned())
        };
        let ports = self.offer.ports.iter().map(|it| Ok((it, port(&format!("ports.{it}"))?)));
        let ports: BTreeMap<_, _> = ports.collect::<Result<_, String>>()?;
        let service = json!({
            "name": name, "offer": self.offer.name, "settings": Value::Null, "host": HOST,
            "port": port("port")?, "ports": ports, "folder": folder.to_string_lossy(),
        });
        let mut service: Service = serde_json::from_value(service).map_err(|it| it.to_string())?;
        service.settings = settings.into();
        if self.provider.command.is_some() {
            let schema = KeySchema::service_settings(self.offer.settings_schema.clone());
            schema.fit(name, &mut service.settings)?;
        }
        Ok(service)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Services {
    /// By name, also those that are switched off.
    offered: IndexMap<String, Offered>,
    /// The project's own plugins, then the built-in ones. Empty if nothing here needs one.
    providers: Vec<Provider>,
}

impl Services {
    pub fn resolve(catalog: &Catalog, scope: &Scope, found: &mut Diagnostics) -> Self {
        let project = &scope.context.project;
        let mut services = Self::default();
        let reset = &project.file.app.reset;
        if reset.value && !project.resets() {
            let warning = Diagnostic::warning("nothing is reset, as uat does not start the app");
            found.push(warning.at(&project.at(reset.span)));
        }
        if project.services.is_empty() && project.usages.is_empty() && !project.resets() {
            return services;
        }
        let mut broken = Vec::new();
        // A program is started only where it may be needed.
        let verifiers = project.verifiers.iter();
        for config in verifiers.filter(|_| !project.usages.is_empty() || project.resets()) {
            let Backing::Program(argv) = &config.backing else { continue };
            match describe_program(argv, scope) {
                Ok(plugin) => {
                    found.keep(require_version(config, &plugin));
                    services.providers.push(Provider { plugin, command: Some(argv.clone()) });
                }
                Err(error) => broken.push(error),
            }
        }
        let plugins = catalog.all(&project.root);
        services.providers.extend(plugins.map(|plugin| Provider { plugin, command: None }));
        for (name, usage) in &project.usages {
            let Some(offered) = found.keep(services.find(usage)) else {
                // One of those may have been meant.
                broken.drain(..).for_each(|error| found.push(error));
                continue;
            };
            let schema = KeySchema::service_settings(offered.offer.settings_schema.clone());
            schema.check(&usage.offer, &usage.settings, &usage.offer.origin, found);
            let Provider { plugin, command } = &offered.provider;
            let table = config_of(&plugin.description.name.to_lowercase(), project);
            found.keep(
                table
                    .filter(|_| command.is_none())
                    .map_or(Ok(()), |it| require_version(it, plugin)),
            );
            found.keep(services.check_name(name, usage));
            services.offered.insert(name.clone(), offered);
        }
        services
    }

    fn find(&self, usage: &Usage) -> Result<Offered, Diagnostic> {
        let all = || self.providers.iter().flat_map(|it| it.offers().iter().map(move |o| (it, o)));
        if let Some((provider, offer)) =
            all().find(|(_, it)| it.name.eq_ignore_ascii_case(&usage.offer))
        {
            let (provider, offer) = (provider.clone(), offer.clone());
            return Ok(Offered { provider, offer, usage: usage.clone() });
        }
        let mut known: Vec<_> = all().map(|(_, it)| it.name.as_str()).collect();
        known.sort_unstable();
        known.dedup();
        let help = did_you_mean(&usage.offer, &known).unwrap_or_else(|| {
            let by_hand = "write `start` and `url` in place of `use`";
            match known.join(", ").as_str() {
                "" => by_hand.to_owned(),
                known => format!("there are {known}; for any other server, {by_hand}"),
            }
        });
        let message = format!("no plugin offers the service `{}`", usage.offer.value);
        Err(Diagnostic::error(message).at(&usage.offer.origin).help(help))
    }

    /// A service's name is a kind, so it must not take the checks that are meant for a verifier.
    fn check_name(&self, name: &str, usage: &Usage) -> Result<(), Diagnostic> {
        let is_hidden = |it: &Provider| {
            it.command.is_none()
                && it.offers().is_empty()
                && it.plugin.description.name.eq_ignore_ascii_case(name)
        };
        let is_taken = self.providers.iter().any(is_hidden)
            || crate::plugin::check_name(name).is_err()
            || self.offered.keys().any(|it| it.eq_ignore_ascii_case(name));
        if !is_taken {
            return Ok(());
        }
        let error = Diagnostic::error(format!("`{name}` is a kind of check already"));
        Err(error.at(&usage.offer.origin).help("a service's name is a kind too: choose another"))
    }

    pub fn get(&self, name: &str) -> Option<&Offered> {
        self.offered.get(name)
    }

    /// The plugin that can tell when a server at such a URL is ready.
    pub fn prober(&self, url: &str) -> Option<&Provider> {
        // As in `postgresql+psycopg://`.
        let scheme = url.split_once("://")?.0.split('+').next()?;
        let knows = |it: &Offer| it.schemes.iter().any(|it| it.eq_ignore_ascii_case(scheme));
        self.providers.iter().find(|it| it.offers().iter().any(knows))
    }

    /// The plugins that save and restore databases in the work folder, one of each name.
    pub fn file_restorers(&self) -> Vec<&Provider> {
        let mut by_name = IndexMap::new();
        for provider in &self.providers {
            let description = &provider.plugin.description;
            if description.can(capability::RESTORES_FILES) {
                by_name.entry(&description.name).or_insert(provider);
            }
        }
        by_name.into_values().collect()
    }

    /// Asks each plugin whether its service can work.
    pub fn validate(
        &self,
        scope: &Scope,
        context: &Context,
        depth: Depth,
        found: &mut Diagnostics,
    ) {
        for Process { name, .. } in &scope.context.project.services {
            let Some(offered) = self.get(name) else { continue };
            // Settings that need another service cannot be judged yet.
            let Ok(service) = offered.service(name, &context.workdir, scope) else { continue };
            let Provider { plugin, command } = &offered.provider;
            let checked = home(plugin, command.as_ref(), scope)
                .and_then(|home| plugin.connect(&home, &scope.context.project))
                .and_then(|mut it| it.validate_service(&service, context));
            if let Err(error) = checked
                && (depth != Depth::Lint || error.kind == ErrorKind::Invalid)
            {
                error.evidence.secrets.iter().for_each(|it| scope.context.masker.add_flagged(it));
                let message = format!("the service `{name}` cannot work: {}", error.message);
                found.push(Diagnostic::error(message).at(&offered.usage.offer.origin));
            }
        }
    }
}
