//! Follows a Hurl file's variables from entry to entry.
//!
//! The option `variable` sets one for the rest of the file, and a step's `vars` end with the step. So
//! one that never changes goes to the recipe, and any other is repeated on each step that uses it.

use std::collections::{HashMap, HashSet};
use std::num::IntErrorKind;

use serde_json::{Map, Value};
use uat_lang::check::typed;
use uat_lang::source::{Diagnostic, Origin, Source};

use super::syntax::{Entry, Template, placeholders, plain};
use crate::draft::{Case, Why};
use crate::names;
use crate::text::{self, Piece};

const NO_NULL: &str = "a recipe's `vars` cannot hold null";

#[derive(Default)]
pub struct Variables {
    /// Those of `--env`.
    pub given: Map<String, Value>,
    /// Those that the file sets once.
    pub fixed: Map<String, Value>,
    /// How often the file sets each, by an option or a capture.
    settings: HashMap<String, usize>,
    used: HashSet<String>,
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
        // By itself, a placeholder would keep its value's type.
        if let Some(other) = placeholders(written).find(|it| value == format!("{{{{{it}}}}}"))
            && !text::is_built_in(other)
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
    // Hurl takes the start of `007`, `1e3` or `nullable` for the value, and refuses the rest.
    let starts_as_one =
        text.strip_prefix('-').unwrap_or(text).starts_with(|it: char| it.is_ascii_digit())
            || ["true", "false", "null"].iter().any(|it| text.starts_with(it));
    match serde_json::from_str(text) {
        Ok(Value::Null) => Err(NO_NULL.into()),
        Ok(value @ Value::Bool(_)) => Ok(value),
        Ok(Value::Number(_))
            if text.parse::<i64>().is_err_and(|it| *it.kind() == IntErrorKind::NegOverflow) =>
        {
            Err("Hurl drops the sign of so large an integer".into())
        }
        Ok(Value::Number(_)) if !text.contains(['e', 'E']) => value_of(text),
        _ if starts_as_one => Err("Hurl refuses this value unless it is in double quotes".into()),
        _ => Ok(text.into()),
    }
}

fn value_of(text: &str) -> Result<Value, Why> {
    typed(text).map_err(|why| format!("this is a value {why}"))
}

/// Outside a Hurl file, `+7` and `007` are numbers too.
fn given_value(text: &str) -> Result<Value, Why> {
    if text.is_empty() {
        return Ok(text.into());
    }
    Ok(match value_of(text)? {
        Value::Null => return Err(NO_NULL.into()),
        Value::String(it) => text::literal(&it).into(),
        other => other,
    })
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
        let pair = pair.and_then(|(name, it)| Ok((names::variable(name), given_value(it)?)));
        variables.extend([pair.map_err(|why| Diagnostic::error(why).at(&origin))?]);
    }
    Ok(variables)
}
