//! The nodes that the evaluator walks, and the bound on how far it walks.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Instant;

use xpath_eval::{ExpandedName, NodeKind};

use super::tree::{Entry, Tree};

/// The evaluator may hold each node that it visits, so this bounds its memory.
const MOST_STEPS: usize = 50_000_000;
const STEPS_BETWEEN_CLOCKS: usize = 256;
const BYTES_A_STEP: usize = 16;

/// Counts the steps of one evaluation.
pub struct Budget<'a> {
    tree: &'a Tree<'a>,
    deadline: Instant,
    steps: Cell<usize>,
}

/// Why an evaluation was stopped.
struct Spent(&'static str);

impl<'a> Budget<'a> {
    pub fn new(tree: &'a Tree<'a>, deadline: Instant) -> Self {
        Self { tree, deadline, steps: Cell::new(0) }
    }

    /// Gives `work` the root. The evaluator cannot be told to stop, so it is unwound.
    pub fn run<T>(&'a self, work: impl FnOnce(Node<'a>) -> T) -> Result<T, String> {
        let root = Node { budget: self, index: 0, declaration: None };
        catch_unwind(AssertUnwindSafe(|| work(root))).map_err(|cause| {
            cause.downcast::<Spent>().map_or("it could not be evaluated", |it| it.0).to_owned()
        })
    }

    fn spend(&self, steps: usize) {
        let before = self.steps.replace(self.steps.get() + steps);
        if before / STEPS_BETWEEN_CLOCKS == self.steps.get() / STEPS_BETWEEN_CLOCKS {
            return;
        }
        if self.steps.get() > MOST_STEPS {
            resume_unwind(Box::new(Spent("it takes too many steps on this document")));
        }
        if Instant::now() > self.deadline {
            resume_unwind(Box::new(Spent("the check's time ran out while it was evaluated")));
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    budget: &'a Budget<'a>,
    index: usize,
    /// Makes this a namespace node of the element at `index`. An ancestor may have declared it.
    declaration: Option<std::num::NonZeroUsize>,
}

impl<'a> Node<'a> {
    fn entries(self) -> &'a [Entry<'a>] {
        &self.budget.tree.entries
    }

    fn entry(self) -> &'a Entry<'a> {
        &self.entries()[self.declaration.map_or(self.index, Into::into)]
    }

    fn visit(self, index: usize) -> Self {
        self.budget.spend(1);
        Self { index, declaration: None, ..self }
    }

    /// Its declarations, attributes and children.
    fn members(self) -> impl Iterator<Item = Self> + 'a {
        let end = if self.declaration.is_some() { 0 } else { self.entry().end };
        let within = move |index: usize| (index < end).then_some(index);
        std::iter::successors(within(self.index + 1), move |at| within(self.entries()[*at].end))
            .map(move |index| self.visit(index))
    }

    fn is_child(self) -> bool {
        !matches!(self.entry().kind, NodeKind::Attribute | NodeKind::Namespace)
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.index, self.declaration) == (other.index, other.declaration)
    }
}

impl Eq for Node<'_> {}

impl<'a> xpath_eval::Node<'a> for Node<'a> {
    fn kind(self) -> NodeKind {
        self.entry().kind
    }

    fn parent(self) -> Option<Self> {
        match self.declaration {
            Some(_) => Some(self.visit(self.index)),
            None => (self.index > 0).then(|| self.visit(self.entry().parent)),
        }
    }

    fn children(self) -> impl Iterator<Item = Self> + 'a {
        self.members().filter(|it| it.is_child())
    }

    fn attributes(self) -> impl Iterator<Item = Self> + 'a {
        self.members().take_while(|it| !it.is_child()).filter(|it| it.kind() == NodeKind::Attribute)
    }

    fn namespaces(self) -> impl Iterator<Item = Self> + 'a {
        let mut seen = HashSet::new();
        std::iter::successors(Some(self), |it| it.parent())
            .flat_map(move |holder| self.budget.tree.declarations(holder.index))
            .filter(move |(_, it)| seen.insert(it.local) && !it.text.is_empty())
            .map(move |(at, _)| Self { declaration: at.try_into().ok(), ..self.visit(self.index) })
    }

    fn expanded_name(self) -> Option<ExpandedName> {
        let Entry { kind, local, namespace, .. } = self.entry();
        let is_named = !matches!(kind, NodeKind::Root | NodeKind::Text | NodeKind::Comment);
        is_named.then(|| ExpandedName {
            namespace_uri: namespace.map(Into::into),
            local_name: (*local).into(),
        })
    }

    /// Unlike in XPath 1.0, a name with no prefix finds elements in a namespace too, by the rule
    /// of `select`. Otherwise `//Fault` would be absent from every SOAP answer.
    fn has_expanded_name(self, namespace: Option<&str>, local: &str) -> bool {
        let (tree, entry) = (self.budget.tree, self.entry());
        match namespace {
            None if tree.is_html => entry.local.eq_ignore_ascii_case(local),
            _ if entry.local != local => false,
            None if entry.kind == NodeKind::Element && !tree.is_strict => {
                !entry.has_prefix || !tree.unprefixed.contains(local)
            }
            _ => entry.namespace == namespace,
        }
    }

    fn string_value(self) -> String {
        let entry = self.entry();
        let text: String = if matches!(entry.kind, NodeKind::Root | NodeKind::Element) {
            self.budget.spend(entry.end - self.index);
            let within = self.entries()[self.index..entry.end].iter();
            within.filter(|it| it.kind == NodeKind::Text).map(|it| it.text).collect()
        } else {
            entry.text.into()
        };
        self.budget.spend(1 + text.len() / BYTES_A_STEP);
        text
    }

    fn document_order(self, other: Self) -> Ordering {
        (self.index, self.declaration).cmp(&(other.index, other.declaration))
    }

    fn is_id_attribute(self) -> bool {
        self.entry().local == "id"
    }
}
