//! Text with `{{name}}` placeholders.

use std::borrow::Cow;

use serde_json::Value;
use uat_plugin_api::Part;

use super::Unbound;

/// Gives a variable's value by its dotted name.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<Value>;

/// Whether `name` is one undotted name: letters, digits, `_` and `-`, not starting with a digit.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_numeric()) && name.chars().all(is_name_char)
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

/// The name of the placeholder that opens `text`, and the text after it.
pub(super) fn leading_placeholder(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix("{{")?.trim_start_matches([' ', '\t']);
    let (name, rest) = inside.split_at(inside.find(|c| !is_name_char(c) && c != '.')?);
    let rest = rest.trim_start_matches([' ', '\t']).strip_prefix("}}")?;
    name.split('.').all(is_variable_name).then_some((name, rest))
}

/// A string's own characters, or any other value's JSON.
fn spell(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// A text whose placeholders are found once and filled many times.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Template {
    pieces: Vec<Piece>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Piece {
    Text(String),
    Variable(String),
}

impl Template {
    /// Braces around anything but a name are plain text, and `\{{` stands for `{{`.
    pub fn parse(source: &str) -> Self {
        let mut pieces = Vec::new();
        let mut text = String::new();
        let mut rest = source;
        while let Some(at) = rest.find("{{") {
            let (before, braces) = rest.split_at(at);
            if let Some(before) = before.strip_suffix('\\') {
                text.extend([before, "{{"]);
                rest = &braces[2..];
            } else if let Some((name, after)) = leading_placeholder(braces) {
                text.push_str(before);
                if !text.is_empty() {
                    pieces.push(Piece::Text(std::mem::take(&mut text)));
                }
                pieces.push(Piece::Variable(name.to_owned()));
                rest = after;
            } else {
                text.extend([before, "{"]);
                rest = &braces[1..];
            }
        }
        text.push_str(rest);
        if !text.is_empty() {
            pieces.push(Piece::Text(text));
        }
        Self { pieces }
    }

    /// The placeholders' names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Variable(name) => Some(name.as_str()),
            Piece::Text(_) => None,
        })
    }

    /// The text, if it has no placeholder.
    pub fn as_literal(&self) -> Option<&str> {
        match self.pieces.as_slice() {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The author's text and the placeholders' values, kept apart.
    pub fn parts(&self, lookup: Lookup) -> Result<Vec<Part>, Unbound> {
        let part = |piece: &Piece| match piece {
            Piece::Text(text) => Ok(Part::text(text)),
            Piece::Variable(name) => bound(name, lookup).map(Part::value),
        };
        self.pieces.iter().map(part).collect()
    }

    /// The text with each value in it as it is.
    pub fn text(&self, lookup: Lookup) -> Result<String, Unbound> {
        self.text_with(lookup, String::push_str)
    }

    /// Like [`Self::text`], but exactly one placeholder keeps its value's type.
    pub fn value(&self, lookup: Lookup) -> Result<Value, Unbound> {
        match self.pieces.as_slice() {
            [Piece::Variable(name)] => bound(name, lookup),
            _ => self.text(lookup).map(Value::String),
        }
    }

    /// The text as a regular expression, in which each value matches just itself.
    pub(super) fn regex(&self, lookup: Lookup) -> Result<String, Unbound> {
        self.text_with(lookup, |source, value| source.push_str(&regex::escape(value)))
    }

    fn text_with(&self, lookup: Lookup, append: fn(&mut String, &str)) -> Result<String, Unbound> {
        let mut filled = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => filled.push_str(text),
                Piece::Variable(name) => append(&mut filled, &spell(&bound(name, lookup)?)),
            }
        }
        Ok(filled)
    }
}

fn bound(name: &str, lookup: Lookup) -> Result<Value, Unbound> {
    lookup(name).ok_or_else(|| Unbound { name: name.to_owned() })
}
