//! A check in a form that can be changed, played and written out as part of a recipe.

use std::sync::Arc;

use serde_json::{Map, Value};
use uat_engine::plan::Prepared;
use uat_engine::project::Var;
use uat_lang::check::{Expectation, JsonTemplate, NO_VARIABLES, Template, Unbound, Variables};
use uat_lang::recipe::{Check, Frame};
use uat_lang::source::Located;
use uat_plugin_api::capability;
use uat_plugin_api::request::{HttpRequest, WrittenCheck};

use super::marked::{self, marking};

/// The fields of an observation that say how a check came out, as against what it found.
const OUTCOME_FIELDS: [&str; 3] = ["status", "exit_code", "error"];

/// All of its texts are [`marked`].
#[derive(Debug, Clone)]
pub struct Step {
    /// The kind, expectations, captures and times. Its own text, parameters and frames are unused.
    pub check: Check,
    pub text: String,
    pub params: Map<String, Value>,
    /// The values of `each` and `with` that could not be put in their places.
    pub with: Map<String, Value>,
    /// Its plugin makes HTTP requests, gives them as data, and keeps to the allowed hosts.
    pub is_http: bool,
    /// What it sends, once the plugin has been asked.
    pub request: Option<Arc<HttpRequest>>,
}

impl Step {
    pub fn new(check: &Check, prepared: &Prepared) -> Self {
        let project = &prepared.project;
        let is_secret = |name: &str| project.file.secrets.0.iter().any(|it| it.value == name);
        let given = flatten(&check.frames);
        // A secret is known by its name, and a name that is kept must not hide another's meaning.
        let can_inline = |name: &str, value: &Value| {
            !is_secret(name) && !template(value).names().iter().any(|it| given.contains_key(*it))
        };
        let inlined = |name: &str| match (given.get(name), project.vars.get(name)) {
            (Some(value), _) => can_inline(name, value).then(|| value.clone()),
            // The fields of a body under [vars] are inputs like any other.
            (None, Some(Var::Declared(declared))) => (declared.render(&marking(NO_VARIABLES)).ok())
                .filter(|value| value.is_object() && can_inline(name, value)),
            _ => None,
        };
        let lookup = Inlined(inlined);
        let params = (check.params.iter())
            .map(|(key, value)| (key.value.clone(), value.render(&lookup).unwrap_or_default()));
        Self {
            check: Check { params: Vec::new(), frames: Vec::new(), claim: None, ..check.clone() },
            text: marked::of(&check.text),
            params: params.collect(),
            is_http: (prepared.description_of(&check.kind))
                .is_some_and(|it| it.can(capability::HTTP_REQUESTS)),
            request: None,
            with: given,
        }
    }

    pub fn kind(&self) -> &Arc<str> {
        &self.check.kind.value
    }

    pub fn written(&self) -> WrittenCheck {
        WrittenCheck::new(&self.text, self.params.clone())
    }

    /// The step with another text and other parameters.
    pub fn rewritten(&self, written: WrittenCheck) -> Self {
        let WrittenCheck { text, params, .. } = written;
        Self { text, params, request: None, ..self.clone() }
    }

    /// The step as a means to an end. What it expects of the data may hold only once, so it is
    /// held to its outcome alone, unless it waits for that data.
    pub fn lenient(mut self) -> Self {
        let waits = self.check.repeats();
        self.check.expect.retain(|it| {
            !it.needs_before()
                && it.schema_file().is_none()
                && (waits || it.field().is_some_and(|field| OUTCOME_FIELDS.contains(&field)))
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

/// Marked values. They may stand in place of a name, but nothing can be worked out from a mark.
struct Inlined<F>(F);

impl<F: Fn(&str) -> Option<Value>> Variables for Inlined<F> {
    fn get(&self, name: &str) -> Result<Value, Unbound> {
        let is_plain = |value: &Value| !value.to_string().contains(marked::OPEN);
        self.0(name).filter(is_plain).ok_or_else(|| Unbound::new(name))
    }

    fn stand_in(&self, inside: &str) -> Option<Value> {
        self.0(inside).or_else(|| Some(marked::placeholder(inside).into()))
    }
}

/// One frame that gives each name what the nested ones would.
fn flatten(frames: &[Frame]) -> Map<String, Value> {
    let mut given = Map::new();
    for frame in frames {
        let outer = given.clone();
        let lookup = Inlined(|name: &str| outer.get(name).cloned());
        for (name, value) in frame.iter() {
            given.insert(name.clone(), value.render(&lookup).unwrap_or_default());
        }
    }
    given
}
