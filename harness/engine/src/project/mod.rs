//! The project under test: uat.toml, with a profile and the command line laid over it.

mod auto;
pub mod detect;
mod env_file;
pub mod file;
mod process;
mod requirements;
mod service;
mod suite;
mod vars;
mod waiver;

use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use uat_lang::check::{
    Masker, declared_names, declared_values, did_you_mean, is_variable_name, known,
};
use uat_record::OWN_RECIPE;

pub use env_file::{Environment, dotenv_values};
pub use process::{Process, Ready, Text};
pub(crate) use service::PROCESS_KEYS;
pub use service::Usage;
pub use suite::Suite;
pub use uat_lang::recipe::{Backing, VerifierConfig};
pub use vars::{Var, Vars};
pub use waiver::Waiver;

use uat_lang::recipe::{Case, Fixture, Flows, Frame, Inputs, Surroundings, fixture};
use uat_lang::source::{self, Diagnostic, Diagnostics, Kind, Node, Origin, Reporter, Source, Span};

use self::file::ProjectFile;

pub const CONFIG_NAME: &str = "uat.toml";

/// What the command line says about the project.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub config: Option<PathBuf>,
    pub profile: Option<String>,
    pub url: Option<String>,
    pub vars: Vec<(String, String)>,
    pub plugins: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct Project {
    /// The folder of uat.toml, or the working directory if there is none. Canonical.
    pub root: PathBuf,
    pub overrides: Overrides,
    pub vars: Vars,
    pub environment: Environment,
    pub app: Process,
    /// Where the app's commands came from, if not from uat.toml.
    pub start_source: Option<String>,
    /// Why `start = "auto"` found nothing. It is an error only for a command that starts the app.
    pub undetected: Option<Diagnostic>,
    /// The services to start; none when the app's commands are switched off.
    pub services: Vec<Process>,
    /// The services with `use`, by name, also those that are switched off.
    pub usages: IndexMap<String, Usage>,
    pub verifiers: Vec<VerifierConfig>,
    pub waivers: Vec<Waiver>,
    pub flows: Arc<Flows>,
    /// The files that `include` leads to.
    pub inputs: Vec<PathBuf>,
    pub setup: Option<Arc<Case>>,
    pub teardown: Option<Arc<Case>>,
    /// The rest, as it was written. Its checks and flows have been taken out.
    pub file: ProjectFile,
    /// Empty when the project has no uat.toml.
    source: Arc<Source>,
    has_config: bool,
}

impl Project {
    /// Loads the named uat.toml, else the nearest above `near`, else above the working directory.
    pub fn load(overrides: Overrides, near: Option<&Path>) -> Result<Self, Diagnostics> {
        let here = std::env::current_dir().and_then(|it| it.canonicalize());
        let here =
            here.map_err(|error| Diagnostic::error(format!("no working directory: {error}")))?;
        let config = match &overrides.config {
            Some(path) => Some(here.join(path)),
            None => near
                .and_then(|it| nearest_config(&it.canonicalize().ok()?))
                .or_else(|| nearest_config(&here)),
        };
        let Some(path) = config else {
            let source = Source::new(&here.join(CONFIG_NAME), CONFIG_NAME, String::new());
            return Self::read(&source, here, overrides, false);
        };
        let root = path.parent().and_then(|it| it.canonicalize().ok()).unwrap_or(here);
        let path =
            if path.exists() { root.join(path.file_name().unwrap_or_default()) } else { path };
        let source = Source::read(&path, &root)?;
        Self::read(&source, root.clone(), overrides, true).map_err(|mut found| {
            let (masker, names) = (Masker::default(), declared_names(&source.text));
            for value in declared_values(&source.text, &names) {
                masker.add(value);
            }
            Environment::salvaged(&source, &root).learn_secrets(&masker);
            found.mask_with_names(&masker, &names);
            found
        })
    }

    /// The variables that `secrets` names.
    pub fn secret_names(&self) -> Vec<String> {
        self.file.secrets.0.iter().map(|it| it.value.clone()).collect()
    }

    /// Hides the secrets that the lines quoted in `found` spell out, and those of uat.toml and
    /// the environment.
    pub fn mask(&self, found: &mut Diagnostics) {
        let (masker, names) = (Masker::default(), self.secret_names());
        let env = |name: &str| self.environment.get(name.strip_prefix("env.")?).map(Into::into);
        for name in &names {
            let value = match self.vars.get(name) {
                Some(Var::Declared(template)) => template.render(&known(env)).ok(),
                Some(Var::Given(value)) => Some(value.clone()),
                None => env(name),
            };
            masker.add_value(&value.unwrap_or_default());
        }
        self.environment.learn_secrets(&masker);
        found.mask_with_names(&masker, &names);
    }

    fn read(
        source: &Arc<Source>,
        root: PathBuf,
        overrides: Overrides,
        has_config: bool,
    ) -> Result<Self, Diagnostics> {
        let tree = source::parse(source)?;
        let mut reporter = Reporter::new(source);
        let Some(mut file) = with_profile(&tree, overrides.profile.as_deref(), &mut reporter)
        else {
            return Err(reporter.finish());
        };
        let reader = &mut reporter;
        let mut inputs = Inputs::new(&root);
        let flows = Flows::new(take(&mut file.flows), &file.include, None, &mut inputs, reader);
        let (own, no_vars) = (OWN_RECIPE.into(), Frame::default());
        let around = Surroundings { recipe: &own, flows: &flows, verifiers: &[], vars: &no_vars };
        let (app, services) = processes(&file, &overrides, reader);
        let mut project = Self {
            vars: vars::read(&file.vars, &overrides.vars, reader),
            environment: Environment::read(&file.env_file, &root, reader),
            verifiers: file
                .verifiers
                .0
                .iter()
                .map(|(name, it)| VerifierConfig::new(name, it, reader))
                .collect(),
            usages: (file.services.0.iter())
                .filter_map(|(name, it)| Some((name.value.clone(), Usage::new(it, reader)?)))
                .collect(),
            waivers: file.waivers.iter().map(|it| Waiver::new(it, reader)).collect(),
            setup: fixture(Fixture::Setup, take(&mut file.setup), around, reader),
            teardown: fixture(Fixture::Teardown, take(&mut file.teardown), around, reader),
            source: source.clone(),
            root,
            overrides,
            app,
            start_source: None,
            undetected: None,
            services,
            flows: Arc::new(flows),
            inputs: inputs.into_paths(),
            file,
            has_config,
        };
        project.file.requirements.check(&mut reporter);
        if let Some(limit) = project.file.limits.observation_mib.as_ref().filter(|it| it.value == 0)
        {
            reporter.error(limit.span, "the limit must be at least 1");
        }
        if let Some(keep) = project.file.runs.keep.as_ref().filter(|it| it.value == 0) {
            reporter.error(keep.span, "at least the newest run must be kept");
        }
        if reporter.has_errors() {
            return Err(reporter.finish());
        }
        project.resolve_auto();
        Ok(project)
    }

    pub fn config_path(&self) -> Option<&Path> {
        self.has_config.then_some(&self.source.path)
    }

    /// Whether uat.toml is no longer what was loaded.
    pub fn has_changed_on_disk(&self) -> bool {
        source::read_text(&self.source.path).unwrap_or_default() != self.source.text
    }

    /// The origin of something in uat.toml.
    pub fn at(&self, span: Span) -> Origin {
        Origin { source: self.source.clone(), span }
    }

    /// The files and folders that `recipes` names, or those of the defaults that exist.
    pub fn recipe_paths(&self) -> Vec<PathBuf> {
        match &self.file.recipes {
            Some(paths) => paths.0.iter().map(|path| self.root.join(&path.value)).collect(),
            None => [self.root.join("recipes"), self.human_dir().join("specs")]
                .into_iter()
                .filter(|it| it.exists())
                .collect(),
        }
    }

    /// Where the pages, runs and triage of people's recipes are kept.
    pub fn human_dir(&self) -> PathBuf {
        self.root.join(&self.file.human.dir)
    }

    /// The services, then the app: the order in which they start.
    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        self.services.iter().chain([&self.app])
    }

    /// Whether the project will have a base URL of its own.
    pub fn has_url(&self) -> bool {
        self.overrides.url.is_some() || self.app.url.is_some() || self.app.start.is_some()
    }

    /// Whether each job has an app of its own. They cannot where the commands are switched off.
    pub fn is_per_job(&self) -> bool {
        self.resets() || self.file.app.per_job.value && self.runs_commands()
    }

    /// Whether the data is reset between cases. It is not where the commands are switched off.
    pub fn resets(&self) -> bool {
        self.file.app.reset.value && self.runs_commands()
    }

    fn runs_commands(&self) -> bool {
        self.overrides.url.is_none() && !self.file.app.is_switched_off()
    }

    pub fn starts_service(&self, name: &str) -> bool {
        self.services.iter().any(|it| it.name == name)
    }

    /// How many run folders stay under `.uat/runs`.
    pub fn runs_to_keep(&self) -> usize {
        self.file.runs.keep.as_ref().map_or(20, |it| it.value as usize)
    }

    /// The waiver that names a case by one of these ids, preferring one in force.
    pub fn waiver(&self, ids: &[&str]) -> Option<&Waiver> {
        let named = self.waivers.iter().filter(|it| ids.contains(&it.case.as_str()));
        named.max_by_key(|it| it.is_in_force())
    }

    /// In bytes.
    pub fn observation_limit(&self) -> usize {
        usize::from(self.file.limits.observation_mib.as_ref().map_or(64, |it| it.value)) << 20
    }
}

fn nearest_config(from: &Path) -> Option<PathBuf> {
    from.ancestors().map(|folder| folder.join(CONFIG_NAME)).find(|path| path.is_file())
}

fn read_file(tree: &Node, reporter: &mut Reporter) -> Option<ProjectFile> {
    source::deserialize::<ProjectFile>(tree, reporter).inspect(|it| it.check_process_keys(reporter))
}

/// Reads the file under the chosen profile. A mistake in any profile is reported.
fn with_profile(tree: &Node, chosen: Option<&str>, reporter: &mut Reporter) -> Option<ProjectFile> {
    let profiles = tree.get("profiles").map(Node::entries).unwrap_or_default();
    let mut file = read_file(tree, reporter);
    for (name, profile) in profiles {
        if !matches!(profile.kind, Kind::Table(_)) || profile.get("profiles").is_some() {
            reporter
                .error(name.span, "a profile is a table of uat.toml's keys, without `profiles`");
            continue;
        }
        let mut merged = tree.clone();
        merged.merge(profile);
        let read = read_file(&merged, reporter);
        if chosen == Some(name) {
            file = read;
        }
    }
    let names: Vec<_> = profiles.iter().map(|(name, _)| name.as_str()).collect();
    if let Some(chosen) = chosen.filter(|it| !names.contains(it)) {
        let all = || {
            if names.is_empty() {
                "uat.toml has no profiles".to_owned()
            } else {
                format!("the profiles are {}", names.join(", "))
            }
        };
        let help = did_you_mean(chosen, &names).unwrap_or_else(all);
        reporter.push(Diagnostic::error(format!("unknown profile `{chosen}`")).help(help));
    }
    file
}

fn processes(
    file: &ProjectFile,
    overrides: &Overrides,
    reporter: &mut Reporter,
) -> (Process, Vec<Process>) {
    let mut app = Process::new("app", &file.app, reporter);
    let mut services = Vec::new();
    for (name, service) in &file.services.0 {
        if name.value == app.name || !is_variable_name(name) {
            reporter.error(
                name.span,
                "a service's name has letters, digits, `_` and `-`, and is not `app`",
            );
        }
        if service.per_job.value {
            reporter.error(
                service.per_job.span,
                "`per_job` belongs in [app], and covers the services too",
            );
        }
        if let Some(span) = service.auto() {
            reporter
                .error(span, "only the app's start command can be detected; write the service's");
        }
        let process = Process::new(name, service, reporter);
        if !service.is_switched_off() {
            services.push(process);
        }
    }
    if overrides.url.is_some() {
        app.url = None;
    }
    if overrides.url.is_some() || file.app.is_switched_off() {
        app.switch_off();
        services.clear();
    }
    (app, services)
}
