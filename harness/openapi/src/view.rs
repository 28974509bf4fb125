//! A part of a document, from which its `$ref`s can be followed.

use uat_lang::source::{Diagnostic, Kind, Node, Origin};

use crate::files::{File, mapped_address};

/// A chain of `$ref`s that is longer than this is a circle.
const LONGEST_CHAIN: usize = 64;
/// Choices within choices may go round in a circle too.
const DEEPEST_CHOICE: u8 = 3;

#[derive(Debug, Clone, Copy)]
pub struct View<'d> {
    pub(crate) files: &'d [File],
    pub(crate) file: usize,
    pub node: &'d Node,
}

impl<'d> View<'d> {
    fn of(self, node: &'d Node) -> Self {
        Self { node, ..self }
    }

    /// Tells this part from every other of its document.
    pub fn identity(self) -> usize {
        std::ptr::from_ref(self.node).addr()
    }

    pub fn origin(self) -> Origin {
        self.files[self.file].origin(self.node.span)
    }

    /// Where one of its keys stands, or else where it does.
    pub fn origin_of(self, key: &str) -> Origin {
        let entry = self.node.entries().iter().find(|(name, _)| name.value == key);
        self.files[self.file].origin(entry.map_or(self.node.span, |(name, _)| name.span))
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.node.get(key).map(|node| self.of(node))
    }

    pub fn text(self, key: &str) -> Option<&'d str> {
        self.node.get(key)?.as_str()
    }

    pub fn flag(self, key: &str) -> Option<bool> {
        match &self.node.get(key)?.kind {
            Kind::Bool(flag) => Some(*flag),
            Kind::String(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn entries(self) -> impl Iterator<Item = (&'d str, Self)> {
        self.node.entries().iter().map(move |(key, node)| (key.as_str(), self.of(node)))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.node.items().iter().map(move |node| self.of(node))
    }

    /// The entries of the table under `key`, if there is one.
    pub fn entries_of(self, key: &str) -> impl Iterator<Item = (&'d str, Self)> + use<'d> {
        self.get(key).into_iter().flat_map(Self::entries)
    }

    /// The items of the list under `key`, if there is one.
    pub fn items_of(self, key: &str) -> impl Iterator<Item = Self> + use<'d> {
        self.get(key).into_iter().flat_map(Self::items)
    }

    /// What an address that is written here leads to.
    pub fn follow(self, address: &str) -> Option<Self> {
        let (file, way) = self.files[self.file].targets.get(address)?;
        Some(Self { files: self.files, file: *file, node: self.files[*file].node_at(way) })
    }

    /// What a value of a discriminator's `mapping` leads to.
    pub fn follow_mapping(self, value: &str) -> Option<Self> {
        match mapped_address(value) {
            Some(address) => self.follow(address),
            None => self.components()?.get("schemas")?.get(value),
        }
    }

    pub(crate) fn components(self) -> Option<Self> {
        Self { files: self.files, file: 0, node: &self.files[0].root }.get("components")
    }

    /// What its `$ref` leads to, if it has one.
    pub fn target(self) -> Option<Self> {
        self.follow(self.text("$ref")?)
    }

    /// Itself, or the end of its chain of `$ref`s.
    pub fn resolved(self) -> Result<Self, Diagnostic> {
        let mut chain = std::iter::successors(Some(self), |it| it.target()).take(LONGEST_CHAIN);
        chain.find(|it| it.text("$ref").is_none()).ok_or_else(|| {
            Diagnostic::error("this `$ref` leads only to other `$ref`s").at(&self.origin_of("$ref"))
        })
    }

    /// This schema and all that a value must fit as well, through `$ref` and `allOf`.
    pub fn conjuncts(self) -> Vec<Self> {
        self.through(&["allOf"])
    }

    /// The same, with the schemas that a value may choose among.
    pub fn alternatives(self) -> Vec<Self> {
        self.through(&["allOf", "anyOf", "oneOf"])
    }

    fn through(self, keywords: &[&str]) -> Vec<Self> {
        let leads_on = |key: &str| key == "$ref" || keywords.contains(&key);
        if !self.node.entries().iter().any(|(key, _)| leads_on(key)) {
            return vec![self];
        }
        let (mut all, mut done) = (vec![self], 0);
        while let Some(schema) = all.get(done).copied() {
            let listed = keywords.iter().flat_map(|keyword| schema.items_of(keyword));
            for next in schema.target().into_iter().chain(listed) {
                if !all.iter().any(|it| it.identity() == next.identity()) {
                    all.push(next);
                }
            }
            done += 1;
        }
        all
    }

    /// The names under this schema's own `type`.
    pub fn types(self) -> impl Iterator<Item = &'d str> {
        self.text("type").into_iter().chain(self.items_of("type").filter_map(|it| it.node.as_str()))
    }

    /// Whether it has `flag` set: `readOnly`, say. That may be on a schema that a value must fit as
    /// well, or on every branch of a choice but the one for null.
    pub fn is_marked(self, flag: &str) -> bool {
        self.is_marked_within(flag, DEEPEST_CHOICE)
    }

    fn is_marked_within(self, flag: &str, depth: u8) -> bool {
        let is_on_each_branch = |schema: Self, keyword| {
            let mut branches = schema.items_of(keyword).filter(|it| !it.is_null()).peekable();
            branches.peek().is_some() && branches.all(|it| it.is_marked_within(flag, depth - 1))
        };
        self.conjuncts().into_iter().any(|it| {
            it.flag(flag) == Some(true)
                || depth > 0 && (is_on_each_branch(it, "anyOf") || is_on_each_branch(it, "oneOf"))
        })
    }

    /// Whether null is all that this schema takes.
    fn is_null(self) -> bool {
        let schema = self.resolved().unwrap_or(self);
        let values = schema.items_of("enum").chain(schema.get("const"));
        schema.types().eq(["null"]) || values.map(|it| it.node.to_json().is_null()).eq([true])
    }
}
