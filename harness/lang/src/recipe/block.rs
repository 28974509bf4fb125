//! What makes some checks of a list conditional or repeated, or gives them variables of their own.
//!
//! A list of checks stays flat, so that it can be read without being played. Each check names the
//! blocks that it lies in, and neighbours that name the same one are played as its body.

use std::ops::Range;
use std::sync::Arc;

use super::{Check, Frame};
use crate::check::{Condition, JsonTemplate};
use crate::source::{Located, Origin};

/// The keys of a case, a check or a use of a flow that act only when it is played.
#[derive(Debug, Clone)]
pub struct Block {
    /// The variables of `each` and `with` around it, outermost first.
    pub frames: Vec<Frame>,
    /// Filled once, in order, before the condition is judged.
    pub vars: Frame,
    pub condition: Option<Located<Condition>>,
    pub repeat: Option<Repeat>,
    pub renames: Vec<Rename>,
}

#[derive(Debug, Clone)]
pub enum Repeat {
    /// Once for each item, which is kept in `variable`. A frame of the body gives that as `item`.
    Each { list: Located<JsonTemplate>, variable: String },
    /// The condition sees `frames`, which include the use's own `with`.
    Until { condition: Located<Condition>, max: u32, frames: Vec<Frame> },
}

/// A flow's capture that comes back under another name, or as a secret.
///
/// The check that captures `from` has a copy of that capture, called `name`.
#[derive(Debug, Clone)]
pub struct Rename {
    pub name: Located<String>,
    pub from: Located<String>,
    pub secret: bool,
}

impl Block {
    /// One that does nothing but set `vars`.
    pub fn with_vars(vars: Frame) -> Self {
        Self { frames: Vec::new(), vars, condition: None, repeat: None, renames: Vec::new() }
    }

    /// Nothing if the checks can as well be played without it.
    pub(super) fn if_needed(self) -> Option<Arc<Self>> {
        let acts = self.condition.is_some() || self.repeat.is_some();
        (acts || !self.vars.is_empty() || !self.renames.is_empty()).then(|| Arc::new(self))
    }

    /// Whether `name` is a capture that comes back only under other names.
    pub fn renames_away(&self, name: &str) -> bool {
        self.renames.iter().any(|it| *it.from == name)
            && !self.renames.iter().any(|it| *it.name == name)
    }

    /// The variables that are as they were once the block, with these lists as its body, has been played.
    pub fn locals(&self, body: &[&[Check]]) -> Vec<&str> {
        let captured =
            |name: &str| body.iter().copied().flatten().any(|check| check.captures(name));
        let vars = self.vars.iter().map(|(name, _)| name.as_str()).filter(|it| !captured(it));
        let renamed = self.renames.iter().map(|it| it.from.as_str());
        let item = match &self.repeat {
            Some(Repeat::Each { variable, .. }) => Some(variable.as_str()),
            _ => None,
        };
        vars.chain(renamed.filter(|it| self.renames_away(it))).chain(item).collect()
    }

    /// The variables that its own keys come down to.
    pub fn needs(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (_, value) in self.vars.iter() {
            names.extend(free_in(&self.frames, value.names(), &value.origin));
        }
        if let Some(condition) = &self.condition {
            names.extend(free_in(&self.frames, condition.names(), &condition.origin));
        }
        match &self.repeat {
            Some(Repeat::Each { list, .. }) => {
                names.extend(free_in(&self.frames, list.names(), &list.origin));
            }
            Some(Repeat::Until { condition, frames, .. }) => {
                names.extend(free_in(frames, condition.names(), &condition.origin));
            }
            None => {}
        }
        names.into_iter().map(|(name, _)| name).collect()
    }
}

/// One check of a list, or a block with the places of its body.
pub enum Section<'a> {
    Check(usize),
    Block(&'a Arc<Block>, Range<usize>),
}

/// Divides `range`, whose checks share their first `depth` blocks.
pub fn sections(
    checks: &[Check],
    range: Range<usize>,
    depth: usize,
) -> impl Iterator<Item = Section<'_>> {
    let Range { start: mut next, end } = range;
    std::iter::from_fn(move || {
        let start = next;
        let check = checks[..end].get(start)?;
        next += 1;
        let Some(block) = check.blocks.get(depth) else { return Some(Section::Check(start)) };
        let is_inside = |it: &&Check| it.blocks.get(depth).is_some_and(|it| Arc::ptr_eq(it, block));
        next += checks[next..end].iter().take_while(is_inside).count();
        Some(Section::Block(block, start..next))
    })
}

/// The variables that `names`, written at `origin`, come down to once `frames` are resolved.
pub fn free_in<'a>(
    frames: &'a [Frame],
    names: Vec<&'a str>,
    origin: &'a Origin,
) -> Vec<(&'a str, &'a Origin)> {
    let beside = |names: Vec<&'a str>, origin: &'a Origin| -> Vec<_> {
        names.into_iter().map(|name| (name, origin)).collect()
    };
    let mut names = beside(names, origin);
    for frame in frames.iter().rev() {
        let expand = |(name, origin)| match frame.iter().find(|(key, _)| key == name) {
            Some((_, value)) => beside(value.names(), &value.origin),
            None => vec![(name, origin)],
        };
        names = names.into_iter().flat_map(expand).collect();
        names.sort_by_key(|(name, _)| *name);
        names.dedup_by_key(|(name, _)| *name);
    }
    names
}
