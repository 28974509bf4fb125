//! A check in a form that can be changed, played and written out as part of a recipe.

use std::sync::Arc;

use serde_json::{Map, Value};
use uat_engine::plan::Prepared;
use uat_engine::project::Var;
use uat_lang::check::{Expectation, JsonTemplate, Template};
use uat_lang::recipe::{Check, Frame};
use uat_lang::source::Located;

use super::marked;

/// The plugin whose checks are varied.
const HTTP: &str = "http";

/// All of its texts are [`marked`].
#[derive(Debug, Clone)]
pub struct Step {
    /// The kind, expectations, captures and times. Its own text, parameters and frames are unused.
    pub check: Check,
    pub text: String,
    pub params: Map<String, Value>,
    /// The values of `each` and `with` that could not be put in their places.
    pub with: Map<String, Value>,
    pub is_http: bool,
}

impl Step {
    pub fn new(check: &Check, prepared: &Prepared) -> Self {
        let project = &prepared.project;
        let is_secret = |name: &str| project.file.secrets.0.iter().any(|it| it.value == name);
        let given = flatten(&check.frames);
        // A secret is known by its name, and a name that is kept must not hide another's meaning.
        let can_inline = |name: &str, value: &Value| {
            !is_secret(name) && !marked::names(&value.to_string()).any(|it| given.contains_key(it))
        };
        let lookup = |name: &str| match (given.get(name), project.vars.get(name)) {
            (Some(value), _) if can_inline(name, value) => Some(value.clone()),
            // The fields of a body under [vars] are inputs like any other.
            (None, Some(Var::Declared(declared))) => (declared.render(&mark).ok())
                .filter(|value| value.is_object() && can_inline(name, value))
                .or_else(|| mark(name)),
            _ => mark(name),
        };
        let params = (check.params.iter())
            .map(|(key, value)| (key.value.clone(), value.render(&lookup).unwrap_or_default()));
        Self {
            check: Check { params: Vec::new(), frames: Vec::new(), claim: None, ..check.clone() },
            text: marked::of(&check.text),
            params: params.collect(),
            is_http: prepared.plugin_of(&check.kind) == Some(HTTP),
            with: given,
        }
    }

    pub fn kind(&self) -> &Arc<str> {
        &self.check.kind.value
    }

    /// The step as a means to an end. What it expects of the data may hold only once, so it is
    /// held to its outcome alone, unless it waits for that data.
    pub fn lenient(mut self) -> Self {
        let waits = self.check.repeats();
        let on_outcome =
            |text: &str| ["status", "exit_code", "error"].iter().any(|it| text.starts_with(it));
        self.check.expect.retain(|it| {
            !it.needs_before()
                && it.schema_file().is_none()
                && (waits || on_outcome(it.source().trim_start_matches("$.")))
        });
        self
    }

    /// The step, made once and held to these expectations alone.
    pub fn expecting(mut self, lines: &[impl AsRef<str>]) -> Self {
        let parsed = lines.iter().filter_map(|line| Expectation::parse(line.as_ref()).ok());
        self.check.expect = parsed.map(|it| self.locate(it)).collect();
        (self.check.within, self.check.holds) = (None, None);
        self
    }

    pub fn captures(&self, name: &str) -> bool {
        self.check.captures.iter().any(|it| it.name == name)
    }

    /// The variables that it needs from outside.
    pub fn needs(&self) -> Vec<String> {
        let check = self.to_check();
        let free = check.names().flat_map(|(name, origin)| check.free_names(name, origin));
        free.map(|(name, _)| name.to_owned()).collect()
    }

    /// Those of `with` that something in the step names.
    pub fn used_with(&self) -> Map<String, Value> {
        let check = self.unframed();
        let mut with = self.with.clone();
        with.retain(|key, _| check.names().any(|(name, _)| name == key));
        with
    }

    pub fn to_check(&self) -> Check {
        let given = self.with.iter().map(|(name, it)| (name.clone(), self.locate(template(it))));
        Check { frames: vec![given.collect()], ..self.unframed() }
    }

    fn unframed(&self) -> Check {
        let params = self.params.iter().map(|(key, it)| (self.locate(key.clone()), template(it)));
        Check {
            text: Template::parse(&marked::source(&self.text)),
            params: params.collect(),
            ..self.check.clone()
        }
    }

    fn locate<T>(&self, value: T) -> Located<T> {
        Located { value, origin: self.check.origin.clone() }
    }
}

fn template(value: &Value) -> JsonTemplate {
    JsonTemplate::parse(&marked::json_source(value))
}

/// A lookup that leaves every placeholder standing.
#[expect(clippy::unnecessary_wraps, reason = "it has the form of a lookup")]
pub fn mark(name: &str) -> Option<Value> {
    Some(marked::placeholder(name).into())
}

/// One frame that gives each name what the nested ones would.
fn flatten(frames: &[Frame]) -> Map<String, Value> {
    let mut given = Map::new();
    for frame in frames {
        let outer = given.clone();
        let lookup = |name: &str| outer.get(name).cloned().or_else(|| mark(name));
        for (name, value) in frame.iter() {
            given.insert(name.clone(), value.render(&lookup).unwrap_or_default());
        }
    }
    given
}
