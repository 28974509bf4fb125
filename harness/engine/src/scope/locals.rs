//! The `vars` of a recipe, a case or a flow, and why a variable may have no value.

use serde_json::Value;
use uat_lang::check::Unbound;
use uat_lang::recipe::{Case, Frame};
use uat_lang::source::Origin;
use uat_record::Reason;

use super::{Builtin, Scope};
use crate::project::Var;

/// Why something could not be played.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Obstacle {
    /// It needs this capture, whose check failed or was not reached. That has its own verdict.
    NotCaptured(String),
    /// It needs this capture, whose check an `if` left out.
    LeftOut(String),
    /// It needs this name, which nothing has tried to set.
    Unknown(String),
    Failure(Reason, String),
}

impl Obstacle {
    /// The reason and the rationale of a case that meets it.
    pub fn into_verdict(self) -> (Reason, String) {
        match self {
            Self::NotCaptured(name) => {
                (Reason::Blocked, format!("it needs `{name}`, which was not captured"))
            }
            Self::LeftOut(name) => {
                let why =
                    format!("it needs `{name}`, and `if` left out the check that captures it");
                (Reason::VerifierError, why)
            }
            Self::Unknown(name) => {
                (Reason::VerifierError, format!("it needs `{name}`, which has no value"))
            }
            Self::Failure(reason, why) => (reason, why),
        }
    }
}

/// The earlier state of some variables.
#[derive(Default)]
pub struct Saved(Vec<(String, Option<Slot>)>);

/// What a scope holds under the name of a capture or of one of its `vars`.
#[derive(Clone)]
pub(super) enum Slot {
    Filled(Value),
    /// The capture did not happen. This hides any older value.
    Missed,
    LeftOut,
}

impl Scope {
    /// Fills a recipe's `vars`. If that fails, so does each of its cases.
    pub fn begin_recipe(&mut self, vars: &Frame) {
        self.recipe_obstacle = self.fill(vars, &[]).err();
    }

    /// Why the recipe's `vars` could not be filled.
    pub fn recipe_obstacle(&self) -> Option<&Obstacle> {
        self.recipe_obstacle.as_ref()
    }

    /// Gives each of `vars` its value, in order, or that of `--var`. The error is the first.
    pub fn fill(&mut self, vars: &Frame, frames: &[Frame]) -> Result<(), Obstacle> {
        let mut filled = Ok(());
        for (name, template) in vars.iter() {
            let value = match self.context.project.vars.get(name) {
                // `--var count=3` over `count = 2` stays a number.
                Some(Var::Given(Value::String(text)))
                    if template.as_literal().is_some_and(|it| !it.is_string()) =>
                {
                    Ok(serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()))
                }
                Some(Var::Given(value)) => Ok(value.clone()),
                _ => template.render(&self.under(frames)),
            };
            match &value {
                Ok(value) if self.is_secret(name) => self.context.masker.add_value(value),
                Ok(value) => self.context.masker.add_url_passwords(value),
                Err(why) => filled = filled.and(Err(self.obstacle(why.clone(), &template.origin))),
            }
            self.capture(name, value.ok());
        }
        filled
    }

    pub fn save(&self, names: Vec<&str>) -> Saved {
        Saved(names.into_iter().map(|it| (it.to_owned(), self.captures.get(it).cloned())).collect())
    }

    pub fn restore(&mut self, saved: Saved) {
        for (name, slot) in saved.0 {
            self.captures.set(name, slot);
        }
    }

    /// Notes that `if` left out a check that captures `name`. An older value stays.
    pub fn leave_out(&mut self, name: &str) {
        if !self.captures.contains(name) && self.get(name).is_none() {
            self.captures.insert(name.to_owned(), Slot::LeftOut);
        }
    }

    /// Notes that the captures of these cases did not happen, where nothing else has their names.
    /// Braces that open with one are then not taken for text.
    pub fn miss_captures_of<'a>(&mut self, cases: impl IntoIterator<Item = &'a Case>) {
        let checks = cases.into_iter().flat_map(Case::checks);
        for capturing in checks.flat_map(|it| it.captures_beyond(0)) {
            if !self.declares(&capturing.name) {
                self.capture(&capturing.name, None);
            }
        }
    }

    /// What stands behind a placeholder or a condition, written at `origin`, that has no value.
    pub fn obstacle(&self, Unbound { name, cause }: Unbound, origin: &Origin) -> Obstacle {
        let why = match (cause, self.captures.get(&name), Builtin::parse(&name)) {
            (Some(cause), ..) => cause,
            (None, Some(Slot::LeftOut), _) => return Obstacle::LeftOut(name),
            (None, Some(_), _) => return Obstacle::NotCaptured(name),
            (None, None, Some(Builtin::Env(variable))) => {
                format!("the environment variable {variable} is not set")
            }
            (None, None, _) => return Obstacle::Unknown(name),
        };
        Obstacle::Failure(Reason::VerifierError, format!("{why} ({})", origin.place()))
    }
}
