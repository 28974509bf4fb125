//! JSON with placeholders in its strings and keys.

use std::borrow::Cow;

use serde_json::Value;

use super::{Lookup, Template, Unbound};

/// A JSON value whose placeholders are found once and filled many times.
#[derive(Debug, Clone)]
pub struct JsonTemplate(Node);

#[derive(Debug, Clone)]
enum Node {
    Literal(Value),
    Text(Template),
    /// A regular expression in a filter.
    Regex(Template),
    Array(Vec<JsonTemplate>),
    Object(Vec<(Template, JsonTemplate)>),
}

impl JsonTemplate {
    /// Finds the placeholders in strings and keys at any depth.
    pub fn parse(value: &Value) -> Self {
        match value {
            Value::String(text) => Self::text(Template::parse(text)),
            Value::Array(items) => Self::array(items.iter().map(Self::parse).collect()),
            Value::Object(fields) => Self::object(
                fields.iter().map(|(key, v)| (Template::parse(key), Self::parse(v))).collect(),
            ),
            other => Self(Node::Literal(other.clone())),
        }
    }

    pub(super) fn text(text: Template) -> Self {
        Self(Node::Text(text)).folded()
    }

    pub(super) fn regex(source: Template) -> Self {
        Self(Node::Regex(source)).folded()
    }

    pub(super) fn array(items: Vec<Self>) -> Self {
        Self(Node::Array(items)).folded()
    }

    pub(super) fn object(fields: Vec<(Template, Self)>) -> Self {
        Self(Node::Object(fields)).folded()
    }

    /// What renders without any variable is a literal.
    fn folded(self) -> Self {
        self.render(&|_| None).map_or(self, |value| Self(Node::Literal(value)))
    }

    /// The placeholders' names, in order.
    pub fn names(&self) -> Vec<&str> {
        match &self.0 {
            Node::Literal(_) => Vec::new(),
            Node::Text(text) | Node::Regex(text) => text.names().collect(),
            Node::Array(items) => items.iter().flat_map(Self::names).collect(),
            Node::Object(fields) => {
                fields.iter().flat_map(|(key, value)| key.names().chain(value.names())).collect()
            }
        }
    }

    /// The value, if it has no placeholder.
    pub fn as_literal(&self) -> Option<&Value> {
        match &self.0 {
            Node::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// The template, if this is one string with placeholders.
    pub fn as_text(&self) -> Option<&Template> {
        match &self.0 {
            Node::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Fills the placeholders. A string that is exactly one keeps the value's type.
    pub fn render(&self, lookup: Lookup) -> Result<Value, Unbound> {
        match &self.0 {
            Node::Literal(value) => Ok(value.clone()),
            Node::Text(text) => text.value(lookup),
            Node::Regex(source) => source.regex(lookup).map(Value::String),
            Node::Array(items) => items.iter().map(|item| item.render(lookup)).collect(),
            Node::Object(fields) => fields
                .iter()
                .map(|(key, value)| Ok((key.text(lookup)?, value.render(lookup)?)))
                .collect(),
        }
    }

    /// [`Self::render`] without copying a literal.
    pub(super) fn resolve(&self, lookup: Lookup) -> Result<Cow<'_, Value>, Unbound> {
        match &self.0 {
            Node::Literal(value) => Ok(Cow::Borrowed(value)),
            _ => self.render(lookup).map(Cow::Owned),
        }
    }
}
