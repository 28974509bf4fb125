//! The one tree that TOML, JSON and YAML all load into.

use serde_json::{Number, Value};

use super::{At, Span};

#[derive(Debug, Clone)]
pub struct Node {
    pub span: Span,
    pub kind: Kind,
}

#[derive(Debug, Clone)]
pub enum Kind {
    Null,
    Bool(bool),
    Number(Number),
    /// Also a TOML date or time, as its text.
    String(String),
    List(Vec<Node>),
    /// In file order, with no key twice.
    Table(Vec<(At<String>, Node)>),
}

impl Node {
    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            Kind::String(text) => Some(text),
            _ => None,
        }
    }

    /// A list's items; none for anything else.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            Kind::List(items) => items,
            _ => &[],
        }
    }

    /// A table's entries; none for anything else.
    pub fn entries(&self) -> &[(At<String>, Node)] {
        match &self.kind {
            Kind::Table(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|(name, _)| name.value == key).map(|(_, node)| node)
    }

    /// Lays `over` on this node: tables merge deeply, and anything else replaces.
    pub fn merge(&mut self, over: &Node) {
        let (Kind::Table(entries), Kind::Table(added)) = (&mut self.kind, &over.kind) else {
            *self = over.clone();
            return;
        };
        for (key, node) in added {
            match entries.iter_mut().find(|(name, _)| name.value == key.value) {
                Some((_, existing)) => existing.merge(node),
                None => entries.push((key.clone(), node.clone())),
            }
        }
    }

    pub fn to_json(&self) -> Value {
        match &self.kind {
            Kind::Null => Value::Null,
            Kind::Bool(flag) => Value::Bool(*flag),
            Kind::Number(number) => Value::Number(number.clone()),
            Kind::String(text) => Value::String(text.clone()),
            Kind::List(items) => items.iter().map(Self::to_json).collect(),
            Kind::Table(entries) => {
                entries.iter().map(|(key, node)| (key.value.clone(), node.to_json())).collect()
            }
        }
    }

    /// What the node is, as a message says it.
    pub fn type_name(&self) -> &'static str {
        match self.kind {
            Kind::Null => "null",
            Kind::Bool(_) => "true or false",
            Kind::Number(_) => "a number",
            Kind::String(_) => "text",
            Kind::List(_) => "a list",
            Kind::Table(_) => "a table",
        }
    }
}
