//! Expressions: paths, variables and values, with functions and arithmetic. They are the two sides of
//! an expectation or a condition, what a capture takes, and what a placeholder holds.

mod arithmetic;
mod datum;
mod eval;
mod function;
mod list;
mod parse;
mod reached;
mod text;
mod time;
mod typed;

use std::ops::Range;

use jiff::SignedDuration;
use serde_json::Value;

pub(super) use self::arithmetic::{Sign, is_within};
pub(super) use self::datum::Datum;
pub(super) use self::eval::{Filled, Strictness};
pub use self::function::typed;
pub(super) use self::function::{Function, length};
pub(super) use self::list::{first_repeat, sort_order};
pub(super) use self::reached::Reached;
use super::path::Path;
use super::{JsonTemplate, Template};

/// What the bare names of an expression are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Over {
    Observation,
    Variables,
}

#[derive(Debug, Clone)]
pub(super) struct Expr {
    source: Box<str>,
    root: Node,
    /// All that has placeholders or is looked up, and where it stands. Nodes hold indexes into this.
    leaves: Box<[(Range<usize>, Leaf)]>,
    functions: u8,
}

#[derive(Debug, Clone)]
enum Leaf {
    Value(JsonTemplate),
    Variable(String),
    /// From the observation.
    Path(Box<Path>),
    /// From whatever comes before it.
    Onward(Box<Path>),
}

#[derive(Debug, Clone)]
enum Node {
    Leaf(usize),
    Duration(SignedDuration),
    Chain(Box<Node>, Vec<Step>),
    /// Operations of one precedence, from left to right.
    Arithmetic(Box<Node>, Vec<(Sign, Node)>),
}

#[derive(Debug, Clone)]
enum Step {
    Call(Function, Option<Node>),
    Onward(usize),
}

impl Expr {
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The texts in it that have braces.
    pub fn templates(&self) -> Vec<&Template> {
        self.leaves.iter().flat_map(|(_, leaf)| leaf.templates()).collect()
    }

    /// The variables that it takes, bare or in placeholders.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (_, leaf) in &self.leaves {
            match leaf {
                Leaf::Variable(name) => names.push(name.as_str()),
                _ => names.extend(leaf.templates().into_iter().flat_map(Template::names)),
            }
        }
        names
    }

    /// Its paths into the observation.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.leaves.iter().filter_map(|(_, leaf)| match leaf {
            Leaf::Path(path) => Some(&**path),
            _ => None,
        })
    }

    /// The path into the observation that it opens with.
    pub fn opening_path(&self) -> Option<&Path> {
        match self.opening()? {
            Leaf::Path(path) => Some(path),
            _ => None,
        }
    }

    pub fn opening_variable(&self) -> Option<&str> {
        match self.opening()? {
            Leaf::Variable(name) => Some(name),
            _ => None,
        }
    }

    fn opening(&self) -> Option<&Leaf> {
        let mut node = &self.root;
        loop {
            match node {
                Node::Leaf(index) => return Some(&self.leaves[*index].1),
                Node::Duration(_) => return None,
                Node::Chain(first, _) | Node::Arithmetic(first, _) => node = first,
            }
        }
    }

    /// The value, if it is just one that has no placeholder.
    pub fn as_literal(&self) -> Option<&Value> {
        match self.opening().filter(|_| self.is_bare())? {
            Leaf::Value(value) => value.as_literal(),
            _ => None,
        }
    }

    /// Whether a path in it gives a list of matches.
    pub fn has_plural_path(&self) -> bool {
        let mut leaves = self.leaves.iter();
        leaves.any(|(_, leaf)| matches!(leaf, Leaf::Path(it) | Leaf::Onward(it) if it.is_plural()))
    }

    /// Whether it does more than go through a list item by item.
    pub fn has_list_function(&self) -> bool {
        match &self.root {
            Node::Leaf(_) | Node::Duration(_) => false,
            Node::Chain(first, steps) if matches!(**first, Node::Leaf(_)) => steps
                .iter()
                .any(|step| matches!(step, Step::Call(it, _) if !it.goes_item_by_item())),
            _ => true,
        }
    }

    pub fn function_count(&self) -> u8 {
        self.functions
    }

    /// Whether it has no function and no arithmetic.
    pub fn is_bare(&self) -> bool {
        matches!(self.root, Node::Leaf(_))
    }

    /// Whether it is at most a path that is counted or read as a number. Those leave out the items that
    /// lack a name, as JSONPath does.
    pub fn is_plain(&self) -> bool {
        self.is_bare()
            || matches!(&self.root, Node::Chain(first, steps)
                if matches!(**first, Node::Leaf(_))
                    && matches!(steps[..], [Step::Call(Function::Length | Function::Number, _)]))
    }

    /// The function that gives its result, if one does.
    pub fn last_function(&self) -> Option<Function> {
        match self.last_step()? {
            Step::Call(function, _) => Some(*function),
            Step::Onward(_) => None,
        }
    }

    /// Whether its result is a path's list of matches, even of none or one.
    pub fn gives_matches(&self) -> bool {
        let is_plural = |index: &usize| match &self.leaves[*index].1 {
            Leaf::Path(path) | Leaf::Onward(path) => path.is_plural(),
            _ => false,
        };
        let (first, steps) = match &self.root {
            Node::Chain(first, steps) => (&**first, &steps[..]),
            other => (other, &[][..]),
        };
        let from = matches!(first, Node::Leaf(index) if is_plural(index));
        steps.iter().fold(from, |plural, step| match step {
            Step::Call(function, _) => plural && function.goes_item_by_item(),
            Step::Onward(index) => plural || is_plural(index),
        })
    }

    fn last_step(&self) -> Option<&Step> {
        match &self.root {
            Node::Chain(_, steps) => steps.last(),
            _ => None,
        }
    }

    /// Takes off a last `length` or `number`, for a caller that applies it later.
    pub fn split_off_reading(&mut self, wanted: &[Function]) -> Option<Function> {
        let function = self.last_function().filter(|it| wanted.contains(it))?;
        if let Node::Chain(first, steps) = &mut self.root {
            steps.pop();
            if steps.is_empty() {
                self.root = (**first).clone();
            }
        }
        Some(function)
    }
}

impl Leaf {
    fn templates(&self) -> Vec<&Template> {
        match self {
            Self::Value(value) => value.templates(),
            Self::Variable(_) => Vec::new(),
            Self::Path(path) | Self::Onward(path) => path.templates(),
        }
    }
}
