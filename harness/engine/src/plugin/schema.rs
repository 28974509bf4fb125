//! Checks a verifier's settings, or a check's parameters, against the plugin's JSON Schema.

use std::collections::{HashSet, VecDeque};
use std::sync::OnceLock;

use indexmap::IndexSet;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use regex::Regex;
use serde_json::{Map, Value};
use uat_lang::check::{JsonTemplate, NO_VARIABLES, did_you_mean, standing_in};
use uat_lang::recipe::RESERVED_KEYS;
use uat_lang::source::{Diagnostic, Diagnostics, Located, Origin};

use crate::project::PROCESS_KEYS;

/// Stands for a placeholder, whose value is not known yet.
const UNKNOWN: &str = "\u{0}unknown";

/// The keys that a plugin takes. Without a schema, it takes none.
#[derive(Debug)]
pub struct KeySchema {
    schema: Option<Value>,
    keys: Keys,
    /// `parameter` or `setting`.
    noun: &'static str,
    /// The harness's own keys in the same table, which an unknown key may be a misspelling of.
    neighbours: &'static [&'static str],
    /// Compiling takes a few milliseconds, which a run of plain checks is spared.
    validator: OnceLock<Result<Validator, String>>,
}

impl KeySchema {
    pub fn parameters(schema: Option<Value>) -> Self {
        let neighbours = &[
            "kind", "text", "expect", "capture", "secret", "timeout", "within", "holds", "use",
            "with", "if", "retry",
        ];
        Self::new(schema, "parameter", neighbours)
    }

    pub fn settings(schema: Option<Value>) -> Self {
        Self::new(schema, "setting", &["plugin", "command"])
    }

    pub fn service_settings(schema: Option<Value>) -> Self {
        Self::new(schema, "setting", &PROCESS_KEYS)
    }

    fn new(schema: Option<Value>, noun: &'static str, neighbours: &'static [&'static str]) -> Self {
        let keys = schema.as_ref().map(Keys::of).unwrap_or_default();
        Self { schema, keys, noun, neighbours, validator: OnceLock::new() }
    }

    /// What the plugin's author got wrong, if anything.
    pub(super) fn flaw(&self) -> Option<String> {
        let noun = self.noun;
        if let Err(error) = self.validator(self.schema.as_ref()?) {
            return Some(format!("the schema of its {noun}s is broken: {error}"));
        }
        let taken = |key: &&str| self.neighbours.contains(key) || RESERVED_KEYS.contains(key);
        let key = self.properties().find(taken)?;
        Some(format!("`{key}` is one of uat's own keys, and cannot be a {noun}"))
    }

    fn validator(&self, schema: &Value) -> &Result<Validator, String> {
        self.validator
            .get_or_init(|| jsonschema::validator_for(schema).map_err(|it| it.to_string()))
    }

    /// Checks the keys given to the verifier `kind` in the table at `origin`.
    pub fn check(
        &self,
        kind: &str,
        given: &[(Located<String>, JsonTemplate)],
        origin: &Origin,
        found: &mut Diagnostics,
    ) {
        let noun = self.noun;
        let mut sample = Map::new();
        for (key, value) in given {
            if self.takes(key) {
                sample.insert(
                    key.value.clone(),
                    value
                        .render(&standing_in(NO_VARIABLES, |_| UNKNOWN.into()))
                        .unwrap_or_default(),
                );
            } else {
                let error = Diagnostic::error(format!(
                    "unknown key `{}`: it is not a {noun} of `{kind}`",
                    key.value
                ));
                found.push(error.at(&key.origin).help(self.suggestion(key, kind)));
            }
        }
        let Some(schema) = &self.schema else { return };
        if sample.is_empty() && !self.keys.some_required {
            return;
        }
        let validator = match self.validator(schema) {
            Ok(validator) => validator,
            Err(error) => {
                let message = format!(
                    "the plugin behind `{kind}` has a broken schema for its {noun}s: {error}"
                );
                return found.push(Diagnostic::error(message));
            }
        };
        let sample = Value::Object(sample);
        for error in validator.iter_errors(&sample) {
            let path = error.instance_path().as_str();
            let is_choice = is_choice(&error);
            if (is_choice || !path.is_empty()) && sample.pointer(path).is_some_and(is_unknown) {
                continue;
            }
            let top = path.split('/').nth(1).unwrap_or_default();
            let key = given.iter().map(|(key, _)| key).find(|key| key.value == top);
            let subject = key.map_or(format!("{noun}s"), |_| {
                format!("{noun} `{}`", path[1..].replace('/', "."))
            });
            let (cause, help) = if is_choice {
                (
                    "the value has none of the forms that it takes".to_owned(),
                    forms(schema, error.schema_path().as_str()),
                )
            } else {
                (error.masked_with("the value").to_string(), None)
            };
            let error = Diagnostic::error(format!("the {subject} of `{kind}`: {cause}"));
            found.push(error.at(key.map_or(origin, |key| &key.origin)).maybe_help(help));
        }
    }

    /// Holds keys to the schema once their placeholders are filled. A variable from the command line
    /// or the environment is always text, so `"false"` and `"3"` count as what they spell where the
    /// schema wants that, and the other way round.
    pub fn fit(&self, kind: &str, filled: &mut Value) -> Result<(), String> {
        let is_empty = filled.as_object().is_some_and(Map::is_empty);
        let Some(schema) = self.schema.as_ref().filter(|_| !is_empty) else { return Ok(()) };
        // A broken schema was reported before the run.
        let Ok(validator) = self.validator(schema) else { return Ok(()) };
        let mistyped = |error: &ValidationError| {
            is_choice(error)
                || matches!(
                    error.kind(),
                    ValidationErrorKind::Type { .. } | ValidationErrorKind::Enum { .. }
                )
        };
        let paths = validator.iter_errors(filled).filter(mistyped);
        let paths: HashSet<_> = paths.map(|it| it.instance_path().to_string()).collect();
        for path in paths {
            filled.pointer_mut(&path).into_iter().for_each(respell);
        }
        let Some(error) = validator.iter_errors(filled).next() else { return Ok(()) };
        let subject = match error.instance_path().as_str().get(1..) {
            Some(path) => format!("{} `{}`", self.noun, path.replace('/', ".")),
            None => format!("{}s", self.noun),
        };
        Err(format!("the {subject} of `{kind}`, once filled: {}", error.masked_with("the value")))
    }

    /// Whether it takes keys that it does not list.
    pub fn is_open(&self) -> bool {
        self.keys.open || !self.keys.patterns.is_empty()
    }

    pub fn properties(&self) -> impl Iterator<Item = &str> {
        self.keys.listed.iter().map(String::as_str)
    }

    /// A misspelt `expect` must not slip through as a parameter, so a schema takes unlisted keys
    /// only where it says so, and never that one.
    fn takes(&self, key: &str) -> bool {
        let Keys { listed, patterns, open, .. } = &self.keys;
        let misspelt = self.neighbours.contains(&"expect")
            && strsim::osa_distance(&key.to_lowercase(), "expect") <= 1;
        listed.iter().any(|it| it == key)
            || !misspelt && (*open || patterns.iter().any(|it| it.is_match(key)))
    }

    fn suggestion(&self, key: &str, kind: &str) -> String {
        if self.neighbours.contains(&"use") && ["each", "until", "vars", "known_bug"].contains(&key)
        {
            let place = match key {
                "until" => "beside `use`",
                "known_bug" => "on the step or story",
                _ => "on the step or story, or beside `use`",
            };
            return format!("`{key}` goes {place}");
        }
        did_you_mean(key, self.properties().chain(self.neighbours.iter().copied())).unwrap_or_else(
            || match self.properties().collect::<Vec<_>>().join(", ").as_str() {
                "" => format!("`{kind}` takes no {}s", self.noun),
                all => format!("the {}s of `{kind}` are {all}", self.noun),
            },
        )
    }
}

/// What a schema says about an object's own keys, in any of its branches.
#[derive(Debug, Default)]
struct Keys {
    listed: IndexSet<String>,
    patterns: Vec<Regex>,
    /// It says that it takes other keys too.
    open: bool,
    some_required: bool,
}

impl Keys {
    fn of(root: &Value) -> Self {
        let mut keys = Self::default();
        let mut followed = HashSet::new();
        let mut branches = VecDeque::from([root]);
        while let Some(schema) = branches.pop_front() {
            let names = |word| schema[word].as_object().into_iter().flat_map(Map::keys);
            keys.listed.extend(names("properties").cloned());
            keys.patterns.extend(names("patternProperties").filter_map(|it| Regex::new(it).ok()));
            keys.open |= ["additionalProperties", "unevaluatedProperties"]
                .iter()
                .any(|word| schema.get(word).is_some_and(|it| *it != false));
            keys.some_required |= schema.get("required").is_some();

            let lists = ["allOf", "anyOf", "oneOf"].map(|word| schema[word].as_array());
            branches.extend(lists.into_iter().flatten().flatten());
            branches.extend(["then", "else"].iter().filter_map(|word| schema.get(word)));
            let pointer = schema["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
            let pointer = pointer.filter(|it| followed.insert(*it));
            branches.extend(pointer.and_then(|it| root.pointer(it)));
        }
        keys
    }
}

/// Names the forms of the `anyOf` or `oneOf` at `pointer`: by its description, or else one by one.
fn forms(root: &Value, pointer: &str) -> Option<String> {
    let (owner, _) = pointer.rsplit_once('/')?;
    if let Some(description) = root.pointer(owner)?["description"].as_str() {
        return Some(format!("it must be {description}"));
    }
    let mut named = Vec::new();
    name_forms(root.pointer(owner)?, root, 0, &mut named);
    (!named.is_empty()).then(|| format!("write {}", named.join(", or ")))
}

fn name_forms(schema: &Value, root: &Value, depth: usize, named: &mut Vec<String>) {
    const DEEPEST: usize = 8;
    let target = schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?));
    let choices = ["anyOf", "oneOf"].into_iter().filter_map(|it| schema[it].as_array()).flatten();
    if depth > DEEPEST {
        return;
    }
    for inner in target.into_iter().chain(choices) {
        name_forms(inner, root, depth + 1, named);
    }
    let keys: Vec<_> =
        schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let types =
        schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    if !keys.is_empty() {
        named.push(format!("{{ {} = … }}", keys.join(" = …, ")));
    } else if let Some(value) = schema.get("const") {
        named.push(value.to_string());
    } else {
        let types = types.iter().filter_map(Value::as_str).filter(|it| *it != "null");
        named.extend(types.map(|it| match it {
            "object" => "a table".to_owned(),
            "array" => "a list".to_owned(),
            "integer" => "an integer".to_owned(),
            other => format!("a {other}"),
        }));
    }
}

fn is_choice(error: &ValidationError) -> bool {
    matches!(
        error.kind(),
        ValidationErrorKind::AnyOf { .. } | ValidationErrorKind::OneOfNotValid { .. }
    )
}

/// Turns text into the number or the boolean that it spells, and those into their text.
fn respell(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Ok(spelt @ (Value::Bool(_) | Value::Number(_))) = serde_json::from_str(text) {
                *value = spelt;
            }
        }
        Value::Bool(_) | Value::Number(_) => *value = value.to_string().into(),
        _ => {}
    }
}

fn is_unknown(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(UNKNOWN),
        Value::Array(items) => items.iter().any(is_unknown),
        Value::Object(entries) => {
            entries.iter().any(|(key, value)| key.contains(UNKNOWN) || is_unknown(value))
        }
        _ => false,
    }
}
