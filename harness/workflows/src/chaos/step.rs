//! A check in a form that can be changed, played and written out as part of a recipe.

use std::sync::Arc;

use serde_json::{Map, Value};
use uat_engine::plan::Prepared;
use uat_engine::project::Var;
use uat_lang::check::{
    Expectation, JsonTemplate, Masker, NO_VARIABLES, Template, Unbound, Variables,
};
use uat_lang::recipe::{Case, Check, Frame, free_in};
use uat_lang::source::Located;
use uat_plugin_api::capability;
use uat_plugin_api::request::{HttpRequest, WrittenCheck};

use super::marked::{self, marking};

/// The fields of an observation that say how a check came out, as against what it found.
const OUTCOME_FIELDS: [&str; 3] = ["status", "exit_code", "error"];

/// All of its texts are [`marked`].
#[derive(Debug, Clone)]
pub struct Step {
    /// All but the text and the parameters, whose own are unused.
    pub check: Check,
    pub text: String,
    pub params: Map<String, Value>,
    /// The values that `each` and `with` give it.
    pub with: Map<String, Value>,
    /// Its plugin makes HTTP requests, gives them as data, and keeps to the allowed hosts.
    pub is_http: bool,
    /// What it sends, once the plugin has been asked.
    pub request: Option<Arc<HttpRequest>>,
    /// Its case has `known_bug`.
    pub known_bug: bool,
    /// The placeholders of the files that it sends.
    in_files: Vec<String>,
}

impl Step {
    /// The step for one of the checks of `case`.
    pub fn new(check: &Check, case: &Case, prepared: &Prepared) -> Self {
        let check = check.inside(&case.block);
        let project = &prepared.project;
        let is_secret = |name: &str| project.file.secrets.0.iter().any(|it| it.value == name);
        let given = flatten(&check.frames, &prepared.masker);
        // A secret is known by its name, and a name that is kept must not hide another's meaning.
        let can_inline = |name: &str, value: &Value| {
            !is_secret(name) && !template(value).names().iter().any(|it| given.contains_key(*it))
        };
        let blocks = check.blocks.iter().rev().map(|block| &block.vars);
        let vars = blocks.chain([&case.recipe_vars]).flat_map(|vars| vars.iter());
        let own = |name: &str| vars.clone().find(|(key, _)| key == name).map(|(_, value)| value);
        let inlined = |name: &str| match (given.get(name), project.vars.get(name)) {
            (Some(value), _) => can_inline(name, value).then(|| value.clone()),
            // One with a placeholder is filled only once, so it has to stay a variable.
            (None, None | Some(Var::Declared(_))) if let Some(own) = own(name) => {
                own.as_literal().filter(|it| it.is_object() && can_inline(name, it)).cloned()
            }
            // The fields of a body under [vars] are inputs like any other.
            (None, Some(Var::Declared(declared))) => (declared.render(&marking(NO_VARIABLES)).ok())
                .filter(|value| value.is_object() && can_inline(name, value)),
            _ => None,
        };
        let lookup = Inlined(inlined, &prepared.masker);
        let params = (check.params.iter())
            .map(|(key, value)| (key.value.clone(), value.render(&lookup).unwrap_or_default()));
        let params = params.collect();
        let files = prepared.templates_of(&check).into_iter().flatten();
        let in_files = files.flat_map(|it| it.names().map(String::from).collect::<Vec<_>>());
        Self {
            check: Check { params: Box::default(), claim: None, ..check.clone() },
            text: marked::of(&check.text),
            params,
            known_bug: case.known_bug.is_some(),
            in_files: in_files.collect(),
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
        let kept = self.check.expect.into_iter().filter(|it| {
            !it.needs_before()
                && it.schema_file().is_none()
                && (waits || it.field().is_some_and(|field| OUTCOME_FIELDS.contains(&field)))
        });
        self.check.expect = kept.collect();
        self
    }

    /// The step, made once and held to these expectations alone.
    pub fn expecting(mut self, lines: &[impl AsRef<str>]) -> Self {
        let parsed = lines.iter().filter_map(|line| Expectation::parse(line.as_ref()).ok());
        self.check.expect = parsed.map(|it| self.locate(it)).collect();
        (self.check.within, self.check.retry, self.check.holds) = (None, None, None);
        self
    }

    pub fn captures(&self, name: &str) -> bool {
        self.check.captures(name)
    }

    /// The variables that it needs from outside.
    pub fn needs(&self) -> Vec<String> {
        let check = self.to_check();
        let free = free_in(&check.frames, self.names_in(&check), &check.origin);
        let around = check.blocks.iter().flat_map(|block| block.needs());
        let free = free.into_iter().map(|(name, _)| name);
        free.chain(around).chain(check.setting_names()).map(String::from).collect()
    }

    /// The variables that `check`, which is this step's, and its files name.
    pub fn names_in<'a>(&'a self, check: &'a Check) -> Vec<&'a str> {
        check
            .names()
            .map(|(name, _)| name)
            .chain(self.in_files.iter().map(String::as_str))
            .collect()
    }

    pub fn to_check(&self) -> Check {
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

/// Marked values. They may stand in place of a name, but nothing can be worked out from a mark, and
/// nothing may be from a secret, which a finding's recipe would then spell out.
struct Inlined<'a, F>(F, &'a Masker);

impl<F: Fn(&str) -> Option<Value>> Variables for Inlined<'_, F> {
    fn get(&self, name: &str) -> Result<Value, Unbound> {
        let is_plain = |value: &Value| {
            let text = value.to_string();
            !text.contains(marked::OPEN) && self.1.mask(&text) == text
        };
        self.0(name).filter(is_plain).ok_or_else(|| Unbound::new(name))
    }

    fn stand_in(&self, inside: &str) -> Option<Value> {
        self.0(inside).or_else(|| Some(marked::placeholder(inside).into()))
    }
}

/// One frame that gives each name what the nested ones would.
fn flatten(frames: &[Frame], masker: &Masker) -> Map<String, Value> {
    let mut given = Map::new();
    for frame in frames {
        let outer = given.clone();
        let lookup = Inlined(|name: &str| outer.get(name).cloned(), masker);
        for (name, value) in frame.iter() {
            given.insert(name.clone(), value.render(&lookup).unwrap_or_default());
        }
    }
    given
}
