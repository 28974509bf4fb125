//! JSON with placeholders in its strings and keys.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;
use uat_plugin_api::Part;

use super::{Lookup, NO_VARIABLES, Template, Unbound};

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

    /// What has no braces of note is a literal.
    fn folded(self) -> Self {
        let is_fixed = |it: &Template| it.as_literal().is_some() && it.strays().is_empty();
        let is_literal = match &self.0 {
            Node::Literal(_) => return self,
            Node::Text(text) | Node::Regex(text) => is_fixed(text),
            Node::Array(items) => items.iter().all(|it| it.as_literal().is_some()),
            Node::Object(fields) => {
                fields.iter().all(|(key, value)| is_fixed(key) && value.as_literal().is_some())
            }
        };
        let value = is_literal.then(|| self.render(NO_VARIABLES).ok()).flatten();
        value.map_or(self, |value| Self(Node::Literal(value)))
    }

    /// The strings and keys that have braces, and the keys above those, in order.
    pub fn templates(&self) -> Vec<&Template> {
        match &self.0 {
            Node::Literal(_) => Vec::new(),
            Node::Text(text) | Node::Regex(text) => vec![text],
            Node::Array(items) => items.iter().flat_map(Self::templates).collect(),
            Node::Object(fields) => (fields.iter())
                .flat_map(|(key, value)| std::iter::once(key).chain(value.templates()))
                .collect(),
        }
    }

    /// The variables that its placeholders take, in order.
    pub fn names(&self) -> Vec<&str> {
        self.templates().into_iter().flat_map(Template::names).collect()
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

    /// [`Self::render`], which also keeps the pieces of each string that has placeholders. The
    /// value itself stands at `place`, and what is within it at a JSON pointer from there.
    pub fn render_in_parts(
        &self,
        place: &str,
        lookup: Lookup,
        pieces: &mut BTreeMap<String, Vec<Part>>,
    ) -> Result<Value, Unbound> {
        match &self.0 {
            Node::Text(text) => {
                let parts = text.parts(lookup)?;
                let value = match parts.as_slice() {
                    [Part::Value(only)] => only.to_value(),
                    parts => parts.iter().map(Part::as_text).collect::<String>().into(),
                };
                pieces.insert(place.to_owned(), parts);
                Ok(value)
            }
            Node::Array(items) => (items.iter().enumerate())
                .map(|(at, item)| item.render_in_parts(&format!("{place}/{at}"), lookup, pieces))
                .collect(),
            Node::Object(fields) => (fields.iter())
                .map(|(key, value)| {
                    let key = key.text(lookup)?;
                    let value = value.render_in_parts(&pointer(place, &key), lookup, pieces)?;
                    Ok((key, value))
                })
                .collect(),
            Node::Literal(_) | Node::Regex(_) => self.render(lookup),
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

/// The JSON pointer to `key` of the table at `place`.
pub fn pointer(place: &str, key: &str) -> String {
    format!("{place}/{}", key.replace('~', "~0").replace('/', "~1"))
}
