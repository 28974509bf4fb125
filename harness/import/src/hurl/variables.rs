//! Follows a Hurl file's variables from entry to entry.
//!
//! The option `variable` sets one for the rest of the file, and a step's `vars` end with the step. So
//! one that never changes goes to the recipe, and any other is repeated on each step that uses it.

use std::collections::{HashMap, HashSet};
use std::num::IntErrorKind;

use serde_json::{Map, Number, Value};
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
    /// The captures so far.
    captured: HashSet<String>,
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

    pub fn capture(&mut self, name: &str) {
        self.captured.insert(name.to_owned());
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
    pub fn typed(&self, name: &str, as_number: bool) -> String {
        let is_own = self.captured.contains(name)
            || self.carried.contains_key(name)
            || self.fixed.contains_key(name);
        let was_quoted =
            |it: &Value| it.as_str().is_some_and(|text| typed(text).as_ref() != Ok(it));
        // `--var` gives text, where Hurl tells a type by the spelling.
        let function = match as_number {
            _ if is_own || name.contains('.') || self.given.get(name).is_some_and(was_quoted) => "",
            true => " number",
            false => " typed",
        };
        format!("{{{{{name}{function}}}}}")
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
        Ok(Value::Number(_)) if !text.contains(['e', 'E']) => number(text),
        _ if starts_as_one => Err("Hurl refuses this value unless it is in double quotes".into()),
        _ => Ok(text.into()),
    }
}

/// A number as Hurl writes it in a text: 007 is 7, 1.50 is 1.5, and 1e3 is 1000.0.
fn number(text: &str) -> Result<Value, Why> {
    let written = match (text.parse::<i64>(), text.parse::<f64>()) {
        (Ok(integer), _) => integer.to_string(),
        (_, Ok(float)) if !text.bytes().all(|it| it.is_ascii_digit()) => {
            let digits = float.to_string();
            if digits.contains('.') { digits } else { digits + ".0" }
        }
        _ => text.into(),
    };
    let number = written.parse::<Number>().map(Value::Number);
    number.map_err(|_| {
        "a recipe cannot hold this number as Hurl does; put a string in double quotes".into()
    })
}

/// Outside a Hurl file, `+7` and `007` are numbers too.
fn given_value(text: &str) -> Result<Value, Why> {
    match typed(text) {
        _ if text.is_empty() => Ok(text.into()),
        Ok(Value::Null) => Err(NO_NULL.into()),
        Ok(Value::String(it)) => Ok(text::literal(&it).into()),
        Ok(Value::Number(_)) => number(text),
        other => other.map_err(|why| format!("this is a value {why}")),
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
        let pair = pair.and_then(|(name, it)| Ok((names::variable(name), given_value(it)?)));
        variables.extend([pair.map_err(|why| Diagnostic::error(why).at(&origin))?]);
    }
    Ok(variables)
}
