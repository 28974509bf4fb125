//! Everything that can be checked, and got ready, before the app starts.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use uat_lang::check::{Masker, Suggester};
use uat_lang::recipe::{Case, Check, VerifierConfig};
use uat_lang::source::{Diagnostic, Diagnostics, Severity};
use uat_plugin_api::{Context, Description, capability};
use uat_record::{Phase, PluginInfo};

use super::Plan;
use super::braces::Outcomes;
use super::files::NamedFiles;
use super::kinds::Kind;
use super::lint::Linter;
use super::names::Names;
use super::services::Services;
use crate::plugin::{CallError, Catalog, Connection, Home, own_kinds};
use crate::project::{Project, Ready};
use crate::scope::{AppContext, RecipeSecrets, Scope};

/// How far preparing goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Only which plugin is behind each check.
    Kinds,
    /// Only what the files say.
    Files,
    /// Also all that the verifiers can tell from the files. A check that is sure to fail is an error.
    Lint,
    /// The files and this machine: environment variables, and the tools that the verifiers need.
    Machine,
}

pub struct Prepared {
    pub project: Arc<Project>,
    pub masker: Arc<Masker>,
    pub(crate) kinds: IndexMap<Arc<str>, Kind>,
    pub(crate) files: NamedFiles,
    pub(crate) services: Services,
    pub(crate) recipe_secrets: RecipeSecrets,
}

impl Prepared {
    /// Checks `plan`, and `extra` checks that will be made beside it.
    ///
    /// Fails with all of `found`, masked, if that then has errors. Warnings alone stay in it.
    pub fn new(
        project: &Arc<Project>,
        plan: &Plan,
        extra: &[Check],
        depth: Depth,
        found: &mut Diagnostics,
    ) -> Result<Arc<Self>, Diagnostics> {
        Self::with_masker(project, plan, extra, depth, Arc::default(), found)
    }

    pub(crate) fn with_masker(
        project: &Arc<Project>,
        plan: &Plan,
        extra: &[Check],
        depth: Depth,
        masker: Arc<Masker>,
        found: &mut Diagnostics,
    ) -> Result<Arc<Self>, Diagnostics> {
        for error in project.undetected.iter().chain(&project.environment.missing).cloned() {
            let severity = if depth == Depth::Machine { error.severity } else { Severity::Warning };
            found.push(Diagnostic { severity, ..error });
        }
        let context = AppContext::new(project, &masker)
            .map_err(|error| Diagnostic::error(format!("cannot create a work folder: {error}")))?;
        let scope = Scope::new(&context);
        scope.learn_secrets();
        scope.learn_secrets_of(project.setup.iter().chain(plan.cases()).chain(&project.teardown));
        let mut recipe_secrets = RecipeSecrets::of(&plan.loaded);
        if depth == Depth::Machine {
            recipe_secrets.add_the_rest(project);
        }
        recipe_secrets.teach(&scope);
        let planned: HashSet<_> = plan.cases().map(Arc::as_ptr).collect();
        let all = recipe_secrets.cases();
        scope.learn_secrets_of(all.filter(|it| !planned.contains(&Arc::as_ptr(it))));
        let mut prepared = Self {
            project: project.clone(),
            masker,
            kinds: IndexMap::new(),
            files: NamedFiles::new(project),
            services: Services::default(),
            recipe_secrets,
        };

        let ready = project.processes().filter_map(|it| {
            if let Ready::Check(check) = &it.ready { Some(&**check) } else { None }
        });
        let cases = || project.setup.iter().chain(plan.cases()).chain(&project.teardown);
        let checks = ready.chain(cases().flat_map(|case| case.checks())).chain(extra);
        prepared.resolve(checks.filter(|check| !check.is_manual()), &scope, depth, found);
        let kinds = prepared.kinds.values().filter(|kind| !kind.is_a_recipes_own);
        let configs = kinds.filter_map(|kind| kind.config.as_ref());
        let mut names = Names {
            project,
            prepared: &prepared,
            check_env: depth == Depth::Machine,
            found,
            outcomes: Outcomes::default(),
            suggester: Suggester::default(),
        };
        if depth != Depth::Kinds {
            names.check(plan, configs);
        }
        if matches!(depth, Depth::Lint | Depth::Machine) && !found.has_errors() {
            prepared.validate(plan, &scope, depth, found);
            prepared.refuse_false_bugs(plan, &scope, found);
            let mut linter = Linter::new(&prepared, &scope, depth);
            for case in cases() {
                linter.case(case, found);
                case.scenario.iter().for_each(|it| linter.check(it, Phase::Scenario, found));
                case.verify.iter().for_each(|it| linter.check(it, Phase::Verify, found));
            }
        }
        found.mask_with_names(&prepared.masker, &project.secret_names());
        found.bail()?;
        Ok(Arc::new(prepared))
    }

    /// Has a snapshot that differs, or is missing, replaced at the end of the run.
    pub fn update_snapshots(&self) {
        self.files.snapshots.allow_updates();
    }

    /// The snapshots that the run wrote, from the project's folder.
    pub fn written_snapshots(&self) -> Vec<PathBuf> {
        self.files.snapshots.written()
    }

    /// Starts the plugin behind a check's `kind`, and opens no instance.
    pub fn connect(&self, kind: &str, scope: &Scope) -> Option<Result<Connection, CallError>> {
        self.kinds.get(kind).map(|it| it.connect(scope))
    }

    /// What the plugin behind a check's `kind` says about itself.
    pub fn description_of(&self, kind: &str) -> Option<&Description> {
        self.kinds.get(kind).map(|it| &it.plugin.description)
    }

    /// The plugins behind the checks and the services, each once.
    pub(crate) fn plugins(&self) -> Vec<PluginInfo> {
        let of_services = self.project.usages.keys().filter_map(|it| self.services.get(it));
        let all = self.kinds.values().map(|it| &it.plugin);
        let all = all.chain(of_services.map(|it| &it.provider.plugin)).map(|it| PluginInfo {
            name: it.description.name.clone(),
            version: it.description.version.clone(),
            built_in: matches!(it.home, Home::Linked(_)),
        });
        all.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The table of a check's `kind`, with the settings that it inherits.
    pub fn config_of(&self, kind: &str) -> Option<&VerifierConfig> {
        self.kinds.get(kind)?.config.as_ref()
    }

    /// Whether a service that uat starts can report a failure, as a mock does a stray request.
    pub(crate) fn has_reporting_service(&self) -> bool {
        let mut offered = self.project.services.iter().filter_map(|it| self.services.get(&it.name));
        offered.any(|it| it.provider.plugin.description.can(capability::CASES))
    }

    /// Whether the case needs its app to itself under `--jobs`.
    pub(crate) fn is_exclusive(&self, case: &Case) -> bool {
        let mut plugins = case.checks().filter_map(|check| self.description_of(&check.kind));
        plugins.any(|it| it.can(capability::EXCLUSIVE))
    }

    /// What a verifier is told, when attachments go to `artifacts`.
    pub(crate) fn context(&self, scope: &Scope, artifacts: &Path) -> Context {
        let mut context = Context::default();
        context.url = scope.url();
        context.root.clone_from(&self.project.root);
        scope.context.workdir().clone_into(&mut context.workdir);
        artifacts.clone_into(&mut context.artifacts);
        context.services = scope.context.service_addresses();
        context.observation_limit = self.project.observation_limit();
        context
    }

    fn resolve<'a>(
        &mut self,
        checks: impl Iterator<Item = &'a Check>,
        scope: &Scope,
        depth: Depth,
        found: &mut Diagnostics,
    ) {
        let catalog = Catalog::discover(&self.project, found);
        self.services = Services::resolve(&catalog, scope, found);
        let mut broken = Vec::new();
        for check in checks {
            let name = &check.kind.value;
            if !self.kinds.contains_key(name) && !broken.contains(name) {
                match Kind::resolve(check, &catalog, &self.services, scope, found) {
                    Some(kind) => drop(self.kinds.insert(name.clone(), kind)),
                    // An unknown kind is reported wherever it stands; a broken table only once.
                    None if self.project.verifiers.iter().any(|it| it.kind.value == **name) => {
                        broken.push(name.clone());
                    }
                    None => {}
                }
            }
            if let Some(kind) = self.kinds.get(name) {
                kind.parameters.check(check.kind_name(), &check.params, &check.kind.origin, found);
                if check.has_blank_text && !kind.plugin.description.can(capability::EMPTY_TEXT) {
                    found.push(Diagnostic::error("this check has no `text`").at(&check.origin));
                }
                if depth != Depth::Kinds
                    && let Some(own) = own_kinds::name_of(&kind.plugin.home)
                {
                    found.keep(self.services.check_own_kind(&self.project, own, check));
                }
            }
            self.files.load(check, &self.project, found);
        }
    }

    /// A check that is sure to fail would pass for its case's known bug for ever.
    fn refuse_false_bugs(&self, plan: &Plan, scope: &Scope, found: &mut Diagnostics) {
        let (mut linter, mut sure) =
            (Linter::new(self, scope, Depth::Files), Diagnostics::default());
        for check in plan.cases().filter(|it| it.known_bug.is_some()).flat_map(|it| it.checks()) {
            linter.check(check, Phase::Verify, &mut sure);
        }
        for mistake in sure.into_sorted() {
            found.push(Diagnostic { severity: Severity::Error, ..mistake });
        }
    }

    fn validate(&self, plan: &Plan, scope: &Scope, depth: Depth, found: &mut Diagnostics) {
        if scope.context.url().is_none() && self.project.has_url() {
            let written = self.project.app.url.as_ref().and_then(|it| it.text(scope).ok());
            // Where the app will listen is not known yet; any such URL serves to check the settings.
            scope.context.set_url(written.or(Some("http://127.0.0.1".to_owned())));
        }
        let context = self.context(scope, scope.context.workdir());
        self.services.validate(scope, &context, depth, found);
        for (name, kind) in self.kinds.iter().filter(|(_, kind)| !kind.is_a_recipes_own) {
            found.keep(kind.validate(name, scope, &context, depth));
        }
        for group in plan.groups.iter().filter(|it| !it.recipe.verifiers.is_empty()) {
            let mut scope = scope.for_recipe(None);
            scope.begin_recipe(&group.recipe.vars);
            let checks = || group.cases().flat_map(|case| case.checks());
            checks().flat_map(|it| &it.captures).for_each(|it| scope.capture(&it.name, None));
            let own = checks().filter(|it| it.verifier.is_some());
            let own: IndexMap<_, _> = own.map(|it| (&it.kind.value, it.kind_name())).collect();
            for (kind, name) in
                own.into_iter().filter_map(|(key, name)| Some((self.kinds.get(key)?, name)))
            {
                found.keep(kind.validate(name, &scope, &context, depth));
            }
        }
    }
}
