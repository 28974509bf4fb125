//! Postman's variables in their four scopes, and the recipe's variables that stand for them.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value as Json};

use super::claim::Subject;
use super::value::{Value, unknown};
use crate::draft::Why;
use crate::names;
use crate::text::{self, Piece};

/// How many values may be filled in for one text, since they can name each other.
const MAX_FILLS: usize = 200;

/// Each hides those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Global,
    Collection,
    Environment,
    Local,
}

#[derive(Debug, Clone)]
enum Binding {
    /// As a file has it. It becomes one of the recipe's `vars` when it is first used.
    Written {
        value: Json,
        is_secret: bool,
    },
    Ours(String),
    /// A capture that Postman turns into a string, and we do not.
    Stringified(String),
    /// Text that has captures in it, so that no `vars` can hold it.
    Inline(Vec<Piece>),
    /// The capture that it stood for has been made again.
    Lost,
}

#[derive(Debug, Clone, Default)]
pub struct Variables {
    bindings: HashMap<String, [Option<Binding>; 4]>,
    /// The recipe's `vars`.
    pub declared: Map<String, Json>,
    pub secret: Vec<String>,
    /// The names that some script sets.
    pub scripted: HashSet<String>,
    /// Ours that a script compares by identity, which no list or object passes.
    pub scalars: HashSet<String>,
    /// Postman's name for each of ours.
    owners: HashMap<String, String>,
    captured: HashSet<String>,
    /// What the script under way has captured. A placeholder of its check has the earlier value.
    fresh: HashMap<String, Subject>,
}

impl Variables {
    pub fn define(&mut self, scope: Scope, name: &str, value: Json, is_secret: bool) {
        self.bind(scope, name, Some(Binding::Written { value, is_secret }));
    }

    pub(super) fn unset(&mut self, scope: Scope, name: &str) {
        self.bind(scope, name, None);
    }

    fn bind(&mut self, scope: Scope, name: &str, binding: Option<Binding>) {
        self.bindings.entry(name.into()).or_default()[scope as usize] = binding;
    }

    pub fn end_request(&mut self) {
        self.fresh.clear();
    }

    /// A request's text, as a string of a recipe.
    pub fn template(&mut self, written: &str) -> Result<String, Why> {
        text::join(&self.pieces(written)?)
    }

    pub fn pieces(&mut self, written: &str) -> Result<Vec<Piece>, Why> {
        let pieces = self.fill(written, &mut 0)?;
        if uses(&pieces).any(|it| self.fresh.contains_key(&it)) { unknown() } else { Ok(pieces) }
    }

    fn fill(&mut self, written: &str, fills: &mut usize) -> Result<Vec<Piece>, Why> {
        let mut pieces = Vec::new();
        for piece in text::split(written, |inside| Ok(inside.into()))? {
            let Piece::Placeholder(name) = piece else {
                pieces.push(piece);
                continue;
            };
            match self.visible(&name) {
                Some((_, Binding::Ours(it) | Binding::Stringified(it))) => {
                    pieces.push(Piece::Placeholder(it));
                }
                Some((_, Binding::Inline(inline))) => pieces.extend(inline),
                Some((scope, Binding::Written { value, is_secret })) => {
                    pieces.extend(self.written(scope, &name, value, is_secret, fills)?);
                }
                Some((_, Binding::Lost)) => return Err(lost(&name)),
                None if name == "$randomBoolean" => pieces.push(Piece::Text("true".into())),
                None => pieces.push(Piece::Placeholder(self.outside(&name)?)),
            }
        }
        Ok(pieces)
    }

    fn visible(&self, name: &str) -> Option<(usize, Binding)> {
        let scopes = self.bindings.get(name)?.iter().enumerate();
        scopes.rev().find_map(|(scope, it)| Some((scope, it.clone()?)))
    }

    /// A dynamic variable, or one that is left for `--var`.
    fn outside(&mut self, name: &str) -> Result<String, Why> {
        let ours = text::placeholder(name)?;
        if self.captured.contains(&ours) || self.declared.contains_key(&ours) {
            return Err(format!("`{name}` has no value here"));
        }
        self.owners.entry(ours.clone()).or_insert_with(|| name.into());
        Ok(ours)
    }

    /// Postman fills a value's own placeholders at each use, and a recipe only once.
    fn written(
        &mut self,
        scope: usize,
        name: &str,
        value: Json,
        is_secret: bool,
        fills: &mut usize,
    ) -> Result<Vec<Piece>, Why> {
        *fills += usize::from(value.as_str().is_some_and(|it| it.contains("{{")));
        let value = match value {
            _ if *fills > MAX_FILLS => return Err(format!("`{name}` is defined through itself")),
            Json::String(written) => {
                let pieces = self.fill(&written, fills)?;
                let changes =
                    |it: String| self.owners.get(&it).is_some_and(|it| self.scripted.contains(it));
                if is_random(&pieces) || uses(&pieces).any(changes) {
                    return Ok(pieces);
                }
                text::join(&pieces)?.into()
            }
            Json::Bool(_) | Json::Number(_) => value,
            _ => return Err(format!("`{name}` is no text, number or boolean")),
        };
        let ours = self.declare(name, value);
        self.secret.extend(is_secret.then(|| ours.clone()));
        self.bindings.entry(name.into()).or_default()[scope] = Some(Binding::Ours(ours.clone()));
        Ok(vec![Piece::Placeholder(ours)])
    }

    fn unused_name(&mut self, name: &str) -> String {
        let plain = names::variable(name);
        let (mut ours, mut number) = (plain.clone(), 1);
        while self.owners.contains_key(&ours) {
            number += 1;
            ours = format!("{plain}_{number}");
        }
        self.owners.insert(ours.clone(), name.into());
        ours
    }

    fn declare(&mut self, name: &str, value: Json) -> String {
        let ours = self.unused_name(name);
        self.declared.insert(ours.clone(), value);
        ours
    }

    /// `Local` sees every scope, as `pm.variables` does.
    pub(super) fn get(&mut self, scope: Scope, name: &str) -> Result<Value, Why> {
        let own = self.bindings.get(name).and_then(|it| it[scope as usize].clone());
        let found = if scope == Scope::Local {
            self.visible(name)
        } else {
            own.map(|it| (scope as usize, it))
        };
        match found {
            None if self.visible(name).is_none() => self.outside(name).map(Value::Unset),
            None => Err(format!("`{name}` is in another scope")),
            Some((_, Binding::Ours(it))) => {
                Ok(self.fresh.get(&it).cloned().map_or(Value::Variable(it), Value::Subject))
            }
            Some((_, Binding::Stringified(it))) if !self.fresh.contains_key(&it) => {
                Ok(Value::Variable(format!("{it} text")))
            }
            Some((_, Binding::Inline(pieces))) => Ok(Value::text(pieces)),
            // A script gets the braces as they are.
            Some((scope, Binding::Written { value, is_secret }))
                if !value.to_string().contains("{{") =>
            {
                match &self.written(scope, name, value, is_secret, &mut 0)?[..] {
                    [Piece::Placeholder(it)] => Ok(Value::Variable(it.clone())),
                    _ => unknown(),
                }
            }
            Some((_, Binding::Lost)) => Err(lost(name)),
            Some(_) => unknown(),
        }
    }

    /// A value that is drawn at random is drawn once, however often the script uses it.
    pub(super) fn pin(&mut self, name: &str, value: Value) -> Result<Value, Why> {
        match &value {
            Value::Text(pieces) if is_random(pieces) => {
                if uses(pieces).any(|it| self.captured.contains(&it)) {
                    return unknown();
                }
                Ok(Value::Variable(self.declare(name, text::join(pieces)?.into())))
            }
            _ => Ok(value),
        }
    }

    /// Sets a value that does not come from the response. Each new one gets a new name.
    pub(super) fn assign(
        &mut self,
        scope: Scope,
        name: &str,
        value: &Value,
        as_text: bool,
    ) -> Result<(), Why> {
        let pieces = value.pieces()?;
        let binding = if uses(&pieces).any(|it| self.captured.contains(&it)) {
            if is_random(&pieces) {
                return unknown();
            }
            Binding::Inline(pieces)
        } else {
            let plain = match value {
                Value::Literal(Json::String(it)) if it.contains("{{") => {
                    self.define(scope, name, (&**it).into(), false);
                    return Ok(());
                }
                Value::Literal(it @ (Json::Number(_) | Json::Bool(_))) if !as_text => it.clone(),
                Value::Literal(Json::Null) => return unknown(),
                _ => text::join(&pieces)?.into(),
            };
            let is_same = |ours: &String| {
                !self.captured.contains(ours)
                    && self.declared.get(ours) == Some(&plain)
                    && !is_random(&pieces)
            };
            match (value, self.visible(name)) {
                (_, Some((_, Binding::Ours(ours)))) if is_same(&ours) => Binding::Ours(ours),
                (Value::Variable(it), _) if *it == names::variable(name) => {
                    Binding::Ours(it.clone())
                }
                _ => Binding::Ours(self.declare(name, plain)),
            }
        };
        self.bind(scope, name, Some(binding));
        Ok(())
    }

    /// The name to capture it as. Without a subject, an untranslated statement sets it.
    pub(super) fn capture(
        &mut self,
        scope: Scope,
        name: &str,
        subject: Option<&Subject>,
        as_text: bool,
    ) -> String {
        let plain = names::variable(name);
        let is_hidden = self.visible(name).is_some_and(|(it, _)| it > scope as usize);
        let is_free = self.owners.get(&plain).is_none_or(|it| it == name);
        let ours =
            if is_free && !is_hidden { plain } else { self.unused_name(&format!("{name}_new")) };
        self.owners.insert(ours.clone(), name.into());
        for binding in self.bindings.values_mut().flatten().flatten() {
            let is_stale = match &*binding {
                Binding::Ours(it) | Binding::Stringified(it) => *it == ours,
                Binding::Inline(pieces) => uses(pieces).any(|it| it == ours),
                Binding::Written { .. } | Binding::Lost => false,
            };
            if is_stale {
                *binding = Binding::Lost;
            }
        }
        let binding = if as_text { Binding::Stringified } else { Binding::Ours };
        self.bind(scope, name, Some(binding(ours.clone())));
        self.captured.insert(ours.clone());
        self.fresh.extend(subject.map(|it| (ours.clone(), it.clone())));
        ours
    }
}

fn lost(name: &str) -> Why {
    format!("`{name}` holds a value that has been captured again since")
}

/// The variables of ours that the pieces take.
fn uses(pieces: &[Piece]) -> impl Iterator<Item = String> {
    pieces.iter().flat_map(|it| match it {
        Piece::Placeholder(inside) => text::variables_in(&format!("{{{{{inside}}}}}")),
        Piece::Text(_) => Vec::new(),
    })
}

fn is_random(pieces: &[Piece]) -> bool {
    pieces
        .iter()
        .any(|it| matches!(it, Piece::Placeholder(inside) if inside.starts_with("random.")))
}
