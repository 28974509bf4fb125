//! Works out which plugin, with which settings, stands behind a check's `kind`.

use std::sync::Arc;

use serde_json::{Map, Value};
use uat_lang::check::{Expectation, JsonTemplate, Unbound, did_you_mean};
use uat_lang::recipe::{Check, MANUAL, Program};
use uat_lang::source::{Diagnostic, Diagnostics, Located, Origin};
use uat_plugin_api::{Context, Description, ErrorKind, capability};

use super::Depth;
use super::reach::{ENV, variables_in};
use super::services::{Binding, Services};
use crate::plugin::{
    self, Call, CallError, Catalog, Connection, Home, KeySchema, Plugin, own_kinds,
};
use crate::project::{Backing, Project, VerifierConfig};
use crate::scope::Scope;

#[derive(Debug)]
pub struct Kind {
    pub plugin: Arc<Plugin>,
    /// The command line, if the plugin is a program.
    command: Option<Located<Program>>,
    /// Its table in uat.toml or in a recipe, if it has one.
    pub config: Option<VerifierConfig>,
    pub is_a_recipes_own: bool,
    /// That table, or else the first check of this kind.
    pub origin: Origin,
    /// What answers its checks for every job, if instances of its own do not.
    pub resident: Option<String>,
    pub parameters: KeySchema,
    pub(super) settings_schema: KeySchema,
    pub implied: Vec<Expectation>,
    pub implied_if_observed: Vec<Expectation>,
    pub vetoes: Vec<Expectation>,
    /// For a verify with no expectation of its own.
    pub default: Vec<Expectation>,
}

impl Kind {
    /// Nothing if it cannot be used; `found` then says why.
    pub(crate) fn resolve(
        check: &Check,
        catalog: &Catalog,
        services: &Services,
        scope: &Scope,
        found: &mut Diagnostics,
    ) -> Option<Self> {
        let project = &scope.context.project;
        let (kind, own) = (&check.kind, check.verifier.as_deref());
        let config = own.or_else(|| config_of(kind, project));
        let origin = config.map_or(&kind.origin, |it| &it.kind.origin);
        let named = Located { value: kind.to_string(), origin: kind.origin.clone() };
        let backing =
            own.map_or_else(|| config.map(|it| &it.backing), |it| Some(backing_of(it, project)));
        let mut command = backing.and_then(|it| command_of(it, project));
        let provider = services.provider_of(kind, config).filter(|_| command.is_none());
        let plugin = found.keep(match (command, backing) {
            _ if let Some(provider) = provider => {
                command = provider.command.as_ref();
                Ok(provider.plugin.clone())
            }
            (Some(argv), _) => describe_program(argv, scope),
            (None, Some(Backing::Plugin(name))) => by_name(name, "plugin", catalog, project),
            (None, _) => by_name(&named, "kind", catalog, project),
        })?;
        let binding = found.keep(services.bind(kind, config, &plugin, origin, project))?;
        let (resident, config) = match &binding {
            Binding::Resident(name) => (Some(name.clone()), config),
            Binding::Settings(config) => (None, Some(config)),
            Binding::None => (own_kinds::name_of(&plugin.home).map(own_kinds::resident), config),
        };
        let description = &plugin.description;
        let completed = config.map(|it| with_inherited(it, &description.inherited, project));
        let config = completed.as_ref();
        let settings = config.map(|it| &it.settings[..]).unwrap_or_default();
        let schema = description.settings_schema.clone().filter(|_| resident.is_none());
        let settings_schema = KeySchema::settings(schema);
        settings_schema.check(check.kind_name(), settings, origin, found);
        // An instance is also held to what the table that it names requires.
        let named = |it: &VerifierConfig| match &it.backing {
            Backing::Plugin(name) if name.value != it.kind.value || own.is_some() => {
                config_of(name, project)
            }
            _ => None,
        };
        for table in config.into_iter().chain(config.and_then(named)) {
            found.keep(require_version(table, &plugin));
        }
        let mut parse = |texts| {
            let parsed = plugin::expectations(texts).map_err(|cause| {
                Diagnostic::error(format!("the plugin `{}` {cause}", description.name)).at(origin)
            });
            found.keep(parsed).unwrap_or_default()
        };
        Some(Self {
            implied: parse(&description.implied),
            implied_if_observed: parse(&description.implied_if_observed),
            vetoes: parse(&description.vetoes),
            default: parse(&description.default),
            parameters: KeySchema::parameters(description.params_schema.clone()),
            settings_schema,
            command: command.cloned(),
            config: config.cloned(),
            is_a_recipes_own: own.is_some(),
            origin: origin.clone(),
            resident,
            plugin,
        })
    }

    /// Starts an instance for the app of `scope`.
    pub(crate) fn connect(&self, scope: &Scope) -> Result<Connection, CallError> {
        let home = home(&self.plugin, self.command.as_ref(), scope)?;
        self.plugin.connect(&home, &scope.context.project)
    }

    /// The settings with their placeholders filled. Their passwords are learned on the way.
    pub fn settings(&self, scope: &Scope) -> Result<Value, Unbound> {
        let scope = if self.is_a_recipes_own { scope } else { scope.for_settings() };
        let mut settings = Map::new();
        for (key, value) in self.config.iter().flat_map(|it| &it.settings) {
            settings.insert(key.value.clone(), value.render(scope)?);
        }
        let settings = Value::Object(settings);
        scope.context.masker.add_url_passwords(&settings);
        if self.is_a_recipes_own {
            self.config.iter().for_each(|it| scope.learn_secrets_in(it));
        }
        Ok(settings)
    }

    /// The variables that it is given: those of its program, then those of its `env` setting.
    pub(super) fn variables(&self, scope: &Scope) -> Vec<(String, String)> {
        let shared = scope.for_settings();
        let of_program = self.command.iter().flat_map(|it| &it.env);
        let of_program =
            of_program.filter_map(|(name, it)| Some((name.clone(), it.text(shared).ok()?)));
        let mut settings = self.config.iter().flat_map(|it| &it.settings);
        let scope = if self.is_a_recipes_own { scope } else { shared };
        let table = settings.find(|it| it.0.value == ENV).and_then(|it| it.1.render(scope).ok());
        of_program.chain(variables_in(table.as_ref())).collect()
    }

    /// Holds a check's filled parameters to a program's schema. A library's own types do that.
    pub fn fit_parameters(&self, name: &str, call: &mut Call) -> Result<(), CallError> {
        if self.command.is_none() {
            return Ok(());
        }
        let mut filled = Value::Object(std::mem::take(&mut call.params));
        let fitted = self.parameters.fit(name, &mut filled);
        if let Value::Object(params) = filled {
            call.params = params;
        }
        fitted.map_err(|why| CallError::new(ErrorKind::Invalid, why))
    }

    /// The same for filled settings.
    pub fn fit_settings(&self, name: &str, mut settings: Value) -> Result<Value, CallError> {
        if self.command.is_some() {
            let fitted = self.settings_schema.fit(name, &mut settings);
            fitted.map_err(|why| CallError::new(ErrorKind::Invalid, why))?;
        }
        Ok(settings)
    }

    /// Asks the plugin whether it can work. Settings that need a capture cannot be judged yet.
    pub(crate) fn validate(
        &self,
        name: &str,
        scope: &Scope,
        context: &Context,
        depth: Depth,
    ) -> Result<(), Diagnostic> {
        // Only a plugin that knows of lint tells a wrong setting from what this machine lacks.
        let is_blunt = depth == Depth::Lint && !self.plugin.description.can(capability::LINT);
        if is_blunt || self.resident.is_some() {
            return Ok(());
        }
        let Ok(settings) = self.settings(scope) else { return Ok(()) };
        let checked = self
            .fit_settings(name, settings)
            .and_then(|settings| self.connect(scope)?.validate(&settings, context));
        let checked = match checked {
            Err(error) if depth == Depth::Lint && error.kind != ErrorKind::Invalid => Ok(()),
            checked => checked,
        };
        checked.map_err(|error| {
            error
                .evidence
                .secrets
                .iter()
                .for_each(|secret| scope.context.masker.add_flagged(secret));
            Diagnostic::error(format!("the verifier `{name}` cannot work: {}", error.message))
                .at(&self.origin)
        })
    }
}

pub(super) fn config_of<'a>(kind: &str, project: &'a Project) -> Option<&'a VerifierConfig> {
    project.verifiers.iter().find(|it| it.kind.value == kind)
}

/// A recipe's table may name one of uat.toml, and is then an instance of the same plugin.
fn backing_of<'a>(own: &'a VerifierConfig, project: &'a Project) -> &'a Backing {
    match &own.backing {
        Backing::Plugin(name) => config_of(name, project).map_or(&own.backing, |it| &it.backing),
        program @ Backing::Program(_) => program,
    }
}

/// Adds those of `keys` that the table lacks, from the tables that its `plugin` leads to.
fn with_inherited(config: &VerifierConfig, keys: &[String], project: &Project) -> VerifierConfig {
    let named = |it: &&VerifierConfig| match &it.backing {
        Backing::Plugin(name) => config_of(name, project),
        Backing::Program(_) => None,
    };
    let mut completed = config.clone();
    // A recipe's table may name one of uat.toml, which names the plugin's own.
    for table in std::iter::successors(named(&config), named).take(2) {
        for (key, value) in table.settings.iter().filter(|(key, _)| keys.contains(&key.value)) {
            if completed.settings.iter().all(|(own, _)| own.value != key.value) {
                completed.settings.push((key.clone(), value.clone()));
            }
        }
    }
    let is_off = |value: &JsonTemplate| value.as_literal() == Some(&Value::Bool(false));
    completed.settings.retain(|(key, value)| !(keys.contains(&key.value) && is_off(value)));
    completed
}

/// A table's own `command`, or that of the table which its `plugin` names.
fn command_of<'a>(backing: &'a Backing, project: &'a Project) -> Option<&'a Located<Program>> {
    let backing = match backing {
        Backing::Plugin(name) => &config_of(name, project)?.backing,
        program @ Backing::Program(_) => program,
    };
    if let Backing::Program(argv) = backing { Some(argv) } else { None }
}

fn by_name(
    name: &Located<String>,
    noun: &str,
    catalog: &Catalog,
    project: &Project,
) -> Result<Arc<Plugin>, Diagnostic> {
    catalog.find(name, &project.root).unwrap_or_else(|| {
        let configured =
            project.verifiers.iter().map(|it| it.kind.as_str()).filter(|it| *it != name.value);
        let own = project.usages.keys().map(String::as_str).chain([
            MANUAL,
            own_kinds::LOG,
            own_kinds::SERVICE,
        ]);
        let mut known: Vec<_> = catalog.names().chain(configured).chain(own).collect();
        known.sort_unstable();
        known.dedup();
        let apart = crate::plugin::linked::how_to_get(name).map(str::to_owned);
        let help = apart.or_else(|| did_you_mean(name, &known)).unwrap_or_else(|| {
            format!(
                "there are {}; a plugin is named by [plugins] paths, --plugin, or a `command`",
                known.join(", ")
            )
        });
        Err(Diagnostic::error(format!("unknown {noun} `{}`", name.value))
            .at(&name.origin)
            .help(help))
    })
}

/// Where a plugin is for the app of `scope`: a program's `command` may have placeholders.
pub(super) fn home(
    plugin: &Plugin,
    command: Option<&Located<Program>>,
    scope: &Scope,
) -> Result<Home, CallError> {
    let Some(argv) = command else { return Ok(plugin.home.clone()) };
    program(argv, scope.for_settings()).map_err(|Unbound { name, .. }| {
        CallError::new(ErrorKind::Invalid, format!("`command` needs `{name}`, which has no value"))
    })
}

fn program(program: &Program, scope: &Scope) -> Result<Home, Unbound> {
    let argv = program.argv.iter().map(|word| word.text(scope)).collect::<Result<_, _>>()?;
    let env = program.env.iter().map(|(name, value)| Ok((name.clone(), value.text(scope)?)));
    Ok(Home::Program { argv, env: env.collect::<Result<_, _>>()? })
}

/// Refuses a plugin whose version is not the one that its table requires.
pub(super) fn require_version(table: &VerifierConfig, plugin: &Plugin) -> Result<(), Diagnostic> {
    let Plugin { description: Description { name, version, .. }, home } = plugin;
    match &table.version {
        Some(wanted) if !wanted.allows(version) => Err(Diagnostic::error(format!(
            "the plugin `{name}` ({home}) is version {}, and this project requires {}",
            uat_text::text::one_line(version),
            wanted.value
        ))
        .at(&wanted.origin)),
        _ => Ok(()),
    }
}

/// Starts the program of a `command` just to ask what it is.
pub fn describe_program(argv: &Located<Program>, scope: &Scope) -> Result<Arc<Plugin>, Diagnostic> {
    let project = &scope.context.project;
    let described = match program(argv, scope) {
        Ok(home) => Plugin::describe_with(home, &project.root, project.environment.added()),
        Err(Unbound { name, .. }) => {
            Err(Diagnostic::error(format!("`{name}` has no value before the app starts")))
        }
    };
    described.map_err(|error| error.at(&argv.origin))
}
