//! Goes through a list of checks as its blocks say: leaves some out, and repeats others.
//!
//! It makes no check itself, so a run, a write check and chaos all follow one set of rules.

use std::ops::Range;

use serde_json::Value;
use uat_lang::check::{Condition, JsonTemplate};
use uat_lang::recipe::{Block, Check, Frame, Repeat, Section, free_in, sections};
use uat_lang::source::Located;
use uat_record::Reason;

use crate::scope::{Obstacle, Saved, Scope};

/// What the walk has come to. The places are those in its list.
pub enum Turn<'a> {
    /// The check is to be made, in these rounds of the flows around it: `item 2 of 5`.
    Due {
        at: usize,
        rounds: &'a [String],
    },
    LeftOut {
        body: Range<usize>,
        condition: &'a Located<Condition>,
    },
    /// A block could not be played, or did not come to its end.
    Stopped {
        body: Range<usize>,
        obstacle: Obstacle,
    },
}

/// What a walk does after a check that did not hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnFailure {
    Stop,
    GoOn,
}

/// `visit` says whether a check that is due held. The walk says whether all did, with no obstacle.
pub fn walk(
    checks: &[Check],
    on_failure: OnFailure,
    scope: &mut Scope,
    visit: &mut dyn FnMut(Turn<'_>, &mut Scope) -> bool,
) -> bool {
    Walk { checks, on_failure, scope, visit, rounds: Vec::new(), made: Vec::new() }
        .list(0..checks.len(), 0)
}

/// Sets a block's variables, and judges its condition. [`Scope::restore`] ends the block.
pub(super) fn enter(
    block: &Block,
    body: &[&[Check]],
    scope: &mut Scope,
) -> (Saved, Result<bool, Obstacle>) {
    let (saved, untouched) = (scope.save(block.locals(body)), scope.save(block.locals(&[])));
    let filled = scope.fill(&block.vars, &block.frames);
    let wanted = block.condition.as_ref().map_or(Ok(true), |it| holds(it, &block.frames, scope));
    // A variable may well have no value just where the condition is false.
    if wanted == Ok(false) {
        scope.restore(untouched);
        return (Saved::default(), wanted);
    }
    (saved, filled.and(wanted))
}

fn holds(
    condition: &Located<Condition>,
    frames: &[Frame],
    scope: &Scope,
) -> Result<bool, Obstacle> {
    condition.holds(&scope.under(frames)).map_err(|why| scope.obstacle(why, &condition.origin))
}

struct Walk<'a> {
    checks: &'a [Check],
    on_failure: OnFailure,
    scope: &'a mut Scope,
    visit: &'a mut dyn FnMut(Turn<'_>, &mut Scope) -> bool,
    rounds: Vec<String>,
    /// The checks that have been due, inside repeated flows.
    made: Vec<usize>,
}

impl Walk<'_> {
    fn list(&mut self, range: Range<usize>, depth: usize) -> bool {
        let mut held = true;
        for section in sections(self.checks, range, depth) {
            held &= match section {
                Section::Check(at) => {
                    self.made.extend((!self.rounds.is_empty()).then_some(at));
                    (self.visit)(Turn::Due { at, rounds: &self.rounds }, self.scope)
                }
                Section::Block(block, body) => self.block(block, body, depth + 1),
            };
            if !held && self.on_failure == OnFailure::Stop {
                break;
            }
        }
        held
    }

    fn block(&mut self, block: &Block, body: Range<usize>, depth: usize) -> bool {
        let checks = &self.checks[body.clone()];
        let captures = || checks.iter().flat_map(|it| it.captures_beyond(depth - 1));
        let (saved, entered) = enter(block, &[checks], self.scope);
        let played = match (entered, &block.condition, &block.repeat) {
            (Err(obstacle), ..) => Err(obstacle),
            (Ok(false), Some(condition), _) => {
                captures().for_each(|it| self.scope.leave_out(&it.name));
                (self.visit)(Turn::LeftOut { body: body.clone(), condition }, self.scope);
                Ok(true)
            }
            (.., None) => Ok(self.list(body.clone(), depth)),
            (.., Some(Repeat::Each { list, variable })) => {
                self.each(list, variable, &block.frames, &body, depth)
            }
            (.., Some(Repeat::Until { condition, max, frames })) => {
                self.until(condition, *max, frames, &body, depth)
            }
        };
        let held = played.unwrap_or_else(|obstacle| {
            (self.visit)(Turn::Stopped { body, obstacle }, self.scope);
            // As after a check that fails, no older value stands in for these.
            captures().for_each(|it| self.scope.capture(&it.name, None));
            false
        });
        self.scope.restore(saved);
        held
    }

    fn round(&mut self, name: String, body: &Range<usize>, depth: usize) -> bool {
        self.rounds.push(name);
        let held = self.list(body.clone(), depth);
        self.rounds.pop();
        held
    }

    fn each(
        &mut self,
        list: &Located<JsonTemplate>,
        variable: &str,
        frames: &[Frame],
        body: &Range<usize>,
        depth: usize,
    ) -> Result<bool, Obstacle> {
        let items = list.render(&self.scope.under(frames));
        let items = items.map_err(|why| self.scope.obstacle(why, &list.origin))?;
        let fails = |reason, why: &str| {
            Err(Obstacle::Failure(reason, format!("`each` at {} {why}", list.origin.place())))
        };
        let items = match items {
            Value::Array(items) if !items.is_empty() => items,
            Value::Array(_) => {
                return fails(Reason::Expectation, "has an empty list, so its flow was not played");
            }
            other => {
                let why = format!("needs a list, and has {}", type_name(&other));
                return fails(Reason::VerifierError, &why);
            }
        };
        let (count, mut held) = (items.len(), true);
        for (number, item) in (1..).zip(items) {
            self.scope.capture(variable, Some(item));
            held &= self.round(format!("item {number} of {count}"), body, depth);
            if !held && self.on_failure == OnFailure::Stop {
                break;
            }
        }
        Ok(held)
    }

    fn until(
        &mut self,
        condition: &Located<Condition>,
        max: u32,
        frames: &[Frame],
        body: &Range<usize>,
        depth: usize,
    ) -> Result<bool, Obstacle> {
        let names = free_in(frames, condition.names(), &condition.origin);
        for number in 1..=max {
            let first = self.made.len();
            if !self.round(format!("round {number}"), body, depth) {
                return Ok(false);
            }
            // A value from before the round, whose check `if` left out, shows nothing of this one.
            let mut made = self.made[first..].iter().map(|at| &self.checks[*at]);
            let is_fresh = made.any(|check| names.iter().any(|(name, _)| check.captures(name)));
            if is_fresh && holds(condition, frames, self.scope)? {
                return Ok(true);
            }
        }
        let (source, place) = (condition.source(), condition.origin.place());
        let rounds = uat_text::text::count(max as usize, "round");
        let why =
            format!("`{source}` at {place} did not hold after {rounds}; `max` sets that limit");
        Err(Obstacle::Failure(Reason::Expectation, why))
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
