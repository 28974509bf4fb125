//! Follows a Hurl file's variables from entry to entry.
//!
//! The option `variable` sets one for the rest of the file, and a step's `vars` end with the step. So
//! one that never changes goes to the recipe, and any other is repeated on each step that uses it.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};
use uat_lang::source::{Diagnostic, Origin, Source};

use super::syntax::{Entry, Template, placeholders, plain};
use crate::draft::{Case, Why};
use crate::names;
use crate::text::{self, Piece};

#[derive(Default)]
pub struct Variables {
    /// Those of `--env`.
    pub given: Map<String, Value>,
    /// Those that the file sets once.
    pub fixed: Map<String, Value>,
    /// Those that a comparison takes with their type, although `--var` can only give text.
    pub untyped: Vec<String>,
    /// How often the file sets each, by an option or a capture.
    settings: HashMap<String, usize>,
    used: HashSet<String>,
    /// The line of each capture so far.
    captured: HashMap<String, String>,
    carried: Map<String, Value>,
    /// Those of `carried` whose text would now give another value, each with its place.
    stale: HashMap<String, Origin>,
    places: HashMap<String, Origin>,
}

impl Variables {
    pub fn new(entries: &[Entry], given: Map<String, Value>) -> Self {
        let mut settings = HashMap::<String, usize>::new();
        for name in entries.iter().flat_map(defined_by) {
            *settings.entry(name).or_default() += 1;
        }
        Self { given, settings, ..Self::default() }
    }

    /// Takes in `name=value`.
    pub fn define(
        &mut self,
        written: &Template,
        origin: &Origin,
        case: &mut Case,
    ) -> Result<(), Why> {
        let (name, mut value) = definition(written)?;
        // By itself, a placeholder would keep its value's type. One from `--var` is text anyway.
        if let Some(other) = placeholders(written).find(|it| value == format!("{{{{{it}}}}}"))
            && (self.settings.contains_key(other) || self.given.contains_key(other))
        {
            value = format!("{{{{{other} text}}}}").into();
        }
        let is_fixed = |it: &str| self.fixed.contains_key(it) || !self.settings.contains_key(it);
        if self.settings.get(&name) == Some(&1)
            && !self.used.contains(&name)
            && placeholders(written).all(is_fixed)
        {
            self.fixed.insert(name, value);
            return Ok(());
        }
        if placeholders(written).any(|it| it == name) {
            return Err(format!("`{name}` is made from itself"));
        }
        self.changed(&name);
        self.places.insert(name.clone(), origin.clone());
        self.carried.insert(name.clone(), value.clone());
        case.vars.insert(name, value);
        Ok(())
    }

    pub fn capture(&mut self, name: &str, line: &str) {
        self.captured.insert(name.to_owned(), line.to_owned());
    }

    /// Gives a translated case the variables that it uses, and takes in its captures.
    pub fn settle(&mut self, case: &mut Case) {
        let mut wanted: HashSet<_> = case.uses().into_iter().collect();
        let mut vars = Vec::new();
        for (name, value) in self.carried.iter().rev() {
            if wanted.contains(name) {
                wanted.extend(text::variables_in(value.as_str().unwrap_or_default()));
                vars.push((name.clone(), value.clone()));
                if let Some(origin) = self.stale.get(name) {
                    let why = "a step's `vars` cannot keep this value for a later step";
                    case.leave(origin, &format!("{{{{{name}}}}}"), why);
                }
            }
        }
        let own = std::mem::take(&mut case.vars);
        let own = own.into_iter().filter(|(name, _)| !self.carried.contains_key(name));
        case.vars = vars.into_iter().rev().chain(own).collect();
        self.used.extend(wanted);
        self.changed("random.uuid");
        let lost = case.untranslated.iter().flat_map(|it| &it.sets);
        case.captures.iter().map(|it| &it.name).chain(lost).for_each(|name| self.changed(name));
    }

    fn changed(&mut self, name: &str) {
        self.carried.shift_remove(name);
        self.stale.remove(name);
        for (other, value) in &self.carried {
            let names = text::variables_in(value.as_str().unwrap_or_default());
            if let Some(origin) =
                self.places.get(other).filter(|_| names.iter().any(|it| it == name))
            {
                self.stale.insert(other.clone(), origin.clone());
            }
        }
    }

    /// The placeholder for a variable that is compared with its type.
    pub fn typed(&mut self, name: &str, as_number: bool) -> String {
        let is_outside = !self.settings.contains_key(name) && !self.given.contains_key(name);
        if is_outside && as_number {
            return format!("{{{{{name} number}}}}");
        }
        if is_outside && !self.untyped.iter().any(|it| it == name) {
            self.untyped.push(name.to_owned());
        }
        format!("{{{{{name}}}}}")
    }

    pub fn is_a_time(&self, name: &str) -> bool {
        let words = self.captured.get(name).map_or(name, String::as_str);
        let lower = words.to_lowercase();
        let value =
            [&self.carried, &self.fixed, &self.given].into_iter().find_map(|it| it.get(name));
        value.and_then(Value::as_str).is_some_and(super::jsonpath::has_a_time)
            || words.contains("At\"")
            || ["date", "time", "_at", "expir", "created", "modified"]
                .iter()
                .any(|it| lower.contains(it))
    }
}

/// The variables that an entry sets, by its options and its captures.
pub fn defined_by(entry: &Entry) -> impl Iterator<Item = String> {
    let options = entry.options.iter().map(|it| &it.value);
    let options = options.filter(|(name, _)| plain(name).as_deref() == Some("variable"));
    let defined =
        options.filter_map(|(_, it)| Some(text::join(it).ok()?.split_once('=')?.0.into()));
    let captures = entry.response.iter().flat_map(|it| &it.captures);
    defined
        .chain(captures.filter_map(|it| plain(&it.value.name)))
        .map(|it: String| names::variable(&it))
}

/// Reads `name=value`.
fn definition(written: &[Piece]) -> Result<(String, Value), Why> {
    let joined = text::join(written)?;
    let (name, value) = joined.split_once('=').ok_or("expected name=value")?;
    Ok((names::variable(name), typed_value(value.trim())?))
}

/// Hurl tells a value's type by how it is written.
fn typed_value(text: &str) -> Result<Value, Why> {
    if let Some(inside) = text.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        return Ok(inside.into());
    }
    match serde_json::from_str(text) {
        Ok(Value::Null) => Err("a recipe's `vars` cannot hold null".into()),
        Ok(value @ (Value::Bool(_) | Value::Number(_))) => Ok(value),
        _ => Ok(text.into()),
    }
}

/// Reads a file as Hurl's `--variables-file` does.
pub fn of_file(source: &std::sync::Arc<Source>) -> Result<Map<String, Value>, Diagnostic> {
    let (mut variables, mut at) = (Map::new(), 0);
    for line in source.text.split_inclusive('\n') {
        let origin =
            Origin { source: source.clone(), span: (at..at + line.trim_end().len()).into() };
        at += line.len();
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let pair = line.split_once('=').filter(|_| !line.starts_with(['{', '"']));
        let pair = pair.ok_or_else(|| "a Hurl file's --env has lines of name=value".to_owned());
        let pair = pair
            .and_then(|(name, it)| Ok((names::variable(name), typed_value(&text::literal(it))?)));
        variables.extend([pair.map_err(|why| Diagnostic::error(why).at(&origin))?]);
    }
    Ok(variables)
}
