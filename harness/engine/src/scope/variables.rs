//! The values of placeholders at one point of a run.

use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use serde_json::Value;
use uat_lang::check::{Unbound, Variables, standing_in};
use uat_lang::recipe::{Case, Frame, VerifierConfig};

use super::locals::Slot;
use super::lookup::Portless;
use super::random::Random;
use super::{AppContext, Layers, Obstacle};
use crate::project::{Backing, Var};

/// The variables that the harness itself provides.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Builtin<'a> {
    Port,
    Url,
    Workdir,
    Now,
    Today,
    Uuid,
    Random(Random),
    /// A service's name, and one of its values.
    Service(&'a str, &'a str),
    Env(&'a str),
}

impl<'a> Builtin<'a> {
    pub const PLAIN: [&'static str; 10] = [
        "port",
        "url",
        "workdir",
        "now",
        "today",
        "uuid",
        "random.uuid",
        "random.int",
        "random.text",
        "random.email",
    ];

    pub fn parse(name: &'a str) -> Option<Self> {
        Some(match name {
            "port" => Self::Port,
            "url" => Self::Url,
            "workdir" => Self::Workdir,
            "now" => Self::Now,
            "today" => Self::Today,
            "uuid" => Self::Uuid,
            _ => match name.split_once('.')? {
                ("random", what) => Self::Random(Random::parse(what)?),
                ("env", variable) => Self::Env(variable),
                ("services", rest) => {
                    rest.split_once('.').map(|(name, key)| Self::Service(name, key))?
                }
                _ => return None,
            },
        })
    }
}

#[derive(Clone)]
pub struct Scope {
    pub context: Arc<AppContext>,
    /// Also the `vars` of the recipe, the case and the flows under way.
    pub(super) captures: Layers<String, Slot>,
    pub(super) recipe_obstacle: Option<Obstacle>,
    /// The scope that uat.toml's setup left, unless this is that one.
    project: Option<Arc<Scope>>,
    fallback_url: Option<Arc<str>>,
    moment: Arc<Moment>,
}

/// What `now` and `uuid` give.
struct Moment {
    now: Timestamp,
    uuid: OnceLock<String>,
}

impl Moment {
    fn new() -> Arc<Self> {
        Arc::new(Self { now: Timestamp::now(), uuid: OnceLock::new() })
    }
}

impl Scope {
    pub fn new(context: &Arc<AppContext>) -> Self {
        Self {
            context: context.clone(),
            captures: Layers::default(),
            recipe_obstacle: None,
            project: None,
            fallback_url: None,
            moment: Moment::new(),
        }
    }

    /// The scope that a recipe starts in.
    #[must_use]
    pub fn for_recipe(&self, fallback_url: Option<&str>) -> Self {
        Self {
            project: Some(Arc::new(self.clone())),
            fallback_url: fallback_url.map(Into::into),
            ..self.for_story()
        }
    }

    /// The same captures, with a `now` and a `uuid` of its own.
    #[must_use]
    pub fn for_story(&self) -> Self {
        Self { moment: Moment::new(), ..self.clone() }
    }

    /// What the settings in uat.toml see: they outlive a recipe, so none of its captures.
    pub fn for_settings(&self) -> &Self {
        self.project.as_deref().unwrap_or(self)
    }

    pub fn url(&self) -> Option<String> {
        self.context.url().or_else(|| self.fallback_url.as_deref().map(str::to_owned))
    }

    /// `None` stands for a capture that did not happen.
    pub fn capture(&mut self, name: &str, value: Option<Value>) {
        self.captures.insert(name.to_owned(), value.map_or(Slot::Missed, Slot::Filled));
    }

    /// Takes over the state of one capture, if `other` has got to it.
    pub fn copy_capture(&mut self, name: &str, other: &Self) {
        if let Some(value) = other.captures.get(name) {
            self.captures.insert(name.to_owned(), value.clone());
        }
    }

    pub fn get(&self, name: &str) -> Option<Value> {
        self.get_under(&[], name)
    }

    /// A variable as a check with these frames sees it.
    pub fn get_under(&self, frames: &[Frame], name: &str) -> Option<Value> {
        self.under(frames).get(name).ok()
    }

    /// Whether the name is a variable, even one whose capture did not happen.
    pub(super) fn declares(&self, name: &str) -> bool {
        self.captures.contains(name)
            || self.context.project.vars.contains_key(name)
            || Builtin::parse(name).is_some_and(|it| match it {
                Builtin::Service(service, _) => {
                    self.context.project.file.services.0.iter().any(|(it, _)| it.value == service)
                }
                _ => true,
            })
    }

    /// Whether uat.toml's `secrets` names the variable.
    pub fn is_secret(&self, name: &str) -> bool {
        self.context.project.file.secrets.0.iter().any(|secret| secret.value == name)
    }

    /// Teaches the masker every secret that has a value already, whether or not a case uses it. The
    /// app has them all the same, and may log them.
    pub fn learn_secrets(&self) {
        let AppContext { project, masker, .. } = &*self.context;
        for name in &project.file.secrets.0 {
            self.get(name);
        }
        if let Some(url) = self.url() {
            masker.add_url_passwords(&url.into());
        }
        project.environment.learn_secrets(masker);
        // Asking for a port would choose one, and no port is a secret.
        let lookup = Portless(self);
        for (name, var) in &project.vars {
            match var {
                Var::Declared(template) => {
                    masker.add_url_passwords(&template.render(&lookup).unwrap_or_default());
                }
                Var::Given(_) => _ = self.get(name),
            }
        }
        for (name, value) in project.processes().flat_map(|it| &it.env) {
            masker.add_variable(name, &value.text(&lookup).unwrap_or_default());
        }
        project.verifiers.iter().for_each(|it| self.learn_secrets_in(it));
    }

    /// Teaches the masker the settings whose names say that they are secret.
    pub(crate) fn learn_secrets_in(&self, verifier: &VerifierConfig) {
        for (key, value) in &verifier.settings {
            // One part that needs a later capture must not hide the rest.
            let value = value.render(&standing_in(&Portless(self), |_| "".into()));
            self.context.masker.add_setting(key, &value.unwrap_or_default());
        }
        if let Backing::Program(program) = &verifier.backing {
            for (name, value) in &program.env {
                let value = value.text(&standing_in(&Portless(self), |_| "".into()));
                self.context.masker.add_variable(name, &value.unwrap_or_default());
            }
        }
    }

    /// Teaches the masker the secrets that these cases have from `vars`, rows of `each`, uses of
    /// flows, and their recipes' verifiers.
    pub fn learn_secrets_of<'a>(&self, cases: impl IntoIterator<Item = &'a Arc<Case>>) {
        let secrets = &self.context.project.file.secrets.0;
        let (mut recipe_vars, mut of_recipe) = (None, self.clone());
        for case in cases {
            if !recipe_vars
                .replace(&case.recipe_vars)
                .is_some_and(|it| Arc::ptr_eq(it, &case.recipe_vars))
            {
                of_recipe = self.clone();
                of_recipe.begin_recipe(&case.recipe_vars);
            }
            let mut scope = of_recipe.clone();
            for block in case.block.iter().chain(case.checks().flat_map(|it| &it.blocks)) {
                // What needs a capture is learned when it is filled in the run.
                let _ = scope.fill(&block.vars, &block.frames);
            }
            for check in case.checks() {
                check.verifier.iter().for_each(|it| scope.learn_secrets_in(it));
                for depth in 1..=check.frames.len() {
                    for name in secrets {
                        scope.get_under(&check.frames[..depth], name);
                    }
                }
            }
        }
    }

    pub(super) fn needs_a_port(&self, name: &str) -> bool {
        match self.context.project.vars.get(name) {
            Some(Var::Declared(template)) => {
                template.names().into_iter().any(|it| self.needs_a_port(it))
            }
            Some(Var::Given(_)) => false,
            None => match Builtin::parse(name) {
                Some(Builtin::Service(_, key)) => super::is_port(key),
                builtin => matches!(builtin, Some(Builtin::Port)),
            },
        }
    }

    pub(super) fn resolve(&self, frames: &[Frame], name: &str) -> Result<Value, Unbound> {
        let unbound = || Unbound::new(name);
        for (depth, frame) in frames.iter().enumerate().rev() {
            if let Some((_, value)) = frame.iter().find(|(key, _)| key == name) {
                return value.render(&self.under(&frames[..depth]));
            }
        }
        match self.captures.get(name) {
            Some(Slot::Filled(value)) => return Ok(value.clone()),
            Some(Slot::Missed | Slot::LeftOut) => return Err(unbound()),
            None => {}
        }
        let value = match self.context.project.vars.get(name) {
            Some(Var::Declared(template)) => template.render(self)?,
            Some(Var::Given(value)) => value.clone(),
            // A variable of the project's own that is called `random` comes first.
            None if let Some(field) = name.strip_prefix("random.")
                && self.under(frames).has("random") =>
            {
                self.under(frames).get("random")?.get(field).cloned().ok_or_else(unbound)?
            }
            None => Builtin::parse(name).and_then(|it| self.builtin(it)).ok_or_else(unbound)?,
        };
        self.context.masker.add_url_passwords(&value);
        Ok(value)
    }

    fn builtin(&self, builtin: Builtin<'_>) -> Option<Value> {
        let context = &self.context;
        Some(match builtin {
            Builtin::Port => context.port(&context.project.app.name)?.into(),
            Builtin::Service(service, key) => context.service_value(service, key)?,
            Builtin::Url => self.url()?.trim_end_matches('/').into(),
            Builtin::Workdir => context.workdir().to_string_lossy().into(),
            Builtin::Now => format!("{:.3}", self.moment.now).into(),
            Builtin::Today => self.moment.now.strftime("%F").to_string().into(),
            Builtin::Random(random) => random.draw(),
            Builtin::Uuid => {
                self.moment.uuid.get_or_init(|| uuid::Uuid::new_v4().to_string()).as_str().into()
            }
            Builtin::Env(variable) => context.project.environment.get(variable)?.into(),
        })
    }
}
